//! `_collections`.

mod default_dict;
mod deque;
mod deque_iterator;
mod ordered_dict;
mod ordered_views;

use pyvm_vm::prelude::*;
use pyvm_vm::types::tuple::TupleGetter;

pub static MODULE: NativeModule = NativeModule {
    name: "_collections",
    doc: "The native containers of the collections module.",
    functions: &[Functions::functions],
    classes: &[
        default_dict::DefaultDict::TYPE,
        deque::Deque::TYPE,
        deque_iterator::DequeIterator::TYPE,
        deque_iterator::DequeReverseIterator::TYPE,
        ordered_dict::OrderedDict::TYPE,
        TupleGetter::TYPE,
    ],
    ..NativeModule::EMPTY
};

struct Functions;

#[functions("_collections")]
impl Functions {
    /// Add one to the mapping's count of each item.
    fn _count_elements(thread: &mut Thread, mapping: &Value, iterable: &Value) -> PyResult<()> {
        let (zero, one) = (Value::from_i32(0), Value::from_i32(1));
        let (class, get) = (mapping.class(), name!(thread, "get"));
        let is_plain = class.inherits(thread, Special::SetItem, Dict::class())
            && class
                .lookup(thread, get)
                .zip(Dict::class().lookup(thread, get))
                .is_some_and(|(own, plain)| own.is(&plain));
        let Some(dict) = mapping.downcast::<Dict>().filter(|_| is_plain) else {
            return ops::for_each(thread, iterable, |thread, item| {
                let count = ops::call_method(thread, mapping, get, [&item, &zero])?;
                let count = ops::binary(thread, BinaryOp::Add, &count, &one)?;
                ops::set_item(thread, mapping, &item, &count)
            });
        };
        ops::for_each(thread, iterable, |thread, item| {
            let hash = Dict::hash_key(thread, &item)?;
            let Some(position) = dict.find(thread, &item, hash)? else {
                dict.table.edit(thread).push(hash, item, one.clone());
                return Ok(());
            };
            let count = dict.table.get(thread).entries()[position].value.clone();
            if let Some(small) = count.as_small_int() {
                *dict.table.edit(thread).value_mut(position) = thread.value(small + 1);
                return Ok(());
            }
            let count = ops::binary(thread, BinaryOp::Add, &count, &one)?;
            dict.set_hashed(thread, item, hash, count)
        })
    }
}
