//! What the specialization report says: for each instruction of the chosen files, how it ran and why.

use crate::Tally;
use crate::dump::add;
use pyvm_opcodes::{Advice, Counts, FunctionCounts, Listing, Position, SiteCounts, SiteDetails};
use serde::Serialize;
use std::collections::BTreeMap;

/// A site that has run no more often than this has had no time to show what it is.
const WARM_UP: u64 = 16;

pub struct Source {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// There is nothing to specialize.
    Plain,
    /// It ran too seldom to matter.
    Cold,
    /// After warming up, at most one run in twenty was slow.
    Specialized,
    Mixed,
    /// At most one run in twenty was quick.
    Unspecialized,
}

pub struct Site {
    /// What the instruction had become by the end.
    pub opcode: &'static str,
    pub operands: String,
    pub position: Position,
    pub runs: u64,
    pub misses: u64,
    pub generic: u64,
    pub types: Vec<(String, u64)>,
    is_explained: bool,
    advice: Option<Advice>,
}

pub struct Routine {
    pub name: String,
    pub line: u32,
    pub sites: Vec<Site>,
}

pub struct File {
    pub path: String,
    /// With `\n` at the end of each line.
    pub text: String,
    /// In the order of their first lines.
    pub routines: Vec<Routine>,
}

pub struct Report {
    pub files: Vec<File>,
    /// Of the whole run, with the files that are not shown.
    pub opcodes: Tally,
}

impl Site {
    fn new(opcode: &'static str, counts: &SiteCounts, details: &SiteDetails) -> Site {
        let (&SiteCounts { runs, misses, generic_runs: generic, .. }, types) = (counts, details.types.clone());
        let SiteDetails { position, is_explained, advice, .. } = *details;
        Site {
            opcode,
            operands: details.operands.clone(),
            position,
            runs,
            misses,
            generic,
            types,
            is_explained,
            advice,
        }
    }

    /// Adds the runs of the same instruction in another copy of its code.
    fn absorb(&mut self, other: Site) {
        if other.runs > self.runs {
            (self.opcode, self.advice) = (other.opcode, other.advice.or(self.advice));
        }
        (self.runs, self.misses, self.generic) =
            (self.runs + other.runs, self.misses + other.misses, self.generic + other.generic);
        for (name, runs) in other.types {
            match self.types.iter_mut().find(|known| known.0 == name) {
                Some(known) => known.1 += runs,
                None => self.types.push((name, runs)),
            }
        }
    }

    pub fn slow(&self) -> u64 {
        self.misses + self.generic
    }

    pub fn hits(&self) -> u64 {
        self.runs.saturating_sub(self.slow())
    }

    pub fn verdict(&self) -> Verdict {
        match () {
            () if !self.is_explained => Verdict::Plain,
            () if self.runs <= WARM_UP => Verdict::Cold,
            () if self.hits() <= self.runs / 20 => Verdict::Unspecialized,
            () if self.slow().saturating_sub(WARM_UP) <= self.runs / 20 => Verdict::Specialized,
            () => Verdict::Mixed,
        }
    }

    /// For a site that is slow enough to need any.
    pub fn advice(&self) -> Option<Advice> {
        const UNTRIED: Advice = Advice {
            reason: "It was not specialized in time: specialization is off, or its code keeps being compiled anew.",
            change: "Run without -X specialize=off, and compile code once rather than passing text to eval or exec.",
        };
        matches!(self.verdict(), Verdict::Mixed | Verdict::Unspecialized).then(|| self.advice.unwrap_or(UNTRIED))
    }
}

impl Routine {
    fn new(counts: &Counts, function: &FunctionCounts, listing: &Listing) -> Routine {
        let site = |(site, details): (&SiteCounts, _)| Site::new(counts.operations[site.operation].name, site, details);
        Routine {
            name: function.name.clone(),
            line: function.line,
            sites: function.sites.iter().zip(&listing.sites).map(site).collect(),
        }
    }
}

impl Report {
    /// The listings of `counts` refer to `sources` by position.
    pub fn new(counts: &Counts, sources: Vec<Source>) -> Report {
        let mut routines: Vec<BTreeMap<_, Routine>> = sources.iter().map(|_| BTreeMap::new()).collect();
        for (function, listing) in
            counts.functions.iter().filter_map(|function| Some((function, function.listing.as_ref()?)))
        {
            let routine = Routine::new(counts, function, listing);
            // A file that is run twice has two copies of each function.
            let places =
                routine.sites.iter().map(|site| (site.position.line, site.position.column)).collect::<Vec<_>>();
            match routines[listing.source].entry((routine.line, routine.name.clone(), places)) {
                std::collections::btree_map::Entry::Vacant(entry) => _ = entry.insert(routine),
                std::collections::btree_map::Entry::Occupied(mut entry) => {
                    entry.get_mut().sites.iter_mut().zip(routine.sites).for_each(|(site, other)| site.absorb(other));
                }
            }
        }
        let file = |(Source { path, text }, routines): (Source, BTreeMap<_, _>)| File {
            path,
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
            routines: routines.into_values().collect(),
        };
        let mut files: Vec<_> = sources.into_iter().zip(routines).map(file).collect();
        files.sort_by(|first, second| first.path.cmp(&second.path));
        let mut opcodes = Tally::new();
        counts
            .triples
            .iter()
            .for_each(|&(_, operation, runs)| add(&mut opcodes, counts.operations[operation].name.into(), runs));
        Report { files, opcodes }
    }

    /// Every site, with the numbers of its file, its routine and itself.
    pub fn sites(&self) -> impl Iterator<Item = ([usize; 3], &Site)> {
        self.files.iter().enumerate().flat_map(|(file, File { routines, .. })| {
            routines.iter().enumerate().flat_map(move |(routine, Routine { sites, .. })| {
                sites.iter().enumerate().map(move |(index, site)| ([file, routine, index], site))
            })
        })
    }
}
