//! Padding, and the placing of signs, prefixes and separators around digits.

use std::collections::TryReserveError;

use super::Spec;
use crate::{Text, TextBuf, Unit};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Align {
    Left,
    Right,
    Center,
    AfterSign,
}

impl Align {
    pub(super) fn from_code(code: u32) -> Option<Self> {
        match u8::narrow(code)? {
            b'<' => Some(Self::Left),
            b'>' => Some(Self::Right),
            b'^' => Some(Self::Center),
            b'=' => Some(Self::AfterSign),
            _ => None,
        }
    }

    /// How much of the padding comes before the content.
    fn leading(self, padding: usize) -> usize {
        match self {
            Self::Left => 0,
            Self::Center => padding / 2,
            Self::Right | Self::AfterSign => padding,
        }
    }
}

/// Appends `text`, filled out to `width`. Centering puts an odd fill character on the right.
pub fn pad(text: Text<'_>, width: usize, fill: u32, align: Align, out: &mut TextBuf) -> Result<(), TryReserveError> {
    let padding = width.saturating_sub(text.len());
    if padding == 0 {
        return out.try_push_text(text);
    }
    out.try_reserve(text.len() + padding)?;
    out.try_push_repeated(fill, align.leading(padding))?;
    out.try_push_text(text)?;
    out.try_push_repeated(fill, padding - align.leading(padding))
}

/// How numbers are punctuated, as C's `localeconv` describes it.
#[derive(Clone, Copy)]
pub struct Locale<'a> {
    pub decimal_point: Text<'a>,
    pub separator: Text<'a>,
    /// Group sizes from the right, without C's final zero. The last repeats; 127 or more ends grouping.
    pub grouping: &'a [u8],
}

impl Locale<'_> {
    pub const C: Locale<'static> = Locale { decimal_point: Text::Latin1(b"."), separator: Text::EMPTY, grouping: &[] };

    fn group_size(&self, index: usize) -> usize {
        match self.grouping.get(index).or(self.grouping.last()) {
            Some(&size @ 1..127) => size.into(),
            _ => usize::MAX,
        }
    }

    /// Plans groups for `digits`, with enough leading zeros to fill `min_width`.
    fn plan(&self, mut digits: usize, mut min_width: usize) -> Groups {
        let mut groups = Groups { leading: 0, full: 0, digits: 0 };
        loop {
            let (size, needed) = (self.group_size(groups.full), digits.max(min_width).max(1));
            if needed <= size {
                return Groups { leading: needed, digits: groups.digits + needed, ..groups };
            }
            groups.full += 1;
            groups.digits += size;
            digits = digits.saturating_sub(size);
            min_width = min_width.saturating_sub(size + self.separator.len());
        }
    }
}

/// A leading group of so many digits, then so many full groups, with so many digits in all.
struct Groups {
    leading: usize,
    full: usize,
    digits: usize,
}

/// The pieces of a number, in order.
#[derive(Default)]
pub(super) struct Number<'a> {
    pub negative: bool,
    pub prefix: &'a [u8],
    pub whole: &'a [u8],
    /// The digits after the point, if there is a point.
    pub fraction: Option<&'a [u8]>,
    pub suffix: &'a [u8],
}

impl<'a> Number<'a> {
    pub fn from_float(negative: bool, spelling: &'a [u8]) -> Self {
        let split_digits =
            |bytes: &'a [u8]| bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let (whole, rest) = split_digits(spelling);
        let (fraction, suffix) = rest.strip_prefix(b".").map(split_digits).unzip();
        Self { negative, prefix: b"", whole, fraction, suffix: suffix.unwrap_or(rest) }
    }

    pub fn write(&self, spec: &Spec, locale: &Locale<'_>, out: &mut TextBuf) -> Result<(), TryReserveError> {
        let locale = match &spec.grouping {
            Some(separator) => &Locale {
                separator: Text::Latin1(std::slice::from_ref(separator)),
                grouping: if matches!(spec.kind_or(0), b'b' | b'o' | b'x' | b'X') { &[4] } else { &[3] },
                ..Locale::C
            },
            None if spec.uses_locale() => locale,
            None => &Locale::C,
        };
        let sign = if self.negative { Some(b'-') } else { spec.sign.filter(|&sign| sign != b'-') };
        let fraction_len = self.fraction.map_or(0, |digits| {
            let separators = spec.fraction_grouping.map_or(0, |_| digits.len().saturating_sub(1) / 3);
            locale.decimal_point.len() + digits.len() + separators
        });
        let fixed_len = usize::from(sign.is_some()) + self.prefix.len() + fraction_len + self.suffix.len();
        // This refuses an absurd width before any time is spent on planning its groups.
        out.try_reserve(spec.width.max(fixed_len + self.whole.len()))?;

        let (fill, align) = (spec.fill(), spec.number_align());
        let groups = (!locale.grouping.is_empty() && !self.whole.is_empty()).then(|| {
            let pads_with_digits = fill == b'0'.code() && align == Align::AfterSign;
            locale.plan(self.whole.len(), if pads_with_digits { spec.width.saturating_sub(fixed_len) } else { 0 })
        });
        let whole_len =
            groups.as_ref().map_or(self.whole.len(), |groups| groups.digits + groups.full * locale.separator.len());
        let padding = spec.width.saturating_sub(fixed_len + whole_len);
        let inner_padding = if align == Align::AfterSign { padding } else { 0 };
        let punctuation_bound = locale.separator.max_char_bound().max(locale.decimal_point.max_char_bound());
        out.try_reserve_for(fixed_len + whole_len + padding, punctuation_bound)?;

        out.try_push_repeated(fill, align.leading(padding) - inner_padding)?;
        if let Some(sign) = sign {
            out.push(sign.code());
        }
        out.push_ascii(self.prefix);
        out.try_push_repeated(fill, inner_padding)?;
        match groups {
            Some(groups) => self.write_groups(&groups, locale, out),
            None => out.push_ascii(self.whole),
        }
        self.write_fraction(spec.fraction_grouping, locale, out);
        out.push_ascii(self.suffix);
        out.try_push_repeated(fill, padding - align.leading(padding))
    }

    fn write_groups(&self, groups: &Groups, locale: &Locale<'_>, out: &mut TextBuf) {
        let mut digits = std::iter::repeat_n(&b'0', groups.digits - self.whole.len()).chain(self.whole);
        digits.by_ref().take(groups.leading).for_each(|digit| out.push(digit.code()));
        for index in (0..groups.full).rev() {
            out.push_text(locale.separator);
            digits.by_ref().take(locale.group_size(index)).for_each(|digit| out.push(digit.code()));
        }
    }

    fn write_fraction(&self, separator: Option<u8>, locale: &Locale<'_>, out: &mut TextBuf) {
        let Some(digits) = self.fraction else { return };
        out.push_text(locale.decimal_point);
        let Some(separator) = separator else { return out.push_ascii(digits) };
        for (index, group) in digits.chunks(3).enumerate() {
            if index > 0 {
                out.push(separator.code());
            }
            out.push_ascii(group);
        }
    }
}
