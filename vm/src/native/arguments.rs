//! Matching a native call's arguments to its receiver and parameters.

use super::{FromValue, Home, NativeInfo, NativeKind, Parameter};
use crate::class::Special;
use crate::types::{BaseException, Dict, Str, Tuple, dict};
use crate::value::Payload;
use crate::{Class, Obj, PyResult, Raised, Thread, Type, Value, bail, exc, raise};

/// The arguments of a call.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// The positional arguments, then the keyword arguments.
    pub values: &'a [Value],
    /// The keywords, which are strings. Never empty.
    pub names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value], names: Option<&'a Tuple>) -> Self {
        Args { values, names }
    }

    #[inline]
    pub fn positional(&self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.map_or(0, |names| names.len())]
    }

    pub fn keywords(&self) -> impl Iterator<Item = (&'a Obj<Str>, &'a Value)> + use<'a> {
        let names = self.names.map_or(&[][..], Tuple::items);
        names
            .iter()
            .zip(&self.values[self.positional().len()..])
            .filter_map(|(name, value)| Some((name.downcast()?, value)))
    }

    /// The keyword arguments, as a new dict.
    pub fn keyword_dict(&self, thread: &Thread) -> Obj<Dict> {
        let mut table = dict::Table::default();
        self.keywords().for_each(|(name, value)| table.set_name(name, value.clone()));
        Dict::from_table(thread, table)
    }

    /// The arguments of `function`, which takes no keywords.
    pub fn only_positional(&self, thread: &Thread, function: &str) -> PyResult<&'a [Value]> {
        if self.names.is_some() {
            bail!(thread, TypeError, "{function}() takes no keyword arguments");
        }
        Ok(self.values)
    }
}

/// Something taken from the arguments, and those left over.
type Split<'a, T> = PyResult<(T, &'a [Value])>;

/// The argument for each parameter.
#[inline(always)]
pub fn bind<'a, const N: usize>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&Tuple>,
    info: &NativeInfo,
) -> Split<'a, [Option<&'a Value>; N]> {
    let positional = usize::from(info.positional);
    let least = (info.required & ((1 << positional) - 1)).count_ones() as usize;
    if names.is_none() && args.len() >= least && (info.has_rest || args.len() <= positional) {
        let bound = std::array::from_fn(|index| args.get(index).filter(|_| index < positional));
        return Ok((bound, args.get(positional..).unwrap_or_default()));
    }
    let mut bound = [None; N];
    bind_slowly(thread, args, names, info, &mut bound).map(|rest| (bound, rest))
}

#[inline(never)]
fn bind_slowly<'a>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&Tuple>,
    info: &NativeInfo,
    bound: &mut [Option<&'a Value>],
) -> PyResult<&'a [Value]> {
    let names = names.map_or(&[][..], Tuple::items);
    let (given, keywords) = args.split_at(args.len() - names.len());
    let (positional, positional_only) = (usize::from(info.positional), usize::from(info.positional_only));
    if !names.is_empty() && positional_only == bound.len() {
        let kind = if info.is_operator() { "wrapper " } else { "" };
        bail!(thread, TypeError, "{kind}{}() takes no keyword arguments", info.qualified());
    }
    let least = (info.required & ((1 << positional_only) - 1)).count_ones() as usize;
    if given.len() < least || given.len() > positional && !info.has_rest {
        return Err(info.wrong_count(thread, given.len(), names.len(), least));
    }
    bound[..positional].iter_mut().zip(given).for_each(|(parameter, value)| *parameter = Some(value));
    let (mut unfilled, mut misfit) = (info.required & !((1 << given.len().min(positional)) - 1), None);
    for (name, value) in names.iter().filter_map(Value::downcast::<Str>).zip(keywords) {
        match info.position_of(name).filter(|&index| index >= positional_only) {
            Some(index) if bound[index].is_none() => (bound[index], unfilled) = (Some(value), unfilled & !(1 << index)),
            index => misfit = misfit.or(Some((name, index))),
        }
    }
    let missing = (unfilled != 0).then(|| unfilled.trailing_zeros() as usize);
    match (missing, misfit) {
        (None, None) => Ok(given.get(positional..).unwrap_or_default()),
        _ if args.len() > bound.len() && !info.has_rest => {
            Err(info.wrong_count(thread, given.len(), names.len(), least))
        }
        (Some(index), _) => Err(info.missing(thread, index)),
        (_, Some((name, Some(index)))) => {
            bail!(thread, TypeError, "argument for {info}() given by name ('{name}') and position ({})", index + 1)
        }
        (_, Some((name, None))) => {
            let hint =
                super::suggest(&name.to_string(), &mut info.parameters().skip(positional_only).map(String::from));
            bail!(thread, TypeError, "{info}() got an unexpected keyword argument '{name}'{hint}")
        }
    }
}

