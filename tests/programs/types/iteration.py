"""Iterators, and containers that change while they are in use."""

import heapq
import itertools
from collections import Counter, defaultdict, deque
from functools import Placeholder, lru_cache, partial

print(["".join(p) for p in itertools.permutations("abcd", 2)], list(itertools.combinations(range(4), 3)))
print(
    [(key, len(list(group))) for key, group in itertools.groupby("aaabccaa")],
    list(itertools.batched("abcde", 2, strict=False)),
)
print([sum(copy) for copy in itertools.tee(range(200), 3)], list(itertools.islice(itertools.count(5, 2), 1, 9, 3)))

recent = deque(range(9), maxlen=4)
recent.rotate(-1)
print(recent, recent * 2, Counter("banana"), defaultdict(list, a=[1]) | {"b": 2})

heap = [(5, "e"), (1, "b"), (3, "c"), (1, "a")]
heapq.heapify(heap)
print([heapq.heappop(heap) for _ in range(4)], partial(pow, Placeholder, 2)(7))

square = lru_cache(2)(lambda n: n * n)
print([square(n) for n in (1, 2, 1, 3, 2, 3)], square.cache_info())

items = list(range(10))
del items[::-3]
items[1:3] = items
print(items)

for container, change in (({1: 1}, lambda d: d.update({2: 2})), ({1}, lambda s: s.add(2)), (deque([1]), deque.pop)):
    try:
        for _ in container:
            change(container)
    except RuntimeError as error:
        print(error)

try:
    list(zip("ab", "ab", "a", strict=True))
except ValueError as error:
    print(error)


class Counted:
    __module__ = None

    def __iter__(self):
        return iter("ab")

    def __len__(self):
        print("asked for a length")
        return 2


print(tuple(Counted()))
Counted.__qualname__ = "Outer.Counted"
print(Counted)
