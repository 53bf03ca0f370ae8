//! Putting off an import: doing all that it would do to `sys.modules`, and checking each fact that its records rest on.

use super::{Pending, Progress};
use crate::Imports;
use crate::locate::{self, Located};
use crate::record::natives;
use crate::state::held::Held;
use crate::state::{self, loaded, print};
use crate::trace::{Fact, Link, Origin, Record, Step, UNKNOWN};
use pyvm_vm::import::Load;
use pyvm_vm::import::pending::{self, Promise};
use pyvm_vm::prelude::*;
use std::rc::Rc;
use std::time::Instant;

/// Deeper imports are left to the recursion limit.
const MOST_NESTED: usize = 100;

/// Why an import was not put off after all.
pub struct Refusal {
    /// The end of a sentence that starts with "It".
    pub reason: String,
    /// Whether recording it again would help.
    pub is_outdated: bool,
}

type Checked<T> = Result<T, Refusal>;

fn refuse<T>(reason: String) -> Checked<T> {
    Err(Refusal { reason, is_outdated: false })
}

fn outdated<T>(reason: String) -> Checked<T> {
    Err(Refusal { reason, is_outdated: true })
}

/// What a fact has led to.
#[derive(Clone)]
enum Reached {
    /// A value, a promise of one, or nothing.
    Live(Option<Value>),
    /// The dict of a pending module, and whether its record is the one that the fact was recorded with.
    Root(Rc<Pending>, bool),
    /// Something that a pending module has yet to make.
    Later,
}

struct Walk<'a> {
    imports: &'a Imports,
    load: Load,
    /// The modules whose bodies would be running, outermost first.
    stack: Vec<Rc<Pending>>,
    /// Packages' attributes that submodules have replaced.
    replaced: Vec<(Obj<Dict>, Obj<Str>, Option<Value>)>,
    /// Each pending module that is read, with the number of the reader.
    readings: Vec<(Rc<Pending>, u32)>,
    loggers: Vec<Value>,
}

impl Imports {
    /// Makes the module pending, with all that it imports. Its package is loaded, and it is not.
    pub(crate) fn defer(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult<Checked<Value>> {
        let mut walk = Walk {
            imports: self,
            load,
            stack: Vec::new(),
            replaced: Vec::new(),
            readings: Vec::new(),
            loggers: Vec::new(),
        };
        let first = self.deferred.all.borrow().len();
        let outcome = thread.run_unnoticed(|thread| walk.module(thread, name, None));
        self.deferred.tick();
        if outcome.is_err() {
            let undone = self.deferred.all.borrow_mut().split_off(first);
            for pending in undone {
                thread.modules().remove_name(thread, &pending.name);
                pending.module.pending.set(0);
                pending.code.take().into_iter().for_each(|code| self.give_back(&pending.source, code));
            }
            for (package, name, former) in walk.replaced.into_iter().rev() {
                match former {
                    Some(former) => pending::bind(thread, &package, &name, former),
                    None => pending::unbind(thread, &package, &name),
                }
            }
            return Ok(outcome);
        }
        walk.readings.into_iter().for_each(|(read, reader)| read.readers.borrow_mut().push(reader));
        for pending in &self.deferred.all.borrow()[first..] {
            let depth = std::iter::successors(pending.importer.as_ref(), |outer| outer.importer.as_ref()).count();
            self.timeline.note_deferred(&pending.name, depth, pending.code.borrow().as_ref());
        }
        if let Some(logging) = loaded(thread, "logging") {
            walk.loggers.iter().try_for_each(|name| locate::call(thread, &logging, "getLogger", [name]).map(drop))?;
        }
        Ok(outcome)
    }
}

impl Walk<'_> {
    fn depth_of(&self, pending: &Rc<Pending>) -> Option<usize> {
        self.stack.iter().position(|other| Rc::ptr_eq(other, pending))
    }

    /// The depth of the body on the stack that must begin before this module's can.
    fn anchor(&self, pending: &Rc<Pending>) -> Option<usize> {
        let leaders =
            std::iter::successors(Some(pending), |inner| inner.importer.as_ref().filter(|_| inner.follows.get()));
        leaders.into_iter().find_map(|leader| self.depth_of(leader))
    }

