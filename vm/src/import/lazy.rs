//! Statements that import nothing until a name that they bind is used: `lazy import`, and the `lazy` mode.

use super::ImportMode;
use super::pending::{self, Promise, Source};
use crate::prelude::*;
use crate::types::{BaseException, Traceback};
use std::cell::RefCell;

/// The import that gives one name of a statement.
#[derive(Clone, Trace)]
pub(crate) struct Statement {
    pub module: Obj<Str>,
    pub level: Value,
    pub is_from: bool,
    /// The attributes that lead from what `__import__` returns to the value.
    pub path: Vec<Obj<Str>>,
    /// Where the statement is.
    pub site: Obj<Traceback>,
}

/// The addresses of the statements that a thread is performing.
#[derive(Default)]
struct UnderWay(RefCell<Vec<usize>>);

impl Statement {
    /// `None` if this thread is at it already.
    pub(super) fn perform(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let (under_way, this) = (thread.local::<UnderWay>(), std::ptr::from_ref(self).addr());
        if under_way.0.borrow().contains(&this) {
            return Ok(None);
        }
        under_way.0.borrow_mut().push(this);
        let outcome = self.import(thread);
        under_way.0.borrow_mut().pop();
        outcome.map(Some).map_err(|raised| self.show_site(thread, raised))
    }

    fn import(&self, thread: &mut Thread) -> PyResult {
        let (globals, builtins) = (self.site.frame.f_globals(), self.site.frame.builtins());
        let Some(import) = ops::lookup_item(thread, &builtins, name!(thread, "__import__").as_value())? else {
            bail!(thread, ImportError, "__import__ not found");
        };
        let list = self.path.first().filter(|_| self.is_from).map(|name| Tuple::new(thread, [name.to_value()]));
        // The whole namespace would show the names that are pending.
        let context = Dict::new(thread);
        for name in ["__name__", "__package__", "__spec__", "__path__", "__file__"].map(|name| thread.intern(name)) {
            if let Some(value) = globals.get_name(thread, &name).cloned() {
                context.set_name(thread, &name, value);
            }
        }
        let (list, context) = (thread.value(list), context.as_value());
        let module = ops::call(thread, &import, [self.module.as_value(), context, context, &list, &self.level])?;
        self.path.iter().try_fold(module, |module, name| super::import_name_from(thread, &module, name))
    }

    /// Gives the error a cause whose traceback is the statement.
    fn show_site(&self, thread: &mut Thread, raised: Raised) -> Raised {
        let error = thread.take_exception(raised);
        let name = self.path.first().filter(|_| self.is_from).map_or(String::new(), |name| format!(".{name}"));
        let cause =
            raise!(thread, ImportError, "lazy import of '{}{name}' raised an exception during resolution", self.module);
        let cause: Obj<BaseException> = thread.take_exception(cause);
        cause.traceback.set(Some(self.site.to_value()));
        cause.context.set(None);
        cause.cause.set(error.cause.replace(Some(cause.clone())));
        thread.restore(error)
    }
}

/// The absolute name of the module that a statement imports. `None` if importing must find out what is wrong.
fn absolute_name(thread: &Thread, globals: &Dict, name: &Str, level: &Value) -> Option<String> {
    let Some(up) = usize::try_from(level.as_small_int()?).ok()?.checked_sub(1) else { return Some(name.to_string()) };
    let package = globals.get_name(thread, name!(thread, "__package__"))?.downcast::<Str>()?.to_string();
    let base = package
        .rsplitn(up + 2, '.')
        .nth(up)
        .filter(|base| !base.is_empty())
        .and(package.rsplitn(up + 1, '.').last())?;
    Some(if name.is_empty() { base.to_owned() } else { format!("{base}.{name}") })
}

