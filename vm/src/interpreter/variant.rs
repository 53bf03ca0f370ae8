//! What a typed instruction says about each of its fields: which accesses get handlers of their own, and whether the
//! field can take part in a loan between the parts of a superinstruction.

use super::context::DYNAMIC;
use super::routine::MARKED;

macro_rules! variants {
    ($($(#[$doc:meta])* $name:ident($borrowed:tt, $taken:tt, $marked:tt))+) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Variant { $($(#[$doc])* $name,)+ }

        impl Variant {
            /// The access that the handler is compiled for, given the field's own.
            pub const fn access(self, actual: u8) -> u8 {
                match (self, actual) {
                    $((Variant::$name, 0) => $borrowed, (Variant::$name, 1) => $taken, (Variant::$name, _) => $marked,)+
                }
            }
        }

        /// The same, as types.
        #[cfg(threaded)]
        pub mod types {
            use super::*;
            use crate::interpreter::dispatch::Is;
            $(pub type $name = (Is<$borrowed>, Is<$taken>, Is<$marked>);)+
        }
    };
}

variants! {
    /// A field that is not a source and whose mark does not matter.
    Plain(0, 0, 0)
    /// A destination, a target or another field that may be marked.
    Marks(0, 0, MARKED)
    /// The destination of an instruction that changes nothing else, and whose result owns nothing or is a copy.
    Lends(0, 0, MARKED)
    /// As `Lends`, for the two results of a method lookup.
    LendsTwo(0, 0, 0)
    /// A source that the instruction accepts only unboxed, so that taking it is the same as borrowing it.
    Unboxed(0, 0, MARKED)
    /// As `Unboxed`, for one that is read by `Cx::float`. Any float on loan will do, even one that would need a box.
    Number(0, 0, MARKED)
    Source(0, 1, MARKED)
    /// As `Source`, for an instruction that may change something before it misses, and so cannot start again at a lender.
    Unlent(0, 1, MARKED)
    /// A source of an instruction too large, or too rare, to have a handler for each access.
    Any(DYNAMIC, DYNAMIC, DYNAMIC)
    /// As `Any`, for a source that is read again after a call, and so cannot be on loan.
    Kept(DYNAMIC, DYNAMIC, DYNAMIC)
    /// A run that is read item by item.
    Items(0, 0, 0)
    /// As `Items`, for a call that is marked if it is a method call with no receiver.
    Arguments(0, 0, MARKED)
}
