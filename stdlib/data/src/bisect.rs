//! `_bisect`: binary search in sorted sequences.

use pyvm_vm::prelude::*;
use pyvm_vm::types::list::{is_less, plain_less};
use std::hint::select_unpredictable;

pub static MODULE: NativeModule = NativeModule {
    name: "_bisect",
    doc: "Binary search in sorted sequences.",
    functions: &[Functions::functions],
    ..NativeModule::EMPTY
};

struct Search<'a> {
    sequence: &'a Value,
    low: isize,
    high: Option<isize>,
    key: Option<&'a Value>,
    /// Whether to go past the items that are equal.
    rightmost: bool,
}

impl Search<'_> {
    fn key_of(&self, thread: &mut Thread, item: Value) -> PyResult {
        match self.key {
            Some(key) => ops::call(thread, key, [&item]),
            None => Ok(item),
        }
    }

    #[inline(always)]
    fn place_for(&self, thread: &mut Thread, wanted: &Value) -> PyResult<isize> {
        if self.low < 0 {
            bail!(thread, ValueError, "lo must be non-negative");
        }
        let mut low = self.low;
        let mut high = match self.high {
            None | Some(-1) => ops::len(thread, self.sequence)? as isize,
            Some(high) => high,
        };
        if let Some(list) = self.sequence.exact::<List>().filter(|_| self.key.is_none()) {
            let items = list.items(thread);
            while low < high
                && let middle = low.midpoint(high)
                && let Some(item) = items.get(middle as usize)
                && let Some(is_less) = if self.rightmost { plain_less(wanted, item) } else { plain_less(item, wanted) }
            {
                // Which way a search goes cannot be predicted.
                (low, high) = select_unpredictable(is_less != self.rightmost, (middle + 1, high), (low, middle));
            }
        }
        while low < high {
            let middle = low.midpoint(high);
            let item = match self.sequence.exact::<List>().and_then(|list| list.items(thread).get(middle as usize)) {
                Some(item) => item.clone(),
                None => ops::get_item(thread, self.sequence, &thread.value(middle))?,
            };
            let key = self.key_of(thread, item)?;
            let is_before =
                if self.rightmost { !is_less(thread, wanted, &key)? } else { is_less(thread, &key, wanted)? };
            if is_before { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    fn insert(&self, thread: &mut Thread, item: &Value) -> PyResult<()> {
        let key = self.key_of(thread, item.clone())?;
        let place = self.place_for(thread, &key).map(|place| thread.value(place))?;
        ops::call_method(thread, self.sequence, name!(thread, "insert"), [&place, item]).map(drop)
    }
}

struct Functions;

macro_rules! searches {
    ($($(#[doc = $doc:literal])+ $name:ident: $action:ident -> $result:ty, rightmost = $rightmost:literal;)+) => {
        #[functions("_bisect")]
        impl Functions {$(
            $(#[doc = $doc])+
            fn $name(
                thread: &mut Thread,
                #[named] a: &Value,
                x: &Value,
                #[default(0)] lo: isize,
                #[default(None)] hi: Option<isize>,
                #[keyword] #[default(None)] key: Option<&Value>,
            ) -> PyResult<$result> {
                Search { sequence: a, low: lo, high: hi, key, rightmost: $rightmost }.$action(thread, x)
            }
        )+}
    };
}

searches! {
    /// Where x belongs in the sorted a[lo:hi], before any items equal to it.
    bisect_left: place_for -> isize, rightmost = false;
    /// Where x belongs in the sorted a[lo:hi], after any items equal to it.
    bisect_right: place_for -> isize, rightmost = true;
    /// Insert x into the sorted a[lo:hi], before any items equal to it.
    insort_left: insert -> (), rightmost = false;
    /// Insert x into the sorted a[lo:hi], after any items equal to it.
    insort_right: insert -> (), rightmost = true;
}
