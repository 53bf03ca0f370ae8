//! Attributes and methods. A site that meets one class keeps what it knows in its slot, and any other in a table.

use super::{Cx, Flow, Then, cached, calls, require, unchanged};
use crate::class::{Attributes, instance::Slot};
use crate::interpreter::context::Operand;
use crate::interpreter::frame::Register;
use crate::interpreter::specialize::attributes::{Entry, Plan, Table};
use crate::prelude::*;
use crate::types::{Function, Super};
use crate::value::Header;
use std::ops::ControlFlow::Break;

/// # Safety
/// The object's class, whose version has been checked, puts a `T` at this offset.
#[inline(always)]
unsafe fn part<'a, T>(object: &Value, offset: usize) -> &'a T {
    // SAFETY: as the caller promises.
    unsafe { &*object.word().address().byte_add(offset).cast() }
}

/// The attributes of an instance of the cached class, which has neither a payload nor slots before them.
#[inline(always)]
fn plain_attributes<'a>(cx: Cx) -> Option<&'a Attributes> {
    unchanged(cx, cx.b.header()?.class())?;
    // SAFETY: the specializer chooses these instructions only for such a class.
    Some(unsafe { part(&cx.b, size_of::<Header>()) })
}

#[inline(always)]
fn cached_slot<'a>(cx: Cx) -> Option<&'a Slot> {
    unchanged(cx, cx.b.header()?.class())?;
    // SAFETY: the cache holds the slot's offset.
    Some(unsafe { part(&cx.b, cx.slot().cache.get() as usize) })
}

#[inline(always)]
pub fn load_inline(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(plain_attributes(cx)?.inline().get(cx.slot().cache.get() as usize)?.get()?))
}

#[inline(always)]
pub fn load_slot(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(cached_slot(cx)?.get()?))
}

#[inline(always)]
pub fn load_from_class(cx: Cx, _: &mut Thread) -> Option<Flow> {
    unchanged(cx, cx.b.exact::<Type>()?)?;
    Some(cx.store(cached(cx).clone()))
}

#[inline(always)]
pub fn load_from_module(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.b.exact::<Module>()?.dict.table.get(thread).version.get() == cx.slot().version.get())?;
    // SAFETY: the cache holds the address of the value, which stays good for as long as the version does.
    Some(cx.store(unsafe { &*std::ptr::with_exposed_provenance::<Value>(cx.slot().cache.get() as usize) }.clone()))
}

#[inline(always)]
fn store_at_key(mut cx: Cx, attributes: &Attributes, key: usize) -> Option<Flow> {
    let old = attributes.inline().get(key)?.replace(Some(cx.a.own()));
    if old.is_none() {
        attributes.note_added(key as u8);
    }
    Some(cx.done_with(old))
}

#[inline(always)]
pub fn store_inline(cx: Cx, _: &mut Thread) -> Option<Flow> {
    store_at_key(cx, plain_attributes(cx)?, cx.slot().cache.get() as usize)
}

#[inline(always)]
pub fn store_slot(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    let old = cached_slot(cx)?.replace(Some(cx.a.own()));
    Some(cx.done_with(old))
}

#[inline(always)]
fn bind_cached(mut cx: Cx, method: &Value) -> Flow {
    let receiver = cx.b.own();
    cx.store_method(method.clone(), Some(receiver))
}

#[inline(always)]
pub fn load_method_without_dict(cx: Cx, _: &mut Thread) -> Option<Flow> {
    unchanged(cx, cx.b.class()).map(|()| bind_cached(cx, cached(cx)))
}

/// The class's version says that the name is not among its instances' keys.
#[inline(always)]
pub fn load_method_of_instance(cx: Cx, _: &mut Thread) -> Option<Flow> {
    require(!plain_attributes(cx)?.dict().is_some()).map(|()| bind_cached(cx, cached(cx)))
}

#[inline(always)]
fn table<'a>(cx: Cx) -> &'a Table {
    // SAFETY: the cache holds the address of the site's table, which the routine owns.
    unsafe { &*std::ptr::with_exposed_provenance(cx.slot().cache.get() as usize) }
}

/// The site's entry for a plain instance, and that instance's attributes. The slot's version is their key.
#[inline(always)]
fn plain_entry<'a>(cx: Cx) -> Option<(&'a Entry, &'a Attributes)> {
    let entry = table(cx).find_plain(cx.b.header()?.class().version())?;
    // SAFETY: a plain entry is for a class that has neither a payload nor slots before its attributes.
    Some((entry, unsafe { part(&cx.b, size_of::<Header>()) }))
}

#[inline(always)]
pub fn load_polymorphic(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store(plain_entry(cx)?.1.inline().get(cx.slot().version.get() as usize)?.get()?))
}

#[inline(always)]
pub fn store_polymorphic(cx: Cx, _: &mut Thread) -> Option<Flow> {
    store_at_key(cx, plain_entry(cx)?.1, cx.slot().version.get() as usize)
}

