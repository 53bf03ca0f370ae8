//! What each instruction reads and changes.

use super::access::DEEP;
use super::natives::{self, Nature};
use super::{OUTSIDE, Recorder};
use crate::state::{loaded, text_in};
use pyvm_opcodes::{IN_PLACE, Intrinsic, Laziness, Opcode};
use pyvm_vm::import::pending;
use pyvm_vm::interpreter::tracing::Step;
use pyvm_vm::prelude::*;
use pyvm_vm::types::MappingProxy;

impl Recorder {
    /// Looks at an instruction that is about to run, and says whether to go on watching.
    pub fn observe(&mut self, thread: &mut Thread, step: &Step) -> bool {
        let task = if thread.serial() == self.thread { self.top() } else { OUTSIDE };
        if std::mem::replace(&mut self.present, task) != task {
            thread.heap().allocate_for(task);
        }
        self.task().step_count += 1;
        if (std::mem::take(&mut self.should_look_at_clock) || self.task().step_count.is_multiple_of(4096))
            && self.has_seen_enough()
        {
            return false;
        }
        if task != OUTSIDE && !self.is_in_body(thread, step) {
            return true;
        }
        if !self.is_trusted(thread, step) {
            self.look_at(thread, step);
        }
        true
    }

    /// Whether the instruction is not one of those that find and load the present task's module.
    fn is_in_body(&mut self, thread: &Thread, step: &Step) -> bool {
        if let Some(body) = &self.task().body {
            // What a statement does in the import system is noted as the import.
            return !(body.has_ended()
                || self.task().statement.is_some() && self.memo.is_importlib(thread, step.function));
        }
        let globals = &step.function.globals;
        let starts = step.is_first
            && *step.function.code().name == *"<module>"
            && loaded(thread, &self.task().name)
                .is_some_and(|module| module.downcast::<Module>().is_some_and(|module| module.dict.is(globals)));
        if starts {
            self.task().body = thread.frame_at(0);
            self.by_dict.insert(globals.as_value().id(), self.present);
        }
        starts
    }

    /// Whether the instruction is in library code whose reads and changes do not count.
    fn is_trusted(&mut self, thread: &mut Thread, step: &Step) -> bool {
        if self.task().trusted.take_if(|(frame, _)| frame.has_ended()).is_some() {
            thread.heap().allocate_for(self.present);
        }
        if step.is_first && self.task().trusted.is_none() {
            let gets_logger = std::mem::take(&mut self.task().gets_logger);
            if gets_logger || self.memo.only_caches(thread, step.function) {
                self.task().trusted = thread.frame_at(0).map(|frame| (frame, gets_logger));
                thread.heap().allocate_for(if gets_logger { OUTSIDE } else { self.present });
                self.task().statement = None;
            }
        }
        match self.task().trusted {
            None => false,
            Some((_, true)) => true,
            Some((_, false)) => {
                let is_trusted = self.memo.is_from_library(thread, step.function);
                // A warning is an effect even there.
                if is_trusted
                    && matches!(
                        step.opcode,
                        Opcode::CALL | Opcode::CALL_KW | Opcode::CALL_METHOD | Opcode::CALL_METHOD_KW
                    )
                {
                    self.check_trusted_call(step.run);
                }
                is_trusted
            }
        }
    }

    fn read_global(&mut self, thread: &mut Thread, step: &Step, name: &Obj<Str>) {
        let globals = &step.function.globals;
        self.note_use(globals, Some(name));
        self.settle_name(thread, globals, name);
        self.read_entry(thread, globals, name.as_value());
        if globals.get_name(thread, name).is_none() {
            self.read_builtin(thread, step, name);
        }
    }

    fn read_builtin(&mut self, thread: &mut Thread, step: &Step, name: &Obj<Str>) {
        self.read_item(thread, &step.function.builtins, name.as_value());
    }

