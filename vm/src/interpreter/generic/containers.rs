//! Subscripts, displays and formatted strings.

use super::{Cx, Flow, Then, bad_bytecode, enter_special, expect};
use crate::interpreter::frame::Register;
use crate::prelude::*;
use crate::types::{Set, Slice};
use pyvm_opcodes::Conversion;

#[inline(always)]
pub fn load_item(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    enter_special(cx, thread, Special::GetItem, &cx.b, [&cx.c], Then::Store).unwrap_or_else(
        #[inline(always)]
        || Ok(cx.store(ops::get_item(thread, &cx.b, &cx.c)?)),
    )
}

#[inline(always)]
pub fn store_item(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let entered = enter_special(cx, thread, Special::SetItem, &cx.b, [&cx.c, &cx.a], Then::Discard);
    entered.unwrap_or_else(
        #[inline(always)]
        || ops::set_item(thread, &cx.b, &cx.c, &cx.a).map(|()| cx.done()),
    )
}

#[inline(always)]
pub fn delete_item(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    ops::del_item(thread, &cx.b, &cx.c).map(|()| cx.done())
}

#[inline(always)]
pub fn build_slice(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let slice = thread.make(Slice { start: cx.b.own(), stop: cx.c.own(), step: Value::default() });
    Ok(cx.store(slice))
}

#[inline(always)]
fn take_run(cx: Cx) -> impl ExactSizeIterator<Item = Value> {
    cx.b.registers(cx.c.index).iter().map(Register::take)
}

#[inline(always)]
pub fn build_tuple(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(Tuple::collect(thread, take_run(cx))))
}

#[inline(always)]
pub fn build_list(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    Ok(cx.store(List::new(thread, take_run(cx).collect())))
}

#[inline(always)]
pub fn build_set(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let set = Set::new(thread);
    take_run(cx).try_for_each(|item| set.add(thread, item))?;
    Ok(cx.store(set))
}

#[inline(always)]
pub fn build_dict(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (dict, mut values) = (Dict::with_capacity(thread, cx.c.index / 2), take_run(cx));
    while let (Some(key), Some(value)) = (values.next(), values.next()) {
        dict.set(thread, key, value)?;
    }
    Ok(cx.store(dict))
}

#[inline(always)]
pub fn build_string(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let joined =
        Str::concat(thread, cx.b.values(cx.c.index).iter().filter_map(Value::downcast::<Str>).map(|part| &**part))?;
    Ok(cx.store_after_run(cx.c.index, joined))
}

#[inline(always)]
pub fn format_value(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let converted = match Conversion::from_x(cx.x()).ok_or_else(|| bad_bytecode(thread))? {
        Conversion::None => None,
        Conversion::Str => Some(ops::str(thread, &cx.b)?),
        Conversion::Repr => Some(ops::repr(thread, &cx.b)?),
        Conversion::Ascii => Some(ops::ascii(thread, &cx.b)?),
    };
    let spec = expect::<Str>(thread, &cx.c)?;
    Ok(cx.store(ops::format(thread, converted.as_ref().map_or(&cx.b, Obj::as_value), spec)?))
}

#[inline(always)]
pub fn append_to_list(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let item = cx.b.own();
    expect::<List>(thread, &cx.a)?.push(thread, item);
    Ok(cx.done())
}

#[inline(always)]
pub fn extend_list(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    if !ops::is_iterable(thread, &cx.b) {
        bail!(thread, TypeError, "Value after * must be an iterable, not {}", cx.b.class());
    }
    expect::<List>(thread, &cx.a)?.extend_from(thread, &cx.b).map(|()| cx.done())
}

#[inline(always)]
pub fn add_to_set(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    // A module can rebind the set that records its annotations.
    if !cx.a.class().is::<Set>() {
        bail!(thread, TypeError, "'{}' object is not a set", cx.a.class());
    }
    let item = cx.b.own();
    expect::<Set>(thread, &cx.a)?.add(thread, item).map(|()| cx.done())
}

#[inline(always)]
pub fn update_set(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    expect::<Set>(thread, &cx.a)?.update(thread, &cx.b).map(|()| cx.done())
}

#[inline(always)]
pub fn add_to_dict(mut cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (key, value) = (cx.b.own(), cx.c.own());
    expect::<Dict>(thread, &cx.a)?.set(thread, key, value).map(|()| cx.done())
}

#[inline(always)]
pub fn update_dict(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let merged = expect::<Dict>(thread, &cx.a)?.merge(thread, &cx.b).catch::<exc::AttributeError>(thread)?;
    merged.map(|()| cx.done()).ok_or_else(|| raise!(thread, TypeError, "'{}' object is not a mapping", cx.b.class()))
}
