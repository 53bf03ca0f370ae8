//! The `_signal` module. A signal's C handler only takes note; the program's handler runs between instructions.

mod waiting;

use crate::call::{Fd, checked, constants, errno_error, or_raise, retry, returned};
use pyvm_vm::heap::Interrupts;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;
use rustix::io::Errno;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::CStr;

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize, Ordering::SeqCst};

pub static MODULE: NativeModule = NativeModule {
    name: "_signal",
    doc: "Handlers for the signals that the process receives.",
    functions: &[Signals::functions, waiting::Waiting::functions],
    classes: &[ItimerError::TYPE, waiting::SignalInfo::TYPE],
    setup,
};

pub const LIMIT: i32 = 65;

/// A bit for each signal that has arrived, from signal 1 up.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
static WARNS_IF_FULL: AtomicBool = AtomicBool::new(true);
/// Why the last write to the wake-up descriptor failed, until that is reported.
static WAKEUP_FAILURE: AtomicI32 = AtomicI32::new(0);
/// The interrupt flags of the VM that takes the process's signals.
static INTERRUPTS: AtomicPtr<AtomicU8> = AtomicPtr::new(std::ptr::null_mut());
/// How many handlers may be using those flags.
static NOTING: AtomicUsize = AtomicUsize::new(0);

/// What the process did on each signal before the VM that has taken them changed that. It gives them back as it ends.
#[derive(Default)]
struct Tenure(RefCell<HashMap<i32, libc::sigaction>>);

#[allow(unsafe_code)]
impl Drop for Tenure {
    fn drop(&mut self) {
        for (signal, former) in self.0.take() {
            // SAFETY: the action came from the system.
            unsafe { libc::sigaction(signal, &former, std::ptr::null_mut()) };
        }
        WAKEUP_FD.store(-1, SeqCst);
        ARRIVED.store(0, SeqCst);
        INTERRUPTS.store(std::ptr::null_mut(), SeqCst);
        while NOTING.load(SeqCst) > 0 {
            std::thread::yield_now();
        }
    }
}

/// Changes what the process does on `signal`, until this VM ends.
fn take_signal(thread: &mut Thread, signal: i32, action: libc::sighandler_t) -> PyResult<()> {
    let former = or_raise(thread, exchange_whole_action(signal, Some(action)))?;
    thread.state::<Tenure>().0.borrow_mut().entry(signal).or_insert(former);
    Ok(())
}

#[derive(Default)]
struct Handlers(RefCell<HashMap<i32, Value>>);

#[allow(unsafe_code)]
extern "C" fn note_arrival(signal: i32) {
    ARRIVED.fetch_or(1 << (signal - 1), SeqCst);
    NOTING.fetch_add(1, SeqCst);
    // SAFETY: the flags' VM waits for this before it ends.
    if let Some(flags) = unsafe { INTERRUPTS.load(SeqCst).as_ref() } {
        flags.fetch_or(Interrupts::SIGNAL.bits(), SeqCst);
    }
    NOTING.fetch_sub(1, SeqCst);
    if let fd @ 0.. = WAKEUP_FD.load(SeqCst) {
        // This call leaves `errno` alone.
        match rustix::io::write(Fd(fd), &[signal as u8]) {
            Err(errno) if errno != Errno::AGAIN || WARNS_IF_FULL.load(SeqCst) => {
                WAKEUP_FAILURE.store(errno.raw_os_error(), SeqCst)
            }
            _ => {}
        }
    }
}

/// Acts as if `signal` had arrived, if the program handles it.
pub fn simulate(thread: &mut Thread, signal: i32) -> PyResult<()> {
    note_arrival(in_range(thread, signal)?);
    thread.check_interrupts()
}

/// Forgets the signals that were meant for the parent, in the child of a fork.
pub fn survive_fork() {
    NOTING.store(0, SeqCst);
    ARRIVED.store(0, SeqCst);
}

