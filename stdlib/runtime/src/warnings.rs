//! The `_warnings` module. It decides what becomes of a warning, and imports `warnings` only to show one.

use crate::contextvars::ContextVar;
use crate::sys::hooks::write_error;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::{Patience, ReentrantLock};
use pyvm_vm::types::FrameObject;
use std::cell::{Cell, OnceCell};

pub static MODULE: NativeModule = NativeModule {
    name: "_warnings",
    doc: "The filtering of warnings.",
    functions: &[Warnings::functions],
    setup,
    ..NativeModule::EMPTY
};

/// What stands in for the variables of `warnings` while that is not imported.
struct Settings {
    filters: Field<Value>,
    once_registry: Field<Value>,
    default_action: Field<Value>,
    context: Obj<ContextVar>,
    /// Changes with the filters, which makes every registry stale.
    version: Cell<i64>,
    lock: ReentrantLock,
}

fn settings(thread: &Thread) -> &'static Settings {
    thread.state::<OnceCell<Settings>>().get_or_init(|| {
        let filter = |action: &str, class: &Type, module: Option<&str>| {
            let fields =
                [thread.value(action), Value::default(), class.to_value(), thread.value(module), thread.value(0)];
            Tuple::new(thread, fields).into()
        };
        let filters: Vec<Value> = vec![
            filter("default", exc::DeprecationWarning::class(), Some("__main__")),
            filter("ignore", exc::DeprecationWarning::class(), None),
            filter("ignore", exc::PendingDeprecationWarning::class(), None),
            filter("ignore", exc::ImportWarning::class(), None),
            filter("ignore", exc::ResourceWarning::class(), None),
        ];
        Settings {
            filters: Field::new(thread.value(filters)),
            once_registry: Field::new(Dict::new(thread).into()),
            default_action: Field::new(thread.value("default")),
            context: ContextVar::named(thread, "_warnings_context"),
            version: Cell::new(0),
            lock: ReentrantLock::default(),
        }
    })
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let settings = settings(thread);
    module.dict.define(thread, "filters", settings.filters.get());
    module.dict.define(thread, "_onceregistry", settings.once_registry.get());
    module.dict.define(thread, "_defaultaction", settings.default_action.get());
    module.dict.define(thread, "_warnings_context", &settings.context);
    Ok(())
}

/// The variable `name` of the `warnings` module, which `known` remembers.
fn variable(thread: &mut Thread, name: &Obj<Str>, known: &Field<Value>) -> PyResult {
    if let Some(module) = thread.modules().get_name(thread, name!(thread, "warnings")).cloned()
        && let Some(value) = ops::lookup_attr(thread, &module, name)?
    {
        known.set(value);
    }
    Ok(known.get())
}

/// Whether `registry` holds `key`. If `record`, it does afterwards.
fn has_seen(thread: &mut Thread, registry: &Obj<Dict>, key: &Value, record: bool) -> PyResult<bool> {
    let (name, version) = (name!(thread, "version"), settings(thread).version.get());
    if registry.get_name(thread, name).and_then(Value::as_small_int) != Some(version) {
        ops::call_method(thread, registry.as_value(), name!(thread, "clear"), [])?;
        registry.set_name(thread, name, thread.value(version));
    } else if let Some(seen) = registry.get(thread, key)?
        && ops::is_true(thread, &seen)?
    {
        return Ok(true);
    }
    if record {
        registry.set(thread, key.clone(), Value::from_bool(true))?;
    }
    Ok(false)
}

/// `pattern` is `None`, an exact string or a regular expression.
fn matches(thread: &mut Thread, pattern: &Value, text: &Value) -> PyResult<bool> {
    match pattern.exact::<Str>() {
        _ if pattern.is_none() => Ok(true),
        Some(_) => ops::equal(thread, pattern, text),
        None => ops::call_method(thread, pattern, name!(thread, "match"), [text])?.to(thread),
    }
}

struct Origin {
    filename: Value,
    line: i32,
    module: Value,
    registry: Option<Obj<Dict>>,
}

