//! Words and places an error.

use super::Recognizer;
use super::grammar::Spot;
use super::matching::Attempt;
use crate::error::Place;
use crate::token::{Fault, Line};
use crate::{ErrorKind, SyntaxError};

impl Recognizer<'_> {
    /// The error for a mistake that the grammar describes.
    pub(super) fn mistake(&mut self, spot: Spot, message: &str, attempt: &Attempt) -> SyntaxError {
        let [a, b] = attempt.bound;
        let is_template = self.lexemes[attempt.start].is_in_template;
        let message = message
            .replace("\\\"", "\"")
            .replace("{string}", if is_template { "t-string" } else { "f-string" })
            .replace("{a}", a.node.map_or("", |node| self.nodes[node].kind))
            .replace("{line}", &self.lexemes[a.first].token.first_line.number.to_string())
            .replace("{text}", self.spelling(a.first));
        match spot {
            Spot::Bound => self.error_over(a.first, a.last, &message),
            Spot::Between => self.error_over(a.first, b.last, &message),
            Spot::Onwards => {
                let line = self.tokenizer.line();
                let (end_line, end_offset) = (line.number as i32, (self.tokenizer.cursor() - line.start) as i32);
                self.error_in_bytes(Place { end_line, end_offset, ..self.place(a.first, a.first) }, &message)
            }
            Spot::EndOfBound => {
                let place = self.place(a.first, a.last);
                self.error_in_bytes(Place { offset: place.end_offset - 1, end_offset: 0, ..place }, &message)
            }
            Spot::Last | Spot::Next => self.error_at_token(spot, &message),
        }
    }

    /// From one lexeme to another, with offsets in bytes. One that stands for no text has the offsets zero.
    fn place(&self, first: usize, last: usize) -> Place {
        let (first, last) = (&self.lexemes[first].token, &self.lexemes[last].token);
        let offset = |line: Line, offset: Option<usize>| offset.map_or(0, |offset| (offset - line.start) as i32 + 1);
        Place {
            line: first.first_line.number as i32,
            offset: offset(first.first_line, first.range.as_ref().map(|range| range.start)),
            end_line: last.last_line.number as i32,
            end_offset: offset(last.last_line, last.range.as_ref().map(|range| range.end)),
        }
    }

    pub(super) fn error_over(&self, first: usize, last: usize, message: &str) -> SyntaxError {
        self.error_in_bytes(self.place(first, last), message)
    }

    pub(super) fn error_at_token(&mut self, spot: Spot, message: &str) -> SyntaxError {
        let lexeme = match spot {
            Spot::Next if let Err(error) = self.peek() => return error,
            Spot::Next => Some(self.at),
            _ => self.lexemes.len().checked_sub(1).filter(|_| !self.has_tokenizer_failed),
        };
        let place = match lexeme.map(|lexeme| self.place(lexeme, lexeme)) {
            Some(place) if place.offset > 0 => place,
            _ => {
                let line = self.tokenizer.line();
                let (number, offset) = (line.number as i32, (self.tokenizer.cursor() - line.start) as i32);
                Place { line: number, offset, end_line: number, end_offset: -1 }
            }
        };
        self.error_in_bytes(place, message)
    }

    /// The error at a place whose offsets count bytes.
    pub(super) fn error_in_bytes(&self, place: Place, message: &str) -> SyntaxError {
        let (read, current) = (self.tokenizer.text(), self.tokenizer.line());
        let text = match place.line as usize {
            line if line >= current.number => &read[current.start..],
            line => read.split('\n').nth(line.saturating_sub(1)).unwrap_or_default(),
        };
        let characters = |bytes: i32| {
            let starts = text.char_indices().map(|(index, _)| index).chain([text.len()]);
            if bytes <= 0 { bytes } else { starts.take_while(|&index| index < bytes as usize).count() as i32 }
        };
        let place = Place { offset: characters(place.offset), end_offset: characters(place.end_offset), ..place };
        let is_indentation = ["expected an indented", "unexpected indent", "unexpected unindent"];
        let is_indentation = is_indentation.iter().any(|start| message.starts_with(start));
        let error = SyntaxError::new(message, place, Some(text.to_owned()));
        if is_indentation { error.of_kind(ErrorKind::Indentation) } else { error }
    }

    pub(super) fn unclosed_bracket(&self) -> Option<SyntaxError> {
        let bracket = self.tokenizer.brackets.last()?;
        let (line, offset) = (bracket.line.number as i32, (bracket.offset - bracket.line.start) as i32 + 1);
        let message = format!("'{}' was never closed", char::from(bracket.symbol));
        Some(self.error_in_bytes(Place { line, offset, end_line: line, end_offset: 0 }, &message))
    }

    /// The error for a token that could not be read.
    pub(super) fn describe(&mut self, fault: Fault) -> SyntaxError {
        self.has_tokenizer_failed = true;
        let (kind, message) = fault.wording();
        let line = self.tokenizer.line();
        let offset = match fault {
            Fault::Worded(error) => return error,
            Fault::EarlyEnd if let Some(error) = self.unclosed_bracket() => return error,
            Fault::EarlyEnd | Fault::UnknownIndent => return self.error_at_token(Spot::Last, message).of_kind(kind),
            Fault::TextAfterBackslash => (self.tokenizer.cursor() - line.start) as i32,
            Fault::MixedTabs | Fault::TooManyIndents => 1,
        };
        let line = line.number as i32;
        self.error_in_bytes(Place { line, offset, end_line: line, end_offset: 0 }, message).of_kind(kind)
    }
}
