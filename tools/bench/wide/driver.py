"""Times one program of the wide group.

Usage:
  driver.py --list          the programs' names
  driver.py NAME            seconds on the small input, a tenth of the large one and the large one; then checksums
  driver.py NAME SIZE TURNS only run it, for a profiler. SIZE is small, large or a number.
"""

import os
import sys
import time
import zlib
from collections.abc import Callable

from inputs import PROGRAMS, SMALL, Program

SECONDS_PER_SIZE = 0.02


def find(name: str) -> Program:
    __import__("wide_" + name.partition(".")[0])
    return PROGRAMS[name]


def names() -> list[str]:
    for file in sorted(os.listdir(os.path.dirname(__file__))):
        if file.startswith("wide_"):
            __import__(file.removesuffix(".py"))
    return list(PROGRAMS)


def repeat(program: Program, data: object, turns: int, clock: Callable[[], float] = time.perf_counter) -> float:
    work, start = program.work, clock()
    for _ in range(turns):
        work(data)
    return clock() - start


def measure(program: Program, size: int, clock: Callable[[], float] = time.perf_counter) -> tuple[float, int]:
    """Seconds for one turn, and a checksum of the result. The turns that find how many to time also warm it up."""
    data, turns = program.make(size), 1
    while (seconds := repeat(program, data, turns, clock)) < SECONDS_PER_SIZE / 8:
        turns *= 2
    turns = max(2, round(turns * SECONDS_PER_SIZE / seconds))
    return repeat(program, data, turns, clock) / turns, zlib.crc32(ascii(program.work(data)).encode())


def main(name: str, size: str = "", turns: str = "1") -> None:
    if name == "--list":
        print(*names(), sep="\n")
        return
    program = find(name)
    sizes = {"small": min(SMALL, max(1, program.large // 100)), "tenth": program.large // 10, "large": program.large}
    if size:
        repeat(program, program.make(sizes.get(size) or int(size)), int(turns))
        return
    for figures in zip(*(measure(program, each) for each in sizes.values()), strict=True):
        print(*figures)


if __name__ == "__main__":
    main(*sys.argv[1:])
