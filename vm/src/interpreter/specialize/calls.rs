//! Specializing calls.
#![allow(unsafe_code)]

use super::{Choice, Cx, NO_CLASS, Op, Refusal, remember};
use crate::interpreter::bind::parameter_named;
use crate::interpreter::generic::calls::{callable_and_arguments, keyword_call_width, plain_initializer};
use crate::interpreter::routine::Routine;
use crate::interpreter::typed::calls::{HAS_RECEIVER, function_behind};
use crate::interpreter::typed::containers::same_key;
use crate::native::host::HostFunction;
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

/// Whether all that the routine does when it is called is to copy its closure and return a generator.
fn only_makes_generator(routine: &Routine) -> bool {
    let mut opcodes = routine.body.instructions.iter().map(|instruction| instruction.opcode);
    let first = opcodes.next();
    let first = if first == Some(Opcode::COPY_FREE_VARS) { opcodes.next() } else { first };
    first == Some(Opcode::RETURN_GENERATOR)
}

fn python(cx: Cx, function: &Function, count: usize) -> Choice {
    let current = cx.slot().op.get();
    let collects = function.linked_routine().is_some() && simple_routine(function).is_err();
    if collects || current == Op::CALL_PY_COLLECTING {
        return Ok(Op::CALL_PY_COLLECTING);
    }
    let routine = simple_routine(function)?;
    let is_exact = function.routine_taking(count).is_some();
    let by_count = [Op::CALL_PY_0, Op::CALL_PY_1, Op::CALL_PY_2, Op::CALL_PY_3];
    let knew_another =
        (by_count.contains(&current) || current == Op::CALL_PY_SHORT) && cx.slot().version.get() != routine.entry.id;
    let is_varied = knew_another || routine.entry.id == 0;
    let op = match current {
        // A site that has had to fill in defaults may have to again.
        Op::CALL_PY_DEFAULTS => return Ok(current),
        Op::CALL_PY_SHORT if is_varied => return Ok(Op::CALL_PY_DEFAULTS),
        _ if is_varied || current == Op::CALL_PY => {
            return Ok(if is_exact { Op::CALL_PY } else { Op::CALL_PY_DEFAULTS });
        }
        _ if is_exact && only_makes_generator(routine) => Op::CALL_GENERATOR,
        _ if is_exact && count >= by_count.len() => return Ok(Op::CALL_PY),
        _ if is_exact => by_count[count],
        _ if (count..u32::MAX as usize).contains(&(routine.entry.plain_parameters as usize)) => Op::CALL_PY_SHORT,
        _ => return Ok(Op::CALL_PY_DEFAULTS),
    };
    remember(cx, op, routine.entry.id, std::ptr::from_ref(routine).expose_provenance() as u64)
}

/// The instruction for a call of this very built-in, which is immortal, and its version.
fn built_in(cx: Cx, thread: &Thread, callable: &Value, args: &[Value]) -> Option<(Op, u32)> {
    let is_unboxed = args.iter().all(|argument| !argument.word().is_pointer());
    if let Some(class) = callable.exact::<Type>() {
        let class: &Type = class;
        let op = match args.len() {
            1..=3 if class.is::<Range>() && is_unboxed && is_only_iterated(cx) => Op::CALL_RANGE_LOOP,
            1 if class.is::<Type>() => Op::CALL_TYPE,
            1 if class.is::<Int>() && is_unboxed => Op::CALL_INT,
            1 if class.is::<Float>() && is_unboxed => Op::CALL_FLOAT,
            _ => return None,
        };
        return Some((op, NO_CLASS));
    }
    let info = callable.downcast::<Native>()?.info;
    let owner = match info.home {
        Home::Module(module) => module,
        Home::Class(class) if class.is::<List>() => "list",
        Home::Class(class) if class.is::<Dict>() => "dict",
        Home::Class(_) => return None,
    };
    Some(match (owner, info.name, args) {
        ("builtins", "len", [value]) if ops::plain_len(thread, value).is_some() => (Op::CALL_LEN, 0),
        ("builtins", "isinstance", [object, class])
            if ops::are_plain_classes(class) && !ops::may_disguise_class(thread, object.class()) =>
        {
            object.class().own_shortcuts(thread).inspect(|shortcuts| shortcuts.poses_as_no_other.set(true));

            (Op::CALL_ISINSTANCE, super::version_of(thread, object.class()).ok()?)
        }
        ("builtins", "ord", [text]) if text.class().is::<Str>() => (Op::CALL_ORD, 0),
        ("builtins", "abs", [_]) if is_unboxed => (Op::CALL_ABS, 0),
        ("builtins", "min" | "max", [_, _]) if is_unboxed => (Op::CALL_MIN_OR_MAX, (info.name == "max").into()),
        ("math", "sqrt", [_]) if is_unboxed => (Op::CALL_SQRT, 0),
        ("list", "append", [list, _]) if list.class().has_payload::<List>() => (Op::CALL_LIST_APPEND, 0),
        ("list", "pop", [list]) if list.class().has_payload::<List>() => (Op::CALL_LIST_POP, 0),
        ("dict", "get", [dict, key] | [dict, key, _]) if same_key(thread, dict, key).is_some() => {
            (Op::CALL_DICT_GET, 0)
        }
        _ => return None,
    })
}

