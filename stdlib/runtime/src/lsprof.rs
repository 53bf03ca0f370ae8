//! `_lsprof`: the profiler behind `cProfile`, which is a tool of `sys.monitoring`.

use pyvm_vm::interpreter::tracing::Event;
use pyvm_vm::native::{Home, Native};
use pyvm_vm::prelude::*;
use pyvm_vm::struct_sequence;
use pyvm_vm::types::{BoundMethod, Code};
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;
use std::time::Instant;

pub static MODULE: NativeModule = NativeModule {
    name: "_lsprof",
    doc: "The profiler behind cProfile.",
    classes: &[Profiler::TYPE, FunctionEntry::TYPE, CallEntry::TYPE],
    ..NativeModule::EMPTY
};

const TOOL: i32 = 2;
const CALLBACKS: [(Event, &str); 9] = [
    (Event::PY_START, "_pystart_callback"),
    (Event::PY_RESUME, "_pystart_callback"),
    (Event::PY_THROW, "_pythrow_callback"),
    (Event::PY_RETURN, "_pyreturn_callback"),
    (Event::PY_YIELD, "_pyreturn_callback"),
    (Event::PY_UNWIND, "_pyreturn_callback"),
    (Event::CALL, "_ccall_callback"),
    (Event::C_RETURN, "_creturn_callback"),
    (Event::C_RAISE, "_creturn_callback"),
];

struct_sequence! {
    /// The calls of one function.
    struct FunctionEntry = "_lsprof.profiler_entry" ["code", "callcount", "reccallcount", "totaltime", "inlinetime", "calls"]
}

struct_sequence! {
    /// The calls that one function has made of another.
    struct CallEntry = "_lsprof.profiler_subentry" ["code", "callcount", "reccallcount", "totaltime", "inlinetime"]
}

#[derive(Clone, Copy, Default)]
struct Tally {
    calls: u64,
    recursive_calls: u64,
    total_time: i64,
    own_time: i64,
    /// How many of the calls are in progress.
    active: u64,
}

impl Tally {
    fn end_call(&mut self, total_time: i64, own_time: i64) {
        self.active = self.active.saturating_sub(1);
        self.calls += 1;
        self.own_time = self.own_time.wrapping_add(own_time);
        match self.active {
            0 => self.total_time = self.total_time.wrapping_add(total_time),
            _ => self.recursive_calls += 1,
        }
    }
}

#[derive(Trace)]
struct Profiled {
    /// A code object, or the description of a built-in function.
    label: Value,
    #[untraced]
    tally: Tally,
    #[untraced]
    callees: BTreeMap<usize, Tally>,
}

struct Call {
    function: usize,
    started: i64,
    in_callees: i64,
    is_tallied_by_caller: bool,
}

#[derive(Default, Trace)]
struct Profile {
    functions: Vec<Profiled>,
    /// Each function's place, by the address of its code or definition.
    #[untraced]
    places: HashMap<u64, usize>,
    /// The calls in progress, for each thread.
    #[untraced]
    stacks: BTreeMap<u64, Vec<Call>>,
}

impl Profile {
    fn enter(&mut self, thread: u64, function: usize, now: i64, tallies_callers: bool) {
        let stack = self.stacks.entry(thread).or_default();
        let caller = stack.last().filter(|_| tallies_callers).map(|caller| caller.function);
        if let Some(caller) = caller {
            self.functions[caller].callees.entry(function).or_default().active += 1;
        }
        self.functions[function].tally.active += 1;
        stack.push(Call { function, started: now, in_callees: 0, is_tallied_by_caller: caller.is_some() });
    }

    /// Ends the thread's innermost call, if it has one.
    fn leave(&mut self, thread: u64, now: i64) -> Option<()> {
        let stack = self.stacks.get_mut(&thread)?;
        let call = stack.pop()?;
        let total_time = now.wrapping_sub(call.started);
        let own_time = total_time.wrapping_sub(call.in_callees);
        self.functions[call.function].tally.end_call(total_time, own_time);
        if let Some(caller) = stack.last_mut() {
            caller.in_callees = caller.in_callees.wrapping_add(total_time);
            let tally = self.functions[caller.function].callees.get_mut(&call.function);
            tally
                .filter(|_| call.is_tallied_by_caller)
                .into_iter()
                .for_each(|tally| tally.end_call(total_time, own_time));
        }
        Some(())
    }
}

