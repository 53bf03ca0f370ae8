//! Classes: the type object, and how attributes are found in it and kept in its instances.

mod change;
mod create;
pub(crate) mod instance;
mod layout;
mod lookup;
mod methods;
mod mro;
mod native;
pub(crate) mod shortcuts;
mod special;

pub use instance::Attributes;
pub use layout::{Layout, TypeFlags};
pub(crate) use lookup::{LookupCache, Resolution};
pub(crate) use native::NativeStates;
pub use native::{NativeClass, describe};
pub use special::Special;

use crate::heap::{self, WeakRef};
use crate::types::{Dict, Str, Tuple};
use crate::value::{Header, Payload, Static};
use crate::{Class, Field, Obj, Thread, Trace, Value, class};
use special::Specials;
use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicU32;
use std::{fmt, ptr};

/// The class of classes. Called with one object it gives that object's class, and with a name, a tuple of bases
/// and a namespace it makes a new class.
#[allow(unsafe_code)]
#[class(name = "type", subclassable, weakrefs)]
#[repr(C)]
pub struct Type {
    /// Stands for this class with its attributes as they are now. Zero until it is needed, and after a change.
    #[untraced]
    version: AtomicU32,
    /// How many attributes a new instance has room for.
    capacity: Cell<u8>,
    /// How many more instances get spare room, while the class learns which attributes they have.
    learning: Cell<u8>,
    /// The room for attributes that every instance has, or had before they moved into a dict.
    least_capacity: Cell<u8>,
    #[untraced]
    bin: Cell<heap::Bin>,
    #[untraced]
    shortcuts: shortcuts::Held,
    layout: Cell<Layout>,
    #[untraced]
    pub(crate) release: unsafe fn(*mut Header),
    origin: Origin,
    #[untraced]
    specials: Specials,
}

#[derive(Trace)]
enum Origin {
    Native(#[untraced] &'static NativeClass),
    Heap(Box<HeapType>),
}

#[derive(Trace)]
struct HeapType {
    name: Field<Obj<Str>>,
    qualname: Field<Obj<Str>>,
    /// The base whose layout this class extends.
    base: Field<Obj<Type>>,
    /// The names of instances' inline attributes, which only ever grow.
    keys: RefCell<Vec<Obj<Str>>>,
    state: TypeState,
}

/// The part of a class that belongs to one VM.
#[derive(Trace)]
pub(crate) struct TypeState {
    dict: Obj<Dict>,
    bases: Field<Obj<Tuple>>,
    mro: Field<Obj<Tuple>>,
    subclasses: RefCell<Vec<Obj<WeakRef>>>,
}

#[allow(unsafe_code)]
impl Type {
    /// The static object of a built-in class.
    pub const fn native<T: Trace>(definition: &'static NativeClass, layout: Layout) -> Static<Type> {
        let release = if layout.has_extras() {
            heap::release_with_extras::<T>
        } else if layout.flags.intersects(TypeFlags::WEAKREFS.union(TypeFlags::FINALIZER)) {
            heap::release_watched::<T>
        } else {
            heap::release_simple::<T>
        };
        Static::new(Type::TYPE, Type::with_origin(Origin::Native(definition), layout, release))
    }

