//! Recording: watching modules' bodies run, to learn what each reads and changes outside itself.
//!
//! Each import that is under way is a *task*, and the heap notes which task makes each object. An object of another
//! task's is *foreign*. Reading one makes a fact, and changing one ties the two tasks, or keeps both eager.

mod access;
mod calls;
mod changes;
mod instructions;
pub mod natives;
mod places;
mod verdict;

use crate::locate::Located;
use crate::state::{loaded, print};
use crate::trace::{Link, Origin, Outcome, Print, Source, Step};
use hashbrown::{HashMap, HashSet};
use places::Places;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use pyvm_vm::types::FrameObject;
use std::time::{Duration, Instant};
pub use verdict::Unused;

/// The task of all code that is not in a module's body. Objects that are older than the recording have no task.
pub const OUTSIDE: u32 = 1;

/// A use within this long of an import is early.
pub const EARLY: Duration = Duration::from_millis(250);
/// Watching is slow, so it ends after so many instructions that teach nothing, and so many in any one body.
const MOST_IDLE_STEPS: u64 = 3_000_000;
const MOST_STEPS: u64 = 200_000_000;
/// About what watching adds to an instruction.
const STEP_COST: Duration = Duration::from_nanos(200);

#[derive(Default)]
struct Task {
    name: String,
    parent: u32,
    source: Source,
    /// The id of its module's dict.
    dict: u64,
    body: Option<Obj<FrameObject>>,
    has_ended: bool,
    obstacle: Option<String>,
    steps: Vec<Step<'static>>,
    outcome: Outcome<'static>,
    facts: access::Facts,
    imported: HashSet<String>,
    /// How often a statement has asked for each name.
    asked: HashMap<String, u32>,
    /// The statement that is running: its name if it is in the module's own code, and whether it is among the steps.
    statement: Option<(Option<String>, bool)>,

    /// The frame of a library function whose reads and changes do not count, and whether it may do anything.
    trusted: Option<(Obj<FrameObject>, bool)>,
    /// Whether the call that is starting is one of `logging.getLogger`, and among the steps.
    gets_logger: bool,
    /// Whether a task that stays eager has changed one of its objects.
    is_disturbed: bool,
    reads_location: bool,
    /// The tasks whose modules it has really used.
    uses: HashSet<u32>,
    time: Duration,
    step_count: u64,
}

pub struct Recorder {
    /// The serial of the thread whose imports are recorded.
    pub thread: u64,
    /// By number. The first stands for what is older than the recording.
    tasks: Vec<Task>,
    stack: Vec<u32>,
    /// The task whose instruction is being looked at.
    present: u32,
    by_name: HashMap<String, u32>,
    by_dict: HashMap<u64, u32>,
    places: Places,
    /// For each object by id, the tasks that have read it, and which key: zero for all of it.
    readers: HashMap<u64, Vec<(u32, i64)>>,
    /// Who has changed an object of whose, and in words what.
    changes: HashMap<(u32, u32), String>,
    /// Who has read something that who has then changed.
    conflicts: HashSet<(u32, u32)>,
    /// For a dict's id and a name's hash, the task that the name was imported from.
    imported_names: HashMap<(u64, i64), u32>,
    /// The task that the latest `from` import has taken a value from.
    importing: Option<u32>,
    memo: calls::Memo,
    switched: Instant,
    /// Whether the last instruction may have taken long.
    should_look_at_clock: bool,
}

impl Recorder {
    pub fn start(thread: &Thread) -> Recorder {
        thread.heap().allocate_for(OUTSIDE);
        thread.observe_instructions(true);
        let eager = || Task { obstacle: Some(String::new()), ..Task::default() };
        Recorder {
            thread: thread.serial(),
            tasks: vec![eager(), eager()],
            stack: Vec::new(),
            present: OUTSIDE,
            by_name: HashMap::new(),
            by_dict: HashMap::new(),
            places: Places::default(),
            readers: HashMap::new(),
            changes: HashMap::new(),
            conflicts: HashSet::new(),
            imported_names: HashMap::new(),
            importing: None,
            memo: calls::Memo::default(),
            switched: Instant::now(),
            should_look_at_clock: false,
        }
    }

    pub fn is_in_import(&self) -> bool {
        !self.stack.is_empty()
    }

    fn top(&self) -> u32 {
        self.stack.last().copied().unwrap_or(OUTSIDE)
    }

    fn task(&mut self) -> &mut Task {
        &mut self.tasks[self.present as usize]
    }

    fn is_inert(&self) -> bool {
        self.tasks[self.present as usize].obstacle.is_none()
    }

    /// Keeps the present task eager.
    fn obstruct(&mut self, reason: impl FnOnce() -> String) {
        self.task().obstacle.get_or_insert_with(reason);
    }

