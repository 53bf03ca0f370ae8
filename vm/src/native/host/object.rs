//! Instances of a host's classes, which hold the host's data inline.
#![allow(unsafe_code)]

use crate::prelude::*;
use crate::{Visitor, value::Word};
use std::cell::{Cell, RefCell};

/// Starts or ends the data of an instance.
type Step<T> = Box<dyn Fn(*mut u8) -> T>;

/// What the instances of one host class hold.
pub struct HostKind {
    /// Derives directly from [`HostObject`].
    pub class: Obj<Type>,
    pub size: u32,
    /// The type of the data, unless it is plain bytes.
    pub holds: Option<std::any::TypeId>,
    /// Says whether it succeeded.
    pub initialize: Step<bool>,
    pub destroy: Option<Step<()>>,
}

#[derive(Default)]
struct Kinds(RefCell<hashbrown::HashMap<Word, Box<HostKind>>>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Usable,
    /// The host has a reference to the data.
    Borrowed,
    /// The data has been destroyed, or not yet made.
    Gone,
}

/// The base of the classes that a host program defines.
#[class(name = "host_object", subclassable, manual_trace)]
#[repr(C)]
pub struct HostObject {
    pub kind: &'static HostKind,
    /// The kind's, in reach of an instruction that has the object.
    size: u32,
    pub standing: Cell<Standing>,
}

impl Trace for HostObject {
    const HOLDS_VALUES: bool = false;

    fn trace(&self, _: &mut Visitor) {}

    fn sever(&mut self) {}

    #[inline(always)]
    fn trailing_size(&self) -> usize {
        self.size as usize
    }
}

impl Drop for HostObject {
    fn drop(&mut self) {
        self.invalidate();
    }
}

impl Type {
    /// The host's class that this one is or extends. It decides the size of instances.
    pub(crate) fn host_root(&self) -> Option<Obj<Type>> {
        let mut classes = std::iter::successors(Some(self.to_obj()), |class| class.base());
        classes.find(|class| class.base().is_some_and(|base| Type::is::<HostObject>(&base)))
    }
}

impl HostKind {
    pub fn register(self, thread: &Thread) -> &'static HostKind {
        let mut kinds = thread.state::<Kinds>().0.borrow_mut();
        let kind: *const HostKind = &**kinds.entry(self.class.word()).or_insert(Box::new(self));
        // SAFETY: the box lives as long as the VM.
        unsafe { &*kind }
    }

    /// What the instances of `class` hold, if it is a host's class or derives from one.
    pub fn of(thread: &Thread, class: &Type) -> Option<&'static HostKind> {
        let kinds = thread.state::<Kinds>().0.borrow();
        let kind: *const HostKind = &**kinds.get(&class.word()).or_else(|| kinds.get(&class.host_root()?.word()))?;
        // SAFETY: the box lives as long as the VM.
        Some(unsafe { &*kind })
    }
}

impl HostObject {
    /// An instance of `class`, whose data `initialize` makes, given that it is of this kind.
    pub fn new(
        thread: &Thread,
        class: &Type,
        initialize: impl FnOnce(&'static HostKind, *mut u8) -> PyResult<()>,
    ) -> PyResult<Obj<HostObject>> {
        let Some(kind) = HostKind::of(thread, class) else { bail!(thread, TypeError, "'{class}' is no host class") };
        let payload = HostObject { kind, size: kind.size, standing: Cell::new(Standing::Gone) };
        // SAFETY: nothing reads the data of an object that is gone.
        let object = unsafe { thread.make_with_items(class, payload, kind.size as usize) };
        initialize(kind, object.data())?;
        object.standing.set(Standing::Usable);
        Ok(object)
    }

    /// An instance with the data that its class starts with.
    pub fn initial(thread: &Thread, class: &Type) -> PyResult<Obj<HostObject>> {
        HostObject::new(thread, class, |kind, data| {
            if (kind.initialize)(data) {
                Ok(())
            } else {
                bail!(thread, SystemError, "the host could not make a {class}")
            }
        })
    }

    /// It is aligned to 8 bytes.
    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(std::ptr::from_ref(self).addr() + size_of::<HostObject>())
    }

    /// Destroys the data, unless it is borrowed or gone.
    pub fn invalidate(&self) {
        if self.standing.get() == Standing::Usable {
            self.standing.set(Standing::Gone);
            self.kind.destroy.as_ref().inspect(|destroy| destroy(self.data()));
        }
    }

    /// `value`, if it is an instance of this kind whose data can be used now.
    #[inline(always)]
    pub fn usable<'a>(value: &'a Value, kind: &HostKind) -> Option<&'a HostObject> {
        let object: &HostObject = value.downcast::<HostObject>()?;
        (std::ptr::eq(object.kind, kind) && object.standing.get() == Standing::Usable).then_some(object)
    }

    /// Raises the reason why [`usable`](Self::usable) has refused.
    #[cold]
    pub fn refuse(thread: &Thread, value: &Value, kind: &HostKind) -> Raised {
        let (class, wanted): (_, &Type) = (value.class(), &kind.class);
        let object = value.downcast::<HostObject>().filter(|object| std::ptr::eq(object.kind, kind));
        match object.map(|object| object.standing.get()) {
            None => raise!(thread, TypeError, "expected {wanted}, not {class}"),
            Some(Standing::Gone) => raise!(thread, ReferenceError, "this {class} no longer exists"),
            Some(_) => raise!(thread, RuntimeError, "the host is using this {class}"),
        }
    }
}

#[methods]
impl HostObject {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> PyResult<Obj<HostObject>> {
        if class.inherits(thread, Special::Init, Object::class()) {
            bail!(thread, TypeError, "cannot create '{class}' instances");
        }
        HostObject::initial(thread, class)
    }
}
