//! `TreeBuilder`.

use super::element::check_element;
use super::{Element, State};
use pyvm_vm::prelude::*;
use std::cell::{Cell, RefCell};

/// The events that a pull parser can ask for.
pub const EVENTS: [&str; 6] = ["start", "end", "comment", "pi", "start-ns", "end-ns"];

#[derive(Clone, Copy)]
pub enum Happening {
    Start,
    End,
    Comment,
    Instruction,
    StartNamespace,
    EndNamespace,
}

/// Builds a tree of elements from calls of start, data and end.
#[class(name = "xml.etree.ElementTree.TreeBuilder", subclassable)]
#[derive(Default)]
pub struct TreeBuilder {
    root: Field<Option<Value>>,
    open: Guarded<Vec<Value>>,
    /// The element that text goes to.
    last: Field<Option<Value>>,
    /// Whether that has ended, so that the text is its tail.
    #[untraced]
    is_tail: Cell<bool>,
    /// What `data` has been given, and then what the parser has.
    pieces: Guarded<Vec<Value>>,
    #[untraced]
    pub text: RefCell<String>,
    element_factory: Field<Option<Value>>,
    /// Of comments and of processing instructions.
    factories: Guarded<Vec<Value>>,
    #[untraced]
    inserts: Cell<[bool; 2]>,
    /// The `append` of a pull parser's queue, and by [`Happening`] the name of each event that it wants.
    pub listener: Field<Option<Value>>,
    pub wanted: Guarded<Vec<Value>>,
}

impl TreeBuilder {
    #[inline]
    pub fn wants(&self, thread: &Thread, happening: Happening) -> Option<Value> {
        self.wanted.get(thread).get(happening as usize).filter(|name| !name.is_none()).cloned()
    }

    #[inline]
    pub fn announce(&self, thread: &mut Thread, happening: Happening, subject: &Value) -> PyResult<()> {
        let Some((name, listener)) = self.wants(thread, happening).and_then(|name| Some((name, self.listener.get()?)))
        else {
            return Ok(());
        };
        ops::call(thread, &listener, [&thread.value((name, subject))]).map(drop)
    }

    fn take_text(&self, thread: &Thread) -> Option<Value> {
        let mut text = self.text.borrow_mut();
        let taken = (!text.is_empty()).then(|| thread.value(text.as_str()));
        text.clear();
        taken
    }

    /// Adds the text that has come to the latest element.
    #[inline]
    fn flush(&self, thread: &mut Thread) -> PyResult<()> {
        let text = self.take_text(thread);
        if text.is_none() && self.pieces.get(thread).is_empty() {
            return Ok(());
        }
        let mut pieces = std::mem::take(self.pieces.edit(thread));
        let Some(last) = self.last.get() else { return Ok(()) };
        let field = last.exact::<Element>().map(|last| if self.is_tail.get() { &last.tail } else { &last.text });
        let name = if self.is_tail.get() { name!(thread, "tail") } else { name!(thread, "text") };
        let earlier = field.map_or_else(|| ops::get_attr(thread, &last, name), |field| Ok(field.get()))?;
        let mut text = match text {
            Some(text) if pieces.is_empty() => text,
            None if pieces.len() == 1 => pieces.swap_remove(0),
            _ => {
                pieces.extend(text);
                ops::call_method(thread, Str::empty().as_value(), name!(thread, "join"), [&thread.value(pieces)])?
            }
        };
        if !earlier.is_none() {
            text = ops::binary(thread, BinaryOp::Add, &earlier, &text)?;
        }
        match field {
            Some(field) => field.set(text),
            None => ops::set_attr(thread, &last, name, text)?,
        }
        Ok(())
    }

    /// Adds a node to the innermost open element, if there is one.
    #[inline]
    fn attach(&self, thread: &mut Thread, node: &Value) -> PyResult<bool> {
        let Some(parent) = self.open.get(thread).last().cloned() else { return Ok(false) };
        match parent.exact::<Element>() {
            Some(parent) => check_element(thread, node).map(|_| parent.push(thread, node.clone()))?,
            None => drop(ops::call_method(thread, &parent, name!(thread, "append"), [node])?),
        }
        Ok(true)
    }

