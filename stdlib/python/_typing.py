"""Type parameters, type aliases and Generic. Declaring them does not import the typing module."""

import sys
from _types import GenericAlias, UnionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn, Self

    type Evaluator = Callable[[int], Any]

Union = UnionType
_VALUE_FORMAT = 1
_STRING_FORMAT = 4
_idfunc = staticmethod(lambda value, /: value)


def _library() -> Any:
    return sys.modules.get("typing") or __import__("typing")


class _Final:
    """The base of classes that typing exports and that cannot be subclassed."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            base = next(base for base in cls.__mro__[1:] if issubclass(base, _Final))
            raise TypeError(f"type 'typing.{base.__name__}' is not an acceptable base type")
        cls.__module__ = "typing"


class NoDefaultType(_Final):
    """The class of NoDefault, which marks a type parameter that has no default."""

    __slots__ = ()

    def __new__(cls) -> NoDefaultType:
        return NoDefault

    def __repr__(self) -> str:
        return "typing.NoDefault"

    def __reduce__(self) -> str:
        return "NoDefault"


NoDefault = object.__new__(NoDefaultType)


class _ConstEvaluator:
    """Stands in for the function of a lazy value, when the value was given outright."""

    __slots__ = ("_value",)

    def __init__(self, value: object) -> None:
        self._value = value

    def __call__(self, format: int, /) -> object:
        if format != _STRING_FORMAT:
            return self._value
        from annotationlib import type_repr

        if isinstance(self._value, tuple):
            return f"({', '.join(map(type_repr, self._value))})"
        return type_repr(self._value)

    def __repr__(self) -> str:
        return f"<constevaluator {self._value!r}>"


class _Lazy:
    """A value that is worked out when it is first asked for."""

    __slots__ = ("evaluate", "is_known", "value")

    def __init__(self, evaluate: Evaluator | None, value: object = None) -> None:
        self.evaluate, self.value, self.is_known = evaluate, value, evaluate is None

    @classmethod
    def of(cls, value: object, absent: object) -> Self:
        return cls(None if value is absent else _ConstEvaluator(value), value)

    def get(self) -> Any:
        if not self.is_known and self.evaluate is not None:
            self.value, self.is_known = self.evaluate(_VALUE_FORMAT), True
        return self.value


class _Parameter(_Final):
    __slots__ = ("__dict__", "__weakref__", "_default", "_name")

    def _declare(self, name: str, default: object, depth: int) -> None:
        if not isinstance(name, str):
            kind = type(self).__name__.lower()
            raise TypeError(f"{kind}() argument 'name' must be str, not {type(name).__name__}")
        self._name, self._default = name, _Lazy.of(default, NoDefault)
        module = sys._getframemodulename(depth)
        if module != __name__:
            self.__module__ = module  # type: ignore[assignment]

    __name__ = property(lambda self: self._name)
    __default__ = property(lambda self: self._default.get())
    evaluate_default = property(lambda self: self._default.evaluate)

    def has_default(self) -> bool:
        """Say whether the parameter has a default."""
        return self._default.evaluate is not None

    def __reduce__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return self._name

    def __mro_entries__(self, bases: object) -> NoReturn:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class _VariantParameter(_Parameter):
    __slots__ = ("_bound", "_variance")

    def _vary(self, bound: object, covariant: bool, contravariant: bool, infer_variance: bool) -> None:
        if covariant and contravariant:
            raise ValueError("Bivariant types are not supported.")
        if infer_variance and (covariant or contravariant):
            raise ValueError("Variance cannot be specified with infer_variance.")
        self._bound = _Lazy.of(bound, None)
        self._variance = "" if infer_variance else "+" if covariant else "-" if contravariant else "~"

    __bound__ = property(lambda self: self._bound.get())
    __covariant__ = property(lambda self: self._variance == "+")
    __contravariant__ = property(lambda self: self._variance == "-")
    __infer_variance__ = property(lambda self: not self._variance)

    def __repr__(self) -> str:
        return self._variance + self._name

    def __or__(self, other: object) -> object:
        return Union[self, other]  # noqa: UP007

    def __ror__(self, other: object) -> object:
        return Union[other, self]  # noqa: UP007


class TypeVar(_VariantParameter):
    """A variable that stands for one type."""

    __slots__ = ("_constraints",)

    def __init__(
        self,
        name: str,
        *constraints: object,
        bound: object = None,
        default: object = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._declare(name, default, 2)
        if bound is not None:
            bound = _library()._type_check(bound, "Bound must be a type.")
        self._vary(bound, covariant, contravariant, infer_variance)
        if len(constraints) == 1:
            raise TypeError("A single constraint is not allowed")
        if constraints and bound is not None:
            raise TypeError("Constraints cannot be combined with bound=...")
        self._constraints = _Lazy.of(constraints, ())

    __constraints__ = property(lambda self: self._constraints.get())
    evaluate_constraints = property(lambda self: self._constraints.evaluate)
    evaluate_bound = property(lambda self: self._bound.evaluate)

    def __typing_subst__(self, argument: object) -> object:
        return _library()._typevar_subst(self, argument)

    def __typing_prepare_subst__(self, alias: Any, args: tuple[object, ...]) -> tuple[object, ...]:
        place = alias.__parameters__.index(self)
        if place < len(args):
            return args
        if place == len(args) and self.has_default():
            return (*args, self.__default__)
        raise TypeError(f"Too few arguments for {alias!r}; actual {len(args)}, expected at least {place + 1}")


class _ParamSpecPart(_Final):
    __slots__ = ("__weakref__", "_origin")
    _part: str

    def __init__(self, origin: object) -> None:
        self._origin = origin

    __origin__ = property(lambda self: self._origin)

    def __repr__(self) -> str:
        return f"{self._origin.__name__ if type(self._origin) is ParamSpec else repr(self._origin)}.{self._part}"

    def __eq__(self, other: object) -> bool:
        return self._origin == other._origin if type(other) is type(self) else NotImplemented

    def __mro_entries__(self, bases: object) -> NoReturn:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class ParamSpecArgs(_ParamSpecPart):
    """The positional parameters of a ParamSpec."""

    __slots__ = ()
    _part = "args"


class ParamSpecKwargs(_ParamSpecPart):
    """The keyword parameters of a ParamSpec."""

    __slots__ = ()
    _part = "kwargs"


class ParamSpec(_VariantParameter):
    """A variable that stands for the parameters of a function."""

    __slots__ = ()

    def __init__(
        self,
        name: str,
        *,
        bound: object = None,
        default: object = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        self._declare(name, default, 2)
        self._vary(bound, covariant, contravariant, infer_variance)

    args = property(ParamSpecArgs)
    kwargs = property(ParamSpecKwargs)

    def __typing_subst__(self, argument: object) -> object:
        return _library()._paramspec_subst(self, argument)

    def __typing_prepare_subst__(self, alias: object, args: object) -> object:
        return _library()._paramspec_prepare_subst(self, alias, args)


class TypeVarTuple(_Parameter):
    """A variable that stands for any number of types."""

    __slots__ = ()

    def __init__(self, name: str, *, default: object = NoDefault) -> None:
        self._declare(name, default, 2)

    def __iter__(self) -> Iterator[object]:
        return iter((_library().Unpack[self],))

    def __typing_subst__(self, argument: object) -> NoReturn:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: object, args: object) -> object:
        return _library()._typevartuple_prepare_subst(self, alias, args)


def _unpacked(parameters: tuple[Any, ...]) -> tuple[object, ...]:
    return tuple(next(iter(each)) if type(each) is TypeVarTuple else each for each in parameters)


class TypeAliasType(_Final):
    """What a type statement makes."""

    __slots__ = ("__dict__", "_name", "_parameters", "_value")
    _name: str
    _parameters: tuple[object, ...]
    _value: _Lazy

    def __init__(self, name: str, value: object, *, type_params: tuple[object, ...] = ()) -> None:
        if not isinstance(name, str):
            raise TypeError(f"typealias() argument 'name' must be str, not {type(name).__name__}")
        if not isinstance(type_params, tuple):
            raise TypeError("type_params must be a tuple")
        follows_default = False
        for parameter in type_params:
            if not isinstance(parameter, _Parameter):
                raise TypeError(f"Expected a type param, got {parameter!r}")
            if follows_default and not parameter.has_default():
                raise TypeError(f"non-default type parameter '{parameter!r}' follows default type parameter")
            follows_default = parameter.has_default()
        self._declare(name, type_params, _ConstEvaluator(value), sys._getframemodulename(1))

    def _declare(self, name: str, parameters: tuple[object, ...], evaluate: Evaluator, module: object) -> None:
        fields = {"_name": name, "_parameters": parameters, "_value": _Lazy(evaluate), "__module__": module}
        for field, value in fields.items():
            object.__setattr__(self, field, value)

    __name__ = property(lambda self: self._name)
    __value__ = property(lambda self: self._value.get())
    __parameters__ = property(lambda self: _unpacked(self._parameters))
    __type_params__ = property(lambda self: self._parameters)
    evaluate_value = property(lambda self: self._value.evaluate)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        if hasattr(type(self), name):
            raise AttributeError(f"attribute '{name}' of 'typing.TypeAliasType' objects is not writable")
        raise AttributeError(f"'typing.TypeAliasType' object has no attribute '{name}'")

    __delattr__ = __setattr__

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, arguments: object) -> object:
        if not self._parameters:
            raise TypeError("Only generic type aliases are subscriptable")
        return GenericAlias(self, arguments)

    def __iter__(self) -> Iterator[object]:
        return iter((_library().Unpack[self],))

    def __or__(self, other: object) -> object:
        return Union[self, other] if _can_join(other) else NotImplemented  # noqa: UP007

    def __ror__(self, other: object) -> object:
        return Union[other, self] if _can_join(other) else NotImplemented  # noqa: UP007


def _can_join(other: object) -> bool:
    return other is None or isinstance(other, (type, GenericAlias, UnionType, TypeAliasType))


class Generic:
    """The base of classes that take type parameters."""

    __slots__ = ()
    __module__ = "typing"

    def __class_getitem__(cls, parameters: object) -> object:
        return _library()._generic_class_getitem(cls, parameters)

    def __init_subclass__(cls, *args: object, **kwargs: object) -> None:
        _library()._generic_init_subclass(cls, *args, **kwargs)


# The compiler's code for type parameters calls these.


def _typevar(name: str, evaluate_bound: Evaluator | None, evaluate_constraints: Evaluator | None) -> TypeVar:
    variable = TypeVar(name, infer_variance=True)
    variable._bound, variable._constraints = _Lazy(evaluate_bound), _Lazy(evaluate_constraints, ())
    return variable


def _paramspec(name: str) -> ParamSpec:
    return ParamSpec(name, infer_variance=True)


def _typevartuple(name: str) -> TypeVarTuple:
    return TypeVarTuple(name)


def _set_default(parameter: _Parameter, evaluate: Evaluator) -> None:
    parameter._default = _Lazy(evaluate)


def _subscript_generic(parameters: tuple[object, ...]) -> object:
    return _library()._GenericAlias(Generic, _unpacked(parameters))


def _type_alias(name: str, parameters: tuple[object, ...] | None, evaluate: Evaluator) -> TypeAliasType:
    alias = object.__new__(TypeAliasType)
    alias._declare(name, parameters or (), evaluate, evaluate.__module__)
    return alias
