//! Modules.

use crate::import::Hint;
use crate::prelude::*;

/// A namespace that `import` makes and fills.
#[class(name = "module", subclassable, dict, weakrefs)]
pub struct Module {
    /// The same dict as the object's attributes use. It is never replaced.
    pub dict: Obj<Dict>,
    /// Zero, or while its body is put off, the number that the planner knows it by.
    pub pending: std::cell::Cell<u32>,
}

impl Module {
    /// A module of `class` whose namespace is `dict`, as it is.
    pub fn with_dict(thread: &Thread, class: &Type, dict: Obj<Dict>) -> Obj<Module> {
        let module = thread.make_as(class, Module { dict: dict.clone(), pending: Default::default() });
        if let Some(attributes) = module.as_value().attributes() {
            attributes.replace_dict(dict);
        }
        module
    }

    /// An empty module called `name`.
    pub fn new(thread: &mut Thread, name: &str) -> Obj<Module> {
        let module = Module::with_dict(thread, Module::class(), Dict::new(thread));
        module.initialize(thread, &thread.str(name), Value::default());
        module
    }

    /// Gives the module the attributes that every module has.
    pub fn initialize(&self, thread: &mut Thread, name: &Obj<Str>, doc: Value) {
        self.dict.define(thread, "__name__", name);
        self.dict.define(thread, "__doc__", doc);
        ["__package__", "__loader__", "__spec__"]
            .into_iter()
            .for_each(|attribute| self.dict.define(thread, attribute, ()));
    }

    /// Defines integer constants, which are listed as `NAME=number`.
    pub fn define_numbers(&self, thread: &mut Thread, list: &str) {
        for (name, number) in list.split_ascii_whitespace().filter_map(|entry| entry.split_once('=')) {
            self.dict.define(thread, name, number.parse::<i64>().expect("the list holds numbers"));
        }
    }

    /// Whether the module's body is still running, as its spec says.
    pub fn is_initializing(&self, thread: &Thread) -> bool {
        self.spec_attribute(thread, name!(thread, "_initializing")).and_then(|flag| flag.as_bool()) == Some(true)
    }

    /// Whether the body of the submodule `name` is still running.
    fn is_loading(&self, thread: &Thread, name: &Str) -> bool {
        let loading = self.spec_attribute(thread, name!(thread, "_uninitialized_submodules"));
        let loading = loading.as_ref().and_then(Value::downcast::<List>).map_or(&[][..], |list| list.items(thread));
        loading.iter().filter_map(Value::downcast::<Str>).any(|submodule| submodule.text() == name.text())
    }

    pub(crate) fn missing_attribute(&self, thread: &Thread, name: &Str) -> Raised {
        let text_of = |attribute: &Str| self.dict.get_name(thread, attribute).and_then(Value::downcast::<Str>);
        let Some(module) = text_of(name!(thread, "__name__")) else {
            return raise!(thread, AttributeError, "module has no attribute '{name}'");
        };
        const CIRCULAR: &str = "most likely due to a circular import";
        let message = match self.hint(thread, module) {
            Some(Hint::Rename(advice)) => format!("module '{module}' has no attribute '{name}' ({advice})"),
            Some(Hint::Circular) => {
                let origin = self.origin(thread).map(|file| format!(" from '{file}'")).unwrap_or_default();
                format!("partially initialized module '{module}'{origin} has no attribute '{name}' ({CIRCULAR})")
            }
            None if self.is_loading(thread, name) => {
                format!("cannot access submodule '{name}' of module '{module}' ({CIRCULAR})")
            }
            None => format!("module '{module}' has no attribute '{name}'"),
        };
        raise!(thread, AttributeError, "{message}")
    }
}

#[methods]
impl Module {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Module> {
        Module::with_dict(thread, class, Dict::new(thread))
    }

    fn __init__(&self, thread: &mut Thread, #[named] name: &Obj<Str>, #[default(None)] doc: Option<Value>) {
        self.initialize(thread, name, doc.unwrap_or_default());
    }

    fn __getattribute__(this: &Obj<Module>, thread: &mut Thread, name: &Value) -> PyResult {
        let name = super::object::attribute_name(thread, name)?;
        ops::module_attr(thread, this, name)?.ok_or_else(|| ops::missing_attribute(thread, this.as_value(), name))
    }

    fn __repr__(this: &Value, thread: &mut Thread) -> PyResult {
        let describe = thread.import_from("_frozen_importlib", "_module_repr")?;
        ops::call(thread, &describe, [this])
    }

    fn __dir__(this: &Value, thread: &mut Thread) -> PyResult {
        let Ok(dict) = ops::get_attr(thread, this, name!(thread, "__dict__"))?.into_obj::<Dict>() else {
            bail!(thread, TypeError, "<module>.__dict__ is not a dictionary");
        };
        match dict.get_name(thread, name!(thread, "__dir__")).cloned() {
            Some(own) => ops::call(thread, &own, []),
            None => ops::collect(thread, dict.as_value()).map(|names| thread.value(names)),
        }
    }

    #[getter]
    fn __annotate__(&self, thread: &mut Thread) -> Option<Value> {
        self.dict.get_name(thread, name!(thread, "__annotate__")).cloned()
    }

    #[setter]
    fn set___annotate__(&self, thread: &mut Thread, #[optional] annotate: Option<Value>) -> PyResult<()> {
        let annotate = super::annotations::checked_annotate(thread, annotate)?;
        if !annotate.is_none() {
            self.dict.remove_name(thread, name!(thread, "__annotations__"));
        }
        self.dict.define(thread, "__annotate__", annotate);
        Ok(())
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        if let Some(known) = self.dict.get_name(thread, name!(thread, "__annotations__")) {
            return Ok(known.clone());
        }
        let annotate = self.__annotate__(thread);
        let annotations = super::annotations::evaluate(thread, annotate)?;
        if !self.is_initializing(thread) {
            self.dict.define(thread, "__annotations__", &annotations);
        }
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(&self, thread: &mut Thread, #[optional] annotations: Option<Value>) -> PyResult<()> {
        match annotations {
            Some(annotations) => self.dict.define(thread, "__annotations__", annotations),
            None if self.dict.remove_name(thread, name!(thread, "__annotations__")).is_some() => {}
            None => bail!(thread, AttributeError, "__annotations__"),
        }
        self.dict.remove_name(thread, name!(thread, "__annotate__"));
        Ok(())
    }
}
