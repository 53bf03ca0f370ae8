"""Runs a module again, so that its existing classes and functions take on the new code."""

import builtins
import sys
from _types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

FUNCTION_PARTS = ("__code__", "__defaults__", "__kwdefaults__", "__doc__", "__annotate__", "__dict__")


def classes_in(namespace: Mapping[str, Any], module: str, prefix: str = "") -> Iterator[type]:
    for name, value in namespace.items():
        if isinstance(value, type) and value.__module__ == module and value.__qualname__ == prefix + name:
            yield value
            yield from classes_in(vars(value), module, f"{prefix}{name}.")


def behaviour(cls: type) -> dict[str, Any]:
    """A class's attributes, other than those that stand for its instances' memory."""
    storage = (GetSetDescriptorType, MemberDescriptorType)
    return {name: value for name, value in vars(cls).items() if not isinstance(value, storage) and name != "_abc_impl"}


def replace_behaviour(cls: type, attributes: dict[str, Any]) -> None:
    for name in behaviour(cls).keys() - attributes.keys():
        type.__delattr__(cls, name)
    for name, value in attributes.items():
        type.__setattr__(cls, name, value)


def can_become(old: type, new: type) -> bool:
    """The members of an enum are instances of the new class, and a named tuple has a base of its own."""
    shapes = [(type(cls), cls.__bases__, vars(cls).get("__slots__"), vars(cls).get("_fields")) for cls in (old, new)]
    return shapes[0] == shapes[1] and "_member_map_" not in vars(new)


def functions_in(attribute: object) -> Iterator[FunctionType]:
    if isinstance(attribute, FunctionType):
        yield attribute
    parts = ("fget", "fset", "fdel") if isinstance(attribute, property) else ("__wrapped__",)
    if callable(attribute) or isinstance(attribute, (property, classmethod)):
        for part in parts:
            if (inner := getattr(attribute, part, None)) is not None and inner is not attribute:
                yield from functions_in(inner)


def redirect_super(new: type, old: type) -> None:
    for attribute in vars(new).values():
        for function in functions_in(attribute):
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
                if name == "__class__" and cell.cell_contents is new:
                    cell.cell_contents = old


def keep_functions(before: Mapping[str, Any], after: Mapping[str, Any], bind: Callable[[str, Any], None]) -> None:
    """Give each old function the code of its successor, and that one's place. Closures cannot be changed."""
    for name, new in list(after.items()):
        old = before.get(name)
        if (
            isinstance(old, FunctionType)
            and isinstance(new, FunctionType)
            and old is not new
            and old.__globals__ is new.__globals__
            and old.__code__.co_qualname == new.__code__.co_qualname
            and old.__code__.co_freevars == new.__code__.co_freevars
            and set(new.__code__.co_freevars) <= {"__class__"}
        ):
            for part in FUNCTION_PARTS:
                setattr(old, part, getattr(new, part))
            bind(name, old)


def read_source(module: ModuleType) -> str:
    get_source = getattr(getattr(module.__spec__, "loader", None), "get_source", None)
    source: str | None = None if get_source is None else get_source(module.__name__)
    if source is None:
        raise ImportError(f"there is no source to reload {module.__name__!r} from", name=module.__name__)
    return source


class Rebuilder:
    """Stands in for __build_class__, so that a class statement changes the old class instead of making another."""

    def __init__(self, module: ModuleType) -> None:
        self.namespace = vars(module)
        self.build = builtins.__build_class__
        self.classes = {cls.__qualname__: cls for cls in classes_in(self.namespace, module.__name__)}
        self.changed: list[tuple[type, dict[str, Any]]] = []

    def __call__(self, body: FunctionType, name: str, /, *bases: Any, **keywords: Any) -> Any:
        new = self.build(body, name, *bases, **keywords)
        if body.__globals__ is not self.namespace or not isinstance(new, type):
            return new
        old = self.classes.get(new.__qualname__)
        if old is None or not can_become(old, new):
            return new
        self.changed.append((old, behaviour(old)))
        redirect_super(new, old)
        replace_behaviour(old, behaviour(new))
        return old


def reload(module: ModuleType, source: bytes | None) -> None:
    namespace = vars(module)
    filename = namespace.get("__file__") or f"<{module.__name__}>"
    code = compile(read_source(module) if source is None else source, filename, "exec", dont_inherit=True)
    before, rebuilder = dict(namespace), Rebuilder(module)
    builtins.__build_class__ = rebuilder
    try:
        exec(code, namespace)
    except BaseException:
        for cls, attributes in reversed(rebuilder.changed):
            replace_behaviour(cls, attributes)
        namespace.clear()
        namespace.update(before)
        raise
    finally:
        builtins.__build_class__ = rebuilder.build
    keep_functions(before, namespace, namespace.__setitem__)
    for cls, attributes in rebuilder.changed:
        keep_functions(attributes, vars(cls), type.__setattr__.__get__(cls))
    if "linecache" in sys.modules:
        sys.modules["linecache"].cache.pop(filename, None)
