//! What `co_exceptiontable` holds: the exception handlers, and the facts about registers that no other attribute of
//! a code object shows. With it, a code object can be taken apart and built again.

use crate::wire::{Reader, Writer};
use crate::{ExceptionHandler, LocalKind, Malformed, Register};

#[derive(Default, PartialEq)]
pub struct SideTable {
    pub handlers: Vec<ExceptionHandler>,
    /// The kind of each local. Empty if all are plain.
    pub kinds: Vec<LocalKind>,
    pub captures: Vec<Register>,
}

impl SideTable {
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        if *self != SideTable::default() {
            crate::image::write_handlers(&mut writer, &self.handlers);
            writer.bytes(&self.kinds.iter().map(LocalKind::bits).collect::<Vec<_>>());
            writer.count(self.captures.len());
            self.captures.iter().for_each(|&register| writer.number(register));
        }
        writer.0
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Malformed> {
        if bytes.is_empty() {
            return Ok(SideTable::default());
        }
        let mut reader = Reader(bytes);
        Ok(SideTable {
            handlers: crate::image::read_handlers(&mut reader)?,
            kinds: reader.bytes()?.iter().copied().map(LocalKind::from_bits_retain).collect(),
            captures: reader.list(Reader::number)?,
        })
    }
}
