"""The names and numbers of pyvm's instructions. They are register instructions, so few match CPython's."""

import _opcode
from _opcode import cmp_op, roles

__all__ = [
    "EXTENDED_ARG",
    "HAVE_ARGUMENT",
    "cmp_op",
    "hasarg",
    "hascompare",
    "hasconst",
    "hasexc",
    "hasfree",
    "hasjabs",
    "hasjrel",
    "hasjump",
    "haslocal",
    "hasname",
    "opmap",
    "opname",
    "stack_effect",
]

opmap: dict[str, int] = {name: number for number, name in enumerate(_opcode.opname)}
opname: list[str] = _opcode.opname + [f"<{number}>" for number in range(len(opmap), 256)]

# Every operand fits in its instruction, so no instruction has this number.
EXTENDED_ARG = 255
HAVE_ARGUMENT = opmap["NOP"] + 1

hasarg: list[int] = [number for number, fields in enumerate(roles) if set(fields) != {"Unused"}]
hasconst: list[int] = [number for number, fields in enumerate(roles) if "Constant" in fields]
hasname: list[int] = [number for number, fields in enumerate(roles) if "Name" in fields]
hasjump: list[int] = [number for number, fields in enumerate(roles) if "Target" in fields]
hasjabs: list[int] = hasjump
hasjrel: list[int] = []
hasfree: list[int] = [number for name, number in opmap.items() if name.endswith(("_DEREF", "_CELL"))]
haslocal: list[int] = [opmap["CHECK_BOUND"]]
hascompare: list[int] = [opmap["COMPARE_OP"], opmap["JUMP_IF_COMPARE"]]
hasexc: list[int] = []

# Tools such as coverage look these names up when they are imported.
opmap |= {"JUMP_FORWARD": opmap["JUMP"], "JUMP_BACKWARD": opmap["JUMP"], "EXTENDED_ARG": EXTENDED_ARG}


def stack_effect(opcode: int, oparg: int | None = None, /, *, jump: bool | None = None) -> int:
    """Return how an instruction changes the depth of the stack: not at all, since it works on registers."""
    if not 0 <= opcode < len(roles):
        raise ValueError("invalid opcode or oparg")
    return 0
