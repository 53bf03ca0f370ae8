//! The `faulthandler` module, which prints the threads' stacks after a crash, a signal or a time limit.

mod output;

use crate::call::{checked, or_raise};
use crate::{signal, time};
use output::{Output, descriptor};
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Onlooker;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::{self, Write};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub static MODULE: NativeModule = NativeModule {
    name: "faulthandler",
    doc: "Printing the threads' stacks after a crash, a signal or a time limit.",
    functions: &[Faults::functions],
    ..NativeModule::EMPTY
};

const FATAL: [(i32, &str); 5] = [
    (libc::SIGBUS, "Bus error"),
    (libc::SIGILL, "Illegal instruction"),
    (libc::SIGFPE, "Floating-point exception"),
    (libc::SIGABRT, "Aborted"),
    (libc::SIGSEGV, "Segmentation fault"),
];

/// What to do on one signal. It is never freed, since a handler may be reading it.
#[derive(Clone, Copy)]
struct Watch {
    onlooker: Onlooker,
    fd: i32,
    all_threads: bool,
    native_stack: bool,
    /// Whether the `former` action is taken afterwards.
    chains: bool,
    former: libc::sigaction,
}

static WATCHES: [AtomicPtr<Watch>; signal::LIMIT as usize] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

#[derive(Default)]
struct State {
    /// The file of each signal, and under zero that of the timer.
    files: RefCell<HashMap<i32, Value>>,
    /// Dropping this stops the timer.
    timer: RefCell<Option<mpsc::Sender<()>>>,
}

#[allow(unsafe_code)]
fn watch_of(signal: i32) -> Option<&'static Watch> {
    // SAFETY: watches are never freed or changed.
    unsafe { WATCHES.get(signal as usize)?.load(SeqCst).as_ref() }
}

#[allow(unsafe_code)]
fn report(watch: &Watch, crash: Option<&str>) -> fmt::Result {
    let mut out = Output::to(watch.fd);
    crash.map_or(Ok(()), |crash| writeln!(out, "Fatal Python error: {crash}\n"))?;
    // SAFETY: the program has accepted that a report made in mid-step may itself crash.
    unsafe { watch.onlooker.describe(&mut out, watch.all_threads) }?;
    if watch.native_stack { out.write_char('\n').and_then(|()| out.write_native_stack()) } else { Ok(()) }
}

#[allow(unsafe_code)]
extern "C" fn handle(signal: i32) {
    let Some(watch) = watch_of(signal) else { return };
    let crash = FATAL.iter().find(|fatal| fatal.0 == signal).map(|fatal| fatal.1);
    // SAFETY: both actions came from the system, and `errno` is this thread's own.
    unsafe {
        let (errno, mut own) = (*libc::__errno_location(), watch.former);
        if watch.chains {
            libc::sigaction(signal, &watch.former, &mut own);
        }
        // There is nowhere to report a failure to write.
        let _ = report(watch, crash);
        if watch.chains {
            libc::raise(signal);
        }
        if watch.chains && crash.is_none() {
            libc::sigaction(signal, &own, ptr::null_mut());
        }
        *libc::__errno_location() = errno;
    }
}

#[allow(unsafe_code)]
fn start_watching(
    thread: &mut Thread,
    signal: i32,
    (fd, file): (i32, Value),
    [all_threads, native_stack, chains]: [bool; 3],
) -> PyResult<()> {
    // SAFETY: zeros make a valid `sigaction`, and `handle` is a handler.
    let former = unsafe {
        let (mut action, mut former): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART | if chains { libc::SA_NODEFER } else { 0 };
        or_raise(thread, checked(libc::sigaction(signal, &action, &mut former)))?;
        watch_of(signal).map_or(former, |watch| watch.former)
    };
    let watch = Watch { onlooker: thread.onlooker(), fd, all_threads, native_stack, chains, former };
    WATCHES[signal as usize].store(Box::into_raw(Box::new(watch)), SeqCst);
    thread.state::<State>().files.borrow_mut().insert(signal, file);
    Ok(())
}

/// Says whether the signal was being watched.
#[allow(unsafe_code)]
fn stop_watching(thread: &Thread, signal: i32) -> bool {
    let Some(watch) = watch_of(signal) else { return false };
    // SAFETY: the action came from the system.
    unsafe { libc::sigaction(signal, &watch.former, ptr::null_mut()) };
    WATCHES[signal as usize].store(ptr::null_mut(), SeqCst);
    thread.state::<State>().files.borrow_mut().remove(&signal);
    true
}

fn users_signal(thread: &Thread, signal: i32) -> PyResult<i32> {
    if FATAL.iter().any(|fatal| fatal.0 == signal) {
        bail!(thread, RuntimeError, "signal {signal} cannot be registered, use enable() instead");
    }
    signal::in_range(thread, signal)
}

