//! `math`.

pub mod complex;
mod elementary;
mod gamma;
mod integer;
mod representation;
mod summation;
mod system;

use pyvm_vm::prelude::*;
use std::f64::consts;

pub static MODULE: NativeModule = NativeModule {
    name: "math",
    doc: "Mathematical functions of real numbers and integers.",
    functions: &[
        elementary::Unary::functions,
        elementary::Functions::functions,
        integer::Functions::functions,
        representation::Functions::functions,
        summation::Functions::functions,
    ],
    classes: &[],
    setup: |thread, module| {
        for (name, value) in
            [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)]
        {
            module.dict.define(thread, name, value);
        }
        Ok(())
    },
};

#[cold]
fn domain_error(thread: &Thread) -> Raised {
    raise!(thread, ValueError, "math domain error")
}

#[cold]
fn range_error(thread: &Thread) -> Raised {
    raise!(thread, OverflowError, "math range error")
}
