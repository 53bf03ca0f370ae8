"""The Python half of _interpreters: functions, pickles and exceptions on their way between interpreters."""

import sys
from _interpreters import NotShareableError
from _types import CodeType, FunctionType, ModuleType, SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    # The file of a main module, and the name that it can be imported by.
    type Script = tuple[str, str | None]
    type Summary = tuple[str, str, str, str, str]

TAKES_REST = 0x04 | 0x08
SUSPENDS = 0x20 | 0x80 | 0x200

# The main script of another interpreter, run here under another name, by its file.
scripts: dict[str, ModuleType] = {}


def set_path(path: tuple[str, ...]) -> None:
    sys.path[:] = path


def global_names(code: CodeType) -> set[str]:
    import dis

    names = {step.argval for step in dis.get_instructions(code) if step.opname.endswith(("_GLOBAL", "LOAD_NAME"))}
    return names.union(*(global_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


known_names: dict[CodeType, set[str]] = {}


def is_stateless(function: FunctionType) -> bool:
    """Whether the function needs nothing but its code and the built-in names."""
    if function.__closure__ or function.__defaults__ or function.__kwdefaults__:
        return False
    code = function.__code__
    if (names := known_names.get(code)) is None:
        if len(known_names) > 1000:
            known_names.clear()
        names = known_names[code] = global_names(code)
    return all(name not in function.__globals__ and name in function.__builtins__ for name in names)


def code_of(script: object) -> CodeType:
    """What Interpreter.exec() runs for its argument."""
    if isinstance(script, (str, bytes)):
        return compile(script, "<script>", "exec", dont_inherit=True)
    code = script.__code__ if isinstance(script, FunctionType) else script
    if not isinstance(code, CodeType):
        raise NotShareableError(f"unsupported script {script!r}") from TypeError("expected source, code or a function")
    if code.co_argcount or code.co_kwonlyargcount or code.co_flags & TAKES_REST:
        raise NotShareableError("object not a valid script") from ValueError("code with args not supported")
    if code.co_freevars or code.co_flags & SUSPENDS:
        raise NotShareableError("object not a valid script") from ValueError("closures and generators not supported")
    return code


def pack(value: object) -> tuple[CodeType | bytes, Script | None]:
    if isinstance(value, FunctionType) and is_stateless(value):
        return value.__code__, None
    import _pickle

    try:
        pickled = _pickle.dumps(value, -1)
    except Exception as error:
        raise NotShareableError(f"{value!r} does not support cross-interpreter data") from error
    main = sys.modules.get("__main__")
    file, name = getattr(main, "__file__", None), getattr(getattr(main, "__spec__", None), "name", None)
    return pickled, (file, name) if isinstance(file, str) else None


def script_code(file: str, name: str | None) -> CodeType:
    if name is None or name == "__main__":
        with open(file, "rb") as source:
            return compile(source.read(), file, "exec", dont_inherit=True)
    import runpy

    code: CodeType = runpy._get_module_details(name)[2]  # type: ignore[attr-defined]
    return code


def load_script(file: str, name: str | None) -> ModuleType:
    if (script := scripts.get(file)) is None:
        script = ModuleType("<fake __main__>")
        script.__file__ = file
        script.__package__ = name and name.rpartition(".")[0]
        sys.modules[script.__name__] = script
        exec(script_code(file, name), vars(script))
        scripts[file] = script
    return script


def unpack(packed: tuple[CodeType | bytes, Script | None]) -> object:
    contents, script = packed
    main = sys.modules["__main__"]
    if isinstance(contents, CodeType):
        return FunctionType(contents, vars(main))
    import _io
    import _pickle

    class Unpickler(_pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module not in ("__main__", "<fake __main__>"):
                return super().find_class(module, name)
            if script is not None and not hasattr(main, name.partition(".")[0]):
                return super().find_class(load_script(*script).__name__, name)
            # What comes back from a copy of the main script is the original's.
            return super().find_class(module if module in sys.modules else "__main__", name)

    try:
        return Unpickler(_io.BytesIO(contents)).load() if b"__main__" in contents else _pickle.loads(contents)
    except Exception as error:
        raise NotShareableError("object could not be unpickled") from error


def summarize(error: BaseException) -> Summary:
    import traceback

    kind = type(error)
    display = "".join(traceback.format_exception(error)).removesuffix("\n")
    return kind.__name__, kind.__qualname__, str(kind.__module__), str(error), display


def expand_summary(summary: Summary) -> SimpleNamespace:
    name, qualname, module, message, display = summary
    shown = qualname if module in ("builtins", "__main__") else f"{module}.{qualname}"
    kind = SimpleNamespace(__name__=name, __qualname__=qualname, __module__=module)
    return SimpleNamespace(type=kind, msg=message, formatted=f"{shown}: {message}", errdisplay=display)


def raise_not_shareable(what: str, summary: Summary) -> NoReturn:
    raise NotShareableError(f"{what} not shareable") from Exception(expand_summary(summary).formatted)
