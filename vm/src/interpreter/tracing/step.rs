//! Working out which events are due: before an instruction, and where a frame raises, resumes or suspends without one.

use super::watch::{self, EVENTS, KNOWS_LAST, RUNS_GENERIC};
use super::{Event, heading, hooks, lines, tools};
use crate::interpreter::context::{Cx, Words};
use crate::interpreter::flow::At;
use crate::interpreter::frame::{Ending, Frame};
use crate::interpreter::generic::calls::callable_and_arguments;
use crate::interpreter::routine::Ip;
use crate::interpreter::{Op, leave, profile};
use crate::prelude::*;
use crate::types::{BaseException, BoundMethod, Function, Generator};
use pyvm_opcodes::{Field, Instruction, Opcode};

#[inline(always)]
fn is_heard(thread: &Thread, frame: Frame) -> bool {
    frame.routine().interest.get() & EVENTS != 0 && thread.hooks.telling.get().is_none()
}

/// Tells every listener of an event at the frame's saved instruction.
#[inline(always)]
fn tell(thread: &mut Thread, frame: Frame, event: Event, details: &[Value]) -> PyResult<()> {
    if frame.routine().interest.get() & event.bit() == 0 { Ok(()) } else { tell_each(thread, frame, event, details) }
}

fn tell_each(thread: &mut Thread, frame: Frame, event: Event, details: &[Value]) -> PyResult<()> {
    let (routine, index) = (frame.routine(), frame.routine().index_of(frame.ip.get()));
    if thread.hooks.trace.is_some() {
        hooks::tell_tracer(thread, frame, event, details)?;
    }
    if thread.hooks.profile.is_some() {
        hooks::tell_profiler(thread, frame, event, details)?;
    }
    let has_tools = thread.vm().routines.tools.get().is_some_and(|tools| tools.has_been_asked.get());
    if has_tools { tools::notify(thread, routine, index, event, details) } else { Ok(()) }
}

/// Tells of the end of the native call that the frame was making, if there is one.
fn end_call(thread: &mut Thread, frame: Frame, event: Event) -> PyResult<()> {
    let Some(hooks) = frame.existing_object().map(|object| &object.hooks) else { return Ok(()) };
    // A call that turned tracing off was never told to have ended.
    let call = hooks.calling.take().filter(|_| hooks.calling_at.get() == frame.ip.get().address());
    call.map_or(Ok(()), |call| tell(thread, frame, event, &call))
}

fn start_call(thread: &mut Thread, at: At, instruction: &Instruction, index: usize) -> PyResult<()> {
    if !thread.hooks.profile.is_some() && thread.tools().wanting(at.frame.routine(), index, Event::CALL) == 0 {
        return Ok(());
    }
    let mut words = Words::default();
    let values =
        callable_and_arguments(Cx::of(&mut words, at, instruction.opcode), instruction.width(Field::B) as usize);
    let first = match values.get(1) {
        Some(spread) if instruction.opcode == Opcode::CALL_FUNCTION_EX => {
            let items = spread
                .exact::<Tuple>()
                .map(|tuple| tuple.items())
                .or_else(|| Some(spread.exact::<List>()?.items(thread)));
            items.and_then(<[Value]>::first).cloned()
        }
        first => first.cloned(),
    };
    let (callable, first) = (values[0].clone(), first.unwrap_or_else(|| thread.tools().markers(thread)[1].clone()));
    tell(thread, at.frame, Event::CALL, &[callable.clone(), first.clone()])?;
    let function = callable.exact::<BoundMethod>().map_or(&callable, |method| &method.function);
    if !function.class().is::<Function>() {
        let object = at.frame.object(thread);
        object.hooks.calling.set(Some(Tuple::new(thread, [callable, first])));
        object.hooks.calling_at.set(at.ip.address());
    }
    Ok(())
}

