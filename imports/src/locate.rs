//! Telling where the import system would find a module, without running a finder that might have effects.

use crate::state::print::Digest;
use crate::state::{loaded, print};
use crate::trace::{Link, Origin, Print, Source};
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;
use std::fs::{self, Metadata};
use std::io::ErrorKind;

/// Finders that packaging tools put in front of every program, with the names that they answer for.
const NARROW_FINDERS: &[(&str, &[&str])] = &[
    ("_distutils_hack.DistutilsMetaFinder", &["distutils", "pip", "test"]),
    ("_virtualenv._Finder", &["distutils", "setuptools"]),
];

pub enum Located {
    Found(Source),
    Missing,
    /// Only importing can tell.
    Unknown,
}

/// The import system as pyvm sets it up.
pub struct Machinery {
    path_hooks: Vec<Value>,
    /// The classes that find and load files, with their versions and prints.
    classes: Vec<(Obj<Type>, std::cell::Cell<u32>, Print)>,
    external: Value,
    bootstrap: Value,
    source_loader: Obj<Type>,
    unmarshal: Value,
}

pub fn stamp(path: &str, file: &Metadata) -> u64 {
    let time = file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Digest::default().bytes(path.as_bytes()).number(file.len()).number(time.unwrap_or_default().as_nanos() as u64).0
}

fn sys_list(thread: &Thread, name: &str) -> Option<Vec<Value>> {
    Some(thread.sys().get_name(thread, &thread.intern(name))?.exact::<List>()?.items(thread).to_vec())
}

pub fn call<const N: usize>(thread: &mut Thread, object: &Value, method: &str, args: [&Value; N]) -> PyResult {
    ops::call_method(thread, object, &thread.intern(method), args)
}

/// Asks a native module about a name or a path.
fn ask(thread: &mut Thread, module: &str, question: &str, subject: &str) -> bool {
    let answer = loaded(thread, module).map(|module| call(thread, &module, question, [&thread.value(subject)]));
    answer.is_some_and(|answer| {
        answer.map_err(|raised| thread.take_exception(raised)).is_ok_and(|answer| answer.as_bool() == Some(true))
    })
}

/// The importer of the bundle that has a module, and what that says of its source.
pub fn bundled(thread: &mut Thread, name: &str) -> Option<(Value, Source)> {
    let mut finders = sys_list(thread, "meta_path")?;
    finders.retain(|finder| finder.class().full_name(thread) == "_bundle.BundleImporter");
    finders.into_iter().find_map(|finder| {
        let modules = finder.instance_dict(thread)?.get_name(thread, name!(thread, "modules"))?.clone();
        in_bundle(thread, &modules, name).map(|source| (finder, source))
    })
}

/// `modules` is a bundle's dict of them.
pub fn in_bundle(thread: &Thread, modules: &Value, name: &str) -> Option<Source> {
    let parts = modules.exact::<Dict>()?.get_name(thread, &thread.intern(name))?.exact::<Tuple>()?;
    let (path, source) = (parts.first()?.exact::<Str>()?.to_string(), parts.get(1)?.exact::<Bytes>()?);
    let stamp = crc32fast::hash(source.as_slice()).into();
    Some(Source { origin: Origin::Bundle, is_package: path.ends_with("/__init__.py"), path, stamp })
}

impl Machinery {
    /// Call it before any code of the program's or of `site`'s has run.
    pub fn note(thread: &mut Thread) -> PyResult<Machinery> {
        let (external, mut classes) = (thread.import("_frozen_importlib_external")?, Vec::new());
        for name in ["PathFinder", "FileFinder", "SourceFileLoader"] {
            let class: Obj<Type> = ops::get_attr(thread, &external, &thread.intern(name))?.to(thread)?;
            for class in
                class.mro(thread).iter().filter_map(Value::downcast::<Type>).filter(|class| !class.is_immutable())
            {
                let print = print::of_contents(thread, class.as_value(), &Link::Contents);
                classes.push((class.clone(), class.ensure_version(thread).into(), print));
            }
        }
        Ok(Machinery {
            path_hooks: sys_list(thread, "path_hooks").unwrap_or_default(),
            classes,
            source_loader: ops::get_attr(thread, &external, name!(thread, "SourceFileLoader"))?.to(thread)?,
            external,
            bootstrap: thread.import("_frozen_importlib")?,
            unmarshal: thread.import_from("marshal", "loads")?,
        })
    }

    pub fn external(&self) -> &Value {
        &self.external
    }

    pub fn is_source_loader(&self, loader: &Value) -> bool {
        *loader.class() == *self.source_loader
    }

    pub fn bootstrap(&self) -> &Value {
        &self.bootstrap
    }

    pub fn unmarshal(&self) -> &Value {
        &self.unmarshal
    }

    /// Whether the import system has a lock for the module, as it does before that is in `sys.modules`.
    pub fn is_being_imported(&self, thread: &Thread, name: &Str) -> bool {
        let locks = self
            .bootstrap
            .downcast::<Module>()
            .and_then(|own| own.dict.get_name(thread, name!(thread, "_module_locks")));
        locks.and_then(Value::downcast::<Dict>).is_some_and(|locks| locks.get_name(thread, name).is_some())
    }

