import __future__

import codeop
import warnings

for source in [
    "é = (1,\n2\ny = 3",
    "f(a for a in b, c)",
    "[a, b + 1] = c",
    "for f() in x: pass",
    "def f(a=1, b): pass",
    "x = f'{a b}'",
    "x = f'{a!x}'",
    "x = '\\N{nothing}'",
    "0b12",
    "if a:\n\tb\n        c",
    "if a:\npass",
    "try: pass\nexcept A, B as c: pass",
    "def f(): yield ,",
    "1 <> 2",
    "(" * 201,
    "[await x for x in y]",
    b"\xef\xbb\xbf# coding: latin-1\n",
]:
    try:
        compile(source, "<source>", "exec")
    except SyntaxError as error:
        print(type(error).__name__, error.msg, error.lineno, error.offset if isinstance(source, str) else "")

for source in ["-" * 100000 + "1", "a" + ".b" * 100000, "lambda: " * 20000 + "$"]:
    try:
        compile(source, "<source>", "exec")
    except (RecursionError, MemoryError):
        print("too deep")

print(eval(compile("1 <> 2", "", "eval", __future__.barry_as_FLUFL.compiler_flag)))
print([codeop.compile_command(source) is None for source in ["if a:", "(1,", "'''", "if a:\n  b\n", "1"]])
with warnings.catch_warnings(action="error"):
    try:
        compile("x = 'a\\d'", "", "exec")
    except SyntaxError as error:
        print(error.msg, error.offset)

for source in [b"\xef\xbb\xbfx = '\xc3\xa9'\r\n", b"# coding: latin-1-unix\rx = '\xe9'", b"if 1:\r\n\tx = '\xc3\xa9'"]:
    exec(source)
    print(x)  # noqa: F821
