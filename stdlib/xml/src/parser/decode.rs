//! Finds a document's encoding, and decodes it as far as its characters are legal.

use super::{Fault, Handler, Step, Stop, lexical};

pub type ByteMap = Box<[Option<char>; 256]>;

enum Encoding {
    Utf8,
    Utf16 { is_big_endian: bool },
    Bytes(ByteMap),
}

#[derive(Default)]
pub struct Decoder {
    /// The encoding that overrides what the document says.
    imposed: Option<String>,
    encoding: Option<Encoding>,
    /// The start of a character, or of the document while its encoding is unknown.
    pending: Vec<u8>,
    /// How much of that has been searched for the end of the declaration.
    searched: usize,
    /// Whether the text ends at something that no document may hold.
    is_cut_short: bool,
}

/// Where the first character that XML forbids is.
fn first_illegal(text: &[u8]) -> Option<usize> {
    let is_suspect = |byte: u8| (byte < 0x20) & (byte != b'\n') & (byte != b'\t') & (byte != b'\r') | (byte == 0xef);
    // Testing whole blocks with no early exit lets them be tested in parallel.
    let blocks = text
        .chunks(64)
        .enumerate()
        .filter(|(_, block)| block.iter().fold(0, |any, &byte| any | u8::from(is_suspect(byte))) != 0);
    let mut suspects = blocks
        .flat_map(|(number, block)| number * 64..number * 64 + block.len())
        .filter(|&index| is_suspect(text[index]));
    suspects.find(|&index| matches!(text[index..], [..0x20, ..] | [0xef, 0xbf, 0xbe | 0xbf, ..]))
}

impl Decoder {
    pub fn new(imposed: Option<String>) -> Decoder {
        Decoder { imposed, ..Decoder::default() }
    }

    pub fn assume_utf8(&mut self) {
        self.imposed = Some("utf-8".into());
    }

    /// Whether the text has been cut short, and what is wrong if the input ends here.
    pub fn ending(&self) -> (bool, Option<Fault>) {
        let is_half_unit = matches!(self.encoding, Some(Encoding::Utf16 { .. })) && self.pending.len() == 1;
        (
            self.is_cut_short,
            self.pending.first().map(|_| if is_half_unit { Fault::UNCLOSED_TOKEN } else { Fault::PARTIAL_CHAR }),
        )
    }

    pub fn encoded_length(&self, text: &str) -> usize {
        match self.encoding {
            Some(Encoding::Utf16 { .. }) => 2 * text.encode_utf16().count(),
            Some(Encoding::Bytes(_)) => text.chars().count(),
            _ => text.len(),
        }
    }

    /// Appends what it can to `text`. Gives the length of any byte-order mark that it has skipped.
    pub fn decode(
        &mut self,
        bytes: &[u8],
        is_final: bool,
        handler: &mut dyn Handler,
        text: &mut String,
    ) -> Step<usize> {
        let mut joined = std::mem::take(&mut self.pending);
        let bytes = if joined.is_empty() {
            bytes
        } else {
            joined.extend_from_slice(bytes);
            &joined
        };
        let mut skipped = 0;
        if self.encoding.is_none() {
            let Some((encoding, mark)) = self.detect(bytes, is_final, handler, text)? else {
                self.pending = if joined.is_empty() { bytes.to_vec() } else { joined };
                return Ok(0);
            };
            (self.encoding, skipped) = (Some(encoding), mark);
        }
        let start = text.len();
        self.pending = self.convert(&bytes[skipped..], text).to_vec();
        if let Some(illegal) = first_illegal(&text.as_bytes()[start..]) {
            text.truncate(start + illegal);
            self.is_cut_short = true;
        }
        Ok(skipped)
    }

