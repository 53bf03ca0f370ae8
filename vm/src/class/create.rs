//! Making a class from a name, bases and a namespace.

use super::{HeapType, Layout, Origin, Type, TypeFlags, TypeState};
use crate::heap;
use crate::prelude::*;
use crate::types::descriptor::{GetSet, Member};
use crate::types::method::{ClassMethod, StaticMethod};
use crate::types::{CellObject, Function, Super};

/// How many instances of a new class get spare room for attributes.
const LEARNING_INSTANCES: u8 = 128;

/// What a class adds to its base's instances.
#[derive(Default)]
struct Additions {
    slots: Vec<Obj<Str>>,
    dict: bool,
    weakrefs: bool,
}

/// The name that `name` has inside the class `class`.
fn mangle(thread: &Thread, class: &Str, name: &Obj<Str>) -> Obj<Str> {
    if !name.text().starts_with(pyvm_text::Text::Latin1(b"__")) {
        return thread.intern_str(name);
    }
    let (class, text) = (class.to_string(), name.to_string());
    let class = class.trim_start_matches('_');
    let private = !text.ends_with("__") && !class.is_empty();
    if private { thread.intern(&format!("_{class}{text}")) } else { thread.intern_str(name) }
}

impl Additions {
    fn decide(thread: &mut Thread, name: &Str, base: &Type, bases: &Tuple, namespace: &Dict) -> PyResult<Additions> {
        let may_add_dict = !base.has(TypeFlags::DICT) && !base.has_payload::<Type>();
        let is_variable = base.has_payload::<Tuple>() || base.has_payload::<Bytes>() || base.has_payload::<Int>();
        let may_add_weakrefs = !base.has(TypeFlags::WEAKREFS) && !is_variable;
        let Some(declared) = namespace.get_name(thread, name!(thread, "__slots__")).cloned() else {
            return Ok(Additions { slots: Vec::new(), dict: may_add_dict, weakrefs: may_add_weakrefs });
        };
        let declared =
            if declared.downcast::<Str>().is_some() { vec![declared] } else { ops::collect(thread, &declared)? };
        if !declared.is_empty() && (is_variable || base.has_payload::<Type>()) {
            bail!(thread, TypeError, "nonempty __slots__ not supported for subtype of '{base}'");
        }
        let mut additions = Additions::default();
        for slot in &declared {
            let Some(slot) = slot.downcast::<Str>() else {
                bail!(thread, TypeError, "__slots__ items must be strings, not '{}'", slot.class())
            };
            if !pyvm_text::case::Predicate::Identifier.test(slot.text()) {
                bail!(thread, TypeError, "__slots__ must be identifiers");
            } else if **slot == *"__dict__" {
                if !may_add_dict || std::mem::replace(&mut additions.dict, true) {
                    bail!(thread, TypeError, "__dict__ slot disallowed: we already got one");
                }
            } else if **slot == *"__weakref__" {
                if !may_add_weakrefs || std::mem::replace(&mut additions.weakrefs, true) {
                    bail!(thread, TypeError, "__weakref__ slot disallowed: we already got one");
                }
            } else {
                let slot = mangle(thread, name, slot);
                let is_removed_later =
                    ["__qualname__", "__classcell__", "__classdictcell__"].iter().any(|name| *slot == **name);
                if namespace.get_name(thread, &slot).is_some() && !is_removed_later {
                    bail!(thread, ValueError, "'{slot}' in __slots__ conflicts with class variable");
                }
                additions.slots.push(slot);
            }
        }
        additions.slots.sort_by(|first, second| first.text().cmp(&second.text()));
        let any_base_has = |flag| bases.iter().filter_map(Value::downcast::<Type>).any(|base| base.has(flag));
        additions.dict |= may_add_dict && any_base_has(TypeFlags::DICT);
        additions.weakrefs |= may_add_weakrefs && any_base_has(TypeFlags::WEAKREFS);
        Ok(additions)
    }

