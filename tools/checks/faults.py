"""Runs programs while the world fails around them. pyvm must end as CPython does, and keep what CPython keeps."""

import os
import subprocess
import tempfile
import textwrap
from pathlib import Path

from harness import CPYTHON, conclude, parse_options

PREAMBLE = """
import os, resource, signal, subprocess, sys, threading, time

def fill_disk(at):
    resource.setrlimit(resource.RLIMIT_FSIZE, (at, resource.RLIM_INFINITY))

def close_pipe(descriptor):
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, descriptor)

def forever(work):
    def repeat():
        while True:
            work()
    threading.Thread(target=repeat, daemon=True).start()

def run(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
"""
IMPORT_AT_LIMIT = """
with open("big.py", "w") as file:
    file.writelines(f"def f{n}(): return {n}\\n" for n in range(300))
for size in (0, 10, 100, 3000):
    run(f"import signal, resource; signal.signal(signal.SIGXFSZ, signal.%s);"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size})); import big")
    print(run("import sys; sys.dont_write_bytecode = True; import big; print(big.f299())").stdout)
print(run("import big").stderr, run("import big; print(big.f7())").stdout)
"""
PROGRAMS = {
    "full standard output": "os.dup2(os.open('/dev/full', os.O_WRONLY), 1); print('a')",
    "full standard error": "os.dup2(os.open('/dev/full', os.O_WRONLY), 2); print('a'); 1 / 0",
    "full disk on close": "f = open('/dev/full', 'w'); f.write('a')\ntry: f.close()\nfinally: print(f.closed)",
    "full disk in a finalizer": "open('/dev/full', 'w').write('a'); print('goes on')",
    "disk fills midway": "fill_disk(10000)\nwith open('out', 'w') as file:\n    file.writelines(['abc\\n'] * 9999)",
    "disk has room again": """
        fill_disk(5); file = open('out', 'wb'); file.write(b'0123456789')
        try: file.flush()
        except OSError as error: print(error)
        fill_disk(99); file.close()
    """,
    "full disk under gzip": "import gzip; fill_disk(3)\nwith gzip.open('out', 'wb') as file: file.write(b'a' * 99)",
    "full disk under sqlite": """
        import sqlite3; database = sqlite3.connect('database'); database.execute('create table t(a)'); fill_disk(20000)
        try:
            with database: database.execute('insert into t values (?)', [bytes(99999)])
        except sqlite3.OperationalError: print(database.execute('select count(*) from t').fetchall())
        database.close()
    """,
    "full disk under a cache": IMPORT_AT_LIMIT % "SIG_IGN",
    "killed while a cache is written": IMPORT_AT_LIMIT % "SIG_DFL",
    "closed pipe": "close_pipe(1)\nfor n in range(10**6): print(n)",
    "closed pipe at exit": "close_pipe(1); print('a'); open('out', 'w').write('kept')",
    "closed pipe that kills": "signal.signal(signal.SIGPIPE, signal.SIG_DFL); close_pipe(1); print('a', flush=True)",
    "closed standard error": "close_pipe(2); print('a'); sys.exit('message')",
    "closed descriptor": "os.close(1); print('a')",
    "no descriptors left": """
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)); files = []
        try:
            while True: files.append(open(os.devnull))
        except OSError as error: print(error.errno)
        files.clear(); import json; print(json.dumps(1))
    """,
    "files left open": "file = open('out', 'w'); file.write('kept'); print('a', end=''); raise KeyboardInterrupt",
    "file left on a class": "class Holder: file = open('out', 'w')\nHolder.file.write('kept'); sys.exit(3)",
    "memory runs out twice": """
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))
        for turn in range(2):
            try:
                kept = []
                while True: kept.append(bytes(10**6))
            except MemoryError: kept = None; print('recovered')
    """,
    "fork with threads": """
        import json, warnings; warnings.simplefilter('ignore')
        for work in (lambda: json.dumps([0] * 99), lambda: time.sleep(0.001), lambda: bytes(10**6)): forever(work)
        sys.setswitchinterval(1e-4)
        for turn in range(20):
            if not (child := os.fork()):
                import gc; gc.collect(); thread = threading.Thread(target=os.write, args=(1, b'.'))
                thread.start(); thread.join(); sys.exit(threading.active_count())
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
    """,
    "fork from a thread": """
        import warnings; warnings.simplefilter('ignore')
        def work():
            if child := os.fork(): print(os.waitpid(child, 0)[1])
            else: print(threading.main_thread() is threading.current_thread(), flush=True)
        threading.Thread(target=work).start()
    """,
    "daemon threads at exit": """
        import re, zlib; lock = threading.Lock(); lock.acquire(); reader, writer = os.pipe()
        for work in (lambda: [[] for _ in range(99)], lock.acquire, lambda: os.read(reader, 1),
                     lambda: zlib.compress(bytes(10**5)), lambda: re.match('(a*)*b', 'a' * 9)): forever(work)
        with open('out', 'w') as file: file.write('kept')
        time.sleep(0.02); print('done')
    """,
    "a thread outlives the main one": "threading.Timer(0.05, print, ['late']).start(); print('early'); 1 / 0",
    "terminated": "print('flushed', flush=True); os.kill(os.getpid(), signal.SIGTERM); time.sleep(5)",
}


def observe(interpreter: list[str], program: str) -> dict[str, object]:
    """All that a user would see."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    with tempfile.TemporaryDirectory() as folder:
        command = [*interpreter, "-c", PREAMBLE + textwrap.dedent(program)]
        try:
            run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)
        except subprocess.TimeoutExpired:
            return {"status": "still running"}
        kept = [path.read_bytes() for path in Path(folder).glob("out")]
    return {"status": run.returncode, "output": run.stdout, "error": run.stderr.splitlines()[-1:], "file": kept}


if __name__ == "__main__":
    pyvm, failures = parse_options(__doc__).pyvm, 0
    for name, program in PROGRAMS.items():
        expected, actual = observe(CPYTHON, program), observe([pyvm], program)
        if actual != expected or "output" not in expected:
            failures += 1
            print(f"{name}:\n  CPython: {expected!s:.300}\n  pyvm: {actual!s:.300}")
    conclude(failures, len(PROGRAMS), "programs")
