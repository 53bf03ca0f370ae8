//! Runs a pickle, which is a program for a stack machine.

mod input;
mod objects;
mod text;

pub use input::Input;
pub use objects::{find_global, import, refuse_persistent};

use crate::opcode::*;
use crate::unpickler::Unpickler;
use crate::{HIGHEST_PROTOCOL, refuse};
use hashbrown::HashMap;
use pyvm_vm::codecs;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, Set};

#[derive(Clone, Default, pyvm_vm::Trace)]
pub struct Settings {
    pub fix_imports: bool,
    /// How to decode the strings of Python 2.
    encoding: Option<Obj<Str>>,
    errors: Option<Obj<Str>>,
    /// An iterator.
    buffers: Option<Value>,
}

impl Settings {
    pub fn new(
        thread: &mut Thread,
        fix_imports: bool,
        encoding: Option<Obj<Str>>,
        errors: Option<Obj<Str>>,
        buffers: Option<&Value>,
    ) -> PyResult<Settings> {
        Ok(Settings {
            fix_imports,
            encoding,
            errors,
            buffers: buffers.map(|buffers| ops::iter(thread, buffers)).transpose()?,
        })
    }
}

/// The objects that a pickle has given numbers to.
#[derive(Clone, Default, pyvm_vm::Trace)]
pub struct Memo {
    objects: Vec<Value>,
    /// The index of each number, once they have not simply counted up from zero.
    #[untraced]
    places: Option<HashMap<usize, usize>>,
}

impl Memo {
    #[inline]
    fn get(&self, number: usize) -> Option<&Value> {
        self.objects.get(self.places.as_ref().map_or(Some(number), |places| places.get(&number).copied())?)
    }

    #[inline]
    pub fn insert(&mut self, number: usize, object: Value) {
        let count = self.objects.len();
        let place = match &mut self.places {
            None if number <= count => number,
            places => *places.get_or_insert_with(|| (0..count).zip(0..).collect()).entry(number).or_insert(count),
        };
        match self.objects.get_mut(place) {
            Some(earlier) => *earlier = object,
            None => self.objects.push(object),
        }
    }

    /// Gives an object the next number.
    #[inline(always)]
    fn push(&mut self, object: Value) {
        if self.places.is_some() || self.objects.capacity() == 0 {
            self.objects.reserve(128);
            self.insert(self.objects.len(), object)
        } else {
            self.objects.push(object)
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Value)> {
        let mut numbers: Vec<_> = self
            .places
            .as_ref()
            .map_or_else(|| (0..self.objects.len()).collect(), |places| places.keys().copied().collect());
        numbers.sort_unstable();
        numbers.into_iter().filter_map(|number| Some((number, self.get(number)?)))
    }
}

pub struct Loader<'a> {
    settings: &'a Settings,
    input: &'a mut Input,
    memo: &'a Guarded<Memo>,
    /// The object whose methods find globals and persistent objects.
    owner: Option<&'a Obj<Unpickler>>,
    protocol: u8,
    stack: Vec<Value>,
    /// The height of the stack at each mark. Nothing below the last can be reached.
    marks: Vec<usize>,
}

#[inline(always)]
fn utf8(thread: &mut Thread, bytes: &[u8]) -> PyResult {
    Str::if_ascii(thread, bytes)
        .map_or_else(|| codecs::decode(thread, bytes, "utf-8", "surrogatepass"), Ok)
        .map(Value::from)
}

impl<'a> Loader<'a> {
    pub fn new(
        settings: &'a Settings,
        input: &'a mut Input,
        memo: &'a Guarded<Memo>,
        owner: Option<&'a Obj<Unpickler>>,
    ) -> Self {
        Loader {
            settings,
            input,
            memo,
            owner,
            protocol: 0,
            stack: Vec::with_capacity(64),
            marks: Vec::with_capacity(8),
        }
    }

