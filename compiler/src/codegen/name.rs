//! Loading, storing and deleting names.

use super::Generator;
use crate::analysis::{Binding, CLASS_DICT, ScopeKind, SymbolId, Usage, symbol_of};
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use pyvm_opcodes::Intrinsic;
use pyvm_opcodes::Opcode::*;
use ruff_python_ast::Expr;
use ruff_text_size::TextRange;

/// Where a name's value is kept.
#[derive(Clone, Copy)]
pub enum Storage {
    Local(Register),
    Cell(Register),
    Global,
    Namespace,
}

impl<'a> Generator<'a> {
    /// The symbol of a name that analysis saw in the current scope.
    pub fn symbol(&self, name: &'a str) -> SymbolId {
        self.analysis.find(self.scope, self.mangle(name)).expect("analysis records every name that code uses")
    }

    pub fn mangle(&self, name: &'a str) -> &'a str {
        self.analysis.mangle(self.context, self.scope, name)
    }

    /// The index in the name table of an attribute or a module.
    pub fn name_index(&mut self, name: &'a str) -> u32 {
        self.code.name(self.mangle(name))
    }

    fn symbol_index(&mut self, symbol: SymbolId) -> u32 {
        self.code.name(self.analysis.symbols[symbol].name)
    }

    pub fn storage(&self, symbol: SymbolId) -> Storage {
        let analysis = self.analysis;
        match analysis.symbols[symbol].binding {
            Binding::Variable(variable) if analysis.symbols[variable].usage.contains(Usage::CAPTURED) => {
                Storage::Cell(analysis.register_in(self.unit, variable))
            }
            Binding::Variable(variable) => Storage::Local(analysis.symbols[variable].register),
            Binding::Namespace => Storage::Namespace,
            Binding::DeclaredGlobal => Storage::Global,
            Binding::ImplicitGlobal => match analysis.scopes[self.unit].kind {
                ScopeKind::Module => Storage::Namespace,
                ScopeKind::Class if self.scope == self.unit => Storage::Namespace,
                _ => Storage::Global,
            },
        }
    }

    pub fn local(&self, symbol: SymbolId) -> Option<Register> {
        if let Storage::Local(register) = self.storage(symbol) { Some(register) } else { None }
    }

    /// The register of a target, or of an expression that is not constant, if it is a plain local.
    pub fn as_local(&self, expression: &Expr) -> Option<Register> {
        self.local(symbol_of(expression.as_name_expr()?))
    }

    /// The register of a cell that the compiler itself refers to by name.
    pub fn cell(&self, name: &'a str) -> Option<Register> {
        if let Storage::Cell(cell) = self.storage(self.analysis.find(self.scope, name)?) { Some(cell) } else { None }
    }

    pub fn check_bound(&mut self, local: Register, range: TextRange) {
        if !self.code.is_bound(local) {
            self.at(range);
            self.code.emit(CHECK_BOUND, local, 0, 0);
        }
    }

    pub fn load(&mut self, symbol: SymbolId, range: TextRange, dest: Register) {
        self.at(range);
        match self.storage(symbol) {
            Storage::Local(local) => {
                self.check_bound(local, range);
                self.move_to(dest, local.into());
            }
            Storage::Cell(cell) => match self.class_namespace() {
                Some(namespace) => self.code.emit(LOAD_FROM_DICT_OR_DEREF, dest, namespace, cell),
                None => self.code.emit(LOAD_DEREF, dest, cell, 0),
            },
            Storage::Global => {
                let name = self.symbol_index(symbol);
                let is_implicit = self.analysis.symbols[symbol].binding == Binding::ImplicitGlobal;
                match is_implicit.then(|| self.class_namespace()).flatten() {
                    Some(namespace) => self.code.emit(LOAD_FROM_DICT_OR_GLOBALS, dest, namespace, name),
                    None => self.code.emit(LOAD_GLOBAL, dest, 0, name),
                }
            }
            Storage::Namespace => {
                let name = self.symbol_index(symbol);
                self.code.emit(LOAD_NAME, dest, 0, name);
            }
        }
    }

    /// Loads the class namespace in which this scope looks first, if there is one.
    fn class_namespace(&mut self) -> Option<Operand> {
        let scope = self.current();
        if scope.kind == ScopeKind::Class {
            let namespace = self.code.scratch();
            self.intrinsic(Intrinsic::Locals, namespace, namespace);
            return Some(take(namespace));
        }
        let cell = scope.visible_class.and_then(|_| self.cell(CLASS_DICT))?;
        let namespace = self.code.scratch();
        self.code.emit(LOAD_DEREF, namespace, cell, 0);
        Some(take(namespace))
    }

    pub fn store(&mut self, symbol: SymbolId, value: Operand) {
        let opcode = match self.storage(symbol) {
            Storage::Local(local) => return self.move_to(local, value),
            Storage::Cell(cell) => return self.code.emit(STORE_DEREF, value, cell, 0),
            Storage::Global => STORE_GLOBAL,
            Storage::Namespace => STORE_NAME,
        };
        let name = self.symbol_index(symbol);
        self.code.emit(opcode, value, 0, name);
    }

    /// Binds a name to the value that `compute` puts in the destination that it is given.
    pub fn define(&mut self, symbol: SymbolId, compute: impl FnOnce(&mut Self, Register)) {
        if let Some(local) = self.local(symbol) {
            return compute(self, local);
        }
        let value = self.code.scratch();
        compute(self, value);
        self.store(symbol, take(value));
    }

    pub fn delete(&mut self, symbol: SymbolId, range: TextRange) {
        self.at(range);
        if let Some(local) = self.local(symbol) {
            self.check_bound(local, range);
        }
        self.delete_bound(symbol);
    }

    /// Unbinds a name that may be unbound already.
    pub fn unbind(&mut self, symbol: SymbolId) {
        if self.local(symbol).is_none() {
            let top = self.code.top;
            let none = self.constant(Value::None);
            self.store(symbol, none);
            self.code.top = top;
        }
        self.delete_bound(symbol);
    }

    fn delete_bound(&mut self, symbol: SymbolId) {
        let opcode = match self.storage(symbol) {
            Storage::Local(local) => return self.clear(local),
            Storage::Cell(cell) => return self.code.emit(DELETE_DEREF, 0, cell, 0),
            Storage::Global => DELETE_GLOBAL,
            Storage::Namespace => DELETE_NAME,
        };
        let name = self.symbol_index(symbol);
        self.code.emit(opcode, 0, 0, name);
    }

    /// Loads an entry that the compiler itself reads from a module's or class's namespace.
    pub fn push_entry(&mut self, name: &'a str) -> Register {
        let (entry, name) = (self.code.allocate(), self.code.name(name));
        self.code.emit(LOAD_NAME, entry, 0, name);
        entry
    }

    /// Sets an entry of a module's or class's namespace, and frees the value's temporary, which is the last.
    pub fn store_entry(&mut self, name: &'a str, value: Operand) {
        let name = self.code.name(name);
        self.code.emit(STORE_NAME, value, 0, name);
        if value.is_taken() {
            self.code.top = value.index;
        }
    }

    pub fn store_constant(&mut self, name: &'a str, value: Value<'a>) {
        let value = self.constant(value);
        match self.analysis.usage(self.scope, name).intersects(Usage::GLOBAL | Usage::NONLOCAL) {
            true => self.store(self.symbol(name), value),
            false => self.store_entry(name, value),
        }
    }

    /// The locals that a statement may unbind.
    pub fn deleted_in(&self, range: TextRange) -> impl Iterator<Item = Register> + use<'a> {
        let (symbols, deletions) = (&self.analysis.symbols, &self.analysis.scopes[self.unit].deletions);
        let first = deletions.partition_point(|&(offset, _)| offset < range.start());
        let within = deletions[first..].iter().take_while(move |&&(offset, _)| offset <= range.end());
        within
            .filter(|&&(_, symbol)| symbols[symbol].binding == Binding::Variable(symbol))
            .map(|&(_, symbol)| symbols[symbol].register)
    }
}
