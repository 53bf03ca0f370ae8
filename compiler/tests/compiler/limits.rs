//! Programs that are very deep or very wide.

use crate::{error, listing};
use pyvm_compiler::ErrorKind;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(128 << 10).spawn(test).unwrap().join().unwrap();
}

fn chains(count: usize) -> impl Iterator<Item = String> {
    let suffixes = ["+1", ".b", "()", "[0]", " if a else a", "**a"].map(|link| format!("a{}", link.repeat(count)));
    let prefixes = ["-", "not ", "lambda: "].map(|link| format!("{}a", link.repeat(count)));
    suffixes.into_iter().chain(prefixes).chain([format!("[a{}]", " for a in a".repeat(count))])
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    on_a_small_stack(|| {
        chains(100_000).for_each(|source| assert_eq!(error(&source).kind, ErrorKind::TooDeep, "{}", &source[..20]));
        let chain = "+1".repeat(100_000);
        assert_eq!(error(&format!("with (a{chain}) + b: pass")).kind, ErrorKind::TooDeep);
        assert_eq!(error(&format!("a{chain} b")).message, "invalid syntax");
        for (open, close, what) in
            [("(", ")", "parentheses"), ("[", "]", "parentheses"), ("f'{", "}'", "f-strings or t-strings")]
        {
            let source = format!("{}a{} = 1", open.repeat(20_000), close.repeat(20_000));
            assert_eq!(error(&source).message, format!("too many nested {what}"));
        }
    });
}

#[test]
fn moderate_nesting_compiles() {
    on_a_small_stack(|| {
        let compile = |source: &str| pyvm_compiler::compile(source, pyvm_compiler::Mode::Exec, &Default::default());
        chains(1500).for_each(|source| assert!(compile(&source).is_ok(), "{}", &source[..20]));
    });
}

#[test]
fn wide_expressions_need_few_registers() {
    let many = |item: &dyn Fn(usize) -> String| (0..1000).map(item).collect::<Vec<_>>().join(", ");
    let (names, pairs) = (many(&|index| format!("a{index}")), many(&|index| format!("{index}: a")));
    let (keywords, fields) = (many(&|index| format!("k{index}=a")), many(&|_| "{a}".to_owned()));
    let source = format!("[{names}], ({names}), {{{names}}}, {{{pairs}}}, f({names}), a.m({keywords}), f'{fields}'");
    assert!(!listing(&source).contains("%99"));
}

#[test]
fn constants_beyond_a_short_field_go_through_a_temporary() {
    let stores: String = (0..66_000).map(|index| format!(" a.x = {index}\n")).collect();
    let listing = listing(&format!("def f(a):\n{stores} try: return 0.5\n finally: a[1.5] = 2.5 < a < 3.5"));
    assert!(listing.contains("STORE_ATTR 65535, a") && listing.contains("MOVE %0, 65536"));
}

#[test]
fn too_many_locals_are_refused() {
    let stores: String = (0..66_000).map(|index| format!(" a{index} = 0\n")).collect();
    assert!(error(&format!("def f():\n{stores}")).message.starts_with("too many local variables"));
}
