//! The special methods, which each class finds once and then remembers.
#![allow(unsafe_code)]

use super::Type;
use crate::types::Str;
use crate::value::Word;
use crate::{Name, Obj, Thread, Value};
use pyvm_opcodes::{BinaryOp, CompareOp};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

macro_rules! specials {
    ($($variant:ident = $name:literal,)+) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Special { $($variant,)+ }

        const ALL: &[Special] = &[$(Special::$variant),+];
        static NAMES: [Name; ALL.len()] = [$(Name::new(concat!("__", $name, "__"))),+];
    };
}

// The operators are in the order of `CompareOp` and `BinaryOp`.
specials! {
    GetAttribute = "getattribute", GetAttr = "getattr", SetAttr = "setattr", DelAttr = "delattr",
    Get = "get", Set = "set", Delete = "delete",
    New = "new", Init = "init", Del = "del", Call = "call",
    Repr = "repr", Str = "str", Format = "format", Hash = "hash", Bool = "bool",
    Len = "len", GetItem = "getitem", SetItem = "setitem", DelItem = "delitem", Contains = "contains", Missing = "missing",
    Iter = "iter", Next = "next", Await = "await", AsyncIter = "aiter", AsyncNext = "anext",
    Enter = "enter", Exit = "exit", AsyncEnter = "aenter", AsyncExit = "aexit",
    Class = "class", InstanceCheck = "instancecheck", SubclassCheck = "subclasscheck",
    Index = "index", Int = "int", Float = "float", Neg = "neg", Pos = "pos", Invert = "invert", Abs = "abs",
    Lt = "lt", Le = "le", Eq = "eq", Ne = "ne", Gt = "gt", Ge = "ge",
    Add = "add", Sub = "sub", Mul = "mul", MatMul = "matmul", TrueDiv = "truediv", FloorDiv = "floordiv", Mod = "mod",
    Pow = "pow", LShift = "lshift", RShift = "rshift", And = "and", Or = "or", Xor = "xor",
    RAdd = "radd", RSub = "rsub", RMul = "rmul", RMatMul = "rmatmul", RTrueDiv = "rtruediv", RFloorDiv = "rfloordiv",
    RMod = "rmod", RPow = "rpow", RLShift = "rlshift", RRShift = "rrshift", RAnd = "rand", ROr = "ror", RXor = "rxor",
    IAdd = "iadd", ISub = "isub", IMul = "imul", IMatMul = "imatmul", ITrueDiv = "itruediv", IFloorDiv = "ifloordiv",
    IMod = "imod", IPow = "ipow", ILShift = "ilshift", IRShift = "irshift", IAnd = "iand", IOr = "ior", IXor = "ixor",
    DivMod = "divmod", RDivMod = "rdivmod",
}

impl Special {
    pub fn name(self, thread: &Thread) -> &'static Obj<Str> {
        NAMES[self as usize].get(thread)
    }

    pub fn text(self) -> &'static str {
        NAMES[self as usize].text()
    }

    #[inline]
    pub const fn compare(op: CompareOp) -> Special {
        ALL[Special::Lt as usize + op as usize]
    }

    #[inline]
    pub const fn binary(op: BinaryOp) -> Special {
        ALL[Special::Add as usize + op as usize]
    }

    #[inline]
    pub const fn reflected(op: BinaryOp) -> Special {
        ALL[Special::RAdd as usize + op as usize]
    }

    #[inline]
    pub const fn in_place(op: BinaryOp) -> Special {
        ALL[Special::IAdd as usize + op as usize]
    }
}

const UNKNOWN: u64 = 0;
const ABSENT: u64 = Word::UNBOUND.bits();

/// Uncounted words, forgotten before a class in the MRO changes. Those of a static class are all immortal.
pub(super) struct Specials([AtomicU64; ALL.len()]);

impl Specials {
    pub(super) const fn new() -> Specials {
        Specials([const { AtomicU64::new(UNKNOWN) }; ALL.len()])
    }

    pub(super) fn forget(&self) {
        self.0.iter().for_each(|special| special.store(UNKNOWN, Relaxed));
    }
}

impl Type {
    /// The special method as the MRO has it, not yet bound. Call it with [`ops::call_bound`](crate::ops::call_bound).
    #[inline(always)]
    pub fn special(&self, thread: &Thread, which: Special) -> Option<Value> {
        // SAFETY: a remembered word is in the dict of a class in the MRO.
        self.special_word(thread, which).map(|word| unsafe { Value::view(&word) }.clone())
    }

    #[inline(always)]
    pub fn has_special(&self, thread: &Thread, which: Special) -> bool {
        self.special_word(thread, which).is_some()
    }

    /// Whether this class has the very same special method as `other`, or like it has none.
    #[inline(always)]
    pub fn inherits(&self, thread: &Thread, which: Special, other: &Type) -> bool {
        self.special_word(thread, which) == other.special_word(thread, which)
    }

    /// As [`inherits`](Self::inherits), but `false` unless both classes remember the method.
    #[inline(always)]
    pub(crate) fn is_known_to_inherit(&self, which: Special, other: &Type) -> bool {
        let known = |class: &Type| class.specials.0[which as usize].load(Relaxed);
        known(self) != UNKNOWN && known(self) == known(other)
    }

    #[inline(always)]
    pub(crate) fn special_word(&self, thread: &Thread, which: Special) -> Option<Word> {
        let bits = match self.specials.0[which as usize].load(Relaxed) {
            UNKNOWN => self.find_special(thread, which),
            bits => bits,
        };
        // SAFETY: these are the bits of a word.
        (bits != ABSENT).then(|| unsafe { std::mem::transmute::<u64, Word>(bits) })
    }

    #[cold]
    fn find_special(&self, thread: &Thread, which: Special) -> u64 {
        // `__class__` counts only where a program has overridden it.
        let counts = |found: &Value| which != Special::Class || !found.class().is::<crate::types::descriptor::GetSet>();
        let method = self.search(thread, which.name(thread)).filter(counts);
        let bits = method.as_ref().map_or(ABSENT, Value::id);
        // A static class is shared, so it must not remember what belongs to one VM.
        let is_lasting = self.heap().is_some() || method.is_none_or(|method| method.reference_count().is_none());
        if self.ensure_version(thread) != 0 && is_lasting {
            self.specials.0[which as usize].store(bits, Relaxed);
        }
        bits
    }
}
