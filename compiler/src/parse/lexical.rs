//! CPython's wording for faulty tokens.

use crate::constant::literal;
use crate::source::Source;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{InterpolatedStringErrorType as FieldError, LexicalErrorType};
use ruff_text_size::{Ranged, TextLen, TextRange, TextSize};

pub fn describe(source: &Source, tokens: &[Token], error: &LexicalErrorType, range: TextRange) -> (String, TextRange) {
    let message = match error {
        LexicalErrorType::UnclosedStringError => return unterminated(source, "string", range.start(), range.end()),
        LexicalErrorType::FStringError(error) => return in_field(source, tokens, "f-string", error, range),
        LexicalErrorType::TStringError(error) => return in_field(source, tokens, "t-string", error, range),
        LexicalErrorType::UnicodeError
        | LexicalErrorType::MissingUnicodeLbrace
        | LexicalErrorType::MissingUnicodeRbrace => {
            return bad_escape(source, tokens, error, range);
        }
        LexicalErrorType::InvalidByteLiteral => "bytes can only contain ASCII literal characters".to_owned(),
        LexicalErrorType::LineContinuationError if !source.after(range.end()).is_empty() => {
            "unexpected character after line continuation character".to_owned()
        }
        LexicalErrorType::LineContinuationError | LexicalErrorType::Eof => "unexpected EOF while parsing".to_owned(),
        LexicalErrorType::UnrecognizedToken { tok } if !pyvm_text::unicode::is_printable(u32::from(*tok)) => {
            format!("invalid non-printable character U+{:04X}", u32::from(*tok))
        }
        LexicalErrorType::UnrecognizedToken { tok } if !tok.is_ascii() => {
            format!("invalid character '{tok}' (U+{:04X})", u32::from(*tok))
        }
        LexicalErrorType::OtherError(message) if &**message == "Invalid decimal integer literal" => {
            "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers"
                .to_owned()
        }
        LexicalErrorType::OtherError(_) => {
            bad_number(source, range.end()).unwrap_or_else(|| "invalid syntax".to_owned())
        }
        _ => "invalid syntax".to_owned(),
    };
    (message, range)
}

/// The message for a number that runs into the character at `offset`, if one does.
pub fn bad_number(source: &Source, offset: TextSize) -> Option<String> {
    let before = source.before(offset);
    let word = &before[before
        .trim_end_matches(|character: char| character.is_ascii_alphanumeric() || "_.".contains(character))
        .len()..];
    if !word.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    Some(match (literal::radix(word), source.after(offset).chars().next()) {
        ((2 | 8, kind), Some(digit @ '0'..='9')) => format!("invalid digit '{digit}' in {kind} literal"),
        ((10, _), _) if word.ends_with(['j', 'J']) => "invalid imaginary literal".to_owned(),
        ((_, kind), _) => format!("invalid {kind} literal"),
    })
}

fn unterminated(source: &Source, kind: &str, start: TextSize, found: TextSize) -> (String, TextRange) {
    let quoted = source.slice(TextRange::new(start.min(found), found)).trim_start_matches(char::is_alphabetic);
    let is_triple = quoted.starts_with("'''") || quoted.starts_with("\"\"\"");
    let text = source.text();
    let line = source.line(if is_triple { text.strip_suffix('\n').unwrap_or(text).text_len() } else { found });
    let has_escaped_quote =
        !is_triple && kind == "string" && quoted.get(..1).is_some_and(|quote| quoted[1..].contains(quote));
    let hint = if has_escaped_quote { "; perhaps you escaped the end quote?" } else { "" };
    let triple = if is_triple { "triple-quoted " } else { "" };
    (format!("unterminated {triple}{kind} literal (detected at line {line}){hint}"), TextRange::empty(start))
}

pub fn in_field(
    source: &Source,
    tokens: &[Token],
    kind: &str,
    error: &FieldError,
    range: TextRange,
) -> (String, TextRange) {
    let problem = match error {
        FieldError::UnterminatedString | FieldError::UnterminatedTripleQuotedString => {
            let mut openers =
                tokens.iter().filter(|token| matches!(token.kind(), TokenKind::FStringStart | TokenKind::TStringStart));
            let start = openers.rfind(|token| token.start() <= range.start()).map_or(range.start(), Ranged::start);
            return unterminated(source, kind, start, range.end());
        }
        FieldError::UnclosedLbrace => "expecting '}'".to_owned(),
        FieldError::SingleRbrace => "single '}' is not allowed".to_owned(),
        FieldError::InvalidConversionFlag if source.slice(range).starts_with(char::is_alphabetic) => {
            format!("invalid conversion character '{}': expected 's', 'r', or 'a'", source.slice(range))
        }
        FieldError::NewlineInFormatSpec => {
            format!("newlines are not allowed in format specifiers for single quoted {kind}s")
        }
        _ => error.to_string(),
    };
    (format!("{kind}: {problem}"), range)
}

fn bad_escape(source: &Source, tokens: &[Token], error: &LexicalErrorType, range: TextRange) -> (String, TextRange) {
    let literal = tokens.iter().rfind(|token| token.start() < range.start()).map_or(range, Ranged::range);
    let spelling = source.slice(literal);
    let unprefixed = spelling.trim_start_matches(char::is_alphabetic);
    let opener = if unprefixed.starts_with(['\'', '"']) {
        spelling.len() - unprefixed.trim_start_matches(['\'', '"']).len()
    } else {
        0
    };
    let body = source.before(range.start()).get(literal.start().to_usize() + opener..).unwrap_or_default();
    let (start, mut end) = (body.rfind('\\').unwrap_or(0), body.len().saturating_sub(1));
    if spelling[..opener].contains(['b', 'B']) {
        return (format!("(value error) invalid \\x escape at position {start}"), literal);
    }
    let problem = match body.as_bytes()[start..] {
        [_, b'x', ..] => "truncated \\xXX escape",
        [_, b'u', ..] => "truncated \\uXXXX escape",
        [_, b'U', ..] if body.len() - start < 10 => "truncated \\UXXXXXXXX escape",
        [_, b'U', ..] => "illegal Unicode character",
        _ if *error == LexicalErrorType::UnicodeError => {
            end += range.len().to_usize() + 1;
            "unknown Unicode character name"
        }
        _ => "malformed \\N character escape",
    };
    (format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {start}-{end}: {problem}"), literal)
}

/// The message for a string prefix whose letters do not go together.
pub fn bad_prefix(prefix: &str) -> Option<String> {
    const CLASHES: [[char; 2]; 7] =
        [['u', 'b'], ['u', 'r'], ['u', 'f'], ['u', 't'], ['b', 'f'], ['b', 't'], ['f', 't']];
    let prefix = prefix.to_ascii_lowercase();
    let is_prefix = prefix.chars().all(|letter| "bfrtu".contains(letter) && prefix.matches(letter).count() == 1);
    let [one, other] =
        CLASHES.into_iter().find(|pair| is_prefix && pair.iter().all(|&letter| prefix.contains(letter)))?;
    Some(format!("'{one}' and '{other}' prefixes are incompatible"))
}