/// Ends the process by a signal, leaving no core file.
#[allow(unsafe_code)]
fn crash(signal: i32) {
    let limit = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, limit);
    // SAFETY: the calls take no pointers. Rust's own handler would return, as it expects a fault to happen again.
    unsafe {
        if watch_of(signal).is_some() {
            libc::raise(signal);
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

struct Faults;

#[allow(unsafe_code)]
#[functions("faulthandler")]
impl Faults {
    /// Print the stacks if the process crashes.
    fn enable(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        file: Option<Value>,
        #[default(true)] all_threads: bool,
        #[default(true)] c_stack: bool,
    ) -> PyResult<()> {
        let file = descriptor(thread, file)?;
        for (signal, _) in FATAL {
            if watch_of(signal).is_none() && matches!(signal, libc::SIGSEGV | libc::SIGBUS) {
                // SAFETY: the call takes no pointers. It removes Rust's handler, which ignores a signal that was sent.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            start_watching(thread, signal, file.clone(), [all_threads, c_stack, true])?;
        }
        Ok(())
    }

    /// Undo enable(), and say whether that was in force.
    fn disable(thread: &mut Thread) -> bool {
        FATAL.map(|(signal, _)| stop_watching(thread, signal)).contains(&true)
    }

    /// Say whether a crash prints the stacks.
    fn is_enabled() -> bool {
        watch_of(libc::SIGSEGV).is_some()
    }

    /// Print the stacks whenever a signal comes. With chain, its former handler runs as well.
    fn register(
        thread: &mut Thread,
        #[named] signum: i32,
        #[default(None)] file: Option<Value>,
        #[default(true)] all_threads: bool,
        #[default(false)] chain: bool,
    ) -> PyResult<()> {
        let (signal, file) = (users_signal(thread, signum)?, descriptor(thread, file)?);
        start_watching(thread, signal, file, [all_threads, false, chain])
    }

    /// Undo register(), and say whether that was in force.
    fn unregister(thread: &mut Thread, signum: i32) -> PyResult<bool> {
        users_signal(thread, signum).map(|signal| stop_watching(thread, signal))
    }

    /// Print the stacks now.
    fn dump_traceback(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        file: Option<Value>,
        #[default(true)] all_threads: bool,
    ) -> PyResult<()> {
        let (fd, _file) = descriptor(thread, file)?;
        // SAFETY: this thread has the turn.
        let _ = unsafe { thread.onlooker().describe(&mut Output::to(fd), all_threads) };
        Ok(())
    }

    /// Print this thread's native stack now.
    fn dump_c_stack(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        file: Option<Value>,
    ) -> PyResult<()> {
        let (fd, _file) = descriptor(thread, file)?;
        let _ = Output::to(fd).write_native_stack();
        Ok(())
    }

    /// Print the stacks after so many seconds, and then again or end the process if asked to.
    fn dump_traceback_later(
        thread: &mut Thread,
        #[named] timeout: &Value,
        #[default(false)] repeat: bool,
        #[default(None)] file: Option<Value>,
        #[default(false)] exit: bool,
    ) -> PyResult<()> {
        let delay = match u64::try_from(time::nanoseconds(thread, timeout, time::away_from_zero)?.max(0)) {
            Ok(0) => bail!(thread, ValueError, "timeout must be greater than 0"),
            Ok(nanoseconds) => Duration::from_micros(nanoseconds.div_ceil(1000)),
            Err(_) => bail!(thread, OverflowError, "timeout value is too large"),
        };
        let (fd, file) = descriptor(thread, file)?;
        let (seconds, micros) = (delay.as_secs(), delay.subsec_micros());
        let fraction = if micros > 0 { format!(".{micros:06}") } else { String::new() };
        let heading = format!("Timeout ({}:{:02}:{:02}{fraction})!\n", seconds / 3600, seconds / 60 % 60, seconds % 60);
        let (watchdog, (sender, receiver)) = (thread.watchdog(), mpsc::channel::<()>());
        let watch = move || {
            signal::hold_back_all();
            while receiver.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                let mut out = Output::to(fd);
                let written = out.write_str(&heading).and_then(|()| watchdog.describe(&mut out));
                if exit {
                    // SAFETY: the call takes no pointers.
                    unsafe { libc::_exit(1) }
                } else if !repeat || written.is_err() {
                    break;
                }
            }
        };
        if std::thread::Builder::new().spawn(watch).is_err() {
            bail!(thread, RuntimeError, "unable to start watchdog thread");
        }
        thread.state::<State>().timer.replace(Some(sender));
        thread.state::<State>().files.borrow_mut().insert(0, file);
        Ok(())
    }

    /// Undo dump_traceback_later().
    fn cancel_dump_traceback_later(thread: &mut Thread) {
        thread.state::<State>().timer.take();
        thread.state::<State>().files.borrow_mut().remove(&0);
    }

    /// End the process with SIGSEGV, to try out what watches for that.
    fn _sigsegv(thread: &mut Thread, #[default(false)] unlocked: bool) {
        if unlocked { thread.unlocked(|| crash(libc::SIGSEGV)) } else { crash(libc::SIGSEGV) }
    }

    /// End the process with SIGABRT.
    fn _sigabrt() {
        crash(libc::SIGABRT);
    }

    /// End the process with SIGFPE.
    fn _sigfpe() {
        crash(libc::SIGFPE);
    }
}
