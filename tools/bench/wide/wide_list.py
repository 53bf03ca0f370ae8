"""Lists, tuples and ranges."""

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


@on(ints)
def append(numbers: list[int]) -> object:
    result = []
    for number in numbers:
        result.append(number)
    return result


@on(ints)
def pop(numbers: list[int]) -> object:
    stack, total = numbers.copy(), 0
    while stack:
        total += stack.pop()
    return total


@on(ints)
def insert_and_delete(numbers: list[int]) -> object:
    window = [0] * 16
    for number in numbers:
        window.insert(3, number)
        del window[9]
    return window


@on(ints)
def swap(numbers: list[int]) -> object:
    result = numbers[:]
    for index in range(1, len(result)):
        result[index - 1], result[index] = result[index], result[index - 1]
    return result


@on(ints)
def slices(numbers: list[int]) -> object:
    return [numbers[index : index + 4] for index in range(len(numbers))]


@on(ints)
def concatenate(numbers: list[int]) -> object:
    result = numbers + numbers[::-1]
    result.extend(numbers * 2)
    return result


@on(ints)
def search(numbers: list[int]) -> object:
    return -1 in numbers, numbers.index(numbers[-1]), numbers.count(17)


@on(ints)
def comprehension(numbers: list[int]) -> object:
    return [number * 2 for number in numbers if number & 1]


@on(count)
def grid(size: int) -> object:
    return [[row * column for column in range(10)] for row in range(size)]


@on(ints)
def sort_ints(numbers: list[int]) -> object:
    return sorted(numbers)


@on(floats)
def sort_floats(numbers: list[float]) -> object:
    return sorted(numbers, reverse=True)


@on(words)
def sort_strings(items: list[str]) -> object:
    return sorted(items)


@on(pairs)
def sort_tuples(items: list[tuple[str, int]]) -> object:
    return sorted(items)


@on(records)
def sort_by_key(rows: list[dict[str, Any]]) -> object:
    return sorted(rows, key=lambda row: row["score"])


@on(ints)
def tuples(numbers: list[int]) -> object:
    return [(high, low) for low, high in [(number, number + 1) for number in numbers]]


@on(ints)
def starred(numbers: list[int]) -> object:
    return [(*rest, first) for first, *rest in [(number, 1, 2, 3) for number in numbers]]


@on(pairs)
def compare_tuples(items: list[tuple[str, int]]) -> object:
    return [item < items[0] or item == items[-1] for item in items]


@on(count)
def ranges(size: int) -> object:
    return list(range(size)), sum(range(0, size, 3)), list(reversed(range(size)))
