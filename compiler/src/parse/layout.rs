//! Checks brackets and indentation as CPython's tokenizer does, which is stricter and more exact than the parser.

use crate::source::Source;
use crate::{ErrorKind, SyntaxError};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::{Ranged, TextRange, TextSize};

const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;

pub struct Layout {
    /// The first error, and where it is found.
    pub error: Option<(TextSize, SyntaxError)>,
    /// The innermost bracket that is open at the end.
    pub unclosed: Option<TextRange>,
    /// No less than the depth of the tree, if the source is valid.
    pub depth_bound: usize,
}

/// The width of an indentation with tabs every eight columns, and with tabs of one column.
#[derive(Clone, Copy, Default)]
struct Indent {
    wide: usize,
    narrow: usize,
}

type Problem = (ErrorKind, String);

pub fn check(source: &Source, tokens: &[Token]) -> Layout {
    let (mut brackets, mut indents) = (Vec::new(), Vec::new());
    let (mut starts_line, mut line_start, mut longest_line) = (true, 0, 0);
    for (index, token) in tokens.iter().enumerate() {
        let mut outcome = Ok(());
        match token.kind() {
            TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::Indent | TokenKind::Dedent => continue,
            TokenKind::Newline => {
                starts_line = brackets.is_empty();
                longest_line = longest_line.max(index - std::mem::replace(&mut line_start, index));
                continue;
            }
            _ if std::mem::take(&mut starts_line) => outcome = indent(source, token, &mut indents),
            _ => {}
        }
        match token.kind() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace if brackets.len() == MAX_BRACKETS => {
                outcome = Err((ErrorKind::Syntax, "too many nested parentheses".to_owned()));
            }
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => brackets.push(*token),
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                outcome = outcome.and(close(source, brackets.pop(), token))
            }
            _ => {}
        }
        if let Err((kind, message)) = outcome {
            let error = source.error(kind, TextRange::empty(token.start()), &message);
            return Layout { error: Some((token.start(), error)), unclosed: None, depth_bound: tokens.len() };
        }
    }
    let depth_bound = longest_line.max(tokens.len() - line_start) + 2 * MAX_INDENTS;
    Layout { error: None, unclosed: brackets.last().map(Ranged::range), depth_bound }
}

fn close(source: &Source, open: Option<Token>, close: &Token) -> Result<(), Problem> {
    use TokenKind::{Lbrace, Lpar, Lsqb, Rbrace, Rpar, Rsqb};
    if matches!(
        (open.map(|open| open.kind()), close.kind()),
        (Some(Lpar), Rpar) | (Some(Lsqb), Rsqb) | (Some(Lbrace), Rbrace)
    ) {
        return Ok(());
    }
    let closing = source.slice(close.range());
    let Some(open) = open else { return Err((ErrorKind::Syntax, format!("unmatched '{closing}'"))) };
    let (opening, line) = (source.slice(open.range()), source.line(open.start()));
    let place = if line == source.line(close.start()) { String::new() } else { format!(" on line {line}") };
    Err((
        ErrorKind::Syntax,
        format!("closing parenthesis '{closing}' does not match opening parenthesis '{opening}'{place}"),
    ))
}

/// Follows the indentation of the line that `first` starts.
fn indent(source: &Source, first: &Token, indents: &mut Vec<Indent>) -> Result<(), Problem> {
    let mut line_start = source.line_start(first.start());
    // A backslash ends the indentation, unless there was none before it.
    while let Some(before) = source.before(line_start).strip_suffix("\\\n")
        && let earlier = source.line_start(TextSize::of(before))
        && before[earlier.to_usize()..].trim_ascii().is_empty()
    {
        line_start = earlier;
    }
    let mut new = Indent::default();
    for byte in source.after(line_start).bytes() {
        new = match byte {
            b' ' => Indent { wide: new.wide + 1, narrow: new.narrow + 1 },
            b'\t' => Indent { wide: (new.wide / 8 + 1) * 8, narrow: new.narrow + 1 },
            b'\x0c' => Indent::default(),
            b'\\' | b'\n' if new.wide == 0 => new,
            _ => break,
        };
    }
    let innermost = |indents: &[Indent]| indents.last().copied().unwrap_or_default();
    let is_consistent = if new.wide > innermost(indents).wide {
        if indents.len() + 1 >= MAX_INDENTS {
            return Err((ErrorKind::Indentation, "too many levels of indentation".to_owned()));
        }
        let outer = innermost(indents);
        indents.push(new);
        new.narrow > outer.narrow
    } else {
        while new.wide < innermost(indents).wide {
            indents.pop();
        }
        if new.wide != innermost(indents).wide {
            return Err((ErrorKind::Indentation, "unindent does not match any outer indentation level".to_owned()));
        }
        new.narrow == innermost(indents).narrow
    };
    if is_consistent {
        Ok(())
    } else {
        Err((ErrorKind::Tab, "inconsistent use of tabs and spaces in indentation".to_owned()))
    }
}
