//! Source text, and the line and column of each offset in it.

use crate::SyntaxError;
use crate::constant::Value;
use pyvm_opcodes::Position;
use ruff_text_size::{TextRange, TextSize};
use std::borrow::Cow;

/// Keeps every count of nodes within the 30 bits that a node's note has for it.
const MAX_LENGTH: usize = 1 << 30;
/// The bytes of text that share an entry of the line index.
const STRIDE: usize = 32;

pub struct Source<'a> {
    /// Every line ends in `\n`, except perhaps the last.
    text: Cow<'a, str>,
    /// Where each line starts, and then a number beyond every offset.
    line_starts: Vec<u32>,
    /// For each stride, the index of the line that it starts in.
    stride_lines: Vec<u32>,
    /// For a tree that a program has built, which has no text: what each offset stands for.
    points: Vec<Point<'a>>,
}

pub struct Point<'a> {
    pub line: u32,
    pub column: u32,
    pub constant: Option<Value<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Result<Self, SyntaxError> {
        let refusal = |message: &str| SyntaxError::new(message, Default::default(), None);
        if text.len() >= MAX_LENGTH {
            return Err(refusal("source code is too long: the limit is 1 GiB"));
        }
        let mut text = Cow::Borrowed(text);
        if memchr::memchr2(0, b'\r', text.as_bytes()).is_some() {
            if text.contains('\0') {
                return Err(refusal("source code string cannot contain null bytes"));
            }
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let mut line_starts = Vec::with_capacity(text.len() / STRIDE + 2);
        let mut stride_lines = Vec::with_capacity(text.len() / STRIDE + 1);
        line_starts.push(0);
        for line_end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            stride_lines.resize(line_end / STRIDE + 1, line_starts.len() as u32 - 1);
            line_starts.push(if line_end < text.len() { line_end as u32 + 1 } else { u32::MAX });
        }
        Ok(Self { text, line_starts, stride_lines, points: Vec::new() })
    }

    pub fn of_points(points: Vec<Point<'a>>) -> Self {
        Self { text: "".into(), line_starts: vec![0, u32::MAX], stride_lines: vec![0], points }
    }

    /// The value that a program gave to the node with this range.
    #[inline]
    pub fn constant_at(&self, range: TextRange) -> Option<Value<'a>> {
        self.points.get(range.start().to_usize())?.constant
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, range: TextRange) -> &str {
        self.text.get(range.start().to_usize()..range.end().to_usize()).unwrap_or_default()
    }

    pub fn before(&self, offset: TextSize) -> &str {
        self.text.get(..offset.to_usize()).unwrap_or_default()
    }

    pub fn after(&self, offset: TextSize) -> &str {
        self.text.get(offset.to_usize()..).unwrap_or_default()
    }

    #[inline]
    fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        if let Some(point) = self.points.get(offset.to_usize()) {
            return (point.line, point.column);
        }
        let offset = offset.to_usize().min(self.text.len());
        let mut index = self.stride_lines[offset / STRIDE] as usize;
        while self.line_starts[index + 1] as usize <= offset {
            index += 1;
        }
        (index as u32 + 1, offset as u32 - self.line_starts[index])
    }

    pub fn line(&self, offset: TextSize) -> u32 {
        self.line_and_column(offset).0
    }

    pub fn line_start(&self, offset: TextSize) -> TextSize {
        if self.points.is_empty() { offset - TextSize::new(self.line_and_column(offset).1) } else { offset }
    }

    pub fn position(&self, range: TextRange) -> Position {
        let ((line, column), (end_line, end_column)) =
            (self.line_and_column(range.start()), self.line_and_column(range.end()));
        Position { line, end_line, column, end_column }
    }

    pub fn error(&self, range: TextRange, message: &str) -> SyntaxError {
        SyntaxError::new(message, self.position(range).into(), None)
    }

    /// Where the next token starts after an expression that ends at `offset` and the parentheses around it.
    pub fn next_token(&self, offset: TextSize) -> TextSize {
        if !self.points.is_empty() {
            return offset + TextSize::new(1);
        }
        let mut rest = self.after(offset);
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\n', '\x0c', '\\', ')']);
            if !rest.starts_with('#') {
                return offset.max(TextSize::of(self.text()) - TextSize::of(rest));
            }
            rest = rest.trim_start_matches(|character| character != '\n');
        }
    }
}
