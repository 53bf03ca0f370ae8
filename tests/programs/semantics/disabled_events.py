"""Code keeps its events when a tool disables some of them, whatever has been specialized and fused around those."""

import sys
from collections import Counter

monitoring, events = sys.monitoring, sys.monitoring.events


def pairs(count):
    yield from enumerate(range(count))


def work(count, rare):
    total = 0
    for index, item in pairs(count):
        total += index * item if index % 2 else [1, 2, 3][1:][0]
        if index == rare:
            total += 1
        try:
            total += 1 // (index - rare + 1)
        except ZeroDivisionError:
            total -= 1
        for _ in range(2): total += len("ab")  # noqa: E701
    return total


def lines(kept, count=3000, rare=2900):
    """The lines that are heard, where all but `kept` are disabled when they first are."""
    heard = Counter()

    def on_line(code, line):
        line -= work.__code__.co_firstlineno
        heard[line] += 1
        return None if line in kept else monitoring.DISABLE

    monitoring.register_callback(3, events.LINE, on_line)
    monitoring.set_local_events(3, work.__code__, events.LINE)
    monitoring.restart_events()
    assert work(count, rare) == expected
    monitoring.set_local_events(3, work.__code__, 0)
    return sorted(heard.items())


def traced():
    heard = Counter()

    def trace(frame, event, argument):
        heard[frame.f_code.co_name, event, frame.f_lineno - frame.f_code.co_firstlineno] += 1
        return trace

    sys.settrace(trace)
    work(300, 200)
    sys.settrace(None)
    return sorted(heard.items())


expected = work(3000, 2900)
monitoring.use_tool_id(3, "lines")
for kept in [(), *([line] for line in range(1, 12)), range(12)]:
    print(kept, lines(kept))
first = traced()
print(first, all(traced() == first for _ in range(3)))


def on_start(code, offset):
    starts[code.co_name] += 1
    return monitoring.DISABLE if code is work.__code__ else None


starts = Counter()
monitoring.register_callback(3, events.PY_START, on_start)
monitoring.set_events(3, events.PY_START)
for turn in range(400):
    work(3, 9)
    if turn % 100 == 99:
        monitoring.restart_events()
monitoring.set_events(3, 0)
print(starts["work"], starts["pairs"])
