"""What trace functions, profile functions and monitoring tools are told, and a jump."""

import sys


def numbers():
    yield 1
    yield from (2,)


def work(limit):
    total = 0
    for number in numbers():
        total += number
    while limit:
        limit -= 1
    try:
        len(total)
    except TypeError:
        total = -1
    return total


def place(frame):
    return f"{frame.f_code.co_name}+{frame.f_lineno - frame.f_code.co_firstlineno}"


for _ in range(300):
    work(1)
for install in sys.settrace, sys.setprofile:
    events = []

    def listen(frame, event, argument, events=events):
        events.append(f"{place(frame)} {event}")
        return listen

    install(listen)
    work(2)
    install(None)
    print(*events, sep=", ")


def skipping():
    seen = [1]
    for number in (2, 3):
        seen.append(number)
    seen.append(4)
    return seen


def jump(frame, event, argument):
    if event == "line" and place(frame) == "skipping+1":
        try:
            frame.f_lineno += 2
        except ValueError as error:
            print(error)
    elif event == "line" and place(frame) == "skipping+3":
        frame.f_lineno += 1
    return jump


sys.settrace(jump)
result = skipping()
sys.settrace(None)
print(result)

monitoring, lines = sys.monitoring, []
monitoring.use_tool_id(1, "lines")
monitoring.register_callback(1, monitoring.events.LINE, lambda code, line: lines.append(line) or monitoring.DISABLE)
monitoring.set_local_events(1, work.__code__, monitoring.events.LINE)
work(3)
work(3)
print(sorted({line - work.__code__.co_firstlineno for line in lines}), lines.count(lines[0]))
monitoring.free_tool_id(1)