fn run_handlers(thread: &mut Thread) -> PyResult<()> {
    if let code @ 1.. = WAKEUP_FAILURE.swap(0, SeqCst) {
        let raised = errno_error(thread, exc::OSError::class(), Errno::from_raw_os_error(code));
        thread.report_unraisable(
            raised,
            Some("Exception ignored while trying to write to the signal wakeup fd"),
            Value::none(),
        );
    }
    while let arrived @ 1.. = ARRIVED.load(SeqCst) {
        let bit = arrived.trailing_zeros();
        ARRIVED.fetch_and(!(1 << bit), SeqCst);
        let signal = bit as i32 + 1;
        let handler = thread.state::<Handlers>().0.borrow().get(&signal).cloned();
        if let Some(handler) = handler.filter(|handler| ops::is_callable(thread, handler)) {
            let frame = thread.value(thread.frame_at(0));
            // Signals that are still waiting get their turn after the exception.
            ops::call(thread, &handler, [&Value::from_i32(signal), &frame])
                .inspect_err(|_| thread.heap().interrupt(Interrupts::SIGNAL))?;
        }
    }
    Ok(())
}

/// Returns what the process does on `signal`, after changing that to `action` if one is given.
fn exchange_action(signal: i32, action: Option<libc::sighandler_t>) -> Result<libc::sighandler_t, Errno> {
    exchange_whole_action(signal, action).map(|former| former.sa_sigaction)
}

#[allow(unsafe_code)]
fn exchange_whole_action(signal: i32, action: Option<libc::sighandler_t>) -> Result<libc::sigaction, Errno> {
    // SAFETY: zeros make a valid `sigaction`, and an action is `SIG_DFL`, `SIG_IGN` or `note_arrival`.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (action.unwrap_or_default(), libc::SA_ONSTACK);
        checked(libc::sigaction(signal, action.map_or(std::ptr::null(), |_| &raw const new), &mut old))?;
        Ok(old)
    }
}

/// Gives this VM the process's signals, unless another has them: Ctrl-C raises `KeyboardInterrupt`, and a broken pipe is an error.
pub fn take_over(thread: &mut Thread) -> PyResult<()> {
    let flags = std::ptr::from_ref(thread.heap().interrupt_flags()).cast_mut();
    if INTERRUPTS.compare_exchange(std::ptr::null_mut(), flags, SeqCst, SeqCst).is_err() {
        return Ok(());
    }
    thread.signal_hook = Some(run_handlers);
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        take_signal(thread, signal, libc::SIG_IGN)?;
    }
    let interrupt = Signals::functions().iter().find(|function| function.info.name == "default_int_handler");
    if let (Ok(libc::SIG_DFL), Some(interrupt)) = (exchange_action(libc::SIGINT, None), interrupt) {
        Signals::signal(thread, libc::SIGINT, interrupt.to_obj().into())?;
    }
    Ok(())
}

/// Ends the process as an unhandled Ctrl-C would, so that the shell that started it stops too.
#[allow(unsafe_code)]
pub fn exit_interrupted() -> ! {
    if exchange_action(libc::SIGINT, Some(libc::SIG_DFL)).is_ok() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::raise(libc::SIGINT) };
    }
    std::process::exit(128 + libc::SIGINT)
}

pub fn in_range(thread: &Thread, signal: i32) -> PyResult<i32> {
    if (1..LIMIT).contains(&signal) { Ok(signal) } else { bail!(thread, ValueError, "signal number out of range") }
}

/// Keeps signals away from the calling thread, and returns those that it held back before.
#[allow(unsafe_code)]
pub fn hold_back_all() -> libc::sigset_t {
    let mut former = full_set();
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &full_set(), &mut former) };
    former
}

/// Removes every handler, and then holds back only `mask`. For a child that is about to become another program.
#[allow(unsafe_code)]
pub fn reset_handlers(mask: &libc::sigset_t) {
    for signal in (1..LIMIT).filter(|&signal| exchange_action(signal, None).is_ok_and(|action| action > libc::SIG_IGN))
    {
        let _ = exchange_action(signal, Some(libc::SIG_DFL));
    }
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, mask, std::ptr::null_mut()) };
}

#[allow(unsafe_code)]
fn full_set() -> libc::sigset_t {
    // SAFETY: zeros make a valid set, which is valid to write.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        all
    }
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        SIG_DFL SIG_IGN SIG_BLOCK SIG_UNBLOCK SIG_SETMASK ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF SIGHUP SIGINT SIGQUIT
        SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGSTKFLT
        SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPOLL
        SIGPWR SIGSYS
    );
    for (name, number) in
        [("NSIG", LIMIT), ("SIGCLD", libc::SIGCHLD), ("SIGRTMIN", libc::SIGRTMIN()), ("SIGRTMAX", libc::SIGRTMAX())]
    {
        module.dict.define(thread, name, number);
    }
    Ok(())
}

