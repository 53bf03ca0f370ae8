"""What the cases of the limits check can use."""

import importlib
import resource
import signal

DEEP = 200_000
LARGE = 80 << 20


class Modules:
    def __getattr__(self, name):
        return importlib.import_module(name)


class Node:
    def __init__(self, next):
        self.next = next


m = Modules()


def nest(wrap, core=None, depth=DEEP):
    for _ in range(depth):
        core = wrap(core)
    return core


def lists(depth=DEEP):
    return nest(lambda inner: [inner], depth=depth)


def tuples():
    return nest(lambda inner: (inner,))


def dicts():
    return nest(lambda inner: {"a": inner})


def caused(cause):
    error = ValueError()
    error.__cause__ = cause
    return error


def relay(inner):
    yield from inner


def looping(**methods):
    return type("Looping", (), methods)()


def tightly(make):
    """Makes a large object under a limit that leaves room for half of another."""
    with open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + LARGE * 3 // 2
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    try:
        return make()
    except MemoryError:
        raise AssertionError("there is room for one") from None


def interrupted(work):
    """Presses Ctrl-C, in effect, once the work has started."""
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    try:
        work()
    except KeyboardInterrupt:
        raise InterruptedError from None
