//! The classes of C's numbers, characters and strings.

use super::{CType, SIMPLE_ROOT, check_new, convert_or_unwrap, roots};
use crate::calls::argument::Argument;
use crate::instance::{CData, Shaped};
use crate::place::Place;
use crate::scalar::{CODES, Scalar};
use crate::shape::{Kind, Shape};
use pyvm_vm::prelude::*;
use pyvm_vm::types::method::ClassMethod;

/// The metaclass of simple C types.
#[class(name = "_ctypes.PyCSimpleType", base = CType, payload = Type, subclassable)]
pub struct SimpleType;

fn code_of(thread: &mut Thread, class: &Obj<Type>) -> PyResult<u8> {
    const NEEDED: &str = "class must define a '_type_'";
    let Some(code) = ops::lookup_attr(thread, class.as_value(), name!(thread, "_type_"))? else {
        bail!(thread, AttributeError, "{NEEDED} attribute");
    };
    let Some(code) = code.downcast::<Str>() else { bail!(thread, TypeError, "{NEEDED} string attribute") };
    match *code.to_utf8(thread)?.as_bytes() {
        [code] if CODES.as_bytes().contains(&code) => Ok(code),
        [_] => bail!(
            thread,
            AttributeError,
            "{NEEDED} attribute which must be\na single character string containing one of the\nsupported types: '{CODES}'."
        ),
        _ => bail!(thread, ValueError, "{NEEDED} attribute which must be a string of length 1"),
    }
}

fn shape_of(scalar: Scalar, is_plain: bool) -> Shape {
    let (size, alignment, format) = (scalar.size(), scalar.alignment(), scalar.format());
    let has_pointers = scalar.is_pointer();
    Shape { kind: Kind::Simple { scalar, is_plain }, size, alignment, format, has_pointers, ..Shape::default() }
}

/// Makes the big-endian twin of `class`, and tells each of the other.
fn add_twin(thread: &mut Thread, class: &Obj<Type>, namespace: &Dict, code: u8, is_plain: bool) -> PyResult<()> {
    let twin = if code == b'?' {
        class.clone()
    } else {
        let (name, namespace) = (thread.str(&format!("{}_be", class.name(thread))), namespace.copy(thread));
        // The methods' `super()` must go on meaning the class itself.
        for key in ["__classcell__", "__classdictcell__", "__qualname__"] {
            namespace.remove_name(thread, &thread.intern(key));
        }
        let twin =
            Type::create(thread, SimpleType::class(), &name, &class.bases(thread), &namespace, Args::new(&[], None))?;
        shape_of(Scalar { code, is_big_endian: true }, is_plain).give_to(thread, &twin);
        twin
    };
    for each in [class, &twin] {
        each.store_attribute(thread, name!(thread, "__ctype_le__"), Some(class.to_value()));
        each.store_attribute(thread, name!(thread, "__ctype_be__"), Some(twin.to_value()));
    }
    Ok(())
}

/// What `value` stands for as an argument of type `c_char_p`, `c_wchar_p` or `c_void_p`.
fn pointer_argument(thread: &mut Thread, code: u8, value: &Value) -> PyResult<Option<Value>> {
    let stored_as = match code {
        b'z' | b'P' if value.downcast::<Bytes>().is_some() => Some(b'z'),
        b'Z' | b'P' if value.downcast::<Str>().is_some() => Some(b'Z'),
        b'P' if value.as_int().is_some() => Some(b'P'),
        _ => None,
    };
    if let Some(code) = stored_as {
        return Argument::of_scalar(thread, Scalar::native(code), value).map(|made| Some(thread.make(made).into()));
    }
    let character = Some(if code == b'z' { b'c' } else { b'u' });
    let suits = match (Shaped::of(value), value.downcast::<Argument>()) {
        (Some(Shaped { shape, .. }), _) if code == b'P' => {
            shape.is_array() || shape.is_address() && shape.code() != Some(b'O')
        }
        (Some(Shaped { shape, .. }), _) => shape.item_code() == character,
        (_, Some(reference)) if code == b'P' => reference.is_pointer(),
        (_, Some(reference)) => Shaped::of(&reference.kept).is_some_and(|target| target.shape.code() == character),
        _ => value.is_none(),
    };
    Ok(suits.then(|| value.clone()))
}

