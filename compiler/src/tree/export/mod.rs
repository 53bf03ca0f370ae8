//! Turns the parser's tree into the shape that Python's `ast` module gives it.

mod expression;
mod statement;

use super::{Item, Kind, Value};
use crate::Mode;
use crate::context::Context;
use crate::diagnose::Findings;
use ruff_python_ast::{self as ast, Mod};
use ruff_text_size::{TextRange, TextSize};

pub fn export<'a>(context: &'a Context<'a>, root: &'a Mod, findings: &'a Findings) -> Item<'a> {
    let mut out = &mut Writer { context, findings, stack: Vec::new() };
    match root {
        Mod::Expression(root) if context.mode == Mode::FunctionType => {
            let types = root.body.as_tuple_expr().and_then(|types| types.elts.split_last());
            types.into_iter().for_each(|(result, types)| node!(out, Kind::FunctionType, None; *types, *result));
        }
        Mod::Expression(root) => node!(out, Kind::Expression, None; root.body),
        Mod::Module(root) if context.mode == Mode::Single => node!(out, Kind::Interactive, None; root.body[..]),
        Mod::Module(root) => {
            node!(out, Kind::Module, None; root.body[..], { out.list(&findings.type_ignores, Writer::type_ignore) })
        }
    }
    out.stack.pop().unwrap_or(super::NONE)
}

/// Each part that is written pushes one item. A node or a list takes its own from the top.
struct Writer<'a> {
    context: &'a Context<'a>,
    findings: &'a Findings,
    stack: Vec<Item<'a>>,
}

impl<'a> Writer<'a> {
    fn constant(&mut self, value: Value<'a>) {
        self.stack.push(Item::Constant(value));
    }

    fn node(&mut self, kind: Kind, fields: usize, range: impl Into<Option<TextRange>>) {
        let at = range.into().map(|range| self.context.source.position(range)).unwrap_or_default();
        let span = [at.line, at.column, at.end_line, at.end_column].map(|number| number as i32);
        let node = Item::node(self.context.arena, kind, span, self.stack.drain(self.stack.len() - fields..).as_slice());
        self.stack.push(node);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let first = self.stack.len();
        items.into_iter().for_each(|item| write(self, item));
        let items = self.context.arena.alloc_slice_copy(self.stack.drain(first..).as_slice());
        self.stack.push(Item::List(items));
    }

    fn all<T: Part + 'a>(&mut self, items: impl IntoIterator<Item = &'a T>) {
        self.list(items, |out, item| item.write(out));
    }

    fn type_ignore(&mut self, tag: &std::ops::Range<usize>) {
        self.constant(Value::Int(self.context.source.line(TextSize::new(tag.start as u32)).into()));
        self.constant(Value::text(&self.context.source.text()[tag.clone()]));
        self.node(Kind::TypeIgnore, 2, None);
    }

    /// Writes the type comment that follows `offset` with only `punctuation` and comments before it, or else `None`.
    /// Gives the offset at which it ends.
    fn type_comment(&mut self, offset: TextSize, punctuation: &str) -> TextSize {
        let (comments, text) = (&self.findings.type_comments, self.context.source.text());
        let is_filler =
            |line: &str| line.chars().take_while(|&next| next != '#').all(|next| punctuation.contains(next));
        let next = comments.get(comments.partition_point(|comment| comment.start < offset.to_usize()));
        let comment =
            next.filter(|comment| text[offset.to_usize()..comment.start].split_inclusive('\n').all(is_filler));
        self.constant(comment.map_or(Value::None, |comment| Value::text(&text[comment.clone()])));
        comment.map_or(offset, |comment| TextSize::new(comment.end as u32))
    }
}

/// Writes a node. A field is a [`Part`], or a block that writes one value.
macro_rules! node {
    ($out:ident, $class:expr, $range:expr; $($field:tt)*) => {{
        let fields = node!(@fields $out; $($field)*);
        $out.node($class, fields, $range)
    }};
    (@fields $out:ident;) => { 0 };
    (@fields $out:ident; $write:block $(, $($rest:tt)*)?) => {{
        $write;
        1 + node!(@fields $out; $($($rest)*)?)
    }};
    (@fields $out:ident; $part:expr $(, $($rest:tt)*)?) => {{
        $crate::tree::export::Part::write(&$part, &mut $out);
        1 + node!(@fields $out; $($($rest)*)?)
    }};
}
use node;

static EMPTY: [bool; 0] = [];
static NONE: Option<bool> = None;

trait Part {
    fn write<'a>(&'a self, out: &mut Writer<'a>);
}

/// Implements [`Part`] for each type.
macro_rules! parts {
    ($($(<$item:ident>)? |$this:ident: $part:ty, $out:ident| $write:expr;)+) => {$(
        impl$(<$item: Part>)? Part for $part {
            #[allow(unused_mut)]
            fn write<'a>(&'a self, mut $out: &mut Writer<'a>) {
                let $this = self;
                $write
            }
        }
    )+};
}
use parts;

parts! {
    <T> |part: Box<T>, out| T::write(part, out);
    <T> |part: Option<T>, out| match part { Some(part) => part.write(out), None => out.constant(Value::None) };
    <T> |items: [T], out| out.all(items);
    <T> |items: [T; 0], out| out.all(items);
    <T> |items: Vec<T>, out| out.all(items);
    |flag: bool, out| out.constant(Value::Int((*flag).into()));
    |name: ast::Identifier, out| out.constant(Value::text(name));
}