/// Tells of what the instruction at `last` did, now that it has led to the one at `index`.
fn conclude(thread: &mut Thread, frame: Frame, last: usize, index: usize) -> PyResult<()> {
    end_call(thread, frame, Event::C_RETURN)?;
    // That may have been the last reference to the call's first argument.
    if thread.heap().is_interrupted() {
        thread.tidy();
    }
    let Instruction { opcode, c, .. } = frame.routine().body.instructions[last];
    let event = match opcode {
        Opcode::YIELD_VALUE if index == last + 1 => return tell(thread, frame, Event::PY_RESUME, &[]),
        Opcode::JUMP => Event::JUMP,
        // A loop's body is its left branch.
        _ if opcode.jumps() && (c as usize == index) == (opcode == Opcode::FOR_ITER) => Event::BRANCH_LEFT,
        _ if opcode.jumps() => Event::BRANCH_RIGHT,
        _ => return Ok(()),
    };
    if frame.routine().interest.get() & event.bit() == 0 {
        return Ok(());
    }
    tools::notify(thread, frame.routine(), last, event, &[thread.value(index * Instruction::SIZE)])
}

/// Whether going from `last` to `index` starts a loop's next turn. A `for` loop is laid out with its top at the bottom.
fn goes_round(instructions: &[Instruction], last: usize, index: usize) -> bool {
    match (instructions[last], instructions[index]) {
        (from, to) if to.opcode == Opcode::FOR_ITER => from.opcode != Opcode::JUMP || to.c as usize != last + 1,
        (from, _) => from.opcode != Opcode::FOR_ITER && from.opcode.jumps() && index <= last,
    }
}

fn tell_before(thread: &mut Thread, at: At) -> PyResult<()> {
    let (frame, routine) = (at.frame, at.frame.routine());
    let (index, instructions, lines) = (routine.index_of(at.ip), &*routine.body.instructions, lines(routine));
    let ending =
        frame.ending.replace(frame.ending.get().with(Ending::HAS_STEPPED, true).with(Ending::HAS_CAUGHT, false));
    let (line, has_caught) = (lines[index], ending.has(Ending::HAS_CAUGHT));
    let knows_last = has_caught || routine.marks(index) & KNOWS_LAST != 0;
    let has_run = at.ip != routine.entry.start || ending.has(Ending::HAS_STEPPED);
    let last = (knows_last && has_run).then(|| routine.index_of(frame.ip.get()));
    let last = last.filter(|&last| has_caught || !lines[last].is_before_start);
    if let Some(last) = last.filter(|&last| !has_caught && (last != index || instructions[last].opcode.jumps())) {
        conclude(thread, frame, last, index)?;
    }
    if knows_last && last.is_none() && !line.is_before_start {
        frame.ip.set(routine.ip_at(heading(routine, index)));
        tell(thread, frame, Event::PY_START, &[])?;
    }
    frame.ip.set(at.ip);
    if line.is_before_start {
        return Ok(());
    }
    let outer = thread.hooks.stepping.replace(Some(frame));
    let outcome = match last.filter(|&last| lines[last].number == line.number) {
        None if line.can_start && (knows_last || line.follows_another) => {
            tell(thread, frame, Event::LINE, &[thread.value(line.number)])
        }
        Some(last) if line.number != 0 && goes_round(instructions, last, index) => {
            hooks::tell_tracer(thread, frame, Event::LINE, &[])
        }
        _ => Ok(()),
    };
    thread.hooks.stepping.set(outer);
    outcome?;
    tell(thread, frame, Event::INSTRUCTION, &[])?;

    // The trace function may have jumped.
    let (at, index) = (At::saved_in(frame), routine.index_of(frame.ip.get()));
    match instructions[index].opcode {
        Opcode::RETURN_VALUE => tell(
            thread,
            frame,
            Event::PY_RETURN,
            &[Value::clone(&Cx::of(&mut Words::default(), at, Opcode::RETURN_VALUE).a)],
        ),
        Opcode::YIELD_VALUE => tell(
            thread,
            frame,
            Event::PY_YIELD,
            &[Value::clone(&Cx::of(&mut Words::default(), at, Opcode::YIELD_VALUE).b)],
        ),
        opcode if watch::is_call(opcode) && routine.interest.get() & Event::CALL.bit() != 0 => {
            start_call(thread, at, &instructions[index], index)
        }
        _ => Ok(()),
    }
}