    pub fn open_element(&self, thread: &mut Thread, tag: Value, attributes: Option<Obj<Dict>>) -> PyResult {
        self.flush(thread)?;
        let element = match self.element_factory.get() {
            Some(factory) => {
                ops::call(thread, &factory, [&tag, attributes.unwrap_or_else(|| Dict::new(thread)).as_value()])?
            }
            None => thread.make(Element::new(tag, attributes)).into(),
        };
        if !self.attach(thread, &element)? {
            if self.root.is_some() {
                return Err(thread.raise(super::ParseError::class(), format_args!("multiple elements on top level")));
            }
            self.root.set(Some(element.clone()));
        }
        self.open.edit(thread).push(element.clone());
        self.last.set(Some(element.clone()));
        self.is_tail.set(false);
        self.announce(thread, Happening::Start, &element).map(|()| element)
    }

    /// Makes a comment or a processing instruction. With no factory, it is `bare`.
    fn add_other(&self, thread: &mut Thread, happening: Happening, parts: &[Value], bare: Value) -> PyResult {
        let which = happening as usize - Happening::Comment as usize;
        let factory = self.factories.get(thread).get(which).filter(|factory| !factory.is_none()).cloned();
        let is_inserted = factory.is_some() && self.inserts.get()[which];
        if is_inserted {
            self.flush(thread)?;
        }
        let node = factory.map_or(Ok(bare), |factory| ops::call_slice(thread, &factory, parts))?;
        if is_inserted && self.attach(thread, &node)? {
            self.last.set(Some(node.clone()));
            self.is_tail.set(true);
        }
        self.announce(thread, happening, &node).map(|()| node)
    }
}

#[methods]
impl TreeBuilder {
    pub fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, TreeBuilder::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        element_factory: Option<Value>,
        #[keyword]
        #[default(None)]
        comment_factory: Option<Value>,
        #[default(None)] pi_factory: Option<Value>,
        #[default(false)] insert_comments: bool,
        #[default(false)] insert_pis: bool,
    ) {
        let given = [comment_factory, pi_factory].into_iter().zip(&thread.state::<State>().factories);
        *self.factories.edit(thread) =
            given.map(|(given, usual)| given.or_else(|| usual.get()).unwrap_or_default()).collect();
        self.element_factory.set(element_factory);
        self.inserts.set([insert_comments, insert_pis]);
    }

    /// Open an element, and return it.
    fn start(&self, thread: &mut Thread, tag: Value, attrs: Obj<Dict>) -> PyResult {
        self.open_element(thread, tag, Some(attrs))
    }

    /// Add text.
    pub fn data(&self, thread: &mut Thread, data: Value) {
        let earlier = self.take_text(thread);
        self.pieces.edit(thread).extend(earlier.into_iter().chain([data]));
    }

    /// Close the innermost element, and return it.
    pub fn end(&self, thread: &mut Thread, _tag: &Value) -> PyResult {
        self.flush(thread)?;
        let Some(element) = self.open.edit(thread).pop() else { bail!(thread, IndexError, "pop from empty stack") };
        self.last.set(Some(element.clone()));
        self.is_tail.set(true);
        self.announce(thread, Happening::End, &element).map(|()| element)
    }

    /// Make a comment, and return it.
    pub fn comment(&self, thread: &mut Thread, comment: Value) -> PyResult {
        self.add_other(thread, Happening::Comment, std::slice::from_ref(&comment), comment.clone())
    }

    /// Make a processing instruction, and return it.
    pub fn pi(&self, thread: &mut Thread, target: Value, #[default(None)] text: Option<Value>) -> PyResult {
        let parts = [target, text.unwrap_or_default()];
        self.add_other(thread, Happening::Instruction, &parts, Tuple::from_slice(thread, &parts).into())
    }

    /// Return the root element.
    pub fn close(&self) -> Option<Value> {
        self.root.get()
    }
}
