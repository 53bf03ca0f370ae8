//! The matcher behind Python's `_sre` module.
//!
//! [`translate`], or else Python's `re._compiler`, turns a pattern into a list of integers. [`Program::new`] checks that list and lowers
//! it to instructions of our own, and a [`Matcher`] runs them over text of any width. Bytes are matched as
//! [`pyvm_text::Text::Latin1`].
//!
//! ```
//! use pyvm_sre::{Matcher, Mode, Program, Request};
//! use pyvm_text::Text;
//!
//! // (b+)
//! let program = Program::new(&[17, 0, 24, 6, 1, u32::MAX, 16, 98, 1, 17, 1, 1], 1).unwrap();
//! let mut matcher = Matcher::default();
//! let request = Request::new(Mode::Search, Text::Latin1(b"abbc"));
//! let captures = matcher.run(&program, request, &mut || false).unwrap().unwrap();
//! assert_eq!(captures.span(1), Some(1..3));
//! ```

#![forbid(unsafe_code)]

mod case;
mod category;
mod char_set;
mod class;
mod code;
mod engine;
mod guards;
mod instruction;
mod locale;
mod lower;
mod matcher;
mod prefilter;
mod program;
mod state;
mod translate;

pub use case::{ascii_is_cased, ascii_lower, unicode_is_cased, unicode_lower};
pub use code::{CODE_SIZE, InvalidProgram, MAGIC, MAX_GROUPS, MAX_REPEAT};
pub use locale::Locale;
pub use matcher::{Captures, MatchError, Matcher, Mode, Request};
pub use program::Program;
pub use translate::{Source, Translation, translate};
