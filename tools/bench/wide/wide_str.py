"""Strings, in ASCII and beyond it."""

from typing import Any

from inputs import (
    foreign_text,
    foreign_words,
    lines,
    on,
    pairs,
    records,
    text,
    words,
)


@on(words)
def concatenate(items: list[str]) -> object:
    result = ""
    for word in items:
        result += word + " "
    return result


@on(words)
def join(items: list[str]) -> object:
    return ", ".join(items)


@on(lines)
def split(items: list[str]) -> object:
    return [line.split() for line in items]


@on(text)
def split_lines(source: str) -> object:
    return source.splitlines(), source.split(",")


@on(lines)
def partition(items: list[str]) -> object:
    return [line.partition("=")[2].strip() for line in items]


@on(lines)
def replace(items: list[str]) -> object:
    return [line.replace("ok", "fine") for line in items]


@on(lines)
def find(items: list[str]) -> object:
    return [(line.find("="), "min" in line, line.count("a")) for line in items]


@on(text)
def search_long(source: str) -> object:
    return source.find("absent"), source.count("ter"), source.rfind("#")


@on(words)
def affixes(items: list[str]) -> object:
    return [word.removeprefix("ka") for word in items if word.startswith(("ka", "lo")) or word.endswith("o")]


@on(words)
def change_case(items: list[str]) -> object:
    return [(word.upper(), word.lower(), word.title()) for word in items]


@on(words)
def classify(items: list[str]) -> object:
    return [word.isalpha() and not word.isdigit() and word.islower() for word in items]


@on(text, large=2_000)
def characters(source: str) -> object:
    return sum(ord(character) for character in source if character != " ")


@on(words)
def slices(items: list[str]) -> object:
    return [word[0] + word[1:-1] + word[::-1] for word in items]


@on(words)
def pad(items: list[str]) -> object:
    return [word.ljust(14) + word.center(14, "*") + word.zfill(9) for word in items]


@on(text)
def translate(source: str) -> object:
    return source.translate(str.maketrans("aeiou", "AEIOU", ","))


@on(pairs)
def f_string(items: list[tuple[str, int]]) -> object:
    return [f"{word}: {number}" for word, number in items]


@on(pairs)
def format_specs(items: list[tuple[str, int]]) -> object:
    return [f"{word:<12}{number:8,d}{number / 7:10.2f}" for word, number in items]


@on(pairs)
def format_method(items: list[tuple[str, int]]) -> object:
    return ["{} has {count}".format(word, count=number) for word, number in items]  # noqa: UP032


@on(pairs)
def percent(items: list[tuple[str, int]]) -> object:
    return ["%s has %5d" % item for item in items]  # noqa: UP031


@on(records, large=3_000)
def reprs(rows: list[dict[str, Any]]) -> object:
    return repr(rows)


@on(foreign_text)
def foreign_split(source: str) -> object:
    return "-".join(source.split())


@on(foreign_words)
def foreign_case(items: list[str]) -> object:
    return [(word.upper(), word.casefold()) for word in items]


@on(foreign_text)
def foreign_search(source: str) -> object:
    return source.replace("мин", "max"), source.count("世"), source.find("absent")


@on(foreign_text)
def foreign_utf8(source: str) -> object:
    return source.encode().decode()


@on(foreign_text)
def foreign_utf16(source: str) -> object:
    return source.encode("utf-16").decode("utf-16")


@on(words)
def encode(items: list[str]) -> object:
    return [word.encode().decode("ascii") for word in items]
