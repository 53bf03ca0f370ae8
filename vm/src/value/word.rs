//! The one-word encoding of a value, with no ownership.
//!
//! The low bits say what a word is: `x1` a 63-bit int, `10` a float, `00` a pointer to a [`Header`].

use super::Header;
use std::num::NonZeroU64;

/// Moves the exponents of everyday floats, of zero and of infinity to where their top bits read as the tag.
const FLOAT_BIAS: u64 = 5 << 59;

/// Hides where `bits` came from. The optimizer would otherwise turn a test of it into a longer one.
#[inline(always)]
#[cfg_attr(not(threaded), expect(unused_mut))]
fn opaque(mut bits: u64) -> u64 {
    // SAFETY: there is no instruction.
    #[cfg(threaded)]
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) bits, options(pure, nomem, nostack, preserves_flags));
    }
    bits
}

#[inline(always)]
fn has_float_tag(bits: u64) -> bool {
    opaque(bits.wrapping_sub(2)) & 3 == 0
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(NonZeroU64);

impl Word {
    /// Fills an unbound local. It is a tagged NaN, which no real value is, so it owns nothing and is safe to read.
    pub const UNBOUND: Word = Word::from_bits(f64::NAN.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(4));
    /// Fills a temporary whose value was taken. Any word that owns nothing would do, and this is cheap to store.
    pub const VACANT: Word = Word::from_bits(1);

    #[inline(always)]
    const fn from_bits(bits: u64) -> Word {
        // SAFETY: every caller passes a word with a tag bit set, or the address of an object.
        Word(unsafe { NonZeroU64::new_unchecked(bits) })
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn from_header(header: &Header) -> Word {
        Word::from_bits(std::ptr::from_ref(header).expose_provenance() as u64)
    }

    #[inline(always)]
    pub const fn is_pointer(self) -> bool {
        self.bits() & 3 == 0
    }

    /// The object's address. Meaningless unless [`is_pointer`](Self::is_pointer).
    #[inline(always)]
    pub fn address(self) -> *mut Header {
        std::ptr::with_exposed_provenance_mut(self.bits() as usize)
    }

    #[inline(always)]
    pub const fn small_int(self) -> Option<SmallInt> {
        if self.bits() & 1 == 1 { Some(SmallInt(self.bits() as i64)) } else { None }
    }

    #[inline(always)]
    pub fn from_float(value: f64) -> Option<Word> {
        let bits = value.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(4);
        if !has_float_tag(bits) {
            std::hint::cold_path();
            return None;
        }
        if value.is_nan() {
            std::hint::cold_path();
            return None;
        }
        Some(Word::from_bits(bits))
    }

    #[inline(always)]
    pub fn float(self) -> Option<f64> {
        if has_float_tag(self.bits()) {
            Some(f64::from_bits(self.bits().rotate_right(4).wrapping_sub(FLOAT_BIAS)))
        } else {
            None
        }
    }
}

/// An int of 63 bits, kept in its tagged form, in which it can be added and compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SmallInt(i64);

impl SmallInt {
    #[inline(always)]
    pub const fn new(value: i64) -> Option<SmallInt> {
        match value.checked_add(value) {
            Some(doubled) => Some(SmallInt(doubled | 1)),
            None => None,
        }
    }

    /// For a value known to fit. The top bit of any other is lost.
    #[inline(always)]
    pub const fn wrapping(value: i64) -> SmallInt {
        SmallInt(value << 1 | 1)
    }

    #[inline(always)]
    pub const fn get(self) -> i64 {
        self.0 >> 1
    }

    #[inline(always)]
    pub const fn word(self) -> Word {
        Word::from_bits(self.0 as u64)
    }

    #[inline(always)]
    pub fn checked_add(self, other: SmallInt) -> Option<SmallInt> {
        self.0.checked_add(other.0 - 1).map(SmallInt)
    }

    #[inline(always)]
    pub fn checked_sub(self, other: SmallInt) -> Option<SmallInt> {
        self.0.checked_sub(other.0 - 1).map(SmallInt)
    }

    #[inline(always)]
    pub fn checked_mul(self, other: SmallInt) -> Option<SmallInt> {
        (self.0 - 1).checked_mul(other.get()).map(|doubled| SmallInt(doubled | 1))
    }

    #[inline(always)]
    pub fn and(self, other: SmallInt) -> SmallInt {
        SmallInt(self.0 & other.0)
    }

    #[inline(always)]
    pub fn or(self, other: SmallInt) -> SmallInt {
        SmallInt(self.0 | other.0)
    }

    #[inline(always)]
    pub fn xor(self, other: SmallInt) -> SmallInt {
        SmallInt(self.0 ^ other.0 | 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyday_floats_need_no_box() {
        for value in [0.0, -0.0, 1.5, -1e-38, 6e38, f64::INFINITY, f64::NEG_INFINITY] {
            assert_eq!(Word::from_float(value).and_then(Word::float).map(f64::to_bits), Some(value.to_bits()));
        }
        for value in [f64::NAN, 1e-40, 1e40] {
            assert!(Word::from_float(value).is_none());
        }
    }

    #[test]
    fn markers_own_nothing() {
        assert!(!Word::UNBOUND.is_pointer() && !Word::VACANT.is_pointer());
    }

    #[test]
    fn small_ints_stop_at_63_bits() {
        let (one, max) = (SmallInt::wrapping(1), SmallInt::wrapping((1 << 62) - 1));
        assert!(SmallInt::new(1 << 62).is_none() && max.checked_add(one).is_none());
        assert_eq!(SmallInt::new(-(1 << 62)).map(SmallInt::get), Some(-(1 << 62)));
        assert_eq!(max.checked_mul(SmallInt::wrapping(-1)).map(SmallInt::get), Some(1 - (1 << 62)));
    }
}
