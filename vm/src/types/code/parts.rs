//! Building a code object from the values of its attributes, for `CodeType(...)` and `replace`.

use super::{Body, Code, Image, constant, malformed};
use crate::interpreter::Routine;
use crate::prelude::*;
use pyvm_opcodes::{CodeFlags, CodeHead, LocalKind, Position, SideTable, wordcode};

/// What the first line is in `co_linetable`, which must mean the same wherever the code starts. Lines before the
/// first then stay clear of zero, which means no line.
const TABLE_FIRST_LINE: u32 = 1 << 30;

/// The kinds of local that `co_varnames`, `co_cellvars` and `co_freevars` list.
const LISTED: [LocalKind; 3] = [LocalKind::PLAIN, LocalKind::CELL, LocalKind::FREE];

pub struct Parts {
    /// Of positional, positional-only and keyword-only parameters, of plain locals and of temporaries.
    pub counts: [i32; 5],
    pub flags: i32,
    pub first_line: i32,
    pub instructions: Vec<u8>,
    pub constants: Obj<Tuple>,
    pub names: Obj<Tuple>,
    /// As in [`LISTED`].
    pub variables: [Obj<Tuple>; 3],
    pub filename: Obj<Str>,
    pub name: Obj<Str>,
    pub qualname: Obj<Str>,
    pub line_table: Vec<u8>,
    pub side_table: Vec<u8>,
}

fn shift_lines(positions: &[u8], from: u32, to: u32) -> Vec<u8> {
    let shift = |line: u32| if line == 0 { 0 } else { line.wrapping_sub(from).wrapping_add(to) };
    let moved =
        Position::decode_all(positions).map(|at| Position { line: shift(at.line), end_line: shift(at.end_line), ..at });
    Position::encode_all(moved)
}

fn names_from(thread: &Thread, names: &Tuple) -> PyResult<Vec<Obj<Str>>> {
    let intern = |name: &Value| match name.downcast() {
        Some(name) => Ok(thread.intern_str(name)),
        None => Err(raise!(thread, TypeError, "name tuples must contain only strings, not '{}'", name.class())),
    };
    names.iter().map(intern).collect()
}

/// Gives each local its name and kind. If `kinds` does not fit the lists, they are laid out one after another.
fn lay_out(kinds: Vec<LocalKind>, lists: [Vec<Obj<Str>>; 3]) -> (Vec<Obj<Str>>, Vec<LocalKind>) {
    let fits = |(listed, names): (&LocalKind, &Vec<_>)| {
        kinds.iter().filter(|kind| kind.contains(*listed)).count() == names.len()
    };
    if LISTED.iter().zip(&lists).all(fits) {
        let mut lists = lists.map(Vec::into_iter);
        let name_of = |kind: &LocalKind| {
            let names = LISTED.iter().zip(&mut lists).filter(|(listed, _)| kind.contains(**listed));
            names.map(|(_, names)| names.next()).fold(None, Option::or).unwrap_or_else(Str::empty)
        };
        return (kinds.iter().map(name_of).collect(), kinds);
    }
    let [plain, cells, free] = lists;
    let mut places: hashbrown::HashMap<_, _> = plain.iter().map(|name| name.as_value().id()).zip(0..).collect();
    let mut locals: Vec<_> = plain.into_iter().map(|name| (name, LocalKind::PLAIN)).collect();
    for name in cells {
        match places.remove(&name.as_value().id()) {
            Some::<usize>(place) => locals[place].1 |= LocalKind::CELL,
            None => locals.push((name, LocalKind::CELL)),
        }
    }
    locals.into_iter().chain(free.into_iter().map(|name| (name, LocalKind::FREE))).unzip()
}

impl Body {
    pub(super) fn variables(&self, thread: &Thread, kind: LocalKind) -> Obj<Tuple> {
        let names = self.local_names.iter().zip(&self.local_kinds).filter(|(_, other)| other.contains(kind));
        Tuple::from_vec(thread, names.map(|(name, _)| name.to_value()).collect())
    }

    pub(super) fn instruction_bytes(&self) -> Vec<u8> {
        wordcode::encode(&self.instructions)
    }