    /// Notes that the innermost body may run a pending module.
    fn depend_on(&mut self, pending: &Rc<Pending>) {
        if let Some(depth) = self.anchor(pending) {
            self.stack[depth + 1..].iter().for_each(|inner| inner.follows.set(true));
        }
    }

    /// The `__path__` to search for a module, which a top-level one has none of.
    fn folders(&mut self, thread: &mut Thread, name: &str) -> Checked<Option<Vec<Value>>> {
        let Some((package, _)) = name.rsplit_once('.') else { return Ok(None) };
        let module = self.import(thread, package, None)?;
        let first = || {
            self.imports.deferred.of_value(&module).and_then(|pending| locate::first_folder(package, &pending.source))
        };
        match locate::folders_of(thread, &module).or_else(|| first().map(|folder| vec![thread.value(folder)])) {
            Some(folders) => Ok(Some(folders)),
            None => refuse(format!("imports {name}, whose package has no plain __path__")),
        }
    }

    /// `first` is given for the step that loaded the module when it was recorded, and says whether that was tied.
    fn import(&mut self, thread: &mut Thread, name: &str, first: Option<bool>) -> Checked<Value> {
        if let Some((package, _)) = name.rsplit_once('.').filter(|_| loaded(thread, name).is_none()) {
            self.import(thread, package, None)?;
        }
        let key = thread.intern(name);
        let module = match thread.modules().get_name(thread, &key).cloned() {
            Some(_) if first == Some(true) => {
                return refuse(format!("goes together with {name}, which is loaded already"));
            }
            Some(module) if module.is_none() => return refuse(format!("imports {name}, which is None in sys.modules")),
            Some(module)
                if module.downcast::<Module>().is_some_and(|module| module.is_initializing(thread))
                    && thread.running_idents().len() > 1 =>
            {
                return refuse(format!("imports {name}, which another thread may be running"));
            }
            Some(module) => module,
            None if natives::is_set_up_at_once(name) => (self.load)(thread, &key)
                .map_err(|raised| thread.take_exception(raised))
                .or_else(|_| refuse(format!("imports {name}, which fails")))?,
            None => {
                self.module(thread, &key, first).map_err(|refusal| match refusal.reason.starts_with("imports ") {
                    true => refusal,
                    false => Refusal { reason: format!("imports {name}, which {}", refusal.reason), ..refusal },
                })?
            }
        };
        self.hold(Held::Entry { dict: thread.modules().clone(), key: key.into(), value: Some(module.clone()) });
        Ok(module)
    }

    fn hold(&self, held: Held) {
        self.stack.last().into_iter().zip([held]).for_each(|(reader, held)| reader.held.borrow_mut().push(held));
    }

    fn start(&mut self, thread: &mut Thread, name: &Obj<Str>, first: Option<bool>) -> Checked<Rc<Pending>> {
        let (text, trace) = (name.to_string(), self.imports.trace.borrow());
        let Some((record, encoded)) = trace.get(&text).map(|record| (record.clone(), trace.encoded(record))) else {
            return outdated("is not in the trace".into());
        };
        drop(trace);
        let Record { source, digest, is_tied, obstacle, .. } = record;
        let importer = self.stack.last().cloned();
        if let Some(obstacle) = obstacle {
            return refuse(obstacle);
        } else if is_tied != (first == Some(true))
            || is_tied && importer.as_ref().is_none_or(|importer| importer.digest != digest)
        {
            return refuse(format!("must run at its place in {}", record.importer));
        } else if self.imports.machinery.is_being_imported(thread, name) {
            return refuse("is being imported already".into());
        } else if self.stack.len() > MOST_NESTED {
            return refuse("is nested too deeply".into());
        }
        let folders = self.folders(thread, &text)?;
        match self.imports.machinery.locate(thread, &text, folders) {
            Located::Found(found) if found == source => {}
            Located::Unknown => return refuse("might be found by a finder of the program's".into()),
            _ => return outdated("has changed or moved since it was recorded".into()),
        }
        let code = (source.origin == Origin::File).then(|| self.imports.code_for(thread, &text, &source));
        if code.as_ref().is_some_and(Option::is_none) {
            return refuse("cannot be compiled ahead".into());
        }
        let (module, deferred) =
            (Module::with_dict(thread, Module::class(), Dict::new(thread)), &self.imports.deferred);
        module.dict.set_name(thread, name!(thread, "__name__"), name.to_value());
        module.pending.set(deferred.all.borrow().len() as u32 + 1);
        thread.modules().set_name(thread, name, module.to_value());
        let pending = Rc::new(Pending {
            name: name.clone(),
            module,
            bundle: (source.origin == Origin::Bundle)
                .then(|| locate::bundled(thread, &text))
                .flatten()
                .map(|(importer, _)| importer),
            source,
            digest,
            encoded,
            expected: Default::default(),
            code: code.flatten().into(),
            progress: Progress::Waiting.into(),
            importer,
            is_tied,
            follows: is_tied.into(),
            first_tick: deferred.tick(),
            last_tick: u32::MAX.into(),
            since: Instant::now(),
            held: Default::default(),
            readers: Default::default(),
            promises: Default::default(),
            submodules: Default::default(),
        });
        deferred.all.borrow_mut().push(pending.clone());
        Ok(pending)
    }

