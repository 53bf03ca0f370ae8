//! Traces, and the format in which they are stored. `docs/imports.md` describes it.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::{fs, io};

const MARK: &[u8] = b"\x89pyvmimp";
const FORMAT: u32 = 1;

/// A summary of a value, which is the same in every run that has an equivalent value. Never [`ABSENT`] or [`UNKNOWN`].
pub type Print = u32;
pub const ABSENT: Print = 0;
pub const UNKNOWN: Print = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// It was missing, or only a finder of the program's could say.
    #[default]
    Unknown,
    Native,
    Frozen,
    Library,
    File,
    Bundle,
}

/// Where a module comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub origin: Origin,
    pub path: String,
    pub is_package: bool,
    /// Changes when the file does.
    pub stamp: u64,
}

/// What is known of one module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub source: Source,
    /// The module whose body first imported it, or nothing for the program.
    pub importer: String,
    /// The microseconds that its own body took while it was being watched.
    pub cost: u32,
    /// The milliseconds from its import to its first use.
    pub first_use: Option<u32>,
    /// Whether that was so soon that putting it off gains nothing.
    pub is_needed: bool,
    /// What keeps it eager, as the end of a sentence that starts with "It".
    pub obstacle: Option<String>,
    /// Whether it must run at its place in its importer's body.
    pub is_tied: bool,
    /// Whether it reads the `__file__` of a module, or the like.
    pub reads_location: bool,
    /// The same for two records of a module only if its body does the same.
    pub digest: u64,
    /// Where its [`Details`] are.
    details: Range<usize>,
}

/// What the body of an inert module does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Details<'a> {
    #[serde(borrow)]
    pub steps: Vec<Step<'a>>,
}

