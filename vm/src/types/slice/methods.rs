//! The methods of `slice`.

use super::Slice;
use crate::prelude::*;
use crate::types::sequence::Sequence;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use pyvm_text::TextBuf;

impl Slice {
    fn parts(&self) -> [Value; 3] {
        [self.start.clone(), self.stop.clone(), self.step.clone()]
    }

    /// The start, stop and step within a sequence of any length.
    pub(crate) fn big_indices(&self, thread: &mut Thread, len: &BigInt) -> PyResult<[BigInt; 3]> {
        let mut number = |part: &Value| match part {
            _ if part.is_none() => Ok(None),
            _ if part.class().has_special(thread, Special::Index) => {
                Ok(ops::index(thread, part)?.as_int().map(|int| int.to_big().into_owned()))
            }
            _ => bail!(thread, TypeError, "slice indices must be integers or None or have an __index__ method"),
        };
        let (step, start, stop) =
            (number(&self.step)?.unwrap_or_else(|| 1.into()), number(&self.start)?, number(&self.stop)?);
        if step.is_zero() {
            bail!(thread, ValueError, "slice step cannot be zero");
        }
        let lowest = BigInt::from(-i32::from(step.is_negative()));
        let highest = len + &lowest;
        let clamp = |index: BigInt| {
            if index.is_negative() { index + len } else { index }.clamp(lowest.clone(), highest.clone())
        };
        let (first, last) = if step.is_negative() { (&highest, &lowest) } else { (&lowest, &highest) };
        Ok([start.map_or_else(|| first.clone(), clamp), stop.map_or_else(|| last.clone(), clamp), step])
    }

    fn compare(thread: &mut Thread, op: CompareOp, this: &Slice, other: &Value) -> PyResult {
        match other.downcast::<Slice>() {
            Some(other) => this.parts().compare_items(thread, op, &other.parts()),
            None => Ok(Value::not_implemented().clone()),
        }
    }
}

crate::comparisons!(Slice, &Slice, Slice::compare);

#[methods]
impl Slice {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Slice>> {
        let given = args.for_new::<Slice>(thread, class, 1..=3)?;
        let part = |index: usize| given.get(index).cloned().unwrap_or_default();
        let (start, stop) = if given.len() == 1 { (part(1), part(0)) } else { (part(0), part(1)) };
        Ok(thread.make(Slice { start, stop, step: part(2) }))
    }

    #[member]
    fn start(&self) -> &Value {
        &self.start
    }

    #[member]
    fn stop(&self) -> &Value {
        &self.stop
    }

    #[member]
    fn step(&self) -> &Value {
        &self.step
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        self.parts().show_items(thread, "slice(", ")")
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(ops::mix_hashes(thread, &self.parts())? as i64)
    }

    fn __reduce__(&self, thread: &mut Thread) -> (&'static Type, Obj<Tuple>) {
        (Slice::class(), Tuple::new(thread, self.parts()))
    }

    /// The start, stop and step that this slice means in a sequence of the given length.
    fn indices(&self, thread: &mut Thread, length: &Value) -> PyResult<(BigInt, BigInt, BigInt)> {
        let length = ops::index(thread, length)?;
        let length = length.to::<IntRef>(thread)?.to_big();
        if length.is_negative() {
            bail!(thread, ValueError, "length should not be negative");
        }
        self.big_indices(thread, &length).map(Into::into)
    }
}
