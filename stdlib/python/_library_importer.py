"""Imports modules from the standard library that is embedded in the program."""

import _frozen_importlib as _bootstrap
import _frozen_importlib_external as _external
import sys

import _library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

    from _library_resources import LibraryResources


class LibraryLoader(_external.FileLoader, _external._LoaderBasics):
    """Loads one embedded module."""

    path: str

    def get_code(self, fullname: str) -> CodeType | None:
        code: CodeType | None = _library.code(self.path)
        return code

    def get_source(self, fullname: str) -> str:
        return self.get_data(self.path).decode()

    def get_data(self, path: str) -> bytes:
        data: bytes | None = _library.read(path)
        if data is None:
            raise FileNotFoundError(2, "No such file or directory", path)
        return data

    def get_resource_reader(self, fullname: str) -> LibraryResources:
        from _library_resources import LibraryResources

        return LibraryResources(self.path.rpartition("/")[0])


class LibraryFinder:
    """Finds the modules in one embedded folder. The class is its own path hook."""

    def __init__(self, path: str) -> None:
        if not _library.is_folder(path):
            raise ImportError("not a folder of the embedded library", path=path)
        self.path = path

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        stem = f"{self.path}/{fullname.rpartition('.')[2]}"
        if _library.is_file(filename := stem + ".py"):
            locations = None
        elif _library.is_file(filename := stem + "/__init__.py"):
            locations = [stem]
        else:
            return None
        spec: ModuleSpec = _bootstrap.ModuleSpec(fullname, LibraryLoader(fullname, filename), origin=filename)
        spec.submodule_search_locations = locations
        spec.has_location = True
        return spec

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        """Tell pkgutil the name of each module, and whether it is a package."""
        for name in _library.names_in(self.path):
            if _library.is_file(f"{self.path}/{name}/__init__.py"):
                yield prefix + name, True
            elif name.endswith(".py") and name != "__init__.py":
                yield prefix + name.removesuffix(".py"), False

    def __repr__(self) -> str:
        return f"LibraryFinder({self.path!r})"


def zip_hook(path: str) -> object:
    """Import zipimport only for a path that lies in a file, as an archive's does. A bundle is found here too."""
    archive = path
    while archive and not _external._path_isdir(archive):
        if _external._path_isfile(archive):
            if archive == path and not path.endswith(".zip"):
                import _bundle

                if importer := _bundle.importer_for(path):
                    return importer
            import zipimport

            return zipimport.zipimporter(path)
        archive = archive.rpartition("/")[0]
    raise ImportError("not a Zip file", path=path)


def not_found(name: str, path: list[str] | None) -> ModuleNotFoundError:
    """The error for a missing module, which says so if the folders just searched hold it as a binary extension."""
    stem = name.rpartition(".")[2] + "."
    for folder in getattr(sys, "path", ()) if path is None else path:
        try:
            finder = sys.path_importer_cache.get(folder or _external._os.getcwd())
        except (OSError, TypeError):
            continue
        for file in getattr(finder, "_path_cache", ()):
            if file.startswith(stem) and file.endswith(".so"):
                problem = f"{folder or '.'}/{file} is a binary extension for CPython, which pyvm cannot load"
                # `from package import module` would swallow an error that names the module.
                return ModuleNotFoundError(f"No module named {name!r}: {problem}", name=None if path else name)
    return plainly_not_found(name, path)


plainly_not_found: Callable[[str, list[str] | None], ModuleNotFoundError] = _bootstrap._not_found
_bootstrap._not_found = not_found
sys.path_hooks[:0] = [LibraryFinder]
sys.path_hooks.append(zip_hook)
