//! `XMLParser`, which passes a document to a target. A plain `TreeBuilder` is called directly.

use super::builder::{EVENTS, Happening};
use super::{ParseError, TreeBuilder};
use crate::expat::OptionalText;
use crate::feeding::{self, CHUNK, keeping};
use crate::parser::{Attributes, ByteMap, Event, Fault, Handler, Parser, Reply, Step};
use hashbrown::HashMap;
use pyvm_vm::prelude::*;

use std::cell::RefCell;
use std::rc::Rc;

/// The methods that a target may have.
const METHODS: [&str; 9] = ["start", "end", "comment", "pi", "start_ns", "end_ns", "data", "doctype", "close"];
const DATA: usize = 6;
const DOCTYPE: usize = 7;
const CLOSE: usize = 8;

/// Parses a document that it is fed in pieces, for a target that is by default a TreeBuilder.
#[class(name = "xml.etree.ElementTree.XMLParser", subclassable)]
#[derive(Default)]
pub struct XmlParser {
    /// `None` before `__init__`.
    #[untraced]
    parser: RefCell<Option<Rc<Parser>>>,
    target: Field<Value>,
    /// As in [`METHODS`], which starts in the order of [`Happening`]. `None` where the target lacks one.
    methods: Guarded<Vec<Value>>,
    /// The text of the entities that the document may leave undeclared.
    entities: Field<Value>,
    /// The string for each name that the parser has reported.
    #[untraced]
    names: RefCell<HashMap<String, Obj<Str>>>,
}

fn raise_at(thread: &mut Thread, parser: &Parser, fault: Fault, message: &str) -> Raised {
    feeding::raise_at(thread, ParseError::class(), parser, fault, message, |thread, line, column| {
        vec![("position", thread.value((line, column)))]
    })
}

struct Reader<'a> {
    thread: &'a mut Thread,
    owner: &'a Obj<XmlParser>,
    parser: &'a Parser,
    builder: Option<&'a TreeBuilder>,
    raised: Option<Raised>,
}

impl Handler for Reader<'_> {
    fn handle(&mut self, event: Event) -> Step<Reply> {
        let reply = if matches!(event, Event::ExternalEntity { .. } | Event::SkippedEntity { .. }) {
            Reply::Unhandled
        } else {
            Reply::Done
        };
        let outcome = self.dispatch(event);
        keeping(&mut self.raised, outcome).map(|()| reply)
    }

    fn byte_map(&mut self, encoding: &str) -> Step<ByteMap> {
        keeping(&mut self.raised, feeding::byte_map(self.thread, encoding))
    }

    fn splits_lines(&self) -> bool {
        self.builder.is_none()
    }
}

