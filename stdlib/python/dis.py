"""Shows and decodes pyvm's register bytecode.

A local is shown by name and a temporary as %n, with ! if the instruction consumes it. A result comes first.
"""

import _opcode
import sys
from collections import namedtuple
from io import StringIO
from itertools import islice
from opcode import *  # noqa: F403
from opcode import __all__ as _opcode_names
from opcode import hasjump, opname
from types import CodeType, FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import TracebackType
    from typing import Any, Self, TextIO

__all__ = ["Bytecode", "Instruction", "code_info", "dis", "disassemble", "disco", "distb", "findlabels"]
__all__ += ["findlinestarts", "get_instructions", "show_code", *_opcode_names]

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

_SIZE: int = _opcode.INSTRUCTION_SIZE
_NAME_WIDTH = 24

Positions = namedtuple("Positions", "lineno end_lineno col_offset end_col_offset", defaults=[None, None, None, None])
_ExceptionTableEntry = namedtuple("_ExceptionTableEntry", "start end target depth lasti")
_Instruction = namedtuple(
    "_Instruction",
    "opname opcode arg argval argrepr offset start_offset starts_line line_number label positions cache_info",
    defaults=[None, None, None],
)


class Instruction(_Instruction):
    """One instruction. Its argument is its name, target, operator or count, or else its last constant or local."""

    oparg = property(lambda self: self.arg)
    baseopcode = property(lambda self: self.opcode)
    baseopname = property(lambda self: opname[self.opcode])
    cache_offset = end_offset = property(lambda self: self.offset + _SIZE)
    jump_target = property(lambda self: self.argval if self.opcode in hasjump else None)
    is_jump_target = property(lambda self: self.label is not None)

    def __str__(self) -> str:
        return _line(self, str(self.line_number or "--") if self.starts_line else "", 3, False) + "\n"


def _line(each: Instruction, place: str, width: int, is_current: bool) -> str:
    marks = f"{'-->' if is_current else '':3} {'>>' if each.is_jump_target else '':2}"
    return f"{place:>{width}} {marks} {each.offset:>5} {each.opname:{_NAME_WIDTH}} {each.argrepr}".rstrip()


def _code_of(subject: Any) -> CodeType:
    subject = getattr(subject, "__func__", subject)
    for attribute in ("__code__", "gi_code", "ag_code", "cr_code"):
        subject = getattr(subject, attribute, subject)
    if isinstance(subject, str):
        try:
            return compile(subject, "<dis>", "eval")
        except SyntaxError:
            pass
        return compile(subject, "<dis>", "exec")
    if not isinstance(subject, CodeType):
        raise TypeError(f"don't know how to disassemble {type(subject).__name__} objects")
    return subject


def _parse_exception_table(code: CodeType) -> list[_ExceptionTableEntry]:
    return [_ExceptionTableEntry._make((*handler, False)) for handler in _opcode.handlers(code)]


def get_instructions(
    x: object, *, first_line: int | None = None, show_caches: bool | None = None, adaptive: bool = False
) -> Iterator[Instruction]:
    """Iterate over the instructions of a function, generator, code object or source string.

    With adaptive, each is named for the typed form that running has given it. No instruction has caches to show.
    """
    code = _code_of(x)
    return _instructions(code, 0 if first_line is None else first_line - code.co_firstlineno, adaptive)


