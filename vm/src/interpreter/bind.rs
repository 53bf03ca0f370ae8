//! Matching a call's arguments to a Python function's parameters.
#![allow(unsafe_code)]

use super::frame::{Frame, Register, Then};
use super::routine::{Entry, Routine};
use crate::prelude::*;
use crate::types::Function;
use pyvm_opcodes::CodeFlags;

impl Function {
    /// What a call needs to know first, which even a function that has not run can tell.
    #[inline(always)]
    pub(super) fn entry(&self) -> &Entry {
        // SAFETY: a routine starts with its entry, and so does the stand-in for one.
        unsafe { &*self.routine.get().cast() }
    }

    /// The routine, if it takes exactly `count` arguments, all by position.
    #[inline(always)]
    pub(super) fn routine_taking<'a>(&self, count: usize) -> Option<&'a Routine> {
        // SAFETY: the stand-in takes no number of arguments.
        (self.entry().plain_parameters as usize == count).then(|| unsafe { &*self.routine.get() })
    }

    #[inline(always)]
    pub(super) fn linked_routine<'a>(&self) -> Option<&'a Routine> {
        // SAFETY: the function's code owns the routine.
        (self.routine.get() != Routine::UNLINKED).then(|| unsafe { &*self.routine.get() })
    }

    #[cold]
    fn link<'a>(&self, thread: &mut Thread) -> PyResult<&'a Routine> {
        self.routine.set(self.code().routine(thread)?);
        // SAFETY: the function's code owns the routine.
        Ok(unsafe { &*self.routine.get() })
    }
}

/// A frame for `function(receiver, *args)`, pushed but not linked. Nothing here runs Python.
#[inline(always)]
pub fn frame_for(
    thread: &mut Thread,
    function: &Obj<Function>,
    receiver: Option<&Value>,
    args: Args,
    then: Then,
) -> PyResult<Frame> {
    let count = usize::from(receiver.is_some()) + args.values.len();
    let Some(routine) = function.routine_taking(count).filter(|_| args.names.is_none()) else {
        return frame_by_matching(thread, function, receiver, args.values, (args.names, then));
    };
    let frame = thread.push_frame(function.as_value().word(), routine, then)?;
    std::mem::forget(function.clone());
    receiver.into_iter().for_each(|receiver| frame.register(0).init(receiver.clone()));
    let parameters = frame.registers(usize::from(receiver.is_some()), args.values.len());
    for (parameter, value) in parameters.iter().zip(args.values) {
        parameter.init(value.clone());
        super::keep_apart();
    }
    Ok(frame)
}

#[inline(never)]
fn frame_by_matching(
    thread: &mut Thread,
    function: &Obj<Function>,
    receiver: Option<&Value>,
    values: &[Value],
    (names, then): (Option<&Tuple>, Then),
) -> PyResult<Frame> {
    let routine = function.linked_routine().map_or_else(|| function.link(thread), Ok)?;
    let frame = thread.push_frame(function.as_value().word(), routine, then)?;
    std::mem::forget(function.clone());
    let outcome = match_arguments(thread, frame, receiver, Args::new(values, names));
    abandon_on_error(thread, frame, outcome)
}

/// Pops a frame whose arguments did not match.
#[inline(always)]
pub fn abandon_on_error(thread: &mut Thread, frame: Frame, outcome: PyResult<()>) -> PyResult<Frame> {
    outcome.map(|()| frame).inspect_err(|_| abandon(thread, frame))
}

/// Pops a frame that was never linked.
#[cold]
#[inline(never)]
pub fn abandon(thread: &mut Thread, frame: Frame) {
    // SAFETY: the frame is popped at once.
    unsafe { frame.release_locals() };
    thread.stack.pop(frame);
}

/// The parameter that the keyword `name` is for.
#[inline]
pub fn parameter_named(routine: &Routine, name: &Obj<Str>) -> Option<usize> {
    let code = routine.code();
    let first = usize::from(code.positional_only_count);
    let names = &routine.body.local_names[first..usize::from(code.arg_count) + usize::from(code.keyword_only_count)];
    let by_text = || if name.is_interned() { None } else { names.iter().position(|other| **other == **name) };
    names.iter().position(|other| other.is(name)).or_else(by_text).map(|index| first + index)
}

/// Fills the positional parameters, and the `*` one if there is one, with `given` arguments that `argument` supplies.
#[inline(always)]
pub fn place_positional(thread: &Thread, frame: Frame, given: usize, mut argument: impl FnMut(usize) -> Value) {
    let code = frame.routine().code();
    let positional = usize::from(code.arg_count);
    for index in 0..given.min(positional) {
        frame.register(index).init(argument(index));
        super::keep_apart();
    }
    if code.flags.contains(CodeFlags::VARARGS) {
        let rest = Tuple::collect(thread, (positional..given).map(argument));
        frame.register(positional + usize::from(code.keyword_only_count)).init(rest.into());
    }
}

/// Gives the `**` parameter, if there is one, an empty dict.
#[inline(always)]
pub fn start_keywords<'a>(thread: &Thread, frame: Frame) -> Option<&'a Obj<Dict>> {
    let code = frame.routine().code();
    if !code.flags.contains(CodeFlags::VAR_KEYWORDS) {
        return None;
    }
    let place = usize::from(code.arg_count)
        + usize::from(code.keyword_only_count)
        + usize::from(code.flags.contains(CodeFlags::VARARGS));
    frame.register(place).init(Dict::new(thread).into());
    frame.register(place).as_value().exact()
}