#[methods]
impl SimpleType {
    fn __init__(
        this: &Obj<Type>,
        thread: &mut Thread,
        _name: &Value,
        _bases: &Value,
        namespace: &Dict,
    ) -> PyResult<()> {
        check_new(thread, this)?;
        let code = code_of(thread, this)?;
        let root = &roots(thread)?[SIMPLE_ROOT];
        let is_plain = this.base().is_some_and(|base| base.is(root));
        shape_of(Scalar::native(code), is_plain).give_to(thread, this);
        let from_param = name!(thread, "from_param");
        if is_plain && b"zZP".contains(&code) && this.own_attribute(thread, from_param).is_none() {
            // As a class method, a subclass's own can reach it through `super()`.
            let method = SimpleType::class().own_attribute(thread, from_param);
            this.store_attribute(thread, from_param, method.map(|method| ClassMethod::wrap(thread, method)));
        }
        if this.metaclass().is::<SimpleType>() && b"hHiIlLqQfdFD?".contains(&code) {
            add_twin(thread, this, namespace, code, is_plain)?;
        }
        Ok(())
    }

    /// Convert an argument of a foreign function to this type.
    fn from_param(this: &Obj<Type>, thread: &mut Thread, value: &Value) -> PyResult {
        let Some(scalar) = Shape::of(this.as_value()).and_then(|shape| shape.scalar()) else {
            bail!(thread, TypeError, "abstract class");
        };
        let mut refusal = None;
        let converted = convert_or_unwrap(thread, value, &mut |thread, value| {
            if ops::is_instance(thread, value, this.as_value())? {
                return Ok(Some(value.clone()));
            } else if b"zZP".contains(&scalar.code) {
                return pointer_argument(thread, scalar.code, value);
            }
            let made = Argument::of_scalar(thread, scalar, value);
            let made = made.map_err(|raised| refusal = Some(thread.take_exception(raised)));
            Ok(made.ok().map(|made| thread.make(made).into()))
        })?;
        converted.ok_or_else(|| match refusal {
            Some(refusal) => thread.restore(refusal),
            None => {
                let name = match scalar.code {
                    b'z' => "c_char_p",
                    b'Z' => "c_wchar_p",
                    _ => "c_void_p",
                };
                raise!(thread, TypeError, "'{}' object cannot be interpreted as ctypes.{name}", value.class())
            }
        })
    }
}

impl Shaped<'_> {
    #[inline]
    fn scalar(&self, thread: &Thread) -> PyResult<(Scalar, Place)> {
        let scalar = self.shape.scalar().ok_or_else(|| self.is_not(thread, "a simple C type"))?;
        Ok((scalar, self.data.range(thread, 0, self.shape.size)?))
    }
}

#[methods(simple)]
impl CData {
    #[name("__init__")]
    fn initialize_simple(this: Shaped, thread: &mut Thread, args: Args) -> PyResult<()> {
        match args.positional() {
            [] => Ok(()),
            [value] => CData::set_value(this, thread, Some(value)),
            more => bail!(thread, TypeError, "__init__ expected at most 1 argument, got {}", more.len()),
        }
    }

    /// The contents, as a Python value.
    #[getter]
    fn value(this: Shaped, thread: &mut Thread) -> PyResult {
        let (scalar, place) = this.scalar(thread)?;
        scalar.load(thread, place)
    }

    #[setter]
    fn set_value(this: Shaped, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        let Some(value) = value else { bail!(thread, TypeError, "can't delete attribute") };
        let (scalar, place) = this.scalar(thread)?;
        scalar.store(thread, place, value).map(|kept| CData::keep(thread, this.data, 0, kept))
    }

    #[name("__bool__")]
    fn is_non_zero(&self, thread: &mut Thread) -> bool {
        self.start().bytes(thread, self.size()).iter().any(|&byte| byte != 0)
    }

    #[name("__ctypes_from_outparam__")]
    fn simple_output(this: Shaped, thread: &mut Thread) -> PyResult {
        if this.shape.plain().is_some() { CData::value(this, thread) } else { Ok(this.data.to_value()) }
    }

    fn __repr__(this: Shaped, thread: &mut Thread) -> PyResult<String> {
        let class = this.class();
        if this.shape.plain().is_none() {
            return Ok(format!("<{class} object at {:#x}>", this.data.as_value().id()));
        }
        let value = CData::value(this, thread)?;
        Ok(format!("{class}({})", ops::repr(thread, &value)?))
    }
}
