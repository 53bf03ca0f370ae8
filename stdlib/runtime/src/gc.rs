//! The `gc` module. The collector paces itself by memory, so thresholds are only kept for the program to read back,
//! except that a first threshold of zero stops automatic collection.

use pyvm_vm::prelude::*;
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "gc",
    doc: "Control of the collector that frees reference cycles.",
    functions: &[Gc::functions],
    setup,
    ..NativeModule::EMPTY
};

struct Settings {
    enabled: Cell<bool>,
    thresholds: Cell<[i32; 3]>,
    debug: Cell<i32>,
    callbacks: Field<Option<Obj<List>>>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            enabled: true.into(),
            thresholds: [2000, 10, 10].into(),
            debug: 0.into(),
            callbacks: Field::default(),
        }
    }
}

fn change(thread: &Thread, change: impl FnOnce(&Settings)) {
    let settings = thread.state::<Settings>();
    change(settings);
    thread.heap().collector.enabled.set(settings.enabled.get() && settings.thresholds.get()[0] != 0);
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    for (name, flag) in [("STATS", 1), ("COLLECTABLE", 2), ("UNCOLLECTABLE", 4), ("SAVEALL", 32), ("LEAK", 38)] {
        module.dict.define(thread, &format!("DEBUG_{name}"), flag);
    }
    let callbacks = List::new(thread, Vec::new());
    thread.state::<Settings>().callbacks.set(Some(callbacks.clone()));
    module.dict.define(thread, "callbacks", callbacks);
    module.dict.define(thread, "garbage", Vec::<Value>::new());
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
            thread.report_unraisable(raised, None, &callback);
        }
    }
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
        announce(thread, "start", generation, 0);
        let collected = thread.collect(generation == 2);
        announce(thread, "stop", generation, collected);
        Ok(collected)
    }

    /// Accept the hint that the present objects will stay. It has no effect: no object is ever frozen.
    fn freeze() {}

    /// Take back the hint of freeze.
    fn unfreeze() {}

    /// Return how many objects are frozen, which is always none.
    fn get_freeze_count() -> usize {
        0
    }

    /// Return the three thresholds.
    fn get_threshold(thread: &mut Thread) -> (i32, i32, i32) {
        thread.state::<Settings>().thresholds.get().into()
    }

    /// Set the thresholds. Zero for the first stops automatic collection; other values have no effect on its pace.
    fn set_threshold(
        thread: &mut Thread,
        threshold0: i32,
        #[optional] threshold1: Option<i32>,
        #[optional] threshold2: Option<i32>,
    ) {
        let merge =
            |[_, second, third]: [i32; 3]| [threshold0, threshold1.unwrap_or(second), threshold2.unwrap_or(third)];
        change(thread, |settings| settings.thresholds.update(merge));
    }

    /// Return the debugging flags.
    fn get_debug(thread: &mut Thread) -> i32 {
        thread.state::<Settings>().debug.get()
    }

    /// Set the debugging flags. Those that print or keep garbage are not supported.
    fn set_debug(thread: &mut Thread, flags: i32) -> PyResult<()> {
        // No garbage is ever uncollectable, so that flag has nothing to print.
        if flags & !4 != 0 {
            bail!(thread, NotImplementedError, "pyvm's collector supports no debugging flag but DEBUG_UNCOLLECTABLE");
        }
        thread.state::<Settings>().debug.set(flags);
        Ok(())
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
    fn get_referents(thread: &mut Thread, #[rest] objs: &[Value]) -> Vec<Value> {
        objs.iter().flat_map(|object| thread.referents(object)).collect()
    }

    /// Return the objects that refer directly to any of the given ones.
    fn get_referrers(thread: &mut Thread, #[rest] objs: &[Value]) -> Vec<Value> {
        let mut referrers = thread.traced_objects();
        referrers
            .retain(|referrer| thread.referents(referrer).iter().any(|held| objs.iter().any(|object| object.is(held))));
        referrers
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
