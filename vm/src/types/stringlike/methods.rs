//! The methods that all three classes have.

use super::search::{End, Limit};
use super::{Subject, printf};
use crate::prelude::*;
use crate::types::ByteArray;
use pyvm_text::case::{Conversion, Predicate};
use pyvm_text::format::Align;
use pyvm_text::split::Side;

macro_rules! declare {
    ($class:ty) => {
        #[methods(stringlike)]
        impl $class {
            /// The position of the first occurrence of sub, or -1.
            fn find(
                this: Subject,
                thread: &mut Thread,
                sub: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<isize> {
                this.find(thread, sub, [start, end], End::Front, "find")
            }

            /// The position of the last occurrence of sub, or -1.
            fn rfind(
                this: Subject,
                thread: &mut Thread,
                sub: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<isize> {
                this.find(thread, sub, [start, end], End::Back, "rfind")
            }

            /// The position of the first occurrence of sub. Raises ValueError if there is none.
            fn index(
                this: Subject,
                thread: &mut Thread,
                sub: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<isize> {
                this.index(thread, sub, [start, end], End::Front, "index")
            }

            /// The position of the last occurrence of sub. Raises ValueError if there is none.
            fn rindex(
                this: Subject,
                thread: &mut Thread,
                sub: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<isize> {
                this.index(thread, sub, [start, end], End::Back, "rindex")
            }

            /// The number of occurrences of sub that do not overlap.
            fn count(
                this: Subject,
                thread: &mut Thread,
                sub: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<usize> {
                this.count(thread, sub, [start, end])
            }

            /// Whether this begins with the prefix, or with any of a tuple of them.
            fn startswith(
                this: Subject,
                thread: &mut Thread,
                prefix: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<bool> {
                this.has_affix(thread, prefix, [start, end], End::Front)
            }

            /// A copy without the prefix, if it is there.
            fn removeprefix(this: Subject, thread: &mut Thread, prefix: &Value) -> PyResult {
                this.without_affix(thread, prefix, End::Front, "removeprefix() argument must be str")
            }

            /// Whether this ends with the suffix, or with any of a tuple of them.
            fn endswith(
                this: Subject,
                thread: &mut Thread,
                suffix: &Value,
                #[default(None)] start: Option<Limit>,
                #[default(None)] end: Option<Limit>,
            ) -> PyResult<bool> {
                this.has_affix(thread, suffix, [start, end], End::Back)
            }

            /// A copy without the suffix, if it is there.
            fn removesuffix(this: Subject, thread: &mut Thread, suffix: &Value) -> PyResult {
                this.without_affix(thread, suffix, End::Back, "removesuffix() argument must be str")
            }

            /// The pieces between separators, or the words. Only the first maxsplit cuts are made.
            fn split(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[default(None)]
                sep: Option<&Value>,
                #[default(-1)] maxsplit: isize,
            ) -> PyResult<Vec<Value>> {
                this.split(thread, sep, maxsplit, End::Front)
            }

            /// What precedes the first separator, the separator, and what follows it.
            fn partition(this: Subject, thread: &mut Thread, sep: &Value) -> PyResult<Obj<Tuple>> {
                this.partition(thread, sep, End::Front)
            }

            /// The pieces between separators, or the words. Only the last maxsplit cuts are made.
            fn rsplit(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[default(None)]
                sep: Option<&Value>,
                #[default(-1)] maxsplit: isize,
            ) -> PyResult<Vec<Value>> {
                this.split(thread, sep, maxsplit, End::Back)
            }

            /// What precedes the last separator, the separator, and what follows it.
            fn rpartition(this: Subject, thread: &mut Thread, sep: &Value) -> PyResult<Obj<Tuple>> {
                this.partition(thread, sep, End::Back)
            }

            /// The lines, without their line breaks unless keepends is true.
            fn splitlines(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[default(false)]
                keepends: bool,
            ) -> PyResult<Vec<Value>> {
                this.lines(thread, keepends)
            }

            /// A copy without these characters, or whitespace, at either end.
            fn strip(this: Subject, thread: &mut Thread, #[default(None)] chars: Option<&Value>) -> PyResult {
                this.strip(thread, chars, Side::Both, "strip")
            }

            /// A copy without these characters, or whitespace, at the start.
            fn lstrip(this: Subject, thread: &mut Thread, #[default(None)] chars: Option<&Value>) -> PyResult {
                this.strip(thread, chars, Side::Left, "lstrip")
            }

            /// A copy without these characters, or whitespace, at the end.
            fn rstrip(this: Subject, thread: &mut Thread, #[default(None)] chars: Option<&Value>) -> PyResult {
                this.strip(thread, chars, Side::Right, "rstrip")
            }

            /// A copy filled out to this width on the right.
            #[signature("($self, width, fillchar=' ', /)")]
            fn ljust(
                this: Subject,
                thread: &mut Thread,
                width: isize,
                #[optional] fillchar: Option<&Value>,
            ) -> PyResult {
                this.justify(thread, width, fillchar, Align::Left, "ljust")
            }

            /// A copy filled out to this width on the left.
            #[signature("($self, width, fillchar=' ', /)")]
            fn rjust(
                this: Subject,
                thread: &mut Thread,
                width: isize,
                #[optional] fillchar: Option<&Value>,
            ) -> PyResult {
                this.justify(thread, width, fillchar, Align::Right, "rjust")
            }

            /// A copy filled out to this width on both sides.
            #[signature("($self, width, fillchar=' ', /)")]
            fn center(
                this: Subject,
                thread: &mut Thread,
                width: isize,
                #[optional] fillchar: Option<&Value>,
            ) -> PyResult {
                this.justify(thread, width, fillchar, Align::Center, "center")
            }

            /// A copy filled out to this width with zeros, which follow any sign.
            fn zfill(this: Subject, thread: &mut Thread, width: isize) -> PyResult {
                this.pad(thread, width, b'0'.into(), Align::AfterSign)
            }

            /// A copy in which spaces lead from each tab to the next tab stop.
            fn expandtabs(
                this: Subject,
                thread: &mut Thread,
                #[named]
                #[default(8)]
                tabsize: i32,
            ) -> PyResult {
                this.expand_tabs(thread, tabsize)
            }

            /// The items end to end, with this between them.
            fn join(this: Subject, thread: &mut Thread, iterable: &Value) -> PyResult {
                this.join(thread, iterable)
            }

            /// A copy in lower case.
            fn lower(this: Subject, thread: &mut Thread) -> PyResult {
                this.convert(thread, Conversion::Lower)
            }

            /// A copy in upper case.
            fn upper(this: Subject, thread: &mut Thread) -> PyResult {
                this.convert(thread, Conversion::Upper)
            }

            /// A copy in which only the first letter of each word is a capital.
            fn title(this: Subject, thread: &mut Thread) -> PyResult {
                this.convert(thread, Conversion::Title)
            }

            /// A copy in which only the first character is a capital.
            fn capitalize(this: Subject, thread: &mut Thread) -> PyResult {
                this.convert(thread, Conversion::Capitalize)
            }

            /// A copy with the case of each letter reversed.
            fn swapcase(this: Subject, thread: &mut Thread) -> PyResult {
                this.convert(thread, Conversion::SwapCase)
            }

            /// Whether there are characters, and all are letters.
            fn isalpha(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Alpha)
            }

            /// Whether there are characters, and all are letters or numbers.
            fn isalnum(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Alnum)
            }

            /// Whether there are characters, and all are digits.
            fn isdigit(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Digit)
            }

            /// Whether there are characters, and all are whitespace.
            fn isspace(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Space)
            }

            /// Whether there are cased characters, and all are in lower case.
            fn islower(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Lower)
            }

            /// Whether there are cased characters, and all are in upper case.
            fn isupper(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Upper)
            }

            /// Whether there are words, and each has a capital only at its start.
            fn istitle(this: Subject, thread: &mut Thread) -> bool {
                this.test(thread, Predicate::Title)
            }

            fn __contains__(this: Subject, thread: &mut Thread, key: &Value) -> PyResult<bool> {
                this.contains(thread, key)
            }

            fn __mod__(this: Subject, thread: &mut Thread, value: &Value) -> PyResult {
                printf(thread, &this, value)
            }

            fn __rmod__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                if !value.is_instance::<$class>() {
                    return Ok(Value::not_implemented().clone());
                }
                let template = value.to(thread)?;
                printf(thread, &template, this)
            }
        }
    };
}

declare!(Str);
declare!(Bytes);
declare!(ByteArray);
