//! The methods that `str` does not share with `bytes`.

use super::{format, translate};
use crate::buffer::Buffer;
use crate::codecs::{self, Label};
use crate::prelude::*;
use crate::types::slice::{Subscript, position};
use crate::types::stringlike::{ESCAPING, OrRaise, Repeats, Subject};
use pyvm_text::case::{Conversion, Predicate};
use pyvm_text::format::{Context, Spec};
use pyvm_text::{TextBuf, quote};

#[inline(always)]
fn character(thread: &Thread, string: &Str, position: usize) -> Option<Value> {
    string.text().get(position).map(|code| Str::from_char(thread, code).into())
}

crate::indexed_iterator!("str_iterator", StrIterator, Str, |thread, string, position| string.len(), {
    character(thread, &string, position)
});
crate::indexed_iterator!("str_ascii_iterator", AsciiIterator, Str, |thread, string, position| string.len(), {
    character(thread, &string, position)
});

fn compare(_: &mut Thread, op: CompareOp, this: &Str, other: &Value) -> PyResult {
    Ok(ops::or_not_implemented(other.downcast::<Str>().map(|other| ops::holds(op, this.text().cmp(&other.text())))))
}

crate::comparisons!(Str, &Str, compare);

fn decode(thread: &mut Thread, object: &Value, encoding: Option<Label>, errors: Option<Label>) -> PyResult<Obj<Str>> {
    if object.is_instance::<Str>() {
        bail!(thread, TypeError, "decoding str is not supported");
    }
    match Buffer::of(thread, object)? {
        Some(buffer) => codecs::decode_buffer(thread, &buffer, encoding, errors),
        None => bail!(thread, TypeError, "decoding to str: need a bytes-like object, {} found", object.class()),
    }
}

