//! The exceptions, and the names of SQLite's result codes.

use libsqlite3_sys as ffi;
use pyvm_vm::prelude::*;
use pyvm_vm::value::Static;

macro_rules! exceptions {
    ($($name:literal $class:ident($base:ty))+) => {
        $(
            #[class(name = $name, base = $base, payload = exc::BaseException, subclassable, weakrefs)]
            pub struct $class;
        )+
        pub static CLASSES: &[&Static<Type>] = &[$($class::TYPE),+];
    };
}

exceptions! {
    "sqlite3.Warning" Warning(exc::Exception)
    "sqlite3.Error" Error(exc::Exception)
    "sqlite3.InterfaceError" InterfaceError(Error)
    "sqlite3.DatabaseError" DatabaseError(Error)
    "sqlite3.InternalError" InternalError(DatabaseError)
    "sqlite3.OperationalError" OperationalError(DatabaseError)
    "sqlite3.ProgrammingError" ProgrammingError(DatabaseError)
    "sqlite3.IntegrityError" IntegrityError(DatabaseError)
    "sqlite3.DataError" DataError(DatabaseError)
    "sqlite3.NotSupportedError" NotSupportedError(DatabaseError)
}

/// Each primary code from zero up, followed by its extended ones from one up. A dash is a number that is not in use.
const CODES: &str = "OK:LOAD_PERMANENTLY:SYMLINK ERROR:MISSING_COLLSEQ:RETRY:SNAPSHOT INTERNAL PERM ABORT:-:ROLLBACK \
    BUSY:RECOVERY:SNAPSHOT:TIMEOUT LOCKED:SHAREDCACHE:VTAB NOMEM \
    READONLY:RECOVERY:CANTLOCK:ROLLBACK:DBMOVED:CANTINIT:DIRECTORY INTERRUPT \
    IOERR:READ:SHORT_READ:WRITE:FSYNC:DIR_FSYNC:TRUNCATE:FSTAT:UNLOCK:RDLOCK:DELETE:BLOCKED:NOMEM:ACCESS:\
    CHECKRESERVEDLOCK:LOCK:CLOSE:DIR_CLOSE:SHMOPEN:SHMSIZE:SHMLOCK:SHMMAP:SEEK:DELETE_NOENT:MMAP:GETTEMPPATH:CONVPATH:\
    VNODE:AUTH:BEGIN_ATOMIC:COMMIT_ATOMIC:ROLLBACK_ATOMIC:DATA:CORRUPTFS CORRUPT:VTAB:SEQUENCE:INDEX NOTFOUND FULL \
    CANTOPEN:NOTEMPDIR:ISDIR:FULLPATH:CONVPATH:DIRTYWAL:SYMLINK PROTOCOL EMPTY SCHEMA TOOBIG \
    CONSTRAINT:CHECK:COMMITHOOK:FOREIGNKEY:FUNCTION:NOTNULL:PRIMARYKEY:TRIGGER:UNIQUE:VTAB:ROWID:PINNED MISMATCH MISUSE \
    NOLFS AUTH:USER FORMAT RANGE NOTADB NOTICE:RECOVER_WAL:RECOVER_ROLLBACK WARNING:AUTOINDEX";

pub fn codes() -> impl Iterator<Item = (String, i32)> {
    let families = CODES.split_ascii_whitespace().zip(0..).chain([("ROW", 100), ("DONE", 101)]);
    families.flat_map(|(family, primary)| {
        let (stem, endings) = family.split_once(':').unwrap_or((family, "-"));
        let extended = endings.split(':').zip(1..).filter(|(ending, _)| *ending != "-");
        let extended = extended.map(move |(ending, number)| (format!("SQLITE_{stem}_{ending}"), primary | number << 8));
        std::iter::once((format!("SQLITE_{stem}"), primary)).chain(extended)
    })
}

pub fn raise<E: Class>(thread: &Thread, message: impl std::fmt::Display) -> Raised {
    thread.raise(E::class(), format_args!("{message}"))
}

pub fn misuse(thread: &Thread, message: impl std::fmt::Display) -> Raised {
    raise::<ProgrammingError>(thread, message)
}

/// Raises the exception for an extended result code.
pub fn from_code(thread: &mut Thread, code: i32, message: &str) -> Raised {
    let class = match code & 0xff {
        ffi::SQLITE_NOMEM => return thread.raise_with::<exc::MemoryError>(&[]),
        ffi::SQLITE_INTERNAL | ffi::SQLITE_NOTFOUND => InternalError::class(),
        ffi::SQLITE_CORRUPT => DatabaseError::class(),
        ffi::SQLITE_ERROR..=ffi::SQLITE_SCHEMA => OperationalError::class(),
        ffi::SQLITE_TOOBIG => DataError::class(),
        ffi::SQLITE_CONSTRAINT | ffi::SQLITE_MISMATCH => IntegrityError::class(),
        ffi::SQLITE_MISUSE | ffi::SQLITE_RANGE => InterfaceError::class(),
        _ => DatabaseError::class(),
    };
    let exception = thread.take_exception(thread.raise(class, format_args!("{message}")));
    if let Some(attributes) = exception.as_value().instance_dict(thread) {
        attributes.define(thread, "sqlite_errorcode", code);
        attributes.define(
            thread,
            "sqlite_errorname",
            codes().find(|known| known.1 == code).map_or("unknown".into(), |known| known.0),
        );
    }
    thread.restore(exception)
}
