//! The instructions that fill containers, find globals and construct objects.

use super::Loader;
use crate::buffer::view_of;
use crate::opcode::*;
use crate::{follow, refuse, replacing, split_name, translate};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;

/// Imports a module, or waits for the thread that is doing so, and gives the module itself.
pub fn import(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
    pyvm_vm::import::import(thread, name, None, None, 0)?;
    ops::get_item(thread, thread.modules().as_value(), name.as_value())
}

pub fn find_global(thread: &mut Thread, module: Obj<Str>, name: Obj<Str>, protocol: u8, fix_imports: bool) -> PyResult {
    thread.audit("pickle.find_class", &[module.to_value(), name.to_value()])?;
    let (home, name) = match fix_imports && protocol < 3 {
        true => translate(thread, ["NAME_MAPPING", "IMPORT_MAPPING"], module, name)?,
        false => (module, name),
    };
    let (module, path) = (import(thread, &home)?, split_name(thread, &name));
    if protocol < 4 || path.len() == 1 {
        return ops::get_attr(thread, &module, &name);
    }
    follow(thread, &module, &path).map_err(|raised| {
        replacing(thread, raised, |thread, error| {
            if error.is_instance::<exc::AttributeError>() {
                let (name, home) = (ops::repr(thread, name.as_value())?, ops::repr(thread, home.as_value())?);
                bail!(thread, AttributeError, "Can't resolve path {name} on module {home}");
            }
            Ok(())
        })
    })
}

pub fn refuse_persistent(thread: &Thread) -> PyResult {
    refuse!(
        thread,
        UnpicklingError,
        "A load persistent id instruction was encountered, but no persistent_load function was specified."
    )
}

/// Makes an instance as the pickles of Python 2's old classes do.
fn instantiate(thread: &mut Thread, class: &Value, arguments: &[Value]) -> PyResult {
    if arguments.is_empty()
        && class.is_instance::<Type>()
        && ops::lookup_attr(thread, class, name!(thread, "__getinitargs__"))?.is_none()
    {
        return ops::call_method(thread, class, name!(thread, "__new__"), [class]);
    }
    ops::call_slice(thread, class, arguments)
}

