//! Suspending and resuming the frames of generators and coroutines.
//!
//! A chain of `yield from` or `await` is walked by the two loops here, without running an instruction on the way.

use super::context::{Cx, Words};
use super::flow::{At, Flow};
use super::frame::{Frame, Then};
use super::tracing::{self, Event};
use super::{dispatch, leave};
use crate::prelude::*;
use crate::types::generator::{Generator, State, Step};
use crate::value::Word;
use pyvm_opcodes::Opcode;

/// Where a generator yields inside an `except` block, trades the exception that it handles for its resumer's.
#[inline(always)]
fn swap_handled(thread: &Thread, at: At) {
    if at.ip.slot().x.get() != 0 {
        let saved = at.frame.register(at.ip.slot().c as usize);
        let outer = saved.take().into_obj().ok();
        saved.init(thread.value(thread.handled.replace(outer)));
    }
}

/// Links the frame of a generator that is not running or done, and says what state it was in.
#[inline(always)]
pub(super) fn link(thread: &mut Thread, generator: &Generator, then: Then) -> (State, At) {
    let at = At::saved_in(generator.frame());
    at.frame.set_then(then);
    thread.stack.link(at.frame, thread.stack.frame);
    (generator.state.replace(State::Running), at)
}

/// As [`link`], for a generator that may be handling an exception.
#[inline(always)]
fn wake(thread: &mut Thread, generator: &Generator, then: Then) -> (State, At) {
    let (state, at) = link(thread, generator, then);
    swap_handled(thread, at);
    (state, at)
}

/// Sends `sent` into a generator that [accepts](Generator::accepts) it.
#[inline]
pub(super) fn resume(thread: &mut Thread, generator: &Generator, then: Then, sent: Value) -> At {
    let (mut state, mut at) = wake(thread, generator, then);
    // Most links of a chain delegate in their turn, and handle no exception.
    let mut depth_left = thread.stack.depth_left;
    while state == State::Delegating
        && depth_left > 0
        && !at.frame.routine().is_traced()
        && let Some(inner) = Generator::of(at.frame).inner.get()
        && Generator::of(inner).state.get() == State::Delegating
        && inner.ip.get().slot().x.get() == 0
    {
        Generator::of(inner).state.set(State::Running);
        inner.set_then(Then::Delegate);
        inner.previous.set(Some(at.frame));
        (at, depth_left) = (At::saved_in(inner), depth_left - 1);
    }
    (thread.stack.frame, thread.stack.depth_left) = (Some(at.frame), depth_left);
    loop {
        if thread.stack.depth_left < 0 {
            return leave::unwind(thread, at, thread.too_deep());
        }
        if state != State::Delegating {
            if state == State::Yielded {
                at.frame.register(at.ip.slot().a.into()).init(sent);
            }
            return at.next();
        }
        if let Err(raised) = tracing::is_resumed(thread, at.frame) {
            return leave::unwind(thread, at, raised);
        }
        match Generator::of(at.frame).inner.get().map(Generator::of).filter(|inner| inner.accepts(&sent)) {
            Some(inner) => (state, at) = wake(thread, inner, Then::Delegate),
            None => return delegate_natively(thread, at, sent),
        }
    }
}

/// Sends `sent` into the iterator of the `YIELD_FROM` at `at`, which the loop cannot run by itself.
#[inline(never)]
pub(super) fn delegate_natively(thread: &mut Thread, at: At, sent: Value) -> At {
    let step = Step::send(thread, &Cx::of(&mut Words::default(), at, Opcode::YIELD_FROM).b, sent);
    continue_delegating(thread, at, step)
}

fn continue_delegating(thread: &mut Thread, at: At, step: PyResult<Step>) -> At {
    match step {
        Ok(Step::Yield(value)) => {
            let mut words = Words::default();
            let delegate = Cx::of(&mut words, at, Opcode::YIELD_FROM).b;
            Generator::of(at.frame).inner.set(delegate.downcast::<Generator>().map(|inner| inner.frame()));
            suspend(thread, at.frame, State::Delegating, value).settle(thread)
        }
        Ok(Step::Return(result)) => leave::deliver(thread, Then::Delegate, Some(at.frame), result),
        Err(raised) => leave::unwind(thread, at, raised),
    }
}

/// Suspends the innermost frame, and those that delegate to it, and hands `value` to what resumed them.
#[inline(always)]
pub(super) fn suspend(thread: &mut Thread, mut frame: Frame, mut state: State, value: Value) -> Flow {
    loop {
        if state == State::Delegating
            && let Err(raised) = tracing::is_suspended(thread, frame, &value)
        {
            return leave::unwind(thread, At::saved_in(frame), raised).into();
        }
        swap_handled(thread, At::saved_in(frame));
        if frame.then() != Then::Delegate {
            return hand_over(thread, frame, state, value);
        }
        sleep(thread, frame, state);
        Generator::of(frame.caller()).inner.set(Some(frame));
        (frame, state) = (frame.caller(), State::Delegating);
    }
}

