//! Values that are worked out when they are first asked for.

use pyvm_vm::prelude::*;

/// Two of `annotationlib.Format`.
const VALUE_FORMAT: i32 = 1;
const STRING_FORMAT: i32 = 4;

/// With neither a value nor a function, it is absent.
#[derive(Default, Trace)]
pub struct Lazy {
    value: Field<Option<Value>>,
    evaluate: Field<Option<Value>>,
}

impl Lazy {
    pub fn known(value: Option<Value>) -> Lazy {
        Lazy { value: Field::new(value), ..Lazy::default() }
    }

    pub fn deferred(evaluate: Option<Value>) -> Lazy {
        Lazy { evaluate: Field::new(evaluate), ..Lazy::default() }
    }

    pub fn defer(&self, evaluate: Value) {
        self.evaluate.set(Some(evaluate));
    }

    /// Whether there is a function, or a value other than `absent`.
    pub fn differs_from(&self, absent: &Value) -> bool {
        self.evaluate.is_some() || self.value.get().is_some_and(|value| !value.is(absent))
    }

    pub fn get(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        if !self.value.is_some()
            && let Some(evaluate) = self.evaluate.get()
        {
            self.value.set(Some(ops::call(thread, &evaluate, [&Value::from_i32(VALUE_FORMAT)])?));
        }
        Ok(self.value.get())
    }

    /// A function that takes a format and gives the value in it.
    pub fn evaluator(&self, thread: &Thread) -> Option<Value> {
        self.evaluate.get().or_else(|| self.value.get().map(|value| thread.make(ConstEvaluator { value }).into()))
    }
}

/// Stands in for the function of a value that was given outright.
#[class(name = "_typing._ConstEvaluator")]
struct ConstEvaluator {
    value: Value,
}

#[methods]
impl ConstEvaluator {
    fn __call__(&self, thread: &mut Thread, format: i32) -> PyResult {
        if format != STRING_FORMAT {
            return Ok(self.value.clone());
        }
        let show = thread.import_from("annotationlib", "type_repr")?;
        let Some(items) = self.value.exact::<Tuple>() else { return ops::call(thread, &show, [&self.value]) };
        let shown = items.iter().map(|item| Ok(ops::call(thread, &show, [item])?.to::<&Str>(thread)?.to_string()));
        let shown = shown.collect::<PyResult<Vec<_>>>()?;
        Ok(thread.value(format!("({})", shown.join(", "))))
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        ops::repr(thread, &self.value).map(|shown| format!("<constevaluator {shown}>"))
    }
}
