//! The operations of the specification, as operators, as methods of `Decimal` and as methods of `Context`.

use crate::convert::Operand;
use crate::current::{current, given};
use crate::number::{Kind, Number, Operation, Rounding, Short};
use crate::{Context, Decimal};
use pyvm_text::Text;
use pyvm_vm::prelude::*;

type Unary = fn(&mut Operation, &Number) -> Number;
type Binary = fn(&mut Operation, &Number, &Number) -> Number;

#[inline(never)]
fn unary(thread: &mut Thread, context: &Context, operate: Unary, x: &Number) -> PyResult {
    context.run(thread, |operation| operate(operation, x))
}

#[inline(never)]
fn binary(thread: &mut Thread, context: &Context, operate: Binary, x: &Number, y: &Number) -> PyResult {
    context.run(thread, |operation| operate(operation, x, y))
}

/// Applies an operator in the current context, if it takes these operands.
#[inline]
fn with_operands(
    thread: &mut Thread,
    x: &Value,
    y: &Value,
    apply: impl FnOnce(&mut Thread, &Context, &Number, &Number) -> PyResult,
) -> PyResult {
    let (Some(x), Some(y)) = (Operand::of(x), Operand::of(y)) else { return Ok(Value::not_implemented().clone()) };
    let context = current(thread)?;
    apply(thread, &context, &x, &y)
}

#[inline(never)]
fn operator(thread: &mut Thread, operate: Binary, x: &Value, y: &Value) -> PyResult {
    with_operands(thread, x, y, |thread, context, x, y| context.run(thread, |operation| operate(operation, x, y)))
}

#[inline(always)]
fn short(value: &Value) -> Option<Short> {
    match value.downcast::<Decimal>() {
        Some(decimal) => Short::of(&decimal.number),
        None => value.as_small_int().map(Short::from),
    }
}

/// As [`operator`], after trying the operation's form for short numbers.
#[inline(always)]
fn quick_operator(
    thread: &mut Thread,
    quickly: impl FnOnce(Short, Short) -> Option<Short>,
    operate: Binary,
    x: &Value,
    y: &Value,
) -> PyResult {
    if let (Some(x), Some(y)) = (short(x), short(y))
        && let Some(result) = quickly(x, y)
        && result.fits(&current(thread)?.limits.get())
    {
        return Ok(Number::from(result).into_value(thread));
    }
    operator(thread, operate, x, y)
}

fn quantize(
    thread: &mut Thread,
    context: &Context,
    rounding: Option<Rounding>,
    x: &Number,
    model: &Number,
) -> PyResult {
    let limits = context.limits.get();
    let rounding = rounding.unwrap_or(limits.rounding);
    if let (Some(x), Some(model)) = (Short::of(x), Short::of(model))
        && let Some((result, status)) = x.quantize(model, rounding)
        && result.fits(&limits)
    {
        context.signal(thread, status)?;
        return Ok(Number::from(result).into_value(thread));
    }
    context.run(thread, |operation| {
        operation.limits.rounding = rounding;
        operation.quantize(x, model)
    })
}

fn divmod(thread: &mut Thread, context: &Context, x: &Number, y: &Number) -> PyResult {
    let mut operation = Operation::new(context.limits.get());
    let results = (operation.divide_whole(x, y), operation.remainder(x, y));
    context.signal(thread, operation.status).map(|()| thread.value(results))
}

fn power(thread: &mut Thread, x: &Value, y: &Value, modulus: Option<&Value>) -> PyResult {
    match modulus.map(Operand::of) {
        None => operator(thread, Operation::power, x, y),
        Some(None) => Ok(Value::not_implemented().clone()),
        Some(Some(modulus)) => with_operands(thread, x, y, |thread, context, x, y| {
            context.run(thread, |operation| operation.power_modulo(x, y, &modulus))
        }),
    }
}

/// Runs an operation in the given context, with the given rounding in place of its own.
fn rounded(
    thread: &mut Thread,
    context: Option<&Value>,
    rounding: Option<Rounding>,
    compute: &dyn Fn(&mut Operation) -> Number,
) -> PyResult {
    given(thread, context)?.run(thread, |operation| {
        operation.limits.rounding = rounding.unwrap_or(operation.limits.rounding);
        compute(operation)
    })
}

