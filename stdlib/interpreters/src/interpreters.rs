//! The `_interpreters` module.

use crate::family::{MAIN, Member, Refusal, place};
use crate::memory::{Borrowed, end_spent_loans};
use crate::parcel::{Parcel, crossing, not_shareable};
use pyvm_stdlib_runtime::sys;
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_interpreters",
    doc: "The lower half of concurrent.interpreters.",
    functions: &[Interpreters::functions],
    classes: &[InterpreterError::TYPE, InterpreterNotFoundError::TYPE, NotShareableError::TYPE, Borrowed::TYPE],
    setup: |thread, module| {
        for (number, origin) in (0..).zip(["UNKNOWN", "RUNTIME", "LEGACY_CAPI", "CAPI", "XI", "STDLIB"]) {
            module.dict.define(thread, &format!("WHENCE_{origin}"), number);
        }
        Ok(())
    },
};

#[class(name = "concurrent.interpreters.InterpreterError", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
pub struct InterpreterError;

#[class(name = "concurrent.interpreters.InterpreterNotFoundError", base = InterpreterError, payload = exc::BaseException, subclassable, weakrefs)]
pub struct InterpreterNotFoundError;

#[class(name = "concurrent.interpreters.NotShareableError", base = exc::TypeError, payload = exc::BaseException, subclassable, weakrefs)]
pub struct NotShareableError;

/// An interpreter's identifier, and the `WHENCE_` constant of what made it.
fn with_origin(id: i64) -> (i64, i32) {
    (id, if id == MAIN { 1 } else { 5 })
}

/// `None` for the main interpreter.
fn with_member<T>(thread: &Thread, id: i64, action: impl FnOnce(&mut Member) -> T) -> PyResult<Option<T>> {
    if id < 0 {
        bail!(thread, ValueError, "interpreter ID must be a non-negative int, got {id}");
    }
    let result = place(thread)?.family.members().all.get_mut(&id).map(action);
    if result.is_none() && id != MAIN { Err(Refusal::Missing.raise(thread, id, "")) } else { Ok(result) }
}

/// Calls a function of `_crossing` in another interpreter. Returns its result, and a summary of what it raised.
fn run_in(thread: &mut Thread, id: i64, function: &str, parts: &[(&str, &Value)]) -> PyResult<(Value, Value)> {
    let family = &place(thread)?.family;
    let pack = |(what, value): &(&str, &Value)| {
        Parcel::of(thread, value).map_err(|raised| not_shareable(thread, raised, &format!("{what} not shareable")))
    };
    let parcels = parts.iter().map(pack).collect::<PyResult<Vec<_>>>()?;
    let names: Vec<_> = parts.iter().map(|part| part.0).collect();
    let reply = thread.unlocked(|| family.enter(id, |inner| serve(inner, function, &names, &parcels)));
    drop(parcels);
    let result = match reply.map_err(|refusal| refusal.raise(thread, id, "interpreter already running"))? {
        Reply::Result(result) => result.open(thread).map(|result| (result, Value::default())),
        Reply::Failure(summary) => {
            let summary = summary.open(thread)?;
            crossing(thread, "expand_summary", [&summary]).map(|summary| (Value::default(), summary))
        }
        Reply::NotShareable(what, summary) => {
            let (what, summary) = (thread.value(what), summary.open(thread)?);
            crossing(thread, "raise_not_shareable", [&what, &summary]).map(|_| Default::default())
        }
        Reply::Lost => Err(thread.raise(InterpreterError::class(), format_args!("the interpreter failed to reply"))),
    };
    end_spent_loans(thread);
    result
}

enum Reply<'a> {
    Result(Parcel),
    Failure(Parcel),
    /// What could not cross, and why.
    NotShareable(&'a str, Parcel),
    /// Not even the exception could be described.
    Lost,
}

