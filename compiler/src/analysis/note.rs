//! The facts that analysis leaves in each node's index, so that no later question rescans a subtree.
//!
//! An expression's note is two flags and a number: its constant's if it has one, or else a name's symbol.

use super::{Analysis, SymbolId};
use crate::constant::Value;
use ruff_python_ast::{self as ast, AtomicNodeIndex, Expr, HasNodeIndex, NodeIndex};

const MAY_REBIND: u32 = 1;
const IS_CONSTANT: u32 = 2;
const FLAG_BITS: u32 = 2;

#[inline]
fn read(index: &AtomicNodeIndex) -> u32 {
    index.load().as_u32().unwrap_or(0)
}

/// Whether evaluating this could rebind a local: it has a walrus, a call, an `await` or a `yield`.
#[inline]
pub fn may_rebind(expression: &Expr) -> bool {
    read(expression.node_index()) & MAY_REBIND != 0
}

/// The symbol of a name that is not a constant.
#[inline]
pub fn symbol_of(name: &ast::ExprName) -> SymbolId {
    (read(&name.node_index) >> FLAG_BITS) as SymbolId
}

pub(super) fn set_symbol(name: &ast::ExprName, symbol: SymbolId) {
    name.node_index.set(NodeIndex::from((symbol as u32) << FLAG_BITS));
}

pub(super) fn set_may_rebind(expression: &Expr, may_rebind: bool) {
    expression.node_index().set(NodeIndex::from(if may_rebind { MAY_REBIND } else { 0 }));
}

pub(super) fn set_conditional_index(statement: &ast::StmtAnnAssign, index: Option<u32>) {
    statement.node_index.set(NodeIndex::from(index.map_or(0, |index| index + 1)));
}

impl<'a> Analysis<'a> {
    #[inline]
    pub fn constant(&self, expression: &Expr) -> Option<Value<'a>> {
        let note = read(expression.node_index());
        (note & IS_CONSTANT != 0).then(|| self.constants[(note >> FLAG_BITS) as usize])
    }

    /// The values of these expressions, if all are constant.
    pub fn constants(&self, arena: &'a bumpalo::Bump, expressions: &[Expr]) -> Option<&'a [Value<'a>]> {
        let values = expressions.iter().map(|expression| self.constant(expression));
        let all_known = values.clone().all(|value| value.is_some());
        all_known.then(|| &*arena.alloc_slice_fill_iter(values.map(|value| value.unwrap_or(Value::None))))
    }

    /// The number by which `__conditional_annotations__` records that this annotation was reached.
    pub fn conditional_index(&self, statement: &ast::StmtAnnAssign) -> Option<u32> {
        read(&statement.node_index).checked_sub(1)
    }

    pub(super) fn set_constant(&mut self, expression: &Expr, value: Value<'a>) {
        expression.node_index().set(NodeIndex::from((self.constants.len() as u32) << FLAG_BITS | IS_CONSTANT));
        self.constants.push(value);
    }
}
