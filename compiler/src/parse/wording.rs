//! Chooses which of the parser's errors to report, and words it as CPython does.

use super::layout::Layout;
use super::{lexical, target};
use crate::source::Source;
use crate::{ErrorKind, SyntaxError};
use ruff_python_ast::Mod;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType, Parsed, UnsupportedSyntaxErrorKind};
use ruff_text_size::{Ranged, TextRange, TextSize};

const INVALID: &str = "invalid syntax";

/// The parser's free-form messages, by how they start, and CPython's.
const REWORDED: &[(&str, &str)] = &[
    ("Positional patterns cannot", "positional patterns follow keyword patterns"),
    ("Cannot have both", "cannot have both 'except' and 'except*' on the same 'try'"),
    ("Expected `except` or `finally`", "expected 'except' or 'finally' block"),
    ("Multiple exception types", "multiple exception types must be parenthesized when using 'as'"),
    ("Expected one or more exception", "expected one or more exception types"),
    ("Only one '*'", "* argument may appear only once"),
    ("Keyword-only parameter separator", "* argument may appear only once"),
    ("Only one '**'", "arguments cannot follow var-keyword argument"),
    ("Position-only parameter separator", "at least one argument must precede /"),
    ("Only one '/'", "/ may appear only once"),
    ("'/' parameter must", "/ must be ahead of *"),
    ("Only single target (not list)", "only single target (not list) can be annotated"),
    ("Only single target (not tuple)", "only single target (not tuple) can be annotated"),
    ("Trailing comma not allowed", "trailing comma not allowed without surrounding parentheses"),
    ("Expected a parameter name", "expression cannot contain assignment, perhaps you meant \"==\"?"),
    ("Cannot mix t-string", "cannot mix t-string literals with string or bytes literals"),
    ("Bytes literal cannot be mixed", "cannot mix bytes and nonbytes literals"),
];

pub fn first_error(source: &Source, parsed: &Parsed<Mod>, layout: Layout) -> Option<SyntaxError> {
    let Some(first) = parsed.errors().iter().min_by_key(|error| error.location.start()) else {
        return layout.error.map(|(_, error)| error).or_else(|| unsupported(source, parsed));
    };
    let wording = Wording { source, parsed };
    let is_at_end = first.error == ParseErrorType::Lexical(LexicalErrorType::Eof);
    let start = if is_at_end { TextSize::of(source.text()) } else { first.location.start() };
    let error = wording.error(first);
    if error.message == "unexpected indent"
        && layout.error.as_ref().is_none_or(|(_, other)| other.position.line > error.position.line)
    {
        return Some(error);
    }
    // A faulty token or bracket anywhere is the likelier cause of whatever else went wrong.
    let bad_token = parsed.errors().iter().find(|error| {
        let ParseErrorType::Lexical(kind) = &error.error else { return false };
        !matches!(kind, LexicalErrorType::Eof | LexicalErrorType::IndentationError)
    });
    let bad_token = bad_token
        .map(|error| (error.location.start(), wording.error(error)))
        .filter(|(_, error)| error.message != INVALID);
    let bad_layout =
        layout.error.filter(|(_, other)| other.kind == ErrorKind::Syntax || other.position.line <= error.position.line);
    if let Some((_, error)) = bad_token.into_iter().chain(bad_layout).min_by_key(|(offset, _)| *offset) {
        return Some(error);
    }
    match layout.unclosed.filter(|bracket| bracket.start() <= start) {
        Some(bracket) if wording.ends_line(start) || source.line(bracket.start()) < source.line(start) => {
            let message = format!("'{}' was never closed", source.slice(bracket));
            Some(source.error(ErrorKind::Syntax, bracket, &message))
        }
        _ => Some(error),
    }
}

/// Syntax of other versions of Python.
fn unsupported(source: &Source, parsed: &Parsed<Mod>) -> Option<SyntaxError> {
    let error = parsed.unsupported_syntax_errors().first()?;
    let message = match error.kind {
        UnsupportedSyntaxErrorKind::UnpackingInComprehension(_) if source.slice(error.range).starts_with("**") => {
            "dict unpacking cannot be used in dict comprehension"
        }
        UnsupportedSyntaxErrorKind::UnpackingInComprehension(_) => "iterable unpacking cannot be used in comprehension",
        UnsupportedSyntaxErrorKind::ParenthesizedKeywordArgumentName => {
            "expression cannot contain assignment, perhaps you meant \"==\"?"
        }
        _ => INVALID,
    };
    Some(source.error(ErrorKind::Syntax, error.range, message))
}

