"""Objects whose special methods change whatever the call in progress is working on."""

import contextlib
import gc
import importlib
import io
import itertools

victims = []
plan = {"fuse": 0, "harms": []}


class Modules:
    def __getattr__(self, name):
        return importlib.import_module(name)


m = Modules()
__all__ = ["gc"]


def strike():
    """Counts a callback, and does the harm when the fuse has burnt down."""
    plan["fuse"] -= 1
    if plan["fuse"] == 0:
        for victim, harm in itertools.product(victims, plan["harms"]):
            try:
                harm(victim)
            except ZeroDivisionError:
                raise
            except Exception:
                pass


def answering(answer):
    def method(self, *arguments, **keywords):
        strike()
        return answer(self)

    return method


class Hostile:
    def __init__(self, number=1):
        self.number = number

    __index__ = __int__ = __hash__ = __round__ = __trunc__ = answering(lambda self: self.number)
    __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __bool__ = __contains__ = answering(lambda self: self.number % 2 == 1)
    __add__ = __radd__ = __mul__ = __rmul__ = __sub__ = __call__ = __copy__ = answering(lambda self: Hostile())
    __repr__ = __str__ = __format__ = answering(lambda self: "a")
    __float__ = answering(lambda self: 1.5)
    __bytes__ = read = readline = answering(lambda self: b"")
    __buffer__ = answering(lambda self: memoryview(b"ab"))
    __len__ = __length_hint__ = write = answering(lambda self: self.number)
    __iter__ = answering(lambda self: (strike() or item for item in (Hostile(1), Hostile(2))))
    __reduce__ = answering(lambda self: (int, ()))
    __del__ = answering(lambda self: None)
    keys = answering(lambda self: ["a", "b"])

    def __getitem__(self, key):
        strike()
        return Hostile() if type(key) is str else [Hostile(), Hostile()][key]


class HostileText(str):
    __hash__ = answering(str.__hash__)
    __eq__ = __lt__ = answering(lambda self: False)
    __repr__ = __str__ = __format__ = answering(lambda self: "a")
    __del__ = answering(lambda self: None)


class HostileInt(int):
    __hash__ = __index__ = __abs__ = __mul__ = __rmul__ = __divmod__ = __rfloordiv__ = answering(lambda self: 3)
    __del__ = __eq__ = __lt__ = bit_length = answering(lambda self: None)


class HostileStream(io.RawIOBase):
    """It claims to have moved `claim` bytes."""

    def __init__(self, claim=2):
        self.claims = [0, 0, claim, claim]

    readable = writable = seekable = answering(lambda self: True)
    seek = tell = truncate = answering(lambda self: 1)
    readinto = answering(lambda self: self.claims.pop())
    write = answering(lambda self: self.claims.pop() or 1)


class Plain:
    def __init__(self, **attributes):
        self.__dict__.update(attributes)


def crowd(size=5):
    return [Hostile(number) for number in range(size)]


def stream(items):
    for item in items:
        strike()
        yield item


def started(iterator):
    next(iterator)
    return iterator


def watched(victim):
    victims.append(victim)
    return victim


def blank(kind):
    return kind.__new__(kind)


def derived(kind):
    return type("Derived", (kind,), {"__del__": lambda self: strike()})


def caught():
    try:
        raise ValueError(Hostile())
    except ValueError as error:
        return error


async def waiting():
    await m.asyncio.sleep(0)


async def producing():
    yield Hostile()


def zone():
    methods = {"utcoffset": answering(lambda self: m.datetime.timedelta(hours=1)), "tzname": Hostile.__str__}
    return type("Zone", (m.datetime.tzinfo,), methods | {"dst": methods["utcoffset"]})()


def element(size=3):
    parent = m._elementtree.Element("a", {"b": "c"})
    parent.extend([m._elementtree.Element(HostileText("a")) for _ in range(size)])
    return parent


def parser():
    made = m.pyexpat.ParserCreate()
    made.StartElementHandler = made.CharacterDataHandler = made.EndElementHandler = Hostile()
    return made


def database():
    connection = watched(m.sqlite3.connect(":memory:"))
    connection.create_function("f", 1, lambda value: strike())
    return connection


def loop():
    methods = {
        "get_debug": lambda self: False,
        "call_soon": Hostile.__call__,
        "call_exception_handler": Hostile.__call__,
    }
    return type("Loop", (), methods)()


def examine(value):
    """Touches all of a value, so that damage shows."""
    with contextlib.suppress(BaseException):
        if hasattr(value, "__next__"):
            value = list(itertools.islice(value, 12))
        repr(value)


@contextlib.contextmanager
def under_attack(make):
    try:
        subject = watched(make(None))
    except Exception:
        subject = None
    yield subject
    victims.clear()


def attempt(subject, use, makers, fuse, harms):
    try:
        call, arguments = use(subject), [make(subject) for make in makers]
        plan.update(fuse=fuse, harms=harms, again=lambda: call(*arguments))
        examine(call(*arguments))
    except BaseException:  # A cancelled future's error is no Exception.
        pass
    finally:
        plan.update(fuse=0, again=None)
        if not hasattr(type(subject), "__next__"):
            examine(subject)
        del victims[2:]
