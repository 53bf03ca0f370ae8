//! The `gc` module. The collector paces itself by memory, and the first threshold scales that pace.

use crate::sys::hooks::write_error;
use pyvm_vm::import::pending;
use pyvm_vm::prelude::*;
use std::cell::Cell;
use std::time::Instant;

pub static MODULE: NativeModule = NativeModule {
    name: "gc",
    doc: "Control of the collector that frees reference cycles.",
    functions: &[Gc::functions],
    setup,
    ..NativeModule::EMPTY
};

const STATS: i32 = 1;
const COLLECTABLE: i32 = 2;
const SAVEALL: i32 = 32;
const DEFAULT_THRESHOLD: i32 = 2000;

struct Settings {
    enabled: Cell<bool>,
    thresholds: Cell<[i32; 3]>,
    debug: Cell<i32>,
    callbacks: Field<Option<Obj<List>>>,
    garbage: Field<Option<Obj<List>>>,
    /// What a young collection is called: 0, unless the program asked for 1.
    young_generation: Cell<usize>,
    started: Cell<Option<Instant>>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            enabled: true.into(),
            thresholds: [DEFAULT_THRESHOLD, 10, 10].into(),
            debug: 0.into(),
            callbacks: Field::default(),
            garbage: Field::default(),
            young_generation: 0.into(),
            started: None.into(),
        }
    }
}

fn change(thread: &Thread, change: impl FnOnce(&Settings)) {
    let settings = thread.state::<Settings>();
    change(settings);
    thread.heap().collector.enabled.set(settings.enabled.get() && settings.thresholds.get()[0] != 0);
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    for (name, flag) in
        [("STATS", STATS), ("COLLECTABLE", COLLECTABLE), ("UNCOLLECTABLE", 4), ("SAVEALL", SAVEALL), ("LEAK", 38)]
    {
        module.dict.define(thread, &format!("DEBUG_{name}"), flag);
    }
    let settings = thread.state::<Settings>();
    for (name, list) in [("callbacks", &settings.callbacks), ("garbage", &settings.garbage)] {
        list.set(list.get().or_else(|| Some(List::new(thread, Vec::new()))));
        module.dict.define(thread, name, list.get());
    }
    thread.heap().collector.observer.set(Some(observe));
    Ok(())
}

fn record(thread: &mut Thread, first: (&str, usize), collected: usize) -> Value {
    let facts = Dict::new(thread);
    for (name, count) in [first, ("collected", collected), ("uncollectable", 0)] {
        facts.define(thread, name, count);
    }
    facts.into()
}

fn announce(thread: &mut Thread, phase: &str, generation: usize, collected: usize) {
    let callbacks = thread.state::<Settings>().callbacks.get();
    for callback in callbacks.map(|list| list.items(thread).to_vec()).unwrap_or_default() {
        let facts = record(thread, ("generation", generation), collected);
        if let Err(raised) = ops::call(thread, &callback, [&thread.value(phase), &facts]) {
            thread.report_unraisable_in(raised, "Exception ignored while calling GC callback", &callback);
        }
    }
}

/// Runs the callbacks and does what the debugging flags ask, before a collection and after it.
fn observe(thread: &mut Thread, full: bool, freed: Option<usize>) {
    let (settings, collector) = (thread.state::<Settings>(), &thread.heap().collector);
    let (debug, generation) = (settings.debug.get(), if full { 2 } else { settings.young_generation.get() });
    let Some(freed) = freed else {
        announce(thread, "start", generation, 0);
        collector.saved.replace((debug & (COLLECTABLE | SAVEALL) != 0).then(Vec::new));
        if debug & STATS != 0 {
            let [_, young, old, frozen] = thread.heap().census();
            write_error(
                thread,
                &format!(
                    "gc: collecting generation {generation}...\ngc: objects in each generation: {young} 0 {old}\n"
                ),
            );
            write_error(thread, &format!("gc: objects in permanent generation: {frozen}\n"));
            settings.started.set(Some(Instant::now()));
        }
        return;
    };
    for object in collector.saved.take().unwrap_or_default() {
        if debug & COLLECTABLE != 0 {
            write_error(thread, &format!("gc: collectable <{} {:#x}>\n", object.class(), object.id()));
        }
        if let Some(garbage) = settings.garbage.get().filter(|_| debug & SAVEALL != 0) {
            garbage.push(thread, object);
        }
    }
    if let Some(seconds) = settings.started.take().map(|started| started.elapsed().as_secs_f64()) {
        write_error(thread, &format!("gc: done, {freed} unreachable, 0 uncollectable, {seconds:.4}s elapsed\n"));
    }
    announce(thread, "stop", generation, freed);
}

fn referents(thread: &mut Thread, object: &Value) -> Vec<Value> {
    let running = object.downcast::<pyvm_vm::types::Generator>().map(|generator| generator.running_locals());
    [thread.referents(object), running.unwrap_or_default()].concat()
}

struct Gc;

