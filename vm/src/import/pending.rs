//! Names whose import is put off.
//!
//! In a module's dict, such a name's entry has the name's hash but another key, the tuple `(name,)`, and its value is
//! a [`Promise`]. So every lookup misses, and the path that a miss takes anyway resolves the entry where it stands.
//! Each route by which a program can get hold of the dict calls [`expose`] first.

use super::lazy::Statement;
use crate::prelude::*;
use crate::types::FrameObject;
use std::ops::ControlFlow::{Break, Continue};

#[derive(Trace)]
pub(super) enum Source {
    Body(Obj<Module>, Obj<Str>),
    Statement(Box<Statement>),
}

/// What a name that is imported will be bound to. No program sees one.
#[class(name = "import_promise")]
pub struct Promise {
    source: Source,
    /// The value, or another promise.
    pub outcome: Field<Option<Value>>,
}

#[methods]
impl Promise {}

impl Promise {
    pub(super) fn new(thread: &Thread, source: Source) -> Obj<Promise> {
        thread.make(Promise { source, outcome: Field::default() })
    }

    /// For what a pending module has by this name when its body ends. The planner sets the outcome then.
    pub fn of_body(thread: &Thread, module: &Obj<Module>, name: &Obj<Str>) -> Obj<Promise> {
        Promise::new(thread, Source::Body(module.clone(), name.clone()))
    }

    pub fn awaited(&self) -> Option<(&Obj<Module>, &Obj<Str>)> {
        match &self.source {
            Source::Body(module, name) => Some((module, name)),
            Source::Statement(_) => None,
        }
    }

    /// The value that a binding has come to, or else the promise that it waits for.
    pub fn follow(mut binding: Value) -> Value {
        while let Some(outcome) = binding.exact::<Promise>().and_then(|promise| promise.outcome.get()) {
            binding = outcome;
        }
        binding
    }

    /// `None` if this thread is in the middle of the import that gives the value.
    pub(super) fn resolve(thread: &mut Thread, mut binding: Value) -> PyResult<Option<Value>> {
        loop {
            thread.check_stack()?;
            binding = Promise::follow(binding);
            let Some(promise) = binding.exact::<Promise>() else { return Ok(Some(binding)) };
            match &promise.source {
                Source::Statement(statement) => {
                    let value = statement.perform(thread)?;
                    promise.outcome.set(value.clone());
                    return Ok(value);
                }
                Source::Body(module, name) => {
                    run(thread, module)?;
                    if !promise.outcome.is_some() {
                        return super::import_name_from(thread, module.as_value(), name).map(Some);
                    }
                }
            }
        }
    }
}

fn run(thread: &mut Thread, module: &Module) -> PyResult<()> {
    match thread.vm().imports.planner() {
        Some(planner) if module.pending.get() != 0 => planner.run(thread, module),
        _ => Ok(()),
    }
}

fn pending_name<'a>(key: &'a Value, value: &Value) -> Option<&'a Obj<Str>> {
    value.exact::<Promise>().and(key.exact::<Tuple>())?.first()?.downcast()
}

fn find_pending(thread: &Thread, namespace: &Dict, name: &Str) -> Option<(usize, Value)> {
    namespace.table.get(thread).probe(name.hash(), |position, key, value| match pending_name(key, value) {
        Some(key) if **key == *name => Break((position, value.clone())),
        _ => Continue(()),
    })
}

/// The value of a name, or its promise.
pub fn binding(thread: &Thread, namespace: &Dict, name: &Str) -> Option<Value> {
    let pending = || find_pending(thread, namespace, name).map(|(_, promise)| Promise::follow(promise));
    namespace.get_name(thread, name).cloned().or_else(pending)
}

/// Binds a name to a value or a promise, where it stands in the dict's order if it is there already.
pub fn bind(thread: &mut Thread, namespace: &Obj<Dict>, name: &Obj<Str>, binding: Value) {
    let binding = Promise::follow(binding);
    let key: Value = if binding.class().is::<Promise>() {
        let mut namespaces = thread.vm().imports.namespaces.borrow_mut();
        if !namespaces.last().is_some_and(|last| last.is(namespace.as_value())) {
            namespaces.push(namespace.clone());
        }
        Tuple::new(thread, [name.to_value()]).into()
    } else {
        name.to_value()
    };
    let pending = find_pending(thread, namespace, name).map(|(position, _)| position);
    let table = namespace.table.edit(thread);
    let plain = table.find_name(name).map(|(position, _)| position);
    match (pending, plain) {
        (None, None) => table.push(name.hash(), key, binding),
        (None, Some(position)) if key.class().is::<Str>() => *table.value_mut(position) = binding,
        (Some(position), None) | (None, Some(position)) => table.replace_at(position, key, binding),
        // A plain store knows nothing of pending names, and has added a second entry.
        (Some(position), Some(later)) => {
            table.remove_at(later);
            table.replace_at(position, key, binding);
        }
    }
}

