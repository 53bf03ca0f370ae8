//! Splitting lines into fields.

use super::dialect::{Dialect, Quoting, UNSET, is_line_break};
use super::error;
use pyvm_text::{Text, TextBuf, Unit};
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// An iterator over rows, each a list of fields.
#[class(name = "_csv.reader")]
pub struct Reader {
    lines: Value,
    dialect: Obj<Dialect>,
    line_count: Cell<usize>,
    /// How many fields the last row had, which the next is likely to have too.
    width: Cell<usize>,
    #[untraced]
    field_limit: &'static Cell<isize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    RowStart,
    FieldStart,
    Unquoted,
    /// In an unquoted field that an escaped line break carries on to the next line.
    Continued,
    Quoted,
    AfterEscape,
    AfterEscapeInQuotes,
    /// After a quote that ends the field, unless another follows.
    AfterQuote,
    LineBreak,
}

/// A row that is being read.
struct Row<'a> {
    dialect: &'a Dialect,
    limit: isize,
    place: Place,
    fields: Vec<Value>,
    /// The present field, if it is not simply a stretch of its line.
    pending: TextBuf,
    is_quoted: bool,
}

/// The place of the first character from `start` on that `is_stop`, or else the end, and that character.
#[inline(always)]
fn scan<U: Unit>(units: &[U], start: usize, is_stop: impl Fn(u32) -> bool) -> (usize, Option<u32>) {
    let end = units[start..].iter().position(|&unit| is_stop(unit.into())).map_or(units.len(), |len| start + len);
    (end, units.get(end).map(|&unit| unit.into()))
}

impl Row<'_> {
    fn check_length(&self, thread: &Thread, len: usize) -> PyResult<()> {
        if len as isize > self.limit.max(0) {
            return Err(error(thread, format_args!("field larger than field limit ({})", self.limit)));
        }
        Ok(())
    }

    fn add(&mut self, thread: &Thread, text: Text) -> PyResult<()> {
        self.pending.push_text(text);
        self.check_length(thread, self.pending.len())
    }

    /// Ends the field, of which `rest` is the last part.
    #[inline(always)]
    fn end_field(&mut self, thread: &mut Thread, rest: Text) -> PyResult<()> {
        let field = if self.pending.is_empty() {
            self.check_length(thread, rest.len())?;
            Str::new(thread, rest)
        } else {
            self.add(thread, rest)?;
            Str::new(thread, self.pending.as_text())
        };
        self.pending.clear();
        self.fields.push(match (self.dialect.quoting, field.is_empty()) {
            _ if std::mem::take(&mut self.is_quoted) => field.into(),
            (Quoting::NotNull | Quoting::Strings, true) => Value::default(),
            (Quoting::NonNumeric | Quoting::Strings, false) => {
                ops::call(thread, &Float::class().to_value(), [field.as_value()])?
            }
            _ => field.into(),
        });
        Ok(())
    }

    fn read<U: Unit>(&mut self, thread: &mut Thread, line: Text, units: &[U]) -> PyResult<()> {
        let &Dialect { delimiter, escape, .. } = self.dialect;
        let quote = if self.dialect.quoting == Quoting::Never { UNSET } else { self.dialect.quote };
        let mut position = 0;
        while let Some(code) = units.get(position).map(|&unit| unit.into()) {
            let start = position;
            position += 1;

            self.place = match self.place {
                Place::RowStart | Place::LineBreak if is_line_break(code) => Place::LineBreak,
                Place::LineBreak => {
                    let advice = "do you need to open the file with newline=''?";
                    return Err(error(thread, format_args!("new-line character seen in unquoted field - {advice}")));
                }
                Place::RowStart | Place::FieldStart if code == quote => {
                    self.is_quoted = true;
                    Place::Quoted
                }
                Place::RowStart | Place::FieldStart if code == u32::from(b' ') && self.dialect.skips_spaces => {
                    Place::FieldStart
                }
                Place::AfterQuote if code == quote => {
                    self.add(thread, line.slice(start..start + 1)).map(|()| Place::Quoted)?
                }
                Place::AfterQuote if code != delimiter && !is_line_break(code) => {
                    if self.dialect.is_strict {
                        let [delimiter, quote] = [delimiter, quote].map(|code| Str::from_char(thread, code));
                        return Err(error(thread, format_args!("'{delimiter}' expected after '{quote}'")));
                    }
                    self.add(thread, line.slice(start..start + 1)).map(|()| Place::Unquoted)?
                }
                Place::RowStart | Place::FieldStart | Place::Unquoted | Place::Continued | Place::AfterQuote => {
                    let (end, stop) =
                        scan(units, start, |code| code == delimiter || code == escape || is_line_break(code));
                    position = end + 1;
                    match (line.slice(start..end), stop) {
                        (text, Some(stop)) if stop == escape => self.add(thread, text).map(|()| Place::AfterEscape)?,
                        (text, Some(stop)) if stop == delimiter => {
                            self.end_field(thread, text).map(|()| Place::FieldStart)?
                        }
                        (text, None) if self.place == Place::Continued => {
                            self.add(thread, text).map(|()| Place::Continued)?
                        }
                        (text, _) => self.end_field(thread, text).map(|()| Place::LineBreak)?,
                    }
                }
                Place::Quoted => {
                    let (end, stop) = scan(units, start, |code| code == quote || code == escape);
                    position = end + 1;
                    // A field that simply ends here need not be gathered first.
                    if stop == Some(quote)
                        && self.dialect.doubles_quotes
                        && let Some(next) = units.get(position).map(|&unit| unit.into())
                        && (next == delimiter || is_line_break(next))
                    {
                        self.end_field(thread, line.slice(start..end))?;
                        position += 1;
                        self.place = if next == delimiter { Place::FieldStart } else { Place::LineBreak };
                        continue;
                    }
                    self.add(thread, line.slice(start..end))?;
                    match stop {
                        None => Place::Quoted,
                        Some(stop) if stop == escape => Place::AfterEscapeInQuotes,
                        Some(_) if self.dialect.doubles_quotes => Place::AfterQuote,
                        Some(_) => Place::Unquoted,
                    }
                }
                escaped => {
                    self.add(thread, line.slice(start..start + 1))?;
                    match escaped {
                        Place::AfterEscapeInQuotes => Place::Quoted,
                        _ if is_line_break(code) => Place::Continued,
                        _ => Place::Unquoted,
                    }
                }
            };
        }
        self.end_line(thread)
    }

    fn end_line(&mut self, thread: &mut Thread) -> PyResult<()> {
        self.place = match self.place {
            Place::RowStart | Place::LineBreak => Place::RowStart,
            Place::Quoted | Place::Continued => self.place,
            Place::AfterEscape => self.add(thread, Text::Latin1(b"\n")).map(|()| Place::Unquoted)?,
            Place::AfterEscapeInQuotes => self.add(thread, Text::Latin1(b"\n")).map(|()| Place::Quoted)?,
            Place::FieldStart | Place::Unquoted | Place::AfterQuote => {
                self.end_field(thread, Text::Latin1(b"")).map(|()| Place::RowStart)?
            }
        };
        Ok(())
    }
}

