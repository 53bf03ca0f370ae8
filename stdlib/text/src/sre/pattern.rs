//! `re.Pattern`.

use super::found::Match;
use super::replace::substitute;
use super::search::{Scanner, Search, Subject};
use pyvm_sre::{Matcher, Mode, Program};
use pyvm_vm::prelude::*;
use pyvm_vm::types::MappingProxy;
use std::cell::Cell;

/// A compiled regular expression.
#[class(name = "re.Pattern", weakrefs)]
pub struct Pattern {
    pub source: Value,
    pub flags: i32,
    /// `None` if there is no source to tell by.
    pub is_bytes: Option<bool>,
    /// The number of each named group.
    pub numbers: Obj<Dict>,
    /// The name of each group, or `None`.
    pub names: Obj<Tuple>,
    pub code: Vec<u32>,
    #[untraced]
    pub program: Program,
    /// Working memory, which a search takes while it runs.
    #[untraced]
    pub matcher: Cell<Option<Box<Matcher>>>,
}

impl Pattern {
    pub fn new(
        thread: &mut Thread,
        source: Value,
        flags: i32,
        code: Vec<u32>,
        groups: usize,
        numbers: Obj<Dict>,
        names: Obj<Tuple>,
    ) -> PyResult<Obj<Pattern>> {
        let is_bytes = (!source.is_none()).then(|| Subject::of(thread, &source)).transpose()?;
        let is_bytes = is_bytes.map(|source| source.is_bytes());
        let Ok(program) = Program::new(&code, groups) else { bail!(thread, RuntimeError, "invalid SRE code") };
        Ok(thread.make(Pattern { source, flags, is_bytes, numbers, names, code, program, matcher: Cell::default() }))
    }
}

type This<'a> = &'a Obj<Pattern>;

const FLAG_NAMES: [(i32, &str); 8] = [
    (2, "IGNORECASE"),
    (4, "LOCALE"),
    (8, "MULTILINE"),
    (16, "DOTALL"),
    (32, "UNICODE"),
    (64, "VERBOSE"),
    (128, "DEBUG"),
    (256, "ASCII"),
];

#[methods]
impl Pattern {
    /// The match at the start of the string, or None.
    fn py_match(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Obj<Match>>> {
        Search::new(thread, this, string, pos, endpos)?.next_match(thread, Mode::Match)
    }

    /// The match of the whole string, or None.
    fn fullmatch(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Obj<Match>>> {
        Search::new(thread, this, string, pos, endpos)?.next_match(thread, Mode::FullMatch)
    }

    /// The first match anywhere in the string, or None.
    fn search(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Option<Obj<Match>>> {
        Search::new(thread, this, string, pos, endpos)?.next_match(thread, Mode::Search)
    }

    /// Every match, as its text, its one group, or a tuple of its groups.
    fn findall(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Vec<Value>> {
        let (mut search, mut all) = (Search::new(thread, this, string, pos, endpos)?, Vec::new());
        while search.advance(thread, Mode::Search)? {
            thread.check_growth(&all)?;
            let group = |group| search.subject.part(thread, search.spans.get(group).unwrap_or_default());
            all.push(match this.groups() {
                count @ ..2 => group(count),
                count => Tuple::collect(thread, (1..count + 1).map(group)).into(),
            });
        }
        Ok(all)
    }

    /// An iterator over the matches.
    fn finditer(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Obj<Scanner>> {
        Search::new(thread, this, string, pos, endpos).map(|search| Scanner::new(thread, search))
    }

    fn scanner(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] pos: isize,
        #[default(isize::MAX)] endpos: isize,
    ) -> PyResult<Obj<Scanner>> {
        Pattern::finditer(this, thread, string, pos, endpos)
    }

    /// The pieces between matches, with the groups of each match in its place.
    fn split(
        this: This,
        thread: &mut Thread,
        #[named] string: &Value,
        #[default(0)] maxsplit: isize,
    ) -> PyResult<Vec<Value>> {
        let (mut search, mut pieces) = (Search::new(thread, this, string, 0, isize::MAX)?, Vec::new());
        let (mut cuts, mut end) = (0, 0);
        while (maxsplit == 0 || cuts < maxsplit) && search.advance(thread, Mode::Search)? {
            thread.check_growth(&pieces)?;
            pieces.push(search.subject.part(thread, end..search.spans.whole().start.max(end)));
            let groups = (1..=this.groups()).map(|group| search.spans.get(group));
            pieces.extend(groups.map(|span| span.map(|span| search.subject.part(thread, span)).unwrap_or_default()));
            (cuts, end) = (cuts + 1, search.spans.whole().end);
        }
        pieces.push(search.subject.part(thread, end..search.subject.text(thread).len()));
        Ok(pieces)
    }

    /// The string with its matches replaced by a template, or by what a function makes of each.
    fn sub(
        this: This,
        thread: &mut Thread,
        #[named] repl: &Value,
        string: &Value,
        #[default(0)] count: isize,
    ) -> PyResult {
        substitute(thread, this, repl, string, count).map(|(replaced, _)| replaced)
    }

    /// The result of sub(), and the number of replacements.
    fn subn(
        this: This,
        thread: &mut Thread,
        #[named] repl: &Value,
        string: &Value,
        #[default(0)] count: isize,
    ) -> PyResult<(Value, isize)> {
        substitute(thread, this, repl, string, count)
    }

    /// The text that was compiled.
    #[getter]
    fn pattern(&self) -> Value {
        self.source.clone()
    }

    /// The flags, including those in the text.
    #[getter]
    fn flags(&self) -> i32 {
        self.flags
    }

    /// The number of capturing groups.
    #[getter]
    pub fn groups(&self) -> usize {
        self.program.groups()
    }

    /// The number of each named group.
    #[getter]
    fn groupindex(&self, thread: &mut Thread) -> PyResult {
        match self.numbers.len(thread) {
            0 => Ok(Dict::new(thread).into()),
            _ => ops::call(thread, &MappingProxy::class().to_value(), [self.numbers.as_value()]),
        }
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let is_implied = self.is_bytes == Some(false) && self.flags & (4 | 32 | 256) == 32;
        let flags = if is_implied { self.flags & !32 } else { self.flags };
        let named = FLAG_NAMES.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, name)| format!("re.{name}"));
        let others = Some(flags & !0x1fe).filter(|&others| others != 0).map(|others| format!("{others:#x}"));
        let flags = named.chain(others).collect::<Vec<_>>().join("|");
        let source = ops::repr(thread, &self.source)?;
        Ok(format!(
            "re.compile({}{}{flags})",
            source.text().slice(0..source.len().min(200)),
            if flags.is_empty() { "" } else { ", " }
        ))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(ops::hash(thread, &self.source)? ^ i64::from(self.flags))
    }

    fn __eq__(&self, thread: &mut Thread, value: &Value) -> PyResult {
        let Some(other) = value.exact::<Pattern>() else { return Ok(ops::or_not_implemented(None)) };
        let is_alike = (self.flags, self.is_bytes, &self.code) == (other.flags, other.is_bytes, &other.code);
        Ok(Value::from_bool(is_alike && ops::equal(thread, &self.source, &other.source)?))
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