    const fn with_origin(origin: Origin, layout: Layout, release: unsafe fn(*mut Header)) -> Type {
        Type {
            version: AtomicU32::new(0),
            capacity: Cell::new(0),
            learning: Cell::new(0),
            least_capacity: Cell::new(u8::MAX),
            bin: Cell::new(heap::Bin::NONE),
            shortcuts: shortcuts::Held::new(),
            layout: Cell::new(layout),
            release,
            origin,
            specials: Specials::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn object(&self) -> *const Static<Type> {
        // SAFETY: a `Type` is only ever made inside an object.
        ptr::from_ref(unsafe { Header::of(self) }).cast()
    }

    /// The class as a value, uncounted.
    #[inline(always)]
    pub(crate) fn word(&self) -> crate::value::Word {
        // SAFETY: a `Type` is only ever made inside an object.
        crate::value::Word::from_header(unsafe { Header::of(self) })
    }

    #[inline]
    pub fn to_obj(&self) -> Obj<Type> {
        // SAFETY: a `Type` is only ever made inside an object.
        unsafe { Obj::from_payload(self) }
    }

    #[inline]
    pub fn to_value(&self) -> Value {
        self.to_obj().into()
    }

    #[inline(always)]
    pub fn metaclass(&self) -> &Type {
        // SAFETY: a `Type` is only ever made inside an object.
        unsafe { Header::of(self) }.class()
    }

    /// Whether this is the very class `T`.
    #[inline(always)]
    pub fn is<T: Class>(&self) -> bool {
        ptr::eq(self, T::class())
    }

    #[inline(always)]
    pub fn layout(&self) -> Layout {
        self.layout.get()
    }

    #[inline(always)]
    pub fn has(&self, flags: TypeFlags) -> bool {
        self.layout().flags.intersects(flags)
    }

    /// Changes flags that say nothing of an instance's memory. Static classes are shared, and stay as they are.
    pub fn set_flags(&self, flags: TypeFlags, on: bool) {
        let behaviour = TypeFlags::SEQUENCE | TypeFlags::MAPPING | TypeFlags::FINALIZER | TypeFlags::ABSTRACT;
        if self.heap().is_some() {
            let mut layout = self.layout();
            layout.flags.set(flags & (behaviour | TypeFlags::SUBCLASSABLE | TypeFlags::IMMUTABLE), on);
            self.layout.set(layout);
        }
    }

    pub fn is_immutable(&self) -> bool {
        !self.has(TypeFlags::HEAP) || self.has(TypeFlags::IMMUTABLE)
    }

    #[inline(always)]
    pub fn has_payload<T: Payload>(&self) -> bool {
        ptr::eq(self.layout().payload, T::INFO)
    }

    #[inline(always)]
    pub(crate) fn is_native(&self) -> bool {
        self.heap().is_none()
    }

    #[inline(always)]
    fn heap(&self) -> Option<&HeapType> {
        match &self.origin {
            Origin::Heap(heap) => Some(heap),
            Origin::Native(_) => None,
        }
    }

    fn state(&self, thread: &Thread) -> &TypeState {
        match &self.origin {
            Origin::Heap(heap) => &heap.state,
            Origin::Native(definition) => definition.state(thread, self),
        }
    }

    /// `__base__`
    pub fn base(&self) -> Option<Obj<Type>> {
        match &self.origin {
            Origin::Heap(heap) => Some(heap.base.get()),
            Origin::Native(definition) => definition.base.map(Static::to_obj),
        }
    }

    /// The built-in class that this one is or extends.
    pub fn native_base(&self) -> Obj<Type> {
        let mut class = self.to_obj();
        while class.has(TypeFlags::HEAP)
            && let Some(base) = class.base()
        {
            class = base;
        }
        class
    }

    pub fn bases(&self, thread: &Thread) -> Obj<Tuple> {
        self.state(thread).bases.get()
    }

    pub fn mro(&self, thread: &Thread) -> Obj<Tuple> {
        self.state(thread).mro.get()
    }

    /// The direct subclasses that are alive.
    pub fn subclasses(&self, thread: &Thread) -> Vec<Obj<Type>> {
        self.state(thread).subclasses.borrow().iter().filter_map(|weak| weak.upgrade()?.into_obj().ok()).collect()
    }

    /// Whether `other` is in this class's MRO.
    #[inline(always)]
    pub fn is_subtype(&self, other: &Type) -> bool {
        ptr::eq(self, other)
            || match &self.origin {
                Origin::Heap(heap) => {
                    // SAFETY: nothing changes during the search.
                    unsafe { heap.state.mro.peek() }.iter().any(|class| class.id() == other.object().addr() as u64)
                }
                Origin::Native(definition) => definition.ancestors().any(|class| ptr::eq(class, other)),
            }
    }

    /// `__name__`
    pub fn name(&self, thread: &Thread) -> Obj<Str> {
        match &self.origin {
            Origin::Heap(heap) => heap.name.get(),
            Origin::Native(definition) => thread.intern(definition.module_and_name().1),
        }
    }

    /// The name as error messages show it, if that is ASCII. It must not be used once Python has run.
    pub(crate) fn ascii_label(&self) -> Option<&str> {
        match &self.origin {
            // SAFETY: only Python code renames a class.
            Origin::Heap(heap) => unsafe { heap.name.peek() }.as_ascii(),
            Origin::Native(definition) => Some(definition.name).filter(|name| name.is_ascii()),
        }
    }

    /// `__qualname__`
    pub fn qualname(&self, thread: &Thread) -> Obj<Str> {
        self.heap().map_or_else(|| self.name(thread), |heap| heap.qualname.get())
    }

    /// `__module__`
    pub fn module(&self, thread: &Thread) -> Option<Value> {
        match &self.origin {
            Origin::Heap(_) => self.own_attribute(thread, crate::name!(thread, "__module__")),
            Origin::Native(definition) => Some(thread.intern(definition.module_and_name().0).into()),
        }
    }

    /// The qualified name after the module's, unless that is `builtins` or is not a string.
    fn name_in_module(&self, thread: &Thread) -> Option<String> {
        let module = self.module(thread)?.into_obj::<Str>().ok().filter(|module| **module != *"builtins")?;
        Some(format!("{module}.{}", self.qualname(thread)))
    }

    /// The qualified name, after the module's unless that is `builtins`.
    pub fn full_name(&self, thread: &Thread) -> String {
        self.name_in_module(thread).unwrap_or_else(|| self.qualname(thread).to_string())
    }
}

/// The name as error messages show it.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.origin {
            Origin::Heap(heap) => heap.name.get().fmt(formatter),
            Origin::Native(definition) => definition.name.fmt(formatter),
        }
    }
}

impl PartialEq for Type {
    #[inline(always)]
    fn eq(&self, other: &Type) -> bool {
        ptr::eq(self, other)
    }
}