    fn layout(&self, base: &Type, bases: &Tuple) -> Layout {
        let patterns = TypeFlags::SEQUENCE | TypeFlags::MAPPING;
        let pattern = bases
            .iter()
            .filter_map(Value::downcast::<Type>)
            .map(|base| base.layout().flags & patterns)
            .find(|kind| !kind.is_empty());
        let mut layout = base.layout();
        layout.flags = (layout.flags & (TypeFlags::INHERITED - patterns)) | TypeFlags::HEAP | TypeFlags::SUBCLASSABLE;
        layout.flags |= pattern.unwrap_or(TypeFlags::empty());
        layout.flags.set(TypeFlags::DICT, self.dict || base.has(TypeFlags::DICT));
        layout.flags.set(TypeFlags::WEAKREFS, self.weakrefs || base.has(TypeFlags::WEAKREFS));
        layout.slot_count += self.slots.len() as u32;
        layout
    }

    fn add_descriptors(&self, thread: &mut Thread, class: &Type) {
        let first = class.layout().slot_count as usize - self.slots.len();
        for (index, name) in self.slots.iter().enumerate() {
            let member = thread.make(Member {
                owner: class.to_obj(),
                name: name.clone(),
                index: first + index,
                defaults_to_none: false,
                reader: None,
            });
            class.dict(thread).set_name(thread, name, member.into());
        }
        if self.dict {
            set_default(
                thread,
                class.dict(thread),
                name!(thread, "__dict__"),
                thread.make(GetSet::instance_dict(class)).into(),
            );
        }
        if self.weakrefs {
            set_default(
                thread,
                class.dict(thread),
                name!(thread, "__weakref__"),
                thread.make(GetSet::instance_weakref(class)).into(),
            );
        }
    }
}

fn set_default(thread: &mut Thread, dict: &Dict, name: &Obj<Str>, value: Value) {
    if dict.get_name(thread, name).is_none() {
        dict.set_name(thread, name, value);
    }
}

/// Gives the namespace what every class has, and makes the implicitly static and class methods so.
fn complete_namespace(thread: &mut Thread, dict: &Dict) {
    if let Some(module) =
        thread.current_globals().and_then(|globals| globals.get_name(thread, name!(thread, "__name__")).cloned())
    {
        set_default(thread, dict, name!(thread, "__module__"), module);
    }
    for name in [Special::New.name(thread), name!(thread, "__init_subclass__"), name!(thread, "__class_getitem__")] {
        if let Some(function) = dict.get_name(thread, name).filter(|value| value.class().is::<Function>()).cloned() {
            let is_new = name.is(Special::New.name(thread));
            let wrapped =
                if is_new { StaticMethod::wrap(thread, function) } else { ClassMethod::wrap(thread, function) };
            dict.set_name(thread, name, wrapped);
        }
    }
}

fn fill_cell(thread: &mut Thread, dict: &Dict, name: &Obj<Str>, contents: Value) -> PyResult<()> {
    let Some(cell) = dict.remove_name(thread, name) else { return Ok(()) };
    match cell.downcast::<CellObject>() {
        Some(cell) => cell.contents.set(Some(contents)),
        None => bail!(thread, TypeError, "{name} must be a nonlocal cell, not <class '{}'>", cell.class()),
    }
    Ok(())
}

pub(super) fn check_name(thread: &mut Thread, name: &Str) -> PyResult<()> {
    if name.to_utf8(thread)?.contains('\0') {
        bail!(thread, ValueError, "type name must not contain null characters");
    }
    Ok(())
}

