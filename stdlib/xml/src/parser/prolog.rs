//! What comes before and after the root element.

use super::declaration::Pieces;
use super::dtd::Entity;
use super::lexical::{self, after, expect, skip_spaces};
use super::{Event, Fault, Phase, Reply, Role, Run, Step, Stop, fault};

impl Run<'_> {
    pub(super) fn start<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let may_declare = after(text, "<?xml").or_else(|more| if self.is_final { Ok(None) } else { Err(more) })?;
        let is_declared = may_declare.is_some() && lexical::instruction(text)?.0[0] == "xml";
        self.state.phase = match self.parser.role {
            Role::Document => Phase::Prolog,
            Role::ExternalContent => Phase::Content,
            Role::ExternalSubset => Phase::Subset,
        };
        if !is_declared {
            return Ok(text);
        }
        let (lexical::Declaration { version, encoding, is_standalone }, rest) =
            lexical::xml_declaration(text, self.parser.is_root())?;
        self.parser.dtd.borrow_mut().is_standalone |= is_standalone == Some(true);
        self.report(Event::Declaration { version, encoding, is_standalone }, text, rest)
    }

    /// White space, a comment or a processing instruction, if one comes next.
    fn miscellany<'t>(&mut self, text: &'t str) -> Option<Step<&'t str>> {
        Some(match text.as_bytes() {
            [first, ..] if lexical::is_space(*first) => self.pass_on(text, skip_spaces(text)),
            [b'<', b'?', ..] => self.instruction(text),
            [b'<', b'!', b'-', ..] => self.comment(text),
            [b'<'] | [b'<', b'!'] => Err(Stop::More),
            _ => return None,
        })
    }

    /// The fault for a token that is out of place, or for text that is no token.
    fn stray<T>(&self, text: &str, problem: Fault) -> Step<T> {
        match lexical::piece(text) {
            Err(Stop::More) if self.is_final && !text.starts_with(['"', '\'', '<']) => fault(problem, text),
            outcome => outcome.and(fault(problem, text)),
        }
    }

    pub(super) fn outside_root<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        if let Some(outcome) = self.miscellany(text) {
            return outcome;
        }
        let is_tag = text.starts_with('<') && !text.starts_with("<!");
        match self.state.phase {
            Phase::Epilog if is_tag => lexical::name(&text[1..]).and(fault(Fault::JUNK_AFTER_DOC_ELEMENT, text)),
            Phase::Epilog => self.stray(text, Fault::JUNK_AFTER_DOC_ELEMENT),
            _ if is_tag => {
                self.read_rest_of_doctype(text)?;
                self.start_tag(text)
            }
            _ if self.state.doctype.is_none() && after(text, "<!DOCTYPE")?.is_some() => self.doctype(text),
            _ => self.stray(text, Fault::SYNTAX),
        }
    }

    fn doctype<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (mut pieces, rest) = Pieces::read(text)?;
        pieces.expect("<!DOCTYPE")?;
        let (name, identifiers) = (pieces.name()?, pieces.identifiers(false)?);
        let has_subset = pieces.accept("[") || pieces.expect(">").map(|()| false)?;
        let [public, system] = identifiers.each_ref().map(Option::as_deref);
        if system.is_some() {
            self.parser.dtd.borrow_mut().may_have_more = true;
            if !self.reads_parameter_entities() {
                self.note_dependence(text)?;
            }
        }
        // The event is placed at the end of the head.
        self.parser.at.update(|start| start + text.len() - rest.len() - 1);
        let reply = self.handler.handle(Event::StartDoctype { name, public, system, has_subset })?;
        if reply == Reply::Unhandled {
            self.pass_on_pieces(&pieces, usize::from(!has_subset))?;
        }
        self.state.doctype = Some(identifiers);
        self.state.phase = Phase::Subset;
        if has_subset { Ok(rest) } else { self.end_doctype(&text[text.len() - rest.len() - 1..], reply) }
    }

    /// Ends the document type at its `>`. The handler has given this reply to its start.
    fn end_doctype<'t>(&mut self, text: &'t str, start: Reply) -> Step<&'t str> {
        self.state.phase = Phase::Prolog;
        self.read_rest_of_doctype(text)?;
        match (self.handler.handle(Event::EndDoctype)?, start) {
            (Reply::Unhandled, Reply::Unhandled) => self.pass_on(text, &text[1..]),
            _ => Ok(&text[1..]),
        }
    }

    /// Reads the external subset that the document names or the program supplies, if that has not been done.
    fn read_rest_of_doctype(&mut self, at: &str) -> Step<()> {
        let identifiers = self.state.doctype.as_mut().map(std::mem::take).unwrap_or_default();
        let is_wanted = self.parser.settings.uses_foreign_dtd.take() || identifiers[1].is_some();
        if is_wanted && self.reads_parameter_entities() {
            let subset = Entity { identifiers, base: self.parser.settings.base.borrow().clone(), ..Entity::default() };
            if self.read_external_subset(&subset, at)? {
                self.parser.dtd.borrow_mut().may_have_more = true;
                self.note_dependence(at)?;
            }
        }
        Ok(())
    }

    pub(super) fn subset<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        if let Some(outcome) = self.miscellany(text) {
            return outcome;
        }
        let is_external = self.parser.role == Role::ExternalSubset;
        match text.as_bytes() {
            [b'%', ..] => self.parameter_reference(text),
            [b']', ..] if self.state.sections > 0 => {
                let rest = expect(expect(&text[1..], b']')?, b'>')?;
                self.state.sections -= 1;
                self.pass_on(text, rest)
            }
            [b']', ..] if !is_external && self.state.expansions.is_empty() => match skip_spaces(&text[1..]) {
                "" => Err(Stop::More),
                end if end.starts_with('>') => {
                    self.pass_on(text, end).and_then(|end| self.end_doctype(end, Reply::Unhandled))
                }
                other => self.stray(other, Fault::SYNTAX),
            },
            [b'<', b'!', b'[', ..] if is_external => self.conditional_section(text),
            [b'<', b'!', ..] => self.declaration(text),
            [b'<', ..] => fault(Fault::SYNTAX, text),
            _ => self.stray(text, Fault::SYNTAX),
        }
    }

    fn conditional_section<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (keyword, mut rest) = text[3..].split_once('[').ok_or(Stop::More)?;
        match self.substituted(keyword, text)?.trim_ascii() {
            "INCLUDE" => self.state.sections += 1,
            "IGNORE" => {
                let mut depth = 1;
                while depth > 0 {
                    let (ignored, after) = rest.split_once("]]>").ok_or(Stop::More)?;
                    (depth, rest) = (depth + ignored.matches("<![").count() - 1, after);
                }
            }
            _ => return fault(Fault::SYNTAX, text),
        }
        self.pass_on(text, rest)
    }

    fn parameter_reference<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (name, rest) = lexical::name(&text[1..])?;
        let rest = expect(rest, b';')?;
        let (entity, is_standalone) = {
            let mut dtd = self.parser.dtd.borrow_mut();
            dtd.may_have_more = true;
            (dtd.entities[1].get(name).cloned(), dtd.is_standalone)
        };
        let is_read = match entity {
            _ if !self.reads_parameter_entities() => self.pass_on(text, rest).map(|_| false)?,
            Some(entity) if entity.value.is_some() => return self.enter(entity, text).map(|()| rest),
            Some(entity) => self.read_external_subset(&entity, text)?,
            None if is_standalone => return fault(Fault::UNDEFINED_ENTITY, text),
            None => self.report(Event::SkippedEntity { name, is_parameter: true }, text, rest).map(|_| false)?,
        };
        self.parser.dtd.borrow_mut().is_incomplete |= !is_read && !is_standalone;
        self.note_dependence(text).map(|()| rest)
    }
}