/// The other side of [`run_in`].
fn serve<'a>(thread: &mut Thread, function: &str, names: &[&'a str], parcels: &[Parcel]) -> Reply<'a> {
    let mut attempt = || {
        let open = |(&what, parcel): (_, &Parcel)| parcel.open(thread).map_err(|raised| (Some(what), raised));
        let values = names.iter().zip(parcels).map(open).collect::<Result<Vec<_>, _>>()?;
        let result = match (function, &values[..]) {
            // No frame of the Python half is to show in a traceback.
            ("call", [callable, args, keywords]) => call(thread, callable, args, keywords),
            ("exec", [code, shared]) => execute(thread, code, shared),
            _ => thread.import_from("_crossing", function).and_then(|run| ops::call_slice(thread, &run, &values)),
        };
        let result = result.map_err(|raised| (None, raised))?;
        Parcel::of(thread, &result).map_err(|raised| (Some("res"), raised))
    };
    let (what, raised) = match attempt() {
        Ok(result) => return Reply::Result(result),
        Err(failure) => failure,
    };
    let exception = thread.take_exception(raised);
    let summary =
        crossing(thread, "summarize", [exception.as_value()]).and_then(|summary| Parcel::of(thread, &summary));
    match (summary.map_err(|raised| thread.take_exception(raised)), what) {
        (Ok(summary), Some(what)) => Reply::NotShareable(what, summary),
        (Ok(summary), None) => Reply::Failure(summary),
        (Err(_), _) => Reply::Lost,
    }
}

/// The items of a dict as a tuple of pairs, so that each value crosses in its own best way.
fn pairs(thread: &Thread, dict: Option<&Dict>) -> Value {
    let items = dict.into_iter().flat_map(|dict| dict.table.get(thread).iter());
    Tuple::from_vec(thread, items.map(|item| thread.value(item)).collect()).into()
}

fn call(thread: &mut Thread, callable: &Value, args: &Value, keywords: &Value) -> PyResult {
    let keywords: Obj<Dict> = ops::call(thread, &Dict::class().to_value(), [keywords])?.to(thread)?;
    let args: &Tuple = args.to(thread)?;
    ops::call_with_dict(thread, callable, args.items(), &keywords)
}

fn execute(thread: &mut Thread, code: &Value, shared: &Value) -> PyResult {
    let globals = thread.import("__main__")?.to::<&Module>(thread)?.dict.clone();
    ops::call_method(thread, globals.as_value(), name!(thread, "update"), [shared])?;
    if !code.is_none() {
        let code = code.to(thread)?;
        thread.run_code(code, &globals, None)?;
    }
    Ok(Value::default())
}

fn run_script(thread: &mut Thread, id: i64, script: &Value, shared: Option<&Dict>) -> PyResult {
    let (code, shared) = (crossing(thread, "code_of", [script])?, pairs(thread, shared));
    run_in(thread, id, "exec", &[("code", &code), ("shared", &shared)]).map(|(_, failure)| failure)
}

struct Interpreters;

#[functions("_interpreters")]
impl Interpreters {
    /// Start an interpreter and return its ID. Every interpreter is isolated, whatever the config says.
    fn create(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        config: Option<&Value>,
        #[keyword]
        #[default(false)]
        reqrefs: bool,
    ) -> PyResult<i64> {
        let _ = config;
        let family = &place(thread)?.family;
        let id = thread.unlocked(|| family.create(reqrefs)).map_err(|reason| {
            thread.raise(InterpreterError::class(), format_args!("interpreter creation failed: {reason}"))
        })?;
        // It must find the modules that its creator's functions come from.
        let path = sys::attribute(thread, "path").unwrap_or_default();
        let mut path = ops::collect(thread, &path)?;
        path.retain(|folder| folder.class().is::<Str>());
        let path = Tuple::from_vec(thread, path).into();
        run_in(thread, id, "set_path", &[("path", &path)]).map(|_| id)
    }

    /// End an interpreter's program, and free it.
    fn destroy(
        thread: &mut Thread,
        #[named] id: i64,
        #[keyword]
        #[default(false)]
        restrict: bool,
    ) -> PyResult<()> {
        let (place, _) = (place(thread)?, restrict);
        let busy = if id == place.id { "cannot destroy the current interpreter" } else { "interpreter running" };
        let family = &place.family;
        thread.unlocked(|| family.close(id)).map_err(|refusal| refusal.raise(thread, id, busy))?;
        end_spent_loans(thread);
        Ok(())
    }

    /// Return the ID and the origin of each interpreter.
    fn list_all(
        thread: &mut Thread,
        #[keyword]
        #[default(false)]
        require_ready: bool,
    ) -> PyResult<Vec<Value>> {
        let (members, _) = (place(thread)?.family.members(), require_ready);
        Ok([MAIN].iter().chain(members.all.keys()).map(|&id| thread.value(with_origin(id))).collect())
    }

