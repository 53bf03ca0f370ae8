//! Expressions, parameters and operators.

use super::{EMPTY, NONE, Part, Writer, node, parts};
use crate::constant::{Value, literal};
use crate::interpolated::{self, Piece};
use crate::tree::Kind;
use crate::with_stack;
use ruff_python_ast::{self as ast, Expr, ExprContext};
use ruff_text_size::{Ranged, TextRange, TextSize};

fn constant<'a>(mut out: &mut Writer<'a>, value: Value<'a>, range: TextRange) {
    node!(out, Kind::Constant, range; { out.constant(value) }, NONE);
}

fn string<'a>(out: &mut Writer<'a>, value: Value<'a>, range: TextRange) {
    let spelling = out.context.source.after(range.start());
    let is_marked = matches!(spelling.as_bytes(), [b'u', b'"' | b'\'', ..])
        && !out.context.source.before(range.start()).ends_with(['"', '\'', '}']);
    node!(out, Kind::Constant, range; { out.constant(value) }, { out.constant(if is_marked { Value::text("u") } else { Value::None }) });
}

fn parameter<'a>(mut out: &mut Writer<'a>, it: &'a ast::Parameter, end: TextSize) {
    node!(out, Kind::arg, TextRange::new(it.name.start(), it.end()); it.name, it.annotation, { out.type_comment(end, " \t\n,") });
}

/// An f-string, a t-string or a format specification.
fn joined<'a>(out: &mut Writer<'a>, pieces: &[Piece<'a>], range: TextRange, is_template: bool) {
    let piece = |out: &mut Writer<'a>, piece: &Piece<'a>| match *piece {
        Piece::Text(text, range) => string(out, Value::Str(text), range),
        Piece::Field(field) => {
            field.value.write(out);
            if is_template {
                out.constant(field.text(out.context));
            }
            let letter = Some(field.conversion).filter(|&conversion| conversion != pyvm_opcodes::Conversion::None);
            out.constant(Value::Int(letter.and_then(|letter| letter.text().bytes().next()).map_or(-1, i64::from)));
            match field.specification {
                Some(specification) => {
                    let with_colon = specification.range.sub_start(1.into());
                    with_stack(|| joined(out, &field.specification(out.context), with_colon, false))
                }
                None => NONE.write(out),
            }
            out.node(
                if is_template { Kind::Interpolation } else { Kind::FormattedValue },
                3 + usize::from(is_template),
                field.range,
            );
        }
    };
    node!(out, if is_template { Kind::TemplateStr } else { Kind::JoinedStr }, range; { out.list(pieces, piece) });
}

