"""Warm sites that call objects, test classes and spread keywords, and then change what they rely on."""

import asyncio
import functools
import types
import weakref

WARM = range(300)


def attempt(action):
    try:
        return action()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


class Doubler:
    def __call__(self, value):
        return 2 * value


def apply(function, value):
    return function(value)


doubler = Doubler()
print({apply(doubler, 2) for _ in WARM})
Doubler.__call__.__code__ = (lambda self, value, extra: 0).__code__
print(attempt(lambda: apply(doubler, 2)))
Doubler.__call__ = staticmethod(lambda value: 3 * value)
print({apply(doubler, 2) for _ in WARM})
del Doubler.__call__
print(attempt(lambda: apply(doubler, 2)))
print({apply(functools.partial(max, 4), 2) for _ in WARM}, {weakref.ref(doubler)() is doubler for _ in WARM})
print([apply(kind, "12") for kind in [int] * 300 + [float, list, frozenset, reversed]][-4:-2])


class Plain:
    pass


class Other:
    pass


def is_number(value):
    return isinstance(value, (int, float)), isinstance(value, int)


print([[is_number(value) for value in (Plain(), Other(), "a", None, 1.5, True)] for _ in WARM][-1])
Other.__getattribute__ = lambda self, name: int
print(is_number(Other()), is_number(Plain()))


def name_of(kind):
    return kind.__name__


print(sorted({name_of(kind) for _ in WARM for kind in (Plain, Other, int)}))
Plain.__name__ = "Renamed"
print(name_of(Plain), name_of(type("Meta", (type,), {"__name__": "shadow"})("Made", (), {})))


def collect(*args, **keywords):
    keywords["added"] = 1
    return args, keywords


options = {"a": 1}
print(collect(*(options.pop("a") for _ in "x"), **options), options)
print(collect(**options), options, collect(**types.MappingProxyType({"b": 2})))
print(attempt(lambda: collect(*1, **2)), attempt(lambda: collect(**{1: 2})), sep="\n")


def shape(value):
    match value:
        case {"x": x, "y": y}:
            return x, y
        case {Plain.first: _, Plain.second: _}:
            return "both"


Plain.first = Plain.second = "k"
print(shape({"x": 1, "y": 2}), shape({"x": 1}), attempt(lambda: shape({"k": 1, "z": 2})))


async def items():
    yield (1, 2)
    await asyncio.sleep(0)
    yield StopIteration(3)


async def gather():
    return [item async for item in items()], await anext(items())


print(asyncio.run(gather()))


class Point:
    def __init__(self, x=0, y=0):
        self.x, self.y = x, y

    def moved(self=None, x=0, y=0):
        return type(self).__name__, x, y


def with_keyword(function):
    return function(1, y=2)


print({(point.x, point.y) for point in (with_keyword(Point) for _ in WARM)})
print([with_keyword(function) for function in [Point().moved] * 300 + [Point.moved] * 300 + [Point().moved]][299::300])
print(with_keyword(Point().moved), {attempt(lambda: Point(self=1)) for _ in WARM})
Point.__init__ = lambda self, x, y, z: None
print({attempt(lambda: with_keyword(Point)) for _ in WARM})
Point.__init__ = lambda self, x, y: 1
print({attempt(lambda: with_keyword(Point)) for _ in WARM})


class Hooked:
    def __getattribute__(self, name):
        if name == "absent":
            raise AttributeError(name)
        return name

    def __setattr__(self, name, value):
        stored.add((name, value))


def touch(thing):
    thing.field = 1
    return thing.field, attempt(lambda: thing.absent)


stored = set()
print({touch(thing) for _ in WARM for thing in (Hooked(), Hooked())}, stored)
Hooked.__getattr__ = lambda self, name: "fallback"
print({touch(Hooked()) for _ in WARM})
del Hooked.__setattr__, Hooked.__getattribute__
print({touch(Hooked()) for _ in WARM})
