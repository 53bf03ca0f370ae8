//! The state that all threads of one virtual machine share.
#![allow(unsafe_code)]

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
    /// After how many calls and turns of its loops a function gets superinstructions, if it ever does.
    pub fuses_after: Option<u16>,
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
    /// Whether another VM has started this one, through `concurrent.interpreters`.
    pub is_subinterpreter: bool,
    /// The native modules that can be imported.
    pub modules: Vec<&'static NativeModule>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            warm_up: Some(2),
            fuses_after: Some(1000),
            optimize: 0,
            bytes_warning: 0,
            checks_codecs: false,
            import_time: 0,
            cpu_count: None,
            is_subinterpreter: false,
            modules: Vec::new(),
        }
    }
}

pub struct Vm {
    pub options: Options,
    /// The most digits that conversion between `int` and `str` accepts. Zero means no limit.
    pub int_max_str_digits: Cell<usize>,
    pub imports: crate::import::Deferral,
    pub(crate) names: Names,
    pub(crate) lookups: LookupCache,
    pub(crate) routines: crate::interpreter::Routines,
    pub(crate) native_classes: NativeStates,
    /// Classes that `__class__` was assigned away from. Native code may still be borrowing them.
    pub(crate) replaced_classes: RefCell<HashMap<u64, Obj<Type>>>,
    pub(crate) threads: &'static Threads,
    pub(crate) audit_hooks: RefCell<Vec<Value>>,
    pub(crate) defers_halts: Cell<bool>,
    /// Whether a host may halt the VM. Nothing wakes its main thread for that, so that thread waits in short spells.
    pub can_be_halted: Cell<bool>,
    last_version: Cell<u32>,
    modules: OnceCell<Obj<Dict>>,
    builtins: OnceCell<Obj<Dict>>,
    sys: OnceCell<Obj<Dict>>,
    states: RefCell<HashMap<TypeId, Box<dyn Any>>>,
}

/// # Safety
/// `leaked` came from a box, and is not used again.
pub(crate) unsafe fn free<T>(leaked: *const T) {
    // SAFETY: as the caller promises.
    drop(unsafe { Box::from_raw(leaked.cast_mut()) });
}

impl Vm {
    /// Makes a VM and returns its main thread. What is `'static` in it lasts until [`Thread::destroy_vm`].
    pub fn start(options: Options) -> Box<Thread> {
        let vm = Box::leak(Box::new(Vm {
            options,
            int_max_str_digits: Cell::new(4300),
            imports: Default::default(),
            names: Names::default(),
            lookups: LookupCache::default(),
            routines: Default::default(),
            native_classes: NativeStates::default(),
            replaced_classes: RefCell::default(),
            threads: Box::leak(Box::default()),
            audit_hooks: RefCell::default(),
            defers_halts: Cell::new(false),
            can_be_halted: Cell::new(false),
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
    #[inline]
    pub fn state<T: Default + 'static>(&self) -> &'static T {
        if let Some(state) = self.vm().states.borrow().get(&TypeId::of::<T>()) {
            // SAFETY: states are filed under their own type, and the box lives as long as the VM.
            return unsafe { &*std::ptr::from_ref::<dyn Any>(&**state).cast() };
        }
        self.new_state()
    }

    #[cold]
    fn new_state<T: Default + 'static>(&self) -> &'static T {
        let mut states = self.vm().states.borrow_mut();
        let state = states.entry(TypeId::of::<T>()).or_insert_with(|| Box::<T>::default());
        let state: *const T = state.downcast_ref().expect("states are filed under their own type");
        // SAFETY: the box lives as long as the VM.
        unsafe { &*state }
    }

    /// Frees the VM of this main thread, and all its objects, without running any Python. A VM that still has other
    /// threads is left in memory, since they may be waiting in system calls that write to it.
    ///
    /// # Safety
    /// No frame of this thread is linked. No value of the VM, and nothing borrowed from it, is used or dropped again.
    pub unsafe fn destroy_vm(self: Box<Thread>) {
        self.close_threads();
        let (vm, heap) = (self.vm(), self.heap());
        if vm.threads.has_others() {
            return std::mem::forget(self);
        }
        drop(self);
        // SAFETY: as the caller promises. A reference reads its object when it is dropped, so the pages go last.
        unsafe {
            heap.drop_objects();
            drop(vm.states.take());
            let threads = vm.threads;
            threads.forget_seats();
            free(vm);
            heap.free_pages();
            // An onlooker may go on reading these two, which are small and now empty.
            if !threads.is_watched.get() {
                free(threads);
                free(heap);
            }
        }
    }

    /// Takes the VM apart, and says how many objects of each class have a reference that nothing holds. The objects of
    /// a VM that still has other threads are not examined.
    ///
    /// # Safety
    /// As for [`destroy_vm`](Self::destroy_vm).
    #[cfg(feature = "checked")]
    pub unsafe fn find_leaks(self: Box<Thread>) -> std::collections::BTreeMap<String, usize> {
        self.close_threads();
        let (vm, heap) = (self.vm(), self.heap());
        if vm.threads.has_others() {
            std::mem::forget(self);
            return Default::default();
        }
        drop(self);
        // SAFETY: as the caller promises.
        unsafe {
            heap.find_leaks(|| {
                drop(vm.states.take());
                vm.threads.forget_seats();
                free(vm);
            })
        }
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
