//! The built-in functions that compile, run and import code, and look at the namespaces it runs in.

use crate::prelude::*;
use crate::syntax_tree::{self, ALLOW_TOP_LEVEL_AWAIT, ONLY_TREE, OPTIMIZED_TREE, TYPE_COMMENTS};
use crate::types::Code;
use pyvm_compiler::{Input, Mode, Options};
use pyvm_opcodes::CodeFlags;

const FUTURES: CodeFlags = CodeFlags::FUTURE_ANNOTATIONS.union(CodeFlags::FUTURE_BARRY_AS_BDFL);
/// The flags of `compile` beyond the futures: those of long-standing futures, and the `PyCF_` ones.
const OTHER_FLAGS: u32 = 0x00be_0010 | 0xf600;
const LEAVE_BLOCKS_OPEN: u32 = 0x200;
const ALLOW_INCOMPLETE_INPUT: u32 = 0x4000;

fn inherited_options(thread: &Thread) -> Options {
    let futures = thread.current_code().map_or(CodeFlags::empty(), |code| code.flags & FUTURES);
    Options {
        optimize: thread.vm().options.optimize,
        futures,
        max_digits: thread.vm().int_max_str_digits.get(),
        ..Options::default()
    }
}

/// The name of a source file, given as `str`, `bytes` or a path.
pub fn source_name(thread: &mut Thread, filename: &Value) -> PyResult<Obj<Str>> {
    let path =
        ops::call_class_method(thread, name!(thread, "__fspath__"), filename, [])?.unwrap_or_else(|| filename.clone());
    let name = match (path.downcast::<Str>(), path.downcast::<Bytes>()) {
        (Some(text), _) => text.clone(),
        (_, Some(bytes)) => crate::codecs::decode(thread, bytes, "utf-8", "surrogateescape")?,
        _ => bail!(thread, TypeError, "expected str, bytes or os.PathLike object, not {}", path.class()),
    };
    if name.to_string().contains('\0') {
        bail!(thread, ValueError, "embedded null character");
    }
    Ok(name)
}

fn make_tree(
    thread: &mut Thread,
    input: Input,
    filename: &Obj<Str>,
    mode: Mode,
    options: &Options,
    flags: u32,
) -> PyResult {
    let (source, mut tree) = (if let Input::Text(text) = input { Some(text) } else { None }, Ok(Value::default()));
    let folds = flags & OPTIMIZED_TREE == OPTIMIZED_TREE;
    let outcome =
        pyvm_compiler::syntax_tree(input, mode, options, folds, &mut |root| tree = syntax_tree::build(thread, root));
    tree.and_then(|tree| thread.report(outcome.map(|warnings| (tree, warnings)), source, filename))
}

fn check_source(thread: &Thread, source: &Value, function: &str, alternative: &str) -> PyResult<()> {
    let is_text =
        source.downcast::<Str>().is_some() || source.class().lookup(thread, name!(thread, "__buffer__")).is_some();
    if !is_text {
        bail!(thread, TypeError, "{function}() arg 1 must be a string, bytes or {alternative} object");
    }
    Ok(())
}

fn run(
    thread: &mut Thread,
    mode: Mode,
    source: &Value,
    globals: Option<&Value>,
    locals: Option<&Value>,
    closure: Option<&Value>,
) -> PyResult {
    let function = if mode == Mode::Eval { "eval" } else { "exec" };
    if let Some(locals) = locals.filter(|locals| !locals.class().has_special(thread, Special::GetItem)) {
        bail!(thread, TypeError, "locals must be a mapping or None, not {}", locals.class());
    }
    let (globals, locals) = match globals.map(|globals| globals.downcast::<Dict>().ok_or(globals)) {
        Some(Ok(globals)) => (globals.clone(), locals.cloned()),
        Some(Err(other)) => bail!(thread, TypeError, "{function}() globals must be a dict, not {}", other.class()),
        None => (Execution::globals(thread)?, Some(locals.cloned().map_or_else(|| thread.current_locals(), Ok)?)),
    };
    if globals.get_name(thread, name!(thread, "__builtins__")).is_none() {
        globals.set_name(thread, name!(thread, "__builtins__"), thread.current_builtins());
    }
    let code = match source.exact::<Code>() {
        Some(code) => code.clone(),
        None if closure.is_some() => bail!(thread, TypeError, "closure can only be used when source is a code object"),
        None => {
            check_source(thread, source, function, "code")?;
            let filename = name!(thread, "<string>");
            let text = thread.source_text(source, filename)?;
            let text = if mode == Mode::Eval { text.trim_start_matches([' ', '\t']) } else { &text };
            thread.compile_text(text, filename, mode, &inherited_options(thread))?
        }
    };
    match (code.captures.len(), closure.map(|closure| closure.exact::<Tuple>().map(|cells| cells.len()))) {
        (0, None) => {}
        (0, Some(_)) => bail!(thread, TypeError, "cannot use a closure with this code object"),
        (_, None) if mode == Mode::Eval => {
            bail!(thread, TypeError, "code object passed to eval() may not contain free variables")
        }
        (needed, given) if given != Some(Some(needed)) => {
            bail!(thread, TypeError, "code object requires a closure of exactly length {needed}")
        }
        _ => {}
    }
    audit!(thread, "exec", &code);
    thread.run_closure(&code, &globals, locals.as_ref(), closure)
}

pub(super) struct Execution;

