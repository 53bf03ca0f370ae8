//! What the layers of a stream need of each other, and of their arguments.

use crate::buffered::Buffered;
use crate::file::FileIo;
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// Calls a method whose name is a literal.
macro_rules! invoke {
    ($thread:ident, $object:expr, $method:literal $(, $argument:expr)*) => {
        ops::call_method($thread, $object, name!($thread, $method), [$($argument),*])
    };
}
pub(crate) use invoke;

/// The stream that another one wraps.
///
/// The collector finalizes garbage in any order, so a wrapped stream leaves closing to its wrapper, which may
/// still have data for it.
#[derive(Default, Trace)]
pub struct Inner(Field<Option<Value>>);

fn wrapper_count(stream: &Value) -> Option<&Cell<usize>> {
    (stream.downcast::<FileIo>().map(|file| &file.wrappers))
        .or_else(|| stream.downcast::<Buffered>().map(|buffered| &buffered.wrappers))
}

pub fn is_wrapped(stream: &Value) -> bool {
    wrapper_count(stream).is_some_and(|count| count.get() > 0)
}

impl Inner {
    #[inline]
    pub fn get(&self) -> Option<Value> {
        self.0.get()
    }

    pub fn replace(&self, stream: Option<Value>) -> Option<Value> {
        if let Some(count) = stream.as_ref().and_then(wrapper_count) {
            count.update(|count| count + 1);
        }
        let previous = self.0.replace(stream);
        if let Some(count) = previous.as_ref().and_then(wrapper_count) {
            count.update(|count| count - 1);
        }
        previous
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.replace(None);
    }
}

/// The truth of `stream.closed`.
#[inline(always)]
pub fn is_closed(thread: &mut Thread, stream: &Value) -> PyResult<bool> {
    match plainly_closed(stream) {
        Some(closed) => Ok(closed),
        None => says_it_is_closed(thread, stream),
    }
}

#[inline(never)]
fn says_it_is_closed(thread: &mut Thread, stream: &Value) -> PyResult<bool> {
    ops::get_attr(thread, stream, name!(thread, "closed"))?.to(thread)
}

/// Whether `stream` is closed, if all its layers are built in.
#[inline(always)]
fn plainly_closed(stream: &Value) -> Option<bool> {
    let of_file = |stream: &Value| stream.exact::<FileIo>().map(|file| file.is_closed());
    match stream.downcast::<Buffered>() {
        Some(buffered) if stream.class().is_immutable() => of_file(&buffered.raw.get()?),
        _ => of_file(stream),
    }
}

/// An attribute of `stream` for its `repr`, where a detached or half-made stream simply has none.
pub fn shown_attribute(thread: &mut Thread, stream: &Value, name: &Obj<Str>) -> PyResult<Option<Obj<Str>>> {
    let Some(value) = ops::lookup_attr(thread, stream, name).catch::<exc::ValueError>(thread)?.flatten() else {
        return Ok(None);
    };
    let shown = ops::show_once(thread, stream, |thread| ops::repr(thread, &value))?;
    shown.map(Some).ok_or_else(|| raise!(thread, RuntimeError, "reentrant call inside {}.__repr__", stream.class()))
}

/// How much to read, where `None` and negative numbers mean no limit.
#[derive(Clone, Copy)]
pub struct Size(pub isize);

impl Size {
    #[inline]
    pub fn limit(self) -> Option<usize> {
        usize::try_from(self.0).ok()
    }

    #[inline]
    pub fn most(self) -> usize {
        self.limit().unwrap_or(usize::MAX)
    }
}

impl From<isize> for Size {
    fn from(size: isize) -> Size {
        Size(size)
    }
}

impl FromValue<'_> for Size {
    #[inline]
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        if value.is_none() {
            Ok(Size(-1))
        } else if value.as_small_int().is_some() || value.class().has_special(thread, Special::Index) {
            value.to(thread).map(Size)
        } else {
            bail!(thread, TypeError, "argument should be integer or None, not '{}'", value.class())
        }
    }
}

/// `__reduce_ex__` for a wrapper, whose subclass may have a state. The oldest protocols would call the class
/// on the stream, and so wrap it again.
pub fn reduce(thread: &mut Thread, stream: &Value, protocol: i32) -> PyResult {
    invoke!(thread, &Object::class().to_value(), "__reduce_ex__", stream, &thread.value(protocol.max(2)))
}

/// The attributes to pickle with a stream in memory.
pub fn saved_attributes(thread: &Thread, stream: &Value) -> Option<Obj<Dict>> {
    stream.instance_dict(thread).filter(|dict| dict.len(thread) > 0).map(|dict| dict.copy(thread))
}

pub fn restore_attributes(thread: &mut Thread, stream: &Value, saved: &Value, ordinal: &str) -> PyResult<()> {
    match stream.instance_dict(thread) {
        Some(dict) if saved.is_instance::<Dict>() => invoke!(thread, dict.as_value(), "update", saved).map(drop),
        _ if saved.is_none() => Ok(()),
        _ => bail!(thread, TypeError, "{ordinal} item of state should be a dict, got a {}", saved.class()),
    }
}
