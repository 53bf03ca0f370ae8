//! The `_library` module, which presents the embedded files as a folder. `_library_importer` imports from it.

use crate::archive::File;
use pyvm_vm::paths::{self, Embedded};
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;

pub static MODULE: NativeModule = NativeModule {
    name: "_library",
    doc: "The files of the standard library, which are embedded in the program.",
    functions: &[Library::functions],
    ..NativeModule::EMPTY
};

#[derive(Default)]
struct Root(Field<Option<Obj<Str>>>);

/// Makes the library appear at the path `root`.
pub fn mount(thread: &Thread, root: Obj<Str>) {
    thread.state::<Root>().0.set(Some(root));
    paths::set_embedded_finder(thread, |thread, path| match file(thread, path) {
        Some(file) => Some(Embedded::File(file.contents())),
        None => Some(children(thread, path)).filter(|names| !names.is_empty()).map(Embedded::Folder),
    });
}

/// The names of the library's top-level modules.
pub fn module_names() -> impl Iterator<Item = &'static str> {
    include_str!(concat!(env!("OUT_DIR"), "/modules.txt")).lines()
}

/// What follows the root in `path`, without slashes around it.
fn relative(thread: &Thread, path: &Str) -> Option<String> {
    let root = thread.state::<Root>().0.get().filter(|root| path.text().starts_with(root.text()))?;
    let rest = path.substring(thread, root.len()..path.len()).to_string();
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_matches('/').to_owned())
}

fn file(thread: &Thread, path: &Str) -> Option<File> {
    File::find(&relative(thread, path)?)
}

/// The paths of the files below a folder, relative to it.
fn descendants(thread: &Thread, folder: &Str) -> impl Iterator<Item = &'static str> + use<> {
    let prefix = relative(thread, folder).map(|folder| if folder.is_empty() { folder } else { folder + "/" });
    prefix
        .into_iter()
        .flat_map(|prefix| File::starting_at(&prefix).map_while(move |file| file.name().strip_prefix(&prefix)))
}

fn children(thread: &Thread, folder: &Str) -> Vec<&'static str> {
    let mut names: Vec<_> = descendants(thread, folder).filter_map(|name| name.split('/').next()).collect();
    names.dedup();
    names
}

struct Library;

#[functions("_library")]
impl Library {
    /// Say whether the path is that of an embedded file.
    fn is_file(thread: &mut Thread, path: &Str) -> bool {
        file(thread, path).is_some()
    }

    /// Say whether the path is that of an embedded folder.
    fn is_folder(thread: &mut Thread, path: &Str) -> bool {
        descendants(thread, path).next().is_some()
    }

    /// Return the names in an embedded folder.
    fn names_in(thread: &mut Thread, path: &Str) -> Vec<Value> {
        children(thread, path).into_iter().map(|name| thread.value(name)).collect()
    }

    /// Return the contents of an embedded file, or None if there is no such file.
    fn read(thread: &mut Thread, path: &Str) -> Option<Vec<u8>> {
        file(thread, path).map(File::contents)
    }

    /// Return the code of an embedded module, or None if there is no such file.
    fn code(thread: &mut Thread, path: &Obj<Str>) -> PyResult<Option<Obj<Code>>> {
        file(thread, path).filter(|file| file.is_module()).map(|file| file.code(thread, path)).transpose()
    }
}