#[functions("builtins")]
impl Execution {
    /// Compile source into a code object. The mode is 'exec', 'eval' or 'single'.
    fn compile(
        thread: &mut Thread,
        #[named] source: &Value,
        filename: &Value,
        mode: std::borrow::Cow<str>,
        #[default(0)] flags: i32,
        #[default(false)] dont_inherit: bool,
        #[default(-1)] optimize: i32,
        #[keyword]
        #[default(-1)]
        __feature_version: i32,
    ) -> PyResult {
        let filename = source_name(thread, filename)?;
        let flags = flags as u32;
        if flags & !(FUTURES.bits() | OTHER_FLAGS) != 0 {
            bail!(thread, ValueError, "compile(): unrecognised flags");
        }
        let wants_tree = flags & ONLY_TREE != 0;
        let mode = match &*mode {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            "func_type" if wants_tree => Mode::FunctionType,
            "func_type" => bail!(thread, ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST"),
            _ if wants_tree => {
                bail!(thread, ValueError, "compile() mode must be 'exec', 'eval', 'single' or 'func_type'")
            }
            _ => bail!(thread, ValueError, "compile() mode must be 'exec', 'eval' or 'single'"),
        };
        let inherited = inherited_options(thread);
        let options = Options {
            optimize: match optimize {
                -1 => inherited.optimize,
                0..=2 => optimize as u8,
                _ => bail!(thread, ValueError, "compile(): invalid optimize value"),
            },
            futures: CodeFlags::from_bits_retain(flags) & FUTURES
                | if dont_inherit { CodeFlags::empty() } else { inherited.futures },
            allow_top_level_await: flags & ALLOW_TOP_LEVEL_AWAIT != 0,
            allow_incomplete_input: flags & ALLOW_INCOMPLETE_INPUT != 0,
            leave_blocks_open: flags & LEAVE_BLOCKS_OPEN != 0,
            type_comments: flags & TYPE_COMMENTS != 0,
            feature_version: __feature_version.try_into().ok().filter(|&version| wants_tree && version < 14),
            ..inherited
        };
        if syntax_tree::is_node(thread, source) {
            let arena = pyvm_compiler::tree::Arena::new();
            let root = syntax_tree::read(thread, &arena, source, mode)?;
            if wants_tree {
                return make_tree(thread, Input::Tree(root), &filename, mode, &options, flags);
            }
            return thread
                .load_compiled(pyvm_compiler::compile_tree(root, mode, &options), None, &filename)
                .map(Value::from);
        }
        check_source(thread, source, "compile", "AST")?;
        let text = thread.source_text(source, &filename)?;
        if wants_tree {
            return make_tree(thread, Input::Text(&text), &filename, mode, &options, flags);
        }
        thread.compile_text(&text, &filename, mode, &options).map(Value::from)
    }

    /// Evaluate an expression, given as source or as a code object.
    fn eval(
        thread: &mut Thread,
        source: &Value,
        #[named]
        #[default(None)]
        globals: Option<&Value>,
        #[default(None)] locals: Option<&Value>,
    ) -> PyResult {
        run(thread, Mode::Eval, source, globals, locals, None)
    }

    /// Run statements, given as source or as a code object.
    fn exec(
        thread: &mut Thread,
        source: &Value,
        #[named]
        #[default(None)]
        globals: Option<&Value>,
        #[default(None)] locals: Option<&Value>,
        #[keyword]
        #[default(None)]
        closure: Option<&Value>,
    ) -> PyResult<()> {
        run(thread, Mode::Exec, source, globals, locals, closure).map(drop)
    }

    /// The dict of the current module's names.
    fn globals(thread: &mut Thread) -> PyResult<Obj<Dict>> {
        let Some(globals) = thread.current_globals() else { bail!(thread, SystemError, "globals(): no current frame") };
        crate::import::pending::expose(thread, &globals).map(|()| globals)
    }

    /// The current scope's names. In a function this is a snapshot.
    fn locals(thread: &mut Thread) -> PyResult {
        thread.current_locals()
    }

    /// An object's __dict__, or with no argument the same as locals().
    fn vars(thread: &mut Thread, #[optional] object: Option<&Value>) -> PyResult {
        let Some(object) = object else { return thread.current_locals() };
        ops::lookup_attr(thread, object, name!(thread, "__dict__"))?
            .ok_or_else(|| raise!(thread, TypeError, "vars() argument must have __dict__ attribute"))
    }

    /// A sorted list of an object's attributes, or with no argument of the current scope's names.
    fn dir(thread: &mut Thread, #[optional] object: Option<&Value>) -> PyResult {
        let names = match object {
            Some(object) => ops::call_class_method(thread, name!(thread, "__dir__"), object, [])?.unwrap_or_default(),
            None => thread
                .current_locals()
                .and_then(|locals| ops::call_method(thread, &locals, name!(thread, "keys"), []))?,
        };
        let names = ops::collect(thread, &names).map(|names| thread.value(names))?;
        ops::call_method(thread, &names, name!(thread, "sort"), []).map(|_| names)
    }

    /// Import a module, as the import statement does. Programs should prefer importlib.import_module.
    fn __import__(
        thread: &mut Thread,
        #[named] name: &Obj<Str>,
        #[default(None)] globals: Option<&Value>,
        #[default(None)] _locals: Option<&Value>,
        #[default(None)] fromlist: Option<&Value>,
        #[default(0)] level: i32,
    ) -> PyResult {
        crate::import::import(thread, name, globals, fromlist, level)
    }
}
