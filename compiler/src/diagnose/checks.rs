//! The tests that the grammar names with a percent sign.

use super::Recognizer;
use super::grammar::Spot;
use super::matching::Attempt;
use crate::constant::literal;
use crate::token::Kind;
use crate::{SyntaxError, with_stack};
use pyvm_text::TextBuf;
use pyvm_text::codec::{self, Stop};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Assignment,
    Deletion,
    Loop,
}

/// A literal's prefix in lower case, and the length of that with the opening quotes.
fn opening(literal: &str) -> (String, usize) {
    let quoted = literal.trim_start_matches(char::is_alphabetic);
    let prefix = &literal[..literal.len() - quoted.len()];
    let is_triple = quoted.starts_with("'''") || quoted.starts_with("\"\"\"");
    (prefix.to_ascii_lowercase(), prefix.len() + if is_triple { 3 } else { 1 })
}

/// What is wrong with the escape sequences in the text of a string.
fn bad_escape(text: &str, is_bytes: bool) -> Option<String> {
    if is_bytes {
        let mut escapes = text.match_indices('\\').map(|(index, _)| index);
        while let Some(index) = escapes.next() {
            match &text.as_bytes()[index + 1..] {
                [b'\\', ..] => _ = escapes.next(),
                [b'x', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {}
                [b'x', ..] => return Some(format!("(value error) invalid \\x escape at position {index}")),
                _ => {}
            }
        }
        return None;
    }
    // Positions count each character beyond ASCII as the ten bytes of an escape.
    let ascii: String = text.chars().map(|it| if it.is_ascii() { it.into() } else { "?".repeat(10) }).collect();
    let mut lookup = |name: &[u8]| unicode_names2::character(str::from_utf8(name).ok()?).map(u32::from);
    let (mut problem, mut decoded) = (None, TextBuf::new());
    let mut note = |fault: codec::Fault, _: &mut TextBuf| Err(Stop::Unhandled(*problem.insert(fault)));
    _ = codec::decode_unicode_escape((ascii + "'").as_bytes(), true, &mut lookup, &mut note, &mut decoded);
    let length = text.chars().map(|it| if it.is_ascii() { 1 } else { 10 }).sum();
    problem.map(|codec::Fault { start, end, reason }| {
        let end = end.min(length) - 1;
        format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {start}-{end}: {reason}")
    })
}

impl Recognizer<'_> {
    pub(super) fn check(&mut self, name: &str, attempt: &mut Attempt) -> Result<bool, SyntaxError> {
        let ([a, b], previous) = (attempt.bound, self.at.saturating_sub(1));
        Ok(match name {
            "always" => true,
            "digits" if self.spelling(previous).contains('_') => {
                self.require_version(6, "Underscores in numeric literals are").map(|()| true)?
            }
            "digits" => true,
            "note_statement" => {
                let line = self.lexemes[attempt.start].token.first_line;
                let place = (line.number as i32, (self.extent(attempt.start).start - line.start) as i32);
                self.last_statement = self.last_statement.max(place);
                true
            }
            // No rule goes back over a whole statement at the top level.
            "forget" => {
                self.wrap("", attempt);
                if self.depth <= 2 {
                    self.remembered.clear();
                    self.nodes.clear();
                }
                true
            }
            "bad_target" => self.bind_bad_target(attempt, Use::Assignment),
            "bad_deletion" => self.bind_bad_target(attempt, Use::Deletion),
            "bad_loop_target" => self.bind_bad_target(attempt, Use::Loop),
            "tuple" => b.node.is_some_and(|node| self.nodes[node].kind == "tuple"),
            "imaginary" => self.spelling(previous).ends_with(['j', 'J']),
            "old_statement" => a.first == a.last && matches!(self.spelling(a.first), "print" | "exec"),
            "missing_comma" => self.lexemes[previous].is_in_brackets,
            "unpacks_keywords" => {
                let mut arguments = self.stack[attempt.base..].iter().map(|&node| &self.nodes[node]);
                arguments.any(|node| node.kind == "mapping" && node.last <= a.last)
            }
            "future" => {
                self.is_barry |= (a.first..=a.last).any(|lexeme| self.spelling(lexeme) == "barry_as_FLUFL");
                true
            }
            "barry" => self.is_barry,
            "diamond" => {
                let (less, greater) = (self.extent(a.first), self.extent(b.first));
                self.findings.diamonds.extend((less.end == greater.start).then_some(less.start));
                less.end == greater.start
            }
            "template" => self.lexemes[previous].is_in_template,
            "conversion" => self.check_conversion(previous).map(|()| true)?,
            "escapes" => self.check_string(attempt.start, previous).map(|()| true)?,
            "joinable" => self.join_strings(attempt).map(|()| true)?,
            _ => unreachable!("the grammar names only these checks"),
        })
    }

    /// Narrows `a` to the part of it that cannot be a target, if there is one.
    fn bind_bad_target(&self, attempt: &mut Attempt, usage: Use) -> bool {
        let target = attempt.bound[0].node.and_then(|node| self.bad_target(node, usage));
        target.map(|node| attempt.bound[0] = self.bound_of(node)).is_some()
    }

    fn bad_target(&self, number: usize, usage: Use) -> Option<usize> {
        let node = &self.nodes[number];
        let among =
            |children: &[usize]| children.iter().find_map(|&child| with_stack(|| self.bad_target(child, usage)));
        match node.kind {
            "name" | "attribute" | "subscript" => None,
            "list" | "tuple" => among(&node.children),
            "starred" if usage != Use::Deletion => among(&node.children),
            // `for f() in x` has been read as a comparison.
            "comparison" if usage == Use::Loop => {
                let left = node.children.get(..1)?;
                let mut following = (self.nodes[left[0]].last + 1..node.last).map(|lexeme| self.spelling(lexeme));
                among(left).filter(|_| following.find(|&spelling| spelling != ")") == Some("in"))
            }
            _ => Some(number),
        }
    }

    fn check_conversion(&self, letter: usize) -> Result<(), SyntaxError> {
        let noun = if self.lexemes[letter].is_in_template { "t-string" } else { "f-string" };
        if self.extent(letter - 1).end != self.extent(letter).start {
            let message = format!("{noun}: conversion type must come right after the exclamation mark");
            return Err(self.error_over(letter - 1, letter, &message));
        }
        match self.spelling(letter) {
            "s" | "r" | "a" => Ok(()),
            other => {
                let message = format!("{noun}: invalid conversion character '{other}': expected 's', 'r', or 'a'");
                Err(self.error_over(letter, letter, &message))
            }
        }
    }

    /// Checks the string that ends with the lexeme `last`. If it has several, `first` is its start.
    fn check_string(&mut self, first: usize, last: usize) -> Result<(), SyntaxError> {
        if self.lexemes[last].token.kind == Kind::String {
            let (range, (prefix, length)) = (self.extent(last), opening(self.spelling(last)));
            if prefix.contains('b') && !self.spelling(last).is_ascii() {
                return Err(self.error_over(last, last, "bytes can only contain ASCII literal characters"));
            }
            return self.check_text(range.start + length..range.end - (length - prefix.len()), &prefix, last);
        }
        let (prefix, mut depth) = (opening(self.spelling(first)).0, 0);
        for lexeme in first + 1..last {
            match self.lexemes[lexeme].token.kind {
                Kind::StringStart(_) => depth += 1,
                Kind::StringEnd(_) => depth -= 1,
                Kind::StringMiddle(_) if depth == 0 => self.check_text(self.extent(lexeme), &prefix, last)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn check_text(&mut self, range: Range<usize>, prefix: &str, blamed: usize) -> Result<(), SyntaxError> {
        let text = &self.tokenizer.text()[range.clone()];
        if prefix.contains('r') || !text.contains('\\') {
            return Ok(());
        }
        if let Some(message) = bad_escape(text, prefix.contains('b')) {
            return Err(self.error_over(blamed, blamed, &message));
        }
        let warning = literal::doubtful_escape(self.tokenizer.text(), range, prefix.contains('b'));
        let warnings = &mut self.tokenizer.warnings;
        warnings.extend(warning.filter(|warning| !self.is_second_pass && !warnings.contains(warning)));
        Ok(())
    }

    /// Makes one expression of adjacent strings, unless only some of them are bytes.
    fn join_strings(&mut self, attempt: &Attempt) -> Result<(), SyntaxError> {
        let (mut depth, mut has_bytes, mut has_text, mut kind) = (0, false, false, "literal");
        for lexeme in attempt.start..self.at {
            match self.lexemes[lexeme].token.kind {
                Kind::StringStart(_) => (depth, has_text, kind) = (depth + 1, true, "f-string expression"),
                Kind::StringEnd(_) => depth -= 1,
                Kind::String if depth == 0 && opening(self.spelling(lexeme)).0.contains('b') => has_bytes = true,
                _ => has_text = true,
            }
        }
        if has_bytes && has_text {
            return Err(self.error_at_token(Spot::Last, "cannot mix bytes and nonbytes literals"));
        }
        self.wrap(kind, attempt);
        Ok(())
    }
}
