//! The callables that fetch the same thing from any object.

use crate::call_text::{call_text, keyword_pairs};
use pyvm_text::{Text, TextBuf};
use pyvm_vm::prelude::*;

fn show(thread: &mut Thread, this: &Value, positional: &[Value], keywords: &[(Value, Value)]) -> PyResult<TextBuf> {
    let class = this.class().to_string();
    let shown = ops::show_once(thread, this, |thread| call_text(thread, &class, positional, keywords))?;
    Ok(shown.unwrap_or_else(|| format!("{class}(...)").as_str().into()))
}

/// The one thing that `fetch` finds, or a tuple if there are several `wanted`.
#[inline(always)]
fn fetch_each<T>(thread: &mut Thread, wanted: &[T], fetch: impl Fn(&mut Thread, &T) -> PyResult) -> PyResult {
    if let [only] = wanted {
        return fetch(thread, only);
    } else if let [first, second] = wanted {
        let pair = [fetch(thread, first)?, fetch(thread, second)?];
        return Ok(Tuple::new(thread, pair).into());
    }
    let mut found = smallvec::SmallVec::<[Value; 6]>::new();
    for each in wanted {
        found.push(fetch(thread, each)?);
    }
    Ok(Tuple::collect(thread, found.iter_mut().map(std::mem::take)).into())
}

/// Fetches an item of its operand, or a tuple of several.
#[class(name = "operator.itemgetter")]
pub struct ItemGetter(Obj<Tuple>);

#[methods]
impl ItemGetter {
    #[signature("($type, item, /, *items)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        Ok(thread.make(ItemGetter(Tuple::from_slice(thread, args.for_new::<Self>(thread, class, 1..=usize::MAX)?))))
    }

    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        fetch_each(thread, &self.0, |thread, key| {
            let plain = match (key.as_small_int(), obj.exact::<Tuple>(), obj.exact::<List>()) {
                (Some(index), Some(tuple), _) => tuple.get(index as usize),
                (Some(index), _, Some(list)) => list.items(thread).get(index as usize),
                _ => None,
            };
            match (plain, obj.exact::<Dict>()) {
                (Some(item), _) => Ok(item.clone()),
                (_, Some(dict)) => {
                    dict.get(thread, key)?.ok_or_else(|| thread.raise_with::<exc::KeyError>(std::slice::from_ref(key)))
                }
                _ => ops::get_item(thread, obj, key),
            }
        })
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        show(thread, this.as_value(), &this.0, &[])
    }

    fn __reduce__(&self) -> (&'static Type, &Obj<Tuple>) {
        (Self::class(), &self.0)
    }
}

/// Fetches an attribute of its operand, or a tuple of several. A name may have dots.
#[class(name = "operator.attrgetter")]
pub struct AttributeGetter {
    names: Obj<Tuple>,
    /// Each name, split at its dots.
    paths: Vec<Vec<Obj<Str>>>,
}

fn split_path(thread: &Thread, name: &Value) -> PyResult<Vec<Obj<Str>>> {
    let Some(name) = name.downcast::<Str>() else { bail!(thread, TypeError, "attribute name must be a string") };
    let (mut rest, mut path) = (name.text(), Vec::new());
    loop {
        let dot = rest.find(Text::Latin1(b"."));
        path.push(thread.intern_str(&Str::new(thread, rest.slice(0..dot.unwrap_or(rest.len())))));
        let Some(dot) = dot else { return Ok(path) };
        rest = rest.slice(dot + 1..rest.len());
    }
}

#[methods]
impl AttributeGetter {
    #[signature("($type, attr, /, *attrs)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let names = args.for_new::<Self>(thread, class, 1..=usize::MAX)?;
        let paths = names.iter().map(|name| split_path(thread, name)).collect::<PyResult<_>>()?;
        Ok(thread.make(AttributeGetter { names: Tuple::from_slice(thread, names), paths }))
    }

    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        fetch_each(thread, &self.paths, |thread, path| {
            path.iter().try_fold(obj.clone(), |object, name| ops::get_attr(thread, &object, name))
        })
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        show(thread, this.as_value(), &this.names, &[])
    }

    fn __reduce__(&self) -> (&'static Type, &Obj<Tuple>) {
        (Self::class(), &self.names)
    }
}

/// Calls the named method of its operand, with the arguments that follow the name.
#[class(name = "operator.methodcaller")]
pub struct MethodCaller {
    name: Obj<Str>,
    /// The name, the positional arguments and the keyword arguments.
    values: Obj<Tuple>,
    keywords: Option<Obj<Tuple>>,
}

impl MethodCaller {
    fn args(&self) -> Args<'_> {
        Args::new(&self.values, self.keywords.as_deref())
    }
}

#[methods]
impl MethodCaller {
    #[signature("($type, name, /, *args, **kwargs)")]
    fn __new__(_class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let name = match args.positional().first().map(Value::downcast::<Str>) {
            Some(Some(name)) => thread.intern_str(name),
            Some(None) => bail!(thread, TypeError, "method name must be a string"),
            None => bail!(thread, TypeError, "methodcaller needs at least one argument, the method name"),
        };
        Ok(thread.make(MethodCaller {
            name,
            values: Tuple::from_slice(thread, args.values),
            keywords: args.names.map(Tuple::to_obj),
        }))
    }

    fn __call__(&self, thread: &mut Thread, obj: &Value) -> PyResult {
        let args = Args::new(&self.values[1..], self.keywords.as_deref());
        match ops::get_method(thread, obj, &self.name)? {
            (method, true) => ops::call_prefixed(thread, &method, obj, args),
            (callable, false) => ops::call_args(thread, &callable, args),
        }
    }

    #[getter]
    fn __text_signature__(&self) -> &'static str {
        "(obj, /)"
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let keywords = keyword_pairs(thread, &this.args().keyword_dict(thread));
        show(thread, this.as_value(), this.args().positional(), &keywords)
    }

    fn __reduce__(&self, thread: &mut Thread) -> PyResult<(Value, Obj<Tuple>)> {
        let mut constructor = Self::class().to_value();
        if self.keywords.is_some() {
            let (partial, keywords) = (thread.import_from("functools", "partial")?, self.args().keyword_dict(thread));
            constructor = ops::call_with_dict(thread, &partial, &[constructor], &keywords)?;
        }
        Ok((constructor, Tuple::from_slice(thread, self.args().positional())))
    }
}
