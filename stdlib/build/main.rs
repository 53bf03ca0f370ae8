//! Compiles the Python half of the library into the archive that `src/archive.rs` reads.
#![forbid(unsafe_code)]

mod patches;

use pyvm_compiler::{Mode, Options};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

/// Path prefixes of what pyvm leaves out: tests, the Tk programs, and what only RustPython needs.
const LEFT_OUT: &[&str] = &[
    "test/",
    "idlelib/",
    "tkinter/",
    "turtle",
    "README",
    "_dummy_",
    "dummy_threading.py",
    "_pycodecs.py",
    "_opcode_metadata.py",
];

/// What the first import needs. A build of the core alone has bytecode only for these, since source is smaller.
const BOOTSTRAP: &[&str] = &["importlib/_bootstrap.py", "importlib/_bootstrap_external.py", "_library_importer.py"];

const IS_WHOLE: bool = cfg!(feature = "library");

fn is_core(name: &str) -> bool {
    let lines = include_str!("core.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).any(|prefix| name.starts_with(prefix))
}

/// Every file below `root`, by its relative path.
fn files_in(root: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != "__pycache__");
    entries.map(|entry| entry.expect("the folder can be read")).filter(|entry| entry.file_type().is_file()).map(
        move |entry| {
            let relative = entry.path().strip_prefix(root).expect("entries lie below the root");
            (relative.to_string_lossy().replace('\\', "/"), entry.into_path())
        },
    )
}

/// A file's name, bytecode and compressed contents.
fn prepare(name: &str, path: &Path) -> [Vec<u8>; 3] {
    let (mut contents, mut image) = (fs::read(path).expect("the file can be read"), Vec::new());
    if name.ends_with(".py") {
        let source = patches::apply(name, String::from_utf8(contents).expect("the library is in UTF-8"));
        if IS_WHOLE || BOOTSTRAP.contains(&name) {
            let compiled = pyvm_compiler::compile(&source, Mode::Exec, &Options::default());
            image = compiled.unwrap_or_else(|error| panic!("{name}: {error}")).image;
        }
        contents = source.into_bytes();
    }
    [name.into(), image, miniz_oxide::deflate::compress_to_vec(&contents, if IS_WHOLE { 4 } else { 10 })]
}

/// The archive is the number of files, and then three tables, for names, bytecode and contents. Each has every
/// file's offset and the offset of the end. The data follows, one kind after another.
fn archive(files: &[[Vec<u8>; 3]]) -> Vec<u8> {
    let (mut tables, mut data) = (vec![files.len()], Vec::new());
    let start = 4 * (1 + 3 * (files.len() + 1));
    for kind in 0..3 {
        for file in files {
            tables.push(start + data.len());
            data.extend_from_slice(&file[kind]);
        }
        tables.push(start + data.len());
    }
    tables.into_iter().flat_map(|number| (number as u32).to_le_bytes()).chain(data).collect()
}

fn main() {
    // A change to the compiler or the instruction set rebuilds this script, and so runs it again.
    println!("cargo::rerun-if-changed=python");
    let mut sources: BTreeMap<_, _> = files_in(Path::new(rustpython_pylib::LIB_PATH)).collect();
    sources.retain(|name, _| !LEFT_OUT.iter().any(|prefix| name.starts_with(prefix)));
    sources.extend(files_in(Path::new("python")));
    for (feature, folder) in [("PIP", "ensurepip/_bundled/"), ("TLS", "_ssl/")] {
        sources
            .retain(|name, _| !name.starts_with(folder) || env::var_os(format!("CARGO_FEATURE_{feature}")).is_some());
    }
    assert!(patches::files().all(|name| sources.contains_key(name)), "a patched file is missing");

    let sources: Vec<_> = sources.into_iter().filter(|(name, _)| IS_WHOLE || is_core(name)).collect();
    let files: Vec<_> = thread::scope(|scope| {
        let share =
            |part: &[(String, PathBuf)]| part.iter().map(|(name, path)| prepare(name, path)).collect::<Vec<_>>();
        let workers: Vec<_> = sources.chunks(64).map(|part| scope.spawn(move || share(part))).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("the library compiles")).collect()
    });

    // It is the same whatever the features, so that a small build can run the bytecode in a bundle.
    let mut magic = crc32fast::Hasher::new();
    let compiler = ["../compiler/Cargo.toml", "../compiler/src", "../opcodes/src", "../text/src"];
    for (_, path) in compiler.iter().flat_map(|part| files_in(Path::new(part))) {
        magic.update(&fs::read(path).expect("the file can be read"));
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("library.bin"), archive(&files)).expect("OUT_DIR is writable");
    let modules = sources.iter().filter(|(name, _)| name.ends_with(".py"));
    let modules = BTreeSet::from_iter(modules.filter_map(|(name, _)| name.split(['/', '.']).next()));
    fs::write(out.join("modules.txt"), Vec::from_iter(modules).join("\n")).expect("OUT_DIR is writable");
    fs::write(out.join("magic.bin"), magic.finalize().to_le_bytes()).expect("OUT_DIR is writable");
}
