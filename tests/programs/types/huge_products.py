"""Products that are large enough to be made in steps."""

PRIME = 2**61 - 1

long, other, short = (1 << 2_500_003) // 7, (1 << 2_200_001) // 11, (1 << 5000) // 13
for lhs, rhs in (long, other), (-other, long), (long, -short), (-long, -long):
    product = lhs * rhs
    print(product.bit_length(), product < 0, product % PRIME == lhs % PRIME * (rhs % PRIME) % PRIME)
for base, exponent in (3, 1_400_001), (-6, 1_100_001), (-short, 450), (long, 1), (long, 0), (2, 3_000_000):
    power = base**exponent
    print(power.bit_length(), power < 0, power % PRIME == pow(base, exponent, PRIME))
