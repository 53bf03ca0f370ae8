//! Choosing the files that a report shows, and reading them.

use crate::locations::normalized;
use glob::{MatchOptions, Pattern};
use pyvm_report::Source;
use pyvm_vm::paths::{self, Embedded};
use pyvm_vm::platform;
use pyvm_vm::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The latest program of each file name that is not in a file: the very string that its code has as that name, and its
/// source.
#[derive(Default)]
struct Unsaved(RefCell<HashMap<String, (Obj<Str>, Value)>>);

/// Keeps the source of `-c`, of standard input or from a host. Code from `exec` may have the same file name, but not the
/// same object.
pub fn remember_unsaved(thread: &Thread, filename: &Obj<Str>, source: &Value) {
    let earlier =
        thread.state::<Unsaved>().0.borrow_mut().insert(filename.to_string(), (filename.clone(), source.clone()));
    drop(earlier);
}

/// The source that the loader of a module has, as those of bundles and pak files do.
fn ask_loader(thread: &mut Thread, filename: &Obj<Str>) -> PyResult<Option<Value>> {
    let modules = Vec::from_iter(thread.modules().table.get(thread).iter().map(|(_, module)| module.clone()));
    for module in modules.iter().filter_map(Value::downcast::<Module>) {
        let file = module.dict.get_name(thread, name!(thread, "__file__")).and_then(Value::downcast::<Str>);
        if file.is_some_and(|file| file.to_string() == filename.to_string()) {
            let spec = module.dict.get_name(thread, name!(thread, "__spec__")).cloned().unwrap_or_default();
            let loader = ops::get_attr(thread, &spec, name!(thread, "loader"))?;
            let name = ops::get_attr(thread, &spec, name!(thread, "name"))?;
            return ops::call_method(thread, &loader, name!(thread, "get_source"), [&name]).map(Some);
        }
    }
    Ok(None)
}

#[derive(Clone)]
pub struct Selection {
    /// With none, every file that is neither in the library nor installed.
    patterns: Vec<Pattern>,
    /// Where relative paths start, since the program may change its working folder.
    folder: PathBuf,
}

impl Selection {
    /// The error says which glob is wrong.
    pub fn new(globs: &[String]) -> Result<Selection, String> {
        let parse = |glob: &String| {
            let whole =
                if glob.starts_with('/') { glob.clone() } else { format!("**/{}", glob.trim_start_matches("./")) };
            Pattern::new(&whole).map_err(|error| format!("invalid glob {glob:?}: {}", error.msg))
        };
        Ok(Selection {
            patterns: globs.iter().map(parse).collect::<Result<_, _>>()?,
            folder: env::current_dir().unwrap_or_default(),
        })
    }

    fn includes(&self, path: &Path, is_embedded: bool) -> bool {
        if self.patterns.is_empty() {
            return !is_embedded && !path.iter().any(|part| part == "site-packages" || part == "dist-packages");
        }
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.patterns.iter().any(|pattern| pattern.matches_with(&path.to_string_lossy(), options))
    }

    /// The path to show, and the source as `compile` takes it.
    fn read(&self, thread: &mut Thread, filename: &Obj<Str>) -> PyResult<Option<(String, Value)>> {
        let name = paths::encode(thread, filename.as_value())?;
        let (path, embedded) =
            (normalized(&self.folder.join(platform::path_of(name.as_bytes()))), paths::find_embedded(thread, &name));
        if !self.includes(&path, embedded.is_some()) {
            return Ok(None);
        }
        let contents = match embedded {
            Some(Embedded::File(contents)) => Some(contents),
            // A pipe would wait for a writer.
            _ => path.is_file().then(|| fs::read(&path).ok()).flatten(),
        };
        let shown = path.strip_prefix(&self.folder).unwrap_or(&path).to_string_lossy().into_owned();
        let source = match contents {
            Some(contents) => Some(thread.value(contents)),
            None => ask_loader(thread, filename)?,
        };
        Ok(source.map(|source| (shown, source)))
    }
}

/// The sources that have been read, and each file name's number among them.
#[derive(Default)]
pub struct Sources {
    pub all: Vec<Source>,
    numbers: HashMap<(String, bool), Option<usize>>,
}

impl Sources {
    /// `None` for a file that is not chosen, or that is no longer there as Python source.
    pub fn find(&mut self, thread: &mut Thread, selection: &Selection, filename: &Obj<Str>) -> Option<usize> {
        let unsaved = thread.state::<Unsaved>().0.borrow().get(&filename.to_string()).cloned();
        let unsaved = unsaved.filter(|(name, _)| name.is(filename));
        *self.numbers.entry((filename.to_string(), unsaved.is_some())).or_insert_with(|| {
            let found = match unsaved {
                Some((_, source)) => Ok(selection
                    .includes(Path::new(&filename.to_string()), false)
                    .then(|| (filename.to_string(), source))),
                None => selection.read(thread, filename),
            };
            let (path, source) = found.map_err(|raised| thread.take_exception(raised)).ok()??;
            let text = thread.source_text(&source, filename).map_err(|raised| thread.take_exception(raised)).ok()?;
            self.all.push(Source { path, text: text.into_owned() });
            Some(self.all.len() - 1)
        })
    }
}
