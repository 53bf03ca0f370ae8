//! Statements, and the parts that only they have.

use super::expression::operator;
use super::{Imported, Importer, invalid, make, nonempty, number, refusal, require, variable};
use crate::ErrorKind;
use crate::tree::{Item, Kind, Node};
use ruff_python_ast::{self as ast, ExprContext, Stmt, Suite};
use ruff_text_size::{Ranged, TextSize};

impl<'a> Importer<'a> {
    pub fn statements(&mut self, items: &[Item<'a>]) -> Imported<Suite> {
        self.all(items, |this, item| this.descend(item, "statement", Self::statement))
    }

    pub fn body(&mut self, list: Item<'a>, owner: Kind) -> Imported<Suite> {
        self.statements(nonempty(list, "body", owner)?)
    }

    fn statement(&mut self, node: &'a Node<'a>, start: TextSize) -> Imported<Stmt> {
        use Kind::*;
        macro_rules! of {
            ($node:ident; $($fields:tt)*) => { make!($node, self.end(node, start); $($fields)*).into() };
        }
        let kind = node.kind;
        let is_async = matches!(kind, AsyncFunctionDef | AsyncFor | AsyncWith);
        Ok(match (kind, node.fields) {
            (FunctionDef | AsyncFunctionDef, &[name, parameters, body, decorators, returns, _, generics]) => of!(
                StmtFunctionDef; is_async, decorator_list: self.decorators(decorators, node)?, name: self.bound_name(name)?,
                type_params: self.type_parameters(generics)?, parameters: self.parameters(parameters)?,
                returns: self.optional(returns)?, body: self.body(body, kind)?
            ),
            (ClassDef, &[name, bases, keywords, body, decorators, generics]) => of!(
                StmtClassDef; decorator_list: self.decorators(decorators, node)?, name: self.bound_name(name)?,
                type_params: self.type_parameters(generics)?, arguments: Some(self.arguments(bases, keywords)?.into()),
                body: self.body(body, kind)?
            ),
            (Return, &[value]) => of!(StmtReturn; value: self.optional(value)?),
            (Delete, &[targets]) => {
                let deleted = |this: &mut Self, target| this.expression(target, ExprContext::Del);
                of!(StmtDelete; targets: self.all(nonempty(targets, "targets", kind)?, deleted)?)
            }
            (Assign, &[targets, value, _]) => of!(
                StmtAssign; targets: self.all(nonempty(targets, "targets", kind)?, Self::target)?, value: self.boxed(value)?
            ),
            (TypeAlias, &[name, ..]) if name.kind() != Some(Name) => {
                return refusal(ErrorKind::BadNode, "TypeAlias with non-Name name");
            }
            (TypeAlias, &[name, generics, value]) => of!(
                StmtTypeAlias; name: self.target(name)?.into(), type_params: self.type_parameters(generics)?,
                value: self.boxed(value)?
            ),
            (AugAssign, &[target, op, value]) => {
                of!(StmtAugAssign; target: self.single_target(target, kind)?, op: operator(op), value: self.boxed(value)?)
            }
            (AnnAssign, &[target, _, _, simple]) if number(simple) != 0 && target.kind() != Some(Name) => {
                return refusal(ErrorKind::BadNode, "AnnAssign with simple non-Name target");
            }
            (AnnAssign, &[target, annotation, value, simple]) => of!(
                StmtAnnAssign; target: self.single_target(target, kind)?, annotation: self.boxed(annotation)?,
                value: self.optional(value)?, simple: number(simple) != 0
            ),
            (For | AsyncFor, &[target, iterable, body, orelse, _]) => of!(
                StmtFor; is_async, target: self.target(target)?.into(), iter: self.boxed(iterable)?,
                body: self.body(body, kind)?, orelse: self.statements(orelse.items())?
            ),
            (While, &[test, body, orelse]) => of!(
                StmtWhile; test: self.boxed(test)?, body: self.body(body, kind)?, orelse: self.statements(orelse.items())?
            ),
            (If, &[test, body, orelse]) => of!(
                StmtIf; test: self.boxed(test)?, body: self.body(body, kind)?, elif_else_clauses: self.alternatives(orelse)?
            ),
            (With | AsyncWith, &[items, body, _]) => of!(
                StmtWith; is_async, items: self.all(nonempty(items, "items", kind)?, Self::with_item)?,
                body: self.body(body, kind)?
            ),
            (Match, &[subject, cases]) => of!(
                StmtMatch; subject: self.boxed(subject)?, cases: self.all(nonempty(cases, "cases", kind)?, Self::case)?
            ),
            (Raise, &[exception, cause]) => {
                require(cause.is_none() || !exception.is_none(), "Raise with cause but no exception")?;
                of!(StmtRaise; exc: self.optional(exception)?, cause: self.optional(cause)?)
            }
            (Try | TryStar, &[body, handlers, orelse, last]) => {
                let (body, name) = (self.body(body, kind)?, kind.name());
                match (handlers.items(), orelse.items(), last.items()) {
                    ([], _, []) => return invalid(format!("{name} has neither except handlers nor finalbody")),
                    ([], [_, ..], _) => return invalid(format!("{name} has orelse but no except handlers")),
                    (handlers, orelse, last) => of!(
                        StmtTry; body, handlers: self.all(handlers, Self::handler)?,
                        orelse: self.statements(orelse)?, finalbody: self.statements(last)?, is_star: kind == TryStar
                    ),
                }
            }
            (Assert, &[test, message]) => of!(StmtAssert; test: self.boxed(test)?, msg: self.optional(message)?),
            (Import, &[names]) => of!(StmtImport; names: self.aliases(names, kind)?, is_lazy: false),
            (ImportFrom, &[module, names, level]) => {
                let Ok(level) = number(level).try_into() else { return invalid("Negative ImportFrom level") };
                of!(StmtImportFrom; module: self.optional_name(module)?, names: self.aliases(names, kind)?, level, is_lazy: false)
            }
            (Global, &[names]) => of!(StmtGlobal; names: self.all(nonempty(names, "names", kind)?, Self::name)?),
            (Nonlocal, &[names]) => of!(StmtNonlocal; names: self.all(nonempty(names, "names", kind)?, Self::name)?),
            (Expr, &[value]) => of!(StmtExpr; value: self.boxed(value)?),
            (Break, _) => of!(StmtBreak;),
            (Continue, _) => of!(StmtContinue;),
            _ => of!(StmtPass;),
        })
    }

    fn single_target(&mut self, item: Item<'a>, owner: Kind) -> Imported<Box<ast::Expr>> {
        match self.target(item)? {
            target @ (ast::Expr::Name(_) | ast::Expr::Attribute(_) | ast::Expr::Subscript(_)) => Ok(target.into()),
            _ => invalid(format!("the target of {} must be a Name, an Attribute or a Subscript", owner.name())),
        }
    }

    /// The point after the last decorator is where the definition itself starts.
    fn decorators(&mut self, list: Item<'a>, definition: &Node) -> Imported<ast::DecoratorList> {
        let decorators = self.values(list)?.into_iter();
        self.start(definition);
        Ok(decorators
            .map(|expression| (expression.range(), expression))
            .map(|(range, expression)| make!(Decorator, range; expression))
            .collect())
    }

    /// An `If` that is alone in an `orelse` is an `elif`.
    fn alternatives(&mut self, mut orelse: Item<'a>) -> Imported<Vec<ast::ElifElseClause>> {
        let mut clauses = Vec::new();
        while let [Item::Node(node @ Node { kind: Kind::If, fields: [test, body, rest], .. })] = orelse.items() {
            let (start, test, body) = (self.start(node), Some(self.value(*test)?), self.body(*body, Kind::If)?);
            clauses.push(make!(ElifElseClause, self.end(node, start); test, body));
            orelse = *rest;
        }
        if !orelse.items().is_empty() {
            clauses.push(make!(ElifElseClause, self.here(); test: None, body: self.statements(orelse.items())?));
        }
        Ok(clauses)
    }

    fn with_item(&mut self, item: Item<'a>) -> Imported<ast::WithItem> {
        self.descend(item, "withitem", |this, node, _| {
            let (context_expr, target) = (this.value(node.fields[0])?, node.fields[1]);
            let optional_vars = (!target.is_none()).then(|| this.target(target).map(Box::new)).transpose()?;
            let range = context_expr.range().cover(this.here());
            Ok(make!(WithItem, range; context_expr, optional_vars))
        })
    }

    fn handler(&mut self, item: Item<'a>) -> Imported<ast::ExceptHandler> {
        self.descend(item, "except handler", |this, node, start| {
            let (type_, name) = (this.optional(node.fields[0])?, this.optional_bound_name(node.fields[1])?);
            let body = this.body(node.fields[2], node.kind)?;

            Ok(make!(ExceptHandlerExceptHandler, this.end(node, start); type_, name, body).into())
        })
    }

    fn aliases(&mut self, list: Item<'a>, owner: Kind) -> Imported<Vec<ast::Alias>> {
        self.all(nonempty(list, "names", owner)?, |this, item| {
            let Item::Node(node) = item else { return invalid("None disallowed in alias list") };
            let (start, name, asname) =
                (this.start(node), this.bound_name(node.fields[0])?, this.optional_bound_name(node.fields[1])?);
            Ok(make!(Alias, this.end(node, start); name, asname))
        })
    }

    fn type_parameters(&mut self, list: Item<'a>) -> Imported<Option<Box<ast::TypeParams>>> {
        let type_params: Vec<_> = self.all(list.items(), |this, item| {
            this.descend(item, "type parameter", |this, node, start| {
                let name = ast::Identifier::new(variable(node.fields[0])?, this.here());
                let bound = if node.kind == Kind::TypeVar { this.optional(node.fields[1])? } else { None };
                let (default, range) = (this.optional(node.fields[node.fields.len() - 1])?, this.end(node, start));
                Ok(match node.kind {
                    Kind::TypeVar => make!(TypeParamTypeVar, range; name, bound, default).into(),
                    Kind::ParamSpec => make!(TypeParamParamSpec, range; name, default).into(),
                    _ => ast::TypeParam::from(make!(TypeParamTypeVarTuple, range; name, default)),
                })
            })
        })?;
        let range = type_params.first().map(|first| first.range().cover(self.here()));
        Ok(range.map(|range| make!(TypeParams, range; type_params).into()))
    }
}
