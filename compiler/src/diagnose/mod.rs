//! Decides whether source is valid, and if not finds the message and place that CPython gives.
//!
//! Ruff's parser builds every tree, but it recovers from errors and words them in its own way. So whatever it
//! refuses or might be wrong about is matched against `python.grammar`. If that fails, a second pass also tries the
//! rules for known mistakes. Tokens are read only when needed, since many errors are placed at the last one read.

mod checks;
mod grammar;
mod matching;
mod report;

use crate::token::{Fault, Kind, Token, Tokenizer};
use crate::{ErrorKind, Mode, Options, Place, SyntaxError};
use grammar::{GRAMMAR, Spot, Terminal};
use matching::{Node, Remembered};
use pyvm_opcodes::CodeFlags;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What valid source holds that Ruff's parser does not know of.
#[derive(Default)]
pub struct Findings {
    /// Where `<>` stands for `!=`.
    pub diamonds: Vec<usize>,
    pub type_comments: Vec<Range<usize>>,
    /// The tag of each `# type: ignore`.
    pub type_ignores: Vec<Range<usize>>,
    /// The types in the signature of a function.
    pub types: Vec<Range<usize>>,
}

struct Lexeme {
    terminal: Terminal,
    token: Token,
    is_in_brackets: bool,
    /// Whether the innermost interpolated string around it is a t-string.
    is_in_template: bool,
}

struct Recognizer<'a> {
    text: &'a str,
    mode: Mode,
    options: &'a Options,
    tokenizer: Tokenizer,
    lexemes: Vec<Lexeme>,
    /// For each interpolated string that is open, whether it is a t-string.
    open_strings: Vec<bool>,
    /// Whether the input's end has been given as the end of a line.
    has_ended_line: bool,
    has_tokenizer_failed: bool,
    is_barry: bool,
    last_statement: (i32, i32),
    findings: Findings,
    /// The index of the next lexeme.
    at: usize,
    is_second_pass: bool,
    nodes: Vec<Node>,
    /// The expressions matched so far that are not yet part of another.
    stack: Vec<usize>,
    remembered: FxHashMap<(usize, usize), Remembered>,
    depth: usize,
    /// How many more rules may be tried. It keeps the search for a better message linear.
    budget: usize,
}

/// Checks text whose lines end in `\n`.
pub fn check(text: &str, mode: Mode, options: &Options) -> Result<Findings, SyntaxError> {
    let mut tokenizer = Tokenizer::default();
    tokenizer.type_comments = options.type_comments;
    let mut recognizer = Recognizer {
        text,
        mode,
        options,
        tokenizer,
        lexemes: Vec::new(),
        open_strings: Vec::new(),
        has_ended_line: true,
        has_tokenizer_failed: false,
        is_barry: options.futures.contains(CodeFlags::FUTURE_BARRY_AS_BDFL),
        last_statement: (0, 0),
        findings: Findings::default(),
        at: 0,
        is_second_pass: false,
        nodes: Vec::new(),
        stack: Vec::new(),
        remembered: FxHashMap::default(),
        depth: 0,
        budget: usize::MAX,
    };
    match recognizer.run() {
        Ok(()) => Ok(recognizer.findings),
        Err(mut error) => {
            error.last_statement = Some(recognizer.last_statement);
            error.warnings = recognizer.tokenizer.warnings;
            Err(error)
        }
    }
}

