//! Expressions and parameters.

use super::{Imported, Importer, invalid, make, number, refusal, require, text, variable};
use crate::ErrorKind;
use crate::tree::{Item, Kind, NONE, Node, Value};
use ruff_python_ast::str_prefix::StringLiteralPrefix;
use ruff_python_ast::{self as ast, ConversionFlag, Expr, ExprContext, InterpolatedStringElement as Element};
use ruff_text_size::{TextRange, TextSize};

/// Makes a function that finds the parser's variant with the name of a node's kind.
macro_rules! variants {
    ($($function:ident -> $enum:ident: $default:ident $($variant:ident)+;)+) => {$(
        pub fn $function(item: Item) -> ast::$enum {
            match item.kind() {
                $(Some(Kind::$variant) => ast::$enum::$variant,)+
                _ => ast::$enum::$default,
            }
        }
    )+};
}

variants! {
    usage_of -> ExprContext: Load Store Del;
    boolean_operator -> BoolOp: And Or;
    operator -> Operator: Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv;
    unary_operator -> UnaryOp: Invert Not UAdd USub;
    comparator -> CmpOp: Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn;
}

impl<'a> Importer<'a> {
    pub fn value(&mut self, item: Item<'a>) -> Imported<Expr> {
        self.expression(item, ExprContext::Load)
    }

    pub fn target(&mut self, item: Item<'a>) -> Imported<Expr> {
        self.expression(item, ExprContext::Store)
    }

    pub fn values(&mut self, list: Item<'a>) -> Imported<Vec<Expr>> {
        self.all(list.items(), Self::value)
    }

    pub fn boxed(&mut self, item: Item<'a>) -> Imported<Box<Expr>> {
        self.value(item).map(Box::new)
    }

    pub fn optional(&mut self, item: Item<'a>) -> Imported<Option<Box<Expr>>> {
        (!item.is_none()).then(|| self.boxed(item)).transpose()
    }

    pub fn expression(&mut self, item: Item<'a>, ctx: ExprContext) -> Imported<Expr> {
        use Kind::*;
        self.descend(item, "expression", |this, node, start| {
            match (node.kind, node.fields) {
                (Attribute | Subscript | Starred | Name | List | Tuple, &[.., own]) if usage_of(own) != ctx => {
                    return invalid(format!(
                        "expression must have {ctx:?} context but has {:?} instead",
                        usage_of(own)
                    ));
                }
                (Attribute | Subscript | Starred | Name | List | Tuple, _) => {}
                _ if ctx == ExprContext::Load => {}
                _ => return invalid(format!("expression which can't be assigned to in {ctx:?} context")),
            }
            this.form(node, start, ctx)
        })
    }

