//! A main interpreter with those that it has started: their identifiers, and their lives.
#![allow(unsafe_code)]

use crate::interpreters::{InterpreterError, InterpreterNotFoundError};
use crate::memory::Remains;
use crate::queues::Queues;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Resting;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub const MAIN: i64 = 0;

/// How a VM is made ready for programs, and how its program is ended.
pub trait Lifecycle: Send + Sync {
    /// Returns the VM's main thread, and why it is not ready if it is not.
    fn start(&self) -> (Box<Thread>, Result<(), String>);

    fn finish(&self, thread: &mut Thread);
}

pub struct Member {
    /// `None` while a call is running in it.
    resting: Option<Resting>,
    pub references: usize,
    /// Whether it is closed when its last reference goes.
    pub needs_references: bool,
}

#[derive(Default)]
pub struct Members {
    pub all: BTreeMap<i64, Member>,
    last: i64,
}

pub struct Family {
    lifecycle: Box<dyn Lifecycle>,
    members: Mutex<Members>,
    queues: Mutex<Queues>,
    process: u32,
}

/// What a VM knows of its place.
pub struct Place {
    pub family: Arc<Family>,
    pub id: i64,
    /// `None` once the interpreter is closed.
    pub remains: RefCell<Option<Arc<Remains>>>,
}

pub enum Refusal {
    Missing,
    Running,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn join(thread: &Thread, family: Arc<Family>, id: i64) {
    thread.state::<OnceCell<Place>>().get_or_init(|| Place { family, id, remains: Some(Arc::default()).into() });
}

/// Lets this VM start others.
pub fn found_family(thread: &Thread, lifecycle: Box<dyn Lifecycle>) {
    let (members, queues) = Default::default();
    join(thread, Arc::new(Family { lifecycle, members, queues, process: std::process::id() }), MAIN);
}

/// Closes the interpreters that a main one has left open.
pub fn close_family(thread: &mut Thread) {
    let Some(Place { family, id: MAIN, .. }) = thread.state::<OnceCell<Place>>().get() else { return };
    // The child of a fork has none of their threads, and one of those may have held the lock.
    if family.process != std::process::id() {
        return;
    }
    let idle = || family.members().all.iter().rev().find(|(_, member)| member.resting.is_some()).map(|(&id, _)| id);
    while let Some(id) = idle() {
        let _ = thread.unlocked(|| family.close(id));
    }
}

pub fn place(thread: &Thread) -> PyResult<&'static Place> {
    thread.state::<OnceCell<Place>>().get().ok_or_else(|| {
        thread.raise(InterpreterError::class(), format_args!("a VM that a host program embeds cannot start others"))
    })
}

impl Refusal {
    /// `running` is the message for an interpreter that is busy.
    pub fn raise(self, thread: &Thread, id: i64, running: &str) -> Raised {
        match self {
            Refusal::Running => thread.raise(InterpreterError::class(), format_args!("{running}")),
            Refusal::Missing => {
                thread.raise(InterpreterNotFoundError::class(), format_args!("unrecognized interpreter ID {id}"))
            }
        }
    }
}

impl Member {
    pub fn is_running(&self) -> bool {
        self.resting.is_none()
    }
}

/// The methods that run another VM are called while the caller's own is unlocked.
impl Family {
    pub fn members(&self) -> MutexGuard<'_, Members> {
        lock(&self.members)
    }

    pub fn queues(&self) -> MutexGuard<'_, Queues> {
        lock(&self.queues)
    }

    pub fn create(self: &Arc<Self>, needs_references: bool) -> Result<i64, String> {
        let (thread, outcome) = self.lifecycle.start();
        if let Err(reason) = outcome {
            // SAFETY: nothing else of the VM is left here.
            unsafe { thread.destroy_vm() };
            return Err(reason);
        }
        let mut members = self.members();
        members.last += 1;
        let id = members.last;
        join(&thread, self.clone(), id);
        // SAFETY: as above.
        members.all.insert(id, Member { resting: Some(unsafe { thread.rest() }), references: 0, needs_references });
        Ok(id)
    }

    fn take(&self, id: i64) -> Result<Box<Thread>, Refusal> {
        let resting = match self.members().all.get_mut(&id) {
            Some(member) => member.resting.take().ok_or(Refusal::Running),
            None => Err(if id == MAIN { Refusal::Running } else { Refusal::Missing }),
        };
        resting.map(Resting::wake)
    }

    /// Runs `action` in an interpreter, on this system thread.
    pub fn enter<T: Send>(&self, id: i64, action: impl FnOnce(&mut Thread) -> T + Send) -> Result<T, Refusal> {
        let mut thread = self.take(id)?;
        let result = action(&mut thread);
        crate::memory::end_spent_loans(&thread);
        thread.run_all_finalizers();
        // SAFETY: neither `action` nor its result can hold a value, as both can be sent.
        let resting = unsafe { thread.rest() };
        self.members().all.entry(id).and_modify(|member| member.resting = Some(resting));
        Ok(result)
    }

    pub fn close(&self, id: i64) -> Result<(), Refusal> {
        let mut thread = self.take(id)?;
        self.lifecycle.finish(&mut thread);
        self.members().all.remove(&id);
        let unbound = self.queues().unbind_items_of(id);
        drop(unbound);
        let remains = thread.state::<OnceCell<Place>>().get().and_then(|place| place.remains.take());
        // SAFETY: nothing else of the VM is left here.
        remains.unwrap_or_default().keep(unsafe { thread.rest() });
        Ok(())
    }
}
