//! Lets a search skip the positions at which no match can start.

use std::slice;

use memchr::memmem::Finder;
use pyvm_text::{Text, Unit};

use crate::char_set::{CharSet, END, WIDE};
use crate::class::find_char;
use crate::instruction::{Anchor, Instruction};
use crate::program::Program;

/// A set of offsets from the start of a match, one bit each.
type Offsets = u8;

/// With a window this long, its selectivity beats a vectorized search for common first bytes.
const SELECTIVE_WINDOW: u32 = 4;

#[derive(Debug)]
pub(crate) struct Prefilter {
    shortcut: Shortcut,
    window: Window,
    /// The class of an unbounded run that opens the pattern. An attempt that fails has tried the rest of the
    /// pattern everywhere that a later start within the same run could.
    leading_run: Option<u32>,
}

/// A way to find candidates that is faster than the window, for subjects to which it applies.
#[derive(Debug)]
enum Shortcut {
    None,
    SubjectStart,
    LineStart,
    WideChar(u32),
    Byte(u8),
    OneOfBytes([u8; 3]),
    Prefix(Box<Finder<'static>>),
}

/// What each of a match's first few characters can be.
#[derive(Debug)]
struct Window {
    length: u32,
    /// For each character, with all wide ones as one, the offsets at which it can stand.
    offsets: [Offsets; WIDE as usize + 1],
}

impl Prefilter {
    pub fn new(program: &Program) -> Self {
        let window = Window::new(program);
        let opening = program.instructions.iter().find(|instruction| !matches!(instruction, Instruction::Mark(_)));
        let shortcut = match opening {
            Some(Instruction::At(Anchor::Start)) => Shortcut::SubjectStart,
            Some(Instruction::At(Anchor::LineStart)) => Shortcut::LineStart,
            _ => Shortcut::for_prefix(literal_prefix(program)).unwrap_or_else(|| window.first_bytes()),
        };
        let reads_groups = |instruction: &Instruction| {
            matches!(instruction, Instruction::Backreference { .. } | Instruction::IfCaptured { .. })
        };
        let leading_run = match opening {
            Some(&(Instruction::Run { class, bounds, .. } | Instruction::LazyRun { class, bounds })) => {
                (bounds.is_unbounded() && !program.instructions.iter().any(reads_groups)).then_some(class)
            }
            _ => None,
        };
        Self { shortcut, window, leading_run }
    }

    /// The first position from `from` on at which a match might start.
    #[inline]
    pub fn candidate<U: Unit>(&self, subject: &[U], from: usize) -> Option<usize> {
        let rest = subject.get(from..)?;
        let distance = match (&self.shortcut, U::text(rest)) {
            (Shortcut::SubjectStart, _) => (from == 0).then_some(0),
            (Shortcut::LineStart, _) if from == 0 => Some(0),
            (Shortcut::LineStart, _) => find_char(&subject[from - 1..], b'\n'.into()),
            (&Shortcut::WideChar(code), _) => find_char(rest, code),
            (&Shortcut::Byte(byte), Text::Latin1(bytes)) => memchr::memchr(byte, bytes),
            (&Shortcut::OneOfBytes([a, b, c]), Text::Latin1(bytes)) => memchr::memchr3(a, b, c, bytes),
            (Shortcut::Prefix(finder), Text::Latin1(bytes)) => finder.find(bytes),
            _ => self.window.find(rest),
        };
        Some(from + distance?)
    }

