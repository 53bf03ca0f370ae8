//! A coefficient: a whole number that needs no allocation up to 38 digits.

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::{Pow, ToPrimitive, Zero};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

pub const POWERS: [u128; 39] = {
    let (mut powers, mut index) = ([1; 39], 1);
    while index < 39 {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

pub type Spelling = SmallVec<[u8; 64]>;

/// A `u128` that is aligned as the heap's objects are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(8))]
pub struct Wide(u128);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Digits {
    Small(Wide),
    /// Only what does not fit a `u128`.
    Big(BigUint),
}

/// How the part that a division leaves compares with half a unit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    Nothing,
    BelowHalf,
    Half,
    AboveHalf,
}

impl Rest {
    #[inline]
    pub fn of(is_zero: bool, to_half: Ordering) -> Rest {
        match to_half {
            _ if is_zero => Rest::Nothing,
            Ordering::Less => Rest::BelowHalf,
            Ordering::Equal => Rest::Half,
            Ordering::Greater => Rest::AboveHalf,
        }
    }
}

/// Ten to a power. A computation asks for the same few again and again.
pub fn big_power(exponent: i64) -> Rc<BigUint> {
    const REMEMBERED: usize = 64;
    const LONGEST: i64 = 100_000;
    type Known = Option<(i64, Rc<BigUint>)>;
    thread_local!(static KNOWN: RefCell<[Known; REMEMBERED]> = const { RefCell::new([const { None }; REMEMBERED]) });
    KNOWN.with_borrow_mut(|known| match &mut known[exponent as usize % REMEMBERED] {
        Some((known, power)) if *known == exponent => power.clone(),
        place => {
            let power = Rc::new(Pow::pow(BigUint::from(5u8), exponent as u64) << exponent);
            *place = (exponent <= LONGEST).then(|| (exponent, power.clone()));
            power
        }
    })
}

#[inline]
fn divide_small(dividend: u128, divisor: u128) -> (u128, u128) {
    match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => ((dividend / divisor).into(), (dividend % divisor).into()),
        _ => {
            let quotient = dividend / divisor;
            (quotient, dividend - quotient * divisor)
        }
    }
}

impl From<u128> for Digits {
    #[inline]
    fn from(small: u128) -> Digits {
        Digits::Small(Wide(small))
    }
}

impl From<BigUint> for Digits {
    fn from(big: BigUint) -> Digits {
        big.to_u128().map_or(Digits::Big(big), Digits::from)
    }
}

impl Digits {
    pub const ZERO: Digits = Digits::Small(Wide(0));
    pub const ONE: Digits = Digits::Small(Wide(1));

    /// `ascii` holds only digits.
    pub fn parse(ascii: &[u8]) -> Digits {
        match ascii.len() {
            0..20 => u128::from(ascii.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'))).into(),
            len => {
                let (high, low) = ascii.split_at(len / 2);
                Digits::parse(high).scaled(low.len() as i64).plus(&Digits::parse(low))
            }
        }
    }

    pub fn power(exponent: i64) -> Digits {
        Digits::ONE.scaled(exponent)
    }

    pub fn nines(count: i64) -> Digits {
        Digits::power(count).minus(&Digits::ONE)
    }

    #[inline]
    pub fn small(&self) -> Option<u128> {
        match self {
            Digits::Small(wide) => Some(wide.0),
            Digits::Big(_) => None,
        }
    }

    pub fn big(&self) -> Cow<'_, BigUint> {
        match self {
            Digits::Small(wide) => Cow::Owned({ wide.0 }.into()),
            Digits::Big(big) => Cow::Borrowed(big),
        }
    }

