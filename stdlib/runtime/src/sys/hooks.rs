//! Showing results and exceptions: the default hooks of `sys`.

use super::{attribute, exception_triple};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::types::{BaseException, Traceback};
use std::io::Write as _;

struct_sequence! {
    /// An exception that nothing could catch, and what was going on.
    struct UnraisableHookArgs = "UnraisableHookArgs" ["exc_type", "exc_value", "exc_traceback", "err_msg", "object"]
}

/// The result, with an exception dropped: there is nowhere left to report one.
fn quietly<T>(thread: &mut Thread, action: impl FnOnce(&mut Thread) -> PyResult<T>) -> Option<T> {
    action(thread).map_err(|raised| thread.take_exception(raised)).ok()
}

/// `repr(value)`, or a stand-in if that fails.
pub fn describe(thread: &mut Thread, value: &Value) -> String {
    quietly(thread, |thread| ops::repr(thread, value))
        .map_or_else(|| "<object repr() failed>".into(), |text| text.to_string())
}

fn write(thread: &mut Thread, file: &Value, text: impl IntoValue) -> PyResult<()> {
    ops::call_method(thread, file, name!(thread, "write"), [&thread.value(text)]).map(drop)
}

/// Writes to `sys.stderr` or, if that is broken, to the process's own.
pub fn write_error(thread: &mut Thread, text: &str) {
    let file = thread.sys().get_name(thread, name!(thread, "stderr")).cloned();
    match file {
        Some(file) if file.is_none() => {}
        Some(file) if quietly(thread, |thread| write(thread, &file, text)).is_some() => {
            quietly(thread, |thread| ops::call_method(thread, &file, name!(thread, "flush"), []));
        }
        _ => drop(std::io::stderr().write_all(text.as_bytes())),
    }
}

/// The calls that an exception has passed through. Of a run of the same one, only the first few are shown.
fn plain_traceback(exception: &Value) -> String {
    const REPEATS: usize = 3;
    let first = exception.downcast::<BaseException>().and_then(|exception| exception.traceback.get()?.into_obj().ok());
    let mut report = String::from(if first.is_some() { "Traceback (most recent call last):\n" } else { "" });
    let calls = std::iter::successors(first, |entry: &Obj<Traceback>| entry.next.get()).map(|entry| {
        let (code, line) = (&entry.frame.code, entry.tb_lineno().unwrap_or(-1));
        format!("  File \"{}\", line {line}, in {}\n", code.filename.get(), code.name)
    });
    for run in Vec::from_iter(calls).chunk_by(|first, second| first == second) {
        report.extend(run.iter().take(REPEATS).map(String::as_str));
        if run.len() > REPEATS {
            report += &format!("  [The same call, {} deeper]\n", run.len() - REPEATS);
        }
    }
    report
}

/// `shown` holds the exceptions that the report already has.
fn plain_chain(thread: &mut Thread, exception: &Value, shown: &mut Vec<Value>) -> String {
    const MOST_EXCEPTIONS: usize = 16;
    shown.push(exception.clone());
    let mut related = |thread: &mut Thread, other: &Value| {
        let is_new = shown.len() < MOST_EXCEPTIONS && !shown.iter().any(|known| known.is(other));
        is_new.then(|| plain_chain(thread, other, shown))
    };
    let earlier = exception.downcast::<BaseException>().and_then(|exception| {
        let context = exception.context.get().filter(|_| !exception.suppress_context.get());
        exception
            .cause
            .get()
            .map(|cause| (cause, "That caused"))
            .or(context.map(|context| (context, "Handling that raised")))
    });
    let earlier =
        earlier.and_then(|(other, link)| Some(format!("{}\n{link}:\n\n", related(thread, other.as_value())?)));
    let (mut report, class) =
        (earlier.unwrap_or_default() + &plain_traceback(exception), exception.class().full_name(thread));
    report += class.strip_prefix("__main__.").unwrap_or(&class);
    report += &match quietly(thread, |thread| ops::str(thread, exception)) {
        Some(message) if message.is_empty() => "\n".into(),
        Some(message) => format!(": {message}\n"),
        None => ": <exception str() failed>\n".into(),
    };
    if exception.is_instance::<exc::BaseExceptionGroup>() {
        let members = quietly(thread, |thread| {
            ops::get_attr(thread, exception, name!(thread, "exceptions"))?.to::<Obj<Tuple>>(thread)
        });
        for member in members.iter().flat_map(|members| members.iter()) {
            report.extend(related(thread, member).unwrap_or_default().lines().map(|line| format!("  | {line}\n")));
        }
    }
    report
}

