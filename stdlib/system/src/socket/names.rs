//! The names of hosts, services, protocols and interfaces.
#![allow(unsafe_code)]

use super::HostError;
use super::address::{c_name, look_up, lookup_error, resolve};
use crate::call::{checked, last_errno, or_raise};
use crate::grp::copy_texts;
use crate::locale::copy_text;
use crate::path::{self, Path};
use pyvm_vm::prelude::*;
use rustix::net::SocketAddrAny;
use std::ffi::c_char;
use std::net::SocketAddr;
use std::ptr;

/// The host and the service at an address, or the code of an error.
fn names_of(thread: &mut Thread, address: SocketAddr, flags: i32) -> PyResult<Result<(Value, Value), i32>> {
    let (address, mut host, mut service) = (SocketAddrAny::from(address), [0; 1025], [0; 32]);
    // SAFETY: the address has that length, and the names have that much room and become C strings.
    unsafe {
        let code = thread.unlocked(|| {
            libc::getnameinfo(
                address.as_ptr().cast(),
                address.addr_len(),
                host.as_mut_ptr(),
                1025,
                service.as_mut_ptr(),
                32,
                flags,
            )
        });
        Ok(if code == 0 {
            Ok((copy_text(thread, host.as_ptr())?, copy_text(thread, service.as_ptr())?))
        } else {
            Err(code)
        })
    }
}

fn optional(name: &Option<Path>) -> *const c_char {
    name.as_ref().map_or(ptr::null(), |name| name.name().as_ptr())
}

unsafe extern "C" {
    fn gethostbyname(name: *const c_char) -> *const libc::hostent;
}

pub struct Names;

#[functions("_socket")]
impl Names {
    /// Return a host's IPv4 address.
    fn gethostbyname(thread: &mut Thread, host: &Value) -> PyResult<String> {
        audit!(thread, "socket.gethostbyname", host);
        Ok(resolve(thread, libc::AF_INET, host)?.ip().to_string())
    }

    /// Return a host's main name, its other names and its IPv4 addresses.
    fn gethostbyname_ex(thread: &mut Thread, host: &Value) -> PyResult<(Value, Vec<Value>, Vec<Value>)> {
        audit!(thread, "socket.gethostbyname", host);
        let name = c_name(thread, host)?;
        let found =
            look_up(thread, Some(name.clone()), None, [libc::AF_INET, libc::SOCK_DGRAM, 0, libc::AI_CANONNAME])?;
        // SAFETY: the name is a C string, and the entry, which is null or valid until the next such call, is copied at once.
        let others = unsafe {
            gethostbyname(name.as_ptr()).as_ref().map_or(Ok(Vec::new()), |entry| copy_texts(thread, entry.h_aliases))
        }?;
        let addresses = found.iter().filter_map(|found| SocketAddr::try_from(found.address.clone()).ok());
        let addresses = addresses.map(|address| thread.value(address.ip().to_string())).collect();
        Ok((thread.value(found.first().map(|found| &found.canonical_name)), others, addresses))
    }

    /// Return a host's name, an empty list of other names, and a list of its address.
    fn gethostbyaddr(thread: &mut Thread, host: &Value) -> PyResult<(Value, Vec<Value>, Vec<Value>)> {
        audit!(thread, "socket.gethostbyaddr", host);
        let address = resolve(thread, libc::AF_UNSPEC, host)?;
        match names_of(thread, address, libc::NI_NAMEREQD)? {
            Ok((name, _)) => Ok((name, Vec::new(), vec![thread.value(address.ip().to_string())])),
            Err(_) => Err(thread.raise_call(HostError::class(), &[Value::from_i32(1), thread.value("Unknown host")])),
        }
    }

    /// Return the host and the service at a numeric address.
    fn getnameinfo(thread: &mut Thread, sockaddr: &Tuple, flags: i32) -> PyResult<(Value, Value)> {
        let [host, port, extras @ ..] = sockaddr.items() else {
            bail!(thread, TypeError, "getnameinfo(): illegal sockaddr argument")
        };
        audit!(thread, "socket.getnameinfo", sockaddr.to_obj());
        let port = port.to::<i32>(thread)?.to_string();
        let (host, port) = (c_name(thread, host)?, c_name(thread, &thread.value(port))?);
        let found =
            look_up(thread, Some(host), Some(port), [libc::AF_UNSPEC, libc::SOCK_DGRAM, 0, libc::AI_NUMERICHOST])?;
        let Some(Ok(mut address)) = found.into_iter().next().map(|found| SocketAddr::try_from(found.address)) else {
            bail!(thread, OSError, "unknown address family")
        };
        match &mut address {
            SocketAddr::V6(address) => super::address::set_extras(thread, address, extras, "getnameinfo")?,
            SocketAddr::V4(_) if extras.is_empty() => {}
            SocketAddr::V4(_) => bail!(thread, OSError, "IPv4 sockaddr must be 2 tuple"),
        }
        names_of(thread, address, flags)?.map_err(|code| lookup_error(thread, code))
    }

