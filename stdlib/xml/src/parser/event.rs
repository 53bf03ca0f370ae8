//! What the parser reports, and to whom.

use super::{ByteMap, Step};
use std::ops::Range;

/// The names and values of an element's attributes.
#[derive(Clone, Copy)]
pub struct Attributes<'a> {
    pub(super) text: &'a str,
    pub(super) ranges: &'a [[Range<usize>; 2]],
    /// How many of them the tag has. The rest are defaults.
    pub specified: usize,
}

impl<'a> Attributes<'a> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = (&'a str, &'a str)> {
        self.ranges.iter().map(move |[name, value]| (&self.text[name.clone()], &self.text[value.clone()]))
    }
}

/// A part of a content model, which follows its own parts. The numbers are those of `pyexpat.model`.
pub struct Particle<'a> {
    pub kind: u8,
    pub quantity: u8,
    pub name: Option<&'a str>,
    pub parts: usize,
}

type Maybe<'a> = Option<&'a str>;

pub enum Event<'a> {
    Start(&'a str, Attributes<'a>),
    End(&'a str),
    Text(&'a str),
    Comment(&'a str),
    Instruction {
        target: &'a str,
        data: &'a str,
    },
    StartCdata,
    EndCdata,
    StartNamespace {
        prefix: Maybe<'a>,
        uri: Maybe<'a>,
    },
    EndNamespace(Maybe<'a>),
    Declaration {
        version: Maybe<'a>,
        encoding: Maybe<'a>,
        is_standalone: Option<bool>,
    },
    StartDoctype {
        name: &'a str,
        public: Maybe<'a>,
        system: Maybe<'a>,
        has_subset: bool,
    },
    EndDoctype,
    Entity {
        name: &'a str,
        is_parameter: bool,
        value: Maybe<'a>,
        public: Maybe<'a>,
        system: Maybe<'a>,
        notation: Maybe<'a>,
    },
    Notation {
        name: &'a str,
        public: Maybe<'a>,
        system: Maybe<'a>,
    },
    Attribute {
        element: &'a str,
        name: &'a str,
        kind: &'a str,
        default: Maybe<'a>,
        is_required: bool,
    },
    Element(&'a str, &'a [Particle<'a>]),
    SkippedEntity {
        name: &'a str,
        is_parameter: bool,
    },
    /// Asks that the entity be parsed now. Only one in the content has a name.
    ExternalEntity {
        name: Maybe<'a>,
        base: Maybe<'a>,
        public: Maybe<'a>,
        system: Maybe<'a>,
    },
    NotStandalone,
    /// Source that no other event has handled.
    Other(&'a str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Unhandled,
    Done,
    /// Of an external entity, or of a document that is not standalone: parsing must not go on.
    Refused,
}

pub trait Handler {
    fn handle(&mut self, event: Event) -> Step<Reply>;

    /// The character for each byte in an encoding that the parser does not know.
    fn byte_map(&mut self, encoding: &str) -> Step<ByteMap>;

    /// Whether each line ending must be an event of its own, as in Expat.
    fn splits_lines(&self) -> bool {
        false
    }

    fn expands_entities(&self) -> bool {
        true
    }
}
