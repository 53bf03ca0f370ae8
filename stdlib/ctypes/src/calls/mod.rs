//! Calling a C function.

pub mod abi;
pub mod argument;
pub mod callback;
pub mod outputs;
pub mod prototype;

use crate::ArgumentError;
use crate::access::{Typed, rephrase};
use crate::instance::CData;
use crate::place::Place;
use crate::scalar::{self, Scalar};
use crate::shape::Shape;
use argument::Argument;
use prototype::{Prototype, flags};
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use smallvec::SmallVec;
use std::cell::Cell;
use std::ffi::c_void;

pub const MAX_ARGUMENTS: usize = 1024;

/// What this thread is to the VM, as far as a call from C needs to know.
#[derive(Clone, Copy)]
enum Caller {
    /// It has never called C, so a call from C means that C started it.
    Unknown,
    /// It is waiting for a C function.
    Waiting(*mut Thread),
    Running,
}

thread_local! {
    static CALLER: Cell<Caller> = const { Cell::new(Caller::Unknown) };
    /// What `get_errno` gives.
    static SAVED_ERRNO: Cell<i32> = const { Cell::new(0) };
}

/// What one of this crate's own C functions has raised.
#[derive(Default)]
struct Failure(Field<Option<Obj<BaseException>>>);

/// Runs `action` with the thread's saved `errno` as the real one, and saves the one that it leaves.
#[inline]
fn with_errno_swapped<T>(is_wanted: bool, action: impl FnOnce() -> T) -> T {
    let swap = || is_wanted.then(|| errno::set_errno(errno::Errno(SAVED_ERRNO.replace(errno::errno().0))));
    swap();
    let result = action();
    swap();
    result
}

/// Runs Python for C code that this thread has called. `None` if it has called none.
fn reenter<T>(action: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    let caller @ Caller::Waiting(lent) = CALLER.get() else { return None };
    CALLER.set(Caller::Running);
    // SAFETY: `call` lent the thread, and has not returned.
    let result = unsafe { Thread::reenter(lent, action) };
    CALLER.set(caller);
    Some(result)
}

/// The body of a C function that returns a new reference, or null after raising.
pub fn serve(action: impl FnOnce(&mut Thread) -> PyResult) -> Place {
    let result = reenter(|thread| match action(thread) {
        Ok(result) => Place(std::mem::ManuallyDrop::new(result).id() as usize),
        Err(raised) => {
            thread.local::<Failure>().0.set(Some(thread.take_exception(raised)));
            Place::NULL
        }
    });
    result.unwrap_or_default()
}

#[inline(always)]
fn convert(
    thread: &mut Thread,
    prototype: &Prototype,
    values: &[Value],
    arguments: &mut SmallVec<[Argument; 6]>,
) -> PyResult<()> {
    let (given, needed) = (values.len(), prototype.parameters.len());
    let takes_more = prototype.flags & flags::CDECL != 0 || needed == 0;
    if given < needed || given > needed && !takes_more {
        let (bound, plural) = (if takes_more { "at least " } else { "" }, if needed == 1 { "" } else { "s" });
        bail!(thread, TypeError, "this function takes {bound}{needed} argument{plural} ({given} given)");
    } else if given > MAX_ARGUMENTS {
        let message = format_args!("too many arguments ({given}), maximum is {MAX_ARGUMENTS}");
        return Err(thread.raise(ArgumentError::class(), message));
    }

    for (index, value) in values.iter().enumerate() {
        let argument = match prototype.parameters.get(index) {
            Some(parameter) => parameter.convert(thread, value, index),
            None => Argument::of(thread, value, index),
        };
        let blame = |raised| rephrase(thread, raised, ArgumentError::class(), &format!("argument {}: ", index + 1));
        arguments.push(argument.map_err(blame)?);
    }
    Ok(())
}

