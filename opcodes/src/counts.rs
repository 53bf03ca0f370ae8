//! What a profiled run executed, as the VM hands it over.

use crate::{Opcode, Position};

/// An opcode, or a typed form of one.
pub struct Operation {
    pub name: &'static str,
    pub family: Opcode,
}

pub struct Counts {
    /// The other fields refer to these by position.
    pub operations: Vec<Operation>,
    /// How often each operation ran after the two before it. The first two of a run lack some.
    pub triples: Vec<([Option<usize>; 2], usize, u64)>,
    pub functions: Vec<FunctionCounts>,
}

pub struct FunctionCounts {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// One for each instruction.
    pub sites: Vec<SiteCounts>,
    /// Only for a function whose source was asked for.
    pub listing: Option<Listing>,
}

pub struct Listing {
    /// The number that the source was given.
    pub source: usize,
    /// One for each instruction.
    pub sites: Vec<SiteDetails>,
}

pub struct SiteDetails {
    pub position: Position,
    pub operands: String,
    /// Whether its being specialized or not is the program's doing.
    pub is_explained: bool,
    /// The types of its operands, with how many of its slow runs met them.
    pub types: Vec<(String, u64)>,
    /// If it has been refused, or has missed.
    pub advice: Option<Advice>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Advice {
    pub reason: &'static str,
    pub change: &'static str,
}

pub struct SiteCounts {
    /// What the instruction had become by the end.
    pub operation: usize,
    pub runs: u64,
    /// The runs that came straight after the site whose successor this is.
    pub runs_in_row: u64,
    /// The runs of a typed form whose guard failed.
    pub misses: u64,
    /// The runs as the generic form, of a site that can be specialized.
    pub generic_runs: u64,
    /// Why the last attempt to specialize it failed.
    pub refusal: Option<String>,
    /// The site that a superinstruction would run next.
    pub successor: Option<usize>,
    /// The superinstructions that could start here, from the one of two parts up.
    pub fusions: Vec<String>,
}