    /// Gives the bytes that are left over.
    fn convert<'a>(&mut self, bytes: &'a [u8], text: &mut String) -> &'a [u8] {
        let used = match &self.encoding {
            Some(Encoding::Bytes(map)) => {
                text.extend(bytes.iter().map(|&byte| map[usize::from(byte)].unwrap_or('\0')));
                bytes.len()
            }
            &Some(Encoding::Utf16 { is_big_endian }) => {
                let unit =
                    |&pair: &[u8; 2]| if is_big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
                let mut units = bytes.as_chunks().0;
                if units.last().is_some_and(|last| (0xd800..0xdc00).contains(&unit(last))) {
                    units.split_off_last();
                }
                text.extend(char::decode_utf16(units.iter().map(unit)).map(|decoded| decoded.unwrap_or('\0')));
                2 * units.len()
            }
            _ => {
                let valid = str::from_utf8(bytes).unwrap_or_else(|error| {
                    self.is_cut_short = error.error_len().is_some();
                    str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default()
                });
                text.push_str(valid);
                valid.len()
            }
        };
        &bytes[used..]
    }

    /// The encoding and the length of its mark, unless more of the document is needed.
    fn detect(
        &mut self,
        bytes: &[u8],
        is_final: bool,
        handler: &mut dyn Handler,
        text: &mut String,
    ) -> Step<Option<(Encoding, usize)>> {
        let (apparent, mark) = match bytes {
            [] | [_] | [0xef, 0xbb] if !is_final => return Ok(None),
            [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, 3),
            [first @ 0xfe, 0xff, ..] | [first @ 0xff, 0xfe, ..] => {
                (Encoding::Utf16 { is_big_endian: *first == 0xfe }, 2)
            }
            [first @ 0, _, ..] | [first, 0, ..] => (Encoding::Utf16 { is_big_endian: *first == 0 }, 0),
            _ => (Encoding::Utf8, 0),
        };
        let (body, is_wide) = (&bytes[mark..], matches!(apparent, Encoding::Utf16 { .. }));
        let narrowed =
            |bytes: &[u8]| bytes.iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect::<String>();
        let may_declare = self.imposed.is_none()
            && "<?xml".starts_with(&narrowed(&body[..body.len().min(if is_wide { 10 } else { 5 })]));
        let searched = std::mem::replace(&mut self.searched, body.len()).min(body.len());
        let head = match memchr::memchr(b'>', &body[searched..]).filter(|_| may_declare) {
            Some(end) => narrowed(&body[..searched + end + 1]),
            None if may_declare && !is_final => return Ok(None),
            None => String::new(),
        };
        let declared = lexical::xml_declaration(&head, true).or_else(|_| lexical::xml_declaration(&head, false));
        let declared = declared.ok().and_then(|(declaration, _)| declaration.encoding);
        let Some(name) = self.imposed.as_deref().or(declared) else { return Ok(Some((apparent, mark))) };
        let mut refuse = |fault| {
            *text = head.clone();
            Err(Stop::Fault(fault, head.rfind(name).map_or(0, |start| head.len() - start)))
        };
        let up_to = |last: u8| {
            Encoding::Bytes(Box::new(std::array::from_fn(|byte| {
                (byte as u8 <= last).then_some(char::from(byte as u8))
            })))
        };
        Ok(Some((
            match (name.to_ascii_uppercase().as_str(), apparent) {
                ("UTF-16", wide @ Encoding::Utf16 { .. }) => wide,
                (_, wide @ Encoding::Utf16 { .. }) if self.imposed.is_some() && mark > 0 => wide,
                ("UTF-16BE", wide @ Encoding::Utf16 { is_big_endian: true })
                | ("UTF-16LE", wide @ Encoding::Utf16 { is_big_endian: false }) => wide,
                (named @ ("UTF-16" | "UTF-16BE" | "UTF-16LE"), _) if self.imposed.is_some() => {
                    Encoding::Utf16 { is_big_endian: named != "UTF-16LE" }
                }
                (_, wide @ Encoding::Utf16 { .. }) if self.imposed.is_some() => wide,
                ("UTF-16" | "UTF-16BE" | "UTF-16LE", _) | (_, Encoding::Utf16 { .. }) => {
                    return refuse(Fault::INCORRECT_ENCODING);
                }
                ("UTF-8", _) => Encoding::Utf8,
                ("ISO-8859-1", _) => up_to(0xff),
                ("US-ASCII", _) => up_to(0x7f),
                _ => {
                    // The characters of markup must be where ASCII has them.
                    let map = handler.byte_map(name)?;
                    let is_markup =
                        |byte: &u8| matches!(byte, b'\t' | b'\n' | b'\r' | b' '..=b'~') && !b"$@\\^`{}~".contains(byte);
                    let is_moved = |byte: u8| {
                        let meaning = map[usize::from(byte)].and_then(|character| u8::try_from(character).ok());
                        meaning != Some(byte) && (is_markup(&byte) || meaning.as_ref().is_some_and(is_markup))
                    };
                    if (0..=0xff).any(is_moved) {
                        return refuse(Fault::UNKNOWN_ENCODING);
                    }
                    Encoding::Bytes(map)
                }
            },
            mark,
        )))
    }
}
