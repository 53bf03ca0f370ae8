"""Generators, coroutines and asynchronous generators."""


def inner():
    try:
        received = yield "first"
        yield received
    except KeyError as error:
        yield f"caught {error}"
    finally:
        print("inner done")
    return "result"


def outer():
    print((yield from inner()))
    yield from [1, 2]


chain = outer()
print(next(chain), chain.send("sent"), chain.gi_yieldfrom.__name__, list(chain))
chain = outer()
print(next(chain), chain.throw(KeyError("k")))
chain.close()
chain = outer()
next(chain)
del chain


def walk(depth):
    if depth:
        yield from walk(depth - 1)
        yield depth
        yield from walk(depth - 1)


print(sum(walk(10)), [*walk(3)], sum(x * y for x in range(30) for y in range(x) if y % 2))


def handling():
    try:
        raise KeyError("own")
    except KeyError:
        yield
        raise


suspended = handling()
next(suspended)
try:
    raise ValueError("outer")
except ValueError as error:
    print("context:", error.__context__)
try:
    next(suspended)
except KeyError as error:
    print("reraised", error)


def leaky():
    yield next(iter([]))


def reentrant():
    yield next(me)


me = reentrant()
for broken in (leaky(), me):
    try:
        list(broken)
    except (RuntimeError, ValueError) as error:
        print(error, repr(error.__cause__))


class Pause:
    def __await__(self):
        return (yield "paused")


class Resource:
    async def __aenter__(self):
        return await Pause()

    async def __aexit__(self, kind, error, traceback):
        print("exit", kind)
        return True


async def ticks(count):
    try:
        for tick in range(count):
            await Pause()
            yield tick
    finally:
        print("ticks done")


async def main():
    async with Resource() as value:
        print(value, [tick async for tick in ticks(3)])
        raise KeyError
    early = ticks(5)
    await anext(early)
    await early.aclose()
    return "finished"


task, pauses = main(), 0
try:
    task.send(None)
    while True:
        pauses += 1
        task.send("resumed")
except StopIteration as stop:
    print(stop.value, pauses)


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


print([n for n in Countdown(5)], [(i, a, b) for i, (a, b) in enumerate(zip("abcdefg", range(7), strict=True))][-1])
