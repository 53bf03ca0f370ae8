//! What a program has declared of a C function.

use super::MAX_ARGUMENTS;
use super::argument::Argument;
use super::outputs::Role;
use crate::ArgumentError;
use crate::scalar::Scalar;
use crate::shape::Shape;
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;

pub mod flags {
    pub const CDECL: i32 = 1;
    pub const KEEPS_LOCK: i32 = 4;
    pub const USES_ERRNO: i32 = 8;
    /// Means something only on Windows.
    pub const USES_LAST_ERROR: i32 = 16;
}

#[derive(Clone, Trace)]
pub struct Declared {
    pub class: Value,
    from_param: Value,
    /// The type, if `from_param` is that of a simple type.
    #[untraced]
    scalar: Option<Scalar>,
}

impl Declared {
    fn new(thread: &mut Thread, class: Value, position: usize) -> PyResult<Declared> {
        let name = name!(thread, "from_param");
        let Some(from_param) = ops::lookup_attr(thread, &class, name)? else {
            bail!(thread, TypeError, "item {position} in _argtypes_ has no from_param method");
        };
        let plain = Shape::of(&class).and_then(|shape| shape.plain());
        let is_own = |found: Value| found.downcast::<Native>().is_some();
        let is_usual = class.downcast::<Type>().is_some_and(|class| {
            class.lookup(thread, name).is_none() && class.metaclass().lookup(thread, name).is_some_and(is_own)
        });
        Ok(Declared { class, from_param, scalar: plain.filter(|_| is_usual) })
    }

    #[inline]
    pub fn convert(&self, thread: &mut Thread, value: &Value, index: usize) -> PyResult<Argument> {
        match self.scalar {
            Some(scalar) if value.as_small_int().is_some() || value.class().is::<Float>() => {
                Argument::of_scalar(thread, scalar, value)
            }
            _ => {
                let converted = ops::call(thread, &self.from_param, [value])?;
                Argument::of(thread, &converted, index)
            }
        }
    }
}

#[class(name = "_ctypes.Prototype")]
#[derive(Clone, Default)]
pub struct Prototype {
    pub flags: i32,
    /// `argtypes` as it was given, or `None`.
    pub declared_parameters: Value,
    pub parameters: Vec<Declared>,
    /// `restype`. Without one the result is an `int`.
    pub result: Option<Value>,
    /// The `_check_retval_` of the result's type.
    pub result_check: Option<Value>,
    pub error_check: Option<Value>,
    pub roles: Option<Vec<Role>>,
}

impl Prototype {
    pub fn new(flags: i32) -> Prototype {
        Prototype { flags, ..Prototype::default() }
    }

    pub fn set_parameters(&mut self, thread: &mut Thread, classes: &Value) -> PyResult<()> {
        let listed = match () {
            () if classes.is_none() => Vec::new(),
            () if ops::is_iterable(thread, classes) => ops::collect(thread, classes)?,
            () => bail!(thread, TypeError, "_argtypes_ must be a sequence of types"),
        };
        if listed.len() > MAX_ARGUMENTS {
            let message = format!("_argtypes_ has too many arguments ({}), maximum is {MAX_ARGUMENTS}", listed.len());
            return Err(thread.raise(ArgumentError::class(), format_args!("{message}")));
        }
        let declared = listed.into_iter().zip(1..).map(|(class, position)| Declared::new(thread, class, position));
        (self.parameters, self.declared_parameters) = (declared.collect::<PyResult<_>>()?, classes.clone());
        Ok(())
    }

    pub fn set_result(&mut self, thread: &mut Thread, result: Option<Value>, attribute: &str) -> PyResult<()> {
        self.result_check = match &result {
            Some(class) if ops::is_callable(thread, class) => {
                ops::lookup_attr(thread, class, name!(thread, "_check_retval_"))?
            }
            Some(other) if !other.is_none() => {
                bail!(thread, TypeError, "{attribute} must be a type, a callable, or None")
            }
            _ => None,
        };
        self.result = result;
        Ok(())
    }
}