    fn form(&mut self, node: &'a Node<'a>, start: TextSize, ctx: ExprContext) -> Imported<Expr> {
        use Kind::*;
        macro_rules! of {
            ($node:ident; $($fields:tt)*) => { make!($node, self.end(node, start); $($fields)*).into() };
        }
        Ok(match (node.kind, node.fields) {
            (Name, &[id, _]) => of!(ExprName; id: variable(id)?.into(), ctx),
            (Constant, &[Item::Constant(value), kind]) => self.constant(node, start, value, !kind.is_none()),
            (BoolOp, &[op, values]) => {
                require(values.items().len() >= 2, "BoolOp with less than 2 values")?;
                of!(ExprBoolOp; op: boolean_operator(op), values: self.values(values)?)
            }
            (NamedExpr, &[target, value]) => {
                let Item::Node(name @ Node { kind: Name, .. }) = target else {
                    return refusal(ErrorKind::BadNode, "NamedExpr target isn't a Name");
                };
                let name_start = self.start(name);
                of!(ExprNamed; target: self.form(name, name_start, ExprContext::Store)?.into(), value: self.boxed(value)?)
            }
            (BinOp, &[left, op, right]) => {
                of!(ExprBinOp; left: self.boxed(left)?, op: operator(op), right: self.boxed(right)?)
            }
            (UnaryOp, &[op, operand]) => of!(ExprUnaryOp; op: unary_operator(op), operand: self.boxed(operand)?),
            (Lambda, &[parameters, body]) => {
                of!(ExprLambda; parameters: Some(self.parameters(parameters)?), body: self.boxed(body)?)
            }
            (IfExp, &[test, body, orelse]) => {
                of!(ExprIf; test: self.boxed(test)?, body: self.boxed(body)?, orelse: self.boxed(orelse)?)
            }
            (Dict, &[keys, values]) => {
                let is_even = keys.items().len() == values.items().len();
                require(is_even, "Dict doesn't have the same number of keys as values")?;
                let entries = keys.items().iter().zip(values.items()).map(|(&key, &value)| {
                    Ok(ast::DictItem { key: self.optional(key)?.map(|key| *key), value: self.value(value)? })
                });
                let items = entries.collect::<Imported<_>>()?;
                of!(ExprDict; items)
            }
            (Set, &[items]) => of!(ExprSet; elts: self.values(items)?),
            (ListComp, &[item, clauses]) => {
                of!(ExprListComp; generators: self.clauses(clauses)?, elt: self.boxed(item)?)
            }
            (SetComp, &[item, clauses]) => of!(ExprSetComp; generators: self.clauses(clauses)?, elt: self.boxed(item)?),
            (GeneratorExp, &[item, clauses]) => {
                of!(ExprGenerator; generators: self.clauses(clauses)?, elt: self.boxed(item)?, parenthesized: true)
            }
            (DictComp, &[key, value, clauses]) => {
                of!(ExprDictComp; generators: self.clauses(clauses)?, key: self.optional(key)?, value: self.boxed(value)?)
            }
            (Await, &[value]) => of!(ExprAwait; value: self.boxed(value)?),
            (Yield, &[value]) => of!(ExprYield; value: self.optional(value)?),
            (YieldFrom, &[value]) => of!(ExprYieldFrom; value: self.boxed(value)?),
            (Compare, &[left, ops, others]) => {
                require(!others.items().is_empty(), "Compare with no comparators")?;
                let is_even = ops.items().len() == others.items().len();
                require(is_even, "Compare has a different number of comparators and operands")?;
                let ops = ops.items().iter().map(|&op| comparator(op)).collect();
                of!(ExprCompare; left: self.boxed(left)?, ops, comparators: self.values(others)?.into())
            }
            (Call, &[function, positional, keywords]) => {
                let (func, mut list) = (self.boxed(function)?, self.arguments(positional, keywords)?);
                list.range = self.end(node, list.range.start());
                ast::ExprCall { func, arguments: list, range_start: start, node_index: Default::default() }.into()
            }
            (JoinedStr | FormattedValue, _) => {
                let (elements, flags) = (self.elements(Item::Node(node), false)?, ast::FStringFlags::empty());
                of!(ExprFString; value: ast::FStringValue::single(make!(FString, self.here(); elements, flags)))
            }
            (TemplateStr, _) => {
                let (elements, flags) = (self.elements(Item::Node(node), true)?, ast::TStringFlags::empty());
                of!(ExprTString; value: ast::TStringValue::single(make!(TString, self.here(); elements, flags)))
            }
            (Attribute, &[value, name, _]) => {
                let (value, name) = (self.boxed(value)?, text(name)?);
                let name_start = self.point(node.span[2], node.span[3].saturating_sub(name.len() as i32));
                of!(ExprAttribute; value, attr: ast::Identifier::new(name, TextRange::empty(name_start)), ctx)
            }
            (Subscript, &[value, key, _]) => {
                of!(ExprSubscript; value: self.boxed(value)?, slice: self.boxed(key)?, ctx)
            }
            (Starred, &[value, _]) => of!(ExprStarred; value: self.expression(value, ctx)?.into(), ctx),
            (List | Tuple, &[items, _]) => {
                let elts = self.all(items.items(), |this, item| this.expression(item, ctx))?;
                if node.kind == List {
                    of!(ExprList; elts, ctx)
                } else {
                    of!(ExprTuple; elts, ctx, parenthesized: true)
                }
            }
            (Slice, &[lower, upper, step]) => {
                of!(ExprSlice; lower: self.optional(lower)?, upper: self.optional(upper)?, step: self.optional(step)?)
            }
            _ => return invalid(format!("{} cannot be used here", node.kind.name())),
        })
    }

    fn constant(&mut self, node: &Node, start: TextSize, value: Value<'a>, is_marked: bool) -> Expr {
        self.points[start.to_usize()].constant = Some(value);
        let range = self.end(node, start);
        match value {
            Value::None => make!(ExprNoneLiteral, range;).into(),
            Value::Ellipsis => make!(ExprEllipsisLiteral, range;).into(),
            Value::Bool(value) => make!(ExprBooleanLiteral, range; value).into(),
            Value::Str(_) => {
                let prefix = if is_marked { StringLiteralPrefix::Unicode } else { StringLiteralPrefix::Empty };
                let part = make!(StringLiteral, range; value: "".into(), flags: ast::StringLiteralFlags::empty().with_prefix(prefix));
                make!(ExprStringLiteral, range; value: ast::StringLiteralValue::single(part)).into()
            }
            Value::Bytes(bytes) => {
                let part = make!(BytesLiteral, range; value: bytes.into(), flags: ast::BytesLiteralFlags::empty());
                make!(ExprBytesLiteral, range; value: ast::BytesLiteralValue::single(part)).into()
            }
            Value::Int(_) | Value::BigInt(_) => {
                make!(ExprNumberLiteral, range; value: ast::Number::Int(ast::Int::ZERO)).into()
            }
            _ => make!(ExprNumberLiteral, range; value: ast::Number::Float(0.0)).into(),
        }
    }