/// Caches the `__new__` of a built-in class whose call does nothing else.
fn native_class(cx: Cx, thread: &Thread, class: &Type) -> Choice {
    let is_all = |new: &Value| new.class().is::<Native>() && class.inherits(thread, Special::Init, Object::class());
    match class.special(thread, Special::New).filter(is_all) {
        Some(new) => super::remember_method(cx, thread, Op::CALL_NATIVE_CLASS, class, &new),
        None => remember(cx, Op::CALL_NATIVE_CLASS, NO_CLASS, 0),
    }
}

pub(super) fn positional(cx: Cx, thread: &Thread, attempts: u8) -> Choice {
    let values = callable_and_arguments(cx, cx.c.index);
    let (callable, count) = (&values[0], values.len() - 1);
    let is_settled = attempts < 3 && values.len() == cx.c.index && callable.reference_count().is_none();
    let choice = if let Some(function) = callable.exact::<Function>() {
        python(cx, function, count)
    } else if callable.class().is::<HostFunction>() {
        // SAFETY: the class was just checked.
        let is_direct =
            attempts < 3 && unsafe { HostFunction::direct(callable) }.1.is_some_and(|direct| direct.0 == count);
        if is_direct { remember(cx, Op::CALL_HOST_NUMBERS, 0, callable.id()) } else { Ok(Op::CALL_NATIVE) }
    } else if let Some((op, version)) = is_settled.then(|| built_in(cx, thread, callable, &values[1..])).flatten() {
        remember(cx, op, version, callable.id())
    } else if let Some(native) = callable.downcast::<Native>() {
        Ok(if native.receiver.is_none() { Op::CALL_NATIVE_UNBOUND } else { Op::CALL_NATIVE })
    } else if let Some(function) =
        callable.exact::<BoundMethod>().and_then(|method| method.function.exact::<Function>())
    {
        let is_exact = function.routine_taking(1 + count).is_some() && cx.slot().op.get() != Op::CALL_PY_DEFAULTS;
        simple_routine(function).map(|_| if is_exact { Op::CALL_BOUND_PY } else { Op::CALL_PY_DEFAULTS })
    } else if let Some(class) = callable.exact::<Type>().filter(|class| !class.has(crate::class::TypeFlags::HEAP)) {
        native_class(cx, thread, class)
    } else if callable.downcast::<Type>().is_none() {
        let suits = |method: &Value| match method.exact::<Function>() {
            Some(function) => function.routine_taking(1 + count).is_some(),
            None => method.downcast::<Native>().is_some_and(|native| native.is_unbound_method()),
        };
        let method = callable.class().special(thread, Special::Call).filter(suits).ok_or(Refusal::Callable)?;
        super::remember_method(cx, thread, Op::CALL_OBJECT, callable.class(), &method)
    } else {
        let class = callable.downcast::<Type>().ok_or(Refusal::Callable)?;
        let initializer = plain_initializer(thread, class).ok_or(Refusal::Callable)?;
        let is_plain = class.metaclass().is::<Type>() && initializer.routine_taking(1 + count).is_some();
        let op = if is_plain { Op::CALL_PLAIN_CLASS } else { Op::CALL_CLASS };
        simple_routine(&initializer).and_then(|_| super::remember_method(cx, thread, op, class, initializer.as_value()))
    };
    mark_receiver(cx, cx.c.index, choice)
}

pub(super) fn with_keywords(cx: Cx, thread: &Thread) -> Choice {
    let width = keyword_call_width(cx);
    let values = callable_and_arguments(cx, width);
    let (function, has_receiver) = function_behind(thread, &values[0]).ok_or(Refusal::Callable)?;
    let (routine, first) = (simple_routine(&function)?, usize::from(has_receiver));
    let names = cx.constant().exact::<Tuple>().ok_or(Refusal::Signature)?;
    let positional = (values.len() - 1)
        .checked_sub(names.len())
        .filter(|&count| first + count <= routine.code().arg_count.into())
        .ok_or(Refusal::Signature)?;
    let named = names.iter().map(|name| parameter_named(routine, name.downcast()?));

    let mut parameters = Vec::new();
    for parameter in (first..first + positional).map(Some).chain(named) {
        let parameter =
            parameter.filter(|index| (first..HAS_RECEIVER.into()).contains(index) && !parameters.contains(index));
        parameters.push(
            parameter
                .filter(|_| parameters.len() < size_of::<u64>() && routine.entry.id != 0)
                .ok_or(Refusal::Signature)?,
        );
    }
    let mapping = parameters.iter().rev().fold(0, |mapping, &parameter| mapping << 8 | parameter as u64);
    let mapping = mapping | if has_receiver { HAS_RECEIVER.into() } else { 0 };
    mark_receiver(cx, width, remember(cx, Op::CALL_KW_PY, routine.entry.id, mapping))
}
