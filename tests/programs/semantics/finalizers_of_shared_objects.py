"""An object that a dying one also holds keeps its own place in the order of finalizers."""

import weakref


class Noisy:
    def __init__(self, name, held=None):
        self.name, self.held = name, held

    def __del__(self):
        deaths.append(self.name)


def three():
    shared = Noisy("shared")
    return shared, Noisy("between"), Noisy("holder", shared)


def returns():
    _shared, _between, _holder = three()


def returns_from_two_locals():
    shared = Noisy("shared")
    _holder = Noisy("holder", [Noisy("own"), shared])


def yields():
    _shared, _between, _holder = three()
    yield


def raises():
    def inner(shared):
        _holder = Noisy("holder", shared)
        raise ValueError

    shared, _between = Noisy("shared"), Noisy("between")
    inner(shared)


def nested():
    shared, between, holder = three()
    return [shared, *range(9), (between,), 0.5, [holder], None]


def watched():
    later, first = Noisy("later"), Noisy("first")
    watch = weakref.ref(later)
    weakref.finalize(first, lambda: deaths.append(watch() is not None))
    return later, first


cases = three, lambda: list(three()), returns, returns_from_two_locals, lambda: next(yields()), raises, nested, watched
for case in cases:
    orders = set()
    for _ in range(300):
        deaths = []
        try:
            case()
        except ValueError:
            pass
        orders.add(tuple(deaths))
    print(orders)

deaths = []
many = [Noisy(index) for index in range(200_000)]
del many
print(deaths == list(reversed(range(200_000))))
