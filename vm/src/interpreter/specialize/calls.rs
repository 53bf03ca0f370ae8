//! Specializing calls.

use super::{Choice, Cx, Op, Refusal, remember};
use crate::interpreter::bind::parameter_named;
use crate::interpreter::generic::calls::{callable_and_arguments, keyword_call_width, plain_initializer};
use crate::interpreter::routine::Routine;
use crate::interpreter::typed::containers::same_key;
use crate::native::{Home, Native};
use crate::prelude::*;
use crate::types::{BoundMethod, Function, Range};
use pyvm_opcodes::{Access, CodeFlags, Field, Opcode};

/// The function's routine, if it has run before and has no `*` or `**` parameter.
fn simple_routine<'a>(function: &Function) -> Result<&'a Routine, Refusal> {
    let collects = CodeFlags::VARARGS | CodeFlags::VAR_KEYWORDS;
    function.linked_routine().filter(|routine| !routine.code().flags.intersects(collects)).ok_or(Refusal::Signature)
}

/// Records whether the call, of `width` registers, is a method call without a receiver.
fn mark_receiver(cx: Cx, width: usize, choice: Choice) -> Choice {
    choice.inspect(|_| cx.slot().mark(Field::B, callable_and_arguments(cx, width).len() < width))
}

/// Whether the next instruction does nothing with this one's result but iterate over it.
fn is_only_iterated(cx: Cx) -> bool {
    let routine = cx.at.frame.routine();
    let next = routine.body.instructions[routine.index_of(cx.at.ip) + 1];
    next.opcode == Opcode::GET_ITER && next.access(Field::B) == Access::Take && usize::from(next.b) == cx.a.index
}

pub(super) fn positional(cx: Cx, thread: &Thread, attempts: u8) -> Choice {
    let values = callable_and_arguments(cx, cx.c.index);
    let (callable, count) = (&values[0], values.len() - 1);
    let choice = if let Some(function) = callable.exact::<Function>() {
        simple_routine(function).and_then(|routine| {
            // A site that has had to fill in defaults may have to again.
            if function.routine_taking(count).is_none() || cx.slot().op.get() == Op::CALL_PY_DEFAULTS {
                return Ok(Op::CALL_PY_DEFAULTS);
            }
            match [Op::CALL_PY_0, Op::CALL_PY_1, Op::CALL_PY_2, Op::CALL_PY_3]
                .get(count)
                .filter(|_| routine.entry.id != 0)
            {
                Some(&op) => remember(cx, op, routine.entry.id, std::ptr::from_ref(routine).expose_provenance() as u64),
                None => Ok(Op::CALL_PY),
            }
        })
    } else if let Some(native) = callable.downcast::<Native>() {
        let is_whole_run = values.len() == cx.c.index && callable.reference_count().is_none();
        match (native.info.home, native.info.name, &values[1..]) {
            (Home::Module("builtins"), "len", [value])
                if is_whole_run && attempts < 3 && ops::plain_len(thread, value).is_some() =>
            {
                remember(cx, Op::CALL_LEN, 0, callable.id())
            }
            (Home::Class(class), "append", [list, _])
                if is_whole_run && class.is::<List>() && list.class().is::<List>() =>
            {
                remember(cx, Op::CALL_LIST_APPEND, 0, callable.id())
            }
            (Home::Class(_), "get", [dict, key] | [dict, key, _])
                if is_whole_run
                    && attempts < 3
                    && native.info.owner() == Some(Dict::class())
                    && same_key(thread, dict, key).is_some() =>
            {
                remember(cx, Op::CALL_DICT_GET, 0, callable.id())
            }
            (Home::Module("builtins"), "isinstance", [object, class])
                if is_whole_run
                    && attempts < 3
                    && class.exact::<Type>().is_some()
                    && !ops::may_disguise_class(thread, object.class()) =>
            {
                super::remember_method(cx, thread, Op::CALL_ISINSTANCE, object.class(), callable)
            }
            _ => Ok(Op::CALL_NATIVE),
        }
    } else if let Some(function) =
        callable.exact::<BoundMethod>().and_then(|method| method.function.exact::<Function>())
    {
        function.routine_taking(1 + count).map(|_| Op::CALL_BOUND_PY).ok_or(Refusal::Signature)
    } else if callable.is(&Range::class().to_value())
        && values.len() == cx.c.index
        && attempts < 3
        && is_only_iterated(cx)
    {
        remember(cx, Op::CALL_RANGE_LOOP, 0, callable.id())
    } else if callable.exact::<Type>().is_some_and(|class| !class.has(crate::class::TypeFlags::HEAP)) {
        Ok(Op::CALL_NATIVE_CLASS)
    } else {
        let class = callable.downcast::<Type>().ok_or(Refusal::Callable)?;
        let initializer = plain_initializer(thread, class).ok_or(Refusal::Callable)?;
        simple_routine(&initializer)
            .and_then(|_| super::remember_method(cx, thread, Op::CALL_CLASS, class, initializer.as_value()))
    };
    mark_receiver(cx, cx.c.index, choice)
}

pub(super) fn with_keywords(cx: Cx, _: &Thread) -> Choice {
    let width = keyword_call_width(cx);
    let values = callable_and_arguments(cx, width);
    let routine = simple_routine(values[0].exact::<Function>().ok_or(Refusal::Callable)?)?;
    let names = cx.constant().exact::<Tuple>().ok_or(Refusal::Signature)?;
    let positional = (values.len() - 1)
        .checked_sub(names.len())
        .filter(|&count| count <= routine.code().arg_count.into())
        .ok_or(Refusal::Signature)?;
    let named = names.iter().map(|name| parameter_named(routine, name.downcast()?));

    let mut parameters = Vec::new();
    for parameter in (0..positional).map(Some).chain(named) {
        let parameter =
            parameter.and_then(|index| u8::try_from(index).ok()).filter(|index| !parameters.contains(index));
        parameters.push(
            parameter
                .filter(|_| parameters.len() < size_of::<u64>() && routine.entry.id != 0)
                .ok_or(Refusal::Signature)?,
        );
    }
    let mapping = parameters.iter().rev().fold(0, |mapping, &parameter| mapping << 8 | u64::from(parameter));
    mark_receiver(cx, width, remember(cx, Op::CALL_KW_PY, routine.entry.id, mapping))
}
