//! The syntax tree in the shape that Python's `ast` module gives it.
//!
//! `export` makes one from the parser's tree, and `import` turns one that a program has built into the parser's.

pub(crate) mod export;
pub(crate) mod import;
mod schema;
mod simplify;

pub use crate::constant::Value;
pub use bumpalo::Bump as Arena;
pub use schema::{Family, Field, FieldType, Kind, Quantity};
pub(crate) use simplify::simplify;

/// What a field holds. An identifier or a number is a constant too, and so is `None`.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Constant(Value<'a>),
    List(&'a [Item<'a>]),
    Node(&'a Node<'a>),
}

pub const NONE: Item = Item::Constant(Value::None);

pub struct Node<'a> {
    pub kind: Kind,
    /// The line and column of its start and then of its end, if its kind has a position.
    pub span: [i32; 4],
    /// One for each of [`Kind::fields`].
    pub fields: &'a [Item<'a>],
}

impl<'a> Item<'a> {
    pub fn node(arena: &'a Arena, kind: Kind, span: [i32; 4], fields: &[Item<'a>]) -> Self {
        Item::Node(arena.alloc(Node { kind, span, fields: arena.alloc_slice_copy(fields) }))
    }

    fn is_none(self) -> bool {
        matches!(self, Item::Constant(Value::None))
    }

    fn items(self) -> &'a [Item<'a>] {
        if let Item::List(items) = self { items } else { &[] }
    }

    /// A node's kind and fields.
    fn parts(self) -> (Option<Kind>, &'a [Item<'a>]) {
        if let Item::Node(node) = self { (Some(node.kind), node.fields) } else { (None, &[]) }
    }

    fn kind(self) -> Option<Kind> {
        self.parts().0
    }

    /// The value of a `Constant` node.
    fn literal(self) -> Option<Value<'a>> {
        match self.parts() {
            (Some(Kind::Constant), [Item::Constant(value), _]) => Some(*value),
            _ => None,
        }
    }
}
