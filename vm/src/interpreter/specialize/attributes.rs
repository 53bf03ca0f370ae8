//! Specializing attributes and methods.
#![allow(unsafe_code)]

use super::{Choice, Cx, Op, Refusal, Site, remember, shortcuts, variables, version_of};
use crate::class::{Resolution, TypeFlags, instance};
use crate::native::host::HostField;
use crate::prelude::*;
use crate::types::descriptor::{GetSet, Member};
use crate::types::method::{ClassMethod, StaticMethod};
use crate::types::tuple::TupleGetter;
use crate::types::{Function, Generator, Property, Super};
use crate::value::Word;
use pyvm_opcodes::Opcode;
use std::cell::Cell;

/// A site that has met only one class may give up its table, until it has been specialized this often.
const PATIENCE: u8 = 8;
const TABLE_SIZE: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Plan {
    /// The instance's own attribute, or else the entry's value as it is.
    #[default]
    Value,
    /// The instance's own attribute, or else the entry's value with the object as its receiver.
    Method,
    /// As `Method`, with the object's class as the receiver.
    ClassMethod,
    Slot,
    /// The entry's value is the accessor to call.
    Property,
    /// The entry's value is the class's `__getattribute__` or `__setattr__`.
    Hook,
    /// The instance's own attribute, or else what the entry's value returns, which is the class's `__getattr__`.
    Fallback,
    /// `__class__`.
    Class,
    /// A field of a named tuple, whose position is the entry's offset.
    Item,
    /// All that is known is what the class has by that name, which may be a descriptor or nothing.
    Computed,
    /// The entry's value is the [`HostField`].
    Host,
}

/// How to reach one attribute on the objects of one class.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Entry {
    version: u32,

    pub plan: Plan,
    /// The place among the inline attributes. Beyond any capacity if there is none.
    pub key: u8,
    /// Where the slot or the attributes are in the object. Zero if it has none.
    pub offset: u16,
    /// Uncounted. The class keeps it alive for as long as it has this version.
    value: Option<Word>,
    /// The version of the value's class, if that could change and make the value a descriptor.
    pub value_version: u32,
    /// For an attribute of a class, the version of its metaclass.
    pub metaclass_version: u32,
}

impl Entry {
    const UNUSED: Entry = Entry {
        version: u32::MAX,

        plan: Plan::Value,
        key: u8::MAX,
        offset: 0,
        value: None,
        value_version: 0,
        metaclass_version: 0,
    };

    #[inline(always)]
    pub fn value(&self) -> Option<&Value> {
        // SAFETY: an entry is found only by a current version.
        self.value.as_ref().map(|word| unsafe { Value::view(word) })
    }

    /// What the class has by the name, for an entry whose value is that.
    #[inline(always)]
    pub fn resolution(&self) -> Resolution {
        Resolution { value: self.value().cloned(), key: Some(self.key).filter(|&key| key != u8::MAX) }
    }

    fn with(self, plan: Plan, value: &Value) -> Entry {
        Entry { plan, value: Some(value.word()), ..self }
    }

    /// For a class attribute that is not a descriptor.
    fn with_plain(self, thread: &Thread, value: &Value) -> Result<Entry, Refusal> {
        let class = value.class();
        if class.has_special(thread, Special::Get) || ops::is_data_descriptor(thread, value) {
            return Err(Refusal::Descriptor);
        }
        let can_change = class.has(TypeFlags::HEAP) || class.is::<Module>();
        Ok(Entry {
            value_version: if can_change { version_of(thread, class)? } else { 0 },
            ..self.with(Plan::Value, value)
        })
    }
}

/// The entries of a site. Each is in one of the two places that its version picks.
pub struct Table([Cell<Entry>; TABLE_SIZE + 1]);

impl Table {
    /// Added to the version of a class whose own attribute an entry is for.
    pub const OF_CLASS: u32 = 1 << 31;
    /// Added to a table's address in a site's cache. A site that has no table keeps there the method that it last met.
    pub const TAG: usize = 1;

    #[inline(always)]
    fn places(&self, version: u32) -> [&Cell<Entry>; 2] {
        let first = version as usize % TABLE_SIZE;
        [&self.0[first], &self.0[first + 1]]
    }

    #[inline(always)]
    pub fn find(&self, version: u32) -> Option<&Entry> {
        let [first, second] = self.places(version);
        // SAFETY: entries change only in the specializer, which no instruction that holds one can reach.
        let (first, second) = unsafe { (&*first.as_ptr(), &*second.as_ptr()) };
        if first.version == version {
            return Some(first);
        }
        std::hint::cold_path();
        (second.version == version).then_some(second)
    }

