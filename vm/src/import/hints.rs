//! The likely reason why a module lacks a name: a circular import, or a file that hides the module that was meant.

use crate::prelude::*;
use std::cell::OnceCell;
use std::path::Path;

/// What tells whether a file hides another module. Unset if nothing was put in front of `sys.path`.
#[derive(Default)]
pub struct Shadowing(OnceCell<(String, IsStandard)>);

type IsStandard = fn(&Thread, &str) -> bool;

impl Shadowing {
    /// `folder` is the script's, or empty for the working one.
    pub fn watch(&self, folder: String, is_standard: IsStandard) {
        self.0.get_or_init(|| (folder, is_standard));
    }
}

pub(crate) enum Hint {
    /// The words to put in brackets.
    Rename(String),
    Circular,
}

impl Module {
    /// An attribute of the module's spec, read without running Python.
    pub(crate) fn spec_attribute(&self, thread: &Thread, name: &Obj<Str>) -> Option<Value> {
        let spec = self.dict.get_name(thread, name!(thread, "__spec__"))?;
        spec.attributes()?.get(thread, name, spec.class().resolve(thread, name).key)
    }

    /// The file that the module was loaded from.
    pub(crate) fn origin(&self, thread: &Thread) -> Option<Obj<Str>> {
        self.spec_attribute(thread, name!(thread, "_set_fileattr"))?.as_bool()?.then_some(())?;
        self.spec_attribute(thread, name!(thread, "origin"))?.into_obj().ok()
    }

    /// The module's file if that lies where `sys.path` starts, and whether it has a standard module's name.
    fn shadowing_file(&self, thread: &Thread, name: &Str) -> Option<(String, bool)> {
        let ((first, is_standard), file) = (thread.state::<Shadowing>().0.get()?, self.origin(thread)?.to_string());
        let folder = Path::new(&file).ancestors().nth(if file.ends_with("/__init__.py") { 2 } else { 1 })?;
        let first = if first.is_empty() { std::env::current_dir().ok()? } else { first.into() };
        (folder == first).then(|| (file.clone(), is_standard(thread, &name.to_string())))
    }

    pub(crate) fn hint(&self, thread: &Thread, name: &Str) -> Option<Hint> {
        Some(match self.shadowing_file(thread, name) {
            Some((file, true)) => Hint::Rename(format!(
                "consider renaming '{file}' since it has the same name as the standard library module named '{name}' \
                and prevents importing that standard library module"
            )),
            _ if !self.is_initializing(thread) => return None,
            Some((file, false)) => Hint::Rename(format!(
                "consider renaming '{file}' if it has the same name as a library you intended to import"
            )),
            None => Hint::Circular,
        })
    }
}
