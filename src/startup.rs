//! Getting a fresh VM ready for a program: `sys`, `builtins`, the import system, the standard streams and `site`.

use crate::Config;
use crate::locations::Locations;
use pyvm_stdlib::runtime::sys::{self, facts::Flags};
use pyvm_stdlib::{imp, library};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;
use pyvm_vm::types::exception::group::exception_group;
use std::ffi::OsStr;
use std::io;

/// Returns `sys` and `builtins`.
pub fn load_core(thread: &mut Thread) -> PyResult<(Obj<Module>, Obj<Module>)> {
    let sys = imp::load_native(thread, &sys::MODULE)?;
    let builtins = imp::load_native(thread, &pyvm_vm::builtins::MODULE)?;
    let group = exception_group(thread)?;
    builtins.dict.define(thread, "ExceptionGroup", group);
    Ok((sys, builtins))
}

/// Completes `sys`, and sets up the import system. Returns `importlib._bootstrap`.
pub fn prepare_imports(
    thread: &mut Thread,
    config: &Config,
    locations: io::Result<Locations>,
    sys: &Obj<Module>,
) -> PyResult<Obj<Module>> {
    // Imports cannot be traced until there is a stream to write to.
    define_flags(thread, config, 0);
    define_options(thread, config)?;
    locations.map_err(|error| thread.os_error(error, None))?.define(thread, config)?;
    thread.state::<imp::Thawed>().0.set(!config.frozen_modules);
    install_importers(thread, config, sys)
}

pub fn prepare(thread: &mut Thread, config: &Config, locations: io::Result<Locations>) -> PyResult<()> {
    let (sys, builtins) = load_core(thread)?;
    let bootstrap = prepare_imports(thread, config, locations, &sys)?;
    #[cfg(feature = "library")]
    if !thread.vm().options.is_subinterpreter {
        pyvm_stdlib::system::signal::take_over(thread)?;
    }
    open_streams(thread, config)?;
    define_flags(thread, config, config.verbose);

    let main = Module::new(thread, "__main__");
    let loader = ops::get_attr(thread, bootstrap.as_value(), name!(thread, "BuiltinImporter"))?;
    main.dict.define(thread, "__loader__", loader);
    main.dict.define(thread, "__builtins__", builtins);
    thread.modules().define(thread, "__main__", main);
    if config.fault_handler && sys::attribute(thread, "stderr").is_some() {
        let enable = thread.import_from("faulthandler", "enable")?;
        ops::call(thread, &enable, [])?;
    }
    import_first_modules(thread, config)
}

pub fn import_first_modules(thread: &mut Thread, config: &Config) -> PyResult<()> {
    crate::imports::install(thread, config)?;
    if config.traced_memory_frames > 0 {
        thread.start_recording_memory(config.traced_memory_frames.into());
    }
    if !config.warning_filters.is_empty() {
        thread.import("warnings")?;
    }
    if !config.no_site {
        thread.import("site")?;
    }
    pyvm_imports::Imports::of(thread).into_iter().for_each(pyvm_imports::Imports::begin);
    Ok(())
}

pub fn decode(thread: &mut Thread, name: impl AsRef<OsStr>) -> PyResult<Obj<Str>> {
    pyvm_vm::paths::decode(thread, name.as_ref().as_encoded_bytes())
}

pub fn define_list(thread: &mut Thread, name: &str, items: &[impl AsRef<OsStr>]) -> PyResult<()> {
    let items = items.iter().map(|item| decode(thread, item).map(Value::from)).collect::<PyResult<Vec<_>>>()?;
    thread.sys().define(thread, name, items);
    Ok(())
}

fn define_flags(thread: &mut Thread, config: &Config, verbose: u8) {
    let number = |flag: bool| Value::from_i32(flag.into());
    let flags = [
        number(config.debug),
        number(config.inspect),
        number(config.interactive),
        thread.value(config.optimize),
        number(config.no_cache),
        number(config.no_user_site),
        number(config.no_site),
        number(config.ignore_environment),
        thread.value(verbose),
        thread.value(config.bytes_warning),
        number(config.quiet),
        number(config.hash_seed != Some(0)),
        number(config.isolated),
        thread.value(config.dev_mode),
        number(config.utf8_mode),
        number(config.warn_default_encoding),
        thread.value(config.safe_path),
        thread.value(config.int_max_str_digits),
        number(true),
        number(config.thread_inherit_context),
        number(config.context_aware_warnings),
    ];
    thread.sys().define(thread, "flags", Flags::create(thread, &flags));
}

