//! What functions, classes and modules share in their handling of deferred annotations.

use crate::prelude::*;

/// The annotations that an `__annotate__` function gives, which are none if there is no such function.
pub(crate) fn evaluate(thread: &mut Thread, annotate: Option<Value>) -> PyResult {
    let Some(annotate) = annotate.filter(|annotate| ops::is_callable(thread, annotate)) else {
        return Ok(Dict::new(thread).into());
    };
    let annotations = ops::call(thread, &annotate, [&Value::from_i32(1)])?;
    if annotations.downcast::<Dict>().is_none() {
        bail!(thread, TypeError, "__annotate__ returned non-dict of type '{}'", annotations.class());
    }
    Ok(annotations)
}

/// A value being assigned to `__annotate__`.
pub(crate) fn checked_annotate(thread: &Thread, annotate: Option<Value>) -> PyResult {
    let Some(annotate) = annotate else { bail!(thread, TypeError, "__annotate__ cannot be deleted") };
    if !annotate.is_none() && !ops::is_callable(thread, &annotate) {
        bail!(thread, TypeError, "__annotate__ must be callable or None");
    }
    Ok(annotate)
}
