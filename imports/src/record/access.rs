//! Reads of foreign objects, as facts.

use super::natives::{self, Nature};
use super::places::dict_of;
use super::{Recorder, module_link};
use crate::state::{self, link_to, print};
use crate::trace::{Fact, Link, Step, UNKNOWN};
use hashbrown::{HashMap, HashSet};
use pyvm_vm::class::TypeFlags;
use pyvm_vm::import::pending::{self, Promise};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{FrozenSet, Function, Set};

/// A body that reads more is quicker to run than to check.
const MOST_FACTS: u32 = 20_000;
/// How far native code is taken to look into nested containers.
pub const DEEP: u32 = 12;

/// What a task has read so far.
#[derive(Default)]
pub struct Facts {
    count: u32,
    /// The fact that has each object as its value, by way of the module that made the object.
    located: HashMap<u64, u32>,
    /// The first fact that had each object as its value, by whatever way.
    first_with: HashMap<u64, u32>,
    /// For a parent and a link, the fact and the id of its value.
    known: HashMap<(u32, Link<'static>), (u32, Option<u64>)>,
    /// For a dict's id and a key's hash, the id of the value.
    entries: HashMap<(u64, i64), Option<u64>>,
    wholes: HashSet<u64>,
}

impl Recorder {
    pub(super) fn is_foreign(&self, thread: &Thread, object: &Value) -> bool {
        object.reference_count().is_none() || thread.heap().owner_of(object) != self.present
    }

    /// Whether what is read of it must be noted.
    fn counts(&self, thread: &Thread, object: &Value) -> bool {
        self.is_inert() && object.reference_count().is_some() && self.is_foreign(thread, object)
    }

    fn add_fact(
        &mut self,
        thread: &mut Thread,
        parent: u32,
        link: Link<'static>,
        object: &Value,
        value: Option<&Value>,
    ) -> u32 {
        let (id, facts) = (value.map(Value::id), &mut self.task().facts);
        if let Some(&(fact, _)) = facts.known.get(&(parent, link.clone())).filter(|(_, known)| *known == id) {
            return fact;
        }
        let print = match link {
            Link::Contents | Link::Slots => print::of_contents(thread, object, &link),
            Link::Module { .. } => UNKNOWN,
            _ => print::of(thread, value),
        };
        let number = facts.count;
        facts.count += 1;
        facts.known.insert((parent, link.clone()), (number, id));
        let can_change = |value: &&Value| {
            value.reference_count().is_some()
                && value.class().layout().is_traced()
                && value.downcast::<Tuple>().is_none()
        };
        let first = value.filter(can_change).map(|value| *facts.first_with.entry(value.id()).or_insert(number));
        self.task().steps.push(Step::Read(Fact {
            parent,
            link,
            print,
            same_as: first.filter(|&first| first != number),
        }));
        if number > MOST_FACTS {
            self.obstruct(|| "reads too much outside itself".into());
        } else if value.is_some_and(|value| value.class().has(TypeFlags::FINALIZER)) && !self.is_stream(thread, value) {
            self.obstruct(|| "reads an object with a finalizer, which waiting would keep alive".into());
        }
        number
    }

    fn is_stream(&self, thread: &Thread, value: Option<&Value>) -> bool {
        let streams =
            ["__stdin__", "__stdout__", "__stderr__"].map(|name| thread.sys().get_name(thread, &thread.intern(name)));
        streams.into_iter().flatten().any(|stream| value.is_some_and(|value| value.is(stream)))
    }

    /// The fact whose value is a foreign object.
    fn locate(&mut self, thread: &mut Thread, object: &Value) -> Option<u32> {
        if let Some(&fact) = self.task().facts.located.get(&object.id()) {
            return Some(fact);
        }
        let owner = &self.tasks[thread.heap().owner_of(object) as usize];
        let home =
            state::loaded(thread, &owner.name).and_then(|module| Some(module.downcast::<Module>()?.dict.to_value()));
        let Some((name, mut holder, way)) = self.places.find(thread, object, home.clone()) else {
            self.obstruct(|| format!("reads a {} that no module leads to", object.class()));
            return None;
        };
        if let Some(&root) =
            self.by_name.get(&name).filter(|_| !way.is_empty() && !home.is_some_and(|home| home.is(&holder)))
        {
            // The module's record does not vouch for what another has made.
            self.tasks[root as usize].is_disturbed = true;
        }
        let module = state::loaded(thread, &name)?;
        let was_partial = module.downcast::<Module>()?.is_initializing(thread);
        let mut fact = self.add_fact(thread, 0, module_link(&name, was_partial), &module, Some(&holder));
        for (link, part) in way {
            fact = self.add_fact(thread, fact, link, &holder, Some(&part));
            holder = part;
        }
        self.task().facts.located.insert(object.id(), fact);
        Some(fact)
    }

    fn add_reader(&mut self, object: &Value, key: i64) {
        self.readers.entry(object.id()).or_default().push((self.present, key));
    }

