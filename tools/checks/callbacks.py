"""Calls every method of the containers and native classes, and the native modules' functions, with hostile arguments.

The arguments are of every wrong kind and size, and their special methods clear, grow, close or re-enter the objects
in use. Any exception is a right answer, but the process must survive. Nothing that reaches outside it is called.
"""

import random
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from grammar import choices
from harness import PRELUDES, check_survival, parse_options

ROUNDS, CALLS = 10, 10

CONTAINERS = choices("""
    crowd() ¦ crowd(40) ¦ tuple(crowd()) ¦ set(crowd()) ¦ frozenset(crowd()) ¦ dict(zip(crowd(), crowd())) ¦ [3, 1, 2]
    {HostileText('a'): Hostile(), 'b': Hostile()} ¦ bytearray(b'ab ab') ¦ m.collections.deque(crowd()) ¦ set(range(3))
    m.collections.OrderedDict(zip(crowd(), crowd())) ¦ m.array.array('i', [1, 2, 3]) ¦ {'a': 1, 'b': 2}
""")
SUBJECTS = choices(r"""
    'ab {} {a} %s %(a)s' ¦ 'é€😀a\n' ¦ '' ¦ b'ab %s %(a)b' ¦ 7 ¦ -2**62 ¦ 2**100 ¦ 10**50 ¦ 1.5 ¦ 1e300 ¦ 2j ¦ range(5)
    range(-2**63, 2**63, 2**62) ¦ slice(Hostile(), Hostile(3)) ¦ memoryview(watched(bytearray(b'abcdefgh')))
    memoryview(bytearray(24)).cast('i', (2, 3)) ¦ memoryview(bytearray(8))[::-2] ¦ m.array.array('w', 'ab')
    m.array.array('d', [1, 2]) ¦ m.collections.deque(crowd(), 5) ¦ m.collections.defaultdict(Hostile(), a=Hostile())
    watched(dict(zip(crowd(), crowd()))).items() ¦ watched(dict(zip(crowd(), crowd()))).keys() ¦ m.mmap.mmap(-1, 64)
    m.types.MappingProxyType(watched({'a': Hostile()})) ¦ m.types.SimpleNamespace(a=Hostile(), b=Hostile())
    Plain(a=Hostile(), b=Hostile()) ¦ derived(Plain) ¦ super(Plain, Plain()) ¦ property(Hostile(), Hostile()) ¦ caught()
    caught().__traceback__ ¦ caught().__traceback__.tb_frame ¦ caught().__traceback__.tb_frame.f_locals
    (lambda a=1: a) ¦ (lambda: 0).__code__ ¦ Hostile().keys ¦ started(stream(crowd())) ¦ waiting() ¦ producing()
    producing().asend(None) ¦ ExceptionGroup('a', [caught(), KeyError()]) ¦ OSError(1, Hostile(), Hostile())
    SyntaxError('a', ('a', 1, 2, 'b')) ¦ UnicodeDecodeError('a', b'ab', 0, 1, 'b')
    UnicodeEncodeError('a', 'ab', 0, 1, 'b') ¦ list[Hostile()] ¦ int | str ¦ dict[m.typing.TypeVar('T'), int]
    m.typing.TypeVar('T') ¦ m.types.ModuleType('a') ¦ classmethod(Hostile()) ¦ t'a{1}' ¦ io.BytesIO(b'ab\ncd')
    io.StringIO('ab\né') ¦ io.BufferedReader(watched(HostileStream()), 4) ¦ HostileStream(99)
    io.BufferedWriter(watched(HostileStream()), 1) ¦ io.BufferedRandom(HostileStream(99), 4) ¦ parser() ¦ element()
    io.BufferedRandom(watched(io.BytesIO(b'ab\ncd')), 2) ¦ io.BufferedRWPair(HostileStream(-1), HostileStream())
    io.TextIOWrapper(watched(io.BufferedRandom(HostileStream())), 'utf-8') ¦ io.IncrementalNewlineDecoder(None, True)
    io.TextIOWrapper(watched(io.BytesIO(b'a\nb\r\n')), 'utf-16') ¦ m._elementtree.TreeBuilder() ¦ element().iter()
    m._elementtree.XMLParser() ¦ database() ¦ database().execute('select f(1) union select f(2) union select 3')
    m.functools.partial(Hostile(), Hostile(), a=Hostile()) ¦ m.functools.lru_cache(1)(Hostile()) ¦ m.random.Random(1)
    m.functools.cmp_to_key(Hostile())(1) ¦ m.operator.itemgetter(Hostile(), 1)
    m.operator.methodcaller('pop', Hostile()) ¦ m.struct.Struct('<ih2sd')
    m.struct.Struct('b').iter_unpack(watched(bytearray(3))) ¦ m.re.compile('(a)(?P<b>b)?|') ¦ m.re.compile(b'a*')
    m.re.match(b'(a)(b)?', watched(bytearray(b'ab'))) ¦ m.re.compile('a|').scanner('aba')
    m.pickle.Pickler(watched(io.BytesIO())) ¦ m.pickle.Pickler(Hostile()) ¦ m.pickle.Unpickler(io.BytesIO(b'K\x01.'))
    m.pickle.PickleBuffer(watched(bytearray(4))) ¦ m.csv.writer(Hostile()) ¦ m.csv.reader(stream(['a,"b', 'c"', 'd']))
    m.json.JSONEncoder(default=str, sort_keys=True) ¦ m.json.JSONDecoder(object_hook=Hostile()).scan_once
    m.datetime.datetime(2000, 1, 2, tzinfo=zone()) ¦ m.datetime.date.max ¦ m.datetime.time(1, tzinfo=zone())
    m.datetime.timedelta.max ¦ m.datetime.timedelta(1) ¦ m.datetime.UTC ¦ m.time.gmtime(0) ¦ m.decimal.Decimal('1.50')
    m.decimal.Decimal('-9e999999') ¦ m.decimal.Context() ¦ m.zlib.compressobj() ¦ m.zlib.decompressobj()
    m.hashlib.md5() ¦ m.bz2.BZ2Decompressor() ¦ m.lzma.LZMADecompressor() ¦ m._zstd.ZstdDecompressor()
    m.hashlib.shake_128() ¦ m.hashlib.blake2b() ¦ m.weakref.ref(watched(Hostile()), Hostile())
    m.weakref.proxy(watched(Hostile())) ¦ m.contextvars.ContextVar('a') ¦ m.contextvars.Context() ¦ m._thread._local()
    m._asyncio.Future(loop=loop()) ¦ m.codecs.getincrementalencoder('iso2022_jp')()
    m.codecs.getincrementaldecoder('gb18030')() ¦ m.ast.parse('a + 1')
    m.codecs.getreader('shift_jis')(io.BytesIO(b'a\x82')) ¦ itertools.tee(stream(crowd()))[0]
    itertools.count(Hostile()) ¦ itertools.groupby(crowd(), Hostile()) ¦ itertools.product(crowd(), repeat=2)
    itertools.cycle(stream(crowd())) ¦ itertools.pairwise(stream(crowd())) ¦ itertools.chain(Hostile(), Hostile())
    zip(stream(crowd()), Hostile()) ¦ itertools.islice(stream(crowd()), 1, 4) ¦ enumerate(stream(crowd()), 2**62 - 1)
    iter(Hostile(), Hostile(2)) ¦ iter('aé') ¦ iter(b'ab') ¦ iter(range(3)) ¦ reversed(Hostile(2))
    m._queue.SimpleQueue()
""")
MODULES = """
    builtins math cmath itertools _operator _functools _heapq _bisect _collections _struct array binascii _codecs _json
    _csv _pickle marshal _sre _random _datetime _decimal zlib _bz2 _lzma _zstd _hashlib _blake2 _hmac unicodedata _abc
    _weakref _contextvars _io _elementtree pyexpat time types _typing _string _statistics _stat _suggestions
""".split()
# These reach outside the process, wait, or change it for the cases that follow.
AVOIDED = set(
    """
    open open_code FileIO input print breakpoint help exit quit license copyright credits __import__ __loader__ sleep
    clock_settime clock_settime_ns pthread_getcpuclockid tzset register register_error unregister setcontext
    field_size_limit load_extension enable_load_extension _set_factories madvise
    """.split()
)
PLAIN = choices(r"""
    0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 100 ¦ 2**31 ¦ 10**12 ¦ 2**62 ¦ 2**63-1 ¦ -2**63 ¦ 2**64 ¦ -2**127 ¦ True ¦ None ¦ None
    0.5 ¦ -0.0 ¦ 1e308 ¦ float('nan') ¦ float('-inf') ¦ '' ¦ 'a' ¦ 'b' ¦ 'é€' ¦ '\ud800' ¦ 'a\0' ¦ 'i' ¦ 'utf-8'
    '<a>b</a>' ¦ b'' ¦ b'a' ¦ b'ab\xff\0' ¦ bytes(16) ¦ () ¦ (1,) ¦ (1, 2) ¦ ('a', 1, None) ¦ ((), {}, {}, None) ¦ []
    {} ¦ ['a', 'b'] ¦ [('a', 1)] ¦ slice(1, 3) ¦ slice(None, None, -2) ¦ slice(2**63, -2**63, -2**63) ¦ range(3) ¦ int
    str ¦ it ¦ it ¦ type(it) ¦ KeyError ¦ 1j ¦ 'select f(?)' ¦ m.datetime.timedelta(1) ¦ m.decimal.Decimal('2.5')
    element(1)
""")
HOSTILE = choices("""
    Hostile(0) ¦ Hostile(1) ¦ Hostile(2) ¦ Hostile(3) ¦ Hostile(-1) ¦ Hostile(2**62) ¦ HostileText('a') ¦ HostileInt(2)
    slice(Hostile(0), Hostile(3)) ¦ slice(0, 4, Hostile(2)) ¦ stream(crowd()) ¦ stream([1, 2]) ¦ stream(['a', 'b'])
    stream([b'a', watched(bytearray(3))]) ¦ watched([(Hostile(), Hostile()), watched(crowd(2))]) ¦ HostileStream()
""")
WATCHED = [f"watched({container})" for container in CONTAINERS]
HARMS = choices("""
    it.clear() ¦ it.clear() ¦ it.clear() ¦ it.pop() ¦ it.extend([1] * 200) ¦ it.update(dict.fromkeys(range(200)))
    it.close() ¦ it.release() ¦ it.detach() ¦ it.__init__() ¦ it.__init__('b') ¦ it.truncate(0) ¦ it.resize(1)
    examine(it) ¦ it.__delitem__(slice(None)) ¦ vars(it).clear() ¦ next(it) ¦ plan['again']() ¦ plan['again']()
    gc.collect(0) ¦ it.cache_clear() ¦ it.write(b'a' * 999) ¦ it.__setstate__((len, (), {}, {})) ¦ 1 / 0
""")


