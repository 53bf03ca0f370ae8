//! Assignment, augmented assignment and `del`.

use super::Generator;
use super::expression::binary_operator;
use crate::analysis::{may_rebind, symbol_of};
use crate::assemble::{Operand, Register, take};
use crate::with_stack;
use pyvm_opcodes::IN_PLACE;
use pyvm_opcodes::Opcode::*;
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::{Ranged, TextRange};
use smallvec::SmallVec;

/// Longer parallel assignments go through a tuple, since ordering their moves takes quadratic time.
const MAX_PARALLEL: usize = 16;

/// The items of a tuple or list display.
fn items(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => Some(elts),
        _ => None,
    }
}

impl<'a> Generator<'a> {
    pub fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) {
        let Some((last, others)) = targets.split_last() else { return };
        let top = self.code.top;
        if others.is_empty()
            && let (Some(targets), Expr::Tuple(ast::ExprTuple { elts: values, .. })) = (items(last), value)
            && (1..=MAX_PARALLEL).contains(&targets.len())
            && targets.len() == values.len()
            && !targets.iter().chain(values).any(Expr::is_starred_expr)
        {
            self.parallel_assignment(targets, values);
        } else {
            // Unpacking reads its source before it binds anything, so it matters only to the targets after it.
            let is_at_risk = others.iter().any(|target| may_rebind(target) || items(target).is_some())
                || may_rebind(last) && items(last).is_none();
            let (value, others) = match self.as_local(&targets[0]) {
                Some(local) if !is_at_risk => {
                    self.evaluate(value, local);
                    (local.into(), &targets[1..])
                }
                _ => (self.lasting_operand(value, is_at_risk), targets),
            };
            for (index, target) in others.iter().enumerate() {
                self.assign(target, if index + 1 == others.len() { value } else { value.borrowed() });
            }
        }
        self.code.top = top;
    }

    /// `a, b = c, d`, with no tuple.
    fn parallel_assignment(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        let locals: SmallVec<[Option<Register>; 4]> = targets.iter().map(|target| self.as_local(target)).collect();
        let is_plain =
            locals.iter().enumerate().all(|(index, local)| local.is_some() && !locals[..index].contains(local));
        // CPython binds up to three locals from the right, which the finalizers of their old values can tell.
        let is_reversed = is_plain && targets.len() <= 3;
        let mut moves: SmallVec<[(&'a Expr, Operand); 4]> = SmallVec::new();
        for (index, (target, value)) in targets.iter().zip(values).enumerate() {
            let mut is_at_risk = values[index + 1..].iter().any(may_rebind);
            if !is_plain {
                let source = self
                    .analysis
                    .constant(value)
                    .is_none()
                    .then(|| self.as_local(value.as_named_expr().map_or(value, |named| &named.target)));
                is_at_risk |= locals[..index].contains(&source.flatten())
                    || targets[..=index].iter().any(|target| may_rebind(target) || items(target).is_some());
                if is_at_risk && source.flatten().is_some() {
                    moves.push((target, take(self.push(value))));
                    continue;
                }
            } else if let Some(local) = locals[index].filter(|_| is_reversed && index + 1 == targets.len())
                && moves.iter().all(|&(_, source)| source != local.into())
                && !value.is_name_expr()
            {
                self.evaluate(value, local);
                break;
            }
            moves.push((target, self.lasting_operand(value, is_at_risk)));
        }
        if is_reversed {
            moves.reverse();
        }
        while !moves.is_empty() {
            let is_read = |index: usize| {
                let dest = self.as_local(moves[index].0).map(Operand::from);
                moves.iter().enumerate().any(|(other, &(_, source))| other != index && Some(source) == dest)
            };
            let ready = if is_plain { (0..moves.len()).find(|&index| !is_read(index)) } else { Some(0) };
            let Some(ready) = ready else {
                // Only cycles are left. One is opened by saving a value.
                self.at(moves[0].0);
                moves[0].1 = take(self.push_operand(moves[0].1));
                continue;
            };
            let (target, source) = moves.remove(ready);
            self.assign(target, source);
        }
    }

    /// Stores a value, which must outlast whatever evaluating the target does to locals.
    pub fn assign(&mut self, target: &'a Expr, value: Operand) {
        let top = self.code.top;
        match target {
            Expr::Name(name) => {
                self.at(name);
                self.store(symbol_of(name), value);
            }
            Expr::Attribute(attribute) => {
                let object = self.operand(&attribute.value);
                let name = self.at_attribute(attribute);
                self.code.emit(STORE_ATTR, value, object, name);
            }
            Expr::Subscript(subscript) => {
                let (container, key) = self.operands(&subscript.value, &subscript.slice);
                self.at(subscript);
                self.code.emit(STORE_SUBSCR, value, container, key);
            }
            _ => match items(target) {
                Some(targets) => with_stack(|| self.unpack(targets, value, target.range())),
                None => self.context.error(target, "starred assignment target must be in a list or tuple"),
            },
        }
        self.code.top = top;
    }

    fn unpack(&mut self, targets: &'a [Expr], value: Operand, range: TextRange) {
        self.at(range);
        let count = targets.len() as u32;
        let first_local = targets.first().and_then(|target| self.as_local(target));
        if let Some(first) = first_local {
            if let [_, second] = targets
                && !second.is_starred_expr()
            {
                let local = self.as_local(second).filter(|&local| local != first);
                let dest = local.unwrap_or_else(|| self.code.allocate());
                self.code.emit(UNPACK_PAIR, first, dest, value);
                if local.is_none() {
                    self.assign(second, take(dest));
                }
                return;
            }
            if (first..).zip(targets).all(|(register, target)| self.as_local(target) == Some(register)) {
                return self.code.emit(UNPACK_SEQUENCE, first, value, count);
            }
        }
        let star = targets.iter().position(Expr::is_starred_expr);
        if star != targets.iter().rposition(Expr::is_starred_expr) {
            self.context.error(range, "multiple starred expressions in assignment");
        }
        if star.is_some_and(|star| star > u8::MAX.into()) {
            self.context.error(range, "too many expressions in star-unpacking assignment");
        }
        let first = self.push_unpacked(value, count, star);
        for (register, target) in (first..).zip(targets) {
            self.assign(target.as_starred_expr().map_or(target, |starred| &starred.value), take(register));
        }
    }

    /// Unpacks into `count` new temporaries, of which the one at `star` gets a list.
    pub fn push_unpacked(&mut self, value: Operand, count: u32, star: Option<usize>) -> Register {
        let first = self.code.allocate_run(count);
        match star {
            Some(star) => self.code.emit_with(UNPACK_EX, star as u8, first, value, count - star as u32 - 1),
            None if count == 2 => self.code.emit(UNPACK_PAIR, first, first + 1, value),
            None => self.code.emit(UNPACK_SEQUENCE, first, value, count),
        }
        first
    }

    pub fn augmented_assignment(&mut self, statement: &'a ast::StmtAugAssign) {
        let is_at_risk = may_rebind(&statement.value);
        let update = |this: &mut Self, old: Operand, dest: Register| {
            let value = this.operand(&statement.value);
            this.at(statement);
            this.code.emit_with(BINARY_OP, binary_operator(statement.op) | IN_PLACE, dest, old, value);
        };
        match &*statement.target {
            Expr::Attribute(attribute) => {
                let object = self.lasting_operand(&attribute.value, is_at_risk);
                let (name, value) = (self.at_attribute(attribute), self.code.allocate());
                self.code.emit(LOAD_ATTR, value, object.borrowed(), name);
                update(self, take(value), value);
                self.at_attribute(attribute);
                self.code.emit(STORE_ATTR, take(value), object, name);
            }
            Expr::Subscript(subscript) => {
                let container = self.lasting_operand(&subscript.value, is_at_risk || may_rebind(&subscript.slice));
                let key = self.lasting_operand(&subscript.slice, is_at_risk);
                let value = self.code.allocate();
                self.at(subscript);
                self.code.emit(LOAD_SUBSCR, value, container.borrowed(), key.borrowed());
                update(self, take(value), value);
                self.at(subscript);
                self.code.emit(STORE_SUBSCR, take(value), container, key);
            }
            target => {
                let old = self.lasting_operand(target, is_at_risk);
                let local = self.as_local(target);
                update(self, old, local.unwrap_or(old.index));
                if local.is_none() {
                    self.assign(target, old);
                }
            }
        }
    }

    pub fn delete_target(&mut self, target: &'a Expr) {
        let top = self.code.top;
        match target {
            Expr::Name(name) => self.delete(symbol_of(name), name.range),
            Expr::Attribute(attribute) => {
                let object = self.operand(&attribute.value);
                let name = self.at_attribute(attribute);
                self.code.emit(DELETE_ATTR, 0, object, name);
            }
            Expr::Subscript(subscript) => {
                let (container, key) = self.operands(&subscript.value, &subscript.slice);
                self.at(subscript);
                self.code.emit(DELETE_SUBSCR, 0, container, key);
            }
            _ => with_stack(|| items(target).into_iter().flatten().for_each(|target| self.delete_target(target))),
        }
        self.code.top = top;
    }
}
