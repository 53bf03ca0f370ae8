"""Numbers give the same results on each side of 63, 64 and 128 bits."""

import math
import operator

edges = [
    sign * (2**bits + step)
    for bits in (0, 31, 53, 62, 63, 64, 127, 128, 200)
    for step in (-1, 0, 1)
    for sign in (1, -1)
]
for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor", "lt"):
    function = getattr(operator, name)
    print(name, hash(tuple(function(a, b) for a in edges for b in edges if b)))
print(
    hash(
        tuple(
            (a << n, a >> n, a ** (n % 5), pow(a, n, 2**64 - 59), pow(a, n, -(2**80)))
            for a in edges
            for n in (0, 1, 62, 64, 127)
        )
    )
)
print(
    hash(
        tuple(
            (round(a, -3), a == float(a), a < float(a), math.isqrt(abs(a)), math.gcd(a**3, 6**300 - 1)) for a in edges
        )
    )
)
print(
    all(int.from_bytes(a.to_bytes(26, signed=True), signed=True) == a == int(hex(a), 0) == int(str(a)) for a in edges)
)
print(divmod(-7.5, 2), 2**-2, (-8) ** (1 / 3), round(2.675, 2), round(25, -1), (0.1).as_integer_ratio())
print(sum([0.1] * 10), math.fsum([1e100, 1.0, -1e100]), math.hypot(3, 4), math.gamma(0.5), math.comb(200, 100))
print((1 + 2j) / (3 - 4j), 1 - 0j, complex("inf") * 1j, list(range(2**64, 2**64 + 9)[::-4]))

for source in ("1 << 2**100", "1 // 0", "2.0**9999", "0**-1", "(256).to_bytes(1)", "math.sqrt(-1)", "[0] * 2**62"):
    try:
        eval(source)
    except (ArithmeticError, MemoryError, ValueError) as error:
        print(repr(error))
