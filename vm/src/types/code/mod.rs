//! Code objects. One made from an image decodes its body only when something needs it.

pub(crate) mod constant;
mod methods;
mod parts;

use crate::interpreter::Routine;
use crate::prelude::*;
use pyvm_opcodes::{
    CodeBody, CodeFlags, CodeHead, ExceptionHandler, Instruction, Local, LocalKind, Malformed, Position, Register,
};
use std::cell::OnceCell;
use std::{borrow::Cow, ops::Range, rc::Rc};

/// The bytes of an image, or of a part of one.
#[derive(Clone)]
pub enum Image {
    /// Embedded in the program, and read in place.
    Static(&'static [u8]),
    Shared(Rc<Vec<u8>>, Range<usize>),
}

impl Image {
    fn bytes(&self) -> &[u8] {
        match self {
            Image::Static(bytes) => bytes,
            Image::Shared(bytes, range) => &bytes[range.clone()],
        }
    }

    /// The image of `part`, which is a slice of this one's bytes.
    fn part(&self, part: &[u8]) -> Image {
        let offset = part.as_ptr().addr() - self.bytes().as_ptr().addr();
        match self {
            Image::Static(bytes) => Image::Static(&bytes[offset..][..part.len()]),
            Image::Shared(bytes, range) => {
                Image::Shared(bytes.clone(), range.start + offset..range.start + offset + part.len())
            }
        }
    }
}

impl From<Vec<u8>> for Image {
    fn from(bytes: Vec<u8>) -> Image {
        let range = 0..bytes.len();
        Image::Shared(Rc::new(bytes), range)
    }
}

/// A compiled function, class body or module.
#[class(name = "code", weakrefs)]
pub struct Code {
    pub name: Obj<Str>,
    pub qualname: Obj<Str>,
    pub filename: Field<Obj<Str>>,
    #[untraced]
    pub flags: CodeFlags,
    pub first_line: u32,
    pub arg_count: u16,
    pub positional_only_count: u16,
    pub keyword_only_count: u16,
    pub captures: Box<[Register]>,
    /// Whether it comes from somewhere other than this program's compiler, and so must be verified.
    foreign: bool,
    #[untraced]
    encoded_body: Image,
    routine: LazyRoutine,
}

/// It outlives a collection that finds the code to be garbage, since frames that are freed with it still read it.
#[derive(Default)]
struct LazyRoutine(OnceCell<Box<Routine>>);

impl Trace for LazyRoutine {
    const HOLDS_VALUES: bool = true;

    fn trace(&self, visitor: &mut crate::Visitor) {
        self.0.get().into_iter().for_each(|routine| routine.body.constants.trace(visitor));
    }

    fn sever(&mut self) {}
}

/// The decoded body of a code object.
#[derive(Clone)]
pub struct Body {
    pub local_names: Box<[Obj<Str>]>,
    pub local_kinds: Box<[LocalKind]>,
    pub register_count: u16,
    pub names: Box<[Obj<Str>]>,
    pub constants: Obj<Tuple>,
    pub instructions: Box<[Instruction]>,
    pub handlers: Box<[ExceptionHandler]>,
    positions: Image,
}

impl Body {
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        Position::decode_all(self.positions.bytes())
    }
}

fn malformed(thread: &Thread, error: Malformed) -> Raised {
    raise!(thread, ValueError, "bad bytecode: {error}")
}

impl Code {
    /// Code from this program's own compiler.
    pub fn from_image(thread: &Thread, image: Image, filename: &Obj<Str>) -> PyResult<Obj<Code>> {
        if let Image::Static(bytes) = image {
            crate::platform::isolate(bytes);
        }
        Code::decode(thread, image, filename, false)
    }

    /// Code that a file or a program supplied. Each function is verified before it first runs.
    pub fn from_foreign_image(thread: &Thread, image: Image, filename: &Obj<Str>) -> PyResult<Obj<Code>> {
        Code::decode(thread, image, filename, true)
    }

    fn decode(thread: &Thread, image: Image, filename: &Obj<Str>, foreign: bool) -> PyResult<Obj<Code>> {
        let (head, body) = CodeHead::decode(image.bytes()).map_err(|error| malformed(thread, error))?;
        Ok(thread.make(Code::with_head(thread, head, filename, image.part(body), foreign)))
    }

    fn with_head(thread: &Thread, head: CodeHead, filename: &Obj<Str>, encoded_body: Image, foreign: bool) -> Code {
        let name = thread.intern(&head.name);
        Code {
            qualname: if head.qualname == head.name { name.clone() } else { thread.str(&head.qualname) },
            name,
            filename: Field::new(filename.clone()),
            flags: head.flags,
            first_line: head.first_line,
            arg_count: head.arg_count,
            positional_only_count: head.positional_only_count,
            keyword_only_count: head.keyword_only_count,
            captures: head.captures.into(),
            foreign,
            encoded_body,
            routine: LazyRoutine::default(),
        }
    }

