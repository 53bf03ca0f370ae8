//! The `_abc` module: the registries and caches behind `abc.ABCMeta`.

use hashbrown::HashMap;
use pyvm_vm::class::TypeFlags;
use pyvm_vm::heap::WeakRef;
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;
use std::cell::{Cell, RefCell};

pub static MODULE: NativeModule = NativeModule {
    name: "_abc",
    doc: "The machinery of abstract base classes.",
    functions: &[Abc::functions],
    ..NativeModule::EMPTY
};

/// Counts registrations. Each one may turn any cached "no" into a "yes".
#[derive(Default)]
struct Registrations(Cell<u64>);

/// Classes, by identity and without keeping them alive.
#[derive(Default)]
struct Classes(RefCell<HashMap<u64, Obj<WeakRef>>>);

impl Classes {
    fn contains(&self, class: &Value) -> bool {
        self.0.borrow().get(&class.id()).is_some_and(|reference| reference.upgrade().is_some())
    }

    fn add(&self, thread: &Thread, class: &Value) -> PyResult<()> {
        let reference = WeakRef::obtain(thread, WeakRef::class(), true, class, None)?;
        let mut classes = self.0.borrow_mut();
        if classes.len() == classes.capacity() {
            classes.retain(|_, reference| reference.upgrade().is_some());
            let live = classes.len();
            classes.reserve(live);
        }
        classes.insert(class.id(), reference);
        Ok(())
    }

    fn alive(&self) -> Vec<Value> {
        self.0.borrow().values().filter_map(|reference| reference.upgrade()).collect()
    }

    fn to_set(&self, thread: &mut Thread) -> PyResult<Obj<Set>> {
        let set = Set::new(thread);
        for class in self.alive() {
            set.add(thread, WeakRef::obtain(thread, WeakRef::class(), true, &class, None)?.into())?;
        }
        Ok(set)
    }
}

/// What one abstract class knows about other classes. Weak references without callbacks form no cycles.
#[class(name = "_abc._abc_data")]
#[derive(Default)]
struct Knowledge {
    #[untraced]
    registered: Classes,
    #[untraced]
    accepted: Classes,
    #[untraced]
    refused: Classes,
    /// How many registrations there had been when `refused` was begun.
    refused_at: Cell<u64>,
}

impl Knowledge {
    fn of(thread: &mut Thread, class: &Value) -> PyResult<Obj<Knowledge>> {
        let knowledge = ops::get_attr(thread, class, name!(thread, "_abc_impl"))?;
        knowledge.into_obj().map_err(|_| raise!(thread, TypeError, "_abc_impl is set to a wrong type"))
    }

    fn cached(&self, thread: &Thread, class: &Value) -> Option<bool> {
        if self.accepted.contains(class) {
            return Some(true);
        }
        let registrations = thread.state::<Registrations>().0.get();
        if self.refused_at.replace(registrations) != registrations {
            self.refused.0.take();
        }
        self.refused.contains(class).then_some(false)
    }
}

fn is_abstract(thread: &mut Thread, attribute: &Value) -> PyResult<bool> {
    ops::lookup_attr(thread, attribute, name!(thread, "__isabstractmethod__"))?
        .map_or(Ok(false), |flag| flag.to(thread))
}

fn abstract_methods(thread: &mut Thread, class: &Type) -> PyResult<Obj<Set>> {
    let (namespace, mut names, mut position) = (class.dict(thread).clone(), Vec::new(), 0);
    while let Some((name, attribute)) = namespace.next_item(thread, &mut position) {
        if is_abstract(thread, &attribute)? {
            names.push(name);
        }
    }
    for base in class.bases(thread).iter() {
        let Some(inherited) = ops::lookup_attr(thread, base, name!(thread, "__abstractmethods__"))? else { continue };
        for name in ops::collect(thread, &inherited)? {
            let text = name.to(thread)?;
            if let Some(attribute) = ops::lookup_attr(thread, &class.to_value(), text)?
                && is_abstract(thread, &attribute)?
            {
                names.push(name);
            }
        }
    }
    Set::frozen_from(thread, &names)
}

const PATTERNS: TypeFlags = TypeFlags::SEQUENCE.union(TypeFlags::MAPPING);

fn set_pattern(class: &Type, pattern: TypeFlags) {
    class.set_flags(PATTERNS, false);
    class.set_flags(pattern, true);
}