    /// Whether nothing stands in for a part of the import system.
    pub fn is_standard(&self, thread: &mut Thread) -> bool {
        let import = thread.builtins().get_name(thread, name!(thread, "__import__"));
        let modules = thread.sys().get_name(thread, name!(thread, "modules"));
        import.is_some_and(|import| import.downcast::<Native>().is_some())
            && modules.is_some_and(|modules| thread.modules().is(modules))
            && self.classes.iter().all(|(class, version, print)| {
                let is_same = class.version() == version.get()
                    || print::of_contents(thread, class.as_value(), &Link::Contents) == *print;
                version.set(if is_same { class.ensure_version(thread) } else { u32::MAX });
                is_same
            })
    }

    /// `folders` is the parent's `__path__`, or `None` for a top-level name.
    pub fn locate(&self, thread: &mut Thread, name: &str, folders: Option<Vec<Value>>) -> Located {
        let found = |origin, is_package| Located::Found(Source { origin, is_package, ..Source::default() });
        let Some(finders) = sys_list(thread, "meta_path") else { return Located::Unknown };
        for finder in finders {
            let class = finder.downcast::<Type>().map_or(finder.class(), |class| class).full_name(thread);
            match class.as_str() {
                "_frozen_importlib.BuiltinImporter"
                    if thread.vm().options.modules.iter().any(|module| module.name == name) =>
                {
                    return found(Origin::Native, false);
                }
                "_frozen_importlib.FrozenImporter" if ask(thread, "_imp", "is_frozen", name) => {
                    return if ask(thread, "_imp", "is_frozen_package", name) {
                        Located::Unknown
                    } else {
                        found(Origin::Frozen, false)
                    };
                }
                "_frozen_importlib.BuiltinImporter" | "_frozen_importlib.FrozenImporter" => {}
                "_bundle.BundleImporter" => {
                    if let Some((_, source)) = bundled(thread, name) {
                        return Located::Found(source);
                    }
                }
                "_frozen_importlib_external.PathFinder" => {
                    let folders = folders.clone().or_else(|| sys_list(thread, "path"));
                    match folders.and_then(|folders| self.search(thread, name, &folders)) {
                        Some(Some(source)) => return Located::Found(source),
                        Some(None) => {}
                        None => return Located::Unknown,
                    }
                }
                _ if class.ends_with("._SixMetaPathImporter") && !name.split('.').any(|part| part == "six") => {}
                _ if NARROW_FINDERS
                    .iter()
                    .any(|(known, names)| *known == class && !names.contains(&name) && !name.ends_with(".dist")) => {}
                _ => return Located::Unknown,
            }
        }
        Located::Missing
    }

    /// `None` if only importing can tell.
    fn search(&self, thread: &mut Thread, name: &str, folders: &[Value]) -> Option<Option<Source>> {
        let last = name.rsplit('.').next()?;
        let finders = thread.sys().get_name(thread, name!(thread, "path_importer_cache"))?.exact::<Dict>()?.clone();
        let mut has_portion = false;
        for folder in folders {
            let mut folder = folder
                .exact::<Str>()?
                .to_utf8(thread)
                .map_err(|raised| thread.take_exception(raised))
                .ok()?
                .into_owned();
            if folder.is_empty() {
                folder = std::env::current_dir().ok()?.into_os_string().into_string().ok()?;
            }
            let finder = finders.get_name(thread, &thread.intern(&folder)).map(|finder| finder.class().to_string());
            match finder.as_deref() {
                Some("NoneType" | "BundleImporter" | "PackageFolder") => continue,
                Some("FileFinder" | "LibraryFinder") => {}
                None if folder.starts_with("/<bundle>/") => continue,
                None if sys_list(thread, "path_hooks")?
                    .iter()
                    .map(Value::id)
                    .eq(self.path_hooks.iter().map(Value::id)) => {}
                _ => return None,
            }
            let stem = format!("{}/{last}", Some(folder.trim_end_matches('/')).filter(|_| folder.starts_with('/'))?);
            let (module, package) = (format!("{stem}.py"), format!("{stem}/__init__.py"));
            if finder.as_deref() != Some("FileFinder") && ask(thread, "_library", "is_folder", &folder) {
                let mut candidates = [(module, false), (package, true)].into_iter();
                match candidates.find(|(path, _)| ask(thread, "_library", "is_file", path)) {
                    Some((path, is_package)) => {
                        return Some(Some(Source { origin: Origin::Library, path, is_package, stamp: 0 }));
                    }
                    None => continue,
                }
            }
            let is_folder = match fs::metadata(&stem) {
                Ok(found) => found.is_dir(),
                Err(error) if error.kind() == ErrorKind::NotFound => false,
                // It may lie in an archive.
                Err(_) => return None,
            };
            for (path, is_package) in [(package, true), (module, false)].into_iter().skip(usize::from(!is_folder)) {
                if let Some(file) = fs::metadata(&path).ok().filter(Metadata::is_file) {
                    return Some(Some(Source { origin: Origin::File, stamp: stamp(&path, &file), path, is_package }));
                } else if fs::metadata(path + "c").is_ok() {
                    return None;
                }
            }
            has_portion |= is_folder;
        }
        (!has_portion).then_some(None)
    }
}

/// The `__path__` that a package starts with.
pub fn first_folder(name: &str, source: &Source) -> Option<String> {
    match source.origin {
        _ if !source.is_package => None,
        Origin::Bundle => Some(format!("/<bundle>/{name}")),
        _ => source.path.strip_suffix("/__init__.py").map(str::to_owned),
    }
}

/// The `__path__` of a package that has run.
pub fn folders_of(thread: &Thread, package: &Value) -> Option<Vec<Value>> {
    let folders = package.downcast::<Module>()?.dict.get_name(thread, name!(thread, "__path__"))?;
    Some(folders.exact::<List>()?.items(thread).to_vec())
}
