//! The `_sqlite3` module.
#![deny(clippy::undocumented_unsafe_blocks)]

mod blob;
mod connection;
mod cursor;
mod database;
mod errors;
mod functions;
mod hooks;
mod maintenance;
mod math;
mod row;
mod statement;
mod transactions;
mod values;

use connection::Connection;
use libsqlite3_sys as ffi;
use pyvm_vm::codecs::Label;
use pyvm_vm::prelude::*;
use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, CString};

pub static MODULE: NativeModule = NativeModule {
    name: "_sqlite3",
    doc: "The native half of the sqlite3 package.",
    functions: &[Sqlite::functions],
    classes: &[Connection::TYPE, cursor::Cursor::TYPE, row::Row::TYPE, blob::Blob::TYPE, values::PrepareProtocol::TYPE],
    setup,
};

const AUTHORIZER_ACTIONS: &str = "CREATE_INDEX CREATE_TABLE CREATE_TEMP_INDEX CREATE_TEMP_TABLE CREATE_TEMP_TRIGGER \
    CREATE_TEMP_VIEW CREATE_TRIGGER CREATE_VIEW DELETE DROP_INDEX DROP_TABLE DROP_TEMP_INDEX DROP_TEMP_TABLE \
    DROP_TEMP_TRIGGER DROP_TEMP_VIEW DROP_TRIGGER DROP_VIEW INSERT PRAGMA READ SELECT TRANSACTION UPDATE ATTACH DETACH \
    ALTER_TABLE REINDEX ANALYZE CREATE_VTABLE DROP_VTABLE FUNCTION SAVEPOINT RECURSIVE";
const LIMITS: &str = "LENGTH SQL_LENGTH COLUMN EXPR_DEPTH COMPOUND_SELECT VDBE_OP FUNCTION_ARG ATTACHED \
    LIKE_PATTERN_LENGTH VARIABLE_NUMBER TRIGGER_DEPTH WORKER_THREADS";
const SWITCHES: &str = "ENABLE_FKEY ENABLE_TRIGGER ENABLE_FTS3_TOKENIZER ENABLE_LOAD_EXTENSION NO_CKPT_ON_CLOSE \
    ENABLE_QPSG TRIGGER_EQP RESET_DATABASE DEFENSIVE WRITABLE_SCHEMA LEGACY_ALTER_TABLE DQS_DML DQS_DDL ENABLE_VIEW \
    LEGACY_FILE_FORMAT TRUSTED_SCHEMA";

/// What the program has registered.
struct Registry {
    /// By class and protocol.
    adapters: Obj<Dict>,
    /// By the name of a column's type, in capitals.
    converters: Obj<Dict>,
    adapts_plain_values: Cell<bool>,
    shows_callback_errors: Cell<bool>,
}

fn registry(thread: &Thread) -> &'static Registry {
    thread.state::<OnceCell<Registry>>().get_or_init(|| Registry {
        adapters: Dict::new(thread),
        converters: Dict::new(thread),
        adapts_plain_values: false.into(),
        shows_callback_errors: false.into(),
    })
}

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    for (prefix, names, first) in
        [("", "DENY IGNORE", 1), ("", AUTHORIZER_ACTIONS, 1), ("LIMIT_", LIMITS, 0), ("DBCONFIG_", SWITCHES, 1002)]
    {
        for (name, number) in names.split_ascii_whitespace().zip(first..) {
            module.dict.define(thread, &format!("SQLITE_{prefix}{name}"), number);
        }
    }
    errors::codes().for_each(|(name, code)| module.dict.define(thread, &name, code));
    errors::CLASSES.iter().for_each(|class| module.dict.set_name(thread, &class.name(thread), class.to_value()));
    module.define_numbers(thread, "PARSE_DECLTYPES=1 PARSE_COLNAMES=2 LEGACY_TRANSACTION_CONTROL=-1 threadsafety=3");
    module.dict.define(thread, "sqlite_version", ffi::SQLITE_VERSION.to_str().ok());
    module.dict.define(thread, "adapters", &registry(thread).adapters);
    module.dict.define(thread, "converters", &registry(thread).converters);
    Ok(())
}

/// A `str` argument, as C takes it.
struct Name(CString);

impl From<&CStr> for Name {
    fn from(name: &CStr) -> Name {
        Name(name.into())
    }
}

impl FromValue<'_> for Name {
    fn from_value(thread: &mut Thread, value: &Value, parameter: Parameter) -> PyResult<Name> {
        Label::from_value(thread, value, parameter).map(|name| Name(CString::new(&*name).unwrap_or_default()))
    }
}

/// The place of `factory` among the arguments of `connect`.
const FACTORY: usize = 5;

struct Sqlite;

#[functions("_sqlite3")]
impl Sqlite {
    /// Open a database. The arguments are those of Connection, which is the default factory.
    fn connect(thread: &mut Thread, args: Args) -> PyResult {
        if args.positional().len() > 1 {
            let message = "Passing more than 1 positional argument to sqlite3.connect() is deprecated. Parameters 'timeout', \
        'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and 'uri' will \
        become keyword-only parameters in Python 3.15.";
            thread.warn::<exc::DeprecationWarning>(1, message)?;
        }
        let named = args.keywords().find(|(name, _)| ***name == *"factory").map(|(_, factory)| factory);
        let factory =
            args.positional().get(FACTORY).or(named).cloned().unwrap_or_else(|| Connection::class().to_value());
        ops::call_args(thread, &factory, args)
    }

    /// Say whether the text seems to end with a whole SQL statement.
    fn complete_statement(#[named] statement: Name) -> bool {
        // SAFETY: the text is a C string.
        unsafe { ffi::sqlite3_complete(statement.0.as_ptr()) != 0 }
    }

    /// Have a function turn the instances of a class into values that SQLite can store.
    fn register_adapter(thread: &mut Thread, r#type: &Value, adapter: Value) -> PyResult<()> {
        if [Int::class(), Float::class(), Str::class(), pyvm_vm::types::ByteArray::class()]
            .iter()
            .any(|plain| plain.to_value().is(r#type))
        {
            registry(thread).adapts_plain_values.set(true);
        }
        registry(thread).adapters.set(thread, thread.value((r#type, values::PrepareProtocol::class())), adapter)
    }

    /// Have a function turn the bytes of columns of a named type into objects.
    fn register_converter(thread: &mut Thread, typename: &Obj<Str>, converter: Value) -> PyResult<()> {
        let name = ops::call_method(thread, typename.as_value(), name!(thread, "upper"), [])?;
        registry(thread).converters.set(thread, name, converter)
    }

    /// Return an object adapted to a protocol, or alt if it cannot be.
    fn adapt(
        thread: &mut Thread,
        obj: &Value,
        #[optional] proto: Option<Value>,
        #[optional] alt: Option<Value>,
    ) -> PyResult {
        let protocol = proto.unwrap_or_else(|| values::PrepareProtocol::class().to_value());
        values::adapt(thread, obj, &protocol)?.or(alt).ok_or_else(|| errors::misuse(thread, "can't adapt"))
    }

    /// Choose whether the exceptions of functions that SQLite calls are shown.
    fn enable_callback_tracebacks(thread: &mut Thread, enable: bool) {
        registry(thread).shows_callback_errors.set(enable);
    }
}
