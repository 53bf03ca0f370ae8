//! Shared libraries and their symbols.

use crate::place::Place;
use pyvm_vm::paths;
use pyvm_vm::prelude::*;
use std::ffi::{CStr, CString, c_int, c_void};

/// Raises `class` with the loader's latest complaint.
fn loader_error(thread: &mut Thread, class: &Type, fallback: &str) -> Raised {
    // SAFETY: the result is null or a C string, which is copied at once.
    let message = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_bytes().to_vec()) };
    match paths::decode(thread, message.as_deref().unwrap_or(fallback.as_bytes())) {
        Ok(message) => thread.raise_call(class, &[message.into()]),
        Err(raised) => raised,
    }
}

fn find(thread: &mut Thread, handle: Place, name: &Value, error: &Type) -> PyResult<Place> {
    let name = match (name.downcast::<Bytes>(), name.downcast::<Str>()) {
        (Some(bytes), _) => bytes.to_vec(),
        (_, Some(text)) => text.to_utf8(thread)?.as_bytes().to_vec(),
        _ => bail!(thread, TypeError, "function name must be string, bytes object or integer"),
    };
    let name = CString::new(name).map_err(|_| raise!(thread, ValueError, "embedded null character"))?;
    // SAFETY: the program vouches for the handle. The first call clears any old complaint.
    let address = Place::of(unsafe {
        libc::dlerror();
        libc::dlsym(handle.pointer(), name.as_ptr())
    });
    let name = name.to_string_lossy();
    match () {
        () if !address.is_null() => Ok(address),
        () if (name.starts_with("Py") || name.starts_with("_Py")) && handle == open(None, libc::RTLD_LAZY) => {
            Err(thread.raise(error, format_args!("pyvm does not have CPython's C API, so there is no symbol '{name}'")))
        }
        () => {
            let kind = if error.is::<exc::AttributeError>() { "function" } else { "symbol" };
            Err(loader_error(thread, error, &format!("{kind} '{name}' not found")))
        }
    }
}

fn open(name: Option<&CStr>, mode: i32) -> Place {
    // SAFETY: the name is null or a C string. The program vouches for the library.
    Place::of(unsafe { libc::dlopen(name.map_or(std::ptr::null(), CStr::as_ptr), mode) })
}

/// The address of `name` in `library`, which has a `_handle`. If there is none, `error` is raised.
pub fn symbol(thread: &mut Thread, library: &Value, name: &Value, error: &Type) -> PyResult<Place> {
    audit!(thread, "ctypes.dlsym", library, name);
    let handle = ops::get_attr(thread, library, name!(thread, "_handle"))?;
    if handle.as_int().is_none() {
        bail!(thread, TypeError, "the _handle attribute of the DLL object must be an integer");
    }
    let handle = handle.to(thread)?;
    find(thread, handle, name, error)
}

pub struct Library;

#[functions("_ctypes")]
impl Library {
    /// Load a shared library, or with None the program itself, and return its handle.
    fn dlopen(thread: &mut Thread, name: &Value, #[default(0)] mode: i32) -> PyResult<Place> {
        let path = if name.is_none() { None } else { Some(paths::encode(thread, name)?) };
        audit!(thread, "ctypes.dlopen", name);
        let handle = open(path.as_deref(), mode | libc::RTLD_NOW);
        if handle.is_null() { Err(loader_error(thread, exc::OSError::class(), "dlopen() error")) } else { Ok(handle) }
    }

    /// Give up a handle from dlopen().
    fn dlclose(thread: &mut Thread, handle: Place) -> PyResult<()> {
        // SAFETY: the program vouches for the handle.
        match unsafe { libc::dlclose(handle.non_null(thread)?.pointer()) } {
            0 => Ok(()),
            _ => Err(loader_error(thread, exc::OSError::class(), "dlclose() error")),
        }
    }

    /// Return the address of a symbol.
    fn dlsym(thread: &mut Thread, handle: Place, name: &Obj<Str>) -> PyResult<Place> {
        audit!(thread, "ctypes.dlsym/handle", handle, name);
        find(thread, handle, name.as_value(), exc::OSError::class())
    }

    /// Return the paths of the loaded libraries.
    fn dllist(thread: &mut Thread) -> PyResult<Vec<Value>> {
        unsafe extern "C" fn note(library: *mut libc::dl_phdr_info, _: usize, names: *mut c_void) -> c_int {
            // SAFETY: the loader passes a valid description, and the list below.
            unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into()) };
            0
        }
        let mut names = Vec::<CString>::new();
        // SAFETY: `note` takes this list.
        unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut names).cast()) };
        names.iter().map(|name| paths::decode(thread, name.to_bytes()).map(Value::from)).collect()
    }
}
