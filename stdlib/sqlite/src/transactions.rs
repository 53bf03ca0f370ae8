//! When transactions begin and end.

use crate::connection::{Connection, undeletable};
use crate::database::Session;
use crate::statement::Statement;
use pyvm_vm::codecs::Label;
use pyvm_vm::prelude::*;
use std::ffi::CStr;

/// The statement that begins a transaction.
#[derive(Clone, Copy)]
pub struct Isolation(&'static CStr);

impl Isolation {
    pub const DEFAULT: Isolation = Isolation(c"BEGIN ");

    fn level(self) -> &'static str {
        self.0.to_str().unwrap_or_default().trim_start_matches("BEGIN ")
    }
}

impl FromValue<'_> for Isolation {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Isolation> {
        if !value.is_instance::<Str>() {
            bail!(thread, TypeError, "isolation_level must be str or None");
        }
        let wanted: Label = value.to(thread)?;
        let known = [Isolation::DEFAULT.0, c"BEGIN DEFERRED", c"BEGIN IMMEDIATE", c"BEGIN EXCLUSIVE"].map(Isolation);
        let found = known.into_iter().find(|known| known.level().eq_ignore_ascii_case(&wanted));
        found.ok_or_else(|| {
            raise!(thread, ValueError, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'")
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Autocommit {
    /// A statement that changes rows begins a transaction, if there is an isolation level.
    #[default]
    Legacy,
    On,
    /// A transaction is always open.
    Off,
}

impl FromValue<'_> for Autocommit {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Autocommit> {
        match (value.as_bool(), value.as_small_int()) {
            (Some(true), _) => Ok(Autocommit::On),
            (Some(false), _) => Ok(Autocommit::Off),
            (_, Some(-1)) => Ok(Autocommit::Legacy),
            _ => bail!(thread, ValueError, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL"),
        }
    }
}

impl Session<'_> {
    pub fn begin_for(self, thread: &mut Thread, statement: &Statement) -> PyResult<()> {
        match (self.connection.autocommit.get(), self.connection.isolation.get()) {
            (Autocommit::Legacy, Some(begin)) if statement.changes_rows() && !self.in_transaction(thread)? => {
                self.run(thread, begin.0)
            }
            _ => Ok(()),
        }
    }

    pub fn commit_before_script(self, thread: &mut Thread) -> PyResult<()> {
        if self.connection.autocommit.get() == Autocommit::Legacy { self.end(thread, c"COMMIT") } else { Ok(()) }
    }

    fn end(self, thread: &mut Thread, how: &CStr) -> PyResult<()> {
        match self.connection.autocommit.get() {
            Autocommit::Legacy if self.in_transaction(thread)? => self.run(thread, how),
            Autocommit::Off => self.run(thread, how).and_then(|()| self.run(thread, c"BEGIN")),
            _ => Ok(()),
        }
    }
}

#[methods(transactions)]
impl Connection {
    /// Make the changes of the open transaction last.
    fn commit(&self, thread: &mut Thread) -> PyResult<()> {
        self.enter(thread, |thread, session| session.end(thread, c"COMMIT"))
    }

    /// Undo the changes of the open transaction.
    fn rollback(&self, thread: &mut Thread) -> PyResult<()> {
        self.enter(thread, |thread, session| session.end(thread, c"ROLLBACK"))
    }

    fn __enter__(this: Obj<Self>, thread: &mut Thread) -> PyResult<Obj<Connection>> {
        this.in_transaction(thread).map(|_| this)
    }

    fn __exit__(&self, thread: &mut Thread, r#type: &Value, _value: &Value, _traceback: &Value) -> PyResult<bool> {
        if !r#type.is_none() {
            self.rollback(thread)?;
        } else if let Err(raised) = self.commit(thread) {
            // A transaction that stayed open would keep the database locked.
            let failure = thread.take_exception(raised);
            self.rollback(thread)?;
            return Err(thread.restore(failure));
        }
        Ok(false)
    }

    #[getter]
    fn in_transaction(&self, thread: &mut Thread) -> PyResult<bool> {
        self.enter_from_any_thread(thread, |thread, session| session.in_transaction(thread))
    }

    #[getter]
    fn isolation_level(&self, thread: &mut Thread) -> PyResult<Option<&'static str>> {
        self.in_transaction(thread).map(|_| self.isolation.get().map(Isolation::level))
    }

    #[setter]
    fn set_isolation_level(&self, thread: &mut Thread, #[optional] level: Option<Option<Isolation>>) -> PyResult<()> {
        self.isolation.set(undeletable(thread, level)?);
        if self.isolation.get().is_none() { self.commit(thread) } else { Ok(()) }
    }

    #[getter]
    fn autocommit(&self, thread: &mut Thread) -> PyResult {
        self.enter(thread, |_, _| match self.autocommit.get() {
            Autocommit::Legacy => Ok(Value::from_i32(-1)),
            mode => Ok(Value::from_bool(mode == Autocommit::On)),
        })
    }

    #[setter]
    fn set_autocommit(&self, thread: &mut Thread, #[optional] mode: Option<Autocommit>) -> PyResult<()> {
        let Some(mode) = mode else { bail!(thread, AttributeError, "cannot delete autocommit attribute") };
        self.enter(thread, |thread, session| {
            self.autocommit.set(mode);
            match (mode, session.in_transaction(thread)?) {
                (Autocommit::On, true) => session.run(thread, c"COMMIT"),
                (Autocommit::Off, false) => session.run(thread, c"BEGIN"),
                _ => Ok(()),
            }
        })
    }
}
