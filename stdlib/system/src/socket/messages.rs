//! Messages with ancillary data, such as descriptors.
#![allow(unsafe_code)]

use super::address;
use super::endpoint::Socket;
use crate::call::checked;
use crate::posix::transfer::Vectors;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::ByteArray;
use rustix::event::PollFlags;
use rustix::net::SocketAddrAny;
use rustix::net::addr::SocketAddrStorage;

/// An item's header is its length as a `usize`, its level and its type. Items start at multiples of a `usize`.
const HEADER: usize = size_of::<libc::cmsghdr>();
const ALIGNMENT: usize = size_of::<usize>();

/// The length of an item with so much data, and with its padding if it is `padded`.
pub fn item_length(thread: &Thread, data: isize, padded: bool) -> PyResult<usize> {
    let length =
        usize::try_from(data).ok().map(|data| HEADER + data.next_multiple_of(if padded { ALIGNMENT } else { 1 }));
    length
        .filter(|&length| length <= i32::MAX as usize)
        .ok_or_else(|| raise!(thread, OverflowError, "ancillary data length out of range"))
}

fn pack(thread: &mut Thread, items: &Value) -> PyResult<Vec<u8>> {
    let mut control = Vec::new();
    for item in ops::collect(thread, items)? {
        let Ok([level, kind, data]) = <[Value; 3]>::try_from(ops::collect(thread, &item)?) else {
            bail!(thread, TypeError, "an item of ancillary data must be a level, a type and bytes");
        };
        let (level, kind, data): (i32, i32, Buffer) = (level.to(thread)?, kind.to(thread)?, data.to(thread)?);
        control.extend(item_length(thread, data.len() as isize, false)?.to_ne_bytes());
        control.extend([level, kind].map(i32::to_ne_bytes).as_flattened());
        control.extend(data.bytes(thread));
        control.resize(control.len().next_multiple_of(ALIGNMENT), 0);
    }
    Ok(control)
}

/// The last item may have been cut short.
fn unpack(thread: &Thread, mut control: &[u8]) -> Vec<Value> {
    let next = || {
        let (length, rest) = control.split_first_chunk()?;
        let ((level, rest), length) = (rest.split_first_chunk()?, usize::from_ne_bytes(*length));
        let (kind, rest) = rest.split_first_chunk()?;
        let data = &rest[..length.checked_sub(HEADER)?.min(rest.len())];
        control = rest.get(data.len().next_multiple_of(ALIGNMENT)..).unwrap_or_default();
        Some(thread.value((i32::from_ne_bytes(*level), i32::from_ne_bytes(*kind), data)))
    };
    std::iter::from_fn(next).collect()
}

fn header(vectors: &mut Vectors, control: &mut [u8], name: *mut libc::c_void, name_length: u32) -> libc::msghdr {
    // SAFETY: zeros make a valid header.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    (header.msg_name, header.msg_namelen) = (name, name_length);
    (header.msg_iov, header.msg_iovlen) = (vectors.entries.as_mut_ptr(), vectors.entries.len() as _);
    (header.msg_control, header.msg_controllen) = (control.as_mut_ptr().cast(), control.len() as _);
    header
}

#[methods(messages)]
impl Socket {
    /// Send several buffers as one message, with ancillary data. Return how many bytes went.
    fn sendmsg(
        this: &Obj<Self>,
        thread: &mut Thread,
        buffers: &Value,
        #[optional] ancdata: Option<&Value>,
        #[default(0)] flags: i32,
        #[default(None)] address: Option<&Value>,
    ) -> PyResult<isize> {
        let target =
            address.map(|address| address::from_value(thread, this.family(), address, "sendmsg")).transpose()?;
        audit!(thread, "socket.sendmsg", this, address);
        let (mut vectors, mut control) =
            (Vectors::of(thread, buffers, false)?, ancdata.map_or(Ok(Vec::new()), |items| pack(thread, items))?);
        let (name, length) =
            target.as_ref().map_or((std::ptr::null(), 0), |target| (target.as_ptr(), target.addr_len()));
        let header = header(&mut vectors, &mut control, name.cast_mut().cast(), length);
        // SAFETY: all that the header points to is held, and no value is touched.
        this.perform(thread, PollFlags::OUT, this.deadline(), |thread, fd| unsafe {
            thread.unlocked_unchecked(|| checked(libc::sendmsg(fd.0, &header, flags)))
        })
    }

    /// Receive a message into several buffers. Return its length, its ancillary data, its flags and its sender.
    fn recvmsg_into(
        &self,
        thread: &mut Thread,
        buffers: &Value,
        #[default(0)] ancbufsize: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<(isize, Vec<Value>, i32, Value)> {
        if !(0..=i32::MAX as isize).contains(&ancbufsize) {
            bail!(thread, ValueError, "invalid ancillary data buffer length");
        }
        let (mut vectors, mut control) = (Vectors::of(thread, buffers, true)?, vec![0; ancbufsize as usize]);
        // SAFETY: zeros make a valid address. All that the header points to is held and writable, no value is
        // touched, and the call says how much of the address it wrote.
        let (count, header, sender) = unsafe {
            let mut name: SocketAddrStorage = std::mem::zeroed();
            let mut header =
                header(&mut vectors, &mut control, (&raw mut name).cast(), size_of::<SocketAddrStorage>() as u32);
            let count = self.perform(thread, PollFlags::IN, self.deadline(), |thread, fd| {
                thread.unlocked_unchecked(|| checked(libc::recvmsg(fd.0, &mut header, flags)))
            })?;
            (count, header, (header.msg_namelen >= 2).then(|| SocketAddrAny::read(&name, header.msg_namelen)))
        };
        control.truncate(header.msg_controllen as _);
        Ok((count, unpack(thread, &control), header.msg_flags, address::to_value(thread, sender)?))
    }

    /// Receive a message of up to bufsize bytes. Return it with its ancillary data, its flags and its sender.
    fn recvmsg(
        &self,
        thread: &mut Thread,
        bufsize: isize,
        #[default(0)] ancbufsize: isize,
        #[default(0)] flags: i32,
    ) -> PyResult<(Value, Vec<Value>, i32, Value)> {
        let Ok(size) = usize::try_from(bufsize) else { bail!(thread, ValueError, "negative buffer size in recvmsg()") };
        thread.check_size(size, 1)?;
        let data = ByteArray::new(thread, vec![0; size]);
        let (count, items, flags, sender) = self.recvmsg_into(thread, &thread.value((&data,)), ancbufsize, flags)?;
        Ok((thread.value(&data.bytes(thread)[..size.min(count as usize)]), items, flags, sender))
    }
}