/// `range` is the expression's own, unless it borrows the parentheses of a call.
fn expression<'a>(mut out: &mut Writer<'a>, expression: &'a Expr, range: TextRange) {
    let context = out.context;
    literal::check_spelling(context, expression);
    match expression {
        Expr::BoolOp(it) => node!(out, Kind::BoolOp, range; it.op, it.values),
        Expr::Named(it) => node!(out, Kind::NamedExpr, range; it.target, it.value),
        Expr::BinOp(it) => node!(out, Kind::BinOp, range; it.left, it.op, it.right),
        Expr::UnaryOp(it) => node!(out, Kind::UnaryOp, range; it.op, it.operand),
        Expr::Lambda(it) => {
            match &it.parameters {
                Some(parameters) => parameters.write(out),
                None => node!(out, Kind::arguments, None; EMPTY, EMPTY, NONE, EMPTY, EMPTY, NONE, EMPTY),
            }
            it.body.write(out);
            out.node(Kind::Lambda, 2, range);
        }
        Expr::If(it) => node!(out, Kind::IfExp, range; it.test, it.body, it.orelse),
        Expr::Dict(it) => {
            node!(out, Kind::Dict, range; { out.all(it.items.iter().map(|item| &item.key)) }, { out.all(it.iter_values()) })
        }
        Expr::Set(it) => node!(out, Kind::Set, range; it.elts),
        Expr::ListComp(it) => node!(out, Kind::ListComp, range; it.elt, it.generators),
        Expr::SetComp(it) => node!(out, Kind::SetComp, range; it.elt, it.generators),
        Expr::DictComp(it) => node!(out, Kind::DictComp, range; it.key, it.value, it.generators),
        Expr::Generator(it) => node!(out, Kind::GeneratorExp, range; it.elt, it.generators),
        Expr::Await(it) => node!(out, Kind::Await, range; it.value),
        Expr::Yield(it) => node!(out, Kind::Yield, range; it.value),
        Expr::YieldFrom(it) => node!(out, Kind::YieldFrom, range; it.value),
        Expr::Compare(it) => node!(out, Kind::Compare, range; it.left, it.ops[..], it.comparators[..]),
        Expr::Call(it) => {
            let argument = |out: &mut Writer<'a>, argument: &'a Expr| match argument {
                Expr::Generator(bare) if !bare.parenthesized => {
                    with_stack(|| self::expression(out, argument, it.arguments.range()))
                }
                _ => argument.write(out),
            };
            node!(out, Kind::Call, range; it.func, { out.list(&it.arguments.args, argument) }, it.arguments.keywords[..])
        }
        Expr::FString(it) => joined(out, &interpolated::f_string(context, it), range, false),
        Expr::TString(it) => joined(out, &interpolated::t_string(context, it), range, true),
        Expr::StringLiteral(it) => string(out, literal::string(context, it), range),
        Expr::BytesLiteral(it) => constant(out, literal::bytes(context, it), range),
        Expr::NumberLiteral(it) => constant(out, literal::number(context, it), range),
        Expr::BooleanLiteral(it) => constant(out, Value::Bool(it.value), range),
        Expr::NoneLiteral(_) => constant(out, Value::None, range),
        Expr::EllipsisLiteral(_) => constant(out, Value::Ellipsis, range),
        Expr::Attribute(it) => node!(out, Kind::Attribute, range; it.value, it.attr, it.ctx),
        Expr::Subscript(it) => node!(out, Kind::Subscript, range; it.value, it.slice, it.ctx),
        Expr::Starred(it) => node!(out, Kind::Starred, range; it.value, it.ctx),
        // Normalizing a name can make it that of a constant.
        Expr::Name(it) if matches!(it.id.as_str(), "None" | "True" | "False") => {
            context.fail(
                crate::ErrorKind::BadTree,
                range,
                &format!("identifier field can't represent '{}' constant", it.id),
            );
            NONE.write(out);
        }
        Expr::Name(it) => node!(out, Kind::Name, range; { out.constant(Value::text(&it.id)) }, it.ctx),
        Expr::List(it) => node!(out, Kind::List, range; it.elts, it.ctx),
        Expr::Tuple(it) => node!(out, Kind::Tuple, range; it.elts, it.ctx),
        Expr::Slice(it) => node!(out, Kind::Slice, range; it.lower, it.upper, it.step),
        Expr::IpyEscapeCommand(_) => NONE.write(out),
    }
}

parts! {
    |it: Expr, out| with_stack(|| expression(out, it, it.range()));
    |it: ast::Keyword, out| node!(out, Kind::keyword, it.range; it.arg, it.value);
    |it: ast::Comprehension, out| node!(out, Kind::comprehension, None; it.target, it.iter, it.ifs, it.is_async);
    |it: ast::Parameter, out| parameter(out, it, it.end());
    |it: ast::ParameterWithDefault, out| parameter(out, &it.parameter, it.end());
    |it: ast::Parameters, out| node!(
        out, Kind::arguments, None; it.posonlyargs[..], it.args[..], it.vararg, it.kwonlyargs[..],
        { out.all(it.kwonlyargs.iter().map(|parameter| &parameter.default)) }, it.kwarg,
        { out.all(it.posonlyargs.iter().chain(&it.args).filter_map(|parameter| parameter.default.as_ref())) }
    );
    |it: ExprContext, out| out.node(match it { ExprContext::Store => Kind::Store, ExprContext::Del => Kind::Del, _ => Kind::Load }, 0, None);
}

/// Each variant has the name of its class.
macro_rules! operators {
    ($($kind:ident: $($variant:ident)+;)+) => {
        parts! { $(|it: ast::$kind, out| out.node(match it { $(ast::$kind::$variant => Kind::$variant),+ }, 0, None);)+ }
    };
}

operators! {
    BoolOp: And Or;
    Operator: Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv;
    UnaryOp: Invert Not UAdd USub;
    CmpOp: Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn;
}