/// Removes a name, pending or not.
pub fn unbind(thread: &mut Thread, namespace: &Dict, name: &Str) {
    if let Some((position, _)) = find_pending(thread, namespace, name) {
        namespace.table.edit(thread).remove_at(position);
    }
    namespace.remove_name(thread, name);
}

/// Makes a pending name a plain one, and gives its value. `None` if it is not pending.
#[cold]
pub fn settle(thread: &mut Thread, namespace: &Obj<Dict>, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let Some((_, promise)) = find_pending(thread, namespace, name) else {
        return settle_absent(thread, namespace, name);
    };
    let value = match namespace.get_name(thread, name) {
        Some(stored) => Some(stored.clone()),
        None => Promise::resolve(thread, promise.clone())?,
    };
    if let Some(value) = &value
        && find_pending(thread, namespace, name).is_some_and(|(_, now)| now.is(&promise))
    {
        bind(thread, namespace, name, value.clone());
    }
    Ok(value)
}

pub fn pending_names(thread: &Thread, namespace: &Dict) -> Vec<Obj<Str>> {
    namespace.table.get(thread).iter().filter_map(|(key, value)| pending_name(key, value).cloned()).collect()
}

/// Every name, pending or not, in order.
pub fn names(thread: &Thread, namespace: &Dict) -> Vec<Obj<Str>> {
    let entries = namespace.table.get(thread).iter();
    entries.filter_map(|(key, value)| key.downcast().or_else(|| pending_name(key, value)).cloned()).collect()
}

/// The namespaces that have pending names, oldest first.
pub fn namespaces(thread: &Thread) -> Vec<Obj<Dict>> {
    let mut namespaces = thread.vm().imports.namespaces.borrow_mut();
    let mut seen = hashbrown::HashSet::new();
    namespaces
        .retain(|namespace| seen.insert(namespace.as_value().id()) && !pending_names(thread, namespace).is_empty());
    namespaces.clone()
}

/// Runs everything that has been put off.
pub fn resolve_all(thread: &mut Thread) -> PyResult<()> {
    if let Some(planner) = thread.vm().imports.planner() {
        planner.run_all(thread)?;
    }
    let mut done = hashbrown::HashSet::new();
    loop {
        let mut left = namespaces(thread);
        left.retain(|namespace| done.insert(namespace.as_value().id()));
        if left.is_empty() {
            return Ok(());
        }
        for namespace in left {
            pending_names(thread, &namespace).iter().try_for_each(|name| settle(thread, &namespace, name).map(drop))?;
        }
    }
}

/// Whether the namespace is a module's that no program has had in hand, so that names in it can be pending.
pub(crate) fn is_private(thread: &Thread, namespace: &Obj<Dict>) -> bool {
    let name = namespace.get_name(thread, name!(thread, "__name__")).and_then(Value::downcast::<Str>);
    let module = name.and_then(|name| thread.modules().get_name(thread, name)?.exact::<Module>());
    module.is_some_and(|module| module.dict.is(namespace.as_value()))
        && !thread.vm().imports.exposed.borrow().contains(&namespace.as_value().id())
}

/// Call it before a program gets hold of what may be a module's dict.
#[inline]
pub fn expose(thread: &mut Thread, namespace: &Obj<Dict>) -> PyResult<()> {
    // Top-level code may yet come to the first `lazy import`.
    let is_top_level = || {
        let flags = thread.stack.frame.map(|frame| frame.routine().code().flags);
        flags.is_some_and(|flags| !flags.contains(pyvm_opcodes::CodeFlags::OPTIMIZED))
    };
    if thread.vm().imports.is_active.get() || is_top_level() { expose_slowly(thread, namespace) } else { Ok(()) }
}

