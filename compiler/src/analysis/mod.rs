//! What must be known before code is generated: scopes, the place of each variable, and constants.

mod collect;
mod definition;
mod expression;
pub mod future;
mod lint;
mod note;
mod resolve;
mod statement;
pub mod table;

pub use note::{may_rebind, symbol_of};

use crate::constant::Value;
use crate::context::Context;
use pyvm_opcodes::{CodeFlags, LocalKind};
use ruff_python_ast::{self as ast, Mod};
use ruff_text_size::{TextRange, TextSize};
use rustc_hash::FxHashMap;

pub type ScopeId = usize;
pub type SymbolId = usize;

pub const MODULE: ScopeId = 0;

pub const CLASS_CELL: &str = "__class__";
pub const CLASS_DICT: &str = "__classdict__";
pub const CONDITIONAL_ANNOTATIONS: &str = "__conditional_annotations__";
/// The variable through which a generic class's body gets its type parameters.
pub const TYPE_PARAMS: &str = ".type_params";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeKind {
    Module,
    Class,
    /// A `def` or a lambda.
    Function,
    GeneratorExpression,
    /// A list, set or dict comprehension, which runs in the frame of the scope around it.
    Inlined,
    /// An `__annotate__` function.
    Annotations,
    /// The function that makes the type parameters of a generic definition, and then the definition.
    TypeParams,
    /// The function that evaluates an alias's value, or a type parameter's bound or default.
    LazyValue,
}

impl ScopeKind {
    pub fn is_function_like(self) -> bool {
        !matches!(self, Self::Module | Self::Class)
    }

    pub fn is_comprehension(self) -> bool {
        matches!(self, Self::GeneratorExpression | Self::Inlined)
    }

    pub fn is_annotation_like(self) -> bool {
        matches!(self, Self::Annotations | Self::TypeParams | Self::LazyValue)
    }
}

pub struct Scope<'a> {
    pub kind: ScopeKind,
    /// How error messages refer to it.
    description: &'static str,
    /// How its symbol table refers to it.
    name: &'a str,
    /// Its source, which for a definition is just the name.
    range: TextRange,
    /// Whether it is a `def` with no annotations.
    lacks_annotations: bool,
    pub parent: ScopeId,
    /// The scope that owns the frame: this one, unless it is inlined.
    pub unit: ScopeId,
    /// The class whose name mangles private names.
    private: Option<&'a str>,
    /// In the head of a generic class, only the names of its type parameters are mangled.
    mangle_only: Option<&'a ast::TypeParams>,
    /// The class whose namespace this annotation-like scope looks in first.
    pub visible_class: Option<ScopeId>,
    /// False in annotations that never run, which capture no variables.
    is_evaluated: bool,
    pub is_nested: bool,
    pub is_generator: bool,
    pub is_coroutine: bool,
    /// In order of first appearance.
    pub symbols: Vec<SymbolId>,
    /// The comprehensions inlined in this unit, outer ones first.
    inlined: Vec<ScopeId>,
    /// The cells that a class makes for the scopes inside it.
    implicit_cells: Vec<SymbolId>,
    /// The variables of other units that this one captures, sorted by name.
    pub free: Vec<SymbolId>,
    /// The name and kind of each local register.
    pub locals: Vec<(&'a str, LocalKind)>,
    /// Where `del` and `except ... as` unbind names, in source order.
    pub deletions: Vec<(TextSize, SymbolId)>,
    /// The annotated names of a module or class.
    pub annotated: Vec<&'a ast::StmtAnnAssign>,
    pub annotation_scope: Option<ScopeId>,
    pub conditional_annotations: u32,
    /// The attributes that a class's functions assign through `self`.
    pub static_attributes: Vec<&'a str>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Usage: u16 {
        const READ = 1;
        const ASSIGNED = 1 << 1;
        const PARAMETER = 1 << 2;
        const IMPORTED = 1 << 3;
        const GLOBAL = 1 << 4;
        const NONLOCAL = 1 << 5;
        const ANNOTATED = 1 << 6;
        const ITERATED = 1 << 7;
        const TYPE_PARAMETER = 1 << 8;
        /// Another unit refers to it, so it lives in a cell.
        const CAPTURED = 1 << 9;
        const BOUND = Self::ASSIGNED.bits() | Self::PARAMETER.bits() | Self::IMPORTED.bits();
    }
}

/// What a name means in a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// An entry of a module's or class's namespace.
    Namespace,
    DeclaredGlobal,
    /// Bound in no scope that this one can see.
    ImplicitGlobal,
    /// The variable that this symbol, or one of an enclosing scope, defines.
    Variable(SymbolId),
}

