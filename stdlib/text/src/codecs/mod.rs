//! `_codecs`: the registry, and the codecs that the `encodings` package is built on.

mod charmap;
mod escape;
mod handlers;
mod unicode;

use pyvm_vm::codecs::Label;
use pyvm_vm::codecs::registry::{self, Direction};
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_codecs",
    doc: "The codec registry, and the built-in codecs.",
    functions: &[
        Registry::functions,
        unicode::Unicode::functions,
        escape::Escapes::functions,
        charmap::Charmap::functions,
    ],
    setup: |thread, _| {
        for handler in handlers::Handlers::functions() {
            let name = handler.info.name.trim_end_matches("_errors");
            registry::set_error_handler(thread, name, Some(handler.to_obj().into()));
        }
        Ok(())
    },
    ..NativeModule::EMPTY
};

type Errors<'a> = Option<Label<'a>>;
/// The output, and how much of the input was used.
type Encoded = PyResult<(Vec<u8>, usize)>;
type Decoded = PyResult<(Obj<Str>, usize)>;

fn handler_name<'a>(errors: &'a Errors) -> &'a str {
    errors.as_deref().unwrap_or("strict")
}

struct Registry;

#[functions("_codecs")]
impl Registry {
    /// Add a function that is given an encoding's name, and returns its CodecInfo or None.
    fn register(thread: &mut Thread, search_function: Value) -> PyResult<()> {
        if !ops::is_callable(thread, &search_function) {
            bail!(thread, TypeError, "argument must be callable");
        }
        registry::register(thread, search_function)
    }

    /// Remove a search function, and forget the codecs found so far.
    fn unregister(thread: &mut Thread, search_function: &Value) {
        registry::unregister(thread, search_function);
    }

    /// The CodecInfo of an encoding.
    fn lookup(thread: &mut Thread, encoding: Label) -> PyResult<Obj<Tuple>> {
        registry::lookup(thread, &encoding)
    }

    /// Encode obj with any registered codec.
    fn encode(
        thread: &mut Thread,
        #[named] obj: &Value,
        #[default("utf-8".into())] encoding: Label,
        #[default("strict".into())] errors: Label,
    ) -> PyResult {
        let info = registry::lookup(thread, &encoding)?;
        registry::run(thread, &info, Direction::Encode, obj, &encoding, &errors)
    }

    /// Decode obj with any registered codec.
    fn decode(
        thread: &mut Thread,
        #[named] obj: &Value,
        #[default("utf-8".into())] encoding: Label,
        #[default("strict".into())] errors: Label,
    ) -> PyResult {
        let info = registry::lookup(thread, &encoding)?;
        registry::run(thread, &info, Direction::Decode, obj, &encoding, &errors)
    }

    /// Name a function that is given a UnicodeError, and returns a replacement and the position to go on from.
    fn register_error(thread: &mut Thread, errors: Label, handler: Value) -> PyResult<()> {
        if !ops::is_callable(thread, &handler) {
            bail!(thread, TypeError, "handler must be callable");
        }
        registry::set_error_handler(thread, &errors, Some(handler));
        Ok(())
    }

    fn _unregister_error(thread: &mut Thread, errors: Label) -> PyResult<bool> {
        if handlers::Handlers::functions()
            .iter()
            .any(|handler| handler.info.name.strip_suffix("_errors") == Some(&errors))
        {
            bail!(thread, ValueError, "cannot un-register built-in error handler '{}'", &*errors);
        }
        Ok(registry::set_error_handler(thread, &errors, None))
    }

    /// The error handler of this name.
    fn lookup_error(thread: &mut Thread, name: Label) -> PyResult {
        registry::lookup_error(thread, &name)
    }
}