#[allow(unsafe_code)]
pub fn to_signal_set(thread: &mut Thread, signals: &Value) -> PyResult<libc::sigset_t> {
    // SAFETY: zeros make the empty set.
    let mut set = unsafe { std::mem::zeroed() };
    for signal in ops::collect(thread, signals)? {
        let ClampedIndex(signal) = signal.to(thread)?;
        if !(1..LIMIT as isize).contains(&signal) {
            bail!(thread, ValueError, "signal number {signal} out of range [1; {}]", LIMIT - 1);
        }
        // SAFETY: `set` is valid to write.
        unsafe { libc::sigaddset(&mut set, signal as i32) };
    }
    Ok(set)
}

#[allow(unsafe_code)]
fn from_signal_set(thread: &mut Thread, set: &libc::sigset_t) -> PyResult<Obj<Set>> {
    let signals = Set::new(thread);
    // SAFETY: `set` is valid to read.
    let mut members = (1..LIMIT).filter(|&signal| unsafe { libc::sigismember(set, signal) } == 1);
    members.try_for_each(|signal| signals.add(thread, Value::from_i32(signal))).map(|()| signals)
}

fn timer_seconds(timer: libc::itimerval) -> (f64, f64) {
    [timer.it_value, timer.it_interval].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).into()
}

const STOPPED_TIMER: libc::itimerval = {
    let zero = libc::timeval { tv_sec: 0, tv_usec: 0 };
    libc::itimerval { it_interval: zero, it_value: zero }
};

#[class(name = "signal.ItimerError", base = exc::OSError, payload = exc::BaseException, subclassable, weakrefs)]
struct ItimerError;

struct Signals;

#[allow(unsafe_code)]
#[functions("_signal")]
impl Signals {
    /// Raise KeyboardInterrupt. This is the handler that SIGINT starts with.
    fn default_int_handler(thread: &mut Thread, _signalnum: i32, _frame: &Value) -> PyResult<()> {
        Err(thread.raise_with::<exc::KeyboardInterrupt>(&[]))
    }

