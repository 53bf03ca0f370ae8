//! The file that `--profile-opcodes` writes. `docs/tuning.md` describes it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FORMAT: &str = "pyvm-opcodes";
const VERSION: u32 = 1;

/// Counts by name. The name of a pair or a triple is those of its opcodes, with spaces between.
pub type Tally = BTreeMap<String, u64>;

#[derive(Default, Serialize, Deserialize)]
pub struct Dump {
    pub opcodes: Tally,
    pub pairs: Tally,
    pub triples: Tally,
    pub families: BTreeMap<String, Family>,
    pub functions: Vec<Function>,
    /// The superinstructions that the rows refer to by position.
    pub superinstructions: Vec<String>,
    pub rows: Vec<Vec<Step>>,
}

/// An opcode of the compact code, with all its typed forms.
#[derive(Default, Serialize, Deserialize)]
pub struct Family {
    pub hits: u64,
    pub misses: u64,
    pub generic: u64,
    /// The generic runs and misses of the sites that were last refused, by reason.
    pub refusals: Tally,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub count: u64,
}

/// One instruction in a row of those that could be fused.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub runs: u64,
    /// The runs that came straight after the step before.
    pub in_row: u64,
    /// The superinstructions that could start here, from the one of two parts up.
    pub starts: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Labelled<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    contents: T,
}

#[derive(Deserialize)]
struct Unread {}

pub(crate) fn add(tally: &mut Tally, name: String, count: u64) {
    let total = tally.entry(name).or_default();
    *total = total.saturating_add(count);
}

impl Dump {
    pub fn total(&self) -> u64 {
        self.opcodes.values().fold(0, |total, &count| total.saturating_add(count))
    }

    pub fn to_json(&self) -> String {
        let labelled = Labelled { format: FORMAT.into(), version: VERSION, contents: self };
        serde_json::to_string(&labelled).expect("every key is a string") + "\n"
    }

    /// The error says what is wrong with the text.
    pub fn from_json(text: &str) -> Result<Dump, String> {
        let text = text.trim_start_matches('\u{feff}');
        let label: Labelled<Unread> = serde_json::from_str(text).map_err(|error| match error.is_data() {
            true => "it is not an opcode profile".to_owned(),
            false => format!("it is damaged, or not JSON: {error}"),
        })?;
        if label.format != FORMAT {
            return Err(format!("it is not an opcode profile, but {:?}", label.format));
        } else if label.version != VERSION {
            return Err(format!("it has format version {}, and this pyvm reads version {VERSION}", label.version));
        }
        let dump: Dump = serde_json::from_str(text).map_err(|error| format!("it is damaged: {error}"))?;
        if dump.rows.iter().flatten().flat_map(|step| &step.starts).any(|&start| start >= dump.superinstructions.len())
        {
            return Err("it is damaged: a row refers to a superinstruction that is not listed".into());
        }
        Ok(dump)
    }

    /// Adds the counts of `other`.
    pub fn merge(&mut self, other: Dump) {
        let add_all =
            |tally: &mut Tally, more: Tally| more.into_iter().for_each(|(name, count)| add(tally, name, count));
        add_all(&mut self.opcodes, other.opcodes);
        add_all(&mut self.pairs, other.pairs);
        add_all(&mut self.triples, other.triples);
        for (name, more) in other.families {
            let family = self.families.entry(name).or_default();
            family.hits = family.hits.saturating_add(more.hits);
            family.misses = family.misses.saturating_add(more.misses);
            family.generic = family.generic.saturating_add(more.generic);
            add_all(&mut family.refusals, more.refusals);
        }
        let mut functions = BTreeMap::<_, u64>::new();
        for Function { name, file, line, count } in self.functions.drain(..).chain(other.functions) {
            let total = functions.entry((file, line, name)).or_default();
            *total = total.saturating_add(count);
        }
        self.functions.extend(functions.into_iter().map(|((file, line, name), count)| Function {
            name,
            file,
            line,
            count,
        }));
        self.functions.sort_by_key(|function| std::cmp::Reverse(function.count));
        let shift = self.superinstructions.len();
        self.superinstructions.extend(other.superinstructions);
        for mut row in other.rows {
            row.iter_mut().flat_map(|step| &mut step.starts).for_each(|start| *start += shift);
            self.rows.push(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Later versions must go on reading this.
    const FIRST_VERSION: &str = r#"{"format":"pyvm-opcodes","version":1,"opcodes":{"A":3,"B":2},"pairs":{"A B":2},
        "triples":{},"families":{"A":{"hits":1,"misses":1,"generic":1,"refusals":{"Missing":2}}},
        "functions":[{"name":"f","file":"f.py","line":1,"count":5}],"superinstructions":["A B"],
        "rows":[[{"runs":3,"in_row":0,"starts":[0]},{"runs":2,"in_row":2,"starts":[]}]]}"#;

    #[test]
    fn merging_adds_everything_up() {
        let mut dump = Dump::from_json(FIRST_VERSION).unwrap();
        dump.merge(Dump::from_json(&format!("\u{feff}{FIRST_VERSION}\r\n")).unwrap());
        let dump = Dump::from_json(&dump.to_json()).unwrap();
        assert_eq!((dump.total(), dump.pairs["A B"], dump.families["A"].refusals["Missing"]), (10, 4, 4));
        assert_eq!((dump.functions.len(), dump.functions[0].count), (1, 10));
        assert_eq!(dump.rows[1][0].starts, [1]);
    }

    #[test]
    fn what_is_wrong_with_a_file_is_named() {
        for (text, problem) in [
            (FIRST_VERSION[..100].to_owned(), "damaged"),
            (FIRST_VERSION.replace("[0]", "[1]"), "damaged"),
            (FIRST_VERSION.replace(r#""version":1"#, r#""version":9"#), "version 9"),
            (r#"{"traceEvents":[]}"#.to_owned(), "not an opcode profile"),
        ] {
            assert!(Dump::from_json(&text).is_err_and(|error| error.contains(problem)), "{text}");
        }
    }
}
