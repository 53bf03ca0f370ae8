"""The pieces of generated programs.

`$I` stands for an int, `$F` a float, `$S` a string, `$L` a list of ints, `$O` an object with attributes, `$R` an
object with a finalizer, `$B` a condition, `$T` an iterable of ints and `$A` any of them. In lower case, it stands for
a variable or a constant. A line `$$` stands for a block. Nothing here lets an odd value make a sequence or a shift
large, or shows an address.
"""


def choices(text: str) -> list[str]:
    return [choice.strip() for line in text.strip().splitlines() for choice in line.split(" ¦ ")]


ODD_NUMBERS = choices("""
    2**62-1 ¦ 2**62 ¦ -2**62 ¦ -2**62-1 ¦ 2**61 ¦ 2**63 ¦ -2**63 ¦ 2**64-1 ¦ 2**127-1 ¦ -2**127 ¦ 2**128 ¦ 2**53+1
    2**31 ¦ -2**31 ¦ 3037000500 ¦ 10**400 ¦ 0 ¦ -1 ¦ 1 ¦ 63 ¦ 64 ¦ -7 ¦ True ¦ False ¦ Level.HIGH ¦ Int(3)
    0.0 ¦ -0.0 ¦ inf ¦ -inf ¦ nan ¦ 2.0**-127 ¦ 2.0**-128 ¦ 5.8e-39 ¦ 2.0**128 ¦ 2.0**129 ¦ -6.9e38 ¦ 1e308 ¦ 5e-324
    1e20 ¦ 1e-20 ¦ 2.0**62 ¦ -2.0**62 ¦ 2.0**53 ¦ 2.0 ¦ -2.5 ¦ Float(1.5) ¦ None ¦ Number()
""")
ODD_STRINGS = choices(r"""
    '' ¦ 'a' ¦ 'é' ¦ 'aé€b' ¦ '😀ab' ¦ '\ud800' ¦ ''.join('ab') ¦ 'ab' * 300 ¦ Text('ab') ¦ None ¦ 'b'
""")
ODD_SEQUENCES = choices("""
    [] ¦ () ¦ [1] ¦ (4, 5) ¦ [1, 2, 3, 4, 5, 6] ¦ (1, 2, 3) ¦ [1.5, 2**62, -0.0] ¦ [2**62-1, 2**62-1, 1] ¦ Pair(1, 2)
    List([1, 2, 3]) ¦ Tuple((1, 2, 3)) ¦ deque([1, 2, 3]) ¦ range(3) ¦ bytearray(b'abc') ¦ b'abc' ¦ {0: 1, 1: 2} ¦ None
    [Number(), 1, Int(2)] ¦ [True, None, 3] ¦ [1e308, 1e308, -1e308] ¦ [0.1, 0.2, 3] ¦ [nan, 1, 2] ¦ Vector(1)
""")
ODD_DICTS = choices("""
    {} ¦ {'b': 1.5, 'a': 2**62} ¦ {1.0: 2, True: 3, 'a': 4} ¦ Dict(a=1) ¦ defaultdict(int) ¦ OrderedDict(b=1, a=2)
    {''.join('ab'): 1, 2: 2} ¦ {'a': None} ¦ None ¦ dict.fromkeys(range(12), 1)
""")
ODD_OBJECTS = choices("""
    Child(1) ¦ Slotted(1) ¦ Proxy() ¦ Pair(1, 2.0) ¦ None ¦ Point(2**62, 1e300) ¦ Point(1.5, 2) ¦ Point(None, nan)
    without(Point(1), 'x') ¦ without(Slotted(1), 'x') ¦ with_dict(Point(3)) ¦ changed(Point(1), __class__=Child)
    changed(Point(1), __dict__={'y': 2.0, 'x': 5, 'size': 0}) ¦ changed(Point(1), get=nothing, add=first, shared=8)
    Point(-2**62, 2.0**128) ¦ Point(Number(), Float(2)) ¦ Point ¦ without(with_dict(Point(3)), 'y')
""")