/// Whether a statement outside `try` is lazy without saying so.
pub(crate) fn is_implied(thread: &mut Thread, globals: &Dict, name: &Str, level: &Value) -> PyResult<bool> {
    let listed = match thread.vm().imports.mode() {
        ImportMode::Eager => None,
        ImportMode::Lazy => return Ok(*name != *"__future__"),
        ImportMode::Adaptive => globals.get_name(thread, name!(thread, "__lazy_modules__")).cloned(),
    };
    match listed.and_then(|listed| Some((listed, absolute_name(thread, globals, name, level)?))) {
        Some((listed, name)) => ops::contains(thread, &listed, &thread.value(name)),
        None => Ok(false),
    }
}

/// Binds each target to a promise, and says whether it could. `statement` has no path yet.
pub(crate) fn put_off(
    thread: &mut Thread,
    globals: &Obj<Dict>,
    statement: Statement,
    targets: &[(Vec<Obj<Str>>, Obj<Str>)],
) -> bool {
    let Some(absolute) = absolute_name(thread, globals, &statement.module, &statement.level) else { return false };
    let own = globals.get_name(thread, name!(thread, "__name__")).and_then(Value::downcast::<Str>).map(Obj::to_string);
    let child = own.and_then(|own| absolute.strip_prefix(&own)?.strip_prefix('.')?.split('.').next());
    // Loading that submodule binds the same name, and the statement must come after that.
    let clashes = |target: &Str| child.is_some_and(|child| *target == *child);
    // A host's filter judges an import by the code that is running.
    let is_filtered = thread.state::<super::Hooks>().unfiltered.is_some();
    if is_filtered
        || !pending::is_private(thread, globals)
        || targets.iter().any(|(_, name)| clashes(name) || !pending::can_wait(name))
    {
        return false;
    }
    // What is loaded already is bound now, so that a later change to it does not show.
    let loaded = thread.modules().get_name(thread, &thread.str(&absolute)).and_then(Value::exact::<Module>).cloned();
    let has = |path: &[Obj<Str>]| {
        let module = loaded.as_ref().filter(|_| statement.is_from)?;
        module.dict.get_name(thread, path.first()?).cloned()
    };
    if loaded.is_some() && !statement.is_from {
        return false;
    }
    let known: Vec<_> = targets.iter().map(|(path, _)| has(path)).collect();
    thread.vm().imports.is_active.set(true);
    let promise =
        |thread: &Thread, statement| Value::from(Promise::new(thread, Source::Statement(Box::new(statement))));
    for ((path, name), known) in targets.iter().zip(known) {
        let binding = known.unwrap_or_else(|| promise(thread, Statement { path: path.clone(), ..statement.clone() }));
        pending::bind(thread, globals, name, binding);
    }
    for (end, _) in absolute.match_indices('.').skip(1).chain([(absolute.len(), "")]) {
        let name = &absolute[..end];
        if name.contains('.') && thread.modules().get_name(thread, &thread.str(name)).is_none() {
            let path = name.split('.').skip(1).map(|part| thread.intern(part)).collect();
            let import = Statement {
                module: thread.str(name),
                level: Value::from_i32(0),
                is_from: false,
                path,
                ..statement.clone()
            };
            thread.vm().imports.submodules.borrow_mut().insert(name.to_owned(), promise(thread, import));
        }
    }
    true
}

/// Imports the submodule that a package lacks, if a lazy statement has named it.
pub(super) fn import_submodule(thread: &mut Thread, package: &Dict, name: &Str) -> PyResult<Option<Value>> {
    let submodules = &thread.vm().imports.submodules;
    let own = package.get_name(thread, name!(thread, "__name__")).and_then(Value::downcast::<Str>);
    let Some(own) = own.filter(|_| !submodules.borrow().is_empty() && package.get_name(thread, name).is_none()) else {
        return Ok(None);
    };
    let full_name = format!("{own}.{name}");
    let Some(promise) = submodules.borrow().get(&full_name).cloned() else { return Ok(None) };
    if thread.modules().get_name(thread, &thread.str(&full_name)).is_some() {
        return Ok(None);
    }
    Promise::resolve(thread, promise)
}
