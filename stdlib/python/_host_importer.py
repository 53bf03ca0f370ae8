"""Imports modules whose source a host program supplies, as from a pak file."""

import _frozen_importlib as _bootstrap
import _frozen_importlib_external as _external
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class HostImporter:
    """Finds and loads modules by paths such as enemies/boss.py. A package needs its __init__.py."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self.read = read

    def locate(self, name: str) -> tuple[str, bytes] | None:
        stem = name.replace(".", "/")
        for path in (stem + "/__init__.py", stem + ".py"):
            if (source := self.read(path)) is not None:
                return path, source
        return None

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if (found := self.locate(name)) is None:
            return None
        is_package = found[0].endswith("/__init__.py")
        spec: ModuleSpec = _bootstrap.ModuleSpec(
            name, self, origin=found[0], loader_state=found[1], is_package=is_package  # type: ignore[arg-type]
        )
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None and spec.origin is not None
        source, spec.loader_state = spec.loader_state, None
        code = _bootstrap._call_with_frames_removed(compile, source, spec.origin, "exec", dont_inherit=True)  # type: ignore[attr-defined]
        _bootstrap._call_with_frames_removed(exec, code, vars(module))  # type: ignore[attr-defined]

    def get_source(self, name: str) -> str | None:
        found = self.locate(name)
        return None if found is None else _external.decode_source(found[1])


def install(read: Callable[[str], bytes | None]) -> None:
    sys.meta_path.insert(sys.meta_path.index(_external.PathFinder), HostImporter(read))
