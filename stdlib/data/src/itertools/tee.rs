//! `tee`. Its iterators share a chain of blocks, each freed once the last of them has passed it.

use pyvm_vm::prelude::*;
use pyvm_vm::types::iterators::advance;
use std::cell::Cell;

const BLOCK_LEN: usize = 64;

#[class(name = "itertools._tee_dataobject")]
pub struct Block {
    source: Value,
    items: Guarded<Vec<Value>>,
    following: Field<Option<Obj<Block>>>,
    is_reading: Cell<bool>,
}

impl Block {
    fn new(thread: &Thread, source: Value) -> Obj<Block> {
        let (items, following, is_reading) = Default::default();
        thread.make(Block { source, items, following, is_reading })
    }
}

/// One of several independent iterators over the same items.
#[class(name = "itertools._tee", weakrefs)]
pub struct Tee {
    block: Field<Obj<Block>>,
    position: Cell<usize>,
}

#[methods]
impl Tee {
    fn __new__(_class: &Type, thread: &mut Thread, iterable: &Value) -> PyResult<Obj<Self>> {
        let source = ops::iter(thread, iterable)?;
        Ok(match source.downcast::<Tee>() {
            Some(tee) => tee.__copy__(thread),
            None => thread.make(Tee { block: Field::new(Block::new(thread, source)), position: Cell::new(0) }),
        })
    }

    /// An independent iterator at the same place.
    fn __copy__(&self, thread: &mut Thread) -> Obj<Self> {
        thread.make(Tee { block: Field::new(self.block.get()), position: self.position.clone() })
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let mut block = self.block.get();
        if self.position.get() == BLOCK_LEN {
            let following = block.following.get().unwrap_or_else(|| Block::new(thread, block.source.clone()));
            block.following.set(Some(following.clone()));
            self.block.set(following.clone());
            self.position.set(0);
            block = following;
        }
        let position = self.position.get();
        if position == block.items.get(thread).len() {
            if block.is_reading.replace(true) {
                bail!(thread, RuntimeError, "cannot re-enter the tee iterator");
            }
            let item = advance(thread, &block.source);
            block.is_reading.set(false);
            let Some(item) = item? else { return Ok(None) };
            block.items.edit(thread).push(item);
        }
        self.position.set(position + 1);
        Ok(block.items.get(thread).get(position).cloned())
    }
}

pub struct Functions;

#[functions("itertools")]
impl Functions {
    /// A tuple of n independent iterators over the same items.
    fn tee(thread: &mut Thread, iterable: &Value, #[default(2)] n: isize) -> PyResult<Obj<Tuple>> {
        let count = usize::try_from(n).map_err(|_| raise!(thread, ValueError, "n must be >= 0"))?;
        if count == 0 {
            return Ok(Tuple::empty());
        }
        thread.check_size(count, 64)?;
        let first = Tee::__new__(Tee::class(), thread, iterable)?;
        let copies = (0..count).map(|_| first.__copy__(thread).into()).collect();
        Ok(Tuple::from_vec(thread, copies))
    }
}
