//! The `_socket` module, for IPv4, IPv6 and Unix sockets.

mod address;
mod endpoint;
mod messages;
mod names;
mod traffic;

use crate::call::{Fd, constants, or_raise, retry};

use endpoint::Socket;
use pyvm_vm::prelude::*;
use rustix::fd::IntoRawFd;
use rustix::net::{self, AddressFamily, Protocol, SocketFlags, SocketType};
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_socket",
    doc: "The system's sockets. Programs reach them through the socket module.",
    functions: &[Sockets::functions, address::Addresses::functions, names::Names::functions],
    classes: &[Socket::TYPE, address::LookupError::TYPE, HostError::TYPE],
    setup,
};

#[class(name = "socket.herror", base = exc::OSError, payload = exc::BaseException, subclassable, weakrefs)]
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
        EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM EAI_OVERFLOW NI_DGRAM NI_IDN NI_MAXHOST NI_NAMEREQD NI_NOFQDN NI_NUMERICHOST
        NI_NUMERICSERV INADDR_BROADCAST INADDR_NONE IPPROTO_AH IPPROTO_DSTOPTS IPPROTO_EGP IPPROTO_ESP IPPROTO_FRAGMENT
        IPPROTO_GRE IPPROTO_HOPOPTS IPPROTO_ICMPV6 IPPROTO_IDP IPPROTO_IGMP IPPROTO_IPIP IPPROTO_MPTCP IPPROTO_NONE
        IPPROTO_PIM IPPROTO_PUP IPPROTO_ROUTING IPPROTO_RSVP IPPROTO_SCTP IPPROTO_TP IPPROTO_UDPLITE IPV6_CHECKSUM
        IPV6_DONTFRAG IPV6_DSTOPTS IPV6_HOPLIMIT IPV6_HOPOPTS IPV6_MULTICAST_HOPS IPV6_MULTICAST_IF IPV6_MULTICAST_LOOP
        IPV6_NEXTHOP IPV6_PATHMTU IPV6_PKTINFO IPV6_RECVDSTOPTS IPV6_RECVERR IPV6_RECVHOPLIMIT IPV6_RECVHOPOPTS
        IPV6_RECVPATHMTU IPV6_RECVPKTINFO IPV6_RECVRTHDR IPV6_RECVTCLASS IPV6_RTHDR IPV6_RTHDRDSTOPTS IPV6_TCLASS
        IPV6_UNICAST_HOPS IP_ADD_SOURCE_MEMBERSHIP IP_BIND_ADDRESS_NO_PORT IP_BLOCK_SOURCE IP_DROP_SOURCE_MEMBERSHIP
        IP_FREEBIND IP_HDRINCL IP_OPTIONS IP_PKTINFO IP_RECVERR IP_RECVOPTS IP_RECVORIGDSTADDR IP_RECVTOS IP_RECVTTL
        IP_RETOPTS IP_TRANSPARENT IP_UNBLOCK_SOURCE MSG_CMSG_CLOEXEC MSG_CONFIRM MSG_CTRUNC MSG_EOR MSG_ERRQUEUE
        MSG_FASTOPEN SCM_CREDENTIALS SCM_RIGHTS SO_BINDTODEVICE SO_MARK SO_ORIGINAL_DST SO_PASSCRED SO_PASSSEC SO_PEERSEC
        SO_PRIORITY TCP_CONGESTION TCP_DEFER_ACCEPT TCP_FASTOPEN TCP_INFO TCP_LINGER2 TCP_MAXSEG TCP_NOTSENT_LOWAT
        TCP_SYNCNT TCP_USER_TIMEOUT TCP_WINDOW_CLAMP
    );
    module.define_numbers(
        thread,
        "EAI_ADDRFAMILY=-9 NI_MAXSERV=32 IPV6_JOIN_GROUP=20 IPV6_LEAVE_GROUP=21 IPV6_RTHDR_TYPE_0=0 \
        IPPORT_RESERVED=1024 IPPORT_USERRESERVED=5000 UDPLITE_SEND_CSCOV=10 UDPLITE_RECV_CSCOV=11",
    );
    module.dict.define(thread, "SocketType", Socket::class());
    module.dict.define(thread, "error", exc::OSError::class());
    module.dict.define(thread, "timeout", exc::TimeoutError::class());
    module.dict.define(thread, "has_ipv6", true);
    Ok(())
}

/// An int from zero to `most`.
pub fn unsigned(thread: &mut Thread, number: &Value, most: u32) -> PyResult<u32> {
    match number.to::<ClampedIndex>(thread)?.0 {
        ..0 => bail!(thread, ValueError, "Cannot convert negative int"),
        number if number > most as isize => {
            bail!(thread, OverflowError, "Python int too large for C uint{}_t", most.count_ones())
        }
        number => Ok(number as u32),
    }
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

    /// Close a socket's descriptor.
    fn close(thread: &mut Thread, fd: i32) -> PyResult<()> {
        let closed = endpoint::close(fd);
        or_raise(thread, closed)
    }

    /// Return the length of an item of ancillary data that holds so many bytes.
    #[name("CMSG_LEN")]
    fn item_length(thread: &mut Thread, length: isize) -> PyResult<usize> {
        messages::item_length(thread, length, false)
    }

    /// As CMSG_LEN(), with the padding after the item.
    #[name("CMSG_SPACE")]
    fn item_space(thread: &mut Thread, length: isize) -> PyResult<usize> {
        messages::item_length(thread, length, true)
    }

    /// Return a second descriptor for a socket.
    fn dup(thread: &mut Thread, fd: Fd) -> PyResult<i32> {
        retry(thread, None, || rustix::io::fcntl_dupfd_cloexec(fd, 0)).map(IntoRawFd::into_raw_fd)
    }

    /// Convert 32 bits from this machine's byte order to the network's.
    fn htonl(thread: &mut Thread, number: &Value) -> PyResult<u32> {
        unsigned(thread, number, u32::MAX).map(u32::to_be)
    }

    /// Convert 32 bits from the network's byte order to this machine's.
    fn ntohl(thread: &mut Thread, number: &Value) -> PyResult<u32> {
        Sockets::htonl(thread, number)
    }

    /// Convert 16 bits from this machine's byte order to the network's.
    fn htons(thread: &mut Thread, number: &Value) -> PyResult<u16> {
        unsigned(thread, number, u16::MAX.into()).map(|number| (number as u16).to_be())
    }

    /// Convert 16 bits from the network's byte order to this machine's.
    fn ntohs(thread: &mut Thread, number: &Value) -> PyResult<u16> {
        Sockets::htons(thread, number)
    }
}
