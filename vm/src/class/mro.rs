//! A class's place among its bases: whose layout it extends, its metaclass, and its method resolution order.

use super::{Type, TypeFlags};
use crate::prelude::*;

impl Type {
    /// The nearest class, from this one up, that adds to its instances' memory. A dict does not count.
    pub(super) fn solid_base(&self) -> Obj<Type> {
        let mut class = self.to_obj();
        while let Some(base) = class.base().filter(|base| base.stores_same_as(&class)) {
            class = base;
        }
        class
    }

    pub(super) fn stores_same_as(&self, other: &Type) -> bool {
        std::ptr::eq(self.layout().payload, other.layout().payload)
            && self.layout().slot_count == other.layout().slot_count
    }

    /// The base whose layout suits all of `bases`, which are not empty.
    pub(super) fn best_base(thread: &Thread, bases: &Tuple) -> PyResult<Obj<Type>> {
        let mut best: Option<(Obj<Type>, Obj<Type>)> = None;
        for base in bases.iter() {
            let Some(base) = base.downcast::<Type>() else { bail!(thread, TypeError, "bases must be types") };
            if !base.has(TypeFlags::SUBCLASSABLE) {
                bail!(thread, TypeError, "type '{}' is not an acceptable base type", **base);
            }
            let solid = base.solid_base();
            match &best {
                Some((_, winner)) if winner.is_subtype(&solid) => {}
                Some((_, winner)) if !solid.is_subtype(winner) => {
                    bail!(thread, TypeError, "multiple bases have instance lay-out conflict")
                }
                _ => best = Some((base.clone(), solid)),
            }
        }
        Ok(best.map_or_else(|| Object::class().to_obj(), |(base, _)| base))
    }

    /// The most derived of `metaclass` and the classes of `bases`.
    pub fn winning_metaclass(thread: &Thread, metaclass: &Type, bases: &Tuple) -> PyResult<Obj<Type>> {
        let mut winner = metaclass;
        for candidate in bases.iter().map(Value::class) {
            if candidate.is_subtype(winner) {
                winner = candidate;
            } else if !winner.is_subtype(candidate) {
                bail!(
                    thread,
                    TypeError,
                    "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases"
                );
            }
        }
        Ok(winner.to_obj())
    }

    /// The C3 linearization.
    pub(super) fn linearize(&self, thread: &Thread) -> PyResult<Vec<Value>> {
        let bases = self.bases(thread);
        let classes = || bases.iter().filter_map(Value::downcast::<Type>);
        if let Some((_, twice)) =
            classes().enumerate().find(|(index, base)| bases[..*index].iter().any(|other| base.is(other)))
        {
            bail!(thread, TypeError, "duplicate base class {}", twice.name(thread));
        }
        let orders: Vec<Obj<Tuple>> = classes().map(|base| base.mro(thread)).collect();
        if let Some((base, _)) = classes().zip(&orders).find(|(_, order)| order.is_empty()) {
            bail!(thread, TypeError, "Cannot extend an incomplete type '{}'", **base);
        }
        let mut order = vec![self.to_value()];
        if let [only] = &orders[..] {
            order.extend_from_slice(only);
            return Ok(order);
        }
        let mut pending: Vec<&[Value]> = orders.iter().chain([&bases]).map(|order| order.items()).collect();
        loop {
            pending.retain(|rest| !rest.is_empty());
            if pending.is_empty() {
                return Ok(order);
            }
            let is_free = |head: &&Value| !pending.iter().any(|rest| rest[1..].iter().any(|later| later.is(head)));
            let Some(next) = pending.iter().map(|rest| &rest[0]).find(is_free).cloned() else {
                let mut names: Vec<String> = Vec::new();
                for name in pending
                    .iter()
                    .filter_map(|rest| rest[0].downcast::<Type>())
                    .map(|head| head.name(thread).to_string())
                {
                    if !names.contains(&name) {
                        names.push(name);
                    }
                }
                bail!(
                    thread,
                    TypeError,
                    "Cannot create a consistent method resolution order (MRO) for bases {}",
                    names.join(", ")
                );
            };
            pending.iter_mut().filter(|rest| rest[0].is(&next)).for_each(|rest| *rest = &rest[1..]);
            order.push(next);
        }
    }

    /// Works out the MRO from the bases, asking the metaclass if it has its own way.
    pub(super) fn update_mro(&self, thread: &mut Thread) -> PyResult<()> {
        let order = if self.metaclass().is::<Type>() {
            Tuple::from_vec(thread, self.linearize(thread)?)
        } else {
            let order = ops::call_class_method(thread, name!(thread, "mro"), &self.to_value(), [])?.unwrap_or_default();
            let order = ops::to_tuple(thread, &order)?;
            self.check_mro(thread, &order)?;
            order
        };
        self.invalidate(thread);
        self.state(thread).mro.set(order);
        self.notice_finalizer(thread);
        Ok(())
    }

    fn check_mro(&self, thread: &Thread, order: &Tuple) -> PyResult<()> {
        if order.is_empty() {
            bail!(thread, TypeError, "type MRO must not be empty");
        }
        let extends = |solid: &Type| {
            std::iter::successors(Some(self.to_obj()), |class| class.base()).any(|class| *class == *solid)
        };
        for entry in order.iter() {
            match entry.downcast::<Type>() {
                None => bail!(thread, TypeError, "mro() returned a non-class ('{}')", entry.class()),
                Some(class) if !extends(&class.solid_base()) => {
                    bail!(thread, TypeError, "mro() returned base with unsuitable layout ('{}')", **class)
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// Sets the flag by which freeing an instance knows, without a lookup, that there is a `__del__`.
    pub(super) fn notice_finalizer(&self, thread: &Thread) {
        self.set_flags(TypeFlags::FINALIZER, self.has_special(thread, Special::Del));
    }

    /// This class and all that derive from it, each after its bases.
    pub(super) fn with_descendants(&self, thread: &Thread) -> Vec<Obj<Type>> {
        let mut family = vec![self.to_obj()];
        let mut next = 0;
        while let Some(class) = family.get(next) {
            family.extend(class.subclasses(thread));
            next += 1;
        }
        family
    }
}
