//! The `sys` module. Whoever starts the VM adds what depends on the command line, such as `argv` and `stdout`.

pub mod facts;
pub mod hooks;
mod monitoring;
mod process;
mod tracing;

use pyvm_vm::codecs::Label;
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::threads::Activity;
use pyvm_vm::types::generator::AsyncHooks;
use pyvm_vm::types::generator::OriginDepth;
use pyvm_vm::types::{BaseException, FrameObject};

use std::time::Duration;

pub static MODULE: NativeModule = NativeModule {
    name: "sys",
    doc: "The interpreter's own variables and functions.",
    functions: &[Sys::functions, hooks::Hooks::functions, process::Process::functions, tracing::Tracing::functions],
    setup,
    ..NativeModule::EMPTY
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let names = &module.dict;
    facts::define(thread, names);
    names.define(thread, "modules", thread.modules());
    names.define(thread, "path_importer_cache", Dict::new(thread));
    for list in ["meta_path", "path_hooks"] {
        names.define(thread, list, Vec::<Value>::new());
    }
    for hook in ["breakpointhook", "displayhook", "excepthook", "unraisablehook"] {
        let original = attribute(thread, hook);
        names.define(thread, &format!("__{hook}__"), original);
    }
    for (name, definition) in [("_jit", &JIT), ("monitoring", &monitoring::MODULE)] {
        let submodule = Module::new(thread, definition.name);
        definition.fill(thread, &submodule)?;
        names.define(thread, name, submodule);
    }
    thread.unraisable_hook = Some(hooks::report_unraisable);
    Ok(())
}

/// A variable of `sys`, unless it is missing or `None`.
pub fn attribute(thread: &Thread, name: &str) -> Option<Value> {
    thread.sys().get_name(thread, &thread.intern(name)).filter(|value| !value.is_none()).cloned()
}

/// The class, the exception and its traceback.
pub fn exception_triple(exception: &Obj<BaseException>) -> [Value; 3] {
    [exception.as_value().class().to_value(), exception.to_value(), exception.traceback.get().unwrap_or_default()]
}

struct_sequence! {
    /// The functions that are told when an asynchronous generator starts and when it is dropped.
    struct AsyncGenHooks = "asyncgen_hooks" ["firstiter", "finalizer"]
}

static JIT: NativeModule = NativeModule {
    name: "sys._jit",
    doc: "Questions about compiling to machine code, which pyvm never does.",
    functions: &[Jit::functions],
    ..NativeModule::EMPTY
};

struct Jit;

#[functions("sys._jit")]
impl Jit {
    fn is_available() -> bool {
        false
    }

    fn is_enabled() -> bool {
        false
    }

    fn is_active() -> bool {
        false
    }
}

fn by_thread(thread: &mut Thread, describe: fn(Activity) -> Option<Value>) -> PyResult<Obj<Dict>> {
    let answers = Dict::new(thread);
    for activity in thread.activities() {
        let ident = thread.value(activity.ident);
        describe(activity).map(|answer| answers.set(thread, ident, answer)).transpose()?;
    }
    Ok(answers)
}

struct Sys;

#[functions("sys")]
impl Sys {
    /// End the program, by raising SystemExit.
    fn exit(thread: &mut Thread, #[default(None)] status: Option<&Value>) -> PyResult<()> {
        let args = match status {
            Some(status) => status.downcast::<Tuple>().map_or(std::slice::from_ref(status), |tuple| tuple.items()),
            None => &[],
        };
        Err(thread.raise_call(exc::SystemExit::class(), args))
    }

    /// Return the exception that is being handled, or None.
    fn exception(thread: &mut Thread) -> Option<Obj<BaseException>> {
        thread.handled_exception()
    }

    /// Return the class, value and traceback of the exception that is being handled.
    fn exc_info(thread: &mut Thread) -> Obj<Tuple> {
        Tuple::new(thread, thread.handled_exception().as_ref().map(exception_triple).unwrap_or_default())
    }