/// What the body of an inert module leaves behind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome<'a> {
    /// Its names, in order.
    #[serde(borrow)]
    pub names: Vec<(Cow<'a, str>, Print)>,
    /// What `import *` finds.
    pub public: Option<Vec<Cow<'a, str>>>,
    /// The classes from elsewhere that it derives from.
    pub bases: Vec<Print>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step<'a> {
    /// The imports that follow belong to the statement that asks for this name for the so-manyth time.
    Statement(#[serde(borrow)] Cow<'a, str>, u32),
    Import {
        #[serde(borrow)]
        name: Cow<'a, str>,
        /// Whether this loaded the module.
        was_first: bool,
        /// Whether the module's own body was still running.
        was_partial: bool,
        /// Whether it must be this that loads the module.
        is_tied: bool,
    },
    /// An import that found nothing.
    Missing(#[serde(borrow)] Cow<'a, str>),
    /// A call of `logging.getLogger`.
    Logger(#[serde(borrow)] Cow<'a, str>),
    Read(#[serde(borrow)] Fact<'a>),
}

/// One thing that a body has read outside itself. The facts of a body are numbered from zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact<'a> {
    /// The earlier fact whose value this is a part of.
    pub parent: u32,
    #[serde(borrow)]
    pub link: Link<'a>,
    pub print: Print,
    /// An earlier fact that had the very same value.
    pub same_as: Option<u32>,
}

/// The way from an object to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Link<'a> {
    /// A module's dict, which has no parent. The digest is zero unless the module may still be pending.
    Module {
        #[serde(borrow)]
        name: Cow<'a, str>,
        digest: u64,
        was_partial: bool,
    },
    Key(#[serde(borrow)] Cow<'a, str>),
    /// A key that is `bytes`, here as UTF-8.
    Bytes(#[serde(borrow)] Cow<'a, str>),
    /// An instance's dict.
    Attributes,
    /// One of the objects that it refers to.
    Nth(u32),
    /// All that a container, a class, a function or a cell holds.
    Contents,
    Slots,
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// The interpreter and the options that it was made with.
    identity: String,
    records: Vec<Record>,
}

/// What has been learnt about a program's imports, in the order in which they begin.
#[derive(Default)]
pub struct Trace {
    index: Index,
    places: HashMap<String, usize>,
    details: Rc<Vec<u8>>,
}

/// The encoded [`Details`] and [`Outcome`] of a record.
#[derive(Clone)]
pub struct Encoded(Rc<Vec<u8>>, Range<usize>);

impl Encoded {
    fn parts(&self) -> Option<(&[u8], &[u8])> {
        postcard::from_bytes(self.0.get(self.1.clone())?).ok()
    }

    pub fn steps(&self) -> Option<Vec<Step<'_>>> {
        postcard::from_bytes(self.parts()?.0).ok().map(|details: Details| details.steps)
    }

    pub fn outcome(&self) -> Option<Outcome<'_>> {
        postcard::from_bytes(self.parts()?.1).ok()
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every part of a trace has a known length")
}

fn places_of(records: &[Record]) -> HashMap<String, usize> {
    records.iter().map(|record| record.name.clone()).zip(0..).collect()
}

impl Trace {
    pub fn new(identity: &str) -> Trace {
        Trace { index: Index { identity: identity.into(), records: Vec::new() }, ..Trace::default() }
    }

    /// The error says why the bytes are of no use.
    pub fn decode(bytes: Vec<u8>, identity: &str) -> Result<Trace, &'static str> {
        const DAMAGED: &str = "it is damaged";
        let rest = bytes.strip_prefix(MARK).ok_or("it is not an import trace")?;
        let (format, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
        if u32::from_le_bytes(*format) != FORMAT {
            return Err("it is in the format of another version of pyvm");
        }
        let checked = rest.split_first_chunk().filter(|(sum, rest)| u32::from_le_bytes(**sum) == crc32fast::hash(rest));
        let (mut index, details): (Index, _) =
            postcard::take_from_bytes(checked.ok_or(DAMAGED)?.1).map_err(|_| DAMAGED)?;
        if index.identity != identity {
            return Err("it was recorded by another version of pyvm, or with other options");
        }
        let start = bytes.len() - details.len();
        for record in &mut index.records {
            details.get(record.details.clone()).ok_or(DAMAGED)?;
            record.details = start + record.details.start..start + record.details.end;
        }
        let places = places_of(&index.records);
        Ok(Trace { index, places, details: Rc::new(bytes) })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut records, mut details) = (self.index.records.clone(), Vec::new());
        for record in &mut records {
            let start = details.len();
            details.extend(&self.details[record.details.clone()]);
            record.details = start..details.len();
        }
        let contents = [encode(&Index { identity: self.index.identity.clone(), records }), details].concat();
        [MARK, &FORMAT.to_le_bytes(), &crc32fast::hash(&contents).to_le_bytes(), &contents].concat()
    }

    /// Replaces the file in one step, so that another run reads either the old trace or the new.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, self.to_bytes());
        }
        let mut draft = path.as_os_str().to_owned();
        draft.push(format!(".{}-{:x}", std::process::id(), std::ptr::from_ref(self).addr()));
        fs::write(&draft, self.to_bytes())
            .and_then(|()| fs::rename(&draft, path))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub fn records(&self) -> &[Record] {
        &self.index.records
    }

    /// Their names must stay as they are.
    pub fn records_mut(&mut self) -> &mut [Record] {
        &mut self.index.records
    }

    pub fn get(&self, name: &str) -> Option<&Record> {
        self.places.get(name).map(|&place| &self.index.records[place])
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Record> {
        self.places.get(name).map(|&place| &mut self.index.records[place])
    }

    pub fn encoded(&self, record: &Record) -> Encoded {
        Encoded(self.details.clone(), record.details.clone())
    }

    /// Removes the records that still describe these files, and those of their importers. Says whether there were any.
    pub fn forget_changed(&mut self, changed: &[Source]) -> bool {
        let mut stale = hashbrown::HashSet::new();
        for record in self.records().iter().filter(|record| changed.contains(&record.source)) {
            let importers = std::iter::successors(Some(record), |inner| self.get(&inner.importer));
            importers.take_while(|record| stale.insert(record.name.clone())).for_each(drop);
        }
        if !stale.is_empty() {
            self.index.records.retain(|record| !stale.contains(&record.name));
            self.places = places_of(self.records());
        }
        !stale.is_empty()
    }

    /// Replaces any record of the same name.
    pub fn add(&mut self, mut record: Record, body: Option<(Details, Outcome)>) {
        let encoded = body.map(|(details, outcome)| encode(&(encode(&details), encode(&outcome)))).unwrap_or_default();
        record.details = self.details.len()..self.details.len() + encoded.len();
        Rc::make_mut(&mut self.details).extend(encoded);
        let place = *self.places.entry(record.name.clone()).or_insert(self.index.records.len());
        match self.index.records.get_mut(place) {
            Some(former) => *former = record,
            None => self.index.records.push(record),
        }
    }
}
