//! Socket addresses, and looking up hosts.
#![allow(unsafe_code)]

use crate::call::last_errno;
use crate::locale::copy_text;
use crate::path::{self, Path};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use rustix::net::{SocketAddrAny, SocketAddrUnix};
use std::borrow::Cow;
use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::ptr;

#[class(name = "socket.gaierror", base = exc::OSError, payload = exc::BaseException, subclassable, weakrefs)]
pub struct LookupError;

/// A host or service as C takes it. Text that is not ASCII is an international domain name.
pub fn c_name(thread: &mut Thread, name: &Value) -> PyResult<CString> {
    let bytes = match name.downcast::<Str>() {
        Some(text) => codecs::encode(thread, text, if text.as_ascii().is_some() { "ascii" } else { "idna" }, "strict")?,
        None => name.to::<Buffer>(thread)?.to_bytes(thread),
    };
    CString::new(bytes.as_slice()).map_err(|_| raise!(thread, TypeError, "host name must not contain null character"))
}

pub struct Found {
    /// The family, type and protocol.
    kind: [i32; 3],
    pub canonical_name: Value,
    pub address: SocketAddrAny,
}

pub fn lookup_error(thread: &mut Thread, code: i32) -> Raised {
    // SAFETY: the message is a C string.
    let message = unsafe { copy_text(thread, libc::gai_strerror(code)) };
    message.map_or_else(
        |raised| raised,
        |message| thread.raise_call(LookupError::class(), &[Value::from_i32(code), message]),
    )
}

/// `hints` are the family, type, protocol and flags.
pub fn look_up(
    thread: &mut Thread,
    host: Option<CString>,
    service: Option<CString>,
    hints: [i32; 4],
) -> PyResult<Vec<Found>> {
    let [host, service] = [&host, &service].map(|name| name.as_ref().map_or(ptr::null(), |name| name.as_ptr()));
    // SAFETY: zeros make valid hints, and the names are null or C strings. The list is copied before it is freed.
    unsafe {
        let (mut wanted, mut list): (libc::addrinfo, _) = (std::mem::zeroed(), ptr::null_mut());
        [wanted.ai_family, wanted.ai_socktype, wanted.ai_protocol, wanted.ai_flags] = hints;
        match thread.unlocked_unchecked(|| (libc::getaddrinfo(host, service, &wanted, &mut list), last_errno())) {
            (0, _) => {}
            (libc::EAI_SYSTEM, errno) => return Err(thread.os_error(errno.into(), None)),
            (code, _) => return Err(lookup_error(thread, code)),
        }
        let found = std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()).map(|entry| {
            let name = if entry.ai_canonname.is_null() { c"".as_ptr() } else { entry.ai_canonname };
            let address = SocketAddrAny::read(entry.ai_addr.cast(), entry.ai_addrlen);
            Ok(Found {
                kind: [entry.ai_family, entry.ai_socktype, entry.ai_protocol],
                canonical_name: copy_text(thread, name)?,
                address,
            })
        });
        let found = found.collect();
        libc::freeaddrinfo(list);
        found
    }
}

pub fn resolve(thread: &mut Thread, family: i32, host: &Value) -> PyResult<SocketAddr> {
    let host = match c_name(thread, host)? {
        name if name.is_empty() => if family == libc::AF_INET { c"0.0.0.0" } else { c"::" }.into(),
        name if name.as_bytes() == b"<broadcast>" => c"255.255.255.255".into(),
        name => name,
    };
    let is_wanted = |address: &IpAddr| family != if address.is_ipv4() { libc::AF_INET6 } else { libc::AF_INET };
    if let Some(address) = host.to_str().ok().and_then(|host| host.parse().ok()).filter(is_wanted) {
        return Ok(SocketAddr::new(address, 0));
    }
    let first = look_up(thread, Some(host), None, [family, libc::SOCK_DGRAM, 0, 0])?.into_iter().next();
    first
        .and_then(|found| found.address.try_into().ok())
        .ok_or_else(|| thread.os_error(Errno::AFNOSUPPORT.into(), None))
}

/// Applies the flow label and the scope that may follow an IPv6 address's port.
pub fn set_extras(thread: &mut Thread, address: &mut SocketAddrV6, extras: &[Value], function: &str) -> PyResult<()> {
    let flow @ 0..=0xf_ffff = extras.first().map_or(Ok(0), |flow| flow.to::<i64>(thread))? else {
        bail!(thread, OverflowError, "{function}(): flowinfo must be 0-1048575.");
    };
    address.set_flowinfo(flow as u32);
    address.set_scope_id(extras.get(1).map_or(Ok(address.scope_id()), |scope| scope.to(thread))?);
    Ok(())
}

/// The address that was passed to `function`.
pub fn from_value(thread: &mut Thread, family: i32, value: &Value, function: &str) -> PyResult<SocketAddrAny> {
    if family == libc::AF_UNIX {
        let name = match value.downcast::<Str>() {
            Some(text) => codecs::encode(thread, text, "utf-8", "surrogateescape")?,
            None => value.to::<Buffer>(thread)?.to_bytes(thread),
        };
        let address = match name.as_slice() {
            [] => Ok(SocketAddrUnix::new_unnamed()),
            [0, name @ ..] => SocketAddrUnix::new_abstract_name(name),
            name => SocketAddrUnix::new(name),
        };
        return address.map(SocketAddrAny::from).map_err(|_| raise!(thread, OSError, "AF_UNIX path too long"));
    }
    let (name, most_extras) = match family {
        libc::AF_INET => ("AF_INET", 0),
        libc::AF_INET6 => ("AF_INET6", 2),
        _ => bail!(thread, OSError, "{function}(): bad family"),
    };
    if !value.is_instance::<Tuple>() {
        bail!(thread, TypeError, "{function}(): {name} address must be tuple, not {}", value.class());
    }
    let parts = value.downcast::<Tuple>().map(|parts| parts.items()).filter(|parts| parts.len() <= 2 + most_extras);
    let Some([host, port, extras @ ..]) = parts else {
        bail!(thread, TypeError, "{name} address must be a pair (host, port)")
    };
    let port = port
        .to::<ClampedIndex>(thread)?
        .0
        .try_into()
        .map_err(|_| raise!(thread, OverflowError, "{function}(): port must be 0-65535."))?;
    let mut address = resolve(thread, family, host)?;
    address.set_port(port);
    if let SocketAddr::V6(address) = &mut address {
        set_extras(thread, address, extras, function)?;
    }
    Ok(address.into())
}

