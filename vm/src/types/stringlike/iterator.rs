//! Iterators that walk a sequence by position.

/// Declares the iterator class `$iterator`, whose `over` takes an `Obj<$sequence>`. `$len` is the sequence's length,
/// and `$item` its item at a position, if it has one.
#[macro_export]
macro_rules! indexed_iterator {
    ($name:literal, $iterator:ident, $sequence:ty, |$thread:ident, $this:ident, $position:ident| $len:expr, $item:expr) => {
        #[$crate::class(name = $name)]
        pub struct $iterator {
            /// `None` once it is used up.
            pub(crate) sequence: Field<Option<Obj<$sequence>>>,
            pub(crate) position: ::std::cell::Cell<usize>,
        }

        impl $iterator {
            #[inline]
            pub fn over(thread: &Thread, sequence: &Obj<$sequence>) -> Value {
                thread.make($iterator { sequence: Field::new(Some(sequence.clone())), position: 0.into() }).into()
            }

            #[allow(unused_variables)]
            fn total(&self, $thread: &Thread) -> usize {
                self.sequence.get().map_or(0, |$this| $len)
            }

            /// The next item.
            #[inline(always)]
            pub fn advance(&self, $thread: &Thread) -> PyResult<Option<Value>> {
                let (Some($this), $position) = (self.sequence.get(), self.position.get()) else { return Ok(None) };
                let item = $item;
                match item {
                    Some(_) => self.position.set($position + 1),
                    None => self.sequence.set(None),
                }
                Ok(item)
            }
        }

        #[$crate::methods]
        impl $iterator {
            #[next]
            fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
                self.advance(thread)
            }

            fn __length_hint__(&self, thread: &mut Thread) -> usize {
                self.total(thread).saturating_sub(self.position.get())
            }

            fn __reduce__(&self, thread: &mut Thread) -> PyResult {
                let iter = $crate::types::iterators::builtin(thread, "iter")?;
                Ok(match self.sequence.get() {
                    Some(sequence) => thread.value((iter, (sequence,), self.position.get())),
                    None if <$sequence as Class>::class().is::<Str>() => thread.value((iter, ("",))),
                    None => thread.value((iter, (Tuple::empty(),))),
                })
            }

            fn __setstate__(&self, thread: &mut Thread, position: isize) {
                self.position.set(self.total(thread).min(position.max(0) as usize));
            }
        }
    };
}