# For each variable, what it may hold while the program warms up, and afterwards.
VARIABLES = {
    "i": (["3", "1", "2**40", "2"], ODD_NUMBERS),
    "j": (["2", "5", "-3", "1"], ODD_NUMBERS),
    "x": (["1.5", "0.1", "3"], ODD_NUMBERS),
    "y": (["2.25", "-0.75", "1e15"], ODD_NUMBERS),
    "s": (["'ab'", "'a b c'"], ODD_STRINGS),
    "t": (["'a'", "'xyz'"], ODD_STRINGS),
    "xs": (["[1, 2, 3]", "[5, 0, 2, 7]"], ODD_SEQUENCES),
    "ys": (["(1, 2, 3)", "[4, 5, 6]", "b'abc'", "bytearray(b'abc')", "deque([1, 2, 3])"], ODD_SEQUENCES),
    "pair": (["(1, 2)", "[3, 4]", "Pair(5, 6)"], ODD_SEQUENCES),
    "grid": (["[[1, 2], [3, 4]]", "[(1, 2), (3, 4)]"], ["[[1], [2, 3, 4]]", "[[0.5, 2**62]] * 2", "[None, ()]", "[]"]),
    "d": (["{'a': 1, 'ab': 2}", "{'a': 1, 1: 2, 2: 3, 3: 4}", "defaultdict(int, a=1)"], ODD_DICTS),
    "group": (["{1, 2, 3}", "frozenset({2, 9})"], ["set()", "{2.0, 2**62}", "[1, 2]", "{1: 2}", "None"]),
    "o": (["Point(1)", "Point(2)", "Slotted(2)", "with_dict(Point(3))"], ODD_OBJECTS),
    "p": (["Point(4)", "Child(2)", "Point(4)", "Child(2)", "Proxy()"], ODD_OBJECTS),
    "v": (["Vector(2)"], ["Reflected(3)", "Vector(2**62)", "Vector(0.5)", "None", "Number()"]),
    "r": (["Tracked('r')"], ["Tracked('outer', Tracked('inner'))", "None", "Point(1)"]),
    "q": (["Tracked('q')", "None"], ["[Tracked(1), Tracked(2)]", "Tracked('odd')", "0"]),
    "call": (
        ["first", "Point(1).add", "Vector(1)", "max", "gather"],
        ["total", "nothing", "min", "gather", "Slotted(1).add", "None", "lambda b, a=5: b"],
    ),
}

LEAVES = {
    "I": choices("i ¦ j ¦ i ¦ j ¦ 1 ¦ 2 ¦ 7 ¦ o.x ¦ p.x ¦ LIMIT ¦ xs[0] ¦ -3 ¦ 4611686018427387903 ¦ 2147483648"),
    "F": choices("x ¦ y ¦ x ¦ y ¦ 0.5 ¦ 2.0 ¦ o.y ¦ p.y ¦ SCALE ¦ 1e19 ¦ 1e-19 ¦ math.pi"),
    "S": choices("s ¦ t ¦ s ¦ 'a' ¦ 'ab' ¦ NAME"),
    "L": choices("xs ¦ xs ¦ grid[0] ¦ [i, j]"),
    "O": choices("o ¦ p"),
    "R": choices("r ¦ q ¦ Tracked(1) ¦ Tracked(2) ¦ Tracked(3)"),
    "B": choices("i ¦ x ¦ s ¦ xs ¦ o ¦ d ¦ o.x ¦ v ¦ q"),
    "T": choices("xs ¦ ys ¦ pair ¦ group ¦ v ¦ range(3) ¦ TABLE"),
}

