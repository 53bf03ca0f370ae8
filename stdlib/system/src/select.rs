//! The `select` module. Both of its ways to wait are built on `poll`.

use crate::call::{Fd, FileLike, constants, retry};
use crate::time;
use pyvm_vm::prelude::*;
use rustix::event::{self, PollFd, PollFlags};
use rustix::io::Errno;
use rustix::time::{ClockId, Timespec};
use std::cell::RefCell;
use std::time::Duration;

pub static MODULE: NativeModule = NativeModule {
    name: "select",
    doc: "Waiting until files are ready to be read or written.",
    functions: &[Select::functions],
    setup: |thread, module| {
        constants!(thread, module;
            PIPE_BUF POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDNORM POLLRDBAND POLLWRNORM POLLWRBAND POLLRDHUP
        );
        module.dict.define(thread, "error", exc::OSError::class());
        Ok(())
    },
    ..NativeModule::EMPTY
};

/// Waits up to so many nanoseconds for the wanted events, and returns what happened to each file.
pub fn wait(thread: &mut Thread, wanted: &[(Fd, PollFlags)], patience: Option<i128>) -> PyResult<Vec<PollFlags>> {
    let patience =
        patience.map(i64::try_from).transpose().map_err(|_| raise!(thread, OverflowError, "timeout is too large"))?;
    let deadline = patience.map(|patience| time::now(ClockId::Monotonic).saturating_add(patience));
    let mut files: Vec<_> = wanted.iter().map(|(fd, events)| PollFd::new(fd, *events)).collect();
    retry(thread, None, || {
        let left =
            deadline.map(|deadline| Duration::from_nanos((deadline - time::now(ClockId::Monotonic)).max(0) as u64));
        event::poll(&mut files, left.and_then(|left| Timespec::try_from(left).ok()).as_ref())
    })?;
    Ok(files.iter().map(PollFd::revents).collect())
}

/// A set of files to wait for.
#[class(name = "select.poll")]
struct Poll(#[untraced] RefCell<Vec<(Fd, PollFlags)>>);

impl Poll {
    fn place(&self, file: FileLike) -> Option<usize> {
        self.0.borrow().iter().position(|(fd, _)| fd.0 == file.0.0)
    }
}

#[methods]
impl Poll {
    /// Watch a file for the given events.
    fn register(&self, thread: &mut Thread, fd: FileLike, #[default(7)] eventmask: u32) -> PyResult<()> {
        let events = u16::try_from(eventmask)
            .map_err(|_| raise!(thread, OverflowError, "Python int too large for C unsigned short"))?;
        let entry = (fd.0, PollFlags::from_bits_retain(events));
        match self.place(fd) {
            Some(place) => self.0.borrow_mut()[place] = entry,
            None => self.0.borrow_mut().push(entry),
        }
        Ok(())
    }

    /// Change the events that a file is watched for.
    fn modify(&self, thread: &mut Thread, fd: FileLike, eventmask: u32) -> PyResult<()> {
        self.place(fd).ok_or_else(|| thread.os_error(Errno::NOENT.into(), None))?;
        self.register(thread, fd, eventmask)
    }

    /// Stop watching a file.
    fn unregister(&self, thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        let place = self.place(fd).ok_or_else(|| thread.raise_with::<exc::KeyError>(&[Value::from_i32(fd.0.0)]))?;
        self.0.borrow_mut().remove(place);
        Ok(())
    }

    /// Wait up to so many milliseconds, and return each ready descriptor with its events.
    fn poll(&self, thread: &mut Thread, #[default(None)] timeout: Option<&Value>) -> PyResult<Vec<Value>> {
        let patience = timeout.map(|timeout| time::nanoseconds(thread, timeout, f64::ceil)).transpose()?;
        let wanted = self.0.borrow().clone();
        let events = wait(thread, &wanted, patience.filter(|&patience| patience >= 0).map(|patience| patience / 1000))?;
        let ready = wanted.iter().zip(events).filter(|(_, events)| !events.is_empty());
        Ok(ready.map(|((fd, _), events)| thread.value((fd.0, events.bits()))).collect())
    }
}

struct Select;

#[functions("select")]
impl Select {
    /// Return an empty set of files to wait for.
    fn poll(thread: &mut Thread) -> Obj<Poll> {
        thread.make(Poll(RefCell::default()))
    }

    /// Wait up to so many seconds, and return the files that can be read, can be written and have urgent data.
    fn select(
        thread: &mut Thread,
        rlist: &Value,
        wlist: &Value,
        xlist: &Value,
        #[default(None)] timeout: Option<&Value>,
    ) -> PyResult<Obj<Tuple>> {
        let patience = timeout.map(|timeout| time::nanoseconds(thread, timeout, f64::ceil)).transpose()?;
        if patience.is_some_and(|patience| patience < 0) {
            bail!(thread, ValueError, "timeout must be non-negative");
        }
        let (mut files, mut wanted) = (Vec::new(), Vec::new());
        for (kind, (list, events)) in
            [(rlist, PollFlags::IN), (wlist, PollFlags::OUT), (xlist, PollFlags::PRI)].into_iter().enumerate()
        {
            for file in ops::collect(thread, list)? {
                wanted.push((file.to::<FileLike>(thread)?.0, events));
                files.push((kind, file));
            }
        }
        let counted =
            [PollFlags::IN | PollFlags::HUP | PollFlags::ERR, PollFlags::OUT | PollFlags::ERR, PollFlags::PRI];
        let mut ready: [Vec<Value>; 3] = Default::default();
        for ((kind, file), events) in files.into_iter().zip(wait(thread, &wanted, patience)?) {
            if events.contains(PollFlags::NVAL) {
                return Err(thread.os_error(Errno::BADF.into(), None));
            }
            ready[kind].extend(events.intersects(counted[kind]).then_some(file));
        }
        Ok(Tuple::new(thread, ready.map(|files| thread.value(files))))
    }
}