struct Wording<'a> {
    source: &'a Source<'a>,
    parsed: &'a Parsed<Mod>,
}

fn is_significant(token: &&Token) -> bool {
    !matches!(token.kind(), TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::Indent | TokenKind::Dedent)
}

impl Wording<'_> {
    /// The significant tokens before an offset, nearest first.
    fn before(&self, offset: TextSize) -> impl Iterator<Item = &Token> {
        let tokens = self.parsed.tokens();
        tokens[..tokens.partition_point(|token| token.start() < offset)].iter().rev().filter(is_significant)
    }

    /// The significant tokens from an offset on.
    fn after(&self, offset: TextSize) -> impl Iterator<Item = &Token> {
        let tokens = self.parsed.tokens();
        tokens[tokens.partition_point(|token| token.start() < offset)..].iter().filter(is_significant)
    }

    fn kind_at(&self, offset: TextSize) -> TokenKind {
        self.after(offset).next().map_or(TokenKind::EndOfFile, Token::kind)
    }

    fn ends_line(&self, offset: TextSize) -> bool {
        self.source.after(offset).is_empty()
            || matches!(self.kind_at(offset), TokenKind::Newline | TokenKind::EndOfFile)
    }

    /// The first token of the logical line that leads up to an offset, not counting `async`.
    fn line_opener(&self, offset: TextSize) -> Option<&Token> {
        let line = self.before(offset).skip_while(|token| token.kind() == TokenKind::Newline);
        line.take_while(|token| token.kind() != TokenKind::Newline)
            .filter(|token| token.kind() != TokenKind::Async)
            .last()
    }

    fn error(&self, error: &ParseError) -> SyntaxError {
        let (source, tokens, range) = (self.source, self.parsed.tokens(), error.location);
        let (message, range) = match &error.error {
            ParseErrorType::UnexpectedIndentation => {
                return source.error(ErrorKind::Indentation, range, "unexpected indent");
            }
            ParseErrorType::OtherError(message) if message.starts_with("Expected an indented block") => {
                let next = self.after(range.start()).find(|token| token.kind() != TokenKind::Newline);
                let last = self.before(range.start()).next().map_or(range, Ranged::range);
                return source.error(
                    ErrorKind::Indentation,
                    next.map_or(last, Ranged::range),
                    &self.missing_block(range.start()),
                );
            }
            ParseErrorType::Lexical(LexicalErrorType::IndentationError) => {
                return source.error(ErrorKind::Indentation, range, &error.error.to_string());
            }
            ParseErrorType::Lexical(error) => lexical::describe(source, tokens, error, range),
            ParseErrorType::FStringError(error) => lexical::in_field(source, tokens, "f-string", error, range),
            ParseErrorType::TStringError(error) => lexical::in_field(source, tokens, "t-string", error, range),
            other => {
                match self.fixed_message(other, range).map(str::to_owned).or_else(|| self.bad_target(other, range)) {
                    Some(message) => (message, range),
                    None => self.guess(other, range).unwrap_or_else(|| (INVALID.to_owned(), range)),
                }
            }
        };
        source.error(ErrorKind::Syntax, range, &message)
    }

    fn missing_block(&self, offset: TextSize) -> String {
        let Some(opener) = self.line_opener(offset) else { return "expected an indented block".to_owned() };
        let clause = match self.source.slice(opener.range()) {
            "def" => "function definition".to_owned(),
            "class" => "class definition".to_owned(),
            "except" if self.kind_at(opener.end()) == TokenKind::Star => "'except*' statement".to_owned(),
            keyword => format!("'{keyword}' statement"),
        };
        format!("expected an indented block after {clause} on line {}", self.source.line(opener.start()))
    }

    fn fixed_message(&self, error: &ParseErrorType, range: TextRange) -> Option<&'static str> {
        use ParseErrorType::*;
        let previous = self.before(range.start()).next().map(Token::kind);
        Some(match error {
            OtherError(message) => REWORDED.iter().find(|(start, _)| message.starts_with(start))?.1,
            EmptyImportNames => "Expected one or more names after 'import'",
            EmptyTypeParams => "Type parameter list cannot be empty",
            UnparenthesizedGeneratorExpression => "Generator expression must be parenthesized",
            InvalidStarredExpressionUsage if previous == Some(TokenKind::Lpar) => "cannot use starred expression here",
            InvalidStarredExpressionUsage => "can't use starred expression here",
            InvalidMatchPatternTarget => "cannot use '_' as a target",
            ParamAfterVarKeywordParam => "arguments cannot follow var-keyword argument",
            NonDefaultParamAfterDefaultParam => "parameter without a default follows parameter with a default",
            VarParameterWithDefault
                if self.before(range.start()).take(2).any(|token| token.kind() == TokenKind::DoubleStar) =>
            {
                "var-keyword argument cannot have default value"
            }
            VarParameterWithDefault => "var-positional argument cannot have default value",
            InvalidAnnotatedAssignmentTarget => "illegal target for annotation",
            PositionalAfterKeywordArgument => "positional argument follows keyword argument",
            PositionalAfterKeywordUnpacking => "positional argument follows keyword argument unpacking",
            InvalidArgumentUnpackingOrder => "iterable argument unpacking follows keyword argument unpacking",
            IterableUnpackingInComprehension => "iterable unpacking cannot be used in comprehension",
            ExpectedKeywordParam => "named arguments must follow bare *",
            ExpectedRealNumber => "real number required in complex literal",
            ExpectedImaginaryNumber => "imaginary number required in complex literal",
            ExpectedToken { expected: TokenKind::Colon, found: TokenKind::Newline } => "expected ':'",
            ExpectedToken { expected: TokenKind::Colon, .. }
                if matches!(previous, Some(TokenKind::Try | TokenKind::Else | TokenKind::Finally)) =>
            {
                "expected ':'"
            }
            ExpectedToken { expected: TokenKind::Lpar, .. } => "expected '('",
            _ => return None,
        })
    }

    fn bad_target(&self, error: &ParseErrorType, range: TextRange) -> Option<String> {
        let expression = target::find(self.parsed.syntax(), range)?;
        let what = target::describe(expression);
        Some(match error {
            ParseErrorType::InvalidAssignmentTarget
                if what == "yield expression" && self.kind_at(range.end()) == TokenKind::Equal =>
            {
                "assignment to yield expression not possible".to_owned()
            }
            ParseErrorType::InvalidAssignmentTarget => {
                let rest = self.after(range.end());
                let equals = rest
                    .take_while(|token| token.kind() != TokenKind::Newline)
                    .filter(|token| token.kind() == TokenKind::Equal);
                let is_chained = equals.count() > 1
                    || self.before(range.start()).next().is_some_and(|token| token.kind() == TokenKind::Equal);
                let is_compared = self.kind_at(range.end()) == TokenKind::Equal
                    && !is_chained
                    && target::could_be_compared(expression);
                format!(
                    "cannot assign to {what}{}",
                    if is_compared { " here. Maybe you meant '==' instead of '='?" } else { "" }
                )
            }
            ParseErrorType::InvalidNamedAssignmentTarget => format!("cannot use assignment expressions with {what}"),
            ParseErrorType::InvalidAugmentedAssignmentTarget => {
                format!("'{what}' is an illegal expression for augmented assignment")
            }
            ParseErrorType::InvalidDeleteTarget => format!("cannot delete {what}"),
            _ => return None,
        })
    }

    /// The message for a replacement field that does not start with an expression.
    fn empty_field(&self, previous: &Token, found: TextRange) -> Option<String> {
        let mut depth = 0;
        let opener = self.before(previous.start()).find(|token| {
            depth += i32::from(token.kind() == TokenKind::Rbrace) - i32::from(token.kind() == TokenKind::Lbrace);
            depth <= 0 && token.kind() != TokenKind::Lbrace || depth < 0
        });
        let kind = match (opener?.kind(), previous.kind()) {
            (TokenKind::FStringStart | TokenKind::FStringMiddle, TokenKind::Lbrace) => "f-string",
            (TokenKind::TStringStart | TokenKind::TStringMiddle, TokenKind::Lbrace) => "t-string",
            _ => return None,
        };
        Some(match self.source.slice(found) {
            next @ ("!" | ":" | "=" | "}") => format!("{kind}: valid expression required before '{next}'"),
            _ => format!("{kind}: expecting a valid expression after '{{'"),
        })
    }

    /// Recognizes common slips from the tokens around an unexpected one.
    fn guess(&self, error: &ParseErrorType, range: TextRange) -> Option<(String, TextRange)> {
        use TokenKind::*;
        let previous = self.before(range.start()).next()?;
        let (word, found) = (self.source.slice(previous.range()), self.kind_at(range.start()));
        let both = previous.range().cover(range);
        let starts_value =
            matches!(found, Name | Int | Float | Complex | String | FStringStart | True | False | None | Lbrace);
        if matches!(previous.kind(), Int | Float | Complex)
            && previous.end() == range.start()
            && matches!(found, Name | Int)
        {
            return Some((lexical::bad_number(self.source, range.start())?, previous.range()));
        }
        if matches!(word, "print" | "exec") && starts_value {
            return Some((format!("Missing parentheses in call to '{word}'. Did you mean {word}(...)?"), both));
        }
        if previous.kind() == Name
            && previous.end() == range.start()
            && matches!(found, String | FStringStart | TStringStart)
        {
            return Some((lexical::bad_prefix(word)?, previous.range()));
        }
        if let Some(message) = self.empty_field(previous, range) {
            return Some((message, range));
        }
        let opener = self.line_opener(range.start()).map(Token::kind);
        let earlier = |count| self.before(range.start()).nth(count).map(Token::kind);
        let slip = match (previous.kind(), found) {
            (Name, From) if opener == Some(Import) => "Did you mean to use 'from ... import ...' instead?",
            (String, Name)
                if self
                    .after(range.end())
                    .take_while(|token| token.kind() != Newline)
                    .find(|token| token.kind() != Name)
                    .is_some_and(|token| token.kind() == String) =>
            {
                "invalid syntax. Is this intended to be part of the string?"
            }
            (Plus | Minus | Star | Slash | Percent | DoubleSlash | At | Tilde, Not) => {
                "'not' after an operator must be parenthesized"
            }
            (Else, Pass | Return | Raise | Break | Continue) if earlier(1) != Some(Newline) => {
                "expected expression after 'else', but statement is given"
            }
            (Equal, Comma | Rpar) if opener == Some(Def) => "expected default value expression",
            (Equal, Comma | Rpar) if matches!(earlier(2), Some(Lpar | Comma)) => "expected argument value expression",
            (Lpar | Comma, Lpar) if opener == Some(Def) => "Function parameters cannot be parenthesized",
            _ => "",
        };
        if !slip.is_empty() {
            return Some((slip.to_owned(), range));
        }
        let ParseErrorType::ExpectedToken { expected, .. } = error else { return Option::None };
        let (message, range) = match (expected, found) {
            (Colon, Equal) if matches!(opener, Some(If | Elif | While)) && previous.kind() == Name => {
                ("invalid syntax. Maybe you meant '==' or ':=' instead of '='?", both)
            }
            (Comma | Rpar | Rsqb, Equal) if previous.kind() == Name && opener != Some(Def) => {
                ("invalid syntax. Maybe you meant '==' or ':=' instead of '='?", both)
            }
            (Else, _) if found != Colon => ("expected 'else' after 'if' expression", previous.range()),
            (Colon, Comma | Rbrace) if !matches!(opener, Some(If | Elif | While | For | With | Def | Class)) => {
                ("':' expected after dictionary key", previous.range())
            }
            (Comma | Rpar | Rsqb | Rbrace, _) if starts_value && !matches!(opener, Some(Def | Import | From)) => {
                ("invalid syntax. Perhaps you forgot a comma?", both)
            }
            _ => return Option::None,
        };
        Some((message.to_owned(), range))
    }
}
