//! `Unpickler`, and the view of its memo.

use crate::load::{self, Input, Loader, Memo, Settings};
use crate::pickler::assign;
use crate::refuse;
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// Reads pickles from a binary file. A pickle can run any code, so it must be trusted.
#[class(name = "_pickle.Unpickler", subclassable)]
#[derive(Default)]
pub struct Unpickler {
    settings: Guarded<Settings>,
    /// `None` before `__init__`, and while a pickle is being read.
    input: Guarded<Option<Input>>,
    memo: Guarded<Memo>,
    /// What has been assigned to the attribute, which hides the method.
    persistent_load: Field<Option<Value>>,
    #[untraced]
    pub protocol: Cell<u8>,
    #[untraced]
    is_running: Cell<bool>,
}

impl Unpickler {
    fn check_idle(&self, thread: &Thread) -> PyResult<()> {
        if self.is_running.get() {
            Err(raise!(thread, RuntimeError, "Unpickler object is already used"))
        } else {
            Ok(())
        }
    }
}

#[methods]
impl Unpickler {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, Unpickler::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named] file: &Value,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[optional] encoding: Option<Obj<Str>>,
        #[optional] errors: Option<Obj<Str>>,
        #[default(None)] buffers: Option<&Value>,
    ) -> PyResult<()> {
        self.check_idle(thread)?;
        let (input, settings) =
            (Input::of_file(thread, file)?, Settings::new(thread, fix_imports, encoding, errors, buffers)?);
        *self.settings.edit(thread) = settings;
        *self.input.edit(thread) = Some(input);
        *self.memo.edit(thread) = Memo::default();
        Ok(())
    }

    /// Read the next pickle, and return its object.
    fn load(this: &Obj<Self>, thread: &mut Thread) -> PyResult {
        this.check_idle(thread)?;
        let Some(mut input) = this.input.edit(thread).take() else {
            refuse!(
                thread,
                UnpicklingError,
                "Unpickler.__init__() was not called by {}.__init__()",
                this.as_value().class()
            );
        };
        let settings = this.settings.get(thread).clone();
        this.is_running.set(true);
        this.protocol.set(0);
        let outcome = Loader::new(&settings, &mut input, &this.memo, Some(this)).load(thread);
        this.is_running.set(false);
        *this.input.edit(thread) = Some(input);
        outcome
    }

    /// Import a module and return one of its globals. A subclass can limit what a pickle may name.
    fn find_class(&self, thread: &mut Thread, module_name: Obj<Str>, global_name: Obj<Str>) -> PyResult {
        let fix_imports = self.settings.get(thread).fix_imports;
        load::find_global(thread, module_name, global_name, self.protocol.get(), fix_imports)
    }

    /// Raise UnpicklingError. A subclass may return the object that the id stands for.
    #[name("persistent_load")]
    fn no_persistent_load(&self, thread: &mut Thread, _pid: &Value) -> PyResult {
        load::refuse_persistent(thread)
    }

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let assigned = this.persistent_load.get().filter(|_| name.as_value().is_text("persistent_load"));
        let found = assigned.map_or_else(|| ops::generic_attr(thread, this.as_value(), name), |hook| Ok(Some(hook)))?;
        found.ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name))
    }

    fn __setattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>, value: Value) -> PyResult<()> {
        assign(thread, this.as_value(), name, Some(value), ("persistent_load", &this.persistent_load))
    }

    fn __delattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult<()> {
        assign(thread, this.as_value(), name, None, ("persistent_load", &this.persistent_load))
    }

    #[getter]
    fn memo(this: Obj<Self>, thread: &mut Thread) -> Obj<MemoView> {
        thread.make(MemoView { unpickler: this })
    }

    #[setter]
    fn set_memo(&self, thread: &mut Thread, #[optional] memo: Option<&Value>) -> PyResult<()> {
        let Some(memo) = memo else { bail!(thread, TypeError, "attribute deletion is not supported") };
        let (mut copy, mut position) = (Memo::default(), 0);
        match (memo.downcast::<MemoView>(), memo.downcast::<Dict>()) {
            (Some(view), _) => copy = view.unpickler.memo.get(thread).clone(),
            (_, Some(entries)) => {
                while let Some((key, object)) = entries.next_item(thread, &mut position) {
                    match key.as_int().map(|number| usize::try_from(number.saturate())) {
                        Some(Ok(number)) => copy.insert(number, object),
                        Some(Err(_)) => bail!(thread, ValueError, "memo key must be positive integers."),
                        None => bail!(thread, TypeError, "memo key must be integers"),
                    }
                }
            }
            _ => bail!(
                thread,
                TypeError,
                "'memo' attribute must be an UnpicklerMemoProxy object or dict, not {}",
                memo.class()
            ),
        }
        *self.memo.edit(thread) = copy;
        Ok(())
    }
}

/// The memo of an Unpickler.
#[class(name = "_pickle.UnpicklerMemoProxy", unhashable)]
struct MemoView {
    unpickler: Obj<Unpickler>,
}

#[methods]
impl MemoView {
    /// Forget the objects that have been read.
    fn clear(&self, thread: &mut Thread) {
        *self.unpickler.memo.edit(thread) = Memo::default();
    }

    /// Return a dict from each number to its object.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let (memo, copy) = (self.unpickler.memo.get(thread).clone(), Dict::new(thread));
        memo.iter().try_for_each(|(number, object)| copy.set(thread, thread.value(number), object.clone()))?;
        Ok(copy)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        self.copy(thread).map(|copy| thread.value((Dict::class(), (copy,))))
    }
}
