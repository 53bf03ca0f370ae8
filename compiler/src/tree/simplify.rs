//! The few rewrites that `PyCF_OPTIMIZED_AST` asks for.

use super::{Arena, Item, Kind, NONE, Node, Value};
use crate::constant::fold;
use crate::{Options, with_stack};
use pyvm_opcodes::CodeFlags;
use ruff_python_ast::{Operator, UnaryOp};

struct Simplifier<'a> {
    arena: &'a Arena,
    optimize: u8,
    folds: bool,
    /// Annotations become strings, so they must stay as they are written.
    keeps_annotations: bool,
}

/// Drops docstrings if `options` say so, and with `folds` does the other rewrites too.
pub fn simplify<'a>(arena: &'a Arena, root: Item<'a>, options: &Options, folds: bool) -> Item<'a> {
    if !folds && options.optimize < 2 {
        return root;
    }
    let keeps_annotations = options.futures.contains(CodeFlags::FUTURE_ANNOTATIONS);
    Simplifier { arena, optimize: options.optimize, folds, keeps_annotations }.item(root)
}

fn is_docstring(statement: Item) -> bool {
    matches!(statement.parts(), (Some(Kind::Expr), [value]) if matches!(value.literal(), Some(Value::Str(_))))
}

impl<'a> Simplifier<'a> {
    fn item(&self, item: Item<'a>) -> Item<'a> {
        match item {
            Item::Constant(_) => item,
            Item::List(items) => self.list(items.iter().map(|&item| self.item(item))),
            Item::Node(node) => with_stack(|| self.node(node)),
        }
    }

    fn list(&self, items: impl Iterator<Item = Item<'a>>) -> Item<'a> {
        Item::List(self.arena.alloc_slice_copy(&items.collect::<Vec<_>>()))
    }

    fn constant(&self, value: Value<'a>, span: [i32; 4]) -> Item<'a> {
        Item::node(self.arena, Kind::Constant, span, &[Item::Constant(value), NONE])
    }

    fn node(&self, node: &'a Node<'a>) -> Item<'a> {
        use Kind::*;
        let field = |(field, &item): (super::Field, &Item<'a>)| match (node.kind, field.name) {
            (_, "annotation" | "returns") if self.keeps_annotations => item,
            (Module | FunctionDef | AsyncFunctionDef | ClassDef, "body") => self.item(self.without_docstring(item)),
            (MatchValue, _) if self.folds => self.pattern_value(item),
            (MatchMapping, "keys") if self.folds => self.list(item.items().iter().map(|&key| self.pattern_value(key))),
            _ => self.item(item),
        };
        let fields: Vec<_> = node.kind.fields().zip(node.fields).map(field).collect();
        let folded = match (node.kind, &fields[..]) {
            _ if !self.folds => None,
            (Name, [Item::Constant(Value::Str(b"__debug__")), usage]) if usage.kind() == Some(Load) => {
                Some(self.constant(Value::Bool(self.optimize == 0), node.span))
            }
            (BinOp, &[format, operator, values]) if operator.kind() == Some(Mod) => {
                self.format(format, values, node.span)
            }
            _ => None,
        };
        folded.unwrap_or_else(|| Item::node(self.arena, node.kind, node.span, &fields))
    }

    fn without_docstring(&self, body: Item<'a>) -> Item<'a> {
        match body.items() {
            [first, ..] if self.optimize < 2 || !is_docstring(*first) => body,
            [Item::Node(only)] => {
                let [line, column, ..] = only.span;
                let span = [line, column, line, column.saturating_add(4)];
                self.list([Item::node(self.arena, Kind::Pass, span, &[])].into_iter())
            }
            // A string that follows must not become the docstring.
            [_, Item::Node(next), rest @ ..] if is_docstring(Item::Node(next)) => {
                let joined = Item::node(self.arena, Kind::JoinedStr, next.span, &[Item::List(next.fields)]);
                self.list([Item::node(self.arena, Kind::Expr, next.span, &[joined])].iter().chain(rest).copied())
            }
            items => Item::List(items.get(1..).unwrap_or_default()),
        }
    }

    /// A negative or complex number as one constant.
    fn pattern_value(&self, value: Item<'a>) -> Item<'a> {
        let Item::Node(node) = value else { return value };
        let folded = || match (node.kind, node.fields) {
            (Kind::UnaryOp, [_, operand]) => fold::unary(self.arena, UnaryOp::USub, operand.literal()?),
            (Kind::BinOp, &[left, operator, right]) => {
                let operator = if operator.kind() == Some(Kind::Add) { Operator::Add } else { Operator::Sub };
                fold::binary(self.arena, self.pattern_value(left).literal()?, operator, right.literal()?)
            }
            _ => None,
        };
        folded().map_or(value, |folded| self.constant(folded, node.span))
    }

    /// `"%s" % (value,)` as an f-string.
    fn format(&self, format: Item<'a>, values: Item<'a>, span: [i32; 4]) -> Option<Item<'a>> {
        let (Value::Str(format), (Some(Kind::Tuple), [values, _])) = (format.literal()?, values.parts()) else {
            return None;
        };
        let (mut values, mut parts, mut text) = (values.items().iter(), Vec::new(), Vec::new());
        let end_text = |text: &mut Vec<u8>| {
            let text = &*self.arena.alloc_slice_copy(&std::mem::take(text));
            (!text.is_empty()).then(|| self.constant(Value::Str(text), [-1; 4]))
        };
        let mut bytes = format.iter();
        while let Some(&byte) = bytes.next() {
            match if byte == b'%' { *bytes.next()? } else { b'%' } {
                b'%' => text.push(byte),
                letter @ (b's' | b'r' | b'a') => {
                    let Item::Node(value) = *values.next().filter(|value| value.kind() != Some(Kind::Starred))? else {
                        return None;
                    };
                    let fields = [Item::Node(value), Item::Constant(Value::Int(letter.into())), NONE];
                    parts.extend(end_text(&mut text));
                    parts.push(Item::node(self.arena, Kind::FormattedValue, value.span, &fields));
                }
                _ => return None,
            }
        }
        parts.extend(end_text(&mut text));
        values.next().is_none().then(|| Item::node(self.arena, Kind::JoinedStr, span, &[self.list(parts.into_iter())]))
    }
}
