"""Regular expressions, and other modules for text."""

import re
import textwrap
import unicodedata

from inputs import (
    foreign_text,
    lines,
    on,
    text,
)

ENTRY = re.compile(r"(?P<number>\d+) (?P<key>\w+) = (\w+)")
TOKEN = re.compile(r"(?P<number>\d+)|(?P<name>[A-Za-z]\w*)|(?P<sign>[=,])")


@on(lines)
def match(items: list[str]) -> object:
    return [(found["key"], found.groups()) for line in items if (found := ENTRY.match(line))]


@on(lines)
def search(items: list[str]) -> object:
    return [re.search(r"min\w*", line) is None for line in items]


@on(text)
def find_all(source: str) -> object:
    return re.findall(r"[a-z]+", source)


@on(text, large=3_000)
def scan(source: str) -> object:
    return [(found.lastgroup, found.group(), found.start()) for found in TOKEN.finditer(source)]


@on(text)
def substitute(source: str) -> object:
    return re.sub(r"(\w+) = (\w+)", r"\2 = \1", source)


@on(text)
def substitute_by_call(source: str) -> object:
    return re.sub(r"\d+", lambda found: found[0][::-1], source)


@on(lines)
def split(items: list[str]) -> object:
    return [re.split(r"[ ,=]+", line) for line in items]


@on(foreign_text)
def foreign(source: str) -> object:
    return re.findall(r"(?i)\bЛ\w+", source)


@on(foreign_text)
def normalize(source: str) -> object:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", source))


@on(text, large=1_000)
def wrap(source: str) -> object:
    return textwrap.wrap(source, 60)
