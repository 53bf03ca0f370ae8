//! Giving `importlib` the code that was read ahead for a module that it loads at once.
//!
//! It finds the module as ever. Two stand-ins each last for one call and are gone before the body runs, so that has the
//! usual frames above it and the usual loader.

use crate::Imports;
use crate::plan::is_watched;
use crate::trace::Origin;
use pyvm_vm::import::Load;
use pyvm_vm::prelude::*;

/// Stands in for `importlib._bootstrap._find_spec`.
#[class(name = "pyvm.SpecFinder")]
struct SpecFinder {
    home: Obj<Dict>,
    original: Value,
}

/// Stands in for one loader's `get_code`.
#[class(name = "pyvm.CodeGetter")]
struct CodeGetter {
    loader: Value,
    code: Value,
}

impl SpecFinder {
    fn step_down(this: &Obj<SpecFinder>, thread: &mut Thread) {
        let name = name!(thread, "_find_spec");
        if this.home.get_name(thread, name).is_some_and(|present| this.is(present)) {
            this.home.set_name(thread, name, this.original.clone());
        }
    }
}

#[methods]
impl SpecFinder {
    fn __call__(this: &Obj<SpecFinder>, thread: &mut Thread, args: Args) -> PyResult {
        SpecFinder::step_down(this, thread);
        let spec = ops::call_args(thread, &this.original, args)?;
        let Some(loader) = ops::lookup_attr(thread, &spec, name!(thread, "loader"))? else { return Ok(spec) };
        let imports = Imports::of(thread).filter(|imports| imports.machinery.is_source_loader(&loader));
        let Some(imports) = imports.filter(|imports| imports.machinery.is_standard(thread)) else { return Ok(spec) };
        let [name, path] = [name!(thread, "name"), name!(thread, "path")].map(|attribute| {
            ops::get_attr(thread, &loader, attribute).map(|text| text.downcast::<Str>().map(Obj::to_string))
        });
        if let Some(code) = name?.zip(path?).and_then(|(name, path)| imports.code_read_ahead(thread, &name, path)) {
            let getter = thread.make(CodeGetter { loader: loader.clone(), code: code.into() });
            ops::set_attr(thread, &loader, name!(thread, "get_code"), getter.into())?;
        }
        Ok(spec)
    }
}

#[methods]
impl CodeGetter {
    fn __call__(&self, thread: &mut Thread, _name: &Value) -> PyResult {
        let code = self.code.clone();
        ops::del_attr(thread, &self.loader, name!(thread, "get_code")).map(|()| code)
    }
}

impl Imports {
    pub(crate) fn with_code_read_ahead(&self, thread: &mut Thread, name: &Obj<Str>, load: Load) -> PyResult {
        let is_file =
            self.trace.borrow().get(&name.to_string()).is_some_and(|record| record.source.origin == Origin::File);
        let home = self
            .machinery
            .bootstrap()
            .downcast::<Module>()
            .filter(|_| is_file && !is_watched(thread))
            .map(|module| &module.dict);
        let original = home.and_then(|home| home.get_name(thread, name!(thread, "_find_spec"))).cloned();
        let Some((home, original)) = home.zip(original.filter(|original| !original.class().is::<SpecFinder>())) else {
            return load(thread, name);
        };
        let finder = thread.make(SpecFinder { home: home.clone(), original });
        home.set_name(thread, name!(thread, "_find_spec"), finder.to_value());
        let module = load(thread, name);
        SpecFinder::step_down(&finder, thread);
        module
    }
}
