"""A scene in three dimensions: a tree of transforms, boxes, culling, and steering agents."""

import math
from collections.abc import Iterator

type Point = tuple[float, float, float]


class Vector:
    def __init__(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> None:
        self.x = x
        self.y = y
        self.z = z

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def along(self, other: Vector) -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def across(self, other: Vector) -> Vector:
        x, y, z = other.x, other.y, other.z
        return Vector(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    @property
    def length(self) -> float:
        return math.sqrt(self.along(self))

    def limit(self, most: float) -> None:
        length = self.length
        if length > most:
            self.x /= length / most
            self.y /= length / most
            self.z /= length / most


class Turn:
    __slots__ = ("axis", "real")

    def __init__(self, real: float, axis: Vector) -> None:
        self.real = real
        self.axis = axis

    @classmethod
    def about(cls, axis: Vector, angle: float) -> Turn:
        return cls(math.cos(angle / 2), axis * (math.sin(angle / 2) / axis.length))

    def then(self, other: Turn) -> Turn:
        axis = self.axis * other.real + other.axis * self.real + other.axis.across(self.axis)
        return Turn(self.real * other.real - self.axis.along(other.axis), axis)

    def apply(self, point: Vector) -> Vector:
        twice = self.axis.across(point) * 2
        return point + twice * self.real + self.axis.across(twice)


class Node:
    def __init__(self, depth: int, number: int) -> None:
        self.offset = Vector(depth, number - 1, 0.5)
        self.spin = Turn.about(Vector(1, number, depth), 0.05 * (number + 1))
        self.turn = self.spin
        self.place = Vector()
        self.is_visible = True
        self.children = [Node(depth - 1, child) for child in range(3)] if depth > 0 else []

    def update(self, origin: Vector, turn: Turn) -> None:
        self.turn = self.turn.then(self.spin)
        self.place = origin + turn.apply(self.offset)
        for child in self.children:
            child.update(self.place, self.turn.then(turn))

    def shown(self) -> Iterator[Node]:
        if self.is_visible:
            yield self
        for child in self.children:
            yield from child.shown()


def project(points: list[Point], matrix: list[float]) -> int:
    covered = set()
    for x, y, z in points:
        depth = matrix[6] * x + matrix[7] * y + matrix[8] * z + 20.0
        if depth <= 0.1:
            continue
        scale = 40.0 / depth
        column = (matrix[0] * x + matrix[1] * y + matrix[2] * z) * scale
        row = (matrix[3] * x + matrix[4] * y + matrix[5] * z) * scale
        if -32 < column < 32 and -24 < row < 24:
            covered.add((int(column), int(row)))
    return len(covered)


def crowding(points: list[Point]) -> float:
    total = 0.0
    for index, (x, y, z) in enumerate(points):
        for other in points[index + 1 : index + 12]:
            dx, dy, dz = other[0] - x, other[1] - y, other[2] - z
            squared = dx * dx + dy * dy + dz * dz
            if squared < 9.0:
                total += 1 / (1 + squared)
    return total


def main() -> None:
    root, follower, speed = Node(4, 0), Vector(), Vector()
    for frame in range(60):
        root.update(Vector(), root.spin)
        nodes = list(root.shown())
        for node in nodes:
            node.is_visible = node.place.z > -6 or not node.children
            speed = speed + (node.place - follower) * 0.01
            speed.limit(0.5)
        follower = follower + speed
        points = [(node.place.x, node.place.y, node.place.z) for node in nodes]
        sine, cosine = math.sin(frame / 10), math.cos(frame / 10)
        covered = project(points, [cosine, 0.0, sine, 0.0, 1.0, 0.0, -sine, 0.0, cosine])
        print(len(nodes), covered, f"{crowding(points):.3f} {follower.length:.3f}")


main()
