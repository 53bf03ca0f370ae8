"""A synthesizer and its analysis: oscillators, filters, an echo, a spectrum and a fitted curve."""

import math
from array import array

RATE = 8000
TAU = 2.0 * math.pi


class Filter:
    __slots__ = ("back", "forward", "gain", "older", "previous")

    def __init__(self, cutoff: float, damping: float) -> None:
        angle = TAU * cutoff / RATE
        radius = 1.0 - angle * damping
        self.forward = 2.0 * radius * math.cos(angle)
        self.back = radius * radius
        self.gain = (1.0 - self.back) / 2.0
        self.previous = self.older = 0.0

    def step(self, sample: float) -> float:
        out = self.gain * sample + self.forward * self.previous - self.back * self.older
        self.older = self.previous
        self.previous = out
        return out


class Voice:
    def __init__(self, pitch: float, length: int) -> None:
        self.pitch, self.length = pitch, length
        self.phase = 0.0
        self.age = 0
        self.filter = Filter(pitch * 2, 0.2)

    def level(self) -> float:
        if self.age < 80:
            return self.age / 80
        return (1.0 - self.age / self.length) ** 2

    def sample(self) -> float:
        self.phase += self.pitch / RATE
        if self.phase >= 1.0:
            self.phase -= 1.0
        self.age += 1
        return self.filter.step(self.phase * 2 - 1 + 0.5 * math.sin(TAU * self.phase)) * self.level()


def echo(samples: list[float], delay: int, feedback: float) -> None:
    for index in range(delay, len(samples)):
        samples[index] = samples[index] + feedback * samples[index - delay]


def resample(samples: list[float], ratio: float) -> list[float]:
    out, position = [], 0.0
    while position < len(samples) - 1:
        whole = int(position)
        part = position - whole
        out.append(samples[whole] * (1 - part) + samples[whole + 1] * part)
        position += ratio
    return out


def spectrum(samples: list[float], bands: int) -> list[float]:
    powers = []
    for band in range(1, bands + 1):
        turn = 2 * math.cos(TAU * band / (2 * bands + 2))
        first = second = 0.0
        for sample in samples:
            first, second = sample + turn * first - second, first
        powers.append(math.sqrt(abs(first * first + second * second - turn * first * second)) / len(samples))
    return powers


def solve(matrix: list[list[float]], values: list[float]) -> list[float]:
    size = len(values)
    for pivot in range(size):
        top = matrix[pivot]
        for row in range(pivot + 1, size):
            factor = matrix[row][pivot] / top[pivot]
            for column in range(pivot, size):
                matrix[row][column] -= factor * top[column]
            values[row] -= factor * values[pivot]
    for row in range(size - 1, -1, -1):
        values[row] = (values[row] - sum(matrix[row][k] * values[k] for k in range(row + 1, size))) / matrix[row][row]
    return values


def fit(points: list[float], terms: int) -> list[float]:
    basis = [[math.cos(term * index / len(points) * math.pi) for index in range(len(points))] for term in range(terms)]
    products = [[sum(a * b for a, b in zip(one, other, strict=True)) for other in basis] for one in basis]
    targets = []
    for wave in basis:
        total = 0.0
        for index, point in enumerate(points):
            total += wave[index] * point
        targets.append(total)
    return solve(products, targets)


def loudness(samples: array[float]) -> tuple[float, float]:
    mean = spread = peak = 0.0
    for index in range(len(samples)):
        change = samples[index] - mean
        mean += change / (index + 1)
        spread += change * (samples[index] - mean)
        if abs(samples[index]) > peak:
            peak = abs(samples[index])
        samples[index] *= 0.5
    return math.sqrt(spread / len(samples)), peak


def main() -> None:
    for chord in range(6):
        voices = [Voice(110 * 2 ** ((chord + step) / 12), 4000) for step in (0, 4, 7)]
        samples = []
        for _ in range(4000):
            mixed = 0.0
            for voice in voices:
                mixed += voice.sample()
            samples.append(mixed / len(voices))
        echo(samples, 300, 0.4)
        slower = resample(samples, 0.4)
        curve = fit(spectrum(slower[:400], 60), 24)
        print(*(f"{value:.4f}" for value in (*loudness(array("d", slower)), curve[0], curve[1])))


main()
