//! Decides what each name refers to, and gives each variable its register.

use super::{
    Analysis, Binding, CLASS_CELL, CLASS_DICT, CONDITIONAL_ANNOTATIONS, MODULE, ScopeId, ScopeKind, SymbolId, Usage,
};
use crate::context::Context;
use pyvm_opcodes::LocalKind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

type Locals<'a> = Vec<(&'a str, LocalKind)>;

impl<'a> Analysis<'a> {
    pub(super) fn resolve(&mut self, context: &Context) {
        let mut captures = FxHashSet::default();
        for symbol in 0..self.symbols.len() {
            let binding = self.binding(context, symbol);
            self.symbols[symbol].binding = binding;
            if let Binding::Variable(variable) = binding {
                self.capture(self.symbols[symbol].scope, variable, &mut captures);
            }
        }
        for scope in 0..self.scopes.len() {
            if self.scopes[scope].unit == scope {
                self.lay_out(scope);
            }
        }
    }

    fn binding(&mut self, context: &Context, id: SymbolId) -> Binding {
        let symbol = &self.symbols[id];
        let (name, usage, declaration) = (symbol.name, symbol.usage, symbol.declaration);
        let (scope_id, scope) = (symbol.scope, &self.scopes[symbol.scope]);
        if usage.contains(Usage::GLOBAL) {
            if usage.contains(Usage::NONLOCAL) {
                context.error(declaration, format!("name '{name}' is nonlocal and global"));
            }
            return Binding::DeclaredGlobal;
        }
        if usage.contains(Usage::NONLOCAL) {
            let Some(variable) = self.enclosing_variable(scope_id, name) else {
                match scope_id {
                    MODULE => context.error(declaration, "nonlocal declaration not allowed at module level"),
                    _ => context.error(declaration, format!("no binding for nonlocal '{name}' found")),
                }
                return Binding::ImplicitGlobal;
            };
            if self.symbols[variable].usage.contains(Usage::TYPE_PARAMETER) {
                context.error(declaration, format!("nonlocal binding not allowed for type parameter '{name}'"));
            }
            return Binding::Variable(variable);
        }
        if usage.intersects(Usage::BOUND) {
            return if scope.kind.is_function_like() { Binding::Variable(id) } else { Binding::Namespace };
        }
        if !scope.is_evaluated {
            return Binding::ImplicitGlobal;
        }
        if let Some(class) = scope.visible_class
            && !matches!(name, CLASS_DICT | CONDITIONAL_ANNOTATIONS)
        {
            let in_class = self.usage(class, name);
            if in_class.contains(Usage::GLOBAL) {
                return Binding::DeclaredGlobal;
            }
            if in_class.intersects(Usage::BOUND) && !in_class.contains(Usage::NONLOCAL) {
                return Binding::ImplicitGlobal;
            }
        }
        self.enclosing_variable(scope_id, name).map_or(Binding::ImplicitGlobal, Binding::Variable)
    }

    fn enclosing_variable(&mut self, user: ScopeId, name: &'a str) -> Option<SymbolId> {
        let mut scope = self.scopes[user].parent;
        while scope != MODULE {
            if self.scopes[scope].kind == ScopeKind::Class {
                if matches!(name, CLASS_CELL | CLASS_DICT | CONDITIONAL_ANNOTATIONS) {
                    // A comprehension in the class body runs before the class exists.
                    return (self.scopes[user].unit != scope).then(|| self.make_implicit_cell(scope, name));
                }
            } else if let Some(symbol) = self.find(scope, name) {
                let usage = self.symbols[symbol].usage;
                if usage.contains(Usage::GLOBAL) {
                    return None;
                }
                if usage.intersects(Usage::BOUND) && !usage.contains(Usage::NONLOCAL) {
                    return Some(symbol);
                }
            }
            scope = self.scopes[scope].parent;
        }
        None
    }

    fn make_implicit_cell(&mut self, class: ScopeId, name: &'a str) -> SymbolId {
        self.implicit_cell(class, name).unwrap_or_else(|| {
            let cell = Self::new_symbol(&mut self.symbols, class, name);
            self.symbols[cell].binding = Binding::Variable(cell);
            self.scopes[class].implicit_cells.push(cell);
            cell
        })
    }

