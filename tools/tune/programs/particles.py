"""Emitters, forces and collisions through a spatial hash, with a vector class that has operators."""

import math
import random


class Vec:
    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: float) -> Vec:
        return Vec(self.x * factor, self.y * factor)

    def dot(self, other: Vec) -> float:
        return self.x * other.x + self.y * other.y

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def unit(self) -> Vec:
        length = self.length()
        if length < 1e-9:
            return Vec(0, 0)
        return self * (1 / length)


class Particle:
    def __init__(self, position: Vec, velocity: Vec, life: float) -> None:
        self.position = position
        self.velocity = velocity
        self.life = life
        self.radius = 0.6
        self.bounces = 0

    @property
    def is_alive(self) -> bool:
        return self.life > 0

    def step(self, wind: Vec, dt: float) -> None:
        self.velocity.x += (wind.x - self.velocity.x * 0.1) * dt
        self.velocity.y += (wind.y - 9.8) * dt
        self.position = self.position + self.velocity * dt
        if self.position.y < 0.0:
            self.position.y = -self.position.y
            self.velocity.y *= -0.7
            self.bounces += 1
        self.life -= dt

    def collide(self, other: Particle) -> bool:
        dx = other.position.x - self.position.x
        dy = other.position.y - self.position.y
        reach = self.radius + other.radius
        if dx * dx + dy * dy > reach * reach:
            return False
        normal = Vec(dx, dy).unit()
        closing = (self.velocity - other.velocity).dot(normal)
        if closing > 0:
            self.velocity = self.velocity - normal * closing
            other.velocity = other.velocity + normal * closing
        return True


class World:
    def __init__(self) -> None:
        self.particles: list[Particle] = []
        self.chance = random.Random(7)
        self.contacts = 0

    def emit(self, origin: Vec, count: int) -> None:
        for _ in range(count):
            angle, speed = self.chance.uniform(0.5, 2.6), self.chance.uniform(4, 16)
            self.particles.append(Particle(origin * 1.0, Vec(math.cos(angle), math.sin(angle)) * speed, 3.0))

    def step(self, wind: Vec, dt: float) -> None:
        cells: dict[tuple[int, int], list[Particle]] = {}
        for particle in self.particles:
            particle.step(wind, dt)
            cells.setdefault((int(particle.position.x / 2), int(particle.position.y / 2)), []).append(particle)
        for neighbours in cells.values():
            for index, first in enumerate(neighbours):
                for second in neighbours[index + 1 :]:
                    if first.collide(second):
                        self.contacts += 1
        self.particles = [particle for particle in self.particles if particle.is_alive]


def main() -> None:
    world = World()
    for frame in range(700):
        world.emit(Vec(frame % 5 * 12.0, 2.0), 6)
        world.step(Vec(math.sin(frame / 40), 0), 1 / 30)
    print(len(world.particles), world.contacts, sum(particle.bounces for particle in world.particles))


main()
