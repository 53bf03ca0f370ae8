"""Containers that override only some of their methods."""

from collections import deque


class Disguised(list):
    def __iter__(self):
        return iter("ab")


class Settable:
    def __setitem__(self, key, value): ...


class Deletable:
    def __delitem__(self, key): ...


items = Disguised([1, 2, 3])
items[1:] = items
items[:1] = Disguised()
print(items)

queue = deque()
for statement in ("del Settable()[0]", "Deletable()[0] = 1", "del object()[0]", "queue['a':]"):
    try:
        exec(statement)
    except (AttributeError, TypeError) as error:
        print(repr(error))
