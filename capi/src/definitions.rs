//! The modules, functions and classes that a host gives its scripts.

use crate::status::{attempt, produce, put, pyvm_status, pyvm_vm, PYVM_OK};
use crate::values::{null_pointer, pyvm_value, text, HostData};
use pyvm::embed::{Error, Number, Result, Value, Vm};
use std::ffi::{c_char, c_void};

/// A host's function. `args` has a value for each parameter of its signature, and `*result` starts as None. To raise an
/// exception, it returns the status of `pyvm_raise` or of another call that has failed. The handles that it is given or
/// makes are released when it returns, other than those from `pyvm_keep`. It must not throw or jump out.
pub type pyvm_function = Option<
    unsafe extern "C" fn(
        vm: *mut pyvm_vm,
        args: *const pyvm_value,
        result: *mut pyvm_value,
        data: *mut c_void,
    ) -> pyvm_status,
>;

/// A host's function that only computes a float from floats. It cannot use the VM.
pub type pyvm_number_function = Option<unsafe extern "C" fn(args: *const f64, data: *mut c_void) -> f64>;

/// Ends an instance's data, once: when the instance is freed or invalidated, or the VM is destroyed. It may run on a
/// thread that a script has started. Of the VM's functions it may call only `pyvm_release`.
pub type pyvm_destructor = Option<unsafe extern "C" fn(contents: *mut c_void, data: *mut c_void)>;

/// A field that is a `float`.
pub const PYVM_FIELD_FLOAT: u32 = 0;
/// A field that is a `double`.
pub const PYVM_FIELD_DOUBLE: u32 = 1;
pub const PYVM_FIELD_INT32: u32 = 2;
pub const PYVM_FIELD_UINT32: u32 = 3;
pub const PYVM_FIELD_INT64: u32 = 4;
pub const PYVM_FIELD_UINT8: u32 = 5;
pub const PYVM_FIELD_BOOL: u32 = 6;
/// Added to a field's type, if scripts may only read it.
pub const PYVM_FIELD_READ_ONLY: u32 = 256;

fn number_of(field_type: u32) -> Result<Number> {
    Ok(match field_type & !PYVM_FIELD_READ_ONLY {
        PYVM_FIELD_FLOAT => Number::F32,
        PYVM_FIELD_DOUBLE => Number::F64,
        PYVM_FIELD_INT32 => Number::I32,
        PYVM_FIELD_UINT32 => Number::U32,
        PYVM_FIELD_INT64 => Number::I64,
        PYVM_FIELD_UINT8 => Number::U8,
        PYVM_FIELD_BOOL => Number::Bool,
        _ => return Err(Error::misuse("the field is of no known type")),
    })
}

#[cold]
fn failure(host: &pyvm_vm) -> Error {
    host.error.take().unwrap_or_else(|| Error::misuse("a host function failed without saying why"))
}

unsafe fn closure(
    host: *mut pyvm_vm,
    function: pyvm_function,
    data: *mut c_void,
) -> Result<impl Fn(&Vm, &[Value]) -> Result> {
    let function = function.ok_or_else(null_pointer)?;
    Ok(
        #[inline(always)]
        move |_: &Vm, args: &[Value]| {
            let mut result = pyvm_value::of(Value::None);
            match function(host, args.as_ptr().cast(), &mut result, data) {
                PYVM_OK => result.get(),
                _ => Err(failure(&*host)),
            }
        },
    )
}

/// Makes an empty module that scripts can import. The package of a dotted name must have been made before.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_module(
    vm: *mut pyvm_vm,
    name: *const c_char,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.module(text(name)?))
}

/// Sets an attribute of a module or a host class, and lists it in the stubs.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_constant(
    vm: *mut pyvm_vm,
    owner: pyvm_value,
    name: *const c_char,
    value: pyvm_value,
) -> pyvm_status {
    attempt(vm, |vm| vm.constant(owner.get()?, text(name)?, value.get()?))
}

