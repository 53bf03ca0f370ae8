//! Numbers to and from text, exact conversions between them, and their hashes.

mod binary;
pub(crate) mod decimal;
pub mod division;
pub mod euclid;
mod hash;
mod hex;
pub(crate) mod int;
mod parse;

pub use binary::{bigint_to_f64, true_divide};
pub use decimal::{complex_repr, float_repr, round_float};
pub use hash::{HASH_IMAGINARY, HASH_INFINITY, HASH_MODULUS, hash_bigint, hash_complex, hash_f64, hash_i64};
pub use hex::{float_from_hex, float_hex};
pub use int::{Int, ParsedInt, int_repr, parse_int};
pub use parse::{parse_complex, parse_float};

/// The ASCII spelling of a number, which is nearly always short.
pub(crate) type Ascii = smallvec::SmallVec<[u8; 48]>;
