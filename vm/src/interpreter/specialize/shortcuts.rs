//! Teaching a class the [shortcut](crate::class::shortcuts) to the attribute or method that a site asks for.

use super::attributes::{Entry, Plan};
use super::{Cx, Op};
use crate::class::instance::Attributes;
use crate::class::shortcuts::{METHODS, Method, Use};
use crate::prelude::*;
use crate::value::{Header, Word};
use pyvm_opcodes::Opcode;
use std::mem::offset_of;

pub fn is_taken_by(op: Op) -> bool {
    matches!(op, Op::LOAD_ATTR_FIELD | Op::STORE_ATTR_INSTANCE | Op::STORE_ATTR_SLOT | Op::LOAD_METHOD_INSTANCE)
}

/// The word of every instance of its class where `object` has the entry's attribute.
fn field(object: &Value, entry: Entry, opcode: Opcode) -> Option<(Op, Use, usize)> {
    let (offset, key) = (usize::from(entry.offset), usize::from(entry.key));
    let inline = offset + size_of::<Attributes>() + key * size_of::<Word>();
    let has_place = || entry.value_version == 0 && offset != 0 && object.class().always_has_room_for(entry.key);
    let is_set = || object.attributes()?.inline().get(key).filter(|slot| slot.is_some());
    let (op, purpose, offset) = match (opcode, entry.plan) {
        (Opcode::LOAD_ATTR, Plan::Slot) => (Op::LOAD_ATTR_FIELD, Use::Load, offset),
        (Opcode::STORE_ATTR, Plan::Slot) => (Op::STORE_ATTR_SLOT, Use::StoreInSlot, offset),
        (Opcode::LOAD_ATTR, Plan::Value) if has_place() && is_set().is_some() => {
            (Op::LOAD_ATTR_FIELD, Use::Load, inline)
        }
        (Opcode::STORE_ATTR, Plan::Value) if has_place() && offset == size_of::<Header>() => {
            (Op::STORE_ATTR_INSTANCE, Use::StoreInline, inline)
        }
        _ => return None,
    };
    Some((op, purpose, offset / size_of::<Word>()))
}

/// The instruction that goes by a shortcut, if the object can have one that agrees with those the site uses already.
pub fn take(cx: Cx, thread: &Thread, entry: Entry, opcode: Opcode) -> Option<Op> {
    let has_dict = cx.b.attributes().is_some_and(|attributes| attributes.dict().is_some());
    if cx.b.downcast::<Type>().is_some() || has_dict && entry.plan != Plan::Slot {
        return None;
    }
    let in_use = is_taken_by(cx.slot().op.get()).then(|| (cx.slot().op.get(), usize::from(cx.x())));
    let (op, id, place) = if opcode == Opcode::LOAD_METHOD {
        let callable = entry
            .value()
            .filter(|value| entry.plan == Plan::Method && entry.key == u8::MAX && value.word().is_pointer())?
            .word();
        let (methods, id) = (&cx.b.class().own_shortcuts(thread)?.methods, thread.shortcut_id(cx.name(), Use::Load)?);
        let is_free = |&place: &usize| [0, id].contains(&methods[place].get().id);
        let place = match in_use {
            Some((_, place)) => Some(place).filter(is_free),
            None => (0..METHODS).map(|step| (id as usize + step) % METHODS).find(is_free),
        }?;
        // The low half of a dict's address is never zero, since a page starts with its header.
        let dict_offset = if entry.offset == 0 { offset_of!(Header, scratch) as u32 } else { entry.offset.into() };
        methods[place].set(Method { id, dict_offset, callable });
        (Op::LOAD_METHOD_INSTANCE, id, place)
    } else {
        let (op, purpose, word) =
            field(&cx.b, entry, opcode).filter(|&(op, _, word)| in_use.is_none_or(|used| used == (op, word)))?;
        let shortcuts = cx.b.class().own_shortcuts(thread)?;
        let id = thread.shortcut_id(cx.name(), purpose)?;
        if purpose == Use::Load { &shortcuts.loads } else { &shortcuts.stores }.get(word)?.set(id);
        (op, id, word)
    };
    cx.slot().version.set(id);
    cx.slot().x.set(place as u8);
    Some(op)
}
