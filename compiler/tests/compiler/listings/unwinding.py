def finally_exits(items):
    for item in items:
        try:
            if item:
                break
            return item
        finally:
            done()


def handlers(manager):
    try:
        with manager as value:
            return value.x
    except KeyError as error:
        yield error


async def asynchronous(manager):
    async with manager:
        async for item in manager:
            await item


def groups():
    try:
        work()
    except* KeyError as error:
        note(error)


# This program is only compiled, so its names need not exist.
# ruff: noqa
