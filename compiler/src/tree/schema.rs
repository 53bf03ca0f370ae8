//! The classes of the `ast` module, and their fields.

/// Which of the four numbers of a position the nodes of a family have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placing {
    None,
    OptionalEnd,
    Whole,
}

macro_rules! schema {
    ($($family:ident $name:literal $placing:ident { $($kind:ident $fields:literal)+ })+) => {
        /// The kinds of node that can stand in the same place. One with a single kind of its own name is that class.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Family { $($family),+ }

        /// A class of nodes, named as in Python.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types)]
        pub enum Kind { $($($kind),+),+ }

        const FAMILIES: &[(Family, &str, Placing)] = &[$((Family::$family, $name, Placing::$placing)),+];
        const KINDS: &[(Kind, &str, Family, &str)] =
            &[$($((Kind::$kind, stringify!($kind), Family::$family, $fields)),+),+];
    };
}

// After a field's type, `?` allows `None` and `*` makes a list.
schema! {
    Mod "mod" None {
        Module "body:stmt* type_ignores:type_ignore*"
        Interactive "body:stmt*"
        Expression "body:expr"
        FunctionType "argtypes:expr* returns:expr"
    }
    Stmt "stmt" OptionalEnd {
        FunctionDef "name:identifier args:arguments body:stmt* decorator_list:expr* returns:expr? type_comment:string? type_params:type_param*"
        AsyncFunctionDef "name:identifier args:arguments body:stmt* decorator_list:expr* returns:expr? type_comment:string? type_params:type_param*"
        ClassDef "name:identifier bases:expr* keywords:keyword* body:stmt* decorator_list:expr* type_params:type_param*"
        Return "value:expr?"
        Delete "targets:expr*"
        Assign "targets:expr* value:expr type_comment:string?"
        TypeAlias "name:expr type_params:type_param* value:expr"
        AugAssign "target:expr op:operator value:expr"
        AnnAssign "target:expr annotation:expr value:expr? simple:int"
        For "target:expr iter:expr body:stmt* orelse:stmt* type_comment:string?"
        AsyncFor "target:expr iter:expr body:stmt* orelse:stmt* type_comment:string?"
        While "test:expr body:stmt* orelse:stmt*"
        If "test:expr body:stmt* orelse:stmt*"
        With "items:withitem* body:stmt* type_comment:string?"
        AsyncWith "items:withitem* body:stmt* type_comment:string?"
        Match "subject:expr cases:match_case*"
        Raise "exc:expr? cause:expr?"
        Try "body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*"
        TryStar "body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*"
        Assert "test:expr msg:expr?"
        Import "names:alias*"
        ImportFrom "module:identifier? names:alias* level:int?"
        Global "names:identifier*"
        Nonlocal "names:identifier*"
        Expr "value:expr"
        Pass ""
        Break ""
        Continue ""
    }
    Expr "expr" OptionalEnd {
        BoolOp "op:boolop values:expr*"
        NamedExpr "target:expr value:expr"
        BinOp "left:expr op:operator right:expr"
        UnaryOp "op:unaryop operand:expr"
        Lambda "args:arguments body:expr"
        IfExp "test:expr body:expr orelse:expr"
        Dict "keys:expr?* values:expr*"
        Set "elts:expr*"
        ListComp "elt:expr generators:comprehension*"
        SetComp "elt:expr generators:comprehension*"
        DictComp "key:expr value:expr generators:comprehension*"
        GeneratorExp "elt:expr generators:comprehension*"
        Await "value:expr"
        Yield "value:expr?"
        YieldFrom "value:expr"
        Compare "left:expr ops:cmpop* comparators:expr*"
        Call "func:expr args:expr* keywords:keyword*"
        FormattedValue "value:expr conversion:int format_spec:expr?"
        Interpolation "value:expr str:constant conversion:int format_spec:expr?"
        JoinedStr "values:expr*"
        TemplateStr "values:expr*"
        Constant "value:constant kind:string?"
        Attribute "value:expr attr:identifier ctx:expr_context"
        Subscript "value:expr slice:expr ctx:expr_context"
        Starred "value:expr ctx:expr_context"
        Name "id:identifier ctx:expr_context"
        List "elts:expr* ctx:expr_context"
        Tuple "elts:expr* ctx:expr_context"
        Slice "lower:expr? upper:expr? step:expr?"
    }
    ExprContext "expr_context" None { Load "" Store "" Del "" }
    Boolop "boolop" None { And "" Or "" }
    Operator "operator" None {
        Add "" Sub "" Mult "" MatMult "" Div "" Mod "" Pow "" LShift "" RShift "" BitOr "" BitXor
        "" BitAnd "" FloorDiv ""
    }
    Unaryop "unaryop" None { Invert "" Not "" UAdd "" USub "" }
    Cmpop "cmpop" None { Eq "" NotEq "" Lt "" LtE "" Gt "" GtE "" Is "" IsNot "" In "" NotIn "" }
    Comprehension "comprehension" None {
        comprehension "target:expr iter:expr ifs:expr* is_async:int"
    }
    Excepthandler "excepthandler" OptionalEnd {
        ExceptHandler "type:expr? name:identifier? body:stmt*"
    }
    Arguments "arguments" None {
        arguments "posonlyargs:arg* args:arg* vararg:arg? kwonlyargs:arg* kw_defaults:expr?* kwarg:arg? defaults:expr*"
    }
    Arg "arg" OptionalEnd {
        arg "arg:identifier annotation:expr? type_comment:string?"
    }
    Keyword "keyword" OptionalEnd {
        keyword "arg:identifier? value:expr"
    }
    Alias "alias" OptionalEnd {
        alias "name:identifier asname:identifier?"
    }
    Withitem "withitem" None {
        withitem "context_expr:expr optional_vars:expr?"
    }
    MatchCase "match_case" None {
        match_case "pattern:pattern guard:expr? body:stmt*"
    }
    Pattern "pattern" Whole {
        MatchValue "value:expr"
        MatchSingleton "value:constant"
        MatchSequence "patterns:pattern*"
        MatchMapping "keys:expr* patterns:pattern* rest:identifier?"
        MatchClass "cls:expr patterns:pattern* kwd_attrs:identifier* kwd_patterns:pattern*"
        MatchStar "name:identifier?"
        MatchAs "pattern:pattern? name:identifier?"
        MatchOr "patterns:pattern*"
    }
    TypeIgnore "type_ignore" None {
        TypeIgnore "lineno:int tag:string"
    }
    TypeParam "type_param" Whole {
        TypeVar "name:identifier bound:expr? default_value:expr?"
        ParamSpec "name:identifier default_value:expr?"
        TypeVarTuple "name:identifier default_value:expr?"
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    Identifier,
    String,
    Constant,
    Int,
    Node(Family),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    One,
    Optional,
    List,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    /// Its type as the schema writes it.
    pub notation: &'static str,
    pub item: FieldType,
    pub quantity: Quantity,
}

impl Family {
    pub fn all() -> impl Iterator<Item = Family> {
        FAMILIES.iter().map(|family| family.0)
    }

    pub fn name(self) -> &'static str {
        FAMILIES[self as usize].1
    }

    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        KINDS.iter().filter(move |kind| kind.2 == self).map(|kind| kind.0)
    }

    pub fn has_position(self) -> bool {
        FAMILIES[self as usize].2 != Placing::None
    }

    pub fn has_optional_end(self) -> bool {
        FAMILIES[self as usize].2 == Placing::OptionalEnd
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        KINDS[self as usize].1
    }

    pub fn family(self) -> Family {
        KINDS[self as usize].2
    }

    pub fn fields(self) -> impl Iterator<Item = Field> {
        KINDS[self as usize].3.split(' ').filter_map(|field| field.split_once(':')).map(|(name, notation)| {
            let item = match notation.trim_end_matches(['?', '*']) {
                "identifier" => FieldType::Identifier,
                "string" => FieldType::String,
                "int" => FieldType::Int,
                other => {
                    Family::all().find(|family| family.name() == other).map_or(FieldType::Constant, FieldType::Node)
                }
            };
            let quantity = match notation.chars().last() {
                Some('*') => Quantity::List,
                Some('?') => Quantity::Optional,
                _ => Quantity::One,
            };
            Field { name, notation, item, quantity }
        })
    }
}
