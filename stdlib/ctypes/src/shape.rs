//! What a ctypes class knows of the C type that it stands for.

use crate::calls::abi::Aggregate;
use crate::calls::prototype::Prototype;
use crate::classes::{CField, CType};
use crate::scalar::Scalar;
use pyvm_vm::prelude::*;
use std::cell::{Cell, OnceCell};

/// The slots that [`CType`] gives every class.
const SHAPE_SLOT: usize = 0;
pub const POINTER_TYPE_SLOT: usize = 1;

#[derive(Clone, Default, Trace)]
pub enum Kind {
    Simple {
        #[untraced]
        scalar: Scalar,
        /// Reading it gives a Python value. A subclass of such a type gives instances of itself.
        is_plain: bool,
    },
    Array {
        item: Obj<Type>,
        len: usize,
    },
    Record {
        /// With those of its bases.
        fields: Vec<Obj<CField>>,
    },
    Pointer {
        target: Obj<Type>,
    },
    #[default]
    IncompletePointer,
    Function(Obj<Prototype>),
}

#[class(name = "_ctypes.Shape")]
#[derive(Default)]
pub struct Shape {
    pub kind: Kind,
    pub size: usize,
    pub alignment: usize,
    /// How many parts of an instance can each keep an object alive, if it has parts.
    pub parts: usize,
    pub has_pointers: bool,
    /// For the buffer protocol. That of an array is its innermost item's.
    pub format: String,
    pub dimensions: Vec<usize>,
    /// Something relies on the layout, so `_fields_` can no longer be set.
    pub is_final: Cell<bool>,
    #[untraced]
    pub aggregate: OnceCell<Option<Aggregate>>,
}

impl Shape {
    pub fn of_pointer(kind: Kind, format: String) -> Shape {
        let size = size_of::<usize>();
        Shape { kind, size, alignment: size, parts: 2, has_pointers: true, format, ..Shape::default() }
    }

    /// `None` for anything but a ctypes class that can have instances.
    #[inline]
    pub fn of(class: &Value) -> Option<Obj<Shape>> {
        let is_ours = class.downcast::<Type>().is_some() && class.is_instance::<CType>();
        is_ours.then(|| class.slot(SHAPE_SLOT).into_obj().ok())?
    }

    #[inline]
    pub fn of_class(thread: &Thread, class: &Type) -> PyResult<Obj<Shape>> {
        Shape::of(&class.to_value()).ok_or_else(|| raise!(thread, TypeError, "abstract class"))
    }

    pub fn give_to(self, thread: &Thread, class: &Obj<Type>) {
        class.as_value().set_slot(SHAPE_SLOT, thread.make(self).into());
    }

    #[inline]
    pub fn scalar(&self) -> Option<Scalar> {
        if let Kind::Simple { scalar, .. } = self.kind { Some(scalar) } else { None }
    }

    #[inline]
    pub fn plain(&self) -> Option<Scalar> {
        if let Kind::Simple { scalar, is_plain: true } = self.kind { Some(scalar) } else { None }
    }

    pub fn code(&self) -> Option<u8> {
        self.scalar().map(|scalar| scalar.code)
    }

    /// The type of an array's items, or of a pointer's target.
    pub fn item(&self) -> Option<&Obj<Type>> {
        if let Kind::Array { item, .. } | Kind::Pointer { target: item } = &self.kind { Some(item) } else { None }
    }

    pub fn item_code(&self) -> Option<u8> {
        Shape::of(self.item()?.as_value())?.code()
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Array { .. })
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer { .. } | Kind::IncompletePointer)
    }

    /// Whether an instance's memory is one address.
    pub fn is_address(&self) -> bool {
        self.is_pointer() || matches!(self.kind, Kind::Function(_)) || self.scalar().is_some_and(Scalar::is_pointer)
    }

    pub fn fields(&self) -> &[Obj<CField>] {
        if let Kind::Record { fields } = &self.kind { fields } else { &[] }
    }
}
