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
# These appear only in co_code, where tools such as coverage read them.
opmap |= {name: getattr(_opcode, name) for name in ("JUMP_BACKWARD", "CACHE", "EXTENDED_ARG")}
_names = {number: name for name, number in opmap.items()}
opname: list[str] = [_names.get(number, f"<{number}>") for number in range(256)]
opmap["JUMP_FORWARD"] = opmap["JUMP"]

EXTENDED_ARG = opmap["EXTENDED_ARG"]
HAVE_ARGUMENT = opmap["NOP"] + 1

hasarg: list[int] = [number for number, fields in enumerate(roles) if set(fields) != {"Unused"}]
hasconst: list[int] = [number for number, fields in enumerate(roles) if "Constant" in fields]
hasname: list[int] = [number for number, fields in enumerate(roles) if "Name" in fields]
hasjrel: list[int] = [opmap["JUMP"], opmap["JUMP_BACKWARD"]]
hasjabs: list[int] = [number for number, fields in enumerate(roles) if "Target" in fields and number not in hasjrel]
hasjump: list[int] = hasjrel + hasjabs
hasfree: list[int] = [number for name, number in opmap.items() if name.endswith(("_DEREF", "_CELL"))]
haslocal: list[int] = [opmap["CHECK_BOUND"]]
hascompare: list[int] = [opmap["COMPARE_OP"], opmap["JUMP_IF_COMPARE"]]
hasexc: list[int] = []


def stack_effect(opcode: int, oparg: int | None = None, /, *, jump: bool | None = None) -> int:
    """Return how an instruction changes the depth of the stack: not at all, since it works on registers."""
    if opcode not in _names:
        raise ValueError("invalid opcode or oparg")
    return 0
