//! The codecs and error handlers that Python code has registered.

use crate::prelude::*;
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};

#[derive(Default)]
struct Registry {
    has_standard_codecs: Cell<bool>,
    searchers: RefCell<Vec<Value>>,
    found: RefCell<HashMap<String, Obj<Tuple>>>,
    handlers: RefCell<HashMap<String, Value>>,
}

/// The registry, in which the `encodings` package comes first.
fn loaded(thread: &mut Thread) -> PyResult<&'static Registry> {
    let registry = thread.state::<Registry>();
    if !registry.has_standard_codecs.replace(true) {
        thread.import("encodings").inspect_err(|_| registry.has_standard_codecs.set(false))?;
    }
    Ok(registry)
}

pub fn register(thread: &mut Thread, searcher: Value) -> PyResult<()> {
    loaded(thread)?.searchers.borrow_mut().push(searcher);
    Ok(())
}

pub fn unregister(thread: &Thread, searcher: &Value) {
    let registry = thread.state::<Registry>();
    let mut searchers = registry.searchers.borrow_mut();
    if let Some(index) = searchers.iter().position(|known| known.is(searcher)) {
        searchers.remove(index);
        registry.found.borrow_mut().clear();
    }
}

/// `codecs.lookup(encoding)`: a tuple of four.
pub fn lookup(thread: &mut Thread, encoding: &str) -> PyResult<Obj<Tuple>> {
    if encoding.contains('\0') {
        bail!(thread, ValueError, "embedded null character");
    }
    let registry = loaded(thread)?;
    let words = encoding.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_ascii_lowercase();
    if let Some(info) = registry.found.borrow().get(&name) {
        return Ok(info.clone());
    }
    let (searchers, argument) = (registry.searchers.borrow().clone(), thread.value(&*name));
    for searcher in searchers {
        match ops::call(thread, &searcher, [&argument])?.into_obj::<Tuple>() {
            Ok(info) if info.len() == 4 => {
                registry.found.borrow_mut().insert(name, info.clone());
                return Ok(info);
            }
            Err(nothing) if nothing.is_none() => {}
            _ => bail!(thread, TypeError, "codec search functions must return 4-tuples"),
        }
    }
    bail!(thread, LookupError, "unknown encoding: {encoding}")
}

/// As [`lookup`], for a codec between `str` and `bytes`. An error suggests `alternative`.
pub fn lookup_text(thread: &mut Thread, encoding: &str, alternative: Option<&str>) -> PyResult<Obj<Tuple>> {
    let info = lookup(thread, encoding)?;
    if let Some(is_text) = ops::lookup_attr(thread, info.as_value(), name!(thread, "_is_text_encoding"))?
        && !ops::is_true(thread, &is_text)?
    {
        let advice = alternative.map(|other| format!("; use {other} to handle arbitrary codecs")).unwrap_or_default();
        bail!(thread, LookupError, "'{encoding}' is not a text encoding{advice}");
    }
    Ok(info)
}

/// In the order of a codec's tuple.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Encode,
    Decode,
}

/// Converts `input` with a codec from [`lookup`].
pub fn run(
    thread: &mut Thread,
    info: &Tuple,
    direction: Direction,
    input: &Value,
    encoding: &str,
    errors: &str,
) -> PyResult {
    let args = [input.clone(), thread.value(errors)];
    let args = if errors == "strict" { &args[..1] } else { &args };
    let outcome = ops::call_slice(thread, &info[direction as usize], args).map_err(|raised| {
        let action = if direction == Direction::Encode { "encoding" } else { "decoding" };
        let exception = thread.take_exception(raised);
        let note = thread.value(format!("{action} with '{encoding}' codec failed"));
        let noted = ops::call_method(thread, exception.as_value(), name!(thread, "add_note"), [&note]);
        noted.err().unwrap_or_else(|| thread.restore(exception))
    })?;
    match outcome.downcast::<Tuple>().map(|tuple| tuple.items()) {
        Some([output, _]) => Ok(output.clone()),
        _ if direction == Direction::Encode => {
            bail!(thread, TypeError, "encoder must return a tuple (object, integer)")
        }
        _ => bail!(thread, TypeError, "decoder must return a tuple (object,integer)"),
    }
}

/// Registers an error handler, or with `None` removes it. Returns whether the name had one.
pub fn set_error_handler(thread: &Thread, name: &str, handler: Option<Value>) -> bool {
    let mut handlers = thread.state::<Registry>().handlers.borrow_mut();
    match handler {
        Some(handler) => handlers.insert(name.into(), handler).is_some(),
        None => handlers.remove(name).is_some(),
    }
}

/// `codecs.lookup_error(name)`
pub fn lookup_error(thread: &mut Thread, name: &str) -> PyResult {
    let handlers = &thread.state::<Registry>().handlers;
    if handlers.borrow().is_empty() {
        // It registers the standard handlers.
        thread.import("_codecs")?;
    }
    let handler = handlers.borrow().get(name).cloned();
    handler.ok_or_else(|| raise!(thread, LookupError, "unknown error handler name '{name}'"))
}
