//! The classes that a host gives its scripts, whose instances hold the host's data inline.
#![allow(unsafe_code)]

use super::error::misuse;
use super::functions::Owner;
use super::{Error, Number, Object, Result, Value, Vm};
use pyvm_vm::native::host::{HostField, HostKind, HostObject, Standing};
use pyvm_vm::prelude::{Args, Class, Dict, Obj, PyResult, Thread, Tuple, Type, bail};
use std::any::TypeId;
use std::marker::PhantomData;

/// A number type that a field can have.
///
/// # Safety
/// It is stored as `NUMBER` says, and every such number is a valid `Self`.
pub unsafe trait FieldType {
    const NUMBER: Number;
}

macro_rules! field_types {
    ($($rust:ty => $number:ident),+) => {$(
        // SAFETY: that is the type's own name.
        unsafe impl FieldType for $rust {
            const NUMBER: Number = Number::$number;
        }
    )+};
}

field_types!(f32 => F32, f64 => F64, i32 => I32, u32 => U32, i64 => I64, u8 => U8, bool => Bool);

/// A number in a `T`. [`field!`](crate::field) makes one.
pub struct Field<T> {
    number: Number,
    offset: usize,
    is_writable: bool,
    of: PhantomData<T>,
}

/// The [`Field`](crate::embed::Field) of a struct: `field!(Vec3, x)`.
#[macro_export]
macro_rules! field {
    ($owner:ty, $name:tt) => {{
        let (offset, reach): (_, fn(&$owner) -> &_) = (::std::mem::offset_of!($owner, $name), |owner| &owner.$name);
        // SAFETY: both come from the same field.
        unsafe { $crate::embed::Field::at(offset, reach) }
    }};
}

impl<T> Field<T> {
    /// # Safety
    /// Every `T` has an `N` at `offset`.
    pub unsafe fn at<N: FieldType>(offset: usize, _reach: fn(&T) -> &N) -> Field<T> {
        Field { number: N::NUMBER, offset, is_writable: true, of: PhantomData }
    }

    pub fn read_only(self) -> Field<T> {
        Field { is_writable: false, ..self }
    }
}

/// Ends a borrow of an object's data, also if the borrower panics.
struct Borrow(Obj<HostObject>);

impl Drop for Borrow {
    fn drop(&mut self) {
        self.0.standing.set(Standing::Usable);
    }
}

type Destructor = Box<dyn Fn(*mut u8) + Send>;

fn check_holds<T: 'static>(thread: &Thread, kind: &HostKind) -> PyResult<()> {
    if kind.holds != Some(TypeId::of::<T>()) {
        bail!(thread, TypeError, "a {} does not hold a {}", *kind.class, std::any::type_name::<T>());
    }
    Ok(())
}

