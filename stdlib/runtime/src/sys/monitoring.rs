//! `sys.monitoring`. Tools can sign up, which debuggers do as a matter of course, but asking for events is refused.

use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, SimpleNamespace};

pub static MODULE: NativeModule = NativeModule {
    name: "sys.monitoring",
    doc: "The interface of debuggers and profilers. pyvm does not deliver events yet.",
    functions: &[Monitoring::functions],
    setup,
    ..NativeModule::EMPTY
};

/// In the order of their bits.
const EVENTS: &str = "PY_START PY_RESUME PY_RETURN PY_YIELD CALL LINE INSTRUCTION JUMP BRANCH_LEFT BRANCH_RIGHT \
    STOP_ITERATION RAISE EXCEPTION_HANDLED PY_UNWIND PY_THROW RERAISE C_RETURN C_RAISE BRANCH";

#[derive(Default)]
struct Tool {
    name: Field<Option<Obj<Str>>>,
    callbacks: [Field<Option<Value>>; 19],
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let events = Dict::new(thread);
    EVENTS.split(' ').zip(0..).for_each(|(name, bit)| events.define(thread, name, 1_i32 << bit));
    events.define(thread, "NO_EVENTS", 0);
    module.dict.define(thread, "events", SimpleNamespace::with_dict(thread, events));
    for (name, id) in [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", 2), ("OPTIMIZER_ID", 5)] {
        module.dict.define(thread, name, id);
    }
    for name in ["DISABLE", "MISSING"] {
        module.dict.define(thread, name, thread.make(Object));
    }
    Ok(())
}

fn tool(thread: &Thread, id: i32) -> PyResult<&'static Tool> {
    let tool = thread.state::<[Tool; 6]>().get(id as usize);
    tool.ok_or_else(|| raise!(thread, ValueError, "invalid tool {id} (must be between 0 and 5)"))
}

struct Monitoring;

#[functions("sys.monitoring")]
impl Monitoring {
    fn use_tool_id(thread: &mut Thread, tool_id: i32, name: Obj<Str>) -> PyResult<()> {
        if tool(thread, tool_id)?.name.is_some() {
            bail!(thread, ValueError, "tool {tool_id} is already in use");
        }
        tool(thread, tool_id).map(|tool| tool.name.set(Some(name)))
    }

    fn clear_tool_id(thread: &mut Thread, tool_id: i32) -> PyResult<()> {
        tool(thread, tool_id).map(|tool| tool.callbacks.iter().for_each(|callback| callback.set(None)))
    }

    fn free_tool_id(thread: &mut Thread, tool_id: i32) -> PyResult<()> {
        tool(thread, tool_id)?.name.set(None);
        Monitoring::clear_tool_id(thread, tool_id)
    }

    fn get_tool(thread: &mut Thread, tool_id: i32) -> PyResult<Option<Obj<Str>>> {
        tool(thread, tool_id).map(|tool| tool.name.get())
    }

    fn register_callback(
        thread: &mut Thread,
        tool_id: i32,
        event: u32,
        func: Option<Value>,
    ) -> PyResult<Option<Value>> {
        match tool(thread, tool_id)?.callbacks.get(event.trailing_zeros() as usize).filter(|_| event.is_power_of_two())
        {
            Some(callback) => Ok(callback.replace(func)),
            None => bail!(thread, ValueError, "The callback can only be set for one event at a time"),
        }
    }

    fn get_events(thread: &mut Thread, tool_id: i32) -> PyResult<i32> {
        tool(thread, tool_id).map(|_| 0)
    }

    fn set_events(thread: &mut Thread, tool_id: i32, event_set: i32) -> PyResult<()> {
        if event_set != 0 {
            bail!(thread, NotImplementedError, "pyvm does not deliver monitoring events yet");
        }
        tool(thread, tool_id).map(drop)
    }

    fn set_local_events(thread: &mut Thread, tool_id: i32, _code: &Code, event_set: i32) -> PyResult<()> {
        Monitoring::set_events(thread, tool_id, event_set)
    }
}
