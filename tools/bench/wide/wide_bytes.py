"""Binary data: bytes, buffers, arrays, packing, encodings, digests and compression."""

import array
import base64
import hashlib
import struct
import zlib

from inputs import (
    blob,
    floats,
    ints,
    on,
)


@on(blob, large=2_000)
def iterate(data: bytes) -> object:
    check = 0
    for byte in data:
        check = (check * 31 + byte) & 0xFFFF
    return check


@on(blob)
def split(data: bytes) -> object:
    return b";".join([line.strip().replace(b"ok", b"no") for line in data.split(b"\n")])


@on(ints)
def bytearrays(numbers: list[int]) -> object:
    buffer = bytearray()
    for number in numbers:
        buffer.append(number & 255)
        buffer += b"ab"
        buffer[-2] = 7
    return bytes(buffer)


@on(blob)
def memoryviews(data: bytes) -> object:
    view = memoryview(data)
    return [bytes(view[start : start + 8]) for start in range(0, len(data), 32)]


@on(blob)
def hexadecimal(data: bytes) -> object:
    return bytes.fromhex(data.hex())


@on(ints)
def int_bytes(numbers: list[int]) -> object:
    return [int.from_bytes(number.to_bytes(4, "little"), "big") for number in numbers]


@on(floats)
def arrays(numbers: list[float]) -> object:
    values = array.array("d", numbers)
    for index in range(len(values)):
        values[index] *= 0.5
    return values.tobytes()


@on(ints)
def struct_pack(numbers: list[int]) -> object:
    return [struct.pack("<IHd", number, number & 255, 0.5) for number in numbers]


@on(blob)
def struct_unpack(data: bytes) -> object:
    header = struct.Struct("<IHhq")
    return [header.unpack_from(data, start) for start in range(0, len(data) - 16, 32)]


@on(blob)
def base_64(data: bytes) -> object:
    return base64.b64decode(base64.b64encode(data))


@on(blob)
def digests(data: bytes) -> object:
    return hashlib.sha256(data).hexdigest(), hashlib.md5(data).hexdigest(), zlib.crc32(data)


@on(blob, large=3_000)
def deflate(data: bytes) -> object:
    return zlib.decompress(zlib.compress(data))
