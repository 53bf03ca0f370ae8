//! `f_locals`: a mapping that reads and writes a frame's variables.

use super::FrameObject;
use crate::interpreter::frame::Frame;
use crate::prelude::*;
use pyvm_opcodes::{CodeFlags, LocalKind};

#[class(name = "FrameLocalsProxy", mapping, unhashable)]
pub struct LocalsProxy(pub(super) Obj<FrameObject>);

/// The locals that the program sees as variables. A class body's cells are not among them.
fn visible(frame: Frame) -> impl DoubleEndedIterator<Item = usize> {
    let (kinds, is_function) =
        (&frame.routine().body.local_kinds, frame.routine().code().flags.contains(CodeFlags::OPTIMIZED));
    (0..kinds.len()).filter(move |&index| {
        if kinds[index].contains(LocalKind::HIDDEN) { !frame.register(index).is_unbound() } else { is_function }
    })
}

pub(super) fn copy_into(thread: &mut Thread, frame: Frame, object: Option<&FrameObject>, dict: &Dict) -> PyResult<()> {
    for (index, value) in visible(frame).filter_map(|index| Some((index, FrameObject::variable(frame, index)?))) {
        dict.set_name(thread, &frame.routine().body.local_names[index], value);
    }
    object.and_then(|object| object.extra_locals.get()).map_or(Ok(()), |extra| dict.merge(thread, extra.as_value()))
}

impl LocalsProxy {
    /// The local that `key` names: the last, since a comprehension's variable hides the function's.
    fn index_of(&self, key: &Value) -> Option<usize> {
        let (frame, key) = (self.0.frame.get(), key.downcast::<Str>()?);
        visible(frame).rfind(|&index| *frame.routine().body.local_names[index] == **key)
    }

    fn lookup(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        match (self.index_of(key), self.0.extra_locals.get()) {
            (Some(index), _) => Ok(FrameObject::variable(self.0.frame.get(), index)),
            (None, Some(extra)) => extra.get(thread, key),
            (None, None) => ops::hash(thread, key).map(|_| None),
        }
    }

    fn remove(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        if self.index_of(key).is_some() {
            bail!(thread, ValueError, "cannot remove local variables from FrameLocalsProxy");
        }
        self.0.extra_locals.get().map_or(Ok(None), |extra| extra.remove(thread, key))
    }

    /// The result of a dict's method `name` on a copy of the variables, as a list.
    fn listed(&self, thread: &mut Thread, name: &Obj<Str>) -> PyResult<Vec<Value>> {
        let view = self.copy(thread).and_then(|copy| ops::call_method(thread, copy.as_value(), name, []))?;
        ops::collect(thread, &view)
    }
}

fn no_such_key(thread: &Thread, key: &Value) -> Raised {
    thread.raise_with::<exc::KeyError>(std::slice::from_ref(key))
}

/// A dict with the same contents, if `value` is a dict or a proxy.
fn as_dict(thread: &mut Thread, value: &Value) -> PyResult<Option<Value>> {
    match value.downcast::<LocalsProxy>() {
        Some(proxy) => proxy.copy(thread).map(|copy| Some(copy.into())),
        None => Ok(value.downcast::<Dict>().map(Obj::to_value)),
    }
}

fn union(thread: &mut Thread, first: &Value, second: &Value) -> PyResult {
    match (as_dict(thread, first)?, as_dict(thread, second)?) {
        (Some(first), Some(second)) => ops::binary(thread, BinaryOp::Or, &first, &second),
        _ => Ok(Value::not_implemented().clone()),
    }
}

