//! A host's functions: native ones whose hidden first argument says which closure to run.
#![allow(unsafe_code)]

use crate::native::{Home, Native, NativeFn, NativeInfo, NativeKind};
use crate::prelude::*;
use crate::types::BoundMethod;
use std::any::Any;
use std::cell::RefCell;
use std::ptr;

#[class(name = "host_function", payload = Native, weakrefs, groups = [attributes])]
pub struct HostFunction;

/// As a Python function in a class does, it takes the instance as its first argument.
#[class(name = "host_method", payload = Native, weakrefs, groups = [attributes])]
pub struct HostMethod;

pub struct Description<'a> {
    pub module: &'a str,
    pub name: &'a str,
    /// What `inspect` shows, in parentheses.
    pub signature: &'a str,
    pub doc: &'a str,
    pub is_method: bool,
    /// For a function from at most four floats to a float: how many, and how to call it with them in registers.
    pub direct: Option<(usize, Direct)>,
}

/// Is given the closure's address, and zeros for the floats that it does not take. It runs no Python. `None` has the
/// function called in the usual way.
pub type Direct = unsafe fn(*const (), &Thread, f64, f64, f64, f64) -> Option<f64>;

#[repr(C)]
struct Closure<T> {
    direct: Option<(usize, Direct)>,
    value: T,
}

/// What the VM's host functions borrow. They are never freed before it is.
#[derive(Default)]
struct Kept(RefCell<Vec<Box<dyn Any>>>);

fn keep<T: 'static>(thread: &Thread, value: T) -> &'static T {
    let mut kept = thread.state::<Kept>().0.borrow_mut();
    kept.push(Box::new(value));
    let value: *const T = kept.last().and_then(|last| last.downcast_ref()).expect("it was just added");
    // SAFETY: the box lives as long as the VM.
    unsafe { &*value }
}

impl HostFunction {
    /// A callable that runs `function`, which passes its arguments to [`split`](Self::split) to find `closure`.
    pub fn create<T: 'static>(thread: &Thread, description: Description, function: NativeFn, closure: T) -> Value {
        let Description { module, name, signature, doc, is_method, direct } = description;
        let [module, name, details] = keep(thread, [module.into(), name.into(), format!("\n{signature}\n{doc}")]);
        let info = NativeInfo {
            name,
            details,
            home: Home::Module(module),
            kind: NativeKind::Function,
            next: None,
            positional_only: 0,
            positional: 0,
            has_rest: true,
            is_member: false,
            required: 0,
        };
        // As an int, the address costs a call no counting.
        let address = thread.value(ptr::from_ref(keep(thread, Closure { direct, value: closure })).expose_provenance());
        let class = if is_method { HostMethod::class() } else { HostFunction::class() };
        let callable =
            Value::from(thread.make_as(class, Native { function, receiver: Some(address), info: keep(thread, info) }));
        // Like a built-in function it is immortal, so an instruction can know it by its address.
        callable.header().inspect(|header| header.count.set(-1));
        callable
    }

    /// The closure's address, and the direct way to call it, if it has one.
    ///
    /// # Safety
    /// `function` is a host function.
    #[inline(always)]
    pub unsafe fn direct(function: &Value) -> (*const (), Option<(usize, Direct)>) {
        // SAFETY: its receiver is the address of a closure, which starts in the same way whatever it holds.
        unsafe {
            let address = function.downcast_unchecked::<Native>().receiver.as_ref().and_then(Value::as_small_int);
            let closure = ptr::with_exposed_provenance::<Closure<()>>(address.unwrap_unchecked() as usize);
            (closure.cast(), (*closure).direct)
        }
    }

    /// # Safety
    /// `address` was given to the [`Direct`] of a function that was created with a `T`.
    #[inline(always)]
    pub unsafe fn closure_at<T>(address: *const ()) -> &'static T {
        // SAFETY: as the caller promises.
        unsafe { &(*address.cast::<Closure<T>>()).value }
    }

    /// The closure, and the program's own arguments.
    ///
    /// # Safety
    /// `args` are those of a function that was created with a `T`.
    #[inline(always)]
    pub unsafe fn split<T>(args: &[Value]) -> (&'static T, &[Value]) {
        // SAFETY: every call of a native function puts its receiver first.
        unsafe {
            let (address, rest) = args.split_first().unwrap_unchecked();
            (Self::closure_at(ptr::with_exposed_provenance(address.as_small_int().unwrap_unchecked() as usize)), rest)
        }
    }
}

macro_rules! attributes {
    ($($class:ident),+) => {$(
        #[methods(attributes)]
        impl $class {
            #[getter]
            fn __name__(this: &Native) -> &'static str {
                this.info.name
            }

            #[getter]
            fn __qualname__(this: &Native) -> &'static str {
                this.info.name
            }

            #[getter]
            fn __doc__(this: &Native) -> Option<&'static str> {
                Some(this.info.doc()).filter(|doc| !doc.is_empty())
            }

            #[getter]
            fn __text_signature__(this: &Native) -> &'static str {
                this.info.signature()
            }

            fn __call__(this: &Native, thread: &mut Thread, args: Args) -> PyResult {
                this.call(thread, args.values, args.names)
            }

            fn __repr__(this: &Native) -> String {
                format!("<host function {}>", this.info.name)
            }

            fn __get__(this: &Obj<Native>, thread: &mut Thread, instance: Option<&Value>, #[default(None)] _owner: Option<&Value>) -> Value {
                HostMethod::bind(thread, this, instance)
            }
        }
    )+};
}

attributes!(HostFunction, HostMethod);

impl HostMethod {
    /// What a native function that has no class of its own gives for `instance`.
    pub(crate) fn bind(thread: &Thread, function: &Obj<Native>, instance: Option<&Value>) -> Value {
        match instance.filter(|_| function.as_value().class().is::<HostMethod>()) {
            Some(instance) => BoundMethod::bind(thread, function.to_value(), instance.clone()),
            None => function.to_value(),
        }
    }
}
