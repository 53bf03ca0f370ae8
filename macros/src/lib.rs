//! The attributes that declare native classes and functions.
#![forbid(unsafe_code)]

mod class;
mod function;
mod parameter;
mod table;
mod trace;

use proc_macro::TokenStream;
use syn::{Attribute, Expr, ExprLit, Lit, parse_macro_input};

/// Makes a struct a built-in class. Its fields are an instance's payload, and its doc comment is `__doc__`.
///
/// | Option | Meaning |
/// |---|---|
/// | `name = "module.Name"` | Required. Classes of `builtins` have no prefix. |
/// | `base = Other` | The base class, if not `object`. |
/// | `payload = Other` | Instances hold an `Other`, and this struct is only a name for the class. |
/// | `slots = ["a", "b"]` | Writable attributes that default to `None`, reached by index with `Value::slot`. |
/// | `groups = [a, b]` | Further `#[methods(a)]` blocks, which may be in other files. |
/// | `setup = path` | A `fn(&Thread, &mut dict::Table)` that adds class attributes. |
/// | `subclassable`, `dict`, `weakrefs`, `unhashable` | What the words say. |
/// | `sequence`, `mapping` | The kind of pattern that instances match. |
/// | `matches_self` | A class pattern's one positional sub-pattern matches the whole subject. |
/// | `concatenates` | `+` and `*` act on a sequence, so the other operand's reflected method goes first. |
/// | `finalizer` | The class defines `__del__`. |
/// | `manual_trace` | `Trace` is implemented by hand. Otherwise it is derived. |
#[proc_macro_attribute]
pub fn class(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut parsed = class::Options::default();
    let parser = syn::meta::parser(|option| parsed.parse(&option));
    parse_macro_input!(options with parser);
    finish(class::expand(parsed, parse_macro_input!(item)))
}

/// Exposes every function of an `impl` block as a member of its class.
///
/// A function's first parameter is `&self`, or `this` with any type that converts from the receiver. Without
/// either it is a static method; `__new__` and a `#[classmethod]` take `class: &Type` instead. A parameter
/// named `thread` receives the thread. The others convert by `FromValue`, and the result by `IntoValue`.
///
/// | On a function | Meaning |
/// |---|---|
/// | `#[name("x")]` | Its Python name. Otherwise the Rust name, less a leading `py_`. |
/// | `#[getter]`, `#[setter]` | An attribute. The setter of `x` is `set_x`; to allow `del`, its value is `#[optional]`. |
/// | `#[member]` | A getter that only shows a field which never changes. |
/// | `#[signature("($self, x, /)")]` | What `inspect` shows, for a function that parses its own arguments. |
/// | `#[next]` | Returns `PyResult<Option<Value>>`, and provides `__next__` and `__iter__`. |
///
/// | On a parameter | Meaning |
/// |---|---|
/// | none | Required and positional-only. |
/// | `#[named]` | This and later parameters may also be passed by keyword. |
/// | `#[keyword]` | This and later parameters are keyword-only. |
/// | `#[default(expr)]` | Optional. A parameter of type `Option<T>` also reads Python's `None` as `None`. |
/// | `#[optional]` | Of type `Option<T>`, and `None` only when the argument is left out. |
/// | `#[rest]` | A `&[Value]` of the remaining positional arguments. |
/// | of type `Args` | Every argument, unparsed. |
#[proc_macro_attribute]
pub fn methods(group: TokenStream, item: TokenStream) -> TokenStream {
    let group = parse_macro_input!(group as Option<syn::Ident>);
    finish(table::expand(group, None, parse_macro_input!(item)))
}

/// As [`macro@methods`], for the functions of the named module: `#[functions("math")] impl Math { .. }`.
/// The table is `Math::functions`.
#[proc_macro_attribute]
pub fn functions(module: TokenStream, item: TokenStream) -> TokenStream {
    let module = parse_macro_input!(module as syn::LitStr);
    finish(table::expand(Some(quote::format_ident!("functions")), Some(module), parse_macro_input!(item)))
}

/// Shows the collector every field not marked `#[untraced]`.
#[proc_macro_derive(Trace, attributes(untraced))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    finish(trace::expand(parse_macro_input!(item)))
}

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn documentation(attributes: &[Attribute]) -> String {
    let lines =
        attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| match &attribute
            .meta
            .require_name_value()
            .ok()?
            .value
        {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        });
    // The fences around an example are only for rustdoc.
    lines.filter(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n")
}

/// Removes the attribute `name`, which only these macros understand.
fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = attributes.iter().position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(index))
}
