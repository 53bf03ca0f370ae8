//! The state that a module's body reads: finding it by a fact's link, summing it up, and putting it back as it was.

pub mod held;
pub mod print;

use crate::trace::Link;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{CellObject, Function, Set};

/// The built-in class that a value's class is or extends, by name.
pub fn kind(value: &Value) -> String {
    value.class().native_base().to_string()
}

pub fn loaded(thread: &Thread, name: &str) -> Option<Value> {
    thread.modules().get_name(thread, &thread.intern(name)).cloned()
}

pub fn text_in(thread: &Thread, namespace: &Dict, name: &Obj<Str>) -> Option<String> {
    namespace.get_name(thread, name)?.downcast::<Str>().map(Obj::to_string)
}

/// The objects that [`Link::Nth`] counts. Modules are reached only by their names.
pub fn parts(thread: &mut Thread, object: &Value) -> Vec<Value> {
    if let Some(class) = object.downcast::<Type>() {
        return [class.metaclass().to_value()].into_iter().chain(class.bases(thread).iter().cloned()).collect();
    } else if let Some(function) = object.exact::<Function>() {
        let (defaults, closure) = (thread.value(function.defaults.get()), thread.value(function.closure.clone()));
        return vec![defaults, thread.value(function.keyword_defaults()), closure, function.globals.to_value()];
    }
    // Attributes that are still inline would be counted one by one.
    object.instance_dict(thread);
    thread.referents(object)
}

/// The key that a link to a dict's entry stands for.
pub fn key(thread: &Thread, link: &Link) -> Option<Value> {
    match link {
        Link::Key(name) => Some(thread.intern(name).into()),
        Link::Bytes(text) => Some(thread.value(text.as_bytes())),
        _ => None,
    }
}

/// The link to a dict's entry, if the key is plain enough to have one.
pub fn link_to(key: &Value) -> Option<Link<'static>> {
    match key.exact::<Str>() {
        Some(name) => name.as_ascii().map(|name| Link::Key(name.to_owned().into())),
        None => str::from_utf8(key.exact::<Bytes>()?.as_slice()).ok().map(|text| Link::Bytes(text.to_owned().into())),
    }
}

/// The value or the promise that a dict has for such a key. No Python runs.
pub fn entry(thread: &Thread, dict: &Dict, key: &Value) -> Option<Value> {
    if let Some(name) = key.exact::<Str>() {
        return pending::binding(thread, dict, name);
    }
    let bytes = key.exact::<Bytes>()?.as_slice();
    let mut entries = dict.table.get(thread).iter();
    entries
        .find(|(other, _)| other.exact::<Bytes>().is_some_and(|other| other.as_slice() == bytes))
        .map(|(_, value)| value.clone())
}

/// The part of `parent` that a link leads to. `None` if there is none, as for a link to all its contents.
pub fn follow(thread: &mut Thread, parent: &Value, link: &Link) -> Option<Value> {
    match link {
        Link::Key(_) | Link::Bytes(_) => {
            let dict = parent.downcast::<Dict>().or_else(|| Some(parent.downcast::<Type>()?.dict(thread)))?;
            entry(thread, dict, &key(thread, link)?)
        }
        Link::Attributes => parent.instance_dict(thread).map(Value::from),
        Link::Nth(position) => parts(thread, parent).into_iter().nth(*position as usize),
        Link::Module { name, .. } => Some(loaded(thread, name)?.downcast::<Module>()?.dict.to_value()),
        Link::Contents | Link::Slots => None,
    }
}

/// What classes remember in their own dicts, whoever asks first.
fn is_memo(key: &Value) -> bool {
    let name = key.exact::<Str>().and_then(|name| name.as_ascii());
    matches!(name, Some("__annotations_cache__" | "__slotnames__" | "__annotate_func__" | "__annotations__"))
}

/// What [`Link::Contents`] or [`Link::Slots`] covers. `None` if the object has no such thing.
pub fn contents(thread: &Thread, object: &Value, link: &Link) -> Option<Vec<Option<Value>>> {
    fn all<'a>(items: impl Iterator<Item = &'a Value>) -> Vec<Option<Value>> {
        items.cloned().map(Some).collect()
    }
    Some(if *link == Link::Slots {
        object.slots().iter().map(Field::get).collect()
    } else if let Some(dict) = object.downcast::<Dict>() {
        all(dict.table.get(thread).iter().flat_map(|(key, value)| [key, value]))
    } else if let Some(class) = object.downcast::<Type>() {
        let entries = class.dict(thread).table.get(thread).iter().filter(|(key, _)| !is_memo(key));
        all(entries.flat_map(|(key, value)| [key, value]))
    } else if let Some(list) = object.downcast::<List>() {
        all(list.items(thread).iter())
    } else if let Some(set) = object.downcast::<Set>() {
        all(set.iter(thread))
    } else if let Some(function) = object.exact::<Function>() {
        let keywords = function.keyword_defaults().map(Value::from);
        vec![Some(function.code().into()), function.defaults.get().map(Value::from), keywords]
    } else {
        vec![object.exact::<CellObject>()?.contents.get()]
    })
}

pub fn kind_is(value: &Value, name: &str) -> bool {
    let is_common =
        value.reference_count().is_none() || value.class().is::<Dict>() || value.class().has_payload::<Object>();
    !is_common && value.downcast::<Str>().is_none() && value.downcast::<Tuple>().is_none() && kind(value) == name
}

/// The items of a plain list or tuple.
pub fn items<'a>(thread: &'a Thread, sequence: &'a Value) -> Option<&'a [Value]> {
    sequence.exact::<Tuple>().map(|tuple| tuple.items()).or_else(|| Some(sequence.exact::<List>()?.items(thread)))
}
