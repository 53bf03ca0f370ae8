//! Frames, and the way from the buffer to the file.

use super::Saver;
use crate::opcode::FRAME;
use pyvm_vm::prelude::*;

const FRAME_HEADER: usize = 9;
/// Fewer bytes than this go without a frame.
const SMALLEST_FRAME: usize = 4;
/// A frame ends once it is this long, and a payload that is this long stands outside any.
const FULL_FRAME: usize = 64 << 10;

impl Saver<'_> {
    pub(super) fn line(&mut self, opcode: u8, text: &[u8]) {
        self.out.push(opcode);
        self.out.extend_from_slice(text);
        self.out.push(b'\n');
    }

    #[inline(always)]
    pub(super) fn with_argument<const N: usize>(&mut self, opcode: u8, argument: [u8; N]) {
        let mut instruction = [opcode; 9];
        instruction[1..=N].copy_from_slice(&argument);
        self.out.extend_from_slice(&instruction[..=N]);
    }

    pub(super) fn start_frame(&mut self) {
        if self.protocol >= 4 {
            self.frame = Some(self.out.len());
            self.with_argument(FRAME, [0; 8]);
        }
    }

    pub(super) fn end_frame(&mut self) {
        let Some(start) = self.frame.take() else { return };
        match self.out.len() - start - FRAME_HEADER {
            ..SMALLEST_FRAME => drop(self.out.drain(start..start + FRAME_HEADER)),
            length => self.out[start + 1..start + FRAME_HEADER].copy_from_slice(&(length as u64).to_le_bytes()),
        }
    }

    pub(super) fn flush(&mut self, thread: &mut Thread) -> PyResult<()> {
        if let Some(write) = &self.settings.write {
            ops::call(thread, write, [&thread.value(&self.out[..])])?;
            self.out.clear();
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn between_instructions(&mut self, thread: &mut Thread) -> PyResult<()> {
        if self.frame.is_some_and(|start| self.out.len() - start >= FULL_FRAME + FRAME_HEADER) {
            return self.next_frame(thread);
        }
        Ok(())
    }

    #[cold]
    fn next_frame(&mut self, thread: &mut Thread) -> PyResult<()> {
        self.end_frame();
        self.flush(thread)?;
        self.start_frame();
        thread.check_interrupts()
    }

    /// Writes some bytes after their length, with the instruction for a length of one, four or eight bytes. If a
    /// `bytes` object holds just them, it is passed to the file as it is.
    #[inline]
    pub(super) fn payload(
        &mut self,
        thread: &mut Thread,
        forms: [Option<u8>; 3],
        bytes: &[u8],
        holder: Option<&Value>,
    ) -> PyResult<()> {
        let (length, is_large) = (bytes.len(), bytes.len() >= FULL_FRAME);
        if is_large {
            self.end_frame();
        }
        match forms {
            [Some(opcode), ..] if let Ok(length) = u8::try_from(length) => self.with_argument(opcode, [length]),
            [_, Some(opcode), _] if let Ok(length) = u32::try_from(length) => {
                self.with_argument(opcode, length.to_le_bytes())
            }
            [.., Some(opcode)] if self.protocol >= 4 => self.with_argument(opcode, (length as u64).to_le_bytes()),
            _ => bail!(
                thread,
                OverflowError,
                "serializing an object larger than 4 GiB requires pickle protocol 4 or higher"
            ),
        }
        if !is_large {
            self.out.extend_from_slice(bytes);
            return Ok(());
        }
        match &self.settings.write {
            Some(write) => {
                let holder = holder.cloned().unwrap_or_else(|| thread.value(bytes));
                self.flush(thread)?;
                ops::call(thread, write, [&holder])?;
            }
            None if self.out.try_reserve(length).is_err() => return Err(thread.raise_with::<exc::MemoryError>(&[])),
            None => self.out.extend_from_slice(bytes),
        }
        self.start_frame();
        Ok(())
    }
}
