//! The declarations of elements, attributes, entities and notations.

use super::dtd::{AttributeRule, Entity, collapse_spaces};
use super::lexical::{self, Reference};
use super::{Event, Fault, Particle, Reply, Role, Run, Step, Stop, fault};
use quick_xml::parser::{ElementParser, Parser};
use std::rc::Rc;

/// The kinds of [`Particle`].
const EMPTY: u8 = 1;
const ANY: u8 = 2;
const MIXED: u8 = 3;
const NAME: u8 = 4;
const CHOICE: u8 = 5;
const SEQUENCE: u8 = 6;

/// How deep parameter entities may nest inside one declaration.
const MAX_NESTING: usize = 64;

/// The tokens of one declaration, each with the text from it on.
pub struct Pieces<'t> {
    all: Vec<(&'t str, &'t str)>,
    next: usize,
}

fn is_blank(piece: &str) -> bool {
    piece.bytes().next().is_some_and(lexical::is_space)
}

/// A part of a content model without its sign of repetition, and the number for that sign.
fn quantified(piece: &str) -> (&str, u8) {
    (1..)
        .zip(['?', '*', '+'])
        .find_map(|(number, sign)| Some((piece.strip_suffix(sign)?, number)))
        .unwrap_or((piece, 0))
}

impl<'t> Pieces<'t> {
    /// Reads up to `>` or `[`.
    pub fn read(mut text: &'t str) -> Step<(Pieces<'t>, &'t str)> {
        let mut all: Vec<(&str, &str)> = Vec::new();
        while !matches!(all.last(), Some((">" | "[", _))) {
            let (piece, rest) = lexical::piece(text)?;
            all.push((piece, std::mem::replace(&mut text, rest)));
        }
        Ok((Pieces { all, next: 0 }, text))
    }

    fn peek(&mut self) -> (&'t str, &'t str) {
        self.next += self.all[self.next..].iter().take_while(|piece| is_blank(piece.0)).count();
        self.all.get(self.next).copied().unwrap_or_default()
    }

    fn unexpected<T>(&mut self) -> Step<T> {
        let (piece, at) = self.peek();
        fault(if piece.len() > 1 && piece.starts_with('%') { Fault::PARAM_ENTITY_REF } else { Fault::SYNTAX }, at)
    }

    fn take(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Step<&'t str> {
        let piece = self.peek().0;
        if piece.is_empty() || !is_wanted(piece) {
            return self.unexpected();
        }
        self.next += 1;
        Ok(piece)
    }

    pub fn expect(&mut self, wanted: &str) -> Step<()> {
        self.take(|piece| piece == wanted).map(drop)
    }

    pub fn accept(&mut self, wanted: &str) -> bool {
        self.expect(wanted).is_ok()
    }

    pub fn name(&mut self) -> Step<&'t str> {
        self.take(lexical::is_name)
    }

    /// The text from the start of a literal's contents on, and their length.
    fn literal(&mut self) -> Step<(&'t str, usize)> {
        let at = self.peek().1;
        self.take(|piece| piece.starts_with(['"', '\''])).map(|piece| (&at[1..], piece.len() - 2))
    }

    /// The public and system identifiers, if there are any.
    pub fn identifiers(&mut self, may_lack_system: bool) -> Step<[Option<String>; 2]> {
        let mut public = None;
        if self.accept("PUBLIC") {
            let (text, length) = self.literal()?;
            if let Some(bad) =
                text[..length].find(|it: char| !it.is_ascii_alphanumeric() && !" \r\n-'()+,./:=?;!*#@$_%".contains(it))
            {
                return fault(Fault::PUBLICID, &text[bad..]);
            }
            public = Some(collapse_spaces(&text[..length].replace(['\r', '\n'], " ")));
        } else if !self.accept("SYSTEM") {
            return Ok([None, None]);
        }
        match self.literal() {
            Err(_) if may_lack_system && public.is_some() => Ok([public, None]),
            system => system.map(|(text, length)| [public, Some(text[..length].into())]),
        }
    }

    /// The alternatives after an opening parenthesis, written with no spaces.
    fn enumeration(&mut self) -> Step<String> {
        let mut names = Vec::new();
        while names.is_empty() || self.accept("|") {
            names.push(self.take(|piece| lexical::word(piece).1.is_empty())?);
        }
        self.expect(")").map(|()| format!("({})", names.join("|")))
    }

    fn content_model(&mut self) -> Step<Vec<Particle<'t>>> {
        let group = |kind, quantity, parts| Particle { kind, quantity, name: None, parts };
        let named = |(name, quantity)| Particle { kind: NAME, quantity, name: Some(name), parts: 0 };
        if let Ok(word) = self.take(|piece| matches!(piece, "EMPTY" | "ANY")) {
            return Ok(vec![group(if word == "ANY" { ANY } else { EMPTY }, 0, 0)]);
        }
        self.expect("(")?;
        let mut model = Vec::new();
        if self.accept("#PCDATA") {
            while self.accept("|") {
                model.push(named((self.name()?, 0)));
            }
            let end = self.take(|piece| piece == ")*" || piece == ")" && model.is_empty())?;
            model.push(group(MIXED, quantified(end).1, model.len()));
            return Ok(model);
        }
        // The separator and the number of parts of each group that is open.
        let mut open = vec![("", 0)];
        loop {
            while self.accept("(") {
                open.push(("", 0));
            }
            model.push(named(quantified(self.take(|piece| lexical::is_name(quantified(piece).0))?)));
            while let Some((separator, parts)) = open.pop() {
                let next = self.take(|piece| {
                    piece.starts_with(')') || matches!((separator, piece), ("" | "|", "|") | ("" | ",", ","))
                })?;
                if !next.starts_with(')') {
                    open.push((next, parts + 1));
                    break;
                }
                model.push(group(if separator == "|" { CHOICE } else { SEQUENCE }, quantified(next).1, parts + 1));
            }
            if open.is_empty() {
                return Ok(model);
            }
        }
    }
}

