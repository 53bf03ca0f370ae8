//! Start and end tags, with their attributes and namespaces.

use super::dtd::{Entity, collapse_spaces};
use super::lexical::{self, Reference, expect, skip_spaces};
use super::{Attributes, Event, Fault, Phase, Reply, Role, Run, Step, Stop, fault};
use hashbrown::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

/// What each prefix is bound to, innermost last. The default namespace has the empty prefix.
pub type Namespaces = HashMap<Box<str>, Vec<Box<str>>>;

struct Open {
    /// Where its name starts as it is written, and where as it is reported.
    written: usize,
    reported: usize,
    /// How many prefixes had been bound before it.
    prefixes: usize,
}

#[derive(Default)]
pub struct Tags {
    open: Vec<Open>,
    names: String,
    prefixes: Vec<Box<str>>,
    /// The names and values of the latest tag's attributes.
    text: String,
    ranges: Vec<[Range<usize>; 2]>,
}

impl Tags {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    fn add(&mut self, part: &str) -> Range<usize> {
        self.text.push_str(part);
        self.text.len() - part.len()..self.text.len()
    }

    fn name_of(&self, index: usize) -> &str {
        &self.text[self.ranges[index][0].clone()]
    }

    /// The index of the first attribute that has the name of an earlier one.
    fn first_repeat(&self) -> Option<usize> {
        if self.ranges.len() <= 8 {
            return (1..self.ranges.len())
                .find(|&index| (0..index).any(|other| self.name_of(other) == self.name_of(index)));
        }
        let mut seen = HashSet::new();
        (0..self.ranges.len()).find(|&index| !seen.insert(self.name_of(index)))
    }
}

/// Names are short, so a plain loop finds a colon sooner than a search that must be set up.
#[inline]
fn split_prefix(name: &str) -> Option<(&str, &str)> {
    name.bytes().position(|byte| byte == b':').map(|colon| (&name[..colon], &name[colon + 1..]))
}

/// An attribute as it is written: its name, the text from its value on, and the length of the value.
type Written<'t> = (&'t str, &'t str, usize);

/// The attribute after some white space, or `None` at the end of the tag.
#[inline]
fn attribute(text: &str) -> Step<(Option<Written<'_>>, &str)> {
    let start = skip_spaces(text);
    if start.len() == text.len() || matches!(start.as_bytes(), [b'>' | b'/', ..]) {
        return Ok((None, start));
    }
    let (name, rest) = lexical::name(start)?;
    let quoted = skip_spaces(expect(skip_spaces(rest), b'=')?);
    let quote = if quoted.starts_with('\'') { b'\'' } else { b'"' };
    let value = expect(quoted, quote)?;
    let length = value.bytes().position(|byte| byte == quote || byte == b'<').ok_or(Stop::More)?;
    Ok((Some((name, value, length)), expect(&value[length..], quote)?))
}

