//! Folding, literals, docstrings and annotations as strings.

use crate::listing;

/// How the listing shows the value of an expression, if it is a constant.
fn folded(expression: &str) -> Option<String> {
    let listing = listing(&format!("x = {expression}"));
    Some(listing.lines().nth(1)?.split_once("STORE_NAME ")?.1.strip_suffix(", .x")?.to_owned())
}

#[test]
fn folds_as_python_computes() {
    for (expression, value) in [
        ("-7 // 2, -7 % 2, 7 / 2, 2 ** 10, ~5, -1 >> 70", "(-4, 1, 3.5, 1024, -6, -1)"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("1 << 64", "int(0x010000000000000000)"),
        ("0x1_0000_0000_0000_0000", "int(0x010000000000000000)"),
        ("0.0, -0.0, 0, False, 1 - 2j", "(0.0, -0.0, 0, False, complex(1.0, -2.0))"),
        ("'ab' * 2 + 'c', 'abc'[-1], b'a'[0], (1,) * 2, not ()", r#"("ababc", "c", 97, (1, 1), True)"#),
        (r"'\ud800\ufffd' '�\\ud801\U0000dfff'", r#""\xed\xa0\x80\xef\xbf\xbd\xef\xbf\xbd\\ud801\xed\xbf\xbf""#),
    ] {
        assert_eq!(folded(expression).as_deref(), Some(value), "{expression}");
    }
}

#[test]
fn leaves_failing_and_large_results_to_run_time() {
    for expression in ["1 / 0", "1 % 0", "1 << -1", "2 ** 200", "2 ** -1", "'a' * 5000", "(1,) * 300", "()[0]", "~True"]
    {
        assert_eq!(folded(expression), None, "{expression}");
    }
}

#[test]
fn docstrings_lose_their_margin() {
    assert!(listing("'''  a\n\n      b\n\tc\n  '''").contains(r#""a\n\nb\n  c\n", .__doc__"#));
}

#[test]
fn future_annotations_are_spelled_as_in_cpython() {
    for (annotation, text) in [
        ("dict[ str,(int|None) ]", "dict[str, int | None]"),
        ("(a+b)*-c**(d if e else f)", "(a + b) * -c ** (d if e else f)"),
        ("f(*a,k=(1,),**b)[1:,::2]", "f(*a, k=(1,), **b)[1:, ::2]"),
        ("lambda a,/,b=1,*,c:(x for x,y in z if not y)", "lambda a, /, b=1, *, c: (x for x, y in z if not y)"),
        ("\"a\" 'b'", "'ab'"),
        ("f'{a!r:>{b}}{{ {c=}'", "f'{a!r:>{b}}{{ c={c!r}'"),
        ("0x10 .real+1e999", "16 .real + 1e309"),
    ] {
        let listing = listing(&format!("from __future__ import annotations\nx: {annotation}"));
        assert!(listing.contains(&format!("STORE_SUBSCR {text:?}")), "{listing}");
    }
}
