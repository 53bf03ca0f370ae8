//! Why a site is slow, and what to change, in words for whoever wrote the program.

use crate::interpreter::Refusal;
use crate::interpreter::context::Cx;
use crate::prelude::*;
use pyvm_opcodes::{Advice, Opcode};

/// Whether a program's author can tell, and change, how this instruction is specialized.
pub fn is_explained(opcode: Opcode) -> bool {
    use Opcode::*;
    let has_mere_shortcuts = matches!(
        opcode,
        BUILD_SLICE
            | BUILD_TUPLE
            | CALL_INTRINSIC
            | YIELD_VALUE
            | GET_ITER
            | GET_YIELD_FROM_ITER
            | MAKE_FUNCTION
            | FORMAT_VALUE
            | LOAD_SPECIAL
    );
    crate::interpreter::specialize::is_adaptive(opcode) && !has_mere_shortcuts
}

/// For an instruction that is about to run slowly, where its operands say more than the specializer does.
pub fn of_operands(cx: Cx, opcode: Opcode) -> Option<Advice> {
    (opcode == Opcode::STORE_ATTR && cx.b.downcast::<Type>().is_some()).then_some(Advice {
        reason: "This changes a class, so every site that calls it or reads its attributes has to look again.",
        change: "Keep changing state in a global, or in a list or an object that the class holds.",
    })
}

/// For a site whose slow runs meet very many types.
pub fn of_variety(opcode: Opcode) -> Option<Advice> {
    matches!(opcode, Opcode::LOAD_ATTR | Opcode::STORE_ATTR | Opcode::LOAD_METHOD).then_some(Advice {
        reason: "Objects of more classes come here than a site can remember.",
        change: "Go through the objects class by class, or let one class hold their differences as data.",
    })
}

/// For a site that has a typed form whose guard fails.
pub fn of_misses(opcode: Opcode) -> Advice {
    use Opcode::*;
    let (reason, change) = match opcode {
        LOAD_GLOBAL | STORE_GLOBAL | LOAD_NAME | STORE_NAME => (
            "Names keep being added to or removed from the module, so the place of this one has to be found again.",
            "Define every global once, before the loop. Assigning to one that exists costs nothing.",
        ),
        LOAD_ATTR | STORE_ATTR | LOAD_METHOD | LOAD_SUPER_METHOD => (
            "The class keeps being modified or replaced, or the attribute is often missing from the object.",
            "Keep counters and other changing state out of class attributes, and set every attribute in __init__.",
        ),
        FOR_ITER => (
            "The loop goes over several kinds of iterable, and its quick form handles one.",
            "Pass it one kind, such as a list, or give each kind a loop of its own.",
        ),
        JUMP_IF_TRUE => (
            "The value keeps changing type, or its class keeps being modified.",
            "Say what is meant: `is None`, or a comparison with zero.",
        ),
        CALL | CALL_METHOD | CALL_KW | CALL_METHOD_KW => (
            "What is called here keeps changing in kind.",
            "Give each kind of callable its own call, or make them all plain functions with the same parameters.",
        ),
        _ => (
            "The operands keep changing type, or leave what the quick form handles, such as ints of 63 bits and keys that exist.",
            "Keep to one type here: start a float total at 0.0, and convert values where they enter the program.",
        ),
    };
    Advice { reason, change }
}

pub fn of_refusal(refusal: Refusal, opcode: Opcode) -> Advice {
    use Opcode::*;
    let (reason, change) = match (refusal, opcode) {
        (Refusal::OperandTypes, FOR_ITER) => (
            "This kind of iterator has no typed instruction.",
            "Where it matters, loop over a list, a tuple, a range, a dict or a generator.",
        ),
        (Refusal::OperandTypes, LOAD_SUBSCR | STORE_SUBSCR) => (
            "No typed instruction takes this container with this kind of key.",
            "Lists with int indices and plain dicts are quickest. A subclass of either is not.",
        ),
        (Refusal::OperandTypes, JUMP_IF_TRUE) => (
            "No typed instruction tests the truth of this type.",
            "Say what is meant: `is None`, or a comparison of its length with zero.",
        ),
        (Refusal::OperandTypes, LOAD_SUPER_METHOD) => (
            "super() is used here on a class, or on an object that is not an instance of the method's class.",
            "Call the base class's function by name.",
        ),
        (Refusal::OperandTypes, _) => (
            "No typed instruction takes operands of these types.",
            "Move the operation out of the loop if its result does not change. Ints of up to 63 bits and floats are quickest.",
        ),
        (Refusal::NoVersion, _) => (
            "The class or namespace cannot be watched for changes, because it has a custom mro() or has changed too often.",
            "Leave classes and modules as they are once the program has started.",
        ),
        (Refusal::Missing, LOAD_GLOBAL | LOAD_NAME) => (
            "The name was not defined when this ran.",
            "Define it first, perhaps as None, rather than catching NameError.",
        ),
        (Refusal::Missing, _) => (
            "The attribute is not stored in the object or its class, so __getattr__ runs or AttributeError is raised.",
            "Store it in __init__, make it a property, or have __getattr__ store what it finds.",
        ),
        (Refusal::CustomNamespace, _) => (
            "The code runs in a class body, or with globals or built-ins that are not a module's plain dicts.",
            "Move the work into a function.",
        ),
        (Refusal::CustomAccess, _) => (
            "The class's __getattribute__ or __setattr__ has to be called through native code: it is built in, finds a method, or stands beside __getattr__.",
            "Use a property for the few attributes that need it, and __getattr__ for those that are missing.",
        ),
        (Refusal::Descriptor, _) => (
            "The attribute is a descriptor, whose __get__ or __set__ has to be called.",
            "Read it into a local variable before the loop, or use a plain attribute or a property.",
        ),
        (Refusal::VariableSize, _) => (
            "The class derives from tuple, str or bytes, so its attributes have no fixed place.",
            "Hold the value in an attribute of a plain class, rather than deriving from its type.",
        ),
        (Refusal::Callable, CALL_KW | CALL_METHOD_KW) => (
            "A call with keywords is specialized only for a Python function, a method or a class with only an __init__.",
            "Pass the arguments by position, where the callable allows that.",
        ),
        (Refusal::Callable, _) => (
            "What is called is not a function, a method, an object with a plain __call__ or a class with only an __init__.",
            "Call the function behind it directly. For a class, do without __new__ and a metaclass's __call__.",
        ),
        (Refusal::Signature, _) => (
            "The arguments do not fit the parameters one for one: some go to *args or **kwargs, or are left to defaults.",
            "Name the function's parameters, and pass each by position. A decorator's wrapper often hides them.",
        ),
    };
    Advice { reason, change }
}
