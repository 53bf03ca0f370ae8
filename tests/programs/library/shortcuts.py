"""Native modules give the same results at the edges of their quick paths as beyond them."""

import asyncio
import base64
import bisect
import collections
import contextvars
import csv
import datetime
import decimal
import functools
import io
import itertools
import math
import operator
import os
import pickle
import random
import struct
import zlib
from decimal import Decimal


def checksum(values):
    return zlib.crc32(repr(values).encode())


dice = random.Random(5)
coefficients = [0, 1, 5, 15, 25, 999, 10**9, 10**19 - 1, 10**19, 2**63, 2**64 - 1, 2**64]
results = []
for _ in range(4000):
    x, y = (Decimal(f"{dice.choice('+-')}{dice.choice(coefficients)}E{dice.randint(-21, 3)}") for _ in range(2))
    rounding = "ROUND_" + dice.choice("UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN 05UP".split())
    limit, precision = dice.choice([5, 22, 999]), dice.choice([1, 3, 19, 20, 28])
    context = decimal.Context(precision, rounding, -limit, limit, clamp=dice.randrange(8) == 0, traps=[])
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv, Decimal.quantize):
        with decimal.localcontext(context) as local:
            results.append(
                (str(operation(x, y)), sorted(flag.__name__ for flag, is_set in local.flags.items() if is_set))
            )
print(checksum(results), Decimal("-0.000001"), Decimal("0E-6"), Decimal("0E-7"), 3 - Decimal("1.50"))

lines = ['"a","b"\n', '"a""b",""\r\n', '"one\n', 'two",3\n', '"x"y,"z"', '"",\n']
print(list(csv.reader(lines)), list(csv.reader(['"a","b"\n'], doublequote=False)))
print([base64.b64decode(base64.b64encode(b"\xff\x00a" * 2 + bytes(extra))) for extra in range(3)])
print(base64.b64decode(b"QUJD\nREVG!R0g="), len(struct.pack("64s", b"")), len(struct.pack("65s", b"")))
print([math.hypot(size, size) for size in (5e-324, 3e-308, 1.0, 4e307, 1e308)], math.dist([1] * 5, [3] * 5))
print([search([1, 2, 2, 2.5, Decimal(3), 4], 3) for search in (bisect.bisect_left, bisect.bisect_right)])
print(operator.itemgetter(-1, 0)([1, 2]), functools.partial(divmod, 7)(2), functools.partial(divmod, 7, 3)())
try:
    operator.itemgetter((1, 2))({})
except KeyError as error:
    print(error.args)
print([collections.defaultdict(kind)[0] for kind in (list, int, dict, set, bool)])

shared = "shared"
value = [{shared: 1, "é": 70000, "x": -1.5}, shared, None, True, [], {}] * 2
print([pickle.loads(pickle.dumps(value, protocol)) == value for protocol in range(6)], checksum(pickle.dumps(value)))
whole = pickle.dumps(value, 3)
for end in range(len(whole)):
    try:
        print("loaded", pickle.loads(whole[:end]))
    except EOFError, pickle.UnpicklingError:
        pass

moments = [
    datetime.datetime.max,
    datetime.datetime(9999, 12, 31),
    datetime.datetime(2000, 1, 31, 23),
    datetime.datetime.min,
]
print(sorted(moments) == moments[::-1], datetime.date(2000, 1, 1) == datetime.datetime(2000, 1, 1))


class Redirecting:
    def __str__(self):
        stream.write = diverted.append
        return "b"


stream, diverted = io.StringIO(), []
print("a", 1, Redirecting(), "c", file=stream)
print(repr(stream.getvalue()), diverted)

level = contextvars.ContextVar("level")
token = level.set(2)
print(contextvars.copy_context()[level], level.reset(token), level in contextvars.copy_context())


async def wait_for_each():
    loop = asyncio.get_running_loop()
    for result in (None, 0, (1, 2)):
        future = loop.create_future()
        loop.call_soon(future.set_result, result)
        print(await future, end=" ")
    print(len(asyncio.all_tasks()))


asyncio.run(wait_for_each())


async def abandon_some():
    gate = asyncio.Future()
    tasks = [asyncio.create_task(asyncio.wait([gate])) for _ in range(100)]
    await asyncio.sleep(0)
    for task in tasks[1::2]:
        task.cancel()
    await asyncio.wait(tasks[1::2])
    print(len(asyncio.all_tasks()), end=" ")
    gate.set_result(None)
    await asyncio.wait(tasks)
    del tasks, task
    print(len(asyncio.all_tasks()))


asyncio.run(abandon_some())


class Plain:
    pass


bare, filled, hooked = Plain(), Plain(), Plain()
filled.own, hooked.__getstate__ = filled, lambda: {"from": "hook"}
print([list(vars(copy)) for copy in pickle.loads(pickle.dumps([Plain(), bare, filled, hooked]))])
print([checksum(pickle.dumps([bare, filled, bare], protocol)) for protocol in (1, 2, 5)])
texts = [b"abc" * 50, b"", b"abd" * 90, b"abc" * 50]
packed = [zlib.compress(text) for text in texts]
print(packed[0] == packed[3], list(map(zlib.decompress, packed)) == texts, zlib.compress(texts[0], 0)[:2])

paths = ["".join(parts) for count in range(7) for parts in itertools.product(["/", ".", "..", "é世"], repeat=count)]
paths += [path.encode() for path in paths]
print(
    checksum([(os.path.normpath(path), os.path.splitroot(path)) for path in paths]), os.path.normpath("//a/./b/../c/")
)
ring = collections.deque("abc")
print([ring.rotate(steps) or "".join(ring) for steps in (1, -1, -1, 5)])
print(list(itertools.islice(itertools.chain("ab", (), iter([1]), map(next, [iter("x"), iter("")]), range(9)), 1, 8, 2)))
