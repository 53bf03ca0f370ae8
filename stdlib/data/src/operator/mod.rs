//! `_operator`: Python's operators as functions.

mod getters;

use pyvm_opcodes::UnaryOp;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::sequence::is_sequence;

pub static MODULE: NativeModule = NativeModule {
    name: "_operator",
    doc: "Python's operators as functions.",
    functions: &[Operators::functions, Others::functions],
    classes: &[getters::AttributeGetter::TYPE, getters::ItemGetter::TYPE, getters::MethodCaller::TYPE],
    ..NativeModule::EMPTY
};

struct Operators;

macro_rules! operators {
    (
        binary { $($binary:ident $in_place:ident $binary_op:ident,)+ }
        compare { $($compare:ident $compare_op:ident,)+ }
        unary { $($unary:ident $unary_op:ident,)+ }
    ) => {
        #[functions("_operator")]
        impl Operators {
            $(
                /// The result of the operator of this name.
                fn $binary(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    ops::binary(thread, BinaryOp::$binary_op, a, b)
                }

                /// The value that the augmented assignment of this name would assign.
                fn $in_place(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    ops::in_place(thread, BinaryOp::$binary_op, a, b)
                }
            )+
            $(
                /// The result of the comparison of this name.
                fn $compare(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    ops::compare(thread, CompareOp::$compare_op, a, b)
                }
            )+
            $(
                /// The result of the unary operator of this name.
                fn $unary(thread: &mut Thread, a: &Value) -> PyResult {
                    ops::unary(thread, UnaryOp::$unary_op, a)
                }
            )+
        }
    };
}

operators! {
    binary {
        add iadd Add, sub isub Subtract, mul imul Multiply, matmul imatmul MatrixMultiply, truediv itruediv TrueDivide,
        floordiv ifloordiv FloorDivide, r#mod imod Remainder, pow ipow Power, lshift ilshift ShiftLeft,
        rshift irshift ShiftRight, and_ iand And, or_ ior Or, xor ixor Xor,
    }
    compare { lt Lt, le Le, eq Eq, ne Ne, gt Gt, ge Ge, }
    unary { neg Negative, pos Positive, inv Invert, invert Invert, not_ Not, }
}

fn require_concatenable(thread: &Thread, sequence: &Value) -> PyResult<()> {
    if !is_sequence(thread, sequence) {
        bail!(thread, TypeError, "'{}' object can't be concatenated", sequence.class());
    }
    Ok(())
}

/// Advances `items` past the next one that equals `wanted`, and says how many came before it.
fn skip_to(thread: &mut Thread, items: &mut ops::Items, wanted: &Value) -> PyResult<Option<usize>> {
    let mut skipped = 0;
    while let Some(item) = items.next(thread)? {
        if ops::equal(thread, &item, wanted)? {
            return Ok(Some(skipped));
        }
        skipped += 1;
    }
    Ok(None)
}

struct Others;

#[functions("_operator")]
impl Others {
    /// bool(a)
    fn truth(a: bool) -> bool {
        a
    }

    /// a is b
    fn is_(a: &Value, b: &Value) -> bool {
        a.is(b)
    }

    /// a is not b
    fn is_not(a: &Value, b: &Value) -> bool {
        !a.is(b)
    }

    /// a is None
    fn is_none(a: &Value) -> bool {
        a.is_none()
    }

    /// a is not None
    fn is_not_none(a: &Value) -> bool {
        !a.is_none()
    }

    /// abs(a)
    fn abs(thread: &mut Thread, a: &Value) -> PyResult {
        pyvm_vm::builtins::absolute(thread, a)
    }

    /// a as an exact int, by its __index__ method.
    fn index(thread: &mut Thread, a: &Value) -> PyResult {
        ops::index(thread, a)
    }

    /// a + b, for sequences.
    fn concat(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        require_concatenable(thread, a).and_then(|()| ops::binary(thread, BinaryOp::Add, a, b))
    }

    /// a += b, for sequences.
    fn iconcat(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        require_concatenable(thread, a).and_then(|()| ops::in_place(thread, BinaryOp::Add, a, b))
    }

    /// b in a
    fn contains(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
        ops::contains(thread, a, b)
    }

    /// How many items of a are equal to b.
    #[name("countOf")]
    fn count_of(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<usize> {
        let (mut items, mut count) = (ops::Items::of(thread, a)?, 0);
        while skip_to(thread, &mut items, b)?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// The position of the first item of a that is equal to b.
    #[name("indexOf")]
    fn index_of(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<usize> {
        let mut items = ops::Items::of(thread, a)?;
        skip_to(thread, &mut items, b)?
            .ok_or_else(|| raise!(thread, ValueError, "sequence.index(x): x not in sequence"))
    }

    /// a[b]
    fn getitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        ops::get_item(thread, a, b)
    }

    /// a[b] = c
    fn setitem(thread: &mut Thread, a: &Value, b: &Value, c: &Value) -> PyResult<()> {
        ops::set_item(thread, a, b, c)
    }

    /// del a[b]
    fn delitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<()> {
        ops::del_item(thread, a, b)
    }

    /// The object's length, or its estimate of it, or else default.
    fn length_hint(thread: &mut Thread, obj: &Value, #[default(0)] default: isize) -> PyResult<isize> {
        Ok(ops::length_hint(thread, obj)?.map_or(default, |len| len as isize))
    }

    /// Call the first argument with the others.
    #[signature("($module, obj, /, *args, **kwargs)")]
    fn call(thread: &mut Thread, args: Args) -> PyResult {
        let callable = &args.counted(thread, "call", 1..=usize::MAX)?[0];
        ops::call_args(thread, callable, Args::new(&args.values[1..], args.names))
    }

    /// a == b, for two ASCII strings or two bytes-like objects, in a time that does not depend on their contents.
    fn _compare_digest(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
        if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
            let (Some(a), Some(b)) = (a.as_ascii(), b.as_ascii()) else {
                bail!(thread, TypeError, "comparing strings with non-ASCII characters is not supported");
            };
            return Ok(constant_time_eq::constant_time_eq(a.as_bytes(), b.as_bytes()));
        }
        if !pyvm_vm::buffer::is_supported(thread, a) && !pyvm_vm::buffer::is_supported(thread, b) {
            bail!(
                thread,
                TypeError,
                "unsupported operand types(s) or combination of types: '{}' and '{}'",
                a.class(),
                b.class()
            );
        }
        let (a, b): (Buffer, Buffer) = (a.to(thread)?, b.to(thread)?);
        Ok(constant_time_eq::constant_time_eq(a.bytes(thread), b.bytes(thread)))
    }
}
