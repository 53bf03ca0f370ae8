//! The part of importing that is not `importlib`'s: resolving names, finding loaded modules, and `from ... import`.

mod hints;
pub(crate) mod lazy;
pub mod pending;
mod planner;
mod timing;

pub(crate) use hints::Hint;
pub use hints::Shadowing;
pub use planner::{Deferral, ImportMode, Load, Planner};
pub use timing::timed;

use crate::prelude::*;
use crate::types::Traceback;

/// The import system, which goes on working whatever a program does to `sys.modules`.
#[derive(Default)]
struct Importlib(Field<Option<Value>>);

type Installer = Box<dyn FnOnce(&mut Thread) -> PyResult<()>>;

/// How a host changes importing.
#[derive(Default)]
pub struct Hooks {
    /// Sets up the import system, when a module is first asked for that is not loaded.
    pub installer: std::cell::Cell<Option<Installer>>,
    /// The `__import__` that native code uses, where the built-in one refuses some modules.
    pub unfiltered: Field<Option<Value>>,
}

fn call_importlib<const N: usize>(thread: &mut Thread, function: &Obj<Str>, args: [&Value; N]) -> PyResult {
    let known = &thread.state::<Importlib>().0;
    if !known.is_some() {
        if let Some(install) = thread.state::<Hooks>().installer.take() {
            thread.without_halts(install)?;
        }
        known.set(thread.modules().get_name(thread, name!(thread, "_frozen_importlib")).cloned());
    }
    let Some(importlib) = known.get() else {
        bail!(thread, ImportError, "the import system is not set up");
    };
    ops::call_method(thread, &importlib, function, args).map_err(|raised| hide_importlib(thread, raised))
}

/// Takes importlib's own frames out of a traceback, as they say nothing about the program.
fn hide_importlib(thread: &Thread, raised: Raised) -> Raised {
    let error = thread.take_exception(raised);
    let first = error.traceback.get().and_then(|first| first.into_obj::<Traceback>().ok());
    let entries: Vec<_> = std::iter::successors(first, |entry| entry.next.get()).collect();
    let is_importlib = |entry: &Obj<Traceback>| {
        entry.frame.code.filename.get().as_ascii().is_some_and(|file| file.starts_with("<frozen importlib._bootstrap"))
    };
    let is_hidden = |run: &&[Obj<Traceback>]| {
        is_importlib(&run[0])
            && (error.as_value().is_instance::<exc::ImportError>()
                || run.iter().any(|entry| *entry.frame.code.name == *"_call_with_frames_removed"))
    };
    let kept = entries
        .chunk_by(|first, second| is_importlib(first) == is_importlib(second))
        .filter(|run| !is_hidden(run))
        .flatten();
    let first = kept.rev().fold(None, |inner, entry| {
        entry.next.set(inner);
        Some(entry.clone())
    });
    error.traceback.set(first.map(Value::from));
    thread.restore(error)
}

/// `sys.modules`, which a program may have replaced.
fn loaded_modules(thread: &Thread) -> Value {
    thread.sys().get_name(thread, name!(thread, "modules")).cloned().unwrap_or_else(|| thread.modules().to_value())
}

fn load(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
    if let Some(module) =
        ops::lookup_item(thread, &loaded_modules(thread), name.as_value())?.filter(|module| !module.is_none())
    {
        if thread.vm().options.import_time > 1 {
            timing::report_cached(thread, name);
        }
        if !module.downcast::<Module>().is_some_and(|module| module.is_initializing(thread))
            || !thread.any_other(|_| true)
        {
            return Ok(module);
        }
        // Another thread may be running its body, and that may fail.
        call_importlib(thread, name!(thread, "_lock_unlock_module"), [name.as_value()])?;
        if ops::lookup_item(thread, &loaded_modules(thread), name.as_value())?.is_some() {
            return Ok(module);
        }
    }
    if thread.is_audited() {
        let setting = |name| thread.value(thread.sys().get_name(thread, &thread.intern(name)));
        let [path, meta_path, hooks] = ["path", "meta_path", "path_hooks"].map(setting);
        audit!(thread, "import", name, (), path, meta_path, hooks);
    }
    let import = thread.builtins().get_name(thread, name!(thread, "__import__")).cloned().unwrap_or_default();
    let find =
        |thread: &mut Thread| call_importlib(thread, name!(thread, "_find_and_load"), [name.as_value(), &import]);
    let imports = &thread.heap().collector.imports;
    imports.update(|count| count + 1);
    let module = if thread.vm().options.import_time > 0 { timing::timed(thread, name, &find) } else { find(thread) };
    imports.update(|count| count - 1);
    module
}

