"""Packs and unpacks saved games: run lengths, bit fields, checksums and a stream cipher."""

from collections.abc import Iterator


def checksum_table() -> list[int]:
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ 0xEDB88320 if value & 1 else value >> 1
        table.append(value)
    return table


TABLE = checksum_table()


def checksum(data: bytes) -> int:
    value = 0xFFFFFFFF
    for byte in data:
        value = TABLE[(value ^ byte) & 0xFF] ^ (value >> 8)
    return value


class Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.bits = 0
        self.count = 0

    def put(self, value: int, width: int) -> None:
        self.bits |= value << self.count
        self.count += width
        while self.count >= 8:
            self.data.append(self.bits & 255)
            self.bits >>= 8
            self.count -= 8


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0

    def get(self, width: int) -> int:
        index = self.offset >> 3
        value = (self.data[index] | self.data[index + 1] << 8) >> (self.offset & 7)
        self.offset += width
        return value & ((1 << width) - 1)


def runs(tiles: list[int]) -> Iterator[tuple[int, int]]:
    start = 0
    for index in range(1, len(tiles) + 1):
        if index == len(tiles) or tiles[index] != tiles[start] or index - start == 31:
            yield tiles[start], index - start
            start = index


def encipher(data: bytes, key: bytes) -> bytes:
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, i, j = [], 0, 0
    for byte in data:
        i = (i + 1) & 255
        j = (j + state[i]) & 255
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) & 255])
    return bytes(out)


def main() -> None:
    seed, total = 1, 0
    for _ in range(60):
        tiles: list[int] = []
        while len(tiles) < 12000:
            seed = (seed * 1103515245 + 12345) % 2147483648
            tiles += [seed >> 16 & 15] * (1 + (seed >> 8) % 6)
        writer = Writer()
        for tile, length in runs(tiles):
            writer.put(tile, 4)
            writer.put(length, 5)
        writer.put(0, 24)
        sealed = encipher(bytes(writer.data), b"slot one")
        total ^= checksum(sealed)
        reader = Reader(encipher(sealed, b"slot one"))
        loaded: list[int] = []
        while len(loaded) < len(tiles):
            loaded.extend([reader.get(4)] * reader.get(5))
        assert loaded == tiles
    print(total)


main()
