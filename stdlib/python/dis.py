"""Shows and decodes pyvm's register bytecode."""

import _opcode
import sys
from collections import namedtuple
from collections.abc import Iterator
from opcode import *  # noqa: F403
from opcode import hasconst, hasjump, hasname, opname
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO

COMPILER_FLAG_NAMES = {
    1: "OPTIMIZED",
    2: "NEWLOCALS",
    4: "VARARGS",
    8: "VARKEYWORDS",
    16: "NESTED",
    32: "GENERATOR",
    64: "NOFREE",
    128: "COROUTINE",
    256: "ITERABLE_COROUTINE",
    512: "ASYNC_GENERATOR",
    0x4000000: "HAS_DOCSTRING",
    0x8000000: "METHOD",
}

Positions = namedtuple("Positions", "lineno end_lineno col_offset end_col_offset", defaults=[None, None, None, None])
Instruction = namedtuple("Instruction", "opname opcode arg argval argrepr offset starts_line line_number positions")


def _code_of(subject: Any) -> CodeType:
    subject = getattr(subject, "__func__", subject)
    for attribute in ("__code__", "gi_code", "ag_code", "cr_code"):
        subject = getattr(subject, attribute, subject)
    if isinstance(subject, str):
        try:
            return compile(subject, "<dis>", "eval")
        except SyntaxError:
            return compile(subject, "<dis>", "exec")
    if not isinstance(subject, CodeType):
        raise TypeError(f"don't know how to disassemble {type(subject).__name__} objects")
    return subject


def get_instructions(x: object) -> Iterator[Instruction]:
    """Decode each instruction. Its argument is its last field, where a name, a constant or a target goes."""
    code = _code_of(x)
    data, size, line = code.co_code, _opcode.INSTRUCTION_SIZE, None
    for offset, position in zip(range(0, len(data), size), code.co_positions(), strict=False):
        number, argument = _opcode.decode(data[offset : offset + size])
        if number in hasname:
            value = shown = code.co_names[argument]
        elif number in hasconst:
            value = code.co_consts[argument]
            shown = repr(value)
        else:
            value, shown = argument * size if number in hasjump else argument, ""
        starts_line, line = position[0] != line, position[0]
        yield Instruction(
            opname[number], number, argument, value, shown, offset, starts_line, line, Positions(*position)
        )


def findlinestarts(code: CodeType) -> Iterator[tuple[int, int | None]]:
    """Give the offset at which each run of instructions from one line starts, and that line."""
    return ((each.offset, each.line_number) for each in get_instructions(code) if each.starts_line)


def findlabels(code: CodeType) -> list[int]:
    """Return the offsets that jumps go to."""
    return sorted({each.argval for each in get_instructions(code) if each.opcode in hasjump})


def dis(x: object, *, file: TextIO | None = None) -> None:
    """Print the instructions of a function, code object or source string, or of the functions in a class or module."""
    if not isinstance(x, (type, type(sys))):
        print(_opcode.listing(_code_of(x)), end="", file=file)
        return
    for name, member in sorted(vars(x).items()):
        if hasattr(getattr(member, "__func__", member), "__code__"):
            print(f"Disassembly of {name}:", file=file)
            dis(member, file=file)
            print(file=file)


def disassemble(co: CodeType, lasti: int = -1, *, file: TextIO | None = None) -> None:
    """Print the instructions of a code object."""
    dis(co, file=file)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: pyvm -m dis FILE")
    with open(sys.argv[1], "rb") as source:
        dis(compile(source.read(), sys.argv[1], "exec"))
