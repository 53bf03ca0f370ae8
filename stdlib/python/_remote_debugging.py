"""What `asyncio.tools`, and so `-m asyncio`, imports. pyvm cannot look into another process."""

from typing import NamedTuple


class FrameInfo(NamedTuple):
    filename: str
    lineno: int
    funcname: str


class RemoteUnwinder:
    def __init__(self, pid: int, **options: object) -> None:
        raise RuntimeError(f"pyvm cannot read the stacks of process {pid}: it has no remote debugging")
