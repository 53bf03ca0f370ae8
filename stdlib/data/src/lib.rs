//! Native modules for numbers, containers and iteration.
#![deny(unsafe_code)]

mod bisect;
mod call_text;
mod collections;
mod functools;
mod heapq;
mod itertools;
mod math;
mod operator;
mod random;
mod statistics;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[
    &bisect::MODULE,
    &collections::MODULE,
    &functools::MODULE,
    &heapq::MODULE,
    &itertools::MODULE,
    &math::MODULE,
    &math::complex::MODULE,
    &operator::MODULE,
    &random::MODULE,
    &statistics::MODULE,
];
