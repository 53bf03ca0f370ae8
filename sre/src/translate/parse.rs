//! Reading a pattern. `None` declines it.

use super::{Greed, Node, Set, Source, flag, width};
use crate::case::Fold;
use crate::code::{MAX_REPEAT, op};

const DEEPEST: u32 = 40;
/// Looking for a group's name takes time in proportion to this.
const MOST_GROUPS: usize = 1000;
/// How far the Unicode categories are from the ASCII ones.
const UNICODE_CATEGORIES: u32 = 10;

struct Parser<'a> {
    source: &'a Source<'a>,
    position: usize,
    /// Those in force at the position.
    flags: u32,
    /// Whether one of them says which alphabet is meant, rather than that following from the pattern's type.
    has_alphabet: bool,
    names: Vec<Option<String>>,
    open_groups: Vec<u32>,
    depth: u32,
    is_behind: bool,
}

/// What can stand between brackets.
enum Member {
    Char(u32),
    Category(u32),
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Gives the nodes, the flags and the groups' names.
pub(super) fn pattern(source: &Source) -> Option<(Vec<Node>, u32, Vec<Option<String>>)> {
    require(source.flags & !flag::KNOWN == 0)?;
    let (flags, names, open_groups) = (if source.is_bytes { 0 } else { flag::UNICODE }, Vec::new(), Vec::new());
    let mut parser =
        Parser { source, position: 0, flags, has_alphabet: false, names, open_groups, depth: 0, is_behind: false };
    parser.add_global_flags(source.flags)?;
    let nodes = parser.choice()?;
    parser.peek().is_none().then_some((nodes, parser.flags, parser.names))
}

/// What matches any one of `arms`, with the start that they share taken out.
fn either(mut arms: Vec<Vec<Node>>) -> Vec<Node> {
    let is_shared = |&index: &usize| {
        let node = arms[0].get(index).filter(|node| matches!(node, Node::Char(_) | Node::Set(_) | Node::At(_)));
        node.is_some() && arms.iter().all(|arm| arm.get(index) == node)
    };
    let shared = (0..).take_while(is_shared).count();
    let mut nodes = Vec::new();
    arms.iter_mut().for_each(|arm| nodes = arm.drain(..shared).collect());
    let union = arms.iter().enumerate().try_fold(Set::EMPTY, |mut union, (index, arm)| {
        let fold = match arm[..] {
            [Node::Char(code)] => {
                union.ranges.push((code, code));
                Fold::None
            }
            [Node::Set(ref set)] if !set.is_negated => {
                union.ranges.extend(&set.ranges);
                union.categories |= set.categories;
                set.fold
            }
            _ => return None,
        };
        (index == 0 || fold == union.fold).then_some(Set { fold, ..union })
    });
    nodes.push(union.map_or(Node::Choice(arms), |mut union| {
        union.tidy();
        Node::Set(union)
    }));
    nodes
}

impl Parser<'_> {
    fn peek(&self) -> Option<u32> {
        self.source.pattern.get(self.position)
    }

    fn next(&mut self) -> Option<u32> {
        self.peek().inspect(|_| self.position += 1)
    }

    fn sees(&self, expected: u8) -> bool {
        self.peek() == Some(expected.into())
    }

