//! Compiling source text to a code object, and reporting what is wrong with it.

use crate::prelude::*;
use crate::types::Code;
use pyvm_compiler::{Compiled, ErrorKind, Mode, Options, Place, SyntaxError, Warning};
use std::borrow::Cow;

/// The lines of undecoded source, without their endings.
fn lines(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = source.split(|&byte| byte == b'\n');
    lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}

/// The encoding that a comment on one of the first two lines declares, and the number of that line.
fn declared_encoding(source: &[u8]) -> Option<(&str, usize)> {
    let lines = lines(source).take(2).map(<[u8]>::trim_ascii);
    let comments = lines.take_while(|line| line.is_empty() || line.starts_with(b"#"));
    let (name, line) = comments.zip(1..).find_map(|(comment, line)| {
        memchr::memmem::find_iter(comment, b"coding").find_map(|start| {
            let [b':' | b'=', rest @ ..] = &comment[start + b"coding".len()..] else { return None };
            let is_end = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte);
            let name = str::from_utf8(rest.trim_ascii_start().split(is_end).next()?).ok()?;
            (!name.is_empty()).then_some((name, line))
        })
    })?;
    // Editors add a suffix for the kind of line ending.
    let normal = name.to_ascii_lowercase().replace('_', "-") + "-";
    let is_any = |spellings: &[&str]| spellings.iter().any(|spelling| normal.starts_with(spelling));
    let is_latin1 = is_any(&["latin-1-", "iso-8859-1-", "iso-latin-1-"]);
    Some((
        if is_any(&["utf-8-"]) {
            "utf-8"
        } else if is_latin1 {
            "iso-8859-1"
        } else {
            name
        },
        line,
    ))
}

/// An error at a whole line, or at a column of it.
fn error_in_bytes(message: String, source: &[u8], line: usize, offset: usize) -> SyntaxError {
    let text = line.checked_sub(1).and_then(|index| lines(source).nth(index)).map(String::from_utf8_lossy);
    let (line, offset) = (line as i32, offset as i32);
    SyntaxError::new(message, Place { line, offset, end_line: line, end_offset: offset }, text.map(Cow::into_owned))
}

/// The line and the column of a byte.
fn locate(source: &[u8], index: usize) -> (usize, usize) {
    let (line, before) = lines(&source[..index]).enumerate().last().unwrap_or_default();
    (line + 1, String::from_utf8_lossy(before).chars().count() + 1)
}

impl Thread {
    /// Compiles a `str`, or bytes as they are in a source file.
    pub fn compile(
        &mut self,
        source: &Value,
        filename: &Obj<Str>,
        mode: Mode,
        options: &Options,
    ) -> PyResult<Obj<Code>> {
        let text = self.source_text(source, filename)?;
        if let Some(index) = memchr::memchr(0, text.as_bytes()) {
            let (message, before) = ("source code cannot contain null bytes".into(), &text.as_bytes()[..index]);
            return Err(self.raise_syntax_error(
                &error_in_bytes(message, before, locate(before, index).0, 0),
                None,
                filename,
            ));
        }
        self.compile_text(&text, filename, mode, options)
    }

