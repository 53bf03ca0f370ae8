//! Putting objects on the heap.

use crate::class::{Layout, Type, TypeFlags, instance};
use crate::value::{Header, Obj, Payload, Value, Word};
use crate::{PyResult, Thread, exc};
use std::cell::Cell;
use std::mem::ManuallyDrop;

impl Header {
    /// Starts an object in a fresh block, with one reference. Does not count the reference to `class`.
    ///
    /// # Safety
    /// `block` is freshly allocated.
    #[inline(always)]
    pub(crate) unsafe fn start(block: *mut Header, class: &Type) -> Word {
        // SAFETY: as the caller promises.
        unsafe {
            block.write(Header { count: Cell::new(1), scratch: Cell::new(0), class: Cell::new(class.object()) });
            Word::from_header(&*block)
        }
    }
}

impl Thread {
    /// A new instance of `T`'s own class.
    #[inline(always)]
    pub fn make<T: Payload>(&self, payload: T) -> Obj<T> {
        self.make_as(T::class(), payload)
    }

    /// As [`make`](Self::make), if the heap has a block at hand. Makes no call.
    #[inline(always)]
    pub(crate) fn try_make<T: Payload>(&self, payload: impl FnOnce() -> T) -> Option<Obj<T>> {
        // SAFETY: there are no items.
        unsafe { self.try_make_with_items(T::class(), 0, payload) }
    }

    /// As [`make_with_items`](Self::make_with_items), if the heap has a block at hand. Makes no call.
    ///
    /// # Safety
    /// As for that, and `class` is a built-in one with this payload and no extras.
    #[inline(always)]
    pub(crate) unsafe fn try_make_with_items<T: Payload>(
        &self,
        class: &Type,
        items: usize,
        payload: impl FnOnce() -> T,
    ) -> Option<Obj<T>> {
        let block = self.heap().try_allocate(size_of::<Header>() + size_of::<T>() + items, T::HOLDS_VALUES)?;
        // SAFETY: as the caller promises.
        Some(unsafe { Thread::fill(block, class, payload) })
    }

    /// # Safety
    /// `block` is fresh and has room for the payload, and `class` is a built-in one with this payload and no extras.
    #[inline(always)]
    pub(crate) unsafe fn fill<T: Payload>(block: *mut Header, class: &Type, payload: impl FnOnce() -> T) -> Obj<T> {
        const { assert!(!T::LAYOUT.has_extras()) };
        // SAFETY: as the caller promises.
        unsafe {
            block.add(1).cast::<T>().write(payload());
            Obj::from_value(Value::from_word(Header::start(block, class)))
        }
    }

    /// A new instance of a heap class, if that has learnt its instances' size and the heap has a block at hand.
    ///
    /// # Safety
    /// `class` has no payload. The caller gives the instance a reference to it.
    #[inline(always)]
    pub(crate) unsafe fn try_make_instance(&self, class: &Type) -> Option<Value> {
        let (bin, capacity) = class.settled_size();
        let block = self.heap().try_allocate_in(bin)?;
        // SAFETY: the block is fresh, and has room for the extras.
        unsafe {
            for grain in 1..bin.grains() {
                crate::platform::write_twice(block.add(grain).cast(), 0);
                crate::interpreter::keep_apart();
            }
            instance::set_capacity(block.add(1).cast(), class.layout(), capacity);
            Some(Value::from_word(Header::start(block, class)))
        }
    }

    /// A new instance of `class`, which must have the payload `T`, as the class passed to `__new__` does.
    #[inline(always)]
    pub fn make_as<T: Payload>(&self, class: &Type, payload: T) -> Obj<T> {
        // SAFETY: payloads that have trailing items can only be built by their own modules, which do not come here.
        unsafe { self.make_with_items(class, payload, 0) }
    }

    /// As [`make_as`](Self::make_as), with `items` uninitialized bytes after the payload.
    ///
    /// # Safety
    /// `items` is the payload's `trailing_size`, or more if the class has no slots or dict. The caller
    /// initializes them before the object is dropped or Python runs.
    #[inline(always)]
    pub(crate) unsafe fn make_with_items<T: Payload>(&self, class: &Type, payload: T, items: usize) -> Obj<T> {
        // With no drop to run on a panic, the payload stays in registers instead of being copied through the stack.
        let payload = ManuallyDrop::new(payload);
        let size = size_of::<Header>() + size_of::<T>() + items;
        // SAFETY: the block has room for the header and the payload.
        unsafe {
            assert!(class.is::<T>() || class.has_payload::<T>(), "instances of this class hold another payload");
            let has_extras = T::LAYOUT.has_extras() || !class.is::<T>() && class.layout().has_extras();
            let word = if T::LAYOUT.has_extras() && class.is::<T>() {
                self.allocate_with_extras(class, T::LAYOUT, 0, size)
            } else if has_extras {
                self.allocate_instance(class, size)
            } else {
                Header::start(self.heap().allocate(size, T::HOLDS_VALUES), class)
            };
            word.address().add(1).cast::<T>().write(ManuallyDrop::into_inner(payload));
            Obj::from_value(Value::from_word(word))
        }
    }

    /// An object with empty slots and attributes, and `size` bytes for its header and uninitialized payload.
    #[inline]
    fn allocate_instance(&self, class: &Type, size: usize) -> Word {
        self.allocate_with_extras(class, class.layout(), class.next_capacity(), size)
    }

    #[inline(always)]
    fn allocate_with_extras(&self, class: &Type, layout: Layout, capacity: usize, size: usize) -> Word {
        let size = size.next_multiple_of(size_of::<Word>());
        let extras = instance::extras_size(layout, capacity);
        let block = self.heap().allocate(size + extras, layout.is_traced());
        // SAFETY: the block is fresh, and has room for the extras after the payload.
        unsafe {
            instance::initialize_extras(block.byte_add(size).cast(), layout, capacity);
            if layout.flags.contains(TypeFlags::HEAP) {
                (*class.object()).header.retain();
            }
            Header::start(block, class)
        }
    }

    /// Raises `MemoryError` unless `count` items of `item_size` bytes can be allocated.
    /// Call it before allocating any size that the program chose.
    #[inline]
    pub fn check_size(&self, count: usize, item_size: usize) -> PyResult<()> {
        match count.checked_mul(item_size) {
            Some(bytes) if bytes < super::reserve::SMALLEST_CHECKED => Ok(()),
            bytes => self.check_large_size(bytes),
        }
    }

    /// For a loop that adds new objects to `list`: when that is full, makes sure of room for as many again.
    #[inline(always)]
    pub fn check_growth(&self, list: &Vec<Value>) -> PyResult<()> {
        /// A small object, and its place in a list that doubles.
        const ITEM: usize = 80;
        if list.len() == list.capacity() { self.check_size(list.len(), ITEM) } else { Ok(()) }
    }

    /// A copy of `items`, if there is room for it.
    #[inline]
    pub fn copy_items(&self, items: &[Value]) -> PyResult<Vec<Value>> {
        self.check_size(items.len(), size_of::<Value>()).map(|()| Value::copy_all(items))
    }

    #[cold]
    fn check_large_size(&self, bytes: Option<usize>) -> PyResult<()> {
        match bytes.filter(|&bytes| super::reserve::can_allocate(bytes)) {
            Some(bytes) => self.check_budget(bytes),
            None => Err(self.raise_with::<exc::MemoryError>(&[])),
        }
    }
}
