//! `partial` and `Placeholder`.

use crate::call_text::{call_text, keyword_pairs};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use std::cell::OnceCell;

type Values = smallvec::SmallVec<[Value; 8]>;

/// The class of Placeholder, which keeps a place among a partial's arguments for one that the call will give.
#[class(name = "functools._PlaceholderType")]
pub struct Placeholder;

impl Placeholder {
    pub fn get(thread: &Thread) -> Obj<Placeholder> {
        thread.state::<OnceCell<Obj<Placeholder>>>().get_or_init(|| thread.make(Placeholder)).clone()
    }
}

#[methods]
impl Placeholder {
    fn __new__(_class: &Type, thread: &mut Thread) -> Obj<Self> {
        Placeholder::get(thread)
    }

    fn __repr__(&self) -> &'static str {
        "Placeholder"
    }

    fn __reduce__(&self) -> &'static str {
        "Placeholder"
    }
}

fn is_placeholder(value: &Value) -> bool {
    value.exact::<Placeholder>().is_some()
}

fn refuse_trailing_placeholder(thread: &Thread, args: &[Value]) -> PyResult<()> {
    if args.last().is_some_and(is_placeholder) {
        bail!(thread, TypeError, "trailing Placeholders are not allowed");
    }
    Ok(())
}

/// `stored`, with `given` in its placeholders and then after it.
#[inline]
fn fill(stored: &[Value], given: &[Value]) -> Values {
    let mut given = given.iter();
    let filled = stored.iter().map(|value| if is_placeholder(value) { given.next().unwrap_or(value) } else { value });
    let mut values: Values = filled.cloned().collect();
    values.extend(given.cloned());
    values
}

/// A callable that calls func with these arguments, followed by those that it is given.
#[class(name = "functools.partial", subclassable, dict, weakrefs)]
pub struct Partial {
    function: Field<Value>,
    args: Field<Obj<Tuple>>,
    keywords: Field<Obj<Dict>>,
}

/// The attributes that were set on `object`, if there are any.
fn own_attributes(thread: &Thread, object: &Value) -> Option<Obj<Dict>> {
    object.instance_dict(thread).filter(|dict| dict.len(thread) > 0)
}

#[methods]
impl Partial {
    #[signature("($type, func, /, *args, **keywords)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let Some((function, positional)) = args.positional().split_first() else {
            bail!(thread, TypeError, "type 'partial' takes at least one argument");
        };
        if !ops::is_callable(thread, function) {
            bail!(thread, TypeError, "the first argument must be callable");
        }
        refuse_trailing_placeholder(thread, positional)?;
        if args.keywords().any(|(_, value)| is_placeholder(value)) {
            bail!(thread, TypeError, "Placeholder cannot be passed as a keyword argument");
        }
        let inner = function.downcast::<Partial>().filter(|_| {
            function.class().inherits(thread, Special::Call, Partial::class())
                && own_attributes(thread, function).is_none()
        });
        let (function, stored, keywords) = match inner {
            Some(inner) => (inner.function.get(), inner.args.get(), inner.keywords.get().copy(thread)),
            None => (function.clone(), Tuple::empty(), Dict::new(thread)),
        };
        args.keywords().for_each(|(name, value)| keywords.set_name(thread, name, value.clone()));
        let args = Field::new(Tuple::collect(thread, fill(&stored, positional).into_iter()));
        Ok(thread.make_as(class, Partial { function: Field::new(function), args, keywords: Field::new(keywords) }))
    }

    /// Call func with the stored arguments and then these.
    fn __call__(&self, thread: &mut Thread, args: Args) -> PyResult {
        let (function, stored, keywords) = (self.function.get(), self.args.get(), self.keywords.get());
        if args.names.is_none() && keywords.len(thread) == 0 {
            // The last stored argument is never a placeholder.
            match (stored.items(), args.values) {
                (stored, []) if !stored.iter().any(is_placeholder) => {
                    return ops::call_slice(thread, &function, stored);
                }
                ([first], [second]) => return ops::call(thread, &function, [first, second]),
                _ => {}
            }
        }
        let (needed, given) = (stored.iter().filter(|value| is_placeholder(value)).count(), args.positional().len());
        if given < needed {
            bail!(
                thread,
                TypeError,
                "missing positional arguments in 'partial' call; expected at least {needed}, got {given}"
            );
        }
        if let ([only], 0, 0) = (stored.items(), needed, keywords.len(thread)) {
            return ops::call_prefixed(thread, &function, only, args);
        } else if keywords.len(thread) == 0 {
            return ops::call_args(thread, &function, Args::new(&fill(&stored, args.values), args.names));
        }
        let keywords = if args.names.is_some() { keywords.copy(thread) } else { keywords };
        args.keywords().for_each(|(name, value)| keywords.set_name(thread, name, value.clone()));
        ops::call_with_dict(thread, &function, &fill(&stored, args.positional()), &keywords)
    }

    fn __get__(
        this: Value,
        thread: &mut Thread,
        instance: Option<Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> Value {
        super::bind(thread, this, instance)
    }

    /// What it calls.
    #[getter]
    fn func(&self) -> Value {
        self.function.get()
    }

    /// The positional arguments that go first.
    #[getter]
    fn args(&self) -> Obj<Tuple> {
        self.args.get()
    }

    /// The keyword arguments, which a call can override.
    #[getter]
    fn keywords(&self) -> Obj<Dict> {
        self.keywords.get()
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<TextBuf> {
        let class = this.as_value().class();
        let module = ops::str(thread, &class.module(thread).unwrap_or_default())?;
        let callee = format!("{module}.{}", class.qualname(thread));
        let positional: Vec<_> = [this.function.get()].into_iter().chain(this.args.get().iter().cloned()).collect();
        let keywords = keyword_pairs(thread, &this.keywords.get());
        let shown =
            ops::show_once(thread, this.as_value(), |thread| call_text(thread, &callee, &positional, &keywords))?;
        Ok(shown.unwrap_or_else(|| "...".into()))
    }

    fn __reduce__(this: &Obj<Self>, thread: &mut Thread) -> Value {
        let state = (this.func(), this.args(), this.keywords(), own_attributes(thread, this.as_value()));
        thread.value((this.as_value().class(), (this.func(),), state))
    }

    fn __setstate__(this: &Obj<Self>, thread: &mut Thread, state: &Value) -> PyResult<()> {
        let is_dict_or_none = |value: &Value| value.is_none() || value.is_instance::<Dict>();
        if let Some([function, args, keywords, attributes]) = state.downcast::<Tuple>().map(|state| state.items())
            && let Some(args) = args.downcast::<Tuple>()
            && ops::is_callable(thread, function)
            && is_dict_or_none(keywords)
            && is_dict_or_none(attributes)
        {
            refuse_trailing_placeholder(thread, args)?;
            this.function.set(function.clone());
            this.args.set(if args.as_value().class().is::<Tuple>() {
                args.clone()
            } else {
                Tuple::from_slice(thread, args)
            });
            this.keywords.set(
                keywords
                    .exact()
                    .cloned()
                    .or_else(|| Some(keywords.downcast::<Dict>()?.copy(thread)))
                    .unwrap_or_else(|| Dict::new(thread)),
            );
            if let Some(own) = this.as_value().attributes() {
                own.replace_dict(attributes.downcast().cloned().unwrap_or_else(|| Dict::new(thread)));
            }
            return Ok(());
        }
        bail!(thread, TypeError, "invalid partial state")
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, item: &Value) -> PyResult {
        ops::generic_alias(thread, class, item)
    }
}