/// The `__package__` of a module, if that is plainly what its spec says too.
fn plain_package(thread: &Thread, globals: &Value) -> Option<Value> {
    let globals = globals.exact::<Dict>()?;
    let (package, spec) =
        (globals.get_name(thread, name!(thread, "__package__"))?, globals.get_name(thread, name!(thread, "__spec__"))?);
    let importlib = thread.state::<Importlib>().0.get()?;
    let standard = importlib.downcast::<Module>()?.dict.get_name(thread, name!(thread, "ModuleSpec"))?;
    let attribute = |name| spec.attributes()?.get(thread, name, spec.class().resolve(thread, name).key);
    let (name, folders) = (attribute(name!(thread, "name"))?, attribute(name!(thread, "submodule_search_locations"))?);
    let name = name.exact::<Str>()?.as_ascii()?;
    let parent = if folders.is_none() { name.rsplit_once('.')?.0 } else { name };
    (standard.is(&spec.class().to_value()) && package.exact::<Str>()?.as_ascii() == Some(parent))
        .then(|| package.clone())
}

/// The absolute name of a module that is imported from `level` packages up.
fn resolve(thread: &mut Thread, name: &Str, globals: Option<&Value>, level: usize) -> PyResult<Obj<Str>> {
    let Some(globals) = globals else { bail!(thread, KeyError, "'__name__' not in globals") };
    if !globals.is_instance::<Dict>() {
        bail!(thread, TypeError, "globals must be a dict");
    }
    let package = match plain_package(thread, globals) {
        Some(package) => package,
        None => call_importlib(thread, name!(thread, "_calc___package__"), [globals])?,
    };
    let Some(package) = package.downcast::<Str>().map(Obj::to_string) else {
        bail!(thread, TypeError, "package must be a string")
    };
    match package.rsplitn(level, '.').nth(level - 1) {
        _ if package.is_empty() => bail!(thread, ImportError, "attempted relative import with no known parent package"),
        Some(base) if name.is_empty() => Ok(thread.intern(base)),
        Some(base) => Ok(thread.intern(&format!("{base}.{name}"))),
        None => bail!(thread, ImportError, "attempted relative import beyond top-level package"),
    }
}

/// `__import__`
pub fn import(
    thread: &mut Thread,
    name: &Obj<Str>,
    globals: Option<&Value>,
    from_list: Option<&Value>,
    level: i32,
) -> PyResult {
    let absolute = match usize::try_from(level) {
        Err(_) => bail!(thread, ValueError, "level must be >= 0"),
        Ok(0) if name.is_empty() => bail!(thread, ValueError, "Empty module name"),
        Ok(0) => name.clone(),
        Ok(level) => resolve(thread, name, globals, level)?,
    };
    let module = planner::load(thread, &absolute)?;
    if let Some(from_list) = from_list
        && ops::is_true(thread, from_list)?
    {
        if pending::bindings_from(thread, &module, from_list).is_some()
            || ops::lookup_attr(thread, &module, name!(thread, "__path__"))?.is_none()
            || has_all(thread, &module, from_list)
        {
            return Ok(module);
        }
        let import = thread.builtins().get_name(thread, name!(thread, "__import__")).cloned().unwrap_or_default();
        return call_importlib(thread, name!(thread, "_handle_fromlist"), [&module, from_list, &import]);
    }
    let Some(dot) = name.text().chars().position(|code| code == u32::from(b'.')) else { return Ok(module) };
    let outermost = absolute.substring(thread, 0..absolute.len() - (name.len() - dot));
    if level == 0 {
        return planner::load(thread, &outermost);
    }
    ops::lookup_item(thread, &loaded_modules(thread), outermost.as_value())?
        .ok_or_else(|| raise!(thread, KeyError, "'{outermost}' not in sys.modules as expected"))
}