/// Suspends the generators that delegate to the one in `frame`, unless one is handling an exception. Returns the
/// outermost, which is still to be unlinked, and how far out that is.
#[inline(always)]
pub(super) fn plain_delegators(mut frame: Frame) -> Option<(Frame, i64)> {
    let mut depth = 0;
    while frame.then() == Then::Delegate {
        let caller = frame.caller();
        if caller.ip.get().slot().x.get() != 0 {
            std::hint::cold_path();
            // The generic form sets all the same states again.
            return None;
        }
        Generator::of(caller).inner.set(Some(frame));
        Generator::of(caller).state.set(State::Delegating);
        (frame, depth) = (caller, depth + 1);
    }
    Some((frame, depth))
}

#[inline(always)]
fn sleep(thread: &mut Thread, frame: Frame, state: State) {
    Generator::of(frame).state.set(state);
    thread.stack.unlink(frame);
}

/// Suspends a frame that a loop or native code resumed, and gives that `value`.
#[inline(always)]
pub(super) fn hand_over(thread: &mut Thread, frame: Frame, state: State, value: Value) -> Flow {
    sleep(thread, frame, state);
    match frame.then() {
        Then::Loop => {
            let at = At::saved_in(frame.caller());
            Flow::Go(At { ip: at.ip.target(), ..at }, [at.store_result(value.into_word()), Word::VACANT, Word::VACANT])
        }
        _ => Flow::Exit(value.into_word()),
    }
}

/// Runs a generator from native code until it yields or ends.
#[inline(always)]
fn run(thread: &mut Thread, generator: &Generator, start: impl FnOnce(&mut Thread) -> At) -> PyResult<Step> {
    thread.check_stack()?;
    let at = start(thread);
    let value = dispatch::run(thread, at)?;
    Ok(if generator.state.get() == State::Done { Step::Return(value) } else { Step::Yield(value) })
}

/// Sends `sent` into a generator that [accepts](Generator::accepts) it.
#[inline(always)]
pub fn send(thread: &mut Thread, generator: &Generator, sent: Value) -> PyResult<Step> {
    send_for(thread, generator, Then::Suspend, sent)
}

/// As [`send`], where `then` says how native code waits.
#[inline(always)]
pub(super) fn send_for(thread: &mut Thread, generator: &Generator, then: Then, sent: Value) -> PyResult<Step> {
    run(thread, generator, |thread| {
        if is_plainly_suspended(thread, generator) {
            resume_plainly(thread, generator, then, sent)
        } else if generator.state.get() == State::Created && thread.stack.depth_left > 0 {
            link(thread, generator, then).1.next()
        } else {
            resume(thread, generator, then, sent)
        }
    })
}

/// Whether the generator stands at a `yield` outside any `except` block, and there is room to resume it.
#[inline(always)]
pub(super) fn is_plainly_suspended(thread: &Thread, generator: &Generator) -> bool {
    generator.state.get() == State::Yielded
        && generator.frame().ip.get().slot().x.get() == 0
        && thread.stack.depth_left > 0
}

/// [`resume`], for a generator that [is plainly suspended](is_plainly_suspended).
#[inline(always)]
pub(super) fn resume_plainly(thread: &mut Thread, generator: &Generator, then: Then, sent: Value) -> At {
    let (_, at) = link(thread, generator, then);
    at.frame.register(at.ip.slot().a.into()).init(sent);
    at.next()
}

/// Resumes a generator that is not running or done by calling `interject` in its place. That is given the iterator
/// being delegated to, if there is one, and must raise if there is not.
pub fn interject(
    thread: &mut Thread,
    generator: &Generator,
    interject: impl FnOnce(&mut Thread, Option<&Value>) -> PyResult<Step>,
) -> PyResult<Step> {
    run(thread, generator, |thread| {
        let (state, at) = wake(thread, generator, Then::Suspend);
        let delegate = (state == State::Delegating).then(|| at.frame.register(at.ip.slot().b.into()).get()).flatten();
        let step = interject(thread, delegate.as_ref());
        assert!(delegate.is_some() || step.is_err());
        let step = match step {
            Ok(step) => tracing::is_resumed(thread, at.frame).map(|()| step),
            Err(raised) => {
                let thrown = thread.take_exception(raised);
                let thrown = tracing::has_raised(thread, at.frame, Event::PY_THROW, thrown);
                Err(thread.restore(thrown))
            }
        };
        continue_delegating(thread, at, step)
    })
}
