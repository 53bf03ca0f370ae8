//! Turning any value into text.

use crate::prelude::*;

fn text_from(thread: &mut Thread, method: Special, value: &Value) -> PyResult<Obj<Str>> {
    let result = ops::call_special(thread, method, value, [])?.unwrap_or_default();
    result
        .into_obj()
        .map_err(|other| raise!(thread, TypeError, "{} returned non-string (type {})", method.text(), other.class()))
}

/// `repr(value)`
pub fn repr(thread: &mut Thread, value: &Value) -> PyResult<Obj<Str>> {
    match value.as_small_int() {
        Some(int) => Ok(Str::from_ascii(thread, itoa::Buffer::new().format(int).as_bytes())),
        None => text_from(thread, Special::Repr, value),
    }
}

/// `str(value)`
#[inline]
pub fn str(thread: &mut Thread, value: &Value) -> PyResult<Obj<Str>> {
    match value.exact::<Str>() {
        Some(string) => Ok(string.clone()),
        None if value.as_small_int().is_some() => repr(thread, value),
        None if value.class().inherits(thread, Special::Str, Object::class()) => repr(thread, value),
        None => text_from(thread, Special::Str, value),
    }
}

/// `format(value, spec)`
#[inline]
pub fn format(thread: &mut Thread, value: &Value, spec: &Obj<Str>) -> PyResult<Obj<Str>> {
    if spec.is_empty() && (!value.word().is_pointer() || value.class().is::<Str>()) {
        return str(thread, value);
    }
    let result = ops::call_special(thread, Special::Format, value, [spec.as_value()])?.unwrap_or_default();
    result.into_obj().map_err(|other| raise!(thread, TypeError, "__format__ must return a str, not {}", other.class()))
}

/// Runs `show` to make the `repr` of `container`. `None` if that is already being made, further out.
pub fn show_once<T>(
    thread: &mut Thread,
    container: &Value,
    show: impl FnOnce(&mut Thread) -> PyResult<T>,
) -> PyResult<Option<T>> {
    if thread.showing.contains(&container.id()) {
        return Ok(None);
    }
    thread.showing.push(container.id());
    let shown = show(thread);
    thread.showing.pop();
    shown.map(Some)
}

/// `ascii(value)`
pub fn ascii(thread: &mut Thread, value: &Value) -> PyResult<Obj<Str>> {
    let shown = repr(thread, value)?;
    if shown.as_ascii().is_some() {
        return Ok(shown);
    }
    let mut escaped = pyvm_text::TextBuf::new();
    pyvm_text::quote::ascii(shown.text(), &mut escaped);
    Ok(Str::new(thread, escaped.as_text()))
}
