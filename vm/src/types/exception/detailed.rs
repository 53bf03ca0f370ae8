//! The exceptions that keep a few details of what went wrong, or show them in their own way.

use super::BaseException;
use super::classes::{AttributeError, ImportError, KeyError, NameError, StopIteration, SyntaxError, SystemExit};
use crate::prelude::*;
use pyvm_text::TextBuf;

type Instance = Obj<BaseException>;

/// Stores the positional arguments, and each keyword argument in the slot that `names` gives it from `first` on.
fn take_keywords(
    this: &Instance,
    thread: &Thread,
    class: &str,
    args: Args,
    first: usize,
    names: &[&str],
) -> PyResult<()> {
    this.store_args(thread, args.positional());
    let slots = &this.as_value().slots()[first..first + names.len()];
    slots.iter().for_each(|slot| slot.set(None));
    for (name, value) in args.keywords() {
        let Some(index) = names.iter().position(|known| **name == **known) else {
            let hint = crate::native::suggest(&name.to_string(), &mut names.iter().map(|&known| known.into()));
            bail!(thread, TypeError, "{class}() got an unexpected keyword argument '{name}'{hint}");
        };
        slots[index].set(Some(value.clone()));
    }
    Ok(())
}

#[methods]
impl StopIteration {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        let args = BaseException::initialize(this, thread, args)?;
        this.as_value().set_slot(0, args.first().cloned().unwrap_or_default());
        Ok(())
    }
}

#[methods]
impl SystemExit {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        match BaseException::initialize(this, thread, args)? {
            [] => {}
            [code] => this.as_value().set_slot(0, code.clone()),
            _ => this.as_value().set_slot(0, this.args.get().into()),
        }
        Ok(())
    }
}

#[methods]
impl KeyError {
    fn __str__(this: &Instance, thread: &mut Thread) -> PyResult<Obj<Str>> {
        match this.args.get().items() {
            [key] => ops::repr(thread, key),
            _ => this.show_args(thread),
        }
    }
}

#[methods]
impl NameError {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        take_keywords(this, thread, "NameError", args, 0, &["name"])
    }
}

#[methods]
impl AttributeError {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        take_keywords(this, thread, "AttributeError", args, 0, &["name", "obj"])
    }

    /// The state leaves out `obj`, which often cannot be pickled.
    fn __getstate__(this: &Instance, thread: &mut Thread) -> Obj<Dict> {
        let state = this.as_value().instance_dict(thread).map_or_else(|| Dict::new(thread), |own| own.copy(thread));
        if let Some(name) = this.as_value().slots()[0].get() {
            state.define(thread, "name", name);
        }
        state.define(thread, "args", this.args.get());
        state
    }

    fn __reduce__(this: &Instance, thread: &mut Thread) -> Value {
        let state = AttributeError::__getstate__(this, thread);
        thread.value((this.as_value().class(), this.args.get(), state))
    }
}

#[methods]
impl ImportError {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        take_keywords(this, thread, "ImportError", args, 1, &["name", "path", "name_from"])?;
        let positional = args.positional();
        this.as_value().slots()[0].set(positional.first().filter(|_| positional.len() == 1).cloned());
        Ok(())
    }

    fn __str__(this: &Instance, thread: &mut Thread) -> PyResult<Obj<Str>> {
        this.as_value().slot(0).exact::<Str>().cloned().map_or_else(|| this.show_args(thread), Ok)
    }

    fn __reduce__(this: &Instance, thread: &mut Thread) -> Value {
        BaseException::reduce(this, thread, this.args.get(), &[(1, "name"), (2, "path"), (3, "name_from")])
    }
}

#[methods]
impl SyntaxError {
    fn __init__(this: &Instance, thread: &mut Thread, args: Args) -> PyResult<()> {
        const METADATA: usize = 8;
        let args = BaseException::initialize(this, thread, args)?;
        let slots = this.as_value().slots();
        if let Some(message) = args.first() {
            slots[0].set(Some(message.clone()));
        }
        let [_, details] = args else { return Ok(()) };
        let details = ops::to_tuple(thread, details)?;
        match details.len() {
            given @ 0..=3 => bail!(thread, TypeError, "function takes at least 4 arguments ({given} given)"),
            given @ 8.. => bail!(thread, TypeError, "function takes at most 7 arguments ({given} given)"),
            5 => bail!(thread, TypeError, "end_offset must be provided when end_lineno is provided"),
            _ => {}
        }
        for (position, index) in [1, 2, 3, 4, 5, 6, METADATA].into_iter().enumerate() {
            slots[index].set(details.get(position).cloned());
        }
        Ok(())
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut shown = TextBuf::from(ops::str(thread, &this.slot(0))?.text());
        let (filename, line) = (this.slot(1).into_obj::<Str>().ok(), this.slot(2).as_small_int());
        if filename.is_none() && line.is_none() {
            return Ok(shown);
        }
        shown.push_str(" (");
        if let Some(path) = filename.as_ref().map(|filename| filename.text()) {
            let start = (0..path.len()).rfind(|&index| path.at(index) == u32::from(b'/')).map_or(0, |slash| slash + 1);
            shown.push_text(path.slice(start..path.len()));
        }
        if let Some(line) = line {
            shown.push_str(&format!("{}line {line}", if filename.is_some() { ", " } else { "" }));
        }
        shown.push_str(")");
        Ok(shown)
    }
}