#[functions("gc")]
impl Gc {
    /// Let collections start by themselves.
    fn enable(thread: &mut Thread) {
        change(thread, |settings| settings.enabled.set(true));
    }

    /// Stop collections from starting by themselves.
    fn disable(thread: &mut Thread) {
        change(thread, |settings| settings.enabled.set(false));
    }

    /// Say whether collections start by themselves.
    fn isenabled(thread: &mut Thread) -> bool {
        thread.state::<Settings>().enabled.get()
    }

    /// Free the unreachable cycles, and return how many objects they held. Generations 0 and 1 look at young objects only.
    fn collect(
        thread: &mut Thread,
        #[named]
        #[default(2)]
        generation: i32,
    ) -> PyResult<usize> {
        let Ok(generation @ 0..=2) = usize::try_from(generation) else {
            bail!(thread, ValueError, "invalid generation")
        };
        let young_generation = &thread.state::<Settings>().young_generation;
        young_generation.set(generation.min(1));
        let collected = thread.collect(generation == 2);
        young_generation.set(0);
        Ok(collected)
    }

    /// Leave the present objects out of collections, but for those that lie among newer ones.
    fn freeze(thread: &mut Thread) {
        thread.heap().freeze();
    }

    /// Undo freeze().
    fn unfreeze(thread: &mut Thread) {
        thread.heap().unfreeze();
    }

    /// Return how many objects are frozen.
    fn get_freeze_count(thread: &mut Thread) -> usize {
        thread.heap().census()[3]
    }

    /// Return about how many objects have been added since the last collection, and two zeros.
    fn get_count(thread: &mut Thread) -> (usize, usize, usize) {
        (thread.heap().growth(), 0, 0)
    }

    /// Return the three thresholds.
    fn get_threshold(thread: &mut Thread) -> (i32, i32, i32) {
        thread.state::<Settings>().thresholds.get().into()
    }

    /// Set the thresholds. The first scales the time between collections, and zero stops them.
    fn set_threshold(
        thread: &mut Thread,
        threshold0: i32,
        #[optional] threshold1: Option<i32>,
        #[optional] threshold2: Option<i32>,
    ) {
        let merge =
            |[_, second, third]: [i32; 3]| [threshold0, threshold1.unwrap_or(second), threshold2.unwrap_or(third)];
        change(thread, |settings| settings.thresholds.update(merge));
        thread.heap().set_pace(f64::from(threshold0) / f64::from(DEFAULT_THRESHOLD));
    }

    /// Return the debugging flags.
    fn get_debug(thread: &mut Thread) -> i32 {
        thread.state::<Settings>().debug.get()
    }

    /// Set the debugging flags.
    fn set_debug(thread: &mut Thread, flags: i32) {
        thread.state::<Settings>().debug.set(flags);
    }

    /// Return how often each generation has been collected, and how many objects that freed.
    fn get_stats(thread: &mut Thread) -> Vec<Value> {
        let collector = &thread.heap().collector;
        let counts = |kind: usize| (collector.runs[kind].get(), collector.freed[kind].get());
        [counts(0), (0, 0), counts(1)].map(|(runs, freed)| record(thread, ("collections", runs), freed)).into()
    }

    /// Return every object that the collector knows.
    fn get_objects(
        thread: &mut Thread,
        #[named]
        #[default(None)]
        generation: Option<isize>,
    ) -> PyResult<Vec<Value>> {
        audit!(thread, "gc.get_objects", generation.unwrap_or(-1));
        pending::resolve_all(thread)?;
        match generation {
            Some(..-1) => bail!(thread, ValueError, "generation parameter cannot be negative"),
            Some(3..) => bail!(
                thread,
                ValueError,
                "generation parameter must be less than the number of available generations (3)"
            ),
            _ => Ok(thread.traced_objects()),
        }
    }

    /// Return the objects that the given ones refer to directly.
    fn get_referents(thread: &mut Thread, #[rest] objs: &[Value]) -> PyResult<Vec<Value>> {
        audit!(thread, "gc.get_referents", Tuple::from_slice(thread, objs));
        pending::resolve_all(thread)?;
        Ok(objs.iter().flat_map(|object| referents(thread, object)).collect())
    }

    /// Return the objects that refer directly to any of the given ones.
    fn get_referrers(thread: &mut Thread, #[rest] objs: &[Value]) -> PyResult<Vec<Value>> {
        audit!(thread, "gc.get_referrers", Tuple::from_slice(thread, objs));
        pending::resolve_all(thread)?;
        let mut referrers = thread.traced_objects();
        referrers.retain(|referrer| {
            referents(thread, referrer).iter().any(|held| objs.iter().any(|object| object.is(held)))
        });
        Ok(referrers)
    }

    /// Say whether the collector looks at the object.
    fn is_tracked(obj: &Value) -> bool {
        obj.reference_count().is_some() && obj.class().layout().is_traced()
    }

    /// Say whether the object's finalizer has run.
    fn is_finalized(thread: &mut Thread, obj: &Value) -> bool {
        obj.word().is_pointer() && thread.heap().is_finalized(obj)
    }
}
