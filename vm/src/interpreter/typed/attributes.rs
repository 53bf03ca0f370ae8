//! Attributes and methods. The commonest go by the class's shortcuts. For the others, a site that meets one class
//! keeps what it knows in its slot, and any other in a table.
#![allow(unsafe_code)]

use super::{Cx, Flow, Then, cached, calls, contents, require, unchanged};
use crate::class::instance::{FIRST_INLINE_WORD, Slot};
use crate::class::{Attributes, Resolution, shortcuts::Shortcuts};
use crate::interpreter::dispatch::foreseen;
use crate::interpreter::flow::At;
use crate::interpreter::frame::Register;

use crate::interpreter::specialize::attributes::{Entry, Plan, Table};
use crate::native::host::HostField;
use crate::prelude::*;
use crate::types::{Function, Super};
use crate::value::{Header, Word};

/// # Safety
/// The object's class, whose version has been checked, puts a `T` at this offset.
#[inline(always)]
unsafe fn part<'a, T>(object: &Value, offset: usize) -> &'a T {
    // SAFETY: as the caller promises.
    unsafe { &*object.word().address().byte_add(offset).cast() }
}

/// The field that the site stands for, if the class has its identifier in `table`.
#[inline(always)]
fn field<'a>(cx: Cx, table: impl FnOnce(&Shortcuts) -> &[std::cell::Cell<u32>]) -> Option<&'a Slot> {
    let word = usize::from(cx.x());
    // SAFETY: the specializer found this place in the table. An identifier there says that the word is a field.
    unsafe {
        require(table(cx.b.header()?.class().shortcuts()).get_unchecked(word).get() == cx.slot().version.get())?;
        Some(part(&cx.b, word * size_of::<Value>()))
    }
}

/// A slot or an inline attribute.
#[inline(always)]
pub fn load_field(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store_copy(contents(field(cx, |shortcuts| &shortcuts.loads)?)?))
}

/// Where a dict of attributes has the instruction's name: `Some(None)` if nowhere, and a miss if that is hard to tell.
#[inline(always)]
fn place_in<'a>(cx: Cx, thread: &'a Thread, dict: &Dict) -> Option<Option<&'a Register>> {
    let Some((_, value)) = dict.table.get(thread).find_same(cx.name().known_hash()?, cx.name().as_value())? else {
        return Some(None);
    };
    // SAFETY: a dict's value is one owned word.
    Some(Some(unsafe { &*std::ptr::from_ref(value).cast() }))
}

/// The cache holds the getter.
#[inline(always)]
pub fn load_property(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let start = calls::push_method(cx, thread, 1, Then::Store)?;
    start.frame.register(0).init(cx.b.own());
    Some(cx.enter_at(thread, start, Then::Store))
}

/// A field of a named tuple. The cache holds its position.
#[inline(always)]
pub fn load_item(cx: Cx, _: &mut Thread) -> Option<Flow> {
    unchanged(cx, cx.b.header()?.class())?;
    // SAFETY: the specializer chooses this only for a class that derives from `tuple`.
    Some(cx.store_copy(unsafe { cx.b.downcast_unchecked::<Tuple>() }.get(cx.slot().cache.get() as usize)?))
}

#[inline(always)]
pub fn load_from_class(cx: Cx, _: &mut Thread) -> Option<Flow> {
    unchanged(cx, cx.b.exact::<Type>()?)?;
    Some(cx.store_copy(cached(cx)))
}

#[inline(always)]
pub fn load_from_module(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    require(cx.b.exact::<Module>()?.dict.table.get(thread).version.get() == cx.slot().version.get())?;
    // SAFETY: the cache holds the address of the value, which stays good for as long as the version does.
    Some(cx.store_copy(unsafe { &*std::ptr::with_exposed_provenance::<Value>(cx.slot().cache.get() as usize) }))
}

#[inline(always)]
fn store_at_key(mut cx: Cx, attributes: &Attributes, key: usize) -> Option<Flow> {
    let old = attributes.inline().get(key)?.replace(Some(cx.a.own()));
    if old.is_none() {
        attributes.note_added(key as u8);
    }
    Some(cx.done_with(old))
}

/// For a class with neither a payload nor slots before its attributes.
#[inline(always)]
pub fn store_inline(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    let field = field(cx, |shortcuts| &shortcuts.stores)?;
    if !field.is_some() {
        // SAFETY: the identifier is one for such a class.
        let attributes: &Attributes = unsafe { part(&cx.b, size_of::<Header>()) };
        require(!attributes.dict().is_some())?;
        attributes.note_added(cx.x() - FIRST_INLINE_WORD);
    }
    let old = field.replace(Some(cx.a.own()));
    Some(cx.done_with(old))
}

#[inline(always)]
pub fn store_slot(mut cx: Cx, _: &mut Thread) -> Option<Flow> {
    let old = field(cx, |shortcuts| &shortcuts.stores)?.replace(Some(cx.a.own()));
    Some(cx.done_with(old))
}