impl Vm {
    fn kind(&self, thread: &Thread, class: Value) -> PyResult<&'static HostKind> {
        let class = self.object(thread, class)?;
        let kind = class.downcast::<Type>().and_then(|class| HostKind::of(thread, class));
        kind.ok_or_else(|| misuse(thread, "expected a class that the host has defined"))
    }

    fn host_object(&self, thread: &Thread, object: Value) -> PyResult<Obj<HostObject>> {
        match self.object(thread, object)?.into_obj() {
            Ok(object) => Ok(object),
            Err(other) => bail!(thread, TypeError, "expected an instance of a host class, not {}", other.class()),
        }
    }

    fn define_class(
        &self,
        module: Value,
        heading: &str,
        size: usize,
        holds: Option<TypeId>,
        initialize: Box<dyn Fn(*mut u8) -> bool>,
        destroy: Option<Destructor>,
    ) -> Result {
        self.produce(|thread| {
            let (owner, namespace) = (Owner::of(self, thread, module)?, Dict::new(thread));
            let Some(size) = u32::try_from(size).ok().filter(|_| owner.class.is_none()) else {
                return Err(misuse(thread, "a class belongs to a module, and holds less than 4 GB"));
            };
            let (name, doc) = heading.split_once('\n').unwrap_or((heading, ""));
            namespace.define(thread, "__module__", owner.module.as_str());
            namespace.define(thread, "__doc__", Some(doc.trim()).filter(|doc| !doc.is_empty()));
            namespace.define(thread, "__slots__", Tuple::new(thread, [thread.value("__weakref__")]));
            let bases = Tuple::new(thread, [HostObject::class().to_value()]);
            let class =
                Type::create(thread, Type::class(), &thread.intern(name), &bases, &namespace, Args::new(&[], None))?;
            owner.set(thread, name, class.to_value())?;
            self.state().stubs.borrow_mut().add_class(&owner, name, doc.trim());
            let vm = self.alias();
            let destroy = destroy.map(|destroy| Box::new(move |data| _ = vm.while_busy(|| destroy(data))) as _);
            HostKind { class: class.clone(), size, holds, initialize, destroy }.register(thread);
            Ok(class.into())
        })
    }

    /// Defines a class whose instances each hold a `T`. `heading` is its name, and any further lines are its
    /// documentation. Scripts can derive from it. They can call it once it has an `__init__`, which finds the default `T`.
    pub fn class<T: Default + Send + 'static>(&self, module: Value, heading: &str) -> Result {
        const { assert!(align_of::<T>() <= 8, "a host object's data is aligned to 8 bytes only") };
        let vm = self.alias();
        // SAFETY: the data has room for a `T`, and holds one when it is destroyed.
        let (initialize, destroy) = unsafe {
            let initialize = move |data: *mut u8| vm.while_busy(|| data.cast::<T>().write(T::default())).is_some();
            (initialize, |data: *mut u8| data.cast::<T>().drop_in_place())
        };
        let destroy = std::mem::needs_drop::<T>().then(|| Box::new(destroy) as _);
        self.define_class(module, heading, size_of::<T>(), Some(TypeId::of::<T>()), Box::new(initialize), destroy)
    }

    /// As [`class`](Self::class), for instances that hold `size` bytes, which start as zeros.
    pub fn raw_class(&self, module: Value, heading: &str, size: usize, destroy: Option<Destructor>) -> Result {
        let initialize = move |data: *mut u8| {
            // SAFETY: the data is that large.
            unsafe { data.write_bytes(0, size) };
            true
        };
        self.define_class(module, heading, size, None, Box::new(initialize), destroy)
    }

    fn define_field(&self, class: Value, name: &str, holds: Option<TypeId>, field: Field<()>) -> Result<()> {
        self.enter(|thread| {
            let (owner, kind) = (Owner::of(self, thread, class)?, self.kind(thread, class)?);
            let Field { number, offset, is_writable, .. } = field;
            if kind.holds != holds || offset.saturating_add(number.size()) > kind.size as usize {
                return Err(misuse(thread, &format!("the field '{name}' does not lie in the data of this class")));
            }
            // SAFETY: the field is a `T`'s own, or lies among plain bytes.
            let field = unsafe { HostField::new(kind, thread.intern(name), number, offset, is_writable) };
            owner.set(thread, name, thread.make(field).into())?;
            self.state().stubs.borrow_mut().add_field(&owner, name, number, is_writable);
            Ok(())
        })
    }

    /// Makes a number in a class's data an attribute, which scripts read and write with no call.
    pub fn field<T: 'static>(&self, class: Value, name: &str, field: Field<T>) -> Result<()> {
        let Field { number, offset, is_writable, .. } = field;
        self.define_field(class, name, Some(TypeId::of::<T>()), Field { number, offset, is_writable, of: PhantomData })
    }

    /// As [`field`](Self::field), for a [`raw_class`](Self::raw_class).
    pub fn raw_field(&self, class: Value, name: &str, number: Number, offset: usize, is_writable: bool) -> Result<()> {
        self.define_field(class, name, None, Field { number, offset, is_writable, of: PhantomData })
    }

    /// An instance of a host class, or of a script's subclass of one, that holds `data`. No `__init__` runs.
    pub fn instance<T: 'static>(&self, class: Value, data: T) -> Result {
        self.produce(|thread| {
            let class: Obj<Type> = self.object(thread, class)?.to(thread)?;
            let fill = |kind, place: *mut u8| {
                // SAFETY: the data has room for a `T`, if that is what the class holds.
                check_holds::<T>(thread, kind).map(|()| unsafe { place.cast::<T>().write(data) })
            };
            HostObject::new(thread, &class, fill).map(Object::from)
        })
    }

    /// As [`instance`](Self::instance), with the data that a class starts with. Also returns its address.
    pub fn raw_instance(&self, class: Value) -> Result<(Value, *mut u8)> {
        let object = self.enter(|thread| {
            let class: Obj<Type> = self.object(thread, class)?.to(thread)?;
            HostObject::initial(thread, &class)
        })?;
        let data = object.data();
        Ok((self.export(object.into()), data))
    }

    /// Uses an instance's data. Meanwhile, anything else that tries to gets an error.
    pub fn with_data<T: 'static, R>(&self, object: Value, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        let borrow = self.enter(|thread| {
            let object = self.host_object(thread, object)?;
            check_holds::<T>(thread, object.kind)?;
            if object.standing.get() != Standing::Usable {
                return Err(HostObject::refuse(thread, object.as_value(), object.kind));
            }
            object.standing.set(Standing::Borrowed);
            Ok(Borrow(object))
        })?;
        // SAFETY: the data is a `T`, which nothing else can reach during the borrow.
        Ok(action(unsafe { &mut *borrow.0.data().cast() }))
    }

    /// The address of the data in an instance of `class`. It is good while the instance lives and is not invalidated.
    #[inline]
    pub fn data_address(&self, object: Value, class: Value) -> Result<*mut u8> {
        if let (Value::Object(object), Value::Object(class), false) = (object, class, self.is_busy())
            && let (Some(object), Some(class)) = (self.peek_handle(object), self.peek_handle(class))
            && let Some(object) = object.downcast::<HostObject>()
            && object.kind.class.is(&*class)
            && object.standing.get() == Standing::Usable
        {
            return Ok(object.data());
        }
        self.find_data(object, class)
    }

    #[cold]
    fn find_data(&self, object: Value, class: Value) -> Result<*mut u8> {
        self.enter(|thread| {
            let (object, kind) = (self.object(thread, object)?, self.kind(thread, class)?);
            HostObject::usable(&object, kind)
                .map(HostObject::data)
                .ok_or_else(|| HostObject::refuse(thread, &object, kind))
        })
    }

    /// Destroys an instance's data now, as when its entity dies. Scripts that still have it get a `ReferenceError`
    /// from its fields and methods.
    pub fn invalidate(&self, object: Value) -> Result<()> {
        let standing = self.enter(|thread| {
            let object = self.host_object(thread, object)?;
            object.invalidate();
            Ok(object.standing.get())
        })?;
        if standing == Standing::Gone { Ok(()) } else { Err(Error::misuse("the host is using the object's data")) }
    }
}
