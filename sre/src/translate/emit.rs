//! Writing nodes in the format that `re._compiler` has.

use super::{Greed, Node, Set, width};
use crate::case::Fold;
use crate::code::op;

struct Code(Vec<u32>);

pub(super) fn program(nodes: &[Node]) -> Vec<u32> {
    let (least, most) = width(nodes);
    let [least, most] = [least, most].map(|bound| bound.try_into().unwrap_or(u32::MAX));
    let mut code = Code(vec![op::INFO, 4, 0, least, most]);
    code.sequence(nodes);
    code.0.push(op::SUCCESS);
    code.0
}

impl Code {
    /// Writes the length of what `contents` writes, which counts itself, and then that.
    fn block(&mut self, contents: impl FnOnce(&mut Code)) {
        let start = self.0.len();
        self.0.push(0);
        contents(self);
        self.0[start] = (self.0.len() - start) as u32;
    }

    fn construct(&mut self, opcode: u32, head: &[u32], body: &[Node], tail: &[u32]) {
        self.0.push(opcode);
        self.block(|code| {
            code.0.extend(head);
            code.sequence(body);
            code.0.extend(tail);
        });
    }

    fn sequence(&mut self, nodes: &[Node]) {
        nodes.iter().for_each(|node| self.node(node));
    }

    fn node(&mut self, node: &Node) {
        match *node {
            Node::Char(code) => self.0.extend([op::LITERAL, code]),
            Node::Set(ref set) => self.set(set),
            Node::At(place) => self.0.extend([op::AT, place]),
            Node::Backreference { opcode, group } => self.0.extend([opcode, group]),
            Node::Capture(group, ref body) => {
                self.0.extend([op::MARK, 2 * group]);
                self.sequence(body);
                self.0.extend([op::MARK, 2 * group + 1]);
            }
            Node::Atomic(ref body) => self.construct(op::ATOMIC_GROUP, &[], body, &[op::SUCCESS]),
            Node::Look { is_negative, behind, ref body } => {
                self.construct(if is_negative { op::ASSERT_NOT } else { op::ASSERT }, &[behind], body, &[op::SUCCESS]);
            }
            Node::Repeat { min, max, greed, ref body } => {
                let (of_one, opcode, end) = match greed {
                    Greed::Greedy => (op::REPEAT_ONE, op::REPEAT, op::MAX_UNTIL),
                    Greed::Lazy => (op::MIN_REPEAT_ONE, op::REPEAT, op::MIN_UNTIL),
                    Greed::Possessive => (op::POSSESSIVE_REPEAT_ONE, op::POSSESSIVE_REPEAT, op::SUCCESS),
                };
                if let [Node::Char(_) | Node::Set(_)] = body[..] {
                    self.construct(of_one, &[min, max], body, &[op::SUCCESS]);
                } else {
                    self.construct(opcode, &[min, max], body, &[]);
                    self.0.push(end);
                }
            }
            Node::Choice(ref arms) => self.choice(arms),
        }
    }

    fn choice(&mut self, arms: &[Vec<Node>]) {
        self.0.push(op::BRANCH);
        let mut exits = Vec::with_capacity(arms.len());
        for arm in arms {
            self.block(|code| {
                code.sequence(arm);
                code.0.extend([op::JUMP, 0]);
            });
            exits.push(self.0.len() - 1);
        }
        self.0.push(op::FAILURE);
        exits.into_iter().for_each(|exit| self.0[exit] = (self.0.len() - exit) as u32);
    }

    fn set(&mut self, set: &Set) {
        match (set.is_negated, set.only_member()) {
            (true, Some(code)) => return self.0.extend([op::NOT_LITERAL, code]),
            (true, None) if set.ranges.is_empty() && set.categories == 0 => return self.0.push(op::ANY_ALL),
            _ => {}
        }
        self.0.push(match set.fold {
            Fold::Ascii => op::IN_IGNORE,
            Fold::Unicode => op::IN_UNI_IGNORE,
            Fold::None | Fold::Locale => op::IN,
        });
        self.block(|code| {
            code.0.extend(set.is_negated.then_some(op::NEGATE));
            code.0.extend(set.ranges.iter().flat_map(|&(first, last)| [op::RANGE, first, last]));
            let categories =
                (0..u32::BITS - set.categories.leading_zeros()).filter(|bit| set.categories >> bit & 1 != 0);
            code.0.extend(categories.flat_map(|category| [op::CATEGORY, category]));
            code.0.push(op::FAILURE);
        });
    }
}