#[methods]
impl Str {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        object: Option<&Value>,
        #[optional] encoding: Option<Label>,
        #[optional] errors: Option<Label>,
    ) -> PyResult<Obj<Str>> {
        let string = match object {
            None => Str::empty(),
            Some(object) if encoding.is_none() && errors.is_none() => ops::str(thread, object)?,
            Some(object) => decode(thread, object, encoding, errors)?,
        };
        if class.is::<Str>() {
            return Ok(string);
        }
        thread.check_size(string.text().size(), 1).map(|()| Str::new_as(thread, class, string.text()))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        thread.check_size(self.text().size(), ESCAPING)?;
        let mut literal = TextBuf::with_capacity(self.len() + 2);
        quote::repr_str(self.text(), &mut literal);
        Ok(Str::new(thread, literal.as_text()))
    }

    fn __str__(this: &Obj<Str>, thread: &mut Thread) -> Obj<Str> {
        Str::to_exact(thread, this)
    }

    /// The text laid out as format_spec says.
    fn __format__(this: &Obj<Str>, thread: &mut Thread, format_spec: &Str) -> PyResult<Obj<Str>> {
        if format_spec.is_empty() {
            return ops::str(thread, this.as_value());
        }
        let subclass = (!this.as_value().class().is::<Str>()).then(|| this.as_value().class().to_string());
        let (class, mut formatted) = (subclass.as_deref().unwrap_or("str"), TextBuf::new());
        let spec = Spec::parse(format_spec.text(), class).or_raise(thread)?;
        spec.format_text(this.text(), &Context::new(class), &mut formatted).or_raise(thread)?;
        Ok(if formatted.len() == this.len() && formatted.as_text() == this.text() {
            Str::to_exact(thread, this)
        } else {
            Str::new(thread, formatted.as_text())
        })
    }

    fn __hash__(&self) -> i64 {
        self.hash()
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __getitem__(this: &Obj<Str>, thread: &mut Thread, key: &Value) -> PyResult {
        match Subscript::parse(thread, key)? {
            Some(Subscript::Index(index)) => position(index, this.len())
                .and_then(|position| character(thread, this, position))
                .ok_or_else(|| raise!(thread, IndexError, "string index out of range")),
            Some(Subscript::Slice(bounds)) => Subject::Str(this).select(thread, bounds.within(this.len())),
            None => bail!(thread, TypeError, "string indices must be integers, not '{}'", key.class()),
        }
    }

    fn __iter__(this: &Obj<Str>, thread: &mut Thread) -> Value {
        if this.as_ascii().is_some() { AsciiIterator::over(thread, this) } else { StrIterator::over(thread, this) }
    }

    fn __add__(this: &Obj<Str>, thread: &mut Thread, value: &Value) -> PyResult<Obj<Str>> {
        match value.downcast::<Str>() {
            Some(tail) if tail.is_empty() => Ok(Str::to_exact(thread, this)),
            Some(tail) if this.is_empty() => Ok(Str::to_exact(thread, tail)),
            Some(tail) => Str::concat(thread, [&**this, tail].into_iter()),
            None => bail!(thread, TypeError, "can only concatenate str (not \"{}\") to str", value.class()),
        }
    }

    fn __mul__(this: &Obj<Str>, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Str>> {
        match value.total(thread, this.len(), "string is")? {
            total if total == this.len() => Ok(Str::to_exact(thread, this)),
            total => this.cycle(thread, total),
        }
    }

    fn __rmul__(this: &Obj<Str>, thread: &mut Thread, value: Repeats) -> PyResult<Obj<Str>> {
        Str::__mul__(this, thread, value)
    }

    fn __getnewargs__(&self, thread: &mut Thread) -> (Obj<Str>,) {
        (Str::new(thread, self.text()),)
    }

    /// The number of bytes that the string takes.
    fn __sizeof__(&self) -> usize {
        size_of::<crate::value::Static<Str>>() + self.trailing_size()
    }

    /// The text as bytes. The error handler decides about characters that the encoding lacks.
    fn encode(
        this: &Obj<Str>,
        thread: &mut Thread,
        #[named]
        #[default("utf-8".into())]
        encoding: Label,
        #[default("strict".into())] errors: Label,
    ) -> PyResult<Obj<Bytes>> {
        codecs::encode(thread, this, &encoding, &errors)
    }

    /// A copy with new in place of the first count occurrences of old, or of all of them.
    fn replace(
        this: Subject,
        thread: &mut Thread,
        old: &Value,
        new: &Value,
        #[named]
        #[default(-1)]
        count: isize,
    ) -> PyResult {
        this.replace(thread, old, new, count)
    }

    /// A copy for comparing without regard to case.
    fn casefold(this: Subject, thread: &mut Thread) -> PyResult {
        this.convert(thread, Conversion::CaseFold)
    }

    /// Whether all characters are ASCII.
    fn isascii(&self) -> bool {
        self.as_ascii().is_some()
    }

    /// Whether there are characters, and all are decimal digits.
    fn isdecimal(&self) -> bool {
        Predicate::Decimal.test(self.text())
    }

    /// Whether there are characters, and all stand for numbers.
    fn isnumeric(&self) -> bool {
        Predicate::Numeric.test(self.text())
    }

    /// Whether this could be a name in Python. Keywords count.
    fn isidentifier(&self) -> bool {
        Predicate::Identifier.test(self.text())
    }

    /// Whether repr() would show every character as it is.
    fn isprintable(&self) -> bool {
        Predicate::Printable.test(self.text())
    }

    /// A copy with the arguments in place of the fields in braces.
    fn format(&self, thread: &mut Thread, args: Args) -> PyResult<TextBuf> {
        format::expand(thread, self, format::Source::Arguments(args))
    }

    /// A copy with the mapping's values in place of the fields in braces.
    fn format_map(&self, thread: &mut Thread, mapping: &Value) -> PyResult<TextBuf> {
        format::expand(thread, self, format::Source::Mapping(mapping))
    }

    /// A copy in which each character that the table knows by its code is replaced, or dropped for None.
    fn translate(&self, thread: &mut Thread, table: &Value) -> PyResult<TextBuf> {
        translate::apply(thread, self, table)
    }

    /// A table for translate(), from a dict or from two strings of equal length and one of characters to drop.
    fn maketrans(
        thread: &mut Thread,
        x: &Value,
        #[optional] y: Option<&Str>,
        #[optional] z: Option<&Str>,
    ) -> PyResult<Obj<Dict>> {
        match y {
            Some(replacements) => translate::table_from_strings(thread, x, replacements, z),
            None => translate::table_from_dict(thread, x),
        }
    }
}