    pub(super) fn line_table(&self, code: &Code) -> Vec<u8> {
        shift_lines(self.positions.bytes(), code.first_line, TABLE_FIRST_LINE)
    }

    pub(super) fn side_table(&self, code: &Code) -> Vec<u8> {
        let is_plain = self.local_kinds.iter().all(|&kind| kind == LocalKind::PLAIN);
        let kinds = if is_plain { Vec::new() } else { self.local_kinds.to_vec() };
        SideTable { handlers: self.handlers.to_vec(), kinds, captures: code.captures.to_vec() }.encode()
    }
}

impl Parts {
    pub fn of(thread: &mut Thread, code: &Code) -> PyResult<Parts> {
        let body = code.body(thread)?;
        let variables = LISTED.map(|kind| body.variables(thread, kind));
        let (plain, temporaries) = (variables[0].len() as u16, body.register_count - body.local_names.len() as u16);
        Ok(Parts {
            counts: [code.arg_count, code.positional_only_count, code.keyword_only_count, plain, temporaries]
                .map(i32::from),
            flags: code.flags.bits() as i32,
            first_line: code.first_line as i32,
            instructions: body.instruction_bytes(),
            constants: body.constants.clone(),
            names: Tuple::collect(thread, body.names.iter().map(Obj::to_value)),
            variables,
            filename: code.filename.get(),
            name: code.name.clone(),
            qualname: code.qualname.clone(),
            line_table: body.line_table(code),
            side_table: body.side_table(code),
        })
    }

    /// Makes the code object, once it is verified. Errors name the parts with this prefix.
    pub fn build(self, thread: &mut Thread, prefix: &str) -> PyResult<Obj<Code>> {
        let names = ["argcount", "posonlyargcount", "kwonlyargcount", "nlocals", "stacksize", "flags", "firstlineno"];
        let numbers = self.counts.into_iter().chain([self.flags, self.first_line]);
        if let Some((name, _)) = names.iter().zip(numbers).find(|&(_, number)| number < 0) {
            bail!(thread, ValueError, "{prefix}{name} must not be negative");
        }
        if self.counts[3] as usize != self.variables[0].len() {
            bail!(thread, ValueError, "code: co_nlocals != len(co_varnames)");
        }
        let instructions = wordcode::decode(&self.instructions).map_err(|error| malformed(thread, error))?.into();
        let mut side = SideTable::decode(&self.side_table).map_err(|error| malformed(thread, error))?;
        let [plain, cells, free] = self.variables.each_ref().map(|names| names_from(thread, names));
        let (local_names, local_kinds) = lay_out(side.kinds, [plain?, cells?, free?]);
        side.captures.resize(self.variables[2].len(), 0);
        let [arg_count, positional_only_count, keyword_only_count, _, temporaries] =
            self.counts.map(|count| count.try_into().unwrap_or(u16::MAX));
        let Ok(register_count) = (local_names.len() + usize::from(temporaries)).max(1).try_into() else {
            bail!(thread, OverflowError, "code: too many registers");
        };
        let (flags, first_line) = (CodeFlags::from_bits_retain(self.flags as u32), self.first_line as u32);
        let head = CodeHead {
            flags,
            first_line,
            arg_count,
            positional_only_count,
            keyword_only_count,
            captures: side.captures,
            ..CodeHead::default()
        };
        let body = Body {
            local_names: local_names.into(),
            local_kinds: local_kinds.into(),
            register_count,
            names: names_from(thread, &self.names)?.into(),
            constants: Tuple::from_slice(thread, &self.constants),
            instructions,
            handlers: side.handlers.into(),
            positions: shift_lines(&self.line_table, TABLE_FIRST_LINE, first_line).into(),
        };
        pyvm_opcodes::verify(&head, &body.to_format(thread, constant::to_outline)?)
            .map_err(|error| malformed(thread, error))?;
        let code = Code::with_head(thread, head, &self.filename, Image::Static(&[]), false);
        let code = thread.make(Code { name: self.name, qualname: self.qualname, ..code });
        code.routine.0.get_or_init(|| Routine::link(thread, &code, body));
        Ok(code)
    }
}
