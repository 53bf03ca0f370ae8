//! The module's functions: `open`, which stacks the layers of a file, and its companions.

use crate::buffered::{Random, Reader, Writer};
use crate::errors::finally;
use crate::file::FileIo;
use crate::layer::invoke;
use crate::text::TextWrapper;
use pyvm_vm::codecs::Label;
use pyvm_vm::prelude::*;

fn flag_is_set(thread: &mut Thread, flag: &Obj<Str>) -> PyResult<bool> {
    let Some(flags) = thread.sys().get_name(thread, name!(thread, "flags")).cloned() else { return Ok(false) };
    ops::lookup_attr(thread, &flags, flag)?.unwrap_or_default().to(thread)
}

/// What stands for an encoding that the caller `stack_level` frames up did not give.
pub fn default_encoding(thread: &mut Thread, stack_level: i32) -> PyResult<&'static str> {
    if flag_is_set(thread, name!(thread, "warn_default_encoding"))? {
        thread.warn::<exc::EncodingWarning>(stack_level, "'encoding' argument not specified")?;
    }
    Ok(if flag_is_set(thread, name!(thread, "utf8_mode"))? { "utf-8" } else { "locale" })
}

/// The arguments for a text layer: encoding, errors and newline.
type TextOptions<'a> = [Option<&'a Obj<Str>>; 3];

fn check_mode(thread: &Thread, mode: &str, options: TextOptions) -> PyResult<()> {
    if !mode.chars().all(|letter| "rwxa+tb".contains(letter) && mode.matches(letter).count() == 1) {
        bail!(thread, ValueError, "invalid mode: '{mode}'");
    } else if mode.contains('t') && mode.contains('b') {
        bail!(thread, ValueError, "can't have text and binary mode at once");
    } else if mode.matches(['r', 'w', 'x', 'a']).count() > 1 {
        bail!(thread, ValueError, "must have exactly one of create/read/write/append mode");
    }
    match options.iter().zip(["an encoding", "an errors", "a newline"]).find(|(option, _)| option.is_some()) {
        Some((_, name)) if mode.contains('b') => bail!(thread, ValueError, "binary mode doesn't take {name} argument"),
        _ => Ok(()),
    }
}

/// Wraps `top`, which starts as `raw`, in one layer after another.
fn stack(
    thread: &mut Thread,
    top: &mut Value,
    raw: &FileIo,
    mode: &str,
    buffering: i32,
    options: TextOptions,
) -> PyResult<()> {
    let is_binary = mode.contains('b');
    let size = match buffering {
        0 if is_binary => return Ok(()),
        0 => bail!(thread, ValueError, "can't have unbuffered text I/O"),
        2.. => buffering as usize,
        _ => raw.best_buffer_size(),
    };
    let class = match () {
        () if mode.contains('+') => Random::class(),
        () if mode.contains('r') => Reader::class(),
        () => Writer::class(),
    };
    *top = ops::call(thread, &class.to_value(), [top, &thread.value(size)])?;
    if !is_binary {
        let by_line = Value::from_bool(buffering == 1 || buffering < 0 && raw.is_terminal());
        let [encoding, errors, newline] = options.map(|option| thread.value(option));
        *top = ops::call(thread, &TextWrapper::class().to_value(), [top, &encoding, &errors, &newline, &by_line])?;
        ops::set_attr(thread, top, name!(thread, "mode"), thread.value(mode))?;
    }
    Ok(())
}

pub struct Io;

#[functions("_io")]
impl Io {
    /// Open a file, given its path or descriptor, and return a stream.
    ///
    /// The mode has one of 'r' (read), 'w' (empty it and write), 'x' (create it) and 'a' (append), and may add
    /// '+' (both read and write) and 'b' (bytes rather than text). A buffering of 0 means no buffer, 1 flushes
    /// text after each line, and more is the buffer's size.
    fn open(
        thread: &mut Thread,
        #[named] file: &Value,
        #[default("r".into())] mode: Label,
        #[default(-1)] buffering: i32,
        #[default(None)] encoding: Option<&Obj<Str>>,
        #[default(None)] errors: Option<&Obj<Str>>,
        #[default(None)] newline: Option<&Obj<Str>>,
        #[default(true)] closefd: bool,
        #[default(None)] opener: Option<&Value>,
    ) -> PyResult {
        let is_number = file.class().has_special(thread, Special::Index);
        let file = if is_number { file.clone() } else { pyvm_vm::paths::fspath(thread, file)? };
        let options = [encoding, errors, newline];
        check_mode(thread, &mode, options)?;
        if buffering == 1 && mode.contains('b') {
            let message =
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            thread.warn::<exc::RuntimeWarning>(1, message)?;
        }
        let raw = thread.make(FileIo::default());
        FileIo::__init__(&raw, thread, &file, mode.replace('t', "").as_str().into(), closefd, opener)?;
        let mut top = raw.to_value();
        match stack(thread, &mut top, &raw, &mode, buffering, options) {
            Ok(()) => Ok(top),
            failure => finally(thread, failure, |thread| invoke!(thread, &top, "close")),
        }
    }

    /// Open a file of code, to read its bytes.
    fn open_code(thread: &mut Thread, #[named] path: &Obj<Str>) -> PyResult {
        Io::open(thread, path.as_value(), "rb".into(), -1, None, None, None, true, None)
    }

    /// The encoding itself, or for None the default, which is 'locale' or 'utf-8'.
    fn text_encoding(thread: &mut Thread, encoding: Option<Value>, #[default(2)] stacklevel: i32) -> PyResult {
        encoding.map_or_else(|| default_encoding(thread, stacklevel).map(|name| thread.value(name)), Ok)
    }
}
