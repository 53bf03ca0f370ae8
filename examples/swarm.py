"""A swarm of ants finds food by laying and following scent. It is a CPU-bound program to tune a pyvm to."""

WIDTH = HEIGHT = 64
NEST = 32 * WIDTH + 32
# The step to each of the eight neighbours, clockwise from the east.
STEPS = [1, WIDTH + 1, WIDTH, WIDTH - 1, -1, -WIDTH - 1, -WIDTH, -WIDTH + 1]
CELLS = WIDTH * HEIGHT


class World:
    def __init__(self) -> None:
        self.food = [0] * CELLS
        self.to_food = [0.0] * CELLS
        self.to_nest = [0.0] * CELLS
        self.stored = 0

    def drop_food(self, centre: int) -> None:
        for step in STEPS:
            self.food[(centre + step) % CELLS] += 300

    def evaporate(self) -> None:
        to_food, to_nest = self.to_food, self.to_nest
        for cell in range(CELLS):
            to_food[cell] *= 0.9
            to_nest[cell] *= 0.97


class Ant:
    def __init__(self, seed: int) -> None:
        self.cell = NEST
        self.heading = seed & 7
        self.whim = seed * 7919 + 1
        self.is_loaded = False
        self.scent = 1.0

    def steer(self, trail: list[float]) -> int:
        """The best of the three headings ahead, or now and then any of them."""
        self.whim = (self.whim * 1103515245 + 12345) & 0x7FFFFFFF
        best = (self.heading + (self.whim >> 8) % 3 - 1) & 7
        if self.whim >> 16 & 15:
            strongest = trail[(self.cell + STEPS[best]) % CELLS]
            for turn in (-1, 0, 1):
                heading = (self.heading + turn) & 7
                strength = trail[(self.cell + STEPS[heading]) % CELLS]
                if strength > strongest:
                    best, strongest = heading, strength
        return best

    def turn_back(self) -> None:
        self.is_loaded = not self.is_loaded
        self.heading ^= 4
        self.scent = 1.0

    def act(self, world: World) -> None:
        followed, laid = (world.to_nest, world.to_food) if self.is_loaded else (world.to_food, world.to_nest)
        if laid[self.cell] < self.scent:
            laid[self.cell] = self.scent
        self.scent *= 0.96
        self.heading = self.steer(followed)
        self.cell = (self.cell + STEPS[self.heading]) % CELLS
        if self.cell == NEST:
            self.scent = 1.0
            if self.is_loaded:
                world.stored += 1
                self.turn_back()
        elif world.food[self.cell] and not self.is_loaded:
            world.food[self.cell] -= 1
            self.turn_back()


def main() -> None:
    world, ants = World(), [Ant(seed) for seed in range(500)]
    for day in range(1, 9):
        world.drop_food(NEST + (day * 5 % 27 - 13) * WIDTH + day * 11 % 31 - 15)
        for tick in range(500):
            for ant in ants:
                ant.act(world)
            if tick % 10 == 0:
                world.evaporate()
        print(f"day {day}: {world.stored} stored, {sum(ant.is_loaded for ant in ants)} ants are carrying")


if __name__ == "__main__":
    main()
