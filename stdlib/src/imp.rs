//! The `_imp` module: what `importlib` needs in order to load native and frozen modules.

use crate::archive::File;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::codecs::Label;
use pyvm_vm::import::ImportLock;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Patience;
use pyvm_vm::types::Code;

use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_imp",
    doc: "The native half of the import system.",
    functions: &[Imp::functions],
    setup: |thread, module| {
        module.dict.define(thread, "check_hash_based_pycs", "default");
        module.dict.define(thread, "pyc_magic_number_token", u32::from_le_bytes(MAGIC));
        Ok(())
    },
    ..NativeModule::EMPTY
};

/// What every cache file starts with. It changes whenever the compiler or the instruction set does.
pub const MAGIC: [u8; 4] = *include_bytes!(concat!(env!("OUT_DIR"), "/magic.bin"));

/// The modules that are found before `sys.path` is searched.
#[rustfmt::skip]
const FROZEN: [&str; 26] = [
    "_bundle", "_collections_abc", "_frozen_importlib", "_frozen_importlib_external", "_library_importer", "_site_os",
    "_sitebuiltins", "__hello__", "__phello__", "__phello__.ham", "__phello__.ham.eggs", "__phello__.spam", "abc",
    "codecs", "genericpath", "importlib.machinery", "importlib.util", "io", "ntpath", "os", "os.path", "posixpath",
    "runpy", "site", "stat", "zipimport",
];

/// The name that a frozen module has in the library.
fn original_name(thread: &Thread, name: &str) -> Option<&'static str> {
    if thread.state::<Thawed>().0.get()
        && !name.starts_with("_frozen_importlib")
        && !matches!(name, "zipimport" | "_bundle" | "_library_importer" | "_site_os")
    {
        return None;
    }
    FROZEN.into_iter().find(|frozen| *frozen == name).map(|name| match name {
        "_frozen_importlib" => "importlib._bootstrap",
        "_frozen_importlib_external" => "importlib._bootstrap_external",
        "os.path" => "posixpath",
        _ => name,
    })
}

fn package_file(original: &str) -> Option<File> {
    File::find(&format!("{}/__init__.py", original.replace('.', "/")))
}

fn not_frozen(thread: &mut Thread, name: &str) -> Raised {
    naming(thread, raise!(thread, ImportError, "No such frozen object named '{name}'"), name)
}

/// Gives the `ImportError` that is being raised its module's name.
fn naming(thread: &Thread, raised: Raised, name: &str) -> Raised {
    let exception = thread.take_exception(raised);
    exception.as_value().set_slot(1, thread.value(name));
    thread.restore(exception)
}

pub fn frozen_code(thread: &mut Thread, name: &str) -> PyResult<Obj<Code>> {
    let original = original_name(thread, name).ok_or_else(|| not_frozen(thread, name))?;
    let file = File::find(&format!("{}.py", original.replace('.', "/"))).or_else(|| package_file(original));
    file.ok_or_else(|| not_frozen(thread, name))?.code(thread, &thread.str(&format!("<frozen {original}>")))
}

fn native(thread: &Thread, name: &Str) -> Option<&'static NativeModule> {
    thread.vm().options.modules.iter().copied().find(|module| *name == *module.name)
}

/// `sys` and `builtins` have one namespace each, however often they are imported.
fn fixed_namespace(thread: &Thread, name: &Str) -> Option<&'static Obj<Dict>> {
    match name.as_ascii()? {
        "sys" => Some(thread.sys()),
        "builtins" => Some(thread.builtins()),
        _ => None,
    }
}

/// Makes a native module and enters it in `sys.modules`, without the import system.
pub fn load_native(thread: &mut Thread, definition: &NativeModule) -> PyResult<Obj<Module>> {
    let name = thread.intern(definition.name);
    let namespace = fixed_namespace(thread, &name).cloned().unwrap_or_else(|| Dict::new(thread));
    let module = Module::with_dict(thread, Module::class(), namespace);
    module.initialize(thread, &name, Value::default());
    thread.modules().set_name(thread, &name, module.to_value());
    definition.fill(thread, &module).map(|()| module)
}

/// Whether frozen modules, other than the import system's own, are looked for on `sys.path` like any others.
#[derive(Default)]
pub struct Thawed(pub Cell<bool>);

struct Imp;

#[functions("_imp")]
impl Imp {
    /// Take the import lock once more.
    fn acquire_lock(thread: &mut Thread) -> PyResult<()> {
        thread.state::<ImportLock>().0.acquire(thread, Patience::Endless).map(drop)
    }

    /// Undo one acquire_lock.
    fn release_lock(thread: &mut Thread) -> PyResult<()> {
        if !thread.state::<ImportLock>().0.release(thread) {
            bail!(thread, RuntimeError, "not holding the import lock");
        }
        Ok(())
    }

    /// Say whether the import lock is taken.
    fn lock_held(thread: &mut Thread) -> bool {
        thread.state::<ImportLock>().0.holder().1 > 0
    }

