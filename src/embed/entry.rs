//! A host's VM, and what happens whenever control passes between the two.
#![allow(unsafe_code)]

use super::handles::Handles;
use super::limits::Limits;
use super::stubs::Stubs;
use super::{Error, ErrorKind, Object, Options, Result, Value, setup};
use pyvm_vm::heap::{Heap, Meter};
use pyvm_vm::interpreter::ReadyCall;
use pyvm_vm::prelude::{PyResult, Thread, raise};
use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};

/// A callback is running that must not use the VM.
const BUSY: u8 = 1;
/// A panic has left the VM in no known state.
const BROKEN: u8 = 2;
const LIMITED: u8 = 4;

/// How far above the place where the stack was measured a call is still taken to be on it.
const STACK_SLACK: usize = 64 * 1024;

pub(super) struct State {
    /// The innermost borrow of `main`.
    thread: Cell<*mut Thread>,
    main: *mut Thread,
    pub heap: &'static Heap,
    /// Reasons to enter the slow way.
    gate: Cell<u8>,
    /// How many host functions are running.
    callbacks: Cell<u32>,
    pub scopes: Cell<u32>,
    /// The start and the size of the native stack that the VM last ran on.
    stack: Cell<(usize, usize)>,
    pub handles: UnsafeCell<Handles>,
    pub limits: Limits,
    pub stubs: RefCell<Stubs>,
}

/// A virtual machine, with its own objects and modules. Those on different threads run in parallel.
///
/// Dropping it waits for the scripts' threads, runs their exit functions and finalizers, and frees everything.
pub struct Vm(NonNull<State>);

#[cold]
#[inline(never)]
fn wrong_thread(thread: &Thread) -> pyvm_vm::Raised {
    raise!(thread, RuntimeError, "a thread that a script has started cannot call the host")
}

impl Vm {
    pub fn new(options: Options) -> Result<Vm> {
        if let Some(seed) = options.config.hash_seed {
            pyvm_vm::types::str::seed_hashes(seed);
        }
        let thread = catch_unwind(AssertUnwindSafe(|| pyvm_vm::Vm::start(options.config.vm_options())))
            .map_err(Error::of_panic)?;
        let (heap, main) = (thread.heap(), Box::into_raw(thread));
        let vm = Vm(NonNull::from(Box::leak(Box::new(State {
            thread: Cell::new(main),
            main,
            heap,
            gate: Cell::new(0),
            callbacks: Cell::new(0),
            scopes: Cell::new(0),
            stack: Cell::new((0, 0)),
            handles: UnsafeCell::default(),
            limits: Limits::new(heap),
            stubs: RefCell::default(),
        }))));
        vm.enter(|thread| setup::prepare(&vm, thread, options)).map(|()| vm)
    }

    #[inline(always)]
    pub(super) fn state(&self) -> &State {
        // SAFETY: the state lives until the VM and all that it holds have been dropped.
        unsafe { self.0.as_ref() }
    }

    /// For something that the VM itself owns.
    pub(super) fn alias(&self) -> ManuallyDrop<Vm> {
        ManuallyDrop::new(Vm(self.0))
    }

    /// Whether a host function, or another callback of this VM, is running.
    #[inline(always)]
    pub fn is_in_callback(&self) -> bool {
        self.state().callbacks.get() > 0 || self.is_busy()
    }

    #[inline(always)]
    pub(super) fn is_busy(&self) -> bool {
        self.state().gate.get() & BUSY != 0
    }

    pub(super) fn set_limited(&self, is_limited: bool) {
        self.state().gate.update(|gate| gate & !LIMITED | if is_limited { LIMITED } else { 0 });
    }

