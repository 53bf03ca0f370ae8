//! The "Did you mean" hint for a misspelt keyword.

/// What changing, adding or dropping a character costs. Changing only its case costs one.
const EDIT: usize = 2;

fn distance(first: &[u8], second: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=second.len()).map(|len| len * EDIT).collect();
    for one in first {
        let mut diagonal = row[0];
        row[0] += EDIT;
        for (index, other) in second.iter().enumerate() {
            let change = if one.eq_ignore_ascii_case(other) { usize::from(one != other) } else { EDIT };
            let best = (diagonal + change).min(row[index].min(row[index + 1]) + EDIT);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row[second.len()]
}

/// A sentence that offers the candidate nearest to `name`, or nothing if more than a third of it would change.
pub fn suggest(name: &str, candidates: &mut dyn Iterator<Item = String>) -> String {
    const LONGEST: usize = 200;
    let nearest = candidates
        .filter(|candidate| candidate.len().max(name.len()) <= LONGEST)
        .map(|candidate| (distance(name.as_bytes(), candidate.as_bytes()), candidate))
        .filter(|(distance, candidate)| (1..=(name.len() + candidate.len() + 3) / 3).contains(distance))
        .min_by_key(|(distance, _)| *distance);
    nearest.map(|(_, candidate)| format!(". Did you mean '{candidate}'?")).unwrap_or_default()
}
