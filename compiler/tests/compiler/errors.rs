//! Syntax errors and warnings, in CPython's words.

use crate::error;
use pyvm_compiler::ErrorKind::{Indentation, Syntax, Tab};
use pyvm_compiler::{Mode, Options, compile};

#[test]
fn errors_have_cpythons_kind_line_and_message() {
    for (source, kind, line, message) in [
        ("x = (1,\n2\ny = 3", Syntax, 1, "'(' was never closed"),
        ("x = [1, {", Syntax, 1, "'{' was never closed"),
        ("x = 1)", Syntax, 1, "unmatched ')'"),
        ("x = (\n1]", Syntax, 2, "closing parenthesis ']' does not match opening parenthesis '(' on line 1"),
        ("x = 'a\n", Syntax, 1, "unterminated string literal (detected at line 1)"),
        ("x = '''a\nb\n", Syntax, 1, "unterminated triple-quoted string literal (detected at line 2)"),
        ("if x\n  pass", Syntax, 1, "expected ':'"),
        ("a b", Syntax, 1, "invalid syntax"),
        ("f(a b)", Syntax, 1, "invalid syntax. Perhaps you forgot a comma?"),
        ("print 'a'", Syntax, 1, "Missing parentheses in call to 'print'. Did you mean print(...)?"),
        ("f() = 1", Syntax, 1, "cannot assign to function call here. Maybe you meant '==' instead of '='?"),
        ("1abc", Syntax, 1, "invalid decimal literal"),
        ("ur'a'", Syntax, 1, "'u' and 'r' prefixes are incompatible"),
        ("f'{!r}'", Syntax, 1, "f-string: valid expression required before '!'"),
        ("a\0", Syntax, 0, "source code string cannot contain null bytes"),
        ("a\n  b", Indentation, 2, "unexpected indent"),
        ("def f():\npass", Indentation, 2, "expected an indented block after function definition on line 1"),
        ("if a:\n    b\n  c", Indentation, 3, "unindent does not match any outer indentation level"),
        ("if a:\n\tb\n        c", Tab, 3, "inconsistent use of tabs and spaces in indentation"),
        ("return", Syntax, 1, "'return' outside function"),
        ("while a: pass\nelse: break", Syntax, 2, "'break' outside loop"),
        ("def f(): await a", Syntax, 1, "'await' outside async function"),
        ("def f(): [(yield) for a in b]", Syntax, 1, "'yield' inside list comprehension"),
        ("def f(a, a): pass", Syntax, 1, "duplicate argument 'a' in function definition"),
        ("f(a=1, a=2)", Syntax, 1, "keyword argument repeated: a"),
        ("def f():\n nonlocal a", Syntax, 2, "no binding for nonlocal 'a' found"),
        ("def f():\n a = 1\n global a", Syntax, 3, "name 'a' is assigned to before global declaration"),
        ("[a := 1 for a in b]", Syntax, 1, "assignment expression cannot rebind comprehension iteration variable 'a'"),
        (
            "a\nfrom __future__ import annotations",
            Syntax,
            2,
            "from __future__ imports must occur at the beginning of the file",
        ),
        ("match a:\n case b: pass\n case 1: pass", Syntax, 2, "name capture 'b' makes remaining patterns unreachable"),
        ("match a:\n case [b] | [c]: pass", Syntax, 2, "alternative patterns bind different names"),
        ("match a:\n case {1: b, 1.0: c}: pass", Syntax, 2, "mapping pattern checks duplicate key (1.0)"),
    ] {
        let error = error(source);
        assert_eq!((error.kind, error.place.line, &*error.message), (kind, line, message), "{source}");
    }
}

#[test]
fn interactive_input_is_one_statement() {
    let error = compile("a\nb\n", Mode::Single, &Options::default()).unwrap_err();
    assert_eq!(error.message, "multiple statements found while compiling a single statement");
}

#[test]
fn slips_give_one_warning() {
    for (source, start) in [
        ("a is 1", "\"is\" with 'int' literal. Did you mean \"==\"?"),
        ("assert (a, b)", "assertion is always true, perhaps remove parentheses?"),
        ("[(1, 2) (3, 4)]", "'tuple' object is not callable; perhaps you missed a comma?"),
        ("[[1] [2, 3]]", "list indices must be integers or slices, not tuple; perhaps you missed a comma?"),
        (r"'\d\e'", r#""\d" is an invalid escape sequence."#),
        ("def f():\n try: a\n finally: return", "'return' in a 'finally' block"),
    ] {
        let warnings = compile(source, Mode::Exec, &Options::default()).unwrap().warnings;
        assert!(matches!(&*warnings, [warning] if warning.message.starts_with(start)), "{source}: {warnings:?}");
    }
}