    pub(super) fn read_item(&mut self, thread: &mut Thread, container: &Value, key: &Value) {
        let proxied = container.exact::<MappingProxy>().map(|proxy| &proxy.0);
        let container = proxied.unwrap_or(container);
        self.look_into(thread, key, DEEP);
        match container.downcast::<Dict>() {
            Some(_) if proxied.is_some() && self.is_class_dict(thread, container) => {}
            Some(dict) => {
                self.glance(thread, container);
                self.note_use(dict, key.exact::<Str>());
                self.read_entry(thread, dict, key);
            }
            None => self.look_into(thread, container, 0),
        }
    }

    fn store_name(&mut self, thread: &mut Thread, namespace: &Value, name: &Obj<Str>) {
        self.glance(thread, namespace);
        self.change(thread, namespace, Some(name.as_value()));
        match self.importing.take() {
            Some(source) => self.imported_names.insert((namespace.id(), name.hash()), source),
            None => self.imported_names.remove(&(namespace.id(), name.hash())),
        };
    }

    /// Reads a name of a module without using it yet, and gives the task that its value is from.
    fn import_from(&mut self, thread: &mut Thread, module: &Value, name: &Obj<Str>) -> Option<u32> {
        let dict = module.downcast::<Module>().map(|module| &module.dict);
        let package = dict.and_then(|dict| text_in(thread, dict, name!(thread, "__name__")));
        if let Some(full_name) = package.map(|package| format!("{package}.{name}"))
            && let Some(submodule) = loaded(thread, &full_name)
            && dict?.get_name(thread, name).is_none_or(|found| found.is(&submodule))
        {
            self.found_loaded(thread, &full_name, &submodule);
        }
        let uses = std::mem::take(&mut self.task().uses);
        self.read_attribute(thread, module, Some(name));
        self.task().uses = uses;
        let id = dict?.as_value().id();
        self.imported_names.get(&(id, name.hash())).or(self.by_dict.get(&id)).copied()
    }

    fn import_all(&mut self, thread: &mut Thread, step: &Step, module: &Value) {
        let Some(dict) = module.downcast::<Module>().map(|module| module.dict.clone()) else {
            return self.obstruct(|| "imports * from something that is not a module".into());
        };
        self.import_from(thread, module, name!(thread, "__all__"));
        let names = match dict.get_name(thread, name!(thread, "__all__")).cloned() {
            Some(declared) => {
                self.look_into(thread, &declared, 0);
                let declared = crate::state::items(thread, &declared).unwrap_or_default();
                declared.iter().filter_map(Value::downcast::<Str>).cloned().collect()
            }
            None => {
                self.read_contents(thread, dict.as_value());
                Vec::from_iter(
                    pending::names(thread, &dict).into_iter().filter(|name| name.text().get(0) != Some(b'_'.into())),
                )
            }
        };
        for name in names {
            self.importing = self.import_from(thread, module, &name);
            self.store_name(thread, step.namespace.unwrap_or(step.function.globals.as_value()), &name);
        }
    }

