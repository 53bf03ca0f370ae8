//! The `_socket` module, for IPv4, IPv6 and Unix sockets.

mod address;
mod endpoint;

use crate::call::{Fd, constants, retry};
use crate::path;
use endpoint::Socket;
use pyvm_vm::prelude::*;
use rustix::fd::IntoRawFd;
use rustix::net::{self, AddressFamily, Protocol, SocketFlags, SocketType};
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_socket",
    doc: "The system's sockets. Programs reach them through the socket module.",
    functions: &[Sockets::functions, address::Addresses::functions],
    classes: &[Socket::TYPE, address::LookupError::TYPE, HostError::TYPE],
    setup,
};

#[class(name = "socket.herror", base = exc::OSError, payload = exc::BaseException, subclassable)]
struct HostError;

#[derive(Default)]
struct DefaultTimeout(Cell<Option<f64>>);

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        AF_UNSPEC AF_INET AF_INET6 AF_UNIX SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SOCK_CLOEXEC
        SOCK_NONBLOCK SOL_SOCKET SOL_IP SOL_TCP SOL_UDP SOMAXCONN SO_ACCEPTCONN SO_BROADCAST SO_DEBUG SO_DOMAIN
        SO_DONTROUTE SO_ERROR SO_KEEPALIVE SO_LINGER SO_OOBINLINE SO_PEERCRED SO_PROTOCOL SO_RCVBUF SO_RCVLOWAT
        SO_RCVTIMEO SO_REUSEADDR SO_REUSEPORT SO_SNDBUF SO_SNDLOWAT SO_SNDTIMEO SO_TYPE IPPROTO_IP IPPROTO_ICMP
        IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6 IPPROTO_RAW IP_TOS IP_TTL IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP
        IP_MULTICAST_IF IP_MULTICAST_LOOP IP_MULTICAST_TTL IPV6_V6ONLY INADDR_ANY INADDR_LOOPBACK TCP_CORK TCP_KEEPCNT
        TCP_KEEPIDLE TCP_KEEPINTVL TCP_NODELAY TCP_QUICKACK MSG_DONTROUTE MSG_DONTWAIT MSG_MORE MSG_NOSIGNAL MSG_OOB
        MSG_PEEK MSG_TRUNC MSG_WAITALL SHUT_RD SHUT_WR SHUT_RDWR AI_ADDRCONFIG AI_ALL AI_CANONNAME AI_NUMERICHOST
        AI_NUMERICSERV AI_PASSIVE AI_V4MAPPED EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY EAI_MEMORY EAI_NODATA EAI_NONAME
        EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM
    );
    module.dict.define(thread, "SocketType", Socket::class());
    module.dict.define(thread, "error", exc::OSError::class());
    module.dict.define(thread, "timeout", exc::TimeoutError::class());
    module.dict.define(thread, "has_ipv6", true);
    Ok(())
}

fn timeout_from(thread: &Thread, seconds: Option<f64>) -> PyResult<Option<f64>> {
    match seconds {
        Some(seconds) if seconds.is_nan() || seconds < 0.0 => bail!(thread, ValueError, "Timeout value out of range"),
        Some(seconds) if seconds > i64::MAX as f64 / 1e9 => {
            bail!(thread, OverflowError, "timeout doesn't fit into C timeval")
        }
        _ => Ok(seconds),
    }
}

/// The arguments of the system calls that make sockets.
fn specification(family: i32, kind: i32, protocol: i32) -> (AddressFamily, SocketType, Option<Protocol>) {
    let protocol = std::num::NonZero::new(protocol as u32).map(Protocol::from_raw);
    (AddressFamily::from_raw(family.try_into().unwrap_or(u16::MAX)), SocketType::from_raw(kind as u32), protocol)
}

struct Sockets;

#[functions("_socket")]
impl Sockets {
    /// Return two sockets that are connected to each other.
    fn socketpair(
        thread: &mut Thread,
        #[default(1)] family: i32,
        #[default(1)] r#type: i32,
        #[default(0)] proto: i32,
    ) -> PyResult<(Value, Value)> {
        let (domain, kind, protocol) = specification(family, r#type, proto);
        let (first, second) = retry(thread, None, || net::socketpair(domain, kind, SocketFlags::CLOEXEC, protocol))?;
        let [first, second] = [first, second].map(|fd| {
            let socket = Socket::__new__(Socket::class(), thread, Args::new(&[], None));
            socket.adopt(thread, fd.into_raw_fd(), [family, r#type, proto]).map(|()| socket.into())
        });
        Ok((first?, second?))
    }

    /// Return the timeout that new sockets start with.
    fn getdefaulttimeout(thread: &mut Thread) -> Option<f64> {
        thread.state::<DefaultTimeout>().0.get()
    }

    /// Set the timeout that new sockets start with.
    fn setdefaulttimeout(thread: &mut Thread, timeout: Option<f64>) -> PyResult<()> {
        timeout_from(thread, timeout).map(|timeout| thread.state::<DefaultTimeout>().0.set(timeout))
    }

    /// Return this machine's name.
    fn gethostname(thread: &mut Thread) -> PyResult<Obj<Str>> {
        path::decode(thread, rustix::system::uname().nodename().to_bytes())
    }

    /// Return a second descriptor for a socket.
    fn dup(thread: &mut Thread, fd: Fd) -> PyResult<i32> {
        retry(thread, None, || rustix::io::fcntl_dupfd_cloexec(fd, 0)).map(IntoRawFd::into_raw_fd)
    }

    /// Convert 32 bits from this machine's byte order to the network's.
    fn htonl(number: u32) -> u32 {
        number.to_be()
    }

    /// Convert 32 bits from the network's byte order to this machine's.
    fn ntohl(number: u32) -> u32 {
        u32::from_be(number)
    }

    /// Convert 16 bits from this machine's byte order to the network's.
    fn htons(thread: &mut Thread, number: u32) -> PyResult<u16> {
        u16::try_from(number)
            .map(u16::to_be)
            .map_err(|_| raise!(thread, OverflowError, "Python int too large for C uint16_t"))
    }

    /// Convert 16 bits from the network's byte order to this machine's.
    fn ntohs(thread: &mut Thread, number: u32) -> PyResult<u16> {
        Sockets::htons(thread, number)
    }
}
