"""Textbook work on lists of ints: sorting, primes, edit distance, routes, trees and random numbers."""

from collections.abc import Callable

MODULUS = 1_000_003
FAR = 1 << 30


class Dice:
    def __init__(self, state: int) -> None:
        self.state = state

    def roll(self, sides: int) -> int:
        state = self.state
        state ^= (state << 13) & 0xFFFFFFFF
        state ^= state >> 17
        self.state = state ^ (state << 5) & 0xFFFFFFFF
        return self.state % sides


def sort(items: list[int], low: int, high: int) -> None:
    if high - low < 8:
        for end in range(low + 1, high + 1):
            item, place = items[end], end
            while place > low and items[place - 1] > item:
                items[place] = items[place - 1]
                place -= 1
            items[place] = item
        return
    pivot, left, right = items[(low + high) // 2], low, high
    while left <= right:
        while items[left] < pivot:
            left += 1
        while items[right] > pivot:
            right -= 1
        if left <= right:
            items[left], items[right] = items[right], items[left]
            left += 1
            right -= 1
    sort(items, low, right)
    sort(items, left, high)


def primes(limit: int) -> list[int]:
    is_prime = [True] * limit
    for number in range(2, limit):
        if is_prime[number]:
            multiple = number * number
            while multiple < limit:
                is_prime[multiple] = False
                multiple += number
    return [number for number in range(2, limit) if is_prime[number]]


def power(base: int, exponent: int) -> int:
    result = 1
    while exponent:
        if exponent % 2 == 1:
            result = result * base % MODULUS
        base = (base * base) % MODULUS
        exponent //= 2
    return result


def edit_distance(one: str, other: str) -> int:
    above = list(range(len(other) + 1))
    for i in range(len(one)):
        row = [i + 1] * (len(other) + 1)
        for j in range(len(other)):
            row[j + 1] = above[j] if one[i] == other[j] else 1 + min(above[j], min(above[j + 1], row[j]))
        above = row
    return above[-1]


def shortest(costs: list[list[int]]) -> int:
    size = len(costs)
    for via in range(size):
        for start in range(size):
            for end in range(size):
                if costs[start][via] + costs[via][end] < costs[start][end]:
                    costs[start][end] = costs[start][via] + costs[via][end]
    return sum(costs[0][end] for end in range(size) if costs[0][end] != FAR)


def grouper(size: int) -> Callable[[int, int], int]:
    parents, sizes, groups = list(range(size)), [1] * size, size

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def join(one: int, other: int) -> int:
        nonlocal groups
        one, other = root(one), root(other)
        if one != other:
            parents[other] = one
            sizes[one] += sizes[other]
            groups -= 1
        return groups

    return join


class Branch:
    def __init__(self, key: int) -> None:
        self.key = key
        self.count = 1
        self.left: Branch | None = None
        self.right: Branch | None = None


def insert(branch: Branch | None, key: int) -> Branch:
    if branch is None:
        return Branch(key)
    if key < branch.key:
        branch.left = insert(branch.left, key)
    elif key > branch.key:
        branch.right = insert(branch.right, key)
    else:
        branch.count += 1
    return branch


def height(branch: Branch | None) -> int:
    return max(height(branch.left), height(branch.right)) + 1 if branch else 0


def ways(amount: int, coins: tuple[int, ...], first: int) -> int:
    if amount == 0:
        return 1
    if amount < 0 or first == len(coins):
        return 0
    return ways(amount - coins[first], coins, first) + ways(amount, coins, first + 1)


def main() -> None:
    dice = Dice(7)
    for _ in range(4):
        items = [dice.roll(5000) for _ in range(4000)]
        tree, join = None, grouper(5000)
        for item in items[:1500]:
            tree = insert(tree, item)
        groups = min(join(items[place], items[place - 1] // 2) for place in range(len(items)))
        sort(items, 0, len(items) - 1)
        words = ["".join("acgt"[dice.roll(4)] for _ in range(130)) for _ in range(2)]
        costs = [[dice.roll(50) if dice.roll(3) == 0 else FAR for _ in range(28)] for _ in range(28)]
        print(items[2000], groups, height(tree), edit_distance(*words), shortest(costs), ways(90, (25, 10, 5, 2), 0))
        print(sum(power(prime, prime - 1) for prime in primes(12_000)))


main()
