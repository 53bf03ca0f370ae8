//! The interface for running a program: what to ask, and what comes back.

use std::fmt;
use std::ops::Range;

use pyvm_text::Text;

use crate::engine;
use crate::program::Program;
use crate::state::State;

/// The method of `re.Pattern` to act as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Match,
    FullMatch,
    Search,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub mode: Mode,
    pub subject: Text<'a>,
    /// Where matching starts. Anchors and lookbehinds still see what comes before it.
    pub pos: usize,
    /// Where the subject is taken to end. Both positions are clamped to its length.
    pub endpos: usize,
    /// Refuses an empty match at `pos`. Iteration sets this after it has found one there.
    pub must_advance: bool,
}

impl<'a> Request<'a> {
    /// A request over the whole of `subject`.
    pub fn new(mode: Mode, subject: Text<'a>) -> Self {
        Self { mode, subject, pos: 0, endpos: usize::MAX, must_advance: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchError {
    /// The caller's callback asked to stop.
    Interrupted,
    OutOfMemory,
}

impl fmt::Display for MatchError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Interrupted => "the match was interrupted",
            Self::OutOfMemory => "the match ran out of memory",
        })
    }
}

impl std::error::Error for MatchError {}

/// Working memory, which can be used with any program. Once warm, it does not allocate for ordinary matches.
#[derive(Debug, Default)]
pub struct Matcher {
    state: State,
}

impl Matcher {
    /// Looks for a match. `should_stop` is called every few thousand steps.
    pub fn run(
        &mut self,
        program: &Program,
        request: Request<'_>,
        should_stop: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Captures<'_>>, MatchError> {
        let state = &mut self.state;
        let outcome = match request.subject {
            Text::Latin1(units) => engine::run(program, units, &request, state, should_stop),
            Text::Ucs2(units) => engine::run(program, units, &request, state, should_stop),
            Text::Ucs4(units) => engine::run(program, units, &request, state, should_stop),
        };
        state.finish();
        Ok(outcome?.map(|whole| Captures { whole, groups: program.groups(), state }))
    }
}

/// The spans of a match, in characters from the start of the subject.
#[derive(Debug)]
pub struct Captures<'a> {
    whole: Range<usize>,
    groups: usize,
    state: &'a State,
}

impl Captures<'_> {
    /// The span of the whole match.
    #[inline]
    pub fn whole(&self) -> Range<usize> {
        self.whole.clone()
    }

    /// The span of a group, where 0 is the whole match. It is `None` if the group took no part or does not exist.
    #[inline]
    pub fn span(&self, group: usize) -> Option<Range<usize>> {
        match group.checked_sub(1) {
            None => Some(self.whole()),
            Some(index) if index < self.groups => self.state.span(index * 2),
            Some(_) => None,
        }
    }

    /// `Match.lastindex`: the group that was closed last.
    #[inline]
    pub fn last_index(&self) -> Option<usize> {
        (self.state.last_index > 0).then_some(self.state.last_index as usize)
    }
}