def _instructions(code: CodeType, line_shift: int = 0, adaptive: bool = False) -> Iterator[Instruction]:
    decoded = _opcode.decode(code)
    names = _opcode.quickened(code) if adaptive else [opname[each[0]] for each in decoded]
    targets = {*findlabels(code.co_code), *(entry.target for entry in _parse_exception_table(code))}
    labels = {offset: number for number, offset in enumerate(sorted(targets), 1)}
    spans, previous = islice(code.co_positions(), 0, None, _SIZE // 2), object()
    for index, (number, (argument, meaning), text) in enumerate(decoded):
        offset, span = index * _SIZE, Positions(*next(spans, ()))
        line = span.lineno and span.lineno + line_shift
        place = (offset, offset, line != previous, line, labels.get(offset), span)
        yield Instruction(names[index], number, argument, meaning, text, *place)
        previous = line


def findlinestarts(code: CodeType) -> Iterator[tuple[int, int | None]]:
    """Give the offset at which each run of instructions from one line starts, and that line."""
    return ((start, line) for start, _, line in code.co_lines())


def findlabels(code: bytes) -> list[int]:
    """Return the offsets that the jumps in a co_code go to."""
    return list(dict.fromkeys(_opcode.targets(code)))


def _find_imports(co: CodeType) -> Iterator[tuple[str, int, tuple[str, ...] | None]]:
    """Give the name, level and from-list of each import, for modulefinder."""
    instructions = list(_instructions(co))
    for level, names, each in zip(instructions, instructions[1:], instructions[2:], strict=False):
        if each.opname == "IMPORT_NAME":
            yield each.argval, level.argval, names.argval


def _find_store_names(co: CodeType) -> Iterator[str]:
    """Give each name that is stored in a namespace, for modulefinder."""
    return (each.argval for each in _instructions(co) if each.opname in ("STORE_NAME", "STORE_GLOBAL"))


def pretty_flags(flags: int) -> str:
    """Return the names of the flags in a co_flags."""
    bits = [1 << place for place in range(flags.bit_length()) if flags >> place & 1]
    return ", ".join(COMPILER_FLAG_NAMES.get(bit, hex(bit)) for bit in bits) or "0x0"


def code_info(x: object) -> str:
    """Return the attributes of a function's code, a code object or a source string, as text."""
    code = _code_of(x)
    facts = {
        "Name:": code.co_name,
        "Filename:": code.co_filename,
        "Argument count:": code.co_argcount,
        "Positional-only arguments:": code.co_posonlyargcount,
        "Kw-only arguments:": code.co_kwonlyargcount,
        "Number of locals:": code.co_nlocals,
        "Stack size:": code.co_stacksize,
        "Flags:": pretty_flags(code.co_flags),
    }
    tables = {
        "Constants:": tuple(map(repr, code.co_consts)),
        "Names:": code.co_names,
        "Variable names:": code.co_varnames,
        "Free variables:": code.co_freevars,
        "Cell variables:": code.co_cellvars,
    }
    lines = [f"{label:18} {value}" for label, value in facts.items()]
    for label, items in tables.items():
        if items:
            lines += [label, *(f"{index:4}: {item}" for index, item in enumerate(items))]
    return "\n".join(lines)


def show_code(co: object, *, file: TextIO | None = None) -> None:
    """Print what code_info returns."""
    print(code_info(co), file=file)


class Bytecode:
    """The instructions of a function, generator, code object or source string. Offsets are always shown."""

    def __init__(
        self,
        x: object,
        *,
        first_line: int | None = None,
        current_offset: int | None = None,
        show_caches: bool = False,
        adaptive: bool = False,
        show_offsets: bool = False,
        show_positions: bool = False,
    ) -> None:
        self._subject, self.codeobj = x, _code_of(x)
        self.first_line = self.codeobj.co_firstlineno if first_line is None else first_line
        self.current_offset, self.adaptive, self.show_positions = current_offset, adaptive, show_positions
        self.show_caches, self.show_offsets = show_caches, show_offsets
        self.exception_entries = _parse_exception_table(self.codeobj)

    @classmethod
    def from_traceback(cls, tb: TracebackType, **options: Any) -> Self:
        """Return the bytecode of a traceback's innermost frame, with the failed instruction as the current one."""
        while tb.tb_next:
            tb = tb.tb_next
        return cls(tb.tb_frame.f_code, current_offset=tb.tb_lasti, **options)

    def __iter__(self) -> Iterator[Instruction]:
        return get_instructions(self.codeobj, first_line=self.first_line, adaptive=self.adaptive)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._subject!r})"

    def info(self) -> str:
        """Return what code_info does."""
        return code_info(self.codeobj)

    def _place(self, each: Instruction) -> str:
        line, end_line, column, end_column = each.positions
        if self.show_positions:
            return "--" if line is None else f"{line}:{column}-{end_line}:{end_column}"
        return str(each.line_number or "--") if each.starts_line else ""

    def dis(self) -> str:
        """Return the listing."""
        instructions, text = list(self), StringIO()
        places = list(map(self._place, instructions))
        width = max(3, *map(len, places))
        for each, place in zip(instructions, places, strict=True):
            gap = "\n" if each.starts_line and each.offset else ""
            print(gap + _line(each, place, width, each.offset == self.current_offset), file=text)
        if self.exception_entries:
            print("ExceptionTable:", file=text)
        for entry in self.exception_entries:
            print(f"  {entry.start} to {entry.end} -> {entry.target} [{entry.depth}]", file=text)
        return text.getvalue()