/// One name in one scope.
pub struct Symbol<'a> {
    /// Mangled.
    pub name: &'a str,
    pub scope: ScopeId,
    pub usage: Usage,
    pub binding: Binding,
    /// Its register, if it defines a variable.
    pub register: u32,
    /// Its `global` or `nonlocal` statement.
    declaration: TextRange,
}

#[derive(Default)]
pub struct Analysis<'a> {
    pub scopes: Vec<Scope<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub futures: CodeFlags,
    constants: Vec<Value<'a>>,
    symbols_by_name: FxHashMap<(ScopeId, &'a str), SymbolId>,
    scopes_by_node: FxHashMap<(usize, ScopeKind), ScopeId>,
}

pub fn analyze<'a>(context: &'a Context<'a>, tree: &'a Mod) -> Analysis<'a> {
    let mut analysis = collect::collect(context, tree);
    if !context.has_failed() {
        analysis.resolve(context);
    }
    analysis
}

fn address<Node>(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

impl<'a> Analysis<'a> {
    /// The scope of this kind that `node` opens.
    pub fn scope_of<Node>(&self, node: &Node, kind: ScopeKind) -> ScopeId {
        self.scopes_by_node[&(address(node), kind)]
    }

    /// Looks up a name that is mangled already.
    pub fn find(&self, scope: ScopeId, name: &'a str) -> Option<SymbolId> {
        self.symbols_by_name.get(&(scope, name)).copied()
    }

    pub fn usage(&self, scope: ScopeId, name: &'a str) -> Usage {
        self.find(scope, name).map_or(Usage::empty(), |symbol| self.symbols[symbol].usage)
    }

    /// The cell of this name that a class makes, if any scope inside it needs one.
    pub fn implicit_cell(&self, class: ScopeId, name: &str) -> Option<SymbolId> {
        self.scopes[class].implicit_cells.iter().copied().find(|&cell| self.symbols[cell].name == name)
    }

    /// The register of `unit` that holds a variable, which it defines or captures.
    pub fn register_in(&self, unit: ScopeId, variable: SymbolId) -> u32 {
        let symbol = &self.symbols[variable];
        if self.scopes[symbol.scope].unit == unit {
            return symbol.register;
        }
        let Scope { free, locals, .. } = &self.scopes[unit];
        (locals.len() - free.len() + free.partition_point(|&other| self.symbols[other].name < symbol.name)) as u32
    }

    /// What a name such as `__secret` stands for inside a class.
    #[inline]
    pub fn mangle(&self, context: &Context<'a>, scope: ScopeId, name: &'a str) -> &'a str {
        if name.starts_with("__") { self.scopes[scope].mangle(context, name) } else { name }
    }

    pub fn has_future_annotations(&self) -> bool {
        self.futures.contains(CodeFlags::FUTURE_ANNOTATIONS)
    }
}

impl<'a> Scope<'a> {
    fn mangle(&self, context: &Context<'a>, name: &'a str) -> &'a str {
        let class = self.private.unwrap_or_default().trim_start_matches('_');
        let is_exempt = self.mangle_only.is_some_and(|only| only.iter().all(|parameter| parameter.name() != name));
        if class.is_empty() || is_exempt || name.ends_with("__") || name.contains('.') {
            return name;
        }
        context.arena.alloc_str(&["_", class, name].concat())
    }
}

/// A function's parameters in the order of their registers.
pub fn parameters_in_order(parameters: &ast::Parameters) -> impl Iterator<Item = &ast::Parameter> {
    let named = parameters.iter_non_variadic_params().map(|parameter| &parameter.parameter);
    named.chain(parameters.vararg.as_deref()).chain(parameters.kwarg.as_deref())
}

pub fn has_annotations(function: &ast::StmtFunctionDef) -> bool {
    function.returns.is_some()
        || parameters_in_order(&function.parameters).any(|parameter| parameter.annotation.is_some())
}

/// The string that a body starts with.
pub fn docstring(body: &[ast::Stmt]) -> Option<&ast::Expr> {
    Some(&*body.first()?.as_expr_stmt()?.value).filter(|value| value.is_string_literal_expr())
}

/// The name that a pattern binds itself, leaving aside the patterns inside it.
pub fn captured_name(pattern: &ast::Pattern) -> Option<&ast::Identifier> {
    match pattern {
        ast::Pattern::MatchAs(pattern) => pattern.name.as_ref(),
        ast::Pattern::MatchStar(pattern) => pattern.name.as_ref(),
        ast::Pattern::MatchMapping(pattern) => pattern.rest.as_ref(),
        _ => None,
    }
}
