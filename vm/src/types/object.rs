//! `object`.

use crate::prelude::*;

/// The base of every class.
#[class(name = "object", subclassable)]
pub struct Object;