    fn address(&self) -> u64 {
        (std::ptr::from_ref(self).expose_provenance() + Table::TAG) as u64
    }

    /// Says whether the entry is new and displaced no other.
    fn add(&self, entry: Entry) -> bool {
        let [first, second] = self.places(entry.version);
        let place = [first, second].into_iter().find(|place| place.get().version == entry.version);
        let free = || [first, second].into_iter().find(|place| place.get().version == Entry::UNUSED.version);
        let place = place.or_else(free).unwrap_or_else(|| {
            second.set(first.get());
            first
        });
        place.replace(entry).version == Entry::UNUSED.version
    }
}

fn add_to_table(cx: Cx, site: &Site, op: Op, entry: Entry) -> Choice {
    let table = site.table.get_or_init(|| Box::new(Table([const { Cell::new(Entry::UNUSED) }; TABLE_SIZE + 1])));
    if table.add(entry) {
        // There is room, so the next class need not wait.
        cx.slot().countdown.set(0);
    }
    cx.slot().cache.set(table.address());
    Ok(op)
}

/// The offset of the word `index` words into the object's extras.
fn offset_of(object: &Value, index: usize) -> Result<u16, Refusal> {
    let class = object.class();
    let is_variable = class.has_payload::<Tuple>()
        || class.has_payload::<Str>()
        || class.has_payload::<Bytes>()
        || class.has_payload::<Generator>();
    let header = object.header().filter(|_| !is_variable).ok_or(Refusal::VariableSize)?;
    u16::try_from(instance::extras_offset(header) + index * size_of::<Word>()).map_err(|_| Refusal::VariableSize)
}

fn instance_entry(cx: Cx, thread: &Thread, opcode: Opcode) -> Result<Entry, Refusal> {
    let (class, is_store) = (cx.b.class(), opcode == Opcode::STORE_ATTR);
    let access = if is_store { Special::SetAttr } else { Special::GetAttribute };
    let as_module = class.has_payload::<Module>() && class.inherits(thread, access, Module::class());
    if !as_module && !class.inherits(thread, access, Object::class()) {
        // Only native code passes an `AttributeError` on to `__getattr__`.
        let is_alone = is_store || opcode == Opcode::LOAD_ATTR && !class.has_special(thread, Special::GetAttr);
        let hook = class.special(thread, access).filter(|hook| is_alone && hook.class().is::<Function>());
        let entry = Entry { version: version_of(thread, class)?, ..Entry::UNUSED };
        return hook.map(|hook| entry.with(Plan::Hook, &hook)).ok_or(Refusal::CustomAccess);
    }
    let found = class.resolve(thread, cx.name());
    // A pending module has yet to hide what its class has, such as `__doc__`.
    if as_module && found.value.is_some() && thread.vm().imports.is_active.get() {
        return Err(Refusal::CustomAccess);
    }
    let entry = Entry { version: version_of(thread, class)?, key: found.key.unwrap_or(u8::MAX), ..Entry::UNUSED };
    direct_entry(cx, thread, opcode, entry, found.value.as_ref()).or_else(|refusal| {
        let computed = Entry { plan: Plan::Computed, value: found.value.as_ref().map(Value::word), ..entry };
        if is_store || as_module { Err(refusal) } else { Ok(computed) }
    })
}

