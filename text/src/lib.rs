//! Python's text and number algorithms, free of any VM.
//!
//! A string is a slice of [`Unit`]s, one for each character, and [`Text`] is a view of any width.
//! Algorithms that `str` shares with `bytes` take the bytes as [`Text::Latin1`].

#![forbid(unsafe_code)]

mod buffer;
pub mod case;
pub mod codec;
mod error;
pub mod format;
pub mod number;
pub mod quote;
pub mod search;
pub mod split;
mod transcode;
pub mod unicode;
mod unit;
mod view;

pub use buffer::TextBuf;
pub use error::Error;
pub use unit::Unit;
pub use view::{Chars, Text};
