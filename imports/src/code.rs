//! Getting the code of a file, from what has been read ahead where possible.

use crate::Imports;
use crate::locate::{call, stamp};
use crate::preload::{Code as Bytecode, Loaded};
use crate::trace::Source;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;

impl Imports {
    /// Reads a module that is being put off, so that nothing which happens to its file from now on matters.
    pub(crate) fn code_for(&self, thread: &mut Thread, name: &str, source: &Source) -> Option<Loaded> {
        let ahead = self.preloader.borrow().take(&source.path, source.stamp);
        let loaded =
            ahead.or_else(|| self.caching.load(&source.path)).filter(|loaded| loaded.has_stamp(source.stamp))?;
        self.keep_cache(thread, name, source, &loaded).map(|()| loaded)
    }

    /// Writes the cache file that the import system would have.
    fn keep_cache(&self, thread: &mut Thread, name: &str, source: &Source, loaded: &Loaded) -> Option<()> {
        let may_write =
            thread.sys().get_name(thread, name!(thread, "dont_write_bytecode")).and_then(Value::as_bool) == Some(false);
        if let Bytecode::Compiled(_, seconds, size) = loaded.code
            && may_write
        {
            // Writing would let other threads in.
            let code = self.decode(thread, source, loaded).filter(|_| thread.running_idents().len() == 1)?;
            self.write_cache(thread, name, source, code.as_value(), [seconds, size])
                .map_err(|raised| thread.take_exception(raised))
                .ok()?;
        }
        Some(())
    }

    fn write_cache(&self, thread: &mut Thread, name: &str, source: &Source, code: &Value, stamp: [u64; 2]) -> PyResult {
        let (external, [seconds, size]) = (self.machinery.external(), stamp.map(|number| thread.value(number)));
        let (path, cache) = (thread.value(&*source.path), thread.value(self.caching.file_for(&source.path)));
        let data = call(thread, external, "_code_to_timestamp_pyc", [code, &seconds, &size])?;
        let loader = call(thread, external, "SourceFileLoader", [&thread.value(name), &path])?;
        call(thread, &loader, "_cache_bytecode", [&path, &cache, &data])
    }

    /// The code of a module that the import system is about to load from `path`, if that has been read ahead.
    pub(crate) fn code_read_ahead(&self, thread: &mut Thread, name: &str, path: String) -> Option<Obj<Code>> {
        let source = Source { stamp: stamp(&path, &std::fs::metadata(&path).ok()?), path, ..Source::default() };
        let loaded = self.preloader.borrow().take(&source.path, source.stamp)?;
        self.keep_cache(thread, name, &source, &loaded)?;
        self.timeline.note_preloaded(name, &loaded);
        self.decode(thread, &source, &loaded)
    }

    pub(crate) fn give_back(&self, source: &Source, loaded: Loaded) {
        self.preloader.borrow().give_back(&source.path, loaded);
    }

    /// `None` if the cache turns out to be damaged.
    pub(crate) fn decode(&self, thread: &mut Thread, source: &Source, loaded: &Loaded) -> Option<Obj<Code>> {
        let path = thread.str(&source.path);
        let code = match &loaded.code {
            Bytecode::Compiled(image, ..) => Code::from_image(thread, image.clone().into(), &path),
            Bytecode::Cached(cached) => {
                let data = thread.value(Bytecode::marshalled(cached));
                ops::call(thread, self.machinery.unmarshal(), [&data]).and_then(|code| code.to(thread))
            }
        };
        code.map_err(|raised| thread.take_exception(raised)).ok().inspect(|code: &Obj<Code>| code.filename.set(path))
    }
}
