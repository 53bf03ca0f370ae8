//! Links the `pyvm` command so that a program touches few of its pages.

use std::env::{var, var_os};
use std::{collections::HashSet, fmt::Display, fs, path::PathBuf};

const HOT_FUNCTIONS: &str = "src/hot_functions.txt";
/// What runs at every start but is not in the list: code in assembly, and code that is not chosen under valgrind.
const UNSEEN: &str = "*/crt*.o(.text) *libpsm*:*(.text) *(.text._ZN6rustix7backend*vdso* .text._ZN9crc32fast*)";
/// Libraries whose constants are large tables that few programs read.
const WITH_TABLES: [&str; 9] = [
    "pyvm_stdlib_cjk",
    "unicode_names2",
    "unicode_normalization",
    "zlib_rs",
    "rustls",
    "libring",
    "libsqlite3_sys",
    "zstd_sys",
    "liblzma_sys",
];
const HANDLER: &str = "8dispatch8handlers";

fn sections_of(names: impl IntoIterator<Item: Display>) -> String {
    names.into_iter().map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n")).collect()
}

/// Linux maps an executable 64 KB or more at a time, so code that is spread about is all but wholly resident. This puts
/// the listed functions side by side. One that has been renamed since is merely left where it falls.
fn code_layout() -> String {
    let names = fs::read_to_string(HOT_FUNCTIONS).expect("the list can be read");
    let (handlers, names): (Vec<_>, Vec<_>) = names.lines().partition(|name| name.contains(HANDLER));
    // The hash that ends a name changes with the compiler and the features. Without it, a name also stands for
    // every other instance of the same generic function, so those come second.
    let mut seen = HashSet::new();
    let paths = names.iter().filter_map(|name| Some(name.rsplit_once("17h")?.0));
    let mut paths: Vec<_> = paths.filter(|&path| seen.insert(path)).collect();
    // Those of Rust's own library have thousands of instances.
    paths.sort_by_key(|path| !path.contains("pyvm") || path.contains("drop_in_place"));
    let (handlers, functions) = (sections_of(handlers), sections_of(&names));
    let relatives = sections_of(paths.iter().map(|path| format!("{path}17h")));
    // A handler that starts a cache line is fetched in fewer cycles. Only a profile-guided build has sections that are
    // marked as hot.
    format!(
        "SECTIONS {{
            .text.handlers : SUBALIGN(64) {{ *(.text.hot._*{HANDLER}*) {handlers} }}
            .text.hot : {{ *(.text.hot.* .text.unlikely._*{HANDLER}*) {UNSEEN} {functions} }}
            .text.rare_handlers : SUBALIGN(64) {{ *(.text._*{HANDLER}*) }}
            .text.relatives : {{ {relatives} }}
        }} INSERT BEFORE .text;\n"
    )
}

/// Likewise, this takes the embedded library and the large tables out from among the constants that every program reads.
/// It also gathers the statics that are written to, since each page of those is copied.
fn data_layout() -> String {
    let tables: String = WITH_TABLES.iter().map(|name| format!("*{name}-*(.rodata .rodata.*)\n")).collect();
    format!(
        "SECTIONS {{ .rodata_bulk : {{ *(.rodata.*7archive7ARCHIVE*) {tables} }} }} INSERT AFTER .rodata;
        SECTIONS {{ .data_written : {{ *(.data.*4NAME17h*) *(.data.*4TYPE17h*) }} }} INSERT BEFORE .data;\n"
    )
}

fn main() {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    let setting = |name| var(name).unwrap_or_default();
    if setting("CARGO_CFG_TARGET_OS") != "linux" || setting("CARGO_CFG_TARGET_ENV") != "gnu" {
        return;
    }
    // A fixed address, as most distributions give CPython. Otherwise every start would first patch each pointer in the
    // tables of every native module, which takes about 2 MB. Libraries, the heap and the stacks are still placed at random.
    if !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    // Not every linker reads scripts, so one that the user has chosen is left alone.
    let has_own_linker = var_os("RUSTC_LINKER").is_some() || setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if setting("OPT_LEVEL") == "3" && !has_own_linker {
        // With the unwinder linked in, a start loads one library less.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
        let script = PathBuf::from(var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("layout.ld");
        fs::write(&script, code_layout() + &data_layout()).expect("OUT_DIR is writable");
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
}
