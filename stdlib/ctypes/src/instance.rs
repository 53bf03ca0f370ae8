//! An instance of a ctypes class: its memory, and the objects that the memory points into.

use crate::calls::prototype::Prototype;
use crate::place::Place;
use crate::shape::{Kind, Shape};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::MemoryView;
use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::fmt::Write;

/// Zeroed memory of its own.
struct Block(Place, Layout);

impl Block {
    fn new(thread: &Thread, size: usize, alignment: usize) -> PyResult<Block> {
        thread.check_size(size, 1)?;
        let layout = Layout::from_size_align(size.max(1), alignment.max(16).next_power_of_two()).ok();
        // SAFETY: the size is above zero.
        let block = layout.map(|layout| (Place::of(unsafe { alloc::alloc_zeroed(layout) }), layout));
        let block = block.filter(|(start, _)| !start.is_null()).map(|(start, layout)| Block(start, layout));
        block.ok_or_else(|| thread.raise_with::<exc::MemoryError>(&[]))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.0.pointer(), self.1) }
    }
}

/// The base of every ctypes class.
#[class(name = "_ctypes._CData", subclassable)]
#[derive(Default)]
pub struct CData {
    start: Cell<Place>,
    size: Cell<usize>,
    /// The memory of a small instance. Objects never move.
    inline: Cell<[u64; 2]>,
    /// The last is in use. Those that `resize` has left behind stay, since views of them may.
    #[untraced]
    blocks: RefCell<Vec<Block>>,
    is_owner: bool,
    /// The instance that this is a part of, and which part.
    whole: Option<Obj<CData>>,
    index: usize,
    /// Of an instance that is no part: the one object that it keeps alive, or a dict of them by their parts' paths.
    kept: Field<Value>,
    /// The other object whose memory this is, which cannot be resized meanwhile.
    lender: Option<Buffer>,
    exports: Cell<usize>,
    /// Of a function: what it has been told of itself, over what its class says.
    pub prototype: Field<Option<Obj<Prototype>>>,
}

impl CData {
    /// A zeroed instance.
    pub fn new(thread: &Thread, class: &Type, shape: &Shape) -> PyResult<Obj<CData>> {
        shape.is_final.set(true);
        let this = thread.make_as(class, CData { size: shape.size.into(), is_owner: true, ..CData::default() });
        if shape.size <= size_of_val(&this.inline) && shape.alignment <= align_of::<u64>() {
            this.start.set(Place::of(this.inline.as_ptr()));
        } else {
            this.move_to(Block::new(thread, shape.size, shape.alignment)?);
        }
        Ok(this)
    }

    pub fn copy_of(thread: &Thread, class: &Type, shape: &Shape, source: Place) -> PyResult<Obj<CData>> {
        CData::new(thread, class, shape).inspect(|this| this.start().copy_from(source, shape.size))
    }

    fn view(shape: &Shape, start: Place) -> CData {
        shape.is_final.set(true);
        CData { start: start.into(), size: shape.size.into(), ..CData::default() }
    }

    /// An instance in memory that is not its own.
    pub fn at(thread: &Thread, class: &Type, shape: &Shape, start: Place, lender: Option<Buffer>) -> Obj<CData> {
        thread.make_as(class, CData { lender, ..CData::view(shape, start) })
    }

    #[inline]
    pub fn part(thread: &Thread, class: &Type, shape: &Shape, start: Place, whole: &Obj<CData>, index: usize) -> Value {
        thread.make_as(class, CData { whole: Some(whole.clone()), index, ..CData::view(shape, start) }).into()
    }

    fn move_to(&self, block: Block) {
        self.start.set(block.0);
        self.blocks.borrow_mut().push(block);
    }

    #[inline]
    pub fn start(&self) -> Place {
        self.start.get()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size.get()
    }

    /// Where `len` bytes at `offset` are. A descriptor or a `__class__` of another type may ask for too many.
    #[inline]
    pub fn range(&self, thread: &Thread, offset: usize, len: usize) -> PyResult<Place> {
        if offset.checked_add(len).is_none_or(|end| end > self.size()) {
            bail!(thread, TypeError, "the instance is too small for this type");
        }
        Ok(self.start().step(1, offset))
    }

    /// Where the address that a pointer holds is.
    #[inline]
    pub fn pointer_place(&self, thread: &Thread) -> PyResult<Place> {
        self.range(thread, 0, size_of::<Place>())
    }

    #[inline]
    pub fn target(&self, thread: &Thread) -> PyResult<Place> {
        self.pointer_place(thread).map(Place::read)
    }

    pub fn resize(&self, thread: &Thread, shape: &Shape, size: usize) -> PyResult<()> {
        if !self.is_owner {
            bail!(thread, ValueError, "Memory cannot be resized because this object doesn't own it");
        }
        let capacity = self.blocks.borrow().last().map_or(size_of_val(&self.inline), |block| block.1.size());
        if size > capacity {
            let block = Block::new(thread, size.max(capacity + capacity / 2), shape.alignment)?;
            block.0.copy_from(self.start(), self.size());
            self.move_to(block);
        }
        self.size.set(size);
        Ok(())
    }

    /// The outermost instance that `this` is a part of.
    fn root(mut this: &Obj<CData>) -> &Obj<CData> {
        while let Some(whole) = &this.whole {
            this = whole;
        }
        this
    }

    /// What a copy of this instance's memory must keep alive.
    pub fn kept(thread: &Thread, this: &Obj<CData>) -> Value {
        let root = CData::root(this);
        if root.kept.get().is_none() && Shape::of_instance(root).is_some_and(|shape| shape.parts > 0) {
            root.kept.set(Dict::new(thread).into());
        }
        root.kept.get()
    }

