//! `OSError`, and raising it for a failed system call.

use super::BaseException;
use super::classes::OSError;
use crate::platform;
use crate::prelude::*;
use crate::types::descriptor::Member;
use crate::types::dict;
use pyvm_text::TextBuf;
use std::io;

const ERRNO: usize = 0;
const STRERROR: usize = 1;
const FILENAME: usize = 2;
const FILENAME2: usize = 3;
const CHARACTERS_WRITTEN: usize = 4;

/// `characters_written` is missing, not `None`, until it is set.
pub(super) fn hide_unset_count(thread: &Thread, namespace: &mut dict::Table) {
    let (owner, name) = (OSError::class().to_obj(), thread.intern("characters_written"));
    let member = Member { owner, name: name.clone(), index: CHARACTERS_WRITTEN, defaults_to_none: false, reader: None };
    namespace.set_name(&name, thread.make(member).into());
}

fn class_for(errno: i32) -> &'static Type {
    match errno {
        libc::EAGAIN | libc::EALREADY | libc::EINPROGRESS => exc::BlockingIOError::class(),
        libc::ECHILD => exc::ChildProcessError::class(),
        libc::EPIPE | platform::ESHUTDOWN => exc::BrokenPipeError::class(),
        libc::ECONNABORTED => exc::ConnectionAbortedError::class(),
        libc::ECONNREFUSED => exc::ConnectionRefusedError::class(),
        libc::ECONNRESET => exc::ConnectionResetError::class(),
        libc::EEXIST => exc::FileExistsError::class(),
        libc::ENOENT => exc::FileNotFoundError::class(),
        libc::EISDIR => exc::IsADirectoryError::class(),
        libc::ENOTDIR => exc::NotADirectoryError::class(),
        libc::EINTR => exc::InterruptedError::class(),
        libc::EACCES | libc::EPERM => exc::PermissionError::class(),
        libc::ESRCH => exc::ProcessLookupError::class(),
        libc::ETIMEDOUT => exc::TimeoutError::class(),
        _ => OSError::class(),
    }
}

/// The system's own words for an error.
pub fn describe(error: &io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.rfind(" (os error ").unwrap_or(text.len()));
    text
}

impl Thread {
    /// Raises the subclass of `OSError` for a failed system call. If a signal interrupted the call and its handler
    /// raises, that exception wins.
    #[cold]
    pub fn os_error(&mut self, error: io::Error, filename: Option<&Value>) -> Raised {
        self.os_error_between(error, filename, None)
    }

    /// As [`os_error`](Self::os_error), for a call on two files.
    #[cold]
    pub fn os_error_between(&mut self, error: io::Error, first: Option<&Value>, second: Option<&Value>) -> Raised {
        let Some(errno) = platform::error_number(&error) else { return raise!(self, OSError, "{error}") };
        if errno == libc::EINTR
            && let Err(raised) = self.check_interrupts()
        {
            return raised;
        }
        let details = [Value::from_i32(errno), self.value(describe(&error))];
        let exception = BaseException::bare(self, class_for(errno), Tuple::from_slice(self, &details));
        let values = details.map(Some).into_iter().chain([first.cloned(), second.cloned()]);
        exception.as_value().slots().iter().zip(values).for_each(|(slot, value)| slot.set(value));
        self.raise_object(exception)
    }
}

/// A subclass that overrides only `__init__` may take other arguments, so `__new__` leaves them alone.
fn waits_for_init(thread: &Thread, class: &Type) -> bool {
    !class.inherits(thread, Special::Init, OSError::class()) && class.inherits(thread, Special::New, OSError::class())
}

fn fill(this: &Obj<BaseException>, thread: &mut Thread, args: Args) -> PyResult<()> {
    let args = BaseException::initialize(this, thread, args)?;
    let object = this.as_value();
    let [errno, message, rest @ ..] = args else { return Ok(()) };
    if rest.len() > 3 {
        return Ok(());
    }
    object.set_slot(ERRNO, errno.clone());
    object.set_slot(STRERROR, message.clone());
    let Some(filename) = rest.first().filter(|filename| !filename.is_none()) else { return Ok(()) };
    if object.class().is::<exc::BlockingIOError>() && (filename.as_int().is_some() || filename.as_float().is_some()) {
        let count: isize = filename.to(thread)?;
        object.set_slot(CHARACTERS_WRITTEN, thread.value(count));
    } else {
        object.set_slot(FILENAME, filename.clone());
        object.slots()[FILENAME2].set(rest.get(2).filter(|second| !second.is_none()).cloned());
        this.store_args(thread, &args[..2]);
    }
    Ok(())
}

#[methods]
impl OSError {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<BaseException>> {
        let errno = match args.positional() {
            given @ [errno, _, ..] if given.len() <= 5 && class.is::<OSError>() => errno.as_int(),
            _ => None,
        };
        let class = errno.and_then(|errno| errno.saturate().try_into().ok()).map_or(class, |errno| class_for(errno));
        let this = BaseException::bare(thread, class, Tuple::empty());
        if !waits_for_init(thread, class) {
            fill(&this, thread, args)?;
        }
        Ok(this)
    }

    fn __init__(this: &Obj<BaseException>, thread: &mut Thread, args: Args) -> PyResult<()> {
        if waits_for_init(thread, this.as_value().class()) { fill(this, thread, args) } else { Ok(()) }
    }

    fn __str__(this: &Obj<BaseException>, thread: &mut Thread) -> PyResult {
        let object = this.as_value();
        let is_set = |index: usize| object.slots()[index].is_some();
        if !(is_set(FILENAME) || is_set(ERRNO) && is_set(STRERROR)) {
            return this.show_args(thread).map(Value::from);
        }
        let mut shown = TextBuf::default();
        for (index, lead) in [(ERRNO, "[Errno "), (STRERROR, "] ")] {
            shown.push_str(lead);
            shown.push_text(ops::str(thread, &object.slot(index))?.text());
        }
        for (index, lead) in [(FILENAME, ": "), (FILENAME2, " -> ")].into_iter().take_while(|part| is_set(part.0)) {
            shown.push_str(lead);
            shown.push_text(ops::repr(thread, &object.slot(index))?.text());
        }
        Ok(thread.value(shown))
    }

    fn __reduce__(this: &Obj<BaseException>, thread: &mut Thread) -> Value {
        let (mut args, slots) = (this.args.get().to_vec(), this.as_value().slots());
        if args.len() == 2
            && let Some(filename) = slots[FILENAME].get()
        {
            args.push(filename);
            args.extend(slots[FILENAME2].get().into_iter().flat_map(|second| [Value::default(), second]));
        }
        BaseException::reduce(this, thread, Tuple::from_vec(thread, args), &[])
    }
}
