"""The interactive prompt: the editing one on a terminal, and otherwise a plain one."""

import codeop
import linecache
import os
import sys
from types import CodeType


def start(reads_startup: bool, heeds_environment: bool) -> None:
    """Read and run statements in __main__ until the input ends."""
    settings = os.environ if heeds_environment else dict[str, str]()
    if reads_startup and (path := settings.get("PYTHONSTARTUP")):
        run_startup(path)
    if hook := getattr(sys, "__interactivehook__", None):
        try:
            sys.audit("cpython.run_interactivehook", hook)
            hook()
        except Exception as error:
            print("Failed calling sys.__interactivehook__", file=sys.stderr)
            report(error)
    sys.audit("cpython.run_stdin")
    if os.isatty(0) and not settings.get("PYTHON_BASIC_REPL"):
        from _pyrepl.main import interactive_console

        interactive_console(sys.modules["__main__"])
    else:
        run_plain()


def run_startup(path: str) -> None:
    sys.audit("cpython.run_startup", path)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print("Could not open PYTHONSTARTUP", file=sys.stderr)
        report(error)
        return
    namespace = vars(sys.modules["__main__"])
    namespace["__file__"] = path
    try:
        exec(compile(source, path, "exec", dont_inherit=True), namespace)
    except Exception as error:
        report(error)
    finally:
        namespace.pop("__file__", None)


def report(error: BaseException) -> None:
    """Show an exception without the frames of the prompt itself."""
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals.get("__name__") in (__name__, "codeop"):
        entry = entry.tb_next
    error.__traceback__ = entry
    sys.last_exc = error
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, entry
    sys.excepthook(type(error), error, entry)


def flush() -> None:
    for stream in (sys.stderr, sys.stdout):
        try:  # noqa: SIM105 (contextlib is slow to import)
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass


def read_line(prompt: str) -> str:
    flush()
    os.write(2, str(getattr(sys, prompt, "")).encode(errors="backslashreplace"))
    return sys.__stdin__.readline() if sys.__stdin__ else ""


def read_statement(compiler: codeop.CommandCompiler, filename: str) -> CodeType | None:
    """The next statement, or None at the end of the input."""
    source = ""
    while line := read_line("ps2" if source else "ps1"):
        source += line
        if code := compiler(source.removesuffix("\n"), filename):
            break
    else:
        os.write(2, b"\n")
        if not source:
            return None
        code = compile(source + "\n", filename, "single", dont_inherit=True)
    vars(linecache)["_register_code"](code, source, "<stdin>")
    return code


def run_plain() -> None:
    """Prompt on standard error, with no editing beyond the terminal's own."""
    vars(sys).setdefault("ps1", ">>> ")
    vars(sys).setdefault("ps2", "... ")
    compiler, namespace, count = codeop.CommandCompiler(), vars(sys.modules["__main__"]), 0
    while True:
        code, filename = None, f"<stdin-{count}>"
        count += 1
        try:
            if (code := read_statement(compiler, filename)) is None:
                return
            exec(code, namespace)
        except SystemExit:
            raise
        except BaseException as error:
            if isinstance(error, SyntaxError) and error.filename == filename:
                error.filename = "<stdin>"
            elif isinstance(error, KeyboardInterrupt) and code is None:
                os.write(2, b"\n")
            elif code is None and (isinstance(error, OSError) or getattr(sys.__stdin__, "closed", False)):
                return
            flush()
            report(error)
