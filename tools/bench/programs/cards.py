"""Estimates the odds of poker hands by dealing them out against three other players."""

import random
from collections import Counter
from itertools import combinations
from typing import NamedTuple

RANKS = "23456789TJQKA"
KINDS = ["high card", "pair", "two pairs", "trips", "straight", "flush", "full house", "quads", "straight flush"]
SHAPES = {(2, 1, 1, 1): 1, (2, 2, 1): 2, (3, 1, 1): 3, (3, 2): 6, (4, 1): 7}


class Card(NamedTuple):
    rank: int
    suit: str

    def __str__(self) -> str:
        return RANKS[self.rank] + self.suit


DECK = [Card(rank, suit) for rank in range(13) for suit in "cdhs"]


def score(hand: tuple[Card, ...]) -> tuple[int, tuple[int, ...]]:
    groups = sorted(((count, rank) for rank, count in Counter(card.rank for card in hand).items()), reverse=True)
    shape, ranks = zip(*groups, strict=True)
    if shape in SHAPES:
        return SHAPES[shape], ranks
    if ranks == (12, 3, 2, 1, 0):
        ranks = (3, 2, 1, 0, -1)
    is_straight = ranks[0] - ranks[-1] == 4
    if len({card.suit for card in hand}) == 1:
        return (8 if is_straight else 5), ranks
    return (4 if is_straight else 0), ranks


def best(cards: list[Card]) -> tuple[int, tuple[int, ...]]:
    return max(map(score, combinations(cards, 5)))


def main() -> None:
    dice = random.Random(11)
    for written in ["As Ad", "Kh Qh", "7c 2d", "9s 8s", "5c 5h", "Ac Jd"]:
        mine = [Card(RANKS.index(rank), suit) for rank, suit in map(tuple, written.split())]
        rest = [card for card in DECK if card not in mine]
        share, deals, made = 0.0, 1000, Counter[str]()
        for _ in range(deals):
            dealt = dice.sample(rest, 11)
            board, others = dealt[:5], [dealt[start : start + 2] for start in range(5, 11, 2)]
            scores = [best(hole + board) for hole in [mine, *others]]
            made[KINDS[scores[0][0]]] += 1
            if scores[0] == max(scores):
                share += 1 / scores.count(scores[0])
        usual = ", ".join(f"{kind} {count / deals:.0%}" for kind, count in made.most_common(3))
        print(*mine, f"wins {share / deals:.1%}: {usual}")


main()
