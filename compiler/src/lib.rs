//! Compiles Python 3.14 source to register bytecode.
//!
//! `parse` makes a syntax tree. `analysis` walks it once to find scopes, constants and most errors. `codegen` walks
//! it again and drives `assemble`, which tracks bound locals, tidies the jumps and encodes each image.
#![forbid(unsafe_code)]

mod analysis;
mod assemble;
mod codegen;
mod constant;
mod context;
mod error;
mod interpolated;
mod parse;
mod source;
mod tree;
mod unparse;

pub use error::{ErrorKind, SyntaxError, Warning};
pub use tree::{Step, syntax_tree};

use context::Context;
use pyvm_opcodes::CodeFlags;
use ruff_python_ast::Mod;
use source::Source;

/// What the source holds, as the `mode` of Python's `compile()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Exec,
    Eval,
    /// One interactive statement, whose expressions are printed.
    Single,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// 1 drops assertions and makes `__debug__` false. 2 also drops docstrings.
    pub optimize: u8,
    /// The `__future__` features in force before the source's own. Other flags are ignored.
    pub futures: CodeFlags,
    pub allow_top_level_await: bool,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub image: Vec<u8>,
    pub warnings: Vec<Warning>,
}

/// Compiles decoded source, which may end its lines in any of the three usual ways.
pub fn compile(source: &str, mode: Mode, options: &Options) -> Result<Compiled, SyntaxError> {
    let source = Source::new(source)?;
    let tree = parse::parse(&source, mode)?;
    compile_tree(tree.root(), &source, mode, options)
}

/// Compiles a tree whose ranges refer to `source`. It overwrites the index of the tree's nodes.
fn compile_tree(tree: &Mod, source: &Source, mode: Mode, options: &Options) -> Result<Compiled, SyntaxError> {
    let arena = bumpalo::Bump::new();
    let context = Context::new(source, &arena, mode, options);
    let analysis = analysis::analyze(&context, tree);
    let image = if context.has_failed() { Vec::new() } else { codegen::module(&context, &analysis, tree) };
    Ok(Compiled { image, warnings: context.into_outcome()? })
}

/// Runs one level of a recursive walk, on a new piece of stack if this one is nearly full.
#[inline]
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
