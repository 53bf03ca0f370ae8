"""A cloth of points and springs, turned by a matrix and lit, all in plain floats."""

from math import cos, sin, sqrt

type Triple = tuple[float, float, float]


class Point:
    __slots__ = ("is_pinned", "last_x", "last_y", "last_z", "x", "y", "z")

    def __init__(self, x: float, y: float, is_pinned: bool) -> None:
        self.x = self.last_x = x
        self.y = self.last_y = y
        self.z = self.last_z = 0.0
        self.is_pinned = is_pinned

    def advance(self, wind: float, dt: float) -> None:
        x, y, z = self.x, self.y, self.z
        self.x += (x - self.last_x) * 0.99
        self.y += (y - self.last_y) * 0.99 - 9.8 * dt * dt
        self.z += (z - self.last_z) * 0.99 + wind * dt * dt
        self.last_x, self.last_y, self.last_z = x, y, z


class Spring:
    def __init__(self, first: Point, second: Point) -> None:
        self.first = first
        self.second = second
        self.rest = 1.0

    def relax(self) -> None:
        a, b = self.first, self.second
        dx = b.x - a.x
        dy = b.y - a.y
        dz = b.z - a.z
        distance = sqrt(dx * dx + dy * dy + dz * dz)
        pull = (distance - self.rest) / distance * 0.5
        if not a.is_pinned:
            a.x += dx * pull
            a.y += dy * pull
            a.z += dz * pull
        if not b.is_pinned:
            b.x -= dx * pull
            b.y -= dy * pull
            b.z -= dz * pull


def multiply(left: list[list[float]], right: list[list[float]]) -> list[list[float]]:
    product = [[0.0] * 3 for _ in range(3)]
    for i in range(3):
        row = left[i]
        for j in range(3):
            for k in range(3):
                product[i][j] += row[k] * right[k][j]
    return product


def apply(matrix: list[list[float]], x: float, y: float, z: float) -> Triple:
    a, b, c = matrix
    return (a[0] * x + a[1] * y + a[2] * z, b[0] * x + b[1] * y + b[2] * z, c[0] * x + c[1] * y + c[2] * z)


def facing(first: Triple, second: Triple, third: Triple) -> float:
    x0, y0, z0 = first
    x1, y1, z1 = second
    x2, y2, z2 = third
    ux, uy, uz = x1 - x0, y1 - y0, z1 - z0
    vx, vy, vz = x2 - x0, y2 - y0, z2 - z0
    normal = [uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx]
    size = sqrt(sum(part * part for part in normal))
    for axis in range(3):
        normal[axis] /= size
    return max(0.0, normal[2] * 0.8 + normal[1] * 0.6)


def main(size: int = 20) -> None:
    points = [Point(float(x), float(-y), y == 0) for y in range(size) for x in range(size)]
    springs = [Spring(points[i], points[i + 1]) for i in range(len(points) - 1) if (i + 1) % size]
    springs += [Spring(points[i], points[i + size]) for i in range(len(points) - size)]
    light = 0.0
    for frame in range(220):
        for point in points:
            if not point.is_pinned:
                point.advance(6 * sin(frame / 9), 0.05)
        for _ in range(2):
            for spring in springs:
                spring.relax()
        c, s = cos(frame / 50), sin(frame / 50)
        view = multiply([[c, 0.0, s], [0.0, 1.0, 0.0], [-s, 0.0, c]], [[1.0, 0.0, 0.0], [0.0, c, -s], [0.0, s, c]])
        seen = [apply(view, point.x, point.y, point.z) for point in points]
        for index in range(len(seen) - size - 1):
            light += facing(seen[index], seen[index + 1], seen[index + size])
    print(f"{light:.2f}")


main()