#[inline(always)]
fn match_arguments(thread: &mut Thread, frame: Frame, receiver: Option<&Value>, args: Args) -> PyResult<()> {
    let (routine, values, skipped) = (frame.routine(), args.positional(), usize::from(receiver.is_some()));
    let given = skipped + values.len();
    place_positional(
        thread,
        frame,
        given,
        #[inline(always)]
        |index| values.get(index.wrapping_sub(skipped)).or(receiver).cloned().unwrap_or_default(),
    );
    let keywords = start_keywords(thread, frame);
    if args.names.is_some() {
        match_keywords(thread, frame, keywords, args)?;
    }
    if given > routine.code().arg_count.into() && !routine.code().flags.contains(CodeFlags::VARARGS) {
        return Err(too_many_positional(thread, frame, given));
    }
    complete(thread, frame, given)
}

#[inline(never)]
fn match_keywords(thread: &mut Thread, frame: Frame, others: Option<&Obj<Dict>>, args: Args) -> PyResult<()> {
    for (name, value) in args.keywords() {
        match (parameter_named(frame.routine(), name).map(|index| frame.register(index)), others) {
            (Some(parameter), _) if parameter.is_unbound() => parameter.init(value.clone()),
            (Some(_), _) => {
                bail!(thread, TypeError, "{}() got multiple values for argument '{name}'", frame.function().qualname())
            }
            (None, Some(others)) => others.table.edit(thread).set_name(name, value.clone()),
            (None, None) => return Err(unexpected_keyword(thread, frame, name, args)),
        }
    }
    Ok(())
}

/// [`fill_defaults`], unless the first `given` parameters, which are bound, are all that there are.
#[inline(always)]
pub fn complete(thread: &Thread, frame: Frame, given: usize) -> PyResult<()> {
    let code = frame.routine().code();
    if given >= code.arg_count.into() && code.keyword_only_count == 0 {
        Ok(())
    } else {
        fill_defaults(thread, frame, given)
    }
}

/// Gives their defaults to the parameters that are still unbound, which the first `given` are not.
fn fill_defaults(thread: &Thread, frame: Frame, given: usize) -> PyResult<()> {
    let (routine, function) = (frame.routine(), frame.function());
    let (positional, keyword_only) =
        (usize::from(routine.code().arg_count), usize::from(routine.code().keyword_only_count));
    // SAFETY: nothing here can replace the defaults.
    let defaults = unsafe { function.defaults.peek() }.as_ref().map_or(&[][..], |defaults| defaults.items());
    for index in (given..positional).rev().filter(|&index| frame.register(index).is_unbound()) {
        match defaults.get(defaults.len().wrapping_sub(positional - index)) {
            Some(default) => frame.register(index).init(default.clone()),
            None => return Err(missing_arguments(thread, frame, 0..positional, "positional")),
        }
    }
    for index in (positional..positional + keyword_only).filter(|&index| frame.register(index).is_unbound()) {
        let default = function
            .keyword_defaults()
            .and_then(|defaults| defaults.get_name(thread, &routine.body.local_names[index]).cloned());
        default.into_iter().for_each(|default| frame.register(index).init(default));
    }
    if frame.registers(positional, keyword_only).iter().any(Register::is_unbound) {
        return Err(missing_arguments(thread, frame, positional..positional + keyword_only, "keyword-only"));
    }
    Ok(())
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

#[cold]
fn missing_arguments(thread: &Thread, frame: Frame, among: std::ops::Range<usize>, kind: &str) -> Raised {
    let missing = among.filter(|&index| frame.register(index).is_unbound());
    let names: Vec<String> = missing.map(|index| format!("'{}'", frame.routine().body.local_names[index])).collect();
    let list = match &names[..] {
        [all @ .., last] if all.len() > 1 => format!("{}, and {last}", all.join(", ")),
        few => few.join(" and "),
    };
    raise!(
        thread,
        TypeError,
        "{}() missing {} required {kind} argument{}: {list}",
        frame.function().qualname(),
        names.len(),
        plural(names.len())
    )
}

#[cold]
fn too_many_positional(thread: &Thread, frame: Frame, given: usize) -> Raised {
    let (code, function) = (frame.routine().code(), frame.function());
    let most = usize::from(code.arg_count);
    let takes = match function.defaults.get().map_or(0, |defaults| defaults.len()) {
        0 => format!("{most} positional argument{}", plural(most)),
        defaults => format!("from {} to {most} positional arguments", most.saturating_sub(defaults)),
    };
    let got = match frame
        .registers(most, code.keyword_only_count.into())
        .iter()
        .filter(|register| !register.is_unbound())
        .count()
    {
        0 => format!("{given} {}", if given == 1 { "was" } else { "were" }),
        keywords => format!(
            "{given} positional argument{} (and {keywords} keyword-only argument{}) were",
            plural(given),
            plural(keywords)
        ),
    };
    raise!(thread, TypeError, "{}() takes {takes} but {got} given", function.qualname())
}

#[cold]
fn unexpected_keyword(thread: &Thread, frame: Frame, name: &Str, args: Args) -> Raised {
    let (code, function) = (frame.routine().code(), frame.function().qualname());
    let parameters =
        &frame.routine().body.local_names[..usize::from(code.arg_count) + usize::from(code.keyword_only_count)];
    let (positional_only, nameable) = parameters.split_at(code.positional_only_count.into());
    let misused = positional_only.iter().filter(|parameter| args.keywords().any(|(name, _)| **name == ***parameter));
    let misused: Vec<String> = misused.map(Obj::to_string).collect();
    if !misused.is_empty() {
        return raise!(
            thread,
            TypeError,
            "{function}() got some positional-only arguments passed as keyword arguments: '{}'",
            misused.join(", ")
        );
    }
    let name = name.to_string();
    let hint = crate::native::suggest(&name, &mut nameable.iter().map(Obj::to_string));
    raise!(thread, TypeError, "{function}() got an unexpected keyword argument '{name}'{hint}")
}
