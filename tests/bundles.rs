//! `--bundle` and `--standalone`.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const PYVM: &str = env!("CARGO_BIN_EXE_pyvm");

const POOLS: &str = "
import levels
from concurrent.futures import InterpreterPoolExecutor, ProcessPoolExecutor

def size(name):
    return levels.load(name)

if __name__ == '__main__':
    for kind in InterpreterPoolExecutor, ProcessPoolExecutor:
        with kind(1) as pool:
            print(pool.submit(size, 'first').result())
";

const FILES: [(&str, &str); 6] = [
    (
        "main.py",
        "\u{feff}import sys, json, levels\r\nprint(__name__, sys.argv[1:], json.dumps(levels.load('first')))\r\n",
    ),
    (
        "levels/__init__.py",
        "from importlib import import_module\ndef load(name): return import_module(f'.data.{name}', __name__).SIZE",
    ),
    ("levels/data/first.py", "from sizes import LARGE as SIZE"),
    ("pools.py", POOLS),
    ("sizes.py", "LARGE = [3, 4]"),
    ("unused.py", "this is not Python"),
];

/// The exit code, and all that was printed.
fn run(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(program.as_ref()).args(arguments).current_dir(folder).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A folder that holds only the packed program, as `game`.
fn pack(option: &str, script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sources = folder.path().join("sources");
    fs::create_dir_all(sources.join("levels/data")).unwrap();
    FILES.iter().for_each(|(name, source)| fs::write(sources.join(name), source).unwrap());
    assert_eq!(
        run(PYVM, folder.path(), &[&format!("{option}=game"), &format!("sources/{script}")]),
        (Some(0), String::new())
    );
    fs::remove_dir_all(sources).unwrap();
    folder
}

#[test]
fn a_bundle_runs_unless_it_is_damaged_or_of_an_unknown_format() {
    let folder = pack("--bundle", "main.py");
    assert_eq!(run(PYVM, folder.path(), &["game", "-x"]), (Some(0), "__main__ ['-x'] [3, 4]\n".into()));
    let whole = fs::read(folder.path().join("game")).unwrap();
    let flipped = |index: usize| [&whole[..index], &[!whole[index]], &whole[index + 1..]].concat();
    for (contents, fault) in [
        (flipped(whole.len() / 2), "damaged"),
        (flipped(12), "damaged"),
        (flipped(20), "damaged"),
        (whole[..whole.len() - 1].to_vec(), "damaged"),
        (whole[..10].to_vec(), "damaged"),
        (flipped(8), "format 254, which this pyvm does not know"),
    ] {
        fs::write(folder.path().join("game"), contents).unwrap();
        let (code, printed) = run(PYVM, folder.path(), &["game"]);
        assert!(code == Some(2) && printed.contains(fault), "{printed}");
    }
}

/// The file was made with `-O` by a pyvm whose bytecode no other has. It must never be made again.
#[test]
fn a_bundle_of_the_first_release_opens_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bundles");
    let expected = "['cave', 'lake']\ncafé False\n['1 / 0']\n";
    assert_eq!(run(PYVM, &folder, &["format-1.bundle"]), (Some(0), expected.into()));
}

#[test]
fn a_standalone_program_gets_every_argument() {
    let folder = pack("--standalone", "main.py");
    let expected = (Some(0), "__main__ ['--version'] [3, 4]\n".into());
    assert_eq!(run(folder.path().join("game"), folder.path(), &["--version"]), expected);
}

#[test]
fn other_processes_and_interpreters_find_the_modules() {
    let expected = (Some(0), "[3, 4]\n[3, 4]\n".into());
    assert_eq!(run(PYVM, pack("--bundle", "pools.py").path(), &["game"]), expected);
    let folder = pack("--standalone", "pools.py");
    assert_eq!(run(folder.path().join("game"), folder.path(), &[]), expected);
}
