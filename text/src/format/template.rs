//! Parsing `str.format` templates and their field names.

use super::cursor::Cursor;
use crate::{Error, Text, search};

/// Literal text, and the replacement field that follows it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Piece<'a> {
    pub literal: Text<'a>,
    pub field: Option<Field<'a>>,
}

/// `{name!conversion:spec}`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field<'a> {
    pub name: Text<'a>,
    pub conversion: Option<u32>,
    pub spec: Text<'a>,
}

impl Field<'_> {
    /// Whether the spec is itself a template, to be expanded first.
    #[inline]
    pub fn has_nested_fields(&self) -> bool {
        !self.spec.is_empty() && search::find_char(self.spec, b'{'.into()).is_some()
    }
}

/// The pieces of a template, as `_string.formatter_parser` gives them.
#[derive(Clone)]
pub struct Parser<'a>(Cursor<'a>);

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(template: Text<'a>) -> Self {
        Self(Cursor::new(template))
    }

    /// How much has been read. A parser for the rest of the template carries on from here.
    pub fn position(&self) -> usize {
        self.0.position
    }

    #[inline(always)]
    fn piece(&mut self) -> Result<Piece<'a>, Error> {
        let start = self.0.position;
        let literal = self.0.take_until(b"{}");
        let Some(brace) = self.0.eat_any(b"{}") else { return Ok(Piece { literal, field: None }) };
        let with_brace = self.0.since(start);
        if self.0.eat(brace) {
            return Ok(Piece { literal: with_brace, field: None });
        }
        if brace == b'}' || self.0.is_at_end() {
            return Err(Error::value(format!("Single '{}' encountered in format string", char::from(brace))));
        }
        Ok(Piece { literal, field: Some(self.field().map_err(Error::value)?) })
    }

    #[inline(always)]
    fn field(&mut self) -> Result<Field<'a>, &'static str> {
        let cursor = &mut self.0;
        let start = cursor.position;
        cursor.take_until(b"{}[:!");
        while cursor.eat(b'[') {
            cursor.take_until(b"]");
            cursor.take_until(b"{}[:!");
        }
        let mut field = Field { name: cursor.since(start), conversion: None, spec: Text::EMPTY };
        match cursor.eat_any(b"{}:!") {
            None => return Err("expected '}' before end of string"),
            Some(b'{') => return Err("unexpected '{' in field name"),
            Some(b'}') => return Ok(field),
            Some(b'!') => {
                let conversion = cursor.next_code().ok_or("end of string while looking for conversion specifier")?;
                field.conversion = (conversion != 0).then_some(conversion);
                if cursor.eat(b'}') {
                    return Ok(field);
                }
                if cursor.next_code().is_some_and(|code| code != u32::from(b':')) {
                    return Err("expected ':' after conversion specifier");
                }
            }
            Some(_) => {}
        }
        field.spec = cursor.take_balanced(b'{', b'}').ok_or("unmatched '{' in format spec")?;
        Ok(field)
    }
}

impl<'a> Iterator for Parser<'a> {
    type Item = Result<Piece<'a>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_at_end()).then(|| self.piece())
    }
}

/// An argument or an item. An empty name stands for the next positional argument.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Key<'a> {
    Index(usize),
    Name(Text<'a>),
}

impl<'a> Key<'a> {
    #[inline(always)]
    fn parse(text: Text<'a>) -> Result<Self, Error> {
        let mut cursor = Cursor::new(text);
        Ok(cursor.number()?.filter(|_| cursor.is_at_end()).map_or(Key::Name(text), Key::Index))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Accessor<'a> {
    Attribute(Text<'a>),
    Item(Key<'a>),
}

/// The argument that a field names and the lookups on it, as `_string.formatter_field_name_split` gives them.
#[inline(always)]
pub fn split_field_name(name: Text<'_>) -> Result<(Key<'_>, Accessors<'_>), Error> {
    let mut cursor = Cursor::new(name);
    Ok((Key::parse(cursor.take_until(b".["))?, Accessors(cursor)))
}

#[derive(Clone)]
pub struct Accessors<'a>(Cursor<'a>);

impl<'a> Accessors<'a> {
    fn accessor(&mut self) -> Result<Accessor<'a>, Error> {
        let accessor = if self.0.eat(b'.') {
            Accessor::Attribute(self.0.take_until(b".["))
        } else if self.0.next_code() == Some(b'['.into()) {
            let key = self.0.take_until(b"]");
            self.0.next_code().ok_or_else(|| Error::value("Missing ']' in format string"))?;
            Accessor::Item(Key::parse(key)?)
        } else {
            return Err(Error::value("Only '.' or '[' may follow ']' in format field specifier"));
        };
        match accessor {
            Accessor::Attribute(name) | Accessor::Item(Key::Name(name)) if name.is_empty() => {
                Err(Error::value("Empty attribute in format string"))
            }
            _ => Ok(accessor),
        }
    }
}

impl<'a> Iterator for Accessors<'a> {
    type Item = Result<Accessor<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_at_end()).then(|| self.accessor())
    }
}
