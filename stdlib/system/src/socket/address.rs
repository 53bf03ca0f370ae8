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
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ptr;

#[class(name = "socket.gaierror", base = exc::OSError, payload = exc::BaseException, subclassable)]
pub struct LookupError;

/// A host or service as C takes it. Text that is not ASCII is an international domain name.
fn c_name(thread: &mut Thread, name: &Value) -> PyResult<CString> {
    let bytes = match name.downcast::<Str>() {
        Some(text) => codecs::encode(thread, text, if text.as_ascii().is_some() { "ascii" } else { "idna" }, "strict")?,
        None => name.to::<Buffer>(thread)?.to_bytes(thread),
    };
    CString::new(bytes.as_slice()).map_err(|_| raise!(thread, TypeError, "host name must not contain null character"))
}

struct Found {
    /// The family, type and protocol.
    kind: [i32; 3],
    canonical_name: Value,
    address: SocketAddrAny,
}

/// `hints` are the family, type, protocol and flags.
fn look_up(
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
        match libc::getaddrinfo(host, service, &wanted, &mut list) {
            0 => {}
            libc::EAI_SYSTEM => return Err(thread.os_error(last_errno().into(), None)),
            code => {
                let message = copy_text(thread, libc::gai_strerror(code))?;
                return Err(thread.raise_call(LookupError::class(), &[Value::from_i32(code), message]));
            }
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

fn resolve(thread: &mut Thread, family: i32, host: &Value) -> PyResult<SocketAddr> {
    let host = match c_name(thread, host)? {
        name if name.is_empty() => if family == libc::AF_INET { c"0.0.0.0" } else { c"::" }.into(),
        name if name.as_bytes() == b"<broadcast>" => c"255.255.255.255".into(),
        name => name,
    };
    let first = look_up(thread, Some(host), None, [family, libc::SOCK_DGRAM, 0, 0])?.into_iter().next();
    first
        .and_then(|found| found.address.try_into().ok())
        .ok_or_else(|| thread.os_error(Errno::AFNOSUPPORT.into(), None))
}

pub fn from_value(thread: &mut Thread, family: i32, value: &Value) -> PyResult<SocketAddrAny> {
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
    let most_extras = if family == libc::AF_INET6 { 2 } else { 0 };
    let parts = value.downcast::<Tuple>().map(|parts| parts.items()).filter(|parts| parts.len() <= 2 + most_extras);
    let Some([host, port, extras @ ..]) = parts else {
        bail!(thread, TypeError, "address must be a pair (host, port), not {}", value.class())
    };
    let port = port
        .to::<ClampedIndex>(thread)?
        .0
        .try_into()
        .map_err(|_| raise!(thread, OverflowError, "port must be 0-65535."))?;
    let mut address = resolve(thread, family, host)?;
    address.set_port(port);
    if let SocketAddr::V6(address) = &mut address {
        address.set_flowinfo(extras.first().map_or(Ok(0), |flow| flow.to(thread))?);
        address.set_scope_id(extras.get(1).map_or(Ok(address.scope_id()), |scope| scope.to(thread))?);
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
        (_, Ok(address)) => match address.abstract_name() {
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
        let port = port.map(|port| {
            port.as_int().map_or_else(|| port.clone(), |number| thread.value(number.saturate().to_string()))
        });
        let [host, service] = [host, port.as_ref()].map(|name| name.map(|name| c_name(thread, name)).transpose());
        let found = look_up(thread, host?, service?, [family, r#type, proto, flags])?.into_iter().map(|found| {
            let ([family, kind, protocol], address) =
                (found.kind.map(Value::from_i32), to_value(thread, Some(found.address))?);
            Ok(Tuple::new(thread, [family, kind, protocol, found.canonical_name, address]).into())
        });
        found.collect()
    }

    /// Return a host's IPv4 address.
    fn gethostbyname(thread: &mut Thread, host: &Value) -> PyResult<String> {
        Ok(resolve(thread, libc::AF_INET, host)?.ip().to_string())
    }

    /// Return a host's name, an empty list of other names, and a list of its address.
    fn gethostbyaddr(thread: &mut Thread, host: &Value) -> PyResult<(Value, Vec<Value>, Vec<Value>)> {
        let host = resolve(thread, libc::AF_UNSPEC, host)?;
        let (address, mut name) = (SocketAddrAny::from(host), [0; libc::NI_MAXHOST as usize]);
        let (raw, length) = (address.as_ptr().cast(), address.addr_len());
        // SAFETY: the address has that length, and the name has that much room and becomes a C string.
        let name = unsafe {
            if libc::getnameinfo(
                raw,
                length,
                name.as_mut_ptr(),
                libc::NI_MAXHOST,
                ptr::null_mut(),
                0,
                libc::NI_NAMEREQD,
            ) != 0
            {
                return Err(
                    thread.raise_call(super::HostError::class(), &[Value::from_i32(1), thread.value("Unknown host")])
                );
            }
            copy_text(thread, name.as_ptr())?
        };
        Ok((name, Vec::new(), vec![thread.value(host.ip().to_string())]))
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
