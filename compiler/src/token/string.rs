//! String literals, and the parts of f-strings and t-strings.

use super::{Fault, Kind, Line, Scan, Token};

const MAX_NESTED_STRINGS: usize = 149;
const MAX_NESTED_FIELDS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Quotes {
    symbol: u8,
    count: usize,
}

/// An f-string or t-string that is open.
#[derive(Clone, Copy)]
pub struct Interpolated {
    quotes: Quotes,
    is_raw: bool,
    is_template: bool,
    start: usize,
    line: Line,
    /// Reading its text or a format specification, not an expression.
    pub is_in_text: bool,
    is_in_specification: bool,
    /// The brackets open inside it, counting those of its fields.
    pub depth: usize,
    fields: usize,
}

impl Interpolated {
    pub fn noun(&self) -> &'static str {
        if self.is_template { "t-string" } else { "f-string" }
    }

    pub fn is_directly_in_field(&self) -> bool {
        self.fields > 0 && self.depth == self.fields
    }

    pub fn end_field(&mut self) {
        (self.fields, self.is_in_text, self.is_in_specification) = (self.fields - 1, true, false);
    }
}

impl Scan<'_> {
    pub(super) fn update_string(&mut self, string: Interpolated) {
        self.strings.pop();
        self.strings.push(string);
    }

    /// Whether the colon just read starts a format specification.
    pub(super) fn start_specification(&mut self) -> bool {
        let string = self.strings.last_mut().filter(|string| string.is_directly_in_field());
        string.map(|string| (string.is_in_text, string.is_in_specification) = (true, true)).is_some()
    }

    /// The string that starts at `start`, if the name there is a prefix.
    pub(super) fn prefixed_string(&mut self, start: usize, quote: u8) -> Option<Result<Token, Fault>> {
        const CLASHES: [[char; 2]; 7] =
            [['u', 'b'], ['u', 'r'], ['u', 'f'], ['u', 't'], ['b', 'f'], ['b', 't'], ['f', 't']];
        let prefix = self.text[start..self.cursor].to_ascii_lowercase();
        if !prefix.chars().all(|letter| "bfrtu".contains(letter) && prefix.matches(letter).count() == 1) {
            return None;
        }
        if let Some([one, other]) = CLASHES.iter().find(|pair| pair.iter().all(|&letter| prefix.contains(letter))) {
            let end = self.cursor;
            return Some(Err(self.fail_over(start, end, format!("'{one}' and '{other}' prefixes are incompatible"))));
        }
        self.cursor += 1;
        if !prefix.contains(['f', 't']) {
            return Some(self.plain_string(start, quote));
        }
        let string = Interpolated {
            quotes: self.quotes(quote),
            is_raw: prefix.contains('r'),
            is_template: prefix.contains('t'),
            start,
            line: self.line,
            is_in_text: true,
            is_in_specification: false,
            depth: 0,
            fields: 0,
        };
        if self.strings.len() == MAX_NESTED_STRINGS {
            return Some(Err(self.fail("too many nested f-strings or t-strings".into())));
        }
        self.strings.push(string);
        Some(Ok(self.token(Kind::StringStart(string.is_template), start)))
    }

    /// The opening quotes, of which one has been read.
    fn quotes(&mut self, symbol: u8) -> Quotes {
        let count = if self.rest().starts_with(&[symbol; 2]) { 3 } else { 1 };
        self.cursor += count - 1;
        Quotes { symbol, count }
    }

    fn is_at(&mut self, quotes: Quotes) -> bool {
        self.peek() == Some(quotes.symbol) && self.rest().starts_with(&[quotes.symbol; 3][..quotes.count])
    }

    fn unterminated(&mut self, noun: &str, quotes: Quotes, line: Line, start: usize, hint: &str) -> Fault {
        let triple = if quotes.count == 3 { "triple-quoted " } else { "" };
        let message = format!("unterminated {triple}{noun} literal (detected at line {}){hint}", self.line.number);
        Fault::Worded(self.error_before(line, start + 1, message))
    }

    /// The string whose first quote has been read.
    pub(super) fn plain_string(&mut self, start: usize, quote: u8) -> Result<Token, Fault> {
        let (first_line, quotes, mut hint) = (self.line, self.quotes(quote), "");
        while !self.is_at(quotes) {
            match self.advance() {
                Some(b'\\') => match self.advance() {
                    Some(b'\r') => _ = self.advance(),
                    escaped if escaped == Some(quote) && quotes.count == 1 => {
                        hint = "; perhaps you escaped the end quote?";
                    }
                    _ => {}
                },
                Some(byte) if byte != b'\n' || quotes.count == 3 => {}
                _ => {
                    let Some(outer) = self.strings.last().filter(|outer| outer.quotes == quotes) else {
                        return Err(self.unterminated("string", quotes, first_line, start, hint));
                    };
                    let error = self.error_before(first_line, start + 1, format!("{}: expecting '}}'", outer.noun()));
                    self.ran_out = false;
                    return Err(Fault::Worded(error));
                }
            }
        }
        self.cursor += quotes.count;
        Ok(Token { first_line, ..self.token(Kind::String, start) })
    }

    fn start_field(&mut self, string: &mut Interpolated) -> Result<(), Fault> {
        if string.fields == MAX_NESTED_FIELDS {
            return Err(self.fail(format!("{}: expressions nested too deeply", string.noun())));
        }
        (string.fields, string.is_in_text) = (string.fields + 1, false);
        Ok(())
    }

    /// The next token in the text of the innermost f-string or t-string.
    pub(super) fn string_text(&mut self) -> Result<Token, Fault> {
        let Some(mut string) = self.strings.last().copied() else { return self.code() };
        let (start, opens_field) = (self.cursor, self.peek() == Some(b'{'));
        if opens_field && (string.is_in_specification || !self.rest().starts_with(b"{{")) {
            self.start_field(&mut string)?;
            self.update_string(string);
            return self.code();
        }
        if self.is_at(string.quotes) {
            self.cursor += string.quotes.count;
            self.strings.pop();
            return Ok(self.token(Kind::StringEnd(string.is_template), start));
        }
        let first_line = self.line;
        let end = self.end_of_text(&mut string)?;
        self.update_string(string);
        Ok(Token { range: Some(start..end), first_line, ..self.token(Kind::StringMiddle(string.is_template), start) })
    }

    /// Reads up to a field, the closing quotes or a doubled brace, of which one is left out of the text.
    fn end_of_text(&mut self, string: &mut Interpolated) -> Result<usize, Fault> {
        let (is_in_specification, mut is_in_name) = (string.is_in_specification, false);
        while !self.is_at(string.quotes) {
            match self.advance() {
                Some(b'}') if is_in_name => break,
                Some(brace @ (b'{' | b'}')) => {
                    let may_double = !is_in_specification && (brace == b'{' || string.fields == 0);
                    if may_double && self.accept(|next| next == brace) {
                        return Ok(self.cursor - 1);
                    }
                    self.cursor -= 1;
                    if brace == b'{' {
                        self.start_field(string)?;
                    }
                    (string.is_in_text, string.is_in_specification) = (false, false);
                    break;
                }
                Some(b'\\') => {
                    self.accept(|next| next == b'\r');
                    if !matches!(self.peek(), Some(b'{' | b'}')) && self.advance() == Some(b'N') && !string.is_raw {
                        is_in_name |= self.accept(|next| next == b'{');
                    }
                }
                Some(byte) if byte != b'\n' || string.quotes.count == 3 => {}
                Some(_) if is_in_specification => {
                    let noun = string.noun();
                    return Err(self.fail(format!(
                        "{noun}: newlines are not allowed in format specifiers for single quoted {noun}s"
                    )));
                }
                _ => {
                    // No further line could end a string that has single quotes.
                    self.ran_out &= string.quotes.count == 3;
                    return Err(self.unterminated(string.noun(), string.quotes, string.line, string.start, ""));
                }
            }
        }
        Ok(self.cursor)
    }
}
