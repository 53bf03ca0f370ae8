"""Cleans an address book: it validates the rows of a CSV file, finds near duplicates, and writes the merged cards."""

import csv
import io
import random
import textwrap
import unicodedata
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from datetime import date
from itertools import combinations

SYLLABLES = "an bé ca dor el fü gar hin io jø ka lu mé nor os pa ri sa tö ul vi wen".split()


@dataclass(frozen=True)
class Contact:
    name: str
    phone: str
    born: date
    town: str

    def __post_init__(self) -> None:
        if len(self.phone) != 9:
            raise ValueError("a phone number has nine digits")


def write_book(dice: random.Random, people: int) -> io.StringIO:
    def word() -> str:
        return "".join(dice.choices(SYLLABLES, k=3)).title()

    book, towns = io.StringIO(), [word() for _ in range(40)]
    writer = csv.writer(book)
    writer.writerow(["name", "phone", "born", "town"])
    for _ in range(people):
        given, family, town = word(), word(), dice.choice(towns)
        phone = f"{dice.randrange(10**9):09}"
        born = f"{dice.randint(1950, 2005)}-{dice.randint(1, 12):02}-{dice.randint(1, 31):02}"
        for _ in range(dice.choice([1, 1, 2, 3])):
            name = dice.choice([f"{given} {family}", f"{family.upper()}, {given}", f" {given}  {family[:-1]}"])
            number = dice.choice([phone, f"({phone[:3]}) {phone[3:6]}-{phone[6:]}", phone, phone[1:]])
            writer.writerow([name, number, born, dice.choice([town, town, ""])])
    book.seek(0)
    return book


def read_contact(row: dict[str, str]) -> Contact:
    name = " ".join(" ".join(reversed(row["name"].split(","))).split()).title()
    return Contact(name, "".join(filter(str.isdigit, row["phone"])), date.fromisoformat(row["born"]), row["town"])


def folded(name: str) -> str:
    return "".join(mark for mark in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(mark))


def trigrams(name: str) -> set[str]:
    padded = f"  {folded(name)} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def merge(contacts: list[Contact]) -> list[Contact]:
    grams, leaders = [trigrams(contact.name) for contact in contacts], list(range(len(contacts)))
    for first, second in combinations(range(len(contacts)), 2):
        if len(grams[first] & grams[second]) / len(grams[first] | grams[second]) > 0.6:
            leaders[second] = leaders[first]
    groups = defaultdict(list)
    for leader, contact in zip(leaders, contacts, strict=True):
        groups[leader].append(contact)
    return [
        replace(max(group, key=lambda contact: len(contact.name)), town=max(contact.town for contact in group))
        for group in groups.values()
    ]


def main() -> None:
    faults, by_month = Counter[str](), defaultdict(list)
    for row in csv.DictReader(write_book(random.Random(12), 27_000)):
        try:
            contact = read_contact(row)
        except ValueError as error:
            faults["phone" if "phone" in str(error) else "date"] += 1
        else:
            by_month[contact.born.replace(day=1)].append(contact)
    merged = sorted((each for month in by_month.values() for each in merge(month)), key=lambda each: folded(each.name))
    cards = ["\n".join(f"{key.upper()}:{value}" for key, value in asdict(contact).items()) for contact in merged]
    print(dict(faults), len(cards), zlib.crc32(textwrap.indent("\n\n".join(cards), "  ").encode()))
    print(ascii(Counter(contact.town for contact in merged).most_common(3)))


main()