#[inline(always)]
pub fn load_method_without_dict(cx: Cx, _: &mut Thread) -> Option<Flow> {
    unchanged(cx, cx.b.class())?;
    Some(cx.bind_method(cached(cx)))
}

#[inline(always)]
pub fn load_method_of_instance(cx: Cx, _: &mut Thread) -> Option<Flow> {
    // SAFETY: the specializer found this place in the table. An entry there has an offset within the instance, and
    // a callable that the class keeps alive.
    unsafe {
        let method = &*cx.b.header()?.class().shortcuts().methods.get_unchecked(usize::from(cx.x())).as_ptr();
        require(method.id == cx.slot().version.get())?;
        require(*part::<u32>(&cx.b, method.dict_offset as usize) == 0)?;
        let callable = foreseen(method.callable, cx.slot().cache.get());
        std::hint::assert_unchecked(callable.is_pointer());
        Some(cx.bind_method(Value::view(&callable)))
    }
}

#[inline(always)]
fn table<'a>(cx: Cx) -> Option<&'a Table> {
    let address = (cx.slot().cache.get() as usize).wrapping_sub(Table::TAG);
    require(address.is_multiple_of(align_of::<Table>()))?;
    // SAFETY: the tag says that this is the address of the site's table, which the routine owns.
    Some(unsafe { &*std::ptr::with_exposed_provenance::<Table>(address) })
}

/// What the site knows about `b`, which may itself be a class.
#[inline(always)]
fn entry_for<'a>(cx: Cx) -> Option<&'a Entry> {
    let (table, version) = (table(cx)?, cx.b.class().version());
    let entry = match table.find(version) {
        Some(entry) => entry,
        None => {
            let entry = table.find(cx.b.downcast::<Type>()?.version() | Table::OF_CLASS)?;
            require(entry.metaclass_version == version)?;
            entry
        }
    };
    require(entry.value_version == 0 || entry.value()?.class().version() == entry.value_version)?;
    Some(entry)
}

/// Where `b` keeps its own attribute: `Some(None)` if it has none, and a miss if that is hard to tell.
#[inline(always)]
fn own_attribute<'a>(cx: Cx, thread: &'a Thread, entry: &Entry) -> Option<Option<&'a Register>> {
    if entry.offset == 0 {
        return Some(None);
    }
    // SAFETY: the entry has the offset of the attributes. A slot that is set is one owned word.
    unsafe {
        let attributes: &Attributes = part(&cx.b, entry.offset.into());
        match (attributes.dict().peek(), attributes.inline().get(usize::from(entry.key))) {
            (Some(dict), _) => place_in(cx, thread, dict),
            (None, Some(slot)) if slot.is_some() => Some(Some(&*std::ptr::from_ref(slot).cast())),
            _ => Some(None),
        }
    }
}

#[inline(always)]
fn function_of(entry: &Entry) -> Option<&Obj<Function>> {
    entry.value()?.exact()
}

#[inline(always)]
fn load_by(cx: Cx, thread: &Thread, entry: &Entry) -> Option<Flow> {
    let word = if entry.plan == Plan::Value {
        match own_attribute(cx, thread, entry)? {
            Some(own) => own.word(),
            None => entry.value()?.word(),
        }
    } else if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        contents(unsafe { part::<Slot>(&cx.b, entry.offset.into()) })?.word()
    } else if entry.plan == Plan::Item {
        cx.b.downcast::<Tuple>()?.get(usize::from(entry.offset))?.word()
    } else {
        require(entry.plan == Plan::Class)?;
        cx.b.class().word()
    };
    // SAFETY: the object or its class keeps the value alive.
    Some(cx.store_copy(unsafe { Value::view(&word) }))
}

#[inline(always)]
pub fn load_cached(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    load_by(cx, thread, entry_for(cx)?)
}

/// As [`load_cached`], for properties, `__getattribute__` and `__getattr__` too.
#[inline(always)]
pub fn load_or_call(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx)?;
    if entry.plan == Plan::Fallback {
        if let Some(own) = own_attribute(cx, thread, entry)? {
            return Some(cx.store_copy(own.as_value()));
        }
    } else if entry.plan != Plan::Property && entry.plan != Plan::Hook {
        return load_by(cx, thread, entry);
    }
    let (start, _) = push_accessor(cx, thread, entry, 0, Then::Store)?;
    start.frame.register(0).init(cx.b.own());
    Some(cx.enter_at(thread, start, Then::Store))
}

