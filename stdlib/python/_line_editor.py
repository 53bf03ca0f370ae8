"""The interactive prompt's editor, set up to read single lines of any text for `readline`."""

import os
import sys
import termios
from importlib import import_module
from typing import Any

# These are private to the library, so type checkers know nothing of them.
_editors: Any = import_module("_pyrepl.readline")
_UnixConsole: Any = import_module("_pyrepl.unix_console").UnixConsole
LOCAL_MODES = 3


class LineConsole(_UnixConsole):  # type: ignore[misc]
    """Ends a line only after it has restored the terminal, so that no escape sequence starts the program's answer."""

    has_finished = False

    def finish(self) -> None:
        self.move_cursor(0, max((row for row, text in enumerate(self.screen) if text), default=0))
        self.has_finished = True

    def restore(self) -> None:
        super().restore()
        if self.has_finished:
            self.has_finished = False
            os.write(1, b"\n")


class DumbConsole(_UnixConsole):  # type: ignore[misc]
    """For a terminal that knows only carriage return and new line. The inherited escape sequences go nowhere."""

    def __init__(self) -> None:
        self.nowhere = open(os.devnull, "wb")  # noqa: SIM115
        super().__init__(0, self.nowhere, term="ansi", encoding=sys.stdin.encoding)
        self.line = ""
        self.menu: list[str] = []

    def getheightwidth(self) -> tuple[int, int]:
        # So wide that a line is never wrapped, which could not be undone.
        return 25, 30_000

    def show(self, text: str) -> None:
        os.write(1, text.encode(self.encoding, "replace"))

    def refresh(self, screen: list[str], cursor: tuple[int, int]) -> None:
        column, row = cursor
        line, menu = screen[row], screen[:row] + screen[row + 1 :]
        if menu and menu != self.menu:
            self.show("\r\n" + "".join(entry.rstrip() + "\r\n" for entry in menu))
        self.show(f"\r{line:{len(self.line)}}\r{line[:column]}")
        self.line, self.menu = line, menu

    def move_cursor(self, column: int, row: int) -> None:
        self.show("\r" + self.line[:column])

    def finish(self) -> None:
        self.show("\r\n")
        self.line, self.menu = "", []


def make_reader() -> Any:
    """None if the terminal's own program does the editing, as Emacs does."""
    if os.environ.get("TERM", "dumb") not in ("dumb", ""):
        console = LineConsole(0, 1, encoding=sys.stdin.encoding)
        # What is typed is then echoed as plain text, as programs that drive a terminal expect.
        console.ich1 = console._civis = console._cnorm = None
    elif termios.tcgetattr(0)[LOCAL_MODES] & termios.ECHO:
        console = DumbConsole()
    else:
        return None
    reader = _editors.ReadlineAlikeReader(console=console, config=_editors.ReadlineConfig())
    # What is typed need not be Python.
    reader.can_colorize = False
    reader.get_module_completions = lambda: None
    return reader
