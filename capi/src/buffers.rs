//! Text and memory that the host and scripts both reach.

use crate::status::{attempt, produce, put, pyvm_status, pyvm_vm};
use crate::values::{array, pyvm_value, HostData};
use std::ffi::{c_char, c_void};

/// Is told that no script can reach shared memory any more. Of the VM's functions it may call only `pyvm_release`.
pub type pyvm_unshared = Option<unsafe extern "C" fn(memory: *mut c_void, data: *mut c_void)>;

/// Gives the UTF-8 of a `str`, followed by a zero byte. It stays valid until the handle is released.
#[no_mangle]
pub unsafe extern "C" fn pyvm_to_string(
    vm: *mut pyvm_vm,
    string: pyvm_value,
    utf8: *mut *const c_char,
    size: *mut usize,
) -> pyvm_status {
    attempt(vm, |vm| {
        let text = vm.text_address(string.get()?)?;
        put(utf8, text.cast());
        put(size, text.len());
        Ok(())
    })
}

/// Gives the memory of a contiguous bytes-like object, without a copy. It stays in place, and so the object cannot be
/// resized, until the handle is released.
#[no_mangle]
pub unsafe extern "C" fn pyvm_to_memory(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    memory: *mut *mut c_void,
    size: *mut usize,
    is_writable: *mut bool,
) -> pyvm_status {
    attempt(vm, |vm| {
        let (bytes, may_write) = vm.memory_address(object.get()?)?;
        put(memory, bytes.cast());
        put(size, bytes.len());
        put(is_writable, may_write);
        Ok(())
    })
}

/// Makes a `memoryview` of `size` bytes of the host's memory, without a copy. `format` is that of its items in the
/// `struct` module, such as 'f' or 'B'. The memory must stay valid until `unshared`, which may be null, is called.
#[no_mangle]
pub unsafe extern "C" fn pyvm_share(
    vm: *mut pyvm_vm,
    memory: *mut c_void,
    size: usize,
    format: c_char,
    is_writable: bool,
    unshared: pyvm_unshared,
    data: *mut c_void,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| {
        array(memory.cast::<u8>(), size)?;
        let (bytes, memory, data) =
            (std::ptr::slice_from_raw_parts_mut(memory.cast(), size), HostData::new(memory), HostData::new(data));
        let release = move || unshared.map_or((), |unshared| unshared(memory.get(), data.get()));
        vm.share_raw(bytes, format as u8, is_writable, Box::new(release))
    })
}

/// Takes shared memory back, so that using its view raises `ValueError`. If a script has made views of its own, such
/// as slices, this fails with `BufferError` and changes nothing.
#[no_mangle]
pub unsafe extern "C" fn pyvm_unshare(vm: *mut pyvm_vm, view: pyvm_value) -> pyvm_status {
    attempt(vm, |vm| vm.unshare(view.get()?))
}
