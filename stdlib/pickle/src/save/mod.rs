//! Turning objects into a pickle.

mod containers;
mod memo;
mod output;
mod reduction;
mod scalars;

use crate::opcode::*;
use crate::{HIGHEST_PROTOCOL, PickleBuffer, refuse};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{BaseException, ByteArray, FrozenSet, Function, Set};

pub use memo::Memo;

#[derive(Clone, Default, pyvm_vm::Trace)]
pub struct Settings {
    /// The file's method. Without one, the pickle is returned.
    pub write: Option<Value>,
    pub protocol: u8,
    pub is_binary: bool,
    /// Keeps no memo.
    pub is_fast: bool,
    fix_imports: bool,
    buffer_callback: Option<Value>,
    pub dispatch_table: Option<Value>,
    pub persistent_id: Option<Value>,
    pub reducer_override: Option<Value>,
}

impl Settings {
    pub fn new(
        thread: &mut Thread,
        file: Option<&Value>,
        protocol: Option<i64>,
        fix_imports: bool,
        buffer_callback: Option<Value>,
    ) -> PyResult<Settings> {
        let protocol = protocol.filter(|&protocol| protocol >= 0).unwrap_or(HIGHEST_PROTOCOL.into());
        if protocol > HIGHEST_PROTOCOL.into() {
            bail!(thread, ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}");
        }
        let write = file.map(|file| {
            let write = ops::lookup_attr(thread, file, name!(thread, "write"))?;
            write.ok_or_else(|| raise!(thread, TypeError, "file must have a 'write' attribute"))
        });
        let write = write.transpose()?;
        if buffer_callback.is_some() && protocol < 5 {
            bail!(thread, ValueError, "buffer_callback needs protocol >= 5");
        }
        let (is_binary, fix_imports) = (protocol > 0, fix_imports && protocol < 3);
        Ok(Settings { write, protocol: protocol as u8, is_binary, fix_imports, buffer_callback, ..Settings::default() })
    }
}

pub struct Saver<'a> {
    settings: &'a Settings,
    protocol: u8,
    memo: &'a Guarded<Memo>,
    out: Vec<u8>,
    /// Where the header of the frame that is being filled is.
    frame: Option<usize>,
    /// Without a memo, the lists and dicts that are being written, so that a cycle is noticed.
    open: hashbrown::HashSet<u64>,
    /// `copyreg.dispatch_table`, once it is needed.
    reducers: Option<Value>,
    /// The version of the last class that was found to have no say in how it is pickled.
    plain_class: Option<u32>,
}

fn class_name(thread: &Thread, value: &Value) -> String {
    let name = value.class().full_name(thread);
    name.strip_prefix("__main__.").unwrap_or(&name).to_owned()
}

/// Adds a note to any exception, which says what part of `owner` was being written.
#[inline(always)]
fn noting<T>(
    thread: &mut Thread,
    outcome: PyResult<T>,
    owner: &Value,
    part: impl FnOnce(&mut Thread) -> PyResult<String>,
) -> PyResult<T> {
    outcome.map_err(|raised| add_note(thread, raised, owner, Box::new(part)))
}

type Part<'a> = Box<dyn FnOnce(&mut Thread) -> PyResult<String> + 'a>;

#[cold]
fn add_note(thread: &mut Thread, raised: Raised, owner: &Value, part: Part) -> Raised {
    let exception = thread.take_exception(raised);
    let noted = part(thread).and_then(|part| {
        let note = thread.str(&format!("when serializing {} {part}", class_name(thread, owner)));
        BaseException::note(&exception, thread, note)
    });
    // The note is a courtesy, and a failure to make it must not hide the error.
    noted.err().into_iter().for_each(|raised| drop(thread.take_exception(raised)));
    thread.restore(exception)
}

impl<'a> Saver<'a> {
    pub fn new(settings: &'a Settings, memo: &'a Guarded<Memo>) -> Self {
        let out = Vec::with_capacity(1024);
        Saver {
            settings,
            protocol: settings.protocol,
            memo,
            out,
            frame: None,
            open: Default::default(),
            reducers: None,
            plain_class: None,
        }
    }

    /// Writes a whole pickle, and gives it unless it has gone to a file.
    pub fn dump(mut self, thread: &mut Thread, object: &Value) -> PyResult<Vec<u8>> {
        if self.protocol >= 2 {
            self.out.extend([PROTO, self.protocol]);
        }
        self.start_frame();
        self.save(thread, object)?;
        self.out.push(STOP);
        self.end_frame();
        self.flush(thread).map(|()| self.out)
    }

