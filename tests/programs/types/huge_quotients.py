"""Quotients, roots and modular powers that are large enough to be made in steps."""

import math

PRIME = 2**61 - 1

long, middle, short = (1 << 2_400_003) // 7, (1 << 2_150_001) // 11, (1 << 5000) // 13
exact = middle * short
for lhs, rhs in (long, middle), (-long, short), (long, -middle), (-exact, short), (1 - exact, -middle):
    quotient, remainder = divmod(lhs, rhs)
    print(quotient % PRIME, remainder % PRIME, (lhs // rhs, lhs % rhs) == (quotient, remainder))

root = (1 << 140_001) // 3
print([math.isqrt(root * root + excess) - root for excess in (-1, 0, 2 * root, 2 * root + 1)])

modulus = (1 << 20_000) // 17 | 1
print(pow(3, 7**300, modulus) % PRIME, pow(-short, 2**800, -modulus - 1) % PRIME, pow(2, -(5**350), modulus) % PRIME)
for base, modulus in (3, 1), (0, -1), (-7, 2**70), (2**80 + 1, -(3**50 + 2)), (6, 2**70), (0, 5):
    try:
        print(pow(base, -1, modulus))
    except ValueError as error:
        print(error)
for modulus in 10**9 + 7, 2**61 - 1, 2**63 - 25, 2**64 - 59, 2**127 - 1, 2**521 - 1:
    bases = [1, modulus - 1, *(pow(7, 99 + step, modulus) for step in range(300))]
    print(all(pow(base, -2, modulus) * base * base % modulus == 1 for base in bases), pow(-5, -1, modulus) % PRIME)
