//! Modules.

use crate::prelude::*;

/// A namespace that `import` makes and fills.
#[class(name = "module", subclassable, dict, weakrefs)]
pub struct Module {
    /// The same dict as the object's attributes use. It is never replaced.
    pub dict: Obj<Dict>,
}

impl Module {
    /// A module of `class` whose namespace is `dict`, as it is.
    pub fn with_dict(thread: &Thread, class: &Type, dict: Obj<Dict>) -> Obj<Module> {
        let module = thread.make_as(class, Module { dict: dict.clone() });
        if let Some(attributes) = module.as_value().attributes() {
            attributes.replace_dict(dict);
        }
        module
    }
}

impl Module {
    pub(crate) fn missing_attribute(&self, thread: &Thread, name: &Str) -> Raised {
        let Some(module) = self.dict.get_name(thread, name!(thread, "__name__")).and_then(Value::downcast::<Str>)
        else {
            return raise!(thread, AttributeError, "module has no attribute '{name}'");
        };
        raise!(thread, AttributeError, "module '{module}' has no attribute '{name}'")
    }
}
