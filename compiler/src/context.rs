//! What every phase of one compilation shares.
//!
//! A phase reports an error here and carries on, skipping the faulty part. Only the first error is kept.

use crate::source::Source;
use crate::{ErrorKind, Mode, Options, SyntaxError, Warning};
use bumpalo::Bump;
use ruff_text_size::{Ranged, TextRange};
use std::cell::{OnceCell, RefCell};

pub struct Context<'a> {
    pub source: &'a Source<'a>,
    /// Holds the names and constants that the tree does not.
    pub arena: &'a Bump,
    pub mode: Mode,
    pub options: &'a Options,
    error: OnceCell<SyntaxError>,
    warnings: RefCell<Vec<Warning>>,
}

impl<'a> Context<'a> {
    pub fn new(source: &'a Source<'a>, arena: &'a Bump, mode: Mode, options: &'a Options) -> Self {
        Self { source, arena, mode, options, error: OnceCell::new(), warnings: RefCell::default() }
    }

    pub fn error(&self, node: impl Ranged, message: impl AsRef<str>) {
        self.fail(ErrorKind::Syntax, node.range(), message.as_ref());
    }

    #[cold]
    pub fn fail(&self, kind: ErrorKind, range: TextRange, message: &str) {
        self.error.get_or_init(|| self.source.error(range, message).of_kind(kind));
    }

    #[cold]
    pub fn warn(&self, range: TextRange, message: String) {
        self.add_warning(self.source.error(range, &message).into());
    }

    pub fn add_warning(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn has_failed(&self) -> bool {
        self.error.get().is_some()
    }

    pub fn into_outcome(self) -> Result<Vec<Warning>, SyntaxError> {
        let Some(mut error) = self.error.into_inner() else { return Ok(self.warnings.into_inner()) };
        error.warnings = self.warnings.into_inner();
        Err(error)
    }
}