/// The traceback and message of an exception and of those behind it, without source lines. It needs no Python code, so
/// it works when imports do not.
pub fn plain_report(thread: &mut Thread, exception: &Value) -> String {
    plain_chain(thread, exception, &mut Vec::new())
}

fn display(thread: &mut Thread, exception: &Value) {
    if thread.sys().get_name(thread, name!(thread, "stderr")).is_some_and(Value::is_none) {
        return;
    }
    let shown = quietly(thread, |thread| {
        let print = thread.import_from("traceback", "_print_exception_bltin")?;
        ops::call(thread, &print, [exception])
    });
    let report = if shown.is_some() { String::new() } else { plain_report(thread, exception) };
    write_error(thread, &report);
}

/// Passes an exception that ended the program to `sys.excepthook`. Only `SystemExit` from the hook goes on.
pub fn report_uncaught(thread: &mut Thread, exception: &Obj<BaseException>) -> PyResult<()> {
    let triple = exception_triple(exception);
    for (name, value) in
        ["last_type", "last_value", "last_traceback", "last_exc"].into_iter().zip(triple.iter().chain([&triple[1]]))
    {
        thread.sys().define(thread, name, value);
    }
    if thread.is_audited() {
        let hook = thread.value(attribute(thread, "excepthook"));
        if let Err(raised) = thread.audit("sys.excepthook", &[&[hook][..], &triple].concat()) {
            // That is how an audit hook says that nothing is to be shown.
            let Err(raised) = thread.catch::<exc::RuntimeError>(raised) else { return Ok(()) };
            thread.report_unraisable(raised, Some("Exception ignored in audit hook"), Value::none());
        }
    }
    let Some(hook) = attribute(thread, "excepthook") else {
        write_error(thread, "sys.excepthook is missing\n");
        display(thread, exception.as_value());
        return Ok(());
    };
    let Err(raised) = ops::call_slice(thread, &hook, &triple) else { return Ok(()) };
    let failure = thread.take_exception(raised);
    if failure.as_value().is_instance::<exc::SystemExit>() {
        return Err(thread.restore(failure));
    }
    for (heading, exception) in [("Error in sys.excepthook:\n", &failure), ("\nOriginal exception was:\n", exception)] {
        write_error(thread, heading);
        display(thread, exception.as_value());
    }
    Ok(())
}

pub(super) fn report_unraisable(
    thread: &mut Thread,
    exception: Obj<BaseException>,
    message: Option<&str>,
    object: &Value,
) {
    let arguments = |thread: &Thread, exception: &Obj<BaseException>, message: Option<&str>, object: &Value| {
        UnraisableHookArgs::create(
            thread,
            &[&exception_triple(exception)[..], &[thread.value(message), object.clone()]].concat(),
        )
    };
    let mut unraisable = arguments(thread, &exception, message, object);
    if let Some(hook) = attribute(thread, "unraisablehook") {
        let audited = thread.audit("sys.unraisablehook", &[hook.clone(), unraisable.clone()]);
        let Err(raised) = audited.and_then(|()| ops::call(thread, &hook, [&unraisable])) else { return };
        unraisable =
            arguments(thread, &thread.take_exception(raised), Some("Exception ignored in sys.unraisablehook"), &hook);
    }
    quietly(thread, |thread| Hooks::unraisablehook(thread, &unraisable));
}

