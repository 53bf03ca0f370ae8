"""Editing, history and completion for input() on a terminal, by the interactive prompt's own editor.

The keys are those of the prompt, where Tab completes. They cannot be rebound, and no .inputrc is read.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

type Completer = Callable[[str, int], str | None]
type Hook = Callable[[], object]
type Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# Programs choose between two syntaxes for parse_and_bind() by this.
backend = "readline"


class _State:
    def __init__(self) -> None:
        self.history: list[str] = []
        self.history_length = -1
        self.adds_history = True
        self.completer: Completer | None = None
        self.delimiters = " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?"
        self.startup_hook: Hook | None = None
        self.pre_input_hook: Hook | None = None
        self.reader: Any = None


_state = _State()


def _run_hooks() -> None:
    for hook in filter(None, (_state.startup_hook, _state.pre_input_hook)):
        hook()


def _edit_line(prompt: object = "") -> str | None:
    """What input() returns, or None if there is no terminal that can edit."""
    try:
        if (sys.stdin.fileno(), sys.stdout.fileno()) != (0, 1) or not (os.isatty(0) and os.isatty(1)):
            return None
        # The editor imports rlcompleter, which puts in a completer of its own.
        completer = _state.completer
        from _line_editor import make_reader

        _state.completer = completer
        reader = _state.reader = _state.reader or make_reader()
    except (AttributeError, OSError, RuntimeError, ValueError):
        return None
    if reader is None:
        return None
    *above, reader.ps1 = str(prompt).split("\n")
    print(*above, sep="\n", end="\n" if above else "", flush=True)
    reader.config.readline_completer, reader.config.completer_delims = _state.completer, frozenset(_state.delimiters)
    reader.history = _state.history.copy()
    line: str = reader.readline(startup_hook=_run_hooks)
    if line and _state.adds_history and _state.history[-1:] != [line]:
        add_history(line)
    return line


def parse_and_bind(string: str, /) -> None:
    """Accept a line of an init file, which has no effect."""


def read_init_file(filename: Path | None = None, /) -> None:
    """Raise OSError, since init files are not read."""
    raise OSError("pyvm's line editor reads no init file")


def get_line_buffer() -> str:
    """The line that is being edited."""
    return "".join(_state.reader.buffer) if _state.reader else ""


def insert_text(string: str, /) -> None:
    """Insert text at the cursor."""
    if _state.reader:
        _state.reader.insert(string)


def redisplay() -> None:
    """Have the line drawn again."""
    if _state.reader:
        _state.reader.dirty = True


def get_endidx() -> int:
    """Where the word that is being completed ends."""
    return int(_state.reader.pos) if _state.reader else 0


def get_begidx() -> int:
    """Where the word that is being completed starts."""
    return get_endidx() - len(_state.reader.get_stem()) if _state.reader else 0


def set_completer(function: Completer | None = None, /) -> None:
    """Set the function that is called with a word and 0, 1, 2 and so on, until it returns no string."""
    _state.completer = function


def get_completer() -> Completer | None:
    """What set_completer() was given."""
    return _state.completer


def set_completer_delims(string: str, /) -> None:
    """Set the characters that separate words."""
    _state.delimiters = string


def get_completer_delims() -> str:
    """The characters that separate words."""
    return _state.delimiters


def set_startup_hook(function: Hook | None = None, /) -> None:
    """Set a function to call before each line is read."""
    _state.startup_hook = function


def set_pre_input_hook(function: Hook | None = None, /) -> None:
    """Set a function to call after the startup hook."""
    _state.pre_input_hook = function


def set_auto_history(enabled: bool, /) -> None:
    """Set whether input() adds its lines to the history."""
    _state.adds_history = bool(enabled)


def add_history(string: str, /) -> None:
    """Add a line to the history."""
    _state.history.append(string)


def clear_history() -> None:
    """Empty the history."""
    _state.history.clear()


def get_current_history_length() -> int:
    """How many lines the history has."""
    return len(_state.history)


def get_history_item(index: int, /) -> str | None:
    """A line of the history, counting from one."""
    return _state.history[index - 1] if 0 < index <= len(_state.history) else None


def _check_position(pos: int) -> int:
    if not 0 <= pos < len(_state.history):
        raise ValueError("History index cannot be negative" if pos < 0 else f"No history item at position {pos}")
    return pos


def remove_history_item(pos: int, /) -> None:
    """Remove a line of the history, counting from zero."""
    del _state.history[_check_position(pos)]


def replace_history_item(pos: int, line: str, /) -> None:
    """Replace a line of the history, counting from zero."""
    _state.history[_check_position(pos)] = line


def set_history_length(length: int, /) -> None:
    """Set how many lines a history file keeps, or with a negative number all of them."""
    _state.history_length = length


def get_history_length() -> int:
    """How many lines a history file keeps."""
    return _state.history_length


def _history_path(filename: Path | None) -> str:
    return os.path.expanduser("~/.history") if filename is None else os.fsdecode(filename)


def _load(path: str) -> list[str]:
    with open(path, "rb") as file:
        return [os.fsdecode(line) for line in file.read().split(b"\n") if line]


def _save(path: str, lines: list[str]) -> None:
    kept = lines if _state.history_length < 0 else lines[max(len(lines) - _state.history_length, 0) :]
    contents = b"".join(os.fsencode(line) + b"\n" for line in kept)
    # What is typed may be private.
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(contents)


def read_history_file(filename: Path | None = None, /) -> None:
    """Add the lines of a file to the history."""
    _state.history += _load(_history_path(filename))


def write_history_file(filename: Path | None = None, /) -> None:
    """Replace a file by the history."""
    _save(_history_path(filename), _state.history)


def append_history_file(nelements: int, filename: Path | None = None, /) -> None:
    """Add the last lines of the history to a file that exists."""
    if nelements < 0:
        raise ValueError("nelements must be positive")
    path = _history_path(filename)
    _save(path, _load(path) + _state.history[max(len(_state.history) - nelements, 0) :])
