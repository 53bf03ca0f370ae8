//! Copying and pickling elements.

use super::Element;
use super::element::{check_element, elements_of};
use pyvm_vm::prelude::*;

fn deep_copy(thread: &mut Thread, value: Value, memo: &Obj<Dict>) -> PyResult {
    if value.is_none() || value.class().is::<Str>() {
        return Ok(value);
    }
    if let Some(element) = value.exact::<Element>() {
        let known = memo.get(thread, &thread.value(value.id()))?;
        return known.map_or_else(|| Element::__deepcopy__(element, thread, memo).map(Value::from), Ok);
    }
    thread.import_from("copy", "deepcopy").and_then(|copy| ops::call(thread, &copy, [&value, memo.as_value()]))
}

#[methods(copying)]
impl Element {
    fn __copy__(&self, thread: &mut Thread) -> Obj<Element> {
        thread.make(Element {
            text: Field::new(self.text.get()),
            tail: Field::new(self.tail.get()),
            children: Field::new(Some(List::new(thread, self.all_children(thread)))),
            ..Element::new(self.tag.get(), self.attributes.get())
        })
    }

    fn __deepcopy__(this: &Obj<Self>, thread: &mut Thread, memo: &Obj<Dict>) -> PyResult<Obj<Element>> {
        thread.check_stack()?;
        let copy = thread.make(Element::default());
        for (from, to) in [(&this.tag, &copy.tag), (&this.text, &copy.text), (&this.tail, &copy.tail)] {
            to.set(deep_copy(thread, from.get(), memo)?);
        }
        if let Some(attributes) = this.attributes.get() {
            let is_plain = attributes.as_value().reference_count() == Some(2)
                && attributes
                    .table
                    .get(thread)
                    .iter()
                    .all(|(key, value)| key.class().is::<Str>() && value.class().is::<Str>());
            let attributes =
                if is_plain { attributes.copy(thread).into() } else { deep_copy(thread, attributes.into(), memo)? };
            copy.set_attrib(thread, Some(attributes))?;
        }
        let mut index = 0;
        while let Some(child) = this.child(thread, index) {
            let child = deep_copy(thread, child.into(), memo)?;
            check_element(thread, &child)?;
            copy.push(thread, child);
            index += 1;
        }
        memo.set(thread, thread.value(this.as_value().id()), copy.to_value()).map(|()| copy)
    }

    fn __getstate__(&self, thread: &mut Thread) -> Obj<Dict> {
        let (state, children, attributes) = (Dict::new(thread), self.all_children(thread), self.attrib(thread));
        state.define(thread, "tag", self.tag.get());
        state.define(thread, "_children", children);
        state.define(thread, "attrib", attributes);
        state.define(thread, "text", self.text.get());
        state.define(thread, "tail", self.tail.get());
        state
    }

    fn __setstate__(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        let Some(state) = state.exact::<Dict>() else {
            let shown = ops::repr(thread, state)?;
            bail!(thread, TypeError, "Don't know how to unpickle \"{shown}\" as an Element");
        };
        let names = ["tag", "text", "tail", "_children", "attrib"].map(|name| thread.intern(name));
        let [tag, text, tail, children, attributes] = names.map(|name| state.get_name(thread, &name).cloned());
        let Some(tag) = tag else { bail!(thread, TypeError, "tag may not be NULL") };
        self.tag.set(tag);
        self.text.set(text.unwrap_or_default());
        self.tail.set(tail.unwrap_or_default());
        if let Some(children) = children {
            if !children.is_instance::<List>() {
                bail!(thread, TypeError, "'_children' is not a list");
            }
            let children = elements_of(thread, &children)?;
            self.children.set(Some(List::new(thread, children)));
        }
        attributes.map_or(Ok(()), |attributes| self.set_attrib(thread, Some(attributes)))
    }
}
