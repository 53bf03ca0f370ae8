//! Getting a host's VM ready. The import system is set up only when a script first needs it.

use super::options::{Output, Reader};
use super::{Options, Stream, Vm};
use crate::locations::Locations;
use crate::program::is_standard;
use crate::startup;
use pyvm_stdlib::runtime::sys;
use pyvm_vm::import::Hooks;
use pyvm_vm::native::NativeKind;
use pyvm_vm::prelude::*;
use std::borrow::Cow;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

struct Callbacks {
    vm: ManuallyDrop<Vm>,
    output: Option<Output>,
    read_source: Option<Reader>,
}

/// Passes what is written to the host.
#[class(name = "pyvm.HostStream")]
struct HostStream {
    #[untraced]
    callbacks: Rc<Callbacks>,
    #[untraced]
    stream: Stream,
}

#[methods]
impl HostStream {
    fn write(&self, thread: &mut Thread, text: &Str) -> PyResult<usize> {
        let Callbacks { vm, output: Some(output), .. } = &*self.callbacks else { return Ok(text.len()) };
        let shown = text.as_ascii().map_or_else(|| Cow::Owned(text.to_string()), Cow::Borrowed);
        let written = vm.while_busy(|| output(self.stream, &shown));
        written.map(|()| text.len()).ok_or_else(|| raise!(thread, SystemError, "the host's output callback panicked"))
    }

    fn writelines(&self, thread: &mut Thread, lines: &Value) -> PyResult<()> {
        for line in ops::collect(thread, lines)? {
            let line = line.to(thread)?;
            self.write(thread, line)?;
        }
        Ok(())
    }

    /// Do nothing, as nothing is held back.
    fn flush(&self) {}

    fn isatty(&self) -> bool {
        false
    }

    fn writable(&self) -> bool {
        true
    }

    /// Raise io.UnsupportedOperation, as there is no file.
    fn fileno(&self, thread: &mut Thread) -> PyResult<i32> {
        let class: Obj<Type> = thread.import_from("_io", "UnsupportedOperation")?.to(thread)?;
        Err(thread.raise_call(&class, &[thread.value("the host's stream has no descriptor")]))
    }

    #[getter]
    fn errors(&self) -> &'static str {
        "backslashreplace"
    }

    #[getter]
    fn closed(&self) -> bool {
        false
    }

    #[getter]
    fn encoding(&self) -> &'static str {
        "utf-8"
    }
}

/// Asks the host for a file.
#[class(name = "pyvm.HostReader")]
struct HostReader {
    #[untraced]
    callbacks: Rc<Callbacks>,
}

#[methods]
impl HostReader {
    fn __call__(&self, thread: &mut Thread, path: Cow<str>) -> PyResult<Option<Vec<u8>>> {
        let Callbacks { vm, read_source, .. } = &*self.callbacks;
        let contents = vm.while_busy(|| read_source.as_ref().and_then(|read| read(&path)));
        contents.ok_or_else(|| raise!(thread, SystemError, "the host's source callback panicked"))
    }
}

/// Stands in for `__import__`, and refuses scripts the standard modules that the host has not listed.
#[class(name = "pyvm.ImportFilter")]
struct ImportFilter {
    import: Value,
    allowed: Vec<String>,
}

/// Whether the running code is the standard library's, which must be free to import what it is built on.
fn is_in_library(thread: &Thread) -> bool {
    let Some(file) = thread.current_code().map(|code| code.filename.get()) else { return true };
    let root = sys::attribute(thread, "_stdlib_dir").and_then(|root| root.into_obj::<Str>().ok());
    file.as_ascii().is_some_and(|file| file.starts_with("<frozen "))
        || root.is_some_and(|root| file.text().starts_with(root.text()))
}

