"""Lets a host program's frame loop drive an asyncio loop."""

import asyncio


def run_once(loop: asyncio.AbstractEventLoop) -> None:
    # A host that halted the last turn has also halted that turn's cleaning up.
    if loop.is_running() and asyncio._get_running_loop() is loop and not is_within(loop):
        loop._run_forever_cleanup()  # type: ignore[attr-defined]
    loop.stop()
    loop.run_forever()


def is_within(loop: asyncio.AbstractEventLoop) -> bool:
    """Whether one of the loop's own callbacks is making this call."""
    import sys

    frame = sys._getframe().f_back
    while frame is not None and not (frame.f_code.co_name == "run_forever" and frame.f_locals.get("self") is loop):
        frame = frame.f_back
    return frame is not None
