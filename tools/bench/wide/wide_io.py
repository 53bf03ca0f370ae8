"""Files, streams and paths."""

import contextlib
import io
import os
from pathlib import Path

from inputs import (
    count,
    foreign_words,
    lines,
    on,
    pairs,
    scratch_folder,
    text_file,
    words,
)


def filled_folder(size: int) -> str:
    folder = scratch_folder()
    for index in range(size):
        Path(folder, f"{index}.txt").write_text("contents")
    return folder


def foreign_file(size: int) -> str:
    path = Path(scratch_folder(), "foreign.txt")
    path.write_text("\n".join(foreign_words(size)), encoding="utf-8")
    return str(path)


@on(text_file)
def read_lines(path: str) -> object:
    with open(path) as file:
        return sum(len(line) for line in file)


@on(foreign_file)
def read_foreign_lines(path: str) -> object:
    with open(path, encoding="utf-8") as file:
        return file.readlines()


@on(text_file)
def read_whole(path: str) -> object:
    return Path(path).read_text()


@on(text_file)
def read_binary(path: str) -> object:
    with open(path, "rb") as file:
        return list(iter(lambda: file.read(16), b""))


@on(lines)
def write_lines(items: list[str]) -> object:
    with open(os.devnull, "w") as file:
        return [file.write(line) for line in items]


@on(count)
def write_binary(size: int) -> object:
    with open(os.devnull, "wb") as file:
        return [file.write(b"sixteen bytes...") for _ in range(size)]


@on(pairs)
def printing(items: list[tuple[str, int]]) -> object:
    with open(os.devnull, "w") as file, contextlib.redirect_stdout(file):
        for word, number in items:
            print(word, number)
    with contextlib.redirect_stdout(io.StringIO()) as sample:
        print(*items[-1])
    return sample.getvalue()


@on(lines)
def string_stream(items: list[str]) -> object:
    stream = io.StringIO()
    for line in items:
        stream.write(line + "\n")
    stream.seek(0)
    return list(stream)


@on(count)
def byte_stream(size: int) -> object:
    stream = io.BytesIO()
    for _ in range(size):
        stream.write(b"eight...")
    stream.seek(0)
    return [stream.read(8) for _ in range(size)]


@on(filled_folder, large=500)
def open_files(folder: str) -> object:
    return [Path(folder, name).read_text() for name in os.listdir(folder)]


@on(filled_folder, large=500)
def stat_files(folder: str) -> object:
    return [os.stat(f"{folder}/{name}").st_size + os.path.exists(name) for name in os.listdir(folder)]


@on(filled_folder, large=1_000)
def walk(folder: str) -> object:
    return sum(len(files) for _, _, files in os.walk(folder))


@on(filled_folder, large=1_000)
def glob(folder: str) -> object:
    return sorted(path.name for path in Path(folder).glob("*.txt"))


@on(words, large=3_000)
def os_path(items: list[str]) -> object:
    return [os.path.splitext(os.path.normpath(os.path.join("/srv/./data", word + ".txt"))) for word in items]


@on(words, large=1_000)
def pathlib(items: list[str]) -> object:
    return [str((Path("/srv/data") / word).with_suffix(".txt").parent) for word in items]
