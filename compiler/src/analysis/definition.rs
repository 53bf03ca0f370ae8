//! The scopes of functions, classes, aliases and type parameters.

use super::collect::Collector;
use super::{ScopeKind, TYPE_PARAMS, Usage, has_annotations, parameters_in_order};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, TypeParam};
use ruff_text_size::{Ranged, TextRange};

fn title(name: &ast::Identifier) -> (&str, TextRange) {
    (name, name.range)
}

impl<'a> Collector<'a> {
    pub fn function(&mut self, function: &'a ast::StmtFunctionDef) {
        function.decorator_list.iter().for_each(|decorator| self.visit_expr(&decorator.expression));
        self.defaults(&function.parameters);
        self.assign(&function.name, function.range);
        let Some(type_params) = &function.type_params else { return self.function_scopes(function) };
        let scope = self.named_scope(
            &**type_params,
            ScopeKind::TypeParams,
            "the definition of a generic",
            title(&function.name),
        );
        self.analysis.record(scope, ".defaults", Usage::PARAMETER);
        self.analysis.record(scope, ".kwdefaults", Usage::PARAMETER);
        self.inside(scope, |this| {
            this.type_params(type_params);
            this.function_scopes(function);
        });
    }

    fn function_scopes(&mut self, function: &'a ast::StmtFunctionDef) {
        if has_annotations(function) {
            let scope = self.new_scope(function, ScopeKind::Annotations, "an annotation");
            self.analysis.scopes[scope].is_evaluated &= !self.analysis.has_future_annotations();
            let annotations = parameters_in_order(&function.parameters).filter_map(|parameter| parameter.annotation());
            self.inside(scope, |this| {
                annotations.chain(function.returns.as_deref()).for_each(|annotation| this.visit_expr(annotation));
            });
        }
        let scope = self.named_scope(function, ScopeKind::Function, "a function", title(&function.name));
        self.analysis.scopes[scope].lacks_annotations = !has_annotations(function);
        self.inside(scope, |this| {
            this.current().is_coroutine = function.is_async;
            this.parameters(&function.parameters);
            this.visit_body(&function.body);
            if let Some(statement) = this.surroundings.returned_value
                && function.is_async
                && this.current().is_generator
            {
                this.context.error(statement, "'return' with value in async generator");
            }
        });
    }

    pub fn lambda(&mut self, lambda: &'a ast::ExprLambda) {
        lambda.parameters.iter().for_each(|parameters| self.defaults(parameters));
        let scope = self.new_scope(lambda, ScopeKind::Function, "a function");
        self.inside(scope, |this| {
            lambda.parameters.iter().for_each(|parameters| this.parameters(parameters));
            this.visit_expr(&lambda.body);
        });
    }

    fn defaults(&mut self, parameters: &'a ast::Parameters) {
        let defaults = parameters.iter_non_variadic_params().filter_map(|parameter| parameter.default());
        defaults.for_each(|default| self.visit_expr(default));
    }

    fn parameters(&mut self, parameters: &'a ast::Parameters) {
        for parameter in parameters_in_order(parameters) {
            self.bind(
                &parameter.name,
                Usage::PARAMETER,
                parameter.range.add_start(parameter.name.start() - parameter.start()),
            );
        }
    }

    pub fn class(&mut self, class: &'a ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.visit_expr(&decorator.expression));
        self.assign(&class.name, class.range);
        let Some(type_params) = &class.type_params else { return self.class_scope(class) };
        let scope =
            self.named_scope(&**type_params, ScopeKind::TypeParams, "the definition of a generic", title(&class.name));
        self.inside(scope, |this| {
            this.current().private = Some(&class.name);
            this.current().mangle_only = Some(type_params);
            this.type_params(type_params);
            this.analysis.record(scope, TYPE_PARAMS, Usage::ASSIGNED);
            this.class_scope(class);
        });
    }

    fn class_scope(&mut self, class: &'a ast::StmtClassDef) {
        class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
        let scope = self.named_scope(class, ScopeKind::Class, "a class", title(&class.name));
        self.inside(scope, |this| {
            this.current().private = Some(&class.name);
            if class.type_params.is_some() {
                this.read(TYPE_PARAMS);
            }
            this.visit_body(&class.body);
            let attributes = &mut this.current().static_attributes;
            attributes.sort_unstable();
            attributes.dedup();
        });
    }

    pub fn type_alias(&mut self, alias: &'a ast::StmtTypeAlias) {
        self.visit_expr(&alias.name);
        let name = (alias.name.as_name_expr().map_or("", |name| name.id.as_str()), alias.range);
        let Some(type_params) = &alias.type_params else { return self.lazy_value(&alias.value, "a type alias", name) };
        let scope = self.named_scope(&**type_params, ScopeKind::TypeParams, "the definition of a generic", name);
        self.inside(scope, |this| {
            this.type_params(type_params);
            this.lazy_value(&alias.value, "a type alias", name);
        });
    }

    fn type_params(&mut self, type_params: &'a ast::TypeParams) {
        let mut has_seen_default = false;
        for parameter in type_params.iter() {
            let name = parameter.name();
            if name == super::CLASS_DICT {
                self.context.error(parameter, format!("reserved name '{name}' cannot be used for type parameter"));
            }
            self.bind(name, Usage::ASSIGNED | Usage::TYPE_PARAMETER, parameter.range());
            if let TypeParam::TypeVar(ast::TypeParamTypeVar { bound: Some(bound), .. }) = parameter {
                self.lazy_value(
                    bound,
                    if bound.is_tuple_expr() { "a TypeVar constraint" } else { "a TypeVar bound" },
                    title(name),
                );
            }
            if let Some(default) = parameter.default() {
                has_seen_default = true;
                let description = match parameter {
                    TypeParam::TypeVar(_) => "a TypeVar default",
                    TypeParam::TypeVarTuple(_) => "a TypeVarTuple default",
                    TypeParam::ParamSpec(_) => "a ParamSpec default",
                };
                self.lazy_value(default, description, title(name));
            } else if has_seen_default {
                self.context
                    .error(parameter, format!("non-default type parameter '{name}' follows default type parameter"));
            }
        }
    }

    fn lazy_value(&mut self, value: &'a Expr, description: &'static str, name: (&'a str, TextRange)) {
        let scope = self.named_scope(value, ScopeKind::LazyValue, description, name);
        self.inside(scope, |this| this.visit_expr(value));
    }
}
