"""Reads and writes bundles, which hold a program's compiled modules.

A bundle is MARK, the format's version in 4 bytes, the 4 that name the version of the bytecode, the CRC-32 of the rest
in 4, and then a marshalled pair: the main module's name, and for each module its name, file and marshalled code.
"""

import _frozen_importlib as _bootstrap
import _frozen_importlib_external as _external
import binascii
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

    type Modules = dict[str, tuple[str, bytes]]

MARK = b"\x89pyvm\r\n\x00"
VERSIONS = (1).to_bytes(4, "little") + _external.MAGIC_NUMBER


class BundleError(ImportError):
    """The bundle cannot be used."""


def encode(main: str, modules: Modules) -> bytes:
    contents = marshal.dumps((main, modules))
    return MARK + VERSIONS + binascii.crc32(contents).to_bytes(4, "little") + contents


def decode(bundle: bytes) -> tuple[str, Modules]:
    if not bundle.startswith(MARK):
        raise BundleError("this is not a bundle")
    contents = memoryview(bundle)[20:]
    if contents and bundle[8:16] != VERSIONS:
        raise BundleError("the bundle was made by another version of pyvm; make it again with this one")
    if not contents or binascii.crc32(contents) != int.from_bytes(bundle[16:20], "little"):
        raise BundleError("the bundle is damaged")
    main, modules = marshal.loads(contents)
    return main, modules


class BundleImporter:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        file = self.modules[name][0]
        spec: ModuleSpec = _bootstrap.ModuleSpec(name, self, origin=file, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def get_code(self, name: str) -> CodeType:
        code: CodeType = marshal.loads(self.modules[name][1])
        return code

    def exec_module(self, module: ModuleType) -> None:
        _bootstrap._call_with_frames_removed(exec, self.get_code(module.__name__), vars(module))  # type: ignore[attr-defined]


def add_importer(bundle: bytes) -> tuple[str, BundleImporter]:
    main, modules = decode(bundle)
    importer = BundleImporter(modules)
    sys.meta_path.insert(sys.meta_path.index(_external.PathFinder), importer)
    return main, importer


def install(bundle: bytes) -> str:
    """Make the modules importable, and return the name of the main one."""
    return add_importer(bundle)[0]


def main_code(bundle: bytes) -> CodeType:
    main, importer = add_importer(bundle)
    return importer.get_code(main)