def disassemble(co: CodeType, lasti: int = -1, *, file: TextIO | None = None, **options: Any) -> None:
    """Print the instructions of one code object, and mark the one at lasti. The options are those of Bytecode."""
    print(Bytecode(co, current_offset=lasti, **options).dis(), end="", file=file)


disco = disassemble


def distb(tb: TracebackType | None = None, *, file: TextIO | None = None, **options: Any) -> None:
    """Print the instructions of a traceback's frame, by default where the last unhandled exception was raised."""
    if tb is not None:
        return disassemble(tb.tb_frame.f_code, tb.tb_lasti, file=file, **options)
    last = sys.last_exc.__traceback__ if hasattr(sys, "last_exc") else getattr(sys, "last_traceback", None)
    if last is None:
        raise RuntimeError("no last traceback to disassemble")
    return print(Bytecode.from_traceback(last, **options).dis(), end="", file=file)


def dis(x: object = None, *, file: TextIO | None = None, depth: int | None = None, **options: Any) -> None:
    """Print the instructions of some code, and of the code inside it to the given depth.

    It takes what Bytecode does, and also a class or a module. With no argument it is distb.
    """
    if x is None:
        distb(file=file, **options)
    elif hasattr(x, "__dict__") and not hasattr(getattr(x, "__func__", x), "__code__"):
        for name, member in sorted(vars(x).items()):
            if isinstance(member, (MethodType, FunctionType, CodeType, classmethod, staticmethod, type)):
                print(f"Disassembly of {name}:", file=file)
                try:
                    dis(member, file=file, depth=depth, **options)
                except TypeError as error:
                    print("Sorry:", error, file=file)
                print(file=file)
    else:
        code = _code_of(x)
        disassemble(code, file=file, **options)
        for nested in code.co_consts if depth is None or depth > 0 else ():
            if isinstance(nested, CodeType):
                print(f"\nDisassembly of {nested!r}:", file=file)
                dis(nested, file=file, depth=depth and depth - 1, **options)


def main(args: list[str] | None = None) -> None:
    """Disassemble the file that the command line names."""
    import argparse

    parser = argparse.ArgumentParser(description="Show the instructions that pyvm compiles a file to.")
    parser.add_argument("-C", "--show-caches", action="store_true", help="no effect: caches take no instructions")
    parser.add_argument("-O", "--show-offsets", action="store_true", help="no effect: offsets are always shown")
    parser.add_argument("-P", "--show-positions", action="store_true", help="show each instruction's source span")
    parser.add_argument("-S", "--specialized", action="store_true", help="name the typed form of each instruction")
    parser.add_argument("infile", nargs="?", default="-")
    options = parser.parse_args(args)
    with sys.stdin.buffer if options.infile == "-" else open(options.infile, "rb") as file:
        code = compile(file.read(), "<stdin>" if options.infile == "-" else options.infile, "exec")
    dis(code, adaptive=options.specialized, show_positions=options.show_positions)


if __name__ == "__main__":
    main()
