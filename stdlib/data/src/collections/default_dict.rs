//! `defaultdict`.

use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;

const FACTORY: usize = 0;

/// A dict that calls default_factory to make the value of a missing key.
#[class(name = "collections.defaultdict", base = Dict, payload = Dict, slots = ["default_factory"], subclassable, mapping, matches_self)]
pub struct DefaultDict;

/// A new instance with the class and factory of `model`, and the items of `source`.
fn like(thread: &mut Thread, model: &Value, source: &Value) -> PyResult {
    ops::call(thread, &model.class().to_value(), [&model.slot(FACTORY), source])
}

fn union(thread: &mut Thread, model: &Value, lhs: &Value, rhs: &Value) -> PyResult {
    if !lhs.is_instance::<Dict>() || !rhs.is_instance::<Dict>() {
        return Ok(Value::not_implemented().clone());
    }
    let result = like(thread, model, lhs)?;
    result.to::<&Dict>(thread)?.merge(thread, rhs).map(|()| result)
}

#[methods]
impl DefaultDict {
    fn __init__(this: &Obj<Dict>, thread: &mut Thread, args: Args) -> PyResult<()> {
        let factory = args.positional().first();
        if factory.is_some_and(|factory| !factory.is_none() && !ops::is_callable(thread, factory)) {
            bail!(thread, TypeError, "first argument must be callable or None");
        }
        this.as_value().set_slot(FACTORY, factory.cloned().unwrap_or_default());
        this.update_from_args(thread, "dict", Args::new(&args.values[factory.iter().len()..], args.names))
    }

    /// Make, store and return the value for a missing key. Without a default_factory, raise KeyError.
    fn __missing__(this: &Obj<Dict>, thread: &mut Thread, key: &Value) -> PyResult {
        let factory = this.as_value().slot(FACTORY);
        if factory.is_none() {
            return Err(thread.raise_with::<exc::KeyError>(std::slice::from_ref(key)));
        }
        let value = match factory.exact::<Type>().map(|class| &**class) {
            Some(class) if class.is::<List>() => List::new(thread, Vec::new()).into(),
            Some(class) if class.is::<Int>() => Value::from_i32(0),
            Some(class) if class.is::<Dict>() => Dict::new(thread).into(),
            Some(class) if class.is::<Set>() => Set::new(thread).into(),
            _ => ops::call(thread, &factory, [])?,
        };
        this.setdefault(thread, key, &value)
    }

    fn __repr__(this: &Obj<Dict>, thread: &mut Thread) -> PyResult<TextBuf> {
        let (items, factory) = (Dict::__repr__(this, thread)?, this.as_value().slot(FACTORY));
        let factory = ops::show_once(thread, &factory, |thread| ops::repr(thread, &factory))?
            .unwrap_or_else(|| thread.str("..."));
        let mut shown = TextBuf::from(this.as_value().class().name(thread).text());
        for (punctuation, part) in [("(", factory.text()), (", ", items.as_text())] {
            shown.push_str(punctuation);
            shown.push_text(part);
        }
        shown.push_str(")");
        Ok(shown)
    }

    fn __or__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union(thread, this, this, value)
    }

    fn __ror__(this: &Value, thread: &mut Thread, value: &Value) -> PyResult {
        union(thread, this, value, this)
    }

    /// A new defaultdict with the same factory and items.
    fn copy(this: &Value, thread: &mut Thread) -> PyResult {
        like(thread, this, this)
    }

    fn __copy__(this: &Value, thread: &mut Thread) -> PyResult {
        like(thread, this, this)
    }

    fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        let factory = this.slot(FACTORY);
        let args = if factory.is_none() { Tuple::empty() } else { Tuple::new(thread, [factory]) };
        let items = ops::call_method(thread, this, name!(thread, "items"), [])?;
        let items = ops::iter(thread, &items)?;
        Ok(Tuple::new(thread, [this.class().to_value(), args.into(), Value::default(), Value::default(), items]))
    }
}
