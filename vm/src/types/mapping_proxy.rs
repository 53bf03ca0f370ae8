//! `types.MappingProxyType`.

use crate::prelude::*;
use pyvm_text::TextBuf;

/// A read-only, live view of a mapping.
#[class(name = "mappingproxy", mapping, groups = [comparisons])]
pub struct MappingProxy(pub Value);

impl MappingProxy {
    pub fn new(thread: &Thread, mapping: Value) -> Obj<MappingProxy> {
        thread.make(MappingProxy(mapping))
    }

    fn unwrapped(value: &Value) -> &Value {
        value.downcast::<MappingProxy>().map_or(value, |proxy| &proxy.0)
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &MappingProxy, other: &Value) -> PyResult {
        ops::compare(thread, op, &this.0, other)
    }
}

crate::comparisons!(MappingProxy, &MappingProxy, MappingProxy::compare);

#[methods]
impl MappingProxy {
    fn __new__(_class: &Type, thread: &mut Thread, #[named] mapping: Value) -> PyResult<Obj<MappingProxy>> {
        if !mapping.class().has_special(thread, Special::GetItem)
            || mapping.is_instance::<List>()
            || mapping.is_instance::<Tuple>()
        {
            bail!(thread, TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.class());
        }
        Ok(MappingProxy::new(thread, mapping))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        super::sequence::Sequence::show_items(std::slice::from_ref(&self.0), thread, "mappingproxy(", ")")
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        ops::str(thread, &self.0)
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        ops::hash(thread, &self.0)
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        ops::len(thread, &self.0)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        ops::get_item(thread, &self.0, key)
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        ops::contains(thread, &self.0, key)
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        ops::iter(thread, &self.0)
    }

    fn __reversed__(&self, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "__reversed__"), [])
    }

    fn __or__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        ops::binary(thread, BinaryOp::Or, &self.0, MappingProxy::unwrapped(value))
    }

    fn __ror__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        ops::binary(thread, BinaryOp::Or, MappingProxy::unwrapped(value), &self.0)
    }

    fn __ior__(&self, thread: &mut Thread, _value: &Value) -> PyResult {
        bail!(thread, TypeError, "'|=' is not supported by mappingproxy; use '|' instead")
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }

    /// The value for key, or default if there is none.
    fn get(&self, thread: &mut Thread, key: &Value, #[default(Value::none())] default: &Value) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "get"), [key, default])
    }

    /// The mapping's keys.
    fn keys(&self, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "keys"), [])
    }

    /// The mapping's values.
    fn values(&self, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "values"), [])
    }

    /// The mapping's (key, value) pairs.
    fn items(&self, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "items"), [])
    }

    /// A shallow copy of the mapping.
    fn copy(&self, thread: &mut Thread) -> PyResult {
        ops::call_method(thread, &self.0, name!(thread, "copy"), [])
    }
}
