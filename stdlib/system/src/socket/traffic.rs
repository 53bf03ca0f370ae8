//! Sending and receiving on a socket.

use super::address;
use super::endpoint::Socket;
use pyvm_vm::buffer::{Buffer, WritableBuffer};
use pyvm_vm::prelude::*;
use rustix::event::PollFlags;
use rustix::net::{self, RecvFlags, SendFlags, SocketAddrAny};

impl Socket {
    fn receive(&self, thread: &mut Thread, size: isize, flags: u32) -> PyResult<(Vec<u8>, Option<SocketAddrAny>)> {
        let Ok(size) = usize::try_from(size) else { bail!(thread, ValueError, "negative buffersize in recv") };
        thread.check_size(size, 1)?;
        let (mut data, flags) = (Vec::with_capacity(size), RecvFlags::from_bits_retain(flags));
        let receive = |thread: &mut Thread, fd| {
            thread.unlocked(|| match size {
                0 => net::recvfrom(fd, &mut [0; 0], flags),
                _ => net::recvfrom(fd, rustix::buffer::spare_capacity(&mut data), flags),
            })
        };
        let (.., sender) = self.perform(thread, PollFlags::IN, self.deadline(), receive)?;
        Ok((data, sender))
    }

    fn receive_into(
        &self,
        thread: &mut Thread,
        buffer: WritableBuffer,
        size: isize,
        flags: u32,
    ) -> PyResult<(usize, Option<SocketAddrAny>)> {
        let size = match usize::try_from(size) {
            Ok(0) => buffer.len(),
            Ok(size) if size <= buffer.len() => size,
            Ok(_) => bail!(thread, ValueError, "buffer too small for requested bytes"),
            Err(_) => bail!(thread, ValueError, "negative buffersize in recv_into"),
        };
        let flags = RecvFlags::from_bits_retain(flags);
        let receive = |thread: &mut Thread, fd| {
            thread.unlocked_writing(&buffer, |bytes| net::recvfrom(fd, &mut bytes[..size], flags))
        };
        self.perform(thread, PollFlags::IN, self.deadline(), receive).map(|(_, count, sender)| (count, sender))
    }
}

#[methods(traffic)]
impl Socket {
    /// Receive up to bufsize bytes.
    fn recv(&self, thread: &mut Thread, bufsize: isize, #[default(0)] flags: u32) -> PyResult<Vec<u8>> {
        if bufsize == 0 { Ok(Vec::new()) } else { Ok(self.receive(thread, bufsize, flags)?.0) }
    }

    /// Receive up to bufsize bytes, and return them with their sender.
    fn recvfrom(&self, thread: &mut Thread, bufsize: isize, #[default(0)] flags: u32) -> PyResult<(Vec<u8>, Value)> {
        self.receive(thread, bufsize, flags).and_then(|(data, sender)| Ok((data, address::to_value(thread, sender)?)))
    }

    /// Receive into a buffer, and return how many bytes came.
    fn recv_into(
        &self,
        thread: &mut Thread,
        #[named] buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: u32,
    ) -> PyResult<usize> {
        Ok(self.receive_into(thread, buffer, nbytes, flags)?.0)
    }

    /// Receive into a buffer, and return how many bytes came and their sender.
    fn recvfrom_into(
        &self,
        thread: &mut Thread,
        #[named] buffer: WritableBuffer,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: u32,
    ) -> PyResult<(usize, Value)> {
        self.receive_into(thread, buffer, nbytes, flags)
            .and_then(|(count, sender)| Ok((count, address::to_value(thread, sender)?)))
    }

    /// Send some of the data, and return how many bytes went.
    fn send(&self, thread: &mut Thread, data: Buffer, #[default(0)] flags: u32) -> PyResult<usize> {
        let send = |thread: &mut Thread, fd| {
            thread.unlocked_reading(&data, |bytes| net::send(fd, bytes, SendFlags::from_bits_retain(flags)))
        };
        self.perform(thread, PollFlags::OUT, self.deadline(), send)
    }

    /// Send all of the data.
    fn sendall(&self, thread: &mut Thread, data: Buffer, #[default(0)] flags: u32) -> PyResult<()> {
        let (deadline, flags, mut sent) = (self.deadline(), SendFlags::from_bits_retain(flags), 0);
        loop {
            sent += self.perform(thread, PollFlags::OUT, deadline, |thread, fd| {
                thread.unlocked_reading(&data, |bytes| net::send(fd, &bytes[sent..], flags))
            })?;
            if sent >= data.len() {
                return Ok(());
            }
            thread.check_interrupts()?;
        }
    }

    /// Send a datagram to an address, which may come after flags. Return how many bytes went.
    fn sendto(this: &Obj<Self>, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult<usize> {
        let (data, flags, address): (Buffer, u32, _) = match args {
            [data, address] => (data.to(thread)?, 0, address),
            [data, flags, address] => (data.to(thread)?, flags.to(thread)?, address),
            _ => bail!(thread, TypeError, "sendto() takes 2 or 3 arguments ({} given)", args.len()),
        };
        let (address, flags) = (Socket::target(this, thread, address, "sendto")?, SendFlags::from_bits_retain(flags));
        this.perform(thread, PollFlags::OUT, this.deadline(), |thread, fd| {
            thread.unlocked_reading(&data, |bytes| net::sendto(fd, bytes, flags, &address))
        })
    }
}
