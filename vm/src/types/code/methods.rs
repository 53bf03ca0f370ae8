//! The methods and attributes of code objects.

use super::Code;
use super::parts::Parts;
use crate::prelude::*;
use foldhash::fast::FixedState;
use pyvm_opcodes::{Instruction, LocalKind, Opcode, Position};
use std::hash::BuildHasher;

impl Code {
    fn locals_of_kind(&self, thread: &mut Thread, kind: LocalKind) -> PyResult<Obj<Tuple>> {
        self.body(thread).map(|body| body.variables(thread, kind))
    }
}

/// Whether `-X no_debug_ranges` hides columns.
fn hides_columns(thread: &Thread) -> bool {
    let options = thread.sys().get_name(thread, name!(thread, "_xoptions")).and_then(Value::downcast::<Dict>);
    options.is_some_and(|options| options.get_name(thread, name!(thread, "no_debug_ranges")).is_some())
}

#[methods]
impl Code {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        argcount: i32,
        posonlyargcount: i32,
        kwonlyargcount: i32,
        nlocals: i32,
        stacksize: i32,
        flags: i32,
        codestring: &Bytes,
        constants: Obj<Tuple>,
        names: Obj<Tuple>,
        varnames: Obj<Tuple>,
        filename: Obj<Str>,
        name: Obj<Str>,
        qualname: Obj<Str>,
        firstlineno: i32,
        linetable: &Bytes,
        exceptiontable: &Bytes,
        #[optional] freevars: Option<Obj<Tuple>>,
        #[optional] cellvars: Option<Obj<Tuple>>,
    ) -> PyResult<Obj<Code>> {
        let parts = Parts {
            counts: [argcount, posonlyargcount, kwonlyargcount, nlocals, stacksize],
            flags,
            first_line: firstlineno,
            instructions: codestring.to_vec(),
            constants,
            names,
            variables: [varnames, cellvars.unwrap_or_else(Tuple::empty), freevars.unwrap_or_else(Tuple::empty)],
            filename,
            name,
            qualname,
            line_table: linetable.to_vec(),
            side_table: exceptiontable.to_vec(),
        };
        parts.build(thread, "code: ")
    }

    /// Copy the code object, with some of its fields replaced.
    fn replace(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[optional]
        co_argcount: Option<i32>,
        #[optional] co_posonlyargcount: Option<i32>,
        #[optional] co_kwonlyargcount: Option<i32>,
        #[optional] co_nlocals: Option<i32>,
        #[optional] co_stacksize: Option<i32>,
        #[optional] co_flags: Option<i32>,
        #[optional] co_firstlineno: Option<i32>,
        #[optional] co_code: Option<&Bytes>,
        #[optional] co_consts: Option<Obj<Tuple>>,
        #[optional] co_names: Option<Obj<Tuple>>,
        #[optional] co_varnames: Option<Obj<Tuple>>,
        #[optional] co_freevars: Option<Obj<Tuple>>,
        #[optional] co_cellvars: Option<Obj<Tuple>>,
        #[optional] co_filename: Option<Obj<Str>>,
        #[optional] co_name: Option<Obj<Str>>,
        #[optional] co_qualname: Option<Obj<Str>>,
        #[optional] co_linetable: Option<&Bytes>,
        #[optional] co_exceptiontable: Option<&Bytes>,
    ) -> PyResult<Obj<Code>> {
        let own = Parts::of(thread, self)?;
        let counts = [co_argcount, co_posonlyargcount, co_kwonlyargcount, co_nlocals, co_stacksize];
        let [plain, cells, free] = own.variables;
        let parts = Parts {
            counts: std::array::from_fn(|index| counts[index].unwrap_or(own.counts[index])),
            flags: co_flags.unwrap_or(own.flags),
            first_line: co_firstlineno.unwrap_or(own.first_line),
            instructions: co_code.map_or(own.instructions, |bytes| bytes.to_vec()),
            constants: co_consts.unwrap_or(own.constants),
            names: co_names.unwrap_or(own.names),
            variables: [co_varnames.unwrap_or(plain), co_cellvars.unwrap_or(cells), co_freevars.unwrap_or(free)],
            filename: co_filename.unwrap_or(own.filename),
            name: co_name.unwrap_or(own.name),
            qualname: co_qualname.unwrap_or(own.qualname),
            line_table: co_linetable.map_or(own.line_table, |bytes| bytes.to_vec()),
            side_table: co_exceptiontable.map_or(own.side_table, |bytes| bytes.to_vec()),
        };
        parts.build(thread, "co_")
    }

    fn __replace__(this: &Value, thread: &mut Thread, args: Args) -> PyResult {
        let replace = ops::get_attr(thread, this, name!(thread, "replace"))?;
        ops::call_args(thread, &replace, args)
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<code object {} at {:#x}, file \"{}\", line {}>",
            this.name,
            this.as_value().id(),
            this.filename.get(),
            this.first_line
        )
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Code>() else { return Ok(ops::or_not_implemented(None)) };
        let (ours, theirs) = (self.body(thread)?, other.body(thread)?);
        let alike = self.head() == other.head() && self.outline(thread)? == other.outline(thread)?;
        Ok(Value::from_bool(alike && ops::equal(thread, ours.constants.as_value(), theirs.constants.as_value())?))
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        let body = self.body(thread)?;
        let counts = (self.first_line, self.arg_count, self.positional_only_count, self.keyword_only_count);
        let identity = (self.qualname.hash(), counts, &body.instructions[..body.instructions.len().min(8)]);
        Ok((FixedState::default().hash_one(identity) >> 2) as i64)
    }

    /// Iterate over source spans, one for each two bytes of `co_code`.
    fn co_positions(&self, thread: &mut Thread) -> PyResult {
        let has_columns = !hides_columns(thread);
        let spans = self.body(thread)?.positions().flat_map(|Position { line, end_line, column, end_column }| {
            let part = |number| Some(number).filter(|_| line != 0);
            let in_line = |column| part(column).filter(|_| has_columns);
            std::iter::repeat_n(
                thread.value((part(line), part(end_line), in_line(column), in_line(end_column))),
                Instruction::SIZE / 2,
            )
        });
        let spans = thread.value(spans.collect::<Vec<_>>());
        ops::iter(thread, &spans)
    }

    /// Iterate over `(start, end, line)`, for each run of `co_code` that belongs to one line.
    fn co_lines(&self, thread: &mut Thread) -> PyResult {
        let lines: Vec<u32> = self.body(thread)?.positions().map(|position| position.line).collect();
        let runs = lines.chunk_by(u32::eq).scan(0, |end, run| {
            let start = std::mem::replace(end, *end + run.len() * Instruction::SIZE);
            Some(thread.value((start, *end, Some(run[0]).filter(|&line| line != 0))))
        });
        let runs = thread.value(runs.collect::<Vec<_>>());
        ops::iter(thread, &runs)
    }

    #[getter]
    fn co_name(&self) -> Obj<Str> {
        self.name.clone()
    }

    #[getter]
    fn co_qualname(&self) -> Obj<Str> {
        self.qualname.clone()
    }

    #[getter]
    fn co_filename(&self) -> Obj<Str> {
        self.filename.get()
    }

    #[getter]
    fn co_flags(&self) -> u32 {
        self.flags.bits()
    }

    #[getter]
    fn co_firstlineno(&self) -> u32 {
        self.first_line
    }

    #[getter]
    fn co_argcount(&self) -> u16 {
        self.arg_count
    }

    #[getter]
    fn co_posonlyargcount(&self) -> u16 {
        self.positional_only_count
    }

    #[getter]
    fn co_kwonlyargcount(&self) -> u16 {
        self.keyword_only_count
    }

    #[getter]
    fn co_nlocals(&self, thread: &mut Thread) -> PyResult<usize> {
        self.locals_of_kind(thread, LocalKind::PLAIN).map(|names| names.len())
    }

    /// The number of temporary registers.
    #[getter]
    fn co_stacksize(&self, thread: &mut Thread) -> PyResult<usize> {
        self.body(thread).map(|body| usize::from(body.register_count) - body.local_names.len())
    }

    #[getter]
    fn co_varnames(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.locals_of_kind(thread, LocalKind::PLAIN)
    }

    #[getter]
    fn co_cellvars(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.locals_of_kind(thread, LocalKind::CELL)
    }

    #[getter]
    fn co_freevars(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.locals_of_kind(thread, LocalKind::FREE)
    }

    #[getter]
    fn co_names(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.body(thread).map(|body| Tuple::collect(thread, body.names.iter().map(Obj::to_value)))
    }

    #[getter]
    fn co_consts(&self, thread: &mut Thread) -> PyResult<Obj<Tuple>> {
        self.body(thread).map(|body| body.constants.clone())
    }

    #[getter]
    fn co_code(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        self.body(thread).map(|body| body.instruction_bytes())
    }

    #[getter]
    fn co_linetable(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        self.body(thread).map(|body| body.line_table(self))
    }

    #[getter]
    fn co_exceptiontable(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        self.body(thread).map(|body| body.side_table(self))
    }

    /// Pairs of bytes, each a step in the offset and a signed step in the line.
    #[getter]
    fn co_lnotab(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        thread.warn::<exc::DeprecationWarning>(1, "co_lnotab is deprecated, use co_lines instead.")?;
        let (mut table, mut offset, mut line) = (Vec::new(), 0, i64::from(self.first_line));
        for (index, position) in self.body(thread)?.positions().enumerate().filter(|(_, position)| position.line != 0) {
            while line != position.line.into() {
                let gap = index * Instruction::SIZE - offset;
                let step = if gap > 255 { 0 } else { (i64::from(position.line) - line).clamp(-128, 127) };
                table.extend([gap.min(255) as u8, step as u8]);
                (offset, line) = (offset + gap.min(255), line + step);
            }
        }
        Ok(table)
    }

    /// Iterate over `(offset, left, right)`, for each jump that may or may not be taken.
    fn co_branches(&self, thread: &mut Thread) -> PyResult {
        let jumps = self.body(thread)?.instructions.iter().enumerate();
        let branches =
            jumps.filter(|(_, jump)| jump.opcode.jumps() && jump.opcode != Opcode::JUMP).map(|(index, jump)| {
                let [offset, next, target] = [index, index + 1, jump.c as usize].map(|index| index * Instruction::SIZE);
                // A loop's body is its left branch.
                thread.value(if jump.opcode == Opcode::FOR_ITER {
                    (offset, target, next)
                } else {
                    (offset, next, target)
                })
            });
        let branches = thread.value(branches.collect::<Vec<_>>());
        ops::iter(thread, &branches)
    }
}
