"""A spreadsheet: formulas are parsed into closures, and a change recalculates the cells that depend on it."""

import operator
import random
import re
from collections import defaultdict
from collections.abc import Callable
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

TOKEN = re.compile(r"[A-Z]\d+:[A-Z]\d+|[A-Z]\d+|[A-Z]+|[\d.]+|\S")
LEVELS: list[dict[str, Callable[[float, float], float]]] = [
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv},
]
FUNCTIONS: dict[str, Callable[[list[float]], float]] = {"SUM": sum, "MAX": max, "MIN": min, "AVERAGE": fmean}

Formula = Callable[[dict[str, Any]], float]


def cells_in(span: str) -> list[str]:
    first, last = span.split(":")
    columns = map(chr, range(ord(first[0]), ord(last[0]) + 1))
    return [f"{column}{row}" for column in columns for row in range(int(first[1:]), int(last[1:]) + 1)]


def combine(apply: Callable[[float, float], float], left: Formula, right: Formula) -> Formula:
    return lambda values: apply(left(values), right(values))


class Parser:
    def __init__(self, source: str) -> None:
        self.tokens = ["", *reversed(TOKEN.findall(source))]
        self.inputs: list[str] = []

    def expression(self, level: int = 0) -> Formula:
        if level == len(LEVELS):
            return self.atom()
        formula = self.expression(level + 1)
        while self.tokens[-1] in LEVELS[level]:
            formula = combine(LEVELS[level][self.tokens.pop()], formula, self.expression(level + 1))
        return formula

    def atom(self) -> Formula:
        token = self.tokens.pop()
        if token == "(":
            inner = self.expression()
            self.tokens.pop()
            return inner
        if token in FUNCTIONS:
            _, span, _ = (self.tokens.pop() for _ in range(3))
            names = cells_in(span)
            self.inputs += names
            return lambda values: FUNCTIONS[token]([values[name] for name in names if values[name] is not None])
        if token[0].isalpha():
            self.inputs.append(token)
            return operator.itemgetter(token)
        number = float(token)
        return lambda _: number


class Sheet:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.formulas: dict[str, Formula] = {}
        self.readers: dict[str, set[str]] = defaultdict(set)

    def __setitem__(self, name: str, source: str) -> None:
        parser = Parser(source)
        self.formulas[name] = parser.expression()
        for cell in parser.inputs:
            self.readers[cell].add(name)
        stale, waiting = {}, [name]
        while waiting:
            if (cell := waiting.pop()) not in stale:
                stale[cell] = self.readers[cell]
                waiting.extend(stale[cell])
        for cell in reversed(list(TopologicalSorter(stale).static_order())):
            try:
                self.values[cell] = self.formulas[cell](self.values)
            except (ZeroDivisionError, TypeError):  # fmt: skip
                self.values[cell] = None


def main() -> None:
    dice, sheet, rows = random.Random(6), Sheet(), 120
    sheet["E0"] = "0"
    for row in range(1, rows + 1):
        sheet[f"A{row}"], sheet[f"B{row}"] = str(dice.randrange(20)), f"{dice.uniform(1, 90):.2f}"
        sheet[f"C{row}"] = f"A{row} * B{row} * (1 + 0.2)"
        sheet[f"D{row}"] = f"C{row} / A{row} - AVERAGE(B{max(1, row - 6)}:B{row})"
        sheet[f"E{row}"] = f"E{row - 1} * 1.001 + C{row}"
    sheet["F1"] = f"SUM(C1:D{rows}) + MAX(E1:E{rows}) - MIN(D1:D{rows})"
    for edit in range(1, 9001):
        sheet[f"{dice.choice('AB')}{dice.randint(1, rows)}"] = f"{dice.randrange(20)} * (3 - 2)"
        if edit % 1000 == 0:
            print(f"{edit:>5} {sheet.values['F1']:>12,.2f} {list(sheet.values.values()).count(None)} errors")


main()
