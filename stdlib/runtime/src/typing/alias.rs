//! `TypeAliasType`.

use super::{Declaration, Lazy, calling_module, iterate_unpacked, with_unpacking};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{GenericAlias, union};

/// What a type statement makes.
#[class(name = "typing.TypeAliasType")]
pub struct TypeAliasType {
    pub name: Obj<Str>,
    pub parameters: Obj<Tuple>,
    pub value: Lazy,
    pub module: Value,
}

#[methods]
impl TypeAliasType {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] name: Obj<Str>,
        value: Value,
        #[keyword]
        #[optional]
        type_params: Option<Value>,
    ) -> PyResult<Obj<Self>> {
        let Ok(parameters) = type_params.map_or(Ok(Tuple::empty()), Value::into_obj::<Tuple>) else {
            bail!(thread, TypeError, "type_params must be a tuple");
        };
        let mut follows_default = false;
        for parameter in parameters.iter() {
            let has_default = Declaration::of(thread, parameter)?.has_default(thread);
            if std::mem::replace(&mut follows_default, has_default) && !has_default {
                let shown = ops::repr(thread, parameter)?;
                bail!(thread, TypeError, "non-default type parameter '{shown}' follows default type parameter");
            }
        }
        Ok(thread.make(TypeAliasType {
            name,
            parameters,
            value: Lazy::known(Some(value)),
            module: calling_module(thread),
        }))
    }

    #[getter]
    fn __name__(&self) -> &Obj<Str> {
        &self.name
    }

    #[getter]
    fn __module__(&self) -> &Value {
        &self.module
    }

    #[getter]
    fn __value__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.value.get(thread)
    }

    #[getter]
    fn evaluate_value(&self, thread: &mut Thread) -> Option<Value> {
        self.value.evaluator(thread)
    }

    #[getter]
    fn __type_params__(&self) -> &Obj<Tuple> {
        &self.parameters
    }

    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        with_unpacking(thread, &self.parameters)
    }

    fn __repr__(&self) -> &Obj<Str> {
        &self.name
    }

    fn __reduce__(&self) -> &Obj<Str> {
        &self.name
    }

    fn __getitem__(this: Obj<Self>, thread: &mut Thread, key: Value) -> PyResult<Obj<GenericAlias>> {
        if this.parameters.is_empty() {
            bail!(thread, TypeError, "Only generic type aliases are subscriptable");
        }
        Ok(thread.make(GenericAlias::new(thread, this.into(), key)))
    }

    fn __iter__(this: &Value, thread: &mut Thread) -> PyResult {
        iterate_unpacked(thread, this)
    }

    fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union::or(thread, this, value)
    }

    fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union::or(thread, value, this)
    }
}