fn define_options(thread: &mut Thread, config: &Config) -> PyResult<()> {
    let (sys, extensions) = (thread.sys(), Dict::new(thread));
    for option in &config.extensions {
        match option.split_once('=') {
            Some((name, value)) => extensions.define(thread, name, value),
            None => extensions.define(thread, option, true),
        }
    }
    thread.vm().int_max_str_digits.set(config.int_max_str_digits as usize);
    sys.define(thread, "_xoptions", extensions);
    sys.define(thread, "dont_write_bytecode", config.no_cache || !cfg!(feature = "library"));
    sys.define(thread, "pycache_prefix", config.cache_folder.as_deref());
    let modules = thread.vm().options.modules.iter().map(|module| module.name).chain(library::module_names());
    let modules: Vec<_> = modules.map(|name| thread.value(name)).collect();
    let modules = Set::frozen_from(thread, &modules)?;
    sys.define(thread, "stdlib_module_names", modules);
    let filters = &config.warning_filters;
    let distinct = filters.iter().enumerate().filter(|(index, filter)| !filters[..*index].contains(filter));
    define_list(thread, "warnoptions", &Vec::from_iter(distinct.map(|(_, filter)| filter)))?;
    define_list(thread, "argv", &config.argv)?;
    define_list(thread, "orig_argv", &config.original_argv)
}

/// Returns `importlib._bootstrap`.
fn install_importers(thread: &mut Thread, config: &Config, sys: &Obj<Module>) -> PyResult<Obj<Module>> {
    let native = imp::load_native(thread, &imp::MODULE)?;
    native.dict.define(thread, "check_hash_based_pycs", config.check_hashed_caches.as_str());
    thread.vm().expect_lookups();
    let bootstrap = Module::new(thread, "_frozen_importlib");
    bootstrap.dict.define(thread, "__origname__", "importlib._bootstrap");
    bootstrap.dict.define(thread, "__builtins__", thread.builtins());
    thread.modules().define(thread, "_frozen_importlib", &bootstrap);
    let code = imp::frozen_code(thread, "_frozen_importlib")?;
    thread.run_code(&code, &bootstrap.dict, None)?;
    ops::call_method(thread, bootstrap.as_value(), name!(thread, "_install"), [sys.as_value(), native.as_value()])?;
    ops::call_method(thread, bootstrap.as_value(), name!(thread, "_install_external_importers"), [])?;
    thread.import("_library_importer").map(|_| bootstrap)
}

fn open_streams(thread: &mut Thread, config: &Config) -> PyResult<()> {
    let (open, wrapper) = (thread.import_from("_io", "open")?, thread.import_from("_io", "TextIOWrapper")?);
    thread.builtins().define(thread, "open", &open);
    let encoding = match config.stream_encoding.as_str() {
        "utf-8" => thread.value("utf-8"),
        other => {
            let codec = pyvm_vm::codecs::registry::lookup(thread, other)?;
            ops::get_attr(thread, codec.as_value(), name!(thread, "name"))?
        }
    };
    for (fd, name) in (0..).zip(["stdin", "stdout", "stderr"]) {
        let (mode, is_raw, none) = (if fd == 0 { "r" } else { "w" }, config.unbuffered && fd != 0, Value::none());
        let (binary_mode, buffering) = (thread.value(format!("{mode}b")), Value::from_i32(if is_raw { 0 } else { -1 }));
        let binary = ops::call(
            thread,
            &open,
            [&Value::from_i32(fd), &binary_mode, &buffering, none, none, none, &thread.value(false)],
        );
        let mut stream = Value::default();
        // A stream that is closed, or is a folder, becomes `None`.
        if let Some(binary) = binary.catch::<exc::OSError>(thread)? {
            let raw = if is_raw { binary.clone() } else { ops::get_attr(thread, &binary, name!(thread, "raw"))? };
            ops::set_attr(thread, &raw, name!(thread, "name"), thread.value(format!("<{name}>")))?;
            let by_line = !config.unbuffered
                && (fd == 2 || ops::call_method(thread, &raw, name!(thread, "isatty"), [])?.to(thread)?);
            let errors = thread.value(if fd == 2 { "backslashreplace" } else { &config.stream_errors });
            let (newline, by_line, at_once) =
                (thread.value("\n"), thread.value(by_line), thread.value(config.unbuffered));
            stream = ops::call(thread, &wrapper, [&binary, &encoding, &errors, &newline, &by_line, &at_once])?;
            ops::set_attr(thread, &stream, name!(thread, "mode"), thread.value(mode))?;
        }
        thread.sys().define(thread, &format!("__{name}__"), &stream);
        thread.sys().define(thread, name, stream);
    }
    Ok(())
}