fn spell(thread: &Thread, context: &Context, x: &Number, is_engineering: bool) -> Obj<Str> {
    Str::new(thread, Text::Latin1(&x.spell(context.is_capital.get(), is_engineering)))
}

macro_rules! operations {
    (
        operators { $($forward:ident $reflected:ident $operator:ident $named:ident ($quickly:expr) $operator_doc:literal,)+ }
        signs { $($prefix:ident $sign:ident $sign_doc:literal,)+ }
        unary { $($unary:ident $unary_doc:literal,)+ }
        binary { $($binary:ident $binary_doc:literal,)+ }
        integral { $($integral:ident $rounder:ident $integral_doc:literal,)+ }
        plain { $($plain:ident($x:ident) -> $result:ty = $body:expr, $plain_doc:literal,)+ }
    ) => {
        #[methods(operators)]
        impl Decimal {
            $(
                fn $forward(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                    quick_operator(thread, $quickly, Operation::$operator, this, value)
                }

                fn $reflected(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                    quick_operator(thread, $quickly, Operation::$operator, value, this)
                }
            )+
            $(fn $prefix(this: &Decimal, thread: &mut Thread) -> PyResult {
                current(thread).and_then(|context| unary(thread, &context, Operation::$sign, &this.number))
            })+
        }

        #[methods(arithmetic)]
        impl Decimal {
            $(#[doc = $unary_doc]
            fn $unary(
                this: &Decimal,
                thread: &mut Thread,
                #[named] #[default(None)] context: Option<&Value>,
            ) -> PyResult {
                given(thread, context).and_then(|context| unary(thread, &context, Operation::$unary, &this.number))
            })+
            $(#[doc = $binary_doc]
            fn $binary(
                this: &Decimal,
                thread: &mut Thread,
                #[named] other: Operand,
                #[default(None)] context: Option<&Value>,
            ) -> PyResult {
                let context = given(thread, context)?;
                binary(thread, &context, Operation::$binary, &this.number, &other)
            })+
            $(#[doc = $integral_doc]
            fn $integral(
                this: &Decimal,
                thread: &mut Thread,
                #[named] #[default(None)] rounding: Option<Rounding>,
                #[default(None)] context: Option<&Value>,
            ) -> PyResult {
                rounded(thread, context, rounding, &|operation| operation.$rounder(&this.number))
            })+
            $(#[doc = $plain_doc]
            fn $plain(this: &Decimal) -> $result {
                let $x = &this.number;
                $body
            })+
        }

        #[methods(arithmetic)]
        impl Context {
            $(#[doc = $operator_doc]
            fn $named(this: &Context, thread: &mut Thread, x: Operand, y: Operand) -> PyResult {
                binary(thread, this, Operation::$operator, &x, &y)
            })+
            $(#[doc = $sign_doc]
            fn $sign(this: &Context, thread: &mut Thread, x: Operand) -> PyResult {
                unary(thread, this, Operation::$sign, &x)
            })+
            $(#[doc = $unary_doc]
            fn $unary(this: &Context, thread: &mut Thread, x: Operand) -> PyResult {
                unary(thread, this, Operation::$unary, &x)
            })+
            $(#[doc = $binary_doc]
            fn $binary(this: &Context, thread: &mut Thread, x: Operand, y: Operand) -> PyResult {
                binary(thread, this, Operation::$binary, &x, &y)
            })+
            $(#[doc = $integral_doc]
            fn $integral(this: &Context, thread: &mut Thread, x: Operand) -> PyResult {
                unary(thread, this, Operation::$rounder, &x)
            })+
            $(#[doc = $plain_doc]
            fn $plain(_this: &Context, $x: Operand) -> $result {
                $body
            })+
        }
    };
}

