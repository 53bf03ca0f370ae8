"""Runs every instruction, with its operands in every form, more times than a small native stack has room for.

Each function that it runs is added to `functions`, so that the test can see what their instructions became.
"""

TURNS = 15_000
functions = []
module.warn_explicit = lambda *warning: None  # noqa: F821 (the test provides it; "7 is 2" draws a warning)


class Plain:
    shared = 1

    def __init__(self, x=1):
        self.x = x

    def method(self):
        return 1

    def __add__(self, other):
        return self

    def __getitem__(self, key):
        return key

    def __setitem__(self, key, value):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return True


class Child(Plain):
    def method(self):
        return super().method() + super().shared


class Sized:
    def __init__(self, size):
        self.size = size


class Measured:
    size = shared = property(lambda self: 1)


class Fields(tuple):
    first = tuple_getter(0, None)  # noqa: F821 (the test provides it)


class Items(list):
    pass


class Nested:
    def __init__(self, depth):
        self.inner = depth and Nested(depth - 1)

    def __iter__(self):
        yield 1
        if self.inner:
            yield from self.inner


class Callable:
    def __call__(self, value):
        return value


class Slotted:
    __slots__ = ("x",)


class Ticks:
    def __aiter__(self):
        return self

    async def __anext__(self):
        raise StopAsyncIteration


def same(value):
    return value


def takes(count):
    return eval(f"lambda {', '.join('abcd'[:count])}: 0")


def forever():
    while True:
        yield 1


def delegating():
    yield from forever()


async def nothing():
    pass


async def waiting():
    await nothing()
    async for _ in Ticks():
        pass


def finish(coroutine):
    try:
        coroutine.send(None)
    except StopIteration:
        pass


plain, child, slotted, loose = Plain(), Child(), Slotted(), Plain()
slotted.x = 1
other = type("Other", (Plain,), {})()
vars(loose)
f0, f1, f2, f3, f4 = map(takes, range(5))
bound, chain, counter = plain.method, delegating(), 0
functions += [Sized.__init__, Nested.__iter__, Plain.__setitem__]
functions += [Child.method, same, forever, delegating, waiting, finish]


def run(statement, *operands, setup="pass"):
    """Runs the statement with each operand as a local, a temporary and, if it is a literal, a constant."""
    combinations = [[]]
    for index, operand in enumerate(operands):
        forms = [f"v{index}", f"same(v{index})"] + [f"({operand})"] * (not operand[0].isalpha())
        combinations = [[*earlier, form] for earlier in combinations for form in forms]
    lines = [f"v{index} = {operand}" for index, operand in enumerate(operands)] + setup.split("\n")
    for forms in combinations:
        lines += ["for _ in range(TURNS):"] + [" " + line for line in statement.format(*forms).split("\n")]
    names = {}
    exec("def function():\n " + "\n ".join(lines), globals(), names)
    names["function"]()
    functions.append(names["function"])


def numbered(template, operands):
    for index in range(len(operands) * ("{0}" not in template)):
        template = template.replace("{}", f"{{{index}}}", 1)
    return template


def value(expression, *operands):
    expression = numbered(expression, operands)
    run(f"r = {expression}\nsame(({expression}))", *operands)


def test(condition, *operands):
    condition = numbered(condition, operands)
    run(f"if {condition}: r = 1\nif not ({condition}): r = 2", *operands)
    for loop in (condition, f"not ({condition})"):
        run(f"n = 2\nwhile (n := n - 1) and ({loop}): pass", *operands)


for operator in ["+", "-", "*", "/", "//", "%", "<<", ">>", "&", "|", "^", "**", "<", "is"]:
    value("{} " + operator + " {}", "7", "2")
for operator in "+-*/":
    value("{} " + operator + " {}", "7.5", "2.5")
    value("{} " + operator + " {}", "7", "2.5")
for operator in ["<", "<=", "==", "!=", ">", ">="]:
    for operands in [("7", "2"), ("7.5", "2.5"), ("7", "2.5")]:
        test("{} " + operator + " {}", *operands)
