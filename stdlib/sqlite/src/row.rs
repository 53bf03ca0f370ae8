//! Rows whose values can also be found by the names of their columns.

use crate::cursor::Cursor;
use pyvm_vm::prelude::*;

/// A row that can be indexed by position or, whatever the case, by name.
#[class(name = "sqlite3.Row", subclassable, sequence)]
pub struct Row {
    values: Obj<Tuple>,
    description: Obj<Tuple>,
}

impl Row {
    fn names(&self) -> impl Iterator<Item = &Obj<Str>> {
        self.description.iter().filter_map(|column| column.downcast::<Tuple>()?.first()?.downcast())
    }

    fn compare(&self, thread: &mut Thread, other: &Value, wants_equal: bool) -> PyResult {
        let Some(other) = other.downcast::<Row>() else { return Ok(ops::or_not_implemented(None)) };
        let is_equal = ops::equal(thread, self.description.as_value(), other.description.as_value())?
            && ops::equal(thread, self.values.as_value(), other.values.as_value())?;
        Ok(Value::from_bool(is_equal == wants_equal))
    }
}

#[methods]
impl Row {
    fn __new__(class: &Type, thread: &mut Thread, cursor: &Cursor, data: Obj<Tuple>) -> Obj<Row> {
        thread.make_as(class, Row { values: data, description: cursor.description.get().unwrap_or_else(Tuple::empty) })
    }

    /// Return the names of the columns.
    fn keys(&self) -> Vec<Value> {
        self.names().map(Obj::to_value).collect()
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        let Some(key) = key.downcast::<Str>() else {
            if !key.class().has_special(thread, Special::Index) && !key.is_instance::<pyvm_vm::types::Slice>() {
                bail!(thread, IndexError, "Index must be int or string");
            }
            return ops::get_item(thread, self.values.as_value(), key);
        };
        let is_match = |name: &Obj<Str>| match (name.as_ascii(), key.as_ascii()) {
            (Some(name), Some(key)) => name.eq_ignore_ascii_case(key),
            _ => name.text() == key.text(),
        };
        let found = self.names().position(is_match).and_then(|column| self.values.get(column).cloned());
        found.ok_or_else(|| raise!(thread, IndexError, "No item with key '{key}'"))
    }

    fn __len__(&self) -> usize {
        self.values.len()
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        ops::iter(thread, self.values.as_value())
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok(ops::hash(thread, self.description.as_value())? ^ ops::hash(thread, self.values.as_value())?)
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, other, true)
    }

    fn __ne__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.compare(thread, other, false)
    }
}