/// Counts and times every call. A timer returns seconds, or with a timeunit an int of such units.
#[class(name = "_lsprof.Profiler", subclassable)]
#[derive(Default)]
struct Profiler {
    profile: Guarded<Profile>,
    timer: Field<Option<Value>>,
    time_unit: Cell<f64>,
    tallies_callers: Cell<bool>,
    includes_built_ins: Cell<bool>,
    is_enabled: Cell<bool>,
    is_in_timer: Cell<bool>,
}

fn monitoring<const N: usize>(thread: &mut Thread, function: &str, args: [&Value; N]) -> PyResult {
    let module = thread.import_from("sys", "monitoring")?;
    let function = ops::get_attr(thread, &module, &thread.intern(function))?;
    Value::with_slice(args, |args| {
        Value::with_prefix(&Value::from_i32(TOOL), args, |args| ops::call_slice(thread, &function, args))
    })
}

/// The built-in function or method that `callable` is. Operators are left out, as they are when written as such.
fn built_in(callable: &Value) -> Option<&Obj<Native>> {
    let callable = callable.exact::<BoundMethod>().map_or(callable, |method| &method.function);
    let is_operator = |class: &Type| {
        class.is::<pyvm_vm::types::native::MethodWrapper>() || class.is::<pyvm_vm::types::native::WrapperDescriptor>()
    };
    callable.downcast::<Native>().filter(|_| !is_operator(callable.class()))
}

impl Profiler {
    /// The time, in nanoseconds unless the timer has a unit.
    fn now(&self, thread: &mut Thread) -> i64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let Some(timer) = self.timer.get() else { return EPOCH.elapsed().as_nanos() as i64 };
        self.is_in_timer.set(true);
        let time = ops::call(thread, &timer, []).and_then(|time| match self.time_unit.get() > 0.0 {
            true => time.to(thread),
            false => Ok((time.to::<f64>(thread)? * 1e9).round() as i64),
        });
        self.is_in_timer.set(false);
        time.map_err(|raised| thread.report_ignored(raised, "calling _lsprof timer", &timer)).unwrap_or(0)
    }

    fn enter(&self, thread: &mut Thread, key: u64, label: &dyn Fn(&Thread) -> Value) {
        let (now, serial) = (self.now(thread), thread.serial());
        let known = self.profile.get(thread).places.get(&key).copied();
        let function = known.unwrap_or_else(|| {
            let (label, profile) = (label(thread), self.profile.edit(thread));
            profile.places.insert(key, profile.functions.len());
            profile.functions.push(Profiled { label, tally: Tally::default(), callees: BTreeMap::new() });
            profile.functions.len() - 1
        });
        self.profile.edit(thread).enter(serial, function, now, self.tallies_callers.get());
    }

    /// The end of a call that began before profiling did is ignored.
    fn leave(&self, thread: &mut Thread, key: u64) {
        let (now, serial) = (self.now(thread), thread.serial());
        let profile = self.profile.edit(thread);
        let innermost = profile.stacks.get(&serial).and_then(|stack| stack.last()).map(|call| call.function);
        if innermost == profile.places.get(&key).copied() {
            profile.leave(serial, now);
        }
    }

    fn check_idle(&self, thread: &Thread, action: &str) -> PyResult<()> {
        if self.is_in_timer.get() {
            bail!(thread, RuntimeError, "cannot {action} profiler in external timer");
        }
        Ok(())
    }

    fn entry(&self, thread: &Thread, function: usize, tally: Tally) -> [Value; 5] {
        let has_unit = self.timer.is_some() && self.time_unit.get() > 0.0;
        let seconds =
            |time: i64| thread.value(if has_unit { time as f64 * self.time_unit.get() } else { time as f64 / 1e9 });
        let label = self.profile.get(thread).functions[function].label.clone();
        [
            label,
            thread.value(tally.calls),
            thread.value(tally.recursive_calls),
            seconds(tally.total_time),
            seconds(tally.own_time),
        ]
    }
}

#[methods]
impl Profiler {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Profiler> {
        thread.make_as(class, Profiler::default())
    }