    fn accept(&mut self, expected: u8) -> bool {
        self.sees(expected) && self.next().is_some()
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// Reads at most `most` digits, and gives their value and how many there were.
    fn digits(&mut self, radix: u32, most: usize) -> (u64, usize) {
        let (start, mut value) = (self.position, 0u64);
        while self.position - start < most
            && let Some(digit) = self.peek().and_then(char::from_u32).and_then(|digit| digit.to_digit(radix))
        {
            value = value.saturating_mul(radix.into()).saturating_add(digit.into());
            self.position += 1;
        }
        (value, self.position - start)
    }

    /// Skips a comment, and says whether `end` ended it.
    fn skip_past(&mut self, end: u8) -> Option<bool> {
        while !self.accept(end) {
            if self.accept(b'\\') {
                self.next()?;
            } else if self.next().is_none() {
                return Some(false);
            }
        }
        Some(true)
    }

    fn add_flags(&mut self, added: u32) -> Option<()> {
        let alphabet = added & flag::ALPHABETS;
        require(alphabet != flag::ALPHABETS && !(self.source.is_bytes && alphabet == flag::UNICODE))?;
        self.flags = self.flags & !if alphabet == 0 { 0 } else { flag::ALPHABETS } | added;
        Some(())
    }

    fn add_global_flags(&mut self, added: u32) -> Option<()> {
        require(!self.has_alphabet || added & flag::ALPHABETS & !self.flags == 0)?;
        self.has_alphabet |= added & flag::ALPHABETS != 0;
        self.add_flags(added)
    }

    fn choice(&mut self) -> Option<Vec<Node>> {
        let first = self.sequence(self.depth == 0)?;
        if !self.sees(b'|') {
            return Some(first);
        }
        let mut arms = vec![first];
        while self.accept(b'|') {
            arms.push(self.sequence(false)?);
        }
        Some(either(arms))
    }

    fn sequence(&mut self, mut is_at_start: bool) -> Option<Vec<Node>> {
        // `repeatable` is where the last item starts, if a quantifier may follow it.
        let (mut nodes, mut repeatable) = (Vec::new(), None);
        while !self.sees(b'|')
            && !self.sees(b')')
            && let Some(code) = self.next()
        {
            let start = nodes.len();
            match u8::try_from(code) {
                Ok(b' ' | b'\t'..=b'\r') if self.has(flag::VERBOSE) => continue,
                Ok(b'#') if self.has(flag::VERBOSE) => {
                    self.skip_past(b'\n')?;
                    continue;
                }
                Ok(b'(') => {
                    let Some(group) = self.parenthesis(is_at_start)? else { continue };
                    nodes.extend(group);
                    repeatable = Some(start);
                }
                Ok(sign @ (b'*' | b'+' | b'?' | b'{')) if let Some((min, max)) = self.bounds(sign)? => {
                    let lazy = self.accept(b'?').then_some(Greed::Lazy);
                    let greed =
                        lazy.unwrap_or_else(|| if self.accept(b'+') { Greed::Possessive } else { Greed::Greedy });
                    let body = nodes.split_off(repeatable.take()?);
                    nodes.push(Node::Repeat { min, max, greed, body });
                }
                _ => {
                    let node = self.atom(code)?;
                    repeatable = (!matches!(node, Node::At(_))).then_some(start);
                    nodes.push(node);
                }
            }
            is_at_start = false;
        }
        Some(nodes)
    }

    /// `Some(None)` for a brace that starts no quantifier.
    fn bounds(&mut self, sign: u8) -> Option<Option<(u32, u32)>> {
        match sign {
            b'*' => return Some(Some((0, MAX_REPEAT))),
            b'+' => return Some(Some((1, MAX_REPEAT))),
            b'?' => return Some(Some((0, 1))),
            _ => {}
        }
        let start = self.position;
        let low = self.digits(10, usize::MAX);
        let high = if self.accept(b',') { self.digits(10, usize::MAX) } else { low };
        if self.position == start || !self.accept(b'}') {
            self.position = start;
            return Some(None);
        }
        require(low.0.max(high.0) < MAX_REPEAT.into() && low.1.max(high.1) < 100)?;
        let (min, max) = (low.0 as u32, if high.1 == 0 { MAX_REPEAT } else { high.0 as u32 });
        (min <= max).then_some(Some((min, max)))
    }

    fn atom(&mut self, code: u32) -> Option<Node> {
        let is_by_line = u32::from(self.has(flag::MULTILINE));
        Some(match u8::try_from(code) {
            Ok(b'^') => Node::At(is_by_line),
            Ok(b'$') => Node::At(5 + is_by_line),
            Ok(b'.') if self.has(flag::DOT_ALL) => Node::Set(Set { is_negated: true, ..Set::EMPTY }),
            Ok(b'.') => Node::Set(Set { is_negated: true, ..Set::of(b'\n'.into()) }),
            Ok(b'[') => self.brackets()?,
            Ok(b'\\') => self.escape()?,
            _ => self.literal(code)?,
        })
    }

    fn literal(&self, code: u32) -> Option<Node> {
        if self.has(flag::IGNORE_CASE) { self.one_of(Set::of(code)) } else { Some(Node::Char(code)) }
    }

    fn one_of(&self, set: Set) -> Option<Node> {
        let set = set.under(self.flags, self.source.twins)?;
        Some(set.only_member().filter(|_| !set.is_negated).map_or(Node::Set(set), Node::Char))
    }

    /// What follows a backslash outside brackets.
    fn escape(&mut self) -> Option<Node> {
        let (start, boundary) = (self.position, if self.has(flag::UNICODE) { 10 } else { 3 });
        let is_octal = self.sees(b'0') || self.digits(8, 3).1 == 3;
        self.position = start;
        let place = match self.peek().and_then(|code| u8::try_from(code).ok()) {
            Some(b'A') => 2,
            Some(b'b') => boundary,
            Some(b'B') => boundary + 1,
            Some(b'Z' | b'z') => 7,
            Some(b'1'..=b'9') if !is_octal => {
                let number = self.digits(10, 2).0;
                return self.backreference(number as u32 - 1);
            }
            _ => {
                return match self.escaped_member()? {
                    Member::Char(code) => self.literal(code),
                    Member::Category(number) => Some(Node::Set(Set { categories: 1 << number, ..Set::EMPTY })),
                };
            }
        };
        self.position += 1;
        Some(Node::At(place))
    }

    fn escaped_member(&mut self) -> Option<Member> {
        if let (code, 1..) = self.digits(8, 3) {
            return u8::try_from(code).ok().map(|code| Member::Char(code.into()));
        }
        let code = self.next()?;
        let Some(letter) = u8::try_from(code).ok().filter(u8::is_ascii_alphanumeric) else {
            return Some(Member::Char(code));
        };
        if let Some(number) = b"dDsSwW".iter().position(|&known| known == letter) {
            return Some(Member::Category(
                number as u32 + if self.has(flag::UNICODE) { UNICODE_CATEGORIES } else { 0 },
            ));
        } else if let Some(offset) = b"abtnvfr".iter().position(|&known| known == letter) {
            return Some(Member::Char(7 + offset as u32));
        }
        let length = match letter {
            b'x' => 2,
            b'u' if !self.source.is_bytes => 4,
            b'U' if !self.source.is_bytes => 8,
            _ => return None,
        };
        let (code, found) = self.digits(16, length);
        (found == length && code <= char::MAX.into()).then_some(Member::Char(code as u32))
    }

    fn member(&mut self) -> Option<Member> {
        if self.accept(b'\\') {
            return self.escaped_member();
        }
        // Python warns that these may come to mean operations on sets.
        let code = self.next()?;
        let is_doubled = self.peek() == Some(code) && b"-&~|".map(u32::from).contains(&code);
        (!is_doubled).then_some(Member::Char(code))
    }

    fn brackets(&mut self) -> Option<Node> {
        require(!self.sees(b'['))?;
        let mut set = Set { is_negated: self.accept(b'^'), ..Set::EMPTY };
        loop {
            let first = self.member()?;
            let is_range = self.sees(b'-') && self.source.pattern.get(self.position + 1)? != b']'.into();
            match first {
                Member::Char(first) if is_range => {
                    self.position += 1;
                    require(!self.sees(b'-'))?;
                    let Member::Char(last) = self.member()? else { return None };
                    set.ranges.push((first <= last).then_some((first, last))?);
                }
                Member::Char(code) => set.ranges.push((code, code)),
                Member::Category(_) if is_range => return None,
                Member::Category(number) => set.categories |= 1 << number,
            }
            if self.accept(b']') {
                return self.one_of(set);
            }
        }
    }

    fn backreference(&self, group: u32) -> Option<Node> {
        require((group as usize) < self.names.len() && !self.open_groups.contains(&group) && !self.is_behind)?;
        let opcode = match (self.has(flag::IGNORE_CASE), self.has(flag::UNICODE)) {
            (false, _) => op::GROUPREF,
            (true, false) => op::GROUPREF_IGNORE,
            (true, true) => op::GROUPREF_UNI_IGNORE,
        };
        Some(Node::Backreference { opcode, group })
    }

    /// Reads a group's name, and gives it with the group that has it already.
    fn name(&mut self, end: u8) -> Option<(String, Option<usize>)> {
        let mut name = String::new();
        while !self.accept(end) {
            name.push(char::from_u32(self.next()?).filter(|&next| next.is_ascii_alphanumeric() || next == '_')?);
        }
        require(!name.chars().next()?.is_ascii_digit())?;
        let group = self.names.iter().position(|known| known.as_ref() == Some(&name));
        Some((name, group))
    }

    fn flag_letters(&mut self) -> u32 {
        use flag::*;
        let letters =
            [(b'i', IGNORE_CASE), (b'm', MULTILINE), (b's', DOT_ALL), (b'x', VERBOSE), (b'a', ASCII), (b'u', UNICODE)];
        std::iter::from_fn(|| letters.into_iter().find(|&(letter, _)| self.accept(letter)))
            .fold(0, |all, (_, flag)| all | flag)
    }

    /// Reads up to and including a closing parenthesis.
    fn body(&mut self) -> Option<Vec<Node>> {
        require(self.depth < DEEPEST)?;
        self.depth += 1;
        let nodes = self.choice()?;
        self.depth -= 1;
        self.accept(b')').then_some(nodes)
    }

    fn capture(&mut self, name: Option<String>) -> Option<Node> {
        require(self.names.len() < MOST_GROUPS)?;
        self.open_groups.push(self.names.len() as u32);
        self.names.push(name);
        let body = self.body()?;
        Some(Node::Capture(self.open_groups.pop()?, body))
    }

    fn look(&mut self, is_behind: bool) -> Option<Node> {
        let is_negative = self.accept(b'!');
        require(is_negative || self.accept(b'='))?;
        let outer = self.is_behind;
        self.is_behind |= is_behind;
        let body = self.body()?;
        self.is_behind = outer;
        let (least, most) = if is_behind { width(&body) } else { (0, 0) };
        let behind = u32::try_from(least).ok().filter(|&behind| least == most && behind < MAX_REPEAT)?;
        Some(Node::Look { is_negative, behind, body })
    }

    /// What follows an opening parenthesis. `Some(None)` for a comment, or flags for the whole pattern.
    fn parenthesis(&mut self, is_at_start: bool) -> Option<Option<Vec<Node>>> {
        let node = if !self.accept(b'?') {
            self.capture(None)?
        } else if self.accept(b'#') {
            return self.skip_past(b')')?.then_some(None);
        } else if self.accept(b'>') {
            Node::Atomic(self.body()?)
        } else if self.sees(b'=') || self.sees(b'!') {
            self.look(false)?
        } else if self.accept(b'<') {
            self.look(true)?
        } else if !self.accept(b'P') {
            return self.flagged(is_at_start);
        } else if self.accept(b'<') {
            let (name, None) = self.name(b'>')? else { return None };
            self.capture(Some(name))?
        } else {
            require(self.accept(b'='))?;
            let group = self.name(b')')?.1?;
            self.backreference(group as u32)?
        };
        Some(Some(vec![node]))
    }

    fn flagged(&mut self, is_at_start: bool) -> Option<Option<Vec<Node>>> {
        let (outer, added) = (self.flags, self.flag_letters());
        if added != 0 && self.accept(b')') {
            require(is_at_start)?;
            return self.add_global_flags(added).map(|()| None);
        }
        let removed = if self.accept(b'-') { Some(self.flag_letters()).filter(|&removed| removed != 0)? } else { 0 };
        require(removed & (added | flag::ALPHABETS) == 0 && self.accept(b':'))?;
        self.add_flags(added)?;
        self.flags &= !removed;
        let body = self.body()?;
        self.flags = outer;
        Some(Some(body))
    }
}
