//! Raising and catching exceptions from native code.

use crate::types::{BaseException, Tuple};
use crate::{Class, Obj, Thread, Type, Value, exc, ops};
use std::fmt;

/// Says that an exception is waiting in the thread. It takes no room, so a `PyResult<Value>` is one word.
#[derive(Debug)]
#[must_use]
pub struct Raised(pub(crate) ());

pub type PyResult<T = Value> = Result<T, Raised>;

/// Raises a built-in exception with a formatted message, and evaluates to [`Raised`].
#[macro_export]
macro_rules! raise {
    ($thread:expr, $class:ident, $($message:tt)+) => {
        $thread.raise(<$crate::exc::$class as $crate::Class>::class(), format_args!($($message)+))
    };
}

/// Returns the error of [`raise!`].
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => { return Err($crate::raise!($($arguments)+)) };
}

pub trait Catch<T> {
    /// Turns an exception of the class `E` into `None`.
    fn catch<E: Class>(self, thread: &Thread) -> PyResult<Option<T>>;
}

impl<T> Catch<T> for PyResult<T> {
    #[inline]
    fn catch<E: Class>(self, thread: &Thread) -> PyResult<Option<T>> {
        self.map(Some).or_else(|raised| thread.catch::<E>(raised).map(|_| None))
    }
}

impl Thread {
    /// Raises an instance of the exception class `class`, without running its `__init__`.
    #[cold]
    #[inline(never)]
    pub fn raise(&self, class: &Type, message: fmt::Arguments) -> Raised {
        let mut text = String::with_capacity(128);
        fmt::Write::write_fmt(&mut text, message).expect("a string can be written to");
        self.raise_object(BaseException::new(self, class, Tuple::new(self, [self.str(&text).into()])))
    }

    /// Raises an `E` with these `args`, without running its `__init__`.
    pub fn raise_with<E: Class>(&self, args: &[Value]) -> Raised {
        self.raise_object(BaseException::new(self, E::class(), Tuple::from_slice(self, args)))
    }

    /// Raises the result of calling `class`.
    #[cold]
    pub fn raise_call(&mut self, class: &Type, args: &[Value]) -> Raised {
        match ops::call_slice(self, &class.to_value(), args).map(Value::into_obj) {
            Ok(Ok(exception)) => self.raise_object(exception),
            Ok(Err(other)) => raise!(
                self,
                TypeError,
                "calling <class '{class}'> should have returned an instance of BaseException, not {}",
                other.class()
            ),
            Err(raised) => raised,
        }
    }

    /// Raises `exception`, with the one being handled as its context.
    pub fn raise_object(&self, exception: Obj<BaseException>) -> Raised {
        if let Some(handled) = self.handled.get() {
            BaseException::chain(&exception, handled);
        }
        self.restore(exception)
    }

    /// Raises `exception` as it is.
    #[inline]
    pub fn restore(&self, exception: Obj<BaseException>) -> Raised {
        self.exception.set(Some(exception));
        Raised(())
    }

    /// Takes the exception that is being raised.
    pub fn take_exception(&self, _: Raised) -> Obj<BaseException> {
        self.exception.take().unwrap_or_else(|| {
            let message = self.str("error return without exception set").into();
            BaseException::new(self, exc::SystemError::class(), Tuple::new(self, [message]))
        })
    }

    /// Takes the exception that is being raised if it is an `E`, and otherwise lets it go on.
    pub fn catch<E: Class>(&self, raised: Raised) -> PyResult<Obj<BaseException>> {
        let exception = self.take_exception(raised);
        if exception.as_value().is_instance::<E>() { Ok(exception) } else { Err(self.restore(exception)) }
    }

    /// The exception that an `except` block is handling: `sys.exception()`.
    pub fn handled_exception(&self) -> Option<Obj<BaseException>> {
        self.handled.get()
    }

    /// Makes `cause` the cause and context of the exception that is being raised.
    pub fn caused_by(&self, raised: Raised, cause: Obj<BaseException>) -> Raised {
        let exception = self.take_exception(raised);
        exception.context.set(Some(cause.clone()));
        exception.set_cause(Some(cause));
        self.restore(exception)
    }

    /// Reports the exception being raised as one that was ignored while `doing` something to `object`.
    #[cold]
    pub fn report_ignored(&mut self, raised: Raised, doing: &str, object: &Value) {
        self.report_unraisable_in(raised, &format!("Exception ignored while {doing}"), object);
    }

    /// Issues a warning of the class `C`, blamed on the frame `stack_level` up from the running one (which is 1).
    pub fn warn<C: Class>(&mut self, stack_level: i32, message: &str) -> PyResult<()> {
        let warn = self.import_from("_warnings", "warn")?;
        let message = self.str(message).into();
        ops::call(self, &warn, [&message, &C::class().to_value(), &Value::from_i32(stack_level)]).map(drop)
    }
}
