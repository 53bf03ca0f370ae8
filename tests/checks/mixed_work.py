"""Works in rounds for so many seconds, and prints the process's resident size after each."""

import os
import sys
import time
from concurrent import interpreters

WORK = """
import asyncio, dataclasses, decimal, io, json, pickle, re, sqlite3, threading, traceback, weakref, zlib
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

def classes(n):
    kind = dataclasses.make_dataclass(f"Kind{n}", [f"field{n}", "peer"])
    for _ in range(300):
        item = kind(n, None)
        item.peer = [item, weakref.ref(item, id), lambda: item]
    assert getattr(item, f"field{n}") == n

def code(n):
    names = {}
    exec(f"def add{n}(x):\\n    for i in range(300): x += i * {n}\\n    yield x", names)
    assert next(names[f"add{n}"](0)) == 44850 * n
    assert re.fullmatch(f"(?P<a{n}>a+){n}", f"aa{n}")

def data(n):
    rows = [{f"key{n}": i, "text": "é" * i, "real": i / 7} for i in range(100)]
    assert pickle.loads(zlib.decompress(zlib.compress(pickle.dumps(rows)))) == json.loads(json.dumps(rows))
    assert len(ElementTree.parse(io.StringIO(f"<a{n}>{'<b/>' * 50}</a{n}>")).getroot()) == 50
    database = sqlite3.connect(":memory:")
    assert database.execute("select ?", [str(decimal.Decimal(n) / 4)]).fetchone()
    database.close()

def errors(n):
    local = threading.local()
    try:
        json.loads(f"[{n}")
    except ValueError as error:
        local.kept = error, traceback.format_exc()

def tasks(n):
    async def main():
        assert await asyncio.gather(*(asyncio.sleep(0, n) for _ in range(30))) == [n] * 30
    asyncio.run(main())

def work(round):
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(job, round * 10 + n) for n in range(10) for job in (classes, code, data, errors, tasks)]
    for job in jobs:
        job.result()
"""

names, lasting = {}, interpreters.create()
exec(WORK, names)
lasting.exec(WORK)
end, round = time.monotonic() + int(sys.argv[1]), 0
while time.monotonic() < end:
    round += 1
    names["work"](round)
    lasting.exec(f"work({round})")
    passing = interpreters.create()
    passing.exec(f"{WORK}\nwork({round})")
    passing.close()
    with open("/proc/self/statm") as file:
        print(int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE"))
lasting.close()
