"""Gathers the modules of a program into a bundle."""

import ast
import marshal
import os
import pkgutil
import sys
import zlib
from collections.abc import Iterator
from importlib.machinery import PathFinder

import _bundle


def imported_names(tree: ast.AST) -> Iterator[str]:
    """The top-level names. A relative import stays within a package, and packages are taken whole."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            yield node.module.partition(".")[0]


class Gatherer:
    def __init__(self, folders: list[str]) -> None:
        self.modules: _bundle.Modules = {}
        self.waiting: list[tuple[str, list[str]]] = []
        self.folders = folders

    def add_source(self, name: str, file: str, source: bytes) -> None:
        tree = ast.parse(source, file)
        code = compile(source, file, "exec", dont_inherit=True)
        self.modules[name] = file, zlib.compress(source, 9), marshal.dumps(code)
        self.waiting += ((imported, self.folders) for imported in imported_names(tree))

    def add_file(self, name: str, file: str, path: str) -> None:
        with open(path, "rb") as source:
            self.add_source(name, file, source.read())

    def add_waiting(self) -> None:
        """A module that is not found is left to the standard library or the host."""
        while self.waiting:
            name, folders = self.waiting.pop()
            if name in self.modules or name in sys.builtin_module_names:
                continue
            # By its last part alone, as its package is not imported.
            spec = PathFinder.find_spec(name.rpartition(".")[2], folders)
            if spec is None or spec.origin is None and name in sys.stdlib_module_names:
                continue
            inner = list(spec.submodule_search_locations or ()) if spec.origin else self.portions(name, folders)
            file = name.replace(".", "/") + ("/__init__.py" if inner else ".py")
            if spec.origin is None:
                self.add_source(name, file, b"")
            elif spec.origin.endswith(".py"):
                self.add_file(name, file, spec.origin)
            else:
                raise ImportError(f"cannot bundle {name}: {spec.origin} is not source")
            self.waiting += ((f"{name}.{child}", inner) for child in self.children(inner))

    @staticmethod
    def portions(name: str, folders: list[str]) -> list[str]:
        """The folders of a package that has no __init__.py."""
        return list(filter(os.path.isdir, (os.path.join(folder, name.rpartition(".")[2]) for folder in folders)))

    @staticmethod
    def children(folders: list[str]) -> list[str]:
        names = {module.name for module in pkgutil.iter_modules(folders)}
        for folder in folders:
            plain = (entry for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False))
            names.update(entry.name for entry in plain if any(file.endswith(".py") for file in os.listdir(entry)))
        return sorted(filter(str.isidentifier, names))


def gather(script: str) -> tuple[str, _bundle.Modules]:
    """Return the name of the main module, and all the modules."""
    library: str = sys._stdlib_dir  # type: ignore[attr-defined]
    folder, file = os.path.split(os.path.realpath(script))
    gatherer = Gatherer([folder, *(entry for entry in sys.path if entry != library)])
    main = os.path.splitext(file)[0].replace(".", "_")
    gatherer.add_file(main, file, script)
    gatherer.add_waiting()
    return main, gatherer.modules
