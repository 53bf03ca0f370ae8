"""For each format that pyvm parses itself: valid samples, and a function that reads one and uses the result."""

import _sre
import ast
import codecs
import contextlib
import csv
import datetime
import decimal
import dis
import io
import json
import marshal
import pickle
import re
import struct
import time
import tokenize
import zoneinfo
from collections import OrderedDict, deque
from importlib.machinery import SourcelessFileLoader
from importlib.util import MAGIC_NUMBER
from xml.etree import ElementTree

SOURCE = r'''
def walk(items, *rest, scale=2, **named):
    """Text."""
    total, seen = 0, {}
    for index, item in enumerate(items):
        try:
            total += item * scale + items[index - 1]
            seen[f"{item!r:>{scale}}"] = [x for x in items[:2] if x in seen or x < 2.5]
        except (TypeError, KeyError) as error:
            del error
        finally:
            scale -= 1
    match total, seen:
        case [0, {"a": x, **y}] | [int(x), y] if x: yield x
    yield from (lambda: (total, *rest))()
class Box[T]:
    def __enter__(self): return super().__init__()
    def __exit__(self, *error): self.a = b"\x00", 1e300, 2j, 10**30, t"{self}"
    async def wait(self):
        async with self as x:
            async for y in x: await y
n = 0
while n < 4:
    with Box(): a, *b = walk([1, 2, n], n, key=None)
    n += 1
'''
CODE = compile(SOURCE, "sample", "exec")
BUILTINS = {name: __builtins__[name] for name in "__build_class__ enumerate TypeError KeyError int super".split()}
DATA = [None, True, 1, -(2**70), 1.5, "é", "a" * 3, b"b", (1, (2,)), {"a": [1]}, {3}, frozenset("a"), 2j]
OBJECTS = [*DATA, DATA, OrderedDict(a=1), deque([1]), datetime.datetime(2000, 1, 2), bytearray(2), range(3)]
PATTERNS = [r"(?P<a>a|bc)*?\b[^x-z\d]{2,5}(?=a)(?<!b)\1$", r"(?i)(a)?(?(1)é|c)(?>a+)b*+.", r"abc[ab]+|(?:x(y))+"]
ZONE = (b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 0, 0) + b"TZif2" + bytes(15)) + struct.pack(
    ">6l2q2BlBBlBB8s", 0, 0, 0, 2, 2, 8, 0, 10**6, 1, 0, 3600, 0, 0, 7200, 1, 4, b"CET\0CES\0"
)


class Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        kinds = OrderedDict, deque, datetime.datetime, bytearray, range, complex, set, frozenset, bytes, codecs.encode
        return {kind.__name__: kind for kind in kinds}.get(
            name.replace("xrange", "range"), lambda *arguments: Exception()
        )


def run(code):
    exec(code, {"__builtins__": BUILTINS, "__name__": "sample"})


def read_code(data):
    code = marshal.loads(data)
    with contextlib.suppress(Exception):
        list(code.co_positions()), list(dis.get_instructions(code)), hash(code)
    run(code)


def read_cache(data):
    class Loader(SourcelessFileLoader):
        def get_data(self, path):
            return data

    run(Loader("sample", "sample.pyc").get_code("sample"))


def read_instructions(data):
    """The sample is the instructions of the first function."""
    run(CODE.replace(co_consts=tuple(WALK.replace(co_code=data) if item is WALK else item for item in CODE.co_consts)))


def read_source(data):
    with contextlib.suppress(Exception):
        list(tokenize.tokenize(io.BytesIO(data).readline))
    compile(ast.parse(data), "sample", "exec")
    run(compile(data, "sample", "exec"))


def use_pattern(pattern):
    for text in ("", "abcabc aaxy", "aaé€ab\n"):
        pattern.findall(text), pattern.fullmatch(text), pattern.sub(r"\g<0>", text), pattern.split(text)


def read_program(data):
    words = [word if word < 255 else 2**32 - 1 for word in data]
    use_pattern(_sre.compile("", 0, words, 2, {}, (None,) * 3))


