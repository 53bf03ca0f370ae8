//! `re.Match`.

use super::search::{Spans, Subject};
use super::{Pattern, Template};
use pyvm_vm::prelude::*;

/// Where a regular expression matched, and what its groups captured.
#[class(name = "re.Match")]
pub struct Match {
    pub pattern: Obj<Pattern>,
    pub string: Value,
    pub pos: usize,
    pub endpos: usize,
    #[untraced]
    pub spans: Spans,
}

impl Match {
    /// The number of the group that `key` numbers or names. No key means the whole match.
    #[inline]
    fn number(&self, thread: &mut Thread, key: Option<&Value>) -> PyResult<usize> {
        let number = match key {
            None => Some(0),
            Some(key) if let Some(small) = key.as_small_int() => Some(small),
            Some(key) if key.class().has_special(thread, Special::Index) => {
                Some(key.to::<ClampedIndex>(thread)?.0 as i64)
            }
            Some(_) if self.pattern.numbers.len(thread) == 0 => None,
            Some(name) => self.pattern.numbers.get(thread, name)?.and_then(|number| number.as_small_int()),
        };
        (number.map(|number| number as usize).filter(|&number| number < self.spans.ends.len()))
            .ok_or_else(|| raise!(thread, IndexError, "no such group"))
    }

    #[inline]
    fn captured(&self, thread: &mut Thread, key: Option<&Value>, default: &Value) -> PyResult {
        match self.spans.get(self.number(thread, key)?) {
            Some(span) => {
                thread.check_size(span.len(), 1)?;
                Ok(Subject::of(thread, &self.string)?.part(thread, span))
            }
            None => Ok(default.clone()),
        }
    }
}

#[methods]
impl Match {
    /// The text of the match or of one group, or a tuple for several groups.
    fn group(&self, thread: &mut Thread, #[rest] groups: &[Value]) -> PyResult {
        if groups.len() < 2 {
            return self.captured(thread, groups.first(), Value::none());
        }
        let texts =
            groups.iter().map(|key| self.captured(thread, Some(key), Value::none())).collect::<PyResult<_>>()?;
        Ok(Tuple::from_vec(thread, texts).into())
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.captured(thread, Some(key), Value::none())
    }

    /// The text of every group, with default for those that took no part.
    fn groups(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(Value::none())]
        default: &Value,
    ) -> PyResult<Obj<Tuple>> {
        let subject = Subject::of(thread, &self.string)?;
        let text = |group| self.spans.get(group).map_or_else(|| default.clone(), |span| subject.part(thread, span));
        Ok(Tuple::collect(thread, (1..self.spans.ends.len()).map(text)))
    }

    /// The text of every named group, with default for those that took no part.
    fn groupdict(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(Value::none())]
        default: &Value,
    ) -> PyResult<Obj<Dict>> {
        let (texts, mut position) = (Dict::new(thread), 0);
        while let Some((name, number)) = self.pattern.numbers.next_item(thread, &mut position) {
            let text = self.captured(thread, Some(&number), default)?;
            texts.set(thread, name, text)?;
        }
        Ok(texts)
    }

    /// Where the match or a group starts and ends, or (-1, -1).
    fn span(&self, thread: &mut Thread, #[optional] group: Option<&Value>) -> PyResult<(isize, isize)> {
        self.number(thread, group).map(|number| self.spans.ends[number])
    }

    /// Where the match or a group starts, or -1.
    fn start(&self, thread: &mut Thread, #[optional] group: Option<&Value>) -> PyResult<isize> {
        self.span(thread, group).map(|(start, _)| start)
    }

    /// Where the match or a group ends, or -1.
    fn end(&self, thread: &mut Thread, #[optional] group: Option<&Value>) -> PyResult<isize> {
        self.span(thread, group).map(|(_, end)| end)
    }

    /// The template with its escapes and references to groups replaced, as sub() does.
    fn expand(&self, thread: &mut Thread, #[named] template: &Value) -> PyResult {
        Template::compile(thread, &self.pattern, template)?.expand(thread, self)
    }

    /// What was searched.
    #[getter]
    fn string(&self) -> Value {
        self.string.clone()
    }

    /// The pattern that matched.
    #[getter]
    fn re(&self) -> Obj<Pattern> {
        self.pattern.clone()
    }

    /// Where the search began.
    #[getter]
    fn pos(&self) -> usize {
        self.pos
    }

    /// Where the search had to end.
    #[getter]
    fn endpos(&self) -> usize {
        self.endpos
    }

    /// The number of the group that was closed last.
    #[getter]
    fn lastindex(&self) -> Option<usize> {
        self.spans.last_index
    }

    /// The name of the group that was closed last.
    #[getter]
    fn lastgroup(&self) -> Option<Value> {
        self.pattern.names.get(self.spans.last_index?).cloned()
    }

    #[getter]
    fn regs(&self, thread: &mut Thread) -> Obj<Tuple> {
        Tuple::collect(thread, self.spans.ends.iter().map(|&ends| thread.value(ends)))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let text = self.captured(thread, None, Value::none()).and_then(|text| ops::repr(thread, &text))?;
        Ok(format!(
            "<re.Match object; span={:?}, match={}>",
            self.spans.ends[0],
            text.text().slice(0..text.len().min(50))
        ))
    }

    fn __copy__(this: Value) -> Value {
        this
    }

    fn __deepcopy__(this: Value, _memo: &Value) -> Value {
        this
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }
}
