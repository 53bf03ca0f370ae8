//! An f-string, a t-string or a format specification as a flat list of text and replacement fields.

use crate::constant::{Value, literal};
use crate::context::Context;
use crate::token::{Kind, Tokenizer};
use pyvm_opcodes::Conversion;
use ruff_python_ast::{self as ast, ConversionFlag, Expr, InterpolatedStringElement as Element};
use ruff_text_size::{Ranged, TextRange, TextSize};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Never empty, and never next to other text.
    Text(&'a [u8], TextRange),
    Field(Replacement<'a>),
}

#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub value: &'a Expr,
    pub conversion: Conversion,
    pub specification: Option<&'a ast::InterpolatedStringFormatSpec>,
    pub is_raw: bool,
    pub range: TextRange,
}

pub type Pieces<'a> = SmallVec<[Piece<'a>; 6]>;

impl<'a> Replacement<'a> {
    /// The source of the value, as a template keeps it.
    pub fn text(&self, context: &Context<'a>) -> Value<'a> {
        context.source.constant_at(self.range).unwrap_or_else(|| {
            let end = context.source.next_token(self.value.end());
            Value::text(without_comments(context, TextRange::new(end.min(self.range.start() + TextSize::new(1)), end)))
        })
    }

    pub fn specification(&self, context: &Context<'a>) -> Pieces<'a> {
        let mut builder = Builder::new(context);
        self.specification.iter().for_each(|specification| builder.elements(&specification.elements, self.is_raw));
        builder.finish()
    }
}

/// The source of some code in a replacement field.
fn without_comments<'a>(context: &Context<'a>, range: TextRange) -> &'a str {
    let code = context.source.slice(range);
    if !code.contains('#') {
        return code;
    }
    let (bracketed, mut tokenizer, mut kept) = (format!("({code}"), Tokenizer::default(), String::new());
    let (mut lines, mut end) = (bracketed.split_inclusive('\n'), 1);
    tokenizer.is_lenient = true;
    while let Ok(token) = tokenizer.next_token(&mut |text| text.extend(lines.next()))
        && token.kind != Kind::End
    {
        if let (Kind::Comment, Some(comment)) = (token.kind, token.range) {
            kept += &bracketed[std::mem::replace(&mut end, comment.end)..comment.start];
        }
    }
    context.arena.alloc_str(&(kept + &bracketed[end..]))
}

pub fn f_string<'a>(context: &Context<'a>, string: &'a ast::ExprFString) -> Pieces<'a> {
    let mut builder = Builder::new(context);
    for part in &string.value {
        match part {
            ast::FStringPart::Literal(part) => builder.literal(&part.value, part.range, part.flags.prefix().is_raw()),
            ast::FStringPart::FString(part) => builder.elements(&part.elements, part.flags.prefix().is_raw()),
        }
    }
    builder.finish()
}

pub fn t_string<'a>(context: &Context<'a>, string: &'a ast::ExprTString) -> Pieces<'a> {
    let mut builder = Builder::new(context);
    string.value.iter().for_each(|part| builder.elements(&part.elements, part.flags.prefix().is_raw()));
    builder.finish()
}

/// `format % values`, if the format has only a plain `%s`, `%r` or `%a` for each value.
pub fn percent_format<'a>(context: &Context<'a>, mut format: &'a [u8], values: &'a [Expr]) -> Option<Pieces<'a>> {
    let mut builder = Builder::new(context);
    let mut values = values.iter();
    while let Some(percent) = memchr::memchr(b'%', format) {
        builder.text(&format[..percent]);
        let letter = *format.get(percent + 1)?;
        format = &format[percent + 2..];
        if letter == b'%' {
            builder.text(b"%");
            continue;
        }
        let conversion = *Conversion::ALL.iter().find(|conversion| conversion.text().as_bytes() == [letter])?;
        let value = values.next().filter(|value| !value.is_starred_expr())?;
        builder.field(Replacement { value, conversion, specification: None, is_raw: false, range: value.range() });
    }
    builder.text(format);
    values.next().is_none().then(|| builder.finish())
}

struct Builder<'a, 'context> {
    context: &'context Context<'a>,
    pieces: Pieces<'a>,
    pending: SmallVec<[&'a [u8]; 4]>,
    pending_range: Option<TextRange>,
}

impl<'a, 'context> Builder<'a, 'context> {
    fn new(context: &'context Context<'a>) -> Self {
        Self { context, pieces: Pieces::new(), pending: SmallVec::new(), pending_range: None }
    }

    fn text(&mut self, text: &'a [u8]) {
        if !text.is_empty() {
            self.pending.push(text);
        }
    }

    fn literal(&mut self, decoded: &'a str, range: TextRange, is_raw: bool) {
        self.text(literal::text(self.context, decoded, range, is_raw));
        self.cover(range);
    }

    fn cover(&mut self, range: TextRange) {
        self.pending_range = Some(self.pending_range.map_or(range, |earlier| earlier.cover(range)));
    }

    fn elements(&mut self, elements: &'a [Element], is_raw: bool) {
        for element in elements {
            let field = match element {
                Element::Interpolation(field) => field,
                Element::Literal(text) => {
                    self.literal(&text.value, text.range, is_raw);
                    continue;
                }
            };
            if let Some(debug) = &field.debug_text {
                let length = debug.leading().len() + debug.expression().len() + debug.trailing().len();
                let range = TextRange::at(field.start() + TextSize::new(1), TextSize::new(length as u32));
                self.text(without_comments(self.context, range).as_bytes());
                self.cover(range);
            }
            let conversion = match field.conversion {
                ConversionFlag::None if field.debug_text.is_some() && field.format_spec.is_none() => Conversion::Repr,
                ConversionFlag::None => Conversion::None,
                ConversionFlag::Str => Conversion::Str,
                ConversionFlag::Repr => Conversion::Repr,
                ConversionFlag::Ascii => Conversion::Ascii,
            };
            let specification = field.format_spec.as_deref();
            self.field(Replacement { value: &field.expression, conversion, specification, is_raw, range: field.range });
        }
    }

    fn field(&mut self, field: Replacement<'a>) {
        self.end_text();
        self.pieces.push(Piece::Field(field));
    }

    fn end_text(&mut self) {
        let range = self.pending_range.take().unwrap_or_default();
        match *self.pending {
            [] => {}
            [text] => self.pieces.push(Piece::Text(text, range)),
            _ => self.pieces.push(Piece::Text(self.context.arena.alloc_slice_copy(&self.pending.concat()), range)),
        }
        self.pending.clear();
    }

    fn finish(mut self) -> Pieces<'a> {
        self.end_text();
        self.pieces
    }
}
