"""Units of several classes fight by state machines, with effects, events and scripts that wait."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

IDLE, CHASING, ATTACKING, FLEEING = range(4)
FIELD = 120


class Element(Enum):
    STEEL = 1
    FIRE = 2
    FROST = 3


@dataclass
class Hit:
    source: Unit
    amount: int
    element: Element = Element.STEEL


class Effect:
    def __init__(self, turns: int) -> None:
        self.turns = turns

    def tick(self, unit: Unit) -> None:
        self.turns -= 1

    def is_over(self) -> bool:
        return self.turns <= 0


class Burning(Effect):
    def tick(self, unit: Unit) -> None:
        super().tick(unit)
        unit.health -= 1


class Unit:
    reach = 2

    def __init__(self, game: Game, team: int) -> None:
        self.game = game
        self.team = team
        self.place = game.chance.randrange(FIELD)
        self.health = 100
        self.state = IDLE
        self.target: Unit | None = None
        self.effects: list[Effect] = []
        self.is_stunned = False
        self.script = self.behave()

    def is_alive(self) -> bool:
        return self.health > 0

    def is_enemy(self, other: Unit) -> bool:
        return other.team != self.team and other.is_alive()

    def distance_to(self, other: Unit) -> int:
        return abs(other.place - self.place)

    def set_state(self, state: int) -> None:
        self.state = state

    def nearest_enemy(self) -> Unit | None:
        nearest, least = None, FIELD
        for other in self.game.units:
            if other is not self and self.is_enemy(other) and self.distance_to(other) < least:
                nearest, least = other, self.distance_to(other)
        return nearest

    def wait(self, turns: int) -> Iterator[None]:
        for _ in range(turns):
            yield

    def behave(self) -> Iterator[None]:
        while True:
            target = self.target
            if target is None or not target.is_alive():
                self.target = self.nearest_enemy()
                self.set_state(CHASING)
            elif self.state == ATTACKING:
                target.suffer(self.strike())
                yield from self.wait(2)
                self.set_state(FLEEING if self.health < 15 else CHASING)
            elif self.state == FLEEING:
                self.place = max(0, min(FIELD - 1, self.place - 1))
                self.set_state(CHASING)
            elif self.distance_to(target) <= self.reach:
                self.set_state(ATTACKING)
            else:
                self.place += 1 if target.place > self.place else -1
            yield

    def strike(self) -> Hit:
        return Hit(self, 9)

    def suffer(self, hit: Hit) -> None:
        self.health -= hit.amount
        if hit.element is Element.FIRE:
            self.effects.append(Burning(4))
        self.is_stunned = hit.element == Element.FROST
        self.game.announce("hit" if self.is_alive() else "death", self, hit)

    def update(self) -> None:
        if self.effects:
            for effect in self.effects:
                effect.tick(self)
            self.effects = [effect for effect in self.effects if not effect.is_over()]
        if self.is_stunned:
            self.is_stunned = False
        else:
            next(self.script)


class Knight(Unit):
    def suffer(self, hit: Hit) -> None:
        hit.amount -= 3
        super().suffer(hit)


class Mage(Unit):
    reach = 14

    def strike(self) -> Hit:
        return Hit(self, 6, element=Element.FIRE if self.game.turn & 1 else Element.FROST)


class Archer(Unit):
    reach = 20


class Game:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.turn = 0
        self.listeners: dict[str, list[Callable[[Unit, Hit], None]]] = {}
        self.units: list[Unit] = [kind(self, team) for kind in (Unit, Knight, Mage, Archer) * 5 for team in (0, 1)]

    def announce(self, event: str, unit: Unit, hit: Hit) -> None:
        for listener in self.listeners.get(event, ()):
            listener(unit, hit)

    def play(self) -> None:
        while any(unit.team != self.units[0].team for unit in self.units) and self.turn < 500:
            self.turn += 1
            for unit in self.units:
                unit.update()
            self.units = [unit for unit in self.units if unit.is_alive()]


def main() -> None:
    damage = {"melee": 0, "ranged": 0}

    def record(_unit: Unit, hit: Hit) -> None:
        damage["ranged" if isinstance(hit.source, Archer) or hit.source.reach > 5 else "melee"] += hit.amount

    for seed in range(250):
        game = Game(seed)
        game.listeners["hit"] = game.listeners["death"] = [record]
        game.play()
    print(damage)


main()
