//! The methods of weak references. The heap keeps track of them.

use crate::heap::WeakRef;
use crate::prelude::*;

impl WeakRef {
    /// A weak reference of `class`. If `shareable`, all that have no callback are one object.
    pub fn obtain(
        thread: &Thread,
        class: &Type,
        shareable: bool,
        target: &Value,
        callback: Option<&Value>,
    ) -> PyResult<Obj<WeakRef>> {
        let callback = callback.filter(|callback| !callback.is_none());
        if shareable
            && callback.is_none()
            && let Some(known) = WeakRef::plain_to(thread, class, target)
        {
            return Ok(known);
        }
        WeakRef::new(thread, class, target, callback.cloned())
    }

    fn compare(this: &Obj<WeakRef>, thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<WeakRef>().filter(|_| other.is_instance::<WeakRef>()) else {
            return Ok(Value::not_implemented().clone());
        };
        match (this.upgrade(), other.upgrade()) {
            (Some(lhs), Some(rhs)) => ops::compare(thread, op, &lhs, &rhs),
            _ => Ok(Value::from_bool(this.is(other) == (op == CompareOp::Eq))),
        }
    }
}

#[methods]
impl WeakRef {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<WeakRef>> {
        let given = args.counted(thread, "__new__", 1..=2)?;
        WeakRef::obtain(thread, class, class.is::<WeakRef>(), &given[0], given.get(1))
    }

    fn __init__(&self, thread: &mut Thread, args: Args) -> PyResult<()> {
        args.only_positional(thread, "ref")?;
        args.counted(thread, "__init__", 1..=2).map(drop)
    }

    fn __call__(&self) -> Option<Value> {
        self.upgrade()
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        if let Some(known) = self.hash.get() {
            return Ok(known);
        }
        let Some(target) = self.upgrade() else { bail!(thread, TypeError, "weak object has gone away") };
        ops::hash(thread, &target).inspect(|&hash| self.hash.set(Some(hash)))
    }

    fn __eq__(this: &Obj<Self>, thread: &mut Thread, other: &Value) -> PyResult {
        WeakRef::compare(this, thread, CompareOp::Eq, other)
    }

    fn __ne__(this: &Obj<Self>, thread: &mut Thread, other: &Value) -> PyResult {
        WeakRef::compare(this, thread, CompareOp::Ne, other)
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<String> {
        let address = this.as_value().id();
        let Some(target) = this.upgrade() else { return Ok(format!("<weakref at {address:#x}; dead>")) };
        let name = match target.class().lookup(thread, name!(thread, "__name__")) {
            Some(attribute) => ops::bind(thread, &attribute, Some(&target), target.class())?.into_obj::<Str>().ok(),
            None => None,
        };
        let (class, name) =
            (target.class().reported_name(thread), name.map(|name| format!(" ({name})")).unwrap_or_default());
        Ok(format!("<weakref at {address:#x}; to '{class}' at {:#x}{name}>", target.id()))
    }

    #[getter]
    fn __callback__(&self) -> Option<Value> {
        self.callback.get()
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}
