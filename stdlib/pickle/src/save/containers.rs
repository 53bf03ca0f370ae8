//! Tuples, lists, dicts and sets, and the items that a reduction adds to an object.

use super::{Saver, noting};
use crate::opcode::*;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;

/// How many items are added to a container at once.
const BATCH: usize = 1000;

impl Saver<'_> {
    #[inline(always)]
    fn save_item(&mut self, thread: &mut Thread, item: &Value, owner: &Value, index: usize) -> PyResult<()> {
        let outcome = self.save(thread, item);
        noting(thread, outcome, owner, |_| Ok(format!("item {index}")))
    }

    #[inline(always)]
    fn save_entry(&mut self, thread: &mut Thread, key: &Value, value: &Value, owner: &Value) -> PyResult<()> {
        self.save(thread, key)?;
        let outcome = self.save(thread, value);
        noting(thread, outcome, owner, |thread| ops::repr(thread, key).map(|key| format!("item {key}")))
    }

    pub(super) fn save_tuple(&mut self, thread: &mut Thread, tuple: &Obj<Tuple>) -> PyResult<()> {
        if tuple.is_empty() {
            self.out.extend_from_slice(if self.protocol > 0 { &[EMPTY_TUPLE] } else { &[MARK, TUPLE] });
            return Ok(());
        }
        let short_form = [TUPLE1, TUPLE2, TUPLE3].get(tuple.len() - 1).copied().filter(|_| self.protocol >= 2);
        self.out.extend(short_form.is_none().then_some(MARK));
        for (index, item) in tuple.iter().enumerate() {
            self.save_item(thread, item, tuple.as_value(), index)?;
        }
        if self.number_of(thread, tuple.as_value()).is_none() {
            self.out.push(short_form.unwrap_or(TUPLE));
            self.remember(thread, tuple.as_value());
            return Ok(());
        }
        // It holds itself, so it has been made among its own items.
        match short_form {
            None if self.settings.is_binary => self.out.push(POP_MARK),
            _ => self.out.extend(std::iter::repeat_n(POP, tuple.len() + usize::from(short_form.is_none()))),
        }
        self.save_reference(thread, tuple.as_value());
        Ok(())
    }

    pub(super) fn save_list(&mut self, thread: &mut Thread, list: &Obj<List>) -> PyResult<()> {
        if self.settings.is_binary {
            self.out.push(EMPTY_LIST)
        } else {
            self.out.extend([MARK, LIST])
        }
        self.remember(thread, list.as_value());
        let is_batched = self.protocol > 0 && list.items(thread).len() > 1;
        let mut index = 0;
        while index < list.items(thread).len() {
            let end = index + if is_batched { BATCH } else { 1 };
            self.out.extend(is_batched.then_some(MARK));
            while index < end
                && let Some(item) = list.items(thread).get(index).cloned()
            {
                self.save_item(thread, &item, list.as_value(), index)?;
                index += 1;
            }
            self.out.push(if is_batched { APPENDS } else { APPEND });
        }
        Ok(())
    }

    pub(super) fn save_dict(&mut self, thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<()> {
        if self.settings.is_binary {
            self.out.push(EMPTY_DICT)
        } else {
            self.out.extend([MARK, DICT])
        }
        self.remember(thread, dict.as_value());
        let (length, mut position) = (dict.len(thread), 0);
        let batch = if self.protocol > 0 && length > 1 { BATCH } else { 1 };
        for _ in 0..length.div_ceil(batch) {
            self.out.extend((batch > 1).then_some(MARK));
            for _ in 0..batch {
                let Some((key, value)) = dict.next_item(thread, &mut position) else { break };
                self.save_entry(thread, &key, &value, dict.as_value())?;
            }
            self.out.push(if batch > 1 { SETITEMS } else { SETITEM });
            if dict.len(thread) != length {
                bail!(thread, RuntimeError, "dictionary changed size during iteration");
            }
        }
        Ok(())
    }

    /// A `set` or a `frozenset`.
    pub(super) fn save_set(&mut self, thread: &mut Thread, set: &Value) -> PyResult<()> {
        let members = ops::collect(thread, set)?;
        if self.protocol < 4 {
            return self.save_call(thread, &set.class().to_value(), &[thread.value(members)], set);
        }
        if !set.class().is::<Set>() {
            self.out.push(MARK);
            members.iter().try_for_each(|member| self.save_part(thread, member, set, "element"))?;
            let holds_itself = self.number_of(thread, set).is_some();
            self.out.push(if holds_itself { POP_MARK } else { FROZENSET });
            if !self.save_reference(thread, set) {
                self.remember(thread, set);
            }
            return Ok(());
        }
        self.out.push(EMPTY_SET);
        self.remember(thread, set);
        for batch in members.chunks(BATCH) {
            self.out.push(MARK);
            batch.iter().try_for_each(|member| self.save_part(thread, member, set, "element"))?;
            self.out.push(ADDITEMS);
            if ops::len(thread, set)? != members.len() {
                bail!(thread, RuntimeError, "set changed size during iteration");
            }
        }
        Ok(())
    }

    /// Appends what an iterator gives to `owner`, or if `are_pairs` sets it as keys and values.
    pub(super) fn save_additions(
        &mut self,
        thread: &mut Thread,
        iterator: &Value,
        owner: &Value,
        are_pairs: bool,
    ) -> PyResult<()> {
        let [one, several] = if are_pairs { [SETITEM, SETITEMS] } else { [APPEND, APPENDS] };
        let mut index = 0;
        let mut save = |this: &mut Self, thread: &mut Thread, item: Value| {
            index += 1;
            match item.downcast::<Tuple>().map(|pair| pair.items()) {
                _ if !are_pairs => this.save_item(thread, &item, owner, index - 1),
                Some([key, value]) => this.save_entry(thread, key, value, owner),
                _ => bail!(thread, TypeError, "dict items iterator must return 2-tuples"),
            }
        };
        while let Some(first) = ops::next(thread, iterator)? {
            let Some(second) = (if self.protocol > 0 { ops::next(thread, iterator)? } else { None }) else {
                save(self, thread, first)?;
                self.out.push(one);
                if self.protocol > 0 { break } else { continue }
            };
            self.out.push(MARK);
            save(self, thread, first)?;
            save(self, thread, second)?;
            let mut count = 2;
            while count < BATCH
                && let Some(item) = ops::next(thread, iterator)?
            {
                save(self, thread, item)?;
                count += 1;
            }
            self.out.push(several);
            if count < BATCH {
                break;
            }
        }
        Ok(())
    }
}