impl Reader<'_> {
    /// A name, with its namespace in braces.
    #[inline]
    fn name(&self, name: &str) -> Value {
        let mut names = self.owner.names.borrow_mut();
        let make = || if name.contains('}') { self.thread.str(&format!("{{{name}")) } else { self.thread.intern(name) };
        names.entry_ref(name).or_insert_with(make).to_value()
    }

    fn attributes(&mut self, attributes: Attributes) -> PyResult<Obj<Dict>> {
        let dict = Dict::with_capacity(self.thread, attributes.iter().len());
        for (name, value) in attributes.iter() {
            let (name, value) = (self.name(name), self.thread.value(value));
            dict.set(self.thread, name, value)?;
        }
        Ok(dict)
    }

    /// Calls a method of the target, if it has that one.
    fn call(&mut self, method: usize, args: &[Value]) -> PyResult<Option<Value>> {
        let method = self.owner.methods.get(self.thread).get(method).filter(|method| !method.is_none()).cloned();
        method.map(|method| ops::call_slice(self.thread, &method, args)).transpose()
    }

    fn dispatch(&mut self, event: Event) -> PyResult<()> {
        let thread = &*self.thread;
        let text = |text: Option<&str>| thread.value(text.unwrap_or_default());
        match (event, self.builder) {
            (Event::Text(text), Some(builder)) => builder.text.borrow_mut().push_str(text),
            (Event::Start(name, attributes), Some(builder)) => {
                let attributes = (attributes.iter().len() > 0).then(|| self.attributes(attributes)).transpose()?;
                let tag = self.name(name);
                builder.open_element(self.thread, tag, attributes)?;
            }
            (Event::End(_), Some(builder)) => _ = builder.end(self.thread, Value::none())?,
            (Event::StartNamespace { prefix, uri }, Some(builder)) => {
                let binding = thread.value((text(prefix), text(uri)));
                builder.announce(self.thread, Happening::StartNamespace, &binding)?;
            }
            (Event::EndNamespace(_), Some(builder)) => {
                builder.announce(self.thread, Happening::EndNamespace, Value::none())?
            }
            (Event::Text(text), _) => _ = self.call(DATA, &[thread.value(text)])?,
            (Event::Start(name, attributes), _) => {
                let args = [self.name(name), self.attributes(attributes)?.into()];
                self.call(Happening::Start as usize, &args)?;
            }
            (Event::End(name), _) => _ = self.call(Happening::End as usize, &[self.name(name)])?,
            (Event::Comment(text), _) => _ = self.call(Happening::Comment as usize, &[thread.value(text)])?,
            (Event::Instruction { target, data }, _) => {
                _ = self.call(Happening::Instruction as usize, &[thread.value(target), thread.value(data)])?
            }
            (Event::StartNamespace { prefix, uri }, _) => {
                _ = self.call(Happening::StartNamespace as usize, &[text(prefix), text(uri)])?
            }
            (Event::EndNamespace(prefix), _) => _ = self.call(Happening::EndNamespace as usize, &[text(prefix)])?,
            (Event::StartDoctype { name, public, system, .. }, _) => {
                self.doctype([Some(name), public, system].map(|part| thread.value(part)))?
            }
            (Event::Other(source), _)
                if let Some(name) = source.strip_prefix('&').and_then(|rest| rest.strip_suffix(';')) =>
            {
                self.undeclared(name)?
            }
            _ => {}
        }
        Ok(())
    }

    fn doctype(&mut self, args: [Value; 3]) -> PyResult<()> {
        if self.call(DOCTYPE, &args)?.is_none()
            && ops::lookup_attr(self.thread, self.owner.as_value(), name!(self.thread, "doctype"))?.is_some()
        {
            let message =
                "The doctype() method of XMLParser is ignored.  Define doctype() method on the TreeBuilder target.";
            self.thread.warn::<exc::RuntimeWarning>(1, message)?;
        }
        Ok(())
    }

    fn undeclared(&mut self, name: &str) -> PyResult<()> {
        let key = self.thread.value(name);
        match ops::lookup_item(self.thread, &self.owner.entities.get(), &key)? {
            Some(text) => self.call(DATA, &[text]).map(drop),
            None => {
                Err(raise_at(self.thread, self.parser, Fault::UNDEFINED_ENTITY, &format!("undefined entity &{name};")))
            }
        }
    }
}

impl XmlParser {
    fn parser(&self, thread: &Thread) -> PyResult<Rc<Parser>> {
        self.parser.borrow().clone().ok_or_else(|| raise!(thread, ValueError, "XMLParser.__init__() wasn't called"))
    }

    fn parse(this: &Obj<Self>, thread: &mut Thread, data: Option<&Value>, is_final: bool) -> PyResult<()> {
        let (parser, target, nothing) = (this.parser(thread)?, this.target.get(), thread.value(&b""[..]));
        feeding::with_bytes(thread, &parser, data.unwrap_or(&nothing), |thread, bytes| {
            let builder = target.exact::<TreeBuilder>().map(|builder| &**builder);
            let mut reader = Reader { thread, owner: this, parser: &parser, builder, raised: None };
            match (parser.feed(bytes, is_final, &mut reader), reader.raised, parser.fault.get()) {
                (_, Some(raised), _) => Err(raised),
                (Err(_), _, Some(fault)) => Err(raise_at(thread, &parser, fault, fault.message())),
                _ => Ok(()),
            }
        })
    }
}

