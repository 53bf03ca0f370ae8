//! `Decimal.__format__`.

use crate::current::current;
use crate::number::{MOST_DIGITS, Number};
use pyvm_text::TextBuf;
use pyvm_text::format::{Locale, Spec};
use pyvm_vm::prelude::*;
use pyvm_vm::types::number::{Conventions, locale_conventions};

/// Punctuation that is given in place of the locale's. Its `grouping` is a string of sizes.
fn overridden(thread: &mut Thread, given: &Dict) -> PyResult<Conventions> {
    let [point, separator, grouping] =
        [("decimal_point", "."), ("thousands_sep", ""), ("grouping", "")].map(|(key, default)| {
            given.get_name(thread, &thread.intern(key)).cloned().unwrap_or_else(|| thread.value(default))
        });
    let (point, separator, grouping): (Obj<Str>, Obj<Str>, &Str) =
        (point.to(thread)?, separator.to(thread)?, grouping.to(thread)?);
    if point.len() != 1 || separator.len() > 1 || grouping.as_ascii().is_none() {
        bail!(thread, ValueError, "invalid override dict");
    }
    Ok((point, separator, grouping.text().chars().take_while(|&size| size != 0).map(|size| size as u8).collect()))
}

pub fn format(thread: &mut Thread, number: &Number, spec: &Str, conventions: Option<&Dict>) -> PyResult {
    let invalid = |thread: &Thread| raise!(thread, ValueError, "invalid format string");
    let (context, spec) = (current(thread)?, Spec::parse(spec.text(), "Decimal").map_err(|_| invalid(thread))?);
    let (style, precision, keeps_point) = spec.presentation();
    let style = match style {
        0 if context.is_capital.get() => b'G',
        0 | b'n' => b'g',
        b'N' => thread
            .warn::<exc::DeprecationWarning>(
                1,
                "Format specifier 'N' is deprecated and slated for removal in Python 3.18",
            )
            .map(|()| b'G')?,
        b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%' => style,
        _ => return Err(invalid(thread)),
    };
    let precision = precision.map(|precision| precision as i64);
    let zeros = match (style, precision) {
        (b'g' | b'G', _) => 0,
        (b'e' | b'E', _) => precision.unwrap_or(0),
        _ if number.is_zero() => precision.unwrap_or(-number.exponent),
        _ => number.exponent.max(precision.unwrap_or(-number.exponent)),
    };
    if zeros > MOST_DIGITS || spec.width() as i64 > MOST_DIGITS {
        bail!(thread, ValueError, "format specification exceeds internal limits of _decimal");
    }
    let conventions = match conventions {
        Some(given) => Some(overridden(thread, given)?),
        None if spec.uses_locale() => locale_conventions(thread)?,
        None => None,
    };
    let locale = conventions.as_ref().map_or(Locale::C, |(point, separator, grouping)| Locale {
        decimal_point: point.text(),
        separator: separator.text(),
        grouping,
    });
    let ((spelling, is_zero), mut out) =
        (number.present(style, precision, keeps_point, context.limits.get().rounding), TextBuf::new());
    let written = spec.format_spelled(number.is_negative, is_zero, &spelling, &locale, &mut out);
    written.map_err(|error| thread.text_error(error)).map(|()| thread.value(out))
}
