"""The part of pyperf's interface that the benchmarks use, with no workers, calibration or statistics.

Each benchmark runs once, for the number of loops in BENCH_LOOPS. The whole process is timed from outside, so
a module is imported here only when a benchmark needs it.
"""

# ruff: noqa: UP037 (annotations are quoted because PyPy evaluates them)

import os
import sys
from time import perf_counter as perf_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Awaitable, Callable


def python_implementation() -> str:
    return sys.implementation.name.lower()


class Runner:
    def __init__(self, **_worker_options: object) -> None:
        self.metadata: dict[str, object] = {}
        self.args: Namespace | None = None
        self._parser: ArgumentParser | None = None
        self._loops = int(os.environ["BENCH_LOOPS"])

    @property
    def argparser(self) -> "ArgumentParser":
        if self._parser is None:
            from argparse import ArgumentParser

            self._parser = ArgumentParser()
        return self._parser

    def parse_args(self) -> "Namespace":
        if self.args is None:
            self.args = self.argparser.parse_args()
        return self.args

    def bench_time_func(self, _name: str, func: "Callable[..., object]", *args: object, **_options: object) -> None:
        func(self._loops, *args)

    def bench_func(self, _name: str, func: "Callable[..., object]", *args: object, **_options: object) -> None:
        for _ in range(self._loops):
            func(*args)

    def bench_async_func(
        self, _name: str, func: "Callable[..., Awaitable[object]]", *args: object, **_options: object
    ) -> None:
        import asyncio

        async def repeat() -> None:
            for _ in range(self._loops):
                await func(*args)

        asyncio.run(repeat())
