//! The report as one HTML page.
//!
//! All that comes from the program goes into the page as JSON, which its script shows as text. Each file has a block
//! of its own, which is parsed only when it is needed.

use crate::{File, Report, Site, Tally, Verdict};
use pyvm_opcodes::Position;
use serde::Serialize;
use std::cmp::Reverse;
use std::ops::Range;

const MOST_COSTLY: usize = 200;
const LONGEST_EXCERPT: usize = 80;

#[derive(Serialize)]
struct Overview<'a> {
    title: &'a str,
    files: Vec<FileSummary<'a>>,
    costliest: Vec<Costly<'a>>,
    opcodes: &'a Tally,
}

#[derive(Serialize)]
struct FileSummary<'a> {
    path: &'a str,
    runs: u64,
    /// Of the sites that are neither plain nor cold.
    hits: u64,
    slow: u64,
}

#[derive(Serialize)]
struct Costly<'a> {
    place: [usize; 3],
    routine: &'a str,
    line: u32,
    excerpt: String,
    findings: Findings<'a>,
}

#[derive(Serialize)]
struct Findings<'a> {
    verdict: Verdict,
    hits: u64,
    misses: u64,
    generic: u64,
    types: &'a [(String, u64)],
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<[&'static str; 2]>,
}

/// Opcode, operands, line, start, end, runs and findings. There are too many sites to name their fields.
type Row<'a> = (&'a str, &'a str, u32, usize, usize, u64, Option<Findings<'a>>);

#[derive(Serialize)]
struct Listing<'a> {
    name: &'a str,
    line: u32,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Contents<'a> {
    text: &'a str,
    routines: Vec<Listing<'a>>,
}

fn findings(site: &Site) -> Findings<'_> {
    let (advice, &Site { misses, generic, .. }) = (site.advice().map(|advice| [advice.reason, advice.change]), site);
    Findings { verdict: site.verdict(), hits: site.hits(), misses, generic, types: &site.types, advice }
}

/// Finds positions in a text, which may have been edited since it ran.
struct Offsets<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// After each character that is not ASCII: the offset, and how many more bytes than UTF-16 units come before it.
    surpluses: Vec<(usize, usize)>,
}

impl Offsets<'_> {
    fn new(text: &str) -> Offsets<'_> {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
        let wide = text.char_indices().filter(|(_, character)| !character.is_ascii());
        let surpluses = wide.scan(0, |surplus, (offset, character)| {
            *surplus += character.len_utf8() - character.len_utf16();
            Some((offset + character.len_utf8(), *surplus))
        });
        Offsets { text, line_starts, surpluses: surpluses.collect() }
    }

    fn bytes(&self, position: Position) -> Range<usize> {
        let offset = |line: u32, column: u32| {
            let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
            let end = self.line_starts.get(line as usize).map_or(self.text.len(), |next| next - 1);
            Some(self.text.floor_char_boundary(end.min(start + column as usize)))
        };
        let ends = offset(position.line, position.column).zip(offset(position.end_line, position.end_column));
        ends.map_or(0..0, |(start, end)| start..end.max(start))
    }

    /// An offset as JavaScript counts it.
    fn in_utf16(&self, offset: usize) -> usize {
        offset
            - self.surpluses[..self.surpluses.partition_point(|&(end, _)| end <= offset)]
                .last()
                .map_or(0, |last| last.1)
    }
}

fn contents<'a>(file: &'a File, offsets: &Offsets) -> Contents<'a> {
    let row = |site: &'a Site| {
        let Range { start, end } = offsets.bytes(site.position);
        let findings = (site.verdict() != Verdict::Plain && site.runs > 0).then(|| findings(site));
        (
            site.opcode,
            &*site.operands,
            site.position.line,
            offsets.in_utf16(start),
            offsets.in_utf16(end),
            site.runs,
            findings,
        )
    };
    let routines = file.routines.iter().map(|routine| Listing {
        name: &routine.name,
        line: routine.line,
        rows: routine.sites.iter().map(row).collect(),
    });
    Contents { text: &file.text, routines: routines.collect() }
}

fn summary(file: &File) -> FileSummary<'_> {
    let sites = || file.routines.iter().flat_map(|routine| &routine.sites);
    let warm = || sites().filter(|site| !matches!(site.verdict(), Verdict::Plain | Verdict::Cold));
    let (hits, slow) = (warm().map(Site::hits).sum(), warm().map(Site::slow).sum());
    FileSummary { path: &file.path, runs: sites().map(|site| site.runs).sum(), hits, slow }
}

/// With no `<` in it, nothing can end the block early.
fn data_block(id: &str, data: &impl Serialize) -> String {
    let json = serde_json::to_string(data).expect("every key is a string").replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

impl Report {
    /// `title` says what was run.
    pub fn to_html(&self, title: &str) -> String {
        let offsets: Vec<_> = self.files.iter().map(|file| Offsets::new(&file.text)).collect();
        let mut slow: Vec<_> = self.sites().filter(|(_, site)| site.advice().is_some()).collect();
        slow.sort_by_key(|(_, site)| Reverse(site.slow()));
        let costly = slow.into_iter().take(MOST_COSTLY).map(|(place @ [file, routine, _], site)| {
            let words = offsets[file].text[offsets[file].bytes(site.position)].split_whitespace();
            let excerpt =
                words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1).take(LONGEST_EXCERPT).collect();
            Costly {
                place,
                routine: &self.files[file].routines[routine].name,
                line: site.position.line,
                excerpt,
                findings: findings(site),
            }
        });
        let overview = Overview {
            title,
            files: self.files.iter().map(summary).collect(),
            costliest: costly.collect(),
            opcodes: &self.opcodes,
        };
        let mut page = format!("{}<style>\n{}</style>\n", include_str!("frame.html"), include_str!("style.css"));
        page += &data_block("overview", &overview);
        for (number, (file, offsets)) in self.files.iter().zip(&offsets).enumerate() {
            page += &data_block(&format!("file{number}"), &contents(file, offsets));
        }
        let scripts = [
            include_str!("parts.js"),
            include_str!("overview.js"),
            include_str!("source.js"),
            include_str!("navigation.js"),
        ];
        page + "<script>\n'use strict';\n" + &scripts.concat() + "</script>\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_found_in_any_text() {
        let offsets = Offsets::new("é = 1\n'𝄞' + x\n");
        let find = |line, column, end_column| offsets.bytes(Position { line, end_line: line, column, end_column });
        assert_eq!(&offsets.text[find(2, 9, 10)], "x");
        assert_eq!(offsets.in_utf16(find(2, 9, 10).start), 13);
        assert_eq!(&offsets.text[find(2, 2, 99)], "𝄞' + x");
        assert_eq!((find(0, 0, 1), find(9, 0, 1)), (0..0, 0..0));
    }
}
