//! Operations between sets. Which operand is walked decides the order of the result, and is as in CPython.

use super::{Keys, ROLE, Set};
use crate::prelude::*;

impl Set {
    /// The keys that `other` has too, or those that it lacks, unless only comparing them can tell.
    #[inline]
    fn filtered(&self, thread: &Thread, other: &Set, keeps_shared: bool) -> PyResult<Option<super::table::Table>> {
        self.check_copy(thread)?;
        Ok(self.table.get(thread).plainly_filtered(other.table.get(thread), keeps_shared))
    }

    /// The common elements, as an instance of `class`.
    pub fn intersect(&self, thread: &mut Thread, class: &Type, other: &Value) -> PyResult<Obj<Set>> {
        let (container, mut keys) = match other.downcast::<Set>() {
            Some(set) if std::ptr::eq(self, &**set) => return Set::collect(thread, class, other),
            Some(set) if set.len(thread) > self.len(thread) => (&**set, Keys::Set(self, 0)),
            _ => (self, Keys::of(thread, other, ROLE)?),
        };
        if let Keys::Set(walked, _) = keys
            && let Some(table) = walked.filtered(thread, container, true)?
        {
            return Ok(Set::with_table(thread, class, table));
        }
        let result = thread.make_as(class, Set::default());
        while let Some((hash, key)) = keys.next(thread)? {
            if container.contains_hashed(thread, &key, hash)? {
                result.add_hashed(thread, key, hash)?;
                if result.len(thread) >= container.len(thread) {
                    break;
                }
            }
        }
        Ok(result)
    }

    /// The elements of `this` that are not in `other`, as an instance of `class`.
    pub(super) fn subtract(this: &Obj<Set>, thread: &mut Thread, class: &Type, other: &Value) -> PyResult<Obj<Set>> {
        let (set, dict) = (other.downcast::<Set>(), other.exact::<Dict>());
        let other_len = set.map(|set| set.len(thread)).or_else(|| dict.map(|dict| dict.len(thread)));
        if other_len.is_none_or(|len| this.len(thread) / 4 > len) {
            let result = Set::collect(thread, class, this.as_value())?;
            return result.remove_all(thread, other).map(|()| result);
        }
        if let Some(set) = set
            && let Some(table) = this.filtered(thread, set, false)?
        {
            return Ok(Set::with_table(thread, class, table));
        }
        let (result, mut position) = (thread.make_as(class, Set::default()), 0);
        while let Some((hash, key)) = this.next_hashed(thread, &mut position) {
            let is_shared = match (set, dict) {
                (Some(set), _) => set.contains_hashed(thread, &key, hash)?,
                (_, Some(dict)) => dict.find(thread, &key, hash)?.is_some(),
                _ => false,
            };
            if !is_shared {
                result.add_hashed(thread, key, hash)?;
            }
        }
        Ok(result)
    }

    /// Removes the items of `iterable`.
    pub fn remove_all(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        let doomed = match iterable.downcast::<Set>() {
            Some(other) if std::ptr::eq(self, &**other) => {
                self.table.edit(thread).clear();
                return Ok(());
            }
            Some(other) if other.len(thread) / 8 > self.len(thread) => {
                self.intersect(thread, Set::class(), iterable)?.into()
            }
            _ => iterable.clone(),
        };
        let mut keys = Keys::of(thread, &doomed, ROLE)?;
        while let Some((hash, key)) = keys.next(thread)? {
            self.discard_hashed(thread, &key, hash)?;
        }
        self.table.edit(thread).tidy();
        Ok(())
    }

    /// Removes the items of `iterable` that are here, and adds the others.
    pub fn toggle_all(&self, thread: &mut Thread, iterable: &Value) -> PyResult<()> {
        let distinct = match iterable.downcast::<Set>() {
            Some(other) if std::ptr::eq(self, &**other) => return self.remove_all(thread, iterable),
            None if !iterable.class().is::<Dict>() => Set::collect(thread, Set::class(), iterable)?.into(),
            _ => iterable.clone(),
        };
        let mut keys = Keys::of(thread, &distinct, ROLE)?;
        while let Some((hash, key)) = keys.next(thread)? {
            if !self.discard_hashed(thread, &key, hash)? {
                self.add_hashed(thread, key, hash)?;
            }
        }
        Ok(())
    }

    /// Keeps only the items that are in each of `others`.
    pub(super) fn keep_common(&self, thread: &mut Thread, others: &[Value]) -> PyResult<()> {
        let mut common: Option<Obj<Set>> = None;
        for other in others {
            common = Some(common.as_deref().unwrap_or(self).intersect(thread, Set::class(), other)?);
        }
        if let Some(common) = common {
            *self.table.edit(thread) = std::mem::take(common.table.edit(thread));
        }
        Ok(())
    }

    /// Whether `key in self` gives `expected` for each of `keys`.
    pub(super) fn holds_each(&self, thread: &mut Thread, mut keys: Keys, expected: bool) -> PyResult<bool> {
        while let Some((hash, key)) = keys.next(thread)? {
            if self.contains_hashed(thread, &key, hash)? != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(always)]
    pub(super) fn is_subset(&self, thread: &mut Thread, other: &Set) -> PyResult<bool> {
        if self.len(thread) > other.len(thread) {
            return Ok(false);
        }
        let plainly = self.table.get(thread).is_plainly_within(other.table.get(thread));
        plainly.map_or_else(|| other.holds_each(thread, Keys::Set(self, 0), true), Ok)
    }

    #[inline(always)]
    pub(super) fn compare(thread: &mut Thread, op: CompareOp, this: &Set, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Set>() else { return Ok(Value::not_implemented().clone()) };
        let lengths = this.len(thread).cmp(&other.len(thread));
        Ok(Value::from_bool(match op {
            CompareOp::Ne => lengths.is_ne() || !this.is_subset(thread, other)?,
            CompareOp::Gt | CompareOp::Ge => ops::holds(op, lengths) && other.is_subset(thread, this)?,
            _ => ops::holds(op, lengths) && this.is_subset(thread, other)?,
        }))
    }
}
