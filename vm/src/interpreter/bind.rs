//! Matching a call's arguments to a Python function's parameters.

use super::frame::{Frame, Register, Then};
use super::routine::{Entry, Routine};
use crate::prelude::*;
use crate::types::{Function, dict};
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
#[inline]
pub fn frame_for(
    thread: &mut Thread,
    function: &Obj<Function>,
    receiver: Option<&Value>,
    args: Args,
    then: Then,
) -> PyResult<Frame> {
    let count = usize::from(receiver.is_some()) + args.values.len();
    let Some(routine) = function.routine_taking(count).filter(|_| args.names.is_none()) else {
        return frame_by_matching(thread, function, receiver, args, then);
    };
    let frame = thread.push_frame(function.as_value().word(), routine, then)?;
    std::mem::forget(function.clone());
    receiver.into_iter().for_each(|receiver| frame.register(0).init(receiver.clone()));
    let parameters = frame.registers(usize::from(receiver.is_some()), args.values.len());
    parameters.iter().zip(args.values).for_each(|(parameter, value)| parameter.init(value.clone()));
    Ok(frame)
}

#[inline(never)]
fn frame_by_matching(
    thread: &mut Thread,
    function: &Obj<Function>,
    receiver: Option<&Value>,
    args: Args,
    then: Then,
) -> PyResult<Frame> {
    let routine = function.linked_routine().map_or_else(|| function.link(thread), Ok)?;
    let frame = thread.push_frame(function.as_value().word(), routine, then)?;
    std::mem::forget(function.clone());
    let outcome = match_arguments(thread, frame, receiver, args);
    abandon_on_error(thread, frame, outcome)
}

/// Pops a frame whose arguments did not match.
#[inline(always)]
pub fn abandon_on_error(thread: &mut Thread, frame: Frame, outcome: PyResult<()>) -> PyResult<Frame> {
    outcome.map(|()| frame).inspect_err(|_| {
        // SAFETY: the frame never ran, and is popped next.
        unsafe { frame.release_locals() };
        thread.stack.pop(frame);
    })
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

fn match_arguments(thread: &Thread, frame: Frame, receiver: Option<&Value>, args: Args) -> PyResult<()> {
    let (routine, function) = (frame.routine(), frame.function());
    let code = routine.code();
    let positional = usize::from(code.arg_count);
    let mut collectors = frame.locals()[positional + usize::from(code.keyword_only_count)..].iter();
    let mut collector = |flag| code.flags.contains(flag).then(|| collectors.next()).flatten();
    let (rest, keywords) = (collector(CodeFlags::VARARGS), collector(CodeFlags::VAR_KEYWORDS));

    let given = usize::from(receiver.is_some()) + args.positional().len();
    let mut values = receiver.into_iter().chain(args.positional()).cloned();
    frame.registers(0, positional).iter().zip(&mut values).for_each(|(parameter, value)| parameter.init(value));
    if let Some(rest) = rest {
        rest.init(Tuple::collect(thread, (positional..given).map(|_| values.next().unwrap_or_default())).into());
    }
    let mut unmatched = dict::Table::default();
    for (name, value) in args.keywords() {
        match parameter_named(routine, name).map(|index| frame.register(index)) {
            Some(parameter) if parameter.is_unbound() => parameter.init(value.clone()),
            Some(_) => bail!(thread, TypeError, "{}() got multiple values for argument '{name}'", function.qualname()),
            None if keywords.is_some() => unmatched.set_name(name, value.clone()),
            None => return Err(unexpected_keyword(thread, frame, name, args)),
        }
    }
    if let Some(keywords) = keywords {
        keywords.init(Dict::from_table(thread, unmatched).into());
    }
    if given > positional && rest.is_none() {
        return Err(too_many_positional(thread, frame, given));
    }
    fill_defaults(thread, frame)
}

/// Gives their defaults to the parameters that are still unbound.
#[inline]
pub fn fill_defaults(thread: &Thread, frame: Frame) -> PyResult<()> {
    let (routine, function) = (frame.routine(), frame.function());
    let (positional, keyword_only) =
        (usize::from(routine.code().arg_count), usize::from(routine.code().keyword_only_count));
    // SAFETY: nothing here can replace the defaults.
    let defaults = unsafe { function.defaults.peek() }.as_ref().map_or(&[][..], |defaults| defaults.items());
    let parameters = frame.registers(0, positional);
    for (parameter, default) in
        parameters.iter().rev().zip(defaults.iter().rev()).filter(|(parameter, _)| parameter.is_unbound())
    {
        parameter.init(default.clone());
    }
    if parameters.iter().any(Register::is_unbound) {
        return Err(missing_arguments(thread, frame, 0..positional, "positional"));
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
