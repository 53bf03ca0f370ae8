"""Writes src/tables/*.bin by asking CPython 3.14's codecs about every sequence and every character.

Run it with CPython. src/table.rs describes the format.
"""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

type Mapping = dict[int, int]

# Each codec, and the one that it is stored as a difference from.
PARENTS = {
    "gb2312": None, "gbk": "gb2312", "gb18030": "gbk",
    "big5": None, "cp950": "big5", "big5hkscs": "big5",
    "euc_kr": None, "cp949": "euc_kr", "johab": None,
    "euc_jp": None, "euc_jis_2004": "euc_jp", "euc_jisx0213": "euc_jis_2004",
    "shift_jis": None, "cp932": "shift_jis", "shift_jis_2004": "shift_jis", "shift_jisx0213": "shift_jis_2004",
    "iso2022_kr": None, "iso2022_jp": None, "iso2022_jp_1": "iso2022_jp", "iso2022_jp_2": "iso2022_jp_1",
    "iso2022_jp_ext": "iso2022_jp_1", "iso2022_jp_2004": "iso2022_jp", "iso2022_jp_3": "iso2022_jp_2004",
}  # fmt: skip
WIDE = 0x80
BYTES = [bytes([byte]) for byte in range(256)]


def pack_text(text: str) -> int:
    return ord(text[0]) | ord(text[1]) << 32 if len(text) == 2 else ord(text)


def unpack_text(code: int) -> str:
    return chr(code & 0xFFFF_FFFF) + (chr(code >> 32) if code >> 32 else "")


def sequences(codec: str, prefix: bytes, lengths: Mapping) -> Iterator[tuple[int, int]]:
    """Each sequence that starts with the prefix, and its text. Notes how long the unfinished ones must be."""
    for sequence in (prefix + byte for byte in BYTES):
        try:
            yield int.from_bytes(sequence), pack_text(sequence.decode(codec))
        except UnicodeDecodeError as error:
            if not error.reason.startswith("incomplete"):
                continue
            if not prefix:
                lengths[sequence[0]] = 3 if codec.startswith("euc_j") and sequence == b"\x8f" else 2
                yield from sequences(codec, sequence, lengths)
            elif codec == "gb18030":
                lengths[int.from_bytes(sequence)] = 4
                # Those from 0x90 on are computed.
                tails = itertools.product(range(0x81, 0xFF), b"0123456789") if 0x81 <= prefix[0] <= 0x84 else ()
                yield from decodable(codec, (sequence + bytes(tail) for tail in tails))
            elif codec == "euc_kr":
                lengths[int.from_bytes(sequence)] = 8
                letters = [bytes([0xA4, byte]) for byte in range(0xA1, 0xD5)]
                syllables = itertools.product(letters, repeat=3)
                yield from decodable(codec, (sequence + b"".join(syllable) for syllable in syllables))
            else:
                yield from sequences(codec, sequence, lengths)


def decodable(codec: str, candidates: Iterable[bytes], escape: bytes = b"") -> Iterator[tuple[int, int]]:
    for sequence in candidates:
        try:
            yield int.from_bytes(sequence), pack_text((escape + sequence).decode(codec))
        except UnicodeDecodeError:
            pass


def character_sets(codec: str, lengths: Mapping) -> Iterator[tuple[int, int]]:
    """As sequences(), for ISO 2022. A key starts with its set's final byte, whose width goes into the lengths."""
    for final, width in itertools.product(b"@ABCDFIJOPQ", (1, 2)):
        charset = final | (WIDE if width == 2 else 0)
        escape = b"\x1b" + b"$" * (width - 1) + b"(" + bytes([final])
        if charset == ord("B") or (escape + b"\x1b(B").decode(codec, "replace"):
            continue
        lengths[charset] = width
        candidates = map(bytes, itertools.product(range(0x20, 0x80), repeat=width))
        if charset in b"AF":
            escape, candidates = b"\x1b." + bytes([final]) + b"\x1bN", map(bytes, itertools.product(range(256)))
        yield from ((charset << 16 | key, text) for key, text in decodable(codec, candidates, escape))


def encoded_key(codec: str, text: str) -> int | None:
    encoded = text.encode(codec, "ignore")
    if not encoded or not codec.startswith("iso2022"):
        return int.from_bytes(encoded) if encoded else None
    body = encoded.removesuffix(b"\x1b(B").removesuffix(b"\x0f").replace(b"\x0e", b"")
    width = 2 if body[1] == ord("$") else 1
    return (body[-width - 1] | (WIDE if width == 2 else 0)) << 16 | int.from_bytes(body[-width:])


def survey(codec: str) -> tuple[Mapping, Mapping, Mapping]:
    lengths: Mapping = {}
    is_modal = codec.startswith("iso2022")
    decoding = dict(character_sets(codec, lengths) if is_modal else sequences(codec, b"", lengths))
    singles = range(0x80 if is_modal else 0, 0x10000 if codec == "gb18030" else 0x30000)
    codes = [*singles, *(code for code in decoding.values() if code >> 32)]
    encoding = {code: key for code in codes if (key := encoded_key(codec, unpack_text(code))) is not None}
    return lengths, decoding, encoding


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def column(numbers: list[int]) -> bytes:
    steps = ((second - first + 2**63) % 2**64 - 2**63 for first, second in itertools.pairwise([0, *numbers]))
    return b"".join(varint(step * 2 if step >= 0 else -step * 2 - 1) for step in steps)


def difference(wanted: Mapping, base: Mapping) -> bytes:
    keys = sorted(key for key in wanted.keys() | base.keys() if wanted.get(key) != base.get(key))
    return varint(len(keys)) + column(keys) + column([wanted.get(key, -1) + 1 for key in keys])


def main() -> None:
    surveys = {codec: survey(codec) for codec in PARENTS}
    for codec, parent in PARENTS.items():
        lengths, decoding, encoding = surveys[codec]
        base = surveys[parent] if parent else ({}, {}, {})
        added = {code: key for key, code in sorted(decoding.items()) if base[1].get(key) != code}
        data = difference(lengths, base[0]) + difference(decoding, base[1]) + difference(encoding, base[2] | added)
        (Path(__file__).parent / "src/tables" / f"{codec}.bin").write_bytes(zlib.compress(data, 9, wbits=-15))


if __name__ == "__main__":
    main()