impl NativeInfo {
    #[inline]
    fn position_of(&self, keyword: &Str) -> Option<usize> {
        let (keyword, details) = (keyword.as_ascii()?.as_bytes(), self.details.as_bytes());
        let (mut start, mut index) = (1, 0);
        loop {
            let len = usize::from(details[start - 1].checked_sub(b' ')?);
            if len == keyword.len() && details[start] == keyword[0] && details[start..start + len] == *keyword {
                return Some(index);
            }
            (start, index) = (start + len + 1, index + 1);
        }
    }

    fn is_operator(&self) -> bool {
        self.kind == NativeKind::Method && self.name != "__init__" && crate::types::native::is_operator(self.name)
    }

    fn qualified(&self) -> String {
        match self.home {
            Home::Module(module) if module != "builtins" => format!("{module}.{self}"),
            Home::Class(class) if !self.is_operator() && !matches!(self.name, "__new__" | "__init__") => {
                format!("{}.{self}", class.to_string().rsplit('.').next().unwrap_or_default())
            }
            _ => self.to_string(),
        }
    }

    /// `least` is how many arguments must be given by position.
    #[cold]
    fn wrong_count(&self, thread: &Thread, given: usize, keywords: usize, least: usize) -> Raised {
        let (most, parameters) = (usize::from(self.positional), self.parameters().count());
        let is_exact = (self.required & ((1 << most) - 1)).count_ones() as usize == most && !self.has_rest;
        let (bound, count) = match () {
            () if given < least => (if least == most && !self.has_rest { "exactly " } else { "at least " }, least),
            () => (if is_exact { "exactly " } else { "at most " }, most),
        };
        let plural = |count| if count == 1 { "" } else { "s" };
        let (arguments, name) = (format!("argument{}", plural(count)), self.qualified());
        let expected = format!("expected {}{count} {arguments}, got {given}", bound.trim_start_matches("exactly "));
        let is_variadic_by_position = ["int", "str"].contains(&&*name) && keywords == 0;
        let message = match (least, parameters) {
            _ if self.kind == NativeKind::Setter => format!("cannot delete attribute '{self}'"),
            (1, 2) if self.name.ends_with("pow__") => format!("expected 1 or 2 arguments, got {given}"),
            (_, ..2) if self.is_operator() && !self.name.ends_with("buffer__") => expected,
            (0, 0) => format!("{name}() takes no arguments ({given} given)"),
            (1, 1) if !self.has_rest && !self.is_operator() && !matches!(self.name, "__new__" | "__init__") => {
                format!("{name}() takes exactly one argument ({given} given)")
            }
            _ if parameters == usize::from(self.positional_only) || is_variadic_by_position => {
                format!("{self} {expected}")
            }
            _ if given + keywords > parameters && !self.has_rest => {
                let kind = if given == 0 { "keyword " } else { "" };
                format!(
                    "{self}() takes at most {parameters} {kind}argument{} ({} given)",
                    plural(parameters),
                    given + keywords
                )
            }
            _ if most == 0 => format!("{self}() takes no positional arguments"),
            _ => format!("{self}() takes {bound}{count} positional {arguments} ({given} given)"),
        };
        raise!(thread, TypeError, "{message}")
    }

    #[cold]
    pub fn missing(&self, thread: &Thread, index: usize) -> Raised {
        let name = self.parameters().nth(index).unwrap_or_default();
        raise!(thread, TypeError, "{self}() missing required argument '{name}' (pos {})", index + 1)
    }

    #[cold]
    pub(crate) fn wrong_receiver(&self, thread: &Thread, receiver: Option<&Value>) -> Raised {
        let (name, class) = (self.name, self.owner().map(Type::to_string).unwrap_or_default());
        match receiver {
            Some(receiver) if self.is_operator() => raise!(
                thread,
                TypeError,
                "descriptor '{name}' requires a '{class}' object but received a '{}'",
                receiver.class()
            ),
            None if self.is_operator() => {
                raise!(thread, TypeError, "descriptor '{name}' of '{class}' object needs an argument")
            }
            Some(receiver) => {
                raise!(
                    thread,
                    TypeError,
                    "descriptor '{name}' for '{class}' objects doesn't apply to a '{}' object",
                    receiver.class()
                )
            }
            None => raise!(thread, TypeError, "unbound method {class}.{name}() needs an argument"),
        }
    }
}

