//! One thread of Python execution. Holding it mutably is the right to run Python code.

use crate::class::Special;
use crate::heap::{Heap, Interrupts, Pending};
use crate::interpreter::Stack;
use crate::threads::Seat;
use crate::types::{BaseException, Module};
use crate::{Field, Obj, PyResult, Raised, Value, Vm, bail, name, ops};
use smallvec::SmallVec;
use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// Native stack kept in reserve for the work between two checks, and for raising `RecursionError`.
const STACK_RESERVE: usize = 96 * 1024;

/// Runs the program's handlers for the signals that have arrived.
pub type SignalHook = fn(&mut Thread) -> PyResult<()>;
/// Shows an exception that nothing can catch, given what was going on and the object concerned.
const DEEPEST_FINALIZER: u32 = 8;

pub type UnraisableHook = fn(&mut Thread, Obj<BaseException>, Option<&str>, &Value);

#[repr(C)]
pub struct Thread {
    pub(crate) stack: Stack,
    heap: &'static Heap,
    vm: &'static Vm,
    pub(crate) exception: Field<Option<Obj<BaseException>>>,
    pub(crate) handled: Field<Option<Obj<BaseException>>>,
    native_stack_limit: usize,
    /// The containers whose `repr` is being made.
    pub(crate) showing: Vec<u64>,
    /// How many finalizers are running, one inside another.
    finalizers_running: u32,
    /// The interrupts that have come while they are held, if they are.
    held: Option<Interrupts>,
    pub(crate) seat: Rc<Seat>,
    pub(crate) hooks: crate::interpreter::tracing::Hooks,
    pub(crate) locals: RefCell<Vec<Rc<dyn Any>>>,
    /// A shortcut to `decimal`'s context variable, which every operation reads. Any change of context clears it.
    pub decimal_context: Field<Option<Value>>,
    pub signal_hook: Option<SignalHook>,
    pub unraisable_hook: Option<UnraisableHook>,
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.seat.thread.set(std::ptr::null());
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl Thread {
    pub(crate) fn new(vm: &'static Vm, heap: &'static Heap, seat: Rc<Seat>) -> Box<Thread> {
        let mut thread = Box::new(Thread {
            stack: Stack::default(),
            heap,
            vm,
            exception: Field::default(),
            handled: Field::default(),
            native_stack_limit: 0,
            showing: Vec::new(),
            finalizers_running: 0,
            held: None,
            hooks: Default::default(),
            seat,
            locals: RefCell::default(),
            decimal_context: Field::default(),
            signal_hook: None,
            unraisable_hook: None,
        });
        thread.measure_native_stack();
        thread.seat.thread.set(&*thread);
        thread
    }

    pub(crate) fn measure_native_stack(&mut self) {
        let room = stacker::remaining_stack().unwrap_or(512 * 1024).min(64 << 20);
        self.native_stack_limit = stack_pointer() - room + STACK_RESERVE.min(room / 2);
    }

    #[inline(always)]
    pub fn vm(&self) -> &'static Vm {
        self.vm
    }