/// Whether a package plainly has every name of a from-list, so that no submodule needs importing.
fn has_all(thread: &Thread, package: &Value, from_list: &Value) -> bool {
    let (Some(package), Some(names)) = (package.exact::<Module>(), from_list.exact::<Tuple>()) else { return false };
    names.iter().all(|name| name.exact::<Str>().is_some_and(|name| package.dict.get_name(thread, name).is_some()))
}

fn text_attribute(thread: &mut Thread, module: &Value, name: &Obj<Str>) -> PyResult<Option<Obj<Str>>> {
    Ok(ops::lookup_attr(thread, module, name)?.and_then(|text| text.into_obj().ok()))
}

/// `from module import name`
pub(crate) fn import_name_from(thread: &mut Thread, module: &Value, name: &Obj<Str>) -> PyResult {
    if let Some(value) = ops::lookup_attr(thread, module, name)? {
        return Ok(value);
    }
    // In a circular import, a submodule is loaded before it becomes its package's attribute.
    let package = text_attribute(thread, module, name!(thread, "__name__"))?;
    if let Some(package) = &package
        && let Some(submodule) =
            ops::lookup_item(thread, &loaded_modules(thread), &thread.value(format!("{package}.{name}")))?
    {
        return Ok(submodule);
    }
    let file = text_attribute(thread, module, name!(thread, "__file__"))?;
    let shown = package.as_ref().map_or("<unknown module name>".into(), Obj::to_string);
    let location = file.as_ref().map_or("unknown location".into(), Obj::to_string);
    let hint = module.downcast::<Module>().zip(package.as_ref()).and_then(|(module, name)| module.hint(thread, name));
    let message = thread.value(match hint {
        Some(Hint::Rename(advice)) => format!("cannot import name '{name}' from '{shown}' ({advice})"),
        Some(Hint::Circular) => format!("cannot import name '{name}' from partially initialized module '{shown}' (most likely due to a circular import) ({location})"),
        None => format!("cannot import name '{name}' from '{shown}' ({location})"),
    });
    let error = thread.take_exception(thread.raise_with::<exc::ImportError>(std::slice::from_ref(&message)));
    let parts = [message, thread.value(package), thread.value(file), name.to_value()];
    parts.into_iter().enumerate().for_each(|(index, part)| error.as_value().set_slot(index, part));
    Err(thread.restore(error))
}

/// `from module import *`
pub(crate) fn import_all(thread: &mut Thread, module: &Value, namespace: &Value) -> PyResult<()> {
    if pending::bind_all(thread, module, namespace) {
        return Ok(());
    }
    let declared = ops::lookup_attr(thread, module, name!(thread, "__all__"))?;
    let (source, names) = match &declared {
        Some(names) => ("Item in {}.__all__", names.clone()),
        None => match ops::lookup_attr(thread, module, name!(thread, "__dict__"))? {
            Some(dict) => ("Key in {}.__dict__", dict),
            None => bail!(thread, ImportError, "from-import-* object has no __dict__ and no __all__"),
        },
    };
    for name in ops::collect(thread, &names)? {
        let Some(text) = name.downcast::<Str>() else {
            let package = text_attribute(thread, module, name!(thread, "__name__"))?
                .map(|name| name.to_string())
                .unwrap_or_default();
            bail!(thread, TypeError, "{} must be str, not {}", source.replace("{}", &package), name.class());
        };
        if declared.is_some() || text.text().get(0) != Some(b'_'.into()) {
            let value = ops::get_attr(thread, module, text)?;
            ops::set_item(thread, namespace, &name, &value)?;
        }
    }
    Ok(())
}

/// The lock that `importlib` holds while it changes its table of module locks, and that a fork holds.
#[derive(Default)]
pub struct ImportLock(pub crate::threads::ReentrantLock);
