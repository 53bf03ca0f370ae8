"""A platform game as entities, components and systems: gravity, tiles, patrols, pickups and an event bus."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

COLUMNS, ROWS, STEP = 200, 24, 1 / 30


@dataclass
class Body:
    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    is_grounded: bool = False


@dataclass
class Walker:
    speed: float
    jumps: bool


@dataclass
class Purse:
    coins: int = 0


class Coin:
    pass


class World:
    def __init__(self) -> None:
        self.stores: dict[type, dict[int, Any]] = defaultdict(dict)
        self.listeners: dict[str, list[Callable[..., None]]] = defaultdict(list)
        self.next_id = 0

    def spawn(self, *components: object) -> None:
        self.next_id += 1
        for component in components:
            self.stores[type(component)][self.next_id] = component

    def remove(self, entity: int) -> None:
        for store in self.stores.values():
            store.pop(entity, None)

    def having(self, first: type, *others: type) -> Iterator[tuple[Any, ...]]:
        stores = [self.stores[kind] for kind in others]
        for entity, component in list(self.stores[first].items()):
            if all(entity in store for store in stores):
                yield entity, component, *(store[entity] for store in stores)

    def emit(self, event: str, **details: object) -> None:
        for listener in self.listeners[event]:
            listener(**details)


def is_solid(x: float, y: float) -> bool:
    return not 1 <= x < COLUMNS - 1 or y < 1 or (int(x), int(y)) in tiles


def walk() -> None:
    for entity, walker, body in world.having(Walker, Body):
        if body.is_grounded and is_solid(body.x + (0.6 if walker.speed > 0 else -0.6), body.y):
            if walker.jumps and dice.random() < 0.8:
                body.vy = 13.0
                world.emit("jump", entity=entity)
            else:
                walker.speed = -walker.speed
        body.vx += (walker.speed - body.vx) * 0.2


def move() -> None:
    for _, body in world.having(Body):
        body.vy = max(body.vy - 30 * STEP, -20.0)
        if not is_solid(body.x + body.vx * STEP, body.y):
            body.x += body.vx * STEP
        is_blocked = is_solid(body.x, body.y + body.vy * STEP)
        body.is_grounded = is_blocked and body.vy < 0
        if is_blocked:
            body.vy = 0.0
        else:
            body.y += body.vy * STEP


def collect() -> None:
    coins = {(round(body.x), round(body.y)): entity for entity, _, body in world.having(Coin, Body)}
    for entity, purse, body in world.having(Purse, Body):
        if coin := coins.pop((round(body.x), round(body.y)), None):
            purse.coins += 1
            world.remove(coin)
            world.emit("coin", entity=entity)


def drop_coin(**_: object) -> None:
    world.spawn(Body(dice.uniform(2, COLUMNS - 2), ROWS), Coin())


dice, world, tally = random.Random(8), World(), Counter[str]()
tiles = {(x, y) for x in range(COLUMNS) for y in range(1, dice.choice([1, 1, 1, 2, 3]))}
world.listeners["jump"].append(lambda entity: tally.update(["jumps"]))
world.listeners["coin"] += [lambda entity: tally.update(["coins"]), drop_coin]
for number in range(60):
    world.spawn(Body(dice.uniform(2, COLUMNS - 2), ROWS), Walker(dice.uniform(-6, 6), number % 3 > 0), Purse())
    drop_coin()
for frame in range(1, 6001):
    for system in walk, move, collect:
        system()
    if frame % 500 == 0:
        print(frame, dict(tally), max(purse.coins for _, purse in world.having(Purse)))
