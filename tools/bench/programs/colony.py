"""A colony's economy as a queue of events: workshops craft by recipes, and trade through order books."""

import heapq
import itertools
import random
from collections import Counter, deque
from collections.abc import Callable
from functools import partial

RECIPES: dict[str, dict[str, int]] = {
    "wood": {},
    "ore": {},
    "grain": {},
    "coal": {"wood": 2},
    "iron": {"ore": 2, "coal": 1},
    "bread": {"grain": 2, "wood": 1},
    "tools": {"iron": 1, "wood": 1, "bread": 1},
}


class Shortage(Exception):
    def __init__(self, good: str) -> None:
        super().__init__(f"no {good} for sale")
        self.good = good


class Clock:
    def __init__(self) -> None:
        self.now, self.order = 0.0, itertools.count()
        self.events: list[tuple[float, int, Callable[[], None]]] = []

    def after(self, delay: float, action: Callable[[], None]) -> None:
        heapq.heappush(self.events, (self.now + delay, next(self.order), action))

    def run(self, until: float) -> None:
        while self.events[0][0] < until:
            self.now, _, action = heapq.heappop(self.events)
            action()


class Market:
    def __init__(self) -> None:
        self.offers: dict[str, list[tuple[float, int]]] = {good: [] for good in RECIPES}
        self.recent = {good: deque([1.0], maxlen=12) for good in RECIPES}
        self.shortages = Counter[str]()

    def price(self, good: str) -> float:
        return sum(self.recent[good]) / len(self.recent[good])

    def buy(self, good: str) -> tuple[float, int]:
        if not self.offers[good]:
            raise Shortage(good)
        price, seller = heapq.heappop(self.offers[good])
        self.recent[good].append(price)
        return price, seller


class Workshop:
    def __init__(self, number: int) -> None:
        self.number, self.money, self.stock = number, 100.0, Counter[str]()
        self.product = dice.choice(list(RECIPES))

    def gather(self) -> None:
        for good, needed in RECIPES[self.product].items():
            while self.stock[good] < needed:
                price, seller = market.buy(good)
                self.money -= price
                workshops[seller].money += price
                self.stock[good] += 1

    def start(self) -> None:
        if len(market.offers[self.product]) > 40:
            self.product = min(RECIPES, key=lambda good: (len(market.offers[good]), good))
        try:
            self.gather()
        except Shortage as shortage:
            market.shortages[shortage.good] += 1
            if dice.random() < 0.2:
                self.product = shortage.good
            clock.after(2.0, self.start)
        else:
            self.stock.subtract(RECIPES[self.product])
            clock.after(dice.uniform(1.0, 4.0), partial(self.finish, self.product))

    def finish(self, good: str) -> None:
        cost = 1.0 + sum(market.price(part) * amount for part, amount in RECIPES[good].items())
        heapq.heappush(market.offers[good], (round(cost * dice.uniform(1.0, 1.2), 2), self.number))
        self.start()


def export() -> None:
    while market.offers["tools"]:
        price, seller = market.buy("tools")
        workshops[seller].money += price
    clock.after(5.0, export)


dice, clock, market = random.Random(2), Clock(), Market()
workshops = [Workshop(number) for number in range(120)]
for action in [export, *(workshop.start for workshop in workshops)]:
    clock.after(dice.random(), action)
for year in range(1, 11):
    clock.run(year * 900)
    prices = " ".join(f"{good} {market.price(good):.2f}" for good in RECIPES)
    print(year, prices, market.shortages.most_common(1), round(max(workshop.money for workshop in workshops)))
