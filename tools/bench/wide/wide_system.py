"""Processes, sockets, foreign functions and logging."""

import ctypes
import io
import logging
import os
import select
import socket
import subprocess

from inputs import (
    count,
    ints,
    on,
    pairs,
    words,
)

LIBC = ctypes.CDLL(None)
LIBC.strlen.argtypes, LIBC.strlen.restype = [ctypes.c_char_p], ctypes.c_size_t


class Pair(ctypes.Structure):
    _fields_ = [("count", ctypes.c_int), ("weight", ctypes.c_double)]


@on(count, large=10)
def subprocesses(size: int) -> object:
    return [subprocess.run(["echo", str(index)], capture_output=True).stdout for index in range(size)]


@on(words, large=3_000)
def environment(items: list[str]) -> object:
    return [os.environ.get(word, "unset") for word in items]


@on(count, large=1_000)
def sockets(size: int) -> object:
    near, far = socket.socketpair()
    with near, far:
        return [(near.send(b"ping"), len(select.select([far], [], [])[0]), far.recv(4096)) for _ in range(size)]


@on(ints)
def ctypes_calls(numbers: list[int]) -> object:
    return [LIBC.abs(-number) + LIBC.strlen(b"some text") for number in numbers]


@on(ints)
def ctypes_structures(numbers: list[int]) -> object:
    cells = (Pair * len(numbers))()
    for index, number in enumerate(numbers):
        cells[index].count = number
    return [cell.count + cell.weight for cell in cells]


@on(ints, large=1_000)
def ctypes_callbacks(numbers: list[int]) -> object:
    pointer = ctypes.POINTER(ctypes.c_int)
    compare = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda left, right: left[0] - right[0])
    cells = (ctypes.c_int * len(numbers))(*numbers)
    LIBC.qsort(cells, ctypes.c_size_t(len(cells)), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int)), compare)
    return list(cells)


@on(pairs, large=1_000)
def log_records(items: list[tuple[str, int]]) -> object:
    logger, stream = logging.Logger("game", logging.INFO), io.StringIO()
    logger.addHandler(logging.StreamHandler(stream))
    for word, number in items:
        logger.debug("left out")
        logger.info("%s has %d", word, number)
    return stream.getvalue()
