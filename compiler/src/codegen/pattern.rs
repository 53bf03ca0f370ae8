//! `match` statements.
//!
//! The parts of a subject stay in temporaries until the whole pattern has matched, and only then are names bound.
//! A test that fails jumps into a ladder of `CLEAR`s, at the rung for the temporaries then in use.

use super::Generator;
use crate::assemble::{Label, Operand, Register, take};
use crate::constant::Value;
use crate::unparse::repr;
use crate::with_stack;
use pyvm_opcodes::Opcode::{self, *};
use pyvm_opcodes::{BinaryOp, CompareOp, Intrinsic, NEGATED};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Pattern, Singleton};
use ruff_text_size::TextRange;
use rustc_hash::{FxHashMap, FxHashSet};

/// One try at matching: a case, or an alternative of an or-pattern.
struct Attempt<'a> {
    /// The first temporary that belongs to it.
    base: Register,
    /// Rung `n` releases `n` temporaries.
    ladder: Vec<Label>,
    captures: Vec<(&'a str, Operand)>,
    captured_names: FxHashSet<&'a str>,
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(
        pattern,
        Pattern::MatchAs(ast::PatternMatchAs { pattern: None, name: None, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name: None, .. })
    )
}

/// The names that a pattern binds.
struct CapturedNames<'a>(Vec<&'a str>);

impl<'a> Visitor<'a> for CapturedNames<'a> {
    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::MatchOr(choice) => {
                with_stack(|| choice.patterns.iter().take(1).for_each(|first| self.visit_pattern(first)))
            }
            _ => with_stack(|| visitor::walk_pattern(self, pattern)),
        }
        self.0.extend(crate::analysis::captured_name(pattern).map(ast::Identifier::as_str));
    }

    fn visit_expr(&mut self, _: &'a Expr) {}
}

impl<'a> Generator<'a> {
    pub fn match_statement(&mut self, statement: &'a ast::StmtMatch) {
        // A guard runs after names are bound, and `as` binds its name after those inside it.
        let is_at_risk = statement.cases.iter().any(|case| {
            case.guard.is_some()
                || matches!(case.pattern, Pattern::MatchAs(ast::PatternMatchAs { pattern: Some(_), .. }))
        });
        let top = self.code.top;
        let subject = self.lasting_operand(&statement.subject, is_at_risk);
        if !subject.is_taken() {
            self.at(&*statement.subject);
            self.mark_line();
        }
        let end = self.code.label();
        for (index, case) in statement.cases.iter().enumerate() {
            let mut attempt = self.new_attempt();
            let may_be_irrefutable = case.guard.is_some() || index + 1 == statement.cases.len();
            self.at(&case.pattern);
            self.mark_line();
            self.pattern(&case.pattern, subject.borrowed(), may_be_irrefutable, &mut attempt);
            self.at(&case.pattern);
            self.succeed(&mut attempt, |this, name, value| this.store(this.symbol(name), value));
            case.guard.iter().for_each(|guard| self.branch(guard, false, attempt.ladder[0]));
            self.release(subject);
            self.code.top = top;
            self.statements(&case.body);
            self.code.jump_quietly(end);
            self.place_ladder(&attempt, &case.pattern);
        }
        self.release(subject);
        self.code.place(end);
    }

