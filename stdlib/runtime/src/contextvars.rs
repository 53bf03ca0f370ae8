//! The `_contextvars` module. Copies of a context share one dict until one of them changes.

use pyvm_vm::prelude::*;
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_contextvars",
    doc: "Variables whose values belong to the running task.",
    functions: &[Contexts::functions],
    classes: &[Context::TYPE, ContextVar::TYPE, Token::TYPE],
    ..NativeModule::EMPTY
};

#[derive(Default)]
struct Current(Field<Option<Obj<Context>>>);

fn current(thread: &Thread) -> Obj<Context> {
    let Current(current) = &*thread.local();
    current.get().unwrap_or_else(|| {
        let context = Context::holding(thread, Dict::new(thread));
        current.set(Some(context.clone()));
        context
    })
}

pub fn copy_current(thread: &mut Thread) -> Value {
    Contexts::copy_context(thread).into()
}

struct Contexts;

#[functions("_contextvars")]
impl Contexts {
    /// Return a copy of the current context.
    fn copy_context(thread: &mut Thread) -> Obj<Context> {
        current(thread).copy(thread)
    }
}

/// A mapping of context variables to their values.
#[class(name = "_contextvars.Context", weakrefs, unhashable)]
struct Context {
    values: Field<Obj<Dict>>,
    is_entered: Cell<bool>,
}

impl Context {
    fn holding(thread: &Thread, values: Obj<Dict>) -> Obj<Context> {
        thread.make(Context { values: Field::new(values), is_entered: Cell::new(false) })
    }

    fn find(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        if !key.is_instance::<ContextVar>() {
            let key = ops::repr(thread, key)?;
            bail!(thread, TypeError, "a ContextVar key was expected, got {key}");
        }
        self.values.get().get(thread, key)
    }

    /// Sets or removes a variable's value.
    fn assign(&self, thread: &mut Thread, variable: &Value, value: Option<Value>) -> PyResult<()> {
        thread.decimal_context.set(None);
        let mut values = self.values.get();
        // This context and this function account for two references.
        if values.as_value().reference_count() != Some(2) {
            values = values.copy(thread);
            self.values.set(values.clone());
        }
        let hash = ops::identity_hash(variable);
        match value {
            Some(value) => values.set_hashed(thread, variable.clone(), hash, value),
            None => values.find(thread, variable, hash).map(|found| {
                found.and_then(|position| values.table.edit(thread).remove_at(position));
            }),
        }
    }

    fn view(&self, thread: &mut Thread, method: &Obj<Str>) -> PyResult {
        ops::call_method(thread, self.values.get().as_value(), method, [])
    }
}

#[methods]
impl Context {
    fn __new__(_class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Context>> {
        if !args.values.is_empty() {
            bail!(thread, TypeError, "Context() does not accept any arguments");
        }
        Ok(Context::holding(thread, Dict::new(thread)))
    }

    /// Call a function with this as the current context.
    fn run(this: &Obj<Self>, thread: &mut Thread, args: Args) -> PyResult {
        let Some(function) = args.positional().first() else {
            bail!(thread, TypeError, "run() missing 1 required positional argument");
        };
        if this.is_entered.replace(true) {
            let shown = ops::repr(thread, this.as_value())?;
            bail!(thread, RuntimeError, "cannot enter context: {shown} is already entered");
        }
        let Current(current) = &*thread.local();
        let (outer, shortcut) = (current.replace(Some(this.clone())), thread.decimal_context.take());
        let result = ops::call_args(thread, function, Args::new(&args.values[1..], args.names));
        current.set(outer);
        thread.decimal_context.set(shortcut);
        this.is_entered.set(false);
        result
    }

    /// Return a context with the same values.
    fn copy(&self, thread: &mut Thread) -> Obj<Context> {
        Context::holding(thread, self.values.get())
    }

    /// Return a variable's value here, or the default.
    fn get(
        &self,
        thread: &mut Thread,
        key: &Value,
        #[default(None)] default: Option<Value>,
    ) -> PyResult<Option<Value>> {
        Ok(self.find(thread, key)?.or(default))
    }

    /// Return the variables that have a value here.
    fn keys(&self, thread: &mut Thread) -> PyResult {
        self.view(thread, name!(thread, "keys"))
    }

    /// Return the variables' values.
    fn values(&self, thread: &mut Thread) -> PyResult {
        self.view(thread, name!(thread, "values"))
    }

    /// Return the variables with their values.
    fn items(&self, thread: &mut Thread) -> PyResult {
        self.view(thread, name!(thread, "items"))
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        ops::iter(thread, self.values.get().as_value())
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.values.get().len(thread)
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.find(thread, key)?.ok_or_else(|| thread.raise_with::<exc::KeyError>(std::slice::from_ref(key)))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key)?.is_some())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let equal = other.downcast::<Context>().map(|other| self.values.get().equals(thread, &other.values.get()));
        equal.transpose().map(ops::or_not_implemented)
    }
}

