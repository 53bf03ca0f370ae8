//! `isinstance` and `issubclass`.

use crate::prelude::*;

type Test = fn(&mut Thread, &Value, &Value) -> PyResult<bool>;

fn any_of(thread: &mut Thread, choices: &Tuple, subject: &Value, test: Test) -> PyResult<bool> {
    thread.check_stack()?;
    for choice in choices.iter() {
        if test(thread, subject, choice)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A class whose metaclass is known to leave `isinstance` alone.
#[inline(always)]
fn as_plain_class(class: &Value) -> Option<&Obj<Type>> {
    class.exact().or_else(|| {
        std::hint::cold_path();
        class.downcast().filter(|_| class.class().is_known_to_inherit(Special::InstanceCheck, Type::class()))
    })
}

/// Whether this is a [plain class](as_plain_class), or a tuple of such.
pub(crate) fn are_plain_classes(class: &Value) -> bool {
    class
        .exact::<Tuple>()
        .map_or(std::slice::from_ref(class), |choices| choices.items())
        .iter()
        .all(|choice| as_plain_class(choice).is_some())
}

/// `isinstance`, for [plain classes](are_plain_classes) and an instance of `own`. Makes no call. `is_honest` says
/// whether that poses as no other.
#[inline(always)]
pub(crate) fn plainly_is_instance(own: &Type, class: &Value, is_honest: impl Fn() -> bool) -> Option<bool> {
    if let Some(class) = as_plain_class(class) {
        return if own.is_subtype(class) { Some(true) } else { is_honest().then_some(false) };
    }
    for choice in class.exact::<Tuple>().filter(|_| is_honest())?.items() {
        if own.is_subtype(as_plain_class(choice)?) {
            return Some(true);
        }
    }
    Some(false)
}

pub fn is_instance(thread: &mut Thread, value: &Value, class: &Value) -> PyResult<bool> {
    if let Some(answer) = plainly_is_instance(value.class(), class, || !may_disguise_class(thread, value.class())) {
        return Ok(answer);
    }
    if let Some(plain) = class.downcast::<Type>() {
        if *value.class() == **plain {
            return Ok(true);
        }
        if class.class().inherits(thread, Special::InstanceCheck, Type::class()) {
            return really_is_instance(thread, value, class);
        }
    } else if let Some(choices) = class.downcast::<Tuple>() {
        return any_of(thread, choices, value, is_instance);
    }
    match ops::call_special(thread, Special::InstanceCheck, class, [value])? {
        Some(answer) => ops::is_true(thread, &answer),
        None => really_is_instance(thread, value, class),
    }
}

/// `type.__instancecheck__`
pub fn really_is_instance(thread: &mut Thread, value: &Value, class: &Value) -> PyResult<bool> {
    let plain = class.downcast::<Type>();
    match plain {
        Some(class) if value.class().is_subtype(class) => return Ok(true),
        Some(_) if !may_disguise_class(thread, value.class()) => return Ok(false),
        Some(_) => {}
        None => require_class(thread, class, "isinstance() arg 2 must be a type, a tuple of types, or a union")?,
    }
    match (ops::lookup_attr(thread, value, name!(thread, "__class__"))?, plain) {
        (Some(claimed), Some(class)) => Ok(claimed.downcast::<Type>().is_some_and(|claimed| claimed.is_subtype(class))),
        (Some(claimed), None) => derives_by_bases(thread, &claimed, class),
        (None, _) => Ok(false),
    }
}

/// Whether an instance's `__class__` might be something other than its class.
#[inline]
pub fn may_disguise_class(thread: &Thread, class: &Type) -> bool {
    ![Object::class(), Type::class(), Module::class()]
        .iter()
        .any(|plain| class.inherits(thread, Special::GetAttribute, plain))
        || class.has_special(thread, Special::Class)
}

pub fn is_subclass(thread: &mut Thread, derived: &Value, class: &Value) -> PyResult<bool> {
    if class.exact::<Type>().is_some() {
        return really_is_subclass(thread, derived, class);
    }
    if let Some(choices) = class.downcast::<Tuple>() {
        return any_of(thread, choices, derived, is_subclass);
    }
    match ops::call_special(thread, Special::SubclassCheck, class, [derived])? {
        Some(answer) => ops::is_true(thread, &answer),
        None => really_is_subclass(thread, derived, class),
    }
}

/// `type.__subclasscheck__`
pub fn really_is_subclass(thread: &mut Thread, derived: &Value, class: &Value) -> PyResult<bool> {
    if let (Some(derived), Some(class)) = (derived.downcast::<Type>(), class.downcast::<Type>()) {
        return Ok(derived.is_subtype(class));
    }
    require_class(thread, derived, "issubclass() arg 1 must be a class")?;
    require_class(thread, class, "issubclass() arg 2 must be a class, a tuple of classes, or a union")?;
    derives_by_bases(thread, derived, class)
}

/// Anything with a tuple of `__bases__` can stand in for a class.
fn bases_of(thread: &mut Thread, class: &Value) -> PyResult<Option<Obj<Tuple>>> {
    Ok(ops::lookup_attr(thread, class, name!(thread, "__bases__"))?.and_then(|bases| bases.into_obj().ok()))
}

fn require_class(thread: &mut Thread, class: &Value, message: &str) -> PyResult<()> {
    bases_of(thread, class)?.map(drop).ok_or_else(|| raise!(thread, TypeError, "{message}"))
}

fn derives_by_bases(thread: &mut Thread, derived: &Value, class: &Value) -> PyResult<bool> {
    if derived.is(class) {
        return Ok(true);
    }
    let Some(bases) = bases_of(thread, derived)? else { return Ok(false) };
    any_of(thread, &bases, class, |thread, class, base| derives_by_bases(thread, base, class))
}
