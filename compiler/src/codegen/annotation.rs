//! Annotations: deferred to an `__annotate__` function, or kept as strings under the `__future__` import.

use super::Generator;
use super::function::Site;
use crate::analysis::{CONDITIONAL_ANNOTATIONS, MODULE, ScopeId, ScopeKind};
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use crate::unparse::unparse;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{CompareOp, Intrinsic, NEGATED};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::TextRange;

/// `annotationlib.Format.VALUE_WITH_FAKE_GLOBALS`, the last format that compiled code supports.
const LAST_FORMAT: i64 = 2;

impl<'a> Generator<'a> {
    /// Starts a function that takes a format, and refuses those that it does not support.
    pub fn annotation_scope(&self, scope: ScopeId, name: &'a str, range: TextRange) -> Self {
        let mut nested = self.nested(scope, name, self.line_of(range));
        (nested.head.arg_count, nested.head.positional_only_count) = (1, 1);
        nested.at(range);
        let (last, supported) = (nested.constant(Value::Int(LAST_FORMAT)), nested.code.label());
        nested.code.jump_if(JUMP_IF_COMPARE, CompareOp::Gt as u8 | NEGATED, 0, last, supported);
        let error = nested.push_intrinsic(Intrinsic::NotImplementedError, nested.code.top);
        nested.raise_temporary(error);
        nested.code.place(supported);
        nested
    }

    /// Evaluates a type, where `*Ts` stands for the one item of `Ts`.
    pub fn annotation_value(&mut self, annotation: &'a Expr) -> Operand {
        let Expr::Starred(starred) = annotation else { return self.operand(annotation) };
        let value = self.operand(&starred.value);
        self.at(starred);
        take(self.push_unpacked(value, 1, None))
    }

    fn annotation(&mut self, annotation: &'a Expr) -> Operand {
        if self.analysis.has_future_annotations() {
            let text = unparse(self.context, self.analysis, annotation);
            return self.constant(Value::text(self.context.arena.alloc_str(&text)));
        }
        self.annotation_value(annotation)
    }

    pub fn push_function_annotate(&mut self, function: &'a ast::StmtFunctionDef, site: Site) -> Register {
        let mut nested =
            self.annotation_scope(self.analysis.scope_of(function, ScopeKind::Annotations), "__annotate__", site.range);
        let ast::Parameters { posonlyargs, args, vararg, kwonlyargs, kwarg, .. } = &*function.parameters;
        let plain = |parameter: &'a ast::ParameterWithDefault| &parameter.parameter;
        let parameters = (args.iter().chain(posonlyargs).map(plain).chain(vararg.as_deref()))
            .chain(kwonlyargs.iter().map(plain).chain(kwarg.as_deref()))
            .map(|parameter| (parameter.name.as_str(), parameter.annotation()));
        let owner = nested.head.qualname.strip_suffix("__annotate__").unwrap_or_default();
        nested.head.qualname = format!("{owner}{}.__annotate__", function.name).into();
        let dict = nested.push_empty(BUILD_MAP);
        for (name, annotation) in parameters.chain([("return", function.returns.as_deref())]) {
            if let Some(annotation) = annotation {
                nested.add_named(dict, nested.mangle(name), site.range, |this| this.annotation(annotation));
            }
        }
        nested.code.emit(RETURN_VALUE, take(dict), 0, 0);
        let annotate = self.code.allocate();
        self.make_function(nested, site.range, annotate);
        annotate
    }

    /// Prepares a module or class for its annotated assignments. Its `__annotate__` counts as defined at `start`.
    pub fn begin_annotations(&mut self, start: TextRange) {
        if self.current().annotated.is_empty() {
            return;
        }
        if self.analysis.has_future_annotations() {
            return self.run_intrinsic(Intrinsic::SetupAnnotations, self.code.top);
        }
        if self.unit == MODULE {
            self.store_annotate("__annotate__", start);
            let reached = self.push_empty(BUILD_SET);
            self.store_entry(CONDITIONAL_ANNOTATIONS, take(reached));
        } else if let Some(cell) = self.implicit_cell(CONDITIONAL_ANNOTATIONS) {
            let reached = self.push_empty(BUILD_SET);
            self.code.emit(STORE_DEREF, take(reached), cell, 0);
            self.code.top = reached;
        }
    }

    /// Makes the `__annotate__` function of a module or class, if it needs one.
    pub fn store_annotate(&mut self, name: &'a str, range: TextRange) {
        let Some(scope) = self.current().annotation_scope else { return };
        let mut nested = self.annotation_scope(scope, "__annotate__", range);
        let dict = nested.push_empty(BUILD_MAP);
        for statement in &self.current().annotated {
            let Expr::Name(target) = &*statement.target else { continue };
            let skip = nested.code.label();
            if let Some(index) = self.analysis.conditional_index(statement) {
                nested.at(statement);
                let (index, reached) = (nested.constant(Value::Int(index.into())), nested.code.scratch());
                match nested.cell(CONDITIONAL_ANNOTATIONS) {
                    Some(cell) => nested.code.emit(LOAD_DEREF, reached, cell, 0),
                    None => nested.load(nested.symbol(CONDITIONAL_ANNOTATIONS), statement.range, reached),
                }
                nested.code.jump_if(JUMP_IF_CONTAINS, NEGATED, index, take(reached), skip);
            }
            nested.add_named(dict, self.mangle(&target.id), statement.range, |this| {
                this.annotation(&statement.annotation)
            });
            nested.code.place(skip);
        }
        nested.at(range);
        nested.code.emit(RETURN_VALUE, take(dict), 0, 0);
        // No source stands for making the function, so it stays on the line before.
        let (index, annotate) = (self.code.code_index(nested.finish(range)), self.code.allocate());

        self.code.emit(MAKE_FUNCTION, annotate, 0, index);
        self.store_entry(name, take(annotate));
    }

    pub fn annotated_assignment(&mut self, statement: &'a ast::StmtAnnAssign) {
        match (&statement.value, &*statement.target) {
            (Some(value), target) => self.assignment(std::slice::from_ref(target), value),
            (None, Expr::Attribute(attribute)) => self.discard(&attribute.value),
            (None, Expr::Subscript(subscript)) => {
                self.discard(&subscript.value);
                self.discard(&subscript.slice);
            }
            (None, _) => {}
        }
        let Expr::Name(target) = &*statement.target else { return };
        if !statement.simple || self.current().kind.is_function_like() {
            return;
        }
        self.at(statement);
        if self.analysis.has_future_annotations() {
            let (text, annotations) = (self.annotation(&statement.annotation), self.push_entry("__annotations__"));
            let key = self.constant(Value::text(self.mangle(&target.id)));
            self.code.emit(STORE_SUBSCR, text, take(annotations), key);
        } else if let Some(index) = self.analysis.conditional_index(statement) {
            let reached = self.code.top;
            match self.implicit_cell(CONDITIONAL_ANNOTATIONS) {
                Some(cell) => {
                    self.code.allocate();
                    self.code.emit(LOAD_DEREF, reached, cell, 0);
                }
                None => _ = self.push_entry(CONDITIONAL_ANNOTATIONS),
            }
            let index = self.constant(Value::Int(index.into()));
            self.code.emit(SET_ADD, reached, index, 0);
            self.clear(reached);
        }
    }
}
