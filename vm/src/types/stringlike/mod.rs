//! What `str`, `bytes` and `bytearray` have in common. Bytes take part as Latin-1 text.

mod cut;
mod iterator;
mod methods;
mod printf;
mod search;
mod transform;

pub use printf::printf;

use crate::buffer::Buffer;
use crate::prelude::*;
use crate::types::ByteArray;
use pyvm_text::split::Flavor;
use pyvm_text::{Error, Text, TextBuf};
use std::ops::Range;

/// About how many times its own size it takes to make a literal of some text, in a buffer that grows and then an object.
pub const ESCAPING: usize = 4;

/// The receiver of a method. A `bytearray` is exported meanwhile, so that no callback can resize it.
pub enum Subject<'a> {
    Str(&'a Obj<Str>),
    Bytes(&'a Obj<Bytes>),
    /// Boxed, so that a subject fits in registers.
    Array(Box<Buffer>),
}

impl<'a> FromValue<'a> for Subject<'a> {
    #[inline(always)]
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self> {
        Ok(match (value.downcast(), value.downcast()) {
            (Some(string), _) => Subject::Str(string),
            (_, Some(bytes)) => Subject::Bytes(bytes),
            _ => Subject::Array(Box::new(ByteArray::export(FromValue::from_value(thread, value, parameter)?))),
        })
    }
}

/// An argument of the same kind as the subject.
enum Operand<'a> {
    Text(Text<'a>),
    Byte([u8; 1]),
    Buffer(Box<Buffer>),
}

impl Operand<'_> {
    #[inline(always)]
    fn text<'a>(&'a self, thread: &'a Thread) -> Text<'a> {
        match self {
            Operand::Text(text) => *text,
            Operand::Byte(byte) => Text::Latin1(byte),
            Operand::Buffer(buffer) => Text::Latin1(buffer.bytes(thread)),
        }
    }
}

/// How many times to repeat a sequence. A negative number means none.
pub struct Repeats(pub usize);

impl FromValue<'_> for Repeats {
    #[inline]
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        let count = ops::index(thread, value)?.as_int().map_or(0, IntRef::saturate);
        match isize::try_from(count) {
            Ok(count) => Ok(Repeats(count.max(0) as usize)),
            Err(_) => bail!(thread, OverflowError, "cannot fit '{}' into an index-sized integer", value.class()),
        }
    }
}

impl Repeats {
    /// The length of `len` items repeated, if that many bytes can be allocated.
    pub fn total(&self, thread: &Thread, len: usize, noun: &str) -> PyResult<usize> {
        match len.checked_mul(self.0).filter(|&total| total < isize::MAX as usize) {
            Some(total) => thread.check_size(total, 1).map(|()| total),
            None => bail!(thread, OverflowError, "repeated {noun} too long"),
        }
    }
}

/// Turns the failure of a text algorithm into an exception.
pub trait OrRaise<T> {
    fn or_raise(self, thread: &Thread) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    #[inline]
    fn or_raise(self, thread: &Thread) -> PyResult<T> {
        self.map_err(|error| thread.text_error(error.into()))
    }
}

impl Subject<'_> {
    #[inline(always)]
    pub fn text<'a>(&'a self, thread: &'a Thread) -> Text<'a> {
        match self {
            Subject::Str(string) => string.text(),
            Subject::Bytes(bytes) => Text::Latin1(bytes),
            Subject::Array(buffer) => Text::Latin1(buffer.bytes(thread)),
        }
    }

    /// The contents of a `bytes` or a `bytearray`.
    #[inline(always)]
    pub fn bytes<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        if let Text::Latin1(bytes) = self.text(thread) { bytes } else { &[] }
    }

    #[inline(always)]
    fn flavor(&self) -> Flavor {
        if let Subject::Str(_) = self { Flavor::Str } else { Flavor::Bytes }
    }

    /// A new object of the subject's built-in class.
    #[inline(always)]
    pub fn like(&self, thread: &Thread, text: Text) -> Value {
        match (self, text) {
            (Subject::Bytes(_), Text::Latin1(bytes)) => Bytes::new(thread, bytes).into(),
            (Subject::Array(_), Text::Latin1(bytes)) => ByteArray::new(thread, bytes.to_vec()).into(),
            _ => Str::new(thread, text).into(),
        }
    }

    /// As [`like`](Self::like), from text that can be taken over.
    #[inline(always)]
    pub fn adopt(&self, thread: &Thread, text: TextBuf) -> PyResult {
        match self {
            Subject::Array(_) => Ok(ByteArray::new(thread, text.into_latin1()).into()),
            _ => thread.check_size(text.as_text().size(), 1).map(|()| self.like(thread, text.as_text())),
        }
    }

    /// The part in `range`, which is the subject itself where nothing could tell the difference.
    #[inline]
    pub fn part(&self, thread: &Thread, range: Range<usize>) -> Value {
        match self {
            Subject::Str(string) if range.len() == string.len() => Str::to_exact(thread, string).into(),
            Subject::Str(string) => string.substring(thread, range).into(),
            Subject::Bytes(bytes) if range.len() == bytes.len() && bytes.as_value().class().is::<Bytes>() => {
                bytes.to_value()
            }
            _ => self.like(thread, Text::Latin1(&self.bytes(thread)[range])),
        }
    }

    /// As [`part`](Self::part), if there is room for it.
    #[inline]
    fn try_part(&self, thread: &Thread, range: Range<usize>) -> PyResult {
        let text = self.text(thread);
        if range.len() < text.len() || matches!(self, Subject::Array(_)) {
            thread.check_size(text.slice(range.clone()).size(), 1)?;
        }
        Ok(self.part(thread, range))
    }

    /// Makes sure of room for a changed copy that is built in a buffer first.
    #[inline]
    pub(crate) fn check_rewrite(&self, thread: &Thread) -> PyResult<()> {
        thread.check_size(self.text(thread).size(), if let Subject::Array(_) = self { 1 } else { 2 })
    }

    #[inline(always)]
    fn whole(&self, thread: &Thread) -> PyResult {
        match self {
            Subject::Str(string) => Ok(Str::to_exact(thread, string).into()),
            _ => self.try_part(thread, 0..self.text(thread).len()),
        }
    }

    /// `None` if the subject is a `str` and `value` is not.
    #[inline(always)]
    fn try_operand<'v>(&self, thread: &mut Thread, value: &'v Value) -> PyResult<Option<Operand<'v>>> {
        Ok(match (self, value.exact::<Bytes>()) {
            (Subject::Str(_), _) => value.downcast::<Str>().map(|string| Operand::Text(string.text())),
            (_, Some(bytes)) => Some(Operand::Text(Text::Latin1(bytes))),
            _ => Some(Operand::Buffer(Box::new(value.to(thread)?))),
        })
    }

    /// If a `str` is wanted and not given, the error starts with `complaint`.
    #[inline(always)]
    fn operand<'v>(&self, thread: &mut Thread, value: &'v Value, complaint: &str) -> PyResult<Operand<'v>> {
        self.try_operand(thread, value)?.ok_or_else(|| wrong_type(thread, complaint, value))
    }
}

#[cold]
fn wrong_type(thread: &Thread, complaint: &str, value: &Value) -> Raised {
    if value.is_none() && complaint.contains("()") {
        return raise!(thread, TypeError, "{complaint}, not None");
    }
    raise!(thread, TypeError, "{complaint}, not {}", value.class())
}
