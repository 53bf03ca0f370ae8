//! The types that a site meets in its slow runs.

use super::advice;
use crate::interpreter::context::{Cx, Words};
use crate::interpreter::flow::At;
use crate::interpreter::generic::calls::callable_and_arguments;
use crate::native::Native;
use crate::prelude::*;
use crate::types::{BoundMethod, Function};
use pyvm_opcodes::{Advice, Field, Opcode};

const MOST_KINDS: usize = 8;

/// The runs that met the same types.
struct Kind {
    key: [u64; 2],
    name: String,
    runs: u64,
    advice: Option<Advice>,
}

/// Holds no reference, which would keep a class alive.
#[derive(Default)]
pub struct Seen {
    kinds: Vec<Kind>,
    others: u64,
}

fn is_large_int(value: &Value) -> bool {
    value.class().is::<Int>() && value.word().is_pointer()
}

/// A number for what the specializer would tell `value` apart by.
fn identity(value: &Value) -> u64 {
    let value = value.exact::<BoundMethod>().map_or(value, |method| &method.function);
    if let Some(function) = value.exact::<Function>() {
        function.code().as_value().id()
    } else if let Some(native) = value.downcast::<Native>() {
        std::ptr::from_ref(native.info).addr() as u64
    } else if value.downcast::<Type>().is_some() {
        !value.id()
    } else {
        value.class().to_value().id() + u64::from(is_large_int(value))
    }
}

fn describe(value: &Value) -> String {
    let value = value.exact::<BoundMethod>().map_or(value, |method| &method.function);
    if let Some(function) = value.exact::<Function>() {
        format!("function {}", function.code().qualname)
    } else if let Some(native) = value.downcast::<Native>() {
        format!("built-in {}", native.info.name)
    } else if let Some(class) = value.downcast::<Type>() {
        format!("class {}", **class)
    } else if is_large_int(value) {
        "large int".into()
    } else {
        value.class().to_string()
    }
}

impl Seen {
    /// Notes the operands of the instruction that is about to run.
    pub fn note(&mut self, at: At) {
        use Opcode::*;
        let instruction = &at.frame.routine().body.instructions[at.frame.routine().index_of(at.ip)];
        let mut words = Words::default();
        let cx = Cx::of(&mut words, at, instruction.opcode);
        let (first, second): (&Value, Option<&Value>) = match instruction.opcode {
            BINARY_OP | COMPARE_OP | LOAD_SUBSCR | STORE_SUBSCR => (&cx.b, Some(&cx.c)),
            JUMP_IF_COMPARE | JUMP_IF_CONTAINS => (&cx.a, Some(&cx.b)),
            LOAD_ATTR | STORE_ATTR | LOAD_METHOD | FOR_ITER => (&cx.b, None),
            JUMP_IF_TRUE => (&cx.a, None),
            CALL | CALL_KW | CALL_METHOD | CALL_METHOD_KW => {
                (&callable_and_arguments(cx, instruction.width(Field::B) as usize)[0], None)
            }
            _ => return,
        };
        let key = [identity(first), second.map_or(0, identity)];
        if let Some(kind) = self.kinds.iter_mut().find(|kind| kind.key == key) {
            kind.runs += 1;
        } else if self.kinds.len() < MOST_KINDS {
            let names: Vec<_> = std::iter::once(first).chain(second).map(describe).collect();
            let advice = advice::of_operands(cx, instruction.opcode);
            self.kinds.push(Kind { key, name: names.join(", "), runs: 1, advice });
        } else {
            self.others += 1;
        }
    }

    /// What the operands of most slow runs show to be the cause, if they show one.
    pub fn advice(&self, opcode: Opcode) -> Option<Advice> {
        let commonest = self.kinds.iter().max_by_key(|kind| kind.runs)?;
        commonest.advice.or_else(|| advice::of_variety(opcode).filter(|_| self.others > commonest.runs))
    }

    /// The commonest first.
    pub fn into_list(self) -> Vec<(String, u64)> {
        let mut list: Vec<_> = self.kinds.into_iter().map(|kind| (kind.name, kind.runs)).collect();
        list.sort_by_key(|&(_, runs)| std::cmp::Reverse(runs));
        list.extend((self.others > 0).then(|| ("others".to_owned(), self.others)));
        list
    }
}
