//! `sum`, which keeps its total in machine numbers for as long as the items allow.

use crate::interpreter::ReadAhead;
use crate::prelude::*;
use crate::types::{ByteArray, Complex};

/// A sum of floats that keeps what rounding loses, by Neumaier's method.
struct Compensated {
    total: f64,
    lost: f64,
}

impl Compensated {
    fn new(total: f64) -> Self {
        Compensated { total, lost: 0.0 }
    }

    #[inline(always)]
    fn add(&mut self, term: f64) {
        let total = self.total + term;
        self.lost += if self.total.abs() >= term.abs() { self.total - total + term } else { term - total + self.total };
        self.total = total;
    }

    fn finish(self) -> f64 {
        if self.lost != 0.0 && self.lost.is_finite() { self.total + self.lost } else { self.total }
    }
}

#[inline(always)]
fn real_term(thread: &Thread, item: &Value) -> PyResult<Option<f64>> {
    if item.class().is::<Float>() {
        Ok(item.as_float())
    } else {
        item.as_int().map(|int| int.to_f64(thread)).transpose()
    }
}

pub(super) fn sum(thread: &mut Thread, iterable: &Value, mut total: Value) -> PyResult {
    let mut items = ReadAhead::new(ops::Items::of(thread, iterable)?, !total.word().is_pointer());
    for (class, name, empty) in
        [(Str::class(), "strings", "''"), (Bytes::class(), "bytes", "b''"), (ByteArray::class(), "bytearray", "b''")]
    {
        if total.word().is_pointer() && total.class().is_subtype(class) {
            bail!(thread, TypeError, "sum() can't sum {name} [use {empty}.join(seq) instead]");
        }
    }
    let mut next = items.next(thread)?;
    loop {
        if let Some(small) = total.as_small_int() {
            let mut wide = i128::from(small);
            while let Some(term) =
                next.as_ref().and_then(|item| item.as_small_int().or_else(|| item.as_bool().map(i64::from)))
            {
                wide += i128::from(term);
                next = items.next(thread)?;
            }
            total = thread.value(wide);
        } else if let Some(float) = total.as_float().filter(|_| total.class().is::<Float>()) {
            let mut sum = Compensated::new(float);
            while let Some(item) = &next
                && let Some(term) = real_term(thread, item)?
            {
                sum.add(term);
                next = items.next(thread)?;
            }
            total = thread.value(sum.finish());
        } else if let Some(complex) = total.exact::<Complex>() {
            let (mut re, mut im) = (Compensated::new(complex.re), Compensated::new(complex.im));
            while let Some(item) = &next {
                match (item.exact::<Complex>(), real_term(thread, item)?) {
                    (Some(term), _) => {
                        re.add(term.re);
                        im.add(term.im);
                    }
                    (_, Some(term)) => re.add(term),
                    _ => break,
                }
                next = items.next(thread)?;
            }
            total = thread.value(Complex::new(re.finish(), im.finish()));
        }
        let Some(item) = next else { return Ok(total) };
        total = ops::binary(thread, BinaryOp::Add, &total, &item)?;
        next = items.next(thread)?;
    }
}