operations! {
    operators {
        __add__ __radd__ add add (Short::add) "The sum.",
        __sub__ __rsub__ subtract subtract (Short::subtract) "The difference.",
        __mul__ __rmul__ multiply multiply (Short::multiply) "The product.",
        __truediv__ __rtruediv__ divide divide (|_, _| None) "The quotient.",
        __floordiv__ __rfloordiv__ divide_whole divide_int (|_, _| None) "The whole part of the quotient.",
        __mod__ __rmod__ remainder remainder (|_, _| None) "What a whole division leaves, with the sign of the dividend.",
    }
    signs {
        __pos__ plus "The number, rounded.",
        __neg__ minus "The number negated, and rounded.",
        __abs__ abs "The magnitude, rounded.",
    }
    unary {
        exp "e to this power, rounded half to even.",
        ln "The natural logarithm, rounded half to even.",
        log10 "The logarithm to base 10, rounded half to even.",
        sqrt "The square root, rounded half to even.",
        logb "The power of ten of the first digit.",
        logical_invert "Each of as many digits as the precision, inverted. All must be 0 or 1.",
        next_minus "The next smaller number that the context can hold.",
        next_plus "The next larger number that the context can hold.",
        normalize "The number rounded, and without trailing zeros.",
    }
    binary {
        compare "-1, 0 or 1 as the first number is less than, equal to or greater than the second, or else a NaN.",
        compare_signal "As compare(), but any NaN is an invalid operation.",
        compare_total "As compare(), in an order that tells all representations apart, NaNs too.",
        compare_total_mag "As compare_total(), ignoring signs.",
        copy_sign "The first number with the sign of the second. It is not rounded.",
        logical_and "The digits that both numbers have set. All must be 0 or 1.",
        logical_or "The digits that either number has set. All must be 0 or 1.",
        logical_xor "The digits that just one of the numbers has set. All must be 0 or 1.",
        max "The larger number, rounded. A quiet NaN loses to any number.",
        min "The smaller number, rounded. A quiet NaN loses to any number.",
        max_mag "As max(), ignoring signs.",
        min_mag "As min(), ignoring signs.",
        next_toward "The neighbour of the first number, on the side of the second.",
        remainder_near "The first number less the nearest multiple of the second.",
        rotate "The digits moved left by so many places. Those that leave the precision come in on the other side.",
        shift "The digits moved left by so many places. Those that leave the precision are lost.",
        scaleb "The first number, with the second added to its exponent.",
    }
    integral {
        to_integral integral_value "The same as to_integral_value().",
        to_integral_value integral_value "The number rounded to a whole one, signalling neither Inexact nor Rounded.",
        to_integral_exact integral_exact "The number rounded to a whole one.",
    }
    plain {
        copy_abs(x) -> Number = x.with_sign(false), "The magnitude. It is not rounded.",
        copy_negate(x) -> Number = x.with_sign(!x.is_negative), "The number negated. It is not rounded.",
        is_finite(x) -> bool = x.is_finite(), "Whether it is neither infinite nor a NaN.",
        is_infinite(x) -> bool = x.is_infinite(), "Whether it is an infinity.",
        is_nan(x) -> bool = x.is_nan(), "Whether it is a NaN of either kind.",
        is_qnan(x) -> bool = x.kind == Kind::Nan, "Whether it is a quiet NaN.",
        is_snan(x) -> bool = x.kind == Kind::SignalingNan, "Whether it is a signalling NaN.",
        is_signed(x) -> bool = x.is_negative, "Whether it has a minus sign.",
        is_zero(x) -> bool = x.is_zero(), "Whether it is a zero of either sign.",
    }
}

