"""A static site generator: turns light markup into HTML, and builds a table of contents and a search index."""

import hashlib
import html
import math
import random
import re
import string
from collections import Counter, defaultdict
from itertools import groupby

INLINE = re.compile(r"\*\*(?P<strong>.+?)\*\*|\*(?P<em>.+?)\*|`(?P<code>.+?)`|\[\[(?P<a>.+?)\]\]")
LAYOUT = string.Template("<html><title>$title</title><nav>$contents</nav><main>$body</main></html>")
DRESSINGS = ["**{}**", "*{}*", "`{}<T>`", "[[{}]]", "{},", "{} &"]


class Element:
    def __init__(self, tag: str, *children: object, **attributes: str) -> None:
        self.tag, self.children, self.attributes = tag, children, attributes

    def __str__(self) -> str:
        attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in self.attributes.items())
        inner = "".join(html.escape(child) if isinstance(child, str) else str(child) for child in self.children)
        return f"<{self.tag}{attributes}>{inner}</{self.tag}>"


def write_page(dice: random.Random, vocabulary: list[str]) -> str:
    def sentence(length: int) -> str:
        words = dice.choices(vocabulary, k=length)
        return " ".join(dice.choice(DRESSINGS).format(word) if len(word) == 4 else word for word in words).capitalize()

    blocks = []
    for _ in range(8):
        blocks.append("#" * dice.randint(1, 3) + " " + sentence(3))
        blocks.append("\n".join(sentence(12) + "." for _ in range(4)))
        blocks.append("\n".join(dice.choice(["- ", "- ", "> "]) + sentence(5) for _ in range(4)))
    return "\n\n".join(blocks)


def slug(title: str) -> str:
    return "-".join("".join(letter if letter.isalnum() else " " for letter in title.lower()).split())


def inline(source: str) -> list[object]:
    parts: list[object] = []
    end = 0
    for found in INLINE.finditer(source):
        tag = str(found.lastgroup)
        attributes = {"href": f"/{slug(found[tag])}.html"} if tag == "a" else {}
        parts += source[end : found.start()], Element(tag, found[tag], **attributes)
        end = found.end()
    return [*parts, source[end:]]


def render(title: str, source: str) -> str:
    body, contents = [], []
    for mark, run in groupby(source.splitlines(), lambda line: line[:1] if line[:1] in "#->" else "text"):
        lines = list(run)
        if mark == "#":
            marks, _, heading = lines[0].partition(" ")
            body.append(Element(f"h{len(marks)}", *inline(heading), id=slug(heading)))
            contents.append(Element("li", Element("a", heading, href="#" + slug(heading))))
        elif mark == "-":
            body.append(Element("ul", *(Element("li", *inline(line[2:])) for line in lines)))
        elif mark:
            joined = " ".join(line.lstrip("> ") for line in lines)
            body.append(Element("blockquote" if mark == ">" else "p", *inline(joined)))
    return LAYOUT.substitute(title=title, contents=Element("ol", *contents), body="\n".join(map(str, body)))


def main() -> None:
    dice = random.Random(5)
    vocabulary = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 9))) for _ in range(3000)]
    digest, pages = hashlib.sha256(), 1600
    index: dict[str, dict[str, int]] = defaultdict(dict)
    for number in range(pages):
        title, source = f"Page {number}", write_page(dice, vocabulary)
        digest.update(render(title, source).encode())
        for word, count in Counter(word.strip(string.punctuation) for word in source.lower().split()).items():
            index[word][title] = count
    print(digest.hexdigest())
    for start in range(0, 15, 3):
        scores: dict[str, float] = defaultdict(float)
        for word in vocabulary[start : start + 3]:
            for title, count in index[word].items():
                scores[title] += count * math.log(pages / len(index[word]))
        print(sorted(scores, key=lambda title: (-scores[title], title))[:3])


main()