EXPRESSIONS = {
    "I": choices("""
        ($I + $I) ¦ ($I - $I) ¦ ($I * $i) ¦ ($I // $I) ¦ ($I % $I) ¦ ($I & $I) ¦ ($I | $I) ¦ ($I ^ $I) ¦ ($I + 1)
        ($I << ($i % 70)) ¦ ($I >> ($i % 70)) ¦ ($I >> $i) ¦ ($I << 3) ¦ ($I << 61) ¦ (-$I) ¦ (~$I) ¦ (+$I) ¦ ($i ** 2)
        (($I * 6364136223846793005 + $i) & 0xFFFFFFFFFFFFFFFF) ¦ ($I * $i % 1000000007) ¦ ($I // 2) ¦ ($I % 8) ¦ abs($I)
        min($I, $I) ¦ max($I, $I) ¦ int($F) ¦ int($I) ¦ len($L) ¦ len($S) ¦ len(d) ¦ len(ys) ¦ ord($S[0]) ¦ $L[$I % 2]
        xs[i] ¦ xs[j - 1] ¦ xs[-1] ¦ ys[j] ¦ ys[1] ¦ grid[i % 2][j % 2] ¦ pair[0] ¦ TABLE[$I & 3] ¦ v[$i] ¦ d['a']
        d[s] ¦ d[j] ¦ d.get($S, 0) ¦ d.get($I, $I) ¦ (d.get(t) or 1) ¦ xs.pop() ¦ (v + v).x ¦ (v * $i).x ¦ $O.x
        $O.size ¦ $O.shared ¦ Point.shared ¦ $O.get() ¦ $O.add($I) ¦ $O.add($I, $I) ¦ $O.add($I, b=$I) ¦ p.static($I)
        Point.static($I) ¦ Point.get(o) ¦ getattr(o, 'x', 0) ¦ call($I, $I) ¦ call(*pair) ¦ v($I) ¦ nothing()
        first($I) ¦ first($I, $R) ¦ first($I, $A, $A) ¦ first(b=$A, a=$I) ¦ total($I, $I) ¦ hook($I)
        total($I, $I, d=$I) ¦ gather($A, $A, z=$A) ¦ gather(*$T, **{'z': $A}) ¦ note($I) ¦ ($I if $B else $I)
        ($I or $I) ¦ ($I and $I) ¦ sum($T) ¦ sum(e * $i for e in $T) ¦ max(e + $I for e in $T) ¦ round($F)
        min((e for e in $T if $B), default=0) ¦ (lambda e: e + $I)($I) ¦ (lambda e=$I: e)() ¦ finish(echo($I))
        divmod($I, $I)[1] ¦ next(iter($T)) ¦ $S.find($S) ¦ ($I + $B) ¦ $L.count($I) ¦ Tracked($i).get($R)
        Pair($I, 2).x ¦ math.floor($F) ¦ len({e for e in ys}) ¦ len({e: $A for e in ys}) ¦ Level.LOW.value
        len([$R, $R])
    """),
    "F": choices("""
        ($F + $F) ¦ ($F - $F) ¦ ($F * $f) ¦ ($F / $F) ¦ ($F * $f + $F) ¦ ($F - $f * $f) ¦ ($f * $f + $f * $f)
        ($F + $I) ¦ ($I - $F) ¦ ($i * $F) ¦ ($I / $I) ¦ ($F / $I) ¦ ($F // $F) ¦ ($F % $F) ¦ ($f ** 2)
        (abs($F) ** 0.5) ¦ (-$F) ¦ abs($F) ¦ min($F, $F) ¦ max($F, $I) ¦ float($I) ¦ float($F) ¦ sqrt(abs($F))
        math.sqrt($f) ¦ $O.y ¦ ($F if $B else $F) ¦ first($F) ¦ sum(e * $f for e in $T) ¦ hook($F)
        math.copysign(1.0, $F) ¦ (2.0 ** $I)
    """),
    "S": choices("""
        ($S + $S) ¦ $S[0] ¦ s[j] ¦ $S[1:] ¦ $S[:$I] ¦ $S[::-1] ¦ s[i:j] ¦ str($I) ¦ str($S) ¦ f'{$S}'
        f'{$s}-{$I}{$F!r}' ¦ f'{$F:.3f}{$i:>4}' ¦ ('%s:%d' % ($S, $I)) ¦ $S.upper() ¦ $s.join(str(e) for e in $T)
        ($s * 2) ¦ hook($S) ¦ ''.join([e for e in $s]) ¦ ($S if $B else $S) ¦ $S.strip($s) ¦ type($A).__name__
        chr($I % 128)
    """),
    "L": choices("""
        [$I, $I, $I] ¦ ($L + $L) ¦ $L[:] ¦ $L[1:] ¦ xs[i:j] ¦ $L[::$I] ¦ list($T) ¦ sorted($T) ¦ [*$T, $I] ¦ ([$I] * 2)
        [e + $I for e in $T] ¦ [e for e in $T if $B] ¦ [e * g for e in $T for g in pair] ¦ list(e - $I for e in $T)
        [e + g for e, g in zip($T, $T)] ¦ [g for e, g in enumerate($T)] ¦ list(map(first, $T)) ¦ hook($L)
        sorted($T, key=lambda e: -e) ¦ [e() for e in [lambda: g for g in $T]] ¦ list(tuple(e for e in $T))
    """),
    "O": choices("Point($I) ¦ Point($I, $F) ¦ Point(y=$F, x=$I) ¦ Child($I) ¦ Slotted($I) ¦ p.make($I) ¦ hook($O)"),
    "R": choices("""
        Tracked($i) ¦ Tracked(4, $R) ¦ first($R) ¦ first($R, $R) ¦ first($R, $R, $R) ¦ ($R, $R)[0] ¦ [$R, $R][1]
        ($R if $B else $R) ¦ ($R or $R) ¦ ($R and $R) ¦ (Tracked(5) + $R) ¦ {1: $R, 2: $R}[1] ¦ note($R)
        [$R, $R].pop() ¦ {}.get(1, $R) ¦ Tracked(6, $R).y ¦ ([$R] + [$R])[0] ¦ [$R, $R][1:][0] ¦ first(b=$R, a=$R)
        next(Tracked(e) for e in $T) ¦ (lambda e, g: g)($R, $R) ¦ finish(echo($R))
    """),
    "B": choices("""
        ($I < $I) ¦ ($I <= $I) ¦ ($I == $I) ¦ ($I != $I) ¦ ($I > $I) ¦ ($I >= $I) ¦ (0 <= $I < $I) ¦ ($I == 0)
        ($F < $F) ¦ ($F <= $F) ¦ ($F > $F) ¦ ($F >= $F) ¦ ($F == $F) ¦ ($F != $F) ¦ ($I < $F) ¦ ($F >= $I) ¦ ($I == $F)
        (not $F < $F) ¦ (not $I >= $F) ¦ ($S == $S) ¦ ($S != $S) ¦ ($S < $S) ¦ ($O == $O) ¦ ($L == $L) ¦ (v == v)
        (v < v) ¦ (o is p) ¦ ($A is None) ¦ ($A is not None) ¦ (not $B) ¦ (not not ($B and $B)) ¦ (not ($B or $B))
        (($I, $I) < ($I, 1)) ¦ ($I in $T) ¦ ($I not in group) ¦ ($S in d) ¦ ($I in d) ¦ ($S in $S) ¦ ($S in ('a', 'b'))
        ($I in (1, 2, 3)) ¦ ($I in {1, 2}) ¦ isinstance($A, int) ¦ isinstance($A, (float, str)) ¦ isinstance($O, Point)
        (type($A) is int) ¦ any(e > $I for e in $T) ¦ all(note(e) for e in $T) ¦ hasattr($O, 'x') ¦ $S.startswith($S)
        bool($A) ¦ ($R == $R)
    """),
    "T": choices("""
        range($I % 4) ¦ range(i, i + 3) ¦ range(j, j - 4, -2) ¦ $L ¦ ($I, $I) ¦ d.values() ¦ reversed($L) ¦ count(2)
        relay($T) ¦ (e + $I for e in $T) ¦ iter($T) ¦ map(abs, $T) ¦ range(len(xs)) ¦ ys[1:]
    """),
}

