//! Changing a class after it is made, and changing an object's class.
#![allow(unsafe_code)]

use super::{Type, TypeFlags};
use crate::prelude::*;
use pyvm_text::Text;

impl Type {
    pub(super) fn check_mutable(&self, thread: &Thread, attribute: &dyn std::fmt::Display) -> PyResult<()> {
        if self.is_immutable() {
            bail!(thread, TypeError, "cannot set '{attribute}' attribute of immutable type '{self}'");
        }
        Ok(())
    }

    /// Stores in the namespace of a heap class, or with no value deletes. Says whether the name was there.
    pub fn store_attribute(&self, thread: &mut Thread, name: &Obj<Str>, value: Option<Value>) -> bool {
        let (dict, name) = (self.dict(thread), thread.intern_str(name));
        let (former, is_special) = (dict.get_name(thread, &name), name.text().starts_with(Text::Latin1(b"__")));
        let is_data = |value: &Value| !value.word().is_pointer() || value.as_bool().is_some() || value.is_none();
        let existed = former.is_some();
        if former.is_some_and(is_data) && value.as_ref().is_some_and(is_data) && !is_special {
            // A counter or a flag. Nothing but what holds its value is out of date.
            self.renew_versions(thread);
        } else {
            self.invalidate(thread);
        }
        match value {
            Some(value) => dict.set_name(thread, &name, value),
            None => drop(dict.remove_name(thread, &name)),
        }
        if name.is(Special::Del.name(thread)) {
            self.with_descendants(thread).iter().for_each(|class| class.notice_finalizer(thread));
        }
        existed
    }

    /// `type.__setattr__`, or with no value `type.__delattr__`.
    pub(super) fn assign(&self, thread: &mut Thread, name: &Obj<Str>, value: Option<Value>) -> PyResult<()> {
        self.check_mutable(thread, name)?;
        if let Some(descriptor) =
            self.metaclass().lookup(thread, name).filter(|attribute| ops::is_data_descriptor(thread, attribute))
        {
            return ops::write_through(thread, &descriptor, &self.to_value(), value);
        }
        let deleting = value.is_none();
        if !self.store_attribute(thread, name, value) && deleting {
            return Err(ops::missing_attribute(thread, &self.to_value(), name));
        }
        Ok(())
    }

    /// Checks that an instance of this class could pass for one of `other`.
    fn check_same_layout(&self, thread: &Thread, other: &Type, attribute: &str) -> PyResult<()> {
        let memory = TypeFlags::DICT | TypeFlags::WEAKREFS;
        let (ours, theirs) = (self.solid_base(), other.solid_base());
        let slot_names = |class: &Type| {
            let members = class
                .dict(thread)
                .table
                .get(thread)
                .iter()
                .filter_map(|(_, value)| value.exact::<crate::types::descriptor::Member>());
            members.map(|member| (member.index, member.name.to_string())).collect::<Vec<_>>()
        };
        let are_twins = || {
            let parent = |class: &Type| {
                class.base().filter(|_| class.has(TypeFlags::HEAP)).map(|base| base.solid_base().to_value().id())
            };
            parent(&ours).is_some() && parent(&ours) == parent(&theirs) && slot_names(&ours) == slot_names(&theirs)
        };
        let host_root = |class: &Type| class.host_root().map(|root| root.word());
        if self.stores_same_as(other)
            && host_root(self) == host_root(other)
            && self.layout().flags & memory == other.layout().flags & memory
            && (ours.is(&theirs) || are_twins())
        {
            return Ok(());
        }
        bail!(thread, TypeError, "{attribute} assignment: '{other}' object layout differs from '{self}'")
    }

    pub(super) fn replace_bases(&self, thread: &mut Thread, bases: &Value) -> PyResult<()> {
        self.check_mutable(thread, &"__bases__")?;
        let (Some(heap), Some(bases)) = (self.heap(), bases.downcast::<Tuple>()) else {
            bail!(thread, TypeError, "can only assign tuple to {self}.__bases__, not {}", bases.class());
        };
        if bases.is_empty() {
            bail!(thread, TypeError, "can only assign non-empty tuple to {self}.__bases__, not ()");
        }
        let family = self.with_descendants(thread);
        for base in bases.iter() {
            if base.downcast::<Type>().is_none() {
                bail!(thread, TypeError, "{self}.__bases__ must be tuple of classes, not '{}'", base.class());
            } else if family.iter().any(|class| class.is(base)) {
                bail!(thread, TypeError, "a __bases__ item causes an inheritance cycle");
            }
        }
        let base = Type::best_base(thread, bases)?;
        heap.base.get().check_same_layout(thread, &base, "__bases__")?;

        let orders: Vec<_> = family.iter().map(|class| class.mro(thread)).collect();
        let previous = (heap.base.replace(base), self.relink(thread, bases.clone()));
        let outcome = family.iter().try_for_each(|class| class.update_mro(thread));
        if outcome.is_err() && self.bases(thread).is(bases) {
            heap.base.set(previous.0);
            self.relink(thread, previous.1);
            for (class, order) in family.iter().zip(orders) {
                class.invalidate(thread);
                class.state(thread).mro.set(order);
            }
        }
        outcome
    }

    /// Moves this class from its bases' lists of subclasses to those of `bases`, and returns the old bases.
    fn relink(&self, thread: &Thread, bases: Obj<Tuple>) -> Obj<Tuple> {
        self.invalidate(thread);
        let (old, this) = (self.state(thread).bases.replace(bases.clone()), self.to_value());
        for base in old.iter().filter_map(Value::downcast::<Type>) {
            base.state(thread)
                .subclasses
                .borrow_mut()
                .retain(|weak| weak.upgrade().is_some_and(|class| !class.is(&this)));
        }
        bases.iter().filter_map(Value::downcast::<Type>).for_each(|base| base.add_subclass(thread, self));
        old
    }
}

impl Value {
    /// `self.__class__ = class`
    pub(crate) fn replace_class(&self, thread: &mut Thread, class: &Type) -> PyResult<()> {
        crate::import::pending::expose_module(thread, self)?;
        let old = self.class().to_obj();
        let are_modules = old.has_payload::<Module>() && class.has_payload::<Module>();
        let Some(header) = self.header().filter(|_| are_modules || !old.is_immutable() && !class.is_immutable()) else {
            bail!(thread, TypeError, "__class__ assignment only supported for mutable types or ModuleType subclasses");
        };
        old.check_same_layout(thread, class, "__class__")?;
        // Inline attributes are placed by their class's keys.
        self.instance_dict(thread);
        if class.has(TypeFlags::HEAP) && class.least_capacity.replace(0) != 0 {
            class.shortcuts.forget();
        }
        std::mem::forget(class.to_obj());
        header.class.set(class.object());
        // SAFETY: the object owned a reference to its old class, and has now given it up.
        drop(unsafe { Value::from_word(old.as_value().word()) });
        thread.vm().replaced_classes.borrow_mut().insert(old.as_value().id(), old);
        Ok(())
    }
}

impl Type {
    /// Forgets what was remembered about every class that derives from this one.
    pub(crate) fn invalidate_descendants(&self, thread: &Thread) {
        self.with_descendants(thread).iter().for_each(|class| class.invalidate(thread));
    }
}
