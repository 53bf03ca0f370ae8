"""Lets importlib.resources read the files of the embedded library."""

import io
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import as_file
from importlib.resources.abc import Traversable, TraversableResources
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import _library


class LibraryPath(Traversable):
    def __init__(self, path: str) -> None:
        self._path = path

    def __str__(self) -> str:
        return self._path

    @property
    def name(self) -> str:
        return posixpath.basename(self._path)

    def is_dir(self) -> bool:
        return bool(_library.is_folder(self._path))

    def is_file(self) -> bool:
        return bool(_library.is_file(self._path))

    def iterdir(self) -> Iterator[LibraryPath]:
        return map(self.joinpath, _library.names_in(self._path))

    def joinpath(self, *descendants: str | PathLike[str]) -> LibraryPath:
        return LibraryPath(posixpath.join(self._path, *descendants))

    def read_bytes(self) -> bytes:
        data: bytes | None = _library.read(self._path)
        if data is None:
            raise FileNotFoundError(2, "No such file or directory", self._path)
        return data

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        return io.TextIOWrapper(io.BytesIO(self.read_bytes()), encoding, errors).read()

    def open(self, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if mode not in ("r", "rb"):
            raise ValueError(f"the embedded library cannot be opened with mode {mode!r}")
        file = io.BytesIO(self.read_bytes())
        return file if mode == "rb" else io.TextIOWrapper(file, *args, **kwargs)


class LibraryResources(TraversableResources):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def files(self) -> LibraryPath:
        return LibraryPath(self._folder)


def extract(source: Traversable, target: Path) -> Path:
    if source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            extract(child, target / child.name)
    else:
        target.write_bytes(source.read_bytes())
    return target


@contextmanager
def on_disk(path: LibraryPath) -> Iterator[Path]:
    """A temporary copy that keeps its name, which for a wheel says what it holds."""
    with TemporaryDirectory() as folder:
        yield extract(path, Path(folder, path.name))


vars(as_file)["register"](LibraryPath, on_disk)
