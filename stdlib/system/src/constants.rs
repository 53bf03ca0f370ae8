//! Showing the C library's constants to programs.

/// Defines integer constants of `libc` in a module, under their own names.
macro_rules! constants {
    ($thread:expr, $module:expr; $($name:ident)+) => {
        let values = [$(libc::$name as i64),+];
        for (name, value) in stringify!($($name)+).split_ascii_whitespace().zip(values) {
            $module.dict.define($thread, name, value);
        }
    };
}
pub(crate) use constants;