for condition, *operands in [
    ("{}", "1"),
    ("{}", "plain"),
    ("{} is None", "plain"),
    ("{} is {}", "plain", "child"),
    ("{} == {}", "plain", "loose"),
    ("{} == {}", "'ab'", "'cd'"),
    ("{} < {}", "'ab'", "'cd'"),
    ("{} in {}", "1", "(1, 2)"),
    ("{}", "set()"),
]:
    test(condition, *operands)
for expression, *operands in [
    ("{}", "plain"),
    ("{}", "1"),
    ("-{}", "1"),
    ("-{}", "2**70"),
    ("{} + {}", "'a'", "'b'"),
    ("{} + {}", "plain", "1"),
    ("{} + {}", "(1,)", "(2,)"),
    ("{} < {}", "'a'", "'b'"),
    ("{} in {}", "1", "(1, 2)"),
    ("{}.x", "plain"),
    ("{}.x", "slotted"),
    ("{}.x", "loose"),
    ("{}.x", "module"),
    ("{}.method", "plain"),
    ("{}.method()", "plain"),
    ("{}.method()", "loose"),
    ("{}.method()", "child"),
    ("{}.upper()", "'a'"),
    ("{}[{}]", "list('ab')", "1"),
    ("{}[{}]", "(1, 2)", "1"),
    ("{}[{}]", "'ab'", "1"),
    ("{}[{}]", "b'ab'", "1"),
    ("{}[{}]", "plain", "1"),
    ("{}[{}]", "dict(a=1)", "'a'"),
    ("{}[{}:]", "'ab'", "1"),
    ("{}[::{}]", "'ab'", "1"),
    ("f0()",),
    ("f1(1)",),
    ("f2(1, 2)",),
    ("f3(1, 2, 3)",),
    ("f4(1, 2, 3, 4)",),
    ("Plain.method(plain)",),
    ("bound()",),
    ("Plain.__init__(plain)",),
    ("Plain()",),
    ("str(1)",),
    ("len('ab')",),
    ("abs(1)",),
    ("f2(1, b=2)",),
    ("dict(a=1)",),
    ("'a'.split(maxsplit=1)",),
    ("f2(*[1], **dict(b=2))",),
    ("counter",),
    ("next(chain)",),
    ("[{0}, *{0}], {{{0}, *{0}}}, {{1: {0}, **{{}}}}", "'ab'"),
    ("[n for n in {0}], {{n for n in {0}}}, {{n: n for n in {0}}}", "'abcd'"),
    ("f'{{{0}}}-{{{0}!r}}'", "plain"),
    ("(lambda x=1: 0)",),
    ("finish(waiting())",),
]:
    value(expression, *operands)
for statement, *operands in [
    ("{1}.x = {0}", "1", "plain"),
    ("{1}.x = {0}", "1", "slotted"),
    ("{1}.x = {0}", "1", "loose"),
    ("{1}[{2}] = {0}", "1", "list('ab')", "1"),
    ("{1}[{2}] = {0}", "1", "dict()", "1"),
    ("{1}[{2}] = {0}", "1", "plain", "1"),
    ("{1}[{2}] = {0}", "1", "bytearray(2)", "1"),
    ("a, b = {}", "(1, 2)"),
    ("plain.x, a = {}", "(1, 2)"),
    ("a, b, c = {}", "(1, 2, 3)"),
    ("a, b = {}", "'ab'"),
    ("a, b, c = {}", "'abc'"),
    ("a, *b = {}", "'abc'"),
    ("{}.append(1)", "list()"),
    ("d = {{1: 2}}\ndel d[1]",),
    ("Plain.y = 1\ndel Plain.y",),
    ("a = 1\nif _: del a\ntry: a\nexcept NameError: pass",),
    ("with plain: raise KeyError",),
    ("try: raise KeyError\nexcept KeyError:\n pass",),
    ("try:\n try: raise KeyError\n finally: pass\nexcept KeyError: pass",),
    ("from module import x",),
    ("match {}:\n case [a]: pass\n case {{1: a}}: pass", "plain"),
    ("if _:\n a = 1\nelse:\n a = 2\nb = a",),
    ("for a in forever(): break",),
]:
    run(statement, *operands)
