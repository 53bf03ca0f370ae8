//! Objects whose attributes each thread has its own set of.

use pyvm_vm::heap::WeakRef;
use pyvm_vm::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;

/// An object whose attributes each thread has its own set of.
#[class(name = "_thread._local", subclassable, weakrefs)]
pub struct Local {
    /// A dict of attributes for each thread's serial number.
    namespaces: Obj<Dict>,
    /// What `__init__` is called with on each further thread.
    arguments: Obj<Tuple>,
    keywords: Obj<Dict>,
}

/// The locals that each thread has attributes in.
#[derive(Default)]
struct Visits(RefCell<HashMap<u64, Vec<Obj<WeakRef>>>>);

/// Drops the attributes of the thread with this serial number, and runs the finalizers that this sets off.
pub fn forget(thread: &mut Thread, serial: u64) {
    let (visits, key) = (&thread.state::<Visits>().0, thread.value(serial));
    while let Some(visited) = { visits.borrow_mut().remove(&serial) } {
        for local in visited.iter().filter_map(|reference| reference.upgrade()?.into_obj::<Local>().ok()) {
            // Looking up an int cannot fail.
            let _ = local.namespaces.remove(thread, &key);
        }
        thread.run_all_finalizers();
    }
}

/// Drops the attributes of the threads that a fork left behind.
#[cfg(feature = "posix")]
pub fn forget_stopped(thread: &mut Thread) {
    let mut serials: Vec<u64> = thread.state::<Visits>().0.borrow().keys().copied().collect();
    serials.retain(|&serial| !thread.is_running(serial));
    serials.into_iter().for_each(|serial| forget(thread, serial));
}

impl Local {
    fn add_namespace(this: &Obj<Local>, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let (namespace, reference) =
            (Dict::new(thread), WeakRef::new(thread, WeakRef::class(), this.as_value(), None)?);
        this.namespaces.set(thread, thread.value(thread.serial()), namespace.to_value())?;
        let mut visits = thread.state::<Visits>().0.borrow_mut();
        let visited = visits.entry(thread.serial()).or_default();
        if visited.len() == visited.capacity() {
            visited.retain(|reference| reference.upgrade().is_some());
            visited.reserve(visited.len());
        }
        visited.push(reference);
        Ok(namespace)
    }

    #[inline]
    fn namespace(this: &Obj<Local>, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let serial = thread.serial() as i64;
        // The hash of a serial number is that number.
        match this.namespaces.table.get(thread).find_same(serial, &thread.value(serial)).flatten() {
            Some((_, known)) if let Some(known) = known.exact::<Dict>() => Ok(known.clone()),
            _ => Local::find_namespace(this, thread),
        }
    }

    #[inline(never)]
    fn find_namespace(this: &Obj<Local>, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let key = thread.value(thread.serial());
        if let Some(known) = this.namespaces.get(thread, &key)? {
            return known.to(thread);
        }
        let namespace = Local::add_namespace(this, thread)?;
        let class = this.as_value().class();
        if let Some(init) = class.special(thread, Special::Init).filter(|_| has_init(thread, class)) {
            let init = ops::bind(thread, &init, Some(this.as_value()), class);
            if let Err(raised) =
                init.and_then(|init| ops::call_with_dict(thread, &init, this.arguments.items(), &this.keywords))
            {
                return this.namespaces.remove(thread, &key).and(Err(raised));
            }
        }
        Ok(namespace)
    }

    fn write(this: &Obj<Local>, thread: &mut Thread, name: &Obj<Str>, value: Option<Value>) -> PyResult<()> {
        let (namespace, object) = (Local::namespace(this, thread)?, this.as_value());
        if **name == *"__dict__" {
            bail!(thread, AttributeError, "'{}' object attribute '__dict__' is read-only", object.class());
        }
        if object.class().lookup(thread, name).is_some_and(|found| ops::is_data_descriptor(thread, &found)) {
            return ops::generic_set_attr(thread, object, name, value);
        }
        match value {
            Some(value) => namespace.set(thread, name.to_value(), value),
            None if namespace.remove(thread, name.as_value())?.is_some() => Ok(()),
            None => Err(ops::missing_attribute(thread, object, name)),
        }
    }
}

fn has_init(thread: &Thread, class: &Type) -> bool {
    !class.inherits(thread, Special::Init, Object::class())
}

#[methods]
impl Local {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Local>> {
        if !args.values.is_empty() && !has_init(thread, class) {
            bail!(thread, TypeError, "Initialization arguments are not supported");
        }
        let (arguments, keywords) = (Tuple::from_slice(thread, args.positional()), args.keyword_dict(thread));
        let local = thread.make_as(class, Local { namespaces: Dict::new(thread), arguments, keywords });
        Local::add_namespace(&local, thread).map(|_| local)
    }

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let (namespace, object) = (Local::namespace(this, thread)?, this.as_value());
        if **name == *"__dict__" {
            return Ok(namespace.into());
        }
        let inherited = object.class().lookup(thread, name);
        if !inherited.as_ref().is_some_and(|found| ops::is_data_descriptor(thread, found))
            && let Some(own) = namespace.get(thread, name.as_value())?
        {
            return Ok(own);
        }
        let inherited = inherited.ok_or_else(|| ops::missing_attribute(thread, object, name))?;
        ops::bind(thread, &inherited, Some(object), object.class())
    }

    fn __setattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>, value: Value) -> PyResult<()> {
        Local::write(this, thread, name, Some(value))
    }

    fn __delattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult<()> {
        Local::write(this, thread, name, None)
    }
}
