//! The page that shows when each module was imported, read ahead and run, and what kept it eager.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its body ran at the `import` statement.
    Loaded,
    Deferred,
    Failed,
}

/// One import. Times are in milliseconds from the start.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    /// How many imports it is nested in.
    pub depth: usize,
    pub fate: Fate,
    pub imported: f64,
    /// When its body ran, with those that that ran in turn.
    pub ran: Option<(f64, f64)>,
    /// When another thread read or compiled it.
    pub preloaded: Option<(f64, f64)>,
    /// Why it was not deferred, or where it was run, as the end of a sentence that starts with "It".
    pub reason: String,
}

pub struct Page {
    pub title: String,
    pub mode: String,
    pub note: Option<String>,
    pub rows: Vec<Row>,
}

const STYLE: &str = include_str!("page/timeline.css");

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Row {
    /// The class that colours it, and what it is called.
    fn status(&self) -> (&'static str, &'static str) {
        match (self.fate, self.ran) {
            (Fate::Loaded, _) => ("loaded", "loaded"),
            (Fate::Failed, _) => ("failed", "failed"),
            (Fate::Deferred, None) => ("deferred", "deferred, never run"),
            (Fate::Deferred, Some(_)) => ("deferred", "deferred, run later"),
        }
    }

    fn write(&self, page: &mut String, end: f64) -> std::fmt::Result {
        let ((class, status), place) = (self.status(), |time: f64| 100.0 * time / end);
        let indent = self.depth.min(24);
        write!(page, "<tr><th scope=row style=\"--depth:{indent}\">{}<td class={class}>{status}", escape(&self.name))?;
        write!(page, "{}<td class=number>", if self.preloaded.is_some() { ", preloaded" } else { "" })?;
        self.ran.map_or(Ok(()), |(start, stop)| write!(page, "{:.2}", stop - start))?;
        page.push_str("<td class=track>");
        let wait = (self.fate == Fate::Deferred).then(|| (self.imported, self.ran.map_or(end, |(start, _)| start)));
        for (class, span) in [("waiting", wait), ("preloaded", self.preloaded), (class, self.ran)] {
            let Some((start, stop)) = span else { continue };
            let (left, width) = (place(start), place(stop - start));
            write!(
                page,
                "<i class={class} style=\"left:{left:.2}%;width:{width:.2}%\" title=\"{start:.2} to {stop:.2} ms\"></i>"
            )?;
        }
        writeln!(
            page,
            "<td>{}",
            if self.reason.is_empty() { String::new() } else { format!("It {}.", escape(&self.reason)) }
        )
    }
}

impl Page {
    pub fn to_html(&self) -> String {
        let count = |test: fn(&Row) -> bool| self.rows.iter().filter(|row| test(row)).count();
        let (loaded, deferred) = (count(|row| row.fate == Fate::Loaded), count(|row| row.fate == Fate::Deferred));
        let (run, preloaded) =
            (count(|row| row.fate == Fate::Deferred && row.ran.is_some()), count(|row| row.preloaded.is_some()));
        let end = self.rows.iter().map(|row| row.ran.map_or(row.imported, |(_, stop)| stop)).fold(0.001, f64::max);
        let (title, mode) = (escape(&self.title), &self.mode);
        let note = self.note.as_ref().map(|note| format!("<p>{}", escape(note))).unwrap_or_default();
        let mut page = format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\n\
            <title>Imports of {title}</title>\n<style>\n{STYLE}</style>\n<h1>Imports of {title}</h1>\n\
            <p>In {mode} mode, {loaded} modules were loaded at once and {deferred} were deferred, of which {run} ran later. \
            {preloaded} were preloaded.{note}\n\
            <p class=key><i class=loaded></i>loaded <i class=preloaded></i>preloaded <i class=waiting></i>pending \
            <i class=deferred></i>run later <i class=failed></i>failed\n\
            <table>\n<thead><tr><th>Module<th>What happened<th class=number>ms<th>0 to {end:.1} ms<th>Why</thead>\n"
        );
        self.rows.iter().try_for_each(|row| row.write(&mut page, end)).expect("writing to a string cannot fail");
        page + "</table>\n"
    }
}
