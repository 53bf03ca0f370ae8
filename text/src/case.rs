//! Case conversion and the `is...` predicates of whole strings and bytes.

use crate::split::Flavor;
use crate::unicode::{self, Mapping};
use crate::{Text, TextBuf, Unit, with_units};

const CAPITAL_SIGMA: u32 = 0x3a3;
const FINAL_SIGMA: u32 = 0x3c2;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Conversion {
    Lower,
    Upper,
    Title,
    Capitalize,
    SwapCase,
    CaseFold,
}

impl Conversion {
    #[inline]
    pub fn apply(self, text: Text<'_>) -> TextBuf {
        if let Some(ascii) = text.as_ascii() {
            let mut bytes = ascii.to_vec();
            self.apply_ascii(&mut bytes);
            return TextBuf::from_latin1(bytes);
        }
        let mut out = TextBuf::with_room_for(text);
        if let (Self::Upper | Self::CaseFold | Self::Lower, Text::Ucs2(units)) = (self, text)
            && let Some(mapping) = self.mapping_at(text, 0, 0)
            && (self != Self::Lower || !units.contains(&(CAPITAL_SIGMA as u16)))
        {
            units.iter().for_each(|&unit| mapping.full(unit.into(), |mapped| out.push(mapped)));
            return out;
        }
        for (index, code) in text.chars().enumerate() {
            match self.mapping_at(text, index, code) {
                Some(Mapping::Lower) if code == CAPITAL_SIGMA && ends_word(text, index) => out.push(FINAL_SIGMA),
                Some(Mapping::Lower | Mapping::Fold) if code < 0x80 => {
                    out.push((code as u8).to_ascii_lowercase().into())
                }
                Some(_) if code < 0x80 => out.push((code as u8).to_ascii_uppercase().into()),
                Some(mapping) => mapping.full(code, |mapped| out.push(mapped)),
                None => out.push(code),
            }
        }
        out
    }

    /// Converts the ASCII letters in place, as `bytes` does.
    #[inline]
    pub fn apply_ascii(self, bytes: &mut [u8]) {
        match self {
            Self::Lower | Self::CaseFold => bytes.make_ascii_lowercase(),
            Self::Upper => bytes.make_ascii_uppercase(),
            Self::SwapCase => bytes.iter_mut().for_each(|byte| *byte ^= u8::from(byte.is_ascii_alphabetic()) << 5),
            Self::Capitalize => {
                bytes.make_ascii_lowercase();
                if let Some(first) = bytes.first_mut() {
                    first.make_ascii_uppercase();
                }
            }
            Self::Title => {
                let mut in_word = false;
                for byte in bytes {
                    *byte = if in_word { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() };
                    in_word = byte.is_ascii_alphabetic();
                }
            }
        }
    }

    #[inline]
    fn mapping_at(self, text: Text<'_>, index: usize, code: u32) -> Option<Mapping> {
        Some(match self {
            Self::Upper => Mapping::Upper,
            Self::CaseFold => Mapping::Fold,
            Self::Title | Self::Capitalize if index == 0 => Mapping::Title,
            Self::Title if !unicode::is_cased(text.at(index - 1)) => Mapping::Title,
            Self::Lower | Self::Title | Self::Capitalize => Mapping::Lower,
            Self::SwapCase if unicode::is_upper(code) => Mapping::Lower,
            Self::SwapCase if unicode::is_lower(code) => Mapping::Upper,
            Self::SwapCase => return None,
        })
    }
}

/// Unicode's `Final_Sigma` condition.
fn ends_word(text: Text<'_>, index: usize) -> bool {
    let counts = |&code: &u32| !unicode::is_case_ignorable(code);
    text.slice(0..index).chars().rfind(counts).is_some_and(unicode::is_cased)
        && !text.slice(index + 1..text.len()).chars().find(counts).is_some_and(unicode::is_cased)
}

/// The question that one of the `is...` methods asks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Predicate {
    Alpha,
    Alnum,
    Decimal,
    Digit,
    Numeric,
    Space,
    Printable,
    Identifier,
    Lower,
    Upper,
    Title,
}

impl Predicate {
    #[inline]
    pub fn test(self, text: Text<'_>) -> bool {
        with_units!(text, units => self.test_codes(units.iter().map(|unit| unit.code())))
    }

    /// Tests as `bytes` does, where only ASCII has any properties.
    #[inline]
    pub fn test_ascii(self, bytes: &[u8]) -> bool {
        if self == Self::Space {
            return !bytes.is_empty() && bytes.iter().all(|&byte| Flavor::Bytes.is_space(byte.into()));
        }
        self.test_codes(bytes.iter().map(|&byte| byte.min(0x7f).into()))
    }

    #[inline]
    fn test_codes(self, mut codes: impl ExactSizeIterator<Item = u32> + Clone) -> bool {
        let is_capital = |code| unicode::is_upper(code) || unicode::is_title(code);
        match self {
            Self::Printable => codes.all(unicode::is_printable),
            _ if codes.len() == 0 => false,
            Self::Alpha => codes.all(unicode::is_alpha),
            Self::Alnum => codes.all(unicode::is_alnum),
            Self::Decimal => codes.all(unicode::is_decimal),
            Self::Digit => codes.all(unicode::is_digit),
            Self::Numeric => codes.all(unicode::is_numeric),
            Self::Space => codes.all(unicode::is_space),
            Self::Identifier => {
                codes.next().is_some_and(|first| first == u32::from(b'_') || unicode::is_xid_start(first))
                    && codes.all(unicode::is_xid_continue)
            }
            Self::Lower => !codes.clone().any(is_capital) && codes.any(unicode::is_lower),
            Self::Upper => {
                !codes.clone().any(|code| unicode::is_lower(code) || unicode::is_title(code))
                    && codes.any(unicode::is_upper)
            }
            Self::Title => {
                let mut in_word = false;
                let fits_its_place = |code| {
                    let misplaced = if in_word { is_capital(code) } else { unicode::is_lower(code) };
                    in_word = unicode::is_cased(code);
                    !misplaced
                };
                codes.clone().all(fits_its_place) && codes.any(unicode::is_cased)
            }
        }
    }
}
