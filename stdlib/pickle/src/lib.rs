//! The `_pickle` module. It writes the same bytes as CPython's does.
#![forbid(unsafe_code)]

mod buffer;
mod load;
mod opcode;
mod pickler;
mod save;
mod unpickler;

use buffer::PickleBuffer;
use load::{Input, Loader};
use pickler::Pickler;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use save::Saver;
use unpickler::Unpickler;

pub static MODULES: &[&NativeModule] = &[&MODULE];

static MODULE: NativeModule = NativeModule {
    name: "_pickle",
    doc: "The fast implementation of the pickle module.",
    functions: &[Pickle::functions],
    classes: &[
        Pickler::TYPE,
        Unpickler::TYPE,
        PickleBuffer::TYPE,
        PickleError::TYPE,
        PicklingError::TYPE,
        UnpicklingError::TYPE,
    ],
    ..NativeModule::EMPTY
};

const HIGHEST_PROTOCOL: u8 = 5;

/// The base of the pickle module's exceptions.
#[class(name = "_pickle.PickleError", base = exc::Exception, payload = BaseException, subclassable)]
struct PickleError;

/// An object cannot be pickled.
#[class(name = "_pickle.PicklingError", base = PickleError, payload = BaseException, subclassable)]
struct PicklingError;

/// Some data cannot be unpickled.
#[class(name = "_pickle.UnpicklingError", base = PickleError, payload = BaseException, subclassable)]
struct UnpicklingError;

/// Returns one of this module's exceptions, with a formatted message.
macro_rules! refuse {
    ($thread:expr, $class:ident, $($message:tt)+) => {
        return Err($thread.raise(crate::$class::class(), format_args!($($message)+)))
    };
}
use refuse;

/// The object at a path of attributes, if there is one.
fn follow(thread: &mut Thread, root: &Value, path: &[Obj<Str>]) -> PyResult {
    path.iter().try_fold(root.clone(), |owner, name| ops::get_attr(thread, &owner, name))
}

/// The parts of a dotted name.
fn split_name(thread: &Thread, name: &Obj<Str>) -> Vec<Obj<Str>> {
    let dots = name.text().chars().enumerate().filter(|&(_, code)| code == u32::from('.')).map(|(index, _)| index);
    let parts = dots.chain([name.len()]).scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
    parts.map(|part| thread.intern_str(&name.substring(thread, part))).collect()
}

/// Maps a global between its names in Python 2 and 3, by two tables of `_compat_pickle`.
fn translate(
    thread: &mut Thread,
    tables: [&str; 2],
    module: Obj<Str>,
    name: Obj<Str>,
) -> PyResult<(Obj<Str>, Obj<Str>)> {
    let (names, key) = (thread.import_from("_compat_pickle", tables[0])?, thread.value((&module, &name)));
    if let Some(pair) = ops::lookup_item(thread, &names, &key)? {
        let [module, name] = pair.to::<&Tuple>(thread)?.items() else {
            bail!(thread, RuntimeError, "_compat_pickle.{} values should be 2-tuples", tables[0]);
        };
        return Ok((module.to(thread)?, name.to(thread)?));
    }
    let modules = thread.import_from("_compat_pickle", tables[1])?;
    Ok((ops::lookup_item(thread, &modules, module.as_value())?.map_or(Ok(module), |other| other.to(thread))?, name))
}

/// Raises what `raise` does, with the exception that was being raised as its context.
fn replacing(thread: &mut Thread, raised: Raised, raise: impl FnOnce(&mut Thread, &Value) -> PyResult<()>) -> Raised {
    let context = thread.take_exception(raised);
    let Err(raised) = raise(thread, context.as_value()) else { return thread.restore(context) };
    let exception = thread.take_exception(raised);
    let outcome = ops::set_attr(thread, exception.as_value(), name!(thread, "__context__"), context.into());
    outcome.err().unwrap_or_else(|| thread.restore(exception))
}

struct Pickle;

#[functions("_pickle")]
impl Pickle {
    /// Write the pickle of an object to a binary file.
    fn dump(
        thread: &mut Thread,
        #[named] obj: &Value,
        file: &Value,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<Value>,
    ) -> PyResult<()> {
        let settings = save::Settings::new(thread, Some(file), protocol, fix_imports, buffer_callback)?;
        Saver::new(&settings, &Guarded::default()).dump(thread, obj).map(drop)
    }

    /// Return the pickle of an object.
    fn dumps(
        thread: &mut Thread,
        #[named] obj: &Value,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<Value>,
    ) -> PyResult<Vec<u8>> {
        let settings = save::Settings::new(thread, None, protocol, fix_imports, buffer_callback)?;
        Saver::new(&settings, &Guarded::default()).dump(thread, obj)
    }

    /// Read one pickled object from a binary file. A pickle can run any code, so it must be trusted.
    fn load(
        thread: &mut Thread,
        #[named] file: &Value,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[optional] encoding: Option<Obj<Str>>,
        #[optional] errors: Option<Obj<Str>>,
        #[default(None)] buffers: Option<&Value>,
    ) -> PyResult {
        let (settings, mut input) =
            (load::Settings::new(thread, fix_imports, encoding, errors, buffers)?, Input::of_file(thread, file)?);
        Loader::new(&settings, &mut input, &Guarded::default(), None).load(thread)
    }

    /// Return the object that some bytes start with the pickle of. A pickle can run any code, so it must be trusted.
    fn loads(
        thread: &mut Thread,
        data: &Value,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[optional] encoding: Option<Obj<Str>>,
        #[optional] errors: Option<Obj<Str>>,
        #[default(None)] buffers: Option<&Value>,
    ) -> PyResult {
        let data =
            data.exact().cloned().map_or_else(|| data.to::<Buffer>(thread).map(|data| data.to_bytes(thread)), Ok)?;
        let settings = load::Settings::new(thread, fix_imports, encoding, errors, buffers)?;
        Loader::new(&settings, &mut Input::of_bytes(data), &Guarded::default(), None).load(thread)
    }
}
