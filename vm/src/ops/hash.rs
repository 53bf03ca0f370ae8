//! `hash()`. Numbers and tuples hash as in CPython, because programs print sets of them.

use crate::prelude::*;

const MODULUS: u64 = (1 << 61) - 1;
const XX_PRIME_1: u64 = 11_400_714_785_074_694_791;
const XX_PRIME_2: u64 = 14_029_467_366_897_019_727;
const XX_PRIME_5: u64 = 2_870_177_450_012_600_261;

/// The hash that needs no call: that of a small int, of an object that is known to go by identity, or of a string that has been hashed before.
#[inline(always)]
pub fn known_hash(value: &Value) -> Option<i64> {
    match value.as_small_int() {
        Some(small) if (small as u64) < MODULUS => Some(small),
        Some(-1) => Some(-2),
        Some(small) => (small.unsigned_abs() < MODULUS).then_some(small),
        None if value.header()?.class().is::<Str>() => value.exact::<Str>()?.known_hash(),
        None => value.class().is_known_to_inherit(Special::Hash, Object::class()).then(|| identity_hash(value)),
    }
}

#[inline(always)]
pub fn hash(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    known_hash(value).map_or_else(|| compute_hash(thread, value), Ok)
}

/// As [`hash`], for a value that is to be a "dict key" or a "set element", as an error will say.
#[inline(always)]
pub fn hash_for(thread: &mut Thread, value: &Value, role: &'static str) -> PyResult<i64> {
    hash(thread, value).map_err(|raised| explain_unhashable(thread, raised, value, role))
}

#[cold]
fn explain_unhashable(thread: &mut Thread, raised: Raised, value: &Value, role: &str) -> Raised {
    let error = thread.take_exception(raised);
    if !error.as_value().class().is::<exc::TypeError>() {
        return thread.restore(error);
    }
    let class = value.class().reported_name(thread);
    match ops::str(thread, error.as_value()) {
        Ok(reason) => {
            raise!(thread, TypeError, "cannot use '{class}' as a {role} ({reason})")
        }
        Err(raised) => raised,
    }
}

#[inline(always)]
pub fn identity_hash(value: &Value) -> i64 {
    (value.id() >> 4) as i64
}

#[inline(always)]
fn compute_hash(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    match value.exact::<Str>() {
        Some(string) => Ok(string.hash()),
        None => hash_other(thread, value),
    }
}

#[inline(never)]
fn hash_other(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    match value.exact::<Tuple>() {
        Some(tuple) => hash_tuple(thread, tuple),
        None => hash_by_class(thread, value),
    }
}

#[inline(never)]
fn hash_by_class(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    if let Some(tuple) = value.downcast::<Tuple>()
        && value.class().inherits(thread, Special::Hash, Tuple::class())
    {
        return hash_tuple(thread, tuple);
    }
    if value.class().inherits(thread, Special::Hash, Object::class()) {
        return Ok(identity_hash(value));
    } else if let Some(known) = value.exact::<crate::heap::WeakRef>().and_then(|reference| reference.hash.get()) {
        return Ok(known);
    }
    let Some(method) = value.class().special(thread, Special::Hash).filter(|method| !method.is_none()) else {
        bail!(thread, TypeError, "unhashable type: '{}'", value.class());
    };
    match ops::call_bound(thread, &method, value, [])?.as_int() {
        Some(IntRef::Narrow(-1)) => Ok(-2),
        Some(int) => {
            Ok(i64::try_from(int.saturate()).unwrap_or_else(|_| pyvm_text::number::hash_bigint(&int.to_big())))
        }
        None => bail!(thread, TypeError, "__hash__ method should return an integer"),
    }
}

#[inline(always)]
pub fn hash_tuple(thread: &mut Thread, tuple: &Tuple) -> PyResult<i64> {
    if tuple.hash.get() != 0 {
        return Ok(tuple.hash.get());
    }
    thread.check_stack()?;
    let hash = match mix_hashes(thread, tuple)?.wrapping_add(tuple.len() as u64 ^ (XX_PRIME_5 ^ 3_527_539)) as i64 {
        -1 => 1_546_275_796,
        hash => hash,
    };
    if !tuple.is_empty() {
        tuple.hash.set(hash);
    }
    Ok(hash)
}

/// Combines the items' hashes by the rounds of xxHash.
#[inline(always)]
pub fn mix_hashes(thread: &mut Thread, items: &[Value]) -> PyResult<u64> {
    items.iter().try_fold(XX_PRIME_5, |state, item| {
        Ok(state
            .wrapping_add((hash(thread, item)? as u64).wrapping_mul(XX_PRIME_2))
            .rotate_left(31)
            .wrapping_mul(XX_PRIME_1))
    })
}
