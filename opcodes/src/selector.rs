//! The values that an instruction's `x` byte selects among.

/// Added to a [`BinaryOp`] for augmented assignment.
pub const IN_PLACE: u8 = 0x80;
/// Added to a test to ask for its opposite.
pub const NEGATED: u8 = 0x80;

macro_rules! selectors {
    ($($(#[doc = $doc:literal])* $name:ident { $($(#[doc = $item_doc:literal])* $item:ident = $text:literal,)+ })+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name { $($(#[doc = $item_doc])* $item,)+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$item),+];

            /// Decodes an `x` byte, leaving out its top bit.
            #[inline]
            pub const fn from_x(x: u8) -> Option<Self> {
                let index = (x & 0x7f) as usize;
                if index < Self::ALL.len() { Some(Self::ALL[index]) } else { None }
            }

            /// How source code or a listing spells it.
            pub const fn text(self) -> &'static str {
                match self { $(Self::$item => $text,)+ }
            }
        }
    )+};
}

selectors! {
    BinaryOp {
        Add = "+", Subtract = "-", Multiply = "*", MatrixMultiply = "@", TrueDivide = "/", FloorDivide = "//",
        Remainder = "%", Power = "**", ShiftLeft = "<<", ShiftRight = ">>", And = "&", Or = "|", Xor = "^",
    }

    UnaryOp { Negative = "-", Positive = "+", Invert = "~", Not = "not", }

    CompareOp { Lt = "<", Le = "<=", Eq = "==", Ne = "!=", Gt = ">", Ge = ">=", }

    /// The `!` conversion of a replacement field.
    Conversion { None = "", Str = "s", Repr = "r", Ascii = "a", }

    FunctionPart {
        /// A tuple.
        Defaults = "defaults",
        /// A dict.
        KeywordDefaults = "kwdefaults",
        /// The `__annotate__` function.
        Annotate = "annotate",
        /// A tuple.
        TypeParams = "type_params",
    }

    ContextMethod { Enter = "__enter__", Exit = "__exit__", AsyncEnter = "__aenter__", AsyncExit = "__aexit__", }

    /// Whether an import statement can wait until one of its names is used.
    Laziness {
        /// It is at the top level and outside `try`, so the mode decides.
        Allowed = "",
        Never = "eager",
        Explicit = "lazy",
    }

    /// Operations too rare to deserve an opcode. Each lists its arguments; those with no result give `None`.
    Intrinsic {
        /// `(value)`: passes it to `sys.displayhook`.
        Print = "print",
        /// `(module)`: `from module import *`.
        ImportStar = "import_star",
        /// `()`: the frame's namespace.
        Locals = "locals",
        /// `()`: the built-in `__build_class__`.
        BuildClass = "build_class",
        /// `()`: puts an empty `__annotations__` in the namespace unless it has one.
        SetupAnnotations = "setup_annotations",
        /// `()`: the class, whatever the name is bound to.
        AssertionError = "AssertionError",
        /// `()`: the class, whatever the name is bound to.
        NotImplementedError = "NotImplementedError",
        /// `(list)`
        ListToTuple = "list_to_tuple",
        /// `(start, stop, step)`
        Slice = "slice",
        /// `(value)`: its length.
        Length = "len",
        /// `(subject, class, positional count, tuple of keyword names)`: a tuple of the attributes, or `None`.
        MatchClass = "match_class",
        /// `(subject, tuple of keys)`: a tuple of the values, or `None`.
        MatchKeys = "match_keys",
        /// `(exception or None, type)`: the pair `(rest, match)` for `except*`, with `None` for an empty part.
        /// A match becomes the handled exception.
        SplitGroup = "split_group",
        /// `(original exception, list of raised exceptions and Nones)`: what `try*` must raise, or `None`.
        MergeGroups = "merge_groups",
        /// `(value, expression text, conversion letter or None, format specification)`
        Interpolation = "interpolation",
        /// `(tuple of strings, tuple of interpolations)`
        Template = "template",
        /// `(name)`
        TypeVar = "typevar",
        /// `(name, function that evaluates the bound)`
        TypeVarWithBound = "typevar_with_bound",
        /// `(name, function that evaluates the constraints)`
        TypeVarWithConstraints = "typevar_with_constraints",
        /// `(name)`
        ParamSpec = "paramspec",
        /// `(name)`
        TypeVarTuple = "typevartuple",
        /// `(type parameter, function that evaluates the default)`: the type parameter.
        SetTypeParamDefault = "set_type_param_default",
        /// `(tuple of type parameters)`: `Generic[...]`.
        SubscriptGeneric = "subscript_generic",
        /// `(name, tuple of type parameters or None, function that evaluates the value)`
        TypeAlias = "type_alias",
    }
}
