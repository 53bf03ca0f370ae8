//! Line endings: finding, noting and translating them.

use pyvm_text::{Text, TextBuf, search};
use pyvm_vm::prelude::*;

const LINE_FEED: u32 = b'\n' as u32;
pub const RETURN: u32 = b'\r' as u32;

/// The `newline` argument of a text stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Newline {
    /// Any ending is read as `\n`.
    #[default]
    Translated,
    /// Any ending is read as it is.
    Any,
    LineFeed,
    Return,
    ReturnLineFeed,
}

impl Newline {
    pub fn parse(text: Option<&Obj<Str>>) -> Option<Newline> {
        let Some(text) = text else { return Some(Newline::Translated) };
        [Newline::Any, Newline::LineFeed, Newline::Return, Newline::ReturnLineFeed]
            .into_iter()
            .find(|newline| newline.spelling() == text.as_ascii())
    }

    pub fn spelling(self) -> Option<&'static str> {
        match self {
            Newline::Translated => None,
            Newline::Any => Some(""),
            Newline::LineFeed => Some("\n"),
            Newline::Return => Some("\r"),
            Newline::ReturnLineFeed => Some("\r\n"),
        }
    }

    pub fn is_universal(self) -> bool {
        matches!(self, Newline::Translated | Newline::Any)
    }

    /// What a written `\n` becomes, if it changes.
    #[inline]
    pub fn written_as(self) -> Option<Text<'static>> {
        match self {
            Newline::Return => Some(Text::Latin1(b"\r")),
            Newline::ReturnLineFeed => Some(Text::Latin1(b"\r\n")),
            _ => None,
        }
    }

    /// The length of the first line of `text` with its ending, if it has one.
    #[inline]
    pub fn line_len(self, text: Text) -> Option<usize> {
        match self {
            Newline::Translated | Newline::LineFeed => search::find_char(text, LINE_FEED).map(|end| end + 1),
            Newline::Return => search::find_char(text, RETURN).map(|end| end + 1),
            Newline::ReturnLineFeed => text.find(Text::Latin1(b"\r\n")).map(|end| end + 2),
            Newline::Any => first_ending(text).map(|end| end + 1 + usize::from(is_pair(text, end))),
        }
    }
}

#[inline]
pub fn first_ending(text: Text) -> Option<usize> {
    match text {
        Text::Latin1(bytes) => memchr::memchr2(b'\n', b'\r', bytes),
        _ => text.chars().position(|code| code == LINE_FEED || code == RETURN),
    }
}

fn is_pair(text: Text, position: usize) -> bool {
    text.get(position) == Some(RETURN) && text.get(position + 1) == Some(LINE_FEED)
}

/// Which of `\r`, `\n` and `\r\n` have been met.
#[derive(Clone, Copy, Default)]
pub struct Seen([bool; 3]);

impl Seen {
    /// Notes the endings in `text`. If it `translates` and any is not `\n`, returns the text with `\n` for each.
    pub fn scan(&mut self, mut text: Text, translates: bool) -> Option<TextBuf> {
        let mut translated = None;
        loop {
            let found = search::find_char(text, RETURN);
            let plain = text.slice(0..found.unwrap_or(text.len()));
            self.0[1] = self.0[1] || search::find_char(plain, LINE_FEED).is_some();
            if translates && found.is_some() || translated.is_some() {
                translated.get_or_insert_with(|| TextBuf::with_capacity(text.len())).push_text(plain);
            }
            let Some(position) = found else { return translated };
            let is_pair = is_pair(text, position);
            self.0[if is_pair { 2 } else { 0 }] = true;
            translated.iter_mut().for_each(|translated| translated.push(LINE_FEED));
            text = text.slice(position + 1 + usize::from(is_pair)..text.len());
        }
    }
}

/// The `newlines` attribute: `None`, one ending, or a tuple of them.
impl IntoValue for Seen {
    fn into_value(self, thread: &Thread) -> Value {
        let endings = ["\r", "\n", "\r\n"].into_iter().zip(self.0).filter(|(_, seen)| *seen);
        let mut endings: Vec<Value> = endings.map(|(ending, _)| thread.value(ending)).collect();
        if endings.len() > 1 { Tuple::from_vec(thread, endings).into() } else { endings.pop().unwrap_or_default() }
    }
}
