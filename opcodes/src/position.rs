//! The encoding of an instruction list's source positions.
//!
//! Each starts with a header: zero to repeat the position before, or else one more than the change of line and
//! a bit for whether the span has several lines. The number of further lines, if so, and both columns follow.

use crate::Position;
use crate::wire::{Malformed, Reader, Writer, unzigzag, zigzag};

impl Position {
    pub fn encode_all(positions: impl IntoIterator<Item = Position>) -> Vec<u8> {
        let positions = positions.into_iter();
        let mut writer = Writer(Vec::with_capacity(4 * positions.size_hint().0));
        let mut previous = Position::default();
        for position in positions {
            if position == previous {
                writer.byte(0);
                continue;
            }
            let step = zigzag(i64::from(position.line) - i64::from(previous.line));
            let further_lines = position.end_line.wrapping_sub(position.line);
            writer.number((step << 1 | u64::from(further_lines != 0)) + 1);
            if further_lines != 0 {
                writer.number(further_lines);
            }
            writer.number(position.column);
            writer.number(position.end_column);
            previous = position;
        }
        writer.0
    }

    /// The positions in order. Damaged input ends them early.
    pub fn decode_all(encoded: &[u8]) -> impl Iterator<Item = Position> {
        let mut reader = Reader(encoded);
        std::iter::successors(Some(Position::default()), move |previous| previous.read_next(&mut reader).ok()).skip(1)
    }

    fn read_next(&self, reader: &mut Reader) -> Result<Position, Malformed> {
        let Some(header) = reader.number::<u64>()?.checked_sub(1) else { return Ok(*self) };
        let line = self.line.wrapping_add(unzigzag(header >> 1) as u32);
        let end_line = if header & 1 == 1 { line.wrapping_add(reader.number()?) } else { line };
        Ok(Position { line, end_line, column: reader.number()?, end_column: reader.number()? })
    }
}
