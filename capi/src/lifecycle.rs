//! Creating and destroying VMs.

use crate::status::{attempt, pyvm_status, pyvm_vm, status_of, PYVM_MISUSE, PYVM_OK};
use crate::values::{array, text, HostData};
use pyvm::embed::{Error, Options, Result, Stream, Vm};
use pyvm::ImportMode;
use std::ffi::{c_char, c_void, CString};
use std::mem::ManuallyDrop;

/// Receives UTF-8 that a script has written to `sys.stdout` (stream 1) or `sys.stderr` (2). It is not terminated.
pub type pyvm_output = Option<unsafe extern "C" fn(stream: i32, text: *const c_char, size: usize, data: *mut c_void)>;

/// Returns the source at a path such as "enemies/boss.py" and sets `*size`, or returns null if there is no such file.
/// The source is copied as soon as this returns.
pub type pyvm_read_source =
    Option<unsafe extern "C" fn(path: *const c_char, size: *mut usize, data: *mut c_void) -> *const c_char>;

/// Eager, or adaptive for a bundle that carries a trace.
pub const PYVM_IMPORTS_DEFAULT: i32 = 0;
pub const PYVM_IMPORTS_EAGER: i32 = 1;
pub const PYVM_IMPORTS_ADAPTIVE: i32 = 2;
pub const PYVM_IMPORTS_LAZY: i32 = 3;

/// What a VM starts with. Any field may be zero, and all are copied. A list of strings ends with a null pointer.
/// The callbacks may run on a thread that a script has started, and cannot use the VM.
#[repr(C)]
pub struct pyvm_options {
    /// The folders to import from.
    pub search_path: *const *const c_char,
    /// `sys.argv`
    pub argv: *const *const c_char,
    /// `sys.executable`: the Python that scripts may start.
    pub executable: *const c_char,
    /// The modules of the standard library that scripts may import, with their submodules. Null allows all.
    pub allowed_modules: *const *const c_char,
    /// Without this, what scripts print is dropped.
    pub output: pyvm_output,
    /// Is asked for each module before any folder is searched.
    pub read_source: pyvm_read_source,
    /// Is passed to the callbacks.
    pub data: *mut c_void,
    /// Whether Ctrl-C raises `KeyboardInterrupt`, and scripts may set signal handlers and fork. One VM at a time can.
    pub handles_signals: bool,
    /// When modules' bodies run: one of `PYVM_IMPORTS_`.
    pub import_mode: i32,
    /// A trace of imports to go by, from `pyvm_import_trace` or `--record-imports`. One of no use is ignored.
    pub import_trace: *const u8,
    pub import_trace_size: usize,
    /// Whether to record the modules that the trace does not know.
    pub records_imports: bool,
}

unsafe fn texts<T: From<String>>(list: *const *const c_char) -> Result<Option<Vec<T>>> {
    let items = (0..).map(|index| *list.add(index)).take_while(|item| !item.is_null());
    (!list.is_null()).then(|| items.map(|item| Ok(text(item)?.to_owned().into())).collect()).transpose()
}

unsafe fn translate(given: &pyvm_options) -> Result<Options> {
    let (mut options, data) = (Options::default(), HostData::new(given.data));
    options.config.search_path = texts(given.search_path)?.unwrap_or_default();
    options.config.argv = texts(given.argv)?.unwrap_or(options.config.argv);
    if !given.executable.is_null() {
        options.executable = text(given.executable)?.into();
    }
    options.allowed_modules = texts(given.allowed_modules)?;
    options.handles_signals = given.handles_signals;
    let imports = &mut options.config.imports;
    imports.mode = match given.import_mode {
        PYVM_IMPORTS_DEFAULT => None,
        PYVM_IMPORTS_EAGER => Some(ImportMode::Eager),
        PYVM_IMPORTS_ADAPTIVE => Some(ImportMode::Adaptive),
        PYVM_IMPORTS_LAZY => Some(ImportMode::Lazy),
        other => return Err(Error::misuse(format!("{other} is not an import mode"))),
    };
    imports.records = given.records_imports;
    if !given.import_trace.is_null() {
        imports.trace = Some(array(given.import_trace, given.import_trace_size)?.to_vec());
    }
    if let Some(output) = given.output {
        options.output = Some(Box::new(move |stream, text| {
            output(if stream == Stream::Output { 1 } else { 2 }, text.as_ptr().cast(), text.len(), data.get())
        }));
    }
    if let Some(read) = given.read_source {
        options.read_source = Some(Box::new(move |path| {
            let (path, mut size) = (CString::new(path).ok()?, 0);
            let source = read(path.as_ptr(), &mut size, data.get());
            (!source.is_null()).then(|| std::slice::from_raw_parts(source.cast(), size).to_vec())
        }));
    }
    Ok(options)
}

/// Makes a VM. `options` may be null. It reads no environment variable.
#[no_mangle]
pub unsafe extern "C" fn pyvm_create(options: *const pyvm_options, vm: *mut *mut pyvm_vm) -> pyvm_status {
    if vm.is_null() {
        return PYVM_MISUSE;
    }
    vm.write(std::ptr::null_mut());
    match options.as_ref().map_or_else(|| Ok(Options::default()), |options| translate(options)).and_then(Vm::new) {
        Ok(made) => vm.write(Box::into_raw(Box::new(pyvm_vm::new(made)))),
        Err(error) => return status_of(&error),
    }
    PYVM_OK
}

/// Waits for the scripts' threads, runs their exit functions and finalizers, and frees everything. Handles need not be
/// released first. A VM whose scripts have left daemon threads running is stopped, but stays in memory.
#[no_mangle]
pub unsafe extern "C" fn pyvm_destroy(vm: *mut pyvm_vm) -> pyvm_status {
    let is_idle = |vm: &Vm| if vm.is_in_callback() { Err(Error::misuse("the VM is running")) } else { Ok(()) };
    let status = attempt(vm, is_idle);
    if status == PYVM_OK {
        // Finalizers can still call the host, which uses this pointer.
        drop(ManuallyDrop::into_inner((&raw const (*vm).vm).read()));
        drop(Box::from_raw(vm));
    }
    status
}
