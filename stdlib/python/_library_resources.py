"""Lets importlib.resources read the files of the embedded library."""

import io
import posixpath
from collections.abc import Iterator
from importlib.resources.abc import Traversable, TraversableResources
from os import PathLike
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

    def open(self, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if mode not in ("r", "rb"):
            raise ValueError(f"the embedded library cannot be opened with mode {mode!r}")
        if (data := _library.read(self._path)) is None:
            raise FileNotFoundError(2, "No such file or directory", self._path)
        return io.BytesIO(data) if mode == "rb" else io.TextIOWrapper(io.BytesIO(data), *args, **kwargs)


class LibraryResources(TraversableResources):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def files(self) -> LibraryPath:
        return LibraryPath(self._folder)
