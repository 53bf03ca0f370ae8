//! The signatures that a host declares, in Python's own syntax: `move(dx: float, dy: float = 0.0) -> None`.

use super::Object;
use super::error::misuse;
use super::objects::compile;
use pyvm_compiler::Mode;
use pyvm_vm::native::host::{HostKind, HostObject};
use pyvm_vm::prelude::*;

pub(super) const MOST_PARAMETERS: usize = 16;

/// What an argument is converted to, or checked to be. Any other annotation is only for the stubs.
#[derive(Clone, Copy)]
pub(super) enum Accepts {
    Anything,
    Float,
    Int,
    Bool,
    Str,
    Host(&'static HostKind),
}

pub(super) struct Parameter {
    pub name: String,
    pub annotation: Option<String>,
    pub accepts: Accepts,
    pub default: Option<(String, Object)>,
}

pub(super) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Option<String>,
    pub doc: String,
}

pub(super) fn is_name(text: &str) -> bool {
    text.chars().next().is_some_and(|first| !first.is_numeric())
        && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// Splits at each `separator` that is outside brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let is_separator = |letter: char| {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| letter != open),
            (None, _) if letter == separator && depth == 0 => return true,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        false
    };
    text.split(is_separator).map(str::trim).collect()
}

impl Parameter {
    /// Classes and defaults are looked up in `names`.
    fn parse(thread: &mut Thread, text: &str, names: &Obj<Dict>) -> PyResult<Option<Parameter>> {
        let (head, default) = match split(text, '=')[..] {
            [head] => (head, None),
            [head, default] => (head, Some(default)),
            _ => return Ok(None),
        };
        let (name, annotation) =
            head.split_once(':').map_or((head, None), |(name, kind)| (name.trim(), Some(kind.trim())));
        let accepts = match annotation {
            None => Accepts::Anything,
            Some("float") => Accepts::Float,
            Some("int") => Accepts::Int,
            Some("bool") => Accepts::Bool,
            Some("str") => Accepts::Str,
            Some(other) => {
                let class = names.get_name(thread, &thread.str(other)).and_then(Object::downcast::<Type>);
                class.and_then(|class| HostKind::of(thread, class)).map_or(Accepts::Anything, Accepts::Host)
            }
        };
        let evaluate = |text: &str| {
            let code = compile(thread, text, "<signature>", Mode::Eval)?;
            Ok((text.to_owned(), thread.run_code(&code, names, None)?))
        };
        let (default, annotation) = (default.map(evaluate).transpose()?, annotation.map(str::to_owned));
        Ok(is_name(name).then(|| Parameter { name: name.into(), annotation, accepts, default }))
    }
}

impl Signature {
    /// The lines after the first are the documentation.
    pub fn parse(thread: &mut Thread, text: &str, names: &Obj<Dict>) -> PyResult<Signature> {
        let (line, doc) = text.split_once('\n').unwrap_or((text, ""));
        let refuse = |thread: &Thread, fault: &str| misuse(thread, &format!("bad signature '{line}': {fault}"));
        let (name, rest) = line.split_once('(').unwrap_or_default();
        let (listed, result) = match split(rest, ')')[..] {
            [listed, ""] if is_name(name.trim()) => (listed, None),
            [listed, result] if is_name(name.trim()) && result.starts_with("->") => (listed, Some(result[2..].trim())),
            _ => return Err(refuse(thread, "expected name(parameters) -> result")),
        };
        let mut parameters: Vec<Parameter> = Vec::new();
        for text in split(listed, ',').into_iter().filter(|text| !text.is_empty()) {
            let Some(parameter) = Parameter::parse(thread, text, names)? else {
                return Err(refuse(thread, "a parameter is a name, with perhaps a type and a default"));
            };
            if parameters.iter().any(|other| other.name == parameter.name) {
                return Err(refuse(thread, "a name is repeated"));
            } else if parameter.default.is_none() && parameters.last().is_some_and(|last| last.default.is_some()) {
                return Err(refuse(thread, "a parameter without a default follows one with a default"));
            } else if parameters.len() == MOST_PARAMETERS {
                return Err(refuse(thread, &format!("there are more than {MOST_PARAMETERS} parameters")));
            }
            parameters.push(parameter);
        }
        Ok(Signature {
            name: name.trim().into(),
            parameters,
            result: result.map(str::to_owned),
            doc: doc.trim().into(),
        })
    }

