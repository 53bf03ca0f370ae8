//! Type parameters and `type` statements.

use super::Generator;
use crate::analysis::ScopeKind;
use crate::assemble::{Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{FunctionPart, Intrinsic};
use ruff_python_ast::{self as ast, Expr, TypeParam};
use ruff_text_size::{Ranged, TextRange};

impl<'a> Generator<'a> {
    /// Starts the function in which a generic definition can see its type parameters.
    pub fn generic_scope(&self, type_params: &'a ast::TypeParams, name: &str, first_line: u32) -> Self {
        let name = self.context.arena.alloc_str(&format!("<generic parameters of {name}>"));
        self.nested(self.analysis.scope_of(type_params, ScopeKind::TypeParams), name, first_line)
    }

    pub fn call_generic_scope(&mut self, generic: Self, range: TextRange, dest: Register) {
        let function = self.code.scratch();
        self.make_function(generic, range, function);
        self.code.emit_with(CALL, 0, dest, function, 0);
    }

    /// Makes and binds each type parameter, and gives a tuple of them all.
    pub fn push_type_params(&mut self, type_params: &'a ast::TypeParams) -> Register {
        let first = self.code.top;
        for parameter in type_params.iter() {
            self.at(parameter);
            let name = parameter.name().as_str();
            let object = self.push_constant(Value::text(name));
            let intrinsic = match parameter {
                TypeParam::TypeVar(ast::TypeParamTypeVar { bound: Some(bound), .. }) => {
                    self.push_lazy_value(name, bound, bound.range());
                    if bound.is_tuple_expr() { Intrinsic::TypeVarWithConstraints } else { Intrinsic::TypeVarWithBound }
                }
                TypeParam::TypeVar(_) => Intrinsic::TypeVar,
                TypeParam::TypeVarTuple(_) => Intrinsic::TypeVarTuple,
                TypeParam::ParamSpec(_) => Intrinsic::ParamSpec,
            };
            self.at(parameter);
            self.push_intrinsic(intrinsic, object);
            if let Some(default) = parameter.default() {
                self.push_lazy_value(name, default, default.range());
                self.at(parameter);
                self.push_intrinsic(Intrinsic::SetTypeParamDefault, object);
            }
            self.store(self.symbol(name), object.into());
        }
        self.push_built(BUILD_TUPLE, first)
    }

    /// Makes a function that evaluates `value` on demand. Its format defaults to `annotationlib.Format.VALUE`.
    fn push_lazy_value(&mut self, name: &'a str, value: &'a Expr, range: TextRange) {
        let mut nested = self.annotation_scope(self.analysis.scope_of(value, ScopeKind::LazyValue), name, range);
        let result = nested.annotation_value(value);
        nested.at(range);
        nested.code.emit(RETURN_VALUE, result, 0, 0);
        let function = self.code.allocate();
        self.make_function(nested, range, function);
        let defaults = self.constant(Value::Tuple(&[Value::Int(1)]));
        self.set_part(function, FunctionPart::Defaults, defaults);
        self.code.top = function + 1;
    }

    pub fn type_alias(&mut self, alias: &'a ast::StmtTypeAlias) {
        let Expr::Name(name) = &*alias.name else { return self.context.error(&*alias.name, "invalid syntax") };
        self.define(self.symbol(&name.id), |this, dest| {
            let Some(type_params) = &alias.type_params else { return this.alias_object(&name.id, alias, dest) };
            let mut generic = this.generic_scope(type_params, &name.id, this.line_of(alias));
            let result = generic.code.scratch();
            generic.alias_object(&name.id, alias, result);
            generic.code.emit(RETURN_VALUE, take(result), 0, 0);
            this.call_generic_scope(generic, alias.range, dest);
        });
    }

    fn alias_object(&mut self, name: &'a str, alias: &'a ast::StmtTypeAlias, dest: Register) {
        self.at(alias);
        let first = self.push_constant(Value::text(name));
        match &alias.type_params {
            Some(type_params) => self.push_type_params(type_params),
            None => self.push_constant(Value::None),
        };
        self.push_lazy_value(name, &alias.value, alias.range);
        self.intrinsic(Intrinsic::TypeAlias, first, dest);
    }
}