/// For library code that is known only to run code in a namespace or to look up a name: text that holds that name.
fn narrow_interest(thread: &Thread) -> Option<String> {
    let frame = thread.stack.frame?;
    let (code, module) =
        (frame.routine().code(), frame.function().globals.get_name(thread, name!(thread, "__name__"))?);
    match (module.downcast::<Str>()?.as_ascii()?, code.name.as_ascii()?) {
        ("_frozen_importlib" | "_frozen_importlib_external" | "importlib._bootstrap", "exec_module")
        | ("importlib._bootstrap_external", "exec_module")
        | ("_bundle", "exec_module" | "main_code")
        | ("runpy", "_run_module_as_main")
        | ("dataclasses", "_process_class") => Some(String::new()),
        // With `capture_locals` it lists the names of a top-level frame.
        ("traceback", "_extract_from_extended_frame_gen") => {
            let flag = frame.routine().body.local_names.iter().position(|name| **name == *"capture_locals")?;
            (FrameObject::variable(frame, flag)?.as_bool() == Some(false)).then(String::new)
        }
        ("dataclasses", "_is_type") => {
            let annotation = FrameObject::variable(frame, 0)?.downcast::<Str>()?.to_string();
            annotation.split(['[', '|']).next().map(str::to_owned)
        }
        _ => None,
    }
}

#[cold]
fn expose_slowly(thread: &mut Thread, namespace: &Obj<Dict>) -> PyResult<()> {
    let (imports, id) = (&thread.vm().imports, namespace.as_value().id());
    if imports.exposed.borrow().contains(&id) && imports.namespaces.borrow().iter().all(|other| !other.is(namespace)) {
        return Ok(());
    }
    let interest = narrow_interest(thread);
    for name in pending_names(thread, namespace) {
        if interest.as_ref().is_some_and(|text| text.split('.').all(|part| *name != *part.trim())) {
            continue;
        }
        let Some((_, promise)) = find_pending(thread, namespace, &name) else { continue };
        let settled = settle(thread, namespace, &name);
        let is_lazy =
            Promise::follow(promise.clone()).exact::<Promise>().is_some_and(|promise| promise.awaited().is_none());
        // A lazy import that fails, or is under way, is left for a use of the name.
        if if is_lazy { settled.catch::<exc::Exception>(thread)?.flatten() } else { settled? }.is_none() {
            unbind(thread, namespace, &name);
            imports.set_aside.borrow_mut().insert((id, name.to_string()), (namespace.clone(), promise));
        }
    }
    if interest.is_none() {
        imports.exposed.borrow_mut().insert(id);
        imports.namespaces.borrow_mut().retain(|other| !other.is(namespace));
    }
    Ok(())
}

/// As [`settle`], for a name that is not in the namespace at all.
fn settle_absent(thread: &mut Thread, namespace: &Obj<Dict>, name: &Obj<Str>) -> PyResult<Option<Value>> {
    let set_aside = &thread.vm().imports.set_aside;
    let place = (!set_aside.borrow().is_empty()).then(|| (namespace.as_value().id(), name.to_string()));
    let Some((_, promise)) = place.as_ref().and_then(|place| set_aside.borrow().get(place).cloned()) else {
        return super::lazy::import_submodule(thread, namespace, name);
    };
    let value = Promise::resolve(thread, promise)?;
    if let Some((place, value)) = place.zip(value.clone()) {
        set_aside.borrow_mut().remove(&place);
        namespace.set_name(thread, name, value);
    }
    Ok(value)
}

/// As [`expose`], if the object is a module.
#[inline]
pub fn expose_module(thread: &mut Thread, object: &Value) -> PyResult<()> {
    let Some(module) = object.downcast::<Module>() else { return Ok(()) };
    run(thread, module)?;
    expose(thread, &module.dict)
}

/// Gets a module ready for reading one attribute.
#[inline(always)]
pub(crate) fn before_reading(thread: &mut Thread, module: &Module, name: &Obj<Str>) -> PyResult<()> {
    #[inline(never)]
    fn prepare(thread: &mut Thread, module: &Module, name: &Obj<Str>) -> PyResult<()> {
        note_use(thread, &module.dict, name);
        if module.dict.get_name(thread, name).is_some() || **name == *"__class__" {
            return Ok(());
        }
        run(thread, module)?;
        settle(thread, &module.dict, name).map(drop)
    }
    if thread.vm().imports.is_active.get() { prepare(thread, module, name) } else { Ok(()) }
}

