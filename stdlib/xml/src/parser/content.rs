//! What is inside an element, other than tags.

use super::lexical::{self, Reference};
use super::{Event, Fault, Phase, Reply, Run, Step, Stop, fault};

impl Run<'_> {
    #[inline]
    pub(super) fn content<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        match text.as_bytes() {
            [b'<', b'/', ..] => self.end_tag(text),
            [b'<', b'?', ..] => self.instruction(text),
            [b'<', b'!', b'-', ..] => self.comment(text),
            [b'<', b'!', ..] => {
                let rest = b"[CDATA[".iter().try_fold(&text[2..], |rest, &byte| lexical::expect(rest, byte))?;
                self.state.phase = Phase::Cdata;
                self.report(Event::StartCdata, text, rest)
            }
            [b'<', ..] => self.start_tag(text),
            [b'&', ..] => self.reference(text),
            [b']', b']', b'>', ..] => fault(Fault::INVALID_TOKEN, &text[2..]),
            _ => self.characters(text, [b'<', b'&']),
        }
    }

    pub(super) fn cdata<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let Some(rest) = text.strip_prefix("]]>") else { return self.characters(text, [b'\r'; 2]) };
        self.state.phase = Phase::Content;
        self.report(Event::EndCdata, text, rest)
    }

    /// Reports text up to one of the bytes `ends`, a line ending that needs care, or `]]>`.
    #[inline]
    fn characters<'t>(&mut self, text: &'t str, ends: [u8; 2]) -> Step<&'t str> {
        let bytes = text.as_bytes();
        if bytes[0] == b'\r' {
            let rest = if text.len() == 1 && !self.is_final { return Err(Stop::More) } else { &text[1..] };
            // One in an entity has come from a character reference.
            return match self.state.expansions.is_empty() {
                true => self.report(Event::Text("\n"), text, rest.strip_prefix('\n').unwrap_or(rest)),
                false => self.report(Event::Text("\r"), text, rest),
            };
        }
        let line_end = if self.handler.splits_lines() { b'\n' } else { b'\r' };
        let is_end =
            |byte: u8| (byte == ends[0]) | (byte == ends[1]) | (byte == b'\r') | (byte == line_end) | (byte == b']');
        let mut length = 0;
        loop {
            length += bytes[length..].iter().position(|&byte| is_end(byte)).unwrap_or(bytes.len() - length);
            match bytes[length..] {
                [b']'] | [b']', b']'] if !self.is_final => break,
                [b']', b']', b'>', ..] => break,
                [b']', ..] => length += 1,
                [b'\n', ..] if length == 0 => break length = 1,
                _ => break,
            }
        }
        if length == 0 { Err(Stop::More) } else { self.report(Event::Text(&text[..length]), text, &text[length..]) }
    }

    pub(super) fn comment<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (comment, rest) = lexical::comment(text)?;
        self.report(Event::Comment(&lexical::normalized(comment)), text, rest)
    }

    pub(super) fn instruction<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        match lexical::instruction(text)? {
            (["xml", _], _) if self.state.phase == Phase::Epilog => fault(Fault::JUNK_AFTER_DOC_ELEMENT, text),
            (["xml", _], _) => fault(Fault::MISPLACED_XML_PI, text),
            ([target, data], rest) => {
                self.report(Event::Instruction { target, data: &lexical::normalized(data) }, text, rest)
            }
        }
    }

    fn reference<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (name, rest) = match lexical::reference(text)? {
            (Reference::Entity(name), rest) => (name, rest),
            (Reference::Character(character) | Reference::Predefined(character), rest) => {
                return self.report(Event::Text(character.encode_utf8(&mut [0; 4])), text, rest);
            }
        };
        let entity = self.parser.dtd.borrow().general_entity(name, text)?;
        let Some(entity) = entity.filter(|entity| entity.value.is_none() || self.handler.expands_entities()) else {
            return self.report(Event::SkippedEntity { name, is_parameter: false }, text, rest);
        };
        if entity.value.is_some() {
            return self.enter(entity, text).map(|()| rest);
        }
        match self.read_external(&entity, Some(name), text)? {
            Reply::Unhandled => self.pass_on(text, rest),
            _ => Ok(rest),
        }
    }
}
