//! `typing.Union`, which is what `int | str` makes.

use super::generic_alias::parameters::{as_arguments, find_parameters, substitute};
use super::generic_alias::push_type;
use super::sequence::Sequence;
use super::{FrozenSet, GenericAlias, Set};
use crate::prelude::*;
use pyvm_text::TextBuf;

/// A type that any one of several types satisfies, written X | Y or Union[X, Y].
#[class(name = "typing.Union", weakrefs, setup = add_attributes)]
pub struct Union {
    args: Obj<Tuple>,
    hashable: Obj<Set>,
    unhashable: Vec<Value>,
    parameters: Field<Option<Obj<Tuple>>>,
}

fn add_attributes(thread: &Thread, attributes: &mut super::dict::Table) {
    attributes.define(thread, "__module__", "typing");
    // It has `__getitem__`, but is no sequence.
    attributes.define(thread, "__iter__", ());
}

/// Whether `|` makes a union of `value`.
fn is_member(value: &Value) -> bool {
    value.is_none()
        || value.is_instance::<Type>()
        || value.is_instance::<GenericAlias>()
        || value.is_instance::<Union>()
        || value.class().is_immutable() && value.class().to_string() == "typing.TypeAliasType"
}

/// `lhs | rhs` for a class or an alias: a union, or `NotImplemented`.
pub fn or(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult {
    if !is_member(lhs) || !is_member(rhs) {
        return Ok(Value::not_implemented().clone());
    }
    Value::with_slice([lhs, rhs], |members| Union::of(thread, members))
}

impl Union {
    /// The union of `members`, or the one member that is left without repetitions.
    pub fn of(thread: &mut Thread, members: &[Value]) -> PyResult {
        let mut flat = Vec::new();
        for member in members {
            match member.downcast::<Union>() {
                Some(union) => flat.extend_from_slice(&union.args),
                None if member.is_none() => flat.push(member.class().to_value()),
                None if is_member(member) => flat.push(member.clone()),
                None => {
                    let check = thread.import_from("typing", "_type_check")?;
                    flat.push(ops::call(
                        thread,
                        &check,
                        [member, &thread.value("Union[arg, ...]: each arg must be a type.")],
                    )?);
                }
            }
        }
        let (hashable, mut unhashable, mut args) =
            (thread.make_as(FrozenSet::class(), Set::default()), Vec::new(), Vec::new());
        for member in flat {
            if ops::hash(thread, &member).catch::<exc::Exception>(thread)?.is_some() {
                if hashable.contains(thread, &member)? {
                    continue;
                }
                hashable.add(thread, member.clone())?;
            } else {
                if unhashable.find(thread, &member, 0..usize::MAX)?.is_some() {
                    continue;
                }
                unhashable.push(member.clone());
            }
            args.push(member);
        }
        match &args[..] {
            [] => bail!(thread, TypeError, "Cannot take a Union of no types."),
            [only] => Ok(only.clone()),
            _ => Ok(thread
                .make(Union { args: Tuple::from_vec(thread, args), hashable, unhashable, parameters: Field::default() })
                .into()),
        }
    }

    fn equals(&self, thread: &mut Thread, other: &Value) -> PyResult<Option<bool>> {
        let Some(other) = other.downcast::<Union>() else { return Ok(None) };
        let mut equal = self.unhashable.len() == other.unhashable.len()
            && ops::equal(thread, self.hashable.as_value(), other.hashable.as_value())?;
        for member in &self.unhashable {
            equal = equal && other.unhashable.find(thread, member, 0..usize::MAX)?.is_some();
        }
        Ok(Some(equal))
    }
}

#[methods]
impl Union {
    #[classmethod]
    fn __class_getitem__(_class: &Type, thread: &mut Thread, members: Value) -> PyResult {
        Union::of(thread, &as_arguments(thread, members))
    }

    #[member]
    fn __args__(&self) -> &Obj<Tuple> {
        &self.args
    }

    #[getter]
    fn __origin__(&self) -> &'static Type {
        Union::class()
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        "Union"
    }

    #[getter]
    fn __qualname__(&self) -> &'static str {
        "Union"
    }

    /// The type variables among the members.
    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        let parameters = self.parameters.get().map_or_else(|| find_parameters(thread, &self.args), Ok)?;
        self.parameters.set(Some(parameters.clone()));
        Ok(parameters)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut shown = TextBuf::new();
        for (position, member) in self.args.iter().enumerate() {
            shown.push_str(if position > 0 { " | " } else { "" });
            push_type(thread, &mut shown, member)?;
        }
        Ok(shown)
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        for member in &self.unhashable {
            ops::hash(thread, member)?;
        }
        match self.unhashable.len() {
            0 => ops::hash(thread, self.hashable.as_value()),
            count => bail!(
                thread,
                TypeError,
                "union contains {count} unhashable element{}",
                if count > 1 { "s" } else { "" }
            ),
        }
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        self.equals(thread, value).map(ops::or_not_implemented)
    }

    fn __ne__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        Ok(ops::or_not_implemented(self.equals(thread, value)?.map(|equal| !equal)))
    }

    fn __or__(this: Value, thread: &mut Thread, value: Value) -> PyResult {
        Union::of(thread, &[this, value])
    }

    fn __ror__(this: Value, thread: &mut Thread, value: Value) -> PyResult {
        Union::of(thread, &[value, this])
    }

    fn __getitem__(this: &Obj<Self>, thread: &mut Thread, key: &Value) -> PyResult {
        let parameters = this.__parameters__(thread)?;
        let members = substitute(thread, this.as_value(), &this.args, &parameters, key)?;
        Union::of(thread, &members)
    }

    fn __instancecheck__(&self, thread: &mut Thread, instance: &Value) -> PyResult<bool> {
        ops::is_instance(thread, instance, self.args.as_value())
    }

    fn __subclasscheck__(&self, thread: &mut Thread, subclass: &Value) -> PyResult<bool> {
        ops::is_subclass(thread, subclass, self.args.as_value())
    }

    fn __mro_entries__(&self, thread: &mut Thread, _bases: &Value) -> PyResult {
        let shown = self.__repr__(thread)?;
        bail!(thread, TypeError, "Cannot subclass {shown}")
    }
}