    fn new_attempt(&mut self) -> Attempt<'a> {
        Attempt {
            base: self.code.top,
            ladder: vec![self.code.label()],
            captures: Vec::new(),
            captured_names: FxHashSet::default(),
        }
    }

    /// Hands each capture to `bind`, and releases the attempt's other temporaries.
    fn succeed(&mut self, attempt: &mut Attempt<'a>, mut bind: impl FnMut(&mut Self, &'a str, Operand)) {
        let temporaries = attempt.base..self.code.top;
        let own =
            |value: Operand| (value == value.index.into() && temporaries.contains(&value.index)).then_some(value.index);
        let last_uses: FxHashMap<_, _> = (attempt.captures.iter().enumerate())
            .filter_map(|(index, &(_, value))| Some((own(value)?, index)))
            .collect();
        for (index, &(name, value)) in attempt.captures.iter().enumerate() {
            let is_last_use = own(value).is_some_and(|register| last_uses[&register] == index);
            bind(self, name, if is_last_use { take(value.index) } else { value });
        }
        temporaries.filter(|register| !last_uses.contains_key(register)).for_each(|register| self.clear(register));
        self.code.top = attempt.base;
    }

    fn place_ladder(&mut self, attempt: &Attempt, pattern: &Pattern) {
        self.at(pattern);
        for (count, &rung) in attempt.ladder.iter().enumerate().rev() {
            self.code.place(rung);
            if count > 0 {
                self.clear(attempt.base + count as u32 - 1);
            }
        }
        self.code.top = attempt.base;
    }

    /// Gives up on the attempt if a test holds. Temporaries that the test takes must have been freed.
    fn fail_if(&mut self, opcode: Opcode, x: u8, a: Operand, b: impl Into<Operand>, attempt: &mut Attempt) {
        let count = (self.code.top - attempt.base) as usize;
        while attempt.ladder.len() <= count {
            attempt.ladder.push(self.code.label());
        }
        self.code.jump_if(opcode, x, a, b, attempt.ladder[count]);
    }

    fn capture(&mut self, name: &'a str, value: Operand, range: TextRange, attempt: &mut Attempt<'a>) {
        if !attempt.captured_names.insert(name) {
            self.context.error(range, format!("multiple assignments to name '{name}' in pattern"));
        }
        attempt.captures.push((name, value));
    }

    /// Matches a subject, which is borrowed.
    fn pattern(&mut self, pattern: &'a Pattern, subject: Operand, may_be_irrefutable: bool, attempt: &mut Attempt<'a>) {
        let top = self.code.top;
        self.at(pattern);
        with_stack(|| match pattern {
            Pattern::MatchValue(ast::PatternMatchValue { value, .. }) => {
                if !value.is_attribute_expr() && self.analysis.constant(value).is_none() {
                    self.context.error(pattern, "patterns may only match literals and attribute lookups");
                }
                let value = self.operand(value);
                self.code.top = top;
                self.fail_if(JUMP_IF_COMPARE, CompareOp::Eq as u8 | NEGATED, subject, value, attempt);
            }
            Pattern::MatchSingleton(singleton) if singleton.value == Singleton::None => {
                self.fail_if(JUMP_IF_NONE, NEGATED, subject, 0, attempt);
            }
            Pattern::MatchSingleton(singleton) => {
                let value = self.constant(Value::Bool(singleton.value == Singleton::True));
                self.code.top = top;
                self.fail_if(JUMP_IF_IS, NEGATED, subject, value, attempt);
            }
            Pattern::MatchSequence(sequence) => self.sequence_pattern(sequence, subject, attempt),
            Pattern::MatchMapping(mapping) => self.mapping_pattern(mapping, subject, attempt),
            Pattern::MatchClass(class) => self.class_pattern(class, subject, attempt),
            Pattern::MatchOr(choice) => self.or_pattern(choice, subject, may_be_irrefutable, attempt),
            Pattern::MatchStar(star) => {
                star.name.iter().for_each(|name| self.capture(name, subject, star.range, attempt))
            }
            Pattern::MatchAs(ast::PatternMatchAs { pattern: inner, name, range, .. }) => {
                match (inner, name) {
                    (Some(inner), _) => self.pattern(inner, subject, may_be_irrefutable, attempt),
                    _ if may_be_irrefutable => {}
                    (_, None) => self.context.error(range, "wildcard makes remaining patterns unreachable"),
                    (_, Some(name)) => {
                        self.context
                            .error(range, format!("name capture '{name}' makes remaining patterns unreachable"));
                    }
                }
                name.iter().for_each(|name| self.capture(name, subject, *range, attempt));
            }
        });
    }

    /// Matches each pattern against the next of the temporaries from `first` up.
    fn subpatterns(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pattern>,
        first: Register,
        attempt: &mut Attempt<'a>,
    ) {
        (first..).zip(patterns).for_each(|(part, pattern)| self.pattern(pattern, part.into(), true, attempt));
    }

    fn push_length(&mut self, subject: Operand) -> Register {
        let length = self.push_operand(subject);
        self.push_intrinsic(Intrinsic::Length, length)
    }

    fn require_length(&mut self, subject: Operand, operator: CompareOp, bound: usize, attempt: &mut Attempt) {
        let (length, bound) = (self.push_length(subject), self.constant(Value::count(bound)));
        self.code.top = length;
        self.fail_if(JUMP_IF_COMPARE, operator as u8 | NEGATED, take(length), bound, attempt);
    }

    fn sequence_pattern(
        &mut self,
        sequence: &'a ast::PatternMatchSequence,
        subject: Operand,
        attempt: &mut Attempt<'a>,
    ) {
        let patterns = &sequence.patterns;
        let star = patterns.iter().position(Pattern::is_match_star);
        if star != patterns.iter().rposition(Pattern::is_match_star) {
            self.context.error(sequence, "multiple starred names in sequence pattern");
        }
        self.fail_if(JUMP_IF_SEQUENCE, NEGATED, subject, 0, attempt);
        match star {
            None => self.require_length(subject, CompareOp::Eq, patterns.len(), attempt),
            Some(_) if patterns.len() > 1 => self.require_length(subject, CompareOp::Ge, patterns.len() - 1, attempt),
            Some(_) => {}
        }
        if patterns.iter().all(is_wildcard) {
            return;
        }
        let Some(star) = star.filter(|&star| is_wildcard(&patterns[star])) else {
            if star.is_some_and(|star| star > u8::MAX.into()) {
                self.context.error(sequence, "too many expressions in star-unpacking sequence pattern");
            }
            let first = self.push_unpacked(subject, patterns.len() as u32, star);
            return self.subpatterns(patterns, first, attempt);
        };
        // Indexing spares a walk over the items that `*_` ignores.
        for (index, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !is_wildcard(pattern)) {
            self.at(sequence);
            let item = self.code.scratch();
            let key = if index < star {
                self.constant(Value::count(index))
            } else {
                let (length, distance) =
                    (self.push_length(subject), self.constant(Value::count(patterns.len() - index)));
                self.code.emit_with(BINARY_OP, BinaryOp::Subtract as u8, length, take(length), distance);
                take(length)
            };
            self.code.emit(LOAD_SUBSCR, item, subject, key);
            self.code.top = item + 1;
            self.pattern(pattern, item.into(), true, attempt);
        }
    }

    /// Fails if the last temporary is `None`. Otherwise replaces that tuple with its `count` items.
    fn unpack_match(&mut self, tuple: Register, count: usize, attempt: &mut Attempt) -> Register {
        if count == 0 {
            self.code.top = tuple;
            self.fail_if(JUMP_IF_NONE, 0, take(tuple), 0, attempt);
            return tuple;
        }
        self.fail_if(JUMP_IF_NONE, 0, tuple.into(), 0, attempt);
        self.code.top = tuple;
        self.push_unpacked(take(tuple), count as u32, None)
    }

    fn mapping_pattern(&mut self, mapping: &'a ast::PatternMatchMapping, subject: Operand, attempt: &mut Attempt<'a>) {
        self.check_keys(mapping);
        self.fail_if(JUMP_IF_MAPPING, NEGATED, subject, 0, attempt);
        let count = mapping.keys.len();
        // The keys are needed again only to leave them out of the rest.
        let kept_keys = (mapping.rest.is_some() && count > 0).then_some(self.code.top);
        if count > 0 {
            self.require_length(subject, CompareOp::Ge, count, attempt);
            kept_keys.iter().for_each(|_| self.push_keys(mapping));
            let values = self.push_operand(subject);
            match kept_keys {
                Some(keys) => _ = self.push_operand(keys.into()),
                None => self.push_keys(mapping),
            }
            self.push_intrinsic(Intrinsic::MatchKeys, values);
            let first = self.unpack_match(values, count, attempt);
            self.subpatterns(&mapping.patterns, first, attempt);
        }
        let Some(name) = &mapping.rest else { return };
        self.at(mapping);
        let rest = self.push_empty(BUILD_MAP);
        self.code.emit(DICT_UPDATE, rest, subject, 0);
        if let Some(keys) = kept_keys {
            let first = self.push_unpacked(keys.into(), count as u32, None);
            (first..self.code.top).for_each(|key| self.code.emit(DELETE_SUBSCR, 0, rest, take(key)));
            self.code.top = first;
        }
        self.capture(name, rest.into(), mapping.range, attempt);
    }

    fn push_keys(&mut self, mapping: &'a ast::PatternMatchMapping) {
        let keys = self.code.scratch();
        match self.analysis.constants(self.context.arena, &mapping.keys) {
            Some(values) => self.load_constant(Value::Tuple(values), keys),
            None => self.tuple(&mapping.keys, mapping.range, keys),
        }
        self.code.allocate();
    }

    fn check_keys(&self, mapping: &ast::PatternMatchMapping) {
        let mut seen = FxHashSet::default();
        for key in &mapping.keys {
            match self.analysis.constant(key) {
                Some(value) if !seen.insert(value.canonical()) => {
                    self.context.error(mapping, format!("mapping pattern checks duplicate key ({})", repr(value)));
                }
                None if !key.is_attribute_expr() => {
                    self.context.error(mapping, "mapping pattern keys may only match literals and attribute lookups");
                }
                _ => {}
            }
        }
    }

    fn class_pattern(&mut self, class: &'a ast::PatternMatchClass, subject: Operand, attempt: &mut Attempt<'a>) {
        let ast::PatternArguments { patterns, keywords, .. } = &class.arguments;
        let mut seen = FxHashSet::default();
        if let Some(keyword) = keywords.iter().find(|keyword| !seen.insert(keyword.attr.as_str())) {
            self.context.error(&keyword.pattern, format!("attribute name repeated in class pattern: {}", keyword.attr));
        }
        let attributes = self.push_operand(subject);
        self.push(&class.cls);
        self.at(class);
        self.push_constant(Value::count(patterns.len()));
        self.push_constant(Value::names(self.context.arena, keywords.iter().map(|keyword| keyword.attr.as_str())));
        self.push_intrinsic(Intrinsic::MatchClass, attributes);
        let first = self.unpack_match(attributes, patterns.len() + keywords.len(), attempt);
        self.subpatterns(patterns.iter().chain(keywords.iter().map(|keyword| &keyword.pattern)), first, attempt);
    }

    /// Whichever alternative matches leaves its captures in the same temporaries.
    fn or_pattern(
        &mut self,
        choice: &'a ast::PatternMatchOr,
        subject: Operand,
        may_be_irrefutable: bool,
        attempt: &mut Attempt<'a>,
    ) {
        let mut names = CapturedNames(Vec::new());
        choice.patterns.iter().take(1).for_each(|first| names.visit_pattern(first));
        let (first, matched) = (self.code.allocate_run(names.0.len() as u32), self.code.label());
        let slots: FxHashMap<_, _> = names.0.iter().copied().zip(first..).collect();
        for (index, pattern) in choice.patterns.iter().enumerate() {
            let mut alternative = self.new_attempt();
            self.pattern(pattern, subject, may_be_irrefutable && index + 1 == choice.patterns.len(), &mut alternative);
            if alternative.captures.len() != slots.len()
                || alternative.captures.iter().any(|(name, _)| !slots.contains_key(name))
            {
                return self.context.error(choice, "alternative patterns bind different names");
            }
            self.succeed(&mut alternative, |this, name, value| this.move_to(slots[name], value));
            self.code.jump(matched);
            self.place_ladder(&alternative, pattern);
        }
        let top = std::mem::replace(&mut self.code.top, first);
        self.fail_if(JUMP, 0, 0.into(), 0, attempt);
        self.code.top = top;
        self.code.place(matched);
        (first..).zip(names.0).for_each(|(slot, name)| self.capture(name, slot.into(), choice.range, attempt));
    }
}
