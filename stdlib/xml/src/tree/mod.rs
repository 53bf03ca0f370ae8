//! The `_elementtree` module.

mod builder;
mod copying;
mod element;
mod reader;
mod search;

use builder::TreeBuilder;
use element::Element;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;

pub static MODULE: NativeModule = NativeModule {
    name: "_elementtree",
    doc: "The fast implementation of the classes in xml.etree.ElementTree.",
    functions: &[Tree::functions],
    classes: &[Element::TYPE, TreeBuilder::TYPE, reader::XmlParser::TYPE, ParseError::TYPE],
    ..NativeModule::EMPTY
};

/// A document is not well formed. `code` is the number of the fault, and `position` its line and column.
#[class(name = "xml.etree.ElementTree.ParseError", base = exc::SyntaxError, payload = BaseException, subclassable)]
struct ParseError;

#[derive(Default)]
struct State {
    /// What makes a comment and a processing instruction, unless a builder is told otherwise.
    factories: [Field<Option<Value>>; 2],
}

struct Tree;

#[functions("_elementtree")]
impl Tree {
    /// SubElement(parent, tag, attrib={}, **extra)
    ///
    /// Make an element, append it to the parent and return it.
    #[name("SubElement")]
    fn sub_element(thread: &mut Thread, args: Args) -> PyResult<Obj<Element>> {
        let Some((parent, rest)) = args.positional().split_first() else {
            bail!(thread, TypeError, "SubElement() takes at least 2 positional arguments (0 given)");
        };
        let Some(parent) = parent.downcast::<Element>() else {
            bail!(
                thread,
                TypeError,
                "SubElement() argument 1 must be xml.etree.ElementTree.Element, not {}",
                parent.class()
            );
        };
        let (tag, attributes) = element::parse_arguments(thread, "SubElement", 1, rest, args)?;
        let child = thread.make(Element::new(tag, attributes));
        parent.push(thread, child.to_value());
        Ok(child)
    }

    /// Set what makes comments and processing instructions, and return what did.
    fn _set_factories(thread: &mut Thread, comment_factory: Option<Value>, pi_factory: Option<Value>) -> PyResult {
        for (factory, what) in [(&comment_factory, "Comment"), (&pi_factory, "PI")] {
            if let Some(factory) = factory.as_ref().filter(|factory| !ops::is_callable(thread, factory)) {
                bail!(thread, TypeError, "{what} factory must be callable, not {}", factory.class());
            }
        }
        let [comment, instruction] = &thread.state::<State>().factories;
        Ok(thread.value((comment.replace(comment_factory), instruction.replace(pi_factory))))
    }
}
