"""Writes the tables in src/unicode/ from the Unicode 16.0 database of the Python 3.14 that runs it.

The data comes from the Unicode Character Database, (c) Unicode, Inc., under the Unicode License v3
(https://www.unicode.org/license.txt). src/unicode/tables.rs describes the layouts.
"""

import ctypes
import math
import struct
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

OUTPUT = Path(__file__).parent / "src" / "unicode"
BLOCK = 128
CASE_LIMIT = 0x1EA00
EXPANDS = -(2**31)
CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Cs Co Cn"
BIDIRECTIONAL = ",L,LRE,LRO,R,AL,RLE,RLO,PDF,EN,ES,ET,AN,CS,B,S,WS,ON,NSM,BN,LRI,RLI,FSI,PDI"
WIDTHS = "N,Na,W,F,H,A"


def is_case_ignorable(char: str) -> bool:
    """Python shows this property only in what it skips while it looks for a word's last sigma."""
    after_letter, after_digit = (f"{start}{char}\u03a3".lower()[-1] for start in "A1")
    return after_letter != after_digit


def properties(char: str) -> bytes:
    category = unicodedata.category(char)
    flags = [
        char.isalpha(),
        char.isdecimal(),
        char.isdigit(),
        char.isnumeric(),
        char.isspace(),
        char.isprintable(),
        char.islower(),
        char.isupper(),
        category == "Lt",
        is_case_ignorable(char),
        char.isidentifier() and char != "_",
        f"a{char}".isidentifier(),
    ]
    bits = sum(flag << bit for bit, flag in enumerate(flags))
    return struct.pack("<HBB", bits, CATEGORIES.index(category) // 3, unicodedata.digit(char, 0))


def details(database: Any, char: str) -> bytes:
    category = CATEGORIES.split().index(database.category(char))
    bidirectional = BIDIRECTIONAL.split(",").index(database.bidirectional(char))
    width = WIDTHS.split(",").index(database.east_asian_width(char))
    return bytes([category, bidirectional, width, database.mirrored(char)])


def decompositions(chars: list[str]) -> Iterable[str]:
    for char in chars:
        if (parts := unicodedata.decomposition(char)) and not "\uac00" <= char <= "\ud7a3":
            yield f"\n{ord(char):X};{parts}"


def mappings(char: str) -> list[str]:
    return [char.lower(), char.upper(), char.title(), char.casefold()]


def case_offsets(char: str) -> bytes:
    offsets = (ord(mapped) - ord(char) if len(mapped) == 1 else EXPANDS for mapped in mappings(char))
    return struct.pack("<4i", *offsets)


def expansions(chars: list[str]) -> Iterable[bytes]:
    for char in chars:
        for kind, mapped in enumerate(mappings(char)):
            if len(mapped) > 1:
                yield struct.pack("<5H", ord(char), kind, *map(ord, mapped.ljust(3, "\0")))


def named_sequences() -> Iterable[str]:
    """Python lists these only to C, under code points of private use."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )(vars(unicodedata)["_ucnhash_CAPI"], b"unicodedata._ucnhash_CAPI")
    signature = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_uint32, ctypes.c_char_p, ctypes.c_int, ctypes.c_int)
    get_name = signature(ctypes.cast(pointer, ctypes.POINTER(ctypes.c_void_p))[0])
    name = ctypes.create_string_buffer(256)
    for code in range(0xF0000, 0x100000):
        if get_name(code, name, len(name), 1) and len(text := unicodedata.lookup(name.value.decode())) > 1:
            yield f"{name.value.decode()};{text}\n"


def legacy_values(chars: list[str]) -> Iterable[bytes]:
    def values(database: Any, char: str) -> tuple[float, int, int]:
        return database.numeric(char, math.inf), database.decimal(char, -1), ord(database.normalize("NFD", char)[0])

    for char in chars:
        old = values(unicodedata.ucd_3_2_0, char)
        if unicodedata.ucd_3_2_0.category(char) != "Cn" and old != values(unicodedata, char):
            yield struct.pack("<IdiI", ord(char), *old)


def trie(values: Iterable[bytes]) -> bytes:
    records: dict[bytes, int] = {}
    numbers = bytes(records.setdefault(value, len(records)) for value in values)
    blocks: dict[bytes, int] = {}
    index = [blocks.setdefault(numbers[at : at + BLOCK], len(blocks)) for at in range(0, len(numbers), BLOCK)]
    record_size = len(next(iter(records)))
    padded_records = b"".join(records).ljust(256 * record_size, b"\0")
    return padded_records + struct.pack(f"<{len(index)}H", *index) + b"".join(blocks)


def main() -> None:
    if unicodedata.unidata_version != "16.0.0":
        sys.exit(f"this Python has Unicode {unicodedata.unidata_version}; run Python 3.14")
    chars = [chr(code) for code in range(sys.maxunicode + 1)]
    if any(mappings(char) != [char] * 4 for char in chars[CASE_LIMIT:]):
        sys.exit("CASE_LIMIT is too low")
    numeric = (char for char in chars if char.isnumeric() and not char.isdigit())
    tables = {
        "properties": trie(map(properties, chars)),
        "details": trie(details(unicodedata, char) for char in chars),
        "details_3_2": trie(details(unicodedata.ucd_3_2_0, char) for char in chars),
        "decompositions": "".join(decompositions(chars)).encode(),
        "sequences": "".join(named_sequences()).encode(),
        "values_3_2": b"".join(legacy_values(chars)),
        "case": trie(map(case_offsets, chars[:CASE_LIMIT])),
        "expansions": b"".join(expansions(chars[:CASE_LIMIT])),
        "numeric": b"".join(struct.pack("<Id", ord(char), unicodedata.numeric(char)) for char in numeric),
    }
    for name, table in tables.items():
        (OUTPUT / f"{name}.bin").write_bytes(table)


if __name__ == "__main__":
    main()
