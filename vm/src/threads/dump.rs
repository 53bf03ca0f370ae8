//! Describing the threads' stacks when a program has crashed or hangs. It allocates nothing and runs no Python.
#![allow(unsafe_code)]

use super::turn::Turn;
use super::{Seat, Threads};
use crate::heap::Heap;
use crate::types::Str;
use crate::{Thread, platform};
use std::fmt::{self, Write};
use std::time::Duration;

const MOST_FRAMES: usize = 100;
const MOST_THREADS: usize = 100;
const LONGEST_NAME: usize = 500;

/// A view of a VM's stacks for a signal handler, or for a thread that runs no Python.
#[derive(Clone, Copy)]
pub struct Onlooker {
    threads: &'static Threads,
    heap: &'static Heap,
}

// SAFETY: its methods only read, and say when they may.
unsafe impl Send for Onlooker {}

/// An onlooker that can ask for a turn.
#[derive(Clone, Copy)]
pub struct Watchdog(Onlooker, &'static Turn);

impl Thread {
    pub fn onlooker(&self) -> Onlooker {
        self.threads().is_watched.set(true);
        Onlooker { threads: self.threads(), heap: self.heap() }
    }

    pub fn watchdog(&self) -> Watchdog {
        Watchdog(self.onlooker(), self.shared_turn())
    }
}

fn write_name(out: &mut dyn Write, name: &Str) -> fmt::Result {
    for code in name.text().chars().take(LONGEST_NAME) {
        match code {
            0x20..0x7f => out.write_char(code as u8 as char),
            ..0x100 => write!(out, "\\x{code:02x}"),
            0x100..0x1_0000 => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        }?;
    }
    out.write_str(if name.len() > LONGEST_NAME { "..." } else { "" })
}

fn write_frames(out: &mut dyn Write, thread: Option<&Thread>) -> fmt::Result {
    let Some(thread) = thread.filter(|thread| thread.stack.frame.is_some()) else {
        return out.write_str("  <no Python frame>\n");
    };
    for frame in thread.stack.frames().take(MOST_FRAMES) {
        let (routine, code) = (frame.routine(), frame.routine().code());
        out.write_str("  File \"")?;
        // SAFETY: nothing runs that could replace the name.
        write_name(out, unsafe { code.filename.peek() })?;
        match code.position_of(routine.index_of(frame.ip.get())) {
            Some(position) => write!(out, "\", line {} in ", position.line),
            None => out.write_str("\", line ??? in "),
        }?;
        write_name(out, &code.name)?;
        out.write_char('\n')?;
    }
    out.write_str(if thread.stack.frames().nth(MOST_FRAMES).is_some() { "  ...\n" } else { "" })
}

impl Onlooker {
    /// Describes the stack of the calling thread, or of all, newest first.
    ///
    /// # Safety
    /// No frame is being pushed or popped. After a crash, that is only a hope.
    pub unsafe fn describe(self, out: &mut dyn Write, all_threads: bool) -> fmt::Result {
        // SAFETY: as the caller promises. A seat's thread is null or alive.
        let (seats, thread_of) = unsafe { (&*self.threads.seats.as_ptr(), |seat: &Seat| seat.thread.get().as_ref()) };
        let mut seats = seats.values().rev().filter(|seat| !seat.is_stopped.get());
        if !all_threads {
            out.write_str("Stack (most recent call first):\n")?;
            return write_frames(
                out,
                seats.find(|seat| seat.ident.get() == platform::thread_ident()).and_then(|seat| thread_of(seat)),
            );
        }
        for (index, seat) in seats.take(MOST_THREADS).enumerate() {
            let is_current = seat.ident.get() == platform::thread_ident();
            let (gap, kind) = (if index > 0 { "\n" } else { "" }, if is_current { "Current thread" } else { "Thread" });
            writeln!(out, "{gap}{kind} {:#018x} (most recent call first):", seat.ident.get())?;
            if is_current && self.heap.collector.is_running() {
                out.write_str("  Garbage-collecting\n")?;
            }
            write_frames(out, thread_of(seat))?;
        }
        Ok(())
    }
}

impl Watchdog {
    /// Describes every thread's stack, from a thread that runs no Python.
    pub fn describe(self, out: &mut dyn Write) -> fmt::Result {
        let has_turn = self.1.take_within(Duration::from_secs(1));
        // SAFETY: the others are parked, unless one has been in native code for all that time and still is.
        let written = unsafe { self.0.describe(out, true) };
        if has_turn {
            self.1.release();
        }
        written
    }
}
