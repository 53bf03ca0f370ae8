//! Indentation, and the ends of lines.

use super::{Fault, Kind, Scan, Token};

const MAX_INDENTS: usize = 100;

/// The width of an indentation with tabs every eight columns, and with tabs of one column.
#[derive(Clone, Copy, Default)]
pub struct Indent {
    wide: usize,
    narrow: usize,
}

impl Scan<'_> {
    /// Reads the indentation of a line, and notes the blocks that it opens or closes.
    pub(super) fn start_line(&mut self) -> Result<(), Fault> {
        self.is_in_line = true;
        // A backslash ends the indentation, unless there was none before it.
        let (mut new, mut before_backslash) = (Indent::default(), None);
        while let Some(byte @ (b' ' | b'\t' | b'\x0c' | b'\\')) = self.peek() {
            self.cursor += 1;
            match byte {
                b' ' => new = Indent { wide: new.wide + 1, narrow: new.narrow + 1 },
                b'\t' => new = Indent { wide: (new.wide / 8 + 1) * 8, narrow: new.narrow + 1 },
                b'\x0c' => new = Indent::default(),
                _ => {
                    let width = Indent { narrow: new.wide, ..new };
                    before_backslash = before_backslash.or((new.wide > 0).then_some(width));
                    self.continue_line()?;
                }
            }
        }
        self.is_line_blank = matches!(self.peek(), Some(b'#' | b'\n' | b'\r'));
        if self.is_line_blank || !self.brackets.is_empty() {
            return Ok(());
        }
        self.follow_indent(before_backslash.unwrap_or(new)).inspect_err(|_| {
            self.cursor = self.text.len();
            self.ran_out = false;
        })
    }

    fn follow_indent(&mut self, new: Indent) -> Result<(), Fault> {
        let innermost = |indents: &[Indent]| indents.last().copied().unwrap_or_default();
        let outer = innermost(&self.indents);
        if new.wide > outer.wide {
            if self.indents.len() + 1 >= MAX_INDENTS {
                return Err(Fault::TooManyIndents);
            }
            self.indents.push(new);
            self.pending_indents += 1;
            return if new.narrow > outer.narrow { Ok(()) } else { Err(Fault::MixedTabs) };
        }
        while new.wide < innermost(&self.indents).wide {
            self.indents.pop();
            self.pending_indents -= 1;
        }
        match innermost(&self.indents) {
            same if same.wide != new.wide => Err(Fault::UnknownIndent),
            same if same.narrow != new.narrow => Err(Fault::MixedTabs),
            _ => Ok(()),
        }
    }

    pub(super) fn indent_token(&mut self) -> Option<Token> {
        let (kind, start) = match self.pending_indents {
            0 => return None,
            1.. => (Kind::Indent, self.line.start),
            _ => (Kind::Dedent, self.cursor),
        };
        self.pending_indents -= self.pending_indents.signum();
        Some(if self.is_lenient { self.token(kind, start) } else { self.unplaced(kind) })
    }

    /// The token, if any, for a line ending that has just been read.
    pub(super) fn end_line(&mut self, start: usize) -> Option<Token> {
        self.is_in_line = false;
        if self.is_line_blank || !self.brackets.is_empty() {
            return self.is_lenient.then(|| self.token(Kind::LineBreak, start));
        }
        Some(self.token(Kind::Newline, start))
    }

    /// Goes on to the next line, after a backslash.
    pub(super) fn continue_line(&mut self) -> Result<(), Fault> {
        self.accept(|byte| byte == b'\r');
        if self.advance() != Some(b'\n') {
            self.ran_out = false;
            return Err(Fault::TextAfterBackslash);
        }
        self.peek().map(drop).ok_or(Fault::EarlyEnd)
    }
}
