"""Dates and times."""

import time
from datetime import UTC, date, datetime, timedelta

from inputs import (
    count,
    ints,
    on,
)


def moments(size: int) -> list[datetime]:
    return [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number) for number in ints(size)]


@on(ints)
def construct(numbers: list[int]) -> object:
    return [date(2000 + number % 30, 1 + number % 12, 1 + number % 28).weekday() for number in numbers]


@on(moments)
def arithmetic(times: list[datetime]) -> object:
    return [(moment + timedelta(days=3) - times[0]).total_seconds() for moment in times]


@on(moments)
def sort(times: list[datetime]) -> object:
    return sorted(times)


@on(moments)
def fields(times: list[datetime]) -> object:
    return [(moment.year, moment.replace(hour=0).date()) for moment in times]


@on(moments)
def iso_format(times: list[datetime]) -> object:
    return [datetime.fromisoformat(moment.isoformat()) for moment in times]


@on(moments, large=3_000)
def strftime(times: list[datetime]) -> object:
    return [moment.strftime("%d %b %Y %H:%M") for moment in times]


@on(ints, large=1_000)
def strptime(numbers: list[int]) -> object:
    return [datetime.strptime(f"2021-03-{1 + number % 28}", "%Y-%m-%d") for number in numbers]


@on(ints)
def timestamps(numbers: list[int]) -> object:
    return [datetime.fromtimestamp(number * 1000, UTC).timestamp() for number in numbers]


@on(count)
def clocks(size: int) -> object:
    return [time.monotonic() <= time.monotonic() and time.time() > 0 for _ in range(size)]
