//! `_functools`.

mod cache;
mod key;
mod partial;

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_functools",
    doc: "The native parts of the functools module.",
    functions: &[Functions::functions],
    classes: &[cache::Cache::TYPE, partial::Partial::TYPE, partial::Placeholder::TYPE],
    setup: |thread, module| {
        let placeholder = partial::Placeholder::get(thread);
        module.dict.define(thread, "Placeholder", placeholder);
        Ok(())
    },
};

/// The `__get__` of a callable that binds as a function does.
fn bind(thread: &Thread, callable: Value, instance: Option<Value>) -> Value {
    match instance {
        Some(receiver) => pyvm_vm::types::BoundMethod::bind(thread, callable, receiver),
        None => callable,
    }
}

struct Functions;

#[functions("_functools")]
impl Functions {
    /// Combine the items from left to right with a function of two arguments, starting from initial if it is given.
    fn reduce(
        thread: &mut Thread,
        function: &Value,
        iterable: &Value,
        #[named]
        #[optional]
        initial: Option<Value>,
    ) -> PyResult {
        let Some(mut items) = ops::Items::of(thread, iterable).catch::<exc::TypeError>(thread)? else {
            bail!(thread, TypeError, "reduce() arg 2 must support iteration");
        };
        let mut result = initial;
        while let Some(item) = items.next(thread)? {
            result = Some(match result {
                Some(result) => ops::call(thread, function, [&result, &item])?,
                None => item,
            });
        }
        result.ok_or_else(|| raise!(thread, TypeError, "reduce() of empty iterable with no initial value"))
    }

    /// A key function for sorting, from a function that compares two items and returns a negative, zero or positive.
    fn cmp_to_key(thread: &mut Thread, #[named] mycmp: Value) -> Obj<key::Key> {
        thread.make(key::Key { compare: mycmp, object: None })
    }
}
