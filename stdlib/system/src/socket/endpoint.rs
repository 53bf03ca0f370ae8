//! The socket class. A socket with a timeout does not block; its calls wait in `poll` instead.
#![allow(unsafe_code)]

use super::{DefaultTimeout, address, specification, timeout_from};
use crate::call::{Fd, checked, or_raise, retry};
use crate::{select, time};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use rustix::event::PollFlags;
use rustix::fd::IntoRawFd;
use rustix::io::Errno;
use rustix::net::{self, SocketAddrAny, SocketFlags};
use rustix::time::ClockId;
use std::cell::Cell;

/// One end of a connection, or a place to send and receive datagrams.
#[class(name = "_socket.socket", subclassable, finalizer, groups = [traffic, messages])]
pub struct Socket {
    /// -1 once it is closed.
    fd: Cell<i32>,
    /// The family, type and protocol.
    kind: Cell<[i32; 3]>,
    timeout: Cell<Option<f64>>,
}

fn option(thread: &mut Thread, fd: i32, level: i32, name: i32, value: &mut [u8]) -> PyResult<usize> {
    let mut length = value.len() as libc::socklen_t;
    // SAFETY: the value has that much room.
    let mut get = || unsafe { libc::getsockopt(fd, level, name, value.as_mut_ptr().cast(), &mut length) };
    retry(thread, None, || checked(get()))?;
    Ok(length as usize)
}

/// That the other end has already gone is no failure.
pub fn close(fd: i32) -> Result<(), Errno> {
    // SAFETY: descriptors are the program's to close.
    checked(unsafe { libc::close(fd) })
        .map(drop)
        .or_else(|errno| if errno == Errno::CONNRESET { Ok(()) } else { Err(errno) })
}

fn int_option(thread: &mut Thread, fd: i32, level: i32, name: i32) -> PyResult<i32> {
    let mut value = [0; 4];
    option(thread, fd, level, name, &mut value).map(|_| i32::from_ne_bytes(value))
}

impl Socket {
    fn fd(&self) -> Fd {
        Fd(self.fd.get())
    }

    pub(super) fn adopt(&self, thread: &mut Thread, fd: i32, [family, kind, protocol]: [i32; 3]) -> PyResult<()> {
        self.fd.set(fd);
        self.kind.set([family, kind & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC), protocol]);
        let timeout =
            if kind & libc::SOCK_NONBLOCK != 0 { Some(0.0) } else { thread.state::<DefaultTimeout>().0.get() };
        if timeout.is_some() { self.settimeout(thread, timeout) } else { Ok(()) }
    }

    pub(super) fn deadline(&self) -> Option<i128> {
        let seconds = self.timeout.get().filter(|&seconds| seconds > 0.0)?;
        Some(i128::from(time::now(ClockId::Monotonic)) + (seconds * 1e9).ceil() as i128)
    }

    /// Says whether the socket became ready in time.
    fn wait(&self, thread: &mut Thread, events: PollFlags, deadline: Option<i128>) -> PyResult<bool> {
        let left = deadline.map(|deadline| (deadline - i128::from(time::now(ClockId::Monotonic))).max(0));
        Ok(!select::wait(thread, &[(self.fd(), events)], left)?[0].is_empty())
    }

    pub(super) fn perform<T>(
        &self,
        thread: &mut Thread,
        events: PollFlags,
        deadline: Option<i128>,
        mut call: impl FnMut(&mut Thread, Fd) -> Result<T, Errno>,
    ) -> PyResult<T> {
        loop {
            match call(thread, self.fd()) {
                Ok(result) => return Ok(result),
                Err(Errno::INTR) => thread.check_interrupts()?,
                Err(Errno::AGAIN) if deadline.is_some() => {
                    if !self.wait(thread, events, deadline)? {
                        bail!(thread, TimeoutError, "timed out");
                    }
                }
                Err(errno) => return Err(thread.os_error(errno.into(), None)),
            }
        }
    }

    /// The error number, which is zero for success. `None` if the time ran out.
    fn try_connect(&self, thread: &mut Thread, address: SocketAddrAny) -> PyResult<Option<i32>> {
        let deadline = self.deadline();
        let fd = self.fd();
        match thread.unlocked(|| net::connect(fd, &address)) {
            Ok(()) => return Ok(Some(0)),
            Err(Errno::INTR) if self.getblocking() => thread.check_interrupts()?,
            Err(Errno::INPROGRESS) if deadline.is_some() => {}
            Err(errno) => return Ok(Some(errno.raw_os_error())),
        }
        let is_ready = self.wait(thread, PollFlags::OUT, deadline)?;
        is_ready.then(|| int_option(thread, self.fd.get(), libc::SOL_SOCKET, libc::SO_ERROR)).transpose()
    }

    /// The address that was passed to `function`, which audit hooks have seen.
    pub(super) fn target(
        this: &Obj<Self>,
        thread: &mut Thread,
        address: &Value,
        function: &str,
    ) -> PyResult<SocketAddrAny> {
        let target = address::from_value(thread, this.family(), address, function)?;
        audit!(thread, &format!("socket.{}", function.trim_end_matches("_ex")), this, address);
        Ok(target)
    }
}

