//! C functions that call Python.

use super::abi::{self, FfiType};
use super::prototype::{Prototype, flags};
use super::{CALLER, Caller, reenter, with_errno_swapped};
use crate::access::Typed;
use crate::place::Place;
use crate::scalar::{Scalar, object_at};
use crate::shape::Shape;
use libffi::raw::{self, ffi_cif, ffi_closure};
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Entrance;
use smallvec::SmallVec;
use std::cell::Cell;
use std::ffi::c_void;

/// What libffi's code reads, and what is read before the thread has its turn.
struct Closure {
    interface: ffi_cif,
    types: Vec<FfiType>,
    writable: *mut ffi_closure,
    code: *mut c_void,
    /// The id of the thunk that owns this.
    thunk: Cell<Place>,
    entrance: Entrance,
    uses_errno: bool,
    result_size: usize,
}

impl Drop for Closure {
    fn drop(&mut self) {
        if !self.writable.is_null() {
            // SAFETY: libffi allocated it.
            unsafe { raw::ffi_closure_free(self.writable.cast()) }
        }
    }
}

/// The C function behind a callback, which lasts as long as this does.
#[class(name = "_ctypes.CThunkObject")]
pub struct Thunk {
    callable: Value,
    parameters: Vec<(Obj<Type>, Obj<Shape>)>,
    /// `None` for `void`.
    #[untraced]
    result: Option<Scalar>,
    #[untraced]
    closure: Box<Closure>,
}

impl Thunk {
    pub fn new(thread: &mut Thread, callable: &Value, prototype: &Prototype) -> PyResult<Obj<Thunk>> {
        if prototype.declared_parameters.is_none() {
            bail!(thread, TypeError, "cannot construct instance of this class: no argtypes");
        }
        let result = match prototype.result.as_ref().filter(|class| !class.is_none()).map(Shape::of) {
            None => None,
            Some(Some(shape)) if shape.scalar().is_some() => shape.scalar(),
            Some(_) => bail!(thread, TypeError, "invalid result type for callback function"),
        };
        let (mut parameters, mut types) = (Vec::new(), Vec::new());
        for parameter in &prototype.parameters {
            let Some(shape) = Shape::of(&parameter.class) else {
                let class = ops::repr(thread, &parameter.class)?;
                bail!(thread, TypeError, "cannot build parameter of type {class}");
            };
            types.push(abi::type_of(thread, &shape)?);
            parameters.push((parameter.class.to(thread)?, shape));
        }
        let mut closure = Box::new(Closure {
            interface: abi::interface(thread, &mut types, 0, result.map_or(abi::void(), abi::scalar_type))?,
            types,
            writable: std::ptr::null_mut(),
            code: std::ptr::null_mut(),
            thunk: Cell::default(),
            entrance: thread.entrance(),
            uses_errno: prototype.flags & flags::USES_ERRNO != 0,
            result_size: result.map_or(0, Scalar::size),
        });
        // SAFETY: the box stays where it is, with the types that its interface points to, until the code is freed.
        let is_made = unsafe {
            closure.writable = raw::ffi_closure_alloc(size_of::<ffi_closure>(), &mut closure.code).cast();
            let (writable, code, data) = (closure.writable, closure.code, (&raw mut *closure).cast());
            !writable.is_null()
                && raw::ffi_prep_closure_loc(writable, &mut closure.interface, Some(enter), data, code)
                    == raw::ffi_status_FFI_OK
        };
        if !is_made {
            bail!(thread, MemoryError, "the system gave no executable memory for a callback");
        }
        let thunk = thread.make(Thunk { callable: callable.clone(), parameters, result, closure });
        thunk.closure.thunk.set(Place(thunk.as_value().id() as usize));
        // Were C to call this from within Python, as a signal handler, waiting for a turn would never end.
        if let Caller::Unknown = CALLER.get() {
            CALLER.set(Caller::Running);
        }
        Ok(thunk)
    }

    pub fn address(&self) -> Place {
        Place::of(self.closure.code)
    }

    fn call(&self, thread: &mut Thread, places: &[Place]) -> PyResult {
        let arguments = self.parameters.iter().zip(places).map(|((class, shape), &place)| {
            let place = if shape.is_array() { place.read::<Place>().non_null(thread)? } else { place };
            Typed { class, shape: shape.clone() }.read_copy(thread, place)
        });
        let arguments = arguments.collect::<PyResult<SmallVec<[Value; 6]>>>()?;
        ops::call_slice(thread, &self.callable, &arguments)
    }

    fn give_back(&self, thread: &mut Thread, value: &Value, place: Place) -> PyResult<()> {
        let Some(scalar) = self.result else { return Ok(()) };
        let kept = scalar.store(thread, place, value)?;
        if scalar.is_integer() {
            // libffi takes a whole register.
            place.write(Scalar::native(scalar.code).read_bits(place, scalar.all_bits()));
        }
        if !kept.is_none() {
            // C now points into it, and never says for how long.
            std::mem::forget(kept);
            if scalar.code != b'O' {
                thread.warn::<exc::RuntimeWarning>(1, "memory leak in callback function.")?;
            }
        }
        Ok(())
    }

    fn run(&self, thread: &mut Thread, places: &[Place], result: Place) {
        let (raised, doing) = match self.call(thread, places).map(|value| self.give_back(thread, &value, result)) {
            Ok(Ok(())) => return,
            Ok(Err(raised)) => (raised, "converting result of ctypes callback function"),
            Err(raised) => (raised, "calling ctypes callback function"),
        };
        thread.report_ignored(raised, doing, &self.callable);
    }
}

unsafe extern "C" fn enter(_: *mut ffi_cif, result: *mut c_void, arguments: *mut *mut c_void, closure: *mut c_void) {
    // SAFETY: the program keeps the callback alive until it is called. It may then drop it, so all is copied here.
    let Closure { ref thunk, ref types, entrance, uses_errno, result_size, .. } =
        *unsafe { &*closure.cast::<Closure>() };
    // SAFETY: libffi passes a pointer to each argument.
    let given = || unsafe { std::slice::from_raw_parts(arguments.cast(), types.len()) };
    let places: &[Place] = if types.is_empty() { &[] } else { given() };
    let (thunk, result) = (thunk.get(), Place::of(result));
    result.write_bytes(&[0; 32][..result_size.next_multiple_of(8)]);
    let run = |thread: &mut Thread| {
        if let Some(thunk) = object_at(thread, thunk).ok().as_ref().and_then(Value::exact::<Thunk>) {
            thunk.run(thread, places, result);
        }
    };
    let has_run = with_errno_swapped(uses_errno, || match CALLER.get() {
        Caller::Waiting(_) => reenter(run).is_some(),
        Caller::Running => false,
        Caller::Unknown => {
            CALLER.set(Caller::Running);
            // SAFETY: this thread is not the VM's, and the thunk's being alive means that the VM is.
            let has_run = unsafe { entrance.visit(&run) };
            CALLER.set(Caller::Unknown);
            has_run
        }
    });
    if !has_run {
        const REFUSAL: &str = "pyvm: a ctypes callback was ignored, because Python could not run at that moment\n";
        // SAFETY: the text has this length. This may be a signal handler, which can do little else.
        unsafe { libc::write(libc::STDERR_FILENO, REFUSAL.as_ptr().cast(), REFUSAL.len()) };
    }
}
