//! `_csv`.

mod dialect;
mod read;
mod write;

use dialect::Dialect;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use std::cell::{Cell, OnceCell};

pub static MODULE: NativeModule = NativeModule {
    name: "_csv",
    doc: "Reading and writing rows of delimited text.",
    functions: &[Functions::functions],
    classes: &[Dialect::TYPE, Error::TYPE],
    setup: |thread, module| {
        for (number, name) in ["MINIMAL", "ALL", "NONNUMERIC", "NONE", "STRINGS", "NOTNULL"].into_iter().enumerate() {
            module.dict.define(thread, &format!("QUOTE_{name}"), number);
        }
        module.dict.define(thread, "Reader", read::Reader::class());
        module.dict.define(thread, "Writer", write::Writer::class());
        module.dict.define(thread, "_dialects", dialects(thread));
        Ok(())
    },
};

/// Text that does not follow its dialect, or a row that cannot be written in it.
#[class(name = "_csv.Error", base = exc::Exception, payload = BaseException, subclassable)]
struct Error;

#[cold]
fn error(thread: &Thread, message: impl std::fmt::Display) -> Raised {
    thread.raise(Error::class(), format_args!("{message}"))
}

struct State {
    dialects: OnceCell<Obj<Dict>>,
    field_limit: Cell<isize>,
}

impl Default for State {
    fn default() -> Self {
        State { dialects: OnceCell::new(), field_limit: Cell::new(128 * 1024) }
    }
}

fn dialects(thread: &Thread) -> &'static Obj<Dict> {
    thread.state::<State>().dialects.get_or_init(|| Dict::new(thread))
}

/// The first argument of `function`, and the dialect that the others describe.
fn subject_and_dialect<'a>(thread: &mut Thread, function: &str, args: Args<'a>) -> PyResult<(&'a Value, Obj<Dialect>)> {
    let subject = &args.counted(thread, function, 1..=2)?[0];
    let dialect = ops::call_args(thread, &Dialect::class().to_value(), Args::new(&args.values[1..], args.names))?;
    Ok((subject, dialect.to(thread)?))
}

struct Functions;

#[functions("_csv")]
impl Functions {
    /// An iterator over the rows in an iterable of lines. A dialect may follow, and settings by keyword.
    #[signature("($module, iterable, /, dialect='excel', **fmtparams)")]
    fn reader(thread: &mut Thread, args: Args) -> PyResult<Obj<read::Reader>> {
        let (lines, dialect) = subject_and_dialect(thread, "reader", args)?;
        let lines = ops::iter(thread, lines)?;
        Ok(thread.make(read::Reader::new(lines, dialect, &thread.state::<State>().field_limit)))
    }

    /// An object that writes rows to a file. A dialect may follow, and settings by keyword.
    #[signature("($module, fileobj, /, dialect='excel', **fmtparams)")]
    fn writer(thread: &mut Thread, args: Args) -> PyResult<Obj<write::Writer>> {
        let (file, dialect) = subject_and_dialect(thread, "writer", args)?;
        match ops::lookup_attr(thread, file, name!(thread, "write"))?.filter(|write| ops::is_callable(thread, write)) {
            Some(write) => Ok(thread.make(write::Writer::new(write, dialect))),
            None => bail!(thread, TypeError, "argument 1 must have a \"write\" method"),
        }
    }

    /// Give a name to a dialect, to settings given by keyword, or to both together.
    #[signature("($module, name, /, dialect='excel', **fmtparams)")]
    fn register_dialect(thread: &mut Thread, args: Args) -> PyResult<()> {
        if args.positional().first().is_some_and(|name| !name.is_instance::<Str>()) {
            bail!(thread, TypeError, "dialect name must be a string");
        }
        let (name, dialect) = subject_and_dialect(thread, "register_dialect", args)?;
        dialects(thread).set(thread, name.clone(), dialect.into())
    }

    /// Forget the dialect of this name.
    fn unregister_dialect(thread: &mut Thread, #[named] name: &Value) -> PyResult<()> {
        dialects(thread).remove(thread, name)?.map(drop).ok_or_else(|| error(thread, "unknown dialect"))
    }

    /// The dialect of this name.
    fn get_dialect(thread: &mut Thread, #[named] name: &Value) -> PyResult {
        dialects(thread).get(thread, name)?.ok_or_else(|| error(thread, "unknown dialect"))
    }

    /// The names of the registered dialects.
    fn list_dialects(thread: &mut Thread) -> PyResult<Vec<Value>> {
        ops::collect(thread, dialects(thread).as_value())
    }

    /// The most characters that a field may have when it is read. A new limit takes effect afterwards.
    fn field_size_limit(
        thread: &mut Thread,
        #[named]
        #[optional]
        new_limit: Option<&Value>,
    ) -> PyResult<isize> {
        let limit = &thread.state::<State>().field_limit;
        match new_limit {
            None => Ok(limit.get()),
            Some(new) if new.class().is::<Int>() => Ok(limit.replace(new.to(thread)?)),
            Some(_) => bail!(thread, TypeError, "limit must be an integer"),
        }
    }
}
