//! Tidies control flow: threads jumps, drops dead code and moves handlers out of line.
//!
//! No step removes the only instruction of a line, so that tracing sees every line that runs. Handlers keep their
//! order and follow the code that they guard, so every loop has a backward jump.

use super::{Handler, Item};
use pyvm_opcodes::Opcode::{FOR_ITER, JUMP, NOP, RETURN_VALUE};
use pyvm_opcodes::{ExceptionHandler, Instruction, NEGATED, Position};

/// Bounds the following of jumps, which may form a cycle.
const MAX_HOPS: usize = 32;

/// Where a handler starts, if anything leads there.
pub struct Entry {
    pub target: Option<u32>,
    pub depth: u16,
}

/// Code whose jumps hold the indexes of their targets.
pub struct Flow {
    pub items: Vec<Item>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Never,
    Normally,
    ByException,
}

impl Item {
    fn opcode(&self) -> pyvm_opcodes::Opcode {
        self.instruction.opcode
    }

    fn line(&self) -> u32 {
        self.position.line
    }

    fn target(&self) -> Option<usize> {
        self.opcode().jumps().then_some(self.instruction.c as usize)
    }

    fn jump_to(self, target: usize) -> Item {
        Item { instruction: Instruction { c: target as u32, ..Instruction::new(JUMP) }, ..self }
    }
}

impl Flow {
    pub fn optimize(&mut self, first_line: u32) {
        let is_target = self.targets();
        self.continue_lines(&is_target);
        if is_target.contains(&true) {
            self.thread_jumps(&is_target);
            self.lay_out(&is_target);
            let is_target = self.targets();
            self.continue_lines(&is_target);
            self.drop_needless(&is_target);
        } else {
            self.drop_needless(&is_target);
        }
        // Even an empty body runs on some line.
        if self.items.iter().all(|item| item.line() == 0)
            && let Some(exit) = self.items.last_mut()
        {
            exit.position = Position { line: first_line, end_line: first_line, column: 0, end_column: 0 };
        }
    }

    fn targets(&self) -> Vec<bool> {
        let mut is_target = vec![false; self.items.len()];
        let entries = self.entries.iter().filter_map(|entry| Some(entry.target? as usize));
        self.items.iter().filter_map(Item::target).chain(entries).for_each(|target| is_target[target] = true);
        is_target
    }

    /// Gives an instruction with no position that of the only one that leads to it.
    fn continue_lines(&mut self, is_target: &[bool]) {
        let mut previous = Position::default();
        for (item, &is_target) in self.items.iter_mut().zip(is_target) {
            if item.line() == 0 && !is_target {
                item.position = previous;
            }
            previous = item.position;
        }
    }

    /// Whether running this instruction may be the only sign that its line ran.
    fn starts_line(&self, index: usize, is_target: &[bool]) -> bool {
        let line = self.items[index].line();
        line != 0 && (index == 0 || is_target[index] || self.items[index - 1].line() != line)
    }

    fn thread_jumps(&mut self, is_target: &[bool]) {
        for index in 0..is_target.len() {
            let jump = self.items[index];
            let Some(mut target) = jump.target().filter(|_| jump.opcode() != FOR_ITER) else { continue };
            for _ in 0..MAX_HOPS {
                let next = &self.items[target];
                if next.opcode() != JUMP || next.line() != 0 && next.line() != jump.line() {
                    break;
                }
                target = next.instruction.c as usize;
            }
            self.items[index].instruction.c = target as u32;
            let exit = self.items[target];
            if exit.opcode() != RETURN_VALUE {
                continue;
            }
            // An implicit return belongs to the line that led to it, so each way there gets its own.
            let copy = if exit.line() == 0 { Item { position: jump.position, ..exit } } else { exit };
            if jump.opcode() == JUMP && (copy.line() == jump.line() || !self.starts_line(index, is_target)) {
                self.items[index] = copy;
            } else if exit.line() == 0 {
                self.items[index].instruction.c = self.items.len() as u32;
                self.items.push(copy);
            }
        }
    }

