//! Running a script, a command, a module or standard input as `__main__`.

use crate::startup::decode;
use crate::{Config, Exit, bundle};
use pyvm_compiler::{Mode, Options};
use pyvm_stdlib::library;
use pyvm_stdlib::runtime::sys::{self, hooks};
use pyvm_vm::import::Shadowing;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;
use pyvm_vm::types::exception::os::describe;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// A source or bytecode file, or a folder or Zip file that holds a `__main__.py`.
    Script(PathBuf),
    /// Source code.
    Command(OsString),
    /// The name of a module.
    Module(OsString),
    /// Standard input, which is read interactively if it is a terminal.
    Input,
    /// The bundle that is attached to this executable.
    Bundle(Vec<u8>),
    /// Packs a script and its modules into a bundle, or into a copy of this executable, instead of running it.
    Pack { script: PathBuf, target: PathBuf, is_standalone: bool },
}

impl Program {
    pub(crate) fn run(&self, thread: &mut Thread, config: &Config) -> PyResult<Exit> {
        let search_first =
            |thread: &mut Thread, folder: &OsStr| if config.safe_path { Ok(()) } else { search_first(thread, folder) };
        match self {
            Program::Script(path) => return run_script(thread, config, path),
            Program::Bundle(contents) => {
                let executable = sys::attribute(thread, "executable").unwrap_or_default();
                return run_bundle(thread, contents, &executable);
            }
            Program::Pack { script, target, is_standalone } => {
                if let Err(raised) =
                    bundle::write(thread, script, target, *is_standalone, config.imports.trace.as_deref())
                {
                    return bundle::complain(thread, raised);
                }
            }
            Program::Command(command) => {
                search_first(thread, OsStr::new(""))?;
                run_command(thread, config, command)?;
            }
            Program::Module(name) => {
                if let Ok(folder) = env::current_dir() {
                    search_first(thread, folder.as_ref())?;
                }
                run_module(thread, name, true)?;
            }
            Program::Input => {
                search_first(thread, OsStr::new(""))?;
                if config.interactive || io::stdin().is_terminal() {
                    return interact(thread, config, true);
                }
                audit!(thread, "cpython.run_stdin");
                let mut source = Vec::new();
                io::stdin().read_to_end(&mut source).map_err(|error| thread.os_error(error, None))?;
                let filename = thread.str("<stdin>");
                let code = compile(thread, config, &thread.value(source), &filename)?;
                run_file(thread, &code, &filename)?;
            }
        }
        Ok(Exit::Code(0))
    }
}

pub(crate) fn is_standard(thread: &Thread, name: &str) -> bool {
    thread
        .vm()
        .options
        .modules
        .iter()
        .map(|module| module.name)
        .chain(library::module_names())
        .any(|standard| standard == name)
}

fn search_first(thread: &mut Thread, folder: &OsStr) -> PyResult<()> {
    thread.state::<Shadowing>().watch(folder.to_string_lossy().into_owned(), is_standard);
    let (path, folder) = (sys::attribute(thread, "path").unwrap_or_default(), decode(thread, folder)?);
    ops::call_method(thread, &path, name!(thread, "insert"), [&Value::from_i32(0), folder.as_value()]).map(drop)
}

fn main_globals(thread: &mut Thread) -> PyResult<Obj<Dict>> {
    Ok(thread.import("__main__")?.to::<&Module>(thread)?.dict.clone())
}

fn compile(thread: &mut Thread, config: &Config, source: &Value, filename: &Obj<Str>) -> PyResult<Obj<Code>> {
    if **filename == *"<string>" || **filename == *"<stdin>" {
        crate::profiling::remember_unsaved(thread, filename, source);
    }
    thread.compile(source, filename, Mode::Exec, &Options { optimize: config.optimize, ..Options::default() })
}

pub(crate) fn run_file(thread: &mut Thread, code: &Obj<Code>, filename: &Obj<Str>) -> PyResult<()> {
    let globals = main_globals(thread)?;
    globals.define(thread, "__file__", filename);
    globals.define(thread, "__cached__", ());
    audit!(thread, "exec", code);
    thread.run_code(code, &globals, None).map(drop)
}

fn run_command(thread: &mut Thread, config: &Config, command: &OsStr) -> PyResult<()> {
    let (mut source, filename): (Value, _) = (decode(thread, command)?.into(), thread.str("<string>"));
    if command.to_str().is_none() {
        hooks::write_error(thread, "Unable to decode the command from the command line:\n");
    }
    audit!(thread, "cpython.run_command", &source);
    let mut lines = command.as_encoded_bytes().split(|&byte| byte == b'\n');
    if lines.find(|line| !line.trim_ascii().is_empty()).is_some_and(|line| line[0].is_ascii_whitespace()) {
        let dedent = thread.import_from("textwrap", "dedent")?;
        source = ops::call(thread, &dedent, [&source])?;
    }
    let (code, globals) = (compile(thread, config, &source, &filename)?, main_globals(thread)?);
    let Err(raised) = thread.run_code(&code, &globals, None) else { return Ok(()) };
    // Only now is it worth importing `linecache`, so that the traceback can quote the command.
    let exception = thread.take_exception(raised);
    if !exception.as_value().is_instance::<exc::SystemExit>() {
        let register = thread.import_from("linecache", "_register_code");
        let registered =
            register.and_then(|register| ops::call(thread, &register, [code.as_value(), &source, filename.as_value()]));
        registered.catch::<exc::BaseException>(thread)?;
    }
    Err(thread.restore(exception))
}