pub fn call(thread: &mut Thread, function: Place, prototype: &Prototype, values: &[Value]) -> PyResult {
    let mut arguments = SmallVec::new();
    convert(thread, prototype, values, &mut arguments)?;
    let function = function.non_null(thread)?;
    let class = prototype.result.as_ref().and_then(Value::downcast::<Type>);
    let typed = class.and_then(|class| Some(Typed { class, shape: Shape::of(class.as_value())? }));
    let result_type = match (&typed, &prototype.result) {
        (Some(typed), _) => abi::type_of(thread, &typed.shape)?,
        (_, Some(void)) if void.is_none() => abi::void(),
        _ => abi::scalar_type(Scalar::INT),
    };
    let (mut types, mut places) = (SmallVec::<[_; 6]>::new(), SmallVec::<[*mut c_void; 6]>::new());
    for argument in &arguments {
        types.push(argument.ffi_type);
        places.push(argument.place().pointer());
    }
    let mut interface = abi::interface(thread, &mut types, prototype.parameters.len(), result_type)?;

    let small = Cell::new([0u128; 2]);
    let large = typed.as_ref().filter(|typed| typed.shape.size > size_of_val(&small));
    let large = large.map(|typed| CData::new(thread, typed.class, &typed.shape)).transpose()?;
    let result = large.as_ref().map_or(Place::of(small.as_ptr()), |large| large.start());
    let uses_errno = prototype.flags & flags::USES_ERRNO != 0;
    let mut invoke = |lent| {
        CALLER.set(Caller::Waiting(lent));
        // SAFETY: the program vouches that this is a function of this prototype. The result has room.
        with_errno_swapped(uses_errno, || unsafe {
            let function = std::mem::transmute::<*mut c_void, unsafe extern "C" fn()>(function.pointer());
            libffi::raw::ffi_call(&mut interface, Some(function), result.pointer(), places.as_mut_ptr());
        });
        CALLER.set(Caller::Running);
    };
    if prototype.flags & flags::KEEPS_LOCK != 0 {
        invoke(&raw mut *thread);
        if let Some(error) = thread.local::<Failure>().0.take() {
            return Err(thread.restore(error));
        }
    } else {
        // SAFETY: the call touches no value, and uses the thread only through `reenter`.
        unsafe { thread.lend(invoke) };
    }

    let result = match (large, typed, &prototype.result) {
        (Some(large), ..) => large.into(),
        (_, Some(typed), _) => typed.read_copy(thread, result).inspect(|object| {
            if typed.shape.plain().is_some_and(|scalar| scalar.code == b'O') {
                scalar::release(object);
            }
        })?,
        (.., Some(void)) if void.is_none() => return Ok(Value::default()),
        (.., Some(wrap)) => ops::call(thread, wrap, [&Value::from_i32(result.read())])?,
        _ => Value::from_i32(result.read()),
    };
    match &prototype.result_check {
        Some(check) => ops::call(thread, check, [&result]),
        None => Ok(result),
    }
}

pub struct Calls;

#[functions("_ctypes")]
impl Calls {
    /// Return the errno that this thread's last call of a use_errno function left.
    fn get_errno(thread: &mut Thread) -> PyResult<i32> {
        audit!(thread, "ctypes.get_errno");
        Ok(SAVED_ERRNO.get())
    }

    /// Set the errno that this thread's next call of a use_errno function starts with, and return the old one.
    fn set_errno(thread: &mut Thread, errno: i32) -> PyResult<i32> {
        audit!(thread, "ctypes.set_errno", errno);
        Ok(SAVED_ERRNO.replace(errno))
    }

    /// Call the function at an address, which returns an int.
    fn call_function(thread: &mut Thread, function: Place, arguments: &Obj<Tuple>) -> PyResult {
        audit!(thread, "ctypes.call_function", function, arguments);
        call(thread, function, &Prototype::new(flags::CDECL), arguments)
    }

    /// The same as call_function().
    fn call_cdeclfunction(thread: &mut Thread, function: Place, arguments: &Obj<Tuple>) -> PyResult {
        Calls::call_function(thread, function, arguments)
    }
}
