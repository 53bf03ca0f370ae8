//! A parser that is fed a document in pieces, checks that it is well formed, and reports it as events.
//!
//! A handler may ask the parser where it is, or make a parser for an external entity, so all that those read is
//! apart from the state of the run. Each step takes the rest of the text and gives what is left after one token.
//! It reports nothing until it has the whole token, so it can be tried again when more text has come.

mod content;
mod declaration;
mod decode;
mod dtd;
mod event;
mod fault;
mod lexical;
mod prolog;
mod tag;

pub use decode::ByteMap;
pub use event::{Attributes, Event, Handler, Particle, Reply};
pub use fault::{FAULTS, Fault};

use decode::Decoder;
use dtd::{Dtd, Entity};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Why a step has not got through a token.
#[derive(Clone, Copy)]
pub enum Stop {
    /// The text ends first.
    More,
    /// With the length of the text that is left at the fault.
    Fault(Fault, usize),
    /// The handler has failed, and has kept its error.
    Handler,
}

pub type Step<T> = Result<T, Stop>;

fn fault<T>(fault: Fault, at: &str) -> Step<T> {
    Err(Stop::Fault(fault, at.len()))
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// Where an XML declaration may be.
    #[default]
    Start,
    Prolog,
    /// Among the declarations of a document type.
    Subset,
    Content,
    Cdata,
    Epilog,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Document,
    ExternalContent,
    ExternalSubset,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// Joins a namespace to a local name. `None` if namespaces are not processed.
    pub separator: Option<String>,
    /// Adds its prefix to a name.
    pub reports_prefixes: Cell<bool>,
    /// Whether to read parameter entities and the external subset: never (0), unless standalone (1) or always (2).
    pub parameter_entities: Cell<u8>,
    pub uses_foreign_dtd: Cell<bool>,
    /// Tries a long token again at once, and not only when the text has doubled.
    pub is_eager: Cell<bool>,
    pub base: RefCell<Option<String>>,
}

/// Limits how far entities may expand a document.
pub struct Allowance {
    direct: Cell<u64>,
    indirect: Cell<u64>,
    pub threshold: Cell<u64>,
    pub factor: Cell<f64>,
}

impl Default for Allowance {
    fn default() -> Self {
        Allowance { direct: 0.into(), indirect: 0.into(), threshold: (8 << 20).into(), factor: 100.0.into() }
    }
}

