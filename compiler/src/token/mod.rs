//! A tokenizer that reads a line at a time and places its tokens and errors as CPython's does.
//!
//! Valid source is compiled without it. It serves the `tokenize` module, and the search for what is wrong with
//! faulty source.

mod layout;
mod number;
mod operator;
mod string;

pub use operator::OPERATORS;

use crate::error::{Place, SyntaxError, Warning};
use pyvm_text::unicode;
use std::ops::{Deref, DerefMut, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    End,
    Name,
    Number,
    String,
    Newline,
    Indent,
    Dedent,
    Operator,
    /// The three parts of an f-string, or of a t-string if the flag is set.
    StringStart(bool),
    StringMiddle(bool),
    StringEnd(bool),
    TypeComment,
    TypeIgnore,
    Comment,
    /// The end of a line that does not end a statement.
    LineBreak,
}

/// A line's number, and the offset at which it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    pub start: usize,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// `None` for a token that stands for no text.
    pub range: Option<Range<usize>>,
    pub first_line: Line,
    pub last_line: Line,
}

/// Why there is no next token. Only the first has a wording and a place of its own.
#[derive(Clone, Debug)]
pub enum Fault {
    Worded(SyntaxError),
    EarlyEnd,
    UnknownIndent,
    MixedTabs,
    TooManyIndents,
    TextAfterBackslash,
}

impl Fault {
    /// The kind of exception and the message for a fault of layout.
    pub fn wording(&self) -> (crate::ErrorKind, &str) {
        use crate::ErrorKind::{Indentation, Syntax, Tab};
        match self {
            Fault::Worded(error) => (error.kind, &error.message),
            Fault::EarlyEnd => (Syntax, "unexpected EOF while parsing"),
            Fault::UnknownIndent => (Indentation, "unindent does not match any outer indentation level"),
            Fault::MixedTabs => (Tab, "inconsistent use of tabs and spaces in indentation"),
            Fault::TooManyIndents => (Indentation, "too many levels of indentation"),
            Fault::TextAfterBackslash => (Syntax, "unexpected character after line continuation character"),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Bracket {
    pub symbol: u8,
    pub line: Line,
    pub offset: usize,
}

#[derive(Default)]
pub struct Tokenizer {
    /// Gives comments and line breaks too, and lets through what only the parser would refuse.
    pub is_lenient: bool,
    pub type_comments: bool,
    pub warnings: Vec<Warning>,
    /// Every line read so far.
    text: String,
    cursor: usize,
    line: Line,
    /// Whether it has tried to read past the last line.
    pub ran_out: bool,
    is_in_line: bool,
    is_line_blank: bool,
    indents: Vec<layout::Indent>,
    /// The indents that are yet to be given, or if negative the dedents.
    pending_indents: isize,
    pub(crate) brackets: Vec<Bracket>,
    strings: Vec<string::Interpolated>,
}

/// Appends the next line to the text, or nothing at the end.
pub type Feed<'a> = &'a mut dyn FnMut(&mut String);

impl Tokenizer {
    pub fn next_token(&mut self, feed: Feed) -> Result<Token, Fault> {
        let mut scan = Scan { tokenizer: self, feed };
        if scan.strings.last().is_some_and(|string| string.is_in_text) { scan.string_text() } else { scan.code() }
    }

    /// Every line read so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self) -> Line {
        self.line
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub(crate) fn is_in_string(&self) -> bool {
        !self.strings.is_empty()
    }

    /// Ends every open block.
    pub(crate) fn imply_dedents(&mut self) {
        self.pending_indents -= self.indents.drain(..).count() as isize;
    }

    fn token(&self, kind: Kind, start: usize) -> Token {
        Token { kind, range: Some(start..self.cursor), first_line: self.line, last_line: self.line }
    }

    fn unplaced(&self, kind: Kind) -> Token {
        Token { range: None, ..self.token(kind, 0) }
    }

    /// How many characters of a line come before an offset.
    fn column(&self, line: Line, offset: usize) -> i32 {
        self.text.as_bytes()[line.start..offset].iter().filter(|&&byte| !matches!(byte, 0x80..0xc0)).count() as i32
    }

    /// An error at the character before `offset`.
    fn error_before(&self, line: Line, offset: usize, message: String) -> SyntaxError {
        let column = self.column(line, offset);
        let text = self.text[line.start..].split('\n').next().unwrap_or_default();
        let number = line.number as i32;
        let place = Place { line: number, offset: column, end_line: number, end_offset: column };
        SyntaxError::new(message, place, Some(text.to_owned()))
    }

    /// An error at the character just read.
    fn fail(&mut self, message: String) -> Fault {
        self.ran_out = false;
        Fault::Worded(self.error_before(self.line, self.cursor, message))
    }

    /// An error that spans from `start` to just before `end`.
    fn fail_over(&mut self, start: usize, end: usize, message: String) -> Fault {
        self.ran_out = false;
        let mut error = self.error_before(self.line, start, message);
        error.place.offset = self.column(self.line, start) + 1;
        error.place.end_offset = self.column(self.line, end) + 1;
        Fault::Worded(error)
    }
}

/// A tokenizer at work on one token.
struct Scan<'a> {
    tokenizer: &'a mut Tokenizer,
    feed: &'a mut dyn FnMut(&mut String),
}

impl Deref for Scan<'_> {
    type Target = Tokenizer;

    fn deref(&self) -> &Tokenizer {
        self.tokenizer
    }
}

impl DerefMut for Scan<'_> {
    fn deref_mut(&mut self) -> &mut Tokenizer {
        self.tokenizer
    }
}

