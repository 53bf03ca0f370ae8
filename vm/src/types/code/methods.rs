//! The methods and attributes of code objects.

use super::{Body, Code, Image, constant, malformed};
use crate::interpreter::Routine;
use crate::prelude::*;
use pyvm_opcodes::{CodeFlags, Instruction, LocalKind, Position};

impl Code {
    fn locals_of_kind(&self, thread: &mut Thread, kind: LocalKind) -> PyResult<Obj<Tuple>> {
        let body = self.body(thread)?;
        let names = body.local_names.iter().zip(&body.local_kinds).filter(|(_, other)| other.contains(kind));
        Ok(Tuple::from_vec(thread, names.map(|(name, _)| name.to_value()).collect()))
    }
}

fn names_from(thread: &Thread, names: &Tuple) -> PyResult<Vec<Obj<Str>>> {
    let intern = |name: &Value| name.downcast().map(|name| thread.intern_str(name));
    names
        .iter()
        .map(|name| {
            intern(name).ok_or_else(|| {
                raise!(thread, TypeError, "name tuples must contain only strings, not '{}'", name.class())
            })
        })
        .collect()
}

impl Body {
    fn rename_locals(&mut self, thread: &Thread, kind: LocalKind, names: Option<&Tuple>) -> PyResult<()> {
        let Some(names) = names.map(|names| names_from(thread, names)).transpose()? else { return Ok(()) };
        let places: Vec<_> =
            self.local_names.iter_mut().zip(&self.local_kinds).filter(|(_, other)| other.contains(kind)).collect();
        if places.len() != names.len() {
            bail!(thread, ValueError, "code: variables can be renamed, but their number is fixed by the registers");
        }
        places.into_iter().zip(names).for_each(|((place, _), name)| *place = name);
        Ok(())
    }

    fn shift_lines(&mut self, by: u32) {
        let shift = |line: u32| if line == 0 { 0 } else { line.wrapping_add(by) };
        let moved = self.positions().map(|position| Position {
            line: shift(position.line),
            end_line: shift(position.end_line),
            ..position
        });
        self.positions = Position::encode_all(moved).into();
    }
}

#[methods]
impl Code {
    fn __new__(_class: &Type, thread: &mut Thread, _args: Args) -> PyResult {
        bail!(
            thread,
            NotImplementedError,
            "pyvm cannot build a code object from its parts; use compile() or code.replace()"
        )
    }

    /// Copy the code object, with some of its fields replaced.
    fn replace(
        &self,
        thread: &mut Thread,
        #[keyword]
        #[optional]
        co_argcount: Option<u32>,
        #[optional] co_posonlyargcount: Option<u32>,
        #[optional] co_kwonlyargcount: Option<u32>,
        #[optional] co_flags: Option<u32>,
        #[optional] co_firstlineno: Option<u32>,
        #[optional] co_code: Option<&Bytes>,
        #[optional] co_consts: Option<Obj<Tuple>>,
        #[optional] co_names: Option<&Tuple>,
        #[optional] co_varnames: Option<&Tuple>,
        #[optional] co_freevars: Option<&Tuple>,
        #[optional] co_cellvars: Option<&Tuple>,
        #[optional] co_filename: Option<Obj<Str>>,
        #[optional] co_name: Option<Obj<Str>>,
        #[optional] co_qualname: Option<Obj<Str>>,
    ) -> PyResult<Obj<Code>> {
        let (mut head, mut body) = (self.head(), self.body(thread)?.clone());
        let counts = [
            (&mut head.arg_count, co_argcount),
            (&mut head.positional_only_count, co_posonlyargcount),
            (&mut head.keyword_only_count, co_kwonlyargcount),
        ];
        counts
            .into_iter()
            .for_each(|(count, given)| *count = given.map_or(*count, |given| given.try_into().unwrap_or(u16::MAX)));
        head.flags = co_flags.map_or(head.flags, CodeFlags::from_bits_retain);
        if let Some(line) = co_firstlineno {
            body.shift_lines(line.wrapping_sub(std::mem::replace(&mut head.first_line, line)));
        }
        if let Some(bytes) = co_code {
            let (whole, []) = bytes.as_chunks() else { bail!(thread, ValueError, "code: co_code is malformed") };
            body.instructions = whole
                .iter()
                .map(Instruction::from_bytes)
                .collect::<Result<_, _>>()
                .map_err(|error| malformed(thread, error))?;
        }
        body.constants = co_consts.unwrap_or(body.constants);
        if let Some(names) = co_names {
            body.names = names_from(thread, names)?.into();
        }
        for (kind, names) in
            [(LocalKind::PLAIN, co_varnames), (LocalKind::FREE, co_freevars), (LocalKind::CELL, co_cellvars)]
        {
            body.rename_locals(thread, kind, names)?;
        }
        pyvm_opcodes::verify(&head, &body.to_format(thread, constant::to_outline)?)
            .map_err(|error| malformed(thread, error))?;

        let copy = Code::with_head(
            thread,
            head,
            &co_filename.unwrap_or_else(|| self.filename.get()),
            Image::Static(&[]),
            false,
        );
        let (name, qualname) =
            (co_name.unwrap_or_else(|| self.name.clone()), co_qualname.unwrap_or_else(|| self.qualname.clone()));
        let copy = thread.make(Code { name, qualname, ..copy });
        copy.routine.0.get_or_init(|| Routine::link(thread, &copy, body));
        Ok(copy)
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
        let alike = self.head() == other.head()
            && ours.to_format(thread, constant::to_outline)? == theirs.to_format(thread, constant::to_outline)?;
        Ok(Value::from_bool(alike && ops::equal(thread, ours.constants.as_value(), theirs.constants.as_value())?))
    }

    fn __hash__(&self) -> i64 {
        self.qualname.hash() ^ i64::from(self.first_line)
    }

    /// Iterate over source spans, one for each two bytes of `co_code`.
    fn co_positions(&self, thread: &mut Thread) -> PyResult {
        let spans = self.body(thread)?.positions().flat_map(|Position { line, end_line, column, end_column }| {
            let part = |number| Some(number).filter(|_| line != 0);
            std::iter::repeat_n(
                thread.value((part(line), part(end_line), part(column), part(end_column))),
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
        self.body(thread).map(|body| body.instructions.iter().flat_map(|instruction| instruction.to_bytes()).collect())
    }
}
