//! Names, references and the other small pieces of XML. Each function gives a piece and the text after it.

use super::{Fault, Step, Stop, fault};
use quick_xml::parser::{CommentParser, Parser, PiParser};
use std::borrow::Cow;

#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

/// The text after any white space.
#[inline]
pub fn skip_spaces(text: &str) -> &str {
    &text[text.bytes().position(|byte| !is_space(byte)).unwrap_or(text.len())..]
}

fn starts_name(character: char) -> bool {
    character.is_ascii_alphabetic()
        || matches!(u32::from(character), 0x3a | 0x5f | 0xc0..=0xd6 | 0xd8..=0xf6 | 0xf8..=0x2ff | 0x370..=0x37d
        | 0x37f..=0x1fff | 0x200c..=0x200d | 0x2070..=0x218f | 0x2c00..=0x2fef | 0x3001..=0xd7ff | 0xf900..=0xfdcf | 0xfdf0..=0xfffd | 0x1_0000..=0xe_ffff)
}

fn continues_name(character: char) -> bool {
    starts_name(character)
        || matches!(character, '-' | '.' | '0'..='9' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}' | '\u{2040}')
}

/// The characters at the start that a name may have, of which there may be none.
#[inline]
pub fn word(text: &str) -> (&str, &str) {
    static IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'-' | b'.');
            byte += 1;
        }
        table
    };
    let mut length = text.bytes().position(|byte| !IS_PLAIN[usize::from(byte)]).unwrap_or(text.len());
    if text.as_bytes().get(length).is_some_and(|next| !next.is_ascii()) {
        length = text.len() - text[length..].trim_start_matches(continues_name).len();
    }
    text.split_at(length)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && word(text).1.is_empty()
}

/// A name, which something must follow.
#[inline]
pub fn name(text: &str) -> Step<(&str, &str)> {
    match word(text) {
        _ if !text.bytes().next().is_none_or(|first| first.is_ascii_alphabetic()) && !text.starts_with(starts_name) => {
            fault(Fault::INVALID_TOKEN, text)
        }
        (_, "") => Err(Stop::More),
        parts => Ok(parts),
    }
}

/// The text after a byte that must come first.
#[inline]
pub fn expect(text: &str, byte: u8) -> Step<&str> {
    match text.as_bytes().first() {
        Some(&first) if first == byte => Ok(&text[1..]),
        Some(_) => fault(Fault::INVALID_TOKEN, text),
        None => Err(Stop::More),
    }
}

/// The text after `prefix`, if it starts so.
pub fn after<'t>(text: &'t str, prefix: &str) -> Step<Option<&'t str>> {
    if text.len() < prefix.len() && prefix.starts_with(text) { Err(Stop::More) } else { Ok(text.strip_prefix(prefix)) }
}

pub enum Reference<'t> {
    Character(char),
    /// One of the five entities that every document has.
    Predefined(char),
    Entity(&'t str),
}

/// The reference at an ampersand.
pub fn reference(text: &str) -> Step<(Reference<'_>, &str)> {
    let Some(number) = text[1..].strip_prefix('#') else {
        let (name, rest) = name(&text[1..])?;
        let known = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')]
            .into_iter()
            .find(|known| known.0 == name);
        return Ok((
            known.map_or(Reference::Entity(name), |known| Reference::Predefined(known.1)),
            expect(rest, b';')?,
        ));
    };
    let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |digits| (digits, 16));
    let (digits, rest) = digits.split_at(digits.find(|digit: char| !digit.is_digit(radix)).ok_or(Stop::More)?);
    let rest = if digits.is_empty() { fault(Fault::INVALID_TOKEN, rest) } else { expect(rest, b';') }?;
    match u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) {
        Some(character @ ('\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)) => {
            Ok((Reference::Character(character), rest))
        }
        _ => fault(Fault::BAD_CHAR_REF, text),
    }
}

/// The text with each line ending as a line feed.
pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The text of the comment at `<!-`.
pub fn comment(text: &str) -> Step<(&str, &str)> {
    let body = expect(&text[3..], b'-')?;
    let end = CommentParser::default().feed(body.as_bytes());
    let inner = end.map_or(body, |end| &body[..end - 1]);
    match memchr::memmem::find(inner.as_bytes(), b"--").map(|dashes| dashes + 2) {
        Some(early) if early < inner.len() => fault(Fault::INVALID_TOKEN, &body[early..]),
        _ => end.map(|end| (&body[..end - 3], &body[end..])).ok_or(Stop::More),
    }
}

