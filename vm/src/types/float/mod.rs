//! `float`. Only NaNs, extreme magnitudes and instances of subclasses are boxed.

mod arithmetic;
mod methods;
mod power;

pub use power::pow;

pub use arithmetic::{binary, compare_to_int, divmod};

use crate::prelude::*;

/// A floating-point number.
#[class(name = "float", subclassable, matches_self, groups = [comparisons, operators])]
pub struct Float(pub f64);

impl Float {
    #[inline(always)]
    pub fn from_f64(thread: &Thread, value: f64) -> Value {
        Value::from_inline_float(value).unwrap_or_else(|| Float::boxed(thread, value))
    }

    #[inline(never)]
    fn boxed(thread: &Thread, value: f64) -> Value {
        thread.make(Float(value)).into()
    }
}

impl Value {
    /// The value of a `float`, or of an instance of a subclass.
    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        self.word().float().or_else(|| self.downcast::<Float>().map(|boxed| boxed.0))
    }
}
