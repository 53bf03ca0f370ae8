//! Typed instructions. Each is a guard, spelled with `?`, and then an action.

pub mod arithmetic;
pub mod attributes;
pub mod builtins;
pub mod calls;
pub mod conditions;
pub mod containers;
pub mod control;
pub mod iteration;
pub mod natives;
pub mod slices;
pub mod variables;

use super::context::Cx;
use super::flow::Flow;
use super::frame::Then;
use crate::value::Word;
use crate::{Field, Type, Value};

/// The guard for a plain condition.
#[inline(always)]
fn require(condition: bool) -> Option<()> {
    if !condition {
        std::hint::cold_path();
        return None;
    }
    Some(())
}

/// The guard that `class` is as it was when the site was specialized.
#[inline(always)]
fn unchanged(cx: Cx, class: &Type) -> Option<()> {
    require(class.version() == cx.slot().version.get())
}

/// The value in the site's cache. The guard that vouches for it must have passed.
#[allow(unsafe_code)]
#[inline(always)]
fn cached<'a>(cx: Cx) -> &'a Value {
    // SAFETY: the specializer put a word there, which is alive for as long as the guard holds.
    unsafe { Value::view(&*cx.slot().cache.as_ptr().cast::<Word>()) }
}

/// The value in a field, which must be copied before anything is written.
#[allow(unsafe_code)]
#[inline(always)]
fn contents(field: &Field<Option<Value>>) -> Option<&Value> {
    // SAFETY: as above.
    unsafe { field.peek() }.as_ref()
}