    /// The next position worth trying when there is no match at `start`.
    #[inline]
    pub fn after_failure<U: Unit>(&self, program: &Program, subject: &[U], start: usize) -> usize {
        start + 1 + self.leading_run.map_or(0, |class| program.classes[class as usize].run_length(&subject[start..]))
    }
}

/// Characters that every match starts with.
fn literal_prefix(program: &Program) -> &[u32] {
    for instruction in &program.instructions {
        match instruction {
            Instruction::Mark(_) | Instruction::Boundary { .. } => {}
            Instruction::Char(code) => return slice::from_ref(code),
            &Instruction::Literal { start, end } => return &program.literals[start as usize..end as usize],
            _ => break,
        }
    }
    &[]
}

impl Shortcut {
    fn for_prefix(prefix: &[u32]) -> Option<Self> {
        let bytes: Vec<u8> = prefix.iter().map_while(|&code| u8::narrow(code)).collect();
        Some(match bytes[..] {
            [] => Self::WideChar(*prefix.first()?),
            [byte] => Self::Byte(byte),
            _ => Self::Prefix(Box::new(Finder::new(&bytes).into_owned())),
        })
    }
}

impl Window {
    /// Follows the program forwards, noting the offsets at which each instruction can be reached. The window ends
    /// at the first offset where a match can end, or where a path can no longer be followed.
    fn new(program: &Program) -> Self {
        let mut window = Self { length: Offsets::BITS, offsets: [0; WIDE as usize + 1] };
        let mut reached: Vec<Offsets> = vec![0; program.instructions.len()];
        reached[0] = 1;
        for (&instruction, index) in program.instructions.iter().zip(0u32..) {
            let here = reached[index as usize];
            if here == 0 {
                continue;
            }
            let next = index + 1;
            let (targets, offsets) = match instruction {
                Instruction::Fail => continue,
                Instruction::Char(code) => ([next; 2], window.allow_chars(&[code], here)),
                Instruction::Literal { start, end } => {
                    ([next; 2], window.allow_chars(&program.literals[start as usize..end as usize], here))
                }
                Instruction::Class(class) => {
                    window.allow(&program.classes[class as usize].chars, here);
                    ([next; 2], here << 1)
                }
                Instruction::Run { class, bounds, .. } | Instruction::LazyRun { class, bounds } => {
                    let shifted = |least, most: u32| {
                        (least..most.min(Offsets::BITS)).fold(0, |offsets, count| offsets | here << count)
                    };
                    window.allow(&program.classes[class as usize].chars, shifted(0, bounds.max));
                    ([next; 2], shifted(bounds.min, bounds.max.saturating_add(1)))
                }
                Instruction::At(_)
                | Instruction::Boundary { .. }
                | Instruction::Mark(_)
                | Instruction::GiveBack
                | Instruction::TakeMore { .. }
                | Instruction::Cut { .. } => ([next; 2], here),
                Instruction::Enter { after, .. } => ([after.unwrap_or(next); 2], here),
                Instruction::Jump(target) => ([target; 2], here),
                Instruction::Split { first, second } => ([first, second], here),
                Instruction::IfCaptured { otherwise, .. } => ([next, otherwise], here),
                Instruction::RepeatStart { test, .. } => match program.instructions[test as usize] {
                    Instruction::RepeatTest { bounds, .. } if bounds.min > 0 => ([next; 2], here),
                    _ => ([next, test + 2], here),
                },
                Instruction::Accept
                | Instruction::Backreference { .. }
                | Instruction::RepeatTest { .. }
                | Instruction::RepeatAgain { .. }
                | Instruction::StepBack(_)
                | Instruction::Rewind { .. } => ([index; 2], here),
            };
            for target in targets {
                if target > index {
                    reached[target as usize] |= offsets;
                } else {
                    window.length = window.length.min(offsets.trailing_zeros());
                }
            }
        }

        // The first guard sees through loops and lookaheads, which end the window.
        if window.length == 0 && !program.guards[0].has(END) {
            window.length = 1;
            window.allow(&program.guards[0], 1);
        }
        window
    }

    fn allow(&mut self, chars: &CharSet, at: Offsets) {
        for (offsets, member) in self.offsets.iter_mut().zip(0..) {
            *offsets |= if chars.has(member) { at } else { 0 };
        }
    }

    /// Returns the offsets just after `codes`.
    fn allow_chars(&mut self, codes: &[u32], mut at: Offsets) -> Offsets {
        for &code in codes {
            self.offsets[code.min(WIDE) as usize] |= at;
            at <<= 1;
        }
        at
    }

    fn first_bytes(&self) -> Shortcut {
        if !(1..SELECTIVE_WINDOW).contains(&self.length) {
            return Shortcut::None;
        }
        match (0..=u8::MAX).filter(|&byte| self.offsets[usize::from(byte)] & 1 != 0).take(4).collect::<Vec<_>>()[..] {
            [byte] => Shortcut::Byte(byte),
            [a, b] => Shortcut::OneOfBytes([a, b, b]),
            [a, b, c] => Shortcut::OneOfBytes([a, b, c]),
            _ => Shortcut::None,
        }
    }

    /// The shift-and algorithm: bit `n` of `alive` says that the last `n + 1` characters could open a match.
    fn find<U: Unit>(&self, units: &[U]) -> Option<usize> {
        let Some(last) = self.length.checked_sub(1) else { return Some(0) };
        let complete = 1 << last;
        let mut alive = 0u32;
        let end = units.iter().position(|unit| {
            alive = (alive * 2 + 1) & u32::from(self.offsets[unit.code().min(WIDE) as usize]);
            alive & complete != 0
        })?;
        Some(end - last as usize)
    }
}
