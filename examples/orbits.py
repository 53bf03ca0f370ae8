"""Moons around a planet, with a few slow spots for `pyvm --specialization-report examples/orbits.py` to find."""

from fractions import Fraction


class Settings:
    def __init__(self, **values: float) -> None:
        self.values = values

    def __getattr__(self, name: str) -> float:
        return self.values[name]


class Moon:
    def __init__(self, radius: float) -> None:
        self.x, self.y = radius, 0.0
        self.dx, self.dy = 0.0, radius**-0.5
        self.orbits = 0

    def advance(self, settings: Settings) -> None:
        step = settings.step
        pull = step / (self.x * self.x + self.y * self.y) ** 1.5
        self.dx -= self.x * pull
        self.dy -= self.y * pull
        was_below = self.y < 0.0
        self.x += self.dx * step
        self.y += self.dy * step
        if was_below and self.y >= 0.0:
            self.orbits += 1


def main() -> None:
    settings, moons = Settings(step=0.01), [Moon(1.0 + index / 4) for index in range(8)]
    elapsed = Fraction(0)
    for _ in range(20_000):
        elapsed += Fraction(1, 100)
        for moon in moons:
            moon.advance(settings)
    print(f"after {elapsed} days:", [moon.orbits for moon in moons])


main()