    fn head(&self) -> CodeHead<'static> {
        CodeHead {
            name: self.name.to_string().into(),
            qualname: self.qualname.to_string().into(),
            flags: self.flags,
            first_line: self.first_line,
            arg_count: self.arg_count,
            positional_only_count: self.positional_only_count,
            keyword_only_count: self.keyword_only_count,
            captures: self.captures.to_vec(),
        }
    }

    /// The body in the form that an image has, with a stand-in for each constant that no image can hold.
    pub fn outline(&self, thread: &mut Thread) -> PyResult<CodeBody<'_>> {
        self.body(thread)?.to_format(thread, constant::to_outline)
    }

    /// The image, for `marshal`. It does not name the file.
    pub fn to_image(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        let body = match self.encoded_body.bytes() {
            [] => self.body(thread).and_then(|body| body.to_format(thread, constant::to_format))?,
            bytes => CodeBody::decode(bytes).map_err(|error| malformed(thread, error))?,
        };
        Ok(pyvm_opcodes::encode(&self.head(), &body))
    }

    #[inline]
    pub(crate) fn linked(&self) -> Option<&Routine> {
        self.routine.0.get().map(|routine| &**routine)
    }

    pub(crate) fn routine(&self, thread: &mut Thread) -> PyResult<&Routine> {
        if let Some(routine) = self.linked() {
            return Ok(routine);
        }
        let body = self.decode_body(thread)?;
        Ok(self.routine.0.get_or_init(|| Routine::link(thread, self, body)))
    }

    pub fn body(&self, thread: &mut Thread) -> PyResult<&Body> {
        self.routine(thread).map(|routine| &routine.body)
    }

    fn decode_body(&self, thread: &mut Thread) -> PyResult<Body> {
        let body = CodeBody::decode(self.encoded_body.bytes()).map_err(|error| malformed(thread, error))?;
        if self.foreign {
            pyvm_opcodes::verify(&self.head(), &body).map_err(|error| malformed(thread, error))?;
        }
        Ok(Body {
            constants: constant::tuple_of(thread, self, &body.constants)?,
            local_names: body.locals.iter().map(|local| thread.intern(&local.name)).collect(),
            local_kinds: body.locals.iter().map(|local| local.kind).collect(),
            register_count: body.register_count,
            names: body.names.iter().map(|name| thread.intern(name)).collect(),
            instructions: body.instructions.into(),
            handlers: body.handlers.into(),
            positions: self.image_of(&body.positions),
        })
    }

    #[expect(clippy::ptr_arg, reason = "borrowed bytes are part of this code's image, and owned ones are not")]
    fn image_of(&self, bytes: &Cow<[u8]>) -> Image {
        match bytes {
            Cow::Borrowed(part) => self.encoded_body.part(part),
            Cow::Owned(bytes) => bytes.clone().into(),
        }
    }

    pub(crate) fn docstring(&self, thread: &mut Thread) -> PyResult {
        if !self.flags.contains(CodeFlags::HAS_DOCSTRING) {
            return Ok(Value::default());
        }
        if let Some(routine) = self.linked() {
            return Ok(routine
                .body
                .constants
                .first()
                .filter(|first| first.class().is::<Str>())
                .cloned()
                .unwrap_or_default());
        }
        let text = CodeBody::docstring(self.encoded_body.bytes()).map_err(|error| malformed(thread, error))?;
        text.map_or_else(|| Ok(Value::default()), |text| constant::string(thread, text))
    }

    /// The source span of the instruction at `index`, if the code has been run and the instruction has one.
    pub fn position_of(&self, index: usize) -> Option<Position> {
        self.linked()?.body.positions().nth(index).filter(|position| position.line != 0)
    }
}

type ConstantConverter = fn(&mut Thread, &Value) -> PyResult<pyvm_opcodes::Constant<'static>>;

impl Body {
    fn to_format(&self, thread: &mut Thread, convert: ConstantConverter) -> PyResult<CodeBody<'_>> {
        Ok(CodeBody {
            locals: self
                .local_names
                .iter()
                .zip(&self.local_kinds)
                .map(|(name, &kind)| Local { name: name.to_string().into(), kind })
                .collect(),
            register_count: self.register_count,
            names: self.names.iter().map(|name| name.to_string().into()).collect(),
            constants: self.constants.iter().map(|value| convert(thread, value)).collect::<PyResult<_>>()?,
            instructions: self.instructions.to_vec(),
            handlers: self.handlers.to_vec(),
            positions: self.positions.bytes().into(),
        })
    }
}

impl Code {
    /// What each instruction has become, and why it was last left generic. Empty if the code has not run.
    pub fn quickened(&self) -> impl Iterator<Item = (crate::interpreter::Op, Option<crate::interpreter::Refusal>)> {
        self.linked().into_iter().flat_map(Routine::quickened)
    }
}