STATEMENTS = choices(r"""
    i = $I ¦ j = $I ¦ x = $F ¦ y = $F ¦ s = $S ¦ xs = $L ¦ o = $O ¦ r = $R ¦ q = $R ¦ note($A) ¦ $A ¦ hook() ¦ note($B)
    i += $I ¦ j -= $I ¦ i *= 3 ¦ j ^= $I ¦ i //= 2 ¦ i += 1 ¦ x += $F ¦ y *= $f ¦ x -= $f * $f ¦ y /= $F
    s += $S\ns = s[:9999] ¦ t = s\ns += t\ns = s[:9999]
    o.x = $I ¦ o.x += $I ¦ o.x += 1 ¦ p.y += $f * $f ¦ o.y = $F ¦ p.other = $R ¦ p.y -= $F ¦ v += v
    xs[0] = $I ¦ xs[j] = $I ¦ xs[$I % 2] += $I ¦ xs[0], xs[1] = xs[1], xs[0] ¦ grid[0][1] = $I ¦ ys[1] = $I ¦ v[0] = $I
    xs.append($I) ¦ xs.pop() ¦ xs += [$I] ¦ xs[1:2] = $L[:2] ¦ xs[i:j] = [$I] ¦ xs[:] = xs ¦ del xs[0] ¦ del xs[1:]
    d['a'] = $I ¦ d[s] = $I ¦ d[j] = $I ¦ d['a'] += $I ¦ d[t] = d.get(t, 0) + 1 ¦ d.pop('a', $R) ¦ d.setdefault(s, $I)
    i, j = j, i ¦ i, j = $I, $I ¦ x, y = y, $F ¦ i, j = pair ¦ i, j, _ = ys ¦ i, *xs = $T ¦ (i, j), pair = grid
    i = j = $I ¦ r, q = q, $R ¦ r, q = [$R, $R] ¦ r, _, q = $R, $R, $R ¦ r = None ¦ del r\nr = $R ¦ j = i + (i := $I)
    xs[(j := 0)] = j ¦ last = $I ¦ assert $B, $S ¦ box = [$R, $R]\nbox[0] = $R\nbox = None
    box = {1: $R}\nbox[1] = $R\nnote(0)\ndel box ¦ if $B:\n    raise ValueError($I) ¦ if $B:\n    del j
    walk = relay($T)\ni = next(walk, 0)\nwalk = None ¦ walk = count(3)\nnext(walk)\nwalk = note(0)
""")

