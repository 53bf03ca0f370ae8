//! Moving a VM that is running no call from one system thread to another.
#![allow(unsafe_code)]

use super::Absence;
use super::turn::Turn;
use crate::{Thread, platform};

/// A VM's main thread between calls. The threads that it has started run on meanwhile.
pub struct Resting {
    thread: Box<Thread>,
    absence: Option<(&'static Turn, Absence)>,
}

// SAFETY: whoever made it has promised that nothing else of the VM stays behind.
unsafe impl Send for Resting {}

impl Thread {
    /// # Safety
    /// No frame of this thread is linked, and the caller keeps no value or state of the VM.
    pub unsafe fn rest(mut self: Box<Thread>) -> Resting {
        let absence = self.threads().turn.get().map(|turn| (turn, self.park(turn)));
        absence.as_ref().inspect(|(turn, _)| turn.release());
        Resting { thread: self, absence }
    }

    /// Carries on with this thread, which has no linked frame, on the calling system thread.
    pub fn move_here(&mut self) {
        self.measure_native_stack();
        self.seat.ident.set(platform::thread_ident());
        if self.is_main() {
            self.threads().main.set((self.serial(), self.ident()));
        }
    }
}

impl Resting {
    /// Waits for the VM's turn.
    pub fn wake(self) -> Box<Thread> {
        let Resting { mut thread, absence } = self;
        if let Some((turn, absence)) = absence {
            turn.take();
            thread.unpark(absence);
        }
        thread.move_here();
        thread
    }
}
