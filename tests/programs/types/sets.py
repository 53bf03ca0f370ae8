"""Sets iterate in CPython's order, through growth, removal and every operation."""

import random

generator = random.Random(7)
for size in (3, 6, 20, 90):
    a = {generator.randrange(-500, 5000) for _ in range(size)}
    b = set(generator.sample(sorted(a), size // 2) + [generator.randrange(999) for _ in range(4)])
    for result in (a | b, a & b, a - b, b - a, a ^ b, a.copy(), set(dict.fromkeys(a))):
        print(list(result)[:12])
    a -= b
    a.update(range(0, 64, 8))
    print([a.pop() for _ in range(3)], hash(frozenset(a)))

print({(1, 2), (2, 1), 0.5, 2**70, frozenset()}, {1} in {frozenset({1})})
print({1: 2}.keys() | [3], {1: []}.items() ^ {1: []}.items(), {1: 2}.keys() == {1})


class Destructive:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        victim.clear()
        return False


victim = {Destructive()}
victim.add(Destructive())
print(len(victim))
