//! Keeping what a pending body will read, so that it later runs against the state of its `import` statement.
//!
//! Nothing has to notice a change as it is made. What differs by the time that the body runs is exchanged for its
//! former self while it does, and no other code runs meanwhile.

use super::{contents, entry, print};
use crate::trace::{Link, Print};
use hashbrown::HashMap;
use pyvm_vm::import::pending::{self, Promise};
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;
use pyvm_vm::types::{CellObject, Function, Set};
use std::rc::Rc;

/// One part of an object, as it was.
pub enum Held {
    Entry { dict: Obj<Dict>, key: Value, value: Option<Value> },
    Attributes { object: Value, dict: Obj<Dict> },
    Contents(Rc<Contents>),
}

pub struct Contents {
    object: Value,
    link: Link<'static>,
    items: Vec<Option<Value>>,
    /// For a dict, a class or a set, a copy that needs no hashing.
    copy: Option<Value>,
    /// For a class, its version.
    version: u32,
    pub print: Print,
}

/// Many bodies read the same classes, which seldom change.
#[derive(Default)]
pub struct Classes(HashMap<u64, Rc<Contents>>);

impl Classes {
    /// `link` is [`Link::Contents`] or [`Link::Slots`].
    pub fn hold(&mut self, thread: &mut Thread, object: &Value, link: &Link) -> Option<Rc<Contents>> {
        let link = if *link == Link::Slots { Link::Slots } else { Link::Contents };
        let class = object.downcast::<Type>().filter(|_| link == Link::Contents);
        let version = class.map_or(0, |class| class.ensure_version(thread));
        if let Some(known) = self.0.get(&object.id()).filter(|known| version != 0 && known.version == version) {
            return Some(known.clone());
        }
        let copy = match class.map(|class| class.dict(thread)).or(object.downcast::<Dict>()) {
            _ if link == Link::Slots => None,
            Some(dict) => Some(dict.copy(thread).into()),
            None => object.downcast::<Set>().and_then(|_| duplicate(thread, object)).map(Value::from),
        };
        let (items, print) = (contents(thread, object, &link)?, print::of_contents(thread, object, &link));
        let held = Rc::new(Contents { object: object.clone(), link, items, copy, version, print });
        if version != 0 {
            self.0.insert(object.id(), held.clone());
        }
        Some(held)
    }
}

fn duplicate(thread: &mut Thread, set: &Value) -> Option<Obj<Set>> {
    Set::collect(thread, Set::class(), set).map_err(|raised| thread.take_exception(raised)).ok()
}

fn are_same(first: &Option<Value>, second: &Option<Value>) -> bool {
    let id = |binding: &Option<Value>| binding.clone().map(|binding| Promise::follow(binding).id());
    id(first) == id(second)
}

/// What puts a part back as it is now.
enum Undo {
    /// The very table, so that iterators and caches find it as they left it.
    Table(Value, Table),
    Set(Obj<Set>, Obj<Set>),
    Items(Value, Link<'static>, Vec<Option<Value>>),
    Attributes(Value, Obj<Dict>),
}

/// `holder` is a dict or a class.
fn replace_table(thread: &mut Thread, holder: &Value, table: Table) -> Table {
    let class = holder.downcast::<Type>().inspect(|class| class.invalidate(thread));
    match class.map(|class| class.dict(thread)).or(holder.downcast::<Dict>()) {
        Some(dict) => std::mem::replace(dict.table.edit(thread), table),
        None => table,
    }
}

fn replace_items(thread: &mut Thread, object: &Value, link: &Link, items: &[Option<Value>]) {
    if *link == Link::Slots {
        object.slots().iter().zip(items).for_each(|(slot, item)| slot.set(item.clone()));
    } else if let Some(list) = object.downcast::<List>() {
        *list.edit(thread) = items.iter().flatten().cloned().collect();
    } else if let Some(cell) = object.exact::<CellObject>() {
        cell.contents.set(items.first().cloned().flatten());
    } else if object.class().is::<Function>() {
        for (name, item) in ["__code__", "__defaults__", "__kwdefaults__"].into_iter().zip(items) {
            // The function has had this very value before.
            let set = ops::set_attr(thread, object, &thread.intern(name), item.clone().unwrap_or_default());
            drop(set.map_err(|raised| thread.take_exception(raised)));
        }
    }
}

impl Held {
    /// Makes the part as it was, if it differs.
    fn bring_back(&self, thread: &mut Thread) -> Option<Undo> {
        match self {
            Held::Entry { dict, key, value } if !are_same(&entry(thread, dict, key), value) => {
                let copy = dict.table.get(thread).clone();
                let present = replace_table(thread, dict.as_value(), copy);
                match (key.exact::<Str>(), value.clone()) {
                    (Some(name), Some(value)) => pending::bind(thread, dict, name, value),
                    (Some(name), None) => pending::unbind(thread, dict, name),
                    (None, value) => {
                        let changed = match value {
                            Some(value) => dict.set(thread, key.clone(), value),
                            None => dict.remove(thread, key).map(drop),
                        };
                        drop(changed.map_err(|raised| thread.take_exception(raised)));
                    }
                }
                Some(Undo::Table(dict.to_value(), present))
            }
            Held::Entry { .. } => None,
            Held::Attributes { object, dict } => {
                let present = object.instance_dict(thread).filter(|present| !present.is(dict))?;
                object.attributes()?.replace_dict(dict.clone());
                Some(Undo::Attributes(object.clone(), present))
            }
            Held::Contents(held) => held.bring_back(thread),
        }
    }
}

impl Contents {
    fn bring_back(&self, thread: &mut Thread) -> Option<Undo> {
        let object = &self.object;
        if self.version != 0 && object.downcast::<Type>().is_some_and(|class| class.version() == self.version) {
            return None;
        }
        let present = contents(thread, object, &self.link)?;
        if present.len() == self.items.len() && present.iter().zip(&self.items).all(|(now, then)| are_same(now, then)) {
            return None;
        }
        let Some(copy) = &self.copy else {
            replace_items(thread, object, &self.link, &self.items);
            return Some(Undo::Items(object.clone(), self.link.clone(), present));
        };
        if let Some(set) = object.downcast::<Set>() {
            let copy = duplicate(thread, copy)?;
            set.exchange_items(thread, &copy);
            return Some(Undo::Set(set.clone(), copy));
        }
        let table = copy.downcast::<Dict>()?.table.get(thread).clone();
        Some(Undo::Table(object.clone(), replace_table(thread, object, table)))
    }
}

/// Runs `body` with each part as it was when it was held.
pub fn as_then<T>(thread: &mut Thread, held: &[Held], body: impl FnOnce(&mut Thread) -> T) -> T {
    let undoing: Vec<_> = held.iter().filter_map(|held| held.bring_back(thread)).collect();
    let result = body(thread);
    for undo in undoing.into_iter().rev() {
        match undo {
            Undo::Table(holder, table) => drop(replace_table(thread, &holder, table)),
            Undo::Set(set, present) => set.exchange_items(thread, &present),
            Undo::Items(object, link, items) => replace_items(thread, &object, &link, &items),
            Undo::Attributes(object, dict) => {
                object.attributes().into_iter().for_each(|own| own.replace_dict(dict.clone()))
            }
        }
    }
    result
}
