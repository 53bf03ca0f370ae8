//! Changes to objects, which tie tasks together or keep them eager.

use super::Recorder;
use super::natives::Nature;
use crate::state::kind;
use crate::trace::UNKNOWN;
use pyvm_vm::prelude::*;

impl Recorder {
    /// Notes that those who have read the key, or all of the object, now come before a change by the present task.
    pub(super) fn note_conflicts(&mut self, object: u64, key: i64) {
        for &(reader, read) in self.readers.get(&object).into_iter().flatten() {
            if reader != self.present && (key == 0 || read == 0 || read == key) {
                self.conflicts.insert((reader, self.present));
            }
        }
    }

    /// Changes an object, or one entry of a dict.
    pub(super) fn change(&mut self, thread: &mut Thread, object: &Value, key: Option<&Value>) {
        if object.reference_count().is_none() {
            return;
        }
        let name = key.and_then(Value::exact::<Str>);
        self.note_conflicts(object.id(), name.map_or(0, |name| name.hash()));
        let owner = thread.heap().owner_of(object);
        if owner == self.present {
            return;
        }
        // The rest of the group may go on to use what it has read.
        let outcome = &mut self.tasks[owner as usize].outcome;
        if self.by_dict.get(&object.id()) == Some(&owner) {
            let is_hit = |other: &str| name.is_none_or(|name| **name == *other);
            outcome.names.iter_mut().filter(|(other, _)| is_hit(other)).for_each(|(_, print)| *print = UNKNOWN);
            outcome.names.extend(
                name.filter(|_| !outcome.names.iter().any(|(other, _)| is_hit(other)))
                    .map(|name| (name.to_string().into(), UNKNOWN)),
            );
        }
        outcome.public = None;
        if !self.changes.contains_key(&(self.present, owner)) {
            let what = self.describe(thread, object, name, owner);
            self.changes.insert((self.present, owner), what);
        }
        if owner <= super::OUTSIDE {
            let what = self.changes[&(self.present, owner)].clone();
            self.obstruct(|| what);
        }
        // What it leaves there may depend on what was there.
        if matches!(self.memo.nature(object.class()), Nature::Container) && name.is_none() {
            self.read_contents(thread, object);
        }
    }

    fn describe(&mut self, thread: &mut Thread, object: &Value, key: Option<&Obj<Str>>, owner: u32) -> String {
        let key = key.map(|key| format!(".{key}")).unwrap_or_default();
        if let Some(module) = self.places.module_of(thread, object) {
            return format!("changes {module}{key}");
        } else if thread.modules().is(object) {
            return "changes sys.modules".into();
        } else if let Some(class) = object.downcast::<Type>() {
            return format!("changes the class {}", class.full_name(thread));
        }
        let owner = Some(&self.tasks[owner as usize].name).filter(|name| !name.is_empty());
        let class = if object.class().is::<Dict>() { kind(object) } else { object.class().to_string() };
        format!("changes a {class} of {}", owner.map_or("another module's".into(), |name| format!("{name}'s")))
    }

    pub(super) fn change_attribute(&mut self, thread: &mut Thread, object: &Value, name: Option<&Value>) {
        self.glance(thread, object);
        match object.downcast::<Module>() {
            Some(module) => {
                self.note_use(&module.dict, None);
                self.change(thread, module.dict.as_value(), name);
            }
            None => {
                self.change(thread, object, None);
                // Readers of an attribute are listed under the instance's dict, which it has if there are any.
                if let Some(dict) = object.existing_dict() {
                    self.note_conflicts(
                        dict.as_value().id(),
                        name.and_then(Value::exact::<Str>).map_or(0, |name| name.hash()),
                    );
                }
            }
        }
    }
}