    fn look_at(&mut self, thread: &mut Thread, step: &Step) {
        use Opcode::*;
        let (globals, [a, b, c]) = (step.function.globals.as_value(), step.operands);
        if step.is_first && self.is_inert() && !self.memo.is_from_library(thread, step.function) {
            self.read_contents(thread, step.function.as_value());
        }
        if !matches!(step.opcode, IMPORT_FROM | STORE_NAME | STORE_GLOBAL | CALL_INTRINSIC) {
            (self.task().statement, self.importing) = (None, None);
        }
        match (step.opcode, step.name, b) {
            (LOAD_GLOBAL, Some(name), _) => self.read_global(thread, step, name),
            (LOAD_NAME | LOAD_FROM_DICT_OR_GLOBALS, Some(name), _) => {
                let namespace = b.or(step.namespace);
                namespace.into_iter().for_each(|namespace| self.read_item(thread, namespace, name.as_value()));
                if namespace.and_then(Value::downcast::<Dict>).is_none_or(|own| own.get_name(thread, name).is_none()) {
                    self.read_global(thread, step, name);
                }
            }
            (STORE_GLOBAL | DELETE_GLOBAL, Some(name), _) => self.store_name(thread, globals, name),
            (STORE_NAME | DELETE_NAME, Some(name), _) => {
                self.store_name(thread, step.namespace.unwrap_or(globals), name)
            }
            (LOAD_DEREF, _, Some(cell)) => self.read_contents(thread, cell),
            (LOAD_FROM_DICT_OR_DEREF, ..) => c.into_iter().for_each(|cell| self.read_contents(thread, cell)),
            (STORE_DEREF | DELETE_DEREF, _, Some(cell)) => self.change(thread, cell, None),
            (LOAD_ATTR | LOAD_METHOD, name, Some(object)) => self.read_attribute(thread, object, name),
            (STORE_ATTR | DELETE_ATTR, name, Some(object)) => {
                self.change_attribute(thread, object, name.map(Obj::as_value))
            }
            (LOAD_SUPER_ATTR | LOAD_SUPER_METHOD, ..) => step.run.iter().for_each(|value| self.glance(thread, value)),
            (LOAD_SUBSCR, _, Some(container)) => {
                let Some(key) = c else { return };
                let lacks =
                    |dict: &Obj<Dict>| key.exact::<Str>().is_none_or(|name| dict.get_name(thread, name).is_none());
                if crate::state::kind_is(container, "collections.defaultdict")
                    && container.downcast::<Dict>().is_some_and(lacks)
                {
                    self.change(thread, container, Some(key));
                }
                self.read_item(thread, container, key);
            }
            (CONTAINS_OP, _, Some(item)) => c.into_iter().for_each(|container| self.search(thread, container, item)),
            (JUMP_IF_CONTAINS, _, Some(container)) => {
                a.into_iter().for_each(|item| self.search(thread, container, item))
            }
            (STORE_SUBSCR | DELETE_SUBSCR, _, Some(container)) => {
                self.glance(thread, container);
                c.into_iter().for_each(|key| self.look_into(thread, key, DEEP));
                // A method that is written in Python shows for itself what it changes.
                if self.memo.nature(container.class()) != Nature::Fixed {
                    self.change(thread, container, c);
                }
                a.filter(|_| container.downcast::<List>().is_some())
                    .into_iter()
                    .for_each(|items| self.look_into(thread, items, 0));
            }
            (BINARY_OP, _, Some(left)) => {
                if step.x & IN_PLACE != 0 && self.memo.nature(left.class()) != Nature::Fixed {
                    self.change(thread, left, None);
                }
                let depth = if left.downcast::<Str>().is_some() { DEEP } else { 1 };
                [b, c].into_iter().flatten().for_each(|operand| self.look_into(thread, operand, depth));
            }
            (COMPARE_OP | JUMP_IF_COMPARE | FORMAT_VALUE | SET_ADD | JUMP_IF_EXC_MATCH, ..) => {
                let operands = [a.filter(|_| step.opcode != SET_ADD), b, c];
                operands.into_iter().flatten().for_each(|operand| self.look_into(thread, operand, DEEP));
            }
            (MAP_ADD, _, Some(key)) => self.look_into(thread, key, DEEP),
            (BUILD_SET | BUILD_MAP, ..) => {
                let keys = step.run.iter().step_by(if step.opcode == BUILD_MAP { 2 } else { 1 });
                keys.for_each(|key| self.look_into(thread, key, DEEP));
            }
            (JUMP_IF_TRUE | JUMP_IF_SEQUENCE | JUMP_IF_MAPPING, ..) => {
                a.into_iter().for_each(|value| self.test(thread, value))
            }
            (UNPACK_PAIR, ..) => c.into_iter().for_each(|items| self.look_into(thread, items, 0)),
            (UNARY_OP, _, Some(value)) => self.test(thread, value),
            (SET_UPDATE, _, Some(items)) => self.look_into(thread, items, DEEP),
            (
                LIST_EXTEND | DICT_UPDATE | DICT_MERGE | UNPACK_SEQUENCE | UNPACK_EX | GET_ITER | FOR_ITER | GET_AITER
                | GET_ANEXT | GET_AWAITABLE | GET_YIELD_FROM_ITER | YIELD_FROM | LOAD_SPECIAL,
                _,
                Some(object),
            ) => self.look_into(thread, object, 0),
            (RAISE_VARARGS, ..) if step.x > 0 => {
                // Raising gives an exception a traceback.
                for raised in a.into_iter() {
                    self.glance(thread, raised);
                    raised.downcast::<Type>().is_none().then(|| self.change(thread, raised, None));
                }
            }
            (CALL | CALL_KW | CALL_METHOD | CALL_METHOD_KW, ..) => {
                step.run.split_first().into_iter().for_each(|(callable, args)| self.call(thread, callable, args));
            }
            (CALL_FUNCTION_EX, ..) => self.call_spreading(thread, step.run),
            (CALL_INTRINSIC, ..) => self.intrinsic(thread, step),
            (IMPORT_NAME, ..) => {
                self.task().statement = Some((None, false));
                self.read_builtin(thread, step, name!(thread, "__import__"));
                let names_lazy_ones =
                    step.function.globals.get_name(thread, name!(thread, "__lazy_modules__")).is_some();
                if step.x == Laziness::Explicit as u8 || names_lazy_ones {
                    self.obstruct(|| "has lazy imports of its own".into());
                }
            }
            (IMPORT_FROM, Some(name), Some(module)) => self.importing = self.import_from(thread, module, name),
            _ => {}
        }
    }

