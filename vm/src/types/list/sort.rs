//! Sorting values. Where the keys, or the first items of tuple keys, are all ints, all floats or all strings, a
//! machine word ranks each key, and Python's comparison is needed only between keys of the same rank.

use super::merge::merge_sort;
use crate::prelude::*;
use std::cmp::Ordering;

const SIGN: u64 = 1 << 63;

/// A stable sort. After an error the items are as they were.
pub fn sort(thread: &mut Thread, items: &mut Vec<Value>, key: Option<&Value>, reverse: bool) -> PyResult<()> {
    thread.check_size(items.len(), size_of::<Value>())?;
    let order = match key {
        Some(key) => {
            let mut keys = Vec::with_capacity(items.len());
            for item in items.iter() {
                keys.push(ops::call(thread, key, [item])?);
            }
            let order = sorted_order(thread, &keys, reverse)?;
            // The keys' finalizers belong to the sort, during which the list must not change.
            drop(keys);
            thread.check_interrupts()?;
            order
        }
        None if items.len() < 2 => return Ok(()),
        None if items.iter().all(|item| item.as_small_int().is_some()) => {
            let flip = -i64::from(reverse);
            items.sort_by_key(|item| item.id() as i64 ^ flip);
            return Ok(());
        }
        None => sorted_order(thread, items, reverse)?,
    };
    *items = order.iter().map(|&(_, position)| std::mem::replace(&mut items[position], Value::from_i32(0))).collect();
    Ok(())
}

/// The rank and position of each key, in sorted order.
fn sorted_order(thread: &mut Thread, keys: &[Value], reverse: bool) -> PyResult<Vec<(u64, usize)>> {
    thread.check_size(keys.len(), size_of::<(u64, usize)>() + size_of::<Value>())?;
    let are_tuples = keys.iter().all(|key| key.exact::<Tuple>().is_some_and(|tuple| !tuple.is_empty()));
    let leaders = keys.iter().map(|key| key.exact::<Tuple>().filter(|_| are_tuples).map_or(key, |tuple| &tuple[0]));
    let mut order: Vec<_> = (0..keys.len()).map(|position| (0, position)).collect();
    let mut rank_by = |rank: fn(&Value) -> Option<u64>| {
        leaders.clone().zip(&mut order).all(|(leader, entry)| rank(leader).map(|rank| entry.0 = rank).is_some())
    };
    let are_numbers = rank_by(rank_int) || rank_by(rank_float);
    if !are_numbers && !rank_by(rank_string) {
        order.iter_mut().for_each(|entry| entry.0 = 0);
    }
    if reverse {
        order.reverse();
    }
    order.sort_by_key(|&(rank, _)| rank);
    if are_tuples || !are_numbers {
        let shared = shared_order(thread, keys);
        let mut less = |(_, lhs): (u64, usize), (_, rhs): (u64, usize)| {
            let (lhs, rhs) = (&keys[lhs], &keys[rhs]);
            let answer =
                shared.map(|less| Value::with_slice([lhs, rhs], |pair| less(thread, pair, None))).transpose()?;
            match answer.filter(|answer| !answer.is_not_implemented()) {
                Some(answer) => ops::is_true(thread, &answer),
                None => is_less(thread, lhs, rhs),
            }
        };
        for tied in order.chunk_by_mut(|lhs, rhs| lhs.0 == rhs.0).filter(|tied| tied.len() > 1) {
            merge_sort(tied, &mut less)?;
        }
    }
    if reverse {
        order.reverse();
    }
    Ok(order)
}

/// The `__lt__` of the one built-in class that all the keys have, unless [`is_less`] is quicker.
fn shared_order(thread: &Thread, keys: &[Value]) -> Option<crate::native::NativeFn> {
    let class = keys.first()?.class();
    let is_plain = class.is::<Str>() || class.is::<Tuple>() || class.is::<List>();
    ops::builtin_operator(thread, Special::Lt, class)
        .filter(|_| !is_plain && keys.iter().all(|key| key.class() == class))
}

/// `lhs < rhs`, with no method call for plain values, and tuples and lists of them.
#[inline]
pub fn is_less(thread: &mut Thread, lhs: &Value, rhs: &Value) -> PyResult<bool> {
    let of_lists = || plain_items_less(lhs.exact::<List>()?.items(thread), rhs.exact::<List>()?.items(thread));
    plain_less(lhs, rhs).or_else(of_lists).map_or_else(|| ops::compare_bool(thread, CompareOp::Lt, lhs, rhs), Ok)
}

/// `lhs < rhs`, if that can be told without running Python.
#[inline(always)]
pub fn plain_less(lhs: &Value, rhs: &Value) -> Option<bool> {
    let Some((lhs, rhs)) = lhs.exact::<Tuple>().zip(rhs.exact::<Tuple>()) else {
        return plain_order(lhs, rhs).map(Ordering::is_lt);
    };
    plain_items_less(lhs, rhs)
}

#[inline]
fn plain_items_less(lhs: &[Value], rhs: &[Value]) -> Option<bool> {
    for (lhs, rhs) in lhs.iter().zip(rhs.iter()).filter(|(lhs, rhs)| !lhs.is(rhs)) {
        let order = plain_order(lhs, rhs)?;
        if order.is_ne() {
            return Some(order.is_lt());
        }
    }
    Some(lhs.len() < rhs.len())
}

#[inline(always)]
fn plain_order(lhs: &Value, rhs: &Value) -> Option<Ordering> {
    if let (Some(lhs), Some(rhs)) = (lhs.as_bool(), rhs.as_bool()) {
        return Some(lhs.cmp(&rhs));
    }
    (lhs.word().small_int().zip(rhs.word().small_int()).map(|(lhs, rhs)| lhs.cmp(&rhs)))
        .or_else(|| lhs.word().float()?.partial_cmp(&rhs.word().float()?))
        .or_else(|| Some(lhs.exact::<Str>()?.text().cmp(&rhs.exact::<Str>()?.text())))
}

fn rank_int(key: &Value) -> Option<u64> {
    key.as_small_int().or_else(|| key.as_bool().map(i64::from)).map(|small| small as u64 ^ SIGN)
}

/// Also ranks the ints that a float holds exactly.
fn rank_float(key: &Value) -> Option<u64> {
    let float = match key.as_small_int() {
        Some(small) => crate::types::int::small::exact_float(small)?,
        None => key.as_float().filter(|float| !float.is_nan() && key.class().is::<Float>())?,
    };
    // Adding zero makes the two zeros one.
    let bits = (float + 0.0).to_bits();
    Some(if bits & SIGN == 0 { bits | SIGN } else { !bits })
}

/// The first eight characters. Nothing is told apart after one that does not fit a byte.
fn rank_string(key: &Value) -> Option<u64> {
    let mut prefix = [0; 8];
    for (position, code) in key.exact::<Str>()?.text().chars().take(8).enumerate() {
        if code >= 0xff {
            prefix[position..].fill(0xff);
            break;
        }
        prefix[position] = code as u8;
    }
    Some(u64::from_be_bytes(prefix))
}
