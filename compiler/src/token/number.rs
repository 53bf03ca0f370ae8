//! Number literals.

use super::{Fault, Kind, Scan, Token, may_continue_name};
use crate::Warning;

impl Scan<'_> {
    /// The number whose first byte, a digit or a point, has been read.
    pub(super) fn number(&mut self, start: usize, first: u8) -> Result<Token, Fault> {
        match (first, self.peek().map(|next| next.to_ascii_lowercase())) {
            (b'0', Some(b'x')) => self.prefixed_digits(16, "hexadecimal")?,
            (b'0', Some(b'o')) => self.prefixed_digits(8, "octal")?,
            (b'0', Some(b'b')) => self.prefixed_digits(2, "binary")?,
            _ => self.decimal(start, first)?,
        }
        Ok(self.token(Kind::Number, start))
    }

    fn prefixed_digits(&mut self, radix: u32, kind: &str) -> Result<(), Fault> {
        let is_digit = |byte: u8| char::from(byte).is_digit(radix);
        self.cursor += 1;
        let mut is_complete;
        loop {
            self.accept(|byte| byte == b'_');
            is_complete = self.accept(is_digit);
            self.skip(is_digit);
            if !is_complete || self.peek() != Some(b'_') {
                break;
            }
        }
        if let Some(digit @ b'0'..=b'9') = self.peek() {
            self.cursor += 1;
            return Err(self.fail(format!("invalid digit '{}' in {kind} literal", char::from(digit))));
        }
        if is_complete { self.end_number(kind) } else { Err(self.fail(format!("invalid {kind} literal"))) }
    }

    /// Further digits, with single underscores between them.
    fn digits(&mut self) -> Result<(), Fault> {
        loop {
            self.skip(|byte| byte.is_ascii_digit());
            if !self.accept(|byte| byte == b'_') {
                return Ok(());
            }
            if !self.accept(|byte| byte.is_ascii_digit()) {
                return Err(self.fail("invalid decimal literal".into()));
            }
        }
    }

    fn decimal(&mut self, start: usize, first: u8) -> Result<(), Fault> {
        self.digits()?;
        if first == b'0' && !self.is_lenient && !matches!(self.peek(), Some(b'.' | b'e' | b'E' | b'j' | b'J')) {
            let significant = self.text[start..self.cursor].trim_start_matches(['0', '_']).len();
            if significant > 0 {
                let message =
                    "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers";
                let end = self.cursor - significant;
                return Err(self.fail_over(start, end, message.into()));
            }
        }
        if first != b'.' && self.accept(|byte| byte == b'.') && self.accept(|byte| byte.is_ascii_digit()) {
            self.digits()?;
        }
        if let [b'e' | b'E', next, ..] = *self.rest()
            && matches!(next, b'+' | b'-' | b'0'..=b'9')
        {
            self.cursor += 2;
            if !next.is_ascii_digit() && !self.accept(|byte| byte.is_ascii_digit()) {
                return Err(self.fail("invalid decimal literal".into()));
            }
            self.digits()?;
        }
        let is_imaginary = self.accept(|byte| matches!(byte, b'j' | b'J'));
        self.end_number(if is_imaginary { "imaginary" } else { "decimal" })
    }

    /// Only a keyword may follow a number with no space between them, and that deserves a warning.
    fn end_number(&mut self, kind: &str) -> Result<(), Fault> {
        if self.is_lenient || !self.peek().is_some_and(|next| next.is_ascii() && may_continue_name(next)) {
            return Ok(());
        }
        let word = self.rest().split(|&byte| !may_continue_name(byte)).next().unwrap_or_default();
        let message = format!("invalid {kind} literal");
        if !matches!(word, b"and" | b"else" | b"for" | b"or" | b"not" | [b'i', b'f' | b'n' | b's', ..]) {
            return Err(self.fail(message));
        }
        let error = self.error_before(self.line, self.cursor, message);
        self.warnings.push(Warning::from(error));
        Ok(())
    }
}
