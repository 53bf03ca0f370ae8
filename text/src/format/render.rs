//! Applying a format spec to text and numbers.

use super::layout::Number;
use super::spec::cannot_group;
use super::{Align, Locale, Spec, pad};
use crate::number::Int;
use crate::number::decimal::{Notation, Style, shows_minus, spell};
use crate::{Error, Text, TextBuf, Unit};

/// What formatting needs to know besides the spec and the value.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The value's type, for error messages.
    pub type_name: &'a str,
    /// Read only if [`Spec::uses_locale`].
    pub locale: &'a Locale<'a>,
    /// The most decimal digits that an int may have; zero for no limit.
    pub digit_limit: usize,
}

impl<'a> Context<'a> {
    /// The C locale, and no limit on digits.
    #[inline]
    pub const fn new(type_name: &'a str) -> Self {
        Self { type_name, locale: &Locale::C, digit_limit: 0 }
    }
}

#[inline]
fn forbid(condition: bool, message: &'static str) -> Result<(), Error> {
    if condition { Err(Error::value(message)) } else { Ok(()) }
}

impl Spec {
    pub fn format_text(&self, text: Text<'_>, context: &Context<'_>, out: &mut TextBuf) -> Result<(), Error> {
        match (self.kind_or(b's'), self.grouping) {
            (b's', None) => {}
            (b's', Some(separator)) => return Err(cannot_group(separator, b's'.code())),
            _ => return Err(self.unknown_kind(context.type_name)),
        }
        forbid(self.sign == Some(b' '), "Space not allowed in string format specifier")?;
        forbid(self.sign.is_some(), "Sign not allowed in string format specifier")?;
        forbid(self.no_negative_zero, "Negative zero coercion (z) not allowed in string format specifier")?;
        forbid(self.alternate, "Alternate form (#) not allowed in string format specifier")?;
        forbid(self.align == Some(Align::AfterSign), "'=' alignment not allowed in string format specifier")?;
        let shown = text.slice(0..text.len().min(self.precision.unwrap_or(usize::MAX)));
        Ok(pad(shown, self.width, self.fill(), self.align.unwrap_or(Align::Left), out)?)
    }

    pub fn format_int(&self, value: Int<'_>, context: &Context<'_>, out: &mut TextBuf) -> Result<(), Error> {
        let kind = self.kind_or(b'd');
        match kind {
            b'b' | b'c' | b'd' | b'n' | b'o' | b'x' | b'X' => {}
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%' => return self.format_float(value.to_f64()?, context, out),
            _ => return Err(self.unknown_kind(context.type_name)),
        }
        forbid(self.precision.is_some(), "Precision not allowed in integer format specifier")?;
        forbid(self.no_negative_zero, "Negative zero coercion (z) not allowed in integer format specifier")?;
        if kind == b'c' { self.write_character(value, out) } else { self.write_int(value, context, out) }
    }

    /// Here the precision is the least number of digits, as in `%.3d`.
    pub(super) fn write_int(&self, value: Int<'_>, context: &Context<'_>, out: &mut TextBuf) -> Result<(), Error> {
        let (radix, prefix) = match self.kind_or(b'd') {
            b'b' => (2, "0b"),
            b'o' => (8, "0o"),
            b'x' => (16, "0x"),
            b'X' => (16, "0X"),
            _ => (10, ""),
        };
        // Most numbers are decimal, with no sign or separator to place among the padding.
        if let (Int::Small(small @ 0..), 10, None, None, None) =
            (value, radix, self.sign, self.grouping, self.precision)
            && !self.uses_locale()
        {
            let mut buffer = itoa::Buffer::new();
            let digits = Text::Latin1(buffer.format(small).as_bytes());
            return Ok(pad(digits, self.width, self.fill(), self.number_align(), out)?);
        }
        let mut digits = value.digits(radix, context.digit_limit)?;
        if prefix == "0X" {
            digits.make_ascii_uppercase();
        }
        if let Some(zeros) = self.precision.and_then(|precision| precision.checked_sub(digits.len())) {
            digits.try_reserve_exact(zeros)?;
            digits.resize(digits.len() + zeros, b'0');
            digits.rotate_right(zeros);
        }
        let prefix = if self.alternate { prefix.as_bytes() } else { b"" };
        let number = Number { negative: value.is_negative(), prefix, whole: &digits, ..Number::default() };
        Ok(number.write(self, context.locale, out)?)
    }

