//! `def`, `lambda` and decorators.

use super::Generator;
use crate::analysis::{ScopeKind, has_annotations};
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use pyvm_opcodes::Opcode::*;
use pyvm_opcodes::{CodeFlags, FunctionPart};
use ruff_python_ast::{self as ast, Decorator, Parameters};
use ruff_text_size::{Ranged, TextRange};

/// A tuple of the positional defaults and a dict of the keyword-only ones, if there are any.
type Defaults = [Option<Operand>; 2];

/// Where a `def` or `class` statement is.
#[derive(Clone, Copy)]
pub struct Site {
    /// Without the decorators.
    pub range: TextRange,
    /// With the decorators.
    pub first_line: u32,
}

impl<'a> Generator<'a> {
    /// Binds `name` to what `create` makes, passed through the decorators.
    pub fn decorated(
        &mut self,
        name: &'a str,
        decorators: &'a [Decorator],
        whole: TextRange,
        create: impl FnOnce(&mut Self, Site, Register),
    ) {
        let start = decorators.last().map_or(whole.start(), |last| self.context.source.next_token(last.end()));
        let range = TextRange::new(start.min(whole.end()), whole.end());
        let first_line = self.line_of(decorators.first().map_or(range, |first| first.expression.range()));
        self.define(self.symbol(name), |this, dest| {
            let first = this.code.top;
            decorators.iter().for_each(|decorator| _ = this.push(&decorator.expression));
            let undecorated = if decorators.is_empty() { dest } else { this.code.scratch() };
            create(this, Site { range, first_line }, undecorated);
            for (index, decorator) in decorators.iter().enumerate().rev() {
                let run = first + index as u32;
                this.at(&decorator.expression);
                this.code.emit_with(CALL, 1, if index == 0 { dest } else { run }, run, 0);
            }
            this.code.top = first;
            this.at(range);
            if !decorators.is_empty() {
                this.mark_line();
            }
        });
    }

    pub fn function_definition(&mut self, function: &'a ast::StmtFunctionDef) {
        self.decorated(&function.name, &function.decorator_list, function.range, |this, site, dest| {
            let result = this.code.allocate();
            let defaults = this.defaults(&function.parameters, site.range);
            let Some(type_params) = &function.type_params else {
                return this.function_object(function, site, defaults, result, dest);
            };
            let mut generic = this.generic_scope(type_params, &function.name, site.first_line);
            generic.head.arg_count = 2;
            let (parameters, object) = (generic.push_type_params(type_params), generic.code.allocate());
            let passed = [defaults[0].map(|_| 0.into()), defaults[1].map(|_| 1.into())];
            generic.function_object(function, site, passed, object, object);
            generic.set_part(object, FunctionPart::TypeParams, take(parameters));
            generic.code.emit(RETURN_VALUE, take(object), 0, 0);

            let run = this.code.allocate();
            this.make_function(generic, site.range, run);
            for default in defaults {
                match default {
                    Some(default) => this.push_operand(default),
                    None => this.push_constant(Value::None),
                };
            }
            this.code.emit_with(CALL, 2, dest, run, 0);
        });
    }

    /// Makes the undecorated function, using the vacant temporary `spare` while it is incomplete.
    fn function_object(
        &mut self,
        function: &'a ast::StmtFunctionDef,
        site: Site,
        defaults: Defaults,
        spare: Register,
        dest: Register,
    ) {
        let mut nested =
            self.nested(self.analysis.scope_of(function, ScopeKind::Function), &function.name, site.first_line);
        nested.declare_parameters(&function.parameters);
        let (docstring, body) = nested.split_docstring(&function.body);
        if let Some(docstring) = docstring {
            nested.code.constant_index(docstring);
            nested.head.flags |= CodeFlags::HAS_DOCSTRING;
        }
        nested.statements(body);
        let annotate = has_annotations(function).then(|| take(self.push_function_annotate(function, site)));
        self.assemble_function(nested, site.range, [defaults[0], defaults[1], annotate], spare, dest);
    }

    pub fn lambda(&mut self, lambda: &'a ast::ExprLambda, dest: Register) {
        let spare = self.code.allocate();
        let mut nested =
            self.nested(self.analysis.scope_of(lambda, ScopeKind::Function), "<lambda>", self.line_of(lambda));
        let mut defaults = [None, None];
        if let Some(parameters) = &lambda.parameters {
            defaults = self.defaults(parameters, lambda.range);
            nested.declare_parameters(parameters);
        }
        nested.return_expression(&lambda.body);
        self.assemble_function(nested, lambda.range, [defaults[0], defaults[1], None], spare, dest);
    }

    fn assemble_function(
        &mut self,
        nested: Self,
        range: TextRange,
        parts: [Option<Operand>; 3],
        spare: Register,
        dest: Register,
    ) {
        let function = if parts.iter().any(Option::is_some) { spare } else { dest };
        self.make_function(nested, range, function);
        for (kind, part) in
            [FunctionPart::Defaults, FunctionPart::KeywordDefaults, FunctionPart::Annotate].into_iter().zip(parts)
        {
            part.into_iter().for_each(|part| self.set_part(function, kind, part));
        }
        self.move_to(dest, take(function));
    }

    pub fn set_part(&mut self, function: Register, part: FunctionPart, value: Operand) {
        self.code.emit_with(SET_FUNCTION_ATTRIBUTE, part as u8, function, value, 0);
    }

    fn declare_parameters(&mut self, parameters: &Parameters) {
        self.head.positional_only_count = parameters.posonlyargs.len() as u16;
        self.head.arg_count = (parameters.posonlyargs.len() + parameters.args.len()) as u16;
        self.head.keyword_only_count = parameters.kwonlyargs.len() as u16;
        self.head.flags.set(CodeFlags::VARARGS, parameters.vararg.is_some());
        self.head.flags.set(CodeFlags::VAR_KEYWORDS, parameters.kwarg.is_some());
    }

    fn defaults(&mut self, parameters: &'a Parameters, range: TextRange) -> Defaults {
        let positional =
            || parameters.posonlyargs.iter().chain(&parameters.args).filter_map(|parameter| parameter.default());
        let tuple = match positional().map(|default| self.analysis.constant(default)).collect::<Option<Vec<_>>>() {
            Some(values) if values.is_empty() => None,
            Some(values) => Some(self.constant(Value::Tuple(self.context.arena.alloc_slice_copy(&values)))),
            None => {
                let first = self.code.top;
                positional().for_each(|default| _ = self.push(default));
                self.at(range);
                Some(take(self.push_built(BUILD_TUPLE, first)))
            }
        };
        let mut dict = None;
        for parameter in &parameters.kwonlyargs {
            let Some(default) = parameter.default() else { continue };
            self.at(range);
            let dict = *dict.get_or_insert_with(|| self.push_empty(BUILD_MAP));
            self.add_named(dict, self.mangle(parameter.name()), range, |this| this.operand(default));
        }
        [tuple, dict.map(take)]
    }
}