    pub fn source_text<'a>(&mut self, source: &'a Value, filename: &Obj<Str>) -> PyResult<Cow<'a, str>> {
        if let Some(text) = source.downcast::<Str>() {
            return text.to_utf8(self);
        }
        match source.downcast::<Bytes>() {
            Some(bytes) => self.decode_source(bytes.as_slice(), filename),
            None => {
                let bytes = source.to::<crate::buffer::Buffer>(self)?.bytes(self).to_vec();
                self.decode_source(&bytes, filename).map(|text| text.into_owned().into())
            }
        }
    }

    fn decode_source<'a>(&mut self, bytes: &'a [u8], filename: &Obj<Str>) -> PyResult<Cow<'a, str>> {
        let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let error = match declared_encoding(body).filter(|&(name, _)| name != "utf-8") {
            Some((name, line)) if body.len() < bytes.len() => {
                error_in_bytes(format!("encoding problem: {name} with BOM"), body, line, 0)
            }
            Some((name, _)) => match crate::codecs::decode(self, body, name, "strict") {
                Ok(text) => return text.to_utf8(self).map(|text| text.into_owned().into()),
                Err(raised) => {
                    let error = self.catch::<exc::Exception>(raised)?;
                    error_in_bytes(ops::str(self, error.as_value())?.to_string(), body, 0, 0)
                }
            },
            None => match str::from_utf8(body).map_err(|error| error.valid_up_to()) {
                Ok(text) => return Ok(text.into()),
                // The null byte is the error to report.
                Err(index) if body[..index].contains(&0) => return Ok(String::from_utf8_lossy(body)),
                Err(index) => {
                    let (byte, (line, offset)) = (body[index], locate(body, index));
                    let advice = "but no encoding declared; see https://peps.python.org/pep-0263/ for details";
                    let message = format!(
                        "Non-UTF-8 code starting with '\\x{byte:02x}' in file {filename} on line {line}, {advice}"
                    );
                    error_in_bytes(message, body, line, offset)
                }
            },
        };
        Err(self.raise_syntax_error(&error, None, filename))
    }

    pub(crate) fn compile_text(
        &mut self,
        text: &str,
        filename: &Obj<Str>,
        mode: Mode,
        options: &Options,
    ) -> PyResult<Obj<Code>> {
        audit!(self, "compile", text.as_bytes(), filename);
        let options = Options { max_digits: self.vm().int_max_str_digits.get(), ..options.clone() };
        self.load_compiled(pyvm_compiler::compile(text, mode, &options), Some(text), filename)
    }

    pub(crate) fn load_compiled(
        &mut self,
        compiled: Result<Compiled, SyntaxError>,
        source: Option<&str>,
        filename: &Obj<Str>,
    ) -> PyResult<Obj<Code>> {
        let image = self.report(compiled.map(|compiled| (compiled.image, compiled.warnings)), source, filename)?;
        Code::from_image(self, image.into(), filename)
    }

    /// Issues the compiler's warnings, and raises its error if there is one.
    pub fn report<T>(
        &mut self,
        outcome: Result<(T, Vec<Warning>), SyntaxError>,
        source: Option<&str>,
        filename: &Obj<Str>,
    ) -> PyResult<T> {
        for warning in outcome.as_ref().map_or_else(|error| &error.warnings, |(_, warnings)| warnings) {
            let warn = self.import_from("_warnings", "warn_explicit")?;
            let (message, line) = (self.value(&*warning.message), self.value(warning.error.place.line));
            let args = [message, exc::SyntaxWarning::class().to_value(), filename.to_value(), line];
            if ops::call_slice(self, &warn, &args).catch::<exc::SyntaxWarning>(self)?.is_none() {
                return Err(self.raise_syntax_error(&warning.error, source, filename));
            }
        }
        outcome.map(|(result, _)| result).map_err(|error| self.raise_syntax_error(&error, source, filename))
    }

    pub fn raise_syntax_error(&mut self, error: &SyntaxError, source: Option<&str>, filename: &Obj<Str>) -> Raised {
        let class = match error.kind {
            ErrorKind::Syntax => exc::SyntaxError::class(),
            ErrorKind::Indentation => exc::IndentationError::class(),
            ErrorKind::Tab => exc::TabError::class(),
            ErrorKind::Incomplete => exc::_IncompleteInputError::class(),
            ErrorKind::TooDeep => {
                return raise!(self, RecursionError, "maximum recursion depth exceeded during compilation");
            }
            ErrorKind::BadTree => return raise!(self, ValueError, "{}", error.message),
            ErrorKind::BadNode => return raise!(self, TypeError, "{}", error.message),
        };
        let (message, Place { line, offset, end_line, end_offset }) = (self.value(&*error.message), error.place);
        if error.place == Place::default() && error.text.is_none() && source.is_some() {
            return self.raise_call(class, &[message]);
        }
        let text = self.value(error.text.clone().or_else(|| line_in_file(&filename.to_string(), line, source)));
        let [end_line, end_offset] =
            [end_line, end_offset].map(|number| self.value((end_line > 0 || line == 0).then_some(number)));
        let [line, offset] = [line, offset].map(Value::from_i32);
        let details = Tuple::new(self, [filename.to_value(), line, offset, text, end_line, end_offset]);
        let raised = self.raise_call(class, &[message, details.into()]);
        // `traceback` looks for a misspelled keyword from this statement on.
        let Some(((line, column), source)) = error.last_statement.zip(source) else { return raised };
        let (exception, metadata) = (self.take_exception(raised), self.value((line, column, source)));
        let outcome = ops::set_attr(self, exception.as_value(), name!(self, "_metadata"), metadata);
        outcome.err().unwrap_or_else(|| self.restore(exception))
    }
}

/// An error that is found after parsing shows its line only if that is in a file.
fn line_in_file(path: &str, line: i32, source: Option<&str>) -> Option<String> {
    let index = usize::try_from(line).ok()?.checked_sub(1).filter(|_| std::path::Path::new(path).is_file())?;
    let contents =
        source.map_or_else(|| std::fs::read(path).ok().map(Cow::Owned), |source| Some(source.as_bytes().into()))?;
    lines(&contents).nth(index).map(|line| String::from_utf8_lossy(line).into_owned() + "\n")
}