    /// Return a service's port.
    fn getservbyname(thread: &mut Thread, servicename: Path, #[optional] protocolname: Option<Path>) -> PyResult<u16> {
        audit!(thread, "socket.getservbyname", &servicename.object, protocolname.as_ref().map(|name| &name.object));
        let _lock = crate::call::static_results();
        // SAFETY: the names are null or C strings, and the entry is null or valid until the next such call.
        let entry = unsafe { libc::getservbyname(servicename.name().as_ptr(), optional(&protocolname)).as_ref() };
        entry
            .map(|entry| u16::from_be(entry.s_port as u16))
            .ok_or_else(|| raise!(thread, OSError, "service/proto not found"))
    }

    /// Return the name of the service at a port.
    fn getservbyport(thread: &mut Thread, port: i32, #[optional] protocolname: Option<Path>) -> PyResult {
        let Ok(port) = u16::try_from(port) else {
            bail!(thread, OverflowError, "getservbyport: port must be 0-65535.")
        };
        audit!(thread, "socket.getservbyport", port, protocolname.as_ref().map(|name| &name.object));
        let _lock = crate::call::static_results();
        // SAFETY: as for `getservbyname`.
        unsafe {
            let Some(entry) = libc::getservbyport(port.to_be().into(), optional(&protocolname)).as_ref() else {
                bail!(thread, OSError, "port/proto not found")
            };
            copy_text(thread, entry.s_name)
        }
    }

    /// Return a protocol's number.
    fn getprotobyname(thread: &mut Thread, name: Path) -> PyResult<i32> {
        let _lock = crate::call::static_results();
        // SAFETY: as for `getservbyname`.
        let entry = unsafe { libc::getprotobyname(name.name().as_ptr()).as_ref() };
        entry.map(|entry| entry.p_proto).ok_or_else(|| raise!(thread, OSError, "protocol not found"))
    }

    /// Return this machine's name.
    fn gethostname(thread: &mut Thread) -> PyResult<Obj<Str>> {
        audit!(thread, "socket.gethostname");
        path::decode(thread, rustix::system::uname().nodename().to_bytes())
    }

    /// Set this machine's name.
    fn sethostname(thread: &mut Thread, name: Path) -> PyResult<()> {
        audit!(thread, "socket.sethostname", &name.object);
        or_raise(thread, rustix::system::sethostname(name.bytes()))
    }

    /// Return the index and the name of each network interface.
    fn if_nameindex(thread: &mut Thread) -> PyResult<Vec<Value>> {
        // SAFETY: the list ends with an index of zero, and is copied before it is freed.
        unsafe {
            let list = libc::if_nameindex();
            or_raise(thread, list.as_ref().ok_or_else(last_errno))?;
            let entries = (0..).map(|index| *list.add(index)).take_while(|entry| entry.if_index != 0);
            let entries = entries
                .map(|entry| copy_text(thread, entry.if_name).map(|name| thread.value((entry.if_index, name))))
                .collect();
            libc::if_freenameindex(list);
            entries
        }
    }

    /// Return the index of a network interface.
    fn if_nametoindex(thread: &mut Thread, oname: Path) -> PyResult<i64> {
        // SAFETY: the name is a C string. Zero is the call's failure.
        or_raise(thread, checked(i64::from(unsafe { libc::if_nametoindex(oname.name().as_ptr()) }) - 1))
            .map(|index| index + 1)
    }

    /// Return the name of a network interface.
    fn if_indextoname(thread: &mut Thread, if_index: &Value) -> PyResult {
        let (index, mut name) = (super::unsigned(thread, if_index, u32::MAX)?, [0; libc::IF_NAMESIZE + 1]);
        // SAFETY: the name has the room that the call needs, and becomes a C string.
        unsafe {
            or_raise(thread, libc::if_indextoname(index, name.as_mut_ptr()).as_ref().ok_or_else(last_errno))?;
            copy_text(thread, name.as_ptr())
        }
    }
}