def read_format(text):
    for value in (-12345, 1234.5, "é", 2j, 10**30, decimal.Decimal("1.50")):
        for use in (format, lambda value, text: text.format(value, a=[value]), lambda value, text: text % (value, 3)):
            with contextlib.suppress(Exception):
                use(value, text)


def read_literal(text):
    dates = datetime.datetime.fromisoformat, datetime.time.fromisoformat, datetime.date.max.strftime, time.strftime
    for parse in (int, float, complex, float.fromhex, bytes.fromhex, decimal.Decimal, *dates):
        with contextlib.suppress(Exception):
            parse(text)


def read_encoded(data):
    for codec in "utf-8 utf-16 utf-32 utf-7 unicode_escape raw_unicode_escape gb18030 iso2022_jp_2 euc_kr hz".split():
        with contextlib.suppress(Exception):
            data.decode(codec, "replace").encode(codec, "backslashreplace")


def read_zone(data):
    zone = zoneinfo.ZoneInfo.from_file(io.BytesIO(data))
    for year in (1, 1970, 2040, 9999):
        moment = datetime.datetime(year, 3, 28, tzinfo=zone)
        moment.dst(), moment.tzname(), zone.fromutc(moment)


def as_text(read):
    return lambda data: read(data.decode(errors="surrogateescape"))


def program_of(pattern):
    return bytes(min(word, 255) for word in re._compiler._code(re._parser.parse(pattern), re.UNICODE.value))


WALK = next(item for item in CODE.co_consts if getattr(item, "co_name", "") == "walk")
FORMATS = {
    "marshal": ([marshal.dumps([DATA, DATA], version) for version in (0, 5)], lambda data: repr(marshal.loads(data))),
    "code": ([marshal.dumps(CODE)], read_code),
    "cache": ([MAGIC_NUMBER + bytes(12) + marshal.dumps(CODE)], read_cache),
    "instructions": ([WALK.co_code], read_instructions),
    "source": ([SOURCE.encode()], read_source),
    "pickle": ([pickle.dumps(OBJECTS, n) for n in (0, 2, 5)], lambda data: repr(Unpickler(io.BytesIO(data)).load())),
    "pattern": ([pattern.encode() for pattern in PATTERNS], as_text(lambda text: use_pattern(re.compile(text)))),
    "pattern program": ([program_of(pattern) for pattern in PATTERNS], read_program),
    "format": ([b"*=+z#012,.3_f", b"{0!r:^{a[0]}} {a[0].real:n}", b"%-#08.3g %c", b"%*s%%"], as_text(read_format)),
    "struct": ([b"<2h3sxq?e5p", b"@bPn0ld"], lambda data: struct.unpack_from(data, bytes(99))),
    "literal": ([b"-1_0.5e+3j", b"0x1.8p-3", b"2000-W01-2T03:04:05.678+01:30", b"%Y%-d%:z"], as_text(read_literal)),
    "encoded": (["aé中\\N{DASH}\\u12".encode(name) for name in ("utf-7", "utf-16", "iso2022_jp_2")], read_encoded),
    "json": ([rb'{"a": [1, -2.5e3, null, "\ud83d\ude00\n"], "b": {"c": NaN}}'], json.loads),
    "csv": ([b'a,"b""c\nd",e\r\n,\\'], as_text(lambda text: list(csv.reader(io.StringIO(text), escapechar="\\")))),
    "xml": (
        [
            b'<?xml version="1.0" encoding="utf-8"?><!DOCTYPE a [<!ENTITY e "<b/>&#65;"><!ELEMENT a (b|c)*>'
            b'<!ATTLIST a d CDATA "x">]><a xmlns:n="u" n:b="&lt;"><!--c--><?p q?>&e;<![CDATA[\xc3\xa9]]></a>'
        ],
        ElementTree.fromstring,
    ),
    "zone": ([ZONE + b"\nCET-1CEST,M3.5.0,J300/3\n"], read_zone),
}
