//! `complex`.

use crate::prelude::*;

/// A complex number.
#[class(name = "complex", subclassable)]
#[derive(Clone, Copy, PartialEq)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}