    fn reach(&self) -> Vec<Reach> {
        let mut reach = vec![Reach::Never; self.items.len()];
        let (mut pending, mut handlers) = (vec![0], Vec::new());
        for manner in [Reach::Normally, Reach::ByException] {
            while let Some(mut index) = pending.pop() {
                let mut last_handler = None;
                while reach[index] == Reach::Never {
                    reach[index] = manner;
                    let item = &self.items[index];
                    pending.extend(item.target());
                    if let Some(Handler(handler)) = item.handler.filter(|_| item.handler != last_handler) {
                        let entry = self.entries[handler as usize].target.map(|target| target as usize);
                        if manner == Reach::Normally { &mut handlers } else { &mut pending }.extend(entry);
                        last_handler = item.handler;
                    }
                    index += usize::from(item.opcode().falls_through());
                }
            }
            pending = std::mem::take(&mut handlers);
        }
        reach
    }

    /// Keeps what can be reached, with the code that only exceptions reach last.
    fn lay_out(&mut self, is_target: &[bool]) {
        let reach = self.reach();
        let mut items = Vec::with_capacity(self.items.len() + 4);
        let mut new_indexes = vec![0; self.items.len()];
        for manner in [Reach::Normally, Reach::ByException] {
            let mut order = (0..reach.len()).filter(|&index| reach[index] == manner).peekable();
            while let Some(index) = order.next() {
                let item = self.items[index];
                new_indexes[index] = items.len() as u32;
                // A jump to the bottom of a loop can fetch the next item itself.
                if let Some(target) = item.target().filter(|_| item.opcode() == JUMP)
                    && let step = self.items[target]
                    && step.opcode() == FOR_ITER
                    && step.target() != Some(index + 1)
                    && order.peek() != Some(&target)
                    && !self.starts_line(index, is_target)
                {
                    items.extend([step, step.jump_to(target + 1)]);
                    continue;
                }
                items.push(item);
                if item.opcode().falls_through() && reach[index + 1] != manner {
                    items.push(Item { handler: self.items[index + 1].handler, ..item }.jump_to(index + 1));
                }
            }
        }
        self.items = items;
        for entry in &mut self.entries {
            entry.target = entry.target.filter(|&target| reach[target as usize] != Reach::Never);
        }
        self.renumber(&new_indexes);
    }

    /// Drops jumps to the next instruction, jumps that a test can make itself, and `NOP`s that hold no line.
    fn drop_needless(&mut self, is_target: &[bool]) {
        let mut new_indexes = Vec::with_capacity(self.items.len());
        let mut kept: usize = 0;
        // Whether a jump leads to the next instruction that is kept.
        let mut is_entered = false;
        for (index, &is_target) in is_target.iter().enumerate() {
            new_indexes.push(kept as u32);
            is_entered |= is_target;
            let mut item = self.items[index];
            if item.opcode() == JUMP && item.target() == Some(index + 1) {
                item.instruction = Instruction::new(NOP);
            }
            let next_line = self.items.get(index + 1).map(Item::line);
            let previous = kept.checked_sub(1).map(|previous| &mut self.items[previous]);
            let previous = previous.filter(|previous| !is_entered && previous.line() == item.line());
            match (item.opcode(), previous) {
                (NOP, previous) if previous.is_some() || item.line() == 0 || next_line == Some(item.line()) => {}
                (JUMP, Some(test)) if test.target() == Some(index + 1) && !matches!(test.opcode(), JUMP | FOR_ITER) => {
                    test.instruction.x ^= NEGATED;
                    test.instruction.c = item.instruction.c;
                }
                _ => {
                    self.items[kept] = item;
                    kept += 1;
                    is_entered = false;
                }
            }
        }
        if kept < self.items.len() {
            self.items.truncate(kept);
            self.renumber(&new_indexes);
        }
    }

    fn renumber(&mut self, new_indexes: &[u32]) {
        let jumps = self.items.iter_mut().filter(|item| item.opcode().jumps()).map(|item| &mut item.instruction.c);
        for target in jumps.chain(self.entries.iter_mut().filter_map(|entry| entry.target.as_mut())) {
            *target = new_indexes[*target as usize];
        }
    }

    pub fn exception_table(&self) -> Vec<ExceptionHandler> {
        let mut table = Vec::new();
        let mut start = 0;
        for run in self.items.chunk_by(|one, next| one.handler == next.handler) {
            let end = start + run.len() as u32;
            if let Some(Handler(handler)) = run[0].handler
                && let Entry { target: Some(target), depth } = self.entries[handler as usize]
            {
                table.push(ExceptionHandler { start, end, target, depth });
            }
            start = end;
        }
        table
    }
}
