//! The checked, unchangeable settings of a reader or writer.

use pyvm_vm::prelude::*;

/// Stands for a character that is not set. No text holds it.
pub const UNSET: u32 = u32::MAX;

/// In the order of the `QUOTE_` constants.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
    Strings,
    NotNull,
}

/// How fields are separated, quoted and escaped.
#[class(name = "_csv.Dialect", subclassable)]
pub struct Dialect {
    pub delimiter: u32,
    pub quote: u32,
    pub escape: u32,
    pub terminator: Obj<Str>,
    #[untraced]
    pub quoting: Quoting,
    pub doubles_quotes: bool,
    pub skips_spaces: bool,
    pub is_strict: bool,
}

pub fn is_line_break(code: u32) -> bool {
    code == u32::from(b'\n') || code == u32::from(b'\r')
}

fn character(thread: &Thread, name: &str, given: &Option<Value>, default: u32) -> PyResult<u32> {
    let Some(given) = given else { return Ok(default) };
    let may_be_unset = name != "delimiter";
    let found = match given.downcast::<Str>() {
        Some(string) if string.len() == 1 => return Ok(string.text().at(0)),
        Some(string) => format!("a string of length {}", string.len()),
        None if may_be_unset && given.is_none() => return Ok(UNSET),
        None => given.class().to_string(),
    };
    bail!(
        thread,
        TypeError,
        "\"{name}\" must be a unicode character{}, not {found}",
        if may_be_unset { " or None" } else { "" }
    )
}

impl Dialect {
    /// Checks that each special character has one meaning.
    fn check(&self, thread: &Thread) -> PyResult<()> {
        let specials = [("delimiter", self.delimiter), ("escapechar", self.escape), ("quotechar", self.quote)];
        for (name, code) in specials {
            if is_line_break(code) || code == u32::from(b' ') && self.skips_spaces && name != "delimiter" {
                bail!(thread, ValueError, "bad {name} value");
            } else if self.terminator.text().chars().any(|other| other == code) {
                bail!(thread, ValueError, "bad {name} or lineterminator value");
            }
        }
        for ((name, code), (other_name, other)) in
            [(0, 1), (0, 2), (1, 2)].map(|(one, two)| (specials[one], specials[two]))
        {
            if code == other && code != UNSET {
                bail!(thread, ValueError, "bad {name} or {other_name} value");
            }
        }
        Ok(())
    }
}

fn shown(thread: &Thread, code: u32) -> Option<Obj<Str>> {
    (code != UNSET).then(|| Str::from_char(thread, code))
}

#[methods]
impl Dialect {
    #[allow(clippy::too_many_arguments)]
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[optional]
        dialect: Option<Value>,
        #[optional] delimiter: Option<Value>,
        #[optional] doublequote: Option<Value>,
        #[optional] escapechar: Option<Value>,
        #[optional] lineterminator: Option<Value>,
        #[optional] quotechar: Option<Value>,
        #[optional] quoting: Option<Value>,
        #[optional] skipinitialspace: Option<Value>,
        #[optional] strict: Option<Value>,
    ) -> PyResult {
        let mut settings =
            [delimiter, doublequote, escapechar, lineterminator, quotechar, quoting, skipinitialspace, strict];
        if let Some(mut model) = dialect {
            if model.is_instance::<Str>() {
                model = super::Functions::get_dialect(thread, &model)?;
            }
            if model.is_instance::<Dialect>() && settings.iter().all(Option::is_none) {
                return Ok(model);
            }
            let names = "delimiter doublequote escapechar lineterminator quotechar quoting skipinitialspace strict";
            for (setting, name) in settings.iter_mut().zip(names.split(' ')).filter(|(setting, _)| setting.is_none()) {
                let name = thread.intern(name);
                *setting = ops::lookup_attr(thread, &model, &name)?;
            }
        }
        let [delimiter, doublequote, escapechar, lineterminator, quotechar, quoting, skipinitialspace, strict] =
            settings;
        let dialect = Dialect {
            delimiter: character(thread, "delimiter", &delimiter, b','.into())?,
            doubles_quotes: doublequote.map_or(Ok(true), |given| given.to(thread))?,
            escape: character(thread, "escapechar", &escapechar, UNSET)?,
            terminator: lineterminator.map_or_else(|| Ok(thread.str("\r\n")), Value::into_obj).map_err(|other| {
                raise!(thread, TypeError, "\"lineterminator\" must be a string, not {}", other.class())
            })?,
            quote: character(thread, "quotechar", &quotechar, b'"'.into())?,
            quoting: match quoting {
                None if quotechar.is_some_and(|quote| quote.is_none()) => Quoting::Never,
                None => Quoting::Minimal,
                Some(given) if !given.class().is::<Int>() => bail!(thread, TypeError, "\"quoting\" must be an integer"),
                Some(given) => {
                    use Quoting::*;
                    let known =
                        [Minimal, All, NonNumeric, Never, Strings, NotNull].get(given.to::<i32>(thread)? as usize);
                    *known.ok_or_else(|| raise!(thread, TypeError, "bad \"quoting\" value"))?
                }
            },
            skips_spaces: skipinitialspace.map_or(Ok(false), |given| given.to(thread))?,
            is_strict: strict.map_or(Ok(false), |given| given.to(thread))?,
        };
        if dialect.quote == UNSET && dialect.quoting != Quoting::Never {
            bail!(thread, TypeError, "quotechar must be set if quoting enabled");
        }
        dialect.check(thread).map(|()| thread.make_as(class, dialect).into())
    }

    fn __reduce__(this: &Value, thread: &mut Thread, #[rest] _args: &[Value]) -> PyResult {
        bail!(thread, TypeError, "cannot pickle '{}' instances", this.class().name(thread))
    }

    fn __reduce_ex__(this: &Value, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult {
        Dialect::__reduce__(this, thread, args)
    }

    #[getter]
    fn delimiter(&self, thread: &mut Thread) -> Option<Obj<Str>> {
        shown(thread, self.delimiter)
    }

    #[getter]
    fn quotechar(&self, thread: &mut Thread) -> Option<Obj<Str>> {
        shown(thread, self.quote)
    }

    #[getter]
    fn escapechar(&self, thread: &mut Thread) -> Option<Obj<Str>> {
        shown(thread, self.escape)
    }

    #[getter]
    fn lineterminator(&self) -> Obj<Str> {
        self.terminator.clone()
    }

    #[getter]
    fn quoting(&self) -> u8 {
        self.quoting as u8
    }

    #[getter]
    fn doublequote(&self) -> bool {
        self.doubles_quotes
    }

    #[getter]
    fn skipinitialspace(&self) -> bool {
        self.skips_spaces
    }

    #[getter]
    fn strict(&self) -> bool {
        self.is_strict
    }
}