COMPOUND_STATEMENTS = choices(r"""
    if $B:\n    $$ ¦ if $B:\n    $$\nelse:\n    $$ ¦ if $B and $B:\n    $$\nelif $B or $B:\n    $$
    for j in range($I % 4):\n    $$ ¦ for i in range(3):\n    $$\n    if $B:\n        continue\n    $$
    for j in $T:\n    $$\n    if (fuel := fuel - 1) < 0 or $B:\n        break\nelse:\n    $$ ¦ for j in $T:\n    i += j
    for j in $T:\n    x += j * $f ¦ for t in s[:3]:\n    $$ ¦ for i, j in grid:\n    $$
    for i, j in enumerate($T):\n    $$\n    if i > 3 or (fuel := fuel - 1) < 0:\n        break
    for _, j in d.items():\n    $$ ¦ for _ in d:\n    $$ ¦ for i, j in zip(range(3), $T):\n    $$
    for r in [$R, $R]:\n    $$ ¦ for q in ($R, $R):\n    $$\n    break ¦ for r in (Tracked(e) for e in (7, 8)):\n    $$
    while (fuel := fuel - 3) > 0 and $B:\n    $$ ¦ with Guard($B) as j:\n    $$
    with Guard(True), Guard(False):\n    $$ ¦ try:\n    $$\nexcept Exception as error:\n    note(error)\n    $$
    try:\n    $$\nfinally:\n    $$ ¦ try:\n    $$\nexcept (TypeError, LookupError):\n    $$\nelse:\n    $$
    for _ in $t:\n    try:\n        $$\n        break\n    finally:\n        note($A)
    try:\n    first($R, $R, $I // 0)\nexcept ZeroDivisionError:\n    $$
    match $A:\n    case 1 | 'a':\n        $$\n    case [_, _] | Point(x=1):\n        $$\n    case {'a': j}:\n        $$
    match $I:\n    case int(j) if $B:\n        $$\n    case _:\n        $$
""")

