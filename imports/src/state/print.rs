//! Fingerprints, which tell whether a body would read the same as when it was recorded.

use super::{contents, kind};
use crate::trace::{ABSENT, Link, Print, UNKNOWN};
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{BoundMethod, Code, FrozenSet, Function, Set};

/// Deeper parts of tuples and wrappers are not told apart.
const DEPTH: u32 = 6;

/// A hash that is the same in every process.
#[derive(Clone, Copy, Default)]
pub struct Digest(pub u64);

impl Digest {
    pub fn number(self, number: u64) -> Digest {
        let product = u128::from(self.0 ^ number ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        Digest(product as u64 ^ (product >> 64) as u64)
    }

    pub fn bytes(self, bytes: &[u8]) -> Digest {
        let (words, rest) = bytes.as_chunks();
        let digest = words.iter().fold(self, |digest, word| digest.number(u64::from_le_bytes(*word)));
        digest.number(rest.iter().fold(rest.len() as u64, |word, &byte| word << 8 | u64::from(byte)))
    }

    fn text(self, text: &Str) -> Digest {
        match text.as_ascii() {
            Some(text) => self.bytes(text.as_bytes()),
            None => text.text().chars().fold(self, |digest, code| digest.number(code.into())),
        }
    }

    fn code(self, code: &Code) -> Digest {
        self.text(&code.qualname).number(code.first_line.into())
    }

    fn class(self, thread: &Thread, class: &Type) -> Digest {
        let module = class.module(thread).and_then(|module| module.into_obj::<Str>().ok());
        module.map_or(self, |module| self.text(&module)).text(&class.qualname(thread))
    }

    fn print(self) -> Print {
        ((self.0 >> 32) as u32).max(UNKNOWN + 1)
    }

    fn all<'a>(self, thread: &mut Thread, values: impl IntoIterator<Item = &'a Value>, depth: u32) -> Digest {
        values.into_iter().fold(self, |digest, value| digest.value(thread, value, depth))
    }

    /// The order of a set's items depends on the seed of hashes and on addresses.
    fn unordered(self, thread: &mut Thread, values: &[Value], depth: u32) -> Digest {
        self.number(values.iter().fold(0, |sum, value| sum.wrapping_add(Digest(0).value(thread, value, depth).0)))
    }

    /// Covers what cannot change in a value, and nothing else.
    fn value(self, thread: &mut Thread, value: &Value, depth: u32) -> Digest {
        if let Some(text) = value.exact::<Str>() {
            return self.text(text);
        } else if value.as_small_int().is_some() {
            return self.number(value.id());
        } else if let Some(function) = value.exact::<Function>() {
            return self.code(&function.code());
        } else if let Some(class) = value.downcast::<Type>() {
            return self.number(1).class(thread, class);
        }
        let (this, Some(depth)) = (self.number(2).class(thread, value.class()), depth.checked_sub(1)) else {
            return self;
        };
        if let Some(text) = value.downcast::<Str>() {
            this.text(text)
        } else if let Some(bytes) = value.downcast::<Bytes>() {
            this.bytes(bytes.as_slice())
        } else if let Some(number) = value.as_int() {
            this.bytes(&number.to_big().to_signed_bytes_le())
        } else if let Some(tuple) = value.downcast::<Tuple>() {
            this.all(thread, tuple.iter(), depth)
        } else if let Some(set) = value.downcast::<Set>().filter(|_| value.is_instance::<FrozenSet>()) {
            let items: Vec<_> = set.iter(thread).cloned().collect();
            this.unordered(thread, &items, depth)
        } else if let Some(native) = value.downcast::<Native>() {
            this.bytes(native.info.details.as_bytes()).bytes(native.info.name.as_bytes()).all(
                thread,
                &native.receiver,
                depth,
            )
        } else if let Some(method) = value.exact::<BoundMethod>() {
            this.all(thread, [&method.function, &method.receiver], depth)
        } else if let Some(module) = value.downcast::<Module>() {
            let name = module.dict.get_name(thread, name!(thread, "__name__")).cloned();
            this.all(thread, &name, depth)
        } else if let Some(code) = value.exact::<Code>() {
            this.code(code)
        } else if value.class().has_payload::<Object>()
            || value.downcast::<Dict>().is_some()
            || value.downcast::<List>().is_some()
        {
            this
        } else {
            this.native_value(thread, value, depth)
        }
    }

    fn native_value(self, thread: &mut Thread, value: &Value, depth: u32) -> Digest {
        let base = value.class().native_base();
        let mut through = |name: &str| {
            let shown = base.lookup(thread, &thread.intern(name)).map(|method| match name {
                "__repr__" => ops::call(thread, &method, [value]),
                _ => ops::bind(thread, &method, Some(value), &base),
            });
            let shown = shown.and_then(|shown| shown.map_err(|raised| thread.take_exception(raised)).ok());
            self.all(thread, &shown, depth)
        };
        match kind(value).as_str() {
            "float" | "complex" | "range" | "datetime.date" | "datetime.timedelta" | "datetime.timezone" => {
                through("__repr__")
            }
            "datetime.datetime" | "datetime.time" | "decimal.Decimal" | "slice" => through("__repr__"),
            "re.Pattern" => through("pattern").number(through("flags").0),
            "_struct.Struct" => through("format"),
            "property" => through("fget"),
            "classmethod" | "staticmethod" => through("__func__"),
            "functools.partial" => through("func").number(through("args").0),
            "types.GenericAlias" | "typing.Union" => through("__args__"),
            _ => self,
        }
    }
}

pub fn of(thread: &mut Thread, value: Option<&Value>) -> Print {
    value.map_or(ABSENT, |value| Digest::default().value(thread, value, DEPTH).print())
}

/// For [`Link::Contents`] and [`Link::Slots`].
pub fn of_contents(thread: &mut Thread, object: &Value, link: &Link) -> Print {
    let Some(items) = contents(thread, object, link) else { return ABSENT };
    let items: Vec<_> =
        items.into_iter().map(|item| item.unwrap_or_else(|| Value::not_implemented().clone())).collect();
    match object.downcast::<Type>().map(|class| class.bases(thread)) {
        _ if object.downcast::<Set>().is_some() => Digest::default().unordered(thread, &items, DEPTH),
        Some(bases) => Digest::default().all(thread, bases.iter(), DEPTH).unordered(thread, &items, DEPTH),
        None => Digest::default().all(thread, &items, DEPTH),
    }
    .print()
}