#[inline(always)]
fn split_receiver<'a, T>(
    thread: &Thread,
    args: Args<'a>,
    info: &NativeInfo,
    accept: impl FnOnce(&'a Value) -> Option<T>,
) -> Split<'a, T> {
    match args.values.split_first().filter(|(_, rest)| args.names.is_none_or(|names| names.len() <= rest.len())) {
        Some((first, rest)) => {
            accept(first).map(|this| (this, rest)).ok_or_else(|| info.wrong_receiver(thread, Some(first)))
        }
        None => Err(info.wrong_receiver(thread, None)),
    }
}

#[inline(always)]
pub fn payload_receiver<'a, T: Payload>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&'a Tuple>,
    info: &NativeInfo,
) -> Split<'a, &'a T> {
    split_receiver(thread, Args::new(args, names), info, |first| first.downcast::<T>().map(|this| &**this))
}

#[inline(always)]
pub fn converted_receiver<'a, C: Class, T: FromValue<'a>>(
    thread: &mut Thread,
    args: &'a [Value],
    names: Option<&'a Tuple>,
    info: &'static NativeInfo,
) -> Split<'a, T> {
    let (this, rest) =
        split_receiver(thread, Args::new(args, names), info, |first| first.is_instance::<C>().then_some(first))?;
    Ok((T::from_value(thread, this, Parameter::new(info, 0))?, rest))
}

pub fn class_receiver<'a>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&'a Tuple>,
    info: &NativeInfo,
) -> Split<'a, &'a Type> {
    split_receiver(thread, Args::new(args, names), info, |first| {
        first
            .downcast::<Type>()
            .map(|class| &**class)
            .filter(|class| info.owner().is_some_and(|owner| class.is_subtype(owner)))
    })
}

/// The first argument of `__new__`, checked to be a class whose instances this `__new__` can make.
#[inline]
pub fn class_to_create<'a>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&'a Tuple>,
    info: &NativeInfo,
) -> Split<'a, &'a Type> {
    let Some(owner) = info.owner() else { return Err(info.wrong_receiver(thread, None)) };
    let Some(first) = Args::new(args, names).positional().first() else {
        bail!(thread, TypeError, "{owner}.__new__(): not enough arguments");
    };
    let Some(class) = first.downcast::<Type>() else {
        bail!(thread, TypeError, "{owner}.__new__(X): X is not a type object ({})", first.class());
    };
    if **class != *owner {
        check_subclass_creation(thread, owner, class)?;
    }
    Ok((class, &args[1..]))
}

fn check_subclass_creation(thread: &Thread, owner: &Type, class: &Type) -> PyResult<()> {
    if !class.is_subtype(owner) {
        bail!(thread, TypeError, "{owner}.__new__({class}): {class} is not a subtype of {owner}");
    }
    let native = class.native_base();
    match (std::ptr::eq(class.layout().payload, owner.layout().payload), native.inherits(thread, Special::New, owner)) {
        (true, true) => Ok(()),
        (false, true) => bail!(thread, TypeError, "cannot create '{class}' instances"),
        // Exceptions share one payload, and whichever of their constructors runs leaves a valid object.
        (true, false) if class.has_payload::<BaseException>() => Ok(()),
        (_, false) => bail!(thread, TypeError, "{owner}.__new__({class}) is not safe, use {}.__new__()", *native),
    }
}

fn only_receiver<'a>(
    thread: &Thread,
    args: &'a [Value],
    names: Option<&'a Tuple>,
    info: &NativeInfo,
) -> PyResult<&'a Value> {
    let accept = |first: &'a Value| info.owner().is_some_and(|owner| first.class().is_subtype(owner)).then_some(first);
    let (this, rest) = split_receiver(thread, Args::new(args, names), info, accept)?;
    bind::<0>(thread, rest, names, info).map(|_| this)
}

/// An iterator's `__iter__`.
pub fn iterate_self(thread: &mut Thread, args: &[Value], names: Option<&Tuple>, info: &NativeInfo) -> PyResult {
    only_receiver(thread, args, names, info).cloned()
}

/// An iterator's `__next__`.
pub fn advance(thread: &mut Thread, args: &[Value], names: Option<&Tuple>, info: &NativeInfo) -> PyResult {
    let this = only_receiver(thread, args, names, info)?;
    let item = info.next.map_or(Ok(None), |next| next(thread, this))?;
    item.ok_or_else(|| thread.raise_with::<exc::StopIteration>(&[]))
}