/// Lets a plain deletion find a name that is pending, without importing for it.
pub(crate) fn before_deleting(thread: &mut Thread, namespace: &Value, name: &Obj<Str>) -> PyResult<()> {
    if !thread.vm().imports.is_active.get() {
        return Ok(());
    }
    let module = namespace.downcast::<Module>();
    module.map_or(Ok(()), |module| run(thread, module))?;
    if let Some(namespace) = module.map(|module| &module.dict).or(namespace.exact::<Dict>())
        && find_pending(thread, namespace, name).is_some()
    {
        bind(thread, namespace, name, Value::default());
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn note_use(thread: &Thread, namespace: &Obj<Dict>, name: &Obj<Str>) {
    let imports = &thread.vm().imports;
    if imports.is_listening.get()
        && let Some(planner) = imports.planner()
    {
        planner.note_use(thread, namespace, name);
    }
}

pub(crate) fn is_pending(thread: &Thread, namespace: &Dict, name: &Str) -> bool {
    thread.vm().imports.is_active.get() && find_pending(thread, namespace, name).is_some()
}

/// What `from module import name` binds, if that can be told without running anything.
pub(crate) fn binding_from(thread: &mut Thread, module: &Value, name: &Obj<Str>) -> Option<Value> {
    let module = module.exact::<Module>().filter(|_| Module::class().lookup(thread, name).is_none())?;
    let planner = thread.vm().imports.planner().filter(|_| module.pending.get() != 0);
    let found = binding(thread, &module.dict, name).or_else(|| planner?.promise(thread, module, name))?;
    // A lazy `from . import name` in a package stands for the submodule, which only importing finds.
    found.exact::<Promise>().is_none_or(|promise| promise.awaited().is_some()).then_some(found)
}

/// As [`binding_from`], for each name of a from-list. `None` while a planner must see the statement run.
pub(crate) fn bindings_from(thread: &mut Thread, module: &Value, list: &Value) -> Option<Vec<(Obj<Str>, Value)>> {
    let imports = &thread.vm().imports;
    let planner = imports.planner().filter(|_| !imports.is_observing.get())?;
    let texts = |items: &[Value]| items.iter().map(|item| item.exact::<Str>().cloned()).collect::<Option<Vec<_>>>();
    let mut wanted = texts(list.exact::<Tuple>()?)?;
    if matches!(&wanted[..], [only] if **only == *"*") {
        let module = module.exact::<Module>()?;
        wanted = match binding(thread, &module.dict, name!(thread, "__all__")) {
            Some(declared) => texts(ops::plain_items(thread, &declared)?)?,
            None if module.pending.get() != 0 => planner.public_names(thread, module)?,
            None if binding(thread, &module.dict, name!(thread, "__getattr__")).is_some() => return None,
            None => {
                names(thread, &module.dict).into_iter().filter(|name| name.text().get(0) != Some(b'_'.into())).collect()
            }
        };
    }
    wanted.into_iter().map(|name| binding_from(thread, module, &name).map(|binding| (name, binding))).collect()
}

/// Whether an import leaves the name pending as it is, rather than as a value. Native code looks up the others.
pub(crate) fn can_wait(name: &Str) -> bool {
    !name.as_ascii().is_some_and(|name| {
        matches!(
            name,
            "__name__"
                | "__getattr__"
                | "__dir__"
                | "__path__"
                | "__builtins__"
                | "__package__"
                | "__spec__"
                | "__annotations__"
                | "__lazy_modules__"
        )
    })
}

/// Does `from module import *` without running anything, and says whether it could.
pub(super) fn bind_all(thread: &mut Thread, module: &Value, namespace: &Value) -> bool {
    let is_planned = thread.vm().imports.planner().is_some();
    let Some(namespace) = namespace.exact::<Dict>().filter(|namespace| is_planned && is_private(thread, namespace))
    else {
        return false;
    };
    let star = Tuple::new(thread, [thread.value("*")]);
    let bindings = bindings_from(thread, module, star.as_value());
    let Some(bindings) = bindings.filter(|bindings| bindings.iter().all(|(name, _)| can_wait(name))) else {
        return false;
    };
    bindings.into_iter().for_each(|(name, binding)| bind(thread, namespace, &name, binding));
    true
}
