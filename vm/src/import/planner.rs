//! The interface between importing and whatever decides which modules to put off.

use crate::interpreter::tracing::Step;
use crate::prelude::*;
use hashbrown::{HashMap, HashSet};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// When the body of an imported module runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImportMode {
    /// At the `import` statement, unless that says `lazy`.
    #[default]
    Eager,
    /// At its first use, if a trace shows that no program could tell.
    Adaptive,
    /// At its first use, for every top-level import outside `try`.
    Lazy,
}

/// Gives the module of an absolute name, as if there were no planner.
pub type Load = fn(&mut Thread, &Obj<Str>) -> PyResult;

/// Puts off modules' bodies. A *pending* module is a real module object that has nothing but its name yet.
pub trait Planner {
    /// Stands in for `load`, whether or not the module is loaded already.
    fn load(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult;
    /// Runs the body of a pending module, unless this thread is running it.
    fn run(&self, thread: &mut Thread, module: &Module) -> PyResult<()>;
    fn run_all(&self, thread: &mut Thread) -> PyResult<()>;
    /// A [`Promise`](super::pending::Promise), if the pending module is sure to define the name.
    fn promise(&self, thread: &mut Thread, module: &Obj<Module>, name: &Obj<Str>) -> Option<Value>;
    /// What `import *` will find in a pending module, if that is known.
    fn public_names(&self, thread: &mut Thread, module: &Module) -> Option<Vec<Obj<Str>>>;
    fn note_class(&self, class: &Type);
    /// The subclasses that `class` would have if nothing had been put off, in the order that they would have.
    fn subclasses(&self, thread: &mut Thread, class: &Type) -> PyResult<Vec<Obj<Type>>>;
    /// Sees each instruction before it runs, while [`Thread::observe_instructions`] is on.
    fn observe(&self, thread: &mut Thread, step: &Step);
    /// Hears that a name of a module was read, at least once for each site, while [`Deferral::is_listening`].
    fn note_use(&self, thread: &Thread, namespace: &Obj<Dict>, name: &Obj<Str>);
}

/// The namespace, which this keeps its id for, and the promise.
type SetAside = (Obj<Dict>, Value);

/// A VM's state for imports that are put off.
#[derive(Default)]
pub struct Deferral {
    mode: Cell<ImportMode>,
    /// Whether a name or a module can be pending. Until then nothing else here is looked at.
    pub(crate) is_active: Cell<bool>,
    pub is_listening: Cell<bool>,
    pub(crate) is_observing: Cell<bool>,
    /// Whether anything but the planner wants to hear of instructions.
    pub(crate) has_audience: Cell<bool>,
    planner: OnceCell<Rc<dyn Planner>>,
    /// The ids of the namespaces that a program has had in hand. No name in those is ever pending.
    pub(super) exposed: RefCell<HashSet<u64>>,
    /// The namespaces that have had a pending name, oldest first.
    pub(super) namespaces: RefCell<Vec<Obj<Dict>>>,
    /// By a namespace's id and a name, the promises that could not be kept when that was exposed.
    pub(super) set_aside: RefCell<HashMap<(u64, String), SetAside>>,
    /// The submodules that lazy statements have named, each with the promise that imports it.
    pub(super) submodules: RefCell<HashMap<String, Value>>,
}

impl Deferral {
    pub fn mode(&self) -> ImportMode {
        self.mode.get()
    }

    /// Call it once, before the program starts.
    pub fn start(&self, mode: ImportMode, planner: Rc<dyn Planner>) {
        self.mode.set(mode);
        self.is_active.set(true);
        self.planner.get_or_init(|| planner);
    }

    #[inline(always)]
    pub(crate) fn planner(&self) -> Option<&dyn Planner> {
        self.planner.get().map(|planner| &**planner)
    }
}

#[inline]
pub(super) fn load(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
    match thread.vm().imports.planner() {
        Some(planner) => planner.load(thread, name, super::load),
        None => super::load(thread, name),
    }
}
