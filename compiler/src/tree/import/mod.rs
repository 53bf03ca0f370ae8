//! Checks a tree that a program has built, and turns it into the parser's kind.
//!
//! Such a tree has positions but no text. So each start and end of a node becomes a [`Point`], numbered in the order
//! of the walk, and those numbers stand in for offsets. A constant is kept with the point at which it starts.

mod expression;
mod pattern;
mod statement;

use super::{Item, Kind, Node, Value};
use crate::error::Place;
use crate::parse::Tree;
use crate::source::Point;
use crate::{ErrorKind, SyntaxError, with_stack};
use ruff_python_ast::{self as ast, Mod};
use ruff_text_size::{TextRange, TextSize};

/// Deeper than analysis accepts, and shallow enough that a tree which is half made can be dropped on the stack
/// that [`import`] ensures.
const MAX_DEPTH: usize = 6400;

type Imported<T> = Result<T, SyntaxError>;

#[derive(Default)]
struct Importer<'a> {
    points: Vec<Point<'a>>,
    depth: usize,
    greatest_depth: usize,
}

/// Makes one of the parser's nodes. Its range is worked out after its fields.
macro_rules! make {
    ($node:ident, $range:expr; $($field:ident $(: $value:expr)?),* $(,)?) => {
        ast::$node { $($field $(: $value)?,)* range: $range, node_index: Default::default() }
    };
}
use make;

pub fn import<'a>(root: Item<'a>) -> Imported<(Tree, Vec<Point<'a>>)> {
    let mut importer = Importer::default();
    let root = stacker::maybe_grow(MAX_DEPTH * 512, MAX_DEPTH * 1024, || importer.root(root))?;
    Ok((Tree { root, depth_bound: 2 * importer.greatest_depth }, importer.points))
}

fn refusal<T>(kind: ErrorKind, message: impl Into<String>) -> Imported<T> {
    Err(SyntaxError::new(message, Place::default(), None).of_kind(kind))
}

fn invalid<T>(message: impl Into<String>) -> Imported<T> {
    refusal(ErrorKind::BadTree, message)
}

fn require(condition: bool, message: &str) -> Imported<()> {
    if condition { Ok(()) } else { invalid(message) }
}

/// The items of a list that may not be empty.
fn nonempty<'a>(list: Item<'a>, field: &str, owner: Kind) -> Imported<&'a [Item<'a>]> {
    if list.items().is_empty() { invalid(format!("empty {field} on {}", owner.name())) } else { Ok(list.items()) }
}

fn number(item: Item) -> i64 {
    if let Item::Constant(Value::Int(number)) = item { number } else { 0 }
}

fn text(item: Item<'_>) -> Imported<&str> {
    match item {
        Item::Constant(Value::Str(bytes)) => str::from_utf8(bytes).or_else(|_| invalid("a name holds a surrogate")),
        _ => refusal(ErrorKind::BadNode, "AST identifier must be of type str"),
    }
}

/// The text of a name that is not that of a constant.
fn variable(item: Item<'_>) -> Imported<&str> {
    match text(item)? {
        name @ ("None" | "True" | "False") => invalid(format!("identifier field can't represent '{name}' constant")),
        name => Ok(name),
    }
}

fn check_span([line, column, end_line, end_column]: [i32; 4]) -> Imported<()> {
    if line > end_line {
        invalid(format!("AST node line range ({line}, {end_line}) is not valid"))
    } else if line < 0 && end_line != line || column < 0 && column != end_column {
        invalid(format!(
            "AST node column range ({column}, {end_column}) for line range ({line}, {end_line}) is not valid"
        ))
    } else if line == end_line && column > end_column {
        invalid(format!("line {line}, column {column}-{end_column} is not a valid range"))
    } else {
        Ok(())
    }
}

impl<'a> Importer<'a> {
    fn root(&mut self, root: Item<'a>) -> Imported<Mod> {
        let range = TextRange::empty(self.point(1, 0));
        Ok(match root.parts() {
            (Some(Kind::Expression), &[body]) => make!(ModExpression, range; body: self.boxed(body)?).into(),
            (Some(Kind::FunctionType), &[types, result]) => {
                self.values(types)?;
                make!(ModExpression, range; body: self.boxed(result)?).into()
            }
            (_, fields) => make!(ModModule, range; body: self.statements(fields[0].items())?).into(),
        })
    }

    fn point(&mut self, line: i32, column: i32) -> TextSize {
        self.points.push(Point { line: line.max(0) as u32, column: column.max(0) as u32, constant: None });
        TextSize::new(self.points.len() as u32 - 1)
    }

    /// The latest point, for a part that has no position of its own.
    fn here(&self) -> TextRange {
        TextRange::empty(TextSize::new(self.points.len() as u32 - 1))
    }

    fn start(&mut self, node: &Node) -> TextSize {
        self.point(node.span[0], node.span[1])
    }

    fn end(&mut self, node: &Node, start: TextSize) -> TextRange {
        TextRange::new(start, self.point(node.span[2], node.span[3]))
    }

    /// Goes down into a node, which is one of a list of `what` if it could be `None`.
    fn descend<T>(
        &mut self,
        item: Item<'a>,
        what: &str,
        import: impl FnOnce(&mut Self, &'a Node<'a>, TextSize) -> Imported<T>,
    ) -> Imported<T> {
        let Item::Node(node) = item else { return invalid(format!("None disallowed in {what} list")) };
        check_span(node.span)?;
        if self.depth == MAX_DEPTH || self.points.len() >= 1 << 30 {
            return refusal(ErrorKind::TooDeep, "the tree is too deep");
        }
        let start = if node.kind.family().has_position() { self.start(node) } else { self.here().start() };
        self.depth += 1;
        self.greatest_depth = self.greatest_depth.max(self.depth);
        let imported = with_stack(|| import(self, node, start));
        self.depth -= 1;
        imported
    }

    fn all<T, List: FromIterator<T>>(
        &mut self,
        items: &[Item<'a>],
        mut import: impl FnMut(&mut Self, Item<'a>) -> Imported<T>,
    ) -> Imported<List> {
        items.iter().map(|&item| import(self, item)).collect()
    }

    fn name(&mut self, item: Item<'a>) -> Imported<ast::Identifier> {
        Ok(ast::Identifier::new(text(item)?, self.here()))
    }

    fn bound_name(&mut self, item: Item<'a>) -> Imported<ast::Identifier> {
        variable(item).and_then(|_| self.name(item))
    }

    fn optional_bound_name(&mut self, item: Item<'a>) -> Imported<Option<ast::Identifier>> {
        (!item.is_none()).then(|| self.bound_name(item)).transpose()
    }

    fn optional_name(&mut self, item: Item<'a>) -> Imported<Option<ast::Identifier>> {
        (!item.is_none()).then(|| self.name(item)).transpose()
    }
}