    /// Whether a call needs nothing done before or after it.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        let (state, marker) = (self.state(), MaybeUninit::<u8>::uninit());
        let (lowest, size) = state.stack.get();
        state.gate.get() == 0 && marker.as_ptr().addr().wrapping_sub(lowest) < size && !state.heap.is_interrupted()
    }

    /// Runs the VM for the host.
    #[inline(always)]
    pub(super) fn enter<T>(&self, action: impl FnOnce(&mut Thread) -> PyResult<T>) -> Result<T> {
        let charged_before = if self.is_open() { None } else { Some(self.open()?) };
        let result = self.enter_open(action);
        let Some(charged) = charged_before else { return result };
        self.close(charged);
        result.map_err(|error| self.uncharged_copy(error))
    }

    /// As [`enter`](Self::enter), once the VM [is open](Self::is_open).
    #[inline(always)]
    pub(super) fn enter_open<T>(&self, action: impl FnOnce(&mut Thread) -> PyResult<T>) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(
            #[inline(always)]
            || {
                // SAFETY: whoever has borrowed the thread further out is waiting for a callback.
                let thread = unsafe { &mut *self.state().thread.get() };
                // The check runs finalizers, and finds a halt that the script has swallowed.
                let result = action(thread).and_then(|result| thread.check_interrupts().map(|()| result));
                result.map_err(|raised| Error::caught(self, thread, raised))
            },
        ));
        outcome.unwrap_or_else(|panic| Err(self.break_down(panic)))
    }

    #[cold]
    fn break_down(&self, panic: Box<dyn Any + Send>) -> Error {
        self.state().gate.update(|gate| gate | BROKEN);
        Error::of_panic(panic)
    }

    /// The call of a Python function, if the VM [is open](Self::is_open) and no argument needs a box.
    #[inline(always)]
    pub(super) fn ready_call(&self, callable: Value, args: &[Value]) -> Option<ReadyCall> {
        let (Value::Object(handle), true) = (callable, self.is_open()) else { return None };
        // SAFETY: whoever has borrowed the thread further out is waiting for a callback.
        let thread = unsafe { &mut *self.state().thread.get() };
        let argument = |index: usize| self.peek(args.get(index)?).map(|object| Object::clone(&object));
        thread.ready_call(self.peek_handle(handle)?.exact()?, args.len(), argument)
    }

    /// As [`enter_open`](Self::enter_open). So little is guarded here that the guard costs nothing.
    #[inline(always)]
    pub(super) fn run_ready(&self, call: ReadyCall) -> Result<Object> {
        // SAFETY: as in `ready_call`.
        let thread = unsafe { &mut *self.state().thread.get() };
        match catch_unwind(AssertUnwindSafe(|| call.run(thread))) {
            Ok(Ok(result)) if !self.state().heap.is_interrupted() => Ok(result),
            Ok(outcome) => self.conclude(outcome),
            Err(panic) => Err(self.break_down(panic)),
        }
    }

    #[cold]
    #[inline(never)]
    fn conclude(&self, outcome: PyResult) -> Result<Object> {
        self.enter_open(|_| outcome)
    }

    /// As [`enter`](Self::enter), for a result that goes to the host.
    #[inline(always)]
    pub(super) fn produce(&self, action: impl FnOnce(&mut Thread) -> PyResult<Object>) -> Result<Value> {
        Ok(self.export(self.enter(action)?))
    }

    /// Returns the heap that was being charged for allocations.
    #[inline(never)]
    fn open(&self) -> Result<Option<&'static Heap>> {
        let state = self.state();
        if state.gate.get() & BROKEN != 0 {
            return Err(Error::of_kind(ErrorKind::Panic, "SystemError", "the VM has failed before".into()));
        } else if self.is_busy() {
            return Err(Error::misuse("this callback cannot use the VM"));
        }
        if !self.is_in_callback() {
            // SAFETY: nothing else is using the thread.
            let thread = unsafe { &mut *state.main };
            let (lowest, size) = state.stack.get();
            if thread.native_stack().end.wrapping_sub(lowest) >= size - size.min(STACK_SLACK / 2) {
                thread.move_here();
                state.stack.set((thread.native_stack().start, thread.native_stack().len() + STACK_SLACK));
            }
            thread.clear_halt();
            state.limits.start_call(state.heap);
        }
        Ok(Meter::charge_to(state.limits.counts_memory().then_some(state.heap)))
    }

    #[inline(never)]
    fn close(&self, charged_before: Option<&'static Heap>) {
        Meter::charge_to(charged_before);
        if !self.is_in_callback() {
            self.state().limits.end_call();
        }
    }

    /// The host will free the error, so it must not stay on the meter.
    #[cold]
    fn uncharged_copy(&self, error: Error) -> Error {
        let (copy, state) = (error.clone(), self.state());
        let charged = Meter::charge_to(state.limits.counts_memory().then_some(state.heap));
        drop(error);
        Meter::charge_to(charged);
        copy
    }

    /// The host's functions need not be safe to call from other threads.
    #[inline(always)]
    pub(super) fn is_hosts(&self, thread: &Thread) -> bool {
        ptr::eq(thread, self.state().main)
    }

    #[inline(always)]
    pub(super) fn check_caller(&self, thread: &Thread) -> PyResult<()> {
        if !self.is_hosts(thread) {
            return Err(wrong_thread(thread));
        }
        Ok(())
    }

    /// Runs a host function for a script. `body` may use the VM, and the handles that it is given end with it.
    #[inline(always)]
    pub(super) fn call_back(&self, thread: &mut Thread, body: impl FnOnce(&mut Thread) -> PyResult) -> PyResult {
        let state = self.state();
        self.check_caller(thread)?;
        let kept = self.temporary_count();
        state.callbacks.update(|running| running + 1);
        let result = body(thread);
        state.callbacks.update(|running| running - 1);
        self.release_temporaries(kept);
        result
    }

    /// Within [`call_back`](Self::call_back), runs the host's own code.
    #[inline(always)]
    pub(super) fn lend(&self, thread: &mut Thread, host: impl FnOnce() -> Result) -> PyResult {
        let state = self.state();
        if state.limits.counts_memory() {
            self.set_charging(false);
        }
        let outer = state.thread.replace(thread);
        let result = catch_unwind(AssertUnwindSafe(host)).unwrap_or_else(|panic| Err(Error::of_panic(panic)));
        state.thread.set(outer);
        let result = result.map_err(|error| error.raise(self, thread));
        if state.limits.counts_memory() {
            self.set_charging(true);
        }
        self.object(thread, result?)
    }

    #[cold]
    #[inline(never)]
    fn set_charging(&self, is_on: bool) {
        Meter::charge_to(is_on.then_some(self.state().heap));
    }

    /// Runs host code at a point where Python cannot run. `None` if it panicked.
    #[inline(always)]
    pub(super) fn while_busy<T>(&self, host: impl FnOnce() -> T) -> Option<T> {
        let gate = &self.state().gate;
        let before = gate.replace(gate.get() | BUSY);
        let result = catch_unwind(AssertUnwindSafe(host)).ok();
        gate.set(before);
        result
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        let _ = self.enter(|thread| {
            crate::shutdown::finish(thread);
            pyvm_imports::Imports::of(thread).into_iter().for_each(|imports| imports.finish(thread));
            Ok(())
        });
        let state = self.state();
        state.limits.end();
        if state.gate.get() & BROKEN != 0 {
            return;
        }
        self.while_busy(|| {
            drop(self.with_handles(std::mem::take));
            // SAFETY: no call is in progress, and the host holds none of the VM's own references.
            unsafe { Box::from_raw(state.main).destroy_vm() };
        });
        // SAFETY: what held an alias has been dropped, or will never run again.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
