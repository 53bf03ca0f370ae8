//! What `int`, `float` and `complex` have in common.

use crate::buffer::Buffer;
use crate::prelude::*;
use pyvm_text::format::{Context, Locale, Spec};
use pyvm_text::split::Flavor;
use pyvm_text::{Error, Text, TextBuf};

/// Declares each operator's forward and reflected method in the group `operators`.
/// `$operate` is a `fn(&mut Thread, BinaryOp, &Value, &Value) -> PyResult`.
macro_rules! operators {
    ($class:ty, $operate:path; $($forward:ident $reflected:ident $op:ident),+) => {
        #[methods(operators)]
        impl $class {$(
            fn $forward(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                $operate(thread, BinaryOp::$op, this, value)
            }

            fn $reflected(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
                $operate(thread, BinaryOp::$op, value, this)
            }
        )+}
    };
}

pub(super) use operators;

pub(super) fn not_implemented() -> PyResult {
    Ok(Value::not_implemented().clone())
}

#[cold]
pub(super) fn division_by_zero(thread: &Thread) -> Raised {
    raise!(thread, ZeroDivisionError, "division by zero")
}

/// Parses a string or a bytes-like object. `None` if `source` is neither.
#[inline]
pub(super) fn parse<T>(
    thread: &mut Thread,
    source: &Value,
    read: impl FnOnce(Text, Flavor) -> Result<T, Error>,
) -> PyResult<Option<T>> {
    let buffer;
    let (text, flavor) = if let Some(string) = source.downcast::<Str>() {
        (string.text(), Flavor::Str)
    } else if let Some(exported) = Buffer::of(thread, source)? {
        buffer = exported;
        (Text::Latin1(buffer.bytes(thread)), Flavor::Bytes)
    } else {
        return Ok(None);
    };
    // An error quotes the text, with escapes, in a message that is then copied.
    thread.check_size(text.size(), 12)?;
    read(text, flavor).map(Some).map_err(|error| thread.text_error(error))
}

type Render<'a> = &'a dyn Fn(&Spec, &Context, &mut TextBuf) -> Result<(), Error>;

/// The `__format__` of a number.
pub(super) fn format(thread: &mut Thread, number: &Value, spec: &Str, render: Render) -> PyResult {
    if spec.is_empty() {
        return ops::str(thread, number).map(Value::from);
    }
    let type_name = match number.class() {
        class if class.is::<Int>() => "int",
        class if class.is::<Float>() => "float",
        class => &class.to_string(),
    };
    let spec = Spec::parse(spec.text(), type_name).map_err(|error| thread.text_error(error))?;
    let conventions = if spec.uses_locale() { locale_conventions(thread)? } else { None };
    let locale = conventions.as_ref().map_or(Locale::C, |(decimal_point, separator, grouping)| Locale {
        decimal_point: decimal_point.text(),
        separator: separator.text(),
        grouping,
    });
    let context = Context { type_name, locale: &locale, digit_limit: thread.vm().int_max_str_digits.get() };
    let mut out = TextBuf::new();
    render(&spec, &context, &mut out).map_err(|error| thread.text_error(error))?;
    Ok(thread.value(out))
}

/// The decimal point, the thousands separator and the sizes of groups.
pub type Conventions = (Obj<Str>, Obj<Str>, Vec<u8>);

/// `None` in a program that has not imported `_locale`, and so cannot have left the C locale.
pub fn locale_conventions(thread: &mut Thread) -> PyResult<Option<Conventions>> {
    let Some(module) = thread.modules().get_name(thread, name!(thread, "_locale")).cloned() else { return Ok(None) };
    let conventions = ops::call_method(thread, &module, name!(thread, "localeconv"), [])?;
    let [decimal_point, separator, grouping] = ["decimal_point", "thousands_sep", "grouping"]
        .map(|key| ops::get_item(thread, &conventions, &thread.value(key)));
    let (decimal_point, separator) = (decimal_point?.to(thread)?, separator?.to(thread)?);
    let sizes = ops::collect(thread, &grouping?)?;
    let sizes = sizes.iter().filter_map(Value::as_small_int).take_while(|&size| size != 0).map(|size| size as u8);
    Ok(Some((decimal_point, separator, sizes.collect())))
}

/// The result of an alternative constructor: `number` itself for its own class, and otherwise `class(number)`.
pub(super) fn convert_to(thread: &mut Thread, class: &Type, number: Value) -> PyResult {
    if class == number.class() { Ok(number) } else { ops::call(thread, &class.to_value(), [&number]) }
}
