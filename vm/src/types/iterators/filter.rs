//! `filter`.

use super::{advance_by, known_step};
use crate::native::NextFn;
use crate::prelude::*;

/// The items of an iterable for which a function gives a true result. With None, those that are true themselves.
#[class(name = "filter", subclassable)]
pub struct Filter {
    predicate: Value,
    iterator: Value,
    #[untraced]
    step: Option<NextFn>,
}

impl Filter {
    pub fn new(thread: &mut Thread, predicate: &Value, iterable: &Value) -> PyResult<Filter> {
        let iterator = ops::iter(thread, iterable)?;
        Ok(Filter { predicate: predicate.clone(), step: known_step(thread, &iterator), iterator })
    }

    /// The next item for which the predicate's truth is `wanted`.
    #[inline(always)]
    pub fn next_where(&self, thread: &mut Thread, wanted: bool) -> PyResult<Option<Value>> {
        while let Some(item) = advance_by(thread, &self.iterator, self.step)? {
            let verdict = if self.predicate.is_none() {
                ops::plain_truth(thread, &item).map_or_else(|| ops::is_true(thread, &item), Ok)
            } else {
                ops::call(thread, &self.predicate, [&item]).and_then(|verdict| ops::is_true(thread, &verdict))
            };
            if verdict? == wanted {
                return Ok(Some(item));
            }
            thread.check_interrupts()?;
        }
        Ok(None)
    }
}

#[methods]
impl Filter {
    #[signature("($type, function, iterable, /)")]
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<Self>> {
        let given = args.for_new::<Self>(thread, class, 2..=2)?;
        Filter::new(thread, &given[0], &given[1]).map(|filter| thread.make_as(class, filter))
    }

    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.next_where(thread, true)
    }

    fn __reduce__(this: &Obj<Self>) -> (&Type, (&Value, &Value)) {
        (this.as_value().class(), (&this.predicate, &this.iterator))
    }
}
