"""cProfile, tracemalloc, the debugger's breakpoints, and small modules that tools import."""

import asyncio.tools  # noqa: F401
import cProfile
import gc
import itertools
import os
import pdb
import readline
import stat
import syslog
import tempfile
import tracemalloc


def countdown(n):
    return n and countdown(abs(n - 1))


profile = cProfile.Profile(itertools.count().__next__, 1.0)
profile.runcall(countdown, 3)
profile.create_stats()
for (_, _, name), (first_calls, calls, own, total, callers) in sorted(profile.stats.items()):
    if "disable" not in name:
        print(name, first_calls, calls, own, total, sorted(caller[2] for caller in callers))


def allocate():
    kept = [bytes(1000) for _ in range(500)]
    bytearray(3_000_000)
    return kept, [[n] for n in range(5000)]


for frames in (1, 2):
    tracemalloc.start(frames)
    kept = allocate()
    now, peak = tracemalloc.get_traced_memory()
    print(600_000 < now < 1_500_000, 3_500_000 < peak < 4_000_000)
    print([frame.lineno - allocate.__code__.co_firstlineno for frame in tracemalloc.get_object_traceback(kept[0][0])])
    largest = tracemalloc.take_snapshot().statistics("lineno")[0]
    print(largest.traceback[0].lineno - allocate.__code__.co_firstlineno, largest.count // 100)
    survivor = kept[1][::7]
    del kept
    gc.collect()
    print(tracemalloc.get_traced_memory()[0] < 300_000)
    tracemalloc.stop()
print(tracemalloc.is_tracing(), tracemalloc.get_traced_memory(), tracemalloc.get_object_traceback(survivor))


def plain(argument):
    return lambda: argument


def generator(argument):
    yield any(found is running for found in gc.get_referrers(argument))


for function in (countdown, plain, generator):
    print(pdb.find_first_executable_line(function.__code__) - function.__code__.co_firstlineno)
running = generator([])
print(next(running))

print(stat.filemode(0o104751), stat.filemode(0o41776), stat.S_ISLNK(0o120777), syslog.LOG_UPTO(syslog.LOG_ERR))
with tempfile.TemporaryDirectory() as folder:
    for line in "one", "two", "three":
        readline.add_history(line)
    readline.set_history_length(2)
    readline.write_history_file(os.path.join(folder, "history"))
    readline.clear_history()
    readline.read_history_file(os.path.join(folder, "history"))
print([readline.get_history_item(index) for index in (1, 2, 3)])
