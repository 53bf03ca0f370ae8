//! Chooses between threaded dispatch and the `match` loop.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    // Handlers reach each other by tail calls, which only a fully optimizing build turns into jumps.
    let optimized = var("OPT_LEVEL").is_ok_and(|level| level == "3");
    let checked_target = var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "x86_64");
    let instrumented = ["CARGO_CFG_DEBUG_ASSERTIONS", "CARGO_CFG_MIRI", "CARGO_FEATURE_MATCH_DISPATCH"];
    if optimized && checked_target && instrumented.iter().all(|name| var(name).is_err()) {
        println!("cargo::rustc-cfg=threaded");
    }
}
