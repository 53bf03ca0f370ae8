//! Compiles Python 3.14 source to register bytecode.
//!
//! `parse` makes a syntax tree, and asks `diagnose` what is wrong if it cannot.
//! `analysis` walks it once to find scopes, constants and most errors. `codegen` walks
//! it again and drives `assemble`, which tracks bound locals, tidies the jumps and encodes each image.
#![forbid(unsafe_code)]

mod analysis;
mod assemble;
mod codegen;
mod constant;
mod context;
mod diagnose;
mod error;
mod interpolated;
mod parse;
mod source;
pub mod token;
pub mod tree;
mod unparse;

pub use analysis::table::{SYMBOL_CONSTANTS, SymbolTable};
pub use error::{ErrorKind, Place, SyntaxError, Warning};

use bumpalo::Bump;
use context::Context;
use pyvm_opcodes::CodeFlags;
use ruff_python_ast::Mod;
use source::Source;
use tree::Item;

/// What the source holds, as the `mode` of Python's `compile()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Exec,
    Eval,
    /// One interactive statement, whose expressions are printed.
    Single,
    /// The types of a function, as a comment gives them. It has a tree, but no code.
    FunctionType,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// 1 drops assertions and makes `__debug__` false. 2 also drops docstrings.
    pub optimize: u8,
    /// The `__future__` features in force before the source's own. Other flags are ignored.
    pub futures: CodeFlags,
    pub allow_top_level_await: bool,
    /// Reports source that ends too soon as [`ErrorKind::Incomplete`].
    pub allow_incomplete_input: bool,
    /// In an interactive statement, the end of the source does not end a block.
    pub leave_blocks_open: bool,
    pub type_comments: bool,
    /// Refuses syntax that came after this minor version of Python 3.
    pub feature_version: Option<u8>,
    /// The most digits in a decimal integer. Zero means no limit.
    pub max_digits: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            optimize: 0,
            futures: CodeFlags::empty(),
            allow_top_level_await: false,
            allow_incomplete_input: false,
            leave_blocks_open: false,
            type_comments: false,
            feature_version: None,
            max_digits: 4300,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub image: Vec<u8>,
    pub warnings: Vec<Warning>,
}

/// Compiles decoded source, which may end its lines in any of the three usual ways.
pub fn compile(source: &str, mode: Mode, options: &Options) -> Result<Compiled, SyntaxError> {
    let source = Source::new(source)?;
    let (tree, _) = parse::parse(&source, mode, options)?;
    generate(&tree.root, &source, mode, options)
}

/// Compiles a tree that a program has built. Each node must have the fields of its kind.
pub fn compile_tree(root: Item, mode: Mode, options: &Options) -> Result<Compiled, SyntaxError> {
    let (tree, points) = tree::import::import(root)?;
    generate(&tree.root, &Source::of_points(points), mode, options)
}

/// Compiles a tree whose ranges refer to `source`. It overwrites the index of the tree's nodes.
fn generate(tree: &Mod, source: &Source, mode: Mode, options: &Options) -> Result<Compiled, SyntaxError> {
    let arena = Bump::new();
    let context = Context::new(source, &arena, mode, options);
    let analysis = analysis::analyze(&context, tree);
    let image = if context.has_failed() { Vec::new() } else { codegen::module(&context, &analysis, tree) };
    Ok(Compiled { image, warnings: context.into_outcome()? })
}

/// The table of each scope, outermost first.
pub fn symbol_tables(
    source: &str,
    mode: Mode,
    options: &Options,
) -> Result<(Vec<SymbolTable>, Vec<Warning>), SyntaxError> {
    let (source, arena) = (Source::new(source)?, Bump::new());
    let (tree, _) = parse::parse(&source, mode, options)?;
    let context = Context::new(&source, &arena, mode, options);
    let tables = analysis::analyze(&context, &tree.root).tables(&source);
    Ok((tables, context.into_outcome()?))
}

/// What a syntax tree is made from.
pub enum Input<'a> {
    Text(&'a str),
    /// A tree that a program has built, which is checked.
    Tree(Item<'a>),
}

/// Passes the syntax tree to `read`. With `folds`, it is the optimized tree.
pub fn syntax_tree(
    input: Input,
    mode: Mode,
    options: &Options,
    folds: bool,
    read: &mut dyn FnMut(Item),
) -> Result<Vec<Warning>, SyntaxError> {
    let (source, tree, findings, given) = match input {
        Input::Text(text) => {
            let source = Source::new(text)?;
            let (tree, findings) = parse::parse(&source, mode, options)?;
            (source, tree, findings, None)
        }
        Input::Tree(root) => {
            let (tree, points) = tree::import::import(root)?;
            (Source::of_points(points), tree, Default::default(), Some(root))
        }
    };
    let arena = Bump::new();
    let context = Context::new(&source, &arena, mode, options);
    let root = given.unwrap_or_else(|| tree::export::export(&context, &tree.root, &findings));
    let body = tree.root.as_module().map_or(&[][..], |module| &module.body);
    let options = Options { futures: analysis::future::features(&context, body).0, ..options.clone() };
    if !context.has_failed() {
        read(tree::simplify(&arena, root, &options, folds));
    }
    context.into_outcome()
}

/// Runs one level of a recursive walk, on a new piece of stack if this one is nearly full.
#[inline]
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
