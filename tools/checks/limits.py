"""Goes past every limit, under a cap on memory and time. Each case must end quickly, as a Python program expects."""

from grammar import choices
from harness import conclude, parse_options, run_cases

SECONDS = 3
MEMORY = 1 << 29

TOO_LARGE = choices(r"""
    [0] * N ¦ (0,) * N ¦ 'a' * N ¦ '€' * N ¦ b'a' * N ¦ bytearray(b'a') * N ¦ bytes(N) ¦ bytearray(N) ¦ 1 << N ¦ -5 << N
    x = [0]; x *= N ¦ x = bytearray(1); x *= N ¦ bytearray().resize(N) ¦ list(range(N)) ¦ tuple(range(N)) ¦ [*range(N)]
    sorted(range(N)) ¦ [].extend(range(N)) ¦ print(*range(N)) ¦ 'a'.center(N) ¦ b'a'.ljust(N) ¦ '1'.zfill(N)
    format(1, f'{N}') ¦ format('a', f'>{N}') ¦ format(1.5, f'0{N},') ¦ format(1j, f'{N}') ¦ '%*d' % (N, 1)
    b'%*s' % (N, b'') ¦ ('a' * 10**6).replace('a', 'b' * (N // 10**6))
    ('a' * 10**6).join([''] * min(N // 10**6, 10**6)) ¦ (b'a' * 10**6).replace(b'', b'b' * (N // 10**6))
    ('\t' * 10**6).expandtabs(N // 10**6) ¦ (1).to_bytes(N) ¦ m.array.array('i', [1]) * N ¦ m.collections.deque([1]) * N
    m.struct.pack(f'{N}x') ¦ m.random.getrandbits(N * 8) ¦ m.random.randbytes(N) ¦ m.os.urandom(N)
    x = m.io.BytesIO(); x.seek(N); x.write(b'a') ¦ m.itertools.tee('a', N)
    x = m.io.StringIO(); x.seek(N); x.write('a') ¦ m.io.BufferedReader(m.io.BytesIO(), N)
    m.io.BufferedReader(m.io.BytesIO()).read(N) ¦ m.itertools.product('a', repeat=N)
    next(m.itertools.combinations_with_replacement('a', N)) ¦ m.ctypes.create_string_buffer(N)
    m.json.dumps([1], indent=N) ¦ m.os.read(0, N) ¦ open('/dev/zero', 'rb').read(N) ¦ open('/dev/zero', 'rb', 0).read(N)
    [0][0:0] = range(N) ¦ a, *b = range(N) ¦ ''.join(range(N))
""")
FILLING = choices(r"""
    x = []\nwhile True: x.append(bytes(10**6)) ¦ x = 'a'\nwhile True: x += x ¦ x = [0]\nwhile True: x += x
    x = b'a'\nwhile True: x = x + x ¦ x = bytearray(1)\nwhile True: x += bytes(10**7) ¦ x = (0,)\nwhile True: x += x
    x = m.io.BytesIO()\nwhile True: x.write(bytes(10**7)) ¦ open('/dev/zero', 'rb').read()
    open('/dev/zero').readline() ¦ x = []\nwhile True: x.append(0)
    x = {}\nwhile True: x[len(x)] = 0 ¦ x = set()\nwhile True: x.add(len(x))
    x = []\nwhile True: x.insert(len(x), 0) ¦ x = m.collections.deque()\nwhile True: x.append(0)
    x = None\nwhile True: x = (x, x, x, x, x, x, x, x, x, x, x, x, x, x)
    m.sys.setrecursionlimit(10**9)\nfill()
""")
# For each large object, what makes about as much again.
COPYING = {
    "'a b,' * (LARGE // 4)": choices("""
        x[1:] ¦ x[::-1] ¦ x.upper() ¦ x.strip(',') ¦ x.removeprefix('a') ¦ x.split() ¦ x.rsplit(',', 1)
        x.replace('a', 'c') ¦ x.translate({97: 98}) ¦ x.center(LARGE + 1) ¦ x.encode() ¦ x.encode('utf-32') ¦ repr(x)
        x.encode('cp1252') ¦ type('Text', (str,), {})(x) ¦ m.json.dumps(x) ¦ m.marshal.dumps(x) ¦ m.re.split('b', x)
        m.re.findall('a b', x) ¦ m.re.match('a(.*)', x)[1] ¦ open('/dev/null', 'w').write(x) ¦ x.partition(' ')
        float(x) ¦ int(x) ¦ complex(x) ¦ open(x) ¦ m.os.stat(x)
    """),
    "b'a b\\n' * (LARGE // 4)": choices("""
        x[1:] ¦ x.upper() ¦ x.splitlines() ¦ x.translate(bytes(256)) ¦ x.hex() ¦ repr(x) ¦ x.decode()
        bytearray(x) ¦ bytes(memoryview(x)[::-1]) ¦ memoryview(x).tobytes('F')[1:] ¦ int.from_bytes(x)
        m.base64.b64encode(x) ¦ m.binascii.hexlify(x) ¦ m.struct.unpack(f'{LARGE}s', x) ¦ x.decode('utf-16')
    """),
    "bytearray(LARGE)": choices("bytes(x) ¦ x.copy() ¦ x[1:] ¦ x.extend(x) ¦ x.strip(b'a') ¦ repr(x)"),
    "[0] * (LARGE // 8)": choices("x[1:] ¦ x.copy() ¦ tuple(x) ¦ sorted(x) ¦ x.sort(key=abs) ¦ a, *b = x ¦ max(*x)"),
    "(0,) * (LARGE // 8)": choices("x[1:] ¦ list(x) ¦ max(*x) ¦ type('Row', (tuple,), {})(x)"),
    "m.array.array('b', [0]) * LARGE": choices("x[1:] ¦ x.tobytes() ¦ m.copy.copy(x) ¦ x.extend(x)"),
    "dict.fromkeys(range(LARGE // 120))": ["[x.copy() for _ in range(9)]"],
    "set(range(LARGE // 128))": ["[x.copy() for _ in range(9)]", "[x - {1} for _ in range(9)]"],
    "1 << LARGE * 4": choices("[x + 1, x + 2, x + 3] ¦ [x >> 1, x >> 2, x >> 3] ¦ hex(x)"),
}
TOO_DEEP = choices("""
    repr(lists()) ¦ repr(tuples()) ¦ repr(dicts()) ¦ lists() == lists() ¦ lists() < lists() ¦ dicts() == dicts()
    tuples() == tuples() ¦ hash(tuples()) ¦ m.json.dumps(lists()) ¦ m.json.dumps(dicts()) ¦ m.json.loads('[' * DEEP)
    m.json.loads('{"a":' * DEEP) ¦ m.pickle.dumps(lists()) ¦ m.pickle.dumps(tuples()) ¦ m.copy.deepcopy(lists())
    isinstance(1, nest(lambda x: (x,), str)) ¦ issubclass(int, nest(lambda x: (x,), str))
    repr(nest(lambda x: frozenset([x]))) ¦ repr(nest(lambda x: m.collections.deque([x]))) ¦ repr(nest(slice))
    hash(nest(slice)) ¦ repr(nest(ValueError)) ¦ str(nest(ValueError)) ¦ repr(nest(lambda x: list[x]))
    hash(nest(lambda x: list[x])) ¦ nest(lambda x: list[x]).__parameters__
    repr(nest(lambda x: m.types.SimpleNamespace(a=x))) ¦ next(nest(lambda x: map(abs, x), [1]))
    next(nest(lambda x: filter(None, x), [1])) ¦ next(nest(zip, [1])) ¦ next(nest(enumerate, [1]))
    next(nest(m.itertools.chain, [1])) ¦ next(nest(lambda x: m.itertools.islice(x, 5), [1])) ¦ next(nest(relay, [1]))
    next(nest(lambda x: (y for y in x), [1])) ¦ nest(staticmethod, int)() ¦ nest(property).__name__
    nest(property).__isabstractmethod__ ¦ nest(lambda x: x.__call__, int)() ¦ nest(m.functools.cache, int, DEEP // 4)()
    len(nest(m.types.MappingProxyType, {})) ¦ nest(lambda x: ExceptionGroup('', [x]), KeyError()).split(OSError)
    repr(nest(m.itertools.repeat)) ¦ repr(looping(__repr__=lambda self: repr(self)))
    looping(__getattr__=lambda self, name: self.a).a ¦ x = looping(); type(x).__call__ = x; x()
    looping(__add__=lambda self, other: self + 1) + 1 ¦ looping(__init__=lambda self: type(self)())
    x = lambda key: sorted([1], key=x); x(0) ¦ x = lambda: eval('x()'); x() ¦ m.re.compile('(' * DEEP + ')' * DEEP)
    x = m.functools.partial(int); x.__setstate__((x, (), {}, {})); x() ¦ m.tomllib.loads('a=' + '[' * DEEP)
    compile(m.ast.fix_missing_locations(m.ast.Expression(nest(lambda x: m.ast.UnaryOp(m.ast.Not(), x)))), '', 'eval')
    compile(m.ast.Expression(nest(lambda x: m.ast.UnaryOp(m.ast.Not(), x, lineno=1, col_offset=0))), '', 'eval')
""")
DEEP_SOURCE = choices(r"""
    '(' * 10**7 ¦ '(")",' * DEEP ¦ '[' * DEEP + ']' * DEEP ¦ '-' * DEEP + '1' ¦ 'not ' * DEEP + '1' ¦ 'a' + '+a' * DEEP
    'a' + '**a' * DEEP ¦ 'a' + '.a' * DEEP ¦ 'a' + '()' * DEEP ¦ 'a' + '[0]' * DEEP ¦ 'lambda:' * DEEP + '1'
    'a if a else ' * DEEP + '1' ¦ 'f"{' * DEEP + '1' + '}"' * DEEP ¦ 'if a: pass\n' + 'elif a: pass\n' * 20000 + '('
    ''.join(' ' * n + 'if a:\n' for n in range(3000)) ¦ 'await ' * DEEP + 'a' ¦ '*' * DEEP + 'a' ¦ 'yield ' * DEEP
    'match a:\n case ' + '[' * DEEP + ']' * DEEP + ': pass' ¦ 'a = ' + '{1:' * DEEP
    'lambda a=' * DEEP + '1' + ':1' * DEEP ¦ 'a' + ' +a' * DEEP + ' $' ¦ 'f"' + '{a:' * DEEP + '}' * DEEP + '"'
    '1' * DEEP
""")
REFUSED = choices(r"""
    m.marshal.dumps(lists()) ¦ m.marshal.loads(b'[\x01\0\0\0' * DEEP) ¦ int('1' * 10**7) ¦ str(1 << 10**7)
    ('{0:' * DEEP + '}' * DEEP).format(1) ¦ format(1.5, f'.{10**12}f') ¦ '%.*f' % (10**12, 1.5) ¦ 2.0 ** 10**12
    m.math.factorial(2**64) ¦ m.marshal.loads(b's\xff\xff\xff\x7f') ¦ m.marshal.loads(b'(\xff\xff\xff\x7f')
    m.pickle.loads(b'\x8e' + (10**12).to_bytes(8, 'little')) ¦ m.pickle.loads(b'\x96' + (10**12).to_bytes(8, 'little'))
""")
ENDLESS = choices("""
    m.re.match('(a*)*b', 'a' * 99) ¦ m.re.search('(a|aa)+$', 'a' * 99 + 'b')
    [None for _ in m.itertools.count() if False] ¦ exec('while True: pass') ¦ any(False for _ in m.itertools.count())
    sum(range(10**12)) ¦ max(range(10**12)) ¦ all(m.itertools.repeat(1)) ¦ -1 in m.itertools.count()
    0.5 in range(10**12) ¦ m.collections.deque(m.itertools.count(), 0) ¦ next(filter(None, m.itertools.repeat(0)))
    m.math.factorial(10**7) ¦ 44 ** int(4e7) ¦ (x := (1 << int(2e8)) // 7) * x
    (x := (1 << int(2e8)) // 7) // (x >> 10**8) ¦ (x := (1 << int(2e8)) // 7) % (x >> 10**7)
    m.math.isqrt((1 << int(2e8)) // 7) ¦ m.math.comb(10**8, 10**7) ¦ pow(3, x := 7 ** int(1e5), x + 2)
    pow(3 ** int(2e6), -1, 7 ** int(1e6)) ¦ m.math.gcd(3 ** int(5e6), 7 ** int(3e6))
""")
FEASIBLE = choices("""
    lists(10**6) ¦ tuples() ¦ dicts() ¦ nest(Node) ¦ nest(caused) ¦ nest(lambda x: lambda: x) ¦ nest(relay)
    nest(slice) ¦ x = lists(); m.gc.collect() ¦ x = []; x.append(nest(Node, x)); del x; m.gc.collect()
    nest(m.itertools.chain) ¦ nest(type('Mortal', (Node,), {'__del__': lambda self: None}))
    nest(lambda x: m.types.MethodType(id, [x])) ¦ m.pickle.loads(b']' * DEEP + b'a' * (DEEP - 1) + b'.')
    nest(lambda x: m.collections.OrderedDict(a=x)) ¦ nest(memoryview, b'a')
    x = m.itertools.tee(range(10**6)); sum(x[0]) ¦ m.re.match('(?:a|b)*', 'a' * 10**6)
    x = m._elementtree.XMLParser(); x.feed('<a>' * DEEP + '</a>' * DEEP); sum(1 for _ in x.close().iter())
    eval('[' + '1,' * DEEP + ']') ¦ exec(''.join(f'a{n} = {n}\\n' for n in range(DEEP // 4)))
    eval('1' + ' or 1' * DEEP) ¦ eval('max(' + '1,' * DEEP + ')') ¦ dict.fromkeys(range(0, DEEP << 32, 1 << 32))
    set(range(0, DEEP << 40, 1 << 40)) ¦ {n / 2**40 for n in range(DEEP)}
    dict.fromkeys('a' * 99 + str(n) + 'a' * 99 for n in range(DEEP))
    dict.fromkeys((n >> 9, n & 511) for n in range(DEEP)) ¦ x = Node(0); [setattr(x, f'a{n}', n) for n in range(DEEP)]
    x = dict.fromkeys(range(DEEP)); [x.popitem() for _ in range(DEEP)]
    x = m.collections.OrderedDict.fromkeys(range(DEEP)); [x.move_to_end(n, False) for n in range(DEEP)]
    x = set(range(DEEP)); [x.pop() for _ in range(DEEP)]
    x = bytearray(10**7); [x.__delitem__(slice(9)) for _ in range(DEEP)] ¦ ('a' * 10**7).find('a' * 10**4 + 'b')
    ('€' * 10**7).find('€' * 10**4 + 'b' + '€' * 10**4) ¦ float('1' * 10**7) ¦ ('€' * 10**7).count('€' * 10**4 + 'b')
    m.unicodedata.normalize('NFC', 'a' + '\\u0301\\u0316' * 9000) ¦ int('f' * 10**7, 16)
    x = m.pyexpat.ParserCreate(); x.Parse('<a ' + ' '.join(f'a{n}=""' for n in range(DEEP)) + '/>') ¦ round(1.5, 10**12)
    m.sys.setrecursionlimit(10**6); f = lambda n: n and f(n - 1); f(DEEP); m.sys.setrecursionlimit(1000)
""")


