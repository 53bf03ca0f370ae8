//! Built-in classes: their compile-time definition, and the dict that a VM makes from it on first use.
#![allow(unsafe_code)]

use super::{Type, TypeFlags, TypeState};
use crate::native::{Native, NativeKind, Table};
use crate::types::descriptor::{GetSet, Member};
use crate::types::method::StaticMethod;
use crate::types::{Dict, Tuple, dict};
use crate::value::Static;
use crate::{Field, Thread, Value};
use std::cell::RefCell;

pub struct NativeClass {
    pub name: &'static str,
    pub doc: &'static str,
    pub base: Option<&'static Static<Type>>,
    pub slots: &'static [&'static str],
    pub tables: &'static [fn() -> Table],
    pub setup: Option<fn(&Thread, &mut dict::Table)>,
}

#[derive(Default)]
pub(crate) struct NativeStates(RefCell<hashbrown::HashMap<*const Type, *const TypeState>>);

impl Drop for NativeStates {
    fn drop(&mut self) {
        // SAFETY: each state was boxed, and the VM is ending.
        self.0.take().into_values().for_each(|state| drop(unsafe { Box::from_raw(state.cast_mut()) }));
    }
}

/// The attributes that stand for `members` in the namespace of `class`.
pub fn describe(
    thread: &Thread,
    class: &Type,
    members: impl Iterator<Item = &'static Static<Native>> + Clone,
) -> impl Iterator<Item = (&'static str, Value)> {
    members.clone().filter_map(move |member| {
        let value = match member.info.kind {
            NativeKind::Setter => return None,
            NativeKind::Getter if member.info.is_member => thread.make(Member::native(thread, class, member)).into(),
            NativeKind::Getter => {
                let setter = members
                    .clone()
                    .find(|other| other.info.kind == NativeKind::Setter && other.info.name == member.info.name);
                thread.make(GetSet::new(class, member, setter)).into()
            }
            NativeKind::StaticMethod => StaticMethod::wrap(thread, member.to_obj().into()),
            _ => member.to_obj().into(),
        };
        Some((member.info.name, value))
    })
}

impl NativeClass {
    pub(super) fn module_and_name(&self) -> (&'static str, &'static str) {
        self.name.rsplit_once('.').unwrap_or(("builtins", self.name))
    }

    #[inline]
    pub(super) fn ancestors(&self) -> impl Iterator<Item = &'static Type> {
        let base_of = |class: &&'static Static<Type>| match class.origin {
            super::Origin::Native(definition) => definition.base,
            super::Origin::Heap(_) => None,
        };
        std::iter::successors(self.base, base_of).map(|class| &class.payload)
    }

    pub(super) fn state(&self, thread: &Thread, class: &Type) -> &'static TypeState {
        let known = thread.vm().native_classes.0.borrow().get(&std::ptr::from_ref(class)).copied();
        // SAFETY: states live as long as the VM.
        known.map_or_else(|| self.make_state(thread, class), |state| unsafe { &*state })
    }

    #[cold]
    #[inline(never)]
    fn make_state(&self, thread: &Thread, class: &Type) -> &'static TypeState {
        let states = &thread.vm().native_classes.0;
        let mro: Vec<Value> = std::iter::once(class.to_value()).chain(self.ancestors().map(Type::to_value)).collect();
        let state: &TypeState = Box::leak(Box::new(TypeState {
            dict: Dict::from_table(thread, self.namespace(thread, class)),
            bases: Field::new(Tuple::from_slice(thread, mro.get(1..2).unwrap_or_default())),
            mro: Field::new(Tuple::from_vec(thread, mro)),
            subclasses: RefCell::default(),
        }));
        states.borrow_mut().insert(class, state);
        if let Some(base) = self.base {
            base.add_subclass(thread, class);
        }
        state
    }

    fn namespace(&self, thread: &Thread, class: &Type) -> dict::Table {
        let members = || self.tables.iter().flat_map(|table| table());
        let mut dict = dict::Table::with_capacity(members().count() + 3);
        dict.define(thread, "__doc__", Some(self.doc).filter(|doc| !doc.is_empty()));
        if class.has(TypeFlags::DICT) && !self.base.is_some_and(|base| base.has(TypeFlags::DICT)) {
            dict.define(thread, "__dict__", thread.make(GetSet::instance_dict(class)));
        }
        describe(thread, class, members()).for_each(|(name, member)| dict.define(thread, name, member));
        let first_slot = class.layout().slot_count as usize - self.slots.len();
        for (index, name) in self.slots.iter().enumerate() {
            let member = Member {
                owner: class.to_obj(),
                name: thread.intern(name),
                index: first_slot + index,
                defaults_to_none: true,
                reader: None,
            };
            dict.define(thread, name, thread.make(member));
        }
        if class.has(TypeFlags::UNHASHABLE) {
            dict.define(thread, "__hash__", ());
        }
        if let Some(setup) = self.setup {
            setup(thread, &mut dict);
        }
        dict
    }
}
