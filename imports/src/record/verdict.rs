//! Deciding, once a recording has ended, which modules are inert, which go together, and which are needed early.

use super::{OUTSIDE, Recorder, natives};
use crate::state::print::Digest;
use crate::trace::{self, Details, Fact, Link, Origin, Record, Step, Trace};
use hashbrown::HashMap;
use pyvm_vm::prelude::*;

/// The modules that a recording has seen no use of.
#[derive(Default)]
pub struct Unused {
    /// By the id of a dict, and the hash of a name that was imported into it or zero for the module itself.
    pub modules: HashMap<(u64, i64), String>,
}

impl Recorder {
    /// The task, and those whose imports it is nested in.
    fn ancestry(&self, task: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(task), |&task| (task > OUTSIDE).then(|| self.tasks[task as usize].parent))
    }

    /// The innermost import that holds both.
    fn common_importer(&self, first: u32, second: u32) -> u32 {
        self.ancestry(first).find(|&task| self.ancestry(second).any(|other| other == task)).unwrap_or(OUTSIDE)
    }

    fn is_eager(&self, task: u32) -> bool {
        self.tasks[task as usize].obstacle.is_some()
    }

    /// Keeps a task eager, and with it those that import it.
    fn spread_obstacle(&mut self, task: u32) {
        let (cause, mut child) = (self.tasks[task as usize].name.clone(), task);
        let reason = self.tasks[task as usize].obstacle.clone().unwrap_or_default();
        while child > OUTSIDE && !self.is_eager(self.tasks[child as usize].parent) {
            child = self.tasks[child as usize].parent;
            self.tasks[child as usize].obstacle = Some(format!("imports {cause}, which {reason}"));
        }
    }

    /// Gives each task that must be eager its obstacle, and says for each whether it is tied to its importer.
    fn settle_obstacles(&mut self) -> Vec<bool> {
        for task in (OUTSIDE + 1..self.tasks.len() as u32).rev() {
            if self.is_eager(task) && !natives::is_set_up_at_once(&self.tasks[task as usize].name) {
                self.spread_obstacle(task);
            }
        }
        let mut changes = Vec::from_iter(std::mem::take(&mut self.changes));
        changes.sort();
        // A change is harmless only if one import that can wait holds both the changer and the changed.
        while let Some(((changer, _), what)) = changes.iter().find(|((changer, owner), _)| {
            !self.is_eager(*changer) && self.is_eager(self.common_importer(*changer, *owner))
        }) {
            self.tasks[*changer as usize].obstacle = Some(what.clone());
            self.spread_obstacle(*changer);
        }
        for ((changer, owner), _) in &changes {
            self.tasks[*owner as usize].is_disturbed |= self.is_eager(*changer);
        }
        let mut tied = vec![false; self.tasks.len()];
        for &(first, second) in changes.iter().map(|(pair, _)| pair).chain(&self.conflicts) {
            let leader = self.common_importer(first, second);
            for start in [first, second].into_iter().filter(|_| !self.is_eager(leader)) {
                self.ancestry(start).take_while(|&task| task != leader).for_each(|task| tied[task as usize] = true);
            }
        }
        tied
    }

    /// Which tasks' modules have been used by code that has to run.
    fn needed(&self, tied: &[bool]) -> Vec<bool> {
        let mut needed: Vec<_> = self.tasks.iter().map(|task| task.obstacle.is_some()).collect();
        loop {
            let before = needed.clone();
            for (number, task) in self.tasks.iter().enumerate() {
                if tied[number] && (needed[number] || needed[task.parent as usize]) {
                    (needed[number], needed[task.parent as usize]) = (true, true);
                }
                if needed[number] {
                    task.uses.iter().for_each(|&used| needed[used as usize] = true);
                }
            }
            if needed == before {
                return needed;
            }
        }
    }

    /// The same for two recordings of a group of tied tasks only if they have read the same.
    fn digests(&self, tied: &[bool]) -> Vec<u64> {
        let leader =
            |task: usize| self.ancestry(task as u32).find(|&task| !tied[task as usize]).unwrap_or(OUTSIDE) as usize;
        let mut digests = vec![Digest::default(); self.tasks.len()];
        for (number, task) in self.tasks.iter().enumerate() {
            let digest = &mut digests[leader(number)];
            *digest = digest.bytes(&trace::encode(&task.source));
            for step in task.steps.iter().filter(|_| task.obstacle.is_none()) {
                if let Step::Read(fact) = step {
                    *digest = digest.number(fact.print.into());
                }
            }
        }
        (0..self.tasks.len()).map(|task| digests[leader(task)].0.max(1)).collect()
    }

    /// Stops watching, and adds what has been learnt to the trace.
    pub fn finish(mut self, thread: &mut Thread, trace: &mut Trace) -> Unused {
        self.charge_time();
        thread.observe_instructions(false);
        for object in thread.objects_with_finalizers() {
            let task = &mut self.tasks[thread.heap().owner_of(&object) as usize];
            let is_plain = self.memo.nature(object.class()) == natives::Nature::Stateful
                && !object.class().is::<pyvm_vm::types::Generator>();
            if !is_plain {
                task.obstacle.get_or_insert_with(|| format!("keeps a {}, which has a finalizer", object.class()));
            }
        }
        thread.heap().forget_owners();
        for task in &mut self.tasks {
            if !task.has_ended {
                task.obstacle.get_or_insert_with(|| "runs for too long to be watched".into());
            }
        }
        let tied = self.settle_obstacles();
        let (needed, digests, mut unused) = (self.needed(&tied), self.digests(&tied), Unused::default());
        let vouches = |name: &str| {
            self.by_name.get(name).map(|&task| task as usize).filter(|&task| !self.tasks[task].is_disturbed)
        };
        for (number, task) in self.tasks.iter().enumerate().skip(OUTSIDE as usize + 1) {
            let mut steps = if task.obstacle.is_some() { Vec::new() } else { task.steps.clone() };
            for step in &mut steps {
                match step {
                    Step::Import { name, was_first: true, is_tied, .. } => {
                        *is_tied = tied[self.by_name[&**name] as usize]
                    }
                    Step::Read(Fact { link: Link::Module { name, digest, .. }, .. }) => {
                        *digest = vouches(name).map_or(0, |root| digests[root]);
                    }
                    _ => {}
                }
            }
            let former = trace.get(&task.name).filter(|former| former.obstacle.is_none());
            let is_needed = needed[number] || former.is_some_and(|former| former.is_needed);
            let mut record = Record::default();
            (record.name, record.source, record.obstacle) =
                (task.name.clone(), task.source.clone(), task.obstacle.clone());
            (record.is_needed, record.is_tied, record.digest) = (is_needed, tied[number], digests[number]);
            record.reads_location = task.reads_location;
            record.importer = self.tasks[task.parent as usize].name.clone();
            record.cost = task.time.as_micros().try_into().unwrap_or(u32::MAX);
            record.first_use = is_needed.then_some(0).or(former.and_then(|former| former.first_use));
            let is_described = task.obstacle.is_none() && task.source.origin != Origin::Unknown;
            trace.add(record, is_described.then(|| (Details { steps }, task.outcome.clone())));
            if !is_needed {
                unused.modules.insert((task.dict, 0), task.name.clone());
            }
        }
        for (&place, &source) in self.imported_names.iter().filter(|(_, source)| !needed[**source as usize]) {
            unused.modules.insert(place, self.tasks[source as usize].name.clone());
        }
        unused
    }
}
