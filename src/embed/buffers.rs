//! Text and memory that the host and scripts both reach, without a copy.
#![allow(unsafe_code)]

use super::handles::Pinned;
use super::{Error, Result, Value, Vm};
use pyvm_vm::buffer::{Buffer, Scalar};
use pyvm_vm::prelude::{Obj, Str, Thread, bail, class, name, ops};
use pyvm_vm::types::MemoryView;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;

type Release = Box<dyn FnOnce() + Send>;

/// Owns a host's memory, for the views of it.
#[class(name = "pyvm.HostMemory")]
struct HostMemory {
    exports: Cell<usize>,
    #[untraced]
    release: Cell<Option<Release>>,
    #[untraced]
    vm: ManuallyDrop<Vm>,
}

impl HostMemory {
    fn give_back(&self) {
        self.release.take().and_then(|release| self.vm.while_busy(release));
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        self.give_back();
    }
}

/// Sends a pointer along with what owns its memory.
struct Owned<T>(*mut T);

// SAFETY: it stands for a `Box<T>`.
unsafe impl<T: Send> Send for Owned<T> {}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it came from a box.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

impl Vm {
    fn with_pinned<T>(&self, value: Value, action: impl FnOnce(&mut Pinned) -> T) -> Option<T> {
        let Value::Object(handle) = value else { return None };
        self.with_handles(|handles| handles.slot(handle).map(|slot| action(slot.pinned.get_or_insert_default())))
    }

    /// The UTF-8 of a `str`, followed by a zero byte. It stays in place until the handle is released.
    pub fn text_address(&self, text: Value) -> Result<*const [u8]> {
        self.enter(|thread| {
            let string: Obj<Str> = self.object(thread, text)?.to(thread)?;
            if self.with_pinned(text, |pinned| pinned.text.is_none()) == Some(true) {
                let encoded = pyvm_vm::codecs::encode(thread, &string, "utf-8", "strict")?;
                self.with_pinned(text, |pinned| pinned.text = Some(encoded));
            }
            let address = self.with_pinned(text, |pinned| Some(ptr::from_ref(pinned.text.as_ref()?.as_slice())));
            Ok(address.flatten().unwrap_or(ptr::from_ref(c"".to_bytes())))
        })
    }

    /// A copy of a `str`.
    pub fn to_string(&self, text: Value) -> Result<String> {
        // SAFETY: the handle keeps the text in place.
        self.text_address(text).map(|text| String::from_utf8_lossy(unsafe { &*text }).into_owned())
    }

    /// The memory of a contiguous bytes-like object, and whether it may be written. It stays in place, and so the
    /// object cannot be resized, until the handle is released.
    pub fn memory_address(&self, object: Value) -> Result<(*mut [u8], bool)> {
        let address = self.enter(|thread| {
            let mut memory = Some(self.object(thread, object)?.to::<Buffer>(thread)?);
            Ok(self.with_pinned(object, |pinned| {
                pinned.memory = pinned.memory.take().or_else(|| memory.take());
                let memory = pinned.memory.as_ref()?;
                Some((ptr::slice_from_raw_parts_mut(memory.address(), memory.len()), memory.is_writable()))
            }))
        })?;
        address.flatten().ok_or_else(|| Error::misuse("the handle was released during the call"))
    }

    /// A copy of a bytes-like object.
    pub fn to_bytes(&self, object: Value) -> Result<Vec<u8>> {
        let bytes = self.enter(|thread| Ok(self.object(thread, object)?.to::<Buffer>(thread)?.to_bytes(thread)))?;
        let copy = bytes.as_slice().to_vec();
        self.enter(|_| {
            drop(bytes);
            Ok(copy)
        })
    }

    /// Edits the memory of a writable bytes-like object in place. `edit` cannot use the VM.
    pub fn with_memory<T>(&self, object: Value, edit: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let result = self.enter(|thread| {
            let memory: pyvm_vm::buffer::WritableBuffer = self.object(thread, object)?.to(thread)?;
            Ok(self.while_busy(|| edit(memory.bytes_mut(thread))))
        })?;
        result.ok_or_else(|| Error::new("SystemError", "the closure panicked"))
    }

    /// A writable `memoryview` of what `owner` holds, with items of a `struct` format such as `b'f'`. The owner is
    /// dropped with the last view.
    pub fn share<T: AsMut<[u8]> + Send + 'static>(&self, owner: T, format: u8) -> Result {
        let owner = Owned(Box::into_raw(Box::new(owner)));
        // SAFETY: nothing else uses the owner, which stays in place until it is dropped.
        unsafe { self.share_raw((*owner.0).as_mut(), format, true, Box::new(move || drop(owner))) }
    }

    /// As [`share`](Self::share), for memory that the host goes on using. `release` is called even if this fails.
    ///
    /// # Safety
    /// The memory is valid until `release` is called, and the host does not use it while the VM runs.
    pub unsafe fn share_raw(&self, memory: *mut [u8], format: u8, is_writable: bool, release: Release) -> Result {
        let owner = HostMemory { exports: Cell::new(0), release: Cell::new(Some(release)), vm: self.alias() };
        self.produce(|thread| {
            let size = Scalar::native(format).map(Scalar::size);
            let Some(size) = size.filter(|&size| memory.len().is_multiple_of(size)) else {
                bail!(thread, ValueError, "{} bytes are not items of the format {:?}", memory.len(), format as char);
            };
            let owner = thread.make(owner);
            // SAFETY: as the caller promises.
            let memory = unsafe { Buffer::export(owner.to_value(), &owner.exports, memory, is_writable) };
            Ok(thread.make(MemoryView::over(memory, (format as char).to_string(), size)).into())
        })
    }

    /// Takes shared memory back, so that using its view raises `ValueError`. If a script has made views of its own,
    /// such as slices, this is a `BufferError` and changes nothing.
    pub fn unshare(&self, view: Value) -> Result<()> {
        self.enter(|thread: &mut Thread| {
            let view: Obj<MemoryView> = self.object(thread, view)?.to(thread)?;
            let owner: Obj<HostMemory> = ops::get_attr(thread, view.as_value(), name!(thread, "obj"))?.to(thread)?;
            if owner.exports.get() > 1 {
                bail!(thread, BufferError, "a script still has a view of the memory");
            }
            view.release(thread).map(|()| owner.give_back())
        })
    }
}