    /// The parts of an f-string, a t-string or a format specification.
    fn elements(&mut self, whole: Item<'a>, is_template: bool) -> Imported<ast::InterpolatedStringElements> {
        let parts = match whole.parts() {
            (Some(Kind::JoinedStr | Kind::TemplateStr), [parts]) => parts.items(),
            _ => &[whole],
        };
        let element = |this: &mut Self, part| {
            this.descend(part, "expression", |this, node, start| this.element(node, start, is_template))
        };
        self.all::<_, Vec<_>>(parts, element).map(Into::into)
    }

    fn element(&mut self, node: &'a Node<'a>, start: TextSize, is_template: bool) -> Imported<Element> {
        let (value, constant, conversion, specification) = match (node.kind, node.fields, is_template) {
            (Kind::Constant, &[Item::Constant(text @ Value::Str(_)), _], _) => {
                self.points[start.to_usize()].constant = Some(text);
                return Ok(make!(InterpolatedStringLiteralElement, self.end(node, start); value: "".into()).into());
            }
            (Kind::Interpolation, &[value, Item::Constant(text), conversion, specification], true) => {
                (value, Some(text), number(conversion), specification)
            }
            (Kind::FormattedValue, &[value, conversion, specification], false) => {
                (value, None, number(conversion), specification)
            }
            (_, _, false) => (Item::Node(node), None, -1, NONE),
            _ => return invalid("TemplateStr values must be strings or Interpolation nodes"),
        };
        self.points[start.to_usize()].constant = constant;
        let conversion = match conversion {
            -1 => ConversionFlag::None,
            0x73 => ConversionFlag::Str,
            0x72 => ConversionFlag::Repr,
            0x61 => ConversionFlag::Ascii,
            other => return invalid(format!("Unrecognized conversion character {other}")),
        };
        let expression = self.boxed(value)?;
        let elements = (!specification.is_none()).then(|| self.elements(specification, false)).transpose()?;
        let format_spec = elements.map(|elements| make!(InterpolatedStringFormatSpec, self.here(); elements).into());
        Ok(make!(InterpolatedElement, self.end(node, start); expression, conversion, format_spec, debug_text: None)
            .into())
    }

    fn clauses(&mut self, list: Item<'a>) -> Imported<Vec<ast::Comprehension>> {
        require(!list.items().is_empty(), "comprehension with no generators")?;
        self.all(list.items(), |this, clause| {
            let &[target, iterable, tests, is_async] = clause.parts().1 else { return invalid("not a comprehension") };
            let (target, iter, ifs) = (this.target(target)?, this.value(iterable)?, this.values(tests)?);
            Ok(make!(Comprehension, this.here(); target, iter, ifs, is_async: number(is_async) != 0))
        })
    }

    pub fn arguments(&mut self, positional: Item<'a>, keywords: Item<'a>) -> Imported<ast::Arguments> {
        let keyword = |this: &mut Self, keyword| {
            this.descend(keyword, "keyword", |this, node, start| {
                let (arg, value) = (this.optional_name(node.fields[0])?, this.value(node.fields[1])?);
                Ok(make!(Keyword, this.end(node, start); arg, value))
            })
        };
        Ok(
            make!(Arguments, self.here(); args: self.values(positional)?.into(), keywords: self.all(keywords.items(), keyword)?),
        )
    }

    fn parameter(&mut self, item: Item<'a>) -> Imported<ast::Parameter> {
        self.descend(item, "arg", |this, node, start| {
            let (name, annotation) = (this.name(node.fields[0])?, this.optional(node.fields[1])?);
            Ok(make!(Parameter, this.end(node, start); name, annotation))
        })
    }

    pub fn parameters(&mut self, item: Item<'a>) -> Imported<Box<ast::Parameters>> {
        let &[first, second, rest, named, named_defaults, named_rest, defaults] = item.parts().1 else {
            return invalid("not a list of parameters");
        };
        let Some(required) = (first.items().len() + second.items().len()).checked_sub(defaults.items().len()) else {
            return invalid("more positional defaults than args on arguments");
        };

        require(!defaults.items().iter().any(|default| default.is_none()), "None disallowed in expression list")?;
        let mut defaults = std::iter::repeat_n(&NONE, required).chain(defaults.items()).chain(named_defaults.items());
        let mut with_default = |this: &mut Self, item| {
            let (parameter, default) = (this.parameter(item)?, this.optional(*defaults.next().unwrap_or(&NONE))?);
            Ok(make!(ParameterWithDefault, this.here(); parameter, default))
        };
        let variadic = |this: &mut Self, item: Item<'a>| (!item.is_none()).then(|| this.parameter(item).map(Box::new));
        let parameters = make!(Parameters, self.here();
            posonlyargs: self.all(first.items(), &mut with_default)?,
            args: self.all(second.items(), &mut with_default)?,
            vararg: variadic(self, rest).transpose()?,
            kwonlyargs: self.all(named.items(), &mut with_default)?,
            kwarg: variadic(self, named_rest).transpose()?,
        );
        let is_even = named.items().len() == named_defaults.items().len();
        require(is_even, "length of kwonlyargs is not the same as kw_defaults on arguments").map(|()| parameters.into())
    }
}
