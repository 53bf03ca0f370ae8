//! Turns the parser's events into calls of a parser object's handlers.

use super::object::{Slot, XmlParser};
use crate::feeding::{self, keeping};
use crate::parser::{Attributes, ByteMap, Event, Handler, Particle, Reply, Step};
use pyvm_vm::prelude::*;

/// Deeper tuples than this could be neither shown nor compared.
const MAX_MODEL_DEPTH: usize = 10_000;

pub struct Dispatcher<'a> {
    pub thread: &'a mut Thread,
    pub owner: &'a Obj<XmlParser>,
    pub raised: Option<Raised>,
}

impl Handler for Dispatcher<'_> {
    fn handle(&mut self, event: Event) -> Step<Reply> {
        let outcome = self.dispatch(event);
        keeping(&mut self.raised, outcome)
    }

    fn byte_map(&mut self, encoding: &str) -> Step<ByteMap> {
        keeping(&mut self.raised, feeding::byte_map(self.thread, encoding))
    }

    fn splits_lines(&self) -> bool {
        !self.owner.manner.buffers_text.get() || self.handler(Slot::CharacterData).is_none()
    }

    fn expands_entities(&self) -> bool {
        !self.owner.manner.keeps_references.get()
    }
}

impl Dispatcher<'_> {
    fn handler(&self, slot: Slot) -> Option<Value> {
        Some(self.owner.as_value().slot(slot as usize)).filter(|handler| !handler.is_none())
    }

    fn slot_for(&self, event: &Event) -> Slot {
        match event {
            Event::Start(..) => Slot::StartElement,
            Event::End(_) => Slot::EndElement,
            Event::Text(_) => Slot::CharacterData,
            Event::Comment(_) => Slot::Comment,
            Event::Instruction { .. } => Slot::ProcessingInstruction,
            Event::StartCdata => Slot::StartCdataSection,
            Event::EndCdata => Slot::EndCdataSection,
            Event::StartNamespace { .. } => Slot::StartNamespaceDecl,
            Event::EndNamespace(_) => Slot::EndNamespaceDecl,
            Event::Declaration { .. } => Slot::XmlDecl,
            Event::StartDoctype { .. } => Slot::StartDoctypeDecl,
            Event::EndDoctype => Slot::EndDoctypeDecl,
            Event::Entity { notation: Some(_), .. } if self.handler(Slot::UnparsedEntityDecl).is_some() => {
                Slot::UnparsedEntityDecl
            }
            Event::Entity { .. } => Slot::EntityDecl,
            Event::Notation { .. } => Slot::NotationDecl,
            Event::Attribute { .. } => Slot::AttlistDecl,
            Event::Element(..) => Slot::ElementDecl,
            Event::SkippedEntity { .. } => Slot::SkippedEntity,
            Event::ExternalEntity { .. } => Slot::ExternalEntityRef,
            Event::NotStandalone => Slot::NotStandalone,
            Event::Other(_) if self.expands_entities() => Slot::DefaultExpand,
            Event::Other(_) => Slot::Default,
        }
    }

    /// The one string for a name.
    fn name<'t>(&mut self, name: impl Into<Option<&'t str>>) -> PyResult {
        match (name.into(), &self.owner.names) {
            (Some(name), Some(names)) => {
                let name = self.thread.value(name);
                names.setdefault(self.thread, &name, &name)
            }
            (name, _) => Ok(self.thread.value(name)),
        }
    }

    fn attributes(&mut self, attributes: Attributes) -> PyResult {
        let manner = &self.owner.manner;
        let pairs = attributes.iter().take(if manner.omits_defaults.get() { attributes.specified } else { usize::MAX });
        if manner.orders_attributes.get() {
            let mut items = Vec::with_capacity(2 * pairs.len());
            for (name, value) in pairs {
                items.extend([self.name(name)?, self.thread.value(value)]);
            }
            return Ok(self.thread.value(items));
        }
        let dict = Dict::new(self.thread);
        for (name, value) in pairs {
            let (name, value) = (self.name(name)?, self.thread.value(value));
            dict.set(self.thread, name, value)?;
        }
        Ok(dict.into())
    }

    fn model(&self, particles: &[Particle]) -> PyResult {
        let (thread, mut stack) = (&*self.thread, Vec::<(Value, usize)>::new());
        for &Particle { kind, quantity, name, parts } in particles {
            let first = stack.len() - parts;
            let depth = stack[first..].iter().map(|part| part.1 + 1).max().unwrap_or(0);
            if depth > MAX_MODEL_DEPTH {
                bail!(thread, RecursionError, "maximum recursion depth exceeded in a content model");
            }
            let parts = Tuple::collect(thread, stack.drain(first..).map(|part| part.0));
            stack.push((thread.value((kind, quantity, name, parts)), depth));
        }
        Ok(stack.pop().unwrap_or_default().0)
    }

    fn call<const N: usize>(&mut self, slot: Slot, args: [Value; N]) -> PyResult<Reply> {
        let Some(handler) = self.handler(slot) else { return Ok(Reply::Done) };
        let answer = ops::call_slice(self.thread, &handler, &args)?;
        let is_refused =
            matches!(slot, Slot::NotStandalone | Slot::ExternalEntityRef) && answer.to::<i64>(self.thread)? == 0;
        Ok(if is_refused { Reply::Refused } else { Reply::Done })
    }

    fn text(&mut self, text: &str) -> PyResult<Reply> {
        let (owner, manner) = (self.owner, &self.owner.manner);
        if owner.text.borrow().len() + text.len() > manner.buffer_size.get() {
            XmlParser::flush(owner, self.thread)?;
        }
        if !manner.buffers_text.get() || text.len() > manner.buffer_size.get() {
            return self.call(Slot::CharacterData, [self.thread.value(text)]);
        }
        owner.text.borrow_mut().push_str(text);
        Ok(Reply::Done)
    }

    fn dispatch(&mut self, event: Event) -> PyResult<Reply> {
        let slot = self.slot_for(&event);
        if self.handler(slot).is_none() {
            return Ok(Reply::Unhandled);
        }
        if !matches!(event, Event::Text(_)) {
            XmlParser::flush(self.owner, self.thread)?;
        }
        let base = || self.owner.parser.settings.base.borrow().clone();
        macro_rules! call {
            ($($argument:expr),*) => {{
                let args = [$({ let argument = $argument; self.thread.value(argument) }),*];
                self.call(slot, args)
            }};
        }
        match event {
            Event::Text(text) => self.text(text),
            Event::Start(name, attributes) => call!(self.name(name)?, self.attributes(attributes)?),
            Event::End(name) => call!(self.name(name)?),
            Event::Comment(text) | Event::Other(text) => call!(text),
            Event::Instruction { target, data } => call!(self.name(target)?, data),
            Event::StartCdata | Event::EndCdata | Event::EndDoctype | Event::NotStandalone => call!(),
            Event::StartNamespace { prefix, uri } => call!(self.name(prefix)?, self.name(uri)?),
            Event::EndNamespace(prefix) => call!(self.name(prefix)?),
            Event::Declaration { version, encoding, is_standalone } => {
                call!(version, encoding, is_standalone.map_or(-1, i32::from))
            }
            Event::StartDoctype { name, public, system, has_subset } => {
                call!(name, system, public, u8::from(has_subset))
            }
            Event::Entity { name, public, system, notation, .. } if matches!(slot, Slot::UnparsedEntityDecl) => {
                call!(name, base(), system, public, notation)
            }
            Event::Entity { name, is_parameter, value, public, system, notation } => {
                call!(name, u8::from(is_parameter), value, base(), system, public, notation)
            }
            Event::Notation { name, public, system } => call!(name, base(), system, public),
            Event::Attribute { element, name, kind, default, is_required } => {
                call!(element, name, kind, default, u8::from(is_required))
            }
            Event::Element(name, model) => call!(name, self.model(model)?),
            Event::SkippedEntity { name, is_parameter } => call!(name, u8::from(is_parameter)),
            Event::ExternalEntity { name, base, public, system } => call!(name, base, system, public),
        }
    }
}