#[inline(always)]
pub fn load_method_polymorphic(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (entry, attributes) = plain_entry(cx)?;
    require(!attributes.dict().is_some())?;
    Some(bind_cached(cx, entry.value()?))
}

/// What the site knows about `object`, which may itself be a class.
#[inline(always)]
fn entry_for<'a>(cx: Cx, object: &Value) -> Option<&'a Entry> {
    let class = object.class();
    let entry = table(cx).find(class.version()).or_else(|| {
        table(cx)
            .find(object.downcast::<Type>()?.version() | Table::OF_CLASS)
            .filter(|entry| entry.metaclass_version == class.version())
    })?;
    require(entry.value_version == 0 || entry.value()?.class().version() == entry.value_version).map(|()| entry)
}

/// Where the instance keeps its own attribute: `Some(None)` if it has none, and a miss if that is hard to tell.
#[inline(always)]
fn own_attribute<'a>(cx: Cx, thread: &'a Thread, object: Operand, entry: &Entry) -> Option<Option<&'a Register>> {
    if entry.offset == 0 {
        return Some(None);
    }
    // SAFETY: the entry has the offset of the attributes. A slot that is set, like a dict's value, is one owned word.
    unsafe {
        let attributes: &Attributes = part(&object, entry.offset.into());
        let Some(dict) = attributes.dict().peek() else {
            let slot = attributes.inline().get(usize::from(entry.key)).filter(|slot| slot.is_some());
            return Some(slot.map(|slot| &*std::ptr::from_ref(slot).cast()));
        };
        let name = cx.name();
        let found =
            dict.table.get(thread).probe(name.known_hash()?, |_, key, value| Break(name.is(key).then_some(value)));
        found.map_or(Some(None), |value| Some(Some(&*std::ptr::from_ref(value?).cast())))
    }
}

#[inline(always)]
fn function_of(entry: &Entry) -> Option<&Obj<Function>> {
    entry.value()?.exact()
}

#[inline(always)]
pub fn load_cached(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx, &cx.b)?;
    let value = if entry.plan == Plan::Value {
        match own_attribute(cx, thread, cx.b, entry)? {
            Some(own) => own.get()?,
            None => entry.value()?.clone(),
        }
    } else if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        unsafe { part::<Slot>(&cx.b, entry.offset.into()) }.get()?
    } else if entry.plan == Plan::Property {
        let frame = calls::push_borrowed(thread, function_of(entry)?, 1, Then::Store)?;
        frame.register(0).init(cx.b.own());
        return Some(cx.enter(thread, frame, Then::Store));
    } else {
        require(entry.plan == Plan::Class).map(|()| cx.b.class().to_value())?
    };
    Some(cx.store(value))
}

#[inline(always)]
pub fn load_method_cached(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx, &cx.b)?;
    if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        return Some(cx.store_method(unsafe { part::<Slot>(&cx.b, entry.offset.into()) }.get()?, None));
    }
    Some(match own_attribute(cx, thread, cx.b, entry)? {
        Some(own) => cx.store_method(own.get()?, None),
        None if entry.plan == Plan::Method => bind_cached(cx, entry.value()?),
        None if entry.plan == Plan::ClassMethod => {
            cx.store_method(entry.value()?.clone(), Some(cx.b.class().to_value()))
        }
        None => cx.store_method(entry.value()?.clone(), None),
    })
}

#[inline(always)]
pub fn store_cached(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx, &cx.b)?;
    let old = if entry.plan == Plan::Value {
        // SAFETY: an entry for a store has the offset of the attributes.
        let attributes: &Attributes = unsafe { part(&cx.b, entry.offset.into()) };
        if !attributes.dict().is_some() {
            return store_at_key(cx, attributes, entry.key.into());
        }
        Some(own_attribute(cx, thread, cx.b, entry)??.replace(cx.a.own()))
    } else if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        unsafe { part::<Slot>(&cx.b, entry.offset.into()) }.replace(Some(cx.a.own()))
    } else {
        let frame = calls::push_borrowed(thread, function_of(entry)?, 2, Then::Discard)?;
        frame.register(0).init(cx.b.own());
        frame.register(1).init(cx.a.own());
        return Some(cx.enter(thread, frame, Then::Discard));
    };
    Some(cx.done_with(old))
}

/// The entry is for the receiver's class, and also has the version of the class that the search starts after.
#[inline(always)]
pub fn load_super_method(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let [maker, after, receiver] = cx.b.values(3) else { return None };
    let entry = table(cx).find(receiver.header()?.class().version())?;
    require(
        maker.id() == Super::class().object().addr() as u64
            && after.downcast::<Type>()?.version() == entry.metaclass_version,
    )?;
    let method = entry.value()?.clone();
    let (after, receiver) = (cx.b.registers(3)[1].take().into_word(), cx.b.registers(3)[2].take());
    let Flow::Go(at, [_, second, third]) = cx.store_method(method, Some(receiver)) else { unreachable!() };
    Some(Flow::Go(at, [after, second, third]))
}