#[methods]
impl Socket {
    pub(super) fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Socket> {
        thread.make_as(class, Socket { fd: Cell::new(-1), kind: Cell::default(), timeout: Cell::new(None) })
    }

    fn __init__(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named]
        #[default(-1)]
        family: i32,
        #[default(-1)] r#type: i32,
        #[default(-1)] proto: i32,
        #[default(None)] fileno: Option<i32>,
    ) -> PyResult<()> {
        audit!(thread, "socket.__new__", this, family, r#type, proto);
        if fileno.is_some_and(|fd| fd < 0) {
            bail!(thread, ValueError, "negative file descriptor");
        }
        let mut kind = [family, r#type, proto];
        let defaults = [(libc::SO_DOMAIN, libc::AF_INET), (libc::SO_TYPE, libc::SOCK_STREAM), (libc::SO_PROTOCOL, 0)];
        for (part, (name, default)) in kind.iter_mut().zip(defaults) {
            let known = fileno.map_or(Ok(default), |fd| int_option(thread, fd, libc::SOL_SOCKET, name))?;
            *part = if *part == -1 { known } else { *part };
        }
        let (domain, style, protocol) = specification(kind[0], kind[1], kind[2]);
        let create = || net::socket_with(domain, style, SocketFlags::CLOEXEC, protocol).map(IntoRawFd::into_raw_fd);
        let fd = fileno.map_or_else(|| retry(thread, None, create), Ok)?;
        this.adopt(thread, fd, kind)
    }

    fn __del__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        if this.fd.get() < 0 {
            return Ok(());
        }
        let shown = ops::repr(thread, this.as_value());
        let warned = shown.and_then(|shown| thread.warn::<exc::ResourceWarning>(1, &format!("unclosed {shown}")));
        this.close(thread).and(warned)
    }

    fn __repr__(&self) -> String {
        let [family, kind, protocol] = self.kind.get();
        format!("<socket object, fd={}, family={family}, type={kind}, proto={protocol}>", self.fd.get())
    }

    #[getter]
    pub(super) fn family(&self) -> i32 {
        self.kind.get()[0]
    }

    #[getter]
    fn py_type(&self) -> i32 {
        self.kind.get()[1]
    }

    #[getter]
    fn proto(&self) -> i32 {
        self.kind.get()[2]
    }

    #[getter]
    fn timeout(&self) -> Option<f64> {
        self.timeout.get()
    }

    /// Return the descriptor, or -1 if the socket is closed.
    fn fileno(&self) -> i32 {
        self.fd.get()
    }

    /// Give up the descriptor without closing it, and return it.
    fn detach(&self) -> i32 {
        self.fd.replace(-1)
    }

    /// Close the socket.
    fn close(&self, thread: &mut Thread) -> PyResult<()> {
        let fd @ 0.. = self.detach() else { return Ok(()) };
        let closed = thread.unlocked(|| close(fd));
        or_raise(thread, closed)
    }

    /// Return how many seconds a call may wait, or None for no limit.
    fn gettimeout(&self) -> Option<f64> {
        self.timeout.get()
    }

    /// Set how many seconds a call may wait, or None for no limit.
    fn settimeout(&self, thread: &mut Thread, timeout: Option<f64>) -> PyResult<()> {
        self.timeout.set(timeout_from(thread, timeout)?);
        or_raise(thread, rustix::io::ioctl_fionbio(self.fd(), timeout.is_some()))
    }

    /// Say whether calls wait.
    fn getblocking(&self) -> bool {
        self.timeout.get() != Some(0.0)
    }

    /// Choose whether calls wait.
    fn setblocking(&self, thread: &mut Thread, flag: bool) -> PyResult<()> {
        self.settimeout(thread, (!flag).then_some(0.0))
    }

    /// Return an option, as an int or as up to buflen bytes.
    fn getsockopt(&self, thread: &mut Thread, level: i32, optname: i32, #[default(0)] buflen: i32) -> PyResult {
        let mut value = [0; 1024];
        match value.get_mut(..buflen as usize) {
            Some([]) => int_option(thread, self.fd.get(), level, optname).map(Value::from_i32),
            Some(value) => {
                option(thread, self.fd.get(), level, optname, value).map(|length| thread.value(value.get(..length)))
            }
            None => bail!(thread, OSError, "getsockopt buflen out of range"),
        }
    }

    /// Set an option to an int, to bytes, or with None to so many zeros.
    fn setsockopt(
        &self,
        thread: &mut Thread,
        level: i32,
        optname: i32,
        value: &Value,
        #[optional] optlen: Option<u32>,
    ) -> PyResult<()> {
        if value.is_none() != optlen.is_some() {
            bail!(thread, TypeError, "setsockopt() takes a fourth argument exactly when the third is None");
        }
        let bytes = match Buffer::of(thread, value)? {
            _ if value.is_none() => vec![0; optlen.unwrap_or(0).min(1 << 20) as usize],
            Some(buffer) => buffer.bytes(thread).to_vec(),
            None => value.to::<i32>(thread)?.to_ne_bytes().into(),
        };
        // SAFETY: the value has at least that many bytes.
        let set =
            || unsafe { libc::setsockopt(self.fd.get(), level, optname, bytes.as_ptr().cast(), bytes.len() as _) };
        or_raise(thread, checked(set())).map(drop)
    }

    /// Give the socket a local address.
    fn bind(this: &Obj<Self>, thread: &mut Thread, address: &Value) -> PyResult<()> {
        let address = Socket::target(this, thread, address, "bind")?;
        or_raise(thread, net::bind(this.fd(), &address))
    }

    /// Let so many connections wait to be accepted.
    fn listen(&self, thread: &mut Thread, #[default(128)] backlog: i32) -> PyResult<()> {
        or_raise(thread, net::listen(self.fd(), backlog.max(0)))
    }

    fn _accept(&self, thread: &mut Thread) -> PyResult<(i32, Value)> {
        let (fd, peer) = self.perform(thread, PollFlags::IN, self.deadline(), |thread, fd| {
            thread.unlocked(|| net::acceptfrom_with(fd, SocketFlags::CLOEXEC))
        })?;
        address::to_value(thread, peer).map(|peer| (fd.into_raw_fd(), peer))
    }

    /// Connect to an address.
    fn connect(this: &Obj<Self>, thread: &mut Thread, address: &Value) -> PyResult<()> {
        let address = Socket::target(this, thread, address, "connect")?;
        match this.try_connect(thread, address)? {
            Some(0) => Ok(()),
            Some(errno) => Err(thread.os_error(std::io::Error::from_raw_os_error(errno), None)),
            None => bail!(thread, TimeoutError, "timed out"),
        }
    }

    /// Connect to an address, and return zero or an error number.
    fn connect_ex(this: &Obj<Self>, thread: &mut Thread, address: &Value) -> PyResult<i32> {
        let address = Socket::target(this, thread, address, "connect_ex")?;
        Ok(this.try_connect(thread, address)?.unwrap_or(libc::EAGAIN))
    }

    /// Stop receiving, sending or both.
    fn shutdown(&self, thread: &mut Thread, how: i32) -> PyResult<()> {
        // SAFETY: the call takes no pointers.
        or_raise(thread, checked(unsafe { libc::shutdown(self.fd.get(), how) })).map(drop)
    }

    /// Return the socket's own address.
    fn getsockname(&self, thread: &mut Thread) -> PyResult {
        or_raise(thread, net::getsockname(self.fd())).and_then(|own| address::to_value(thread, Some(own)))
    }

    /// Return the address of the other end.
    fn getpeername(&self, thread: &mut Thread) -> PyResult {
        or_raise(thread, net::getpeername(self.fd())).and_then(|peer| address::to_value(thread, peer))
    }
}
