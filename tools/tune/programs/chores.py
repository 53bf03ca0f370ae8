"""Small jobs done with the parts of the standard library that are written in Python."""

import calendar
import colorsys
import configparser
import difflib
import fractions
import graphlib
import html.parser
import ipaddress
import random
import shlex
import statistics
import textwrap
import urllib.parse

WORDS = "north gate tower river stone market lantern cellar bridge orchard mill harbour".split()


class Outline(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.links += [urllib.parse.urljoin("file:///maps/", value) for name, value in attrs if name == "href"]


def main() -> None:
    dice = random.Random(5)
    for turn in range(8):
        words = dice.choices(WORDS, k=900)
        lines = textwrap.wrap(" ".join(words), 40)
        edited = [line if dice.random() < 0.8 else line.replace("e", "a", 1) for line in lines]
        print(sum(line.startswith("+") for line in difflib.ndiff(lines, edited)), len(shlex.split(" ".join(lines))))
        outline = Outline()
        outline.feed("".join(f'<p><a href="../{word}?n={turn}">{word}</a> &amp; more</p>' for word in words[:200]))
        settings = configparser.ConfigParser()
        settings.read_string("".join(f"[{word}]\nsize = {len(word)}\ntwice = %(size)s%(size)s\n" for word in WORDS))
        print(len(set(outline.links)), sum(settings.getint(word, "twice") for word in WORDS))
        samples = [dice.gauss(10, 2) + dice.triangular(0, 1) + dice.gammavariate(2, 1) for _ in range(1200)]
        dice.shuffle(samples)
        hues = [colorsys.rgb_to_hls(*colorsys.hsv_to_rgb(sample % 1, 0.5, 0.8))[0] for sample in samples]
        print(f"{statistics.stdev(samples):.4f} {statistics.quantiles(hues, n=20)[3]:.4f}")
        print(float(sum(fractions.Fraction(dice.randint(1, 9), below) for below in range(1, 200))))
        needs = {item: {dice.randrange(item) for _ in range(3)} for item in range(1, 400)}
        hosts = ipaddress.collapse_addresses(ipaddress.IPv4Network(dice.getrandbits(9)) for _ in range(200))
        print(list(graphlib.TopologicalSorter(needs).static_order())[-1], len(list(hosts)))
        print(len(calendar.TextCalendar().formatyear(2000 + turn)))


main()
