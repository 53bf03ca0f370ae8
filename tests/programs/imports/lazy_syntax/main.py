"""`lazy import` runs a module at the first use of a name that it binds. The output is that of CPython 3.15."""
import sys
import traceback

lazy import loud
lazy import parts.first
lazy import parts.second as second
lazy from parts.third import len, unused
lazy import absent

print("loud" in sys.modules, "parts" in sys.modules)
print(sum(loud.VALUE for _ in range(1000)))
print(parts.first.VALUE, second.VALUE)
del unused
print({len for _ in range(1000)})

globals()
for attempt in range(2):
    try:
        print(absent)
    except ModuleNotFoundError as error:
        print(error, "|", error.__cause__, "|", traceback.extract_tb(error.__cause__.__traceback__)[0].line)

lazy = "still a name"
for source in [
    "def f():\n lazy import a",
    "class C:\n lazy from a import b",
    "try: pass\nfinally:\n lazy import a",
    "lazy from a import *",
    "lazy from __future__ import annotations",
]:
    try:
        compile(source, "<source>", "exec")
    except SyntaxError as error:
        print(error.msg)
