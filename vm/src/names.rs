//! Interned strings, and the names that native code spells out.

use crate::types::Str;
use crate::{Obj, Thread};
use hashbrown::HashTable;
use std::cell::{OnceCell, RefCell};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

/// More than there are uses of [`name!`](crate::name) in the whole program.
const NAME_SITES: usize = 2048;

/// The interned string for a literal, as a `&Obj<Str>`. After its first use it costs two loads.
#[macro_export]
macro_rules! name {
    ($thread:expr, $text:expr) => {{
        static NAME: $crate::Name = $crate::Name::new($text);
        NAME.get($thread)
    }};
}

pub struct Name {
    text: &'static str,
    /// Its place in every VM's table. Zero, whose place stays empty, until its first use.
    site: AtomicU16,
}

impl Name {
    pub const fn new(text: &'static str) -> Name {
        Name { text, site: AtomicU16::new(0) }
    }

    pub const fn text(&self) -> &'static str {
        self.text
    }

    #[inline]
    pub fn get(&self, thread: &Thread) -> &'static Obj<Str> {
        thread.vm().names.sites[usize::from(self.site.load(Relaxed)) % NAME_SITES]
            .get()
            .unwrap_or_else(|| self.fill(thread))
    }

    #[cold]
    fn fill(&self, thread: &Thread) -> &'static Obj<Str> {
        static NEXT_SITE: AtomicU16 = AtomicU16::new(1);
        let _ = self.site.fetch_update(Relaxed, Relaxed, |site| (site == 0).then(|| NEXT_SITE.fetch_add(1, Relaxed)));
        thread.vm().names.sites[usize::from(self.site.load(Relaxed))].get_or_init(|| thread.intern(self.text))
    }
}

pub(crate) struct Names {
    sites: [OnceCell<Obj<Str>>; NAME_SITES],
    interned: RefCell<HashTable<Obj<Str>>>,
}

impl Default for Names {
    fn default() -> Self {
        Names { sites: [const { OnceCell::new() }; NAME_SITES], interned: RefCell::new(HashTable::with_capacity(3000)) }
    }
}

impl Names {
    fn find_or_add(&self, hash: i64, matches: impl Fn(&Str) -> bool, make: impl FnOnce() -> Obj<Str>) -> Obj<Str> {
        let mut table = self.interned.borrow_mut();
        if let Some(known) = table.find(hash as u64, |known| matches(known)) {
            return known.clone();
        }
        if table.len() == table.capacity() {
            // Strings that only the table holds are dropped before it grows.
            table.retain(|known| known.as_value().reference_count() != Some(1));
            let live = table.len();
            // Growing reads every string, so a table that is still small grows further.
            table.reserve(if live < 8000 { 3 * live } else { live }, |known| known.hash() as u64);
        }
        let string = make();
        string.mark_interned(hash);
        table.insert_unique(hash as u64, string.clone(), |known| known.hash() as u64);
        string
    }
}

impl Thread {
    /// The one string with this text that names compare by identity.
    pub fn intern(&self, text: &str) -> Obj<Str> {
        if text.is_ascii() { self.intern_ascii(text.as_bytes()) } else { self.intern_str(&self.str(text)) }
    }

    pub(crate) fn intern_ascii(&self, ascii: &[u8]) -> Obj<Str> {
        let make = || Str::from_ascii(self, ascii);
        if ascii.len() <= 1 {
            make()
        } else {
            self.vm().names.find_or_add(Str::hash_units(ascii), |known| known.spells(ascii), make)
        }
    }

    /// As [`intern`](Self::intern). The result is an exact `str` even if `string` is not.
    #[inline]
    pub fn intern_str(&self, string: &Obj<Str>) -> Obj<Str> {
        if string.is_interned() {
            return string.clone();
        }
        let exact = Str::to_exact(self, string);
        if exact.is_interned() {
            exact
        } else {
            self.vm().names.find_or_add(exact.hash(), |known| known == &**string, || exact)
        }
    }
}
