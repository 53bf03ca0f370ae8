"""What most programs do besides computing. `cargo xtask layout` watches which functions of the binary this calls."""

import argparse
import array
import bisect
import collections
import copy
import dataclasses
import enum
import functools
import hashlib
import heapq
import importlib
import io
import itertools
import json
import math
import os
import pathlib
import random
import re
import struct
import sys
import time
import typing

SETTINGS = """
SIZE = 3

def area(side=SIZE):
    global SIZE
    for step in reversed(range(side)):
        while step and SIZE:
            try:
                if step > 1.5 or step == 0.5:
                    SIZE, step = SIZE - 1, "%s %r" % (step, side)
            finally:
                step = 0
"""


class Colour(enum.Enum):
    RED = enum.auto()


@dataclasses.dataclass(order=True)
class Point:
    x: float
    y: float = 0.0


class Pair(typing.NamedTuple):
    first: int
    second: int


def use_files(folder: pathlib.Path) -> None:
    (folder / "settings.py").write_text(SETTINGS)
    sys.path.insert(0, str(folder))
    # The first import writes the cache, and the second reads it.
    importlib.reload(importlib.import_module("settings")).area()
    with open(os.path.join(folder, "settings.py")) as text:
        print([line.split() for line in text])
    with open(os.path.join(folder, "settings.py"), "rb") as data:
        print(hashlib.md5(data.read(1) + data.read()).hexdigest(), os.environ.get("HOME", ""), file=io.StringIO())


def use_library() -> None:
    random.seed(1)
    numbers = array.array("d", [random.random() * random.randrange(9) for _ in range(9)])
    points = [Point(math.sin(x), math.sqrt(x) * math.cos(x) ** 2) for x in numbers]
    heapq.heapify(points)
    print(bisect.bisect(sorted(numbers), 1), copy.deepcopy(points[0]), Pair(1, 2), Colour.RED, struct.pack("i", 1))
    print(re.sub("a", "b", "cat").removeprefix("c"), 3 | True)
    words = collections.Counter(re.findall(r"\w+", json.dumps(json.loads('{"a": [1, 2.5, "b"]}'))))
    print(functools.reduce(max, itertools.chain(words, collections.deque("c"))), time.perf_counter(), time.time())


def use_builtins(text: str) -> None:
    table = {(len(line), line): set(line) for line in text.splitlines()}
    for _ in range(1200):
        rows = sorted(list(table) * 9, reverse=True)
        rows.sort(key=lambda row: row[1])
        rows[1:3] = rows[::-4]
        del rows[0], rows[-2:]
    letters = frozenset().union(*table.values()) - {"a"} & set(text) ^ {"b"}
    print(min(letters), f"{len(rows):5d} {1 / 3:.3f}", divmod(7**90, 3**40), bytes(bytearray(b"ab") * 2), round(2.5))
    table.popitem()[1].clear()
    table.clear()
    try:
        exec("def gone():\n    return 'a' 'b'\ngone()[2]", {})
    except IndexError as error:
        print(error)


parser = argparse.ArgumentParser()
parser.add_argument("folder", type=pathlib.Path)
use_files(parser.parse_args().folder)
use_library()
use_builtins(SETTINGS)
