//! The import modes, traces and the report.
//!
//! A scenario in `tests/imports` is a few lines on what must be deferred and what must stay eager, and then files that
//! each follow a line `--- NAME`. It is recorded without arguments. With the argument `later` it takes a path that
//! the trace has never seen, and must print what its `.out` file has.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

const ADAPTIVE: &str = "--imports=adaptive";

struct Project(TempDir);

impl Project {
    fn new(files: &str) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        for file in files.split("\n--- ").skip(1) {
            let (name, source) = file.split_once('\n').unwrap_or((file, ""));
            project.write(name, format!("{source}\n"));
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pyvm"));
        command.args(arguments).current_dir(self.0.path()).env("XDG_CACHE_HOME", self.path("cache"));
        command.env_remove("PYTHONDONTWRITEBYTECODE").env_remove("PYVM_IMPORTS");
        command
    }

    /// All that is printed.
    fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn report(&self) -> String {
        fs::read_to_string(self.path("pyvm-imports.html")).unwrap()
    }
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn a_path_that_the_trace_never_saw_gives_the_eager_result() {
    let scenarios: Vec<_> = entries("tests/imports").filter(|path| path.extension().unwrap() == "txt").collect();
    assert!(!scenarios.is_empty());
    for scenario in scenarios {
        let text = fs::read_to_string(&scenario).unwrap();
        let project = Project::new(&text);
        let eager = project.run(&["main.py"]);
        for _ in 0..2 {
            assert_eq!(project.run(&[ADAPTIVE, "main.py"]), eager, "{scenario:?}");
        }
        let printed = project.run(&[ADAPTIVE, "--import-report", "main.py", "later"]);
        assert_eq!(printed, fs::read_to_string(scenario.with_extension("out")).unwrap(), "{scenario:?}");
        let report = project.report();
        for (kind, class) in [("deferred: ", "deferred"), ("eager: ", "loaded")] {
            for name in text.lines().filter_map(|line| line.strip_prefix(kind)).flat_map(str::split_whitespace) {
                assert!(report.contains(&format!(">{name}<td class={class}>")), "{scenario:?}: {name} is not {class}");
            }
        }
    }
}

#[test]
fn hard_cases_hold_on_the_first_second_and_third_run() {
    let project = Project::new("");
    for case in entries("tests/programs/imports").filter(|case| case.join("main.out").exists()) {
        for _ in 0..3 {
            let printed = project.run(&["-B", ADAPTIVE, case.join("main.py").to_str().unwrap()]);
            assert_eq!(printed, fs::read_to_string(case.join("main.out")).unwrap(), "{case:?}");
        }
    }
}

const SHOP: &str = "
--- main.py
import sys, pyvm
import prices
print(pyvm.pending_imports())
if sys.argv[1:]:
    print(prices.TAX)
--- prices.py
import rates
TAX = rates.BASE * 2
--- rates.py
BASE = 10";

const DEFERRED: &str = "['prices', 'rates']\n20\n";
const EAGER: &str = "[]\n20\n";

fn recorded_shop() -> Project {
    let project = Project::new(SHOP);
    assert_eq!(project.run(&["--record-imports=trace", "main.py"]), "[]\n");
    project
}

fn replay(project: &Project) -> String {
    project.run(&[ADAPTIVE, "--import-trace=trace", "--import-report", "main.py", "later"])
}

#[test]
fn only_the_adaptive_mode_defers_by_a_trace() {
    let project = recorded_shop();
    assert_eq!(replay(&project), DEFERRED);
    assert_eq!(project.run(&["--import-trace=trace", "main.py", "later"]), EAGER);
    let timed = project.run(&[ADAPTIVE, "--import-trace=trace", "-Ximporttime", "main.py", "later"]);
    assert!(timed.starts_with(DEFERRED) && timed.contains("|   rates\n") && timed.ends_with("| prices\n"), "{timed}");
}

#[test]
fn edited_deleted_and_hidden_sources_count_as_they_are_now() {
    let project = recorded_shop();
    project.write("rates.py", "print('edited')\nBASE = 1");
    assert_eq!(replay(&project), "edited\n[]\n2\n");
    assert!(project.report().contains("It imports rates, which has changed or moved"));
    fs::remove_file(project.path("rates.py")).unwrap();
    assert!(replay(&project).ends_with("ModuleNotFoundError: No module named 'rates'\n"));

    let project = recorded_shop();
    project.write("rates/__init__.py", "BASE = 3");
    assert_eq!(replay(&project), "[]\n6\n");
}

#[test]
fn a_trace_that_is_of_no_use_is_as_none() {
    let project = recorded_shop();
    assert_eq!(project.run(&["-O", ADAPTIVE, "--import-trace=trace", "main.py", "later"]), EAGER);
    let trace = fs::read(project.path("trace")).unwrap();
    let flipped = |place: usize| [&trace[..place], &[!trace[place]], &trace[place + 1..]].concat();
    let cut = trace[..trace.len() / 2].to_vec();
    for (bytes, why) in
        [(flipped(0), "not an import"), (flipped(8), "another version"), (flipped(90), "damaged"), (cut, "damaged")]
    {
        project.write("trace", bytes);
        assert_eq!(replay(&project), EAGER);
        assert!(project.report().contains(why));
    }
    fs::remove_file(project.path("trace")).unwrap();
    assert_eq!(replay(&project), EAGER);
}

#[test]
fn the_cache_may_be_unwritable_or_shared() {
    let project = Project::new(SHOP);
    project.write("cache", "a file is in the way");
    (0..2).for_each(|_| assert_eq!(project.run(&[ADAPTIVE, "main.py", "later"]), EAGER));
    fs::remove_file(project.path("cache")).unwrap();
    let runs: Vec<_> =
        (0..4).map(|_| project.command(&[ADAPTIVE, "main.py"]).stdout(Stdio::null()).spawn().unwrap()).collect();
    runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert_eq!(fs::read_dir(project.path("cache/pyvm/imports")).unwrap().count(), 1);
    assert_eq!(project.run(&[ADAPTIVE, "main.py", "later"]), DEFERRED);
}

#[test]
fn it_keeps_learning() {
    let project = Project::new(SHOP);
    project.write("main.py", "import sys, pyvm\nexec(sys.argv[1])\nprint(pyvm.pending_imports())");
    project.write("other.py", "");
    let run = |statement| project.run(&[ADAPTIVE, "main.py", statement]);
    assert_eq!([run("import prices"), run("import other")], ["[]\n"; 2]);
    assert_eq!(run("import prices, other"), "['prices', 'rates', 'other']\n");
    project.write("other.py", "EDITED = 1");
    assert_eq!([run("import other"), run("import other")], ["[]\n", "['other']\n"]);
    run("import other; other.EDITED");
    assert_eq!(run("import other"), "[]\n");
}

#[test]
fn idle_time_runs_what_is_pending_in_the_order_of_use() {
    let project = Project::new(
        "
--- main.py
import sys, pyvm
import first, second, third
print(pyvm.run_pending_imports(0), pyvm.pending_imports())
if sys.argv[1:]:
    print(pyvm.run_pending_imports(1e-9), pyvm.pending_imports())
    print(pyvm.run_pending_imports(60), pyvm.pending_imports())
second.VALUE
--- first.py
--- second.py
VALUE = 2
--- third.py",
    );
    assert_eq!(project.run(&[ADAPTIVE, "main.py"]), "True []\n");
    let printed = project.run(&[ADAPTIVE, "main.py", "idle"]);
    assert_eq!(printed, "False ['first', 'second', 'third']\nFalse ['first', 'third']\nTrue []\n");
}

#[test]
fn what_is_read_ahead_counts_only_while_the_file_is_the_same() {
    let project = Project::new(
        "
--- main.py
import sys, time
time.sleep(0.5)
if sys.argv[1:]:
    with open('rewritten.py', 'w') as file:
        file.write('print(\"the second version\")')
import kept, rewritten
--- kept.py
import traceback
print([frame.name for frame in traceback.extract_stack()], sorted(vars(__loader__)))
--- rewritten.py
print('first')",
    );
    let first = project.run(&["-B", "--record-imports=trace", "main.py"]);
    let later = project.run(&["--import-trace=trace", "--import-report", "main.py", "later"]);
    assert_eq!(later, first.replace("first", "the second version"));
    assert!(project.report().contains(">kept<td class=loaded>loaded, preloaded<"));
    assert!(project.report().contains(">rewritten<td class=loaded>loaded<"));
    assert!(project.path("__pycache__/kept.pyvm-314.pyc").exists());
}

#[test]
fn a_bundle_carries_a_trace() {
    let project = recorded_shop();
    assert_eq!(project.run(&["--bundle=shop", "--import-trace=trace", "main.py"]), "");
    let refusal = project.run(&["--bundle=other", "--import-trace=main.py", "main.py"]);
    assert_eq!(refusal, "pyvm: the trace cannot be bundled, as it is not an import trace\n");
    ["main.py", "prices.py", "rates.py", "trace"].iter().for_each(|name| fs::remove_file(project.path(name)).unwrap());
    assert_eq!(project.run(&["shop", "later"]), DEFERRED);
    assert_eq!(project.run(&["--imports=eager", "shop", "later"]), EAGER);
}

#[test]
fn the_mode_decides_which_plain_imports_are_lazy() {
    let project = Project::new(
        "
--- main.py
__lazy_modules__ = ['listed']
import plain, listed
try:
    import guarded
except ImportError:
    pass
def function():
    import inner
function()
print('used')
plain, listed
--- plain.py
print('plain')
--- listed.py
print('listed')
--- guarded.py
print('guarded')
--- inner.py
print('inner')",
    );
    let order = |mode| project.run(&[mode, "main.py"]).replace('\n', " ");
    assert_eq!(order("--imports=eager"), "plain listed guarded inner used ");
    assert_eq!(order(ADAPTIVE), "plain guarded inner used listed ");
    assert_eq!(order("--imports=lazy"), "guarded inner used plain listed ");
    let wrong = project.command(&["main.py"]).env("PYVM_IMPORTS", "soon").output().unwrap();
    assert_eq!(wrong.status.code(), Some(2));
}