#[methods]
impl LocalsProxy {
    fn __new__(_class: &Type, thread: &mut Thread, frame: Obj<FrameObject>) -> Obj<LocalsProxy> {
        thread.make(LocalsProxy(frame))
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.lookup(thread, key)?.ok_or_else(|| no_such_key(thread, key))
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: Value) -> PyResult<()> {
        let (object, frame) = (&self.0, self.0.frame.get());
        let Some(index) = self.index_of(key) else {
            let extra = object.extra_locals.get().unwrap_or_else(|| Dict::new(thread));
            object.extra_locals.set(Some(extra.clone()));
            return extra.set(thread, key.clone(), value);
        };
        match FrameObject::cell(frame, index) {
            Some(cell) => cell.contents.set(Some(value)),
            None => {
                let old = frame.register(index).replace(value);
                if old.reference_count().is_some() && !object.has_ended() {
                    object.overwritten.borrow_mut().push(old);
                }
            }
        }
        Ok(())
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        self.remove(thread, key)?.map(drop).ok_or_else(|| no_such_key(thread, key))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        self.lookup(thread, key).map(|value| value.is_some())
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        self.copy(thread).map(|copy| copy.len(thread))
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        self.copy(thread).and_then(|copy| ops::iter(thread, copy.as_value()))
    }

    fn __reversed__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        self.keys(thread).map(|keys| keys.into_iter().rev().collect())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        match other.downcast::<LocalsProxy>() {
            Some(other) => Ok(Value::from_bool(self.0.is(&other.0))),
            None if other.downcast::<Dict>().is_none() => Ok(ops::or_not_implemented(None)),
            None => self.copy(thread).and_then(|copy| ops::compare(thread, CompareOp::Eq, copy.as_value(), other)),
        }
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        let shown = ops::show_once(thread, self.0.as_value(), |thread| {
            self.copy(thread).and_then(|copy| ops::repr(thread, copy.as_value()))
        })?;
        Ok(shown.unwrap_or_else(|| thread.str("{...}")))
    }

    fn __or__(this: &Value, thread: &mut Thread, other: &Value) -> PyResult {
        union(thread, this, other)
    }

    fn __ror__(this: &Value, thread: &mut Thread, other: &Value) -> PyResult {
        union(thread, other, this)
    }

    fn __ior__(this: &Obj<Self>, thread: &mut Thread, other: &Value) -> PyResult {
        this.update(thread, other).map(|()| this.to_value())
    }

    /// Copy the variables into a dict.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let copy = Dict::new(thread);
        copy_into(thread, self.0.frame.get(), Some(&self.0), &copy).map(|()| copy)
    }

    /// List the names.
    fn keys(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        self.listed(thread, name!(thread, "keys"))
    }

    /// List the values.
    fn values(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        self.listed(thread, name!(thread, "values"))
    }

    /// List the names with their values.
    fn items(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        self.listed(thread, name!(thread, "items"))
    }

    /// Return the value of a name, or the default.
    fn get(
        &self,
        thread: &mut Thread,
        key: &Value,
        #[default(None)] default: Option<Value>,
    ) -> PyResult<Option<Value>> {
        self.lookup(thread, key).map(|value| value.or(default))
    }

    /// Return the value of a name, binding it to the default first if it is unbound.
    fn setdefault(&self, thread: &mut Thread, key: &Value, #[default(Value::none())] default: &Value) -> PyResult {
        self.lookup(thread, key)?
            .map_or_else(|| self.__setitem__(thread, key, default.clone()).map(|()| default.clone()), Ok)
    }

    /// Remove a name that is not a variable, and return its value.
    fn pop(&self, thread: &mut Thread, key: &Value, #[optional] default: Option<Value>) -> PyResult {
        self.remove(thread, key)?.or(default).ok_or_else(|| no_such_key(thread, key))
    }

    /// Bind each name of a dict or of another frame's locals.
    fn update(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        let Some(other) = as_dict(thread, other)? else {
            bail!(thread, TypeError, "update() argument must be dict or another FrameLocalsProxy")
        };
        ops::for_each(thread, &other, |thread, key| {
            ops::get_item(thread, &other, &key).and_then(|value| self.__setitem__(thread, &key, value))
        })
    }
}