pub(super) struct Hooks;

#[functions("sys")]
impl Hooks {
    /// Print the result of an interactive statement, and keep it in builtins._.
    fn displayhook(thread: &mut Thread, object: &Value) -> PyResult<()> {
        if object.is_none() {
            return Ok(());
        }
        thread.builtins().define(thread, "_", ());
        let Some(output) = attribute(thread, "stdout") else { bail!(thread, RuntimeError, "lost sys.stdout") };
        let text = ops::repr(thread, object)?;
        if write(thread, &output, &text).catch::<exc::UnicodeEncodeError>(thread)?.is_none() {
            let encoding =
                ops::get_attr(thread, &output, name!(thread, "encoding"))?.to::<Obj<Str>>(thread)?.to_string();
            let escaped = pyvm_vm::codecs::encode(thread, &text, &encoding, "backslashreplace")?;
            let escaped = pyvm_vm::codecs::decode(thread, escaped.as_slice(), &encoding, "strict")?;
            write(thread, &output, escaped)?;
        }
        write(thread, &output, "\n")?;
        thread.builtins().define(thread, "_", object);
        Ok(())
    }

    /// Print an exception and its traceback to sys.stderr.
    fn excepthook(thread: &mut Thread, _exctype: &Value, value: &Value, traceback: &Value) {
        let Some(exception) = value.downcast::<BaseException>() else {
            return write_error(
                thread,
                &format!("TypeError: print_exception(): Exception expected for value, {} found\n", value.class()),
            );
        };
        if !exception.traceback.is_some() && traceback.is_instance::<Traceback>() {
            exception.traceback.set(Some(traceback.clone()));
        }
        display(thread, value);
    }

    /// Print an exception that nothing could catch to sys.stderr.
    fn unraisablehook(thread: &mut Thread, unraisable: &Value) -> PyResult<()> {
        let fields = unraisable.downcast::<Tuple>().filter(|_| unraisable.is_instance::<UnraisableHookArgs>());
        let Some([_, exception, _, message, object]) = fields.map(|fields| fields.items()) else {
            bail!(thread, TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs");
        };
        let message = message.downcast::<Str>().map(Obj::to_string);
        let heading = match (message, object.is_none()) {
            (None, true) => String::new(),
            (Some(message), true) => format!("{message}:\n"),
            (message, false) => {
                format!("{}: {}\n", message.as_deref().unwrap_or("Exception ignored in"), describe(thread, object))
            }
        };
        let report = plain_report(thread, exception);
        write_error(thread, &(heading + &report));
        Ok(())
    }

    /// Call the debugger that PYTHONBREAKPOINT names, which is pdb.set_trace by default.
    fn breakpointhook(thread: &mut Thread, args: Args) -> PyResult {
        let flags = attribute(thread, "flags").unwrap_or_default();
        let is_isolated: bool = ops::get_attr(thread, &flags, name!(thread, "ignore_environment"))?.to(thread)?;
        let choice = std::env::var("PYTHONBREAKPOINT").ok().filter(|choice| !is_isolated && !choice.is_empty());
        let choice = choice.as_deref().unwrap_or("pdb.set_trace");
        if choice == "0" {
            return Ok(Value::default());
        }
        let (module, function) = choice.rsplit_once('.').unwrap_or(("builtins", choice));
        let found = if module.is_empty() {
            Ok(None)
        } else {
            thread.import_from(module, function).catch::<exc::ImportError>(thread)
        };
        match found.catch::<exc::AttributeError>(thread)?.flatten() {
            Some(debugger) => ops::call_args(thread, &debugger, args),
            None => {
                let message = format!("Ignoring unimportable $PYTHONBREAKPOINT: \"{choice}\"");
                thread.warn::<exc::RuntimeWarning>(1, &message).map(|()| Value::default())
            }
        }
    }
}
