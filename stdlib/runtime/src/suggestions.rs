//! The `_suggestions` module: the name that a misspelled one was most likely meant to be.

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_suggestions",
    doc: "Finds the closest name, for the traceback module.",
    functions: &[Suggestions::functions],
    ..NativeModule::EMPTY
};

const MAX_CANDIDATES: usize = 750;
const MAX_DIFFERING_BYTES: usize = 40;
/// The cost of any edit but a change of case, which costs one.
const EDIT: usize = 2;

/// The cost of the edits that turn one name into another, unless they differ over too long a stretch.
fn distance(one: &[u8], other: &[u8]) -> Option<usize> {
    let prefix = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[prefix..], &other[prefix..]);
    let suffix = one.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    let (one, other) = (&one[..one.len() - suffix], &other[..other.len() - suffix]);
    if one.len().max(other.len()) > MAX_DIFFERING_BYTES && one.len().min(other.len()) > 0 {
        return None;
    }
    let mut row: Vec<_> = (0..=one.len()).map(|length| length * EDIT).collect();
    for b in other {
        let mut diagonal = row[0];
        row[0] += EDIT;
        for (index, a) in one.iter().enumerate() {
            let replaced = diagonal + if a.eq_ignore_ascii_case(b) { usize::from(a != b) } else { EDIT };
            diagonal = row[index + 1];
            row[index + 1] = replaced.min(diagonal.min(row[index]) + EDIT);
        }
    }
    row.pop()
}

struct Suggestions;

#[functions("_suggestions")]
impl Suggestions {
    /// Return the candidate that is closest to the item, or None if none is close.
    fn _generate_suggestions(thread: &mut Thread, candidates: &Value, item: &Str) -> PyResult<Option<Value>> {
        let Some(candidates) = candidates.exact::<List>().map(|list| list.items(thread)) else {
            bail!(thread, TypeError, "candidates must be a list");
        };
        if !candidates.iter().all(Value::is_instance::<Str>) {
            bail!(thread, TypeError, "all elements in 'candidates' must be strings");
        }
        let item = item.to_string();
        let scored = candidates.iter().filter(|_| candidates.len() < MAX_CANDIDATES).filter_map(|candidate| {
            let name = candidate.downcast::<Str>()?.to_string();
            // At most a third of the two may change.
            let limit = (name.len() + item.len() + 3) * EDIT / 6;
            Some((distance(item.as_bytes(), name.as_bytes()).filter(|cost| (1..=limit).contains(cost))?, candidate))
        });
        Ok(scored.min_by_key(|&(cost, _)| cost).map(|(_, candidate)| candidate.clone()))
    }
}
