"""Each site is warmed until it is fused, and then meets the odd value, through the very same instructions."""

import math

WARM = 300


def show(function, usual, *odd):
    for _ in range(WARM):
        function(*usual)
    for arguments in odd:
        try:
            print(function.__name__, function(*arguments))
        except Exception as error:
            print(function.__name__, type(error).__name__, error)


class Point:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def norm(self):
        return self.x * self.x + self.y * self.y


class Shifted(Point):
    x = property(lambda self: 10.0, lambda self, value: None)


class Slotted:
    __slots__ = ("y", "x", "z")
    __init__, norm = Point.__init__, Point.norm


class Noisy(Point):
    def __del__(self):
        print("released", self.x)


def norm(point):
    return point.norm()


hidden, emptied, moved = Point(1.0, 2.0), Point(1.0, 2.0), Point(1.0, 2.0)
hidden.norm = lambda: "hidden"
del emptied.y
moved.__class__ = Shifted
odd_points = [Point(3, 4), Point(1e30, 1e-30), Point(1e200, 0.0), Point(math.inf, math.nan), Shifted(1.0, 2.0)]
show(norm, [Point(1.5, 2.5)], *([point] for point in [*odd_points, Slotted(2.0, 3.0), hidden, emptied, moved, None]))


def is_near(a, b, limit):
    return "near" if a * a - b * b < limit else "far"


show(is_near, [1.0, 2.0, 3.0], [math.inf, math.inf, 1.0], [1e30, 1e30, 1.0], [1, 2, 0])


def advance(node):
    node.x = node.x.x
    return node.x


def chain(last):
    head = Point(Point(last, 0), 0)
    return advance(head)


show(chain, [1], ["end"])
for _ in range(WARM):
    advance(Point(Point(1, 0), 0))
print("advance", advance(Point(Noisy([1, 2], 0), 0)))


def pick(rows, a):
    a, b, c = rows[a]
    return a, b, c


show(pick, [[(0, 1, 2)], 0], [[(1, 5, "x"), (7, 8, 9)], 0], [[(1, 2)], 0])


def count(table, key):
    table[key] += 1
    return len(table), table.get(key, 0), key in table


show(count, [{"a": 0}, "a"], [{"ab": 1}, "".join("ab")], [{1.0: 2**62}, 1], [{}, "a"], [[5], 0])


def clamp(value):
    return min(max(abs(value), 1), 9), int(value), math.sqrt(value)


show(clamp, [4.0], [1.0], [True], [-(2**62)], [1e20], [-0.0], [math.nan])


def make(x):
    return Point(x, 1).x


show(make, [1])
Point.__init__.__code__ = (lambda self, x, y: setattr(self, "x", "replaced")).__code__
print("make", make(1))


def total(items):
    log = []

    class Loud:
        def __radd__(self, other):
            log.append("added")
            return other

    def produce():
        for item in items:
            log.append(item)
            yield Loud() if item is None else 6 // item

    try:
        return sum(produce()), log
    except ZeroDivisionError:
        return "failed", log


show(total, [[1, 2]], [[1, None, 2, None]], [[1, 0, 2]])


def first_true(items):
    numbers = (item for item in items)
    return any(numbers), list(numbers)


show(first_true, [[False, True]], [[False, 0, [], "x", False, True]], [[]])
