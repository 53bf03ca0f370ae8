"""Operations that treat their commonest operands apart, on both sides of where that ends."""

import itertools
import zlib


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except Exception as error:
        return type(error).__name__, str(error)


def digest(label, results):
    print(label, zlib.crc32(ascii(list(results)).encode()))


widths = (0, 59, 62, 63, 64, 122, 126, 127, 128)
edges = [sign * ((1 << bits) + step) for bits in widths for step in (-1, 0, 1) for sign in (1, -1)]
digest("products", (left * right for left in edges for right in edges))
digest("texts of ints", (repr(number) for number in edges))
assert all(int(str(number)) == number == int(hex(number), 16) == int(f" {number:_} ") for number in edges)
digest("digits", (int(digit * count) for digit in "019" for count in range(1, 42)))
layouts = ["", "<", "^", "*>", "*=", "é^"], ["", "+", "z", "#"], ["", "0"], ["", "1", "7"]
specs = ["".join(parts) for parts in itertools.product(*layouts, ["", ",", ".2"], ["", "d", "n", "c", "x"])]
digest("formats", (attempt(format, number, spec) for spec in specs for number in (0, 65, 12345, -3, True)))
templates = ("%s", "%s%s", "%s%%", "%(a)s%s", "%s%(a)s", "%5s|%s", "%")
fillings = ("é", ("a",), ("a", "€"), ("a", 1), {"a": "b"}, ())
digest("percent", (attempt(str.__mod__, template, values) for template in templates for values in fillings))

for unit in ("ab", "aé", "a€", "a😀"):
    texts = [(unit * 300)[:length] for length in (*range(20), 63, 64, 65, 383, 384, 385, 599)]
    digest("counts", (text.count(needle) for text in texts for needle in (unit[0], unit[1], unit, "z")))
    digest("finds", ((text + "az").find("az") for text in texts))
    digest("partitions", (text.partition(needle) for text in texts for needle in (unit[1], unit[::-1], "z")))
    digest("encodings", (text.encode(name) for text in texts for name in ("utf-8", "UTF_8", "utf-16-le")))
    tables = [{97: None}, {97: 0xFE}, {97: 0xFF, ord(unit[1]): None}, {97: "", 98: "xy"}]
    digest("translations", (text.translate(table) for text in texts for table in tables))

for last in "é€😀":
    for text in ("a" * count + "é" + last + "b" * 20 for count in (*range(34), *range(4090, 4100))):
        assert text.encode().decode() == text
        assert list(text.encode()) == [byte for each in text for byte in each.encode()]
conversions = (str.upper, str.lower, str.casefold)
digest("cases", (convert(text) for text in ("Straße ΟΔΟΣ ǅİ", "ﬁ Мир ÿ") for convert in conversions))

everything = bytes(range(256))
assert bytes.fromhex(everything.hex()) == everything == bytes.fromhex(everything.hex().upper())
print(everything[9:12].hex(), [attempt(bytes.fromhex, text) for text in ("abc", "ab c", "ab cd", "aG")])
print(bytes(memoryview(b"abcdef")[::2]), b"" + b"a", b"a" + b"", b"a" + b"b", b"a" + bytearray(b"b"))


class Loud:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        print("compared")
        return True


print(frozenset({1, "a"}) in {frozenset({1.0, "a"})}, {frozenset({Loud()}): 1}[frozenset({Loud()})])


class Owner:
    def method(self, first, second=2):
        return first, second

    @classmethod
    def of_class(cls):
        return cls.__name__

    @staticmethod
    def alone():
        return "alone"


class Heir(Owner):
    pass


def call(function):
    return function(1)


callables = [Owner().method] * 300 + [lambda first, second=3: (first, second), Heir().method, Owner.method, abs] * 100
print(sorted({str(attempt(call, function)) for function in callables}))
print([getattr(each, name)() for each in (Heir, Heir()) for name in ("of_class", "alone")])
print([attempt(getattr, type(name, (), {})(), missing) for name in ("A", "É") for missing in ("a", "é")])


def split(items):
    items, *rest, last = items
    return items, rest, last


print(split([[1], 2, 3, 4]), split((1, 2)), attempt(lambda: split([1])))
print(list(map(str, filter(None, map(int, iter("102"))))), list(map(next, [iter("a"), iter(""), iter("c")])))
print(list(filter(None, map(next, [iter("a"), iter(""), iter("c")]))))