#[methods]
impl XmlParser {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, XmlParser::default())
    }

    fn __init__(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[default(None)]
        target: Option<Value>,
        #[optional] encoding: Option<OptionalText>,
    ) -> PyResult<()> {
        let target = target.map_or_else(|| ops::call(thread, &TreeBuilder::class().to_value(), []), Ok)?;
        let find = |name: &&str| ops::lookup_attr(thread, &target, &thread.intern(name)).map(Option::unwrap_or_default);
        *self.methods.edit(thread) = METHODS.iter().map(find).collect::<PyResult<_>>()?;
        *self.parser.borrow_mut() = Some(Parser::new(encoding.and_then(|text| text.0), Some("}".into())).into());
        self.entities.set(Dict::new(thread).into());
        self.target.set(target);
        Ok(())
    }

    /// Parse a piece of the document.
    fn feed(this: &Obj<Self>, thread: &mut Thread, data: &Value) -> PyResult<()> {
        XmlParser::parse(this, thread, Some(data), false)
    }

    /// Parse all that has been fed, even if a long token has been left to wait for more.
    fn flush(this: &Obj<Self>, thread: &mut Thread) -> PyResult<()> {
        let parser = this.parser(thread)?;
        let was_eager = parser.settings.is_eager.replace(true);
        let outcome = XmlParser::parse(this, thread, None, false);
        parser.settings.is_eager.set(was_eager);
        outcome
    }

    /// End the document, and return what the target's close does.
    fn close(this: &Obj<Self>, thread: &mut Thread) -> PyResult<Option<Value>> {
        XmlParser::parse(this, thread, None, true)?;
        let close = this.methods.get(thread).get(CLOSE).filter(|close| !close.is_none()).cloned();
        close.map(|close| ops::call(thread, &close, [])).transpose()
    }

    /// Parse the whole of a file, and return the root if the target is a TreeBuilder.
    fn _parse_whole(this: &Obj<Self>, thread: &mut Thread, file: &Value) -> PyResult<Option<Value>> {
        this.parser(thread)?;
        loop {
            let data = ops::call_method(thread, file, name!(thread, "read"), [&thread.value(CHUNK)])?;
            if !(data.is_instance::<Str>() || data.is_instance::<Bytes>()) || ops::len(thread, &data)? == 0 {
                return XmlParser::close(this, thread);
            }
            XmlParser::feed(this, thread, &data)?;
        }
    }

    /// Append (event, element) to a queue for each of the named events, by default just "end".
    fn _setevents(
        &self,
        thread: &mut Thread,
        events_queue: &Value,
        #[default(None)] events_to_report: Option<&Value>,
    ) -> PyResult<()> {
        self.parser(thread)?;
        let Some(builder) = self.target.get().exact::<TreeBuilder>().cloned() else {
            bail!(thread, TypeError, "event handling is only supported for ElementTree.TreeBuilder targets");
        };
        let (listener, mut wanted) =
            (ops::get_attr(thread, events_queue, name!(thread, "append"))?, vec![Value::default(); EVENTS.len()]);
        let default = thread.value(("end",));
        for event in ops::collect(thread, events_to_report.unwrap_or(&default))? {
            let Some(name) = event.downcast::<Str>().map(|name| name.to_string()) else {
                bail!(thread, ValueError, "invalid events sequence")
            };
            let Some(index) = EVENTS.iter().position(|&known| known == name) else {
                bail!(thread, ValueError, "unknown event '{name}'")
            };
            wanted[index] = event;
        }
        builder.listener.set(Some(listener));
        *builder.wanted.edit(thread) = wanted;
        Ok(())
    }

    #[getter]
    fn target(&self) -> Value {
        self.target.get()
    }

    #[getter]
    fn entity(&self) -> Value {
        self.entities.get()
    }

    #[getter]
    fn version(&self) -> String {
        let (major, minor, patch) = crate::expat::VERSION;
        format!("Expat {major}.{minor}.{patch}")
    }
}
