//! What the compiler says about faulty source.

use pyvm_opcodes::Position;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// Which exception an error becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
    /// More lines could make the source valid.
    Incomplete,
    /// The source nests too deeply: a `RecursionError`.
    TooDeep,
    /// A `ValueError`, for a syntax tree that no source could have.
    BadTree,
    /// A `TypeError`, for the same.
    BadNode,
}

/// The numbers of a `SyntaxError`, which count from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub line: i32,
    pub offset: i32,
    pub end_line: i32,
    pub end_offset: i32,
}

impl From<Position> for Place {
    fn from(Position { line, end_line, column, end_column }: Position) -> Place {
        let offset = |column: u32| (column as i32).saturating_add(1);
        Place { line: line as i32, offset: offset(column), end_line: end_line as i32, end_offset: offset(end_column) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub place: Place,
    /// The line at fault, if the error was found while parsing.
    pub text: Option<String>,
    /// The line and column of the last compound statement that was parsed whole, or zeros, if parsing failed.
    pub last_statement: Option<(i32, i32)>,
    /// Those found before the error.
    pub warnings: Vec<Warning>,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>, place: Place, text: Option<String>) -> Self {
        let (kind, message) = (ErrorKind::Syntax, message.into());
        Self(Box::new(Details { kind, message, place, text, last_statement: None, warnings: Vec::new() }))
    }

    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }
}

impl Deref for SyntaxError {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for SyntaxError {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// A `SyntaxWarning`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    /// What is raised in its place where warnings are errors.
    pub error: SyntaxError,
}

impl From<SyntaxError> for Warning {
    fn from(error: SyntaxError) -> Warning {
        Warning { message: error.message.clone(), error }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (line {})", self.message, self.place.line)
    }
}

impl std::error::Error for SyntaxError {}