    fn charge_time(&mut self) {
        let (top, now) = (self.top() as usize, Instant::now());
        self.tasks[top].time += now - std::mem::replace(&mut self.switched, now);
    }

    /// Has new objects belong to the innermost import again.
    pub fn resume(&mut self, thread: &Thread) {
        self.present = self.top();
        let is_shared = matches!(self.task().trusted, Some((_, true)));
        thread.heap().allocate_for(if is_shared { OUTSIDE } else { self.present });
    }

    /// Whether the program has got beyond its start, or a body is taking too long to watch.
    fn has_seen_enough(&mut self) -> bool {
        self.charge_time();
        let top = &self.tasks[self.top() as usize];
        let idle = [&self.tasks[OUTSIDE as usize], top];
        let idle = &idle[..if self.is_in_import() && top.obstacle.is_some() { 2 } else { 1 }];
        let steps: u64 = idle.iter().map(|task| task.step_count).sum();
        let time: Duration = idle.iter().map(|task| task.time).sum();
        let allowance = if self.is_in_import() { 4 * EARLY } else { EARLY };
        steps > MOST_IDLE_STEPS || top.step_count > MOST_STEPS || time > allowance + STEP_COST * steps as u32
    }

    /// Notes that the running code asks for a module, before anything is loaded for it.
    pub fn ask(&mut self, thread: &Thread, name: &str) {
        self.present = self.top();
        // What the import system asks for in turn, as for a from-list, is part of the statement.
        let is_own = self.runs_own_code(thread);
        let task = self.task();
        if is_own && task.statement.is_some() {
            *task.asked.entry_ref(name).or_default() += 1;
            task.statement = Some((Some(name.into()), false));
        }
    }

    /// Whether the running code is of the present task's own module. Only that is sure to run the same way again.
    fn runs_own_code(&self, thread: &Thread) -> bool {
        thread
            .current_globals()
            .is_some_and(|globals| self.by_dict.get(&globals.as_value().id()) == Some(&self.present))
    }

    fn add_import(&mut self, name: &str, step: Step<'static>) {
        let task = self.task();
        if task.obstacle.is_some() || !task.imported.insert(name.into()) {
            return;
        }
        if let Some((Some(head), is_listed @ false)) = &mut task.statement {
            task.steps.push(Step::Statement(head.clone().into(), task.asked[head.as_str()]));
            *is_listed = true;
        }
        task.steps.push(step);
    }

    /// Notes an import of a module that is loaded already.
    pub fn found_loaded(&mut self, thread: &Thread, name: &str, module: &Value) {
        self.present = self.top();
        if self.task().name != name {
            let was_partial = module.downcast::<Module>().is_some_and(|module| module.is_initializing(thread));
            self.add_import(
                name,
                Step::Import { name: name.to_owned().into(), was_first: false, was_partial, is_tied: false },
            );
        }
    }

    pub fn begin(&mut self, thread: &Thread, name: &str, located: Located) {
        self.charge_time();
        let (source, obstacle) = match located {
            Located::Found(source) => (source, None),
            _ => (Source::default(), Some("is not a plain file that the standard finders would find".into())),
        };
        let task = Task { name: name.into(), parent: self.top(), source, obstacle, ..Task::default() };
        self.by_name.insert(name.into(), self.tasks.len() as u32);
        self.stack.push(self.tasks.len() as u32);
        self.tasks.push(task);
        self.resume(thread);
    }

    /// Ends the innermost task. `was_missing` says that there is no such module.
    pub fn end(&mut self, thread: &mut Thread, module: Option<&Value>, was_missing: bool) {
        self.charge_time();
        self.present = self.top();
        let (child, name) = (self.present, self.task().name.clone());
        match module {
            Some(module) => self.sum_up(thread, module),
            None if was_missing => self.task().obstacle = Some("is missing".into()),
            None => self.task().obstacle = Some("raises an exception".into()),
        }
        let task = self.task();
        (task.has_ended, task.body, task.trusted, task.facts) = (true, None, None, Default::default());
        self.stack.pop();
        self.resume(thread);
        if was_missing {
            self.tasks[child as usize].parent = OUTSIDE;
            return self.add_import(&name, Step::Missing(name.clone().into()));
        }
        if !matches!(self.task().statement, Some((Some(_), _)))
            && !matches!(self.tasks[child as usize].source.origin, Origin::Native | Origin::Frozen | Origin::Library)
        {
            self.obstruct(|| format!("has another module's function import {name}"));
        } else if self.task().imported.contains(&name) {
            self.obstruct(|| format!("imports {name} twice, with different results"));
        }
        self.add_import(
            &name,
            Step::Import { name: name.clone().into(), was_first: true, was_partial: false, is_tied: false },
        );
        // The import system has changed these two for it.
        self.note_conflicts(thread.modules().as_value().id(), thread.intern(&name).hash());
        if let Some((package, last)) = name.rsplit_once('.')
            && let Some(package) = loaded(thread, package).and_then(|package| package.into_obj::<Module>().ok())
        {
            self.note_conflicts(package.dict.as_value().id(), thread.intern(last).hash());
        }
    }