# What may happen to the world once a program is hot.
CHANGES = choices(r"""
    LIMIT = 2**62 ¦ LIMIT = 1.5 ¦ del LIMIT ¦ SCALE = 1e300 ¦ NAME = 'é' ¦ TABLE = (9, 8, 7, 6) ¦ TABLE.clear()
    len = lambda e: 1 ¦ abs = float ¦ min = max ¦ max = first ¦ int = round ¦ float = abs ¦ range = lambda *e: [1, 0]
    isinstance = gather ¦ sum = list ¦ sqrt = abs ¦ ord = len ¦ type = lambda e: Point ¦ enumerate = lambda e: [(1, 2)]
    list = tuple ¦ any = all ¦ str = repr ¦ zip = lambda *e: [(1, 2)] ¦ globals().update(dict.fromkeys('ABCDEFGH'))
    Point.x = property(lambda self: 11, lambda self, e: note(e)) ¦ Base.y = property(lambda self: 0.25) ¦ Point.x = 12
    Base.shared = 6 ¦ Point.shared = 2**62 ¦ del Base.shared ¦ Base.get = lambda self: 13 ¦ Point.get = nothing
    Point.get = staticmethod(nothing) ¦ del Point.add ¦ Point.size = 14 ¦ Point.size = property(lambda self: 15)
    Point.__getattr__ = lambda self, name: 16 ¦ Base.__setattr__ = lambda self, name, e: note(name) ¦ del Slotted.x
    Base.__getattribute__ = lambda self, name: Base if name == '__class__' else 17 ¦ Base.__bool__ = lambda self: False
    Base.__len__ = lambda self: 0 ¦ Base.__eq__ = lambda self, other: True ¦ Point.__init__ = Child.__init__
    Point.__init__ = lambda self, x, y=0: 1 ¦ Slotted.__new__ = lambda c, *e, **g: Point(18)
    Child.__bases__ = (Base,) ¦ Base.__del__ = lambda self: events.append('del()') ¦ Point = Child
    Point.__init__.__defaults__ = (9.5,) ¦ Point.size.fget.__code__ = (lambda self: 19).__code__
    Base.get.__code__ = (lambda self: 20).__code__ ¦ first.__defaults__ = None ¦ first.__defaults__ = (5, 6, 7)
    first.__code__ = (lambda b, a=0, c=0: b).__code__ ¦ total.__kwdefaults__['d'] = 0.5 ¦ total.__kwdefaults__ = None
    total.__defaults__ = (2**62,) ¦ first = gather ¦ nothing.__code__ = first.__code__
    count.__code__ = (lambda n: [n]).__code__ ¦ Point.add.__defaults__ = ()
    Vector.__add__ = lambda self, other: NotImplemented ¦ Vector.__iadd__ = lambda self, other: Vector(21)
    del Vector.__iter__ ¦ Vector.__iter__ = lambda self: 1 ¦ Vector.__getitem__ = lambda s, e: [9][e]
    del Vector.__call__ ¦ Vector.__call__ = staticmethod(first) ¦ Vector.__len__ = lambda self: 0
    Vector.__setitem__ = None ¦ Guard.__exit__ = lambda *e: 1 ¦ del Guard.__enter__
    math = changed(Point(1), pi=3, sqrt=abs) ¦ sys.settrace(tracer) ¦ Point.static = classmethod(first).__func__
    Tracked.__bool__ = lambda self: False ¦ Level = changed(Point(1), LOW=None)
""")