    fn module(&mut self, thread: &mut Thread, name: &Obj<Str>, first: Option<bool>) -> Checked<Value> {
        let pending = self.start(thread, name, first)?;
        let module = pending.module.to_value();
        let Some(steps) = pending.encoded.steps() else { return outdated("has a record that is damaged".into()) };
        self.stack.push(pending.clone());
        self.hold(Held::Entry { dict: thread.modules().clone(), key: name.to_value(), value: Some(module.clone()) });
        let mut reached = Vec::with_capacity(steps.len());
        for step in &steps {
            match step {
                Step::Statement(..) => {}
                Step::Import { name, was_first, is_tied, .. } => {
                    drop(self.import(thread, name, was_first.then_some(*is_tied))?)
                }
                Step::Missing(name) => {
                    let folders = self.folders(thread, name)?;
                    if loaded(thread, name).is_some()
                        || !matches!(self.imports.machinery.locate(thread, name, folders), Located::Missing)
                    {
                        return refuse(format!("looks for {name}, which may no longer be missing"));
                    }
                }
                Step::Logger(name) => self.loggers.push(thread.value(&**name)),
                Step::Read(fact) => match self.check(thread, fact, &reached) {
                    Ok(found) => reached.push(found),
                    Err(is_outdated) => {
                        return Err(Refusal {
                            reason: format!("reads {}, which is not as recorded", describe(&steps, fact)),
                            is_outdated,
                        });
                    }
                },
            }
        }
        self.stack.pop();
        pending.last_tick.set(self.imports.deferred.tick());
        thread.modules().remove_name(thread, name);
        thread.modules().set_name(thread, name, module.clone());
        self.bind_in_package(thread, &pending)?;
        Ok(module)
    }

    fn bind_in_package(&mut self, thread: &mut Thread, pending: &Pending) -> Checked<()> {
        let name = pending.name.to_string();
        let Some((package, last)) = name.rsplit_once('.') else { return Ok(()) };
        let Some(package) = loaded(thread, package).and_then(|package| package.exact::<Module>().cloned()) else {
            return refuse("is in a package that is not a plain module".into());
        };
        let (last, module) = (thread.intern(last), pending.module.to_value());
        match self.imports.deferred.of(&package).filter(|package| self.depth_of(package).is_some()) {
            Some(package) => package.submodules.borrow_mut().push((pending.last_tick.get(), last, module)),
            None => {
                self.replaced.push((
                    package.dict.clone(),
                    last.clone(),
                    pending::binding(thread, &package.dict, &last),
                ));
                pending::bind(thread, &package.dict, &last, module);
            }
        }
        Ok(())
    }

    fn root(&mut self, thread: &mut Thread, name: &str, digest: u64, was_partial: bool) -> Result<Reached, bool> {
        let module = loaded(thread, name).and_then(|module| module.into_obj::<Module>().ok()).ok_or(false)?;
        let Some(pending) = self.imports.deferred.of(&module) else {
            return Ok(Reached::Live(Some(module.dict.to_value())));
        };
        if !pending.is_waiting() || was_partial != self.depth_of(&pending).is_some() {
            return Err(false);
        }
        self.depend_on(&pending);
        self.readings.extend(self.stack.last().map(|reader| (pending.clone(), reader.module.pending.get())));
        let is_same = pending.digest == digest;
        Ok(Reached::Root(pending, is_same))
    }