def groups() -> list[tuple[list[str], str]]:
    """Cases that share a process, and the exceptions that may end them. With none, they must succeed."""
    sizes = ("5 * 10**9", "10**12", "2**62")
    sources = [f"compile({source}, '', 'exec')" for source in DEEP_SOURCE]
    return [
        ([f"N = {size}; {case}" for case in TOO_LARGE for size in sizes], "MemoryError OverflowError"),
        *(([f"def fill():\n {case}\nfill()".replace("\\n", "\n ")], "MemoryError") for case in FILLING),
        *(([f"x = tightly(lambda: {make}); {case}"], "MemoryError") for make in COPYING for case in COPYING[make]),
        (TOO_DEEP, "RecursionError"),
        (sources, "SyntaxError IndentationError RecursionError MemoryError"),
        (REFUSED, "ValueError OverflowError EOFError MemoryError UnpicklingError"),
        ([f"interrupted(lambda: {case})" for case in ENDLESS], "InterruptedError"),
        (FEASIBLE, ""),
    ]


if __name__ == "__main__":
    pyvm, failures = parse_options(__doc__).pyvm, 0
    for cases, errors in groups():
        allowed: list[list[str]] = [[f"uncaught {error}"] for error in errors.split()] or [[]]
        for case, outcome in zip(cases, run_cases([pyvm], "nesting.py", cases, SECONDS, MEMORY), strict=True):
            if outcome not in allowed:
                failures += 1
                print(f"{case!r}\n  ended with {outcome}")
    conclude(failures, sum(len(cases) for cases, _ in groups()), "cases")