    /// Notes what the present task's body has left in its module.
    fn sum_up(&mut self, thread: &mut Thread, module: &Value) {
        let (number, name, source) = (self.present, self.task().name.clone(), self.task().source.clone());
        let Some(module) = module.exact::<Module>().filter(|_| thread.heap().owner_of(module) == number) else {
            return self.obstruct(|| "replaces its module, or the class of that".into());
        };
        let (dict, has_run) = (&module.dict, self.task().body.is_some() || source.origin == Origin::Native);
        self.task().dict = dict.as_value().id();
        self.by_dict.insert(dict.as_value().id(), number);
        let text = |thread: &Thread, name: &str| crate::state::text_in(thread, dict, &thread.intern(name));
        let folders = crate::locate::folders_of(thread, module.as_value()).unwrap_or_default();
        let folder = crate::locate::first_folder(&name, &source);
        if !has_run || !source.path.is_empty() && text(thread, "__file__").as_ref() != Some(&source.path) {
            self.obstruct(|| "is not loaded from the file that the standard finders would find".into());
        } else if text(thread, "__name__").as_ref() != Some(&name) {
            self.obstruct(|| "changes its __name__".into());
        } else if folders.len() != folder.iter().len()
            || !folders.iter().zip(&folder).all(|(now, first)| now.is_text(first))
        {
            self.obstruct(|| "changes its __path__".into());
        } else if dict.get_name(thread, name!(thread, "__warningregistry__")).is_some() {
            self.obstruct(|| "issues a warning".into());
        } else if !pending::pending_names(thread, dict).is_empty() {
            self.obstruct(|| "has lazy imports of its own".into());
        }
        if !self.is_inert() {
            return;
        }
        let mut names: Vec<(std::borrow::Cow<str>, Print)> = Vec::new();
        for name in pending::names(thread, dict) {
            let value = dict.get_name(thread, &name).cloned();
            names.push((name.to_string().into(), print::of(thread, value.as_ref())));
        }
        let has = |name: &str| names.iter().any(|(other, _)| other == name);
        let public = match dict.get_name(thread, name!(thread, "__all__")) {
            Some(declared) => crate::state::items(thread, declared).and_then(|declared| {
                let texts =
                    declared.iter().map(|name| name.exact::<Str>().map(Obj::to_string).filter(|name| has(name)));
                texts.map(|name| name.map(Into::into)).collect()
            }),
            None if has("__getattr__") => None,
            None => Some(names.iter().map(|(name, _)| name.clone()).filter(|name| !name.starts_with('_')).collect()),
        };
        let outcome = &mut self.task().outcome;
        (outcome.names, outcome.public) = (names, public);
    }

    /// Notes a class that is being made.
    pub fn note_class(&mut self, thread: &mut Thread, class: &Value) {
        self.present = self.top();
        let Some(class) = class.downcast::<Type>().filter(|_| self.is_inert() && !self.is_foreign(thread, class))
        else {
            return;
        };
        for base in class.bases(thread).iter().filter(|base| self.is_foreign(thread, base)).cloned().collect::<Vec<_>>()
        {
            let print = print::of(thread, Some(&base));
            if !self.task().outcome.bases.contains(&print) {
                self.task().outcome.bases.push(print);
            }
        }
        let hook = class.own_attribute(thread, name!(thread, "__subclasshook__"));
        let is_protocol = class.own_attribute(thread, name!(thread, "_is_protocol")).is_some();
        if hook.is_some() && !is_protocol && self.answers_for_others(thread, class) {
            self.obstruct(|| {
                format!("gives {} a __subclasshook__, which an abstract class from elsewhere would consult", **class)
            });
        }
    }

    /// Whether `issubclass` asks this class on behalf of a foreign abstract class.
    fn answers_for_others(&self, thread: &Thread, class: &Type) -> bool {
        class.mro(thread).iter().filter(|base| self.is_foreign(thread, base)).filter_map(Value::downcast::<Type>).any(
            |base| {
                base.own_attribute(thread, name!(thread, "_abc_impl")).is_some()
                    && !matches!(base.full_name(thread).as_str(), "abc.ABC" | "typing.Protocol")
            },
        )
    }
}

fn module_link(name: &str, was_partial: bool) -> Link<'static> {
    Link::Module { name: name.to_owned().into(), digest: 0, was_partial }
}
