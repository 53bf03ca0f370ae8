"""Ints, big ints, floats, and the modules for numbers."""

import math
import random
from decimal import Decimal
from fractions import Fraction

from inputs import (
    count,
    floats,
    ints,
    on,
)


def big(size: int) -> int:
    return int(7 ** (size * 4) + 1)


def prices(size: int) -> list[Decimal]:
    return [Decimal(number) / 100 for number in ints(size)]


@on(ints)
def int_arithmetic(numbers: list[int]) -> object:
    return [(number * 3 + 1) // 2 % 1000 - abs(-number) for number in numbers]


@on(ints)
def bits(numbers: list[int]) -> object:
    return [(number << 3 ^ number >> 2).bit_count() + number.bit_length() for number in numbers]


@on(count)
def masked_64(size: int) -> object:
    state = 1
    for _ in range(size):
        state = (state * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF
    return state


@on(ints)
def int_text(numbers: list[int]) -> object:
    return [int(str(number)) for number in numbers]


@on(ints)
def divmod_and_pow(numbers: list[int]) -> object:
    return [(divmod(number, 60), pow(number, 5, 1009), math.gcd(number, 360)) for number in numbers]


@on(count, large=5_000)
def big_add(size: int) -> object:
    low, high = 0, 1
    for _ in range(size):
        low, high = high, low + high
    return hex(high)


@on(big)
def big_multiply(number: int) -> object:
    return (number * (number + 2)).bit_length()


@on(big, large=3_000)
def big_divide(number: int) -> object:
    return (number // ((number >> number.bit_length() // 2) + 1)).bit_length()


@on(big, large=1_000)
def big_text(number: int) -> object:
    return int(str(number)) == number


@on(count, large=300)
def big_modular_power(size: int) -> object:
    return [pow(base + 2, 2**127 - 3, 2**255 - 19) for base in range(size // 3)]


@on(floats)
def float_arithmetic(numbers: list[float]) -> object:
    return [number * number / 3.0 - number**0.5 + number % 2.0 for number in numbers]


@on(floats)
def float_text(numbers: list[float]) -> object:
    return [float(repr(number)) for number in numbers]


@on(floats)
def rounding(numbers: list[float]) -> object:
    return [(round(number), round(number, 2), int(number), math.floor(number)) for number in numbers]


@on(floats)
def math_functions(numbers: list[float]) -> object:
    return [math.sin(x) + math.sqrt(x) + math.log(x) + math.atan2(x, 2.0) for x in numbers]


@on(floats)
def distances(numbers: list[float]) -> object:
    return math.fsum([math.hypot(x, 3.0) + math.dist((x, 1.0), (2.0, x)) for x in numbers])


@on(floats)
def complex_numbers(numbers: list[float]) -> object:
    return [abs(complex(number, 1.0) * (0.5 + 2j) + 1) for number in numbers]


@on(count)
def random_numbers(size: int) -> object:
    source = random.Random(1)
    return [(source.random(), source.randint(1, 6), source.choice("abc")) for _ in range(size)]


@on(ints)
def shuffle(numbers: list[int]) -> object:
    deck = numbers.copy()
    random.Random(1).shuffle(deck)
    return deck


@on(prices)
def decimal_arithmetic(amounts: list[Decimal]) -> object:
    rate, cent = Decimal("1.0825"), Decimal("0.01")
    return sum((amount * rate).quantize(cent) - amount for amount in amounts)


@on(prices)
def decimal_divide(amounts: list[Decimal]) -> object:
    return [amount / 7 for amount in amounts if amount > 5]


@on(prices)
def decimal_text(amounts: list[Decimal]) -> object:
    return [f"{Decimal(str(amount)):,.2f}" for amount in amounts]


@on(ints, large=2_000)
def fractions(numbers: list[int]) -> object:
    return [Fraction(number, 360) + Fraction(1, 7) for number in numbers]
