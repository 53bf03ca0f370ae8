//! The `_weakref` module, and weak proxies.

use pyvm_opcodes::UnaryOp;
use pyvm_vm::heap::WeakRef;
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_weakref",
    doc: "References that do not keep their objects alive.",
    functions: &[WeakRefs::functions],
    classes: &[WeakRef::TYPE, Proxy::TYPE, CallableProxy::TYPE],
    setup: |thread, module| {
        module.dict.define(thread, "ref", WeakRef::class());
        Ok(())
    },
};

struct WeakRefs;

#[functions("_weakref")]
impl WeakRefs {
    /// Return how many weak references and proxies refer to the object.
    fn getweakrefcount(thread: &mut Thread, object: &Value) -> usize {
        WeakRef::all_to(thread, object).len()
    }

    /// Return the weak references and proxies that refer to the object.
    fn getweakrefs(thread: &mut Thread, object: &Value) -> Vec<Value> {
        let mut references = WeakRef::all_to(thread, object);
        references.reverse();
        references
            .sort_by_key(|reference| (reference.callback.is_some(), !reference.as_value().class().is::<WeakRef>()));
        references.into_iter().map(Value::from).collect()
    }

    /// Return a stand-in for the object that does not keep it alive.
    fn proxy(thread: &mut Thread, object: &Value, #[default(None)] callback: Option<&Value>) -> PyResult<Obj<WeakRef>> {
        let class = if ops::is_callable(thread, object) { CallableProxy::class() } else { Proxy::class() };
        WeakRef::obtain(thread, class, true, object, callback)
    }

    fn _remove_dead_weakref(thread: &mut Thread, dct: &Dict, key: &Value) -> PyResult<()> {
        let Some(value) = dct.get(thread, key)? else { return Ok(()) };
        let Some(reference) = value.downcast::<WeakRef>() else { bail!(thread, TypeError, "not a weakref") };
        if reference.upgrade().is_none() { dct.remove(thread, key).map(drop) } else { Ok(()) }
    }
}

#[class(name = "weakref.ProxyType", payload = WeakRef, unhashable)]
struct Proxy;

#[class(name = "weakref.CallableProxyType", base = Proxy, payload = WeakRef, unhashable)]
struct CallableProxy;

/// An operand, with a proxy replaced by its object.
struct Unwrapped(Value);

impl FromValue<'_> for Unwrapped {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        let object = match value.downcast::<WeakRef>().filter(|_| value.is_instance::<Proxy>()) {
            Some(proxy) => proxy.upgrade(),
            None => Some(value.clone()),
        };
        object.map(Unwrapped).ok_or_else(|| raise!(thread, ReferenceError, "weakly-referenced object no longer exists"))
    }
}

#[methods]
impl CallableProxy {
    fn __call__(this: Unwrapped, thread: &mut Thread, args: Args) -> PyResult {
        ops::call_args(thread, &this.0, args)
    }
}

macro_rules! forward {
    (
        binary $($plain:ident $reflected:ident $in_place:ident $binary:ident)+;
        compare $($comparison:ident $compare:ident)+;
        unary $($sign:ident $unary:ident)+;
        builtin $($method:ident($($operand:ident)?) $function:literal)+;
        $($others:tt)+
    ) => {
        #[methods]
        impl Proxy {
            $(
                fn $plain(this: Unwrapped, thread: &mut Thread, other: Unwrapped) -> PyResult {
                    ops::binary(thread, BinaryOp::$binary, &this.0, &other.0)
                }

                fn $reflected(this: Unwrapped, thread: &mut Thread, other: Unwrapped) -> PyResult {
                    ops::binary(thread, BinaryOp::$binary, &other.0, &this.0)
                }

                fn $in_place(this: Unwrapped, thread: &mut Thread, other: Unwrapped) -> PyResult {
                    ops::in_place(thread, BinaryOp::$binary, &this.0, &other.0)
                }
            )+
            $(fn $comparison(this: Unwrapped, thread: &mut Thread, other: Unwrapped) -> PyResult {
                ops::compare(thread, CompareOp::$compare, &this.0, &other.0)
            })+
            $(fn $sign(this: Unwrapped, thread: &mut Thread) -> PyResult {
                ops::unary(thread, UnaryOp::$unary, &this.0)
            })+
            $(fn $method(this: Unwrapped, thread: &mut Thread $(, $operand: Unwrapped)?) -> PyResult {
                let function = thread.import_from("builtins", $function)?;
                ops::call(thread, &function, [&this.0 $(, &$operand.0)?])
            })+
            $($others)+
        }
    };
}