/// The target and the data of the processing instruction at `<?`.
pub fn instruction(text: &str) -> Step<([&str; 2], &str)> {
    let (target, rest) = name(&text[2..])?;
    if target.eq_ignore_ascii_case("xml") && target != "xml" {
        return fault(Fault::INVALID_TOKEN, rest);
    }
    let data = skip_spaces(rest);
    if data.len() == rest.len() {
        return Ok(([target, ""], expect(expect(rest, b'?')?, b'>')?));
    }
    let end = PiParser::default().feed(data.as_bytes()).ok_or(Stop::More)?;
    Ok(([target, &data[..end - 1]], &data[end + 1..]))
}

#[derive(Default)]
pub struct Declaration<'t> {
    pub version: Option<&'t str>,
    pub encoding: Option<&'t str>,
    pub is_standalone: Option<bool>,
}

/// The declaration that a document starts with, or else an external entity.
pub fn xml_declaration(text: &str, of_document: bool) -> Step<(Declaration<'_>, &str)> {
    let problem = if of_document { Fault::XML_DECL } else { Fault::TEXT_DECL };
    let (Some(mut rest), mut declaration) = (text.strip_prefix("<?xml"), Declaration::default()) else {
        return fault(problem, text);
    };
    for expected in ["version", "encoding", "standalone"] {
        let (key, after_key) = word(skip_spaces(rest));
        if key != expected || !rest.bytes().next().is_some_and(is_space) || key == "standalone" && !of_document {
            match expected == if of_document { "version" } else { "encoding" } {
                true => return fault(problem, skip_spaces(rest)),
                false => continue,
            }
        }
        let Some(quoted) = skip_spaces(after_key).strip_prefix('=').map(skip_spaces) else {
            return fault(problem, skip_spaces(after_key));
        };
        let Some(start) = quoted.strip_prefix(['"', '\'']) else { return fault(problem, quoted) };
        let end = start.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || "._-".contains(next));
        let Some(after_value) = end.strip_prefix(&quoted[..1]) else { return fault(problem, end) };
        match (key, &start[..start.len() - end.len()]) {
            ("version", version) => declaration.version = Some(version),
            ("encoding", name) if name.starts_with(|first: char| first.is_ascii_alphabetic()) => {
                declaration.encoding = Some(name)
            }
            ("standalone", answer @ ("yes" | "no")) => declaration.is_standalone = Some(answer == "yes"),
            _ => return fault(problem, start),
        }
        rest = after_value;
    }
    skip_spaces(rest)
        .strip_prefix("?>")
        .map_or_else(|| fault(problem, skip_spaces(rest)), |rest| Ok((declaration, rest)))
}

/// Checks that the text after a token starts with white space or one of these signs.
fn ended<'t>(rest: &'t str, signs: &[u8]) -> Step<&'t str> {
    if rest.bytes().next().is_none_or(|next| is_space(next) || signs.contains(&next)) {
        Ok(rest)
    } else {
        fault(Fault::INVALID_TOKEN, rest)
    }
}

/// One token of a declaration: white space, a literal, a word with any sign before or after it, or a sign.
pub fn piece(text: &str) -> Step<(&str, &str)> {
    let rest = match text.as_bytes() {
        [] => return Err(Stop::More),
        [first, ..] if is_space(*first) => skip_spaces(text),
        [quote @ (b'"' | b'\''), body @ ..] => {
            ended(&text[memchr::memchr(*quote, body).ok_or(Stop::More)? + 2..], b">%[")?
        }
        [b'<', b'!', ..] => {
            ended(text[2..].trim_start_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '_'), b"%")?
        }
        [b'#', ..] => ended(word(&text[1..]).1, b")>%|")?,
        [b'%', ..] => word(&text[1..]).1.strip_prefix(';').unwrap_or(word(&text[1..]).1),
        [b')', b'?' | b'*' | b'+', ..] => &text[2..],
        [b'>' | b'[' | b']', ..] => return Ok(text.split_at(1)),
        [b'(' | b')' | b'|' | b',', ..] => &text[1..],
        _ => match word(text) {
            ("", _) => return fault(Fault::INVALID_TOKEN, text),
            (_, rest) => rest.strip_prefix(['?', '*', '+']).map_or_else(|| ended(rest, b">),[|%"), Ok)?,
        },
    };
    if rest.is_empty() { Err(Stop::More) } else { Ok(text.split_at(text.len() - rest.len())) }
}
