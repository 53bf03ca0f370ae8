//! Running code, and using its objects.

use crate::status::{attempt, produce, put, pyvm_status, pyvm_vm};
use crate::values::{array, decode, pyvm_value, text, values};
use pyvm::embed::Result;
use std::ffi::{c_char, c_void};

/// A keyword argument.
#[repr(C)]
pub struct pyvm_keyword {
    pub name: *const c_char,
    pub value: pyvm_value,
}

/// Runs statements in `__main__`. The result is that module. `filename` is for tracebacks.
#[no_mangle]
pub unsafe extern "C" fn pyvm_run(
    vm: *mut pyvm_vm,
    source: *const c_char,
    filename: *const c_char,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.run(text(source)?, text(filename)?))
}

/// Evaluates an expression in `__main__`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_eval(
    vm: *mut pyvm_vm,
    expression: *const c_char,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.eval(text(expression)?))
}

/// Makes the modules in a bundle from `pyvm --bundle` importable. The result is the name of its main one, which is
/// not yet run. The bundle is copied.
#[no_mangle]
pub unsafe extern "C" fn pyvm_load_bundle(
    vm: *mut pyvm_vm,
    bundle: *const c_void,
    size: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.load_bundle(array(bundle.cast(), size)?))
}

/// Loads a bundle, and runs its main module as `__main__`, which is the result.
#[no_mangle]
pub unsafe extern "C" fn pyvm_run_bundle(
    vm: *mut pyvm_vm,
    bundle: *const c_void,
    size: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.run_bundle(array(bundle.cast(), size)?))
}

/// Imports a module by its full name.
#[no_mangle]
pub unsafe extern "C" fn pyvm_import(vm: *mut pyvm_vm, module: *const c_char, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.import(text(module)?))
}

/// `callable(*args)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_call(
    vm: *mut pyvm_vm,
    callable: pyvm_value,
    args: *const pyvm_value,
    count: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    let (Some(host), Ok(known), Ok(args)) = (vm.as_ref(), callable.get(), values(args, count)) else {
        return produce(vm, result, |_| values(args, count).and(callable.get()));
    };
    host.vm.call_then(
        known,
        args,
        #[inline(always)]
        move |outcome| {
            produce(
                vm,
                result,
                #[inline(always)]
                |_| outcome,
            )
        },
    )
}

/// `callable(*args, **keywords)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_call_with(
    vm: *mut pyvm_vm,
    callable: pyvm_value,
    args: *const pyvm_value,
    count: usize,
    keywords: *const pyvm_keyword,
    keyword_count: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| {
        let keywords =
            array(keywords, keyword_count)?.iter().map(|keyword| Ok((text(keyword.name)?, keyword.value.get()?)));
        vm.call_with(callable.get()?, values(args, count)?, &keywords.collect::<Result<Vec<_>>>()?)
    })
}

/// `object.name(*args)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_call_method(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    name: *const c_char,
    args: *const pyvm_value,
    count: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.call_method(object.get()?, text(name)?, values(args, count)?))
}

/// `object.name`
#[no_mangle]
pub unsafe extern "C" fn pyvm_get(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    name: *const c_char,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.get(object.get()?, text(name)?))
}

/// `object.name = value`
#[no_mangle]
pub unsafe extern "C" fn pyvm_set(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    name: *const c_char,
    value: pyvm_value,
) -> pyvm_status {
    attempt(vm, |vm| vm.set(object.get()?, text(name)?, value.get()?))
}

/// `container[key]`
#[no_mangle]
pub unsafe extern "C" fn pyvm_get_item(
    vm: *mut pyvm_vm,
    container: pyvm_value,
    key: pyvm_value,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.get_item(container.get()?, key.get()?))
}

/// `container[key] = value`
#[no_mangle]
pub unsafe extern "C" fn pyvm_set_item(
    vm: *mut pyvm_vm,
    container: pyvm_value,
    key: pyvm_value,
    value: pyvm_value,
) -> pyvm_status {
    attempt(vm, |vm| vm.set_item(container.get()?, key.get()?, value.get()?))
}