    /// Checks a fact as far as what it reads exists, and holds that. The error says whether the record is outdated.
    fn check(&mut self, thread: &mut Thread, fact: &Fact, reached: &[Reached]) -> Result<Reached, bool> {
        if let Link::Module { name, digest, was_partial } = &fact.link {
            return self.root(thread, name, *digest, *was_partial);
        }
        let holder = match (reached.get(fact.parent as usize).ok_or(true)?, &fact.link) {
            (Reached::Later, _) => return Ok(Reached::Later),
            (Reached::Live(holder), _) => {
                holder.clone().filter(|holder| !holder.class().is::<Promise>()).ok_or(false)?
            }
            (Reached::Root(root, _), Link::Key(key))
                if root.module.dict.get_name(thread, &thread.intern(key)).is_some() =>
            {
                root.module.dict.to_value()
            }
            (Reached::Root(root, is_same), link) => {
                // Within a cycle or a group, it reads what the others have made so far.
                let tied = std::iter::successors(Some(root), |inner| inner.importer.as_ref().filter(|_| inner.is_tied));
                let is_unfinished = tied.into_iter().any(|member| self.depth_of(member).is_some());
                return match link {
                    _ if is_unfinished && *is_same => Ok(Reached::Later),
                    Link::Key(key) if !is_unfinished && fact.print != UNKNOWN && root.print_of(key) == fact.print => {
                        Ok(if *is_same { Reached::Later } else { Reached::Live(None) })
                    }
                    Link::Contents if *is_same && root.module.dict.len(thread) == 1 => Ok(Reached::Later),
                    _ => Err(false),
                };
            }
        };
        let (value, print, held) = self.imports.deferred.read(thread, &holder, &fact.link).ok_or(false)?;
        held.into_iter().for_each(|held| self.hold(held));
        if let Some(promise) = value.as_ref().and_then(Value::exact::<Promise>) {
            let (module, name) = promise.awaited().ok_or(false)?;
            let source = self.imports.deferred.of(module).ok_or(false)?;
            self.depend_on(&source);
            return (name.as_ascii().map(|name| source.print_of(name)) == Some(fact.print))
                .then_some(Reached::Live(value))
                .ok_or(false);
        }
        let other = fact.same_as.and_then(|other| match reached.get(other as usize)? {
            Reached::Live(Some(other)) if !other.class().is::<Promise>() => Some(other),
            _ => None,
        });
        let is_same = other.zip(value.as_ref()).is_none_or(|(other, value)| other.is(value));
        (is_same && print.unwrap_or_else(|| print::of(thread, value.as_ref())) == fact.print)
            .then_some(Reached::Live(value))
            .ok_or(false)
    }
}

impl super::Deferred {
    /// Follows a link. Gives the value, the print of a link that has no value, and what to hold.
    pub(super) fn read(
        &self,
        thread: &mut Thread,
        holder: &Value,
        link: &Link,
    ) -> Option<(Option<Value>, Option<u32>, Option<Held>)> {
        if matches!(link, Link::Contents | Link::Slots) {
            let contents = self.classes.borrow_mut().hold(thread, holder, link)?;
            return Some((None, Some(contents.print), Some(Held::Contents(contents))));
        }
        if let Some((dict, key)) = holder.downcast::<Dict>().zip(state::key(thread, link)) {
            let value = state::entry(thread, dict, &key);
            return Some((value.clone(), None, Some(Held::Entry { dict: dict.clone(), key, value })));
        }
        let value = state::follow(thread, holder, link);
        let dict = value.as_ref().and_then(Value::downcast::<Dict>).filter(|_| *link == Link::Attributes);
        let held = dict.map(|dict| Held::Attributes { object: holder.clone(), dict: dict.clone() });
        Some((value, None, held))
    }
}

/// What a fact reads, as a dotted name as far as it has one.
fn describe(steps: &[Step], fact: &Fact) -> String {
    let facts: Vec<_> =
        steps.iter().filter_map(|step| if let Step::Read(fact) = step { Some(fact) } else { None }).collect();
    let parent =
        |fact: &&Fact| facts.get(fact.parent as usize).copied().filter(|_| !matches!(fact.link, Link::Module { .. }));
    let names = std::iter::successors(Some(fact), parent).take(32).filter_map(|fact| match &fact.link {
        Link::Module { name, .. } | Link::Key(name) | Link::Bytes(name) => Some(&**name),
        _ => None,
    });
    let mut names: Vec<_> = names.collect();
    names.reverse();
    names.join(".")
}
