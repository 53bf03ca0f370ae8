"""Dicts and sets."""

from typing import Any

from inputs import (
    ints,
    on,
    pairs,
    records,
    table,
    words,
)


@on(pairs)
def store_strings(items: list[tuple[str, int]]) -> object:
    result = {}
    for word, number in items:
        result[word] = number
    return result


@on(ints)
def store_ints(numbers: list[int]) -> object:
    return {number: number for number in numbers}


@on(table)
def look_up(mapping: dict[str, int]) -> object:
    return [mapping[key] for key in mapping if key in mapping]


@on(words)
def tally(items: list[str]) -> object:
    counts: dict[str, int] = {}
    for word in items:
        counts[word] = counts.get(word, 0) + 1
    return counts


@on(pairs)
def setdefault(items: list[tuple[str, int]]) -> object:
    groups: dict[str, list[int]] = {}
    for word, number in items:
        groups.setdefault(word, []).append(number)
    return groups


@on(table)
def views(mapping: dict[str, int]) -> object:
    return sum(value for _, value in mapping.items()), list(mapping), max(mapping.values())


@on(table)
def pop(mapping: dict[str, int]) -> object:
    left = mapping.copy()
    return [left.pop(key) for key in mapping]


@on(records)
def merge(rows: list[dict[str, Any]]) -> object:
    return [{**row, "id": 0} | {"level": 1} for row in rows]


@on(ints)
def display(numbers: list[int]) -> object:
    return [{"x": number, "y": 0, "kind": "unit"} for number in numbers]


@on(pairs)
def construct(items: list[tuple[str, int]]) -> object:
    return dict(items), dict.fromkeys(items)


@on(ints)
def tuple_keys(numbers: list[int]) -> object:
    cells = {(number & 255, number >> 8): number for number in numbers}
    return [cells.get((y, x)) for x, y in cells]


@on(records)
def compare(rows: list[dict[str, Any]]) -> object:
    return [row == dict(row) for row in rows]


@on(ints)
def set_add(numbers: list[int]) -> object:
    seen = set()
    for number in numbers:
        if number not in seen:
            seen.add(number)
    return seen


@on(words)
def set_of_strings(items: list[str]) -> object:
    return len(set(items))


@on(ints)
def set_algebra(numbers: list[int]) -> object:
    left, right = set(numbers[::2]), set(numbers[::3])
    return len(left | right), len(left & right), len(left - right), len(left ^ right), left <= right


@on(ints)
def frozensets(numbers: list[int]) -> object:
    return len({frozenset((number & 63, number % 7, 1)) for number in numbers})