fn action_for(thread: &mut Thread, category: &Value, text: &Value, origin: &Origin) -> PyResult<Obj<Str>> {
    let settings = settings(thread);
    let filters = match ContextVar::value(&settings.context, thread)? {
        Some(context) => ops::get_attr(thread, &context, name!(thread, "_filters"))?,
        None => variable(thread, name!(thread, "filters"), &settings.filters)?,
    };
    let Some(filters) = filters.downcast::<List>() else {
        bail!(thread, ValueError, "_warnings.filters must be a list")
    };
    for (index, filter) in filters.items(thread).to_vec().iter().enumerate() {
        let Some([action, message, class, module, line]) = filter.downcast::<Tuple>().map(|filter| filter.items())
        else {
            bail!(thread, ValueError, "_warnings.filters item {index} isn't a 5-tuple");
        };
        let Some(action) = action.downcast::<Str>() else {
            bail!(thread, TypeError, "action must be a string, not '{}'", action.class())
        };
        if matches(thread, message, text)?
            && matches(thread, module, &origin.module)?
            && ops::is_subclass(thread, category, class)?
            && [0, origin.line.into()].contains(&line.to::<i64>(thread)?)
        {
            return Ok(action.clone());
        }
    }
    let action = variable(thread, name!(thread, "defaultaction"), &settings.default_action)?;
    action
        .into_obj()
        .map_err(|other| raise!(thread, TypeError, "_warnings.defaultaction must be a string, not '{}'", other.class()))
}

fn issue(
    thread: &mut Thread,
    message: &Value,
    category: &Value,
    origin: Origin,
    source: Option<&Value>,
) -> PyResult<()> {
    let (text, warning, category) = match message.is_instance::<exc::Warning>() {
        true => (ops::str(thread, message)?.into(), message.clone(), message.class().to_value()),
        false => (message.clone(), ops::call(thread, category, [message])?, category.clone()),
    };
    let key = thread.value((&text, &category, origin.line));
    if origin.registry.as_ref().map_or(Ok(false), |registry| has_seen(thread, registry, &key, false))? {
        return Ok(());
    }
    let action = action_for(thread, &category, &text, &origin)?;
    let action = action.as_ascii().unwrap_or_default();
    let shared = match action {
        "ignore" => return Ok(()),
        "error" => return Err(warning.to(thread).map_or_else(|raised| raised, |warning| thread.raise_object(warning))),
        "always" | "all" | "default" => None,
        "module" => origin.registry.clone().map(|registry| (registry, thread.value((&text, &category, 0)))),
        "once" => {
            let shared =
                || variable(thread, name!(thread, "onceregistry"), &settings(thread).once_registry)?.to(thread);
            Some((origin.registry.clone().map_or_else(shared, Ok)?, thread.value((&text, &category))))
        }
        _ => bail!(thread, RuntimeError, "Unrecognized action ('{action}') in warnings.filters"),
    };
    if let Some(registry) = origin.registry.as_ref().filter(|_| !matches!(action, "always" | "all")) {
        registry.set(thread, key, Value::from_bool(true))?;
    }
    if shared.map_or(Ok(false), |(registry, key)| has_seen(thread, &registry, &key, true))? {
        return Ok(());
    }
    let (none, line) = (Value::none(), Value::from_i32(origin.line));
    let module = thread.import("warnings").catch::<exc::ImportError>(thread)?.unwrap_or_default();
    let Some(show) = ops::lookup_attr(thread, &module, name!(thread, "_showwarnmsg"))? else {
        let (class, text) = (ops::get_attr(thread, &category, name!(thread, "__name__"))?, ops::str(thread, &text)?);
        let (file, class) = (ops::str(thread, &origin.filename)?, ops::str(thread, &class)?);
        write_error(thread, &format!("{file}:{}: {class}: {text}\n", origin.line));
        return Ok(());
    };
    let describe = ops::get_attr(thread, &module, name!(thread, "WarningMessage"))?;
    let record = ops::call(
        thread,
        &describe,
        [&warning, &category, &origin.filename, &line, none, none, source.unwrap_or(none)],
    )?;
    ops::call(thread, &show, [&record]).map(drop)
}

/// Lets a module's lines be found through its loader, and complains if its globals disagree on which that is.
fn remember_source(thread: &mut Thread, filename: &Value, globals: &Value) -> PyResult<()> {
    let find_loader = thread.import_from("_frozen_importlib_external", "_bless_my_loader")?;
    let loader = ops::call(thread, &find_loader, [globals])?;
    if ops::lookup_attr(thread, &loader, name!(thread, "get_source"))?.is_some() {
        let remember = thread.import_from("linecache", "lazycache")?;
        ops::call(thread, &remember, [filename, globals])?;
    }
    Ok(())
}

/// The frame that is `level` calls out, not counting the import system or files that start with a `skipped` prefix.
fn blamed_frame(thread: &Thread, level: isize, skipped: &[Obj<Str>]) -> Option<Obj<FrameObject>> {
    let is_internal = |frame: &FrameObject| {
        let filename = frame.code.filename.get().to_string();
        filename.contains("importlib") && filename.contains("_bootstrap")
    };
    let is_skipped =
        |frame: &FrameObject| skipped.iter().any(|prefix| frame.code.filename.get().text().starts_with(prefix.text()));
    let first = thread.frame_at(0)?;
    let counts_all = level <= 1 || is_internal(&first);
    let callers = std::iter::successors(first.f_back(thread), |frame| frame.f_back(thread));
    let counted = callers.filter(|frame| counts_all || !(is_internal(frame) || is_skipped(frame)));
    if level <= 1 { Some(first) } else { { counted }.nth(level as usize - 2) }
}

