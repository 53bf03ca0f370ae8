//! Stopping a program from outside, in a way that it cannot catch.
//!
//! The flag stays set until the host clears it, so every call and backward jump raises again. A handler can thus run
//! only its straight-line code, which is enough to restore the interpreter's own state.

use crate::heap::{Interrupts, Meter};
use crate::prelude::*;
use std::sync::atomic::Ordering::Relaxed;

/// Raised in a program that its host has stopped.
#[class(name = "pyvm.Halted", base = exc::BaseException, payload = exc::BaseException, weakrefs)]
pub struct Halted;

impl Thread {
    /// Why the program is being stopped. Empty if it is not.
    pub fn halt_reasons(&self) -> Interrupts {
        Interrupts::from_bits_retain(self.heap().interrupt_flags().load(Relaxed)) & Interrupts::HALTS
    }

    /// Lets programs run again.
    pub fn clear_halt(&self) {
        self.heap().acknowledge(Interrupts::HALTS | Interrupts::OVER_BUDGET);
    }

    /// Runs what must not be left half done. A halt takes effect afterwards.
    pub fn without_halts<T>(&mut self, action: impl FnOnce(&mut Thread) -> T) -> T {
        let before = self.vm().defers_halts.replace(true);
        let result = action(self);
        self.vm().defers_halts.set(before);
        result
    }

    pub(crate) fn is_halted(&self) -> bool {
        !self.halt_reasons().is_empty() && !self.vm().defers_halts.get()
    }

    pub(crate) fn check_halt(&mut self) -> PyResult<()> {
        let heap = self.heap();
        let is_over_budget = heap.acknowledge(Interrupts::OVER_BUDGET);
        if is_over_budget && crate::heap::reserve::take_error() {
            return Err(self.raise_with::<crate::prelude::exc::MemoryError>(&[]));
        }
        if is_over_budget && !heap.meter.has_room_for(0) && !self.is_halted() {
            self.collect(true);
            heap.acknowledge(Interrupts::OVER_BUDGET);
            if !heap.meter.has_room_for(0) {
                heap.interrupt(Interrupts::OUT_OF_MEMORY);
            }
        }
        if self.is_halted() { Err(self.raise_halt()) } else { Ok(()) }
    }

    fn raise_halt(&self) -> Raised {
        let reason = match self.halt_reasons() {
            reasons if reasons.contains(Interrupts::OUT_OF_MEMORY) => "the memory limit was reached",
            reasons if reasons.contains(Interrupts::OUT_OF_TIME) => "the time limit was reached",
            _ => "the host interrupted the script",
        };
        self.raise(Halted::class(), format_args!("{reason}"))
    }

    /// Halts the program if one request for so many bytes would pass its memory limit.
    pub(crate) fn check_budget(&self, bytes: usize) -> PyResult<()> {
        if Meter::charged().is_none_or(|heap| heap.meter.has_room_for(bytes)) {
            return Ok(());
        }
        self.heap().interrupt(Interrupts::OUT_OF_MEMORY);
        Err(self.raise_halt())
    }
}
