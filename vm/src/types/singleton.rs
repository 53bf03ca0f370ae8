//! `None`, `NotImplemented` and `Ellipsis`.

use crate::prelude::*;
use crate::value::Static;

macro_rules! singletons {
    ($($(#[$doc:meta])* $class:ident($name:literal, $shown:literal): $get:ident, $is:ident { $($methods:tt)* })+) => {$(
        $(#[$doc])*
        #[class(name = $name)]
        pub struct $class;

        impl Value {
            #[inline(always)]
            pub fn $get() -> &'static Value {
                static OBJECT: Static<$class> = Static::new($class::TYPE, $class);
                Static::as_obj(const { &&OBJECT }).as_value()
            }

            #[inline(always)]
            pub fn $is(&self) -> bool {
                self.is(Value::$get())
            }
        }

        #[methods]
        impl $class {
            fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<&'static Value> {
                if !args.values.is_empty() {
                    let name = class.to_string().replace("ellipsis", "EllipsisType");
                    bail!(thread, TypeError, "{name} takes no arguments");
                }
                Ok(Value::$get())
            }

            fn __repr__(&self) -> &'static str {
                $shown
            }

            $($methods)*
        }
    )+};
}

singletons! {
    /// The class of `None`.
    NoneType("NoneType", "None"): none, is_none {
        fn __bool__(&self) -> bool {
            false
        }

        /// The same in every process.
        fn __hash__(&self) -> i64 {
            0xfca8_6420
        }
    }

    /// The class of `NotImplemented`, which an operator method returns to let the other operand try.
    NotImplementedType("NotImplementedType", "NotImplemented"): not_implemented, is_not_implemented {
        fn __bool__(&self, thread: &mut Thread) -> PyResult<bool> {
            bail!(thread, TypeError, "NotImplemented should not be used in a boolean context")
        }

        fn __reduce__(&self) -> &'static str {
            "NotImplemented"
        }
    }

    /// The class of `...`.
    EllipsisType("ellipsis", "Ellipsis"): ellipsis, is_ellipsis {
        fn __reduce__(&self) -> &'static str {
            "Ellipsis"
        }
    }
}