/// Completes `entry` with a plan that needs no native call, given what the class has by that name.
fn direct_entry(
    cx: Cx,
    thread: &Thread,
    opcode: Opcode,
    entry: Entry,
    found: Option<&Value>,
) -> Result<Entry, Refusal> {
    let (class, is_store) = (cx.b.class(), opcode == Opcode::STORE_ATTR);
    if let Some(attribute) = found {
        if let Some(member) = attribute.exact::<Member>().filter(|member| class.is_subtype(&member.owner)) {
            return Ok(Entry { plan: Plan::Slot, offset: offset_of(&cx.b, member.index)?, ..entry });
        } else if attribute.class().is::<HostField>() && opcode != Opcode::LOAD_METHOD {
            return Ok(entry.with(Plan::Host, attribute));
        } else if let Some(property) = attribute.exact::<Property>().filter(|_| opcode != Opcode::LOAD_METHOD) {
            let accessor = if is_store { &property.setter } else { &property.getter }
                .get()
                .filter(|accessor| accessor.class().is::<Function>())
                // Only native code passes a getter's `AttributeError` on to `__getattr__`.
                .filter(|_| is_store || !class.has_special(thread, Special::GetAttr));
            return Ok(entry.with(Plan::Property, &accessor.ok_or(Refusal::Descriptor)?));
        } else if let Some(field) =
            attribute.exact::<TupleGetter>().filter(|_| opcode == Opcode::LOAD_ATTR && class.has_payload::<Tuple>())
        {
            return Ok(Entry {
                plan: Plan::Item,
                offset: field.index.try_into().map_err(|_| Refusal::Descriptor)?,
                ..entry
            });
        } else if opcode == Opcode::LOAD_ATTR
            && attribute.exact::<GetSet>().is_some_and(|accessors| accessors.getter.info.name == "__class__")
        {
            return Ok(Entry { plan: Plan::Class, ..entry });
        }
    }
    let has_dict = class.has(TypeFlags::DICT);
    let entry =
        Entry { offset: if has_dict { offset_of(&cx.b, class.layout().slot_count as usize)? } else { 0 }, ..entry };
    match found {
        _ if is_store && !has_dict => Err(Refusal::Missing),
        None if !is_store && let Some(fallback) = fallback_for(cx, thread, entry) => {
            let is_entered = opcode == Opcode::LOAD_ATTR && fallback.class().is::<Function>();
            is_entered.then(|| entry.with(Plan::Fallback, &fallback)).ok_or(Refusal::Missing)
        }
        None if has_dict => Ok(entry),
        None => Err(Refusal::Missing),
        Some(method) if opcode == Opcode::LOAD_METHOD && ops::takes_receiver(method) => {
            Ok(entry.with(Plan::Method, method))
        }
        Some(attribute) => wrapped_entry(entry, attribute, opcode, Plan::ClassMethod)
            .map_or_else(|| entry.with_plain(thread, attribute), Ok),
    }
}

/// The `__getattr__` that answers for an attribute that the object's class does not have, if the object has none either.
fn fallback_for(cx: Cx, thread: &Thread, entry: Entry) -> Option<Value> {
    let own = cx.b.attributes().and_then(|attributes| attributes.get(thread, cx.name(), entry.resolution().key));
    cx.b.class().special(thread, Special::GetAttr).filter(|_| own.is_none() && !cx.b.class().has_payload::<Module>())
}

/// The entry for a static method, or for calling a class method by `plan`.
fn wrapped_entry(entry: Entry, attribute: &Value, opcode: Opcode, plan: Plan) -> Option<Entry> {
    match attribute.exact::<StaticMethod>() {
        Some(method) => Some(entry.with(Plan::Value, &method.function.get())),
        None => attribute
            .exact::<ClassMethod>()
            .filter(|_| opcode == Opcode::LOAD_METHOD)
            .map(|method| entry.with(plan, &method.function.get())),
    }
}

fn class_entry(cx: Cx, thread: &Thread, class: &Type, opcode: Opcode) -> Result<Entry, Refusal> {
    let metaclass = class.metaclass();
    if opcode == Opcode::STORE_ATTR || !metaclass.inherits(thread, Special::GetAttribute, Type::class()) {
        return Err(Refusal::CustomAccess);
    }
    match metaclass.lookup(thread, cx.name()) {
        // Such as `__name__`. It comes before anything that the class has, so one entry serves all classes.
        Some(accessors) if accessors.class().is::<GetSet>() => {
            return Ok(
                Entry { version: version_of(thread, metaclass)?, ..Entry::UNUSED }.with(Plan::Computed, &accessors)
            );
        }
        Some(attribute) if !ops::takes_receiver(&attribute) => return Err(Refusal::Descriptor),
        _ => {}
    }
    let attribute = class.lookup(thread, cx.name()).ok_or(Refusal::Missing)?;
    let entry = Entry {
        version: version_of(thread, class)? | Table::OF_CLASS,
        metaclass_version: version_of(thread, metaclass)?,
        ..Entry::UNUSED
    };
    if ops::takes_receiver(&attribute) {
        return Ok(entry.with(Plan::Value, &attribute));
    }
    wrapped_entry(entry, &attribute, opcode, Plan::Method).map_or_else(|| entry.with_plain(thread, &attribute), Ok)
}

