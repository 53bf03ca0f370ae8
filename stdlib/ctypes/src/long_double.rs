//! C's `long double`, which is x87's extended format on x86-64 and IEEE's quadruple one elsewhere.

const IS_X87: bool = cfg!(target_arch = "x86_64");
/// The bits below the exponent.
const FRACTION_BITS: u32 = if IS_X87 { 64 } else { 112 };
/// Where the leading one is. Only x87 stores it.
const LEADING_BIT: u32 = if IS_X87 { 63 } else { 112 };
const BIAS: i32 = 16383;
const NOT_FINITE: i32 = 0x7fff;

unsafe extern "C" {
    safe fn ldexp(fraction: f64, exponent: i32) -> f64;
}

pub fn to_float(bits: u128) -> f64 {
    let exponent = (bits >> FRACTION_BITS) as i32 & NOT_FINITE;
    let fraction = bits & ((1 << LEADING_BIT) - 1);
    let magnitude = match exponent {
        0 => 0.0,
        NOT_FINITE if fraction == 0 => f64::INFINITY,
        NOT_FINITE => f64::NAN,
        _ => ldexp((fraction | 1 << LEADING_BIT) as f64, exponent - BIAS - LEADING_BIT as i32),
    };
    if bits >> (FRACTION_BITS + 15) & 1 == 1 { -magnitude } else { magnitude }
}

pub fn from_float(value: f64) -> u128 {
    let (exponent, fraction) = ((value.to_bits() >> 52) as i32 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
    let significand = u128::from(if exponent == 0 { fraction << 1 } else { fraction | 1 << 52 });
    let magnitude = significand.checked_ilog2().map_or(0, |top| {
        let exponent = if value.is_finite() { exponent - 1075 + top as i32 + BIAS } else { NOT_FINITE };
        (exponent as u128) << FRACTION_BITS | (significand << (LEADING_BIT - top)) & ((1 << FRACTION_BITS) - 1)
    });
    magnitude | u128::from(value.is_sign_negative()) << (FRACTION_BITS + 15)
}
