//! What a document type has declared.

use super::{Event, Fault, Reply, Run, Step, fault};
use hashbrown::{HashMap, HashSet};
use std::cell::Cell;
use std::rc::Rc;

#[derive(Default)]
pub struct Entity {
    /// `None` if it is external.
    pub value: Option<String>,
    pub base: Option<String>,
    /// Public and system.
    pub identifiers: [Option<String>; 2],
    pub is_unparsed: bool,
    /// Whether its text is being read.
    pub is_open: Cell<bool>,
}

impl Entity {
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }
}

pub struct AttributeRule {
    pub name: String,
    /// Whether its type is any but `CDATA`, so that runs of spaces in it mean one.
    pub is_tokens: bool,
    pub default: Option<String>,
}

#[derive(Default)]
pub struct AttributeList {
    pub names: HashSet<String>,
    /// Only those that have an effect.
    pub rules: Vec<AttributeRule>,
}

#[derive(Default)]
pub struct Dtd {
    /// General entities, and then parameter entities.
    pub entities: [HashMap<String, Rc<Entity>>; 2],
    pub attributes: HashMap<String, AttributeList>,
    pub is_standalone: bool,
    /// Whether there may be declarations that the document itself does not hold.
    pub may_have_more: bool,
    /// Whether some have been missed, so that later ones must be ignored.
    pub is_incomplete: bool,
    pub has_read_external: bool,
}

impl Dtd {
    /// `None` if it may be declared somewhere that has not been read.
    pub fn general_entity(&self, name: &str, at: &str) -> Step<Option<Rc<Entity>>> {
        match self.entities[0].get(name) {
            Some(entity) if entity.is_unparsed => fault(Fault::BINARY_ENTITY_REF, at),
            None if self.is_standalone || !self.may_have_more => fault(Fault::UNDEFINED_ENTITY, at),
            entity => Ok(entity.cloned()),
        }
    }
}

pub fn collapse_spaces(text: &str) -> String {
    text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Run<'_> {
    /// Asks the handler to parse an external entity, which has a name if it is in the content.
    pub(super) fn read_external(&mut self, entity: &Entity, name: Option<&str>, at: &str) -> Step<Reply> {
        self.open(entity, at)?;
        let ([public, system], base) = (entity.identifiers.each_ref().map(Option::as_deref), entity.base.as_deref());
        let reply = self.handler.handle(Event::ExternalEntity { name, base, public, system });
        entity.is_open.set(false);
        if reply? == Reply::Refused { fault(Fault::EXTERNAL_ENTITY_HANDLING, at) } else { reply }
    }

    /// Reads an external part of the document type, and says whether the handler has done so.
    pub(super) fn read_external_subset(&mut self, entity: &Entity, at: &str) -> Step<bool> {
        self.parser.dtd.borrow_mut().has_read_external = false;
        self.read_external(entity, None, at)?;
        Ok(self.parser.dtd.borrow().has_read_external)
    }

    pub(super) fn reads_parameter_entities(&self) -> bool {
        self.parser.settings.parameter_entities.get() > u8::from(self.parser.dtd.borrow().is_standalone)
    }

    /// Lets the handler refuse a document that depends on declarations outside it.
    pub(super) fn note_dependence(&mut self, at: &str) -> Step<()> {
        let is_standalone = self.parser.dtd.borrow().is_standalone;
        if !is_standalone && self.handler.handle(Event::NotStandalone)? == Reply::Refused {
            return fault(Fault::NOT_STANDALONE, at);
        }
        Ok(())
    }
}
