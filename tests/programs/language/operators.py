"""Values at the edges of the unboxed ranges go through sites that were warmed on ordinary ones."""

EDGES = [
    0,
    -1,
    7,
    -7,
    2**31,
    2**53 + 1,
    2**62 - 1,
    -(2**62),
    2**62,
    2**64,
    True,
    0.0,
    -0.0,
    2.5,
    1e-40,
    1e300,
    float("inf"),
    float("nan"),
]


class Loud(int):
    def __add__(self, other):
        return "add"

    def __radd__(self, other):
        return "radd"

    def __lt__(self, other):
        return "lt"


def outcome(function, *args):
    try:
        return repr(function(*args))
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error).__name__


def checksum(text):
    total = 0
    for character in text:
        total = (total * 131 + ord(character)) % 1_000_000_007
    return total


for template in [
    "a + b",
    "a - b",
    "a * b",
    "a / b",
    "a // b",
    "a % b",
    "a & b",
    "a | b",
    "a ^ b",
    "a >> b % 70",
    "a << b % 70",
    "-a, not b",
    "a < b",
    "a == b",
    "1 if a < b else 0",
    "1 if not a >= b else 0",
    "1 if a != b else 0",
    "1 if a else 0",
]:
    sums = set()
    for warm in [(3, 2), (3.0, 2.0), (3, 2.0)]:
        results = []
        for a in EDGES + [Loud(1)]:
            function = eval(f"lambda a, b: ({template})")
            for _ in range(8):
                outcome(function, *warm)
            results += [outcome(function, a, b) for b in EDGES + [Loud(1)]]
        sums.add(checksum(" ".join(results)))
    print(template, sums)


class Vector:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Vector(self.x + other.x) if isinstance(other, Vector) else NotImplemented

    def __eq__(self, other):
        return self.x == other.x if isinstance(other, Vector) else NotImplemented

    def __getitem__(self, index):
        return [self.x][index]

    def __setitem__(self, index, value):
        self.x = value


class Anything:
    def __radd__(self, other):
        return Vector("reflected")

    def __eq__(self, other):
        return "reflected"


def combine(other):
    vector = Vector(1)
    vector[0] = 2
    vector += other
    return vector[0], Vector(1) == other, "same" if Vector(1) == other else "different"


print([outcome(combine, other) for other in [Vector(1)] * 20 + [Anything(), 3]][-3:])
print([1] + Anything() == Vector("reflected"), 2 * [0], "ab" * 2, outcome(lambda: [1] + (2,)))
