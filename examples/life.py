"""Conway's Game of Life: a glider crosses a small board that wraps around."""

from collections import Counter

type Cell = tuple[int, int]
SIZE = 8


def step(cells: set[Cell]) -> set[Cell]:
    offsets = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
    neighbours = Counter(((x + dx) % SIZE, (y + dy) % SIZE) for x, y in cells for dx, dy in offsets)
    return {cell for cell, count in neighbours.items() if count == 3 or (count == 2 and cell in cells)}


def draw(cells: set[Cell]) -> list[str]:
    return ["".join("#" if (x, y) in cells else "." for x in range(SIZE)) for y in range(SIZE)]


glider = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
frames = []
for generation in range(21):
    if generation % 4 == 0:
        frames.append(draw(glider))
    glider = step(glider)
for rows in zip(*frames, strict=True):
    print("  ".join(rows))
