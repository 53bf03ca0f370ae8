"""What the embedding benchmark runs on both Pythons."""

from collections.abc import Callable

import host  # type: ignore[import-not-found]

REPLACED = 500


def add_in_script(first: float, second: float) -> float:
    return first + second


def call_repeatedly(add: Callable[[float, float], float], count: int) -> None:
    total = 0.0
    for _ in range(count):
        total = add(total, 0.5)
    assert total == count / 2


def call_host(count: int) -> None:
    call_repeatedly(host.add, count)


def call_host_numbers(count: int) -> None:
    call_repeatedly(host.add_numbers, count)


class Entity:
    def __init__(self, number: int) -> None:
        self.me = self
        self.items = [number]


entities: list[Entity] = []


def populate(count: int) -> None:
    import gc

    entities.extend(map(Entity, range(count)))
    gc.collect()


def replace(frame: int) -> None:
    for number in range(frame * REPLACED, (frame + 1) * REPLACED):
        entities[number * 7919 % len(entities)] = Entity(number)
