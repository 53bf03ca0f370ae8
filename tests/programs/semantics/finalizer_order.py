"""Locals, and the items of tuples and lists, are released last first."""

log = []


class Noted:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        log.append(self.name)


def few(a, b):
    return 1


def many(a, b):
    c, d, e = Noted("c"), Noted("d"), Noted("e")  # noqa: F841


def suspended(a, b):
    c = Noted("c")  # noqa: F841
    yield


def each_time(action):
    orders = set()
    for _ in range(300):
        log.clear()
        action()
        orders.add("".join(log))
    return orders


print(each_time(lambda: few(Noted("a"), Noted("b"))))
print(each_time(lambda: many(Noted("a"), Noted("b"))))
print(each_time(lambda: next(suspended(Noted("a"), Noted("b")))))
print(each_time(lambda: len(tuple(map(Noted, "abcdefghi")))))
print(each_time(lambda: len([Noted("a")] + [Noted("b")] + [Noted("c")])))


def replace():
    items = list(map(Noted, "abc"))
    items[: len(items) - 1] = [None, None]
    log.append("|")


print(each_time(replace))
