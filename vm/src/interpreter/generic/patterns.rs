//! The tests of a `match` statement.

use super::{Cx, Flow};
use crate::class::TypeFlags;
use crate::prelude::*;
use crate::types::Set;

#[inline(always)]
pub fn jump_if_sequence(cx: Cx, _: &mut Thread) -> PyResult<Flow> {
    Ok(cx.branch(cx.a.class().has(TypeFlags::SEQUENCE) != cx.is_negated()))
}

#[inline(always)]
pub fn jump_if_mapping(cx: Cx, _: &mut Thread) -> PyResult<Flow> {
    Ok(cx.branch(cx.a.class().has(TypeFlags::MAPPING) != cx.is_negated()))
}

type Row = smallvec::SmallVec<[Value; 8]>;

fn are_plainly_distinct(keys: &[Value]) -> bool {
    let is_new = |(index, key): (usize, &Value)| {
        keys[..index].iter().all(|earlier| ops::plain_equal(earlier, key) == Some(false))
    };
    keys.len() <= 8 && keys.iter().all(|key| ops::known_hash(key).is_some()) && keys.iter().enumerate().all(is_new)
}

/// The values of `subject` at `keys`, if it has them all.
pub fn match_keys(thread: &mut Thread, subject: &Value, keys: &Tuple) -> PyResult<Option<Obj<Tuple>>> {
    let mut values = Row::new();
    if let Some(dict) = subject.exact::<Dict>().filter(|_| are_plainly_distinct(keys)) {
        for key in keys.iter() {
            let Some(value) = dict.get(thread, key)? else { return Ok(None) };
            values.push(value);
        }
        return Ok(Some(Tuple::collect(thread, values.drain(..))));
    }
    let (seen, absent) = (Set::new(thread), Value::from(thread.make(Object)));
    for key in keys.iter() {
        if seen.contains(thread, key)? {
            let key = ops::repr(thread, key)?;
            bail!(thread, ValueError, "mapping pattern checks duplicate key ({key})");
        }
        seen.add(thread, key.clone())?;
        match ops::call_method(thread, subject, name!(thread, "get"), [key, &absent])? {
            value if value.is(&absent) => return Ok(None),
            value => values.push(value),
        }
    }
    Ok(Some(Tuple::collect(thread, values.drain(..))))
}

/// The attributes of `subject` that a class pattern looks at, if it is an instance and has them all.
pub fn match_class(
    thread: &mut Thread,
    subject: &Value,
    class: &Value,
    positional: usize,
    keywords: &Tuple,
) -> PyResult<Option<Obj<Tuple>>> {
    let Some(pattern) = class.downcast::<Type>().map(|class| &**class) else {
        bail!(thread, TypeError, "called match pattern must be a class")
    };
    if !ops::is_instance(thread, subject, class)? {
        return Ok(None);
    }
    let declared =
        if positional == 0 { None } else { ops::lookup_attr(thread, class, name!(thread, "__match_args__"))? };
    let matches_self = positional > 0 && declared.is_none() && pattern.has(TypeFlags::MATCHES_SELF);
    let declared = match &declared {
        Some(names) => names
            .exact::<Tuple>()
            .ok_or_else(|| {
                raise!(thread, TypeError, "{pattern}.__match_args__ must be a tuple (got {})", names.class())
            })?
            .items(),
        None => &[],
    };
    let allowed = declared.len() + usize::from(matches_self);
    if positional > allowed {
        bail!(
            thread,
            TypeError,
            "{pattern}() accepts {allowed} positional sub-pattern{} ({positional} given)",
            if allowed == 1 { "" } else { "s" }
        );
    }
    let mut values = Row::new();
    if matches_self {
        values.push(subject.clone());
    }
    let names = declared.iter().take(positional).chain(keywords.iter());
    for (index, name) in names.clone().enumerate() {
        let Some(name) = name.exact::<Str>() else {
            bail!(thread, TypeError, "__match_args__ elements must be strings (got {})", name.class())
        };
        if names.clone().take(index).any(|earlier| ops::plain_equal(earlier, name.as_value()) == Some(true)) {
            bail!(thread, TypeError, "{pattern}() got multiple sub-patterns for attribute '{name}'");
        }
        let Some(value) = ops::lookup_attr(thread, subject, name)? else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Tuple::collect(thread, values.drain(..))))
}
