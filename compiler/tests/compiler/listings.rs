//! Compares the code for each program in `listings/` with the listing beside it. `PYVM_BLESS=1` rewrites those.

use crate::{listing, listing_with};
use pyvm_compiler::{Mode, Options};
use std::fs;

#[test]
fn programs_compile_to_their_listings() {
    for name in ["operands", "patterns", "scopes", "unwinding"] {
        let path = format!("{}/tests/compiler/listings/{name}", env!("CARGO_MANIFEST_DIR"));
        let actual = listing(&fs::read_to_string(format!("{path}.py")).unwrap());
        if std::env::var_os("PYVM_BLESS").is_some() {
            fs::write(format!("{path}.txt"), &actual).unwrap();
        }
        assert!(actual == fs::read_to_string(format!("{path}.txt")).unwrap(), "{name} now compiles to:\n{actual}");
    }
}

#[test]
fn line_endings_make_no_difference() {
    let source = "if a:\n    b = '''1\n2''' \\\n  + c\n";
    for variant in [source.replace('\n', "\r\n"), source.replace('\n', "\r"), source.trim_end().to_owned()] {
        assert_eq!(listing(&variant), listing(source));
    }
}

#[test]
fn modes_and_options() {
    let plain = Options::default();
    assert!(listing_with("a", Mode::Eval, &plain).contains("RETURN_VALUE %0!"));
    assert_eq!(listing_with("if a: 'b'; c\n", Mode::Single, &plain).matches("(print)").count(), 2);
    let source = "'doc'\nassert a\nb = __debug__";
    let optimized = listing_with(source, Mode::Exec, &Options { optimize: 2, ..Options::default() });
    assert_eq!(optimized, listing("\n\nb = False"));
    let awaiting = Options { allow_top_level_await: true, ..Options::default() };
    assert!(listing_with("[await a for a in b]", Mode::Exec, &awaiting).contains("RETURN_GENERATOR"));
}

#[test]
fn only_doubtful_locals_are_checked() {
    let checks =
        |body: &str| listing(&format!("def f(a, b):\n {}", body.replace('\n', "\n "))).matches("CHECK_BOUND").count();
    assert_eq!(checks("if a: x = 1\nelse: x = 2\nreturn x"), 0);
    assert_eq!(checks("if a: x = 1\nreturn x, x"), 1);
    assert_eq!(checks("for x in a: g(b, x)\ndel b"), 0);
    assert_eq!(checks("for x in a:\n g(b)\n del b"), 1);
    assert_eq!(checks("try: x = g()\nexcept E: return x"), 1);
    assert_eq!(checks("try: g()\nexcept E as a: pass\nreturn a"), 1);
}
