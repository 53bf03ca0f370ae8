//! Running a pattern over a subject, once or from match to match.

use super::Pattern;
use super::found::Match;
use pyvm_sre::{MatchError, Mode, Request};
use pyvm_text::Text;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops::Range;

/// What is searched. A buffer cannot be resized meanwhile.
#[derive(Trace)]
pub enum Subject {
    Str(Obj<Str>),
    Bytes(Obj<Bytes>),
    Buffer(Buffer),
}

impl Subject {
    #[inline]
    pub fn of(thread: &mut Thread, value: &Value) -> PyResult<Subject> {
        if let Some(string) = value.downcast::<Str>() {
            return Ok(Subject::Str(string.clone()));
        } else if let Some(bytes) = value.exact::<Bytes>() {
            return Ok(Subject::Bytes(bytes.clone()));
        }
        let buffer = Buffer::of(thread, value).catch::<exc::Exception>(thread)?.flatten().map(Subject::Buffer);
        buffer.ok_or_else(|| raise!(thread, TypeError, "expected string or bytes-like object, got '{}'", value.class()))
    }

    #[inline]
    pub fn is_bytes(&self) -> bool {
        !matches!(self, Subject::Str(_))
    }

    #[inline]
    pub fn text<'a>(&'a self, thread: &'a Thread) -> Text<'a> {
        match self {
            Subject::Str(string) => string.text(),
            Subject::Bytes(bytes) => Text::Latin1(bytes),
            Subject::Buffer(buffer) => Text::Latin1(buffer.bytes(thread)),
        }
    }

    /// The part in `range`, as a `str` or `bytes`. A buffer may have shrunk since it was matched.
    #[inline]
    pub fn part(&self, thread: &Thread, range: Range<usize>) -> Value {
        match self {
            Subject::Str(string) if range.len() == string.len() => Str::to_exact(thread, string).into(),
            Subject::Str(string) => string.substring(thread, range).into(),
            Subject::Bytes(bytes) if range.len() == bytes.len() => bytes.to_value(),
            Subject::Bytes(bytes) => thread.value(&bytes[range]),
            Subject::Buffer(buffer) => {
                thread.value(&buffer.bytes(thread)[range.start.min(buffer.len())..range.end.min(buffer.len())])
            }
        }
    }
}

/// Where a match and each of its groups lie.
#[derive(Clone, Default)]
pub struct Spans {
    /// A group that took no part has -1 for both ends.
    pub ends: SmallVec<[(isize, isize); 3]>,
    pub last_index: Option<usize>,
}

impl Spans {
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        let &(start, end) = self.ends.get(group)?;
        (start >= 0).then_some(start as usize..end.max(start) as usize)
    }

    #[inline]
    pub fn whole(&self) -> Range<usize> {
        self.get(0).unwrap_or_default()
    }
}

/// A walk over a subject.
#[derive(Trace)]
pub struct Search {
    pub pattern: Obj<Pattern>,
    string: Value,
    pub subject: Subject,
    pos: usize,
    endpos: usize,
    next: usize,
    follows_empty_match: bool,
    /// Those of the last match.
    #[untraced]
    pub spans: Spans,
}

impl Search {
    #[inline]
    pub fn new(
        thread: &mut Thread,
        pattern: &Obj<Pattern>,
        string: &Value,
        pos: isize,
        endpos: isize,
    ) -> PyResult<Search> {
        let subject = Subject::of(thread, string)?;
        match (pattern.is_bytes, subject.is_bytes()) {
            (Some(false), true) => bail!(thread, TypeError, "cannot use a string pattern on a bytes-like object"),
            (Some(true), false) => bail!(thread, TypeError, "cannot use a bytes pattern on a string-like object"),
            _ => {}
        }
        let [pos, endpos] = [pos, endpos].map(|index| subject.text(thread).len().min(index.max(0) as usize));
        let (pattern, string, spans) = (pattern.clone(), string.clone(), Spans::default());
        Ok(Search { pattern, string, subject, pos, endpos, next: pos, follows_empty_match: false, spans })
    }

    /// Looks for the next match, and says whether there is one.
    pub fn advance(&mut self, thread: &mut Thread, mode: Mode) -> PyResult<bool> {
        let (program, mut matcher) = (&self.pattern.program, self.pattern.matcher.take().unwrap_or_default());
        let (pos, endpos, must_advance) = (self.next, self.endpos, self.follows_empty_match);
        let request = |subject| Request { mode, subject, pos, endpos, must_advance };
        let mut interruption = None;
        let mut should_stop = || {
            interruption = thread.check_interrupts().err();
            interruption.is_some()
        };
        let outcome = match &self.subject {
            Subject::Str(string) => matcher.run(program, request(string.text()), &mut should_stop),
            Subject::Bytes(bytes) => matcher.run(program, request(Text::Latin1(bytes)), &mut should_stop),
            // A signal handler could change these bytes, so it has to wait.
            Subject::Buffer(buffer) => matcher.run(program, request(Text::Latin1(buffer.bytes(thread))), &mut || false),
        };
        let captures = outcome
            .map_err(|_: MatchError| interruption.unwrap_or_else(|| thread.raise_with::<exc::MemoryError>(&[])))?;
        let found = captures.is_some();
        if let Some(captures) = captures {
            let ends = |group| captures.span(group).map_or((-1, -1), |span| (span.start as isize, span.end as isize));
            self.spans.ends.clear();
            self.spans.ends.extend((0..program.groups() + 1).map(ends));
            self.spans.last_index = captures.last_index();
            (self.next, self.follows_empty_match) = (captures.whole().end, captures.whole().is_empty());
        }
        self.pattern.matcher.set(Some(matcher));
        Ok(found)
    }

    /// The last match, whose spans it takes.
    #[inline]
    pub fn take_match(&mut self, thread: &Thread) -> Obj<Match> {
        let (pattern, string, spans) = (self.pattern.clone(), self.string.clone(), std::mem::take(&mut self.spans));
        thread.make(Match { pattern, string, pos: self.pos, endpos: self.endpos, spans })
    }

    #[inline]
    pub fn next_match(&mut self, thread: &mut Thread, mode: Mode) -> PyResult<Option<Obj<Match>>> {
        Ok(self.advance(thread, mode)?.then(|| self.take_match(thread)))
    }
}

/// Finds one match after another.
#[class(name = "_sre.SRE_Scanner")]
pub struct Scanner {
    pattern: Obj<Pattern>,
    /// `None` once a match has failed.
    search: RefCell<Option<Search>>,
}

impl Scanner {
    pub fn new(thread: &Thread, search: Search) -> Obj<Scanner> {
        thread.make(Scanner { pattern: search.pattern.clone(), search: Some(search).into() })
    }

    fn advance(&self, thread: &mut Thread, mode: Mode) -> PyResult<Option<Obj<Match>>> {
        let Ok(mut search) = self.search.try_borrow_mut() else {
            bail!(thread, ValueError, "regular expression scanner already executing");
        };
        let found = search.as_mut().map_or(Ok(None), |search| search.next_match(thread, mode))?;
        if found.is_none() {
            *search = None;
        }
        Ok(found)
    }
}

#[methods]
impl Scanner {
    fn py_match(&self, thread: &mut Thread) -> PyResult<Option<Obj<Match>>> {
        self.advance(thread, Mode::Match)
    }

    fn search(&self, thread: &mut Thread) -> PyResult<Option<Obj<Match>>> {
        self.advance(thread, Mode::Search)
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.search(thread)?.map(Value::from))
    }

    #[getter]
    fn pattern(&self) -> Obj<Pattern> {
        self.pattern.clone()
    }
}
