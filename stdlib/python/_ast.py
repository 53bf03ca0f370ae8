"""The classes of the nodes of a syntax tree, made from a table."""

from _types import GenericAlias as _GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self
del TYPE_CHECKING

PyCF_ONLY_AST = 0x400
PyCF_TYPE_COMMENTS = 0x1000
PyCF_ALLOW_TOP_LEVEL_AWAIT = 0x2000
PyCF_OPTIMIZED_AST = 0x8000 | PyCF_ONLY_AST

# A line is a class and its fields, and an indented class derives from the one above. After a class, @ gives it a
# position whose end is optional and ! one whose end is required. After a field's type, * is a list and ? is optional.
_GRAMMAR = """\
mod
 Module body:stmt* type_ignores:type_ignore*
 Interactive body:stmt*
 Expression body:expr
 FunctionType argtypes:expr* returns:expr
stmt@
 FunctionDef name:str args:arguments body:stmt* decorator_list:expr* returns:expr? $ type_params:type_param*
 AsyncFunctionDef name:str args:arguments body:stmt* decorator_list:expr* returns:expr? $ type_params:type_param*
 ClassDef name:str bases:expr* keywords:keyword* body:stmt* decorator_list:expr* type_params:type_param*
 Return value:expr?
 Delete targets:expr*
 Assign targets:expr* value:expr $
 TypeAlias name:expr type_params:type_param* value:expr
 AugAssign target:expr op:operator value:expr
 AnnAssign target:expr annotation:expr value:expr? simple:int
 For target:expr iter:expr body:stmt* orelse:stmt* $
 AsyncFor target:expr iter:expr body:stmt* orelse:stmt* $
 While test:expr body:stmt* orelse:stmt*
 If test:expr body:stmt* orelse:stmt*
 With items:withitem* body:stmt* $
 AsyncWith items:withitem* body:stmt* $
 Match subject:expr cases:match_case*
 Raise exc:expr? cause:expr?
 Try body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*
 TryStar body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*
 Assert test:expr msg:expr?
 Import names:alias*
 ImportFrom module:str? names:alias* level:int?
 Global names:str*
 Nonlocal names:str*
 Expr value:expr
 Pass,Break,Continue
expr@
 BoolOp op:boolop values:expr*
 NamedExpr target:expr value:expr
 BinOp left:expr op:operator right:expr
 UnaryOp op:unaryop operand:expr
 Lambda args:arguments body:expr
 IfExp test:expr body:expr orelse:expr
 Dict keys:expr* values:expr*
 Set elts:expr*
 ListComp,SetComp,GeneratorExp elt:expr generators:comprehension*
 DictComp key:expr value:expr generators:comprehension*
 Await,YieldFrom value:expr
 Yield value:expr?
 Compare left:expr ops:cmpop* comparators:expr*
 Call func:expr args:expr* keywords:keyword*
 FormattedValue value:expr conversion:int format_spec:expr?
 Interpolation value:expr str:object conversion:int format_spec:expr?
 JoinedStr,TemplateStr values:expr*
 Constant value:object kind:str?
 Attribute value:expr attr:str ctx:expr_context
 Subscript value:expr slice:expr ctx:expr_context
 Starred value:expr ctx:expr_context
 Name id:str ctx:expr_context
 List,Tuple elts:expr* ctx:expr_context
 Slice lower:expr? upper:expr? step:expr?
expr_context
 Load,Store,Del
boolop
 And,Or
operator
 Add,Sub,Mult,MatMult,Div,Mod,Pow,LShift,RShift,BitOr,BitXor,BitAnd,FloorDiv
unaryop
 Invert,Not,UAdd,USub
cmpop
 Eq,NotEq,Lt,LtE,Gt,GtE,Is,IsNot,In,NotIn
comprehension target:expr iter:expr ifs:expr* is_async:int
excepthandler@
 ExceptHandler type:expr? name:str? body:stmt*
arguments posonlyargs:arg* args:arg* vararg:arg? kwonlyargs:arg* kw_defaults:expr* kwarg:arg? defaults:expr*
arg@ arg:str annotation:expr? $
keyword@ arg:str? value:expr
alias@ name:str asname:str?
withitem context_expr:expr optional_vars:expr?
match_case pattern:pattern guard:expr? body:stmt*
pattern!
 MatchValue value:expr
 MatchSingleton value:object
 MatchSequence,MatchOr patterns:pattern*
 MatchMapping keys:expr* patterns:pattern* rest:str?
 MatchClass cls:expr patterns:pattern* kwd_attrs:str* kwd_patterns:pattern*
 MatchStar name:str?
 MatchAs pattern:pattern? name:str?
type_ignore
 TypeIgnore lineno:int tag:str
type_param!
 TypeVar name:str bound:expr? default_value:expr?
 ParamSpec,TypeVarTuple name:str default_value:expr?""".replace("$", "type_comment:str?")


