//! What hot instructions have learnt about a heap class, kept in the class so that one guard serves every class.
//!
//! An instruction carries an identifier for its name, and a place in these tables. It runs on any instance whose class
//! has that identifier in that place, so a site that meets many classes is as quick as one that meets one.
#![allow(unsafe_code)]

use super::Type;
use crate::types::Str;
use crate::value::Word;
use crate::{Obj, Thread};
use std::cell::{Cell, RefCell};

/// How many words of an instance, from its header on, can be fields.
const FIELDS: usize = 48;
pub const METHODS: usize = 32;

/// What an instruction does with a name. Each use has identifiers of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Load,
    StoreInSlot,
    StoreInline,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Method {
    pub id: u32,
    /// Where an instance has 32 bits that are zero unless it has a dict, which might hide the method.
    pub dict_offset: u32,
    /// Uncounted. The class keeps it alive for as long as it keeps these tables.
    pub callable: Word,
}

/// Zero is no name's identifier.
#[repr(C)]
pub struct Shortcuts {
    /// For each word of an instance, the name that reads it, and the one that writes it.
    pub loads: [Cell<u32>; FIELDS],
    pub stores: [Cell<u32>; FIELDS],
    pub methods: [Cell<Method>; METHODS],
    pub is_always_true: Cell<bool>,
    pub compares_by_identity: Cell<bool>,
    /// Whether `__class__` is always this class.
    pub poses_as_no_other: Cell<bool>,
}

impl Shortcuts {
    const fn new() -> Shortcuts {
        Shortcuts {
            loads: [const { Cell::new(0) }; FIELDS],
            stores: [const { Cell::new(0) }; FIELDS],
            methods: [const { Cell::new(Method { id: 0, dict_offset: 0, callable: Word::VACANT }) }; METHODS],
            is_always_true: Cell::new(false),
            compares_by_identity: Cell::new(false),
            poses_as_no_other: Cell::new(false),
        }
    }
}

struct Unwritten(Shortcuts);

// SAFETY: it is never written.
unsafe impl Sync for Unwritten {}

static NONE: Unwritten = Unwritten(Shortcuts::new());

/// A class's own tables, or else the empty ones.
pub(super) struct Held(Cell<*const Shortcuts>);

impl Held {
    pub const fn new() -> Held {
        Held(Cell::new(&NONE.0))
    }

    fn is_own(&self) -> bool {
        !std::ptr::eq(self.0.get(), &NONE.0)
    }

    /// No instruction is running on the tables, since those that read them call nothing meanwhile.
    pub fn forget(&self) {
        if self.is_own() {
            // SAFETY: a class's own tables are boxed.
            drop(unsafe { Box::from_raw(self.0.replace(&NONE.0).cast_mut()) });
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.forget();
    }
}

/// A name is kept alive, so that its address goes on standing for it.
#[derive(Default)]
struct Identifiers {
    by_name: RefCell<hashbrown::HashMap<u64, Identifier>>,
    /// No number is used twice, since a class's tables may still hold that of a name which is gone.
    last: Cell<u32>,
}

struct Identifier {
    name: Obj<Str>,
    /// For each [`Use`]. Zero until it is needed.
    numbers: [u32; 3],
}

impl Type {
    #[inline(always)]
    pub(crate) fn shortcuts(&self) -> &Shortcuts {
        // SAFETY: the tables live until the class changes.
        unsafe { &*self.shortcuts.0.get() }
    }

    /// The tables to write in, unless the class is static or would not be told to forget them.
    pub(crate) fn own_shortcuts(&self, thread: &Thread) -> Option<&Shortcuts> {
        self.heap().filter(|_| self.ensure_version(thread) != 0)?;
        if !self.shortcuts.is_own() {
            self.shortcuts.0.set(Box::into_raw(Box::new(Shortcuts::new())));
        }
        Some(self.shortcuts())
    }
}

impl Thread {
    /// `name` is interned.
    pub(crate) fn shortcut_id(&self, name: &Obj<Str>, purpose: Use) -> Option<u32> {
        let identifiers = self.state::<Identifiers>();
        let mut by_name = identifiers.by_name.borrow_mut();
        if by_name.len() == by_name.capacity() {
            // A name that only this table and the interned strings hold is in no instruction.
            by_name.retain(|_, known| known.name.as_value().reference_count() != Some(2));
            let live = by_name.len();
            by_name.reserve(live);
        }
        let known =
            by_name.entry(name.as_value().id()).or_insert_with(|| Identifier { name: name.clone(), numbers: [0; 3] });
        let number = &mut known.numbers[purpose as usize];
        if *number == 0 {
            *number = identifiers.last.get().checked_add(1)?;
            identifiers.last.set(*number);
        }
        Some(*number)
    }
}
