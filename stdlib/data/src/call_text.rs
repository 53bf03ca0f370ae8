//! The `repr` of an object that shows as the call which would make it.

use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::sequence::{Sequence, push_repr};

/// `callee(*positional, **keywords)`
pub fn call_text(
    thread: &mut Thread,
    callee: &str,
    positional: &[Value],
    keywords: &[(Value, Value)],
) -> PyResult<TextBuf> {
    let mut shown = positional.show_items(thread, &format!("{callee}("), "")?;
    for (count, (name, value)) in keywords.iter().enumerate() {
        shown.push_str(if count + positional.len() > 0 { ", " } else { "" });
        shown.push_text(ops::str(thread, name)?.text());
        shown.push_str("=");
        push_repr(thread, &mut shown, value)?;
    }
    shown.push_str(")");
    Ok(shown)
}

/// The keyword arguments in `dict`, as they are now.
pub fn keyword_pairs(thread: &Thread, dict: &Dict) -> Vec<(Value, Value)> {
    dict.table.get(thread).iter().map(|(name, value)| (name.clone(), value.clone())).collect()
}