    pub fn load(mut self, thread: &mut Thread) -> PyResult {
        thread.check_stack()?;
        loop {
            self.run_common(thread);
            let opcode = self.input.opcode(thread)?;
            let input = &mut *self.input;
            let value = match opcode {
                NONE => Value::default(),
                NEWTRUE | NEWFALSE => Value::from_bool(opcode == NEWTRUE),
                BININT1 => Value::from_i32(input.number::<1>(thread)? as i32),
                BININT2 => Value::from_i32(input.number::<2>(thread)? as i32),
                BININT => Value::from_i32(input.number::<4>(thread)? as i32),
                LONG1 => input.counted::<1>(thread, "LONG1").map(|bytes| Int::from_le_bytes(thread, bytes, true))?,
                LONG4 => self.signed_counted(thread, "LONG").map(|bytes| Int::from_le_bytes(thread, bytes, true))?,
                BINFLOAT => {
                    input.number::<8>(thread).map(|bits| thread.value(f64::from_bits(bits.swap_bytes() as u64)))?
                }
                SHORT_BINUNICODE => input.counted::<1>(thread, "BINUNICODE").and_then(|bytes| utf8(thread, bytes))?,
                BINUNICODE => input.counted::<4>(thread, "BINUNICODE").and_then(|bytes| utf8(thread, bytes))?,
                BINUNICODE8 => input.counted::<8>(thread, "BINUNICODE").and_then(|bytes| utf8(thread, bytes))?,
                SHORT_BINBYTES => input.counted::<1>(thread, "BINBYTES").map(|bytes| thread.value(bytes))?,
                BINBYTES => input.counted::<4>(thread, "BINBYTES").map(|bytes| thread.value(bytes))?,
                BINBYTES8 => input.counted::<8>(thread, "BINBYTES").map(|bytes| thread.value(bytes))?,
                BYTEARRAY8 => {
                    input.counted::<8>(thread, "BYTEARRAY8").map(|bytes| ByteArray::new(thread, bytes.to_vec()))?.into()
                }
                BINGET => input.number::<1>(thread).and_then(|number| self.recall(thread, number))?,
                LONG_BINGET => input.number::<4>(thread).and_then(|number| self.recall(thread, number))?,
                EMPTY_TUPLE => Tuple::empty().into(),
                EMPTY_LIST => thread.value(Vec::new() as Vec<Value>),
                EMPTY_DICT => Dict::new(thread).into(),
                EMPTY_SET => Set::new(thread).into(),
                TUPLE1..=TUPLE3 | TUPLE => {
                    let start = if opcode == TUPLE {
                        self.pop_mark(thread)?
                    } else {
                        self.last(thread, usize::from(opcode - TUPLE1) + 1)?
                    };
                    Tuple::collect(thread, self.stack.drain(start..)).into()
                }
                STOP => return self.pop(thread).and_then(|result| self.input.catch_up(thread).map(|()| result)),
                _ => match self.step(thread, opcode)? {
                    Some(value) => value,
                    None => continue,
                },
            };
            self.stack.push(value);
        }
    }

    /// Runs the most common instructions, up to one that could fail or run Python, or is not wholly at hand.
    #[inline(always)]
    fn run_common(&mut self, thread: &mut Thread) {
        let (mut rest, stack, marks) = (self.input.ready(), &mut self.stack, &mut self.marks);
        loop {
            let (value, after) = match rest {
                [BINGET, number, after @ ..] => (self.memo.get(thread).get(usize::from(*number)).cloned(), after),
                [SHORT_BINUNICODE, len, after @ ..]
                    if let Some((text, after)) = after.split_at_checked(usize::from(*len)) =>
                {
                    (Str::if_ascii(thread, text).map(Value::from), after)
                }
                [BININT1, low, after @ ..] => (Some(Value::from_i32(i32::from(*low))), after),
                [BININT2, low, high, after @ ..] => {
                    (Some(Value::from_i32(u16::from_le_bytes([*low, *high]).into())), after)
                }
                [BININT, after @ ..] if let Some((bytes, after)) = after.split_first_chunk() => {
                    (Some(Value::from_i32(i32::from_le_bytes(*bytes))), after)
                }
                [BINFLOAT, after @ ..] if let Some((bytes, after)) = after.split_first_chunk() => {
                    (Some(thread.value(f64::from_be_bytes(*bytes))), after)
                }
                [NONE, after @ ..] => (Some(Value::default()), after),
                [truth @ (NEWTRUE | NEWFALSE), after @ ..] => (Some(Value::from_bool(*truth == NEWTRUE)), after),
                [EMPTY_LIST, after @ ..] => (Some(List::new(thread, Vec::new()).into()), after),
                [EMPTY_DICT, after @ ..] => (Some(Dict::new(thread).into()), after),
                [MARK, after @ ..] => {
                    marks.push(stack.len());
                    rest = after;
                    continue;
                }
                _ => break,
            };
            let Some(value) = value else { break };
            rest = after;
            if let [MEMOIZE, after @ ..] = rest {
                self.memo.edit(thread).push(value.clone());
                rest = after;
            }
            stack.push(value);
        }
        self.input.leave(rest.len());
    }

