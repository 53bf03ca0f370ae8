//! `paramflags`: named, optional and output parameters of a C function.

use super::prototype::Prototype;
use crate::shape::Shape;
use pyvm_vm::prelude::*;

const INPUT: i32 = 1;
const OUTPUT: i32 = 2;
/// An input that is always its default, or zero.
const IMPLIED: i32 = 4 | INPUT;
const BOTH: i32 = INPUT | OUTPUT;

#[derive(Clone, Trace)]
pub struct Role {
    direction: i32,
    name: Option<Obj<Str>>,
    default: Option<Value>,
}

fn parse_role(item: &Value) -> Option<Role> {
    let [direction, rest @ ..] = item.downcast::<Tuple>()?.items() else { return None };
    let name = match rest.first().filter(|name| !name.is_none()) {
        Some(name) => Some(name.downcast::<Str>()?.clone()),
        None => None,
    };
    let direction = direction.as_int()?.saturate() as i32 & (IMPLIED | OUTPUT);
    (rest.len() <= 2).then(|| Role { direction, name, default: rest.get(1).cloned() })
}

pub fn parse_roles(thread: &Thread, roles: &Value, prototype: &Prototype) -> PyResult<Vec<Role>> {
    let Some(items) = roles.downcast::<Tuple>() else { bail!(thread, TypeError, "paramflags must be a tuple or None") };
    let Some(roles) = items.iter().map(parse_role).collect::<Option<Vec<_>>>() else {
        bail!(thread, TypeError, "paramflags must be a sequence of (int [,string [,value]]) tuples");
    };
    check_roles(thread, &roles, prototype).map(|()| roles)
}

pub fn check_roles(thread: &Thread, roles: &[Role], prototype: &Prototype) -> PyResult<()> {
    if roles.len() != prototype.parameters.len() {
        bail!(thread, ValueError, "paramflags must have the same length as argtypes");
    }
    for ((role, parameter), position) in roles.iter().zip(&prototype.parameters).zip(1..) {
        let class = &parameter.class;
        match role.direction {
            OUTPUT if !Shape::of(class).is_some_and(|shape| shape.is_array() || shape.is_address()) => {
                let found = class.downcast::<Type>().map_or(class.class(), |class| class);
                bail!(thread, TypeError, "'out' parameter {position} must be a pointer type, not {found}")
            }
            0 | INPUT | OUTPUT | BOTH | IMPLIED => {}
            other => bail!(thread, TypeError, "paramflag value {other} not supported"),
        }
    }
    Ok(())
}

/// Somewhere for the function to put an output of type `class`.
fn receptacle(thread: &mut Thread, class: &Value) -> PyResult {
    match &Shape::of(class) {
        Some(shape) if shape.is_array() => ops::call(thread, class, []),
        Some(shape) if let Some(target) = shape.item() => ops::call(thread, target.as_value(), []),
        _ => {
            let found = class.downcast::<Type>().map_or(class.class(), |class| class);
            bail!(thread, TypeError, "{found} 'out' parameter must be passed as default value")
        }
    }
}

/// An argument for every parameter.
pub fn bind(thread: &mut Thread, roles: &[Role], prototype: &Prototype, args: Args) -> PyResult<Vec<Value>> {
    let (mut positional, mut used, mut bound) = (args.positional().iter(), 0, Vec::new());
    for (role, parameter) in roles.iter().zip(&prototype.parameters) {
        let by_name = || args.keywords().find(|(name, _)| role.name.as_deref() == Some(name)).map(|(_, value)| value);
        let given = if matches!(role.direction, OUTPUT | IMPLIED) { None } else { positional.next().or_else(by_name) };
        used += usize::from(given.is_some());
        bound.push(match (given.or(role.default.as_ref()), role.direction, &role.name) {
            (Some(value), ..) => value.clone(),
            (None, IMPLIED, _) => Value::from_i32(0),
            (None, OUTPUT, _) => receptacle(thread, &parameter.class)?,
            (None, _, Some(name)) => bail!(thread, TypeError, "required argument '{name}' missing"),
            (None, ..) => bail!(thread, TypeError, "not enough arguments"),
        });
    }
    if used != args.values.len() {
        bail!(thread, TypeError, "call takes exactly {used} arguments ({} given)", args.values.len());
    }
    Ok(bound)
}

/// What the call returns: its one output, a tuple of several, or with none the function's own result.
pub fn gather(thread: &mut Thread, roles: &[Role], arguments: &[Value], result: Value) -> PyResult {
    let mut outputs = Vec::new();
    for (role, argument) in roles.iter().zip(arguments) {
        match role.direction {
            BOTH => outputs.push(argument.clone()),
            OUTPUT => outputs.push(ops::call_method(thread, argument, name!(thread, "__ctypes_from_outparam__"), [])?),
            _ => {}
        }
    }
    Ok(if outputs.len() > 1 { Tuple::from_vec(thread, outputs).into() } else { outputs.pop().unwrap_or(result) })
}
