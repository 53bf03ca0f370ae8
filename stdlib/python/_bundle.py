"""Reads and writes bundles, which hold a program's modules.

Every later release must read what an earlier one wrote, so the layout depends on nothing else in pyvm. A bundle is
MARK, the format's version, the CRC-32 of the rest, and then fields, each a length and so many bytes. Numbers take 4
bytes, the lowest first, and text is UTF-8. The fields are the version of the bytecode, the level of optimization as a
digit, and the main module's name; and then for each module its name, its file, its source as a zlib stream, and its
marshalled code. The code only saves time: a pyvm with other bytecode compiles the source. Format 2 ends
with one more field, a trace of imports.

A standalone program is the executable, a bundle, the place where that starts in 8 bytes, and MARK again.
"""

import _frozen_importlib as _bootstrap
import _frozen_importlib_external as _external
import _io
import binascii
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

    # The file, the compressed source and the marshalled code, by name.
    type Modules = dict[str, tuple[str, bytes, bytes]]

MARK = b"\x89pyvm\r\n\x00"
PLAIN, TRACED = 1, 2


class BundleError(ImportError):
    """The bundle cannot be used."""


def number(value: int) -> bytes:
    return value.to_bytes(4, "little")


def encode(main: str, modules: Modules, trace: bytes | None = None) -> bytes:
    fields = [_external.MAGIC_NUMBER, b"%d" % sys.flags.optimize, main.encode()]
    for name, (file, source, code) in sorted(modules.items()):
        fields += name.encode(), file.encode(), source, code
    if trace is not None:
        fields.append(trace)
    contents = b"".join(number(len(field)) + field for field in fields)
    return MARK + number(PLAIN if trace is None else TRACED) + number(binascii.crc32(contents)) + contents


def fields_of(bundle: bytes) -> list[bytes]:
    if not bundle.startswith(MARK):
        raise BundleError("this is not a bundle")
    version = int.from_bytes(bundle[8:12], "little")
    if len(bundle) >= 12 and version not in (PLAIN, TRACED):
        raise BundleError(f"the bundle is in format {version}, which this pyvm does not know; a newer one may")
    fields, place = [], 16
    if bundle[12:16] == number(binascii.crc32(memoryview(bundle)[16:])):
        while place < len(bundle):
            start = place + 4
            place = start + int.from_bytes(bundle[place:start], "little")
            fields.append(bundle[start:place])
    if version == PLAIN:
        fields.append(b"")
    if place != len(bundle) or not fields or len(fields) % 4 or fields[2] not in fields[3:-1:4]:
        raise BundleError("the bundle is damaged")
    return fields


class BundleImporter:
    def __init__(self, bundle: bytes) -> None:
        bytecode_version, optimization, main, *rest, self.trace = fields_of(bundle)
        self.has_usable_code = bytecode_version == _external.MAGIC_NUMBER
        self.optimization = int(optimization)
        self.main = main.decode()
        self.modules: Modules = {
            rest[at].decode(): (rest[at + 1].decode(), rest[at + 2], rest[at + 3]) for at in range(0, len(rest), 4)
        }

    def is_package(self, name: str) -> bool:
        return self.modules[name][0].endswith("/__init__.py")

    def find_spec(self, name: str, path: object = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        spec: ModuleSpec = _bootstrap.ModuleSpec(name, self, origin=self.modules[name][0])  # type: ignore[arg-type]
        spec.has_location = True
        if self.is_package(name):
            spec.submodule_search_locations = [folder := f"/<bundle>/{name}"]
            sys.path_importer_cache[folder] = PackageFolder(self, name)
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def source_bytes(self, name: str) -> bytes:
        import zlib

        return zlib.decompress(self.modules[name][1])

    def get_source(self, name: str) -> str:
        return _external.decode_source(self.source_bytes(name))

    def get_code(self, name: str) -> CodeType:
        file, _, marshalled = self.modules[name]
        if not self.has_usable_code:
            return compile(self.source_bytes(name), file, "exec", dont_inherit=True, optimize=self.optimization)
        code: CodeType = marshal.loads(marshalled)
        return code

    def exec_module(self, module: ModuleType) -> None:
        _bootstrap._call_with_frames_removed(exec, self.get_code(module.__name__), vars(module))  # type: ignore[attr-defined]


class PackageFolder:
    """Stands for the folder on a package's __path__, so that pkgutil can list its modules."""

    def __init__(self, importer: BundleImporter, package: str) -> None:
        self.importer = importer
        self.package = package

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        return self.importer.find_spec(fullname)

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        for name in self.importer.modules:
            package, _, last = name.rpartition(".")
            if package == self.package:
                yield prefix + last, self.importer.is_package(name)


def add_importer(bundle: bytes) -> BundleImporter:
    """The newest bundle comes first, so that one can patch another."""
    importer = BundleImporter(bundle)
    later = (isinstance(finder, BundleImporter) or finder is _external.PathFinder for finder in sys.meta_path)
    sys.meta_path.insert([*later, True].index(True), importer)
    return importer


def main_code(importer: BundleImporter, file: str | None) -> CodeType:
    """The file goes on sys.path, which is how other processes and interpreters of the program come to its modules."""
    vars(sys.modules["__main__"]).update(__spec__=importer.find_spec(importer.main), __loader__=importer)
    if file is not None:
        sys.path.insert(0, file)
        sys.path_importer_cache[file] = importer
    return importer.get_code(importer.main)


def importer_for(file: str) -> BundleImporter | None:
    """For a file on sys.path, if it is a bundle or a standalone program."""
    try:
        stream = _io.open_code(file)
    except OSError:
        return None
    with stream:
        if stream.read(len(MARK)) == MARK:
            return add_importer(MARK + stream.read())
        end = stream.seek(max(stream.seek(0, 2) - 8 - len(MARK), 0))
        start = int.from_bytes(stream.read(8), "little")
        if stream.read() != MARK or start > end:
            return None
        return add_importer(stream.read(end - stream.seek(start)))
