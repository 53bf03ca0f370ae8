//! Reads `python.grammar`, a parsing expression grammar, once it is needed.
//!
//! | Notation | Meaning |
//! |---|---|
//! | `'x'`, `"x"`, `NAME` | A keyword or operator, a soft keyword, a kind of token. |
//! | `[x]`, `x*`, `x+`, `','.x+` | Optional, repeated, and repeated with a separator. |
//! | `&x`, `!x`, `&&'x'` | Followed by, not followed by, and a token whose absence is an error. |
//! | `~` | No later alternative is tried. |
//! | `^` | Matches only in the second pass, which looks for a known mistake. |
//! | `a=x`, `b=x` | Remembers where `x` is. |
//! | `{kind}` | What the rule has matched so far is one expression of this kind. `{}` is no expression. |
//! | `%name` | A test in `checks.rs`. |
//! | `%since(8, "X is")` | An error if the source must suit a version before 3.8. |
//! | `=> place "message"` | An error. The message may use `{a}`, `{text}`, `{line}` and `{string}`. |
//! | `(memo)`, `(quiet)` | The rule's results are remembered; or it runs as in the first pass. |

use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The number of a keyword, an operator or a kind of token.
pub type Terminal = u16;

/// The terminals with fixed numbers. The last matches a token that the grammar has no use for.
pub const KINDS: [&str; 12] = [
    "END",
    "NAME",
    "NUMBER",
    "STRING",
    "NEWLINE",
    "INDENT",
    "DEDENT",
    "STRING_START",
    "STRING_MIDDLE",
    "STRING_END",
    "TYPE_COMMENT",
    "OTHER",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    /// `a`
    Bound,
    /// `a..b`
    Between,
    /// `a..`: from `a` to as far as the tokenizer has read.
    Onwards,
    /// `end`: the last character of `a`.
    EndOfBound,
    /// `last`: the furthest token that has been read.
    Last,
    /// `next`: the token after the match.
    Next,
}