impl Allowance {
    fn spend(&self, bytes: usize) -> bool {
        self.indirect.set(self.indirect.get() + bytes as u64);
        let (direct, total) = (self.direct.get(), self.direct.get() + self.indirect.get());
        total < self.threshold.get() || total as f64 <= direct.max(1) as f64 * self.factor.get()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Location {
    /// In the text that the parser holds.
    offset: usize,
    follows_return: bool,
    /// Counted from zero.
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

/// An entity whose text is being read.
struct Expansion {
    entity: Rc<Entity>,
    offset: usize,
    /// How many elements were open at its start.
    depth: usize,
}

#[derive(Default)]
struct State {
    phase: Phase,
    tags: tag::Tags,
    expansions: Vec<Expansion>,
    /// The public and system identifiers of the document type, once that has started.
    doctype: Option<[Option<String>; 2]>,
    /// How many `INCLUDE` sections are open.
    sections: usize,
    /// How much text was left when a run could not finish even one token.
    stalled_at: usize,
    is_finished: bool,
}

#[derive(Default)]
pub struct Parser {
    pub settings: Settings,
    pub allowance: Rc<Allowance>,
    role: Role,
    decoder: RefCell<Decoder>,
    /// Decoded, and not yet used up.
    text: RefCell<String>,
    /// Where the latest event or the fault is in the text.
    at: Cell<usize>,
    counted: Cell<Location>,
    pub fault: Cell<Option<Fault>>,
    state: RefCell<State>,
    dtd: Rc<RefCell<Dtd>>,
    namespaces: RefCell<tag::Namespaces>,
}

/// A parser at work.
struct Run<'a> {
    parser: &'a Parser,
    state: &'a mut State,
    handler: &'a mut dyn Handler,
    /// Whether the text that is being read has no more to come.
    is_final: bool,
}

impl Parser {
    pub fn new(encoding: Option<String>, separator: Option<String>) -> Parser {
        let settings = Settings { separator, ..Settings::default() };
        Parser { settings, decoder: Decoder::new(encoding).into(), ..Parser::default() }
    }

    /// A parser for an entity that this one refers to: a part of the content, or else of the document type.
    pub fn for_entity(&self, is_content: bool, encoding: Option<String>) -> Parser {
        Parser {
            settings: Settings { uses_foreign_dtd: false.into(), base: None.into(), ..self.settings.clone() },
            allowance: self.allowance.clone(),
            role: if is_content { Role::ExternalContent } else { Role::ExternalSubset },
            dtd: self.dtd.clone(),
            namespaces: self.namespaces.clone(),
            ..Parser::new(encoding, None)
        }
    }

    pub fn is_root(&self) -> bool {
        self.role == Role::Document
    }

    pub fn is_running(&self) -> bool {
        self.state.try_borrow().is_err()
    }

    pub fn has_started(&self) -> bool {
        self.allowance.direct.get() > 0
    }

    /// Overrides what the document says, unless some of it has been decoded.
    pub fn assume_utf8(&self) {
        self.decoder.try_borrow_mut().into_iter().for_each(|mut decoder| decoder.assume_utf8());
    }

    /// Where the latest event or the fault is.
    pub fn location(&self) -> Location {
        let (text, mut location) = (self.text.borrow(), self.counted.get());
        let Some(passed) = text.get(location.offset..self.at.get()).filter(|passed| !passed.is_empty()) else {
            return location;
        };
        let bytes = passed.as_bytes();
        let pairs = memchr::memmem::find_iter(bytes, b"\r\n").count()
            + usize::from(location.follows_return && bytes[0] == b'\n');
        location.line += memchr::memchr_iter(b'\n', bytes).count() + memchr::memchr_iter(b'\r', bytes).count() - pairs;
        location.column = match memchr::memrchr2(b'\n', b'\r', bytes) {
            Some(line_end) => passed[line_end + 1..].chars().count(),
            None => location.column + passed.chars().count(),
        };
        location.byte += self.decoder.try_borrow().map_or(0, |decoder| decoder.encoded_length(passed));
        (location.offset, location.follows_return) = (self.at.get(), passed.ends_with('\r'));
        self.counted.set(location);
        location
    }

    /// The text from the latest event on.
    pub fn context(&self) -> String {
        self.text.borrow().get(self.at.get()..).unwrap_or_default().to_owned()
    }

    /// Parses as far as the text goes. The parser must not be running.
    pub fn feed(&self, bytes: &[u8], is_final: bool, handler: &mut dyn Handler) -> Step<()> {
        let mut state = self.state.borrow_mut();
        if let Some(earlier) = self.fault.get().or(state.is_finished.then_some(Fault::FINISHED)) {
            self.fault.set(Some(earlier));
            return fault(earlier, "");
        }
        state.is_finished = is_final;
        let outcome = self
            .accept(bytes, is_final, handler)
            .and_then(|()| Run { parser: self, state: &mut state, handler, is_final }.all());
        match outcome {
            Err(Stop::Fault(fault, _)) => self.fault.set(Some(fault)),
            Err(_) => self.fault.set(Some(Fault::ABORTED)),
            Ok(()) => {}
        }
        outcome
    }

    /// Drops the text that is used up, and adds more.
    fn accept(&self, bytes: &[u8], is_final: bool, handler: &mut dyn Handler) -> Step<()> {
        let counter = if self.is_root() { &self.allowance.direct } else { &self.allowance.indirect };
        counter.set(counter.get() + bytes.len() as u64);
        self.counted.set(Location { offset: 0, ..self.location() });
        let mut text = self.text.take();
        text.drain(..self.at.take());
        let outcome = self.decoder.borrow_mut().decode(bytes, is_final, handler, &mut text);
        *self.text.borrow_mut() = text;
        self.dtd.borrow_mut().has_read_external |= self.role == Role::ExternalSubset;
        match outcome {
            // A byte-order mark takes room, but is no part of the text.
            Ok(skipped) => self.counted.update(|counted| Location { byte: counted.byte + skipped, ..counted }),
            Err(Stop::Fault(_, left)) => self.at.set(self.text.borrow().len().saturating_sub(left)),
            Err(_) => {}
        }
        outcome.map(drop)
    }
}

impl Run<'_> {
    fn all(&mut self) -> Step<()> {
        let (parser, text) = (self.parser, self.parser.text.borrow());
        let (is_cut_short, leftover) = parser.decoder.borrow().ending();
        if !self.is_final && !is_cut_short && !parser.settings.is_eager.get() && text.len() < 2 * self.state.stalled_at
        {
            return Ok(());
        }
        let mut rest = text.as_str();
        let stop = loop {
            parser.at.set(text.len() - rest.len());
            match self.step(rest) {
                Ok(after) if self.state.expansions.is_empty() => rest = after,
                Ok(after) => match self.expand() {
                    Ok(()) => rest = after,
                    Err(Stop::Fault(fault, _)) => break Stop::Fault(fault, rest.len()),
                    Err(other) => break other,
                },
                Err(stop) => break stop,
            }
        };
        self.state.stalled_at = if rest.len() == text.len() { text.len() } else { 0 };
        let outcome = match stop {
            Stop::More if is_cut_short => fault(Fault::INVALID_TOKEN, ""),
            Stop::More if !self.is_final => Ok(()),
            Stop::More => self.check_end(rest, leftover),
            other => Err(other),
        };
        outcome.inspect_err(|stop| {
            if let Stop::Fault(_, left) = *stop {
                parser.at.set(text.len().saturating_sub(left).max(parser.at.get()))
            }
        })
    }

    /// Checks that the text may end where `rest` is left of it. `leftover` is the fault of any undecoded bytes.
    fn check_end(&self, rest: &str, leftover: Option<Fault>) -> Step<()> {
        match (self.state.phase, self.parser.role) {
            _ if let Some(leftover) = leftover => fault(leftover, rest),
            (Phase::Cdata, _) => fault(Fault::UNCLOSED_CDATA_SECTION, rest),
            _ if !rest.is_empty() => fault(Fault::UNCLOSED_TOKEN, rest),
            (_, Role::ExternalContent) if self.state.tags.depth() > 0 => fault(Fault::ASYNC_ENTITY, rest),
            (_, Role::ExternalSubset) if self.state.sections > 0 => fault(Fault::INCOMPLETE_PE, rest),
            (Phase::Epilog, _) | (_, Role::ExternalContent | Role::ExternalSubset) => Ok(()),
            _ => fault(Fault::NO_ELEMENTS, rest),
        }
    }

    #[inline]
    fn step<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        match self.state.phase {
            _ if text.is_empty() => Err(Stop::More),
            Phase::Content => self.content(text),
            Phase::Cdata => self.cdata(text),
            Phase::Start => self.start(text),
            Phase::Prolog | Phase::Epilog => self.outside_root(text),
            Phase::Subset => self.subset(text),
        }
    }

