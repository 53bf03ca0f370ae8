//! The `select` module. Its `select` is built on `poll`, so it takes any descriptor.

mod epoll;

use crate::call::{Fd, FileLike, constants, retry};
use crate::time;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Patience;
use rustix::event::{self, PollFd, PollFlags};
use rustix::io::Errno;
use rustix::time::{ClockId, Timespec};
use std::cell::{Cell, RefCell};
use std::time::Duration;

pub static MODULE: NativeModule = NativeModule {
    name: "select",
    doc: "Waiting until files are ready to be read or written.",
    functions: &[Select::functions],
    setup: |thread, module| {
        constants!(thread, module;
                    PIPE_BUF POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDNORM POLLRDBAND POLLWRNORM POLLWRBAND POLLRDHUP
                    EPOLLIN EPOLLOUT EPOLLPRI EPOLLERR EPOLLHUP EPOLLRDHUP EPOLLONESHOT EPOLLEXCLUSIVE EPOLLRDNORM EPOLLRDBAND
                    EPOLLWRNORM EPOLLWRBAND EPOLLMSG EPOLL_CLOEXEC
        );
        module.dict.define(thread, "EPOLLET", libc::EPOLLET as u32);
        module.dict.define(thread, "error", exc::OSError::class());
        Ok(())
    },
    classes: &[epoll::Epoll::TYPE],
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

/// A wait of so many nanoseconds, whose milliseconds must fit an int. A negative one has no limit.
fn poll_patience(thread: &Thread, length: Option<i128>) -> PyResult<Patience> {
    match length {
        Some(length) if i32::try_from(length / 1_000_000).is_err() => {
            bail!(thread, OverflowError, "timeout is too large")
        }
        Some(length @ 0..) => Ok(Patience::lasting(Duration::from_nanos(length as u64))),
        _ => Ok(Patience::Endless),
    }
}

fn milliseconds_left(patience: Patience) -> i32 {
    patience.left().map_or(-1, |left| i32::try_from(left.as_nanos().div_ceil(1_000_000)).unwrap_or(i32::MAX))
}

/// A set of files to wait for, and whether a thread is waiting for them.
#[class(name = "select.poll")]
#[derive(Default)]
struct Poll(#[untraced] RefCell<Vec<(Fd, PollFlags)>>, Cell<bool>);

impl Poll {
    fn place(&self, file: FileLike) -> Option<usize> {
        self.0.borrow().iter().position(|(fd, _)| fd.0 == file.0.0)
    }
}

#[methods]
impl Poll {
    /// Watch a file for the given events.
    fn register(&self, thread: &mut Thread, fd: FileLike, #[optional] eventmask: Option<&Value>) -> PyResult<()> {
        let events = eventmask.map_or(Ok(7), |mask| crate::socket::unsigned(thread, mask, u16::MAX.into()))? as u16;
        let entry = (fd.0, PollFlags::from_bits_retain(events));
        match self.place(fd) {
            Some(place) => self.0.borrow_mut()[place] = entry,
            None => self.0.borrow_mut().push(entry),
        }
        Ok(())
    }

    /// Change the events that a file is watched for.
    fn modify(&self, thread: &mut Thread, fd: FileLike, eventmask: &Value) -> PyResult<()> {
        self.place(fd).ok_or_else(|| thread.os_error(Errno::NOENT.into(), None))?;
        self.register(thread, fd, Some(eventmask))
    }

    /// Stop watching a file.
    fn unregister(&self, thread: &mut Thread, fd: FileLike) -> PyResult<()> {
        let place = self.place(fd).ok_or_else(|| thread.raise_with::<exc::KeyError>(&[Value::from_i32(fd.0.0)]))?;
        self.0.borrow_mut().remove(place);
        Ok(())
    }

    /// Wait up to so many milliseconds, and return each ready descriptor with its events.
    fn poll(&self, thread: &mut Thread, #[default(None)] timeout: Option<&Value>) -> PyResult<Vec<Value>> {
        let length = timeout.map(|timeout| time::nanoseconds(thread, timeout, time::away_from_zero)).transpose()?;
        let (patience, wanted) =
            (poll_patience(thread, length.map(|length| length.div_euclid(1000)))?, self.0.borrow().clone());
        if self.1.replace(true) {
            bail!(thread, RuntimeError, "concurrent poll() invocation");
        }
        let events = wait(thread, &wanted, patience.left().map(|left| left.as_nanos() as i128));
        self.1.set(false);
        let events = events?;
        let ready = wanted.iter().zip(events).filter(|(_, events)| !events.is_empty());
        Ok(ready.map(|((fd, _), events)| thread.value((fd.0, events.bits()))).collect())
    }
}

struct Select;

#[functions("select")]
impl Select {
    /// Return an empty set of files to wait for.
    fn poll(thread: &mut Thread) -> Obj<Poll> {
        thread.make(Poll::default())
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
            let items = ops::iter(thread, list)?;
            while let Some(file) = ops::next(thread, &items)? {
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