    /// Runs an instruction that may have nothing to push.
    #[inline(always)]
    fn step(&mut self, thread: &mut Thread, opcode: u8) -> PyResult<Option<Value>> {
        match opcode {
            MARK => self.marks.push(self.stack.len()),
            MEMOIZE => self.below(thread, self.stack.len()).map(|object| self.memo.edit(thread).push(object))?,
            BINPUT => self.input.number::<1>(thread).and_then(|number| self.remember(thread, number))?,
            LONG_BINPUT => self.input.number::<4>(thread).and_then(|number| self.remember(thread, number))?,
            PUT => self.put_by_text(thread)?,
            APPEND => self.last(thread, 1).and_then(|start| self.append(thread, start))?,
            APPENDS => self.pop_mark(thread).and_then(|start| self.append(thread, start))?,
            SETITEM => self.last(thread, 2).and_then(|start| self.set_items(thread, start))?,
            SETITEMS => self.pop_mark(thread).and_then(|start| self.set_items(thread, start))?,
            ADDITEMS => self.pop_mark(thread).and_then(|start| self.add_items(thread, start))?,
            BUILD => self.build(thread)?,
            POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            POP => _ = self.pop(thread)?,
            POP_MARK => self.pop_mark(thread).map(|start| self.stack.truncate(start))?,
            FRAME => thread.check_interrupts().and_then(|()| self.input.start_frame(thread))?,
            PROTO => {
                self.protocol = self.input.number::<1>(thread)? as u8;
                if self.protocol > HIGHEST_PROTOCOL {
                    bail!(thread, ValueError, "unsupported pickle protocol: {}", self.protocol);
                }
                self.owner.iter().for_each(|owner| owner.protocol.set(self.protocol));
            }
            INT | LONG | FLOAT | STRING | BINSTRING | SHORT_BINSTRING | UNICODE | GET => {
                return self.old_form(thread, opcode).map(Some);
            }
            _ => return self.object(thread, opcode).map(Some),
        }
        Ok(None)
    }

    /// Bytes that follow a signed length.
    fn signed_counted(&mut self, thread: &mut Thread, what: &str) -> PyResult<&[u8]> {
        match usize::try_from(self.input.number::<4>(thread)? as i32) {
            Ok(length) => self.input.take(thread, length),
            Err(_) => refuse!(thread, UnpicklingError, "{what} pickle has negative byte count"),
        }
    }

    /// Where the last `count` values before `end` start, if they can be reached.
    #[inline(always)]
    fn before(&self, thread: &Thread, end: usize, count: usize) -> PyResult<usize> {
        match (end.checked_sub(count), self.marks.last()) {
            (Some(start), mark) if mark.is_none_or(|&mark| mark <= start) => Ok(start),
            (_, Some(_)) => refuse!(thread, UnpicklingError, "unexpected MARK found"),
            (_, None) => refuse!(thread, UnpicklingError, "unpickling stack underflow"),
        }
    }

    #[inline]
    fn last(&self, thread: &Thread, count: usize) -> PyResult<usize> {
        self.before(thread, self.stack.len(), count)
    }

    /// The value before an index of the stack.
    #[inline(always)]
    fn below(&self, thread: &Thread, index: usize) -> PyResult {
        self.before(thread, index, 1).map(|index| self.stack[index].clone())
    }

    fn pop(&mut self, thread: &Thread) -> PyResult {
        self.last(thread, 1).map(|last| self.stack.swap_remove(last))
    }

    #[inline]
    fn pop_mark(&mut self, thread: &Thread) -> PyResult<usize> {
        self.marks.pop().map_or_else(|| refuse!(thread, UnpicklingError, "could not find MARK"), Ok)
    }

    #[inline(always)]
    fn remember(&mut self, thread: &mut Thread, number: usize) -> PyResult<()> {
        self.below(thread, self.stack.len()).map(|object| self.memo.edit(thread).insert(number, object))
    }

    #[inline(always)]
    fn recall(&self, thread: &Thread, number: usize) -> PyResult {
        self.memo
            .get(thread)
            .get(number)
            .cloned()
            .map_or_else(|| refuse!(thread, UnpicklingError, "Memo value not found at index {number}"), Ok)
    }
}
