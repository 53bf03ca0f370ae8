//! The `pyvm` command, used as people use it.

use std::fs;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use tempfile::TempDir;

struct Outcome {
    /// The exit code, or minus the signal that ended the process.
    code: i32,
    output: String,
    errors: String,
}

/// A folder to run in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = TempDir::new().unwrap();
        for (name, contents) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        Folder(folder)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pyvm"));
        command.args(arguments).current_dir(&self.0).env_clear().env("HOME", self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        finish(&mut self.command(arguments), "")
    }
}

fn finish(command: &mut Command, input: &str) -> Outcome {
    unsafe extern "C" {
        safe fn signal(number: i32, handler: usize) -> usize;
    }
    const SIGINT: i32 = 2;
    const DEFAULT: usize = 0;
    // SAFETY: `signal` may be called between a fork and an exec. A background job starts with Ctrl-C ignored.
    unsafe {
        command.pre_exec(|| {
            signal(SIGINT, DEFAULT);
            Ok(())
        })
    };
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let result = child.wait_with_output().unwrap();
    let [output, errors] = [result.stdout, result.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: result.status.code().unwrap_or_else(|| -result.status.signal().unwrap()), output, errors }
}

fn run(arguments: &[&str]) -> Outcome {
    Folder::with(&[]).run(arguments)
}

impl Outcome {
    #[track_caller]
    fn prints(&self, expected: &str) {
        assert_eq!((self.code, &*self.output, &*self.errors), (0, expected, ""));
    }

    #[track_caller]
    fn fails(&self, code: i32, message: &str) {
        assert!(self.code == code && self.errors.contains(message), "code {}, with: {}", self.code, self.errors);
    }
}

const SHOW_ARGUMENTS: &str = "import sys; print(__name__, sys.argv[1:])";

#[test]
fn what_follows_the_program_is_the_programs() {
    let folder =
        Folder::with(&[("show.py", SHOW_ARGUMENTS.as_bytes()), ("app/__main__.py", SHOW_ARGUMENTS.as_bytes())]);
    for program in
        [&["show.py"][..], &["-B", "--", "show.py"], &["-m", "show"], &["-Bmshow"], &["app"], &["-c", SHOW_ARGUMENTS]]
    {
        folder
            .run(&[program, &["-V", "--help", "-c", "--"]].concat())
            .prints("__main__ ['-V', '--help', '-c', '--']\n");
    }
    finish(&mut folder.command(&["-", "-V"]), SHOW_ARGUMENTS).prints("__main__ ['-V']\n");
    finish(&mut folder.command(&[]), SHOW_ARGUMENTS).prints("__main__ []\n");
}

#[test]
fn options_and_variables_take_effect() {
    assert!(run(&["--version"]).output.starts_with("Python 3.14."));
    assert!(run(&["--help"]).output.contains("-m <MODULE>"));
    run(&["-O", "-c", "assert False; print(__debug__)"]).prints("False\n");
    run(&["-S", "-c", "import sys; print('site' in sys.modules)"]).prints("False\n");
    run(&["-W", "error", "-c", "import warnings; warnings.warn('careful')"]).fails(1, "UserWarning: careful");
    run(&["-X", "specialize=eager", "-c", "print(sum(n for n in range(9)))"]).prints("36\n");
    let folder = Folder::with(&[("far/away.py", b"print('found')")]);
    finish(folder.command(&["-c", "import away"]).env("PYTHONPATH", "far"), "").prints("found\n");
    finish(folder.command(&["-E", "-c", "import away"]).env("PYTHONPATH", "far"), "").fails(1, "ModuleNotFoundError");
}

#[test]
fn bad_command_lines_are_refused() {
    run(&["--no-such-option"]).fails(2, "--no-such-option");
    run(&["-c"]).fails(2, "-c");
    run(&["-X", "specialize=sometimes", "-c", "pass"]).fails(2, "off or eager");
    run(&["missing.py"]).fails(2, "missing.py': [Errno 2] No such file or directory");
    run(&["-m", "missing"]).fails(1, "No module named missing");
}

#[test]
fn exit_codes_tell_how_the_program_ended() {
    run(&["-c", "raise SystemExit"]).prints("");
    assert_eq!(run(&["-c", "import sys; sys.exit(7)"]).code, 7);
    run(&["-c", "import sys; sys.exit('no luck')"]).fails(1, "no luck\n");
    run(&["-c", "import os; os.kill(os.getpid(), 2); print('missed')"]).fails(-2, "KeyboardInterrupt");
    let full = fs::File::create("/dev/full").unwrap();
    finish(Folder::with(&[]).command(&["-c", "print(1)"]).stdout(full), "").fails(120, "No space left on device");
}

