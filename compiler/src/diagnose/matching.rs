//! Matches tokens against the grammar's rules.

use super::Recognizer;
use super::grammar::{GRAMMAR, Item, Spot};
use crate::token::Kind;
use crate::{ErrorKind, SyntaxError, with_stack};
use smallvec::SmallVec;

/// More rules than the deepest tree that can be compiled has inside one another.
const MAX_DEPTH: usize = 40_000;

/// An expression, in just the detail that messages need.
pub struct Node {
    /// How a message refers to it.
    pub kind: &'static str,
    pub first: usize,
    pub last: usize,
    pub children: SmallVec<[usize; 2]>,
}

/// Where a match ended and the expressions that it found, or `None` if there was none.
pub type Remembered = Option<(usize, SmallVec<[usize; 2]>)>;

/// The lexemes that a part of a rule matched, and its last expression.
#[derive(Clone, Copy, Default)]
pub struct Bound {
    pub first: usize,
    pub last: usize,
    pub node: Option<usize>,
}

/// One attempt at a rule.
pub struct Attempt {
    pub start: usize,
    /// The height of the stack at the start.
    pub base: usize,
    pub bound: [Bound; 2],
}

type Outcome = Result<bool, SyntaxError>;

impl Recognizer<'_> {
    pub(super) fn rule(&mut self, number: usize) -> Outcome {
        let rule = &GRAMMAR.rules[number];
        let mut attempt = Attempt { start: self.at, base: self.stack.len(), bound: Default::default() };
        if rule.is_remembered
            && let Some(known) = self.remembered.get(&(number, self.at))
        {
            let Some((end, nodes)) = known else { return Ok(false) };
            self.at = *end;
            self.stack.extend(nodes);
            return Ok(true);
        }
        if self.depth == MAX_DEPTH {
            return Err(self.error_at_token(Spot::Last, "source nests too deeply").of_kind(ErrorKind::TooDeep));
        }
        let Some(budget) = self.budget.checked_sub(1) else { return Ok(false) };
        let was_second_pass = self.is_second_pass;
        (self.budget, self.depth, self.is_second_pass) = (budget, self.depth + 1, was_second_pass && !rule.is_quiet);
        let outcome = with_stack(|| self.item(&rule.body, &mut attempt));
        (self.depth, self.is_second_pass) = (self.depth - 1, was_second_pass);
        let is_match = outcome?;
        if rule.is_remembered {
            let found = is_match.then(|| (self.at, self.stack[attempt.base..].into()));
            self.remembered.insert((number, attempt.start), found);
        }
        Ok(is_match)
    }

    /// Matches an item, or leaves the place and the stack as they were.
    fn item(&mut self, item: &'static Item, attempt: &mut Attempt) -> Outcome {
        let (start, height) = (self.at, self.stack.len());
        let is_match = match item {
            Item::Terminal(terminal) => return self.terminal(*terminal),
            Item::SoftKeyword(word) => {
                let is_match = self.peek()?.token.kind == Kind::Name && self.spelling(self.at) == *word;
                self.at += 1;
                is_match
            }
            Item::Rule(number) => self.rule(*number)?,
            Item::Choice(alternatives) => self.choice(alternatives, attempt)?,
            Item::Optional(item) => self.item(item, attempt).map(|_| true)?,
            Item::Repeat(item, least, separator) => {
                let (mut count, mut end) = (0, self.at);
                while self.item(item, attempt)? {
                    (count, end) = (count + 1, self.at);
                    if !separator.map_or(Ok(true), |separator| self.terminal(separator))? {
                        break;
                    }
                }
                self.at = end;
                count >= *least
            }
            Item::Lookahead(item, is_wanted) => {
                let is_match = self.item(item, attempt)?;
                self.at = start;
                self.stack.truncate(height);
                is_match == *is_wanted
            }
            Item::Required(terminal, text) => {
                return match self.terminal(*terminal)? {
                    true => Ok(true),
                    false => Err(self.error_over(start, start, &format!("expected '{text}'"))),
                };
            }
            Item::Cut => true,
            Item::SecondPass => self.is_second_pass,
            Item::Bind(slot, item) => {
                let is_match = self.item(item, attempt)?;
                if is_match {
                    attempt.bound[*slot] = self.bound(start, height);
                }
                is_match
            }
            Item::Node(kind) => {
                self.wrap(kind, attempt);
                true
            }
            Item::Check(name) => self.check(name, attempt)?,
            Item::Since(version, subject) => self.require_version(*version, subject).map(|()| true)?,
            // Once rules are refused for want of budget, a mistake that seems to match may not be there.
            Item::Error(..) if self.budget == 0 => false,
            Item::Error(spot, message) => return Err(self.mistake(*spot, message, attempt)),
        };
        if !is_match {
            self.at = start;
            self.stack.truncate(height);
        }
        Ok(is_match)
    }

    #[inline]
    fn terminal(&mut self, terminal: super::Terminal) -> Outcome {
        let is_match = self.peek()?.terminal == terminal;
        self.at += usize::from(is_match);
        Ok(is_match)
    }

    fn choice(&mut self, alternatives: &'static [Vec<Item>], attempt: &mut Attempt) -> Outcome {
        let (start, height) = (self.at, self.stack.len());
        'alternatives: for items in alternatives {
            let mut is_cut = false;
            for item in items {
                is_cut |= matches!(item, Item::Cut);
                if !self.item(item, attempt)? {
                    self.at = start;
                    self.stack.truncate(height);
                    if is_cut { return Ok(false) } else { continue 'alternatives }
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// What has been matched since the lexeme `start`. Expressions leave out the parentheses around them.
    fn bound(&self, start: usize, height: usize) -> Bound {
        match self.stack.get(height).zip(self.stack.last()) {
            Some((&first, &last)) => Bound { first: self.nodes[first].first, ..self.bound_of(last) },
            None => Bound { first: start, last: self.at.saturating_sub(1), node: None },
        }
    }

    pub(super) fn bound_of(&self, node: usize) -> Bound {
        Bound { first: self.nodes[node].first, last: self.nodes[node].last, node: Some(node) }
    }

    /// Makes all that the rule has matched one expression, or none if `kind` is empty.
    pub(super) fn wrap(&mut self, kind: &'static str, attempt: &Attempt) {
        let children = self.stack.drain(attempt.base..).collect();
        if !kind.is_empty() {
            self.stack.push(self.nodes.len());
            self.nodes.push(Node { kind, first: attempt.start, last: self.at - 1, children });
        }
    }

    pub(super) fn require_version(&mut self, version: u8, subject: &str) -> Result<(), SyntaxError> {
        if self.options.feature_version.is_none_or(|wanted| wanted >= version) {
            return Ok(());
        }
        Err(self.error_at_token(Spot::Last, &format!("{subject} only supported in Python 3.{version} and greater")))
    }
}