    /// Return the frame that is so many calls out.
    fn _getframe(thread: &mut Thread, #[default(0)] depth: i32) -> PyResult<Obj<FrameObject>> {
        let Some(frame) = thread.frame_at(depth.max(0) as usize) else {
            bail!(thread, ValueError, "call stack is not deep enough")
        };
        audit!(thread, "sys._getframe", &frame);
        Ok(frame)
    }

    /// Return the name of the module whose code is so many calls out, or None.
    fn _getframemodulename(
        thread: &mut Thread,
        #[named]
        #[default(0)]
        depth: i32,
    ) -> PyResult<Option<Value>> {
        audit!(thread, "sys._getframemodulename", depth);
        let globals = thread.frame_at(depth.max(0) as usize).map(|frame| frame.f_globals());
        Ok(globals.and_then(|globals| globals.get_name(thread, name!(thread, "__name__")).cloned()))
    }

    /// Return the innermost frame of each thread, by its ident.
    fn _current_frames(thread: &mut Thread) -> PyResult<Obj<Dict>> {
        audit!(thread, "sys._current_frames");
        by_thread(thread, |activity| activity.frame.map(Value::from))
    }

    /// Return the exception that each thread is handling, by its ident.
    fn _current_exceptions(thread: &mut Thread) -> PyResult<Obj<Dict>> {
        audit!(thread, "sys._current_exceptions");
        by_thread(thread, |activity| Some(activity.handled.map(Value::from).unwrap_or_default()))
    }

    /// Return how deeply calls may nest.
    fn getrecursionlimit(thread: &mut Thread) -> i32 {
        thread.recursion_limit()
    }

    /// Set how deeply calls may nest.
    fn setrecursionlimit(thread: &mut Thread, limit: i32) -> PyResult<()> {
        if limit < 1 {
            bail!(thread, ValueError, "recursion limit must be greater or equal than 1");
        }
        thread.set_recursion_limit(limit)
    }

    /// Return the one string with this text that compares by identity.
    fn intern(thread: &mut Thread, string: &Obj<Str>) -> PyResult<Obj<Str>> {
        if !string.as_value().class().is::<Str>() {
            bail!(thread, TypeError, "can't intern subclass of string");
        }
        Ok(thread.intern_str(string))
    }

    fn _is_interned(string: &Str) -> bool {
        string.is_interned()
    }

    /// Return how many references the object has. Objects that are never freed give a very large number.
    fn getrefcount(object: &Value) -> u32 {
        object.reference_count().unwrap_or(3 << 30)
    }

    /// Return how many bytes the object takes, without the objects that it refers to.
    fn getsizeof(thread: &mut Thread, #[named] object: &Value, #[optional] default: Option<Value>) -> PyResult {
        let size = match object.class().lookup(thread, name!(thread, "__sizeof__")) {
            Some(method) => ops::call_bound(thread, &method, object, []).and_then(|size| size.to::<isize>(thread)),
            None => Err(raise!(thread, TypeError, "Type {} doesn't define __sizeof__", object.class())),
        };
        match (size, default) {
            (Ok(..0), _) => bail!(thread, ValueError, "__sizeof__() should return >= 0"),
            (Ok(size), _) => Ok(thread.value(size)),
            (Err(raised), Some(default)) => thread.catch::<exc::TypeError>(raised).map(|_| default),
            (Err(raised), None) => Err(raised),
        }
    }

