"""Sorting is stable on every path, and survives keys and comparisons that misbehave."""

import random
from bisect import insort_right
from functools import cmp_to_key


def insertion_sorted(items, key):
    result = []
    for item in items:
        insort_right(result, item, key=key)
    return result


generator = random.Random(1)
keys = {
    "int": lambda n: n % 17 - 8,
    "float": lambda n: (n % 9 - 4) * 0.5 if n % 2 else n % 5,
    "big": lambda n: (n % 13) << 70,
    "str": lambda n: "aÿ€z"[n % 4] * (n % 11) + str(n % 3),
    "tuple": lambda n: (n % 3, str(n % 7)),
    "list": lambda n: [n // 40],
}
for name, key in keys.items():
    agreed = 0
    for size in (0, 1, 2, 5, 63, 64, 200, 400):
        shuffled = generator.sample(range(size), size)
        for items in (shuffled, list(range(size)) * 2, list(range(size, 0, -1))):
            agreed += sorted(items, key=key) == insertion_sorted(items, key)
            agreed += sorted(items, key=key, reverse=True) == insertion_sorted(items[::-1], key)[::-1]
    print(name, agreed)

print(sorted([3.0, float("nan"), 1.0, 2.0, 0.0, -0.0]), sorted([{1, 2}, {3}, {1}, set()]))

items = list(range(500))
items.sort(key=cmp_to_key(lambda a, b: generator.choice((-1, 1))))
print(sorted(items) == list(range(500)))

items = [3, 1, 2]
try:
    items.sort(key=lambda item: items.append(0) or item)
except ValueError as error:
    print(error, items)
