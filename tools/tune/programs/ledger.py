"""Parses a log of trades, keeps a tree of prices, and writes a report."""

from collections import Counter, defaultdict
from collections.abc import Iterator

GOODS = ["iron", "salt", "wool", "amber", "grain", "pepper", "timber"]
TOWNS = ["Ashford", "Brill", "Corve", "Dunmere", "Eastwick"]


class Trade:
    def __init__(self, line: str) -> None:
        day, town, good, amount, price = line.split(",")
        self.day = int(day)
        self.town = town.strip()
        self.good = good.strip().lower()
        self.amount = int(amount)
        self.price = float(price)

    def worth(self) -> float:
        return self.amount * self.price


class Branch:
    def __init__(self, price: float) -> None:
        self.price = price
        self.count = 1
        self.lower: Branch | None = None
        self.higher: Branch | None = None


def insert(branch: Branch | None, price: float) -> Branch:
    if branch is None:
        return Branch(price)
    if price < branch.price:
        branch.lower = insert(branch.lower, price)
    elif price > branch.price:
        branch.higher = insert(branch.higher, price)
    else:
        branch.count += 1
    return branch


def count_below(branch: Branch | None, limit: float) -> int:
    if not branch:
        return 0
    if branch.price >= limit:
        return count_below(branch.lower, limit)
    return branch.count + count_below(branch.lower, limit) + count_below(branch.higher, limit)


def log(count: int) -> Iterator[str]:
    for n in range(count):
        yield f"{n // 90}, {TOWNS[n * n % 5]}, {GOODS[n * 3 % 7].upper()}, {n * 13 % 50 + 1}, {n * 7919 % 997 / 10}"


def main() -> None:
    trades = [Trade(line) for line in log(90_000) if not line.startswith("#")]
    by_town: dict[str, list[Trade]] = defaultdict(list)
    volume: dict[str, int] = {}
    prices = None
    for trade in trades:
        by_town[trade.town].append(trade)
        volume[trade.good] = volume.get(trade.good, 0) + trade.amount
        prices = insert(prices, trade.price)
    for town, local in sorted(by_town.items()):
        by_day = {trade.day: trade for trade in local if trade.amount > 10}
        largest = max(local, key=lambda trade: trade.worth())
        cheap = sum(count_below(prices, by_day[day].price / 4) for day in by_day)
        favourite = Counter(trade.good for trade in local).most_common(1)[0][0]
        is_sound = all(trade.price >= 0 for trade in local)
        print(f"{town:<10}{sum(trade.worth() for trade in local):>14,.1f} {largest.day} {cheap} {favourite} {is_sound}")
    print(", ".join(f"{good}={amount}" for good, amount in sorted(volume.items())))


main()
