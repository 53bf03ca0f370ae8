//! The methods that every exception has.

use super::BaseException;
use crate::prelude::*;
use pyvm_text::TextBuf;

impl BaseException {
    /// What `__init__` does. The tuple that `__new__` made is kept if it holds the same arguments.
    #[inline]
    pub(super) fn store_args(&self, thread: &Thread, args: &[Value]) {
        let known = self.args.get();
        if known.len() != args.len() || !known.iter().zip(args).all(|(known, given)| known.is(given)) {
            self.args.set(Tuple::from_slice(thread, args));
        }
    }

    #[inline]
    pub(super) fn initialize<'a>(this: &Obj<Self>, thread: &Thread, args: Args<'a>) -> PyResult<&'a [Value]> {
        if args.names.is_some() {
            bail!(thread, TypeError, "{}() takes no keyword arguments", this.as_value().class());
        }
        this.store_args(thread, args.values);
        Ok(args.values)
    }

    pub(super) fn show_args(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        let args = self.args.get();
        match args.items() {
            [] => Ok(Str::empty()),
            [only] => ops::str(thread, only),
            _ => ops::str(thread, args.as_value()),
        }
    }

    /// The result of `__reduce__`. The state is the instance's attributes and the `named` slots that are set.
    pub(super) fn reduce(this: &Obj<Self>, thread: &mut Thread, args: Obj<Tuple>, named: &[(usize, &str)]) -> Value {
        let mut state = this.as_value().instance_dict(thread).unwrap_or_else(|| Dict::new(thread));
        if !named.is_empty() {
            state = state.copy(thread);
        }
        for &(index, name) in named {
            if let Some(value) = this.as_value().slots()[index].get() {
                state.define(thread, name, value);
            }
        }
        let class = this.as_value().class();
        if state.len(thread) == 0 { thread.value((class, args)) } else { thread.value((class, args, state)) }
    }

    /// `this.add_note(note)`
    pub fn note(this: &Obj<Self>, thread: &mut Thread, note: Obj<Str>) -> PyResult<()> {
        let name = name!(thread, "__notes__");
        match ops::lookup_attr(thread, this.as_value(), name)?.map(Value::into_obj::<List>) {
            Some(Ok(notes)) => notes.push(thread, note.into()),
            Some(Err(_)) => bail!(thread, TypeError, "Cannot add note: __notes__ is not a list"),
            None => ops::set_attr(thread, this.as_value(), name, thread.value(vec![note.to_value()]))?,
        }
        Ok(())
    }
}

fn undeletable<'a>(thread: &Thread, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| raise!(thread, TypeError, "{name} may not be deleted"))
}

fn linked_exception(thread: &Thread, role: &str, value: Option<&Value>) -> PyResult<Option<Obj<BaseException>>> {
    let value = undeletable(thread, &format!("__{role}__"), value)?;
    if !value.is_none() && !value.is_instance::<BaseException>() {
        bail!(thread, TypeError, "exception {role} must be None or derive from BaseException");
    }
    Ok(value.downcast().cloned())
}

#[methods]
impl BaseException {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> Obj<BaseException> {
        BaseException::bare(thread, class, Tuple::from_slice(thread, args.positional()))
    }

    fn __init__(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult<()> {
        BaseException::initialize(this, thread, args).map(drop)
    }

    fn __str__(&self, thread: &mut Thread) -> PyResult<Obj<Str>> {
        self.show_args(thread)
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut shown = TextBuf::from(this.as_value().class().name(thread).text());
        let args = this.args.get();
        if let [only] = args.items() {
            shown.push_str("(");
            shown.push_text(ops::repr(thread, only)?.text());
            shown.push_str(")");
        } else {
            shown.push_text(ops::repr(thread, args.as_value())?.text());
        }
        Ok(shown)
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> Value {
        BaseException::reduce(this, thread, this.args.get(), &[])
    }

    fn __setstate__(this: &Value, thread: &mut Thread, state: Option<&Value>) -> PyResult<()> {
        let Some(state) = state else { return Ok(()) };
        let Some(state) = state.downcast::<Dict>() else { bail!(thread, TypeError, "state is not a dictionary") };
        let mut position = 0;
        while let Some((name, value)) = state.next_item(thread, &mut position) {
            let Some(name) = name.downcast() else {
                bail!(thread, TypeError, "attribute name must be string, not '{}'", name.class());
            };
            ops::set_attr(thread, this, name, value)?;
        }
        Ok(())
    }

    /// Give this exception the traceback, and return the exception.
    fn with_traceback(this: &Obj<Self>, thread: &mut Thread, traceback: &Value) -> PyResult<Obj<BaseException>> {
        this.replace_traceback(thread, Some(traceback)).map(|()| this.clone())
    }

    /// Add a line to show below this exception's message.
    fn add_note(this: &Obj<Self>, thread: &mut Thread, note: Obj<Str>) -> PyResult<()> {
        BaseException::note(this, thread, note)
    }

    #[getter]
    fn args(&self) -> Obj<Tuple> {
        self.args.get()
    }

    #[setter]
    fn set_args(&self, thread: &mut Thread, #[optional] args: Option<&Value>) -> PyResult<()> {
        let args = undeletable(thread, "args", args)?;
        ops::to_tuple(thread, args).map(|args| self.args.set(args))
    }

    #[getter]
    fn __traceback__(&self) -> Option<Value> {
        self.traceback.get()
    }

    #[setter]
    #[name("__traceback__")]
    fn replace_traceback(&self, thread: &mut Thread, #[optional] traceback: Option<&Value>) -> PyResult<()> {
        let traceback = Some(undeletable(thread, "__traceback__", traceback)?).filter(|value| !value.is_none());
        if traceback.is_some_and(|value| !value.is_instance::<crate::types::Traceback>()) {
            bail!(thread, TypeError, "__traceback__ must be a traceback or None");
        }
        self.traceback.set(traceback.cloned());
        Ok(())
    }

    #[getter]
    fn __context__(&self) -> Option<Obj<BaseException>> {
        self.context.get()
    }

    #[setter]
    #[name("__context__")]
    fn replace_context(&self, thread: &mut Thread, #[optional] context: Option<&Value>) -> PyResult<()> {
        linked_exception(thread, "context", context).map(|context| self.context.set(context))
    }

    #[getter]
    fn __cause__(&self) -> Option<Obj<BaseException>> {
        self.cause.get()
    }

    #[setter]
    #[name("__cause__")]
    fn replace_cause(&self, thread: &mut Thread, #[optional] cause: Option<&Value>) -> PyResult<()> {
        linked_exception(thread, "cause", cause).map(|cause| self.set_cause(cause))
    }

    #[getter]
    fn __suppress_context__(&self) -> bool {
        self.suppress_context.get()
    }

    #[setter]
    #[name("__suppress_context__")]
    fn replace_suppression(&self, thread: &mut Thread, #[optional] suppress: Option<&Value>) -> PyResult<()> {
        let Some(suppress) = suppress else { bail!(thread, TypeError, "can't delete numeric/char attribute") };
        let Some(suppress) = suppress.as_bool() else { bail!(thread, TypeError, "attribute value type must be bool") };
        self.suppress_context.set(suppress);
        Ok(())
    }
}
