//! The three widths in which characters are stored.

use crate::Text;

/// One stored character: `u8`, `u16` or `u32`.
pub trait Unit: Copy + Ord + Into<u32> + Default + 'static {
    /// The largest code point that fits.
    const MAX_CHAR: u32;

    /// Keeps the low bits of `code`, which the caller knows to fit.
    fn truncate(code: u32) -> Self;

    fn text(units: &[Self]) -> Text<'_>;

    /// The units of `text`, if it has this width.
    fn units_of(text: Text<'_>) -> Option<&[Self]>;

    #[inline]
    fn code(self) -> u32 {
        self.into()
    }

    #[inline]
    fn narrow(code: u32) -> Option<Self> {
        (code <= Self::MAX_CHAR).then(|| Self::truncate(code))
    }
}

macro_rules! impl_unit {
    ($unit:ty, $variant:ident, $max:expr) => {
        impl Unit for $unit {
            const MAX_CHAR: u32 = $max;

            #[inline]
            fn truncate(code: u32) -> Self {
                code as $unit
            }

            #[inline]
            fn text(units: &[Self]) -> Text<'_> {
                Text::$variant(units)
            }

            #[inline]
            fn units_of(text: Text<'_>) -> Option<&[Self]> {
                match text {
                    Text::$variant(units) => Some(units),
                    _ => None,
                }
            }
        }
    };
}

impl_unit!(u8, Latin1, 0xff);
impl_unit!(u16, Ucs2, 0xffff);
impl_unit!(u32, Ucs4, 0x10_ffff);
