//! Reporting how a call went.

use crate::values::{pyvm_value, text};
use pyvm::embed::{Error, ErrorKind, Result, Value, Vm};
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, CString};
use std::mem::ManuallyDrop;

/// `PYVM_OK`, or why a call failed. `pyvm_last_error` has the details.
pub type pyvm_status = i32;

pub const PYVM_OK: pyvm_status = 0;
/// A Python exception, `SystemExit` included.
pub const PYVM_EXCEPTION: pyvm_status = 1;
/// A null pointer, a handle that is released or is another VM's, or a call that is not allowed just then.
pub const PYVM_MISUSE: pyvm_status = 2;
pub const PYVM_INTERRUPTED: pyvm_status = 3;
pub const PYVM_TIME_LIMIT: pyvm_status = 4;
pub const PYVM_MEMORY_LIMIT: pyvm_status = 5;
/// pyvm itself has failed. The VM refuses every later call.
pub const PYVM_PANIC: pyvm_status = 6;

/// What went wrong. No pointer is null.
#[repr(C)]
pub struct pyvm_error {
    /// The exception's class, after its module unless that is `builtins`.
    pub type_name: *const c_char,
    pub message: *const c_char,
    /// The file, line and function of each call, and then the class and the message.
    pub traceback: *const c_char,
}

/// A virtual machine, with its own objects and modules.
pub struct pyvm_vm {
    pub(crate) vm: ManuallyDrop<Vm>,
    /// The last failure, until a host function passes it on.
    pub(crate) error: Cell<Option<Error>>,
    shown: RefCell<[CString; 3]>,
}

pub(crate) fn status_of(error: &Error) -> pyvm_status {
    match error.kind() {
        ErrorKind::Exception => PYVM_EXCEPTION,
        ErrorKind::Misuse => PYVM_MISUSE,
        ErrorKind::Interrupted => PYVM_INTERRUPTED,
        ErrorKind::TimeLimit => PYVM_TIME_LIMIT,
        ErrorKind::MemoryLimit => PYVM_MEMORY_LIMIT,
        ErrorKind::Panic => PYVM_PANIC,
    }
}

impl pyvm_vm {
    pub(crate) fn new(vm: Vm) -> pyvm_vm {
        pyvm_vm { vm: ManuallyDrop::new(vm), error: Cell::new(None), shown: RefCell::default() }
    }

    #[cold]
    fn fail(&self, error: Error) -> pyvm_status {
        let (status, texts) = (status_of(&error), [error.class(), error.message(), error.traceback()]);
        self.shown.replace(texts.map(|text| CString::new(text.replace('\0', "\\x00")).unwrap_or_default()));
        self.error.set(Some(error));
        status
    }
}

#[inline(always)]
pub(crate) unsafe fn attempt(vm: *mut pyvm_vm, action: impl FnOnce(&Vm) -> Result<()>) -> pyvm_status {
    match vm.as_ref() {
        Some(host) => action(&host.vm).map_or_else(|error| host.fail(error), |()| PYVM_OK),
        None => PYVM_MISUSE,
    }
}

/// Writes a result, if the host has given it a place.
#[inline(always)]
pub(crate) unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        place.write(value);
    }
}

/// As [`attempt`], for an action that makes a value.
#[inline(always)]
pub(crate) unsafe fn produce(
    vm: *mut pyvm_vm,
    result: *mut pyvm_value,
    action: impl FnOnce(&Vm) -> Result,
) -> pyvm_status {
    let status = attempt(
        vm,
        #[inline(always)]
        |vm| {
            let value = action(vm)?;
            if result.is_null() {
                return vm.release(value);
            }
            result.write(pyvm_value::of(value));
            Ok(())
        },
    );
    if status != PYVM_OK {
        put(result, pyvm_value::of(Value::None));
    }
    status
}

/// Describes the last call that failed. The text stays valid until another one does.
#[no_mangle]
pub unsafe extern "C" fn pyvm_last_error(vm: *const pyvm_vm) -> pyvm_error {
    let absent = [<&std::ffi::CStr>::default().as_ptr(); 3];
    let [type_name, message, traceback] =
        vm.as_ref().map_or(absent, |host| host.shown.borrow().each_ref().map(|text| text.as_ptr()));
    pyvm_error { type_name, message, traceback }
}

/// Makes the status for a host function to return, so as to raise a built-in exception such as "ValueError", or one
/// in a loaded module such as "game.Defeat".
#[no_mangle]
pub unsafe extern "C" fn pyvm_raise(vm: *mut pyvm_vm, type_name: *const c_char, message: *const c_char) -> pyvm_status {
    attempt(vm, |_| Err(Error::new(text(type_name)?, text(message)?)))
}
