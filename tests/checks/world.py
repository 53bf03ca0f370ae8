"""What a generated program can use. It runs afresh before each one, since programs change these classes."""

import enum
import math
import sys
from collections import OrderedDict, defaultdict, deque, namedtuple
from math import sqrt

log = globals()["log"]
events = []
pending = []
LIMIT, SCALE, NAME, TABLE, last = 7, 0.5, "ab", [3, 1, 4, 1], 0
inf, nan = math.inf, math.nan
if not hasattr(sys, "made_once"):
    sys.made_once = namedtuple("Pair", "x y"), enum.IntEnum("Level", "LOW HIGH")
Pair, Level = sys.made_once
__all__ = ["OrderedDict", "defaultdict", "deque", "sqrt"]


def note(value):
    events.append(repr(value))
    return value


def hook(value=0):
    """Makes a change while a call is under way."""
    while pending:
        exec(pending.pop(), globals())
    return value


def attempt(call, is_logged=True):
    try:
        result = call()
        if is_logged:
            events.append(repr(result))
        del result
    except Exception as error:
        if is_logged:
            lines, entry = [], error.__traceback__
            while entry:
                lines.append(entry.tb_lineno)
                entry = entry.tb_next
            # CPython's own specialization moves the depth at which a recursion ends.
            events.append(f"{error!r} at {lines[:100]} after {error.__context__!r}")
    if is_logged:
        log.append(" ".join(events))
    events.clear()


def warm(call, runs):
    for _ in range(runs):
        attempt(call, False)
    attempt(call)


class Tracked:
    def __init__(self, x=0, y=None):
        self.x, self.y = x, y

    def __del__(self):
        events.append(f"del({self.x!r})".replace(" ", ""))

    def __repr__(self):
        return f"Tracked({self.x!r})"

    def __add__(self, other):
        return Tracked("sum")

    def get(self, other=None):
        return self.x


class Base:
    shared = 3

    def get(self):
        return self.x

    def add(self, a, b=1):
        return a + b

    def __repr__(self):
        return f"{type(self).__name__}({getattr(self, 'x', None)!r}, {getattr(self, 'y', None)!r})"


class Point(Base):
    def __init__(self, x, y=1.5):
        self.x = x
        self.y = y

    def add(self, a, b=2):
        return super().add(a, b)

    @property
    def size(self):
        return self.x

    @staticmethod
    def static(a):
        return a

    @classmethod
    def make(cls, x):
        return cls(x)


class Child(Point):
    shared = 4

    def __init__(self, x, y=2.5):
        self.z, self.y, self.x = 0, y, x


class Slotted:
    __slots__ = ("x", "y")
    __init__, __repr__, get, add, size, shared = Point.__init__, Base.__repr__, Base.get, Base.add, Point.size, 5


class Proxy:
    def __getattr__(self, name):
        return getattr(Point(9), note(name))

    def __repr__(self):
        return "Proxy()"


class Vector:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Vector(self.x + other.x) if isinstance(other, Vector) else NotImplemented

    def __mul__(self, other):
        return Vector(self.x * other)

    def __eq__(self, other):
        return isinstance(other, Vector) and self.x == other.x

    def __lt__(self, other):
        return self.x < other.x

    def __getitem__(self, index):
        return (self.x, 2, 3)[index]

    def __setitem__(self, index, value):
        self.x = value

    def __iter__(self):
        yield self.x
        yield 2

    def __call__(self, a, b=0):
        return a

    def __len__(self):
        return 3

    def __repr__(self):
        return f"Vector({self.x!r})"


class Reflected(Vector):
    def __radd__(self, other):
        return Vector(-1)


class Number:
    """Stands for 2, and notes each use."""

    def __index__(self, other=None):
        events.append("number")
        return hook(2)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __and__ = __mod__ = __index__
    __lt__ = __gt__ = __eq__ = __abs__ = __neg__ = __index__

    def __hash__(self):
        return 2

    def __repr__(self):
        return "Number()"


class Int(int):
    __add__ = __radd__ = __mul__ = __lt__ = __abs__ = __int__ = lambda self, other=None: note(5)


class Float(float):
    __add__ = __rsub__ = __rmul__ = __gt__ = __neg__ = __float__ = lambda self, other=None: note(0.25)


class Text(str):
    __eq__ = __hash__ = lambda self, other=None: 1
    __len__ = __contains__ = lambda self, other=None: note(1)
    __radd__ = __format__ = __getitem__ = __str__ = lambda self, other=None: note("text")


class Overriding:
    __slots__ = ()
    __getitem__ = __len__ = __contains__ = append = pop = get = lambda self, *rest: note(1)

    def __iter__(self):
        return iter((8, 9))


class List(Overriding, list): ...


class Tuple(Overriding, tuple): ...


class Dict(dict):
    def __missing__(self, key):
        return note(6)


class Guard:
    def __init__(self, swallows):
        self.swallows = swallows

    def __enter__(self):
        return 1

    def __exit__(self, kind, error, trace):
        note(kind is None)
        return self.swallows


class Pause:
    def __await__(self):
        return (yield 1)


def changed(target, **attributes):
    for name, value in attributes.items():
        setattr(target, name, value)
    return target


def without(target, name):
    delattr(target, name)
    return target


def with_dict(target):
    vars(target)
    return target


def nothing():
    return 4


def first(a, b=1, c=2):
    return a


def total(a, b, c=3, *, d=4):
    return a + b + c + d


def gather(*items, **named):
    return len(items) + len(named)


def count(n):
    try:
        yield from range(n)
    finally:
        events.append("del(count)")


def relay(items):
    for item in items:
        hook()
        yield item


async def echo(value):
    await Pause()
    return value


def finish(coroutine):
    try:
        while True:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value


def tracer(frame, event, argument):
    return tracer