    /// Without annotations, as `inspect` wants it.
    pub fn plain(&self) -> String {
        let show = |parameter: &Parameter| match &parameter.default {
            Some((default, _)) => format!("{}={default}", parameter.name),
            None => parameter.name.clone(),
        };
        format!("({})", Vec::from_iter(self.parameters.iter().map(show)).join(", "))
    }

    /// The argument of each parameter, for a call that does not just give them all in order.
    #[cold]
    pub fn bind(&self, thread: &Thread, args: Args) -> PyResult<Vec<Object>> {
        let (function, most, given) = (&self.name, self.parameters.len(), args.positional().len());
        if given > most {
            bail!(thread, TypeError, "{function}() takes at most {most} arguments ({given} given)");
        }
        let mut bound = Vec::from_iter((0..most).map(|index| args.positional().get(index)));
        for (name, value) in args.keywords() {
            match self.parameters.iter().position(|parameter| **name == *parameter.name) {
                None => bail!(thread, TypeError, "{function}() got an unexpected keyword argument '{name}'"),
                Some(index) if bound[index].replace(value).is_none() => {}
                Some(_) => bail!(thread, TypeError, "{function}() got multiple values for argument '{name}'"),
            }
        }
        let complete = |(parameter, given): (&Parameter, Option<&Object>)| {
            let value = given.or(parameter.default.as_ref().map(|default| &default.1)).cloned();
            value
                .ok_or_else(|| raise!(thread, TypeError, "{function}() missing required argument '{}'", parameter.name))
        };
        self.parameters.iter().zip(bound).map(complete).collect()
    }

    /// Converts an argument that may not be of the declared class.
    pub fn convert(&self, thread: &mut Thread, parameter: &Parameter, argument: &Object) -> PyResult {
        let class = argument.class();
        let is_index = || class.has_special(thread, Special::Index);
        match parameter.accepts {
            Accepts::Float if is_index() || class.has_special(thread, Special::Float) => {
                argument.to::<f64>(thread).map(|number| thread.value(number))
            }
            Accepts::Int if is_index() => argument.to::<i64>(thread).map(|number| thread.value(number)),
            Accepts::Bool => argument.to(thread).map(Object::from_bool),
            Accepts::Str if argument.is_instance::<Str>() => Ok(argument.clone()),
            Accepts::Host(kind) if class.is_subtype(&kind.class) => match HostObject::usable(argument, kind) {
                Some(_) => Ok(argument.clone()),
                None => Err(HostObject::refuse(thread, argument, kind)),
            },
            Accepts::Anything => Ok(argument.clone()),
            accepts => {
                let expected = match accepts {
                    Accepts::Host(kind) => kind.class.to_string(),
                    _ => parameter.annotation.clone().unwrap_or_default(),
                };
                bail!(
                    thread,
                    TypeError,
                    "{}() argument '{}' must be {expected}, not {class}",
                    self.name,
                    parameter.name
                )
            }
        }
    }

    /// Whether this is an operator's method, which gives the other operand a turn if that is of the wrong class.
    pub fn is_operator(&self) -> bool {
        const NAMES: &str = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor eq ne lt le gt ge";
        let stem = self.name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or_default();
        let is_listed = |stem: &str| NAMES.split(' ').any(|name| name == stem);
        is_listed(stem) || stem.strip_prefix(['r', 'i']).is_some_and(is_listed)
    }
}