#[test]
fn errors_quote_their_source() {
    let folder =
        Folder::with(&[("broken.py", b"x = 1\ny = 2 $ 3\n"), ("failing.py", b"import json\njson.loads('?')\n")]);
    folder
        .run(&["broken.py"])
        .fails(1, "broken.py\", line 2\n    y = 2 $ 3\n          ^\nSyntaxError: invalid syntax\n");
    let failure = folder.run(&["failing.py"]);
    failure.fails(1, "failing.py\", line 2, in <module>\n    json.loads('?')\n");
    failure.fails(1, "in loads\n    return _default_decoder.decode(s)\n");
}

#[test]
fn source_files_are_read_as_people_save_them() {
    let sources: [&[u8]; 4] = [
        "if True:\n    print('''é\n''')".as_bytes(),
        "if True:\r\n    print('''é\r\n''')\r\n".as_bytes(),
        "\u{feff}if True:\r\n    print('''é\r\n''')\r\n".as_bytes(),
        b"# coding: latin-1\nif True:\n    print('''\xe9\n''')\n",
    ];
    for source in sources {
        let folder = Folder::with(&[("saved.py", source)]);
        folder.run(&["saved.py"]).prints("é\n\n");
        folder.run(&["-c", "import saved"]).prints("é\n\n");
    }
    Folder::with(&[("saved.py", b"print('\xe9')\n")]).run(&["saved.py"]).fails(1, "SyntaxError");
}

#[test]
fn caches_are_used_and_damaged_ones_rebuilt() {
    let folder = Folder::with(&[("greeting.py", b"def greet(): print('hello')\ngreet()\n")]);
    let cache = folder.0.path().join("__pycache__/greeting.pyvm-314.pyc");
    folder.run(&["-B", "-c", "import greeting"]).prints("hello\n");
    assert!(!cache.exists());
    folder.run(&["-c", "import greeting"]).prints("hello\n");
    let intact = fs::read(&cache).unwrap();
    folder.run(&["-v", "-c", "import greeting"]).fails(0, "greeting.pyvm-314.pyc matches");
    let mut altered = intact.clone();
    altered[intact.windows(5).position(|bytes| bytes == b"hello").unwrap()] = b'j';
    for damaged in [&altered[..], &intact[..intact.len() / 2], &intact[..16], &intact[4..], b""] {
        fs::write(&cache, damaged).unwrap();
        folder.run(&["-c", "import greeting"]).prints("hello\n");
        assert_eq!(fs::read(&cache).unwrap(), intact);
    }
}

#[test]
fn a_scripts_folder_shadows_all_but_the_frozen_library() {
    let program = b"import os, random; print(os.sep)";
    let folder = Folder::with(&[("main.py", program), ("random.py", b"print('mine')"), ("os.py", b"print('wrong')")]);
    folder.run(&["main.py"]).prints("mine\n/\n");
}

#[test]
fn importing_survives_an_emptied_module_table() {
    run(&["-c", "import sys; sys.modules['_frozen_importlib'] = None; import colorsys; print(colorsys.__name__)"])
        .prints("colorsys\n");
}

#[test]
fn the_embedded_library_can_be_explored() {
    let program = "
import inspect, json, os, pkgutil
print([module.name for module in pkgutil.iter_modules(json.__path__)][:2])
print(inspect.getsource(json.loads)[:10], inspect.getsource(os.path.join)[:9])
";
    run(&["-c", program]).prints("['__main__', 'decoder']\ndef loads( def join(\n");
}

#[test]
fn the_end_of_a_program_loses_nothing() {
    let program = "
import atexit
file = open('kept.txt', 'w')
class Farewell:
    def __init__(self, name): self.name = name
    def __del__(self): print(self.name); file.write(self.name)
first, second = Farewell('first'), Farewell('second')
atexit.register(print, 'exit function')
";
    let folder = Folder::with(&[]);
    folder.run(&["-c", program]).prints("exit function\nfirst\nsecond\n");
    assert_eq!(fs::read_to_string(folder.0.path().join("kept.txt")).unwrap(), "firstsecond");
}

#[test]
fn programs_can_start_programs_and_event_loops() {
    let program = "
import asyncio, subprocess, sys
print(subprocess.run([sys.executable], input='print(6 * 7)', capture_output=True, text=True).stdout, end='')
print(asyncio.run(asyncio.sleep(0.001, 'awake')))
";
    run(&["-c", program]).prints("42\nawake\n");
}

#[test]
fn source_parses_to_a_syntax_tree() {
    let program = r#"
import ast, inspect
print(ast.literal_eval("{'a': [-1, 2.5, b'x', None]}"), inspect.signature(divmod))
source = "@wrap\ndef f[T](a, /, *b: int, c=1):\n    if a:\n        return f'{a!r:>{c}}'\n    elif b:\n        del a.b[1:]"
tree = ast.parse(source)
print(ast.unparse(tree) == source, tree.body[0].lineno, tree.body[0].args.vararg.col_offset)
"#;
    run(&["-c", program]).prints("{'a': [-1, 2.5, b'x', None]} (x, y, /)\nTrue 2 16\n");
}

