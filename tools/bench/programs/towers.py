"""A tower defence game: waves of creeps walk a road, and towers pick targets, fire and are upgraded."""

import math
import random
from dataclasses import dataclass, field
from enum import Enum, auto

ROAD = [(0.0, 5.0), (30.0, 5.0), (30.0, 20.0), (5.0, 20.0), (5.0, 35.0), (45.0, 35.0), (45.0, 10.0), (60.0, 10.0)]
TICK = 0.05


class Damage(Enum):
    ARROW = auto()
    FIRE = auto()
    FROST = auto()


@dataclass
class Creep:
    health: float
    speed: float
    resists: dict[Damage, float]
    x: float = ROAD[0][0]
    y: float = ROAD[0][1]
    waypoint: int = 1
    walked: float = 0.0
    chilled: float = 0.0

    @property
    def is_alive(self) -> bool:
        return self.health > 0 and self.waypoint < len(ROAD)

    def walk(self) -> None:
        step = self.speed * TICK * (0.5 if self.chilled > 0 else 1.0)
        self.chilled = max(0.0, self.chilled - TICK)
        goal_x, goal_y = ROAD[self.waypoint]
        distance = math.hypot(goal_x - self.x, goal_y - self.y)
        if distance <= step:
            self.x, self.y = goal_x, goal_y
            self.waypoint += 1
        else:
            self.x += (goal_x - self.x) / distance * step
            self.y += (goal_y - self.y) / distance * step
        self.walked += step

    def hurt(self, amount: float, kind: Damage) -> None:
        self.health -= amount * (1.0 - self.resists.get(kind, 0.0))


@dataclass
class Tower:
    x: float
    y: float
    level: int = 1
    cooldown: float = 0.0
    hits: list[int] = field(default_factory=list)

    def reaches(self, creep: Creep) -> bool:
        return (creep.x - self.x) ** 2 + (creep.y - self.y) ** 2 <= (7 + self.level * 0.2) ** 2

    def update(self, creeps: list[Creep]) -> None:
        self.cooldown -= TICK
        if self.cooldown <= 0 and (near := [creep for creep in creeps if self.reaches(creep)]):
            self.cooldown = self.fire(near)
            self.hits.append(len(near))

    def fire(self, near: list[Creep]) -> float:
        """Returns the time until the next shot."""
        max(near, key=lambda creep: creep.walked).hurt(6.0 * self.level, Damage.ARROW)
        return 0.4


class Cannon(Tower):
    def fire(self, near: list[Creep]) -> float:
        for rank, creep in enumerate(sorted(near, key=lambda creep: -creep.health)[:4]):
            creep.hurt(9.0 * self.level / (rank + 1), Damage.FIRE)
        return 1.2


class Freezer(Tower):
    def fire(self, near: list[Creep]) -> float:
        for creep in near:
            creep.chilled = 0.8
            creep.hurt(0.5 * self.level, Damage.FROST)
        return 1.5


def play_wave(wave: int, towers: list[Tower], dice: random.Random) -> tuple[int, int]:
    kinds = list(Damage)
    waiting = [Creep(90 + wave * 22, dice.uniform(3, 6), {dice.choice(kinds): 0.6}) for _ in range(30 + wave)]
    creeps: list[Creep] = []
    killed = escaped = tick = 0
    while waiting or creeps:
        if waiting and tick % 8 == 0:
            creeps.append(waiting.pop())
        for creep in creeps:
            creep.walk()
        for tower in towers:
            tower.update(creeps)
        if not all(creep.is_alive for creep in creeps):
            killed += sum(creep.health <= 0 for creep in creeps)
            escaped += sum(creep.health > 0 and not creep.is_alive for creep in creeps)
            creeps = [creep for creep in creeps if creep.is_alive]
        tick += 1
    return killed, escaped


def main() -> None:
    dice, gold = random.Random(7), 300
    towers: list[Tower] = []
    for wave in range(1, 21):
        while gold >= 50:
            gold -= 50
            if len(towers) < 20:
                x, y = dice.choice(ROAD)
                towers.append(dice.choice([Tower, Tower, Cannon, Freezer])(x + dice.uniform(-4, 4), y + 3))
            else:
                min(towers, key=lambda tower: tower.level).level += 1
        killed, escaped = play_wave(wave, towers, dice)
        gold += 60 + killed * 2
        print(f"wave {wave:2}: {killed} killed, {escaped} escaped, {sum(len(tower.hits) for tower in towers)} shots")


main()
