//! What a class decides about its instances' memory and behaviour.

use crate::heap::PayloadInfo;
use crate::types::Object;
use crate::value::Payload;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct TypeFlags: u32 {
        /// Made by a `class` statement or `type()`, rather than static.
        const HEAP = 1 << 0;
        const SUBCLASSABLE = 1 << 1;
        /// Instances have attributes of their own.
        const DICT = 1 << 2;
        const WEAKREFS = 1 << 3;
        /// `__hash__` is `None`.
        const UNHASHABLE = 1 << 4;
        const SEQUENCE = 1 << 5;
        const MAPPING = 1 << 6;
        const MATCHES_SELF = 1 << 7;
        const CONCATENATES = 1 << 8;
        /// The class has a `__del__`.
        const FINALIZER = 1 << 9;
        const ABSTRACT = 1 << 10;
        /// The payload can refer to other objects.
        const HOLDS_VALUES = 1 << 11;
        /// A heap class whose attributes cannot be changed.
        const IMMUTABLE = 1 << 12;

        const INHERITED = Self::DICT.bits() | Self::WEAKREFS.bits() | Self::SEQUENCE.bits() | Self::MAPPING.bits()
            | Self::MATCHES_SELF.bits() | Self::CONCATENATES.bits() | Self::FINALIZER.bits() | Self::HOLDS_VALUES.bits();
    }
}

/// An instance is a header, a payload and its *extras*: its slots, then its attributes if it has a dict.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layout {
    pub flags: TypeFlags,
    pub slot_count: u32,
    pub(crate) payload: &'static PayloadInfo,
}

impl Layout {
    pub const ROOT: Layout = Layout { flags: TypeFlags::empty(), slot_count: 0, payload: Object::INFO };

    /// The layout of a built-in subclass.
    pub const fn extend<T: Payload>(self, slots: usize, flags: TypeFlags) -> Layout {
        let traced = if T::HOLDS_VALUES { TypeFlags::HOLDS_VALUES } else { TypeFlags::empty() };
        let flags = self.flags.intersection(TypeFlags::INHERITED).union(flags).union(traced);
        Layout { flags, slot_count: self.slot_count + slots as u32, payload: T::INFO }
    }

    /// Whether an instance holds anything beyond its payload. A counted reference to its class is such a thing.
    #[inline(always)]
    pub const fn has_extras(&self) -> bool {
        self.slot_count > 0 || self.flags.intersects(TypeFlags::DICT.union(TypeFlags::HEAP))
    }

    #[inline(always)]
    pub const fn is_traced(&self) -> bool {
        self.has_extras() || self.flags.contains(TypeFlags::HOLDS_VALUES)
    }
}
