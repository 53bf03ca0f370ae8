//! The small changes that the Python library needs in order to run on pyvm.

use std::sync::LazyLock;

/// A file, a piece of text that it holds exactly once, and what replaces that text.
const PATCHES: &[(&str, &str, &str)] = &[
    ("site.py", "'RustPython'", "'pyvm'"),
    ("site.py", "/lib/rustpython{", "/lib/pyvm{"),
    // `os` and what it imports would be a third of a bare start.
    ("site.py", "import sys\nimport os\n", "import sys\nfrom _site_os import os\n"),
    ("site.py", "import stat\nimport errno\n", "\n\n"),
    (
        "site.py",
        "    fullname = os.path.join(sitedir, name)",
        "    import stat; fullname = os.path.join(sitedir, name)",
    ),
    ("site.py", "if errno.EROFS:", "if __import__('errno').EROFS:"),
    ("_sitebuiltins.py", "import os\n", "from _site_os import os\n"),
    ("sysconfig/__init__.py", "'RustPython'", "'pyvm'"),
    ("platform.py", "\"RustPython\" in sys_version", "\"pyvm\" in sys_version"),
    ("platform.py", "name = \"RustPython\"", "name = \"pyvm\""),
    ("sysconfig/__init__.py", "f'_sysconfigdata_{sys.abiflags}_{sys.platform}_{multiarch}'", "'_sysconfig'"),
    // Tools such as coverage tell the library's files from a program's by this path.
    (
        "sysconfig/__init__.py",
        "# For the OS-native venv scheme",
        "for _scheme in 'posix_prefix', 'posix_venv', 'nt', 'nt_venv':\n    \
        _INSTALL_SCHEMES[_scheme]['stdlib'] = sys._stdlib_dir.replace('{', '{{').replace('}', '}}')\n\
        # For the OS-native venv scheme",
    ),
    // A cache that cannot be loaded is rebuilt from the source.
    (
        "importlib/_bootstrap_external.py",
        "return _compile_bytecode(bytes_data, name=fullname,",
        "try: return _compile_bytecode(bytes_data, name=fullname,",
    ),
    (
        "importlib/_bootstrap_external.py",
        "source_path=source_path)\n        if source_bytes is None:",
        "source_path=source_path)\n                        except (EOFError, ImportError, TypeError, ValueError): pass\n        \
        if source_bytes is None:",
    ),
    // A module that exists only as a binary extension is refused in so many words.
    (
        "importlib/_bootstrap.py",
        "    if spec is None:\n        raise ModuleNotFoundError(f'{_ERR_MSG_PREFIX}{name!r}', name=name)",
        "    if spec is None:\n        raise _not_found(name, path)",
    ),
    (
        "importlib/_bootstrap.py",
        "_ERR_MSG_PREFIX = 'No module named '\n\n",
        "_ERR_MSG_PREFIX = 'No module named '\n_not_found = lambda name, path: ModuleNotFoundError(f'{_ERR_MSG_PREFIX}{name!r}', name=name)\n",
    ),
    // Until a pip is installed, `-m pip` runs the embedded one.
    (
        "runpy.py",
        "    try:\n        if alter_argv or mod_name",
        "    if mod_name == 'pip' and importlib.util.find_spec('pip') is None:\n        \
        import _library; wheels = os.path.dirname(os.__file__) + '/ensurepip/_bundled'\n        \
        sys.path += [f'{wheels}/{name}' for name in _library.names_in(wheels)]\n    \
        try:\n        if alter_argv or mod_name",
    ),
    // A function's code starts with other instructions than CPython's RESUME.
    ("pdb.py", "prev.opname == 'RESUME'", "instr.opname not in ('MAKE_CELL', 'COPY_FREE_VARS', 'RETURN_GENERATOR')"),
    // The library's own files are not on the disk.
    (
        "venv/__init__.py",
        "        self.install_scripts(context, path)",
        "        from importlib import resources\n        \
with resources.as_file(resources.files('venv') / 'scripts') as path: self.install_scripts(context, str(path))",
    ),
    (
        "linecache.py",
        "    try:\n        stat = os.stat(fullname)\n    except OSError:\n        basename",
        "    import _library\n    \
        if isinstance(fullname, str) and (data := _library.read(fullname)) is not None:\n        \
        cache[filename] = len(data), None, [line.decode() for line in data.splitlines(True)], fullname\n        \
        return cache[filename][2]\n    \
        try:\n        stat = os.stat(fullname)\n    except OSError:\n        basename",
    ),
];

/// The entries of `fixes.txt` and `shortcuts.txt`, in the form of [`PATCHES`].
fn fixes() -> Vec<(&'static str, String, String)> {
    let mut file = "";
    let files = [include_str!("fixes.txt"), include_str!("shortcuts.txt")];
    let entries = files.into_iter().flat_map(|entries| entries.split("\n\n")).filter_map(|entry| {
        file = entry.lines().find_map(|line| line.strip_prefix("@ ")).unwrap_or(file);
        let side = |mark| Vec::from_iter(entry.lines().filter_map(|line| line.strip_prefix([mark, '=']))).join("\n");
        Some((file, side('-'), side('+'))).filter(|fix| !fix.1.is_empty())
    });
    entries.collect()
}

static ALL: LazyLock<Vec<(&str, String, String)>> =
    LazyLock::new(|| PATCHES.iter().map(|&(file, old, new)| (file, old.into(), new.into())).chain(fixes()).collect());

pub fn files() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|patch| patch.0)
}

pub fn apply(name: &str, source: String) -> String {
    ALL.iter().filter(|patch| patch.0 == name).fold(source, |source, (_, old, new)| {
        assert!(source.matches(old).count() == 1, "{name} does not hold {old:?} exactly once");
        source.replace(old, new)
    })
}
