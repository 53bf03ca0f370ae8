//! Operators and brackets.

use super::{Bracket, Fault, Kind, Scan, Token};

const MAX_BRACKETS: usize = 200;

/// In the order in which the `token` module numbers them.
pub const OPERATORS: [&str; 48] = [
    "(", ")", "[", "]", ":", ",", ";", "+", "-", "*", "/", "|", "&", "<", ">", "=", ".", "%", "{", "}", "==", "!=",
    "<=", ">=", "~", "^", "<<", ">>", "**", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "**=", "//",
    "//=", "@", "@=", "->", "...", ":=", "!",
];

impl Scan<'_> {
    /// The operator, or stray character, whose first byte has been read.
    pub(super) fn operator(&mut self, start: usize, first: u8) -> Result<Token, Fault> {
        match first {
            b':' if self.start_specification() => {}
            b'(' | b'[' | b'{' => self.open(first)?,
            b')' | b']' | b'}' => self.close(first)?,
            b',' => {}
            ..b' ' | 0x7f => return Err(self.invalid_character(first.into())),
            _ => {
                let spelled = &self.text.as_bytes()[self.cursor - 1..];
                let longer = OPERATORS.iter().filter(|operator| spelled.starts_with(operator.as_bytes()));
                self.cursor += longer.map(|operator| operator.len() - 1).max().unwrap_or(0);
            }
        }
        let token = self.token(Kind::Operator, start);
        // Input that ends with an operator counts as having run out.
        self.peek();
        Ok(token)
    }

    fn open(&mut self, symbol: u8) -> Result<(), Fault> {
        if self.brackets.len() == MAX_BRACKETS {
            return Err(self.fail("too many nested parentheses".into()));
        }
        let bracket = Bracket { symbol, line: self.line, offset: self.cursor - 1 };
        self.brackets.push(bracket);
        self.strings.last_mut().into_iter().for_each(|string| string.depth += 1);
        Ok(())
    }

    fn close(&mut self, symbol: u8) -> Result<(), Fault> {
        let (closing, string) = (char::from(symbol), self.strings.last().copied());
        if let Some(string) = string.filter(|string| string.depth == 0 && symbol == b'}') {
            return Err(self.fail(format!("{}: single '}}' is not allowed", string.noun())));
        }
        match self.brackets.pop() {
            _ if self.is_lenient => {}
            None => return Err(self.fail(format!("unmatched '{closing}'"))),
            Some(open) if matches!(&[open.symbol, symbol], b"()" | b"[]" | b"{}") => {}
            Some(open) => {
                if let Some(string) = string.filter(|string| open.symbol == b'{' && string.is_directly_in_field()) {
                    return Err(self.fail(format!("{}: unmatched '{closing}'", string.noun())));
                }
                let place =
                    if open.line == self.line { String::new() } else { format!(" on line {}", open.line.number) };
                let opening = char::from(open.symbol);
                return Err(self.fail(format!(
                    "closing parenthesis '{closing}' does not match opening parenthesis '{opening}'{place}"
                )));
            }
        }
        let Some(mut string) = string else { return Ok(()) };
        if string.depth == 0 {
            return Err(self.fail(format!("{}: unmatched '{closing}'", string.noun())));
        }
        if symbol == b'}' && string.is_directly_in_field() {
            string.end_field();
        }
        string.depth -= 1;
        self.update_string(string);
        Ok(())
    }
}