    /// Keeps `object` alive in place of whatever part `index` kept before.
    #[inline]
    pub fn keep(thread: &mut Thread, this: &Obj<CData>, index: usize, object: Value) {
        if !object.is_none() {
            CData::keep_object(thread, this, index, object);
        }
    }

    fn keep_object(thread: &mut Thread, this: &Obj<CData>, index: usize, object: Value) {
        let (kept, root) = (CData::kept(thread, this), CData::root(this));
        let has_parts = Shape::of_instance(root).is_some_and(|shape| shape.parts > 0);
        let Some(table) = kept.exact::<Dict>().filter(|_| has_parts) else { return root.kept.set(object) };
        let (mut path, mut part) = (format!("{:x}", index as u32), this);
        while let Some(whole) = &part.whole {
            _ = write!(path, ":{:x}", part.index as u32);
            part = whole;
        }
        table.set_name(thread, &thread.str(&path), object);
    }

    /// Makes `self`, which is a cast of `source`, keep that alive with all that it keeps.
    pub fn keep_source(&self, thread: &mut Thread, source: &Value) -> PyResult<()> {
        let shared = source.downcast::<CData>().map(|source| CData::kept(thread, source));
        let is_table = |kept: &Value| kept.exact::<Dict>().is_some();
        let table = match (shared, source.downcast::<CData>().map(CData::root).and_then(Shape::of_instance)) {
            (Some(kept), Some(shape)) if shape.parts > 0 && is_table(&kept) => kept,
            (None, _) if source.downcast::<Bytes>().is_none() => return Ok(()),
            _ => Dict::new(thread).into(),
        };
        self.kept.set(table.clone());
        ops::set_item(thread, &table, &thread.value(source.id()), source)
    }
}

impl Shape {
    #[inline]
    pub fn of_instance(instance: &Obj<CData>) -> Option<Obj<Shape>> {
        Shape::of(&instance.as_value().class().to_value())
    }
}

/// An instance, with its class's shape.
pub struct Shaped<'a> {
    pub data: &'a Obj<CData>,
    pub shape: Obj<Shape>,
}

impl<'a> Shaped<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Option<Shaped<'a>> {
        let data = value.downcast()?;
        Some(Shaped { data, shape: Shape::of_instance(data)? })
    }

    pub fn class(&self) -> &'a Type {
        self.data.as_value().class()
    }

    /// Refuses an instance that has been handed to a method of another kind of class.
    #[cold]
    pub fn is_not(&self, thread: &Thread, kind: &str) -> Raised {
        raise!(thread, TypeError, "expected {kind}, not '{}'", self.class())
    }
}

impl<'a> FromValue<'a> for Shaped<'a> {
    #[inline]
    fn from_value(thread: &mut Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self> {
        Shaped::of(value).ok_or_else(|| parameter.mismatch(thread, &"a ctypes instance", value))
    }
}

#[methods]
impl CData {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<CData>> {
        let shape = Shape::of_class(thread, class)?;
        let this = CData::new(thread, class, &shape)?;
        match &shape.kind {
            Kind::IncompletePointer => bail!(thread, TypeError, "Cannot create instance: has no _type_"),
            Kind::Function(prototype) => crate::classes::function::aim(thread, &this, prototype, args.positional())?,
            _ => {}
        }
        Ok(this)
    }

    /// The instance that this one is a part of.
    #[getter]
    fn _b_base_(&self) -> Option<Obj<CData>> {
        self.whole.clone()
    }

    /// Whether the memory is this instance's own.
    #[getter]
    fn _b_needsfree_(&self) -> i32 {
        self.is_owner.into()
    }

    /// What the memory points into, for debugging.
    #[getter]
    fn _objects(&self) -> Value {
        self.kept.get()
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        bail!(thread, TypeError, "unhashable type")
    }

    fn __ctypes_from_outparam__(this: &Value) -> Value {
        this.clone()
    }

    fn __buffer__(this: Shaped, thread: &mut Thread, _flags: i32) -> PyResult<Obj<MemoryView>> {
        let Shaped { data, shape } = this;
        let memory = std::ptr::slice_from_raw_parts_mut(data.start().pointer(), data.size());
        // SAFETY: an instance frees none of its memory while it lives.
        let memory = unsafe { Buffer::export(data.to_value(), &data.exports, memory, true) };
        let mut item = shape.clone();
        while let Kind::Array { item: class, .. } = &item.kind {
            item = Shape::of_class(thread, class)?;
        }
        let view = if item.size > 0 && data.size() == shape.size {
            MemoryView::shaped(memory, shape.format.clone(), item.size, &shape.dimensions)
        } else {
            MemoryView::over(memory, "B", 1)
        };
        Ok(thread.make(view))
    }

    fn __reduce__(this: Shaped, thread: &mut Thread) -> PyResult {
        if this.shape.has_pointers {
            bail!(thread, ValueError, "ctypes objects containing pointers cannot be pickled");
        }
        let restore = thread.import_from("_ctypes", "_unpickle")?;
        let attributes = ops::get_attr(thread, this.data.as_value(), name!(thread, "__dict__"))?;
        Ok(thread.value((restore, (this.class(), (attributes, this.data.start().bytes(thread, this.data.size()))))))
    }

    fn __setstate__(this: &Obj<CData>, thread: &mut Thread, attributes: &Obj<Dict>, memory: Buffer) -> PyResult<()> {
        this.start().copy_from(Place::of(memory.address()), memory.len().min(this.size()));
        let own = ops::get_attr(thread, this.as_value(), name!(thread, "__dict__"))?;
        ops::call_method(thread, &own, name!(thread, "update"), [attributes.as_value()]).map(drop)
    }
}