/// `len(container)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_length(vm: *mut pyvm_vm, container: pyvm_value, length: *mut usize) -> pyvm_status {
    attempt(vm, |vm| vm.len(container.get()?).map(|found| put(length, found)))
}

/// `iter(iterable)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_iter(vm: *mut pyvm_vm, iterable: pyvm_value, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.iter(iterable.get()?))
}

/// `next(iterator)`. At the end, or after a failure, `*has_item` is false.
#[no_mangle]
pub unsafe extern "C" fn pyvm_next(
    vm: *mut pyvm_vm,
    iterator: pyvm_value,
    has_item: *mut bool,
    result: *mut pyvm_value,
) -> pyvm_status {
    put(has_item, false);
    produce(vm, result, |vm| {
        let item = vm.next(iterator.get()?)?;
        put(has_item, item.is_some());
        Ok(item.unwrap_or(pyvm::embed::Value::None))
    })
}

/// `isinstance(object, type)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_is_instance(
    vm: *mut pyvm_vm,
    object: pyvm_value,
    r#type: pyvm_value,
    answer: *mut bool,
) -> pyvm_status {
    attempt(vm, |vm| vm.is_instance(object.get()?, r#type.get()?).map(|found| put(answer, found)))
}

/// Lets go of a value's object, if it has one. A destructor may call this.
#[no_mangle]
pub unsafe extern "C" fn pyvm_release(vm: *mut pyvm_vm, value: pyvm_value) -> pyvm_status {
    attempt(vm, |vm| vm.release(value.get()?))
}

/// Makes another handle for the same object, which outlasts the host function that it is made in.
#[no_mangle]
pub unsafe extern "C" fn pyvm_keep(vm: *mut pyvm_vm, value: pyvm_value, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.keep(value.get()?))
}

/// Makes a `str` of `size` bytes of UTF-8.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_string(
    vm: *mut pyvm_vm,
    utf8: *const c_char,
    size: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.string(decode(array(utf8.cast(), size)?)?))
}

/// Makes a `bytes`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_bytes(
    vm: *mut pyvm_vm,
    bytes: *const c_void,
    size: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.bytes(array(bytes.cast(), size)?))
}

/// Makes a `list`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_list(
    vm: *mut pyvm_vm,
    items: *const pyvm_value,
    count: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.list(values(items, count)?))
}

/// Makes a `tuple`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_tuple(
    vm: *mut pyvm_vm,
    items: *const pyvm_value,
    count: usize,
    result: *mut pyvm_value,
) -> pyvm_status {
    produce(vm, result, |vm| vm.tuple(values(items, count)?))
}

/// Makes an empty `dict`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_new_dict(vm: *mut pyvm_vm, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.dict())
}

/// `str(value)`
#[no_mangle]
pub unsafe extern "C" fn pyvm_str(vm: *mut pyvm_vm, value: pyvm_value, result: *mut pyvm_value) -> pyvm_status {
    produce(vm, result, |vm| vm.str(value.get()?))
}

/// Gives the truth of any value.
#[no_mangle]
pub unsafe extern "C" fn pyvm_to_bool(vm: *mut pyvm_vm, value: pyvm_value, truth: *mut bool) -> pyvm_status {
    attempt(vm, |vm| vm.to_bool(value.get()?).map(|found| put(truth, found)))
}

/// Gives the value of an `int`, or of anything with `__index__`.
#[no_mangle]
pub unsafe extern "C" fn pyvm_to_int(vm: *mut pyvm_vm, value: pyvm_value, number: *mut i64) -> pyvm_status {
    attempt(vm, |vm| vm.to_int(value.get()?).map(|found| put(number, found)))
}

/// Gives the value of any real number.
#[no_mangle]
pub unsafe extern "C" fn pyvm_to_float(vm: *mut pyvm_vm, value: pyvm_value, number: *mut f64) -> pyvm_status {
    attempt(vm, |vm| vm.to_float(value.get()?).map(|found| put(number, found)))
}