    /// Return 1 for the name of a native module, -1 if that module cannot be made anew, and otherwise 0.
    fn is_builtin(thread: &mut Thread, name: &Str) -> i32 {
        if fixed_namespace(thread, name).is_some() { -1 } else { native(thread, name).is_some().into() }
    }

    /// Return the native module for a spec, not yet filled.
    fn create_builtin(thread: &mut Thread, spec: &Value) -> PyResult<Option<Obj<Module>>> {
        let name: Obj<Str> = ops::get_attr(thread, spec, name!(thread, "name"))?.to(thread)?;
        Ok(match fixed_namespace(thread, &name) {
            Some(namespace) => Some(Module::with_dict(thread, Module::class(), namespace.clone())),
            None => native(thread, &name).map(|definition| Module::new(thread, definition.name)),
        })
    }

    /// Fill a native module, unless that has been done.
    fn exec_builtin(thread: &mut Thread, module: &Value) -> PyResult<i32> {
        let Some(module) = module.downcast::<Module>() else { return Ok(0) };
        let is_empty = module.dict.get_name(thread, name!(thread, "__doc__")).is_none_or(Value::is_none);
        let name = module.dict.get_name(thread, name!(thread, "__name__")).and_then(Value::downcast::<Str>);
        match name.and_then(|name| native(thread, name)).filter(|_| is_empty) {
            Some(definition) => definition.fill(thread, module).map(|()| 0),
            None => Ok(0),
        }
    }

    /// Say whether a module is frozen.
    fn is_frozen(thread: &mut Thread, name: &Str) -> bool {
        name.as_ascii().and_then(|name| original_name(thread, name)).is_some()
    }

    /// Say whether a frozen module is a package.
    fn is_frozen_package(thread: &mut Thread, name: &Str) -> PyResult<bool> {
        Imp::find_frozen(thread, name, false).map(|found| found.1).ok_or_else(|| not_frozen(thread, &name.to_string()))
    }

    /// Return None for its data, whether a frozen module is a package, and its original name; or None.
    fn find_frozen(
        thread: &mut Thread,
        name: &Str,
        #[keyword]
        #[default(false)]
        _withdata: bool,
    ) -> Option<((), bool, &'static str)> {
        name.as_ascii()
            .and_then(|name| original_name(thread, name))
            .map(|original| ((), package_file(original).is_some(), original))
    }

    /// Return the code of a frozen module.
    fn get_frozen_object(
        thread: &mut Thread,
        name: &Str,
        #[default(None)] data: Option<&Value>,
    ) -> PyResult<Obj<Code>> {
        let Some(data) = data else { return frozen_code(thread, &name.to_string()) };
        let load = thread.import_from("marshal", "loads")?;
        let code =
            ops::call(thread, &load, [data]).catch::<exc::Exception>(thread)?.and_then(|code| code.into_obj().ok());
        code.ok_or_else(|| {
            naming(thread, raise!(thread, ImportError, "Frozen object named '{name}' is invalid"), &name.to_string())
        })
    }

    /// Stop using frozen modules if the argument is negative, and otherwise use them.
    fn _override_frozen_modules_for_tests(thread: &mut Thread, choice: i32) {
        thread.state::<Thawed>().0.set(choice < 0);
    }

    fn _frozen_module_names(thread: &mut Thread) -> Vec<Value> {
        FROZEN.into_iter().map(|name| thread.value(name)).collect()
    }

    /// Return the suffixes of binary extensions, which pyvm does not load.
    fn extension_suffixes() -> Vec<Value> {
        Vec::new()
    }

    /// Raise ImportError: pyvm does not load binary extensions.
    fn create_dynamic(thread: &mut Thread, spec: &Value, #[optional] _file: Option<&Value>) -> PyResult<()> {
        let mut text = |attribute| {
            ops::get_attr(thread, spec, &thread.intern(attribute))?.to::<Label>(thread).map(|text| text.to_string())
        };
        let (name, file) = (text("name")?, text("origin")?);
        let raised = raise!(
            thread,
            ImportError,
            "cannot import '{name}': {file} is a binary extension for CPython, which pyvm cannot load"
        );
        Err(naming(thread, raised, &name))
    }

    /// Do nothing, as create_dynamic() never makes a module.
    fn exec_dynamic(_module: &Value) -> i32 {
        0
    }

    /// Return the hash by which a cache file can name its source.
    fn source_hash(thread: &mut Thread, #[named] key: i64, source: Buffer) -> Vec<u8> {
        siphasher::sip::SipHasher13::new_with_keys(key as u64, 0).hash(source.bytes(thread)).to_le_bytes().into()
    }

    /// Say where freshly loaded code now lives. Its functions take their file name from it when they are decoded.
    fn _fix_co_filename(code: &Code, path: Obj<Str>) {
        code.filename.set(path);
    }
}
