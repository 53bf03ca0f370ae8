//! Compiling source text to a code object, and reporting what is wrong with it.

use crate::prelude::*;
use crate::types::Code;
use pyvm_compiler::{ErrorKind, Mode, Options, SyntaxError};
use pyvm_opcodes::Position;
use std::borrow::Cow;

/// The encoding that a comment on one of the first two lines declares.
fn declared_encoding(source: &[u8]) -> Option<&str> {
    let lines = source.split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii);
    let mut comments = lines.take_while(|line| line.is_empty() || line.starts_with(b"#"));
    comments.find_map(|comment| {
        memchr::memmem::find_iter(comment, b"coding").find_map(|start| {
            let [b':' | b'=', rest @ ..] = &comment[start + b"coding".len()..] else { return None };
            let name = rest
                .trim_ascii_start()
                .split(|&byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(&byte))
                .next()?;
            std::str::from_utf8(name).ok().filter(|name| !name.is_empty())
        })
    })
}

fn error_at_line(message: String, line: usize) -> SyntaxError {
    let line = line as u32;
    SyntaxError {
        kind: ErrorKind::Syntax,
        message,
        position: Position { line, end_line: line, column: 0, end_column: 0 },
    }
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
        self.compile_text(&text, filename, mode, options)
    }

    pub(crate) fn source_text<'a>(&mut self, source: &'a Value, filename: &Obj<Str>) -> PyResult<Cow<'a, str>> {
        if let Some(text) = source.downcast::<Str>() {
            return text.to_utf8(self);
        }
        let bytes = source.to::<crate::buffer::Buffer>(self)?.bytes(self).to_vec();
        let (marked, body) = bytes.strip_prefix("\u{feff}".as_bytes()).map_or((false, &bytes[..]), |body| (true, body));
        let is_utf8 = |name: &&str| matches!(name.to_ascii_lowercase().replace('_', "-").get(..5), Some("utf-8"));
        let error = match declared_encoding(body).filter(|name| !is_utf8(name)) {
            Some(name) if marked => error_at_line(format!("encoding problem: {name} with BOM"), 1),
            Some(name) => match crate::codecs::decode(self, body, name, "strict") {
                Ok(text) => return text.to_utf8(self).map(|text| text.into_owned().into()),
                Err(raised) => {
                    let error = self.catch::<exc::Exception>(raised)?;
                    error_at_line(ops::str(self, error.as_value())?.to_string(), 0)
                }
            },
            None => match std::str::from_utf8(body) {
                Ok(text) => return Ok(text.to_owned().into()),
                Err(error) => {
                    let (byte, line) = (
                        body[error.valid_up_to()],
                        memchr::memchr_iter(b'\n', &body[..error.valid_up_to()]).count() + 1,
                    );
                    let advice = "but no encoding declared; see https://peps.python.org/pep-0263/ for details";
                    error_at_line(
                        format!(
                            "Non-UTF-8 code starting with '\\x{byte:02x}' in file {filename} on line {line}, {advice}"
                        ),
                        line,
                    )
                }
            },
        };
        Err(self.raise_syntax_error(error, &String::from_utf8_lossy(body), filename))
    }

    pub(crate) fn compile_text(
        &mut self,
        text: &str,
        filename: &Obj<Str>,
        mode: Mode,
        options: &Options,
    ) -> PyResult<Obj<Code>> {
        let compiled = pyvm_compiler::compile(text, mode, options)
            .map_err(|error| self.raise_syntax_error(error, text, filename))?;
        for warning in compiled.warnings {
            let warn = self.import_from("_warnings", "warn_explicit")?;
            let args = [
                self.value(&*warning.message),
                exc::SyntaxWarning::class().to_value(),
                filename.to_value(),
                self.value(warning.position.line),
            ];
            if ops::call_slice(self, &warn, &args).catch::<exc::SyntaxWarning>(self)?.is_none() {
                let error =
                    SyntaxError { kind: ErrorKind::Syntax, message: warning.message, position: warning.position };
                return Err(self.raise_syntax_error(error, text, filename));
            }
        }
        Code::from_image(self, compiled.image.into(), filename)
    }

    pub(crate) fn raise_syntax_error(&mut self, error: SyntaxError, source: &str, filename: &Obj<Str>) -> Raised {
        let class = match error.kind {
            ErrorKind::Syntax => exc::SyntaxError::class(),
            ErrorKind::Indentation => exc::IndentationError::class(),
            ErrorKind::Tab => exc::TabError::class(),
            ErrorKind::TooDeep => {
                return raise!(self, RecursionError, "maximum recursion depth exceeded during compilation");
            }
        };
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        let line_at = |number: u32| source.split_inclusive('\n').nth((number as usize).checked_sub(1)?);
        // Columns count bytes from zero, and offsets count characters from one.
        let offset = |line, column: u32| {
            line_at(line).map_or(0, |text| text.char_indices().take_while(|(at, _)| *at < column as usize).count()) + 1
        };
        let Position { line, end_line, column, end_column } = error.position;
        let numbers = [line as usize, offset(line, column), end_line as usize, offset(end_line, end_column)]
            .map(|number| self.value(number));
        let [line_number, start, end_line_number, end] = numbers;
        let details = Tuple::new(
            self,
            [filename.to_value(), line_number, start, self.value(line_at(line)), end_line_number, end],
        );
        self.raise_call(class, &[self.value(error.message), details.into()])
    }
}
