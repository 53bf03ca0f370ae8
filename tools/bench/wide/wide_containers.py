"""The modules collections, heapq, bisect, itertools, functools, operator, copy and weakref."""

import bisect
import copy
import functools
import heapq
import itertools
import operator
import weakref
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any, NamedTuple

from inputs import (
    count,
    ints,
    on,
    pairs,
    records,
    words,
)


class Entry(NamedTuple):
    name: str
    amount: int


class Node:
    pass


@functools.lru_cache(maxsize=256)
def square(number: int) -> int:
    return number * number


@on(ints)
def deque_queue(numbers: list[int]) -> object:
    queue, total = deque([0] * 8), 0
    for number in numbers:
        queue.append(number)
        total += queue.popleft()
    return total


@on(ints)
def deque_window(numbers: list[int]) -> object:
    window = deque(numbers, maxlen=8)
    for number in numbers:
        window.rotate()
        window.appendleft(number + window[3])
    return window


@on(pairs)
def default_dict(items: list[tuple[str, int]]) -> object:
    groups, totals = defaultdict(list), defaultdict[int, int](int)
    for word, number in items:
        groups[word].append(number)
        totals[number & 63] += 1
    return groups, totals


@on(words)
def counter(items: list[str]) -> object:
    return Counter(items).most_common(5)


@on(words)
def ordered_dict(items: list[str]) -> object:
    recent = OrderedDict[str, int]()
    for word in items:
        recent[word] = 1
        recent.move_to_end(word)
        if len(recent) > 6:
            recent.popitem(last=False)
    return list(recent)


@on(pairs)
def named_tuples(items: list[tuple[str, int]]) -> object:
    return [entry.amount + len(entry.name) for entry in [Entry(word, number) for word, number in items]]


@on(ints)
def heap_of_ints(numbers: list[int]) -> object:
    heap = numbers.copy()
    heapq.heapify(heap)
    return [heapq.heappop(heap) for _ in numbers]


@on(pairs)
def heap_of_tuples(items: list[tuple[str, int]]) -> object:
    heap: list[tuple[int, str]] = []
    for word, number in items:
        heapq.heappush(heap, (number, word))
    return [heapq.heappop(heap) for _ in items]


@on(ints)
def bisection(numbers: list[int]) -> object:
    limits = list(range(0, 1_000_000, 1_000_000 // len(numbers)))
    return [bisect.bisect(limits, number) for number in numbers]


@on(ints)
def chain_and_slice(numbers: list[int]) -> object:
    return list(itertools.islice(itertools.chain(numbers, itertools.cycle(numbers)), 0, 3 * len(numbers), 2))


@on(count)
def product(size: int) -> object:
    return sum(a * b for a, b in itertools.product(range(size), range(4)))


@on(count, large=1_000)
def permutations(size: int) -> object:
    return [
        len(list(itertools.permutations("abcd", 3))) + len(list(itertools.combinations(range(6), 3)))
        for _ in range(size)
    ]


@on(words)
def group_by(items: list[str]) -> object:
    return [(key, len(list(run))) for key, run in itertools.groupby(items, len)]


@on(ints)
def accumulate(numbers: list[int]) -> object:
    return list(itertools.starmap(operator.sub, itertools.pairwise(itertools.accumulate(numbers))))


@on(ints)
def reduce(numbers: list[int]) -> object:
    return functools.reduce(lambda total, number: total ^ number, numbers)


@on(ints)
def partial(numbers: list[int]) -> object:
    larger = functools.partial(max, 500_000)
    return [larger(number) for number in numbers]


@on(ints)
def lru_cache(numbers: list[int]) -> object:
    return [square(number % 300) for number in numbers]


@on(records)
def getters(rows: list[dict[str, Any]]) -> object:
    return list(map(operator.itemgetter("name", "id"), rows)), list(map(operator.methodcaller("get", "id"), rows))


@on(records, large=1_000)
def deep_copy(rows: list[dict[str, Any]]) -> object:
    return copy.deepcopy(rows)


@on(count)
def weak_references(size: int) -> object:
    nodes = [Node() for _ in range(size)]
    return [weakref.ref(node)() is node for node in nodes]
