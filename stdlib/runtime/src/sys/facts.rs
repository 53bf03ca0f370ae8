//! The constants in `sys` that describe this interpreter and machine.

use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::types::SimpleNamespace;
use std::env::consts::{ARCH, OS};

/// The release of Python whose behaviour pyvm follows, which is that of the oldest modules of the embedded library.
pub const PYTHON_VERSION: [i32; 3] = [3, 14, 6];
/// The lowest limit that may be set on the digits of an int.
pub const FEWEST_DIGITS: i32 = 640;

struct_sequence! {
    /// A version, in parts.
    struct VersionInfo = "sys.version_info" ["major", "minor", "micro", "releaselevel", "serial"] sealed
}

struct_sequence! {
    /// The limits and precision of float.
    struct FloatInfo = "sys.float_info"
        ["max", "max_exp", "max_10_exp", "min", "min_exp", "min_10_exp", "dig", "mant_dig", "epsilon", "radix", "rounds"]
}

struct_sequence! {
    /// How large ints are stored, and the limits on converting them to text.
    struct IntInfo = "sys.int_info" ["bits_per_digit", "sizeof_digit", "default_max_str_digits", "str_digits_check_threshold"]
}

struct_sequence! {
    /// How numbers and strings are hashed.
    struct HashInfo = "sys.hash_info" ["width", "modulus", "inf", "nan", "imag", "algorithm", "hash_bits", "seed_bits", "cutoff"]
}

struct_sequence! {
    /// The kind of threads in use.
    struct ThreadInfo = "sys.thread_info" ["name", "lock", "version"]
}

struct_sequence! {
    /// The options that the command line and the environment chose.
    pub struct Flags = "sys.flags" [
        "debug", "inspect", "interactive", "optimize", "dont_write_bytecode", "no_user_site", "no_site",
        "ignore_environment", "verbose", "bytes_warning", "quiet", "hash_randomization", "isolated", "dev_mode",
        "utf8_mode", "warn_default_encoding", "safe_path", "int_max_str_digits",
    ] sealed ["gil", "thread_inherit_context", "context_aware_warnings"]
}

macro_rules! values {
    ($thread:expr; $($value:expr),+) => { &[$($thread.value($value)),+] };
}

/// A final release's version, in parts and as one number.
fn version(thread: &Thread, [major, minor, micro]: [i32; 3]) -> (Value, i32) {
    let parts = VersionInfo::create(thread, values![thread; major, minor, micro, "final", 0]);
    (parts, major << 24 | minor << 16 | micro << 8 | 0xf0)
}

fn implementation(thread: &mut Thread) -> Value {
    let own = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    let ((parts, number), facts) = (version(thread, own.map(|part| part.parse().unwrap_or(0))), Dict::new(thread));
    facts.define(thread, "name", "pyvm");
    facts.define(thread, "cache_tag", "pyvm-314");
    facts.define(thread, "version", parts);
    facts.define(thread, "hexversion", number);
    facts.define(thread, "supports_isolated_interpreters", true);
    SimpleNamespace::with_dict(thread, facts)
}

pub(super) fn define(thread: &mut Thread, names: &Dict) {
    let ([major, minor, micro], (parts, number)) = (PYTHON_VERSION, version(thread, PYTHON_VERSION));
    let (own, implementation) = (env!("CARGO_PKG_VERSION"), implementation(thread));
    let mut native: Vec<_> = thread.vm().options.modules.iter().map(|module| module.name).collect();
    native.sort_unstable();
    let float_info = values![
        thread; f64::MAX, f64::MAX_EXP, f64::MAX_10_EXP, f64::MIN_POSITIVE, f64::MIN_EXP, f64::MIN_10_EXP, f64::DIGITS,
        f64::MANTISSA_DIGITS, f64::EPSILON, f64::RADIX, 1
    ];
    let hash_info =
        values![thread; 64, (1_i64 << 61) - 1, 314_159, 0, 1_000_003, pyvm_vm::types::str::hash_algorithm(), 64, 64, 0];
    for (name, value) in [
        ("abiflags", thread.value("")),
        ("api_version", thread.value(1013)),
        ("builtin_module_names", Tuple::collect(thread, native.iter().map(|name| thread.intern(name).into())).into()),
        ("byteorder", thread.value("little")),
        ("copyright", thread.value("pyvm is under the MIT licence. Its Python library is under the PSF licence.")),
        ("float_info", FloatInfo::create(thread, float_info)),
        ("float_repr_style", thread.value("short")),
        ("hash_info", HashInfo::create(thread, hash_info)),
        ("hexversion", thread.value(number)),
        ("implementation", implementation),
        ("int_info", IntInfo::create(thread, values![thread; 64, 8, 4300, FEWEST_DIGITS])),
        ("maxsize", thread.value(isize::MAX)),
        ("maxunicode", thread.value(0x10_ffff)),
        ("platform", thread.value(if OS == "macos" { "darwin" } else { OS })),
        ("platlibdir", thread.value("lib")),
        ("thread_info", ThreadInfo::create(thread, values![thread; "pthread", (), ()])),
        ("version", thread.value(format!("{major}.{minor}.{micro} (pyvm {own}) [Rust, {ARCH}]"))),
        ("version_info", parts),
        ("_framework", thread.value("")),
        ("_git", thread.value(("pyvm", "", ""))),
        ("_home", Value::default()),
    ] {
        names.define(thread, name, value);
    }
}
