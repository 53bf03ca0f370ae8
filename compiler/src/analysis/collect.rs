//! The walk that records each scope and the names that it uses.

use super::{
    Analysis, Binding, CLASS_DICT, MODULE, Scope, ScopeId, ScopeKind, Symbol, SymbolId, Usage, address, future,
};
use crate::context::Context;
use crate::{ErrorKind, with_stack};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Mod, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

/// How deep statements, expressions and patterns may nest.
const MAX_DEPTH: u32 = 6000;

/// Where the walk is within the current scope.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    /// Inside a statement that may skip its body.
    pub is_conditional: bool,
    /// Inside a `finally` block, and not in a loop of that block.
    pub in_finally: bool,
    pub in_try: bool,
    pub in_iteration_target: bool,
    pub in_comprehension_iterable: bool,
    /// The first `return` with a value.
    pub returned_value: Option<TextRange>,
}

pub struct Collector<'a> {
    pub context: &'a Context<'a>,
    pub analysis: Analysis<'a>,
    pub scope: ScopeId,
    pub surroundings: Surroundings,
    /// Whether the expression being walked could rebind a local, judging by the parts seen so far.
    pub may_rebind: bool,
    pub depth: u32,
    /// Whether the top-level statement being walked may be a `__future__` import.
    pub in_preamble: bool,
}

pub fn collect<'a>(context: &'a Context<'a>, tree: &'a Mod) -> Analysis<'a> {
    let body = tree.as_module().map_or(&[][..], |module| &module.body);
    let (futures, preamble) = future::features(context, body);
    let mut analysis = Analysis { futures, ..Analysis::default() };
    let expected_symbols = context.source.text().len() / 64;
    analysis.symbols.reserve(expected_symbols);
    analysis.symbols_by_name.reserve(expected_symbols);
    analysis.scopes.push(Scope::new(ScopeKind::Module, "a module", MODULE, MODULE));
    let surroundings = Surroundings::default();
    let mut collector =
        Collector { context, analysis, scope: MODULE, surroundings, may_rebind: false, depth: 0, in_preamble: false };
    for (index, statement) in body.iter().enumerate() {
        collector.in_preamble = index < preamble;
        collector.visit_stmt(statement);
    }
    if let Mod::Expression(expression) = tree {
        collector.visit_expr(&expression.body);
    }
    collector.analysis
}

impl Scope<'_> {
    fn new(kind: ScopeKind, description: &'static str, parent: ScopeId, unit: ScopeId) -> Self {
        Scope {
            kind,
            description,
            name: match kind {
                ScopeKind::Module => "top",
                ScopeKind::Annotations => "__annotate__",
                ScopeKind::Function => "lambda",
                _ => "genexpr",
            },
            range: TextRange::default(),
            lacks_annotations: false,
            parent,
            unit,
            private: None,
            mangle_only: None,
            visible_class: None,
            is_evaluated: true,
            is_nested: false,
            is_generator: false,
            is_coroutine: false,
            symbols: Vec::new(),
            inlined: Vec::new(),
            implicit_cells: Vec::new(),
            free: Vec::new(),
            locals: Vec::new(),
            deletions: Vec::new(),
            annotated: Vec::new(),
            annotation_scope: None,
            conditional_annotations: 0,
            static_attributes: Vec::new(),
        }
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn new_symbol(symbols: &mut Vec<Symbol<'a>>, scope: ScopeId, name: &'a str) -> SymbolId {
        let (binding, declaration) = (Binding::ImplicitGlobal, TextRange::default());
        symbols.push(Symbol { name, scope, usage: Usage::empty(), binding, register: 0, declaration });
        symbols.len() - 1
    }

    /// Adds to what is known of a name that is mangled already.
    pub(super) fn record(&mut self, scope: ScopeId, name: &'a str, usage: Usage) -> SymbolId {
        let symbol = *self.symbols_by_name.entry((scope, name)).or_insert_with(|| {
            self.scopes[scope].symbols.push(self.symbols.len());
            Self::new_symbol(&mut self.symbols, scope, name)
        });
        self.symbols[symbol].usage |= usage;
        symbol
    }
}