/// Acts on `__abc_tpflags__`, with which `collections.abc` says what patterns a class's instances match.
fn take_pattern(thread: &mut Thread, class: &Type) -> PyResult<()> {
    let name = name!(thread, "__abc_tpflags__");
    let Some(flags) = class.own_attribute(thread, name) else { return Ok(()) };
    match flags.as_small_int().map(|flags| (flags & 1 << 5 != 0, flags & 1 << 6 != 0)) {
        Some((true, true)) => {
            bail!(thread, TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING")
        }
        Some((true, false)) => set_pattern(class, TypeFlags::SEQUENCE),
        Some((false, true)) => set_pattern(class, TypeFlags::MAPPING),
        _ => {}
    }
    ops::del_attr(thread, &class.to_value(), name)
}

fn derives(thread: &mut Thread, base: &Value, knowledge: &Knowledge, subclass: &Obj<Type>) -> PyResult<bool> {
    let answer = ops::call_method(thread, base, name!(thread, "__subclasshook__"), [subclass.as_value()])?;
    if let Some(answer) = answer.as_bool() {
        return Ok(answer);
    }
    if !answer.is_not_implemented() {
        bail!(thread, AssertionError, "__subclasshook__ must return either False, True, or NotImplemented");
    }
    if base.downcast::<Type>().is_some_and(|base| subclass.is_subtype(base))
        || knowledge.registered.contains(subclass.as_value())
    {
        return Ok(true);
    }
    let any_includes = |thread: &mut Thread, classes: Vec<Value>| {
        let mut answers = classes.iter().map(|class| ops::is_subclass(thread, subclass.as_value(), class));
        answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
    };
    if any_includes(thread, knowledge.registered.alive())? {
        return Ok(true);
    }
    // Asking by the method would run pending modules, and none of their classes can change the answer.
    let list = ops::get_attr(thread, base, name!(thread, "__subclasses__"))?;
    let receiver = list
        .downcast::<Native>()
        .filter(|list| list.info.name == "__subclasses__")
        .and_then(|list| list.receiver.as_ref());
    if let Some(base) = receiver.and_then(Value::downcast::<Type>) {
        let children = base.subclasses(thread).into_iter().map(Value::from).collect();
        return any_includes(thread, children);
    }
    let Ok(children) = ops::call(thread, &list, [])?.into_obj::<List>() else {
        bail!(thread, TypeError, "__subclasses__() must return a list");
    };
    any_includes(thread, children.items(thread).to_vec())
}

struct Abc;

#[functions("_abc")]
impl Abc {
    /// Return a value that changes whenever a class is registered with any abstract class.
    fn get_cache_token(thread: &mut Thread) -> u64 {
        thread.state::<Registrations>().0.get()
    }

    fn _abc_init(thread: &mut Thread, base: &Obj<Type>) -> PyResult<()> {
        let methods = abstract_methods(thread, base)?;
        ops::set_attr(thread, base.as_value(), name!(thread, "__abstractmethods__"), methods.into())?;
        ops::set_attr(thread, base.as_value(), name!(thread, "_abc_impl"), thread.make(Knowledge::default()).into())?;
        take_pattern(thread, base)
    }

    fn _abc_register(thread: &mut Thread, base: &Value, subclass: Value) -> PyResult {
        let Some(class) = subclass.downcast::<Type>() else { bail!(thread, TypeError, "Can only register classes") };
        if ops::is_subclass(thread, &subclass, base)? {
            return Ok(subclass);
        }
        if ops::is_subclass(thread, base, &subclass)? {
            bail!(thread, RuntimeError, "Refusing to create an inheritance cycle");
        }
        Knowledge::of(thread, base)?.registered.add(thread, &subclass)?;
        thread.state::<Registrations>().0.update(|count| count + 1);
        let pattern = base.downcast::<Type>().map_or(TypeFlags::empty(), |base| base.layout().flags & PATTERNS);
        let mut waiting = vec![class.clone()];
        while let Some(class) = waiting.pop() {
            if !pattern.is_empty() && !class.is_immutable() && !class.has(pattern) {
                set_pattern(&class, pattern);
                waiting.extend(class.subclasses(thread));
            }
        }
        Ok(subclass)
    }

    fn _abc_instancecheck(thread: &mut Thread, base: &Value, instance: &Value) -> PyResult {
        let knowledge = Knowledge::of(thread, base)?;
        let may_disguise = ops::may_disguise_class(thread, instance.class());
        let claimed = if may_disguise { ops::lookup_attr(thread, instance, name!(thread, "__class__"))? } else { None };
        let real = instance.class().to_value();
        let claimed = claimed.unwrap_or_else(|| real.clone());
        if let Some(answer) = knowledge.cached(thread, &claimed).filter(|&answer| answer || claimed.is(&real)) {
            return Ok(Value::from_bool(answer));
        }
        let check = name!(thread, "__subclasscheck__");
        let answer = ops::call_method(thread, base, check, [&claimed])?;
        if claimed.is(&real) || ops::is_true(thread, &answer)? {
            Ok(answer)
        } else {
            ops::call_method(thread, base, check, [&real])
        }
    }

    fn _abc_subclasscheck(thread: &mut Thread, base: &Value, subclass: &Value) -> PyResult<bool> {
        let Some(class) = subclass.downcast::<Type>() else {
            bail!(thread, TypeError, "issubclass() arg 1 must be a class")
        };
        let knowledge = Knowledge::of(thread, base)?;
        if let Some(answer) = knowledge.cached(thread, subclass) {
            return Ok(answer);
        }
        let answer = derives(thread, base, &knowledge, class)?;
        if answer { &knowledge.accepted } else { &knowledge.refused }.add(thread, subclass).map(|()| answer)
    }

    fn _get_dump(thread: &mut Thread, base: &Value) -> PyResult {
        let known = Knowledge::of(thread, base)?;
        let dump = (
            known.registered.to_set(thread)?,
            known.accepted.to_set(thread)?,
            known.refused.to_set(thread)?,
            known.refused_at.get(),
        );
        Ok(thread.value(dump))
    }

    fn _reset_registry(thread: &mut Thread, base: &Value) -> PyResult<()> {
        Knowledge::of(thread, base).map(|known| drop(known.registered.0.take()))
    }

    fn _reset_caches(thread: &mut Thread, base: &Value) -> PyResult<()> {
        Knowledge::of(thread, base).map(|known| drop((known.accepted.0.take(), known.refused.0.take())))
    }
}
