//! The instruction set, defined once.

use crate::Malformed;

/// What an operand field means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Unused,
    /// A register, local or temporary, that receives the result.
    Dest,
    /// The first of several consecutive registers that receive results.
    Dests,
    /// A value, read as its [`Access`](crate::Access) says.
    Source,
    /// A register that is used or changed in place.
    Place,
    /// The first of several consecutive temporaries, all of which are taken.
    Run,
    /// An index into the name table.
    Name,
    /// An index into the constant table.
    Constant,
    /// The index of an instruction.
    Target,
    Count,
}

/// What the `x` byte means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    None,
    /// A count or flags, as the opcode describes.
    Number,
    /// A [`BinaryOp`](crate::BinaryOp), plus [`IN_PLACE`](crate::IN_PLACE) for augmented assignment.
    Binary,
    Unary,
    /// A [`CompareOp`](crate::CompareOp), plus [`NEGATED`](crate::NEGATED) in a jump taken when it is false.
    Compare,
    /// Zero, or [`NEGATED`](crate::NEGATED) for the opposite test.
    Sense,
    Conversion,
    Intrinsic,
    FunctionPart,
    ContextMethod,
    Laziness,
}

macro_rules! instruction_set {
    ($($(#[doc = $doc:literal])+ $name:ident($a:ident, $b:ident, $c:ident; $x:ident))+) => {
        /// An operation of the compact code. The VM's typed opcodes each refine one of these.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(non_camel_case_types)]
        #[repr(u8)]
        pub enum Opcode { $($(#[doc = $doc])+ $name,)+ }

        impl Opcode {
            /// Every opcode, indexed by its number.
            pub const ALL: &[Opcode] = &[$(Opcode::$name),+];

            pub const fn name(self) -> &'static str {
                match self { $(Opcode::$name => stringify!($name),)+ }
            }

            /// The meanings of the fields `a`, `b` and `c`.
            #[inline]
            pub const fn roles(self) -> [Role; 3] {
                const ROLES: &[[Role; 3]] = &[$([Role::$a, Role::$b, Role::$c]),+];
                ROLES[self as usize]
            }

            pub const fn selector(self) -> Selector {
                match self { $(Opcode::$name => Selector::$x,)+ }
            }
        }
    };
}

impl Opcode {
    #[inline]
    pub fn from_byte(byte: u8) -> Result<Self, Malformed> {
        Self::ALL.get(usize::from(byte)).copied().ok_or(Malformed("unknown opcode"))
    }

    /// Whether the next instruction can run after this one.
    #[inline]
    pub const fn falls_through(self) -> bool {
        !matches!(self, Self::JUMP | Self::RETURN_VALUE | Self::RAISE_VARARGS | Self::RERAISE)
    }

    /// Whether the field `c` is the index of an instruction that can run after this one.
    #[inline]
    pub const fn jumps(self) -> bool {
        matches!(self.roles()[2], Role::Target)
    }
}

instruction_set! {
    /// Does nothing. Holds a line number that no other instruction has.
    NOP(Unused, Unused, Unused; None)
    /// `a = c`
    MOVE(Dest, Unused, Source; None)
    /// Releases `a`. A local becomes unbound.
    CLEAR(Place, Unused, Unused; None)
    /// Raises `UnboundLocalError` if the local `a` is unbound.
    CHECK_BOUND(Place, Unused, Unused; None)

    /// Wraps the local `a` in a new cell, which is empty if `a` is unbound.
    MAKE_CELL(Place, Unused, Unused; None)
    /// Copies the function's closure into the last locals.
    COPY_FREE_VARS(Unused, Unused, Unused; None)
    /// `a` = the contents of the cell in `b`
    LOAD_DEREF(Dest, Place, Unused; None)
    /// Stores `a` into the cell in `b`.
    STORE_DEREF(Source, Place, Unused; None)
    /// Empties the cell in `b`, raising if it is empty already.
    DELETE_DEREF(Unused, Place, Unused; None)

    /// `a` = the global or built-in `c`
    LOAD_GLOBAL(Dest, Unused, Name; None)
    /// Global `c` = `a`
    STORE_GLOBAL(Source, Unused, Name; None)
    /// Deletes the global `c`.
    DELETE_GLOBAL(Unused, Unused, Name; None)
    /// `a` = `c` from the frame's namespace, its globals or the built-ins
    LOAD_NAME(Dest, Unused, Name; None)
    /// `c` = `a` in the frame's namespace
    STORE_NAME(Source, Unused, Name; None)
    /// Deletes `c` from the frame's namespace.
    DELETE_NAME(Unused, Unused, Name; None)
    /// `a` = `c` from the mapping `b`, the globals or the built-ins
    LOAD_FROM_DICT_OR_GLOBALS(Dest, Source, Name; None)
    /// `a` = the variable `c` from the mapping `b` by name, or else from its cell
    LOAD_FROM_DICT_OR_DEREF(Dest, Source, Place; None)

    /// `a = b.c`
    LOAD_ATTR(Dest, Source, Name; None)
    /// `b.c = a`
    STORE_ATTR(Source, Source, Name; None)
    /// `del b.c`
    DELETE_ATTR(Unused, Source, Name; None)
    /// Looks up `b.c` for `CALL_METHOD`, into the two temporaries at `a`: a callable, and its receiver or a
    /// mark that it needs none.
    LOAD_METHOD(Dests, Source, Name; None)
    /// `a = super(class, self).c`, where the run `b` holds the global `super`, the class and self.
    /// `x` is 1 if the source passed the two arguments and 0 if it passed none.
    LOAD_SUPER_ATTR(Dest, Run, Name; Number)
    /// As `LOAD_SUPER_ATTR`, with the results of `LOAD_METHOD`.
    LOAD_SUPER_METHOD(Dests, Run, Name; Number)
    /// As `LOAD_METHOD`, for a context manager's method, which is looked up on the type.
    LOAD_SPECIAL(Dests, Source, Unused; ContextMethod)

    /// `a = b x c`
    BINARY_OP(Dest, Source, Source; Binary)
    /// `a = x b`
    UNARY_OP(Dest, Source, Unused; Unary)
    /// `a = b x c`
    COMPARE_OP(Dest, Source, Source; Compare)
    /// `a = b is c`
    IS_OP(Dest, Source, Source; Sense)
    /// `a = b in c`
    CONTAINS_OP(Dest, Source, Source; Sense)

    /// `a = b[c]`
    LOAD_SUBSCR(Dest, Source, Source; None)
    /// `b[c] = a`
    STORE_SUBSCR(Source, Source, Source; None)
    /// `del b[c]`
    DELETE_SUBSCR(Unused, Source, Source; None)
    /// `a = slice(b, c)`. A slice with a step comes from [`Intrinsic::Slice`](crate::Intrinsic::Slice).
    BUILD_SLICE(Dest, Source, Source; None)

    /// Continues at `c`.
    JUMP(Unused, Unused, Target; None)
    /// Jumps if `a` is true. Like every jump, it consumes a taken source on both paths.
    JUMP_IF_TRUE(Source, Unused, Target; Sense)
    /// Jumps if `a is None`.
    JUMP_IF_NONE(Source, Unused, Target; Sense)
    /// Jumps if `a x b` is true.
    JUMP_IF_COMPARE(Source, Source, Target; Compare)
    /// Jumps if `a is b`.
    JUMP_IF_IS(Source, Source, Target; Sense)
    /// Jumps if `a in b`.
    JUMP_IF_CONTAINS(Source, Source, Target; Sense)
    /// Jumps if `except b` catches the exception `a`.
    JUMP_IF_EXC_MATCH(Source, Source, Target; Sense)
    /// Jumps if a sequence pattern can match `a`.
    JUMP_IF_SEQUENCE(Source, Unused, Target; Sense)
    /// Jumps if a mapping pattern can match `a`.
    JUMP_IF_MAPPING(Source, Unused, Target; Sense)

    /// `a` = a tuple of the `c` values at `b`
    BUILD_TUPLE(Dest, Run, Count; None)
    /// `a` = a list of the `c` values at `b`
    BUILD_LIST(Dest, Run, Count; None)
    /// `a` = a set of the `c` values at `b`
    BUILD_SET(Dest, Run, Count; None)
    /// `a` = a dict of the `c` values at `b`, which are keys and values in turn
    BUILD_MAP(Dest, Run, Count; None)
    /// `a` = the `c` strings at `b`, joined
    BUILD_STRING(Dest, Run, Count; None)
    /// Appends `b` to the list `a`.
    LIST_APPEND(Place, Source, Unused; None)
    /// Extends the list `a` with `*b`.
    LIST_EXTEND(Place, Source, Unused; None)
    /// Adds `b` to the set `a`.
    SET_ADD(Place, Source, Unused; None)
    /// Updates the set `a` with `*b`.
    SET_UPDATE(Place, Source, Unused; None)
    /// `a[b] = c`, for the dict `a`
    MAP_ADD(Place, Source, Source; None)
    /// Updates the dict `a` with `**b`.
    DICT_UPDATE(Place, Source, Unused; None)
    /// Adds `**b` to the keywords `a` of a call to `c`, refusing duplicates.
    DICT_MERGE(Place, Source, Place; None)
    /// `a` = `b` converted by `x` and formatted with the specification `c`, which is `""` if there is none
    FORMAT_VALUE(Dest, Source, Source; Conversion)

    /// `a, b = c`, for two different registers
    UNPACK_PAIR(Dest, Dest, Source; None)
    /// Unpacks `b` into the `c` registers at `a`, which are all locals or all temporaries.
    UNPACK_SEQUENCE(Dests, Source, Count; None)
    /// Unpacks `b` into the temporaries at `a`: `x` values, a list of the rest, and `c` more values.
    UNPACK_EX(Dests, Source, Count; Number)

    /// `a = iter(b)`
    GET_ITER(Dest, Source, Unused; None)
    /// If the iterator in the temporary `b` has another item, stores it in `a` and jumps.
    /// Otherwise releases `b` and falls through.
    FOR_ITER(Dest, Place, Target; None)
    /// `a = aiter(b)`
    GET_AITER(Dest, Source, Unused; None)
    /// `a` = the iterator that awaits `anext(b)`
    GET_ANEXT(Dest, Source, Unused; None)
    /// `a` = the iterator that awaits `b`. `x` is 1 after `__aenter__`, 2 after `__aexit__` and otherwise 0.
    GET_AWAITABLE(Dest, Source, Unused; Number)
    /// `a` = the iterator that `yield from b` delegates to
    GET_YIELD_FROM_ITER(Dest, Source, Unused; None)

    /// `a` = the result of a call. The run `b` holds the callable and `x` arguments.
    CALL(Dest, Run, Unused; Number)
    /// As `CALL`. The last arguments are keywords, named by the tuple `c`; `x` counts them too.
    CALL_KW(Dest, Run, Constant; Number)
    /// As `CALL`. The run holds the two results of `LOAD_METHOD` and `x` arguments.
    CALL_METHOD(Dest, Run, Unused; Number)
    /// `CALL_METHOD` with the keywords of `CALL_KW`.
    CALL_METHOD_KW(Dest, Run, Constant; Number)
    /// As `CALL`. The run holds the callable, an iterable of arguments and, if `x` is 1, a fresh dict of keywords.
    CALL_FUNCTION_EX(Dest, Run, Unused; Number)
    /// `a` = the result of the operation `x` on the `c` values at `b`
    CALL_INTRINSIC(Dest, Run, Count; Intrinsic)
    /// Returns `a`.
    RETURN_VALUE(Source, Unused, Unused; None)

    /// `a` = a function of the code `c`, closed over the cells that its
    /// [`captures`](crate::CodeHead::captures) name
    MAKE_FUNCTION(Dest, Unused, Constant; None)
    /// Sets the part `x` of the function `a` to `b`.
    SET_FUNCTION_ATTRIBUTE(Place, Source, Unused; FunctionPart)

    /// Moves the frame into a new generator, coroutine or asynchronous generator, and returns that.
    /// It follows the instructions that make and copy cells. The first resumption runs the next instruction.
    RETURN_GENERATOR(Unused, Unused, Unused; None)
    /// `a = yield b`, for a temporary `a`. In an asynchronous generator the VM marks the value as an item.
    ///
    /// Where a `PUSH_EXC_INFO` of this frame is in force, `x` is 1 and `c` is the temporary that the outermost
    /// one saved into; the VM swaps it with the handled exception on leaving and on resuming. Otherwise both are 0.
    YIELD_VALUE(Dest, Source, Place; Number)
    /// Runs the iterator in the temporary `b` to its end, passing on what it yields and what is sent or thrown.
    /// Then releases `b` and stores its result in the temporary `a`, which differs from `b` and starts vacant.
    /// `x` and `c` are as for `YIELD_VALUE`.
    YIELD_FROM(Dest, Place, Place; Number)

    /// Raises again the handled exception (`x` = 0), raises `a` (1), or raises `a` from `b` (2).
    /// Unused sources borrow register 0, which every frame has.
    RAISE_VARARGS(Source, Source, Unused; Number)
    /// Goes on unwinding with the exception `a`, leaving its context and traceback as they are.
    RERAISE(Source, Unused, Unused; None)
    /// Saves the handled exception in the temporary `a`, and makes `b` the handled exception.
    PUSH_EXC_INFO(Dest, Source, Unused; None)
    /// Makes `a`, which `PUSH_EXC_INFO` saved, the handled exception again.
    POP_EXCEPT(Source, Unused, Unused; None)
    /// `a` = the result of calling the exit method that `LOAD_SPECIAL` left at `b`, which stays there, with the
    /// type, value and traceback of the exception `c`
    WITH_EXCEPT_START(Dest, Place, Source; None)
    /// Raises the exception `a` again unless it is a `StopAsyncIteration`.
    END_ASYNC_FOR(Source, Unused, Unused; None)

    /// `a` = the module `c`, where the run `b` holds the level and the from-list
    IMPORT_NAME(Dest, Run, Name; Laziness)
    /// `a` = the name `c` imported from the module `b`
    IMPORT_FROM(Dest, Source, Name; None)
}
