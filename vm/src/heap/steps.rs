//! Collecting a little at a time, for a host that cannot afford a pause.
//!
//! Trial deletion is right for any set of candidates. A step takes one page after another, each with what its objects
//! reach, up to a limit. It thus finds the cycles that are small, and leaves the others to a full collection.

use super::collector::{CANDIDATE, LARGEST_NURSERY, find_garbage, trace};
use super::page::{Generation, Page};
use super::trace::Purpose;
use super::{Heap, Visitor};
use crate::prelude::*;
use crate::types::{Code, Function, Set};
use crate::value::{Header, Word};
use std::time::{Duration, Instant};

/// The references that are followed for one page.
const MOST_REFERENCES: usize = 8192;
/// An object that so many refer to is a hub of the program, through which a search would reach everything.
const MOST_REFERRERS: i32 = 256;

/// Whether an object is worth a step's time. Most of a program can be reached from any class, module or code.
fn is_local(thread: &Thread, object: &Value) -> bool {
    let class = object.class();
    let len = if let Some(list) = object.downcast::<List>() {
        list.items(thread).len()
    } else if let Some(dict) = object.downcast::<Dict>() {
        dict.table.get(thread).len()
    } else if let Some(set) = object.downcast::<Set>() {
        set.len(thread)
    } else {
        object.downcast::<Tuple>().map_or(0, |tuple| tuple.len())
    };
    len < MOST_REFERENCES / 4
        && !(class.has_payload::<Type>() || class.has_payload::<Module>() || class.has_payload::<Code>())
}

impl Thread {
    /// The objects of `page`, and those near them.
    ///
    /// # Safety
    /// The page is alive.
    unsafe fn neighbourhood(&mut self, page: *const Page) -> Vec<*mut Header> {
        let mut group = Vec::new();
        // SAFETY: nothing is freed here, as every reference that is dropped was only just made.
        unsafe {
            let join = |group: &mut Vec<_>, object: &Value| {
                let Some(header) = object.header() else { return };
                if (1..MOST_REFERRERS).contains(&header.count.get())
                    && header.scratch.get() == 0
                    && matches!(Page::of(header).generation.get(), Generation::Young | Generation::Old)
                    && is_local(self, object)
                {
                    header.scratch.set(CANDIDATE);
                    group.push(object.word().address());
                }
            };
            Heap::objects_in(&[page]).for_each(|object| join(&mut group, Value::view(&Word::from_header(&*object))));
            let (mut visitor, mut searched, mut references) = (Visitor(Purpose::List(Vec::new())), 0, 0);
            while let Some(&object) = group.get(searched).filter(|_| references < MOST_REFERENCES) {
                trace(object, &mut visitor);
                let word = Word::from_header(&*object);
                let globals = Value::view(&word).exact::<Function>().map(|function| function.globals.as_value().word());
                if let Purpose::List(reached) = &mut visitor.0 {
                    references += 1 + reached.len();
                    reached
                        .drain(..)
                        .filter(|next| Some(next.word()) != globals)
                        .for_each(|next| join(&mut group, &next));
                }
                searched += 1;
            }
            group.drain(searched..).for_each(|object| (*object).scratch.set(0));
        }
        group
    }

    /// Collects for about `budget`, going on from where the last step stopped. Says whether it reached the end of the
    /// heap, after which the next step starts over.
    pub fn collect_step(&mut self, budget: Duration) -> bool {
        let (heap, collector, start) = (self.heap(), &self.heap().collector, Instant::now());
        if collector.running.replace(true) {
            return false;
        }
        // The steps take the place of young collections, unless a great deal is allocated between two of them.
        collector.nursery.update(|nursery| nursery.max(LARGEST_NURSERY / 8));
        heap.promote();
        let pages = |generation: Generation| heap.pages[generation as usize].borrow();
        let has_ended = loop {
            // The young pages come first. Pages move down their list as others leave it, so none is passed over.
            let (young, old) = (pages(Generation::Young).len(), pages(Generation::Old).len());
            let Some(next) = collector.pages_left.get().unwrap_or(usize::MAX).min(old + young).checked_sub(1) else {
                break true;
            };
            let page = if next < old { pages(Generation::Old)[next] } else { pages(Generation::Young)[next - old] };
            collector.pages_left.set(Some(next));
            // SAFETY: listed pages are alive, and the group's objects are alive, mortal and distinct.
            let garbage = unsafe { find_garbage(self.neighbourhood(page).iter().copied(), 0) };
            let freed = self.dispose_of(garbage);
            collector.freed[0].update(|total| total + freed);
            if start.elapsed() >= budget {
                break false;
            }
        };
        collector.running.set(false);
        if has_ended {
            collector.pages_left.set(None);
            if collector.enabled.get() && heap.has_grown() {
                self.collect(true);
            }
        }
        has_ended
    }
}
