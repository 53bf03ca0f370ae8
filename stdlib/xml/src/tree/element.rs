//! `Element`, as a record and as a list of its children.

use pyvm_vm::prelude::*;
use pyvm_vm::types::Slice;

/// An element of a document: its tag, attributes, text and children, and the tail of text that follows it.
#[class(name = "xml.etree.ElementTree.Element", subclassable, weakrefs, groups = [search, copying])]
#[derive(Default)]
pub struct Element {
    pub tag: Field<Value>,
    pub text: Field<Value>,
    pub tail: Field<Value>,
    /// Both are made when they are first needed.
    pub attributes: Field<Option<Obj<Dict>>>,
    pub children: Field<Option<Obj<List>>>,
}

/// The tag and attributes in `(tag, attrib={}, **extra)`, which follow so many other arguments.
pub fn parse_arguments(
    thread: &mut Thread,
    function: &str,
    before: usize,
    positional: &[Value],
    args: Args,
) -> PyResult<(Value, Option<Obj<Dict>>)> {
    let extra = args.keywords().next().map(|_| args.keyword_dict(thread));
    let (tag, given) = match positional {
        [tag] => (tag, extra.as_ref().and_then(|extra| extra.remove_name(thread, name!(thread, "attrib")))),
        [_, other] if !other.is_instance::<Dict>() => {
            bail!(thread, TypeError, "{function}() argument {} must be dict, not {}", before + 2, other.class())
        }
        [tag, given] => (tag, Some(given.clone())),
        _ => bail!(
            thread,
            TypeError,
            "{function}() takes {} or {} positional arguments ({} given)",
            before + 1,
            before + 2,
            before + positional.len()
        ),
    };
    let attributes = match given.map(Value::into_obj::<Dict>) {
        Some(Ok(given)) => given.copy(thread),
        Some(Err(other)) => bail!(thread, TypeError, "attrib must be dict, not {}", other.class()),
        None => return Ok((tag.clone(), extra)),
    };
    extra.iter().try_for_each(|extra| attributes.merge(thread, extra.as_value()))?;
    Ok((tag.clone(), Some(attributes)))
}

fn assigned(thread: &Thread, value: Option<Value>) -> PyResult {
    value.ok_or_else(|| raise!(thread, AttributeError, "can't delete element attribute"))
}

pub fn check_element<'a>(thread: &Thread, value: &'a Value) -> PyResult<&'a Obj<Element>> {
    value.downcast().ok_or_else(|| raise!(thread, TypeError, "expected an Element, not \"{}\"", value.class()))
}

/// The items of an iterable, which must all be elements.
pub fn elements_of(thread: &mut Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    let items = ops::collect(thread, iterable)?;
    items.iter().try_for_each(|item| check_element(thread, item).map(drop)).map(|()| items)
}

impl Element {
    pub fn new(tag: Value, attributes: Option<Obj<Dict>>) -> Element {
        Element { tag: Field::new(tag), attributes: Field::new(attributes), ..Element::default() }
    }

    fn list(&self, thread: &Thread) -> Obj<List> {
        self.children.get().unwrap_or_else(|| {
            let list = List::new(thread, Vec::new());
            self.children.set(Some(list.clone()));
            list
        })
    }

    #[inline]
    pub fn push(&self, thread: &mut Thread, child: Value) {
        self.list(thread).push(thread, child);
    }

    #[inline]
    pub fn child(&self, thread: &Thread, index: usize) -> Option<Obj<Element>> {
        self.children.get()?.items(thread).get(index)?.downcast().cloned()
    }

    pub fn all_children(&self, thread: &Thread) -> Vec<Value> {
        self.children.get().map_or_else(Vec::new, |list| list.items(thread).to_vec())
    }

    /// The place of a child that exists. `None` if the key is a slice.
    fn place(&self, thread: &mut Thread, key: &Value, role: &str) -> PyResult<Option<usize>> {
        if key.is_instance::<Slice>() {
            return Ok(None);
        }
        if key.as_small_int().is_none() && !key.class().has_special(thread, Special::Index) {
            bail!(thread, TypeError, "element indices must be integers");
        }
        let (ClampedIndex(index), length) = (key.to(thread)?, self.__len__(thread));
        match usize::try_from(index).ok().or_else(|| length.checked_add_signed(index)).filter(|&index| index < length) {
            None => bail!(thread, IndexError, "child {role}index out of range"),
            place => Ok(place),
        }
    }
}

