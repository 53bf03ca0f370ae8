//! The arguments of built-in constructors that take no keywords.

use crate::prelude::*;
use std::ops::RangeInclusive;

impl<'a> Args<'a> {
    /// The positional arguments of `C.__new__`. A subclass with its own `__init__` may be given keywords too.
    #[inline]
    pub fn for_new<C: Class>(
        &self,
        thread: &Thread,
        class: &Type,
        count: RangeInclusive<usize>,
    ) -> PyResult<&'a [Value]> {
        if self.names.is_none() && count.contains(&self.values.len()) {
            return Ok(self.values);
        }
        self.check_for_new(thread, C::class(), class, count)
    }

    fn check_for_new(
        &self,
        thread: &Thread,
        base: &Type,
        class: &Type,
        count: RangeInclusive<usize>,
    ) -> PyResult<&'a [Value]> {
        let name = base.name(thread);
        if self.names.is_some() && class.inherits(thread, Special::Init, base) {
            bail!(thread, TypeError, "{name}() takes no keyword arguments");
        }
        self.counted(thread, &name.to_string(), count)
    }

    /// The positional arguments of `function`, checked to be so many.
    #[inline]
    pub fn counted(&self, thread: &Thread, function: &str, count: RangeInclusive<usize>) -> PyResult<&'a [Value]> {
        let given = self.positional();
        if count.contains(&given.len()) { Ok(given) } else { Err(wrong_count(thread, function, count, given.len())) }
    }
}

#[cold]
fn wrong_count(thread: &Thread, function: &str, count: RangeInclusive<usize>, given: usize) -> Raised {
    let (bound, count) = match count.into_inner() {
        (least, most) if least == most => ("", most),
        (least, _) if given < least => ("at least ", least),
        (_, most) => ("at most ", most),
    };
    let plural = if count == 1 { "" } else { "s" };
    raise!(thread, TypeError, "{function} expected {bound}{count} argument{plural}, got {given}")
}
