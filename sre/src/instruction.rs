//! The instructions that the engine runs.
//!
//! Unless it says otherwise, an instruction that succeeds goes on to the next, and one that fails resumes the
//! latest choice. Fields are indices: of instructions, of the program's classes and literals, or of registers.
//! Registers `2n` and `2n + 1` hold the span of group `n + 1`. After those, each counted repeat, atomic group and
//! lookaround has a pair of its own.

use crate::case::Fold;
use crate::code::MAX_REPEAT;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction {
    Accept,
    Fail,
    Char(u32),
    Literal {
        start: u32,
        end: u32,
    },
    Class(u32),
    At(Anchor),
    /// Tests whether just one of the characters on either side is in the class `word`.
    Boundary {
        word: u32,
        expected: bool,
    },
    /// Records the position as one end of a group.
    Mark(u32),
    Backreference {
        register: u32,
        fold: Fold,
    },
    IfCaptured {
        register: u32,
        otherwise: u32,
    },
    Jump(u32),
    /// Goes to `first`, leaving a choice to go to `second` instead.
    Split {
        first: u32,
        second: u32,
    },

    /// Takes as many characters of a class as it may.
    Run {
        class: u32,
        bounds: Bounds,
        then: AfterRun,
    },
    /// Follows a greedy `Run`, and returns its characters until the rest of the pattern could match.
    GiveBack,
    /// Takes as few characters of a class as it may. `TakeMore` follows.
    LazyRun {
        class: u32,
        bounds: Bounds,
    },
    /// Takes further characters until the rest of the pattern could match.
    TakeMore {
        class: u32,
    },

    /// Clears a repeat's registers (its count, and where its last optional turn began) and goes to its `test`.
    RepeatStart {
        register: u32,
        test: u32,
    },
    /// Chooses between `body` (for a required turn), the `RepeatAgain` that follows, and the exit after that.
    RepeatTest {
        register: u32,
        bounds: Bounds,
        body: u32,
        greedy: bool,
    },
    /// Begins an optional turn.
    RepeatAgain {
        register: u32,
        body: u32,
    },

    /// Records the number of choices and the position. A lookaround names the instruction `after` its end.
    Enter {
        register: u32,
        after: Option<u32>,
    },
    StepBack(u32),
    /// Drops the choices made since `Enter`.
    Cut {
        register: u32,
    },
    /// Drops the choices made since `Enter`, and returns to its position.
    Rewind {
        register: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Start,
    LineStart,
    End,
    LineEnd,
    /// The end, or a newline just before it.
    LastLineEnd,
}

/// How many times something repeats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub min: u32,
    pub max: u32,
}

impl Bounds {
    pub fn is_unbounded(self) -> bool {
        self.max == MAX_REPEAT
    }

    pub fn most(self) -> usize {
        if self.is_unbounded() { usize::MAX } else { self.max as usize }
    }
}

/// What comes after a `Run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AfterRun {
    /// The next instruction, whatever it is.
    Next,
    /// Its `GiveBack` is skipped for Latin-1 subjects, as the rest cannot start with a character of the run.
    SkipIfNarrow,
    /// The same holds for all subjects.
    Skip,
}
