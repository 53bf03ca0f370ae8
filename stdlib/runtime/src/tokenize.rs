//! The `_tokenize` module: the compiler's tokenizer, reading from a function.

use pyvm_compiler::token::{Fault, Kind, Line, OPERATORS, Token, Tokenizer};
use pyvm_compiler::{Place, SyntaxError};
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use std::cell::RefCell;

pub static MODULE: NativeModule = NativeModule {
    name: "_tokenize",
    doc: "The tokenizer behind the tokenize module.",
    classes: &[TokenizerIter::TYPE],
    ..NativeModule::EMPTY
};

/// An iterator over the tokens in the lines that a function returns.
#[class(name = "_tokenize.TokenizerIter")]
struct TokenizerIter {
    readline: Value,
    encoding: Option<Obj<Str>>,
    /// The text of the latest token's lines.
    line: Field<Value>,
    #[untraced]
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    tokenizer: Tokenizer,
    /// Whether the latest line had no ending of its own.
    has_added_newline: bool,
    is_done: bool,
    /// Where the text of the iterator's `line` starts and ends.
    line_bounds: (usize, usize),
    /// An offset and its column, from which to count on.
    counted: (usize, i64),
}

/// Its number in the `token` module.
fn number(kind: Kind, spelling: &str, is_exact: bool) -> usize {
    let of_string = |first, is_template| if is_template { first + 3 } else { first };
    match kind {
        Kind::End => 0,
        Kind::Name => 1,
        Kind::Number => 2,
        Kind::String => 3,
        Kind::Newline => 4,
        Kind::Indent => 5,
        Kind::Dedent => 6,
        Kind::Operator if is_exact && let Some(index) = OPERATORS.iter().position(|&it| it == spelling) => 7 + index,
        Kind::Operator => 55,
        Kind::TypeIgnore => 56,
        Kind::TypeComment => 57,
        Kind::StringStart(is_template) => of_string(59, is_template),
        Kind::StringMiddle(is_template) => of_string(60, is_template),
        Kind::StringEnd(is_template) => of_string(61, is_template),
        Kind::Comment => 65,
        Kind::LineBreak => 66,
    }
}

impl State {
    fn column(&mut self, line: Line, offset: usize) -> i64 {
        let (start, column) =
            if (line.start + 1..=offset).contains(&self.counted.0) { self.counted } else { (line.start, 0) };
        let between = &self.tokenizer.text().as_bytes()[start..offset];
        self.counted = (offset, column + between.iter().filter(|&&byte| !matches!(byte, 0x80..0xc0)).count() as i64);
        self.counted.1
    }

    fn error(&self, fault: Fault) -> SyntaxError {
        let ((kind, message), line) = (fault.wording(), self.tokenizer.line());
        let (text, number) = (&self.tokenizer.text()[line.start..], line.number as i32);
        let place = |offset| Place { line: number, offset, ..Place::default() };
        match fault {
            Fault::Worded(error) => error,
            Fault::EarlyEnd => SyntaxError::new("unexpected EOF in multi-line statement", place(0), None),
            _ => {
                let shown = text.strip_suffix('\n').unwrap_or(text);
                SyntaxError::new(message, place(text.chars().count() as i32), Some(shown.into())).of_kind(kind)
            }
        }
    }
}

impl TokenizerIter {
    fn read_line(&self, thread: &mut Thread, text: &mut String) -> PyResult<()> {
        let Some(line) = ops::call(thread, &self.readline, []).catch::<exc::StopIteration>(thread)? else {
            return Ok(());
        };
        let line = match (&self.encoding, line.downcast::<Bytes>(), line.downcast::<Str>()) {
            (Some(encoding), Some(bytes), _) => codecs::decode(thread, bytes, &encoding.to_string(), "replace")?,
            (Some(_), None, _) => bail!(thread, TypeError, "readline() returned a non-bytes object"),
            (None, _, Some(line)) => line.clone(),
            (None, _, None) => bail!(thread, TypeError, "readline() returned a non-string object"),
        };
        line.to_utf8(thread).map(|line| text.push_str(&line))
    }

    fn next_token(&self, thread: &mut Thread, state: &mut State) -> PyResult<Token> {
        let mut outcome = Ok(());
        let token = state.tokenizer.next_token(&mut |text| {
            let start = text.len();
            outcome = self.read_line(thread, text);
            if text.len() > start {
                state.has_added_newline = !text.ends_with('\n');
                text.extend(state.has_added_newline.then_some('\n'));
            }
        });
        outcome?;
        let token =
            match state.tokenizer.text().as_bytes().get(state.line_bounds.1..).is_some_and(|new| new.contains(&0)) {
                true => {
                    let (line, message) =
                        (state.tokenizer.line().number as i32, "source code cannot contain null bytes");
                    Err(SyntaxError::new(message, Place { line, end_line: line, ..Place::default() }, None))
                }
                false => token.map_err(|fault| state.error(fault)),
            };
        let warnings = std::mem::take(&mut state.tokenizer.warnings);
        thread.report(token.map(|token| (token, warnings)), None, name!(thread, "<string>"))
    }

    fn describe(&self, thread: &Thread, state: &mut State, token: Token) -> Value {
        let (is_lenient, ran_out) = (state.tokenizer.is_lenient, state.tokenizer.ran_out);
        let (mut start, mut end) = ((token.first_line.number, -1), (token.last_line.number, -1));
        let mut range = token.range.clone().unwrap_or_default();
        if token.range.is_some() {
            range.end -= usize::from(token.kind == Kind::Newline && !is_lenient);
            start.1 = state.column(token.first_line, range.start.max(token.first_line.start));
            end.1 = state.column(token.last_line, range.end.max(token.last_line.start));
        }
        let text = state.tokenizer.text();
        let is_implied = is_lenient && state.has_added_newline && matches!(token.kind, Kind::Newline | Kind::LineBreak);
        let spelling = text.get(range).filter(|_| !is_implied).unwrap_or_default();
        let bounds = (token.first_line.start, text.len());
        if std::mem::replace(&mut state.line_bounds, bounds) != bounds || bounds.1 == 0 {
            self.line.set(thread.value(&text[bounds.0..bounds.1 - usize::from(state.has_added_newline)]));
        }
        if is_lenient && ran_out && matches!(token.kind, Kind::End | Kind::Dedent) {
            (start, end) = ((start.0 + 1, 0), (start.0 + 1, 0));
            self.line.set(thread.value(""));
        }
        let kind = thread.value(number(token.kind, spelling, !is_lenient));
        Tuple::new(thread, [kind, thread.value(spelling), thread.value(start), thread.value(end), self.line.get()])
            .into()
    }
}

#[methods]
impl TokenizerIter {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        readline: Value,
        #[keyword] extra_tokens: bool,
        #[optional] encoding: Option<Obj<Str>>,
    ) -> Obj<Self> {
        let mut state = State::default();
        state.tokenizer.is_lenient = extra_tokens;
        thread.make_as(class, TokenizerIter { readline, encoding, line: Field::default(), state: state.into() })
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        let Ok(mut state) = self.state.try_borrow_mut() else {
            bail!(thread, RuntimeError, "tokenizer is already running")
        };
        if std::mem::replace(&mut state.is_done, true) {
            return Ok(None);
        }
        let token = self.next_token(thread, &mut state)?;
        state.is_done = token.kind == Kind::End;
        Ok(Some(self.describe(thread, &mut state, token)))
    }
}
