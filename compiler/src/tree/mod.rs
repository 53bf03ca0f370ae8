//! The syntax tree in the shape that Python's `ast` module gives it, as a flat list of steps for a stack machine.

mod expression;
mod statement;

use crate::constant::Value;
use crate::context::Context;
use crate::source::Source;
use crate::{Mode, Options, SyntaxError, parse};
use pyvm_opcodes::{Constant, Position};
use ruff_python_ast::{self as ast, Mod};
use ruff_text_size::TextRange;

/// Each step pushes one value. The last one is the root.
pub enum Step<'a> {
    Constant(Constant<'a>),
    /// Takes so many items.
    List(usize),
    /// Takes a value for each of the class's `_fields`.
    Node {
        class: &'static str,
        fields: usize,
        position: Option<Position>,
    },
}

/// Parses `source` and passes its tree to `build`.
pub fn syntax_tree<R>(source: &str, mode: Mode, build: impl FnOnce(&[Step]) -> R) -> Result<R, SyntaxError> {
    let source = Source::new(source)?;
    let (tree, arena, options) = (parse::parse(&source, mode)?, bumpalo::Bump::new(), Options::default());
    let context = Context::new(&source, &arena, mode, &options);
    let mut out = Writer { context: &context, steps: Vec::new() };
    match tree.root() {
        Mod::Expression(root) => node!(out, "Expression", None; root.body),
        Mod::Module(root) if mode == Mode::Single => node!(out, "Interactive", None; root.body[..]),
        Mod::Module(root) => node!(out, "Module", None; root.body[..], EMPTY),
    }
    let result = (!context.has_failed()).then(|| build(&out.steps));
    drop(out);
    context.into_outcome().map(|_| result.expect("the tree is built unless there is an error"))
}

struct Writer<'a> {
    context: &'a Context<'a>,
    steps: Vec<Step<'a>>,
}

impl<'a> Writer<'a> {
    fn constant(&mut self, value: Value<'a>) {
        self.steps.push(Step::Constant(value.to_constant()));
    }

    fn node(&mut self, class: &'static str, fields: usize, range: impl Into<Option<TextRange>>) {
        let position = range.into().map(|range| self.context.source.position(range));
        self.steps.push(Step::Node { class, fields, position });
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let count = items.into_iter().map(|item| write(self, item)).count();
        self.steps.push(Step::List(count));
    }

    fn all<T: Part + 'a>(&mut self, items: impl IntoIterator<Item = &'a T>) {
        self.list(items, |out, item| item.write(out));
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
        $crate::tree::Part::write(&$part, &mut $out);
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
