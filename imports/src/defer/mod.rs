//! Modules whose bodies are put off.
//!
//! Time here is that of an eager run, in *ticks*. Putting off an import goes through all that it would import, and each
//! module takes a tick where its body would begin and one where that would end.

mod run;
mod walk;

use crate::preload::Loaded;
use crate::state::held::{Classes, Held};
use crate::state::print::Digest;
use crate::trace::{ABSENT, Encoded, Print, Source};
use hashbrown::HashMap;
use pyvm_vm::import::pending::Promise;
use pyvm_vm::prelude::*;
pub use run::Cause;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Running,
    Done,
}

/// What a record says that a body leaves behind, ready for looking up.
#[derive(Default)]
struct Expected {
    /// By the digest of each name.
    names: HashMap<u64, Print>,
    bases: Vec<Print>,
}

pub struct Pending {
    pub name: Obj<Str>,
    module: Obj<Module>,
    source: Source,
    /// The importer of the bundle that it is in.
    bundle: Option<Value>,
    digest: u64,
    encoded: Encoded,
    expected: OnceCell<Expected>,
    code: RefCell<Option<Loaded>>,
    progress: Cell<Progress>,
    /// The pending module whose body would have imported it first.
    importer: Option<Rc<Pending>>,
    /// Whether it runs at its place in that body.
    is_tied: bool,
    /// Whether that body must have begun before this one does, since they are in a cycle.
    follows: Cell<bool>,
    first_tick: u32,
    last_tick: Cell<u32>,
    since: Instant,
    /// What it reads.
    held: RefCell<Vec<Held>>,
    /// The numbers of the pending modules that read what it makes.
    readers: RefCell<Vec<u32>>,
    promises: RefCell<HashMap<u64, Obj<Promise>>>,
    /// The submodules that become its attributes while its body runs, each with its tick, in order.
    submodules: RefCell<Vec<(u32, Obj<Str>, Value)>>,
}

impl Pending {
    fn expected(&self) -> &Expected {
        self.expected.get_or_init(|| {
            let outcome = self.encoded.outcome().unwrap_or_default();
            let names = outcome.names.iter().map(|(name, print)| (Digest::default().bytes(name.as_bytes()).0, *print));
            Expected { names: names.collect(), bases: outcome.bases }
        })
    }

    /// The print of what its body binds to the name.
    fn print_of(&self, name: &str) -> Print {
        self.expected().names.get(&Digest::default().bytes(name.as_bytes()).0).copied().unwrap_or(ABSENT)
    }

    pub fn is_waiting(&self) -> bool {
        self.progress.get() == Progress::Waiting
    }

    pub fn last_tick(&self) -> u32 {
        self.last_tick.get()
    }

    pub fn derives_from(&self, class: Print) -> bool {
        self.expected().bases.contains(&class)
    }

    pub fn promise(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        let text = name.as_ascii().filter(|text| self.is_waiting() && self.print_of(text) > crate::trace::UNKNOWN)?;
        let mut promises = self.promises.borrow_mut();
        let promise = promises.entry(Digest::default().bytes(text.as_bytes()).0);
        Some(promise.or_insert_with(|| Promise::of_body(thread, &self.module, name)).to_value())
    }

    pub fn public_names(&self, thread: &Thread) -> Option<Vec<Obj<Str>>> {
        // What has been stored from outside is not on the list.
        let names =
            self.encoded.outcome()?.public.filter(|_| self.is_waiting() && self.module.dict.len(thread) == 1)?;
        Some(names.iter().map(|name| thread.intern(name)).collect())
    }
}

/// Every module that has been put off.
#[derive(Default)]
pub struct Deferred {
    /// A module's number is one above its place.
    all: RefCell<Vec<Rc<Pending>>>,
    /// The bodies that are running, innermost last.
    running: RefCell<Vec<Rc<run::Running>>>,
    /// The tick of code that has not been put off.
    clock: Cell<u32>,
    classes: RefCell<Classes>,
}

impl Deferred {
    pub fn of(&self, module: &Module) -> Option<Rc<Pending>> {
        self.numbered(module.pending.get())
    }

    fn numbered(&self, number: u32) -> Option<Rc<Pending>> {
        self.all.borrow().get((number as usize).checked_sub(1)?).cloned()
    }

    fn of_value(&self, module: &Value) -> Option<Rc<Pending>> {
        self.of(module.downcast::<Module>()?)
    }

    /// The `__path__` of a package, pending or not.
    pub fn folders_of(&self, thread: &Thread, package: &Value) -> Option<Vec<Value>> {
        crate::locate::folders_of(thread, package).or_else(|| {
            let pending = self.of_value(package)?;
            Some(vec![thread.value(crate::locate::first_folder(&pending.name.to_string(), &pending.source)?)])
        })
    }

    pub fn waiting(&self) -> Vec<Rc<Pending>> {
        self.all.borrow().iter().filter(|pending| pending.is_waiting()).cloned().collect()
    }

    /// The tick of the code that is running.
    pub fn now(&self) -> u32 {
        self.running.borrow().last().map_or(self.clock.get(), |running| running.tick.get())
    }

    fn tick(&self) -> u32 {
        self.clock.set(self.clock.get() + 1);
        self.clock.get()
    }
}