#[methods]
impl Element {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, Element::default())
    }

    fn __init__(&self, thread: &mut Thread, args: Args) -> PyResult<()> {
        let (tag, attributes) = parse_arguments(thread, "Element", 0, args.positional(), args)?;
        self.tag.set(tag);
        self.attributes.set(attributes);
        self.text.set(Value::default());
        self.tail.set(Value::default());
        Ok(())
    }

    fn __repr__(this: &Obj<Self>, thread: &mut Thread) -> PyResult<String> {
        match ops::show_once(thread, this.as_value(), |thread| ops::repr(thread, &this.tag.get()))? {
            Some(tag) => Ok(format!("<Element {tag} at {:#x}>", this.as_value().id())),
            None => bail!(thread, RuntimeError, "reentrant call inside {}.__repr__", this.as_value().class()),
        }
    }

    #[getter]
    fn tag(&self) -> Value {
        self.tag.get()
    }

    #[setter]
    fn set_tag(&self, thread: &mut Thread, #[optional] tag: Option<Value>) -> PyResult<()> {
        assigned(thread, tag).map(|tag| self.tag.set(tag))
    }

    #[getter]
    fn text(&self) -> Value {
        self.text.get()
    }

    #[setter]
    fn set_text(&self, thread: &mut Thread, #[optional] text: Option<Value>) -> PyResult<()> {
        assigned(thread, text).map(|text| self.text.set(text))
    }

    #[getter]
    fn tail(&self) -> Value {
        self.tail.get()
    }

    #[setter]
    fn set_tail(&self, thread: &mut Thread, #[optional] tail: Option<Value>) -> PyResult<()> {
        assigned(thread, tail).map(|tail| self.tail.set(tail))
    }

    #[getter]
    pub fn attrib(&self, thread: &mut Thread) -> Obj<Dict> {
        let attributes = self.attributes.get().unwrap_or_else(|| Dict::new(thread));
        self.attributes.set(Some(attributes.clone()));
        attributes
    }

    #[setter]
    pub fn set_attrib(&self, thread: &mut Thread, #[optional] attrib: Option<Value>) -> PyResult<()> {
        let attributes = assigned(thread, attrib)?
            .into_obj()
            .map_err(|other| raise!(thread, TypeError, "attrib must be dict, not {}", other.class()))?;
        self.attributes.set(Some(attributes));
        Ok(())
    }

    /// Return the value of an attribute, or the default.
    fn get(
        &self,
        thread: &mut Thread,
        #[named] key: &Value,
        #[default(None)] default: Option<Value>,
    ) -> PyResult<Option<Value>> {
        Ok(self.attributes.get().map(|attributes| attributes.get(thread, key)).transpose()?.flatten().or(default))
    }

    /// Set the value of an attribute.
    fn set(&self, thread: &mut Thread, key: Value, value: Value) -> PyResult<()> {
        self.attrib(thread).set(thread, key, value)
    }

    /// Return a list of the names of the attributes.
    fn keys(&self, thread: &mut Thread) -> Vec<Value> {
        self.attributes.get().map_or_else(Vec::new, |attributes| {
            attributes.table.get(thread).iter().map(|(key, _)| key.clone()).collect()
        })
    }

    /// Return a list of the attributes, as pairs.
    fn items(&self, thread: &mut Thread) -> Vec<Value> {
        self.attributes.get().map_or_else(Vec::new, |attributes| {
            attributes.table.get(thread).iter().map(|pair| thread.value(pair)).collect()
        })
    }

    /// Remove the attributes, the children, the text and the tail.
    fn clear(&self) {
        self.attributes.take();
        self.children.take();
        self.text.set(Value::default());
        self.tail.set(Value::default());
    }

    /// Return a new element.
    fn makeelement(&self, thread: &mut Thread, tag: Value, attrib: &Dict) -> Obj<Element> {
        thread.make(Element::new(tag, Some(attrib.copy(thread))))
    }

    /// Add a child at the end.
    fn append(&self, thread: &mut Thread, subelement: Obj<Element>) {
        self.push(thread, subelement.into());
    }

    /// Add children at the end.
    fn extend(&self, thread: &mut Thread, elements: &Value) -> PyResult<()> {
        elements_of(thread, elements).map(|elements| elements.into_iter().for_each(|child| self.push(thread, child)))
    }

    /// Add a child before the one at an index.
    fn insert(&self, thread: &mut Thread, index: isize, subelement: &Obj<Element>) -> PyResult {
        let (list, index) = (self.list(thread), thread.value(index));
        ops::call_method(thread, list.as_value(), name!(thread, "insert"), [&index, subelement.as_value()])
    }

    /// Remove the first child that equals the element.
    fn remove(&self, thread: &mut Thread, subelement: &Obj<Element>) -> PyResult<()> {
        let mut index = 0;
        while let Some(child) = self.child(thread, index) {
            if ops::equal(thread, child.as_value(), subelement.as_value())? {
                // Comparing may have removed it.
                return self.child(thread, index).map_or(Ok(()), |_| self.__delitem__(thread, &thread.value(index)));
            }
            index += 1;
        }
        bail!(thread, ValueError, "Element.remove(x): element not found")
    }

    fn __len__(&self, thread: &mut Thread) -> usize {
        self.children.get().map_or(0, |list| list.items(thread).len())
    }

    fn __bool__(&self, thread: &mut Thread) -> PyResult<bool> {
        let message = "Testing an element's truth value will always return True in future versions.  Use specific \
                       'len(elem)' or 'elem is not None' test instead.";
        thread.warn::<exc::DeprecationWarning>(1, message).map(|()| self.__len__(thread) > 0)
    }

    fn __iter__(this: Obj<Self>, thread: &mut Thread) -> Obj<Children> {
        thread.make(Children { parent: this, next: 0.into() })
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        match self.place(thread, key, "")? {
            Some(index) => Ok(thread.value(self.child(thread, index))),
            None => ops::get_item(thread, self.list(thread).as_value(), key),
        }
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let (key, value) = match self.place(thread, key, "assignment ")? {
            Some(index) => (thread.value(index), check_element(thread, value)?.to_value()),
            None if !ops::is_iterable(thread, value) => bail!(thread, TypeError, "assignment expects an iterable"),
            None => (key.clone(), elements_of(thread, value).map(|elements| thread.value(elements))?),
        };
        ops::set_item(thread, self.list(thread).as_value(), &key, &value)
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        let key = self.place(thread, key, "assignment ")?.map_or_else(|| key.clone(), |index| thread.value(index));
        ops::del_item(thread, self.list(thread).as_value(), &key)
    }
}

/// An iterator over an element's children.
#[class(name = "_elementtree._child_iterator")]
pub struct Children {
    parent: Obj<Element>,
    #[untraced]
    next: std::cell::Cell<usize>,
}

#[methods]
impl Children {
    #[next]
    fn next(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.parent.child(thread, self.next.get()).inspect(|_| self.next.update(|next| next + 1)).map(Value::from))
    }
}
