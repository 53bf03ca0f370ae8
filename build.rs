//! Links the `pyvm` command at a fixed address on Linux, as most distributions link CPython.
//!
//! Otherwise every start would first patch each pointer in the tables of every native module, whether or not the
//! program imports it, which takes about 2 MB. Libraries, the heap and the stacks are still placed at random.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|actual| actual == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("OS", "linux") && is("ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