def _deprecated(message: str) -> None:
    from _warnings import warn

    warn(f"{message} in Python 3.15.", DeprecationWarning, 3)


def _shown(value: object, depth: int) -> str:
    if isinstance(value, (list, tuple)) and value:
        ends = [_shown(item, depth) for item in (value if len(value) <= 2 else (value[0], value[-1]))]
        items = (", " if len(value) <= 2 else ", ..., ").join(ends)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if not isinstance(value, AST):
        return repr(value)
    if depth == 0:
        return f"{type(value).__name__}(...)"
    fields = (f"{field}={_shown(getattr(value, field), depth - 1)}" for field in value._fields)
    return f"{type(value).__name__}({', '.join(fields)})"


class AST:
    __module__ = "ast"
    _fields: tuple[str, ...] = ()
    _attributes: tuple[str, ...] = ()
    __match_args__: tuple[str, ...] = ()

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        name, fields = type(self).__name__, self._fields
        if len(args) > len(fields):
            plural = "" if len(fields) == 1 else "s"
            raise TypeError(
                f"{name} constructor takes {'at most ' if fields else ''}{len(fields)} positional argument{plural}"
            )
        given = dict(zip(fields, args, strict=False))
        for field in kwargs:
            if field in given:
                raise TypeError(f"{name} got multiple values for argument {field!r}")
            if field not in fields and field not in self._attributes:
                _deprecated(
                    f"{name}.__init__ got an unexpected keyword argument {field!r}. "
                    "Support for arbitrary keyword arguments is deprecated and will be removed"
                )
        given |= kwargs
        for field, kind in getattr(self, "_field_types", {}).items():
            if field in given or field not in fields or hasattr(type(self), field):
                continue
            if isinstance(kind, _GenericAlias):
                given[field] = []
            elif field == "ctx":
                given[field] = globals()["Load"]()
            else:
                _deprecated(
                    f"{name}.__init__ missing 1 required positional argument: {field!r}. This will become an error"
                )
        for field, value in given.items():
            setattr(self, field, value)

    def __repr__(self) -> str:
        return _shown(self, 3)

    def __reduce__(self) -> tuple[object, ...]:
        count = next((place for place, field in enumerate(self._fields) if field not in vars(self)), len(self._fields))
        return type(self), (None,) * count, vars(self)

    def __replace__(self, /, **changes: object) -> Self:
        names = (*self._fields, *self._attributes)
        for field in changes.keys() - names:
            raise TypeError(f"{type(self).__name__}.__replace__ got an unexpected keyword argument {field!r}.")
        return type(self)(**{field: value for field, value in vars(self).items() if field in names} | changes)


def _define_classes() -> None:
    classes: dict[str, Any] = {"str": str, "int": int, "object": object}
    declared = []
    family = AST
    for line in _GRAMMAR.split("\n"):
        heading, *entries = line.split()
        kinds = dict(entry.split(":") for entry in entries)
        namespace: dict[str, object] = {field: None for field, kind in kinds.items() if kind[-1] == "?"}
        namespace |= {"__module__": "ast", "_fields": tuple(kinds), "__match_args__": tuple(kinds)}
        if heading[-1] in "@!":
            namespace["_attributes"] = ("lineno", "col_offset", "end_lineno", "end_col_offset")
        if heading[-1] == "@":
            namespace |= {"end_lineno": None, "end_col_offset": None}
        for name in heading.rstrip("@!").split(","):
            globals()[name] = classes[name] = type(name, (family if line[0] == " " else AST,), namespace)
            if line[0] != " ":
                family = classes[name]
            if line[0] == " " or kinds:
                declared.append((classes[name], kinds))
    for node, kinds in declared:
        node._field_types = node.__annotations__ = {}
        for field, kind in kinds.items():
            item = classes[kind.rstrip("*?")]
            node._field_types[field] = (
                _GenericAlias(list, item) if "*" in kind else item | None if "?" in kind else item
            )


_define_classes()
