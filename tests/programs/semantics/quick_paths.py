"""Each shortcut gives what the general way does."""
import abc
import math
import random

rng = random.Random(7)
floats = [rng.random() * 10.0 ** rng.randint(-35, 35) for _ in range(100_000)] + [float(n) for n in range(2000)]
floats += [math.nextafter(2.0**n, toward) for n in range(-9, 9) for toward in (0, math.inf)]
powers = [(x, x**2, (-x) ** 2.0, x**0.5) for x in floats]
print("powers", [x for x, *got in powers if got != [math.pow(x, 2), math.pow(-x, 2), math.pow(x, 0.5)]])

# Strings of every short length and width, which differ in one place or in none.
wrong = []
for letter, other in "ab", "aé", "āē", "😀😁":
    for size in range(20):
        for place in range(size + 1):
            text = letter * size
            twin = "".join(other if index == place else letter for index in range(size))
            answers = {text == twin, twin in (None, text), twin in [text], twin in {text}, (text, 1) == (twin, 1)}
            if answers != {place == size}:
                wrong.append((text, twin))
print("equality", wrong)

for _ in range(20_000):
    text, part = ("".join(rng.choices("ab\x80", (8, 3, 1), k=rng.randint(*sizes))) for sizes in ((0, 80), (1, 4)))
    starts = [start for start in range(len(text)) if text[start : start + len(part)] == part]
    apart = []
    for start in starts:
        if not apart or start >= apart[-1] + len(part):
            apart.append(start)
    found = text.find(part), part in text, text.count(part), text.replace(part, "-").count("-"), len(text.split(part))
    if found != ((starts + [-1])[0], bool(starts), len(apart), len(apart), len(apart) + 1):
        wrong.append((text, part))
print("search", wrong)


class Key:
    pass


class Meta(type):
    pass


class Shape(metaclass=Meta):
    pass


class Sized(metaclass=abc.ABCMeta):  # noqa: B024
    pass


first, second = Key(), Key()
table = {first: 1}
for turn in range(900):
    seen = second in table, table.get(second), isinstance(first, Shape), isinstance(first, (Sized, int))
    if turn % 300 == 299:
        print(seen)
    if turn == 300:
        Key.__hash__, Key.__eq__ = lambda self: 5, lambda self, other: True
        table = {first: 2}
        Sized.register(Key)
    if turn == 600:
        Meta.__instancecheck__ = lambda cls, instance: True


class Counted:
    made = 0

    def __init__(self):
        Counted.made += 1
        self.serial = self.made


class Derived(Counted):
    pass


last = Derived()
for turn in range(1500):
    fresh = Derived()
    assert (fresh.serial, last.made, Derived.made) == (turn + 2,) * 3
    if turn == 1400:
        Counted.serial = property(lambda self: Counted.made, lambda self, value: None)
print(last.serial)

pairs = [(1, "a"), (1, "b"), (0.5, None), (1, "a", 2), ()]
print([[(a < b, a <= b, a > b, a >= b) for b in pairs[:2]] for a in pairs])
print(3 + True, True * 3, 6 & True, True << 2, 7 // True, True - 2**70, b"a" + bytearray(b"b"), [0] * True)
print("-5".zfill(4), "ab".center(5, "*"), "aXbXc".replace("X", "--", 1), "abab".replace("ab", ""), "abc".count("b"))
print(bytes.fromhex(" 0aFf  10 "), ("a€" * 40 + "𝄞" + "b" * 70).encode("utf-16").decode("utf-16")[78:83])
