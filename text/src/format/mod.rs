//! The three formatting languages: format specs, `str.format` templates and `%` directives.

mod cursor;
mod layout;
pub mod printf;
mod render;
mod spec;
pub mod template;

pub use layout::{Align, Locale, pad};
pub use render::Context;
pub use spec::Spec;
