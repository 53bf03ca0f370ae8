//! The cases of a `match` statement.

use super::{Imported, Importer, invalid, make, require, variable};
use crate::tree::{Item, Kind, Node, Value};
use ruff_python_ast::{self as ast, Expr, Pattern, Singleton};
use ruff_text_size::{Ranged, TextSize};

/// The number that a literal spells, with a minus sign if `may_negate`.
fn spelled_number(item: Item, may_negate: bool) -> Option<Value> {
    let value = match item.parts() {
        (Some(Kind::UnaryOp), [sign, operand]) if may_negate && sign.kind() == Some(Kind::USub) => operand.literal(),
        _ => item.literal(),
    };
    value.filter(|value| matches!(value, Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Complex(..)))
}

fn check_value(item: Item) -> Imported<()> {
    let is_allowed = match item.parts() {
        _ if spelled_number(item, true).is_some() => true,
        (Some(Kind::Constant), [Item::Constant(Value::Str(_) | Value::Bytes(_)), _]) => true,
        (Some(Kind::Constant), _) => return invalid("unexpected constant inside of a literal pattern"),
        (Some(Kind::BinOp), &[real, sign, imaginary]) => {
            matches!(sign.kind(), Some(Kind::Add | Kind::Sub))
                && spelled_number(real, true).is_some_and(|real| !matches!(real, Value::Complex(..)))
                && matches!(spelled_number(imaginary, false), Some(Value::Complex(..)))
        }
        (kind, _) => matches!(kind, Some(Kind::Attribute | Kind::JoinedStr | Kind::TemplateStr)),
    };
    require(is_allowed, "patterns may only match literals and attribute lookups")
}

impl<'a> Importer<'a> {
    pub fn case(&mut self, item: Item<'a>) -> Imported<ast::MatchCase> {
        self.descend(item, "case", |this, node, _| {
            let (pattern, guard) = (this.pattern(node.fields[0])?, this.optional(node.fields[1])?);
            let body = this.body(node.fields[2], node.kind)?;
            let range = pattern.range().cover(this.here());
            Ok(make!(MatchCase, range; pattern, guard, body))
        })
    }

    fn pattern(&mut self, item: Item<'a>) -> Imported<Pattern> {
        require(item.kind() != Some(Kind::MatchStar), "can't use MatchStar here")?;
        self.pattern_or_star(item)
    }

    fn pattern_or_star(&mut self, item: Item<'a>) -> Imported<Pattern> {
        self.descend(item, "pattern", Self::pattern_form)
    }

    fn capture(&mut self, item: Item<'a>) -> Imported<Option<ast::Identifier>> {
        require(item.is_none() || variable(item)? != "_", "can't capture name '_' in patterns")?;
        self.optional_name(item)
    }

    fn key(&mut self, item: Item<'a>) -> Imported<Expr> {
        let key = self.value(item)?;
        if !matches!(item.literal(), Some(Value::None | Value::Bool(_))) {
            check_value(item)?;
        }
        Ok(key)
    }

    fn pattern_form(&mut self, node: &'a Node<'a>, start: TextSize) -> Imported<Pattern> {
        use Kind::*;
        macro_rules! of {
            ($node:ident; $($fields:tt)*) => { make!($node, self.end(node, start); $($fields)*).into() };
        }
        Ok(match (node.kind, node.fields) {
            (MatchValue, &[item]) => {
                of!(PatternMatchValue; value: self.boxed(item).and_then(|value| check_value(item).map(|()| value))?)
            }
            (MatchSingleton, [Item::Constant(Value::None)]) => of!(PatternMatchSingleton; value: Singleton::None),
            (MatchSingleton, [Item::Constant(Value::Bool(truth))]) => {
                of!(PatternMatchSingleton; value: (*truth).into())
            }
            (MatchSequence, [items]) => {
                of!(PatternMatchSequence; patterns: self.all(items.items(), Self::pattern_or_star)?)
            }
            (MatchMapping, &[keys, patterns, rest]) => {
                let is_even = keys.items().len() == patterns.items().len();
                require(is_even, "MatchMapping doesn't have the same number of keys as patterns")?;
                of!(
                    PatternMatchMapping; rest: self.capture(rest)?, keys: self.all(keys.items(), Self::key)?,
                    patterns: self.all(patterns.items(), Self::pattern)?
                )
            }
            (MatchClass, &[class, positional, names, named]) => {
                let is_even = names.items().len() == named.items().len();
                require(is_even, "MatchClass doesn't have the same number of keyword attributes as patterns")?;
                let cls = self.boxed(class)?;
                let owners = std::iter::successors(Some(&*cls), |part| Some(&*part.as_attribute_expr()?.value));
                let is_dotted_name = owners.last().is_some_and(ast::Expr::is_name_expr);
                require(is_dotted_name, "MatchClass cls field can only contain Name or Attribute nodes.")?;
                let patterns = self.all(positional.items(), Self::pattern)?;
                let keywords = names.items().iter().zip(named.items()).map(|(&name, &pattern)| {
                    let (attr, pattern) = (ast::Identifier::new(variable(name)?, self.here()), self.pattern(pattern)?);
                    Ok(make!(PatternKeyword, self.here(); attr, pattern))
                });
                let keywords = keywords.collect::<Imported<_>>()?;
                of!(PatternMatchClass; cls, arguments: make!(PatternArguments, self.here(); patterns, keywords))
            }
            (MatchStar, &[name]) => of!(PatternMatchStar; name: self.capture(name)?),
            (MatchAs, &[inner, name]) => {
                require(
                    inner.is_none() || !name.is_none(),
                    "MatchAs must specify a target name if a pattern is given",
                )?;
                let pattern = (!inner.is_none()).then(|| self.pattern(inner).map(Box::new)).transpose()?;
                of!(PatternMatchAs; pattern, name: self.capture(name)?)
            }
            (MatchOr, [choices]) => {
                require(choices.items().len() >= 2, "MatchOr requires at least 2 patterns")?;
                of!(PatternMatchOr; patterns: self.all(choices.items(), Self::pattern)?)
            }
            _ => return invalid("MatchSingleton can only contain None, True and False"),
        })
    }
}
