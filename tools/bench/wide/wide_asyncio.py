"""Tasks, futures and the event loop."""

import asyncio

from inputs import (
    ints,
    on,
)

RUNNER = asyncio.Runner()


async def double(number: int) -> int:
    await asyncio.sleep(0)
    return number * 2


@on(ints, large=1_000)
def tasks(numbers: list[int]) -> object:
    async def main() -> object:
        return await asyncio.gather(*map(double, numbers))

    return RUNNER.run(main())


@on(ints, large=1_000)
def futures(numbers: list[int]) -> object:
    async def relay(number: int) -> int:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[int] = loop.create_future()
        loop.call_soon(future.set_result, number)
        return await future

    async def main() -> object:
        return [await relay(number) for number in numbers]

    return RUNNER.run(main())


@on(ints, large=2_000)
def queues(numbers: list[int]) -> object:
    async def produce(channel: asyncio.Queue[int]) -> None:
        for number in numbers:
            await channel.put(number)

    async def main() -> object:
        channel = asyncio.Queue[int](4)
        async with asyncio.TaskGroup() as group:
            group.create_task(produce(channel))
            return [await channel.get() for _ in numbers]

    return RUNNER.run(main())


@on(ints, large=1_000)
def timeouts(numbers: list[int]) -> object:
    async def main() -> object:
        return [await asyncio.wait_for(double(number), 60) for number in numbers]

    return RUNNER.run(main())
