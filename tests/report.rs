//! The specialization report, from the command line and from Python, and the page as a browser shows it.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};
use tempfile::TempDir;

const HOSTILE_NAME: &str = "<img src=x onerror=alert(1)>&.py";
const GAME: &str = "\
class Lazy:\r\n    __getattribute__ = __getattr__ = lambda self, name: 1\r\n\
def play(lazy):\r\n    for n in range(500):\r\n        n = 'é𝄞</script><h6>' and lazy.speed + n\r\n\
import json, os\r\nplay(Lazy()); json.dumps([1.5], indent=1); os.chdir('/')\r\n";

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(HOSTILE_NAME), format!("\u{feff}{GAME}")).unwrap();
    fs::write(folder.path().join("game.py"), GAME).unwrap();
    folder
}

fn run(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_pyvm")).args(arguments).current_dir(folder).env_clear().output().unwrap()
}

/// The paths of the files in the page that a run writes.
fn files_shown(arguments: &[&str]) -> Vec<String> {
    let folder = folder();
    run(folder.path(), &[&["--specialization-report"], arguments].concat());
    let page = fs::read_to_string(folder.path().join("pyvm-report.html")).unwrap();
    let path = |rest: &str| rest.split('"').next().unwrap().rsplit("/lib/").next().unwrap().replace("\\u003c", "<");
    page.split(r#"{"path":""#).skip(1).map(path).collect()
}

#[test]
fn it_shows_the_project_however_that_is_run_and_ends() {
    assert_eq!(files_shown(&["game.py"]), ["game.py"]);
    assert_eq!(files_shown(&["-m", "game"]), ["game.py"]);
    assert_eq!(files_shown(&["-c", "import game; raise KeyboardInterrupt"]), ["<string>", "game.py"]);
    assert_eq!(files_shown(&["--report-files=json/enc*.py", "game.py"]), ["json/encoder.py"]);
}

#[test]
fn a_bad_destination_or_glob_stops_the_program_from_starting() {
    for (option, problem) in [
        (
            ["--specialization-report=missing/page.html", "-B"],
            "cannot write the specialization report missing/page.html",
        ),
        (["--specialization-report", "--report-files=[a"], "invalid glob \"[a\""),
    ] {
        let output = run(folder().path(), &[&option[..], &["-c", "print('ran')"]].concat());
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &b""[..]));
        assert!(String::from_utf8_lossy(&output.stderr).contains(problem));
    }
}

#[test]
fn a_program_can_profile_a_part_of_itself() {
    let program = "import pyvm, game, sys
with pyvm.Profile('game.py') as profile:
    game.play(game.Lazy())
    try: pyvm.Profile().start()
    except RuntimeError as error: print(error)
game.play(game.Lazy())
site = profile.sites()[0]
print(site.function, site.position, site.verdict, site.runs, site.types, '__getattr__' in site.reason)
profile.save_report(sys.argv[1] + '/part.html')
profile.save_opcodes(sys.argv[1] + '/part.json')";
    let folder = folder();
    let output = run(folder.path(), &["-c", program, folder.path().to_str().unwrap()]);
    let expected = "a profile is being taken already\nplay (5, 5, 38, 48) unspecialized 500 {'Lazy': 500} True\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{}", String::from_utf8_lossy(&output.stderr));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("part.html").contains("lazy.speed"));
    assert!(
        pyvm_report::Dump::from_json(&read("part.json")).unwrap().functions.iter().any(|found| found.name == "play")
    );
}

#[test]
fn the_reason_names_the_cause() {
    let program = "import pyvm
class Tally: count = 0
crowd = [type('Kind', (), {'size': 1})() for _ in range(100)]
def count(n): Tally.count = n
def measure(n): crowd[n % 100].size
def compare(n): return n < 1 << 80
for function in count, measure, compare:
    with pyvm.Profile() as profile:
        list(map(function, range(2000)))
    site = profile.sites()[0]
    print(next(iter(site.types)), '|', site.reason.split(',')[0])";
    let expected = "class Tally | This changes a class
Kind | Objects of more classes come here than a site can remember.
int, large int | No typed instruction takes operands of these types.\n";
    assert_eq!(String::from_utf8_lossy(&run(folder().path(), &["-c", program]).stdout), expected);
}

/// The page after its script has run, less the script and the data.
fn rendered(folder: &Path, fragment: &str) -> String {
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --dump-dom";
    let mut browser = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(flags.split_whitespace()).arg(format!("--user-data-dir={}/browser", folder.display()));
    // It will not start as root otherwise.
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(folder).unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    let output = browser.arg(format!("file://{}/pyvm-report.html{fragment}", folder.display())).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split("<style>").next().unwrap().to_owned()
}

#[test]
#[ignore = "needs Chromium, on PATH or named by CHROMIUM"]
fn a_browser_shows_the_findings_and_the_programs_text_as_text() {
    let folder = folder();
    run(folder.path(), &["--specialization-report", HOSTILE_NAME]);
    let (overview, source) = (rendered(folder.path(), ""), rendered(folder.path(), "#file=0"));
    assert!(overview.contains("<code>lazy.speed</code>") && overview.contains("<code>MOVE_FAST<"), "{overview}");
    assert!(source.contains(">lazy.speed</span>") && source.contains("What to change"), "{source}");
    assert!(source.contains("é𝄞&lt;/script&gt;&lt;h6&gt;") && !source.contains("<h6>"), "{source}");
    assert!(overview.contains("<bdi>&lt;img src=x") && !overview.contains("><img"), "{overview}");
}