fn registry_from(thread: &Thread, value: Option<&Value>) -> PyResult<Option<Obj<Dict>>> {
    let checked = |value: &Value| {
        value.downcast().cloned().ok_or_else(|| raise!(thread, TypeError, "'registry' must be a dict or None"))
    };
    value.filter(|value| !value.is_none()).map(checked).transpose()
}

struct Warnings;

#[functions("_warnings")]
impl Warnings {
    /// Issue a warning, which the filters may ignore or turn into an exception.
    fn warn(
        thread: &mut Thread,
        #[named] message: &Value,
        #[default(None)] category: Option<Value>,
        #[default(1)] stacklevel: isize,
        #[default(None)] source: Option<&Value>,
        #[keyword]
        #[optional]
        skip_file_prefixes: Option<&Tuple>,
    ) -> PyResult<()> {
        let category = match message.is_instance::<exc::Warning>() {
            true => message.class().to_value(),
            false => category.unwrap_or_else(|| exc::UserWarning::class().to_value()),
        };
        if !category.downcast::<Type>().is_some_and(|class| class.is_subtype(exc::Warning::class())) {
            bail!(thread, TypeError, "category must be a Warning subclass, not '{}'", category.class());
        }
        let skipped = skip_file_prefixes.into_iter().flat_map(Tuple::items).map(|prefix| prefix.to(thread));
        let skipped = skipped.collect::<PyResult<Vec<Obj<Str>>>>()?;
        let (globals, filename, line) =
            match blamed_frame(thread, stacklevel.max(1 + isize::from(!skipped.is_empty())), &skipped) {
                Some(frame) => {
                    (frame.f_globals(), frame.code.filename.get().into(), frame.f_lineno().unwrap_or(0) as i32)
                }
                None => (thread.sys().clone(), thread.value("<sys>"), 0),
            };
        let name = name!(thread, "__warningregistry__");
        if globals.get_name(thread, name).is_none() {
            globals.set_name(thread, name, Dict::new(thread).into());
        }
        let registry = registry_from(thread, globals.get_name(thread, name))?;
        let module = match globals.get_name(thread, name!(thread, "__name__")) {
            Some(module) if module.is_none() => return Ok(()),
            Some(module) if module.is_instance::<Str>() => module.clone(),
            _ => thread.value("<string>"),
        };
        issue(thread, message, &category, Origin { filename, line, module, registry }, source)
    }

    /// Issue a warning that is blamed on the given file and line.
    fn warn_explicit(
        thread: &mut Thread,
        #[named] message: &Value,
        category: &Value,
        filename: &Obj<Str>,
        lineno: i32,
        #[optional] module: Option<Value>,
        #[default(None)] registry: Option<&Value>,
        #[default(None)] module_globals: Option<Value>,
        #[default(None)] source: Option<&Value>,
    ) -> PyResult<()> {
        if let Some(globals) = module_globals.as_ref().filter(|globals| !globals.is_instance::<Dict>()) {
            bail!(thread, TypeError, "module_globals must be a dict, not '{}'", globals.class());
        }
        let module = module.filter(|module| !module.is_none()).unwrap_or_else(|| match filename.len() {
            0 => thread.value("<unknown>"),
            length if filename.text().ends_with(thread.str(".py").text()) => {
                filename.substring(thread, 0..length - 3).into()
            }
            _ => filename.to_value(),
        });
        let registry = registry_from(thread, registry)?;
        let origin = Origin { filename: filename.to_value(), line: lineno, module, registry };
        module_globals.map_or(Ok(()), |globals| remember_source(thread, &origin.filename, &globals))?;
        issue(thread, message, category, origin, source)
    }

    fn _filters_mutated_lock_held(thread: &mut Thread) {
        settings(thread).version.update(|version| version + 1);
    }

    fn _acquire_lock(thread: &mut Thread) -> PyResult<()> {
        let lock = &settings(thread).lock;
        // A fork, or the end of the program, may have stopped the thread that held it.
        if lock.holder().1 > 0 && !thread.running_idents().contains(&lock.holder().0) {
            lock.set_holder(0, 0);
        }
        lock.acquire(thread, Patience::Endless).map(drop)
    }

    fn _release_lock(thread: &mut Thread) -> PyResult<()> {
        if settings(thread).lock.release(thread) {
            Ok(())
        } else {
            bail!(thread, RuntimeError, "cannot release un-acquired lock")
        }
    }
}
