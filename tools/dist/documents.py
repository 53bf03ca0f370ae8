"""A small report generator, for the release's profile and layout: markup, expressions compiled from trees, archives."""

import ast
import base64
import csv
import html
import io
import pickle
import pprint
import re
import textwrap
import unicodedata
import uuid
import warnings
import weakref
import zlib
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import groupby, islice, product
from operator import attrgetter, itemgetter
from types import CodeType
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

PAGE = """<report title="Café &amp; bakery">
  <line each="row in rows" when="row.count % 3 and not row.name.startswith('x')">{row.name!s:>12} sold {row.count}</line>
  <total>{sum([row.count for row in rows]) / len(rows):.2f} on average, {max(r.price for r in rows)} at most</total>
</report>"""


class Lookups(ast.NodeTransformer):
    """Has `a.b` read a key of a mapping as well as an attribute."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Call(ast.Name("look_up", ast.Load()), [self.visit(node.value), ast.Constant(node.attr)], [])


def look_up(holder: Any, name: str) -> Any:
    return holder[name] if isinstance(holder, Mapping) else getattr(holder, name)


@cache
def compiled(source: str) -> CodeType:
    return compile(ast.fix_missing_locations(Lookups().visit(ast.parse(source, mode="eval"))), "<page>", "eval")


def render(element: ElementTree.Element, names: dict[str, Any]) -> Iterator[ElementTree.Element]:
    name, source = re.split(r"\s+in\s+", element.get("each", "_ in [0]"), maxsplit=1)
    for item in eval(compiled(source), names):
        inner = {**names, name: item}
        if eval(compiled(element.get("when", "True")), inner):
            result = ElementTree.Element(element.tag, link=quote(element.get("title", "")))
            result.text = html.escape(eval(compiled("f" + repr((element.text or "").strip())), inner))
            result.extend([part for child in element for part in render(child, inner)])
            yield result


def read_rows() -> list[dict[str, Any]]:
    table = io.StringIO()
    words = ("".join(letters) for letters in product("bcx", "aéo", "lnr"))
    csv.writer(table).writerows((word, len(word) * number, f"{number}/8") for number, word in enumerate(words))
    table.seek(0)
    return [
        {"name": unicodedata.normalize("NFC", name), "count": int(count), "price": Fraction(price)}
        for name, count, price in csv.reader(table)
    ]


def main() -> None:
    recent: deque[str] = deque(maxlen=5)
    sizes: defaultdict[str, list[int]] = defaultdict(list)
    for _ in range(30):
        rows = pickle.loads(zlib.decompress(base64.b64decode(base64.b64encode(zlib.compress(pickle.dumps(read_rows()))))))
        (page,) = render(ElementTree.fromstring(PAGE), {"rows": rows, "look_up": look_up})
        watcher, stream = weakref.ref(page), io.BytesIO()
        ElementTree.ElementTree(page).write(stream, encoding="utf-8")
        for tag, parts in groupby(page.iterfind(".//*"), attrgetter("tag")):
            sizes[tag].append(len(list(parts)))
        with warnings.catch_warnings(), suppress(KeyError):
            recent.append(textwrap.shorten(stream.getvalue().decode(), 60) + uuid.uuid4().hex)
        assert watcher() is page
    shown = map(partial(pprint.pformat, width=40), islice(sorted(rows, key=itemgetter("count")), 3))
    print(OrderedDict(sizes), *shown, len(recent))


main()