@cache
def namespace() -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "hostile"}
    exec((PRELUDES / "hostile.py").read_text(), names)
    return names


@cache
def members(subject: str) -> dict[str, bool]:
    """The names of what a subject has, as CPython sees it, and whether each can be called."""
    value = eval(subject, namespace())
    common = set(dir(object)) - {"__eq__", "__lt__", "__init__", "__reduce_ex__", "__format__", "__hash__"}
    names = (
        set(dir(value)) - AVOIDED - common - {"__module__", "__globals__", "__builtins__", "f_globals", "f_builtins"}
    )
    if "SimpleQueue" in subject:
        names.remove("get")
    if "mmap" in subject or "database" in subject:
        names.remove("__init__")
    return {name: callable(getattr(value, name, None)) for name in sorted(names)}


@cache
def functions() -> list[str]:
    listed = ((module, members(f"m.{module}")) for module in MODULES)
    names = (f"m.{module}.{name}" for module, has in listed for name in has if has[name])
    return [name for name in names if not name.endswith(("__", "Error", "Warning"))]


@cache
def compiled(source: str) -> Callable[[object], Any]:
    function: Callable[[object], Any] = eval(f"lambda it: {source}", namespace())
    return function


def attack(number: int, subject: str, uses: list[str]) -> None:
    """Runs in the interpreter under test. Each call goes to standard error first, where a crash leaves it last."""
    generator, attempt = random.Random(number), namespace()["attempt"]
    choose = generator.choice
    for _ in range(ROUNDS):
        with namespace()["under_attack"](compiled(subject)) as it:
            for use in generator.choices(uses, k=CALLS):
                count = 1 if "setattr" in use else choose((0, 1, 1, 1, 2, 2, 2, 3, 3, 4))
                sources = [choose(choose((PLAIN, PLAIN, HOSTILE, HOSTILE, WATCHED))) for _ in range(count)]
                fuse, harms = choose((1, 1, 1, 2, 2, 3, 5)), generator.sample(HARMS, 3)
                print(f"{use} on {subject} with {sources}; at callback {fuse}: {harms}", file=sys.stderr)
                attempt(it, compiled(use), [*map(compiled, sources)], fuse, [*map(compiled, harms)])


def write_case(number: int) -> str:
    generator = random.Random(number)
    subject = generator.choice(generator.choice([CONTAINERS, SUBJECTS, SUBJECTS, SUBJECTS]))
    if subject in CONTAINERS and generator.random() < 0.2:
        subject = f"{generator.choice(['iter'] if 'set' in subject else ['iter', 'reversed'])}(watched({subject}))"
    uses = generator.sample(functions(), 3)
    for name, is_method in generator.choices(list(members(subject).items()), k=5):
        accesses = [
            f"lambda *_: it.{name}",
            f"lambda new: setattr(it, {name!r}, new)",
            f"lambda: delattr(it, {name!r})",
        ]
        uses.append(f"it.{name}" if is_method else generator.choice(accesses))
    if generator.random() < 0.1:
        subject = generator.choice([f"blank(type({subject}))", f"blank(derived(type({subject})))"])
    return f"import callbacks; callbacks.attack({number}, {subject!r}, {uses})"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    check_survival(parse_options(__doc__, count=1500), write_case)
