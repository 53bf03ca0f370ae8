//! The descriptor for a field of a named tuple.

use crate::prelude::*;

#[class(name = "collections._tuplegetter")]
pub struct TupleGetter {
    pub index: usize,
    doc: Field<Value>,
}

#[methods]
impl TupleGetter {
    fn __new__(_class: &Type, thread: &mut Thread, index: isize, doc: Value) -> Obj<Self> {
        thread.make(TupleGetter { index: index as usize, doc: Field::new(doc) })
    }

    #[getter]
    fn __doc__(&self) -> Value {
        self.doc.get()
    }

    #[setter]
    #[name("__doc__")]
    fn set_doc(&self, #[optional] doc: Option<Value>) {
        self.doc.set(doc.unwrap_or_default());
    }

    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        let Some(instance) = instance else { return Ok(this.to_value()) };
        let Some(tuple) = instance.downcast::<Tuple>() else {
            let (index, class) = (this.index, instance.class());
            bail!(
                thread,
                TypeError,
                "descriptor for index '{index}' for tuple subclasses doesn't apply to a '{class}' object"
            );
        };
        tuple.get(this.index).cloned().ok_or_else(|| raise!(thread, IndexError, "tuple index out of range"))
    }

    fn __set__(&self, thread: &mut Thread, _instance: &Value, _value: &Value) -> PyResult {
        bail!(thread, AttributeError, "can't set attribute")
    }

    fn __delete__(&self, thread: &mut Thread, _instance: &Value) -> PyResult {
        bail!(thread, AttributeError, "can't delete attribute")
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("_tuplegetter({}, {})", self.index, ops::repr(thread, &self.doc.get())?))
    }

    fn __reduce__(&self) -> (&'static Type, (isize, Value)) {
        (Self::class(), (self.index as isize, self.doc.get()))
    }
}
