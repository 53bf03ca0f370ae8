"""Makes terrain from hashed noise, erodes it, and draws it by casting rays."""

import math

SIZE = 96


def scramble(x: int, y: int, seed: int) -> int:
    value = (x * 374761393 + y * 668265263 + seed * 1442695) & 0xFFFFFFFF
    value = ((value ^ (value >> 13)) * 1274126177) & 0xFFFFFFFF
    return value ^ (value >> 16)


def blend(low: float, high: float, share: float) -> float:
    return low + (high - low) * share


def noise(x: float, y: float, seed: int) -> float:
    left, top = int(x), int(y)
    u, v = x - left, y - top
    u = u * u * (3 - 2 * u)
    v = v * v * (3 - 2 * v)
    upper = blend(scramble(left, top, seed) % 1024, scramble(left + 1, top, seed) % 1024, u)
    lower = blend(scramble(left, top + 1, seed) % 1024, scramble(left + 1, top + 1, seed) % 1024, u)
    return blend(upper, lower, v) / 1024.0


class Grid:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.cells = [0.0] * (width * height)

    def __getitem__(self, place: tuple[int, int]) -> float:
        x, y = place
        return self.cells[y % self.height * self.width + x % self.width]

    def __setitem__(self, place: tuple[int, int], value: float) -> None:
        x, y = place
        self.cells[y * self.width + x] = value


def erode(land: Grid) -> None:
    cells, width = land.cells, land.width
    for y in range(1, land.height - 1):
        for index in range(y * width + 1, (y + 1) * width - 1):
            around = (cells[index - 1] + cells[index + 1] + cells[index - width] + cells[index + width]) * 0.25
            if cells[index] > around:
                cells[index] -= 0.3 * (cells[index] - around)


def draw(land: Grid, heading: float, screen: bytearray) -> None:
    for column in range(64):
        angle = heading + (column - 32) / 64
        step_x, step_y = math.cos(angle), math.sin(angle)
        x = y = SIZE * 4.0
        horizon, depth = 0, 1.0
        while depth < 70.0 and horizon < 48:
            x += step_x
            y += step_y
            top = min(48, int((land[int(x), int(y)] - 30.0) / depth * 12 + 30))
            while horizon < top:
                screen[horizon * 64 + column] = 255 - int(depth) * 3
                horizon += 1
            depth += 1.0


def main() -> None:
    land = Grid(SIZE, SIZE)
    for y in range(SIZE):
        for x in range(SIZE):
            height, scale = 0.0, 1.0
            for octave in range(6):
                height += noise(x * scale / 24, y * scale / 24, octave) / scale
                scale *= 2.0
            land[x, y] = height * 20
    for _ in range(40):
        erode(land)
    screen, brightness = bytearray(64 * 48), 0
    for frame in range(60):
        draw(land, frame / 10, screen)
        brightness += sum(screen)
    print(brightness)


main()
