//! Noting what happens to each module, for the report.

use crate::preload::Loaded;
use hashbrown::HashMap;
use pyvm_report::timeline::{Fate, Row};
use pyvm_vm::prelude::*;
use std::cell::{Cell, RefCell};
use std::time::Instant;

/// Where the program is, in words that can end a sentence.
pub fn place(thread: &Thread) -> String {
    let frame = thread.frame_at(0).map(|frame| (frame.code.filename.get(), frame.f_lineno().unwrap_or(0)));
    frame.map(|(file, line)| format!(" at line {line} of {file}")).unwrap_or_default()
}

/// Does nothing unless a report is wanted.
pub struct Timeline {
    start: Option<Instant>,
    rows: RefCell<Vec<Row>>,
    /// The latest row of each module.
    places: RefCell<HashMap<String, usize>>,
    depth: Cell<usize>,
}

impl Timeline {
    pub fn new(is_kept: bool) -> Timeline {
        Timeline {
            start: is_kept.then(Instant::now),
            rows: Default::default(),
            places: Default::default(),
            depth: Cell::new(0),
        }
    }

    pub fn is_kept(&self) -> bool {
        self.start.is_some()
    }

    fn at(&self, moment: Instant) -> f64 {
        self.start.map_or(0.0, |start| moment.saturating_duration_since(start).as_secs_f64() * 1e3)
    }

    fn add(&self, name: &Str, depth: usize, fate: Fate, reason: String) -> usize {
        let (mut rows, name) = (self.rows.borrow_mut(), name.to_string());
        self.places.borrow_mut().insert(name.clone(), rows.len());
        rows.push(Row {
            name,
            depth: self.depth.get() + depth,
            fate,
            imported: self.at(Instant::now()),
            ran: None,
            preloaded: None,
            reason,
        });
        rows.len() - 1
    }

    fn change(&self, name: &str, change: impl FnOnce(&mut Row)) {
        if let Some(&place) = self.places.borrow().get(name) {
            change(&mut self.rows.borrow_mut()[place]);
        }
    }

    /// Loads a module at once, for a reason that ends a sentence which starts with "It".
    pub fn load(&self, name: &Str, reason: String, load: impl FnOnce() -> PyResult) -> PyResult {
        if !self.is_kept() {
            return load();
        }
        let (place, start) = (self.add(name, 0, Fate::Loaded, reason), Instant::now());
        self.depth.update(|depth| depth + 1);
        let module = load();
        self.depth.update(|depth| depth - 1);
        let row = &mut self.rows.borrow_mut()[place];
        row.ran = Some((self.at(start), self.at(Instant::now())));
        row.fate = if module.is_ok() { Fate::Loaded } else { Fate::Failed };
        module
    }

    pub fn note_deferred(&self, name: &Str, depth: usize, code: Option<&Loaded>) {
        if self.is_kept() {
            self.add(name, depth, Fate::Deferred, String::new());
            code.into_iter().for_each(|code| self.note_preloaded(&name.to_string(), code));
        }
    }

    pub fn note_preloaded(&self, name: &str, code: &Loaded) {
        self.change(name, |row| row.preloaded = code.ahead.map(|(start, end)| (self.at(start), self.at(end))));
    }

    pub fn note_run(&self, thread: &Thread, name: &Str, start: Instant) {
        if self.is_kept() {
            let (ran, reason) = ((self.at(start), self.at(Instant::now())), format!("was run{}", place(thread)));
            self.change(&name.to_string(), |row| (row.ran, row.reason) = (Some(ran), reason));
        }
    }

    pub fn take_rows(&self) -> Vec<Row> {
        self.places.take();
        self.rows.borrow().clone()
    }
}
