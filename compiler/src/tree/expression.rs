//! Expressions, parameters and operators.

use super::{EMPTY, NONE, Part, Writer, node, parts};
use crate::constant::{Value, literal};
use crate::interpolated::{self, Piece};
use crate::with_stack;
use ruff_python_ast::{self as ast, Expr, ExprContext};
use ruff_text_size::{Ranged, TextRange};

fn constant<'a>(mut out: &mut Writer<'a>, value: Value<'a>, range: TextRange) {
    node!(out, "Constant", range; { out.constant(value) }, NONE);
}

/// An f-string or t-string. Its text is placed at the whole string's range.
fn joined<'a>(out: &mut Writer<'a>, pieces: &[Piece<'a>], range: TextRange, is_template: bool) {
    let piece = |out: &mut Writer<'a>, piece: &Piece<'a>| match *piece {
        Piece::Text(text) => constant(out, Value::Str(text), range),
        Piece::Field(field) => {
            field.value.write(out);
            if is_template {
                out.constant(Value::text(field.text(out.context)));
            }
            let letter = Some(field.conversion).filter(|&conversion| conversion != pyvm_opcodes::Conversion::None);
            out.constant(Value::Int(letter.and_then(|letter| letter.text().bytes().next()).map_or(-1, i64::from)));
            match field.specification {
                Some(_) => with_stack(|| joined(out, &field.specification(out.context), field.range, false)),
                None => NONE.write(out),
            }
            out.node(
                if is_template { "Interpolation" } else { "FormattedValue" },
                3 + usize::from(is_template),
                field.range,
            );
        }
    };
    node!(out, if is_template { "TemplateStr" } else { "JoinedStr" }, range; { out.list(pieces, piece) });
}

/// `range` is the expression's own, unless it borrows the parentheses of a call.
fn expression<'a>(mut out: &mut Writer<'a>, expression: &'a Expr, range: TextRange) {
    let context = out.context;
    match expression {
        Expr::BoolOp(it) => node!(out, "BoolOp", range; it.op, it.values),
        Expr::Named(it) => node!(out, "NamedExpr", range; it.target, it.value),
        Expr::BinOp(it) => node!(out, "BinOp", range; it.left, it.op, it.right),
        Expr::UnaryOp(it) => node!(out, "UnaryOp", range; it.op, it.operand),
        Expr::Lambda(it) => {
            match &it.parameters {
                Some(parameters) => parameters.write(out),
                None => node!(out, "arguments", None; EMPTY, EMPTY, NONE, EMPTY, EMPTY, NONE, EMPTY),
            }
            it.body.write(out);
            out.node("Lambda", 2, range);
        }
        Expr::If(it) => node!(out, "IfExp", range; it.test, it.body, it.orelse),
        Expr::Dict(it) => {
            node!(out, "Dict", range; { out.all(it.items.iter().map(|item| &item.key)) }, { out.all(it.iter_values()) })
        }
        Expr::Set(it) => node!(out, "Set", range; it.elts),
        Expr::ListComp(it) => node!(out, "ListComp", range; it.elt, it.generators),
        Expr::SetComp(it) => node!(out, "SetComp", range; it.elt, it.generators),
        Expr::DictComp(it) => node!(out, "DictComp", range; it.key, it.value, it.generators),
        Expr::Generator(it) => node!(out, "GeneratorExp", range; it.elt, it.generators),
        Expr::Await(it) => node!(out, "Await", range; it.value),
        Expr::Yield(it) => node!(out, "Yield", range; it.value),
        Expr::YieldFrom(it) => node!(out, "YieldFrom", range; it.value),
        Expr::Compare(it) => node!(out, "Compare", range; it.left, it.ops[..], it.comparators[..]),
        Expr::Call(it) => {
            let argument = |out: &mut Writer<'a>, argument: &'a Expr| match argument {
                Expr::Generator(bare) if !bare.parenthesized => {
                    with_stack(|| self::expression(out, argument, it.arguments.range()))
                }
                _ => argument.write(out),
            };
            node!(out, "Call", range; it.func, { out.list(&it.arguments.args, argument) }, it.arguments.keywords[..])
        }
        Expr::FString(it) => joined(out, &interpolated::f_string(context, it), range, false),
        Expr::TString(it) => joined(out, &interpolated::t_string(context, it), range, true),
        Expr::StringLiteral(it) => {
            let kind = if context.source.slice(range).starts_with('u') { Value::text("u") } else { Value::None };
            node!(out, "Constant", range; { out.constant(literal::string(context, it)) }, { out.constant(kind) })
        }
        Expr::BytesLiteral(it) => constant(out, literal::bytes(context, it), range),
        Expr::NumberLiteral(it) => constant(out, literal::number(context, it), range),
        Expr::BooleanLiteral(it) => constant(out, Value::Bool(it.value), range),
        Expr::NoneLiteral(_) => constant(out, Value::None, range),
        Expr::EllipsisLiteral(_) => constant(out, Value::Ellipsis, range),
        Expr::Attribute(it) => node!(out, "Attribute", range; it.value, it.attr, it.ctx),
        Expr::Subscript(it) => node!(out, "Subscript", range; it.value, it.slice, it.ctx),
        Expr::Starred(it) => node!(out, "Starred", range; it.value, it.ctx),
        Expr::Name(it) => node!(out, "Name", range; { out.constant(Value::text(&it.id)) }, it.ctx),
        Expr::List(it) => node!(out, "List", range; it.elts, it.ctx),
        Expr::Tuple(it) => node!(out, "Tuple", range; it.elts, it.ctx),
        Expr::Slice(it) => node!(out, "Slice", range; it.lower, it.upper, it.step),
        Expr::IpyEscapeCommand(_) => context.error(range, "invalid syntax"),
    }
}

parts! {
    |it: Expr, out| with_stack(|| expression(out, it, it.range()));
    |it: ast::Keyword, out| node!(out, "keyword", it.range; it.arg, it.value);
    |it: ast::Comprehension, out| node!(out, "comprehension", None; it.target, it.iter, it.ifs, it.is_async);
    |it: ast::Parameter, out| node!(out, "arg", TextRange::new(it.name.start(), it.end()); it.name, it.annotation, NONE);
    |it: ast::ParameterWithDefault, out| it.parameter.write(out);
    |it: ast::Parameters, out| node!(
        out, "arguments", None; it.posonlyargs[..], it.args[..], it.vararg, it.kwonlyargs[..],
        { out.all(it.kwonlyargs.iter().map(|parameter| &parameter.default)) }, it.kwarg,
        { out.all(it.posonlyargs.iter().chain(&it.args).filter_map(|parameter| parameter.default.as_ref())) }
    );
    |it: ExprContext, out| out.node(match it { ExprContext::Store => "Store", ExprContext::Del => "Del", _ => "Load" }, 0, None);
}

/// Each variant has the name of its class.
macro_rules! operators {
    ($($kind:ident: $($variant:ident)+;)+) => {
        parts! { $(|it: ast::$kind, out| out.node(match it { $(ast::$kind::$variant => stringify!($variant)),+ }, 0, None);)+ }
    };
}

operators! {
    BoolOp: And Or;
    Operator: Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv;
    UnaryOp: Invert Not UAdd USub;
    CmpOp: Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn;
}