    /// Reads one entry of a dict.
    pub(super) fn read_entry(&mut self, thread: &mut Thread, dict: &Obj<Dict>, key: &Value) {
        if !self.counts(thread, dict.as_value()) {
            return;
        }
        let (hash, is_plain) =
            (key.exact::<Str>().map_or(0, |name| name.hash()), key.class().is::<Str>() || key.class().is::<Bytes>());
        let value = state::entry(thread, dict, key).filter(|_| is_plain);
        let id = value.as_ref().map(Value::id);
        if let Some(&known) = self.task().facts.entries.get(&(dict.as_value().id(), hash)).filter(|_| hash != 0) {
            // A change by another body ties the two, but the import system binds modules with no body's help.
            if known != id && value.is_some_and(|value| value.downcast::<Module>().is_some()) {
                self.obstruct(|| "looks for a module both before and after that is imported".into());
            }
            return;
        }
        let module = dict.get_name(thread, name!(thread, "__name__"));
        if module.is_some_and(|module| module.is_text("typing"))
            && key.exact::<Str>().is_some_and(|name| natives::is_made_on_demand(name))
        {
            return;
        }
        let Some(link) = link_to(key) else { return self.read_contents(thread, dict.as_value()) };
        if value.as_ref().is_some_and(|value| value.class().is::<Promise>()) {
            return self.obstruct(|| "reads a name that was pending".into());
        }
        self.task().facts.entries.insert((dict.as_value().id(), hash), id);
        if let Some(parent) = self.locate(thread, dict.as_value()) {
            self.add_fact(thread, parent, link, dict.as_value(), value.as_ref());
            self.add_reader(dict.as_value(), hash);
        }
    }

    /// Reads all that a container, a class, a function or a cell holds.
    pub(super) fn read_contents(&mut self, thread: &mut Thread, object: &Value) {
        if !self.counts(thread, object) || !self.task().facts.wholes.insert(object.id()) {
            return;
        }
        if thread.modules().is(object) {
            return self.obstruct(|| "goes through sys.modules".into());
        }
        if let Some(parent) = self.locate(thread, object) {
            self.add_fact(thread, parent, Link::Contents, object, None);
            self.add_reader(object, 0);
        }
    }

    fn read_slots(&mut self, thread: &mut Thread, object: &Value) {
        if !object.slots().is_empty()
            && self.counts(thread, object)
            && self.task().facts.wholes.insert(!object.id())
            && let Some(parent) = self.locate(thread, object)
        {
            self.add_fact(thread, parent, Link::Slots, object, None);
            self.add_reader(object, 0);
        }
    }

    /// Reads a class with its bases and metaclass, where any operation may look for a special method.
    pub(super) fn read_class(&mut self, thread: &mut Thread, class: &Type) {
        let this = class.to_value();
        if class.is_immutable() || !self.is_inert() || !self.task().facts.wholes.insert(this.id() ^ 1) {
            return;
        }
        for base in
            class.mro(thread).iter().filter(|base| base.downcast::<Type>().is_some_and(|base| !base.is_immutable()))
        {
            self.read_contents(thread, base);
        }
        self.read_class(thread, class.metaclass());
    }

    /// Reads what decides how an object behaves, and none of its state.
    pub(super) fn glance(&mut self, thread: &mut Thread, object: &Value) {
        self.read_class(thread, object.downcast::<Type>().map_or(object.class(), |class| class));
    }

    /// The dict of a foreign instance. Those of `typing` come out of its caches, and are never changed.
    fn read_attributes(&mut self, thread: &mut Thread, object: &Value) -> Option<Obj<Dict>> {
        if let Some(module) = object.downcast::<Module>() {
            return Some(module.dict.clone());
        }
        let dict = dict_of(thread, object)?;
        if self.counts(thread, object) && !self.memo.is_from_typing(thread, object.class()) {
            let parent = self.locate(thread, object)?;
            let fact = self.add_fact(thread, parent, Link::Attributes, object, Some(dict.as_value()));
            self.task().facts.located.entry(dict.as_value().id()).or_insert(fact);
            return Some(dict);
        }
        Some(dict).filter(|_| !self.is_foreign(thread, object))
    }

