//! The functions of the C library that Rust lacks, or only approximates.
#![allow(unsafe_code)]

// SAFETY: these are the C standard's signatures, and each function is defined for all arguments.
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    pub safe fn cbrt(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn ldexp(x: f64, exponent: std::ffi::c_int) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;
    pub safe fn frexp(x: f64, exponent: &mut std::ffi::c_int) -> f64;
}
