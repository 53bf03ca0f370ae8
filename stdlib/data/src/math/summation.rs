//! Sums, products and norms, which keep the bits that plain arithmetic would round away.

use super::system;
use pyvm_vm::prelude::*;

type Floats = smallvec::SmallVec<[f64; 16]>;

/// The rounded sum, and exactly what rounding lost.
#[inline(always)]
fn two_sum(lhs: f64, rhs: f64) -> (f64, f64) {
    let sum = lhs + rhs;
    let from_rhs = sum - lhs;
    (sum, lhs - (sum - from_rhs) + (rhs - from_rhs))
}

/// The rounded product, and exactly what rounding lost.
#[inline(always)]
fn two_product(lhs: f64, rhs: f64) -> (f64, f64) {
    (lhs * rhs, lhs.mul_add(rhs, -(lhs * rhs)))
}

/// Shewchuk's exact sum: floats that do not overlap, from the smallest to the largest.
#[derive(Default)]
struct Partials(Floats);

impl Partials {
    /// Adds a finite term. False if the sum overflows.
    fn add(&mut self, mut term: f64) -> bool {
        let (partials, mut kept) = (self.0.as_mut_slice(), 0);
        for index in 0..partials.len() {
            let partial = partials[index];
            let (large, small) = if term.abs() < partial.abs() { (partial, term) } else { (term, partial) };
            term = large + small;
            partials[kept] = small - (term - large);
            kept += usize::from(partials[kept] != 0.0);
        }
        self.0.truncate(kept);
        if term != 0.0 {
            self.0.push(term);
        }
        term.is_finite()
    }

    /// The sum, rounded once.
    fn total(mut self) -> f64 {
        let (mut total, mut lost) = (self.0.pop().unwrap_or(0.0), 0.0);
        while lost == 0.0
            && let Some(partial) = self.0.pop()
        {
            let sum = total + partial;
            (total, lost) = (sum, partial - (sum - total));
        }
        // What looked like a tie is not one if the smaller partials lean the same way.
        let leans = self.0.last().is_some_and(|&next| (next < 0.0) == (lost < 0.0));
        let other = total + lost * 2.0;
        if leans && other - total == lost * 2.0 { other } else { total }
    }
}

#[inline(always)]
fn norm_of(len: usize, mut coordinate: impl FnMut(usize) -> PyResult<f64>) -> PyResult<f64> {
    let (mut few, mut many) = ([0.0; 4], Vec::new());
    let coordinates = few.get_mut(..len).unwrap_or_else(|| {
        many.resize(len, 0.0);
        &mut many
    });
    for (index, place) in coordinates.iter_mut().enumerate() {
        *place = coordinate(index)?;
    }
    Ok(norm(coordinates))
}

/// The Euclidean norm, nearly always correctly rounded.
fn norm(coordinates: &mut [f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest, coordinate| coordinate.abs().max(largest));
    if largest.is_finite() && coordinates.iter().any(|coordinate| coordinate.is_nan()) {
        return f64::NAN;
    }
    if largest == 0.0 || largest.is_infinite() || coordinates.len() == 1 {
        return largest;
    }
    // The power of two that brings the largest between a half and one.
    let scale = match largest.to_bits() >> 52 {
        biased @ 1..2045 => f64::from_bits((2045 - biased) << 52),
        _ => {
            let mut exponent = 0;
            system::frexp(largest, &mut exponent);
            if exponent < -1023 {
                coordinates.iter_mut().for_each(|coordinate| *coordinate /= f64::MIN_POSITIVE);
                return f64::MIN_POSITIVE * norm(coordinates);
            }
            system::ldexp(1.0, -exponent)
        }
    };
    // The sum starts at one, which is larger than any scaled square.
    let add_product = |[sum, lost_in_products, lost_in_sums]: [f64; 3], lhs, rhs| {
        let (product, lost) = two_product(lhs, rhs);
        [sum + product, lost_in_products + lost, lost_in_sums + (sum - (sum + product) + product)]
    };
    let value = |[sum, lost_in_products, lost_in_sums]: [f64; 3]| sum - 1.0 + (lost_in_products + lost_in_sums);
    let squares = coordinates
        .iter()
        .fold([1.0, 0.0, 0.0], |sum, coordinate| add_product(sum, coordinate * scale, coordinate * scale));
    let root = value(squares).sqrt();
    (root + value(add_product(squares, -root, root)) / (2.0 * root)) / scale
}

/// A sum of products in three floats, after Ogita, Rump and Oishi.
#[derive(Clone, Copy, Default)]
struct DotProduct([f64; 3]);