pub fn to_value(thread: &mut Thread, address: Option<SocketAddrAny>) -> PyResult {
    let Some(address) = address else { return Ok(Value::default()) };
    Ok(match (SocketAddr::try_from(address.clone()), SocketAddrUnix::try_from(address)) {
        (Ok(SocketAddr::V4(address)), _) => thread.value((address.ip().to_string(), address.port())),
        (Ok(SocketAddr::V6(address)), _) => {
            thread.value((address.ip().to_string(), address.port(), address.flowinfo(), address.scope_id()))
        }
        (_, Ok(address)) => match address.abstract_name().filter(|name| !name.is_empty()) {
            Some(name) => thread.value([b"\0", name].concat()),
            None => path::decode(thread, address.path_bytes().unwrap_or_default())?.into(),
        },
        _ => return Err(thread.os_error(Errno::AFNOSUPPORT.into(), None)),
    })
}

unsafe extern "C" {
    fn inet_aton(text: *const std::ffi::c_char, address: *mut libc::in_addr) -> i32;
}

pub struct Addresses;

#[functions("_socket")]
impl Addresses {
    /// Return the ways to reach a service on a host.
    fn getaddrinfo(
        thread: &mut Thread,
        #[named] host: Option<&Value>,
        port: Option<&Value>,
        #[default(0)] family: i32,
        #[default(0)] r#type: i32,
        #[default(0)] proto: i32,
        #[default(0)] flags: i32,
    ) -> PyResult<Vec<Value>> {
        audit!(thread, "socket.getaddrinfo", host, port, family, r#type, proto);
        let port = match port {
            Some(port) if port.class().has_special(thread, Special::Index) => {
                Some(ops::index(thread, port).and_then(|port| ops::str(thread, &port))?.into())
            }
            Some(port) if !port.is_instance::<Str>() && !port.is_instance::<Bytes>() => {
                bail!(thread, OSError, "Int or String expected")
            }
            port => port.cloned(),
        };
        let [host, service] = [host, port.as_ref()].map(|name| name.map(|name| c_name(thread, name)).transpose());
        let found = look_up(thread, host?, service?, [family, r#type, proto, flags])?.into_iter().map(|found| {
            let ([family, kind, protocol], address) =
                (found.kind.map(Value::from_i32), to_value(thread, Some(found.address))?);
            Ok(Tuple::new(thread, [family, kind, protocol, found.canonical_name, address]).into())
        });
        found.collect()
    }

    /// Return the bytes of an address that is written in its family's usual way.
    fn inet_pton(thread: &mut Thread, af: i32, ip: Cow<str>) -> PyResult<Vec<u8>> {
        let packed = match af {
            libc::AF_INET => ip.parse().map(|address: Ipv4Addr| address.octets().into()),
            libc::AF_INET6 => ip.parse().map(|address: Ipv6Addr| address.octets().into()),
            _ => return Err(thread.os_error(Errno::AFNOSUPPORT.into(), None)),
        };
        packed.map_err(|_| raise!(thread, OSError, "illegal IP address string passed to inet_pton"))
    }

    /// Write the bytes of an address in its family's usual way.
    fn inet_ntop(thread: &mut Thread, af: i32, packed_ip: Buffer) -> PyResult<String> {
        let bytes = packed_ip.bytes(thread);
        let text = match af {
            libc::AF_INET => <[u8; 4]>::try_from(bytes).map(|bytes| Ipv4Addr::from(bytes).to_string()),
            libc::AF_INET6 => <[u8; 16]>::try_from(bytes).map(|bytes| Ipv6Addr::from(bytes).to_string()),
            _ => bail!(thread, ValueError, "unknown address family {af}"),
        };
        text.map_err(|_| raise!(thread, ValueError, "invalid length of packed IP address string"))
    }

    /// Return the bytes of an IPv4 address, which may be written in any of the traditional ways.
    fn inet_aton(thread: &mut Thread, ip_addr: Path) -> PyResult<Vec<u8>> {
        let mut address = libc::in_addr { s_addr: 0 };
        // SAFETY: the text is a C string, and the address is valid to write.
        if unsafe { inet_aton(ip_addr.name().as_ptr(), &mut address) } == 0 {
            bail!(thread, OSError, "illegal IP address string passed to inet_aton");
        }
        Ok(address.s_addr.to_ne_bytes().into())
    }

    /// Write the bytes of an IPv4 address with dots.
    fn inet_ntoa(thread: &mut Thread, packed_ip: Buffer) -> PyResult<String> {
        let text = Addresses::inet_ntop(thread, libc::AF_INET, packed_ip).catch::<exc::ValueError>(thread)?;
        text.ok_or_else(|| raise!(thread, OSError, "packed IP wrong length"))
    }
}