    /// `item in container`
    fn search(&mut self, thread: &mut Thread, container: &Value, item: &Value) {
        self.read_item(thread, container, item);
        if container.downcast::<List>().is_some() || container.downcast::<Tuple>().is_some() {
            self.look_into(thread, container, DEEP);
        }
    }

    /// Asks for a value's truth, which for most objects with a state of their own does not depend on that.
    fn test(&mut self, thread: &mut Thread, value: &Value) {
        let class = value.class();
        if value.reference_count().is_some()
            && (class.has_special(thread, Special::Len) || class.has_special(thread, Special::Bool))
        {
            self.look_into(thread, value, 0);
        } else {
            self.glance(thread, value);
        }
    }

    fn intrinsic(&mut self, thread: &mut Thread, step: &Step) {
        match (Intrinsic::from_x(step.x), step.run) {
            (Some(Intrinsic::Print), _) => self.obstruct(|| "prints".into()),
            (Some(Intrinsic::ImportStar), [module]) => self.import_all(thread, step, module),
            (Some(Intrinsic::BuildClass), _) => self.read_builtin(thread, step, name!(thread, "__build_class__")),
            (Some(Intrinsic::MatchClass), [subject, class, ..]) => {
                self.glance(thread, class);
                self.read_attribute(thread, subject, None);
            }
            (Some(Intrinsic::SubscriptGeneric | Intrinsic::TypeAlias), _) => {
                let typing = loaded(thread, "typing");
                typing.into_iter().for_each(|typing| self.found_loaded(thread, "typing", &typing));
            }
            (_, arguments) => arguments.iter().for_each(|argument| self.look_into(thread, argument, 0)),
        }
    }
}

impl super::calls::Memo {
    fn only_caches(&mut self, thread: &Thread, function: &Obj<pyvm_vm::types::Function>) -> bool {
        self.is_from_library(thread, function) && {
            let (module, code) = (function.globals.get_name(thread, name!(thread, "__name__")), function.code());
            let module = module.and_then(Value::exact::<Str>).and_then(|module| module.as_ascii());
            module.zip(code.qualname.as_ascii()).is_some_and(|(module, name)| natives::only_caches(module, name))
        }
    }
}
