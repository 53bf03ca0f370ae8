//! Replacing matches: `Pattern.sub` and its templates.

use super::Pattern;
use super::found::Match;
use super::search::{Search, Spans, Subject};
use pyvm_sre::Mode;
use pyvm_text::{TextBuf, search};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::stringlike::OrRaise;
use std::ops::Range;

/// The pieces of a result, joined as they come.
struct Output<'a> {
    subject: &'a Subject,
    text: &'a mut TextBuf,
}

impl Output<'_> {
    #[inline]
    fn copy(&mut self, thread: &Thread, range: Range<usize>) -> PyResult<()> {
        let text = self.subject.text(thread);
        let end = range.end.min(text.len());
        self.text.try_push_text(text.slice(range.start.min(end)..end)).or_raise(thread)
    }

    #[inline]
    fn push(&mut self, thread: &mut Thread, piece: &Value) -> PyResult<()> {
        let index = usize::from(!self.text.is_empty());
        let pushed = match (self.subject.is_bytes(), piece.downcast::<Str>()) {
            (false, Some(string)) => self.text.try_push_text(string.text()),
            (true, _) if let Some(bytes) = Buffer::of(thread, piece)? => {
                self.text.try_push_text(pyvm_text::Text::Latin1(bytes.bytes(thread)))
            }
            (is_bytes, _) => {
                let wanted = if is_bytes { "a bytes-like object" } else { "str instance" };
                bail!(thread, TypeError, "sequence item {index}: expected {wanted}, {} found", piece.class());
            }
        };
        pushed.or_raise(thread)
    }
}

fn finish(thread: &Thread, subject: &Subject, text: TextBuf) -> Value {
    if subject.is_bytes() { thread.value(text.into_latin1()) } else { thread.value(text) }
}

/// A replacement, with references to groups.
#[class(name = "_sre.SRE_Template")]
pub struct Template {
    first: Value,
    /// A group, and the literal that follows it.
    rest: Vec<(usize, Value)>,
}

impl Template {
    pub fn new(thread: &Thread, items: &[Value]) -> PyResult<Template> {
        let invalid = || raise!(thread, TypeError, "invalid template");
        let Some((first, (rest, []))) = items.split_first().map(|(first, rest)| (first.clone(), rest.as_chunks()))
        else {
            return Err(invalid());
        };
        let rest = rest.iter().map(|[group, literal]| match group.as_int().map(IntRef::saturate) {
            Some(group @ 0..) => Ok((group.min(i64::MAX.into()) as usize, literal.clone())),
            Some(_) => Err(invalid()),
            None => bail!(thread, TypeError, "an integer is required"),
        });
        Ok(Template { first, rest: rest.collect::<PyResult<_>>()? })
    }

    /// Has `re` parse `source`, or find it in its cache.
    pub fn compile(thread: &mut Thread, pattern: &Obj<Pattern>, source: &Value) -> PyResult<Obj<Template>> {
        let plain = match source.downcast::<Str>() {
            Some(string) => Str::to_exact(thread, string).into(),
            None => Buffer::of(thread, source)?.map_or_else(|| source.clone(), |bytes| bytes.to_bytes(thread).into()),
        };
        let compile = thread.import_from("re", "_compile_template")?;
        ops::call(thread, &compile, [pattern.as_value(), &plain])?.to(thread)
    }

    fn write(&self, thread: &mut Thread, spans: &Spans, output: &mut Output) -> PyResult<()> {
        output.push(thread, &self.first)?;
        for (group, literal) in &self.rest {
            if *group >= spans.ends.len() {
                bail!(thread, IndexError, "no such group");
            }
            output.copy(thread, spans.get(*group).unwrap_or_default())?;
            output.push(thread, literal)?;
        }
        Ok(())
    }

    pub fn expand(&self, thread: &mut Thread, found: &Match) -> PyResult {
        if self.rest.is_empty() {
            return Ok(self.first.clone());
        }
        let (subject, mut text) = (Subject::of(thread, &found.string)?, TextBuf::new());
        self.write(thread, &found.spans, &mut Output { subject: &subject, text: &mut text })?;
        Ok(finish(thread, &subject, text))
    }
}

enum Replacement {
    Function,
    Literal,
    Template(Obj<Template>),
}

/// The result of `Pattern.subn`.
pub fn substitute(
    thread: &mut Thread,
    pattern: &Obj<Pattern>,
    with: &Value,
    string: &Value,
    most: isize,
) -> PyResult<(Value, isize)> {
    let replacement = if with.exact::<Str>().is_none() && ops::is_callable(thread, with) {
        Replacement::Function
    } else {
        match Subject::of(thread, with).catch::<exc::TypeError>(thread)? {
            Some(literal) if search::find_char(literal.text(thread), b'\\'.into()).is_none() => Replacement::Literal,
            _ => Replacement::Template(Template::compile(thread, pattern, with)?),
        }
    };
    let mut search = Search::new(thread, pattern, string, 0, isize::MAX)?;
    let (len, mut text, mut count, mut end) = (search.subject.text(thread).len(), TextBuf::new(), 0, 0);
    while (most == 0 || count < most) && search.advance(thread, Mode::Search)? {
        if count == 0 {
            text.try_reserve(len + 16).or_raise(thread)?;
        }
        let whole = search.spans.whole();
        let found = matches!(replacement, Replacement::Function).then(|| search.take_match(thread));
        let mut output = Output { subject: &search.subject, text: &mut text };
        output.copy(thread, end..whole.start)?;
        match (&replacement, found) {
            (Replacement::Template(template), _) => template.write(thread, &search.spans, &mut output)?,
            (_, Some(found)) => match ops::call(thread, with, [found.as_value()])? {
                nothing if nothing.is_none() => {}
                piece => output.push(thread, &piece)?,
            },
            _ => output.push(thread, with)?,
        }
        (count, end) = (count + 1, whole.end);
    }
    if count == 0 {
        return Ok((search.subject.part(thread, 0..len), 0));
    }
    Output { subject: &search.subject, text: &mut text }.copy(thread, end..len)?;
    Ok((finish(thread, &search.subject, text), count))
}
