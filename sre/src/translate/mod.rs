//! Turning the text of an everyday pattern into code, without `re._parser` and `re._compiler`.
//!
//! It *declines* a pattern that is wrong, that deserves a warning, or that has something rare: `re.LOCALE`, `re.DEBUG`,
//! a conditional, `\N{...}`, a group's name beyond ASCII, or deep nesting. Python's compiler then has the last word.

mod emit;
mod parse;
mod set;

use pyvm_text::Text;
use set::Set;

/// The flags of `re`.
mod flag {
    pub const IGNORE_CASE: u32 = 2;
    pub const MULTILINE: u32 = 8;
    pub const DOT_ALL: u32 = 16;
    pub const UNICODE: u32 = 32;
    pub const VERBOSE: u32 = 64;
    pub const ASCII: u32 = 256;
    pub const ALPHABETS: u32 = ASCII | UNICODE;
    pub const KNOWN: u32 = IGNORE_CASE | MULTILINE | DOT_ALL | VERBOSE | ALPHABETS;
}

pub struct Source<'a> {
    pub pattern: Text<'a>,
    pub is_bytes: bool,
    pub flags: u32,
    /// Pairs of lower-case letters that have the same upper case, in both orders.
    pub twins: &'a [(u32, u32)],
}

pub struct Translation {
    pub code: Vec<u32>,
    /// With those that the pattern sets or implies.
    pub flags: u32,
    /// One for each capturing group.
    pub names: Vec<Option<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

/// The flags in force have been applied to it.
#[derive(PartialEq)]
enum Node {
    Char(u32),
    Set(Set),
    /// Numbered as `re._constants.ATCODES` is.
    At(u32),
    Backreference {
        opcode: u32,
        group: u32,
    },
    Capture(u32, Vec<Node>),
    Atomic(Vec<Node>),
    Look {
        is_negative: bool,
        behind: u32,
        body: Vec<Node>,
    },
    Repeat {
        min: u32,
        max: u32,
        greed: Greed,
        body: Vec<Node>,
    },
    Choice(Vec<Vec<Node>>),
}

/// The fewest and the most characters that the nodes can match, or bounds on those.
fn width(nodes: &[Node]) -> (u64, u64) {
    let of_one = |node: &Node| match node {
        Node::Char(_) | Node::Set(_) => (1, 1),
        Node::At(_) | Node::Look { .. } => (0, 0),
        Node::Backreference { .. } => (0, u64::MAX),
        Node::Capture(_, body) | Node::Atomic(body) => width(body),
        &Node::Repeat { min, max, ref body, .. } => {
            let (least, most) = width(body);
            (least.saturating_mul(min.into()), most.saturating_mul(max.into()))
        }
        Node::Choice(arms) => {
            arms.iter().map(|arm| width(arm)).fold((u64::MAX, 0), |all, one| (all.0.min(one.0), all.1.max(one.1)))
        }
    };
    nodes.iter().map(of_one).fold((0, 0), |all, one| (all.0.saturating_add(one.0), all.1.saturating_add(one.1)))
}

/// `None` if the pattern is declined.
pub fn translate(source: &Source) -> Option<Translation> {
    let (nodes, flags, names) = parse::pattern(source)?;
    Some(Translation { code: emit::program(&nodes), flags, names })
}