    /// Makes `variable` free in each unit between its own and its user's.
    fn capture(&mut self, user: ScopeId, variable: SymbolId, captures: &mut FxHashSet<(ScopeId, SymbolId)>) {
        let owner = self.scopes[self.symbols[variable].scope].unit;
        let mut unit = self.scopes[user].unit;
        while unit != owner && captures.insert((unit, variable)) {
            self.symbols[variable].usage |= Usage::CAPTURED;
            self.scopes[unit].free.push(variable);
            unit = self.scopes[self.scopes[unit].parent].unit;
        }
    }

    /// Orders the locals: parameters, plain variables, cells, the variables of comprehensions, free variables.
    fn lay_out(&mut self, unit: ScopeId) {
        let scope = &self.scopes[unit];
        let mut variables: Vec<_> = self.variables(unit).chain(scope.implicit_cells.iter().copied()).collect();
        variables.sort_by_key(|&variable| match &self.symbols[variable] {
            symbol if symbol.usage.contains(Usage::PARAMETER) => (0, ""),
            symbol if symbol.usage.contains(Usage::CAPTURED) => (2, symbol.name),
            _ => (1, ""),
        });
        let mut locals = Locals::with_capacity(variables.len() + scope.free.len());
        for variable in variables {
            let symbol = &mut self.symbols[variable];
            let kind = match (symbol.usage.contains(Usage::CAPTURED), symbol.usage.contains(Usage::PARAMETER)) {
                (true, true) => LocalKind::PLAIN | LocalKind::CELL,
                (true, false) => LocalKind::CELL,
                (false, _) => LocalKind::PLAIN,
            };
            symbol.register = locals.len() as u32;
            // The dot keeps the parameter apart from a `format` in the annotations themselves.
            let is_format = scope.kind == ScopeKind::Annotations && symbol.name == ".format";
            locals.push((if is_format { "format" } else { symbol.name }, kind));
        }
        self.lay_out_hidden(unit, &mut locals);
        let mut free = take(&mut self.scopes[unit].free);
        free.sort_unstable_by_key(|&variable| self.symbols[variable].name);
        locals.extend(free.iter().map(|&variable| (self.symbols[variable].name, LocalKind::FREE)));
        (self.scopes[unit].free, self.scopes[unit].locals) = (free, locals);
    }

    /// Comprehensions share the register of a name, unless one runs inside the other.
    fn lay_out_hidden(&mut self, unit: ScopeId, locals: &mut Locals<'a>) {
        let mut registers = FxHashMap::default();
        for scope in self.scopes[unit].inlined.clone() {
            for variable in self.variables(scope).collect::<Vec<_>>() {
                let symbol = &self.symbols[variable];
                let mut kind = LocalKind::PLAIN | LocalKind::HIDDEN;
                kind.set(LocalKind::CELL, symbol.usage.contains(Usage::CAPTURED));
                let outer_scopes = std::iter::successors(Some(scope), |&scope| Some(self.scopes[scope].parent));
                let shadowed = (outer_scopes.skip(1).take_while(|&outer| outer != unit))
                    .filter_map(|outer| self.find(outer, symbol.name))
                    .find(|&outer| self.symbols[outer].binding == Binding::Variable(outer))
                    .map(|outer| self.symbols[outer].register);
                self.symbols[variable].register =
                    *registers.entry((symbol.name, kind.bits(), shadowed)).or_insert_with(|| {
                        locals.push((symbol.name, kind));
                        locals.len() as u32 - 1
                    });
            }
        }
    }

    /// The variables that a scope defines, other than a class's implicit cells.
    pub fn variables(&self, scope: ScopeId) -> impl Iterator<Item = SymbolId> {
        let symbols = self.scopes[scope].symbols.iter().copied();
        symbols.filter(|&symbol| self.symbols[symbol].binding == Binding::Variable(symbol))
    }
}