    /// Return the encoding that str.encode uses by default.
    fn getdefaultencoding() -> &'static str {
        "utf-8"
    }

    /// Return the encoding of file names.
    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }

    /// Return the error handler for file names.
    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }

    /// Return the most digits that conversion between int and str accepts.
    fn get_int_max_str_digits(thread: &mut Thread) -> usize {
        thread.vm().int_max_str_digits.get()
    }

    /// Set the most digits that conversion between int and str accepts. Zero means no limit.
    fn set_int_max_str_digits(thread: &mut Thread, #[named] maxdigits: i32) -> PyResult<()> {
        if maxdigits != 0 && maxdigits < facts::FEWEST_DIGITS {
            bail!(thread, ValueError, "maxdigits must be >= {} or 0", facts::FEWEST_DIGITS);
        }
        thread.vm().int_max_str_digits.set(maxdigits as usize);
        Ok(())
    }

    /// Return how many seconds a thread may run before another gets a turn.
    fn getswitchinterval(thread: &mut Thread) -> f64 {
        thread.switch_interval().as_secs_f64()
    }

    /// Set how many seconds a thread may run before another gets a turn.
    fn setswitchinterval(thread: &mut Thread, interval: f64) -> PyResult<()> {
        if interval <= 0.0 || interval.is_nan() {
            bail!(thread, ValueError, "switch interval must be strictly positive");
        }
        thread.set_switch_interval(Duration::from_micros(((interval * 1e6).round() as u64).max(1)));
        Ok(())
    }

    /// Return how many frames a coroutine is asked to remember of where it was made.
    fn get_coroutine_origin_tracking_depth(thread: &mut Thread) -> usize {
        thread.local::<OriginDepth>().get()
    }

    /// Ask coroutines to remember so many frames of where they were made.
    fn set_coroutine_origin_tracking_depth(thread: &mut Thread, #[named] depth: i32) -> PyResult<()> {
        if depth < 0 {
            bail!(thread, ValueError, "depth must be >= 0");
        }
        thread.local::<OriginDepth>().set(depth as usize);
        Ok(())
    }

    /// Say whether the program has ended and its objects are being finalized.
    fn is_finalizing(thread: &mut Thread) -> bool {
        thread.is_finalizing()
    }

    /// Return the functions that are told when an asynchronous generator starts and when it is dropped.
    fn get_asyncgen_hooks(thread: &mut Thread) -> Value {
        let hooks = thread.local::<AsyncHooks>();
        AsyncGenHooks::create(thread, &[&hooks.first_iteration, &hooks.finalizer].map(|hook| thread.value(hook.get())))
    }

    /// Set the functions that are told when an asynchronous generator starts and when it is dropped.
    fn set_asyncgen_hooks(
        thread: &mut Thread,
        #[named]
        #[optional]
        firstiter: Option<Option<Value>>,
        #[optional] finalizer: Option<Option<Value>>,
    ) -> PyResult<()> {
        for (name, hook) in [("finalizer", &finalizer), ("firstiter", &firstiter)] {
            if let Some(Some(hook)) = hook
                && !ops::is_callable(thread, hook)
            {
                bail!(thread, TypeError, "callable {name} expected, got {}", hook.class());
            }
        }
        let hooks = thread.local::<AsyncHooks>();
        firstiter.into_iter().for_each(|hook| hooks.first_iteration.set(hook));
        finalizer.into_iter().for_each(|hook| hooks.finalizer.set(hook));
        Ok(())
    }

    /// Remove the descriptors of `__dict__` and `__weakref__`, which keep a replaced class alive.
    fn _clear_type_descriptors(thread: &mut Thread, r#type: &Type) -> PyResult<()> {
        if r#type.is_immutable() {
            bail!(thread, TypeError, "argument is immutable");
        }
        for name in [name!(thread, "__dict__"), name!(thread, "__weakref__")] {
            r#type.store_attribute(thread, name, None);
        }
        Ok(())
    }

    /// Return False: no other process can attach a debugger.
    fn is_remote_debug_enabled() -> bool {
        false
    }

    fn _is_gil_enabled() -> bool {
        true
    }

    /// Have a function called for each audit event.
    fn addaudithook(thread: &mut Thread, #[named] hook: Value) -> PyResult<()> {
        if thread.audit("sys.addaudithook", &[]).catch::<exc::Exception>(thread)?.is_some() {
            thread.add_audit_hook(hook);
        }
        Ok(())
    }

    /// Pass an event to the audit hooks.
    fn audit(thread: &mut Thread, event: Label, #[rest] args: &[Value]) -> PyResult<()> {
        if thread.is_audited() { thread.audit(&event, args) } else { Ok(()) }
    }
}