    fn __init__(
        &self,
        #[named]
        #[default(None)]
        timer: Option<Value>,
        #[default(0.0)] timeunit: f64,
        #[default(true)] subcalls: bool,
        #[default(true)] builtins: bool,
    ) {
        self.timer.set(timer);
        self.time_unit.set(timeunit);
        self.tallies_callers.set(subcalls);
        self.includes_built_ins.set(builtins);
    }

    /// Start profiling. With subcalls, each caller's share is kept. With builtins, built-in functions are timed too.
    fn enable(
        this: &Obj<Profiler>,
        thread: &mut Thread,
        #[named]
        #[optional]
        subcalls: Option<bool>,
        #[optional] builtins: Option<bool>,
    ) -> PyResult<()> {
        this.tallies_callers.update(|before| subcalls.unwrap_or(before));
        this.includes_built_ins.update(|before| builtins.unwrap_or(before));
        monitoring(thread, "use_tool_id", [&thread.value("cProfile")])?;
        this.is_enabled.set(true);
        for (event, method) in CALLBACKS {
            let callback = ops::get_attr(thread, this.as_value(), &thread.intern(method))?;
            monitoring(thread, "register_callback", [&thread.value(event.bit()), &callback])?;
        }
        let events = CALLBACKS.iter().fold(0, |events, (event, _)| events | event.bit());
        monitoring(thread, "set_events", [&thread.value(events)]).map(drop)
    }

    /// Stop profiling.
    fn disable(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_idle(thread, "disable")?;
        if self.is_enabled.take() {
            monitoring(thread, "free_tool_id", [])?;
            let (now, profile) = (self.now(thread), self.profile.edit(thread));
            for serial in Vec::from_iter(profile.stacks.keys().copied()) {
                while profile.leave(serial, now).is_some() {}
            }
            profile.stacks.clear();
        }
        Ok(())
    }

    /// Forget what has been measured.
    fn clear(&self, thread: &mut Thread) -> PyResult<()> {
        self.check_idle(thread, "clear").map(|()| *self.profile.edit(thread) = Profile::default())
    }

    /// Return a profiler_entry for each function that has been called.
    fn getstats(&self, thread: &mut Thread) -> Vec<Value> {
        let called =
            self.profile.get(thread).functions.iter().enumerate().filter(|(_, function)| function.tally.calls > 0);
        let describe = |(place, function): (usize, &Profiled)| {
            let callees = function
                .callees
                .iter()
                .map(|(&callee, &tally)| CallEntry::create(thread, &self.entry(thread, callee, tally)));
            let callees = Some(callees.collect::<Vec<_>>()).filter(|callees| !callees.is_empty());
            FunctionEntry::create(
                thread,
                &[&self.entry(thread, place, function.tally)[..], &[thread.value(callees)]].concat(),
            )
        };
        called.map(describe).collect()
    }

    fn _pystart_callback(&self, thread: &mut Thread, code: &Obj<Code>, _offset: &Value) {
        self.enter(thread, code.as_value().id(), &|_| code.to_value());
    }

    fn _pythrow_callback(&self, thread: &mut Thread, code: &Obj<Code>, offset: &Value, _exception: &Value) {
        self._pystart_callback(thread, code, offset);
    }

    fn _pyreturn_callback(&self, thread: &mut Thread, code: &Value, _offset: &Value, _result: &Value) {
        self.leave(thread, code.id());
    }

    fn _ccall_callback(&self, thread: &mut Thread, _code: &Value, _offset: &Value, callable: &Value, _first: &Value) {
        let Some(info) = built_in(callable).filter(|_| self.includes_built_ins.get()).map(|native| native.info) else {
            return;
        };
        self.enter(thread, std::ptr::from_ref(info).addr() as u64, &|thread| {
            thread.value(match info.home {
                Home::Module(module) => format!("<built-in method {module}.{}>", info.name),
                Home::Class(class) => format!("<method '{}' of '{}' objects>", info.name, **class),
            })
        });
    }

    fn _creturn_callback(&self, thread: &mut Thread, _code: &Value, _offset: &Value, callable: &Value, _first: &Value) {
        if let Some(native) = built_in(callable).filter(|_| self.includes_built_ins.get()) {
            self.leave(thread, std::ptr::from_ref(native.info).addr() as u64);
        }
    }
}