    #[inline(always)]
    fn save(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        self.between_instructions(thread)?;
        if let Some(hook) = &self.settings.persistent_id
            && self.save_persistent(thread, hook, object)?
        {
            return Ok(());
        }
        match object.as_small_int() {
            Some(small @ 0..0x100) if self.settings.is_binary => {
                self.with_argument(BININT1, [small as u8]);
                Ok(())
            }
            _ => self.save_itself(thread, object),
        }
    }

    fn save_part(&mut self, thread: &mut Thread, part: &Value, owner: &Value, role: &'static str) -> PyResult<()> {
        let outcome = self.save(thread, part);
        noting(thread, outcome, owner, |_| Ok(role.into()))
    }

    fn save_persistent(&mut self, thread: &mut Thread, hook: &Value, object: &Value) -> PyResult<bool> {
        let id = ops::call(thread, hook, [object])?;
        if id.is_none() {
            return Ok(false);
        }
        if self.settings.is_binary {
            self.save_itself(thread, &id)?;
            self.out.push(BINPERSID);
            return Ok(true);
        }
        match ops::str(thread, &id)?.as_ascii() {
            Some(text) => self.line(PERSID, text.as_bytes()),
            None => refuse!(thread, PicklingError, "persistent IDs in protocol 0 must be ASCII strings"),
        }
        Ok(true)
    }

    #[inline(always)]
    fn save_itself(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        match object.exact::<Str>() {
            Some(text) => self.save_str(thread, text),
            None => self.save_other(thread, object),
        }
    }

    #[inline(never)]
    fn save_other(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if object.class().is::<Int>()
            && let Some(int) = object.as_int()
        {
            return self.save_int(thread, int);
        }
        if self.save_atom(object) || self.save_reference(thread, object) {
            return Ok(());
        }
        self.save_compound(thread, object)
    }

    #[inline(never)]
    fn save_compound(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let class = object.class();
        thread.check_stack()?;
        if let Some(dict) = object.exact::<Dict>() {
            self.guarding_cycles(thread, object, |this, thread| this.save_dict(thread, dict))
        } else if let Some(list) = object.exact::<List>() {
            self.guarding_cycles(thread, object, |this, thread| this.save_list(thread, list))
        } else if let Some(tuple) = object.exact::<Tuple>() {
            self.save_tuple(thread, tuple)
        } else if let Some(bytes) = object.exact::<Bytes>() {
            self.save_bytes(thread, bytes, object)
        } else if class.is::<Set>() || class.is::<FrozenSet>() {
            self.save_set(thread, object)
        } else if let Some(array) = object.exact::<ByteArray>() {
            self.save_array(thread, &ByteArray::export(array), object)
        } else if let Some(buffer) = object.exact::<PickleBuffer>() {
            self.save_buffer(thread, buffer)
        } else {
            self.save_object(thread, object, class.is::<Type>() || class.is::<Function>())
        }
    }

    #[inline]
    fn guarding_cycles(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        save: impl FnOnce(&mut Self, &mut Thread) -> PyResult<()>,
    ) -> PyResult<()> {
        if self.settings.is_fast && !self.open.insert(object.id()) {
            let (class, id) = (object.class(), object.id());
            bail!(
                thread,
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {class} at {id:#x}"
            );
        }
        save(self, thread)?;
        if self.settings.is_fast {
            self.open.remove(&object.id());
        }
        Ok(())
    }

    #[inline(always)]
    fn number_of(&self, thread: &Thread, object: &Value) -> Option<usize> {
        self.memo.get(thread).number_of(object)
    }

    /// Refers to an object that has been written already.
    #[inline(always)]
    fn save_reference(&mut self, thread: &Thread, object: &Value) -> bool {
        self.number_of(thread, object).map(|number| self.numbered([GET, BINGET, LONG_BINGET], number)).is_some()
    }

    /// Notes the object that has just been written.
    #[inline]
    fn remember(&mut self, thread: &mut Thread, object: &Value) {
        if self.settings.is_fast {
            return;
        }
        let memo = self.memo.edit(thread);
        let number = memo.count();
        memo.insert(object.clone(), number);
        if self.protocol >= 4 { self.out.push(MEMOIZE) } else { self.numbered([PUT, BINPUT, LONG_BINPUT], number) }
    }

    /// Writes whichever of the textual, short and long forms of an instruction suits.
    #[inline(always)]
    fn numbered(&mut self, [text, short, long]: [u8; 3], number: usize) {
        match u8::try_from(number) {
            _ if !self.settings.is_binary => self.line(text, number.to_string().as_bytes()),
            Ok(small) => self.with_argument(short, [small]),
            Err(_) => self.with_argument(long, (number as u32).to_le_bytes()),
        }
    }
}