impl DotProduct {
    /// `None` unless one factor is a float and the other a float or an int, and the sum stays finite.
    fn plus(self, lhs: &Value, rhs: &Value) -> Option<DotProduct> {
        let float = |value: &Value| value.as_float().filter(|_| value.class().is::<Float>());
        let whole = |value: &Value| value.as_small_int().or(value.as_bool().map(i64::from)).map(|int| int as f64);
        let (lhs, rhs) = float(lhs).zip(float(rhs).or(whole(rhs))).or_else(|| whole(lhs).zip(float(rhs)))?;
        let [high, low, tiny] = self.0;
        let (product, lost_in_product) = two_product(lhs, rhs);
        let (high, lost_in_sum) = two_sum(high, product);
        let (low, first_rest) = two_sum(low, lost_in_product);
        let (low, second_rest) = two_sum(low, lost_in_sum);
        high.is_finite().then_some(DotProduct([high, low, tiny + first_rest + second_rest]))
    }

    fn total(self) -> f64 {
        let [high, low, tiny] = self.0;
        let (sum, lost) = two_sum(low, high);
        tiny + lost + sum
    }
}

pub struct Functions;

#[functions("math")]
impl Functions {
    /// The sum of the numbers, rounded only once.
    fn fsum(thread: &mut Thread, seq: &Value) -> PyResult<f64> {
        let (mut partials, mut special, mut infinite) = (Partials::default(), 0.0, 0.0f64);
        ops::for_each(thread, seq, |thread, item| {
            let term = ops::to_float(thread, &item)?;
            if !term.is_finite() {
                special += term;
                infinite += if term.is_nan() { 0.0 } else { term };
                partials.0.clear();
            } else if !partials.add(term) {
                bail!(thread, OverflowError, "intermediate overflow in fsum");
            }
            Ok(())
        })?;
        if infinite.is_nan() {
            bail!(thread, ValueError, "-inf + inf in fsum");
        }
        Ok(if special == 0.0 { partials.total() } else { special })
    }

    /// start times all the items.
    fn prod(
        thread: &mut Thread,
        iterable: &Value,
        #[keyword]
        #[default(Value::from_i32(1))]
        start: Value,
    ) -> PyResult {
        let (mut items, mut product) = (ops::Items::of(thread, iterable)?, start);
        while let Some(item) = items.next(thread)? {
            product = ops::binary(thread, BinaryOp::Multiply, &product, &item)?;
        }
        Ok(product)
    }

    /// The sum of the products of corresponding items of p and q, which must be equally long.
    fn sumprod(thread: &mut Thread, p: &Value, q: &Value) -> PyResult {
        let (mut left, mut right) = (ops::Items::of(thread, p)?, ops::Items::of(thread, q)?);
        let (mut total, mut floats) = (Value::from_i32(0), None::<DotProduct>);
        loop {
            let pair = match (left.next(thread)?, right.next(thread)?) {
                (None, None) => None,
                (lhs, rhs) => {
                    Some(lhs.zip(rhs).ok_or_else(|| raise!(thread, ValueError, "Inputs are not the same length"))?)
                }
            };
            if let Some(sum) = pair.as_ref().and_then(|(lhs, rhs)| floats.unwrap_or_default().plus(lhs, rhs)) {
                floats = Some(sum);
                continue;
            }
            if let Some(floats) = floats.take() {
                total = ops::binary(thread, BinaryOp::Add, &total, &thread.value(floats.total()))?;
            }
            let Some((lhs, rhs)) = pair else { return Ok(total) };
            let product = ops::binary(thread, BinaryOp::Multiply, &lhs, &rhs)?;
            total = ops::binary(thread, BinaryOp::Add, &total, &product)?;
        }
    }

    /// The distance of a point from the origin.
    fn hypot(thread: &mut Thread, #[rest] coordinates: &[Value]) -> PyResult<f64> {
        norm_of(coordinates.len(), |index| ops::to_float(thread, &coordinates[index]))
    }

    /// The distance between two points.
    fn dist(thread: &mut Thread, p: &Value, q: &Value) -> PyResult<f64> {
        let (from, to) = (ops::to_tuple(thread, p)?, ops::to_tuple(thread, q)?);
        if from.len() != to.len() {
            bail!(thread, ValueError, "both points must have the same number of dimensions");
        }
        norm_of(from.len(), |index| Ok(ops::to_float(thread, &from[index])? - ops::to_float(thread, &to[index])?))
    }
}