impl Recognizer<'_> {
    fn run(&mut self) -> Result<(), SyntaxError> {
        let goal = GRAMMAR.rule_numbers[match self.mode {
            Mode::Exec => "file",
            Mode::Eval => "eval",
            Mode::Single => "interactive",
            Mode::FunctionType => "function_type",
        }];
        let outcome = self.rule(goal);
        if outcome == Ok(true) {
            return self.finish();
        }
        if self.options.allow_incomplete_input && self.tokenizer.ran_out {
            let mut error = self.error_at_token(Spot::Last, "incomplete input");
            if let Err(string) = outcome
                && string.message.starts_with("unterminated")
            {
                error.place = Place { end_offset: -1, ..string.place };
                error.text = Some(self.text.split_inclusive('\n').skip(string.place.line as usize - 1).collect());
            }
            return Err(error.of_kind(ErrorKind::Incomplete));
        }
        let last = self.lexemes.len().saturating_sub(1);
        let known_mistake = outcome.and_then(|_| {
            (self.at, self.is_second_pass, self.budget) = (0, true, 100_000 + 500 * self.text.len());
            self.remembered.clear();
            self.rule(goal)
        });
        let error = match known_mistake {
            Err(error) if self.has_tokenizer_failed || self.tokenizer.ran_out || error.kind == ErrorKind::TooDeep => {
                return Err(error);
            }
            Err(error) => error,
            Ok(_) => match self.lexemes[last].token.kind {
                Kind::Indent => return Err(self.error_at_token(Spot::Last, "unexpected indent")),
                Kind::Dedent => return Err(self.error_at_token(Spot::Last, "unexpected unindent")),
                _ => self.error_over(last, last, "invalid syntax"),
            },
        };
        Err(self.later_fault().unwrap_or(error))
    }

    fn finish(&mut self) -> Result<(), SyntaxError> {
        if self.mode == Mode::FunctionType {
            let extent = |node: &Node| self.extent(node.first).start..self.extent(node.last).end;
            self.findings.types = self.stack.iter().map(|&node| extent(&self.nodes[node])).collect();
        }
        let rest = self.text.get(self.tokenizer.cursor()..).unwrap_or_default();
        let is_blank = |line: &str| matches!(line.trim_ascii_start().chars().next(), None | Some('#'));
        if self.mode == Mode::Single && !rest.lines().all(is_blank) {
            return Err(self.error_at_token(Spot::Last, "multiple statements found while compiling a single statement"));
        }
        Ok(())
    }

    fn next_token(&mut self) -> Result<Token, Fault> {
        let (text, mode) = (self.text, self.mode);
        self.tokenizer.next_token(&mut |read: &mut String| {
            let line = text.get(read.len()..).and_then(|rest| rest.split_inclusive('\n').next());
            read.extend(line);
            if mode == Mode::Exec && line.is_some_and(|line| !line.ends_with('\n')) {
                read.push('\n');
            }
        })
    }

    /// A faulty token or an open bracket further on, which is the likelier cause of an error.
    fn later_fault(&mut self) -> Option<SyntaxError> {
        let line = self.lexemes.last()?.token.first_line.number;
        let fault = loop {
            match self.next_token() {
                Ok(token) if token.kind == Kind::End => return None,
                Ok(_) => {}
                Err(fault) => break fault,
            }
        };
        match fault {
            _ if self.tokenizer.is_in_string() => None,
            Fault::Worded(error) => Some(error),
            _ => self.unclosed_bracket().filter(|error| line > error.place.line as usize),
        }
    }

    /// The next lexeme, which is read if it has not been.
    #[inline]
    fn peek(&mut self) -> Result<&Lexeme, SyntaxError> {
        if self.at == self.lexemes.len() {
            self.read_lexeme()?;
        }
        Ok(&self.lexemes[self.at])
    }

    fn read_lexeme(&mut self) -> Result<(), SyntaxError> {
        let mut token = loop {
            let token = self.next_token().map_err(|fault| self.describe(fault))?;
            match token.kind {
                Kind::TypeIgnore => self.findings.type_ignores.extend(token.range),
                _ => break token,
            }
        };
        // Interactive input needs no line ending, and its blocks need no end.
        let ends_line = self.mode == Mode::Single && token.kind == Kind::End && !self.has_ended_line;
        self.has_ended_line = ends_line;
        if ends_line {
            token.kind = Kind::Newline;
            if !self.options.leave_blocks_open {
                self.tokenizer.imply_dedents();
            }
        }
        let kind = match token.kind {
            Kind::End => "END",
            Kind::Name => "NAME",
            Kind::Number => "NUMBER",
            Kind::String => "STRING",
            Kind::Newline => "NEWLINE",
            Kind::Indent => "INDENT",
            Kind::Dedent => "DEDENT",
            Kind::StringStart(is_template) => {
                self.open_strings.push(is_template);
                "STRING_START"
            }
            Kind::StringMiddle(_) => "STRING_MIDDLE",
            Kind::StringEnd(_) => {
                self.open_strings.pop();
                "STRING_END"
            }
            Kind::TypeComment => {
                self.findings.type_comments.extend(token.range.clone());
                "TYPE_COMMENT"
            }
            _ => "OTHER",
        };
        let spelling = token.range.clone().filter(|_| matches!(token.kind, Kind::Name | Kind::Operator));
        let terminal = spelling.and_then(|range| GRAMMAR.terminals.get(&self.tokenizer.text()[range]).copied());
        self.lexemes.push(Lexeme {
            terminal: terminal.unwrap_or_else(|| grammar::kind(kind)),
            token,
            is_in_brackets: !self.tokenizer.brackets.is_empty(),
            is_in_template: self.open_strings.last() == Some(&true),
        });
        Ok(())
    }

    fn extent(&self, lexeme: usize) -> Range<usize> {
        self.lexemes[lexeme].token.range.clone().unwrap_or_default()
    }

    fn spelling(&self, lexeme: usize) -> &str {
        &self.tokenizer.text()[self.extent(lexeme)]
    }
}
