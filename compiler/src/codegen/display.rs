//! Tuple, list, set and dict displays, and the argument lists that are built like them.

use super::Generator;
use crate::analysis::may_rebind;
use crate::assemble::{Operand, Register, take};
use crate::constant::Value;
use pyvm_opcodes::Intrinsic;
use pyvm_opcodes::Opcode::{self, *};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::TextRange;

/// How many items wait in temporaries before the rest are added one by one. Every call of the code pays for them.
pub const MAX_WAITING_ITEMS: usize = 32;

/// A constant display this long is copied from one constant.
const MIN_COPIED_ITEMS: usize = 3;

/// The opcodes that build a collection, add one item and add many.
type Growth = [Opcode; 3];

const LIST: Growth = [BUILD_LIST, LIST_APPEND, LIST_EXTEND];
const SET: Growth = [BUILD_SET, SET_ADD, SET_UPDATE];

impl<'a> Generator<'a> {
    pub fn tuple(&mut self, items: &'a [Expr], range: TextRange, dest: Register) {
        let first = self.code.scratch();
        if items.len() > MAX_WAITING_ITEMS || items.iter().any(Expr::is_starred_expr) {
            self.push_list(first, items, range);
            return self.intrinsic(Intrinsic::ListToTuple, first, dest);
        }
        items.iter().for_each(|item| _ = self.push(item));
        self.at(range);
        self.build(BUILD_TUPLE, first, dest);
    }

    pub fn list(&mut self, items: &'a [Expr], range: TextRange, dest: Register) {
        let first = self.code.scratch();
        self.collection(LIST, first, items, range, dest);
    }

    pub fn set(&mut self, items: &'a [Expr], range: TextRange, dest: Register) {
        let first = self.code.scratch();
        self.collection(SET, first, items, range, dest);
    }

    /// Replaces the temporaries from `first` up with a list of them and of `items`.
    pub fn push_list(&mut self, first: Register, items: &'a [Expr], range: TextRange) {
        self.collection(LIST, first, items, range, first);
        self.code.allocate();
    }

    /// Builds from the temporaries from `first` up, and frees them.
    pub fn build(&mut self, opcode: Opcode, first: Register, dest: Register) {
        self.code.emit(opcode, dest, first, self.code.top - first);
        self.code.top = first;
    }

    /// Replaces the temporaries from `first` up with what is built from them.
    pub fn push_built(&mut self, opcode: Opcode, first: Register) -> Register {
        self.build(opcode, first, first);
        self.code.allocate()
    }

    fn collection(&mut self, growth: Growth, first: Register, items: &'a [Expr], range: TextRange, dest: Register) {
        let [build, add, extend] = growth;
        if items.len() >= MIN_COPIED_ITEMS
            && let Some(values) = self.analysis.constants(self.context.arena, items)
        {
            self.at(range);
            self.push_built(build, first);
            let values = self.constant(if growth == SET { Value::FrozenSet(values) } else { Value::Tuple(values) });
            self.code.emit(extend, first, values, 0);
        } else {
            let waiting = items.iter().take(MAX_WAITING_ITEMS).take_while(|item| !item.is_starred_expr()).count();
            items[..waiting].iter().for_each(|item| _ = self.push(item));
            self.at(range);
            if waiting == items.len() {
                return self.build(build, first, dest);
            }
            self.push_built(build, first);
            for item in &items[waiting..] {
                let (opcode, item) = item.as_starred_expr().map_or((add, item), |starred| (extend, &starred.value));
                let item = self.operand(item);
                self.at(range);
                self.code.emit(opcode, first, item, 0);
                self.code.top = first + 1;
            }
        }
        self.move_to(dest, take(first));
        self.code.top = first;
    }

    /// An operand that is only searched or iterated over, so that a display need not be mutable.
    pub fn collection_operand(&mut self, collection: &'a Expr) -> Operand {
        let known = |items| self.analysis.constants(self.context.arena, items);
        match collection {
            Expr::List(list) if let Some(values) = known(&list.elts) => self.constant(Value::Tuple(values)),
            Expr::Set(set) if let Some(values) = known(&set.elts) => self.constant(Value::FrozenSet(values)),
            Expr::List(list) if list.len() <= MAX_WAITING_ITEMS && !list.iter().any(Expr::is_starred_expr) => {
                let tuple = self.code.scratch();
                self.tuple(&list.elts, list.range, tuple);
                take(self.code.allocate())
            }
            _ => self.operand(collection),
        }
    }

    pub fn dict(&mut self, dict: &'a ast::ExprDict, dest: Register) {
        let first = self.code.scratch();
        let mut waiting = 0;
        while let Some(ast::DictItem { key: Some(key), value }) = dict.items.get(waiting)
            && 2 * waiting < MAX_WAITING_ITEMS
        {
            self.push(key);
            self.push(value);
            waiting += 1;
        }
        self.at(dict);
        if waiting == dict.len() {
            return self.build(BUILD_MAP, first, dest);
        }
        self.push_built(BUILD_MAP, first);
        for item in &dict.items[waiting..] {
            let key = item.key.as_ref().map(|key| self.lasting_operand(key, may_rebind(&item.value)));
            let value = self.operand(&item.value);
            self.at(dict);
            match key {
                Some(key) => self.code.emit(MAP_ADD, first, key, value),
                None => self.code.emit(DICT_UPDATE, first, value, 0),
            }
            self.code.top = first + 1;
        }
        self.move_to(dest, take(first));
    }

    /// Adds an entry to the dict in the last temporary. `value` evaluates what goes with the name.
    pub fn add_named(
        &mut self,
        dict: Register,
        name: &'a str,
        range: TextRange,
        value: impl FnOnce(&mut Self) -> Operand,
    ) {
        let (key, value) = (self.constant(Value::text(name)), value(self));
        self.at(range);
        self.code.emit(MAP_ADD, dict, key, value);
        self.code.top = dict + 1;
    }

    pub fn push_empty(&mut self, opcode: Opcode) -> Register {
        self.push_built(opcode, self.code.top)
    }
}