pub enum Item {
    Terminal(Terminal),
    SoftKeyword(&'static str),
    Rule(usize),
    Choice(Vec<Vec<Item>>),
    Optional(Box<Item>),
    /// At least so many, with a separator if there is one.
    Repeat(Box<Item>, usize, Option<Terminal>),
    Lookahead(Box<Item>, bool),
    Required(Terminal, &'static str),
    Cut,
    SecondPass,
    Bind(usize, Box<Item>),
    Node(&'static str),
    Check(&'static str),
    Since(u8, &'static str),
    Error(Spot, &'static str),
}

pub struct Rule {
    pub body: Item,
    pub is_remembered: bool,
    pub is_quiet: bool,
}

#[derive(Default)]
pub struct Grammar {
    pub rules: Vec<Rule>,
    pub rule_numbers: FxHashMap<String, usize>,
    /// Keywords and operators.
    pub terminals: FxHashMap<&'static str, Terminal>,
}

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let text = include_str!("python.grammar");
    let starts = text.match_indices('\n').map(|(index, _)| index + 1);
    let starts: Vec<_> = starts.filter(|&start| !text[start..].starts_with([' ', '\n'])).collect();
    let mut definitions = Vec::new();
    for definition in starts.windows(2).map(|bounds| &text[bounds[0]..bounds[1]]) {
        let Some((head, body)) = definition.split_once(':').filter(|_| !definition.starts_with('#')) else { continue };
        let prefixes: &[&str] = if head.starts_with('$') { &["def_", "lambda_"] } else { &[""] };
        definitions.extend(prefixes.iter().map(|&prefix| (head, body, prefix)));
    }
    let mut grammar = Grammar::default();
    for (number, (head, _, prefix)) in definitions.iter().enumerate() {
        grammar.rule_numbers.insert(head.split(' ').next().unwrap_or(head).replace('$', prefix), number);
    }
    for (head, rest, prefix) in definitions {
        let body = Reader { grammar: &mut grammar, rest, prefix }.choice();
        grammar.rules.push(Rule { body, is_remembered: head.ends_with("(memo)"), is_quiet: head.ends_with("(quiet)") });
    }
    grammar
});

struct Reader<'a> {
    grammar: &'a mut Grammar,
    rest: &'static str,
    /// What a dollar sign stands for.
    prefix: &'static str,
}

impl Reader<'_> {
    fn accept(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// The text up to `end`, which is dropped.
    fn until(&mut self, end: char) -> &'static str {
        let mut ends = self.rest.match_indices(end).map(|(index, _)| index);
        let length = ends.find(|&index| !self.rest[..index].ends_with('\\')).expect("the grammar is well formed");
        let (text, rest) = self.rest.split_at(length);
        self.rest = &rest[1..];
        text
    }

    fn word(&mut self) -> &'static str {
        let rest = self.rest.trim_start();
        self.rest = rest.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter));
        &rest[..rest.len() - self.rest.len()]
    }

    fn terminal(&mut self, text: &'static str) -> Terminal {
        let next = (KINDS.len() + self.grammar.terminals.len()) as Terminal;
        *self.grammar.terminals.entry(text).or_insert(next)
    }

    fn choice(&mut self) -> Item {
        self.accept("|");
        let mut alternatives = vec![Vec::new()];
        while !(self.rest.trim().is_empty() || self.accept(")") || self.accept("]")) {
            if self.accept("|") {
                alternatives.push(Vec::new());
            }
            let item = self.item();
            alternatives.last_mut().expect("there is a first alternative").push(item);
        }
        Item::Choice(alternatives)
    }

    fn item(&mut self) -> Item {
        if self.accept("=>") {
            let spot = match self.until('"').trim() {
                "a" => Spot::Bound,
                "a..b" => Spot::Between,
                "a.." => Spot::Onwards,
                "end" => Spot::EndOfBound,
                "last" => Spot::Last,
                _ => Spot::Next,
            };
            return Item::Error(spot, self.until('"'));
        }
        if self.accept("&&'") {
            let text = self.until('\'');
            return Item::Required(self.terminal(text), text);
        }
        if let Some(is_wanted) = [("&", true), ("!", false)].iter().find(|sign| self.accept(sign.0)).map(|sign| sign.1)
        {
            return Item::Lookahead(self.item().into(), is_wanted);
        }
        if let Some(slot) = ["a=", "b="].iter().position(|name| self.accept(name)) {
            return Item::Bind(slot, self.item().into());
        }
        match self.atom() {
            Item::Terminal(separator) if self.accept(".") => {
                let item = self.atom();
                self.accept("+");
                Item::Repeat(item.into(), 1, Some(separator))
            }
            item if self.accept("*") => Item::Repeat(item.into(), 0, None),
            item if self.accept("+") => Item::Repeat(item.into(), 1, None),
            item => item,
        }
    }

    fn atom(&mut self) -> Item {
        let opener =
            ["(", "[", "'", "\"", "{", "~", "^", "%since(", "%"].into_iter().find(|opener| self.accept(opener));
        match opener {
            Some("(") => self.choice(),
            Some("[") => Item::Optional(self.choice().into()),
            Some("'") => {
                let text = self.until('\'');
                Item::Terminal(self.terminal(text))
            }
            Some("\"") => Item::SoftKeyword(self.until('"')),
            Some("{") => Item::Node(self.until('}')),
            Some("~") => Item::Cut,
            Some("^") => Item::SecondPass,
            Some("%") => Item::Check(self.word()),
            Some(_) => {
                let version = self.until(',').parse().expect("a version is a number");
                let (_, subject, _) = (self.until('"'), self.until('"'), self.until(')'));
                Item::Since(version, subject)
            }
            None => match self.word() {
                name if KINDS.contains(&name) => Item::Terminal(kind(name)),
                name => Item::Rule(self.grammar.rule_numbers[&name.replace('$', self.prefix)]),
            },
        }
    }
}

/// The terminal for one of [`KINDS`].
pub fn kind(name: &str) -> Terminal {
    KINDS.iter().take_while(|&&other| other != name).count() as Terminal
}
