//! The tools of `sys.monitoring`: what each asks for, and calling it back.

use super::Event;
use crate::interpreter::routine::Routine;
use crate::prelude::*;
use crate::types::Code;
use pyvm_opcodes::Instruction;
use std::cell::{Cell, OnceCell};

pub const TOOLS: usize = 6;

#[derive(Default)]
pub struct Tools {
    pub names: [Field<Option<Obj<Str>>>; TOOLS],
    pub callbacks: [[Field<Option<Value>>; Event::ALL.len()]; TOOLS],
    events: [Cell<u32>; TOOLS],
    /// Whether any has ever asked for an event.
    pub(super) has_been_asked: Cell<bool>,
    markers: OnceCell<[Value; 2]>,
}

impl Tools {
    pub(super) fn all_events(&self) -> u32 {
        self.events.iter().fold(0, |all, events| all | events.get())
    }

    pub fn events(&self, tool: usize) -> u32 {
        self.events[tool].get()
    }

    /// `DISABLE` and `MISSING`.
    pub fn markers(&self, thread: &Thread) -> &[Value; 2] {
        self.markers.get_or_init(|| [thread.make(Object).into(), thread.make(Object).into()])
    }

    /// A bit for each tool that wants this event of the instruction at `index`.
    #[inline]
    pub(super) fn wanting(&self, routine: &Routine, index: usize, event: Event) -> u8 {
        // The end of a native call goes to whoever is told of its start.
        let event = if matches!(event, Event::C_RETURN | Event::C_RAISE) { Event::CALL } else { event };
        let listeners = routine.listeners();
        let asks = |tool: usize| (self.events[tool].get() | listeners.local[tool].get()) & event.bit() != 0;
        let disabled = listeners.disabled.get().and_then(|disabled| disabled[index].get(event as usize));
        (0..TOOLS).fold(0, |tools, tool| tools | u8::from(asks(tool)) << tool) & !disabled.map_or(0, Cell::get)
    }
}

impl Thread {
    pub fn tools(&self) -> &'static Tools {
        self.vm().routines.tools.get_or_init(Box::default)
    }

    pub fn set_events(&self, tool: usize, events: u32) {
        self.tools().has_been_asked.set(true);
        if self.tools().events[tool].replace(events) != events {
            self.update_tracing();
            // Another tool may have asked for the same events, and disabled them.
            self.vm().routines.make_all_stale(self);
        }
    }

    pub fn local_events(&mut self, tool: usize, code: &Code) -> PyResult<u32> {
        Ok(code.routine(self)?.listeners().local[tool].get())
    }

    pub fn set_local_events(&mut self, tool: usize, code: &Code, events: u32) -> PyResult<()> {
        let routine = code.routine(self)?;
        self.tools().has_been_asked.set(true);
        if routine.listeners().local[tool].replace(events) != events {
            self.vm().routines.make_stale(self, routine);
        }
        Ok(())
    }

    /// Enables again the events that some tools, a bit for each, have disabled.
    pub fn restart_events(&self, tools: u8) {
        self.vm().routines.for_each(|routine| {
            let disabled = routine.existing_listeners().and_then(|listeners| listeners.disabled.get());
            disabled.into_iter().flatten().flatten().for_each(|bits| bits.update(|bits| bits & !tools));
        });
        self.vm().routines.make_all_stale(self);
    }

    /// Forgets a tool's callbacks, and all that it asked for.
    pub fn clear_tool(&self, tool: usize) {
        self.restart_events(1 << tool);
        self.vm().routines.for_each(|routine| {
            routine.existing_listeners().into_iter().for_each(|listeners| listeners.local[tool].set(0));
        });
        self.set_events(tool, 0);
        self.tools().callbacks[tool].iter().for_each(|callback| callback.set(None));
    }
}

/// Calls back the tools that want the event, with the code, the offset or for a line its number, and `details`.
pub(super) fn notify(
    thread: &mut Thread,
    routine: &Routine,
    index: usize,
    event: Event,
    details: &[Value],
) -> PyResult<()> {
    let (tools, wanting) = (thread.tools(), thread.tools().wanting(routine, index, event));
    if wanting == 0 {
        return Ok(());
    }
    let (code, offset) = (Value::from(routine.code_object()), thread.value(index * Instruction::SIZE));
    let detail = |position: usize| details.get(position).unwrap_or(Value::none());
    let (arguments, count) = match event {
        Event::LINE => ([&code, detail(0), detail(1), detail(2)], 1 + details.len()),
        _ => ([&code, &offset, detail(0), detail(1)], 2 + details.len()),
    };
    for tool in (0..TOOLS).rev().filter(|tool| wanting >> tool & 1 != 0) {
        let callbacks = &tools.callbacks[tool];
        let is_branch = matches!(event, Event::BRANCH_LEFT | Event::BRANCH_RIGHT);
        let for_both = callbacks[Event::BRANCH as usize].get().filter(|_| is_branch);
        let Some(callback) = for_both.clone().or_else(|| callbacks[event as usize].get()) else { continue };
        let call =
            |thread: &mut Thread| Value::with_slice(arguments, |all| ops::call_slice(thread, &callback, &all[..count]));
        let answer = thread.with_events_held(event, call)?;
        if !answer.is(&tools.markers(thread)[0]) {
            continue;
        } else if event as usize >= Event::LOCAL {
            callbacks[event as usize].set(None);
            bail!(thread, ValueError, "Cannot disable {event:?} events. Callback removed.");
        }
        let disabled =
            routine.listeners().disabled.get_or_init(|| routine.slots().iter().map(|_| Default::default()).collect());
        let both = [Event::BRANCH_LEFT, Event::BRANCH_RIGHT];
        for &event in if for_both.is_some() { &both } else { std::slice::from_ref(&event) } {
            disabled[index][event as usize].update(|bits| bits | 1 << tool);
        }
        routine.narrow_soon();
    }
    Ok(())
}
