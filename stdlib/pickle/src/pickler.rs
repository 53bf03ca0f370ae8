//! `Pickler`, and the view of its memo.

use crate::refuse;
use crate::save::{Memo, Saver, Settings};
use pyvm_vm::prelude::*;
use std::cell::Cell;

/// Writes pickles to a binary file. An object that is in several of them is written once.
#[class(name = "_pickle.Pickler", subclassable)]
#[derive(Default)]
pub struct Pickler {
    settings: Guarded<Settings>,
    memo: Guarded<Memo>,
    dispatch_table: Field<Option<Value>>,
    /// What has been assigned to the attribute, which hides the method.
    persistent_id: Field<Option<Value>>,
    #[untraced]
    is_running: Cell<bool>,
}

/// Whether an attribute that was looked up is the built-in method of this name, bound.
pub fn is_own_method(
    thread: &mut Thread,
    attribute: &Value,
    owner: &Value,
    class: &Type,
    name: &Obj<Str>,
) -> PyResult<bool> {
    let own = class.lookup(thread, name).map(|own| ops::bind(thread, &own, Some(owner), class)).transpose()?;
    own.map_or(
        Ok(false),
        |own| Ok(std::ptr::eq(own.class(), attribute.class()) && ops::equal(thread, &own, attribute)?),
    )
}

impl Pickler {
    fn check_idle(&self, thread: &Thread) -> PyResult<()> {
        if self.is_running.get() { Err(raise!(thread, RuntimeError, "Pickler object is already used")) } else { Ok(()) }
    }

    fn write(this: &Obj<Self>, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let (mut settings, name) = (this.settings.get(thread).clone(), name!(thread, "persistent_id"));
        let hook = ops::get_attr(thread, this.as_value(), name)?;
        settings.persistent_id =
            (!is_own_method(thread, &hook, this.as_value(), Pickler::class(), name)?).then_some(hook);
        settings.reducer_override = ops::lookup_attr(thread, this.as_value(), name!(thread, "reducer_override"))?;
        settings.dispatch_table = this.dispatch_table.get();
        Saver::new(&settings, &this.memo).dump(thread, object).map(drop)
    }
}

fn flag(thread: &mut Thread, value: Option<&Value>) -> PyResult<bool> {
    let Some(value) = value else { bail!(thread, TypeError, "can't delete numeric/char attribute") };
    value.to::<i64>(thread).map(|number| number != 0)
}

