//! Case folding for IGNORECASE. `re._compiler` folds the pattern with these same functions, through `_sre`.

use pyvm_text::unicode::{simple_lower, simple_upper};

/// Which characters count as differing only in case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    None,
    Ascii,
    Locale,
    Unicode,
}

/// `_sre.ascii_tolower`.
pub fn ascii_lower(code: u32) -> u32 {
    u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into())
}

/// `_sre.ascii_iscased`.
pub fn ascii_is_cased(code: u32) -> bool {
    u8::try_from(code).is_ok_and(|byte| byte.is_ascii_alphabetic())
}

/// `_sre.unicode_tolower`.
pub fn unicode_lower(code: u32) -> u32 {
    simple_lower(code)
}

/// `_sre.unicode_iscased`.
pub fn unicode_is_cased(code: u32) -> bool {
    simple_lower(code) != code || simple_upper(code) != code
}
