//! Joining fields into lines.

use super::dialect::{Dialect, Quoting, UNSET};
use super::error;
use pyvm_text::{Text, TextBuf};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Complex;

/// Writes rows to a file.
#[class(name = "_csv.writer")]
pub struct Writer {
    write: Value,
    dialect: Obj<Dialect>,
    /// Which of the first 256 characters are special.
    #[untraced]
    specials: [bool; 256],
}

fn special_codes(dialect: &Dialect) -> impl Iterator<Item = u32> {
    let marks = [dialect.delimiter, dialect.escape, dialect.quote, b'\n'.into(), b'\r'.into()];
    marks.into_iter().chain(dialect.terminator.text().chars())
}

fn is_number(thread: &Thread, value: &Value) -> bool {
    [Special::Index, Special::Int, Special::Float].into_iter().any(|method| value.class().has_special(thread, method))
        || value.is_instance::<Complex>()
}

impl Writer {
    pub fn new(write: Value, dialect: Obj<Dialect>) -> Writer {
        let mut specials = [false; 256];
        for code in special_codes(&dialect).filter(|&code| code < 256) {
            specials[code as usize] = true;
        }
        Writer { write, specials, dialect }
    }

    fn is_special(&self, code: u32) -> bool {
        self.specials
            .get(code as usize)
            .copied()
            .unwrap_or_else(|| special_codes(&self.dialect).any(|other| other == code))
    }

    fn needs_escape(&self, code: u32) -> bool {
        let dialect = &*self.dialect;
        dialect.quoting == Quoting::Never || code == dialect.escape || code == dialect.quote && !dialect.doubles_quotes
    }

    /// Checks that an empty field can be written in quotes, as it must be for the reason `what`.
    fn check_quotable(&self, thread: &Thread, field: &Value, what: &str) -> PyResult<()> {
        match self.dialect.quoting {
            Quoting::Never => Err(error(thread, what)),
            Quoting::Strings | Quoting::NotNull if field.is_none() => Err(error(thread, what)),
            _ => Ok(()),
        }
    }

    fn push_field(&self, thread: &mut Thread, out: &mut TextBuf, field: &Value) -> PyResult<()> {
        let dialect = &*self.dialect;
        let mut is_quoted = match dialect.quoting {
            Quoting::Minimal | Quoting::Never => false,
            Quoting::All => true,
            Quoting::NonNumeric => !is_number(thread, field),
            Quoting::Strings => field.is_instance::<Str>(),
            Quoting::NotNull => !field.is_none(),
        };
        let string = match field.downcast::<Str>() {
            Some(string) => string.clone(),
            None if field.is_none() => Str::empty(),
            None => ops::str(thread, field)?,
        };
        let text = string.text();
        thread.check_size(text.size(), 2)?;
        if text.is_empty() && dialect.delimiter == u32::from(b' ') && dialect.skips_spaces {
            self.check_quotable(
                thread,
                field,
                "empty field must be quoted if delimiter is a space and skipinitialspace is true",
            )?;
            is_quoted = true;
        }
        let is_plain = match text {
            Text::Latin1(bytes) => !bytes.iter().any(|&byte| self.specials[usize::from(byte)]),
            wide => !wide.chars().any(|code| self.is_special(code)),
        };
        is_quoted |= !is_plain && text.chars().any(|code| self.is_special(code) && !self.needs_escape(code));
        if is_quoted {
            out.push(dialect.quote);
        }
        if is_plain {
            out.push_text(text)
        } else {
            self.push_escaped(thread, out, text)?
        }
        if is_quoted {
            out.push(dialect.quote);
        }
        Ok(())
    }

    fn push_escaped(&self, thread: &Thread, out: &mut TextBuf, text: Text) -> PyResult<()> {
        for code in text.chars() {
            if self.is_special(code) && self.needs_escape(code) {
                let escape = Some(self.dialect.escape).filter(|&escape| escape != UNSET);
                out.push(escape.ok_or_else(|| error(thread, "need to escape, but no escapechar set"))?);
            } else if code == self.dialect.quote {
                out.push(code);
            }
            out.push(code);
        }
        Ok(())
    }
}

#[methods]
impl Writer {
    /// Write an iterable of fields as one line, and return what the file's write() returned.
    fn writerow(&self, thread: &mut Thread, row: &Value) -> PyResult {
        let Some(mut fields) = ops::Items::of(thread, row).catch::<exc::TypeError>(thread)? else {
            return Err(error(thread, format_args!("iterable expected, not {}", row.class())));
        };
        let (mut out, mut last) = (TextBuf::with_capacity(128), None);
        while let Some(field) = fields.next(thread)? {
            if last.is_some() {
                out.push(self.dialect.delimiter);
            }
            self.push_field(thread, &mut out, last.insert(field))?;
        }
        if let Some(only) = last.filter(|_| out.is_empty()) {
            self.check_quotable(thread, &only, "single empty field record must be quoted")?;
            (0..2).for_each(|_| out.push(self.dialect.quote));
        }
        out.push_text(self.dialect.terminator.text());
        let line = thread.value(out);
        ops::call(thread, &self.write, [&line])
    }

    /// Write each row of an iterable.
    fn writerows(&self, thread: &mut Thread, rows: &Value) -> PyResult<()> {
        ops::for_each(thread, rows, |thread, row| self.writerow(thread, &row).map(drop))
    }

    #[getter]
    fn dialect(&self) -> Obj<Dialect> {
        self.dialect.clone()
    }
}
