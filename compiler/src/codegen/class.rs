//! `class` statements.

use super::call::Arguments;
use super::function::Site;
use super::{Generator, start_of_line};
use crate::analysis::{CLASS_CELL, CLASS_DICT, ScopeKind, TYPE_PARAMS};
use crate::assemble::{Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{Intrinsic, Position};
use ruff_python_ast as ast;
use ruff_text_size::TextRange;

impl<'a> Generator<'a> {
    pub fn class_definition(&mut self, class: &'a ast::StmtClassDef) {
        self.decorated(&class.name, &class.decorator_list, class.range, |this, site, dest| {
            let Some(type_params) = &class.type_params else { return this.build_class(class, site, None, dest) };
            let mut generic = this.generic_scope(type_params, &class.name, site.first_line);
            let parameters = generic.push_type_params(type_params);
            generic.at(site.range);
            generic.store(generic.symbol(TYPE_PARAMS), parameters.into());
            let base = generic.push_intrinsic(Intrinsic::SubscriptGeneric, parameters);
            let result = generic.code.scratch();
            generic.build_class(class, site, Some(base), result);
            generic.code.emit(RETURN_VALUE, take(result), 0, 0);
            this.call_generic_scope(generic, site.range, dest);
        });
    }

    fn build_class(
        &mut self,
        class: &'a ast::StmtClassDef,
        site: Site,
        generic_base: Option<Register>,
        dest: Register,
    ) {
        let mut body = self.nested(self.analysis.scope_of(class, ScopeKind::Class), &class.name, site.first_line);
        body.class_body(class);
        self.at(site.range);
        let run = self.push_intrinsic(Intrinsic::BuildClass, self.code.top);
        let function = self.code.allocate();
        self.make_function(body, site.range, function);
        self.push_constant(Value::text(&class.name));
        let arguments = class.arguments.as_deref().map(Arguments::from).unwrap_or_default();
        self.finish_call(run, Arguments { last_positional: generic_base, ..arguments }, site.range, dest);
    }

    /// The register of a cell that this class makes for the scopes inside it.
    pub fn implicit_cell(&self, name: &str) -> Option<Register> {
        self.analysis.implicit_cell(self.unit, name).map(|cell| self.analysis.symbols[cell].register)
    }

    fn class_body(&mut self, class: &'a ast::StmtClassDef) {
        self.code.position = start_of_line(self.head.first_line);
        let module = self.push_entry("__name__");
        self.store_entry("__module__", take(module));
        self.store_constant("__qualname__", Value::text(self.context.arena.alloc_str(&self.head.qualname)));
        self.store_constant("__firstlineno__", Value::Int(self.head.first_line.into()));
        if let Some(cell) = self.cell(TYPE_PARAMS) {
            let parameters = self.code.allocate();
            self.code.emit(LOAD_DEREF, parameters, cell, 0);
            self.store_entry("__type_params__", take(parameters));
        }
        let namespace_cell = self.implicit_cell(CLASS_DICT);
        if let Some(cell) = namespace_cell {
            let namespace = self.push_intrinsic(Intrinsic::Locals, self.code.top);
            self.code.emit(STORE_DEREF, take(namespace), cell, 0);
            self.code.top = namespace;
        }
        let first = class.decorator_list.first().map_or(class.range, |decorator| decorator.range);
        let start = TextRange::empty(self.context.source.line_start(first.start()));
        self.begin_annotations(start);
        self.namespace_body(&class.body);

        self.code.position = Position::default();
        self.store_annotate("__annotate_func__", start);
        let attributes = self.current().static_attributes.iter().copied();
        self.store_constant("__static_attributes__", Value::names(self.context.arena, attributes));
        namespace_cell.into_iter().for_each(|cell| self.store_entry("__classdictcell__", cell.into()));
        if let Some(cell) = self.implicit_cell(CLASS_CELL) {
            self.store_entry("__classcell__", cell.into());
            self.code.emit(RETURN_VALUE, cell, 0, 0);
        }
    }
}
