"""Characters that act over many frames: a behaviour tree, scripts as generators and coroutines, and messages."""

import heapq
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterator

RUNNING, DONE, FAILED = 0, 1, 2


class Actor:
    def __init__(self, number: int) -> None:
        self.number = number
        self.place = number % 7
        self.goal = 0
        self.energy = 10 + number
        self.inbox: deque[tuple[str, int]] = deque()
        self.leader: Actor | None = None

    def is_tired(self) -> bool:
        return self.energy <= 2

    def top(self) -> Actor:
        actor = self
        while actor.leader is not None:
            actor = actor.leader
        return actor


class Task:
    runs = 0

    def tick(self, actor: Actor) -> int:
        self.runs += 1
        return DONE


class Until(Task):
    def __init__(self, goes_on: int, *steps: Task) -> None:
        self.goes_on = goes_on
        self.steps = steps

    def tick(self, actor: Actor) -> int:
        super().tick(actor)
        for step in self.steps:
            status = step.tick(actor)
            if status != self.goes_on:
                return status
        return self.goes_on


class Check(Task):
    def __init__(self, test: Callable[[Actor], bool]) -> None:
        self.test = test

    def tick(self, actor: Actor) -> int:
        return DONE if self.test(actor) else FAILED


class Rest(Task):
    def tick(self, actor: Actor) -> int:
        actor.energy += 9
        actor.top().inbox.append(("rested", actor.number))
        return DONE


class Walk(Task):
    def tick(self, actor: Actor) -> int:
        if actor.place == actor.goal:
            return DONE
        actor.place += 1 if actor.place < actor.goal else -1
        actor.energy -= 1
        return RUNNING


class Pause:
    def __init__(self, frames: int) -> None:
        self.frames = frames

    def __await__(self) -> Generator[int]:
        yield self.frames


def waypoints(seed: int, stops: int) -> Iterator[int]:
    if stops > 1:
        yield from waypoints(seed + 1, stops // 2)
    for stop in range(stops):
        yield (seed * 5 + stop * stop) % 11


async def distance(actor: Actor, goal: int) -> int:
    if actor.place > goal:
        return actor.place - goal
    return goal - actor.place


async def read_mail(actor: Actor) -> int:
    score = 0
    while actor.inbox:
        kind, sender = actor.inbox.popleft()
        if kind == "rested":
            score += await distance(actor, sender)
    return score


async def patrol(actor: Actor, scores: dict[int, int]) -> None:
    while True:
        for goal in waypoints(actor.number, 6):
            actor.goal = goal
            await Pause(1 + await distance(actor, goal) // 2)
            scores[goal] = scores.get(goal, 0) + await read_mail(actor)


def main() -> None:
    actors = [Actor(number) for number in range(60)]
    for actor in actors[1:]:
        actor.leader = actors[actor.number // 3]
    has_goal = Check(lambda actor: actor.goal != actor.place)
    tree = Until(FAILED, Until(DONE, Check(Actor.is_tired), Rest()), Until(DONE, has_goal, Walk(), Task()))
    scores: dict[int, int] = {}
    due: list[tuple[int, int, Coroutine[int, None, None]]] = [(0, it.number, patrol(it, scores)) for it in actors]
    busy = 0
    for frame in range(900):
        while due[0][0] <= frame:
            _, number, script = heapq.heappop(due)
            heapq.heappush(due, (frame + script.send(None), number, script))
        busy += sum(1 for actor in actors if tree.tick(actor) == RUNNING)
        if all(actor.energy > 3 for actor in actors) or any(len(actor.inbox) > 500 for actor in actors):
            busy -= 1
    print(busy, tree.runs, sorted(scores.items()))


main()
