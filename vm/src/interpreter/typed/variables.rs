//! Locals, cells and globals.
#![allow(unsafe_code)]

use super::{Cx, Flow, require};
use crate::interpreter::frame::Register;
use crate::prelude::*;
use crate::types::CellObject;
use crate::value::Word;

#[inline(always)]
pub fn copy(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    if !cx.c.is_taken() {
        return Some(cx.store_copy(&cx.c));
    }
    let value = cx.c.own();
    Some(cx.store(value))
}

#[inline(always)]
pub fn clear(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(Flow::Next(cx.at.next(), [cx.a.register().swap(Word::UNBOUND), Word::VACANT, Word::VACANT]))
}

#[inline(always)]
pub fn check_bound(cx: Cx, _: &mut Thread) -> Option<Flow> {
    require(!cx.a.register().is_unbound()).map(|()| cx.done())
}

#[inline(always)]
pub fn copy_free_variables(cx: Cx, _: &mut Thread) -> Option<Flow> {
    cx.at.frame.copy_closure(cx.at.frame.function(), cx.at.frame.locals().len())?;
    Some(cx.done())
}

#[inline(always)]
pub fn load_cell(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(super::contents(&cx.b.exact::<CellObject>()?.contents)?))
}

#[inline(always)]
pub fn store_cell(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    let old = cx.b.exact::<CellObject>()?.contents.replace(Some(cx.a.own()));
    Some(cx.done_with(old))
}

/// Where the global's value is kept, if the globals have the keys that they had.
#[inline(always)]
fn global<'a>(cx: Cx, thread: &Thread) -> Option<&'a Register> {
    require(cx.at.frame.function().globals.table.get(thread).version.get() == cx.slot().version.get())?;
    // SAFETY: the cache holds the address of the value, which stays good for as long as the version does.
    Some(unsafe { &*std::ptr::with_exposed_provenance(cx.slot().cache.get() as usize) })
}

#[inline(always)]
pub fn global_value<'a>(cx: Cx, thread: &Thread) -> Option<&'a Value> {
    Some(global(cx, thread)?.as_value())
}

#[inline(always)]
pub fn load_global(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(global_value(cx, thread)?))
}

#[inline(always)]
pub fn store_global(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let old = global(cx, thread)?.replace(cx.a.own());
    Some(cx.done_with(Some(old)))
}

/// The cache holds the version of the built-ins, and above that the position among their entries.
#[inline(always)]
pub fn load_builtin(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let (function, cache) = (cx.at.frame.function(), cx.slot().cache.get());
    let builtins = function.builtins.exact::<Dict>()?.table.get(thread);
    require(
        function.globals.table.get(thread).version.get() == cx.slot().version.get()
            && builtins.version.get() == cache as u32,
    )?;
    // SAFETY: the entries are as they were when the position was found.
    Some(cx.store_copy(&unsafe { builtins.entries().get_unchecked((cache >> 32) as usize) }.value))
}

/// An instruction for globals, as one for names, which are the same in a module's body.
#[inline(always)]
pub fn at_top_level(instruction: impl Fn(Cx, &mut Thread) -> Option<Flow>) -> impl Fn(Cx, &mut Thread) -> Option<Flow> {
    #[inline(always)]
    move |cx, thread| require(cx.at.frame.function().namespace.is_none()).and_then(|()| instruction(cx, thread))
}
