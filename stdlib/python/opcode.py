"""The names and numbers of pyvm's instructions. They are register instructions, so few match CPython's."""

from _opcode import cmp_op, opname, roles

__all__ = ["cmp_op", "hascompare", "hasconst", "hasjabs", "hasjrel", "hasjump", "hasname", "opmap", "opname"]

opmap: dict[str, int] = {name: number for number, name in enumerate(opname)}
hasconst: list[int] = [number for number, fields in enumerate(roles) if "Constant" in fields]
hasname: list[int] = [number for number, fields in enumerate(roles) if "Name" in fields]
hasjump: list[int] = [number for number, fields in enumerate(roles) if "Target" in fields]
hasjabs: list[int] = hasjump
hasjrel: list[int] = []
hascompare: list[int] = [opmap["COMPARE_OP"], opmap["JUMP_IF_COMPARE"]]