#[methods]
impl Pickler {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, Pickler::default())
    }

    fn __init__(
        this: &Obj<Self>,
        thread: &mut Thread,
        #[named] file: &Value,
        #[default(None)] protocol: Option<i64>,
        #[default(true)] fix_imports: bool,
        #[default(None)] buffer_callback: Option<Value>,
    ) -> PyResult<()> {
        this.check_idle(thread)?;
        let settings = Settings::new(thread, Some(file), protocol, fix_imports, buffer_callback)?;
        *this.settings.edit(thread) = settings;
        this.clear_memo(thread);
        if !this.dispatch_table.is_some() {
            this.dispatch_table.set(ops::lookup_attr(thread, this.as_value(), name!(thread, "dispatch_table"))?);
        }
        Ok(())
    }

    /// Write the pickle of an object to the file.
    fn dump(this: &Obj<Self>, thread: &mut Thread, obj: &Value) -> PyResult<()> {
        if this.settings.get(thread).write.is_none() {
            refuse!(
                thread,
                PicklingError,
                "Pickler.__init__() was not called by {}.__init__()",
                this.as_value().class()
            );
        }
        this.check_idle(thread)?;
        this.is_running.set(true);
        let outcome = Pickler::write(this, thread, obj);
        this.is_running.set(false);
        outcome
    }

    /// Forget which objects have been written.
    fn clear_memo(&self, thread: &mut Thread) {
        *self.memo.edit(thread) = Memo::default();
    }

    /// Return None. A subclass may return something that stands for the object.
    #[name("persistent_id")]
    fn no_persistent_id(&self, _obj: &Value) {}

    fn __getattribute__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        let assigned = this.persistent_id.get().filter(|_| name.as_value().is_text("persistent_id"));
        let found = assigned.map_or_else(|| ops::generic_attr(thread, this.as_value(), name), |hook| Ok(Some(hook)))?;
        found.ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name))
    }

    fn __setattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>, value: Value) -> PyResult<()> {
        assign(thread, this.as_value(), name, Some(value), ("persistent_id", &this.persistent_id))
    }

    fn __delattr__(this: &Obj<Self>, thread: &mut Thread, name: &Obj<Str>) -> PyResult<()> {
        assign(thread, this.as_value(), name, None, ("persistent_id", &this.persistent_id))
    }

    #[getter]
    fn bin(&self, thread: &mut Thread) -> u8 {
        self.settings.get(thread).is_binary.into()
    }

    #[setter]
    fn set_bin(&self, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        flag(thread, value).map(|flag| self.settings.edit(thread).is_binary = flag)
    }

    #[getter]
    fn fast(&self, thread: &mut Thread) -> u8 {
        self.settings.get(thread).is_fast.into()
    }

    #[setter]
    fn set_fast(&self, thread: &mut Thread, #[optional] value: Option<&Value>) -> PyResult<()> {
        flag(thread, value).map(|flag| self.settings.edit(thread).is_fast = flag)
    }

    #[getter]
    fn dispatch_table(this: &Obj<Self>, thread: &mut Thread) -> PyResult {
        this.dispatch_table
            .get()
            .ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name!(thread, "dispatch_table")))
    }

    #[setter]
    fn set_dispatch_table(&self, #[optional] table: Option<Value>) {
        self.dispatch_table.set(table);
    }

    #[getter]
    fn memo(this: Obj<Self>, thread: &mut Thread) -> Obj<MemoView> {
        thread.make(MemoView { pickler: this })
    }

    #[setter]
    fn set_memo(&self, thread: &mut Thread, #[optional] memo: Option<&Value>) -> PyResult<()> {
        let Some(memo) = memo else { bail!(thread, TypeError, "attribute deletion is not supported") };
        let (mut copy, mut position) = (Memo::default(), 0);
        match (memo.downcast::<MemoView>(), memo.downcast::<Dict>()) {
            (Some(view), _) => copy = view.pickler.memo.get(thread).clone(),
            (_, Some(entries)) => {
                while let Some((_, entry)) = entries.next_item(thread, &mut position) {
                    let Some([number, object]) = entry.downcast::<Tuple>().map(|pair| pair.items()) else {
                        bail!(thread, TypeError, "'memo' values must be 2-item tuples");
                    };
                    copy.insert(object.clone(), number.to(thread)?);
                }
            }
            _ => bail!(
                thread,
                TypeError,
                "'memo' attribute must be a PicklerMemoProxy object or dict, not {}",
                memo.class()
            ),
        }
        *self.memo.edit(thread) = copy;
        Ok(())
    }
}

/// Sets or deletes an attribute. The one that `hook` names has its own place, so it can be set without a `__dict__`.
pub fn assign(
    thread: &mut Thread,
    object: &Value,
    name: &Obj<Str>,
    value: Option<Value>,
    hook: (&str, &Field<Option<Value>>),
) -> PyResult<()> {
    if !name.as_value().is_text(hook.0) {
        return ops::generic_set_attr(thread, object, name, value);
    }
    hook.1.set(value);
    Ok(())
}

/// The memo of a Pickler.
#[class(name = "_pickle.PicklerMemoProxy", unhashable)]
struct MemoView {
    pickler: Obj<Pickler>,
}

#[methods]
impl MemoView {
    /// Forget which objects have been written.
    fn clear(&self, thread: &mut Thread) {
        self.pickler.clear_memo(thread);
    }

    /// Return a dict from the id of each object to its number and itself.
    fn copy(&self, thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let (memo, copy) = (self.pickler.memo.get(thread).clone(), Dict::new(thread));
        memo.iter().try_for_each(|(number, object)| {
            copy.set(thread, thread.value(object.id()), thread.value((number, object)))
        })?;
        Ok(copy)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult {
        self.copy(thread).map(|copy| thread.value((Dict::class(), (copy,))))
    }
}