/// Defines a function in a module or a host class. `signature` is as in a stub, such as
/// "spawn(kind: str, x: float = 0.0) -> int", and any further lines are its documentation. In a class, it is a method
/// if its first parameter is `self`, and may be an operator's such as `__add__`. An argument that is declared a
/// `float`, an `int` or a `bool` arrives as that kind. A `str`, or a host class that the module already has, is checked.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_function(
    vm: *mut pyvm_vm,
    owner: pyvm_value,
    signature: *const c_char,
    function: pyvm_function,
    data: *mut c_void,
) -> pyvm_status {
    attempt(vm, |inner| inner.function(owner.get()?, text(signature)?, closure(vm, function, data)?))
}

/// As `pyvm_add_function`, for one whose parameters are all declared `float`, which is quicker to call.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_number_function(
    vm: *mut pyvm_vm,
    owner: pyvm_value,
    signature: *const c_char,
    function: pyvm_number_function,
    data: *mut c_void,
) -> pyvm_status {
    attempt(vm, |vm| {
        let function = function.ok_or_else(null_pointer)?;
        vm.number_function(owner.get()?, text(signature)?, move |args| function(args.as_ptr(), data))
    })
}

/// Defines a class whose instances each hold `size` bytes inline, aligned to 8, which start as zeros. `heading` is its
/// name, and any further lines are its documentation. Scripts can derive from it, and can call it once it has an
/// `__init__`. `destructor` may be null.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_class(
    vm: *mut pyvm_vm,
    module: pyvm_value,
    heading: *const c_char,
    size: usize,
    destructor: pyvm_destructor,
    data: *mut c_void,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| {
        let data = HostData::new(data);
        let destroy =
            destructor.map(|destroy| Box::new(move |contents: *mut u8| destroy(contents.cast(), data.get())) as _);
        vm.raw_class(module.get()?, text(heading)?, size, destroy)
    })
}

/// Makes the number at `offset` in a class's data an attribute, which scripts read and write with no call.
/// `field_type` is one of the `PYVM_FIELD_` constants.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_field(
    vm: *mut pyvm_vm,
    r#type: pyvm_value,
    name: *const c_char,
    field_type: u32,
    offset: usize,
) -> pyvm_status {
    attempt(vm, |vm| {
        vm.raw_field(r#type.get()?, text(name)?, number_of(field_type)?, offset, field_type & PYVM_FIELD_READ_ONLY == 0)
    })
}

/// Defines a computed attribute of a host class. `declaration` is like "length: float", and any further lines are its
/// documentation. `getter` is passed the instance. `setter`, which may be null, is also passed the new value.
#[no_mangle]
pub unsafe extern "C" fn pyvm_add_property(
    vm: *mut pyvm_vm,
    r#type: pyvm_value,
    declaration: *const c_char,
    getter: pyvm_function,
    setter: pyvm_function,
    data: *mut c_void,
) -> pyvm_status {
    attempt(vm, |inner| {
        let set = closure(vm, setter, data).ok().map(|set| Box::new(set) as _);
        inner.property(r#type.get()?, text(declaration)?, closure(vm, getter, data)?, set)
    })
}

/// Makes an instance of a host class, or of a script's subclass of one, and gives the address of its data. No
/// `__init__` runs.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_instance(
    vm: *mut pyvm_vm,
    r#type: pyvm_value,
    contents: *mut *mut c_void,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| {
        let (instance, address) = vm.raw_instance(r#type.get()?)?;
        put(contents, address.cast());
        Ok(instance)
    })
}

/// Gives the address of the data in an instance of `type`. It is valid while the instance lives and is not invalidated.
#[no_mangle]
pub unsafe extern "C" fn pyvm_contents_of(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    r#type: pyvm_value,
    contents: *mut *mut c_void,
) -> pyvm_status {
    attempt(vm, |vm| vm.data_address(object.get()?, r#type.get()?).map(|address| put(contents, address.cast())))
}

/// Destroys an instance's data now, as when its entity dies. Scripts that still have it get a `ReferenceError` from
/// its fields and methods.
#[no_mangle]
pub unsafe extern "C" fn pyvm_invalidate(vm: *mut pyvm_vm, object: pyvm_value) -> pyvm_status {
    attempt(vm, |vm| vm.invalidate(object.get()?))
}

/// The result is the text of a `.pyi` file for what the host has defined in a module.
#[no_mangle]
pub unsafe extern "C" fn pyvm_stub(vm: *mut pyvm_vm, module: *const c_char, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.string(&vm.stub(text(module)?)?))
}
