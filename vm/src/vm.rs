//! The state that all threads of one virtual machine share.

use crate::class::{LookupCache, NativeStates, Type};
use crate::heap::Heap;
use crate::names::Names;
use crate::native::NativeModule;
use crate::threads::Threads;
use crate::types::Dict;
use crate::{Obj, Thread, Value, platform};
use hashbrown::HashMap;
use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};

#[derive(Clone)]
pub struct Options {
    /// How often a site runs before it is quickened. `None` turns quickening off.
    pub warm_up: Option<u8>,
    /// Whether quickened instructions are fused into superinstructions.
    pub fuses: bool,
    /// What `compile` and `exec` optimize by default: the number of `-O` flags.
    pub optimize: u8,
    /// The number of `-b` flags: whether mixing `bytes` and `str` warns, or is an error.
    pub bytes_warning: u8,
    /// Whether the names of encodings and error handlers are checked even where they are not used: `-X dev`.
    pub checks_codecs: bool,
    /// The level of `-X importtime`.
    pub import_time: u8,
    /// What `os.cpu_count` says, in place of the truth.
    pub cpu_count: Option<i32>,
    /// The native modules that can be imported.
    pub modules: Vec<&'static NativeModule>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            warm_up: Some(2),
            fuses: true,
            optimize: 0,
            bytes_warning: 0,
            checks_codecs: false,
            import_time: 0,
            cpu_count: None,
            modules: Vec::new(),
        }
    }
}

pub struct Vm {
    pub options: Options,
    /// The most digits that conversion between `int` and `str` accepts. Zero means no limit.
    pub int_max_str_digits: Cell<usize>,
    pub(crate) names: Names,
    pub(crate) lookups: LookupCache,
    pub(crate) routines: crate::interpreter::Routines,
    pub(crate) native_classes: NativeStates,
    /// Classes that `__class__` was assigned away from. Native code may still be borrowing them.
    pub(crate) replaced_classes: RefCell<HashMap<u64, Obj<Type>>>,
    pub(crate) threads: Threads,
    pub(crate) audit_hooks: RefCell<Vec<Value>>,
    last_version: Cell<u32>,
    modules: OnceCell<Obj<Dict>>,
    builtins: OnceCell<Obj<Dict>>,
    sys: OnceCell<Obj<Dict>>,
    states: RefCell<HashMap<TypeId, &'static dyn Any>>,
}

impl Vm {
    /// Makes a VM, which lives as long as the process, and returns its main thread.
    pub fn start(options: Options) -> Box<Thread> {
        let vm = Box::leak(Box::new(Vm {
            options,
            int_max_str_digits: Cell::new(4300),
            names: Names::default(),
            lookups: LookupCache::default(),
            routines: Default::default(),
            native_classes: NativeStates::default(),
            replaced_classes: RefCell::default(),
            threads: Threads::default(),
            audit_hooks: RefCell::default(),
            last_version: Cell::new(0),
            modules: OnceCell::new(),
            builtins: OnceCell::new(),
            sys: OnceCell::new(),
            states: RefCell::default(),
        }));
        Thread::new(vm, Heap::new(), vm.threads.add_seat(platform::thread_ident()))
    }

    /// A number that no other dict or routine of this VM has had. Zero once they have run out.
    pub(crate) fn fresh_version(&self) -> u32 {
        let Some(version) = self.last_version.get().checked_add(1).filter(|&version| version != u32::MAX) else {
            return 0;
        };
        self.last_version.set(version);
        version
    }
}

impl Thread {
    /// This VM's one `T`, made on first use. Native modules keep their state here.
    pub fn state<T: Default + 'static>(&self) -> &'static T {
        let mut states = self.vm().states.borrow_mut();
        let state = *states.entry(TypeId::of::<T>()).or_insert_with(|| Box::leak(Box::<T>::default()));
        state.downcast_ref().expect("states are filed under their own type")
    }

    fn namespace(&self, cell: &'static OnceCell<Obj<Dict>>) -> &'static Obj<Dict> {
        cell.get_or_init(|| Dict::new(self))
    }

    /// The dict that `sys.modules` starts as.
    pub fn modules(&self) -> &'static Obj<Dict> {
        self.namespace(&self.vm().modules)
    }

    /// The namespace of the `builtins` module.
    pub fn builtins(&self) -> &'static Obj<Dict> {
        self.namespace(&self.vm().builtins)
    }

    /// The namespace of the `sys` module.
    pub fn sys(&self) -> &'static Obj<Dict> {
        self.namespace(&self.vm().sys)
    }
}