/// The instruction that needs no table for this entry, if there is one, and its cache.
fn monomorphic(object: &Value, entry: Entry, opcode: Opcode) -> Option<(Op, u64)> {
    match (opcode, entry.plan) {
        (Opcode::LOAD_ATTR, Plan::Value) if object.class().is::<Type>() && entry.value_version == 0 => {
            Some((Op::LOAD_ATTR_CLASS, entry.value?.bits()))
        }
        _ if entry.version & Table::OF_CLASS != 0 => None,
        (_, Plan::Method) if entry.offset == 0 => Some((Op::LOAD_METHOD_NO_DICT, entry.value?.bits())),
        (Opcode::LOAD_ATTR, Plan::Item) => Some((Op::LOAD_ATTR_ITEM, entry.offset.into())),
        (Opcode::LOAD_ATTR, Plan::Property) => Some((Op::LOAD_ATTR_PROPERTY, entry.value?.bits())),
        _ => None,
    }
}

pub(super) fn attribute(cx: Cx, thread: &Thread, site: &Site, opcode: Opcode) -> Choice {
    let entry = match cx.b.downcast::<Type>() {
        Some(class) => class_entry(cx, thread, class, opcode)?,
        None => instance_entry(cx, thread, opcode)?,
    };
    let is_varied = site.meets_several(cx.b.downcast::<Type>().map_or(cx.b.class(), |class| class));
    if let Some(op) = shortcuts::take(cx, thread, entry, opcode) {
        if is_varied && site.attempts.get() < 4 * PATIENCE {
            // The next class need not wait.
            cx.slot().countdown.set(0);
        }
        cx.slot().cache.set(
            site.table
                .get()
                .map_or(entry.value.filter(|word| word.is_pointer()).map_or(0, Word::bits), |table| table.address()),
        );
        return Ok(op);
    }
    let current = cx.slot().op.get();
    if shortcuts::is_taken_by(current) {
        // That falls back on the table.
        return add_to_table(cx, site, current, entry);
    }
    let quickest = monomorphic(&cx.b, entry, opcode);
    if !is_varied && (site.table.get().is_none() || quickest.is_some() && site.attempts.get() < PATIENCE) {
        if let Some((op, cache)) = quickest {
            return remember(cx, op, entry.version & !Table::OF_CLASS, cache);
        }
        let is_settled = opcode == Opcode::LOAD_ATTR && entry.plan == Plan::Value && site.attempts.get() < PATIENCE;
        if let Some(module) = cx.b.exact::<Module>().filter(|_| is_settled) {
            let names = module.dict.table.get(thread);
            let (_, value) = names.find_name(cx.name()).ok_or(Refusal::Missing)?;
            return remember(
                cx,
                Op::LOAD_ATTR_MODULE,
                variables::keys_version(thread, names)?,
                variables::address(value),
            );
        }
    }
    let op = match opcode {
        Opcode::LOAD_ATTR if entry.plan == Plan::Host || current == Op::LOAD_ATTR_HOST => Op::LOAD_ATTR_HOST,
        Opcode::STORE_ATTR if entry.plan == Plan::Host || current == Op::STORE_ATTR_HOST => Op::STORE_ATTR_HOST,
        Opcode::LOAD_ATTR if entry.plan == Plan::Computed && current.is_generic() => Op::LOAD_ATTR_COMPUTED,
        Opcode::LOAD_ATTR if entry.plan == Plan::Computed && current == Op::LOAD_ATTR_COMPUTED => current,
        Opcode::LOAD_ATTR
            if matches!(entry.plan, Plan::Property | Plan::Hook | Plan::Fallback)
                || current == Op::LOAD_ATTR_CALLED =>
        {
            Op::LOAD_ATTR_CALLED
        }
        Opcode::LOAD_ATTR => Op::LOAD_ATTR_CACHED,
        Opcode::LOAD_METHOD => Op::LOAD_METHOD_CACHED,
        _ => Op::STORE_ATTR_CACHED,
    };
    add_to_table(cx, site, op, entry)
}

pub(super) fn super_method(cx: Cx, thread: &Thread, site: &Site) -> Choice {
    let [_, after, receiver] = cx.b.values(3) else { return Err(Refusal::OperandTypes) };
    let is_instance = |after: &&Obj<Type>| receiver.downcast::<Type>().is_none() && receiver.class().is_subtype(after);
    let after = after.downcast::<Type>().filter(is_instance).ok_or(Refusal::OperandTypes)?;
    let method = Super::lookup(thread, after, receiver.class(), cx.name()).ok_or(Refusal::Missing)?;
    if !ops::takes_receiver(&method) {
        return Err(Refusal::Descriptor);
    }
    let entry = Entry {
        version: version_of(thread, receiver.class())?,
        metaclass_version: version_of(thread, after)?,
        ..Entry::UNUSED
    };
    add_to_table(cx, site, Op::LOAD_SUPER_METHOD_CACHED, entry.with(Plan::Method, &method))
}
