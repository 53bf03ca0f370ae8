"""Image tools: filters, dithering, a flood fill, run lengths and checksums, on rows of pixels."""

WIDTH, HEIGHT = 96, 64
SHARPEN = ((0, -1, 0), (-1, 5, -1), (0, -1, 0))


class Image:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.pixels = [0] * (width * height)

    def get(self, x: int, y: int) -> int:
        if x < 0 or y < 0 or x >= self.width or y >= self.height:
            return 0
        return self.pixels[y * self.width + x]

    def put(self, x: int, y: int, colour: int) -> None:
        self.pixels[x + y * self.width] = colour

    def line(self, x: int, y: int, end_x: int, end_y: int, colour: int) -> None:
        across, down = abs(end_x - x), -abs(end_y - y)
        step_x = 1 if x < end_x else -1
        step_y = 1 if y < end_y else -1
        error = across + down
        while x != end_x or y != end_y:
            self.put(x, y, colour)
            twice = 2 * error
            if twice >= down:
                error += down
                x += step_x
            if twice <= across:
                error += across
                y += step_y

    def flood(self, start: int, colour: int) -> int:
        old, waiting, filled = self.pixels[start], [start], 0
        while waiting:
            place = waiting.pop()
            if self.pixels[place] != old:
                continue
            self.pixels[place] = colour
            filled += 1
            if place % self.width > 0:
                waiting.append(place - 1)
            if (place + 1) % self.width:
                waiting.append(place + 1)
            if place >= self.width:
                waiting.append(place - self.width)
            if place + self.width < len(self.pixels):
                waiting.append(place + self.width)
        return filled


def grey(image: Image) -> list[list[int]]:
    rows = []
    for y in range(image.height):
        row = []
        for x in range(image.width):
            colour = image.get(x, y)
            red, green, blue = (colour >> 16) & 255, (colour >> 8) & 255, colour & 255
            row.append((red * 77 + green * 150 + blue * 29) >> 8)
        rows.append(row)
    return rows


def convolve(rows: list[list[int]]) -> list[list[int]]:
    result = [row[:] for row in rows]
    for y in range(1, HEIGHT - 1):
        for x in range(1, WIDTH - 1):
            total = 0
            for j in range(3):
                for i in range(3):
                    total += rows[y + j - 1][x + i - 1] * SHARPEN[j][i]
            result[y][x] = max(0, min(255, total))
    return result


def dither(rows: list[list[int]]) -> bytearray:
    bits = bytearray(WIDTH * HEIGHT // 8)
    for y in range(HEIGHT - 1):
        row, below = rows[y], rows[y + 1]
        for x in range(1, WIDTH - 1):
            error = row[x]
            if error > 127:
                error -= 255
                bits[(y * WIDTH + x) >> 3] |= 1 << (x & 7)
            row[x + 1] += error * 7 // 16
            below[x - 1] += error * 3 // 16
            below[x] += error * 5 // 16
            below[x + 1] += error // 16
    return bits


def run_lengths(data: bytes) -> bytearray:
    packed, start = bytearray(), 0
    while start < len(data):
        end = start + 1
        while end < len(data) and data[end] == data[start] and end - start < 255:
            end += 1
        packed.append(end - start)
        packed.append(data[start])
        start = end
    return packed


def checksum_table() -> list[int]:
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ 0xEDB88320 if value & 1 else value >> 1
        table.append(value)
    return table


TABLE = checksum_table()


def checksums(data: bytes) -> tuple[int, int, int]:
    cyclic, low, high = 0xFFFFFFFF, 1, 0
    counts = [0] * 256
    for byte in data:
        cyclic = TABLE[(cyclic ^ byte) & 0xFF] ^ (cyclic >> 8)
        low = (low + byte) % 65521
        high = (high + low) % 65521
        counts[byte] += 1
    return cyclic, high << 16 | low, max(counts)


def main() -> None:
    for frame in range(12):
        image = Image(WIDTH, HEIGHT)
        for spoke in range(40):
            image.line(spoke * 2, 0, (spoke * 37 + frame) % WIDTH, HEIGHT - 1, 0x402010 + spoke * 0x030405)
        filled = image.flood(WIDTH * HEIGHT - 1, 0x808080)
        rows = convolve(grey(image))
        flat = bytes(value for row in rows for value in row)
        print(filled, checksums(flat), checksums(bytes(run_lengths(flat) + dither(rows))))


main()
