//! The `%` operator's directives, for `str` and `bytes` alike. The caller fetches and converts the arguments.

use super::cursor::Cursor;
use super::{Align, Context, Spec, pad};
use crate::number::Int;
use crate::split::Flavor;
use crate::{Error, Text, TextBuf};

/// `%(key)flags width.precision conversion`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Directive<'a> {
    pub key: Option<Text<'a>>,
    /// The width is `*`: pass the next argument to [`set_width`](Self::set_width).
    pub takes_width: bool,
    /// The precision is `*`: pass the next argument to [`set_precision`](Self::set_precision).
    pub takes_precision: bool,
    spec: Spec,
    conversion_index: usize,
}

#[derive(Clone)]
pub struct Parser<'a> {
    cursor: Cursor<'a>,
    flavor: Flavor,
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(template: Text<'a>, flavor: Flavor) -> Self {
        Self { cursor: Cursor::new(template), flavor }
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.cursor.is_at_end()
    }

    /// Reads literal text, and says whether a directive follows it. `%%` ends a literal with one `%`.
    #[inline(always)]
    pub fn literal(&mut self) -> (Text<'a>, bool) {
        let start = self.cursor.position;
        let literal = self.cursor.take_until(b"%");
        if !self.cursor.eat(b'%') {
            return (literal, false);
        }
        let with_percent = self.cursor.since(start);
        if self.cursor.eat(b'%') { (with_percent, false) } else { (literal, true) }
    }

    /// Reads that directive if it is nothing but this conversion, and says whether it was.
    #[inline(always)]
    pub fn eat_bare(&mut self, conversion: u8) -> bool {
        self.cursor.eat(conversion)
    }

    /// Reads that directive into a default one. The error is a `ValueError`'s message.
    #[inline(always)]
    pub fn directive(&mut self, directive: &mut Directive<'a>) -> Result<(), &'static str> {
        let Directive { key, takes_width, takes_precision, spec, conversion_index } = directive;
        let cursor = &mut self.cursor;
        *key = cursor.eat(b'(').then(|| cursor.take_balanced(b'(', b')').ok_or("incomplete format key")).transpose()?;
        while let Some(flag) = cursor.eat_any(b"-+ #0") {
            match flag {
                b'-' => spec.align = Some(Align::Left),
                b'#' => spec.alternate = true,
                b'0' => spec.zero_pad = true,
                // A plus wins over a space.
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
        }
        *takes_width = cursor.eat(b'*');
        if !*takes_width {
            spec.width = cursor.ascii_number().map_err(|_| "width too big")?.unwrap_or(0);
        }
        if cursor.eat(b'.') {
            *takes_precision = cursor.eat(b'*');
            if !*takes_precision {
                let precision = cursor.ascii_number().map_or(usize::MAX, Option::unwrap_or_default);
                if precision > i32::MAX as usize {
                    return Err(if self.flavor == Flavor::Str { "precision too big" } else { "prec too big" });
                }
                spec.precision = Some(precision);
            }
        }
        cursor.eat_any(b"hlL");
        spec.kind = Some(cursor.next_code().ok_or("incomplete format")?);
        spec.zero_pad &= spec.align.is_none();
        *conversion_index = cursor.position - 1;
        Ok(())
    }
}

impl Directive<'_> {
    /// The conversion letter; 0x80 for anything beyond ASCII.
    #[inline]
    pub fn conversion(&self) -> u8 {
        self.spec.kind_or(0)
    }

    /// Whether there is no sign, width or precision, so that text is copied as it is.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.spec.width == 0 && self.spec.precision.is_none() && self.spec.sign.is_none()
    }

    /// A negative width aligns to the left.
    pub fn set_width(&mut self, width: isize) {
        self.spec.width = width.unsigned_abs();
        if width < 0 {
            (self.spec.align, self.spec.zero_pad) = (Some(Align::Left), false);
        }
    }

    pub fn set_precision(&mut self, precision: i32) {
        self.spec.precision = Some(precision.max(0) as usize);
    }

    /// Renders `%s`, `%r`, `%a`, `%b` or `%c`.
    #[inline(always)]
    pub fn write_text(&self, text: Text<'_>, out: &mut TextBuf) -> Result<(), Error> {
        let limit = self.spec.precision.filter(|_| self.conversion() != b'c').unwrap_or(usize::MAX);
        let shown = text.slice(0..text.len().min(limit));
        Ok(pad(shown, self.spec.width, b' '.into(), self.spec.align.unwrap_or(Align::Right), out)?)
    }

    /// Renders `%d`, `%i`, `%u`, `%o`, `%x` or `%X`. A `digit_limit` of zero means no limit.
    pub fn write_int(&self, value: Int<'_>, digit_limit: usize, out: &mut TextBuf) -> Result<(), Error> {
        if self.spec.precision.is_some_and(|precision| precision > i32::MAX as usize - 3) {
            return Err(Error::Overflow("precision too large"));
        }
        self.spec.write_int(value, &Context { digit_limit, ..Context::new("int") }, out)
    }

    /// Renders `%e`, `%f`, `%g` or their capitals.
    pub fn write_float(&self, value: f64, out: &mut TextBuf) -> Result<(), Error> {
        self.spec.format_float(value, &Context::new("float"), out)
    }

    /// The error for a conversion that the caller does not know.
    pub fn unsupported(&self, flavor: Flavor) -> Error {
        let code = self.spec.kind.unwrap_or(0);
        let shown_as_is = if flavor == Flavor::Str { 31..127 } else { 0..256 };
        let shown = if shown_as_is.contains(&code) { char::from(code as u8) } else { '?' };
        Error::value(format!("unsupported format character '{shown}' ({code:#x}) at index {}", self.conversion_index))
    }
}
