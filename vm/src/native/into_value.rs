//! Converting Rust values, and native functions' results, to Python values.

use crate::types::{Bytes, Float, Int, List, Str, Tuple};
use crate::{Obj, PyResult, Thread, Type, Value};
use num_bigint::BigInt;
use pyvm_text::{Text, TextBuf};

pub trait IntoValue {
    fn into_value(self, thread: &Thread) -> Value;

    /// How many bytes the conversion copies, if that can be many.
    #[inline(always)]
    fn copied(&self) -> usize {
        0
    }
}

/// A value, or a `PyResult` of one.
pub trait IntoResult {
    fn into_result(self, thread: &Thread) -> PyResult;
}

impl<T: IntoValue> IntoResult for T {
    #[inline(always)]
    fn into_result(self, thread: &Thread) -> PyResult {
        thread.check_size(self.copied(), 1)?;
        Ok(self.into_value(thread))
    }
}

impl<T: IntoValue> IntoResult for PyResult<T> {
    #[inline(always)]
    fn into_result(self, thread: &Thread) -> PyResult {
        self?.into_result(thread)
    }
}

impl Thread {
    /// The Python value for a Rust one: a number, a string, a tuple of such, and so on.
    #[inline(always)]
    pub fn value(&self, value: impl IntoValue) -> Value {
        value.into_value(self)
    }
}

macro_rules! conversions {
    ($($(<$($parameter:ident $(: $bound:ident)?),+>)? |$this:tt: $source:ty, $thread:pat_param| $value:expr $(, copies $size:expr)?;)+) => {$(
        impl $(<$($parameter $(: $bound)?),+>)? IntoValue for $source {
            #[inline(always)]
            fn into_value(self, $thread: &Thread) -> Value {
                let $this = self;
                $value
            }

            $(#[inline(always)]
            fn copied(&self) -> usize {
                let $this = self;
                $size
            })?
        }
    )+};
}

conversions! {
    |value: Value, _| value;
    |value: &Value, _| value.clone();
    <T> |object: Obj<T>, _| object.into();
    <T> |object: &Obj<T>, _| object.to_value();
    |class: &Type, _| class.to_value();
    |(): (), _| Value::default();
    <T: IntoValue> |option: Option<T>, thread| option.map(|value| value.into_value(thread)).unwrap_or_default();
    |truth: bool, _| Value::from_bool(truth);
    |number: u8, _| Value::from_i32(number.into());
    |number: u16, _| Value::from_i32(number.into());
    |number: i32, _| Value::from_i32(number);
    |number: u32, thread| Int::from_i64(thread, number.into());
    |number: i64, thread| Int::from_i64(thread, number);
    |number: isize, thread| Int::from_i64(thread, number as i64);
    |number: u64, thread| Int::from_i128(thread, number.into());
    |number: usize, thread| Int::from_i128(thread, number as i128);
    |number: i128, thread| Int::from_i128(thread, number);
    |number: BigInt, thread| Int::from_big(thread, number);
    |number: f64, thread| Float::from_f64(thread, number);
    |text: &str, thread| thread.str(text).into();
    |text: String, thread| thread.str(&text).into(), copies text.len();
    |text: Text<'_>, thread| Str::new(thread, text).into();
    |text: TextBuf, thread| Str::new(thread, text.as_text()).into(), copies text.as_text().size();
    |bytes: &[u8], thread| Bytes::new(thread, bytes).into();
    |bytes: Vec<u8>, thread| Bytes::new(thread, &bytes).into(), copies bytes.len();
    |items: Vec<Value>, thread| List::new(thread, items).into();
    <A: IntoValue> |(a,): (A,), thread| Tuple::new(thread, [thread.value(a)]).into();
    <A: IntoValue, B: IntoValue> |(a, b): (A, B), thread| Tuple::new(thread, [thread.value(a), thread.value(b)]).into();
    <A: IntoValue, B: IntoValue, C: IntoValue> |(a, b, c): (A, B, C), thread| {
        Tuple::new(thread, [thread.value(a), thread.value(b), thread.value(c)]).into()
    };
    <A: IntoValue, B: IntoValue, C: IntoValue, D: IntoValue> |(a, b, c, d): (A, B, C, D), thread| {
        Tuple::new(thread, [thread.value(a), thread.value(b), thread.value(c), thread.value(d)]).into()
    };
}
