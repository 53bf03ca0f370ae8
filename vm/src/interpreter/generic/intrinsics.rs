//! The operations that are too rare to have an opcode.

use super::{Cx, Flow, bad_bytecode, expect, patterns};
use crate::prelude::*;
use crate::types::exception::group;
use crate::types::{FrameObject, Slice, Traceback};
use pyvm_opcodes::Intrinsic;

fn call_in(thread: &mut Thread, module: &str, function: &str, args: &[Value]) -> PyResult {
    thread.import_from(module, function).and_then(|function| ops::call_slice(thread, &function, args))
}

#[inline(always)]
pub fn call(cx: Cx, thread: &mut Thread) -> PyResult<Flow> {
    let (args, frame, none) = (cx.b.values(cx.c.index), cx.at.frame, Value::default);
    let result = match (Intrinsic::from_x(cx.x()).ok_or_else(|| bad_bytecode(thread))?, args) {
        (Intrinsic::Print, _) => match thread.sys().get_name(thread, name!(thread, "displayhook")).cloned() {
            Some(hook) => ops::call_slice(thread, &hook, args)?,
            None => bail!(thread, RuntimeError, "lost sys.displayhook"),
        },
        (Intrinsic::ImportStar, [module]) => {
            crate::import::import_all(thread, module, &FrameObject::namespace(frame)).map(|()| none())?
        }
        (Intrinsic::Locals, _) => FrameObject::namespace(frame),
        (Intrinsic::BuildClass, _) => {
            let builder =
                ops::lookup_item(thread, &frame.function().builtins, name!(thread, "__build_class__").as_value())?;
            builder.ok_or_else(|| raise!(thread, NameError, "__build_class__ not found"))?
        }
        (Intrinsic::SetupAnnotations, _) => {
            let (namespace, name) = (FrameObject::namespace(frame), name!(thread, "__annotations__").as_value());
            if ops::lookup_item(thread, &namespace, name)?.is_none() {
                ops::set_item(thread, &namespace, name, Dict::new(thread).as_value())?;
            }
            none()
        }
        (Intrinsic::AssertionError, _) => exc::AssertionError::class().to_value(),
        (Intrinsic::NotImplementedError, _) => exc::NotImplementedError::class().to_value(),
        (Intrinsic::ListToTuple, [list]) => ops::to_tuple(thread, list)?.into(),
        (Intrinsic::Slice, [start, stop, step]) => {
            thread.make(Slice { start: start.clone(), stop: stop.clone(), step: step.clone() }).into()
        }
        (Intrinsic::Length, [value]) => ops::len(thread, value).map(|len| thread.value(len))?,
        (Intrinsic::MatchClass, [subject, class, count, keywords]) => {
            let (count, keywords) = (count.to(thread)?, expect::<Tuple>(thread, keywords)?);
            patterns::match_class(thread, subject, class, count, keywords).map(|values| thread.value(values))?
        }
        (Intrinsic::MatchKeys, [subject, keys]) => {
            patterns::match_keys(thread, subject, expect::<Tuple>(thread, keys)?).map(|values| thread.value(values))?
        }
        (Intrinsic::SplitGroup, [exception, class]) => {
            let (rest, matched) = group::split_for_handler(thread, exception, class)?;
            if let Some(matched) = matched.downcast::<exc::BaseException>() {
                // A lone exception has been wrapped in a group, which starts its life here.
                if !exception.is_instance::<exc::BaseExceptionGroup>() {
                    Traceback::add(thread, matched, frame, cx.at.ip);
                }
                thread.handled.set(Some(matched.clone()));
            }
            thread.value((rest, matched))
        }
        (Intrinsic::MergeGroups, [original, raised]) => group::merge_raised(thread, original, raised)?,
        (Intrinsic::Interpolation, _) => call_in(thread, "_templatelib", "_interpolation", args)?,
        (Intrinsic::Template, _) => call_in(thread, "_templatelib", "_template", args)?,
        (Intrinsic::TypeVar, [name]) => call_in(thread, "_typing", "_typevar", &[name.clone(), none(), none()])?,
        (Intrinsic::TypeVarWithBound, [name, bound]) => {
            call_in(thread, "_typing", "_typevar", &[name.clone(), bound.clone(), none()])?
        }
        (Intrinsic::TypeVarWithConstraints, [name, constraints]) => {
            call_in(thread, "_typing", "_typevar", &[name.clone(), none(), constraints.clone()])?
        }
        (Intrinsic::ParamSpec, _) => call_in(thread, "_typing", "_paramspec", args)?,
        (Intrinsic::TypeVarTuple, _) => call_in(thread, "_typing", "_typevartuple", args)?,
        (Intrinsic::SetTypeParamDefault, [parameter, _]) => {
            call_in(thread, "_typing", "_set_default", args).map(|_| parameter.clone())?
        }
        (Intrinsic::SubscriptGeneric, _) => call_in(thread, "_typing", "_subscript_generic", args)?,
        (Intrinsic::TypeAlias, _) => call_in(thread, "_typing", "_type_alias", args)?,
        _ => return Err(bad_bytecode(thread)),
    };
    Ok(cx.store_after_run(args.len(), result))
}
