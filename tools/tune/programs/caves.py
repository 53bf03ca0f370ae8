"""Grows caves on a grid, then finds regions, paths and what can be seen."""

import heapq
import random
from collections import deque

type Cell = tuple[int, int]
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Map:
    def __init__(self, width: int, height: int, seed: int) -> None:
        chance = random.Random(seed)
        self.width = width
        self.height = height
        self.walls = [[chance.random() < 0.43 for _ in range(width)] for _ in range(height)]

    def is_wall(self, x: int, y: int) -> bool:
        if x < 0 or y < 0 or x >= self.width or y >= self.height:
            return True
        return self.walls[y][x]

    def smooth(self) -> None:
        grown = [row[:] for row in self.walls]
        for y in range(1, self.height - 1):
            for x in range(1, self.width - 1):
                count = 0
                for dy in (-1, 0, 1):
                    for dx in (-1, 0, 1):
                        if self.walls[y + dy][x + dx]:
                            count += 1
                grown[y][x] = count >= 5
        self.walls = grown

    def region(self, start: Cell) -> set[Cell]:
        seen, waiting = {start}, deque([start])
        while waiting:
            x, y = waiting.popleft()
            for dx, dy in STEPS:
                cell = (x + dx, y + dy)
                if cell not in seen and not self.is_wall(x + dx, y + dy):
                    seen.add(cell)
                    waiting.append(cell)
        return seen

    def distance(self, start: Cell, goal: Cell) -> int:
        best, frontier = {start: 0}, [(0, start)]
        while frontier:
            _, here = heapq.heappop(frontier)
            if here == goal:
                break
            for dx, dy in STEPS:
                x, y, cost = here[0] + dx, here[1] + dy, best[here] + 1
                if not self.is_wall(x, y) and cost < best.get((x, y), 1 << 30):
                    best[x, y] = cost
                    heapq.heappush(frontier, (cost + abs(goal[0] - x) + abs(goal[1] - y), (x, y)))
        return best[goal]

    def sees(self, x: int, y: int, to_x: int, to_y: int) -> bool:
        dx, dy = abs(to_x - x), -abs(to_y - y)
        step_x, step_y, error = 1 if x < to_x else -1, 1 if y < to_y else -1, dx + dy
        while x != to_x or y != to_y:
            if self.walls[y][x]:
                return False
            twice = 2 * error
            if twice >= dy:
                error += dy
                x += step_x
            if twice <= dx:
                error += dx
                y += step_y
        return True


def main() -> None:
    walked = visible = 0
    for seed in range(8):
        cave = Map(80, 50, seed)
        for _ in range(4):
            cave.smooth()
        floor = {(x, y) for y, row in enumerate(cave.walls) for x, wall in enumerate(row) if not wall}
        regions = []
        while floor:
            regions.append(cave.region(min(floor)))
            floor -= regions[-1]
        largest = max(regions, key=len)
        cells = sorted(largest)
        for start, goal in zip(cells[::150], cells[::-170], strict=False):
            walked += cave.distance(start, goal)
            visible += sum(cave.sees(start[0], start[1], x, y) for x, y in cells[::3])
    print(walked, visible)


main()