impl<'a> Collector<'a> {
    pub fn current(&mut self) -> &mut Scope<'a> {
        &mut self.analysis.scopes[self.scope]
    }

    pub fn kind(&self) -> ScopeKind {
        self.analysis.scopes[self.scope].kind
    }

    pub fn mangle(&self, name: &'a str) -> &'a str {
        self.analysis.mangle(self.context, self.scope, name)
    }

    /// Makes a scope inside the current one, which `node` will find again.
    pub fn new_scope<Node: Ranged>(&mut self, node: &Node, kind: ScopeKind, description: &'static str) -> ScopeId {
        let id = self.analysis.scopes.len();
        let parent = &self.analysis.scopes[self.scope];
        let unit = if kind == ScopeKind::Inlined { parent.unit } else { id };
        let class = if parent.kind == ScopeKind::Class { Some(self.scope) } else { parent.visible_class };
        let scope = Scope {
            range: node.range(),
            private: parent.private,
            mangle_only: parent.mangle_only.filter(|_| kind != ScopeKind::Class),
            visible_class: class.filter(|_| kind.is_annotation_like()),
            is_evaluated: parent.is_evaluated,
            is_nested: parent.is_nested || parent.kind.is_function_like(),
            ..Scope::new(kind, description, self.scope, unit)
        };
        let sees_class = scope.visible_class.is_some();
        self.analysis.scopes.push(scope);
        self.analysis.scopes_by_node.insert((address(node), kind), id);
        match kind {
            ScopeKind::Inlined => self.analysis.scopes[unit].inlined.push(id),
            ScopeKind::Annotations | ScopeKind::LazyValue => _ = self.analysis.record(id, ".format", Usage::PARAMETER),
            _ => {}
        }
        if sees_class {
            self.analysis.record(id, CLASS_DICT, Usage::READ);
        }
        id
    }

    /// As [`new_scope`](Self::new_scope), for the scope of something that has a name.
    pub fn named_scope<Node: Ranged>(
        &mut self,
        node: &Node,
        kind: ScopeKind,
        description: &'static str,
        (name, range): (&'a str, TextRange),
    ) -> ScopeId {
        let scope = self.new_scope(node, kind, description);
        (self.analysis.scopes[scope].name, self.analysis.scopes[scope].range) = (name, range);
        scope
    }

    pub fn inside(&mut self, scope: ScopeId, walk: impl FnOnce(&mut Self)) {
        let outer = (self.scope, self.surroundings, self.may_rebind);
        self.scope = scope;
        let in_comprehension_iterable = self.surroundings.in_comprehension_iterable;
        self.surroundings = Surroundings { in_comprehension_iterable, ..Surroundings::default() };
        walk(self);
        let rebinds_here = self.may_rebind && self.kind() == ScopeKind::Inlined;
        (self.scope, self.surroundings, self.may_rebind) = outer;
        self.may_rebind |= rebinds_here;
    }

    pub fn read(&mut self, name: &'a str) -> SymbolId {
        self.analysis.record(self.scope, self.mangle(name), Usage::READ)
    }

    pub fn bind(&mut self, name: &'a str, usage: Usage, range: TextRange) -> SymbolId {
        self.check_assignable(name, range);
        let symbol = self.analysis.record(self.scope, self.mangle(name), Usage::empty());
        let known = &mut self.analysis.symbols[symbol].usage;
        if (*known & usage).contains(Usage::PARAMETER) {
            self.context.error(range, format!("duplicate argument '{name}' in function definition"));
        } else if (*known & usage).contains(Usage::TYPE_PARAMETER) {
            self.context.error(range, format!("duplicate type parameter '{name}'"));
        } else if self.surroundings.in_iteration_target {
            if known.intersects(Usage::GLOBAL | Usage::NONLOCAL) {
                let message = format!("comprehension inner loop cannot rebind assignment expression target '{name}'");
                self.context.error(range, message);
            }
            *known |= Usage::ITERATED;
        }
        *known |= usage;
        symbol
    }

    pub fn assign(&mut self, name: &'a ast::Identifier, range: TextRange) -> SymbolId {
        self.bind(name, Usage::ASSIGNED, range)
    }

    pub fn check_assignable(&self, name: &str, range: TextRange) {
        if name == "__debug__" {
            self.context.error(range, "cannot assign to __debug__");
        }
    }

    /// Walks one level down, unless that is too deep.
    #[inline]
    pub fn descend(&mut self, node: &impl Ranged, walk: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            let message = "maximum recursion depth exceeded during compilation";
            return self.context.fail(ErrorKind::TooDeep, node.range(), message);
        }
        self.depth += 1;
        with_stack(|| walk(self));
        self.depth -= 1;
    }
}

impl<'a> Visitor<'a> for Collector<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.descend(statement, |this| this.statement(statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.expression(expression);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(pattern, |this| visitor::walk_pattern(this, pattern));
        if let Some(name) = super::captured_name(pattern) {
            self.assign(name, pattern.range());
        }
    }

    fn visit_pattern_keyword(&mut self, keyword: &'a ast::PatternKeyword) {
        self.check_assignable(&keyword.attr, keyword.pattern.range());
        self.visit_pattern(&keyword.pattern);
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(handler) = handler;
        handler.type_.iter().for_each(|class| self.visit_expr(class));
        if let Some(name) = &handler.name {
            let symbol = self.assign(name, handler.range);
            self.current().deletions.push((handler.start(), symbol));
        }
        self.visit_body(&handler.body);
    }

    fn visit_arguments(&mut self, arguments: &'a ast::Arguments) {
        arguments.args.iter().for_each(|argument| self.visit_expr(argument));
        let mut seen = rustc_hash::FxHashSet::default();
        for keyword in &arguments.keywords {
            if let Some(name) = &keyword.arg {
                self.check_assignable(name, keyword.range);
                if arguments.keywords.len() > 1 && !seen.insert(name.as_str()) {
                    self.context.error(keyword, format!("keyword argument repeated: {name}"));
                }
            }
            self.visit_expr(&keyword.value);
        }
    }
}
