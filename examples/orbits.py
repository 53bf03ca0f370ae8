"""Moons around a planet, with a few slow spots for `pyvm --specialization-report examples/orbits.py` to find."""

from fractions import Fraction


class Moon:
    steps = 0

    def __init__(self, radius: float) -> None:
        self.x, self.y = radius, 0.0
        self.dx, self.dy = 0.0, radius**-0.5
        self.orbits = 0

    def advance(self, step: float) -> None:
        pull = step / (self.x * self.x + self.y * self.y) ** 1.5
        self.dx -= self.x * pull
        self.dy -= self.y * pull
        was_below = self.y < 0.0
        self.x += self.dx * step
        self.y += self.dy * step
        if was_below and self.y >= 0.0:
            self.orbits += 1


def main() -> None:
    moons = [Moon(1.0 + index / 4) for index in range(8)]
    elapsed = Fraction(0)
    for _ in range(20_000):
        elapsed += Fraction(1, 100)
        for moon in moons:
            moon.advance(0.01)
        Moon.steps += 1
    print(f"after {elapsed} days, in {Moon.steps} steps:", [moon.orbits for moon in moons])


main()