#[methods(queries)]
impl Decimal {
    fn __divmod__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        with_operands(thread, this, value, divmod)
    }

    fn __rdivmod__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        with_operands(thread, value, this, divmod)
    }

    fn __pow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, this, value, r#mod)
    }

    fn __rpow__(this: &Value, thread: &mut Thread, value: &Value, #[default(None)] r#mod: Option<&Value>) -> PyResult {
        power(thread, value, this, r#mod)
    }

    /// The number rounded to the exponent that exp has.
    fn quantize(
        &self,
        thread: &mut Thread,
        #[named] exp: Operand,
        #[default(None)] rounding: Option<Rounding>,
        #[default(None)] context: Option<&Value>,
    ) -> PyResult {
        given(thread, context).and_then(|context| quantize(thread, &context, rounding, &self.number, &exp))
    }

    /// The number times other plus third, rounded only once.
    fn fma(
        &self,
        thread: &mut Thread,
        #[named] other: Operand,
        third: Operand,
        #[default(None)] context: Option<&Value>,
    ) -> PyResult {
        rounded(thread, context, None, &|operation| operation.fused_multiply_add(&self.number, &other, &third))
    }

    /// Whether the numbers have the same exponent, or are both infinite or both NaNs.
    fn same_quantum(
        &self,
        thread: &mut Thread,
        #[named] other: Operand,
        #[default(None)] context: Option<&Value>,
    ) -> PyResult<bool> {
        given(thread, context).map(|_| self.number.has_same_quantum(&other))
    }

    /// Whether it is finite, not zero, and not below the context's smallest exponent.
    fn is_normal(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        context: Option<&Value>,
    ) -> PyResult<bool> {
        Ok(self.number.is_normal(given(thread, context)?.limits.get()))
    }

    /// Whether it is not zero, but below the context's smallest exponent.
    fn is_subnormal(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        context: Option<&Value>,
    ) -> PyResult<bool> {
        Ok(self.number.is_subnormal(given(thread, context)?.limits.get()))
    }

    /// The kind of number, such as '+Normal', '-Zero' or 'NaN'.
    fn number_class(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        context: Option<&Value>,
    ) -> PyResult<String> {
        Ok(self.number.class_name(given(thread, context)?.limits.get()))
    }

    /// The number as text, with any exponent a multiple of three.
    fn to_eng_string(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        context: Option<&Value>,
    ) -> PyResult<Obj<Str>> {
        given(thread, context).map(|context| spell(thread, &context, &self.number, true))
    }
}

#[methods(queries)]
impl Context {
    /// The whole part of the quotient, and the remainder.
    fn divmod(&self, thread: &mut Thread, x: Operand, y: Operand) -> PyResult {
        divmod(thread, self, &x, &y)
    }

    /// a to the power b. With modulo, all three are whole and the result is the exact remainder.
    fn power(
        &self,
        thread: &mut Thread,
        #[named] a: Operand,
        b: Operand,
        #[default(None)] modulo: Option<Operand>,
    ) -> PyResult {
        self.run(thread, |operation| match modulo {
            Some(modulus) => operation.power_modulo(&a, &b, &modulus),
            None => operation.power(&a, &b),
        })
    }

    /// x rounded to the exponent that y has.
    fn quantize(&self, thread: &mut Thread, x: Operand, y: Operand) -> PyResult {
        quantize(thread, self, None, &x, &y)
    }

    /// x times y plus z, rounded only once.
    fn fma(&self, thread: &mut Thread, x: Operand, y: Operand, z: Operand) -> PyResult {
        self.run(thread, |operation| operation.fused_multiply_add(&x, &y, &z))
    }

    /// The number as a Decimal. It is not rounded.
    fn copy_decimal(&self, x: Operand) -> Number {
        x.clone()
    }

    /// Whether the numbers have the same exponent, or are both infinite or both NaNs.
    fn same_quantum(&self, x: Operand, y: Operand) -> bool {
        x.has_same_quantum(&y)
    }

    /// Whether x is finite, not zero, and not below the smallest exponent.
    fn is_normal(&self, x: Operand) -> bool {
        x.is_normal(self.limits.get())
    }

    /// Whether x is not zero, but below the smallest exponent.
    fn is_subnormal(&self, x: Operand) -> bool {
        x.is_subnormal(self.limits.get())
    }

    /// The kind of number, such as '+Normal', '-Zero' or 'NaN'.
    fn number_class(&self, x: Operand) -> String {
        x.class_name(self.limits.get())
    }

    /// The number as text.
    fn to_sci_string(&self, thread: &mut Thread, x: Operand) -> Obj<Str> {
        spell(thread, self, &x, false)
    }

    /// The number as text, with any exponent a multiple of three.
    fn to_eng_string(&self, thread: &mut Thread, x: Operand) -> Obj<Str> {
        spell(thread, self, &x, true)
    }
}