for iterable in ["[1, 2]", "same((1, 2))", "range(2)", "(n for n in 'abc')", "'ab'", "b'ab'", "same([1, 2])"]:
    run(f"for a in {iterable}: pass\nfor plain.x in {iterable}: pass")
run("for thing in (plain, child, other, plain):\n thing.x = thing.x\n same(thing.x)\n thing.method()")
run("for thing in (plain, child, loose):\n thing.x = thing.x\n same(thing.x)\n thing.method()")
run("r = {0}[_:] + {0}[_::2]", "list('ab')")
run("{0}[_:] = {0} + {1}\n{0}[:] = {1}[:1]", "list('a')", "[1]")
value("{}.upper, {}.first.hex()", "'a'", "Fields((1.5,))")
value("{}.count(1)", "Fields((1, 2))")
run("split(), same(split())", setup="split = 'a'.split")
value("f'{{{0}}}', {{}}, (lambda *a, **k: a)({0})", "'ab'")
run("for a in {0}: pass\nfor a, b in {0}.items(): pass", "dict(a=1, b=2)")
value("({0}, 1), ({0}, 1, 2)", "plain")
value("{}.get({})", "dict(a=1)", "'a'")
value("{}[{}]", "dict([((1,), 2)])", "(1,)")
test("{} in {}", "'a'", "dict(a=1)")
value("{}.shared", "Plain")
value("isinstance({}, Child)", "plain")
value("{} == {}", "plain", "loose")
run("for a, b in enumerate('ab'): pass")
for expression, *operands in [
    ("abs({}), int({}), float({}), min({}, {}), type({})", "-1", "1.5", "1", "1", "2.5", "plain"),
    ("{} ** {}", "2.5", "0.5"),
    ("ord({}), sqrt({})", "'a'", "2.0"),
    ("{}[{}]", "bytearray(2)", "1"),
    ("{}.size, {}.first", "Measured()", "Fields((1, 2))"),
    ("Sized({}), Plain()", "1"),
    ("sum(n for n in {})", "(1, 2)"),
]:
    value(expression, *operands)
test("{} in {}", "1", "set([1])")
test("{} in {}", "1", "[2, 1]")
run("{}[{}] = 1", "bytearray(2)", "1")
run("{}[{}] = 1", "dict(a=1)", "'a'")
run("{}[{}] = 1", "Items([1])", "0")
run("(lambda a, *, b=1: a)({})", "1")
run("{0}.append(1)\n{0}.pop()", "[1]")
run("a, b, c = {0}\na, (b, c, d) = 1, {0}", "same((1, 2, 3))")
run("for a, b in enumerate({}): pass", "[1, 2]")
run("for a in {}: pass", "set([1, 2])")
run("for a in {}: pass", "Nested(2)")
run("r = {}(1)", "Callable()")
run("r = dict(first=1, **{})", "{}")
run("r = {}[{}]", "range(3)", "1")
run("{0}.x = {0}.x", "hosted")
run("r = host_function({})", "1.5")
run("for thing in (Measured(), plain): same(thing.shared)")
run("counter = {}\nspare = 1\ndel spare", "1", setup="global counter, spare")
run("cell = {}\nr = cell\nsame(cell)\ninner()\ndel cell", "1", setup="def inner(): return cell")


def closure():
    cell = 1

    def inner():
        return cell

    class Scope:
        for _ in range(TURNS):
            found = cell

        def annotated(self, x: found):
            pass

    return [(inner(), Scope.annotated.__annotate__(1)) for _ in range(TURNS)]


closure()
functions.append(closure)
for _ in range(TURNS):
    spare = len
    del spare
