//! SQL's mathematical functions.
//!
//! The bundled SQLite has its own only if a variable is set at build time, which a crate cannot do for its users.

use libsqlite3_sys as ffi;
use std::f64::consts::PI;
use std::ffi::{CStr, c_int};
use std::ptr;

// Rust's own differ from these in the last bit.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// A result that is NaN becomes NULL.
#[derive(Clone, Copy)]
enum Formula {
    Constant(f64),
    /// Returns an integer as it is.
    Rounding(fn(f64) -> f64),
    Unary(fn(f64) -> f64),
    Logarithm(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

use Formula::*;

static FUNCTIONS: &[(&CStr, Formula)] = &[
    (c"pi", Constant(PI)),
    (c"ceil", Rounding(f64::ceil)),
    (c"ceiling", Rounding(f64::ceil)),
    (c"floor", Rounding(f64::floor)),
    (c"trunc", Rounding(f64::trunc)),
    (c"sqrt", Unary(f64::sqrt)),
    (c"exp", Unary(f64::exp)),
    (c"degrees", Unary(|x| x * (180.0 / PI))),
    (c"radians", Unary(|x| x * (PI / 180.0))),
    (c"sin", Unary(f64::sin)),
    (c"cos", Unary(f64::cos)),
    (c"tan", Unary(f64::tan)),
    (c"asin", Unary(f64::asin)),
    (c"acos", Unary(f64::acos)),
    (c"atan", Unary(f64::atan)),
    (c"sinh", Unary(f64::sinh)),
    (c"cosh", Unary(f64::cosh)),
    (c"tanh", Unary(f64::tanh)),
    (c"asinh", Unary(|x| asinh(x))),
    (c"acosh", Unary(|x| acosh(x))),
    (c"atanh", Unary(|x| atanh(x))),
    (c"ln", Logarithm(f64::ln)),
    (c"log", Logarithm(f64::log10)),
    (c"log10", Logarithm(f64::log10)),
    (c"log2", Logarithm(f64::log2)),
    (c"log", Binary(|base, x| if base > 1.0 && x > 0.0 { x.log(base) } else { f64::NAN })),
    (c"atan2", Binary(f64::atan2)),
    (c"mod", Binary(|x, y| x % y)),
    (c"pow", Binary(f64::powf)),
    (c"power", Binary(f64::powf)),
];

unsafe extern "C" fn evaluate(context: *mut ffi::sqlite3_context, _: c_int, arguments: *mut *mut ffi::sqlite3_value) {
    // SAFETY: `define` has given SQLite a formula as the data, and the number of arguments that the formula reads.
    unsafe {
        let kind = |index| ffi::sqlite3_value_numeric_type(*arguments.add(index));
        let number = |index| {
            matches!(kind(index), ffi::SQLITE_INTEGER | ffi::SQLITE_FLOAT)
                .then(|| ffi::sqlite3_value_double(*arguments.add(index)))
        };
        let result = match *ffi::sqlite3_user_data(context).cast::<Formula>() {
            Constant(value) => Some(value),
            Rounding(_) if kind(0) == ffi::SQLITE_INTEGER => {
                return ffi::sqlite3_result_int64(context, ffi::sqlite3_value_int64(*arguments));
            }
            Rounding(formula) | Unary(formula) => number(0).map(formula),
            Logarithm(formula) => number(0).filter(|&x| x > 0.0).map(formula),
            Binary(formula) => number(0).zip(number(1)).map(|(x, y)| formula(x, y)),
        };
        ffi::sqlite3_result_double(context, result.unwrap_or(f64::NAN));
    }
}

/// Gives a database the functions, and returns SQLite's code for how that went.
///
/// # Safety
/// The database is open.
pub unsafe fn define(database: *mut ffi::sqlite3) -> c_int {
    const FLAGS: c_int = ffi::SQLITE_UTF8 | ffi::SQLITE_DETERMINISTIC | ffi::SQLITE_INNOCUOUS;
    let mut codes = FUNCTIONS.iter().map(|(name, formula)| {
        let count = match formula {
            Constant(_) => 0,
            Rounding(_) | Unary(_) | Logarithm(_) => 1,
            Binary(_) => 2,
        };
        let (name, data) = (name.as_ptr(), ptr::from_ref(formula).cast_mut().cast());
        // SAFETY: the database is open, and the name and the formula are static.
        unsafe { ffi::sqlite3_create_function_v2(database, name, count, FLAGS, data, Some(evaluate), None, None, None) }
    });
    codes.find(|&code| code != ffi::SQLITE_OK).unwrap_or(ffi::SQLITE_OK)
}