forward! {
    binary
        __add__ __radd__ __iadd__ Add __sub__ __rsub__ __isub__ Subtract __mul__ __rmul__ __imul__ Multiply
        __matmul__ __rmatmul__ __imatmul__ MatrixMultiply __truediv__ __rtruediv__ __itruediv__ TrueDivide
        __floordiv__ __rfloordiv__ __ifloordiv__ FloorDivide __mod__ __rmod__ __imod__ Remainder
        __pow__ __rpow__ __ipow__ Power __lshift__ __rlshift__ __ilshift__ ShiftLeft
        __rshift__ __rrshift__ __irshift__ ShiftRight __and__ __rand__ __iand__ And __or__ __ror__ __ior__ Or
        __xor__ __rxor__ __ixor__ Xor;
    compare __eq__ Eq __ne__ Ne __lt__ Lt __le__ Le __gt__ Gt __ge__ Ge;
    unary __neg__ Negative __pos__ Positive __invert__ Invert;
    builtin
        __abs__() "abs" __bool__() "bool" __bytes__() "bytes" __divmod__(other) "divmod" __float__() "float"
        __int__() "int" __iter__() "iter" __len__() "len" __reversed__() "reversed" __str__() "str";

    fn __getattribute__(this: Unwrapped, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        ops::get_attr(thread, &this.0, name)
    }

    fn __setattr__(this: Unwrapped, thread: &mut Thread, name: &Obj<Str>, value: Value) -> PyResult<()> {
        ops::set_attr(thread, &this.0, name, value)
    }

    fn __delattr__(this: Unwrapped, thread: &mut Thread, name: &Obj<Str>) -> PyResult<()> {
        ops::del_attr(thread, &this.0, name)
    }

    fn __getitem__(this: Unwrapped, thread: &mut Thread, key: Unwrapped) -> PyResult {
        ops::get_item(thread, &this.0, &key.0)
    }

    fn __setitem__(this: Unwrapped, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        ops::set_item(thread, &this.0, key, value)
    }

    fn __delitem__(this: Unwrapped, thread: &mut Thread, key: &Value) -> PyResult<()> {
        ops::del_item(thread, &this.0, key)
    }

    fn __contains__(this: Unwrapped, thread: &mut Thread, item: &Value) -> PyResult<bool> {
        ops::contains(thread, &this.0, item)
    }

    fn __index__(this: Unwrapped, thread: &mut Thread) -> PyResult {
        ops::index(thread, &this.0)
    }

    fn __next__(this: Unwrapped, thread: &mut Thread) -> PyResult {
        if !ops::is_iterator(thread, &this.0) {
            bail!(thread, TypeError, "Weakref proxy referenced a non-iterator '{}' object", this.0.class());
        }
        ops::call_method(thread, &this.0, name!(thread, "__next__"), [])
    }

    fn __repr__(this: &Obj<WeakRef>, thread: &mut Thread) -> String {
        let target = this.upgrade().map(|target| format!("to '{}' at {:#x}", target.class().reported_name(thread), target.id()));
        format!("<weakproxy at {:#x}; {}>", this.as_value().id(), target.as_deref().unwrap_or("dead"))
    }
}