#[methods]
impl ImportFilter {
    fn __call__(&self, thread: &mut Thread, args: Args) -> PyResult {
        let argument = |position, keyword: &str| {
            args.positional()
                .get(position)
                .or_else(|| args.keywords().find(|(name, _)| ***name == *keyword).map(|pair| pair.1))
        };
        let is_absolute = argument(4, "level").is_none_or(|level| level.as_small_int() == Some(0));
        if let Some(name) = argument(0, "name").and_then(Value::downcast::<Str>).filter(|_| is_absolute) {
            let name = name.to_string();
            let top = name.split('.').next().unwrap_or_default();
            let is_listed = |allowed: &String| {
                name.strip_prefix(allowed).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            if top != "__future__"
                && !self.allowed.iter().any(is_listed)
                && !is_in_library(thread)
                && is_standard(thread, top)
            {
                bail!(thread, ImportError, "the host does not allow the module '{name}'");
            }
        }
        ops::call_args(thread, &self.import, args)
    }
}

/// The host's modules that were made before the import system.
#[derive(Default)]
struct Undescribed(RefCell<Vec<Obj<Module>>>);

/// Gives a host's module the `__spec__` that `importlib` expects, as soon as there is such a class.
pub(super) fn describe_module(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let Some(bootstrap) = thread.modules().get_name(thread, name!(thread, "_frozen_importlib")).cloned() else {
        thread.state::<Undescribed>().0.borrow_mut().push(module.clone());
        return Ok(());
    };
    let name = module.dict.get_name(thread, name!(thread, "__name__")).cloned().unwrap_or_default();
    let spec = ops::call_method(thread, &bootstrap, name!(thread, "ModuleSpec"), [&name, Value::none()])?;
    module.dict.define(thread, "__spec__", spec);
    Ok(())
}

pub(super) fn prepare(vm: &Vm, thread: &mut Thread, options: Options) -> PyResult<()> {
    let Options { config, executable, output, read_source, allowed_modules, handles_signals } = options;
    thread.reserve_frames();
    thread.vm().can_be_halted.set(true);
    let (sys, builtins) = startup::load_core(thread)?;
    // Importing `sys` thus sets up the import system, and with it the rest of that module.
    let modules = thread.modules();
    modules.remove_name(thread, name!(thread, "sys"));
    let main = Module::new(thread, "__main__");
    main.dict.define(thread, "__builtins__", &builtins);
    modules.define(thread, "__main__", main);

    let io = thread.vm().options.modules.iter().filter(|module| module.name == "_io");
    let mut io_functions = io.flat_map(|module| module.functions).flat_map(|table| table());
    let open = io_functions.find(|function| function.info.name == "open" && function.info.kind == NativeKind::Function);
    builtins.dict.define(thread, "open", open.map(|open| open.to_obj()));

    let callbacks = Rc::new(Callbacks { vm: vm.alias(), output, read_source });
    for (name, stream) in [("stdin", None), ("stdout", Some(Stream::Output)), ("stderr", Some(Stream::Errors))] {
        let stream =
            thread.value(stream.map(|stream| thread.make(HostStream { callbacks: callbacks.clone(), stream })));
        sys.dict.define(thread, &format!("__{name}__"), &stream);
        sys.dict.define(thread, name, stream);
    }
    if let Some(allowed) = allowed_modules {
        let import = ops::get_attr(thread, builtins.as_value(), name!(thread, "__import__"))?;
        thread.state::<Hooks>().unfiltered.set(Some(import.clone()));
        builtins.dict.define(thread, "__import__", thread.make(ImportFilter { import, allowed }));
    }
    if handles_signals {
        #[cfg(feature = "library")]
        pyvm_stdlib::system::signal::take_over(thread)?;
        #[cfg(not(feature = "library"))]
        return Err(super::error::misuse(thread, "signals need a build with the `library` feature"));
    }
    let is_needed_now = config.imports.is_wanted() || !config.no_site || !config.warning_filters.is_empty();
    thread.state::<Hooks>().installer.set(Some(Box::new(move |thread| {
        modules.define(thread, "sys", &sys);
        startup::prepare_imports(thread, &config, Locations::find(&config), &sys)?;
        for module in thread.state::<Undescribed>().0.take() {
            describe_module(thread, &module)?;
        }
        let executable = startup::decode(thread, &executable)?;
        ["executable", "_base_executable"].into_iter().for_each(|name| sys.dict.define(thread, name, &executable));
        if callbacks.read_source.is_some() {
            let install = thread.import_from("_host_importer", "install")?;
            ops::call(thread, &install, [thread.make(HostReader { callbacks }).as_value()])?;
        }
        startup::import_first_modules(thread, &config)
    })));
    if is_needed_now { thread.import("sys").map(drop) } else { Ok(()) }
}
