"""Stands in for `os` while `site` runs, so that a program that never imports `os` does not wait for it.

Only the plain cases are answered here. Any other, and everything once `os` is loaded, goes to the real module.
"""

import _frozen_importlib_external as _external
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A small build has only the last.
POSIX_NAMES = ("getuid", "geteuid", "getgid", "getegid", "listdir")


class StandIn:
    """Has the attributes of what `name` is in `os`, or of `os` itself if that is empty."""

    def __init__(self, name: str, /, **early: object) -> None:
        self._name, self._early = name, early

    def __getattr__(self, attribute: str) -> Any:
        if attribute in self._early and "os" not in sys.modules:
            return self._early[attribute]
        return getattr(real(self._name), attribute)


class Environment(StandIn):
    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None


def real(name: str) -> Any:
    import os

    return getattr(os, name) if name else os


def get_variable(name: str, default: str | None = None) -> str | None:
    value = posix.environ.get(name.encode())
    return default if value is None else value.decode() if value.isascii() else str(real("environ")[name])


def join(*parts: str) -> str:
    joined = "/".join(("", *parts[1:]) if parts[0] == "/" and parts[1:] else parts)
    return joined if all(parts) and "//" not in joined else str(real("path").join(*parts))


def absolute(path: str) -> str:
    normalize = posix._path_normpath if path.startswith("/") else real("path").abspath  # type: ignore[attr-defined]
    return str(normalize(path))


def folder_of(path: str) -> str:
    is_plain = path.startswith("/") and "//" not in path
    return path.rpartition("/")[0] or "/" if is_plain else str(real("path").dirname(path))


def expand_home(path: str) -> str:
    home = get_variable("HOME")
    return home.rstrip("/") + path[1:] if home and path.startswith("~/") else str(real("path").expanduser(path))


os = StandIn(
    "",
    name="posix",
    sep="/",
    pardir="..",
    curdir=".",
    environ=Environment("environ", get=get_variable),
    path=StandIn(
        "path",
        join=join,
        abspath=absolute,
        dirname=folder_of,
        expanduser=expand_home,
        normcase=str,
        isdir=_external._path_isdir,  # type: ignore[attr-defined]
        isfile=_external._path_isfile,  # type: ignore[attr-defined]
    ),
    **{name: getattr(posix, name) for name in POSIX_NAMES if hasattr(posix, name)},
)