/// A variable that has its own value in each context.
#[class(name = "_contextvars.ContextVar")]
pub struct ContextVar {
    name: Obj<Str>,
    default: Option<Value>,
}

impl ContextVar {
    pub fn named(thread: &Thread, name: &str) -> Obj<ContextVar> {
        thread.make(ContextVar { name: thread.str(name), default: None })
    }

    /// Its value in the current context.
    pub fn value(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Option<Value>> {
        current(thread).values.get().get_hashed(thread, this.as_value(), ops::identity_hash(this.as_value()))
    }
}

#[methods]
impl ContextVar {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        name: &Value,
        #[keyword]
        #[optional]
        default: Option<Value>,
    ) -> PyResult<Obj<Self>> {
        let Some(text) = name.downcast::<Str>() else {
            bail!(thread, TypeError, "context variable name must be a str")
        };
        ops::hash(thread, name)?;
        Ok(thread.make(ContextVar { name: text.clone(), default }))
    }

    /// Return the value in the current context, or else the given default, or else the variable's own.
    fn get(this: &Obj<Self>, thread: &mut Thread, #[optional] default: Option<Value>) -> PyResult {
        let value = ContextVar::value(this, thread)?.or(default).or_else(|| this.default.clone());
        value.ok_or_else(|| thread.raise_with::<exc::LookupError>(&[this.to_value()]))
    }

    /// Set the value in the current context, and return a token that can undo this.
    fn set(this: &Obj<Self>, thread: &mut Thread, value: Value) -> PyResult<Obj<Token>> {
        let context = current(thread);
        let old_value =
            context.values.get().get_hashed(thread, this.as_value(), ops::identity_hash(this.as_value()))?;
        context.assign(thread, this.as_value(), Some(value))?;
        Ok(thread.make(Token { context, variable: this.clone(), old_value, is_used: Cell::new(false) }))
    }

    /// Go back to the value from before the set() that made the token.
    fn reset(this: &Obj<Self>, thread: &mut Thread, token: &Value) -> PyResult<()> {
        let (class, fault) = match token.downcast::<Token>() {
            None => {
                let found = ops::repr(thread, token)?;
                bail!(thread, TypeError, "expected an instance of Token, got {found}")
            }
            Some(token) if token.is_used.get() => (exc::RuntimeError::class(), "has already been used once"),
            Some(token) if !token.variable.is(this) => {
                (exc::ValueError::class(), "was created by a different ContextVar")
            }
            Some(token) if !token.context.is(&current(thread)) => {
                (exc::ValueError::class(), "was created in a different Context")
            }
            Some(token) => {
                token.is_used.set(true);
                return token.context.assign(thread, this.as_value(), token.old_value.clone());
            }
        };
        let token = ops::repr(thread, token)?;
        Err(thread.raise(class, format_args!("{token} {fault}")))
    }

    #[getter]
    fn name(&self) -> Obj<Str> {
        self.name.clone()
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<String> {
        let name = ops::repr(thread, this.name.as_value())?;
        let default = this.default.as_ref().map(|default| ops::repr(thread, default)).transpose()?;
        let default = default.map(|default| format!(" default={default}")).unwrap_or_default();
        Ok(format!("<ContextVar name={name}{default} at {:#x}>", this.as_value().id()))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}

/// What a context variable held before it was set.
#[class(name = "_contextvars.Token", unhashable, setup = define_missing)]
struct Token {
    context: Obj<Context>,
    variable: Obj<ContextVar>,
    old_value: Option<Value>,
    is_used: Cell<bool>,
}

#[class(name = "Token.MISSING")]
struct Missing;

#[methods]
impl Missing {
    fn __repr__(&self) -> &'static str {
        "<Token.MISSING>"
    }
}

fn define_missing(thread: &Thread, namespace: &mut pyvm_vm::types::dict::Table) {
    namespace.define(thread, "MISSING", thread.make(Missing));
}

#[methods]
impl Token {
    fn __new__(_class: &Type, thread: &mut Thread, _args: Args) -> PyResult {
        bail!(thread, RuntimeError, "Tokens can only be created by ContextVars")
    }

    #[getter]
    fn var(&self) -> Obj<ContextVar> {
        self.variable.clone()
    }

    #[getter]
    fn old_value(&self, thread: &mut Thread) -> Option<Value> {
        self.old_value.clone().or_else(|| Token::class().lookup(thread, name!(thread, "MISSING")))
    }

    fn __enter__(this: Value) -> Value {
        this
    }

    fn __exit__(this: &Obj<Self>, thread: &mut Thread, _type: &Value, _val: &Value, _tb: &Value) -> PyResult<()> {
        ContextVar::reset(&this.variable, thread, this.as_value())
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<String> {
        let (used, variable) =
            (if this.is_used.get() { " used" } else { "" }, ops::repr(thread, this.variable.as_value())?);
        Ok(format!("<Token{used} var={variable} at {:#x}>", this.as_value().id()))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}