impl Run<'_> {
    /// With namespaces, a name has at most one colon, and that is between two names.
    #[inline]
    fn check_colons(&self, name: &str, left_after: usize) -> Step<()> {
        let Some((prefix, local)) = self.parser.settings.separator.as_ref().and_then(|_| split_prefix(name)) else {
            return Ok(());
        };
        let left = match local.find(':') {
            _ if prefix.is_empty() => name.len(),
            Some(colon) => local.len() - colon,
            None if lexical::is_name(local) => return Ok(()),
            None => local.len(),
        };
        Err(Stop::Fault(Fault::INVALID_TOKEN, left + left_after))
    }

    pub(super) fn start_tag<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (name, after_name) = lexical::name(&text[1..])?;
        self.check_colons(name, after_name.len())?;
        self.state.tags.text.clear();
        self.state.tags.ranges.clear();
        let (mut rest, mut has_references) = (after_name, false);
        let end = loop {
            let (key, value, length) = match attribute(rest)? {
                (Some(written), after) => {
                    rest = after;
                    written
                }
                (None, end) => break end,
            };
            self.check_colons(key, text.len() - (key.as_ptr().addr() - text.as_ptr().addr()) - key.len())?;
            has_references |= value[..length].bytes().fold(false, |any, byte| any | (byte == b'&') | (byte < b' '));
            let ranges = [self.state.tags.add(key), self.state.tags.add(&value[..length])];
            self.state.tags.ranges.push(ranges);
        };
        let is_empty = end.starts_with('/');
        let rest = expect(&end[usize::from(is_empty)..], b'>')?;
        if has_references || self.state.tags.first_repeat().is_some() {
            self.reread_attributes(text, after_name)?;
        }
        let specified = self.state.tags.ranges.len();
        self.add_defaults(name);
        let specified = self.open_element(name, specified, text)?;
        self.state.phase = Phase::Content;
        let tags = &self.state.tags;
        let reported = &tags.names[tags.open[tags.open.len() - 1].reported..];
        let reply = self
            .handler
            .handle(Event::Start(reported, Attributes { text: &tags.text, ranges: &tags.ranges, specified }))?;
        if is_empty {
            if self.state.expansions.is_empty() && reply != Reply::Unhandled {
                self.parser.at.update(|start| start + text.len() - rest.len());
            }
            return self.close_element((reply == Reply::Unhandled).then_some(text), rest);
        }
        if reply == Reply::Unhandled { self.pass_on(text, rest) } else { Ok(rest) }
    }

    /// Reads the attributes of a tag that is known to be whole, with all the care that they may need.
    #[cold]
    fn reread_attributes(&mut self, tag: &str, mut rest: &str) -> Step<()> {
        let (repeat, mut text) = (self.state.tags.first_repeat(), std::mem::take(&mut self.state.tags.text));
        for index in 0..self.state.tags.ranges.len() {
            let (Some((_, value, length)), after) = attribute(rest)? else { break };
            if repeat == Some(index) {
                return fault(Fault::DUPLICATE_ATTRIBUTE, skip_spaces(rest));
            }
            let start = text.len();
            self.attribute_value(value, length, tag, &mut text)?;
            (self.state.tags.ranges[index][1], rest) = (start..text.len(), after);
        }
        self.state.tags.text = text;
        Ok(())
    }

    /// Appends the value in the first `length` bytes of `source`. Faults that entities have are placed at `owner`.
    pub(super) fn attribute_value(&self, source: &str, length: usize, owner: &str, out: &mut String) -> Step<()> {
        let mut levels: Vec<(Option<Rc<Entity>>, usize)> = vec![(None, 0)];
        while let Some((entity, offset)) = levels.pop() {
            let whole = entity.as_ref().map_or(&source[..length], |entity| entity.text());
            let Some(special) = whole[offset..].find(['&', '<', '\t', '\n', '\r']).map(|distance| offset + distance)
            else {
                out.push_str(&whole[offset..]);
                entity.iter().for_each(|entity| entity.is_open.set(false));
                continue;
            };
            out.push_str(&whole[offset..special]);
            let (text, place) =
                (
                    &whole[special..],
                    |left: usize| if entity.is_none() { left + source.len() - length } else { owner.len() },
                );
            let (meaning, rest) = match text.as_bytes() {
                [b'<', ..] => fault(Fault::INVALID_TOKEN, text),
                [b'&', ..] => lexical::reference(text),
                [b'\r', b'\n', ..] if entity.is_none() => Ok((Reference::Character(' '), &text[2..])),
                _ => Ok((Reference::Character(' '), &text[1..])),
            }
            .map_err(|stop| match stop {
                Stop::Fault(fault, left) => Stop::Fault(fault, place(left)),
                _ => Stop::Fault(Fault::INVALID_TOKEN, place(0)),
            })?;
            let inner = match meaning {
                Reference::Entity(name) => self.parser.dtd.borrow().general_entity(name, owner)?,
                Reference::Character(character) | Reference::Predefined(character) => {
                    out.push(character);
                    None
                }
            };
            if inner.as_ref().is_some_and(|inner| inner.value.is_none()) {
                return Err(Stop::Fault(Fault::ATTRIBUTE_EXTERNAL_ENTITY_REF, place(text.len())));
            }
            inner.iter().try_for_each(|inner| self.open(inner, owner))?;
            let resumed = whole.len() - rest.len();
            levels.push((entity, resumed));
            levels.extend(inner.map(|inner| (Some(inner), 0)));
        }
        Ok(())
    }

    /// Applies what the document type says of an element's attributes.
    #[inline]
    fn add_defaults(&mut self, element: &str) {
        let (dtd, tags) = (self.parser.dtd.borrow(), &mut self.state.tags);
        let Some(declared) = dtd.attributes.get(element) else { return };
        let given: HashMap<_, _> =
            (0..tags.ranges.len()).map(|index| (tags.name_of(index).to_owned(), index)).collect();
        for rule in &declared.rules {
            match (given.get(&rule.name), &rule.default) {
                (Some(&index), _) if rule.is_tokens => {
                    tags.ranges[index][1] = tags.add(&collapse_spaces(&tags.text[tags.ranges[index][1].clone()]));
                }
                (None, Some(default)) => {
                    let ranges = [tags.add(&rule.name), tags.add(default)];
                    tags.ranges.push(ranges);
                }
                _ => {}
            }
        }
    }

    /// Notes the element as open, and gives how many of the `specified` attributes are left without declarations.
    #[inline]
    fn open_element(&mut self, name: &str, mut specified: usize, tag: &str) -> Step<usize> {
        let tags = &mut self.state.tags;
        let mut open = Open { written: tags.names.len(), reported: tags.names.len(), prefixes: tags.prefixes.len() };
        tags.names.push_str(name);
        if self.parser.settings.separator.is_some() {
            let tags = &self.state.tags;
            if (0..tags.ranges.len())
                .map(|index| tags.name_of(index))
                .any(|key| key == "xmlns" || split_prefix(key).is_some())
            {
                specified = self.apply_namespaces(specified, tag)?;
            }
            let mut names = std::mem::take(&mut self.state.tags.names);
            let end = names.len();
            open.reported = if self.qualify(name, true, tag, &mut names)? { end } else { open.written };
            self.state.tags.names = names;
        }
        self.state.tags.open.push(open);
        Ok(specified)
    }

    /// Appends a name with its namespace, if it has one.
    fn qualify(&self, name: &str, is_element: bool, tag: &str, out: &mut String) -> Step<bool> {
        let (namespaces, settings) = (self.parser.namespaces.borrow(), &self.parser.settings);
        let (prefix, local) = split_prefix(name).unwrap_or(("", name));
        let uri = match namespaces.get(prefix).and_then(|uris| uris.last()) {
            _ if prefix == "xml" => XML_NAMESPACE,
            Some(uri) if !uri.is_empty() && (is_element || !prefix.is_empty()) => uri,
            _ if prefix.is_empty() => return Ok(false),
            _ => return fault(Fault::UNBOUND_PREFIX, tag),
        };
        let separator = settings.separator.as_deref().unwrap_or_default();
        out.extend([uri, separator, local]);
        if settings.reports_prefixes.get() && !prefix.is_empty() {
            out.extend([separator, prefix]);
        }
        Ok(true)
    }

    /// Binds the prefixes that the tag declares, and qualifies the names of its other attributes.
    fn apply_namespaces(&mut self, specified: usize, tag: &str) -> Step<usize> {
        let (mut text, mut ranges) =
            (std::mem::take(&mut self.state.tags.text), std::mem::take(&mut self.state.tags.ranges));
        let (mut kept, mut kept_specified) = (0, 0);
        for index in 0..ranges.len() {
            let [name, value] = ranges[index].clone().map(|range| &text[range]);
            match name
                .strip_prefix("xmlns")
                .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') })
            {
                Some(prefix) => self.bind(prefix, value, tag)?,
                None => {
                    ranges.swap(kept, index);
                    (kept, kept_specified) = (kept + 1, kept_specified + usize::from(index < specified));
                }
            }
        }
        ranges.truncate(kept);
        let mut qualified = String::new();
        for [name, _] in &mut ranges {
            if self.qualify(&text[name.clone()], false, tag, &mut qualified)? {
                *name = text.len()..text.len() + qualified.len();
                text.extend(qualified.drain(..));
            }
        }
        (self.state.tags.text, self.state.tags.ranges) = (text, ranges);
        if self.state.tags.first_repeat().is_some() {
            fault(Fault::DUPLICATE_ATTRIBUTE, tag)
        } else {
            Ok(kept_specified)
        }
    }

    fn bind(&mut self, prefix: &str, uri: &str, tag: &str) -> Step<()> {
        // A separator that no address should hold would make the joined name ambiguous.
        let is_odd = |separator: &&str| {
            separator.chars().any(|it| !it.is_ascii_alphanumeric() && !"%-._~:/?#[]@!$&'()*+,;=".contains(it))
        };
        match (prefix, uri) {
            (_, "") if !prefix.is_empty() => return fault(Fault::UNDECLARING_PREFIX, tag),
            ("xmlns", _) => return fault(Fault::RESERVED_PREFIX_XMLNS, tag),
            ("xml", XML_NAMESPACE) => {}
            ("xml", _) => return fault(Fault::RESERVED_PREFIX_XML, tag),
            (_, XML_NAMESPACE | XMLNS_NAMESPACE) => return fault(Fault::RESERVED_NAMESPACE_URI, tag),
            _ if self
                .parser
                .settings
                .separator
                .as_deref()
                .filter(is_odd)
                .is_some_and(|separator| uri.contains(separator)) =>
            {
                return fault(Fault::SYNTAX, tag);
            }
            _ => {}
        }
        self.parser.namespaces.borrow_mut().entry(prefix.into()).or_default().push(uri.into());
        self.state.tags.prefixes.push(prefix.into());
        let [prefix, uri] = [prefix, uri].map(|text| Some(text).filter(|text| !text.is_empty()));
        self.handler.handle(Event::StartNamespace { prefix, uri }).map(drop)
    }

    pub(super) fn end_tag<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let (name, rest) = lexical::name(&text[2..])?;
        let (rest, tags) = (expect(skip_spaces(rest), b'>')?, &self.state.tags);
        let outside = self.state.expansions.last().map_or(0, |expansion| expansion.depth);
        let Some(open) = tags.open[outside..].last() else { return fault(Fault::ASYNC_ENTITY, text) };
        let end = if open.reported == open.written { tags.names.len() } else { open.reported };
        if tags.names[open.written..end] != *name {
            return fault(Fault::TAG_MISMATCH, &text[2..]);
        }
        self.close_element(Some(text), rest)
    }

    /// Reports the end of the innermost element. If that is not handled, `source` is passed on.
    #[inline]
    fn close_element<'t>(&mut self, source: Option<&str>, rest: &'t str) -> Step<&'t str> {
        let Some(open) = self.state.tags.open.pop() else { return Ok(rest) };
        let reply = self.handler.handle(Event::End(&self.state.tags.names[open.reported..]))?;
        source.filter(|_| reply == Reply::Unhandled).map(|source| self.pass_on(source, rest)).transpose()?;
        self.state.tags.names.truncate(open.written);
        while self.state.tags.prefixes.len() > open.prefixes
            && let Some(prefix) = self.state.tags.prefixes.pop()
        {
            self.parser.namespaces.borrow_mut().get_mut(&prefix).and_then(Vec::pop);
            self.handler.handle(Event::EndNamespace(Some(&*prefix).filter(|prefix| !prefix.is_empty())))?;
        }
        if self.state.tags.open.is_empty() && self.parser.role == Role::Document {
            self.state.phase = Phase::Epilog;
        }
        Ok(rest)
    }
}