    #[inline(always)]
    pub fn heap(&self) -> &'static Heap {
        self.heap
    }

    /// Raises `RecursionError` if the native stack is nearly used up. Native code that recurses calls this.
    /// Calls, comparisons, hashing, `repr` and `next` through [`ops`] already do.
    #[inline(always)]
    pub fn check_stack(&self) -> PyResult<()> {
        if stack_pointer() < self.native_stack_limit {
            bail!(self, RecursionError, "maximum recursion depth exceeded");
        }
        Ok(())
    }

    /// The addresses of the system thread's stack that this one may use, from the caller's down.
    pub fn native_stack(&self) -> std::ops::Range<usize> {
        self.native_stack_limit..stack_pointer()
    }

    /// Runs signal handlers, finalizers, the collector and other threads, if any is waiting. Native loops that can run for
    /// long call this, as does a system call that was interrupted.
    #[inline(always)]
    pub fn check_interrupts(&mut self) -> PyResult<()> {
        if self.heap.is_interrupted() { self.serve_interrupts() } else { Ok(()) }
    }

    /// Runs the finalizers and the collection that are waiting, which cannot raise.
    #[inline(never)]
    pub(crate) fn tidy(&mut self) {
        // A finalizer would be halted too, so it waits.
        if self.is_halted() {
            return;
        }
        // A chain of finalizers that each release the next would otherwise nest as deeply as it is long.
        if self.heap.acknowledge(Interrupts::FINALIZERS)
            && self.finalizers_running < DEEPEST_FINALIZER
            && self.held.is_none()
        {
            self.run_all_finalizers();
        }
        if self.heap.acknowledge(Interrupts::COLLECT) {
            self.collect_when_due();
        }
    }

    #[cold]
    #[inline(never)]
    fn serve_interrupts(&mut self) -> PyResult<()> {
        self.check_halt()?;
        self.tidy();
        if let Some(held) = &mut self.held {
            [Interrupts::SWITCH, Interrupts::SIGNAL]
                .into_iter()
                .filter(|&reason| self.heap.acknowledge(reason))
                .for_each(|reason| *held |= reason);
            return Ok(());
        }
        if self.heap.acknowledge(Interrupts::SWITCH) {
            self.pass_turn();
        }
        self.run_signal_handlers()
    }

    /// Runs `action`, and leaves other threads, signal handlers and finalizers for afterwards.
    pub(crate) fn holding_interrupts<T>(&mut self, action: impl FnOnce(&mut Thread) -> T) -> T {
        let outer = self.held.replace(Interrupts::empty());
        let result = action(self);

        let mut waiting = std::mem::replace(&mut self.held, outer).unwrap_or(Interrupts::empty());
        waiting.set(Interrupts::FINALIZERS, !self.heap.pending.borrow().is_empty());
        self.heap.interrupt(waiting);
        result
    }

    /// Whether this thread has signal handlers to run.
    pub(crate) fn is_signalled(&self) -> bool {
        self.heap.interrupt_flags().load(Ordering::Relaxed) & Interrupts::SIGNAL.bits() != 0 && self.is_main()
    }

    /// Runs the handlers of the signals that have come, or leaves them for the main thread.
    pub(crate) fn run_signal_handlers(&mut self) -> PyResult<()> {
        match self.signal_hook {
            _ if !self.heap.acknowledge(Interrupts::SIGNAL) => {}
            Some(hook) if self.is_main() => return hook(self),
            _ => self.vm.threads.signal_waits.set(true),
        }
        Ok(())
    }

    /// Runs every queued `__del__` and weak reference callback. As in CPython, what one releases goes before the rest.
    pub fn run_all_finalizers(&mut self) {
        let (raising, heap) = (self.exception.take(), self.heap);
        self.finalizers_running += 1;
        let mut waiting = SmallVec::<[Pending; 4]>::new();
        while let Some(mut work) = {
            heap.acknowledge(Interrupts::FINALIZERS);
            waiting.extend(heap.pending.borrow_mut().drain(..).rev());
            waiting.pop()
        } {
            let (what, function, result) = match &mut work {
                Pending::Release(row) => {
                    if row.pop().is_some() {
                        waiting.push(work);
                    }
                    continue;
                }
                Pending::Finalizer(object) => {
                    self.heap.mark_finalized(object.word().address());
                    let Some(method) = object.class().special(self, Special::Del) else { continue };
                    let result = ops::call_bound(self, &method, object, []);
                    ("deallocator", method, result)
                }
                Pending::Callback { callback, reference } => {
                    ("weakref callback", callback.clone(), ops::call(self, callback, [&*reference]))
                }
            };
            if let Err(raised) = result {
                self.report_unraisable_in(raised, &format!("Exception ignored while calling {what}"), &function);
            }
        }
        self.finalizers_running -= 1;
        self.exception.set(raising);
    }

    /// Passes the exception being raised to `sys.unraisablehook`.
    pub fn report_unraisable(&mut self, raised: Raised, message: Option<&str>, object: &Value) {
        let exception = self.take_exception(raised);
        if let Some(frame) = self.frame_at(0).filter(|_| !exception.traceback.is_some()) {
            exception.traceback.set(Some(self.make(crate::types::Traceback::at(frame)).into()));
        }
        if let Some(hook) = self.unraisable_hook {
            hook(self, exception, message, object);
        }
    }

    /// As [`report_unraisable`](Self::report_unraisable), with a message that ends in the `repr` of `function`.
    pub fn report_unraisable_in(&mut self, raised: Raised, message: &str, function: &Value) {
        let exception = self.take_exception(raised);
        let function = ops::repr(self, function).map_or_else(|_| "<object>".into(), |text| text.to_string());
        self.report_unraisable(self.restore(exception), Some(&format!("{message} {function}")), Value::none());
    }

    /// Imports a module by its absolute, possibly dotted, name, and returns that very module.
    pub fn import(&mut self, module: &str) -> PyResult {
        let module = self.intern(module);
        // Another thread may still be running the module's body.
        let is_ready = |known: &&Value| {
            !known.is_none() && !known.downcast::<Module>().is_some_and(|known| known.is_initializing(self))
        };
        if let Some(known) = self.modules().get_name(self, &module).filter(is_ready) {
            return Ok(known.clone());
        }
        let import = self.state::<crate::import::Hooks>().unfiltered.get();
        let Some(import) = import.or_else(|| self.builtins().get_name(self, name!(self, "__import__")).cloned()) else {
            bail!(self, ImportError, "__import__ not found");
        };
        ops::call(self, &import, [module.as_value()])?;
        ops::get_item(self, self.modules().as_value(), module.as_value())
    }

    /// `from module import name`
    pub fn import_from(&mut self, module: &str, name: &str) -> PyResult {
        let module = self.import(module)?;
        ops::get_attr(self, &module, &self.intern(name))
    }
}