fn may_continue_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl Scan<'_> {
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        self.text.as_bytes().get(self.cursor).copied().or_else(|| self.read_line())
    }

    fn read_line(&mut self) -> Option<u8> {
        if !self.ran_out {
            (self.feed)(&mut self.tokenizer.text);
        }
        let first = self.rest().first().copied();
        match first {
            Some(_) => self.line = Line { number: self.line.number + 1, start: self.cursor },
            None => self.ran_out = true,
        }
        first
    }

    /// What is left of the line.
    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.cursor..]
    }

    fn advance(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.cursor += 1)
    }

    fn accept(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        self.peek().is_some_and(is_wanted) && self.advance().is_some()
    }

    fn skip(&mut self, is_wanted: impl Fn(u8) -> bool) {
        while self.accept(&is_wanted) {}
    }

    /// The next token outside the text of an f-string or t-string.
    fn code(&mut self) -> Result<Token, Fault> {
        loop {
            if !self.is_in_line {
                self.start_line()?;
            }
            if let Some(token) = self.indent_token() {
                return Ok(token);
            }
            self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
            let start = self.cursor;
            if self.peek() == Some(b'#')
                && let Some(token) = self.comment()
            {
                return Ok(token);
            }
            let Some(mut first) = self.advance() else {
                return if self.brackets.is_empty() { Ok(self.unplaced(Kind::End)) } else { Err(Fault::EarlyEnd) };
            };
            if may_continue_name(first) && !first.is_ascii_digit() {
                return self.name_or_string(start);
            }
            if first == b'\r' && self.peek().is_some_and(|next| next.is_ascii()) {
                first = self.advance().unwrap_or(first);
            }
            return match first {
                b'\n' => match self.end_line(start) {
                    Some(token) => Ok(token),
                    None => continue,
                },
                b'\\' => {
                    self.continue_line()?;
                    continue;
                }
                b'0'..=b'9' => self.number(start, first),
                b'.' if self.peek().is_some_and(|next| next.is_ascii_digit()) => self.number(start, first),
                b'\'' | b'"' => self.plain_string(start, first),
                _ => self.operator(start, first),
            };
        }
    }

    /// Skips a comment, and gives its token if one is wanted.
    fn comment(&mut self) -> Option<Token> {
        let start = self.cursor;
        self.skip(|byte| byte != b'\n' && byte != b'\r');
        let blanks = [' ', '\t'];
        let annotation = self.text[start + 1..self.cursor].trim_start_matches(blanks).strip_prefix("type:");
        let Some(annotation) = annotation.filter(|_| self.type_comments).map(|text| text.trim_start_matches(blanks))
        else {
            return self.is_lenient.then(|| self.token(Kind::Comment, start));
        };
        let is_tag =
            |tag: &&str| tag.bytes().next().is_none_or(|next| next.is_ascii() && !next.is_ascii_alphanumeric());
        Some(match annotation.strip_prefix("ignore").filter(is_tag) {
            Some(tag) => self.token(Kind::TypeIgnore, self.cursor - tag.len()),
            None => {
                let token = self.token(Kind::TypeComment, self.cursor - annotation.len());
                self.is_line_blank = false;
                token
            }
        })
    }

    fn name_or_string(&mut self, start: usize) -> Result<Token, Fault> {
        self.cursor -= 1;
        let name_start = self.cursor;
        self.skip(may_continue_name);
        if let Some(quote @ (b'\'' | b'"')) = self.peek()
            && let Some(token) = self.prefixed_string(name_start, quote)
        {
            return token;
        }
        let name = &self.text[name_start..self.cursor];
        let is_allowed = |&(index, letter): &(usize, char)| match index {
            0 => letter == '_' || unicode::is_xid_start(letter.into()),
            _ => unicode::is_xid_continue(letter.into()),
        };
        if !self.is_lenient
            && !name.is_ascii()
            && let Some((index, letter)) = name.char_indices().find(|letter| !is_allowed(letter))
        {
            self.cursor = name_start + index + letter.len_utf8();
            return Err(self.invalid_character(letter));
        }
        Ok(self.token(Kind::Name, start))
    }

    fn invalid_character(&mut self, character: char) -> Fault {
        let code = u32::from(character);
        self.fail(match unicode::is_printable(code) {
            true => format!("invalid character '{character}' (U+{code:04X})"),
            false => format!("invalid non-printable character U+{code:04X}"),
        })
    }
}
