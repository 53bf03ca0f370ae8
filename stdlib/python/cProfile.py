"""A profiler that times every call, with the interface of the `profile` module."""

import _lsprof
import marshal
import os
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any, Self

__all__ = ["Profile", "run", "runctx"]

type Label = tuple[str, int, str]
type Sort = str | int | tuple[str, ...]


def label(code: CodeType | str) -> Label:
    """How pstats names a function. Built-in ones have a file that sorts last."""
    return ("~", 0, code) if isinstance(code, str) else (code.co_filename, code.co_firstlineno, code.co_name)


class Profile(_lsprof.Profiler):
    """Profile(timer=None, timeunit=0.0, subcalls=True, builtins=True), which can be used in a `with` statement."""

    def __enter__(self) -> Self:
        self.enable()
        return self

    def __exit__(self, *exception: object) -> None:
        self.disable()

    def run(self, cmd: str | CodeType) -> Self:
        """Profile a statement in the namespace of __main__."""
        namespace = vars(sys.modules["__main__"])
        return self.runctx(cmd, namespace, namespace)

    def runctx(self, cmd: str | CodeType, globals: dict[str, Any], locals: dict[str, Any] | None) -> Self:
        """Profile a statement in the given namespaces."""
        self.enable()
        try:
            exec(cmd, globals, locals)
        finally:
            self.disable()
        return self

    def runcall[**P, T](self, func: Callable[P, T], /, *args: P.args, **kw: P.kwargs) -> T:
        """Profile one call, and return its result."""
        self.enable()
        try:
            return func(*args, **kw)
        finally:
            self.disable()

    def snapshot_stats(self) -> None:
        """Put what has been measured so far in `stats`, as pstats reads it."""
        entries: list[Any] = self.getstats()
        totals: dict[Label, list[float]] = {}
        callers: dict[Label, dict[Label, tuple[float, ...]]] = {}
        # Code objects can share a label, as two lambdas on one line do.
        for entry in entries:
            name, calls = label(entry.code), entry.callcount
            figures = calls - entry.reccallcount, calls, entry.inlinetime, entry.totaltime
            totals[name] = [sum(pair) for pair in zip(figures, totals.get(name, [0] * 4), strict=True)]
            for call in entry.calls or ():
                shares = callers.setdefault(label(call.code), {})
                figures = call.callcount, call.callcount - call.reccallcount, call.inlinetime, call.totaltime
                shares[name] = tuple(map(sum, zip(figures, shares.get(name, [0] * 4), strict=True)))
        self.stats = {name: (*figures, callers.get(name, {})) for name, figures in totals.items()}

    def create_stats(self) -> None:
        """Stop, and put what has been measured in `stats`."""
        self.disable()
        self.snapshot_stats()

    def dump_stats(self, file: str | os.PathLike[str]) -> None:
        """Stop, and write a file that pstats can load."""
        self.create_stats()
        with open(file, "wb") as stream:
            marshal.dump(self.stats, stream)

    def print_stats(self, sort: Sort = -1) -> None:
        """Stop, and print a table that is sorted by one key or a tuple of them."""
        self.disable()
        import pstats

        keys: tuple[Any, ...] = sort if isinstance(sort, tuple) else (sort,)
        pstats.Stats(self).strip_dirs().sort_stats(*keys).print_stats()


def run(statement: str | CodeType, filename: str | None = None, sort: Sort = -1) -> None:
    """Profile a statement in the namespace of __main__, and print the result or write it to a file."""
    namespace = vars(sys.modules["__main__"])
    runctx(statement, namespace, namespace, filename, sort)


def runctx(
    statement: str | CodeType,
    globals: dict[str, Any],
    locals: dict[str, Any] | None,
    filename: str | None = None,
    sort: Sort = -1,
) -> None:
    """As run(), in the given namespaces."""
    profile = Profile()
    try:
        profile.runctx(statement, globals, locals)
    except SystemExit:
        pass
    finally:
        profile.print_stats(sort) if filename is None else profile.dump_stats(filename)


def load_script(path: str) -> tuple[CodeType, dict[str, Any]]:
    """A script's code, and the namespace of a new __main__ for it."""
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    sys.path.insert(0, os.path.dirname(path))
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__file__=path, __cached__=None)
    return code, vars(module)


def main() -> None:
    # optparse stops at the script's name, and hands over all that follows it untouched.
    import optparse
    import pstats
    import runpy

    parser = optparse.OptionParser("cProfile.py [-o FILE] [-s KEY] (-m MODULE | SCRIPT) [ARGUMENT...]")
    parser.disable_interspersed_args()
    parser.add_option("-o", "--outfile", help="write the result to this file, for pstats")
    parser.add_option("-s", "--sort", default=2, choices=sorted(pstats.Stats.sort_arg_dict_default), help="sort key")
    parser.add_option("-m", dest="module", action="store_true", help="profile a module rather than a script")
    options, arguments = parser.parse_args()
    if not arguments:
        parser.error("a script or a module is needed")
    sys.argv[:] = arguments
    # The program may change its folder.
    outfile = options.outfile and os.path.abspath(options.outfile)
    try:
        if options.module:
            namespace = {"run_module": runpy.run_module, "name": arguments[0]}
            runctx("run_module(name, run_name='__main__', alter_sys=True)", namespace, None, outfile, options.sort)
        else:
            runctx(*load_script(arguments[0]), None, outfile, options.sort)
    except BrokenPipeError as error:
        # Flushing at the end would only fail again.
        sys.stdout = None
        sys.exit(error.errno)


if __name__ == "__main__":
    main()