impl Reader {
    pub fn new(lines: Value, dialect: Obj<Dialect>, field_limit: &'static Cell<isize>) -> Reader {
        Reader { lines, dialect, line_count: Cell::new(0), width: Cell::new(0), field_limit }
    }
}

#[methods]
impl Reader {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let mut row = Row {
            dialect: &self.dialect,
            limit: self.field_limit.get(),
            place: Place::RowStart,
            fields: Vec::with_capacity(self.width.get()),
            pending: TextBuf::new(),
            is_quoted: false,
        };
        loop {
            let line_count = self.line_count.get();
            let Some(line) = ops::next(thread, &self.lines)? else {
                if row.pending.is_empty() && row.place != Place::Quoted {
                    return Ok(None);
                } else if self.dialect.is_strict {
                    return Err(error(thread, "unexpected end of data"));
                }
                row.end_field(thread, Text::Latin1(b""))?;
                break;
            };
            let Some(line) = line.downcast::<Str>() else {
                let (class, advice) = (line.class(), "the file should be opened in text mode");
                return Err(error(thread, format_args!("iterator should return strings, not {class} ({advice})")));
            };
            if self.line_count.replace(line_count + 1) != line_count {
                return Err(error(thread, "iterator has already advanced the reader"));
            }
            match line.text() {
                line @ Text::Latin1(units) => row.read(thread, line, units),
                line @ Text::Ucs2(units) => row.read(thread, line, units),
                line @ Text::Ucs4(units) => row.read(thread, line, units),
            }?;
            if row.place == Place::RowStart {
                break;
            }
        }
        self.width.set(row.fields.len());
        Ok(Some(thread.value(row.fields)))
    }

    #[getter]
    fn dialect(&self) -> Obj<Dialect> {
        self.dialect.clone()
    }

    /// How many lines have been read.
    #[getter]
    fn line_num(&self) -> usize {
        self.line_count.get()
    }
}