#[test]
fn the_prompt_runs_statements_and_survives_errors() {
    let folder = Folder::with(&[("start.py", b"limit = 2"), ("leave.py", b"kept = 1; raise SystemExit(5)")]);
    let typed = "for n in range(limit):\n    n\n\n1 / 0\n1 +* 2\n_ + 10\n";
    let session = finish(folder.command(&["-iq"]).env("PYTHONSTARTUP", "start.py"), typed);
    assert_eq!(session.output, "0\n1\n11\n");
    session.fails(0, ">>> Traceback (most recent call last):\n  File \"<stdin>\", line 1, in <module>\n    1 / 0\n");
    session.fails(0, "SyntaxError: invalid syntax");
    let inspected = finish(&mut folder.command(&["-i", "leave.py"]), "kept\nexit(3)\n");
    assert_eq!((inspected.code, &*inspected.output), (3, "1\n"));
}

#[test]
fn rarer_options_take_effect() {
    run(&["-bbc", "b'' == ''"]).fails(1, "BytesWarning");
    run(&["-X", "cpu_count=77", "-c", "import os; print(os.cpu_count())"]).prints("77\n");
    run(&["-X", "importtime", "-c", "import json"]).fails(0, "|   json.decoder\n");
    run(&["-X", "faulthandler", "-c", "import os; os.abort()"]).fails(-6, "  File \"<string>\", line 1 in <module>");
    Folder::with(&[("odd.py", b"not Python\n1 / 0")]).run(&["-x", "odd.py"]).fails(1, "odd.py\", line 2");
}

#[test]
fn failed_imports_name_their_cause() {
    let folder = Folder::with(&[
        ("fast.cpython-314-x86_64-linux-gnu.so", b""),
        ("pack/__init__.py", b"from . import _core"),
        ("pack/_core.abi3.so", b""),
        ("fractions.py", b"import fractions; fractions.Fraction"),
    ]);
    for module in ["fast", "pack"] {
        folder
            .run(&["-c", &format!("import {module}")])
            .fails(1, "is a binary extension for CPython, which pyvm cannot load");
    }
    folder.run(&["fractions.py"]).fails(1, "since it has the same name as the standard library module");
}

#[test]
fn ctrl_c_stops_any_loop() {
    let press = "import os, itertools, threading; threading.Timer(0.05, os.kill, [os.getpid(), 2]).start()";
    for endless in
        ["while True: pass", "sum(itertools.repeat(1))", "threading.Event().wait()", "os.read(os.pipe()[0], 1)"]
    {
        run(&["-c", &format!("{press}\n{endless}")]).fails(-2, "KeyboardInterrupt");
    }
}

#[test]
fn a_virtual_environment_has_its_own_packages() {
    let folder = Folder::with(&[]);
    folder.run(&["-m", "venv", "--without-pip", "env"]).prints("");
    let root = folder.0.path().join("env");
    fs::write(root.join("lib/pyvm3.14/site-packages/own.py"), "import sys; print(sys.prefix != sys.base_prefix)")
        .unwrap();
    let inside = Command::new(root.join("bin/python")).args(["-m", "own"]).output().unwrap();
    assert_eq!(inside.stdout, b"True\n");
    assert!(root.join("bin/activate").is_file());
}

#[test]
fn an_opcode_profile_is_written_however_the_program_ends() {
    let folder = Folder::with(&[("sub/keep", b"")]);
    let program = "import os\ndef count():\n for n in range(5000): n + 1\ncount()\nos.chdir('sub')\n";
    for (ending, code) in [("", 0), ("raise SystemExit(3)", 3), ("1 / 0", 1), ("raise KeyboardInterrupt", -2)] {
        let outcome = folder.run(&["--profile-opcodes", "-c", &format!("{program}{ending}")]);
        assert_eq!(outcome.code, code);
        assert!(outcome.errors.contains("FOR_ITER_RANGE ADD_INT"), "{}", outcome.errors);
        let path = folder.0.path().join("pyvm-opcodes.json");
        let dump = pyvm_report::Dump::from_json(&fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(dump.functions[0].name, "count");
        assert!((4990..5200).contains(&dump.triples["ADD_INT CLEAR_FAST FOR_ITER_RANGE"]));
        assert!(dump.families["BINARY_OP"].hits > 4990);
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_profile_that_cannot_be_written_stops_the_program_from_starting() {
    let outcome = Folder::with(&[]).run(&["--profile-opcodes=missing/profile.json", "-c", "print('ran')"]);
    assert_eq!((outcome.code, outcome.output.as_str()), (2, ""));
    assert!(outcome.errors.contains("cannot write the opcode profile missing/profile.json"), "{}", outcome.errors);
}