    /// Choose what a signal does, and return what it did before.
    fn signal(thread: &mut Thread, signalnum: i32, handler: Value) -> PyResult {
        if thread.signal_hook.is_none() || !thread.is_main() {
            bail!(thread, ValueError, "signal only works in main thread of the main interpreter");
        }
        let former = Signals::getsignal(thread, signalnum)?;
        let action = match handler.as_small_int() {
            Some(0) => libc::SIG_DFL,
            Some(1) => libc::SIG_IGN,
            _ if ops::is_callable(thread, &handler) => note_arrival as *const () as libc::sighandler_t,
            _ => {
                bail!(thread, TypeError, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object")
            }
        };
        thread.check_interrupts()?;
        take_signal(thread, signalnum, action)?;
        thread.state::<Handlers>().0.borrow_mut().insert(signalnum, handler);
        Ok(former)
    }

    /// Return what a signal does: SIG_DFL, SIG_IGN, a handler, or None for a handler that Python did not set.
    fn getsignal(thread: &mut Thread, signalnum: i32) -> PyResult {
        let handler = thread.state::<Handlers>().0.borrow().get(&in_range(thread, signalnum)?).cloned();
        Ok(handler.unwrap_or_else(|| {
            thread.value(exchange_action(signalnum, None).ok().filter(|&action| action <= libc::SIG_IGN))
        }))
    }

    /// Send a signal to this process.
    fn raise_signal(thread: &mut Thread, signalnum: i32) -> PyResult<()> {
        // SAFETY: the call takes no pointers.
        retry(thread, None, || checked(unsafe { libc::raise(signalnum) }))?;
        thread.check_interrupts()
    }

    /// Send a signal to one of this program's threads.
    fn pthread_kill(thread: &mut Thread, thread_id: u64, signalnum: i32) -> PyResult<()> {
        audit!(thread, "signal.pthread_kill", thread_id, signalnum);
        let target = crate::thread::running(thread, thread_id)?;
        // SAFETY: that thread cannot end while this one has the turn.
        or_raise(thread, returned(unsafe { libc::pthread_kill(target, signalnum) }))?;
        thread.check_interrupts()
    }

    /// Return the system's description of a signal.
    fn strsignal(thread: &mut Thread, signalnum: i32) -> PyResult<Option<String>> {
        // SAFETY: the result is null or a C string, which is copied at once.
        let text = unsafe { libc::strsignal(in_range(thread, signalnum)?).as_ref().map(|text| CStr::from_ptr(text)) };
        Ok(text.map(|text| text.to_string_lossy().into_owned()).filter(|text| !text.starts_with("Unknown signal")))
    }

    /// Return the set of signals that a program may use.
    fn valid_signals(thread: &mut Thread) -> PyResult<Obj<Set>> {
        from_signal_set(thread, &full_set())
    }

    /// Change which signals this thread holds back, and return those that it held back before.
    fn pthread_sigmask(thread: &mut Thread, how: i32, mask: &Value) -> PyResult<Obj<Set>> {
        let new = to_signal_set(thread, mask)?;
        let mut old = new;
        // SAFETY: both sets are valid.
        or_raise(thread, returned(unsafe { libc::pthread_sigmask(how, &new, &mut old) }))?;
        thread.check_interrupts()?;
        from_signal_set(thread, &old)
    }

    /// Have SIGALRM arrive after so many seconds. Return what was left of the alarm before.
    fn alarm(seconds: i32) -> u32 {
        // SAFETY: the call takes no pointers.
        unsafe { libc::alarm(seconds as u32) }
    }

    /// Start or stop a timer, and return its former delay and interval.
    fn setitimer(
        thread: &mut Thread,
        which: i32,
        seconds: &Value,
        #[optional] interval: Option<&Value>,
    ) -> PyResult<(f64, f64)> {
        let (mut new, mut old) = (STOPPED_TIMER, STOPPED_TIMER);
        for (field, value) in [(&mut new.it_value, Some(seconds)), (&mut new.it_interval, interval)] {
            let nanoseconds = value.map_or(Ok(0), |value| crate::time::nanoseconds(thread, value, f64::ceil))?;
            let time = crate::time::timespec(thread, nanoseconds.saturating_add(999))?;
            *field = libc::timeval { tv_sec: time.tv_sec, tv_usec: time.tv_nsec / 1000 };
        }
        // SAFETY: both timers are valid.
        let result = checked(unsafe { libc::syscall(libc::SYS_setitimer, which, &raw const new, &raw mut old) });
        result.map(|_| timer_seconds(old)).map_err(|errno| errno_error(thread, ItimerError::class(), errno))
    }

    /// Return a timer's delay and interval.
    fn getitimer(thread: &mut Thread, which: i32) -> PyResult<(f64, f64)> {
        let mut timer = STOPPED_TIMER;
        // SAFETY: the timer is valid to write.
        let result = checked(unsafe { libc::syscall(libc::SYS_getitimer, which, &raw mut timer) });
        result.map(|_| timer_seconds(timer)).map_err(|errno| errno_error(thread, ItimerError::class(), errno))
    }

    /// Wait for a signal.
    fn pause(thread: &mut Thread) -> PyResult<()> {
        thread.unlocked(rustix::event::pause);
        thread.check_interrupts()
    }

    /// Have each signal write its number to a descriptor, or to none for -1. Return the former one.
    fn set_wakeup_fd(
        thread: &mut Thread,
        fd: i32,
        #[keyword]
        #[default(true)]
        warn_on_full_buffer: bool,
    ) -> PyResult<i32> {
        if thread.signal_hook.is_none() || !thread.is_main() {
            bail!(thread, ValueError, "set_wakeup_fd only works in main thread of the main interpreter");
        }
        if fd != -1 && !retry(thread, None, || rustix::fs::fcntl_getfl(Fd(fd)))?.contains(rustix::fs::OFlags::NONBLOCK)
        {
            bail!(thread, ValueError, "the fd {fd} must be in non-blocking mode");
        }
        WARNS_IF_FULL.store(warn_on_full_buffer, SeqCst);
        Ok(WAKEUP_FD.swap(fd, SeqCst))
    }
}
