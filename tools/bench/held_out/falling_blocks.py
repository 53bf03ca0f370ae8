"""A bot plays a game of falling blocks: it tries every placement of each piece, and scores the boards."""

import random
from collections.abc import Iterator
from itertools import pairwise

WIDTH, HEIGHT = 10, 20
DRAWINGS = {"I": "####", "O": "##/##", "T": "###/.#.", "S": ".##/##.", "Z": "##./.##", "J": "#../###", "L": "..#/###"}

Shape = tuple[tuple[int, int], ...]


def rotations(drawing: str) -> list[Shape]:
    cells = [(x, y) for y, row in enumerate(drawing.split("/")) for x, mark in enumerate(row) if mark == "#"]
    shapes = set()
    for _ in range(4):
        cells = [(-y, x) for x, y in cells]
        left, bottom = min(x for x, _ in cells), min(y for _, y in cells)
        shapes.add(tuple(sorted((x - left, y - bottom) for x, y in cells)))
    return sorted(shapes)


PIECES = {name: rotations(drawing) for name, drawing in DRAWINGS.items()}


class Board:
    def __init__(self, rows: list[list[str]], cleared: int = 0) -> None:
        self.rows, self.cleared = rows, cleared

    def heights(self) -> list[int]:
        heights = [0] * WIDTH
        for y, row in enumerate(self.rows, 1):
            for x, cell in enumerate(row):
                if cell != " ":
                    heights[x] = y
        return heights

    def placements(self, name: str) -> Iterator["Board"]:  # noqa: UP037
        heights = self.heights()
        for shape in PIECES[name]:
            for left in range(WIDTH - max(x for x, _ in shape)):
                floor = max(heights[left + x] - y for x, y in shape)
                rows = [row[:] for row in self.rows]
                for x, y in shape:
                    while len(rows) <= floor + y:
                        rows.append([" "] * WIDTH)
                    rows[floor + y][left + x] = name
                kept = [row for row in rows if " " in row]
                yield Board(kept, len(rows) - len(kept))

    def worth(self) -> float:
        heights = self.heights()
        holes = sum(heights) - sum(WIDTH - row.count(" ") for row in self.rows)
        bumps = sum(abs(left - right) for left, right in pairwise(heights))
        return 0.76 * self.cleared - 0.51 * sum(heights) - 0.36 * holes - 0.18 * bumps


def bag(dice: random.Random) -> Iterator[str]:
    while True:
        names = list(PIECES)
        dice.shuffle(names)
        yield from names


def main() -> None:
    board, score, games = Board([]), 0, 1
    for turn, name in zip(range(1, 10_001), bag(random.Random(4)), strict=False):
        board = max(board.placements(name), key=Board.worth)
        score += (0, 40, 100, 300, 1200)[board.cleared]
        if len(board.rows) > HEIGHT:
            board, games = Board([]), games + 1
        if turn % 1000 == 0:
            print(f"piece {turn}: game {games}, score {score}", *("".join(row) for row in board.rows[:3]), sep="|")


main()