impl Type {
    /// `type.__new__`, once the metaclass is settled. `keywords` go to `__init_subclass__`.
    pub fn create(
        thread: &mut Thread,
        metaclass: &Type,
        name: &Obj<Str>,
        bases: &Obj<Tuple>,
        namespace: &Dict,
        keywords: Args,
    ) -> PyResult<Obj<Type>> {
        check_name(thread, name)?;
        let bases = if bases.is_empty() { Tuple::new(thread, [Object::class().to_value()]) } else { bases.clone() };
        let base = Type::best_base(thread, &bases)?;
        let dict = namespace.copy(thread);
        if let Some(doc) = dict.get_name(thread, name!(thread, "__doc__")).and_then(Value::downcast::<Str>).cloned() {
            doc.to_utf8(thread)?;
        }
        let additions = Additions::decide(thread, name, &base, &bases, &dict)?;
        let qualname = match dict.remove_name(thread, name!(thread, "__qualname__")).map(Value::into_obj) {
            Some(Err(other)) => bail!(thread, TypeError, "type __qualname__ must be a str, not {}", other.class()),
            Some(Ok(qualname)) => qualname,
            None => name.clone(),
        };
        complete_namespace(thread, &dict);

        let layout = additions.layout(&base, &bases);
        let release = if base.has_payload::<Object>() { heap::release_instance } else { heap::release_any };
        let state = TypeState {
            dict: dict.clone(),
            bases: Field::new(bases.clone()),
            mro: Field::new(Tuple::empty()),
            subclasses: Default::default(),
        };
        let heap = HeapType {
            name: Field::new(name.clone()),
            qualname: Field::new(qualname),
            base: Field::new(base),
            keys: Default::default(),
            state,
        };
        let class = thread.make_as(metaclass, Type::with_origin(Origin::Heap(Box::new(heap)), layout, release));
        fill_cell(thread, &dict, name!(thread, "__classcell__"), class.to_value())?;
        fill_cell(thread, &dict, name!(thread, "__classdictcell__"), dict.to_value())?;
        additions.add_descriptors(thread, &class);
        set_default(thread, &dict, name!(thread, "__doc__"), Value::default());
        if dict.get_name(thread, Special::Eq.name(thread)).is_some() {
            set_default(thread, &dict, Special::Hash.name(thread), Value::default());
        }

        bases.iter().filter_map(Value::downcast::<Type>).for_each(|base| base.add_subclass(thread, &class));
        class.update_mro(thread)?;
        class.expect_attributes(thread);
        if dict.table.get(thread).iter().any(|(key, _)| key.downcast::<Str>().is_none()) {
            thread.warn::<exc::RuntimeWarning>(1, &format!("non-string key in the __dict__ of class {name}"))?;
        }

        class.tell_attributes_their_names(thread)?;
        if !class.mro(thread).iter().any(|entry| class.is(entry)) {
            bail!(
                thread,
                TypeError,
                "super(type, obj): obj (type {name}) is not an instance or subtype of type ({name})."
            );
        }
        let parent = Super::new(thread, &class, class.as_value())?;
        let hook = ops::get_attr(thread, parent.as_value(), name!(thread, "__init_subclass__"))?;
        ops::call_args(thread, &hook, keywords)?;
        Ok(class)
    }

    /// Makes room in instances for the attributes that the methods of this class and its bases assign.
    fn expect_attributes(&self, thread: &Thread) {
        if !self.has(TypeFlags::DICT) || self.has_payload::<Module>() {
            return;
        }
        self.learning.set(LEARNING_INSTANCES);
        self.bin.set(crate::heap::Bin::NONE);

        for class in self.mro(thread).iter().rev().filter_map(Value::downcast::<Type>) {
            let assigned = class
                .own_attribute(thread, name!(thread, "__static_attributes__"))
                .and_then(|names| names.into_obj::<Tuple>().ok());
            for name in assigned.iter().flat_map(|names| names.iter()).filter_map(Value::downcast::<Str>) {
                let name = mangle(thread, &class.name(thread), name);
                let found = self.resolve(thread, &name);
                if found.key.is_none() && found.value.is_none() {
                    self.add_key(thread, &name);
                }
            }
        }
    }

    fn tell_attributes_their_names(&self, thread: &mut Thread) -> PyResult<()> {
        let may_listen = |class: &Type| !class.is::<Function>() && !class.is::<Str>() && !class.is::<Tuple>();
        let attributes = self.dict(thread).table.get(thread).iter().filter(|(_, value)| may_listen(value.class()));
        let (attributes, this) =
            (Vec::from_iter(attributes.map(|(name, value)| (name.clone(), value.clone()))), self.to_value());
        for (name, value) in attributes {
            if let Err(raised) = ops::call_class_method(thread, name!(thread, "__set_name__"), &value, [&this, &name]) {
                let error = thread.take_exception(raised);
                let note = format!(
                    "Error calling __set_name__ on '{}' instance {} in '{self}'",
                    value.class(),
                    ops::repr(thread, &name)?
                );
                ops::call_method(thread, error.as_value(), name!(thread, "add_note"), [&thread.value(note)])?;
                return Err(thread.restore(error));
            }
        }
        Ok(())
    }
}
