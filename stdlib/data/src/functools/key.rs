//! What `cmp_to_key` returns.

use pyvm_vm::prelude::*;

#[class(name = "functools.KeyWrapper", unhashable, groups = [comparisons])]
pub struct Key {
    pub compare: Value,
    /// `None` in the key function itself.
    pub object: Option<Value>,
}

fn compare(thread: &mut Thread, op: CompareOp, this: &Key, other: &Value) -> PyResult {
    let Some(other) = other.downcast::<Key>() else { bail!(thread, TypeError, "other argument must be K instance") };
    let (Some(lhs), Some(rhs)) = (&this.object, &other.object) else { bail!(thread, AttributeError, "object") };
    let order = ops::call(thread, &this.compare, [lhs, rhs])?;
    ops::compare(thread, op, &order, &Value::from_i32(0))
}

pyvm_vm::comparisons!(Key, &Key, compare);

#[methods]
impl Key {
    fn __call__(&self, thread: &mut Thread, #[named] obj: Value) -> Obj<Key> {
        thread.make(Key { compare: self.compare.clone(), object: Some(obj) })
    }

    /// The item that this key stands for.
    #[getter]
    fn obj(&self) -> Option<&Value> {
        self.object.as_ref()
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj)"
    }
}