/// Tells of the events that come before an instruction of a traced routine. Returns where to go on, and leaves in
/// the thread the form of the instruction to run there, unless an exception has led elsewhere.
#[inline(never)]
pub fn before(ip: Ip, frame: Frame, thread: &mut Thread) -> At {
    let mut at = At { ip, frame };
    if frame.routine().is_counted() {
        profile::count(at, thread);
    }
    let (routine, imports) = (frame.routine(), &thread.vm().imports);
    routine.freshen(thread);
    let is_heard = is_heard(thread, frame);
    if is_heard {
        routine.narrow_if_due(thread);
        let outcome = tell_before(thread, at);
        at = At::saved_in(frame);
        if let Err(raised) = outcome {
            return leave::unwind(thread, at, raised);
        }
    } else {
        frame.ip.set(ip);
    }
    if imports.is_observing.get() {
        super::observer::show(thread, at);
    }
    if crate::heap::ledger::is_kept() {
        super::origins::follow(thread, frame);
    }
    use Opcode::*;
    let (op, index) = (at.ip.slot().op.get(), routine.index_of(at.ip));
    // The typed forms of these do the work of other instructions too, or of other frames.
    let may_skip = matches!(op.family(), CALL | FOR_ITER | BUILD_SLICE | CALL_INTRINSIC | RETURN_VALUE | YIELD_VALUE);
    let must_not = is_heard && routine.marks(index) & RUNS_GENERIC != 0;
    thread.stack.chosen =
        Some(if may_skip && must_not { Op::generic(routine.body.instructions[index].opcode) } else { op });
    at
}

/// Tells of an event of unwinding, at the frame's saved instruction. What a listener raises replaces the exception.
#[inline(always)]
pub fn has_raised(
    thread: &mut Thread,
    frame: Frame,
    event: Event,
    exception: Obj<BaseException>,
) -> Obj<BaseException> {
    #[cold]
    fn tell_all(
        thread: &mut Thread,
        frame: Frame,
        event: Event,
        mut exception: Obj<BaseException>,
    ) -> Obj<BaseException> {
        frame.ending.update(|ending| ending.with(Ending::HAS_STEPPED | Ending::HAS_CAUGHT, true));
        if let Err(raised) = end_call(thread, frame, Event::C_RAISE) {
            exception = thread.take_exception(raised);
        }
        tell(thread, frame, event, &[exception.to_value()])
            .map_or_else(|raised| thread.take_exception(raised), |()| exception)
    }
    if is_heard(thread, frame) { tell_all(thread, frame, event, exception) } else { exception }
}

/// For a frame that is resumed only to pass something on to what it delegates to.
#[inline(always)]
pub fn is_resumed(thread: &mut Thread, frame: Frame) -> PyResult<()> {
    if is_heard(thread, frame) { tell(thread, frame, Event::PY_RESUME, &[]) } else { Ok(()) }
}

/// For a frame that passes on what its delegate has yielded.
#[inline(always)]
pub fn is_suspended(thread: &mut Thread, frame: Frame, value: &Value) -> PyResult<()> {
    if is_heard(thread, frame) { tell(thread, frame, Event::PY_YIELD, std::slice::from_ref(value)) } else { Ok(()) }
}

/// For a frame whose loop or delegation ends because an iterator has returned `result`.
#[inline(always)]
pub fn is_stopped(thread: &mut Thread, frame: Frame, result: &Value) -> PyResult<()> {
    let delegates_to_generator = || {
        let at = At::saved_in(frame);
        at.ip.slot().op.get().family() == Opcode::YIELD_FROM
            && Cx::of(&mut Words::default(), at, Opcode::YIELD_FROM).b.downcast::<Generator>().is_some()
    };
    if !is_heard(thread, frame) || result.is_none() && !delegates_to_generator() {
        return Ok(());
    }
    let stop = thread.take_exception(crate::types::generator::stop_with(thread, result.clone()));
    tell(thread, frame, Event::STOP_ITERATION, &[stop.into()])
}