    /// Makes the text of an entity the next to be read.
    fn enter(&mut self, entity: Rc<Entity>, at: &str) -> Step<()> {
        self.open(&entity, at)?;
        self.state.expansions.push(Expansion { entity, offset: 0, depth: self.state.tags.depth() });
        Ok(())
    }

    fn open(&self, entity: &Entity, at: &str) -> Step<()> {
        if entity.is_open.replace(true) {
            return fault(Fault::RECURSIVE_ENTITY_REF, at);
        }
        if self.parser.allowance.spend(entity.text().len()) {
            Ok(())
        } else {
            fault(Fault::AMPLIFICATION_LIMIT_BREACH, at)
        }
    }

    /// Reads the entities that have been entered, and those inside them.
    fn expand(&mut self) -> Step<()> {
        let was_final = std::mem::replace(&mut self.is_final, true);
        while let Some(Expansion { entity, offset, depth }) = self.state.expansions.last() {
            let (entity, offset, depth, index) = (entity.clone(), *offset, *depth, self.state.expansions.len() - 1);
            match self.step(&entity.text()[offset..]) {
                Ok(after) => self.state.expansions[index].offset = entity.text().len() - after.len(),
                Err(Stop::More) if self.state.phase == Phase::Cdata => return fault(Fault::UNCLOSED_CDATA_SECTION, ""),
                Err(Stop::More) if offset < entity.text().len() => return fault(Fault::UNCLOSED_TOKEN, ""),
                Err(Stop::More) if depth != self.state.tags.depth() => return fault(Fault::ASYNC_ENTITY, ""),
                Err(Stop::More) => {
                    entity.is_open.set(false);
                    self.state.expansions.pop();
                }
                Err(other) => return Err(other),
            }
        }
        self.is_final = was_final;
        Ok(())
    }

    /// Reports the token between `text` and `rest`: as an event, or else as it is written.
    #[inline]
    fn report<'t>(&mut self, event: Event, text: &str, rest: &'t str) -> Step<&'t str> {
        match self.handler.handle(event)? {
            Reply::Unhandled => self.pass_on(text, rest),
            _ => Ok(rest),
        }
    }

    fn pass_on<'t>(&mut self, text: &str, rest: &'t str) -> Step<&'t str> {
        self.handler.handle(Event::Other(&text[..text.len() - rest.len()])).map(|_| rest)
    }
}
