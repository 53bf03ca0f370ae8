"""Runs random programs on pyvm, on pyvm without specialization, and on CPython, and compares all that they log.

A program calls one function until its sites are specialized and fused. It then passes odd values through the same
sites, and changes the classes, functions and globals that they depend on.
"""

import itertools
import os
import random
import re
import textwrap

import grammar
from harness import CPYTHON, Death, Outcome, batches, conclude, parse_options, run_cases

WARM_RUNS = 200
ODD_RUNS = 16
VARIABLE = re.compile(r"(?<![\w.'])(" + "|".join(grammar.VARIABLES) + r")\b(?!['=])")
LOOP_OVER_DICT = re.compile(r"for .* in .*\bd(:|\.items|\.values)")


class Writer:
    """Writes the program that has some number."""

    def __init__(self, number: int) -> None:
        self.random = random.Random(number)

    def expression(self, kind: str, depth: int) -> str:
        if kind == "A":
            kind = self.random.choice("IIFSLORB")
        if kind.islower() or depth == 0 or self.random.random() < 0.3:
            return self.random.choice(grammar.LEAVES[kind.upper()])
        return self.fill(self.random.choice(grammar.EXPRESSIONS[kind]), depth - 1)

    def fill(self, template: str, depth: int) -> str:
        return re.sub(r"\$(\w)", lambda match: self.expression(match[1], depth), template)

    def statement(self, nesting: int, extra: list[str]) -> str:
        is_compound = nesting > 0 and self.random.random() < 0.35
        template = self.random.choice(grammar.COMPOUND_STATEMENTS if is_compound else grammar.STATEMENTS + extra)
        filled = self.fill(template.replace("\\n", "\n"), self.random.choice((1, 1, 2, 2, 3)))
        if not is_compound and re.search(r"\b([qr]|Tracked)\b", filled):
            filled += "\nevents.append(';')"
        whole = re.sub(r"( +)\$\$", lambda match: textwrap.indent(self.block(nesting - 1, 2, extra), match[1]), filled)
        # The language does not say what a loop over a dict visits once it has both removed and added keys.
        return whole.replace("d.pop(", "d.get(") if LOOP_OVER_DICT.match(whole) else whole

    def block(self, nesting: int, most: int, extra: list[str]) -> str:
        return "\n".join(self.statement(nesting, extra) for _ in range(self.random.randint(1, most)))

    def function(self) -> tuple[str, list[str]]:
        """The source of `run`, and its parameters."""
        header, extra, wrapper = self.random.choice(
            [
                *[("def run", ["if $B:\n    return $A"] * 3, "")] * 4,
                ("def body", ["yield $A", "yield from $T", "q = yield $I"] * 5, "list(body(*arguments))"),
                ("async def body", ["i = await echo($I)", "r = await echo($R)"] * 5, "finish(body(*arguments))"),
                ("", [], ""),
            ]
        )
        body = self.block(2, 4, extra)
        names = list(dict.fromkeys(VARIABLE.findall(body))) or ["i"]
        listed = ", ".join(names)
        if not header:
            source = f"{listed}, = arguments\narguments = fuel = 6\n{body}\nnote(({listed},))\n"
            code = f'code = compile(r"""\n{source}""", "<top level>", "exec")\n'
            return (
                code + "def run(*given):\n    global arguments\n    arguments = given\n    exec(code, globals())",
                names,
            )
        ending = f"yield {listed}" if header == "def body" else f"return {listed}"
        source = f"{header}({listed}):\n" + textwrap.indent(f"global last\nfuel = 6\n{body}\n{ending}", "    ")
        return source + (wrapper and f"\ndef run(*arguments):\n    return {wrapper}"), names

    def program(self) -> str:
        source, names = self.function()
        usual = {name: self.random.choice(grammar.VARIABLES[name][0]) for name in names}
        words = set(re.findall(r"\w+", source + " ".join(usual.values())))
        if words & {"Point", "Child"}:
            words.add("Base")
        changes = [
            change for change in grammar.CHANGES if change.removeprefix("del ").split(".")[0].split()[0] in words
        ]

        def call(arguments: dict[str, str]) -> str:
            return f"lambda: run({', '.join(arguments.values())})"

        lines = [source, f"usual = {call(usual)}", f"warm(usual, {WARM_RUNS})"]
        for turn in range(ODD_RUNS):
            chosen = self.random.sample(names, min(len(names), self.random.choice((1, 1, 2))))
            odd = call(usual | {name: self.random.choice(grammar.VARIABLES[name][1]) for name in chosen})
            if turn >= ODD_RUNS // 2 and self.random.random() < 0.4:
                change = self.random.choice(self.random.choice([changes or grammar.CHANGES] * 3 + [grammar.CHANGES]))
                lines += [f"pending.append({change!r})", "attempt(usual)", "attempt(hook)", "attempt(usual)"]
            lines.append(f"warm({odd}, 80)" if self.random.random() < 0.04 else f"attempt({odd})")
        return "\n".join([*lines, "sys.settrace(None)"])


def first_difference(expected: Outcome, actual: Outcome) -> str:
    if isinstance(expected, Death) or isinstance(actual, Death):
        return f"  {expected if isinstance(expected, Death) else actual}"
    pairs = enumerate(itertools.zip_longest(expected, actual, fillvalue=""))
    index, (wanted, found) = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
    start = max(0, len(os.path.commonprefix([wanted, found])) - 60)
    return f"  call {index} should log {wanted[start:]:.200}\n  but logs {found[start:]:.200}"


def judge(cpython: Outcome, generic: Outcome, specialized: Outcome) -> str | None:
    if isinstance(cpython, Death) or len(cpython) <= ODD_RUNS:
        return f"did not run to its end on CPython: {cpython!s:.200}"
    if specialized != generic:
        return f"is changed by specialization:\n{first_difference(generic, specialized)}"
    if generic != cpython:
        return f"differs from CPython:\n{first_difference(cpython, generic)}"
    return None


def main() -> None:
    options = parse_options(__doc__, count=3000)
    interpreters = CPYTHON, [options.pyvm, "-X", "specialize=off"], [options.pyvm, "-X", "superinstructions=eager"]
    failures = 0
    for numbers in batches(options):
        programs = [Writer(number).program() for number in numbers]
        runs = [run_cases(interpreter, "world.py", programs) for interpreter in interpreters]
        for number, program, *outcomes in zip(numbers, programs, *runs, strict=True):
            if options.count == 1:
                print(program)
            if fault := judge(*outcomes):
                failures += 1
                print(f"program {number} {fault}", flush=True)
    conclude(failures, options.count, "programs")


if __name__ == "__main__":
    main()