    fn write_character(&self, value: Int<'_>, out: &mut TextBuf) -> Result<(), Error> {
        forbid(self.sign.is_some(), "Sign not allowed with integer format specifier 'c'")?;
        forbid(self.alternate, "Alternate form (#) not allowed with integer format specifier 'c'")?;
        match value.to_i64() {
            Some(code @ 0..0x11_0000) => {
                Ok(pad(Text::Ucs4(&[code as u32]), self.width, self.fill(), self.number_align(), out)?)
            }
            Some(_) => Err(Error::Overflow("%c arg not in range(0x110000)")),
            None => Err(Error::Overflow("Python int too large to convert to C long")),
        }
    }

    pub fn format_float(&self, value: f64, context: &Context<'_>, out: &mut TextBuf) -> Result<(), Error> {
        let kind = self.kind_or(0);
        let style = Style { notation: self.notation(context)?, alternate: self.alternate, mark_float: kind == 0 };
        self.write_float(if kind == b'%' { value * 100.0 } else { value }, style, context, out)
    }

    pub fn format_complex(
        &self,
        real: f64,
        imaginary: f64,
        context: &Context<'_>,
        out: &mut TextBuf,
    ) -> Result<(), Error> {
        if self.kind_or(0) == b'%' {
            return Err(self.unknown_kind(context.type_name));
        }
        let style = Style { notation: self.notation(context)?, alternate: self.alternate, mark_float: false };
        forbid(self.fill() == b'0'.code(), "Zero padding is not allowed in complex format specifier")?;
        forbid(self.align == Some(Align::AfterSign), "'=' alignment flag is not allowed in complex format specifier")?;

        let like_repr = self.kind_or(0) == 0;
        let shows_real = !like_repr || real.to_bits() != 0;
        let (open, close) = if like_repr && shows_real { ("(", "j)") } else { ("", "j") };
        let mut body = TextBuf::from(open);
        let mut part = Spec { width: 0, ..*self };
        if shows_real {
            part.write_float(real, style, context, &mut body)?;
            part.sign = Some(b'+');
        }
        part.write_float(imaginary, style, context, &mut body)?;
        body.try_push_text(Text::Latin1(close.as_bytes()))?;
        Ok(pad(body.as_text(), self.width, self.fill(), self.number_align(), out)?)
    }

    /// Lays out a `Decimal`, whose magnitude has been spelled already. Words such as `NaN` get no leading zeros.
    pub fn format_spelled(
        &self,
        is_negative: bool,
        is_zero: bool,
        spelling: &[u8],
        locale: &Locale<'_>,
        out: &mut TextBuf,
    ) -> Result<(), Error> {
        forbid(
            self.zero_pad && self.align.is_some() || self.uses_locale() && self.fraction_grouping.is_some(),
            "invalid format string",
        )?;
        let number = Number::from_float(is_negative && !(is_zero && self.no_negative_zero), spelling);
        Ok(number.write(&Spec { zero_pad: self.zero_pad && !number.whole.is_empty(), ..*self }, locale, out)?)
    }

    fn notation(&self, context: &Context<'_>) -> Result<Notation, Error> {
        let precision = self.precision.unwrap_or(6);
        let notation = match self.kind_or(0) {
            0 if self.precision.is_none() => Notation::Shortest,
            0 | b'g' | b'G' | b'n' => Notation::General(precision),
            b'e' | b'E' => Notation::Scientific(precision),
            b'f' | b'F' | b'%' => Notation::Fixed(precision),
            _ => return Err(self.unknown_kind(context.type_name)),
        };
        forbid(precision > i32::MAX as usize, "precision too big")?;
        Ok(notation)
    }

    fn write_float(&self, value: f64, style: Style, context: &Context<'_>, out: &mut TextBuf) -> Result<(), Error> {
        let mut spelling = spell(value, style)?;
        match self.kind_or(0) {
            b'E' | b'F' | b'G' => spelling.make_ascii_uppercase(),
            b'%' => spelling.push(b'%'),
            _ => {}
        }
        let drops_sign =
            self.no_negative_zero && value.is_finite() && !spelling.iter().any(|byte| matches!(byte, b'1'..=b'9'));
        Ok(Number::from_float(shows_minus(value) && !drops_sign, &spelling).write(self, context.locale, out)?)
    }
}