    /// Return the ID and the origin of this interpreter.
    fn get_current(thread: &mut Thread) -> (i64, i32) {
        with_origin(place(thread).map_err(|raised| thread.take_exception(raised)).map_or(MAIN, |place| place.id))
    }

    /// Return the ID and the origin of the main interpreter.
    fn get_main() -> (i64, i32) {
        with_origin(MAIN)
    }

    /// Return what made an interpreter.
    fn whence(thread: &mut Thread, #[named] id: i64) -> PyResult<i32> {
        with_member(thread, id, |_| ()).map(|_| with_origin(id).1)
    }

    /// Say whether a call is running in an interpreter.
    fn is_running(
        thread: &mut Thread,
        #[named] id: i64,
        #[keyword]
        #[default(false)]
        restrict: bool,
    ) -> PyResult<bool> {
        let _ = restrict;
        Ok(with_member(thread, id, |member| member.is_running())?.unwrap_or(true))
    }

    /// Count one more reference to an interpreter.
    fn incref(
        thread: &mut Thread,
        #[named] id: i64,
        #[keyword]
        #[default(false)]
        implieslink: bool,
    ) -> PyResult<()> {
        let count = |member: &mut Member| {
            member.references += 1;
            member.needs_references |= implieslink;
        };
        with_member(thread, id, count).map(drop)
    }

    /// Count one reference less. An interpreter that needs references is closed with its last.
    fn decref(thread: &mut Thread, #[named] id: i64) -> PyResult<()> {
        let count = |member: &mut Member| {
            member.references = member.references.saturating_sub(1);
            member.needs_references && member.references == 0
        };
        if with_member(thread, id, count)? == Some(true) {
            let family = &place(thread)?.family;
            // One that is still running is closed with the main interpreter.
            let _ = thread.unlocked(|| family.close(id));
        }
        Ok(())
    }

    /// Set variables in an interpreter's __main__.
    #[name("set___main___attrs")]
    fn set_main_attributes(
        thread: &mut Thread,
        #[named] id: i64,
        updates: &Dict,
        #[keyword]
        #[default(false)]
        restrict: bool,
    ) -> PyResult<()> {
        let (updates, _) = (pairs(thread, Some(updates)), restrict);
        run_in(thread, id, "exec", &[("code", Value::none()), ("updates", &updates)]).map(drop)
    }

    /// Run source, code or a function's body in an interpreter's __main__. Return a summary of what it raised, or None.
    fn exec(
        thread: &mut Thread,
        #[named] id: i64,
        code: &Value,
        #[default(None)] shared: Option<&Dict>,
        #[keyword]
        #[default(false)]
        restrict: bool,
    ) -> PyResult {
        let _ = restrict;
        run_script(thread, id, code, shared)
    }

    /// As exec, for source.
    fn run_string(
        thread: &mut Thread,
        #[named] id: i64,
        script: &Obj<Str>,
        #[default(None)] shared: Option<&Dict>,
    ) -> PyResult {
        run_script(thread, id, script.as_value(), shared)
    }

    /// Call something in an interpreter. Return its result and None, or None and a summary of what it raised.
    fn call(
        thread: &mut Thread,
        #[named] id: i64,
        callable: &Value,
        #[default(None)] args: Option<&Obj<Tuple>>,
        #[default(None)] kwargs: Option<&Dict>,
        #[keyword]
        #[default(false)]
        restrict: bool,
    ) -> PyResult<(Value, Value)> {
        if !ops::is_callable(thread, callable) {
            let shown = ops::repr(thread, callable)?;
            bail!(thread, TypeError, "expected a callable, got {shown}");
        }
        let (args, keywords, _) = (args.cloned().unwrap_or_else(Tuple::empty), pairs(thread, kwargs), restrict);
        run_in(thread, id, "call", &[("func", callable), ("args", args.as_value()), ("kwargs", &keywords)])
    }

    /// Say whether a value passes between interpreters without being pickled.
    fn is_shareable(thread: &mut Thread, #[named] obj: &Value) -> bool {
        Parcel::suits(thread, obj)
    }
}
