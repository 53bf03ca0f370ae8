//! A `posix` module with enough for imports, `os.path` and `random`.

use super::clocks::nanoseconds_since_1970;
use pyvm_vm::prelude::*;
use pyvm_vm::{paths, platform};
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::{env, fs};

pub static MODULE: NativeModule = NativeModule {
    name: "posix",
    doc: "The few system calls that this build has. Programs reach them through the os module.",
    functions: &[Files::functions],
    classes: &[Status::TYPE],
    setup: |thread, module| {
        let variables = Dict::new(thread);
        for (name, value) in env::vars_os() {
            variables.set(thread, thread.value(name.as_encoded_bytes()), thread.value(value.as_encoded_bytes()))?;
        }
        module.dict.define(thread, "environ", variables);
        module.dict.define(thread, "error", exc::OSError::class());
        module.dict.define(thread, "_have_functions", Tuple::empty());
        Ok(())
    },
};

/// The kind, size and age of a file.
#[class(name = "os.stat_result")]
struct Status(#[untraced] fs::Metadata);

#[methods]
impl Status {
    /// Only the kind of file, without permissions.
    #[getter]
    fn st_mode(&self) -> i32 {
        match self.0.file_type() {
            kind if kind.is_dir() => 0o040000,
            kind if kind.is_file() => 0o100000,
            kind if kind.is_symlink() => 0o120000,
            _ => 0,
        }
    }

    #[getter]
    fn st_size(&self) -> u64 {
        self.0.len()
    }

    #[getter]
    fn st_mtime(&self) -> f64 {
        self.st_mtime_ns() as f64 / 1e9
    }

    #[getter]
    fn st_mtime_ns(&self) -> i64 {
        self.0.modified().map_or(0, nanoseconds_since_1970)
    }
}

fn locate(thread: &mut Thread, path: &Value) -> PyResult<PathBuf> {
    let name = paths::fspath(thread, path)?;
    Ok(platform::path_of(paths::encode(thread, &name)?.as_bytes()))
}

fn at<T>(thread: &mut Thread, path: &Value, call: impl FnOnce(PathBuf) -> io::Result<T>) -> PyResult<T> {
    call(locate(thread, path)?).map_err(|error| thread.os_error(error, Some(path)))
}

fn decode(thread: &mut Thread, name: impl AsRef<OsStr>) -> PyResult {
    paths::decode(thread, name.as_ref().as_encoded_bytes()).map(Value::from)
}

struct Files;

#[functions("posix")]
impl Files {
    /// Return the str or bytes that a path stands for.
    fn fspath(thread: &mut Thread, path: &Value) -> PyResult {
        paths::fspath(thread, path)
    }

    /// Describe a file.
    fn stat(thread: &mut Thread, path: &Value) -> PyResult<Obj<Status>> {
        at(thread, path, fs::metadata).map(|status| thread.make(Status(status)))
    }

    /// Describe a file, or a link itself.
    fn lstat(thread: &mut Thread, path: &Value) -> PyResult<Obj<Status>> {
        at(thread, path, fs::symlink_metadata).map(|status| thread.make(Status(status)))
    }

    /// Return where a link leads, as a str.
    fn readlink(thread: &mut Thread, path: &Value) -> PyResult {
        at(thread, path, fs::read_link).and_then(|target| decode(thread, target))
    }

    /// Return the names in a folder, each as a str.
    fn listdir(thread: &mut Thread, #[default(None)] path: Option<Value>) -> PyResult<Vec<Value>> {
        let path = path.unwrap_or_else(|| thread.value("."));
        let entries: Vec<_> = at(thread, &path, |folder| fs::read_dir(folder)?.collect())?;
        entries.iter().map(|entry| decode(thread, entry.file_name())).collect()
    }

    /// Return the working folder.
    fn getcwd(thread: &mut Thread) -> PyResult {
        env::current_dir().map_err(|error| thread.os_error(error, None)).and_then(|folder| decode(thread, folder))
    }

    /// Delete a file.
    fn remove(thread: &mut Thread, path: &Value) -> PyResult<()> {
        at(thread, path, fs::remove_file)
    }

    /// Rename a file, in place of any that has the new name.
    fn replace(thread: &mut Thread, src: &Value, dst: &Value) -> PyResult<()> {
        let renamed = fs::rename(locate(thread, src)?, locate(thread, dst)?);
        renamed.map_err(|error| thread.os_error_between(error, Some(src), Some(dst)))
    }

    /// Say whether a descriptor is a standard stream that is a terminal.
    fn isatty(fd: i32) -> bool {
        match fd {
            0 => io::stdin().is_terminal(),
            1 => io::stdout().is_terminal(),
            2 => io::stderr().is_terminal(),
            _ => false,
        }
    }

    /// Return how many threads can run at once, or None if that is not known.
    fn cpu_count() -> Option<usize> {
        std::thread::available_parallelism().ok().map(usize::from)
    }

    /// Return the number of this process.
    fn getpid() -> u32 {
        std::process::id()
    }

    /// Return so many bytes that cannot be guessed.
    fn urandom(thread: &mut Thread, size: usize) -> PyResult<Vec<u8>> {
        thread.check_size(size, 1)?;
        let mut bytes = vec![0; size];
        getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| raise!(thread, OSError, "{error}"))
    }
}