/// A frame for the entry's accessor, which takes the object, the name if it is a hook, and `more` arguments. Also
/// says where those start.
#[inline(always)]
fn push_accessor(cx: Cx, thread: &mut Thread, entry: &Entry, more: usize, then: Then) -> Option<(At, usize)> {
    let is_hook = entry.plan != Plan::Property;
    let next = 1 + usize::from(is_hook);
    let start = calls::push_borrowed(thread, function_of(entry)?, next + more, then)?;
    if is_hook {
        start.frame.register(1).init(cx.name().to_value());
    }
    Some((start, next))
}

#[inline(always)]
pub fn load_method_cached(cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx)?;
    require(entry.plan != Plan::Computed)?;
    let results = if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        [Word::UNBOUND, contents(unsafe { part::<Slot>(&cx.b, entry.offset.into()) })?.word()]
    } else {
        match own_attribute(cx, thread, entry)? {
            Some(own) => [Word::UNBOUND, own.word()],
            None if entry.plan == Plan::Method => [entry.value()?.word(), cx.b.word()],
            None if entry.plan == Plan::ClassMethod => [entry.value()?.word(), cx.b.class().word()],
            None => [Word::UNBOUND, entry.value()?.word()],
        }
    };
    Some(cx.copy_method(results))
}

/// What the site knows of a class whose attribute is a descriptor that must be called, is missing, or has no fixed place.
#[inline(always)]
fn computed(cx: Cx) -> Option<Resolution> {
    Some(table(cx)?.find(cx.b.class().version()).filter(|entry| entry.plan == Plan::Computed)?.resolution())
}

#[inline(always)]
fn compute(cx: Cx, thread: &mut Thread, found: Resolution) -> PyResult {
    let found = ops::resolved_attr(thread, &cx.b, cx.name(), found);
    ops::conclude_attr(thread, &cx.b, cx.name(), found)
}

#[inline(always)]
pub fn load_computed(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    Some(compute(cx, thread, computed(cx)?).map(|value| cx.store(value)))
}

#[inline(always)]
pub fn load_method_computed(mut cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> {
    let found = computed(cx)?;
    let is_hidden =
        || cx.b.attributes().is_some_and(|attributes| attributes.get(thread, cx.name(), found.key).is_some());
    if found.value.as_ref().is_some_and(ops::takes_receiver) && !is_hidden() {
        let receiver = cx.b.own();
        return Some(Ok(cx.store_method(found.value.unwrap_or_default(), Some(receiver))));
    }
    Some(compute(cx, thread, found).map(|callable| cx.store_method(callable, None)))
}

#[inline(always)]
pub fn store_cached(mut cx: Cx, thread: &mut Thread) -> Option<Flow> {
    let entry = entry_for(cx)?;
    let old = if entry.plan == Plan::Value {
        // SAFETY: an entry for a store has the offset of the attributes.
        let attributes: &Attributes = unsafe { part(&cx.b, entry.offset.into()) };
        if !attributes.dict().is_some() {
            return store_at_key(cx, attributes, entry.key.into());
        }
        Some(own_attribute(cx, thread, entry)??.replace(cx.a.own()))
    } else if entry.plan == Plan::Slot {
        // SAFETY: the entry has the slot's offset.
        unsafe { part::<Slot>(&cx.b, entry.offset.into()) }.replace(Some(cx.a.own()))
    } else {
        let (start, next) = push_accessor(cx, thread, entry, 1, Then::Discard)?;
        start.frame.register(0).init(cx.b.own());
        start.frame.register(next).init(cx.a.own());
        return Some(cx.enter_at(thread, start, Then::Discard));
    };
    Some(cx.done_with(old))
}

#[inline(always)]
fn host_field<'a>(cx: Cx) -> Option<&'a HostField> {
    let entry = table(cx)?.find(cx.b.header()?.class().version())?;
    require(entry.plan == Plan::Host)?;
    // SAFETY: that is the value of such an entry.
    Some(unsafe { entry.value()?.downcast_unchecked::<HostField>() })
}

#[inline(always)]
pub fn load_host_field(cx: Cx, _: &mut Thread) -> Option<Flow> {
    Some(cx.store_word(host_field(cx)?.load(&cx.b)?))
}

#[inline(always)]
pub fn store_host_field(cx: Cx, _: &mut Thread) -> Option<Flow> {
    host_field(cx)?.store(&cx.b, &cx.a)?;
    Some(cx.done())
}

/// The entry is for the receiver's class, and also has the version of the class that the search starts after.
#[inline(always)]
pub fn load_super_method(cx: Cx, _: &mut Thread) -> Option<Flow> {
    let (maker, mut after, mut receiver) = (cx.item(0), cx.item(1), cx.item(2));
    let entry = table(cx)?.find(receiver.header()?.class().version())?;
    require(maker.word() == Super::class().word() && after.downcast::<Type>()?.version() == entry.metaclass_version)?;
    let (method, object) = (entry.value()?.word(), receiver.word());
    // The results may go where the run is, so that is vacated first.
    let spent = [after.spend(), receiver.spend()];
    Some(cx.copy_method([method, object]).spending(spent))
}
