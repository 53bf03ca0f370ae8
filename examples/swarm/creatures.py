"""The rules of the game. Change anything and save: the creatures that are swimming take it up at once."""

from collections.abc import Iterator
from math import cos, sin, sqrt
from random import random, uniform

from engine import HEIGHT, WIDTH, Sprite

FISH = 5000
SHARKS = 6
FRIGHT = 70.0


class Creature(Sprite):
    def __init__(self, size: float, color: int) -> None:
        super().__init__(random() * WIDTH, random() * HEIGHT, size, color)
        self.vx = self.vy = 0.0

    def swim(self, seconds: float, vx: float, vy: float) -> None:
        """Turn towards a velocity, and move."""
        self.vx += (vx - self.vx) * 4.0 * seconds
        self.vy += (vy - self.vy) * 4.0 * seconds
        self.x = (self.x + self.vx * seconds) % WIDTH
        self.y = (self.y + self.vy * seconds) % HEIGHT

    def touches(self, other: Sprite) -> bool:
        reach = (self.size + other.size) / 2
        return abs(self.x - other.x) < reach and abs(self.y - other.y) < reach


class Fish(Creature):
    def __init__(self) -> None:
        super().__init__(3.0, 0x3DDC97)
        self.speed = uniform(30.0, 70.0)

    def update(self, world: World, seconds: float) -> bool:
        """Follow the current, or flee. Say whether it was eaten."""
        dx, dy = self.x - world.player.x, self.y - world.player.y
        distance = sqrt(dx * dx + dy * dy) + 0.01
        if distance < FRIGHT:
            self.color = 0xF4F1BB
            self.swim(seconds, 2.0 * self.speed * dx / distance, 2.0 * self.speed * dy / distance)
            return self.touches(world.player)
        self.color = 0x3DDC97
        heading = 2.0 * sin(self.x / 130.0 + world.time / 3.0) + 2.0 * cos(self.y / 90.0)
        self.swim(seconds, self.speed * cos(heading), self.speed * sin(heading))
        return False


class Shark(Creature):
    def __init__(self, player: Sprite) -> None:
        super().__init__(18.0, 0xEF476F)
        self.plan = self.hunt(player)

    def hunt(self, player: Sprite) -> Iterator[tuple[float, float]]:
        """Yield a velocity for each frame: drift for a while, and then charge."""
        while True:
            drift = uniform(-60.0, 60.0), uniform(-60.0, 60.0)
            for _ in range(int(uniform(60, 240))):
                yield drift
            charge = player.x - self.x, player.y - self.y
            for _ in range(50):
                yield charge


class World:
    def __init__(self) -> None:
        self.time = 0.0
        self.score = 0
        self.player = Creature(16.0, 0xFFFFFF)
        self.fish: list[Fish] = []
        self.sharks = [Shark(self.player) for _ in range(SHARKS)]

    def update(self, seconds: float, mouse_x: float, mouse_y: float) -> int:
        """Play one frame, and return the score."""
        self.time += seconds
        player = self.player
        player.swim(seconds, 3.0 * (mouse_x - player.x), 3.0 * (mouse_y - player.y))
        self.fish += (Fish() for _ in range(FISH - len(self.fish)))
        for index, fish in enumerate(self.fish):
            if fish.update(self, seconds):
                fish.kill()
                self.fish[index] = Fish()
                self.score += 1
        for shark in self.sharks:
            shark.swim(seconds, *next(shark.plan))
            if shark.touches(player):
                self.score = 0
        player.size = 16.0 + sqrt(self.score)
        return self.score