impl Run<'_> {
    pub(super) fn declaration<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let Some(end) = ElementParser::default().feed(text.as_bytes()) else {
            return Pieces::read(text).and(Err(Stop::More));
        };
        if self.parser.role != Role::ExternalSubset || !text[..end].contains('%') {
            return self.declare(text);
        }
        match self.substituted(&text[..=end], text).and_then(|whole| self.declare(&whole).map(drop)) {
            Err(Stop::Fault(problem, _)) => fault(problem, text),
            Err(Stop::More) => fault(Fault::SYNTAX, text),
            outcome => outcome.map(|()| &text[end + 1..]),
        }
    }

    fn declare<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (mut pieces, rest) = Pieces::read(text)?;
        let reply = match pieces.take(|piece| matches!(piece, "<!ELEMENT" | "<!ATTLIST" | "<!ENTITY" | "<!NOTATION"))? {
            "<!ELEMENT" => {
                let (name, model, ()) = (pieces.name()?, pieces.content_model()?, pieces.expect(">")?);
                self.handler.handle(Event::Element(name, &model))?
            }
            "<!ATTLIST" => self.attribute_list(&mut pieces)?,
            "<!ENTITY" => self.entity(&mut pieces)?,
            _ => {
                let (name, identifiers) = (pieces.name()?, pieces.identifiers(true)?);
                let [public, system] = identifiers.each_ref().map(Option::as_deref);
                pieces.take(|piece| piece == ">" && public.or(system).is_some())?;
                self.handler.handle(Event::Notation { name, public, system })?
            }
        };
        if reply == Reply::Unhandled {
            self.pass_on_pieces(&pieces, 0)?;
        }
        Ok(rest)
    }

    /// Reports each token as it is written, but for so many at the end.
    pub(super) fn pass_on_pieces(&mut self, pieces: &Pieces, kept: usize) -> Step<()> {
        pieces.all[..pieces.all.len() - kept].iter().try_for_each(|piece| self.pass_on(piece.0, "").map(drop))
    }

    fn attribute_list(&mut self, pieces: &mut Pieces) -> Step<Reply> {
        const TYPES: [&str; 8] = ["CDATA", "ID", "IDREF", "IDREFS", "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS"];
        let (element, mut reply) = (pieces.name()?, Reply::Unhandled);
        while !pieces.accept(">") {
            let name = pieces.name()?;
            let kind = match pieces.take(|piece| TYPES.contains(&piece) || matches!(piece, "(" | "NOTATION"))? {
                "(" => pieces.enumeration()?,
                "NOTATION" => {
                    pieces.expect("(").and_then(|()| pieces.enumeration()).map(|names| format!("NOTATION{names}"))?
                }
                simple => simple.into(),
            };
            let keyword = pieces.take(|piece| matches!(piece, "#REQUIRED" | "#IMPLIED" | "#FIXED")).ok();
            let (mut default, is_tokens) = (None, kind != "CDATA");
            if matches!(keyword, None | Some("#FIXED")) {
                let ((source, length), mut value) = (pieces.literal()?, String::new());
                self.attribute_value(source, length, source, &mut value)?;
                default = Some(if is_tokens { collapse_spaces(&value) } else { value });
            }
            if self.parser.dtd.borrow().is_incomplete {
                continue;
            }
            let is_required = matches!(keyword, Some("#REQUIRED" | "#FIXED"));
            reply = self.handler.handle(Event::Attribute {
                element,
                name,
                kind: &kind,
                default: default.as_deref(),
                is_required,
            })?;
            let mut dtd = self.parser.dtd.borrow_mut();
            let list = dtd.attributes.entry(element.into()).or_default();
            if list.names.insert(name.into()) && (is_tokens || default.is_some()) {
                list.rules.push(AttributeRule { name: name.into(), is_tokens, default });
            }
        }
        Ok(reply)
    }

    fn entity(&mut self, pieces: &mut Pieces) -> Step<Reply> {
        let (is_parameter, name, identifiers) = (pieces.accept("%"), pieces.name()?, pieces.identifiers(false)?);
        let (mut value, mut notation) = (None, None);
        if identifiers[1].is_none() {
            let (source, length) = pieces.literal()?;
            self.entity_value(&lexical::normalized(&source[..length]), source, 0, value.insert(String::new()))?;
        } else if !is_parameter && pieces.accept("NDATA") {
            notation = Some(pieces.name()?);
        }
        pieces.expect(">")?;
        let base = self.parser.settings.base.borrow().clone();
        let entity =
            Rc::new(Entity { value, base, identifiers, is_unparsed: notation.is_some(), is_open: false.into() });
        let mut dtd = self.parser.dtd.borrow_mut();
        let is_predefined = !is_parameter && matches!(name, "amp" | "lt" | "gt" | "quot" | "apos");
        if is_predefined
            || dtd.is_incomplete
            || dtd.entities[usize::from(is_parameter)].try_insert(name.into(), entity.clone()).is_err()
        {
            return Ok(Reply::Unhandled);
        }
        drop(dtd);
        let ([public, system], value) = (entity.identifiers.each_ref().map(Option::as_deref), entity.value.as_deref());
        self.handler.handle(Event::Entity { name, is_parameter, value, public, system, notation })
    }

    /// Appends an entity's value, with references to characters and to parameter entities replaced.
    fn entity_value(&self, mut text: &str, at: &str, depth: usize, out: &mut String) -> Step<()> {
        let length = text.len();
        while let Some(index) = text.find(['&', '%']) {
            out.push_str(&text[..index]);
            let (special, place) =
                (&text[index..], |left: usize| at.len().saturating_sub(if depth == 0 { length - left } else { 0 }));
            let rest = match special.starts_with('&') {
                true => lexical::reference(special).map(|(meaning, rest)| {
                    match meaning {
                        Reference::Character(character) => out.push(character),
                        _ => out.push_str(&special[..special.len() - rest.len()]),
                    }
                    rest
                }),
                false => self.with_parameter(special, depth, &mut |inner| self.entity_value(inner, at, depth + 1, out)),
            };
            text = rest.map_err(|stop| match stop {
                Stop::Fault(problem, left) => Stop::Fault(problem, place(left.min(special.len()))),
                _ => Stop::Fault(Fault::INVALID_TOKEN, place(0)),
            })?;
        }
        out.push_str(text);
        Ok(())
    }

    /// Passes on the text of the parameter entity that a declaration refers to at the start of `text`.
    fn with_parameter<'t>(&self, text: &'t str, depth: usize, read: &mut dyn FnMut(&str) -> Step<()>) -> Step<&'t str> {
        let (name, rest) = lexical::name(&text[1..])?;
        let rest = lexical::expect(rest, b';')?;
        if self.parser.role != Role::ExternalSubset && self.state.expansions.is_empty() {
            return fault(Fault::PARAM_ENTITY_REF, text);
        }
        let entity = self.parser.dtd.borrow().entities[1].get(name).filter(|entity| entity.value.is_some()).cloned();
        match entity {
            _ if depth == MAX_NESTING => return fault(Fault::AMPLIFICATION_LIMIT_BREACH, text),
            Some(entity) => {
                self.open(&entity, text).and_then(|()| read(entity.text())).map(|()| entity.is_open.set(false))?
            }
            None => self.parser.dtd.borrow_mut().is_incomplete = true,
        }
        Ok(rest)
    }

    /// Part of a declaration, with the references to parameter entities outside its literals replaced.
    pub(super) fn substituted(&self, text: &str, at: &str) -> Step<String> {
        let mut out = String::new();
        match self.substitute(text, 0, &mut out) {
            Err(Stop::Fault(problem, _)) => fault(problem, at),
            Err(_) => fault(Fault::SYNTAX, at),
            Ok(()) => Ok(out),
        }
    }

    fn substitute(&self, mut text: &str, depth: usize, out: &mut String) -> Step<()> {
        while let Some(index) = text.find(['%', '"', '\'']) {
            let end = match text.as_bytes()[index..] {
                [b'%', next, ..] if !lexical::is_space(next) => {
                    out.extend([&text[..index], " "]);
                    text = self
                        .with_parameter(&text[index..], depth, &mut |inner| self.substitute(inner, depth + 1, out))?;
                    // A sign of repetition belongs to what comes before it.
                    out.extend((!text.starts_with(['?', '*', '+'])).then_some(' '));
                    continue;
                }
                [quote @ (b'"' | b'\''), ref body @ ..] => index + 2 + memchr::memchr(quote, body).ok_or(Stop::More)?,
                _ => index + 1,
            };
            out.push_str(&text[..end]);
            text = &text[end..];
        }
        out.push_str(text);
        Ok(())
    }
}