fn run_module(thread: &mut Thread, name: &OsStr, sets_argv: bool) -> PyResult<()> {
    let (run, name) = (thread.import_from("runpy", "_run_module_as_main")?, decode(thread, name)?);
    audit!(thread, "cpython.run_module", &name);
    ops::call(thread, &run, [name.as_value(), &Value::from_bool(sets_argv)]).map(drop)
}

fn run_bundle(thread: &mut Thread, contents: &[u8], file: &Value) -> PyResult<Exit> {
    match bundle::load(thread, contents, file) {
        Ok(code) => run_file(thread, &code, &code.filename.get()).map(|()| Exit::Code(0)),
        Err(raised) => bundle::complain(thread, raised),
    }
}

fn run_script(thread: &mut Thread, config: &Config, path: &Path) -> PyResult<Exit> {
    let path = env::current_dir().unwrap_or_default().join(path);
    let filename = decode(thread, &path)?;
    let contents = fs::read(&path);
    if let Ok(contents) = &contents
        && contents.starts_with(bundle::MARK)
    {
        return run_bundle(thread, contents, filename.as_value());
    }
    // A Zip file may start with anything, but has this mark near its end.
    let is_archive = |contents: &[u8]| contents.windows(4).rev().take(1 << 16).any(|mark| mark == b"PK\x05\x06");
    let holds_main = match &contents {
        Ok(contents) => is_archive(contents),
        Err(_) if path.is_dir() => true,
        Err(_) => {
            let importer = thread.import_from("zipimport", "zipimporter")?;
            ops::call(thread, &importer, [filename.as_value()]).catch::<exc::ImportError>(thread)?.is_some()
        }
    };
    if holds_main {
        search_first(thread, path.as_ref())?;
        return run_module(thread, OsStr::new("__main__"), false).map(|()| Exit::Code(0));
    }
    audit!(thread, "cpython.run_file", &filename);
    let contents = match contents {
        // The line's end stays, so that line numbers are right.
        Ok(mut contents) if config.skip_first_line => {
            contents.split_off(contents.iter().position(|&byte| byte == b'\n').unwrap_or(contents.len()))
        }
        Ok(contents) => contents,
        Err(error) => {
            let program = config.original_argv.first().map_or("pyvm".into(), |program| program.to_string_lossy());
            let (shown, errno) = (ops::repr(thread, filename.as_value())?, error.raw_os_error().unwrap_or_default());
            hooks::write_error(
                thread,
                &format!("{program}: can't open file {shown}: [Errno {errno}] {}\n", describe(&error)),
            );
            return Ok(Exit::Code(2));
        }
    };
    if !config.safe_path {
        let real = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        search_first(thread, real.parent().unwrap_or(&real).as_ref())?;
    }
    let is_compiled = path.extension().is_some_and(|extension| extension == "pyc");
    let loader = thread.import_from(
        "_frozen_importlib_external",
        if is_compiled { "SourcelessFileLoader" } else { "SourceFileLoader" },
    )?;
    let name = name!(thread, "__main__").as_value();
    let loader = ops::call(thread, &loader, [name, filename.as_value()])?;
    main_globals(thread)?.define(thread, "__loader__", &loader);
    let code = match is_compiled {
        true => ops::call_method(thread, &loader, name!(thread, "get_code"), [name])?.to(thread)?,
        false => compile(thread, config, &thread.value(contents), &filename)?,
    };
    run_file(thread, &code, &filename).map(|()| Exit::Code(0))
}

/// Reads and runs statements in `__main__` until the input ends. A session that `is_fresh` follows no program.
pub(crate) fn interact(thread: &mut Thread, config: &Config, is_fresh: bool) -> PyResult<Exit> {
    if is_fresh && !config.quiet {
        let version = ops::str(thread, &sys::attribute(thread, "version").unwrap_or_default())?;
        let advice = if config.no_site { "" } else { "Type \"help\" for help, or \"exit()\" to leave.\n" };
        hooks::write_error(thread, &format!("Python {version} on {}\n{advice}", env::consts::OS));
    }
    // A file in the working folder must not stand in for a module that the prompt needs.
    let path: Obj<List> = sys::attribute(thread, "path").unwrap_or_default().to(thread)?;
    thread.sys().define(thread, "path", vec![sys::attribute(thread, "_stdlib_dir").unwrap_or_default()]);
    let start = thread.import_from("_prompt", "start");
    thread.sys().define(thread, "path", path);
    let flags = [is_fresh, !config.ignore_environment].map(Value::from_bool);
    ops::call_slice(thread, &start?, &flags).map(|_| Exit::Code(0))
}
