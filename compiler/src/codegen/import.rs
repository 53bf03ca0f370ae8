//! `import` statements.

use super::Generator;
use crate::assemble::{Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{Intrinsic, Laziness};
use ruff_python_ast as ast;

impl<'a> Generator<'a> {
    fn import_module(&mut self, name: &'a str, level: u32, from_list: Value<'a>, is_lazy: bool, dest: Register) {
        let laziness = match is_lazy {
            true => Laziness::Explicit,
            false if self.try_depth > 0 => Laziness::Never,
            false => Laziness::Allowed,
        };
        let run = self.push_constant(Value::Int(level.into()));
        self.push_constant(from_list);
        let name = self.name_index(name);
        self.code.emit_with(IMPORT_NAME, laziness as u8, dest, run, name);
        self.code.top = run;
    }

    pub fn import(&mut self, statement: &'a ast::StmtImport) {
        self.at(statement);
        for alias in &statement.names {
            let mut parts = alias.name.as_str().split('.').peekable();
            let package = parts.next().unwrap_or_default();
            self.define(self.symbol(alias.asname.as_deref().unwrap_or(package)), |this, dest| {
                if alias.asname.is_none() || parts.peek().is_none() {
                    return this.import_module(&alias.name, 0, Value::None, statement.is_lazy, dest);
                }
                let module = this.code.scratch();
                this.import_module(&alias.name, 0, Value::None, statement.is_lazy, module);
                while let Some(part) = parts.next() {
                    let name = this.code.name(part);
                    this.code.emit(IMPORT_FROM, if parts.peek().is_some() { module } else { dest }, take(module), name);
                }
            });
        }
    }

    pub fn import_from(&mut self, statement: &'a ast::StmtImportFrom) {
        self.at(statement);
        let from_list = Value::names(self.context.arena, statement.names.iter().map(|alias| alias.name.as_str()));
        let module = self.code.scratch();
        self.import_module(
            statement.module.as_deref().unwrap_or_default(),
            statement.level,
            from_list,
            statement.is_lazy,
            module,
        );
        self.code.allocate();
        for (index, alias) in statement.names.iter().enumerate() {
            if alias.name.as_str() == "*" {
                return self.run_intrinsic(Intrinsic::ImportStar, module);
            }
            let source = if index + 1 == statement.names.len() { take(module) } else { module.into() };
            self.define(self.symbol(alias.asname.as_ref().unwrap_or(&alias.name)), |this, dest| {
                let name = this.name_index(&alias.name);
                this.code.emit(IMPORT_FROM, dest, source, name);
            });
        }
    }
}
