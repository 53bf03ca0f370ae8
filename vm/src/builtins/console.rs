//! The built-in functions that talk to the user.

use crate::native::{Native, NativeFn};
use crate::prelude::*;
use crate::types::native::MethodDescriptor;

pub(super) struct Console;

fn from_sys(thread: &Thread, name: &Obj<Str>) -> PyResult {
    thread.sys().get_name(thread, name).cloned().ok_or_else(|| raise!(thread, RuntimeError, "lost sys.{name}"))
}

fn stream(thread: &Thread, name: &Obj<Str>) -> PyResult {
    let stream = from_sys(thread, name)?;
    if stream.is_none() { Err(raise!(thread, RuntimeError, "lost sys.{name}")) } else { Ok(stream) }
}

fn write(thread: &mut Thread, file: &Value, object: &Value) -> PyResult<()> {
    write_again(thread, file, object, &mut None)
}

/// `known` keeps a built-in `write` method from one piece to the next, until a conversion may have run Python.
#[inline]
fn write_again(thread: &mut Thread, file: &Value, object: &Value, known: &mut Option<NativeFn>) -> PyResult<()> {
    let function = match known.take() {
        Some(function) => function,
        None => match ops::get_method(thread, file, name!(thread, "write"))? {
            (method, true) => match method.downcast::<Native>().filter(|native| native.is_unbound_method()) {
                Some(native) if method.class().is::<MethodDescriptor>() => native.function,
                _ => {
                    return ops::str(thread, object)
                        .and_then(|text| ops::call(thread, &method, [file, text.as_value()]))
                        .map(drop);
                }
            },
            (callable, false) => {
                return ops::str(thread, object)
                    .and_then(|text| ops::call(thread, &callable, [text.as_value()]))
                    .map(drop);
            }
        },
    };
    let text = ops::str(thread, object)?;
    *known = (text.is(object) || !object.word().is_pointer()).then_some(function);
    thread.check_stack()?;
    Value::with_slice([file, text.as_value()], |args| function(thread, args, None)).map(drop)
}

fn flush_stream(thread: &mut Thread, file: &Value) -> PyResult<()> {
    ops::call_method(thread, file, name!(thread, "flush"), []).map(drop)
}

#[functions("builtins")]
impl Console {
    /// Write the objects as text to file, or else to sys.stdout, with sep between them and end after them.
    #[signature("($module, /, *args, sep=' ', end='\\n', file=None, flush=False)")]
    fn print(
        thread: &mut Thread,
        #[rest] args: &[Value],
        #[default(None)] sep: Option<&Value>,
        #[default(None)] end: Option<&Value>,
        #[default(None)] file: Option<Value>,
        #[default(false)] flush: bool,
    ) -> PyResult<()> {
        let file = file.map_or_else(|| from_sys(thread, name!(thread, "stdout")), Ok)?;
        if file.is_none() {
            return Ok(());
        }
        let text_or = |name, text: Option<&Value>, default| match text {
            None => Ok(Str::from_latin1_char(default).into()),
            Some(text) if text.is_instance::<Str>() => Ok(text.clone()),
            Some(other) => bail!(thread, TypeError, "{name} must be None or a string, not {}", other.class()),
        };
        let (separator, end) = (text_or("sep", sep, b' ')?, text_or("end", end, b'\n')?);
        let mut known = None;
        for (position, object) in args.iter().enumerate() {
            if position > 0 {
                write_again(thread, &file, &separator, &mut known)?;
            }
            write_again(thread, &file, object, &mut known)?;
        }
        write_again(thread, &file, &end, &mut known)?;
        if flush { flush_stream(thread, &file) } else { Ok(()) }
    }

    /// Show the prompt, and read a line from sys.stdin, less its newline. At the end of input raise EOFError.
    #[signature("($module, prompt='', /)")]
    fn input(thread: &mut Thread, #[optional] prompt: Option<&Value>) -> PyResult<Obj<Str>> {
        audit!(thread, "builtins.input", prompt);
        let (stdin, stdout) = (stream(thread, name!(thread, "stdin"))?, stream(thread, name!(thread, "stdout"))?);
        let stderr = stream(thread, name!(thread, "stderr"))?;
        flush_stream(thread, &stderr).catch::<exc::Exception>(thread)?;
        if let Some(module) = thread.modules().get_name(thread, name!(thread, "readline")).cloned()
            && let Some(edit) = ops::lookup_attr(thread, &module, name!(thread, "_edit_line"))?
            && let Ok(line) = ops::call_slice(thread, &edit, prompt.cloned().as_slice())?.into_obj()
        {
            return Ok(line);
        }
        prompt.map_or(Ok(()), |prompt| write(thread, &stdout, prompt))?;
        flush_stream(thread, &stdout).catch::<exc::Exception>(thread)?;
        let Ok(line) = ops::call_method(thread, &stdin, name!(thread, "readline"), [])?.into_obj::<Str>() else {
            bail!(thread, TypeError, "object.readline() returned non-string");
        };
        match line.text().chars().next_back() {
            None => bail!(thread, EOFError, "EOF when reading a line"),
            Some(last) if last == u32::from(b'\n') => Ok(line.substring(thread, 0..line.len() - 1)),
            Some(_) => Ok(line),
        }
    }

    /// Pass the arguments to sys.breakpointhook, which by default starts the debugger.
    fn breakpoint(thread: &mut Thread, args: Args) -> PyResult {
        let hook = from_sys(thread, name!(thread, "breakpointhook"))?;
        audit!(thread, "builtins.breakpoint", &hook);
        ops::call_args(thread, &hook, args)
    }
}
