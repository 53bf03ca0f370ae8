import asyncio
import contextvars

who = contextvars.ContextVar("who", default="nobody")


async def worker(name, gate):
    who.set(name)
    try:
        return await gate, who.get()
    except asyncio.CancelledError as error:
        print(name, "cancelled", error.args)
        raise


async def at_once():
    return "eager"


async def fail():
    raise KeyError("lost")


async def main():
    loop = asyncio.get_running_loop()
    gates = [loop.create_future(), loop.create_future()]
    first, second = (asyncio.create_task(worker(name, gate)) for name, gate in zip("ab", gates, strict=True))
    await asyncio.sleep(0)
    print(len(asyncio.all_tasks()), first.get_name(), asyncio.Task.__module__)
    gates[0].set_result(1)
    second.cancel("enough")
    print(await asyncio.gather(first, second, return_exceptions=True), who.get())
    print(asyncio.Task(at_once(), loop=loop, eager_start=True).result())
    print(await asyncio.to_thread(who.get))

    loop.set_exception_handler(lambda loop, facts: print(facts["message"], repr(facts["exception"])))
    asyncio.create_task(fail())
    await asyncio.sleep(0.01)


asyncio.run(main())