impl Loader<'_> {
    /// Runs an instruction that makes or finds an object.
    pub(super) fn object(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        match opcode {
            DUP => self.below(thread, self.stack.len()),
            LIST => self.marked(thread).map(|items| thread.value(items)),
            FROZENSET => self.marked(thread).and_then(|items| Set::frozen_from(thread, &items)).map(Value::from),
            DICT => {
                let (start, dict) = (self.pop_mark(thread)?, Dict::new(thread).into());
                self.store_pairs(thread, &dict, start, "DICT").map(|()| dict)
            }
            REDUCE => {
                let (arguments, function) = (self.pop(thread)?, self.pop(thread)?);
                let Some(arguments) = arguments.downcast::<Tuple>() else {
                    bail!(thread, TypeError, "argument list must be a tuple")
                };
                ops::call_slice(thread, &function, arguments)
            }
            NEWOBJ => self.construct(thread, "NEWOBJ", None),
            NEWOBJ_EX => self.pop(thread).and_then(|keywords| self.construct(thread, "NEWOBJ_EX", Some(keywords))),
            GLOBAL => self.named_global(thread, "utf-8"),
            STACK_GLOBAL => {
                let (name, module) = (self.pop(thread)?, self.pop(thread)?);
                match module.exact::<Str>().zip(name.exact::<Str>()) {
                    Some((module, name)) => self.global(thread, module.clone(), name.clone()),
                    None => refuse!(thread, UnpicklingError, "STACK_GLOBAL requires str"),
                }
            }
            INST => {
                let (arguments, class) = (self.marked(thread)?, self.named_global(thread, "ascii")?);
                instantiate(thread, &class, &arguments)
            }
            OBJ => match self.marked(thread)?.split_first() {
                Some((class, arguments)) => instantiate(thread, class, arguments),
                None => refuse!(thread, UnpicklingError, "unpickling stack underflow"),
            },
            EXT1 => self.input.number::<1>(thread).and_then(|code| self.extension(thread, code as i32)),
            EXT2 => self.input.number::<2>(thread).and_then(|code| self.extension(thread, code as i32)),
            EXT4 => self.input.number::<4>(thread).and_then(|code| self.extension(thread, code as i32)),
            BINPERSID => self.pop(thread).and_then(|id| self.persistent(thread, &id)),
            PERSID => match self.input.line(thread).map(|line| Str::if_ascii(thread, line))? {
                Some(id) => self.persistent(thread, id.as_value()),
                None => refuse!(thread, UnpicklingError, "persistent IDs in protocol 0 must be ASCII strings"),
            },
            NEXT_BUFFER => {
                match self.settings.buffers.as_ref().map(|buffers| ops::next(thread, buffers)).transpose()? {
                    Some(Some(buffer)) => Ok(buffer),
                    Some(None) => refuse!(thread, UnpicklingError, "not enough out-of-band buffers"),
                    None => refuse!(
                        thread,
                        UnpicklingError,
                        "pickle stream refers to out-of-band data but no *buffers* argument was given"
                    ),
                }
            }
            READONLY_BUFFER => {
                let buffer = self.pop(thread)?;
                let view = view_of(thread, &buffer)?;
                let is_read_only = ops::get_attr(thread, &view, name!(thread, "readonly"))?.to(thread)?;
                if is_read_only { Ok(buffer) } else { ops::call_method(thread, &view, name!(thread, "toreadonly"), []) }
            }
            b' '..=b'~' if !matches!(opcode, b'\'' | b'\\') => {
                refuse!(thread, UnpicklingError, "invalid load key, '{}'.", char::from(opcode))
            }
            _ => refuse!(thread, UnpicklingError, "invalid load key, '\\x{opcode:02x}'."),
        }
    }

    /// Takes the last mark and all that follows it.
    fn marked(&mut self, thread: &Thread) -> PyResult<Vec<Value>> {
        self.pop_mark(thread).map(|start| self.stack.split_off(start))
    }

    fn named_global(&mut self, thread: &mut Thread, encoding: &str) -> PyResult {
        let mut name = || self.filled_line(thread).and_then(|line| codecs::decode(thread, line, encoding, "strict"));
        let (module, name) = (name()?, name()?);
        self.global(thread, module, name)
    }

    fn global(&self, thread: &mut Thread, module: Obj<Str>, name: Obj<Str>) -> PyResult {
        match self.owner {
            Some(owner) => ops::call_method(
                thread,
                owner.as_value(),
                name!(thread, "find_class"),
                [module.as_value(), name.as_value()],
            ),
            None => find_global(thread, module, name, self.protocol, self.settings.fix_imports),
        }
    }

    fn persistent(&self, thread: &mut Thread, id: &Value) -> PyResult {
        let Some(owner) = self.owner else { return refuse_persistent(thread) };
        ops::call_method(thread, owner.as_value(), name!(thread, "persistent_load"), [id])
    }

    fn extension(&self, thread: &mut Thread, code: i32) -> PyResult {
        if code <= 0 {
            refuse!(thread, UnpicklingError, "EXT specifies code <= 0");
        }
        let (cache, key) = (thread.import_from("copyreg", "_extension_cache")?, Value::from_i32(code));
        if let Some(known) = ops::lookup_item(thread, &cache, &key)? {
            return Ok(known);
        }
        let registry = thread.import_from("copyreg", "_inverted_registry")?;
        let Some(names) = ops::lookup_item(thread, &registry, &key)? else {
            bail!(thread, ValueError, "unregistered extension code {code}")
        };
        let names = names.downcast::<Tuple>().and_then(|names| match names.items() {
            [module, name] => module.downcast().cloned().zip(name.downcast().cloned()),
            _ => None,
        });
        let Some((module, name)) = names else {
            bail!(thread, ValueError, "_inverted_registry[{code}] isn't a 2-tuple of strings")
        };
        let object = self.global(thread, module, name)?;
        ops::set_item(thread, &cache, &key, &object).map(|()| object)
    }

    fn construct(&mut self, thread: &mut Thread, opcode: &str, keywords: Option<Value>) -> PyResult {
        let (arguments, class) = (self.pop(thread)?, self.pop(thread)?);
        if !class.is_instance::<Type>() {
            refuse!(thread, UnpicklingError, "{opcode} class argument must be a type, not {}", class.class());
        }
        let Some(arguments) = arguments.downcast::<Tuple>() else {
            refuse!(thread, UnpicklingError, "{opcode} args argument must be a tuple, not {}", arguments.class());
        };
        let new = ops::get_attr(thread, &class, name!(thread, "__new__"))?;
        Value::with_prefix(&class, arguments, |arguments| match keywords.map(Value::into_obj::<Dict>) {
            None => ops::call_slice(thread, &new, arguments),
            Some(Ok(keywords)) => ops::call_with_dict(thread, &new, arguments, &keywords),
            Some(Err(other)) => {
                refuse!(thread, UnpicklingError, "{opcode} kwargs argument must be a dict, not {}", other.class())
            }
        })
    }

    /// Moves the values from `start` up into the list below them.
    pub(super) fn append(&mut self, thread: &mut Thread, start: usize) -> PyResult<()> {
        let target = self.below(thread, start)?;
        if let Some(list) = target.exact::<List>() {
            list.edit(thread).extend(self.stack.drain(start..));
            return Ok(());
        }
        let items = self.stack.split_off(start);
        if !items.is_empty()
            && let Some(extend) = ops::lookup_attr(thread, &target, name!(thread, "extend"))?
        {
            return ops::call(thread, &extend, [&thread.value(items)]).map(drop);
        }
        items.iter().try_for_each(|item| ops::call_method(thread, &target, name!(thread, "append"), [item]).map(drop))
    }

    pub(super) fn set_items(&mut self, thread: &mut Thread, start: usize) -> PyResult<()> {
        self.below(thread, start).and_then(|target| self.store_pairs(thread, &target, start, "SETITEMS"))
    }

    fn store_pairs(&mut self, thread: &mut Thread, target: &Value, start: usize, opcode: &str) -> PyResult<()> {
        let mut items = self.stack.drain(start..);
        if items.len() % 2 == 1 {
            refuse!(thread, UnpicklingError, "odd number of items for {opcode}");
        }
        if let Some(dict) = target.exact::<Dict>().filter(|dict| items.len() > 2 && dict.len(thread) == 0) {
            *dict.table.edit(thread) = pyvm_vm::types::dict::Table::with_capacity(items.len() / 2);
        }
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            match target.exact::<Dict>() {
                Some(dict) if let Some(hash) = key.exact::<Str>().map(|key| key.hash()) => {
                    match dict.table.get(thread).find_same(hash, &key) {
                        Some(None) => dict.table.edit(thread).push(hash, key, value),
                        _ => dict.set_hashed(thread, key, hash, value)?,
                    }
                }
                Some(dict) => dict.set(thread, key, value)?,
                None => ops::set_item(thread, target, &key, &value)?,
            }
        }
        Ok(())
    }

    pub(super) fn add_items(&mut self, thread: &mut Thread, start: usize) -> PyResult<()> {
        let target = self.below(thread, start)?;
        self.stack.drain(start..).try_for_each(|item| match target.exact::<Set>() {
            Some(set) => set.add(thread, item),
            None => ops::call_method(thread, &target, name!(thread, "add"), [&item]).map(drop),
        })
    }

    /// Gives the object under the top of the stack the state on the top.
    pub(super) fn build(&mut self, thread: &mut Thread) -> PyResult<()> {
        let (state, object) = (self.pop(thread)?, self.below(thread, self.stack.len())?);
        if let Some(method) = ops::lookup_attr(thread, &object, name!(thread, "__setstate__"))? {
            return ops::call(thread, &method, [&state]).map(drop);
        }
        let (entries, slots) = match state.downcast::<Tuple>().map(|pair| pair.items()) {
            Some([entries, slots]) => (entries, Some(slots)),
            _ => (&state, None),
        };
        if !entries.is_none() {
            let Some(entries) = entries.downcast::<Dict>() else {
                refuse!(thread, UnpicklingError, "state is not a dictionary")
            };
            fill_attributes(thread, &object, entries)?;
        }
        let (Some(slots), mut position) = (slots, 0) else { return Ok(()) };
        let Some(slots) = slots.downcast::<Dict>() else {
            refuse!(thread, UnpicklingError, "slot state is not a dictionary")
        };
        while let Some((name, value)) = slots.next_item(thread, &mut position) {
            name.to(thread).and_then(|name| ops::set_attr(thread, &object, name, value))?;
        }
        Ok(())
    }
}

/// `object.__dict__.update(entries)`. Where it can, it leaves the attributes inline, and makes no dict.
fn fill_attributes(thread: &mut Thread, object: &Value, entries: &Dict) -> PyResult<()> {
    let class = object.class();
    let has_own_dict = object.attributes().is_some()
        && class.has_payload::<Object>()
        && class.inherits(thread, Special::GetAttribute, Object::class())
        && class
            .lookup(thread, name!(thread, "__dict__"))
            .is_some_and(|getter| !getter.is_instance::<pyvm_vm::types::Property>());
    let (mut dict, mut position) = (None, 0);
    while let Some((key, value)) = entries.next_item(thread, &mut position) {
        let name = key.exact::<Str>().map(|name| thread.intern_str(name));
        match name {
            Some(name) if has_own_dict && class.lookup(thread, &name).is_none() => {
                ops::generic_set_attr(thread, object, &name, Some(value))?
            }
            _ => {
                let dict = match &mut dict {
                    Some(dict) => dict,
                    unknown => unknown.insert(ops::get_attr(thread, object, name!(thread, "__dict__"))?),
                };
                ops::set_item(thread, dict, &name.map_or(key, Value::from), &value)?;
            }
        }
    }
    Ok(())
}