    pub fn spell(&self) -> Spelling {
        match self {
            Digits::Small(wide) => Spelling::from_slice(itoa::Buffer::new().format(wide.0).as_bytes()),
            Digits::Big(big) => big.to_string().into_bytes().into(),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.small() == Some(0)
    }

    pub fn is_odd(&self) -> bool {
        self.small().map_or_else(|| self.big().bit(0), |small| small & 1 == 1)
    }

    /// How many digits there are. Zero has one.
    #[inline]
    pub fn len(&self) -> i64 {
        match self {
            Digits::Small(wide) => {
                let guess = ((128 - (wide.0 | 1).leading_zeros() as usize) * 1233) >> 12;
                guess as i64 + i64::from(wide.0 | 1 >= POWERS[guess])
            }
            Digits::Big(big) => big_len(big),
        }
    }

    /// The decimal logarithm, roughly.
    pub fn log10(&self) -> f64 {
        self.small().map_or_else(|| big_log10(&self.big()), |small| (small as f64).log10())
    }

    #[inline]
    fn combine(
        &self,
        other: &Digits,
        small: impl Fn(u128, u128) -> Option<u128>,
        big: fn(&BigUint, &BigUint) -> BigUint,
    ) -> Digits {
        match self.small().zip(other.small()).and_then(|(first, second)| small(first, second)) {
            Some(result) => result.into(),
            None => self.combine_big(other, big),
        }
    }

    #[inline(never)]
    fn combine_big(&self, other: &Digits, big: fn(&BigUint, &BigUint) -> BigUint) -> Digits {
        big(&self.big(), &other.big()).into()
    }

    #[inline]
    pub fn plus(&self, other: &Digits) -> Digits {
        self.combine(other, u128::checked_add, |first, second| first + second)
    }

    /// `other` is not larger.
    #[inline]
    pub fn minus(&self, other: &Digits) -> Digits {
        self.combine(other, u128::checked_sub, |first, second| first - second)
    }

    #[inline]
    pub fn times(&self, other: &Digits) -> Digits {
        self.combine(other, u128::checked_mul, |first, second| first * second)
    }

    /// With `count` zeros appended.
    #[inline]
    pub fn scaled(&self, count: i64) -> Digits {
        match self.small().zip(POWERS.get(count as usize)).and_then(|(small, power)| small.checked_mul(*power)) {
            Some(small) => small.into(),
            None => self.scaled_big(count),
        }
    }

    #[inline(never)]
    fn scaled_big(&self, count: i64) -> Digits {
        match self {
            _ if self.is_zero() || count == 0 => self.clone(),
            Digits::Small(wide) => (&*big_power(count) * wide.0).into(),
            Digits::Big(big) => (&*big_power(count) * big).into(),
        }
    }

    /// The divisor is not zero.
    pub fn div_rem(&self, divisor: &Digits) -> (Digits, Digits) {
        if let Some((dividend, divisor)) = self.small().zip(divisor.small()) {
            let (quotient, remainder) = divide_small(dividend, divisor);
            return (quotient.into(), remainder.into());
        }
        let (quotient, remainder) = self.big().div_rem(&divisor.big());
        (quotient.into(), remainder.into())
    }

    /// Without the last `count` digits, and what those were worth.
    #[inline]
    pub fn cut(&self, count: i64) -> (Digits, Rest) {
        match (self.small(), POWERS.get(count as usize)) {
            (Some(small), Some(&power)) => {
                let (kept, rest) = divide_small(small, power);
                (kept.into(), Rest::of(rest == 0, (rest * 2).cmp(&power)))
            }
            _ if count > self.len() => (Digits::ZERO, Rest::of(self.is_zero(), Ordering::Less)),
            _ => {
                let power = big_power(count);
                let (kept, rest) = self.big().div_rem(&power);
                (kept.into(), Rest::of(rest.is_zero(), (rest << 1u8).cmp(&power)))
            }
        }
    }

    /// The last `count` digits.
    pub fn last(&self, count: i64) -> Digits {
        if count >= self.len() { self.clone() } else { self.div_rem(&Digits::power(count)).1 }
    }

    #[inline]
    pub fn is_multiple_of_five(&self) -> bool {
        // 2**64 leaves 1, so each limb counts as itself.
        let residue = |limb: u64| limb % 5;
        let sum = match self {
            Digits::Small(wide) => residue(wide.0 as u64) + residue((wide.0 >> 64) as u64),
            Digits::Big(big) => big.iter_u64_digits().map(residue).sum(),
        };
        sum % 5 == 0
    }

    /// Marks truncated digits as inexact, if they are, in a way that any rounding of them notices.
    #[inline]
    pub fn sticky(self, is_exact: bool) -> Digits {
        if !is_exact && self.is_multiple_of_five() { self.plus(&Digits::ONE) } else { self }
    }

    /// Without up to `most` trailing zeros, and how many went.
    pub fn stripped(&self, most: i64) -> (Digits, i64) {
        let twos = self
            .small()
            .map_or_else(|| self.big().trailing_zeros().unwrap_or(0), |small| small.trailing_zeros().into());
        let (most, mut digits, mut count) = (most.min(twos as i64).min(self.len() - 1), self.clone(), 0);
        for step in (0..most.max(0).checked_ilog2().map_or(0, |top| top + 1)).rev().map(|bit| 1 << bit) {
            if count + step <= most
                && let (shorter, Rest::Nothing) = digits.cut(step)
            {
                (digits, count) = (shorter, count + step);
            }
        }
        (digits, count)
    }
}

fn big_log10(big: &BigUint) -> f64 {
    let limbs = big.iter_u64_digits();
    let (below, top) = (limbs.len().saturating_sub(2), limbs.rev().take(2));
    top.fold(0.0, |value, limb| value * 2f64.powi(64) + limb as f64).log10()
        + (64 * below) as f64 * std::f64::consts::LOG10_2
}

fn big_len(big: &BigUint) -> i64 {
    let log = big_log10(big);
    let nearest = log.round() as i64;
    if (log - nearest as f64).abs() > 1e-6 { log as i64 + 1 } else { nearest + i64::from(*big >= *big_power(nearest)) }
}
