"""Every way of passing arguments gives the same result before and after a site is quickened."""


def plain(a, b, c):
    return a, b, c


def defaults(a, b=2, *, c=3):
    return a, b, c


def collect(a, /, *rest, key=0, **others):
    return a, rest, key, others


class Point:
    def __init__(self, x, y=0):
        self.x, self.y = x, y

    def shifted(self, by=1):
        return Point(self.x + by, y=self.y)

    def __call__(self, scale):
        return self.x * scale

    @classmethod
    def origin(cls):
        return cls(0)

    @staticmethod
    def twice(n):
        return 2 * n


def everything(n):
    point = Point(n)
    bound = point.shifted
    return (
        plain(1, 2, n),
        plain(c=n, a=1, b=2),
        defaults(n),
        defaults(n, c=9),
        collect(n, 1, 2, key=3, a=4),
        plain(*[1, 2], **{"c": n}),
        bound(2).x,
        point.shifted().x,
        point(3),
        point.origin().x,
        Point.origin().y,
        point.twice(n),
        Point.twice(n),
        Point.shifted(point, by=5).x,
        len([n]),
        max(n, 3, key=abs),
    )


print({repr(everything(7)) for _ in range(100)})

for attempt in [
    "plain(1)",
    "plain()",
    "plain(1, 2, 3, 4)",
    "plain(1, 2, a=3)",
    "defaults(1, 2, 3, c=1)",
    "defaults(1, d=1)",
    "collect()",
    "plain(*1)",
    "plain(**1)",
    "plain(a=1, **{'a': 2})",
    "Point()",
    "(1)()",
    "object(1)",
]:
    try:
        eval(attempt.replace("(1)()", "[1][0]()"))
    except TypeError as error:
        print(error)


def changing():
    results = []
    for turn in range(60):
        if turn == 20:
            defaults.__defaults__ = (20,)
        elif turn == 40:
            defaults.__code__ = (lambda a, b, *, c: ("new", a, b, c)).__code__
        results.append((defaults(0), defaults(b=1, a=0)))
    return sorted(set(map(repr, results)))


print(changing())


class BadInit:
    def __init__(self, result):
        return result


try:
    [BadInit(result) for result in [None] * 50 + [1]]
except TypeError as error:
    print(error)


def endless(n):
    return endless(n + 1)


class Endless:
    def __getattr__(self, name):
        return getattr(self, name + "x")


for overflow in (lambda: endless(0), lambda: Endless().x):
    try:
        overflow()
    except RecursionError:
        print("RecursionError")
