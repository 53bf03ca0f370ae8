"""Data formats: JSON, CSV, pickle, XML and SQLite."""

import csv
import io
import json
import pickle
import sqlite3
from typing import Any
from xml.etree import ElementTree

from inputs import (
    on,
    pairs,
    records,
)


class Unit:
    def __init__(self, name: str, health: int) -> None:
        self.name, self.health = name, health


def json_text(size: int) -> str:
    return json.dumps(records(size))


def csv_lines(size: int) -> list[str]:
    return ["id,name,note", *(f'{number},{word},"{word}, again"' for word, number in pairs(size))]


def pickled(size: int) -> bytes:
    return pickle.dumps(records(size))


def units(size: int) -> list[Unit]:
    return [Unit(word, number) for word, number in pairs(size)]


def xml_text(size: int) -> str:
    return (
        "<all>" + "".join(f'<item id="{number}"><name>{word}</name></item>' for word, number in pairs(size)) + "</all>"
    )


def database(size: int) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.execute("create table stock (name text, amount integer)")
    connection.executemany("insert into stock values (?, ?)", pairs(size))
    connection.commit()
    return connection


@on(records, large=3_000)
def json_dumps(rows: list[dict[str, Any]]) -> object:
    return json.dumps(rows)


@on(records, large=3_000)
def json_indented(rows: list[dict[str, Any]]) -> object:
    return json.dumps(rows, indent=2, sort_keys=True)


@on(json_text, large=3_000)
def json_loads(source: str) -> object:
    return json.loads(source)


@on(records, large=1_000)
def json_lines(rows: list[dict[str, Any]]) -> object:
    return [json.loads(json.dumps(row)) for row in rows]


@on(csv_lines)
def csv_read(items: list[str]) -> object:
    return list(csv.reader(items))


@on(csv_lines, large=3_000)
def csv_read_dicts(items: list[str]) -> object:
    return list(csv.DictReader(items))


@on(pairs)
def csv_write(items: list[tuple[str, int]]) -> object:
    file = io.StringIO()
    csv.writer(file).writerows(items)
    return file.getvalue()


@on(records, large=3_000)
def pickle_dumps(rows: list[dict[str, Any]]) -> object:
    return len(pickle.dumps(rows)) > len(rows)


@on(pickled, large=3_000)
def pickle_loads(data: bytes) -> object:
    return pickle.loads(data)


@on(units, large=3_000)
def pickle_instances(army: list[Unit]) -> object:
    return [unit.name for unit in pickle.loads(pickle.dumps(army))]


@on(xml_text, large=3_000)
def xml_parse(source: str) -> object:
    return [(item.get("id"), item.findtext("name")) for item in ElementTree.fromstring(source).iter("item")]


@on(pairs, large=2_000)
def xml_write(items: list[tuple[str, int]]) -> object:
    root = ElementTree.Element("all")
    for word, number in items:
        ElementTree.SubElement(root, "item", id=str(number)).text = word
    return ElementTree.tostring(root)


@on(database, large=5_000)
def sqlite_insert(connection: sqlite3.Connection) -> object:
    rows = connection.execute("select * from stock").fetchall()
    added = connection.executemany("insert into stock values (?, ?)", rows).rowcount
    connection.rollback()
    return added


@on(database)
def sqlite_scan(connection: sqlite3.Connection) -> object:
    return list(connection.execute("select name, amount from stock"))


@on(database, large=3_000)
def sqlite_queries(connection: sqlite3.Connection) -> object:
    (size,) = connection.execute("select max(rowid) from stock").fetchone()
    return [connection.execute("select name from stock where rowid = ?", (row,)).fetchone() for row in range(size)]
