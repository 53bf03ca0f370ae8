"""Calls, classes, generators, exceptions and the built-in functions."""

import contextlib
import dataclasses
import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from inputs import (
    count,
    floats,
    ints,
    on,
    pairs,
    records,
    words,
)


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x, self.y = x, y

    def __add__(self, other: "Point") -> "Point":  # noqa: UP037
        return Point(self.x + other.x, self.y + other.y)

    def moved(self, step: int) -> int:
        return self.x + step

    @property
    def area(self) -> int:
        return self.x * self.y


class Marker(Point):
    def moved(self, step: int) -> int:
        return super().moved(step) + 1


@dataclasses.dataclass(frozen=True, order=True, slots=True)
class Item:
    name: str
    price: int


class Suit(enum.Enum):
    CLUBS, HEARTS, SPADES = range(3)


def points(size: int) -> list[Point]:
    return [(Marker if number % 3 else Point)(number, 2) for number in ints(size)]


def scale(value: int, factor: int = 2, *, offset: int = 0) -> int:
    return value * factor + offset


def forward(*arguments: int, **keywords: int) -> int:
    return scale(*arguments, **keywords)


def each(numbers: list[int]) -> Iterator[int]:
    for number in numbers:
        yield number + 1


@contextlib.contextmanager
def noting(log: list[int]) -> Iterator[None]:
    yield
    log.append(1)


@on(ints)
def calls(numbers: list[int]) -> object:
    return [scale(number) + scale(number, 3, offset=1) for number in numbers]


@on(ints)
def star_calls(numbers: list[int]) -> object:
    return [forward(number, 3, offset=1) for number in numbers]


@on(ints)
def closures(numbers: list[int]) -> object:
    return [(lambda step: lambda: step + len(numbers))(number)() for number in numbers]


@on(ints)
def instances(numbers: list[int]) -> object:
    return len([Point(number, 1) for number in numbers])


@on(points)
def methods(items: list[Point]) -> object:
    return [point.moved(1) + point.area for point in items]


@on(points)
def operators(items: list[Point]) -> object:
    return sum(items, Point(0, 0)).x


@on(points)
def reflection(items: list[Point]) -> object:
    return [getattr(point, "z", 0) + hasattr(point, "x") + len(vars(point)) for point in items]


@on(points)
def instance_checks(items: list[Point]) -> object:
    return [isinstance(point, Marker) or isinstance(point, (int, str)) for point in items]


@on(records)
def abstract_checks(rows: list[dict[str, Any]]) -> object:
    return [isinstance(row, Mapping) and not isinstance(row, Sequence) for row in rows]


@on(pairs, large=3_000)
def data_classes(items: list[tuple[str, int]]) -> object:
    return sorted({Item(word, number) for word, number in items})


@on(ints)
def enums(numbers: list[int]) -> object:
    return [Suit(number % 3).name for number in numbers if Suit.CLUBS.value == 0]


@on(count, large=500)
def define_classes(size: int) -> object:
    return [type("Unit", (Point,), {"level": level})(1, 2).area for level in range(size)]


@on(ints)
def generators(numbers: list[int]) -> object:
    def both() -> Iterator[int]:
        yield from each(numbers)
        yield from each(numbers)

    return list(both())


@on(words)
def exceptions(items: list[str]) -> object:
    failures = 0
    for word in items:
        try:
            int(word)
        except ValueError:
            failures += 1
    return failures


@on(ints)
def raises(numbers: list[int]) -> object:
    def check(number: int) -> None:
        raise LookupError(number)

    caught = []
    for number in numbers:
        try:
            check(number)
        except LookupError as error:
            caught.append(error.args)
    return caught


@on(count)
def context_managers(size: int) -> object:
    log: list[int] = []
    for _ in range(size):
        with noting(log):
            log.append(0)
    return log


@on(records)
def patterns(rows: list[dict[str, Any]]) -> object:
    total = 0
    for row in rows:
        match row:
            case {"active": True, "tags": [str(first), *_]}:
                total += len(first)
            case {"id": int(number)}:
                total += number
    return total


@on(ints)
def reductions(numbers: list[int]) -> object:
    return sum(numbers), min(numbers), max(numbers), all(numbers), any(number < 0 for number in numbers)


@on(floats)
def clamp(numbers: list[float]) -> object:
    return [max(10.0, min(number, 500.0)) for number in numbers]


@on(ints)
def zip_and_enumerate(numbers: list[int]) -> object:
    return [index + a - b for index, (a, b) in enumerate(zip(numbers, reversed(numbers), strict=True))]


@on(words)
def map_and_filter(items: list[str]) -> object:
    return list(map(len, filter(None, map(str.strip, items))))


@on(count)
def cycles(size: int) -> object:
    for _ in range(size):
        ring: list[object] = []
        ring.append([ring])
    return len(ring)


@on(ints, large=500)
def evaluate(numbers: list[int]) -> object:
    return [eval(f"x * {number} + max(x, 2)", {"x": 3}) for number in numbers]
