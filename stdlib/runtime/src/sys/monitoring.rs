//! `sys.monitoring`

use pyvm_vm::interpreter::tracing::{Event, TOOLS};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, SimpleNamespace};

pub static MODULE: NativeModule = NativeModule {
    name: "sys.monitoring",
    doc: "Events of running code, for debuggers, profilers and coverage tools.",
    functions: &[Monitoring::functions],
    setup,
    ..NativeModule::EMPTY
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    let events = Dict::new(thread);
    Event::ALL.iter().for_each(|event| events.define(thread, &format!("{event:?}"), event.bit()));
    events.define(thread, "NO_EVENTS", 0);
    module.dict.define(thread, "events", SimpleNamespace::with_dict(thread, events));
    for (name, id) in [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", 2), ("OPTIMIZER_ID", 5)] {
        module.dict.define(thread, name, id);
    }
    for (name, marker) in ["DISABLE", "MISSING"].into_iter().zip(thread.tools().markers(thread)) {
        module.dict.define(thread, name, marker);
    }
    Ok(())
}

fn tool(thread: &Thread, id: i32) -> PyResult<usize> {
    let tool = usize::try_from(id).ok().filter(|&tool| tool < TOOLS);
    tool.ok_or_else(|| raise!(thread, ValueError, "invalid tool {id} (must be between 0 and {})", TOOLS - 1))
}

/// The events that a tool in use is to get for `asked`, of which there are `count` kinds.
fn events_for(thread: &Thread, tool: usize, asked: i32, count: usize, scope: &str) -> PyResult<u32> {
    let (mut events, ends) = (asked as u32, Event::C_RETURN.bit() | Event::C_RAISE.bit());
    if events >> Event::ALL.len() == 0 {
        if events & ends != 0 && !events & (ends | Event::CALL.bit()) != 0 {
            bail!(thread, ValueError, "cannot set C_RETURN or C_RAISE events independently");
        }
        let sides =
            if events & Event::BRANCH.bit() == 0 { 0 } else { Event::BRANCH_LEFT.bit() | Event::BRANCH_RIGHT.bit() };
        events = events & !(ends | Event::BRANCH.bit()) | sides;
    }
    if events >> count != 0 {
        bail!(thread, ValueError, "invalid {scope}event set {asked:#x}");
    } else if !thread.tools().names[tool].is_some() {
        bail!(thread, ValueError, "tool {tool} is not in use");
    }
    Ok(events)
}

fn as_code<'a>(thread: &Thread, code: &'a Value) -> PyResult<&'a Obj<Code>> {
    code.downcast().ok_or_else(|| raise!(thread, TypeError, "code must be a code object"))
}

struct Monitoring;

#[functions("sys.monitoring")]
impl Monitoring {
    /// Claim a tool's number, under a name.
    fn use_tool_id(thread: &mut Thread, tool_id: i32, name: &Value) -> PyResult<()> {
        let owner = &thread.tools().names[tool(thread, tool_id)?];
        let Some(name) = name.downcast::<Str>() else { bail!(thread, ValueError, "tool name must be a str") };
        if owner.is_some() {
            bail!(thread, ValueError, "tool {tool_id} is already in use");
        }
        owner.set(Some(name.clone()));
        Ok(())
    }

    /// Forget a tool's events and callbacks.
    fn clear_tool_id(thread: &mut Thread, tool_id: i32) -> PyResult<()> {
        let tool = tool(thread, tool_id)?;
        if thread.tools().names[tool].is_some() {
            thread.clear_tool(tool);
        }
        Ok(())
    }

    /// Clear a tool, and give up its number.
    fn free_tool_id(thread: &mut Thread, tool_id: i32) -> PyResult<()> {
        Monitoring::clear_tool_id(thread, tool_id)?;
        tool(thread, tool_id).map(|tool| thread.tools().names[tool].set(None))
    }

    /// Return the name of the tool that has this number, or None.
    fn get_tool(thread: &mut Thread, tool_id: i32) -> PyResult<Option<Obj<Str>>> {
        tool(thread, tool_id).map(|tool| thread.tools().names[tool].get())
    }

    /// Set a tool's callback for one event, and return the one that it had.
    fn register_callback(
        thread: &mut Thread,
        tool_id: i32,
        event: i32,
        func: Option<Value>,
    ) -> PyResult<Option<Value>> {
        let callbacks = &thread.tools().callbacks[tool(thread, tool_id)?];
        if event.count_ones() != 1 {
            bail!(thread, ValueError, "The callback can only be set for one event at a time");
        }
        let Some(callback) = callbacks.get(event.trailing_zeros() as usize) else {
            bail!(thread, ValueError, "invalid event {event}")
        };
        thread.audit("sys.monitoring.register_callback", &[func.clone().unwrap_or_default()])?;
        if [Event::BRANCH_LEFT.bit(), Event::BRANCH_RIGHT.bit()].contains(&(event as u32)) {
            callbacks[Event::BRANCH as usize].set(None);
        }
        Ok(callback.replace(func))
    }

    /// Return the events that a tool gets from all code.
    fn get_events(thread: &mut Thread, tool_id: i32) -> PyResult<u32> {
        tool(thread, tool_id).map(|tool| thread.tools().events(tool))
    }

    /// Choose the events that a tool gets from all code.
    fn set_events(thread: &mut Thread, tool_id: i32, event_set: i32) -> PyResult<()> {
        let tool = tool(thread, tool_id)?;
        events_for(thread, tool, event_set, Event::ALL.len(), "").map(|events| thread.set_events(tool, events))
    }

    /// Return the events that a tool gets from this code alone.
    fn get_local_events(thread: &mut Thread, tool_id: i32, code: &Value) -> PyResult<u32> {
        let (code, tool) = (as_code(thread, code)?, tool(thread, tool_id)?);
        thread.local_events(tool, code)
    }

    /// Choose the events that a tool gets from this code alone.
    fn set_local_events(thread: &mut Thread, tool_id: i32, code: &Value, event_set: i32) -> PyResult<()> {
        let (code, tool) = (as_code(thread, code)?, tool(thread, tool_id)?);
        let events = events_for(thread, tool, event_set, Event::LOCAL, "local ")?;
        thread.set_local_events(tool, code, events)
    }

    /// Enable again every event that a callback has disabled.
    fn restart_events(thread: &mut Thread) {
        thread.restart_events(u8::MAX);
    }

    fn _all_events(thread: &mut Thread) -> Obj<Dict> {
        let all = Dict::new(thread);
        for event in Event::ALL {
            let asks = |&tool: &usize| thread.tools().events(tool) & event.bit() != 0;
            if let tools @ 1.. = (0..TOOLS).filter(asks).fold(0, |tools: i32, tool| tools | 1 << tool) {
                all.define(thread, &format!("{event:?}"), tools);
            }
        }
        all
    }
}
