//! The cells through which closures share variables.

use crate::prelude::*;

/// A variable that several scopes share.
#[class(name = "cell", unhashable, groups = [comparisons])]
pub struct CellObject {
    pub contents: Field<Option<Value>>,
}

impl CellObject {
    #[inline]
    pub fn new(thread: &Thread, contents: Option<Value>) -> Obj<CellObject> {
        thread.make(CellObject { contents: Field::new(contents) })
    }
}

fn compare(thread: &mut Thread, op: CompareOp, this: &CellObject, other: &Value) -> PyResult {
    match (this.contents.get(), other.downcast::<CellObject>().map(|other| other.contents.get())) {
        (Some(ours), Some(Some(theirs))) => ops::compare(thread, op, &ours, &theirs),
        (ours, theirs) => {
            Ok(ops::or_not_implemented(theirs.map(|theirs| ops::holds(op, ours.is_some().cmp(&theirs.is_some())))))
        }
    }
}

crate::comparisons!(CellObject, &CellObject, compare);

#[methods]
impl CellObject {
    fn __new__(_class: &Type, thread: &mut Thread, #[optional] contents: Option<Value>) -> Obj<CellObject> {
        CellObject::new(thread, contents)
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let contents = this
            .contents
            .get()
            .map_or("empty".into(), |value| format!("{} object at {:#x}", value.class(), value.id()));
        format!("<cell at {:#x}: {contents}>", this.as_value().id())
    }

    #[getter]
    fn cell_contents(&self, thread: &mut Thread) -> PyResult {
        self.contents.get().ok_or_else(|| raise!(thread, ValueError, "Cell is empty"))
    }

    #[setter]
    fn set_cell_contents(&self, #[optional] contents: Option<Value>) {
        self.contents.set(contents);
    }
}
