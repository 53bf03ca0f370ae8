//! `_string`: the parsers behind `string.Formatter`.

use pyvm_text::format::template::{self, Accessor, Key, Parser};
use pyvm_text::{Error, Text};
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;
use std::cell::RefCell;
use std::collections::VecDeque;

pub static MODULE: NativeModule = NativeModule {
    name: "_string",
    doc: "The parsers behind string.Formatter.",
    functions: &[Parsers::functions],
    ..NativeModule::EMPTY
};

/// What was parsed, and then the error that ended the parsing, if one did.
#[class(name = "formatteriterator")]
struct Parsed {
    items: RefCell<VecDeque<Value>>,
    #[untraced]
    error: RefCell<Option<Error>>,
}

impl Parsed {
    fn of(thread: &Thread, mut source: impl Iterator<Item = Result<Value, Error>>) -> Obj<Parsed> {
        let mut items = VecDeque::new();
        let error = source.try_for_each(|item| item.map(|item| items.push_back(item))).err();
        thread.make(Parsed { items: items.into(), error: error.into() })
    }
}

#[methods]
impl Parsed {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        match self.items.borrow_mut().pop_front() {
            None => self.error.take().map_or(Ok(None), Err).or_raise(thread),
            item => Ok(item),
        }
    }
}

fn text_of<'a>(thread: &Thread, value: &'a Value) -> PyResult<Text<'a>> {
    let text = value.downcast::<Str>().map(|string| string.text());
    text.ok_or_else(|| raise!(thread, TypeError, "expected str, got {}", value.class()))
}

fn key_value(thread: &Thread, key: Key) -> Value {
    match key {
        Key::Index(index) => thread.value(index),
        Key::Name(name) => thread.value(name),
    }
}

struct Parsers;

#[functions("_string")]
impl Parsers {
    /// Each literal of a format string, with the name, spec and conversion of the field after it.
    fn formatter_parser(thread: &mut Thread, template: &Value) -> PyResult<Obj<Parsed>> {
        let pieces = Parser::new(text_of(thread, template)?).map(|piece| {
            let template::Piece { literal, field } = piece?;
            let conversion = field.and_then(|field| field.conversion).map(|code| Str::from_char(thread, code));
            Ok(thread.value((literal, field.map(|field| field.name), field.map(|field| field.spec), conversion)))
        });
        Ok(Parsed::of(thread, pieces))
    }

    /// The argument that a field names, and for each lookup on it whether that is of an attribute, and its key.
    fn formatter_field_name_split(thread: &mut Thread, name: &Value) -> PyResult<(Value, Obj<Parsed>)> {
        let (first, accessors) = template::split_field_name(text_of(thread, name)?).or_raise(thread)?;
        let lookups = accessors.map(|accessor| match accessor? {
            Accessor::Attribute(name) => Ok(thread.value((true, name))),
            Accessor::Item(key) => Ok(thread.value((false, key_value(thread, key)))),
        });
        Ok((key_value(thread, first), Parsed::of(thread, lookups)))
    }
}
