"""Code that runs under coverage, a tracer and a profiler."""

import cProfile
import sys
from typing import Any

import coverage
from inputs import (
    ints,
    on,
)


def steps(number: int) -> int:
    if number % 2:
        return 3 * number + 1
    return number // 2


def workload(numbers: list[int]) -> int:
    total = 0
    for number in numbers:
        total += steps(number)
    return total


def long_run(size: int) -> list[int]:
    """Long enough that starting the tool is not all that is timed."""
    return ints(size) * 100


def covered(numbers: list[int], core: str | None) -> object:
    watcher = coverage.Coverage(data_file=None, config_file=False, include=[__file__])
    watcher.set_option("run:core", core)
    with watcher.collect():
        total = workload(numbers)
    return total, sorted(watcher.get_data().lines(__file__))


@on(long_run, large=1_000)
def under_coverage(numbers: list[int]) -> object:
    """Coverage chooses `sys.monitoring` only for an interpreter named CPython, and otherwise traces in Python."""
    return covered(numbers, None)


@on(long_run, large=1_000)
def under_coverage_by_monitoring(numbers: list[int]) -> object:
    return covered(numbers, "sysmon")


@on(ints, large=3_000)
def under_settrace(numbers: list[int]) -> object:
    events = []

    def trace(frame: object, event: str, argument: object) -> Any:
        events.append(event)
        return trace

    sys.settrace(trace)
    total = workload(numbers)
    sys.settrace(None)
    return total, len(events)


@on(ints)
def under_cprofile(numbers: list[int]) -> object:
    return cProfile.Profile().runcall(workload, numbers)