    /// Reads one attribute, or with no name all of them.
    pub(super) fn read_attribute(&mut self, thread: &mut Thread, object: &Value, name: Option<&Obj<Str>>) {
        let is_dict = name.is_some_and(|name| **name == *"__dict__");
        if let Some(module) = object.downcast::<Module>() {
            self.note_use(&module.dict, name);
            self.settle(thread, module, name);
        } else if is_dict {
            dict_of(thread, object);
        }
        if !self.is_inert() || object.reference_count().is_none() {
            return;
        }
        self.glance(thread, object);
        match self.memo.nature(object.class()) {
            // A method is judged when it is called.
            _ if name
                .and_then(|name| object.class().lookup(thread, name))
                .is_some_and(|found| found.downcast::<pyvm_vm::native::Native>().is_some()) => {}
            _ if name.is_some_and(|name| **name == *"__class__") => return,
            Nature::Stateful | Nature::Unknown if self.is_foreign(thread, object) => {
                return self.obstruct(|| format!("looks at the state of a {}", object.class()));
            }
            _ if object.class().is::<Function>() => self.read_contents(thread, object),
            _ => {}
        }
        if let Some(frame) = object.exact::<pyvm_vm::types::FrameObject>()
            && name.is_some_and(|name| **name == *"f_back")
            && *frame.code.name == *"<module>"
        {
            return self.obstruct(|| "looks at the frames of its importer".into());
        }
        if !self.memo.is_from_typing(thread, object.class()) {
            self.read_slots(thread, object);
        }
        match (self.read_attributes(thread, object), name) {
            (Some(_), Some(_)) if is_dict => {}
            (Some(dict), Some(name)) => {
                self.read_entry(thread, &dict, name.as_value());
                if object.downcast::<Module>().is_some() && dict.get_name(thread, name).is_none() {
                    self.read_entry(thread, &dict, name!(thread, "__getattr__").as_value());
                }
            }
            (Some(dict), None) => self.look_into(thread, dict.as_value(), 2),
            (None, _) => {}
        }
    }

    /// What was put off before the recording began is resolved before it is read, so that the fact has its value.
    fn settle(&mut self, thread: &mut Thread, module: &Obj<Module>, name: Option<&Obj<Str>>) {
        if self.is_inert() && module.pending.get() != 0 {
            drop(
                ops::lookup_attr(thread, module.as_value(), name!(thread, "__spec__"))
                    .map_err(|raised| thread.take_exception(raised)),
            );
            self.resume(thread);
        }
        name.into_iter().for_each(|name| self.settle_name(thread, &module.dict, name));
    }

    pub(super) fn settle_name(&mut self, thread: &mut Thread, namespace: &Obj<Dict>, name: &Obj<Str>) {
        if self.is_inert()
            && pending::binding(thread, namespace, name)
                .is_some_and(|found| found.exact::<Promise>().is_some_and(|promise| promise.awaited().is_some()))
        {
            drop(pending::settle(thread, namespace, name).map_err(|raised| thread.take_exception(raised)));
            self.resume(thread);
        }
    }

    /// Reads what an object holds, and so on for `depth` more levels.
    pub(super) fn look_into(&mut self, thread: &mut Thread, object: &Value, depth: u32) {
        if object.reference_count().is_none() {
            return;
        }
        if self.memo.nature(object.class()) == Nature::Stateful {
            self.change(thread, object, None);
        } else if self.memo.nature(object.class()) == Nature::Unknown && self.is_foreign(thread, object) {
            self.obstruct(|| format!("looks at the state of a {}", object.class()));
        }
        if self.is_inert() {
            self.look_further(thread, object, depth, &mut HashSet::new());
        }
    }

    fn look_further(&mut self, thread: &mut Thread, object: &Value, depth: u32, seen: &mut HashSet<u64>) {
        if object.reference_count().is_none() || !object.class().layout().is_traced() {
            return;
        }
        self.glance(thread, object);
        let nature = self.memo.nature(object.class());
        if nature == Nature::Container && !object.is_instance::<FrozenSet>() {
            self.read_contents(thread, object);
        }
        let is_view = nature == Nature::View;
        let holds_items =
            nature == Nature::Container || object.downcast::<Tuple>().is_some() || object.downcast::<Set>().is_some();
        if (is_view || holds_items && depth > 0) && seen.insert(object.id()) {
            for part in thread.referents(object) {
                // The class of a view of a class's dict has been read already.
                if !(is_view && self.is_class_dict(thread, &part)) {
                    self.look_further(thread, &part, depth - u32::from(!is_view), seen);
                }
            }
        }
    }

    pub(super) fn is_class_dict(&self, thread: &Thread, dict: &Value) -> bool {
        dict.exact::<Dict>().is_some_and(|dict| {
            dict.get_name(thread, name!(thread, "__doc__")).is_some()
                && dict.get_name(thread, name!(thread, "__spec__")).is_none()
        })
    }

    /// Notes a real use of a module, or of the module that one of its names was imported from.
    pub(super) fn note_use(&mut self, namespace: &Obj<Dict>, name: Option<&Obj<Str>>) {
        let is_location =
            |name: &str| matches!(name, "__file__" | "__path__" | "__spec__" | "__loader__" | "__cached__");
        self.task().reads_location |= name.and_then(|name| name.as_ascii()).is_some_and(is_location);
        let id = namespace.as_value().id();
        let source = name.and_then(|name| self.imported_names.get(&(id, name.hash())));
        let used = [self.by_dict.get(&id).copied(), source.copied()];
        self.task().uses.extend(used.into_iter().flatten());
    }
}
