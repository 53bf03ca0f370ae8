"""How a program of the wide group is declared, and the inputs that several of them take.

A program is a function of one input. It leaves the input as it found it, and returns what it worked out, whose
`repr` is the same in every process.
"""

import atexit
import os
from collections.abc import Callable
from typing import Any

SMALL = 10

Function = Callable[[Any], object]


class Program:
    def __init__(self, make: Callable[[int], object], work: Function, large: int) -> None:
        self.make, self.work, self.large = make, work, large


PROGRAMS: dict[str, Program] = {}


def on(make: Callable[[int], object], large: int = 10_000) -> Callable[[Function], Function]:
    """Declares a program that takes `make(size)`. Making the input is not timed."""

    def declare(work: Function) -> Function:
        PROGRAMS[f"{work.__module__.removeprefix('wide_')}.{work.__name__}"] = Program(make, work, large)
        return work

    return declare


def count(size: int) -> int:
    return size


def ints(size: int) -> list[int]:
    """Scattered between 0 and a million."""
    return [(index * index * 7919 + index * 104_729 + 17) % 1_000_003 for index in range(size)]


def floats(size: int) -> list[float]:
    return [number / 997 + 0.5 for number in ints(size)]


def spell(size: int, syllables: str) -> list[str]:
    parts = syllables.split()
    return ["".join(parts[number >> 3 * place & 7] for place in range(2 + number % 3)) for number in ints(size)]


def words(size: int) -> list[str]:
    return spell(size, "ka lo min ter sa ven o ri")


def foreign_words(size: int) -> list[str]:
    return spell(size, "ké лo мин ter 世 vën ω ri")


def lines(size: int) -> list[str]:
    return [f"{number} {word} = {word.title()}, ok" for number, word in zip(ints(size), words(size), strict=True)]


def text(size: int) -> str:
    return "\n".join(lines(size))


def foreign_text(size: int) -> str:
    return " ".join(foreign_words(size))


def blob(size: int) -> bytes:
    return text(size).encode()


def pairs(size: int) -> list[tuple[str, int]]:
    return list(zip(words(size), ints(size), strict=True))


def table(size: int) -> dict[str, int]:
    return {f"{word}{index}": index for index, word in enumerate(words(size))}


def records(size: int) -> list[dict[str, Any]]:
    return [
        {"id": number, "name": word, "score": number / 64, "tags": [word[:2], "new"], "active": number % 2 == 0}
        for word, number in pairs(size)
    ]


def scratch_folder() -> str:
    """An empty folder, which is removed at exit."""
    import shutil
    import tempfile

    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return folder


def text_file(size: int) -> str:
    path = os.path.join(scratch_folder(), "lines.txt")
    with open(path, "w") as file:
        file.write(text(size))
    return path
