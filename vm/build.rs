//! Chooses between threaded dispatch and the `match` loop, and spells out the superinstructions.

use std::env::{var, var_os};
use std::fs;
use std::path::PathBuf;

const LIST_SETTING: &str = "PYVM_TUNING";
const LIST_HEADING: &str = "pyvm superinstructions 1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    // Handlers reach each other by tail calls, which only a fully optimizing build turns into jumps.
    let optimized = var("OPT_LEVEL").is_ok_and(|level| level == "3");
    let checked_target = var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "x86_64");
    let instrumented = ["CARGO_CFG_DEBUG_ASSERTIONS", "CARGO_CFG_MIRI", "CARGO_FEATURE_MATCH_DISPATCH"];
    if optimized && checked_target && instrumented.iter().all(|name| var(name).is_err()) {
        println!("cargo::rustc-cfg=threaded");
        if let Err(problem) = write_superinstructions() {
            println!("cargo::error={problem}");
        }
    }
}

/// The type of a part, from its description by `fusion::plan::Form`.
fn part_type(description: &str) -> Option<String> {
    let (description, lends) = description.strip_suffix('>').map_or((description, false), |rest| (rest, true));
    let [name, accesses, width, loans] = description.split(':').collect::<Vec<_>>()[..] else { return None };
    let [a, b, c] = accesses.chars().map(|access| access.to_digit(4)).collect::<Option<Vec<_>>>()?[..] else {
        return None;
    };
    let (width, loans) = (width.parse::<u8>().ok()?, u32::from_str_radix(loans, 16).ok()?);
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then(|| format!("Part<definitions::{name}, Is<{a}>, Is<{b}>, Is<{c}>, {width}, {loans:#x}, {lends}>"))
}

fn write_superinstructions() -> Result<(), String> {
    let path = var_os(LIST_SETTING).map_or_else(|| "../opcodes/superinstructions.txt".into(), PathBuf::from);
    println!("cargo::rerun-if-env-changed={LIST_SETTING}");
    println!("cargo::rerun-if-changed={}", path.display());
    let list = fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let mut lines = list.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    if lines.next().map(|(line, _)| line) != Some(LIST_HEADING) {
        return Err(format!(
            "{} does not start with \"{LIST_HEADING}\"; `pyvm-tune pick` writes one that does",
            path.display()
        ));
    }
    let mut source = String::from("superinstructions! {\n");
    for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
        let parts: Option<Vec<_>> = line.split_whitespace().map(part_type).collect();
        let parts = parts.ok_or_else(|| format!("line {number} of {} is not a superinstruction", path.display()))?;
        source += &format!("    [{}]\n", parts.join(", "));
    }
    let out = PathBuf::from(var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    fs::write(out.join("superinstructions.rs"), source + "}\n").map_err(|error| error.to_string())
}
