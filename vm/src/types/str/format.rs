//! `str.format`: fetching and formatting the value of each field.

use crate::prelude::*;
use crate::types::stringlike::OrRaise;
use pyvm_text::format::template::{self, Accessor, Field, Key, Parser};
use pyvm_text::{Text, TextBuf, number, quote};

pub enum Source<'a> {
    Arguments(Args<'a>),
    Mapping(&'a Value),
}

#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Manual,
    /// With the next field's number.
    Automatic(usize),
}

struct Expander<'a> {
    source: Source<'a>,
    numbering: Numbering,
}

#[inline(always)]
pub fn expand(thread: &mut Thread, template: &Str, source: Source) -> PyResult<TextBuf> {
    let mut expanded = TextBuf::with_capacity(template.len() + 40);
    Expander { source, numbering: Numbering::Undecided }.expand(thread, template.text(), 2, &mut expanded)?;
    Ok(expanded)
}

impl Expander<'_> {
    fn expand(&mut self, thread: &mut Thread, template: Text, depth: u8, out: &mut TextBuf) -> PyResult<()> {
        if depth == 0 {
            bail!(thread, ValueError, "Max string recursion exceeded");
        }
        for piece in Parser::new(template) {
            let piece = piece.or_raise(thread)?;
            out.push_text(piece.literal);
            let Some(field) = piece.field else { continue };
            let value = self.value(thread, &field)?;
            let spec = if field.has_nested_fields() {
                let mut spec = TextBuf::new();
                self.expand(thread, field.spec, depth - 1, &mut spec)?;
                Str::new(thread, spec.as_text())
            } else if let (true, Some(small)) = (field.spec.is_empty(), value.as_small_int()) {
                number::int_repr(number::Int::Small(small), 0, out).or_raise(thread)?;
                continue;
            } else if let (true, Some(text)) = (field.spec.is_empty(), value.exact::<Str>()) {
                out.try_push_text(text.text()).or_raise(thread)?;
                continue;
            } else {
                Str::new(thread, field.spec)
            };
            out.try_push_text(ops::format(thread, &value, &spec)?.text()).or_raise(thread)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, thread: &mut Thread, field: &Field) -> PyResult {
        let (key, accessors) = template::split_field_name(field.name).or_raise(thread)?;
        let mut value = self.argument(thread, key)?;
        for accessor in accessors {
            value = match accessor.or_raise(thread)? {
                Accessor::Attribute(name) => {
                    ops::get_attr(thread, &value, &thread.intern_str(&Str::new(thread, name)))?
                }
                Accessor::Item(Key::Index(index)) => ops::get_item(thread, &value, &thread.value(index))?,
                Accessor::Item(Key::Name(name)) => ops::get_item(thread, &value, &thread.value(name))?,
            };
        }
        match field.conversion.map(|code| (u8::try_from(code), code)) {
            None => Ok(value),
            Some((Ok(b's'), _)) => ops::str(thread, &value).map(Value::from),
            Some((Ok(b'r'), _)) => ops::repr(thread, &value).map(Value::from),
            Some((Ok(b'a'), _)) => {
                let mut escaped = TextBuf::new();
                quote::ascii(ops::repr(thread, &value)?.text(), &mut escaped);
                Ok(thread.value(escaped))
            }
            Some((Ok(letter @ 33..127), _)) => {
                bail!(thread, ValueError, "Unknown conversion specifier {}", letter as char)
            }
            Some((_, code)) => bail!(thread, ValueError, "Unknown conversion specifier \\x{code:x}"),
        }
    }

    #[inline(always)]
    fn argument(&mut self, thread: &mut Thread, key: Key) -> PyResult {
        const AUTOMATIC: &str = "automatic field numbering";
        const MANUAL: &str = "manual field specification";
        let index;
        (index, self.numbering) = match (key, self.numbering) {
            (Key::Name(name), _) if !name.is_empty() => return self.named(thread, name),
            (Key::Name(_), Numbering::Undecided) => (0, Numbering::Automatic(1)),
            (Key::Name(_), Numbering::Automatic(next)) => (next, Numbering::Automatic(next + 1)),
            (Key::Name(_), Numbering::Manual) => {
                bail!(thread, ValueError, "cannot switch from {MANUAL} to {AUTOMATIC}")
            }
            (_, Numbering::Automatic(_)) => bail!(thread, ValueError, "cannot switch from {AUTOMATIC} to {MANUAL}"),
            (Key::Index(index), _) => (index, Numbering::Manual),
        };
        let Source::Arguments(args) = &self.source else {
            bail!(thread, ValueError, "Format string contains positional fields");
        };
        (args.positional().get(index).cloned()).ok_or_else(|| {
            raise!(thread, IndexError, "Replacement index {index} out of range for positional args tuple")
        })
    }

    fn named(&self, thread: &mut Thread, name: Text) -> PyResult {
        match &self.source {
            Source::Mapping(mapping) => ops::get_item(thread, mapping, &thread.value(name)),
            Source::Arguments(args) => match args.keywords().find(|(keyword, _)| keyword.text() == name) {
                Some((_, value)) => Ok(value.clone()),
                None => Err(thread.raise_with::<exc::KeyError>(&[thread.value(name)])),
            },
        }
    }
}
