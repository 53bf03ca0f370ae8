//! Every instruction that the interpreter can run: the generic form of each opcode, and the typed ones.

use super::context::Cx;
use super::dispatch::{self, Generic, Handler, Inline, Outlined};
use super::flow::Flow;
use super::variant::Variant;
use super::{generic, typed};
use crate::{PyResult, Thread};
use pyvm_opcodes::Opcode;

#[cfg(threaded)]
macro_rules! first {
    ($first:ident $($other:ident)?) => {
        kinds::$first
    };
}

macro_rules! instructions {
    (
        generic { $($opcode:ident $(as $initial:ident)? => $action:path,)+ }
        inline { $($inline:ident($inline_family:ident: $a:ident, $b:ident, $c:ident) $(else $fallback:ident)? => $inline_action:expr,)+ }
        outlined { $($outlined:ident($outlined_family:ident: $x:ident, $y:ident, $z:ident) => $outlined_action:expr,)+ }
    ) => {
        /// An opcode, or a typed form of one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[repr(u8)]
        pub enum Op { $($opcode,)+ $($inline,)+ $($outlined,)+ }

        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub(super) mod definitions {
            use super::*;
            #[cfg(threaded)]
            use dispatch::handlers::{Called, Inlined, Unspecialized};

            /// Each instruction, as what chooses its handlers.
            #[cfg(threaded)]
            #[allow(dead_code)]
            pub mod kinds {
                use super::*;
                $(pub type $opcode = Unspecialized<super::$opcode>;)+
                $(pub type $inline = Inlined<super::$inline>;)+
                $(pub type $outlined = Called<super::$outlined>;)+
            }

            $(
                pub struct $opcode;
                impl Generic for $opcode {
                    const OPCODE: Opcode = Opcode::$opcode;
                    #[inline(always)]
                    fn run(cx: Cx, thread: &mut Thread) -> PyResult<Flow> { $action(cx, thread) }
                }
            )+
            $(
                pub struct $inline;
                impl Inline for $inline {
                    type Generic = $inline_family;
                    const OP: Op = Op::$inline;
                    #[cfg(threaded)]
                    type Fallback = first!($($fallback)? $inline_family);
                    #[inline(always)]
                    fn run(cx: Cx, thread: &mut Thread) -> Option<Flow> { $inline_action(cx, thread) }
                }
            )+
            $(
                pub struct $outlined;
                impl Outlined for $outlined {
                    type Generic = $outlined_family;
                    #[inline(always)]
                    fn run(cx: Cx, thread: &mut Thread) -> Option<PyResult<Flow>> { $outlined_action(cx, thread) }
                }
            )+
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$opcode,)+ $(Op::$inline,)+ $(Op::$outlined,)+];

            pub const fn generic(opcode: Opcode) -> Op {
                match opcode { $(Opcode::$opcode => Op::$opcode,)+ }
            }

            /// What an instruction starts as: its generic form, or a quick one that needs no warming up.
            pub const fn initial(opcode: Opcode) -> Op {
                match opcode { $(Opcode::$opcode => [$(Op::$initial,)? Op::$opcode][0],)+ }
            }

            /// The typed instruction that a miss tries next.
            pub const fn fallback(self) -> Option<Op> {
                match self {
                    $($(Op::$inline => Some(Op::$fallback),)?)+
                    _ => None,
                }
            }

            pub const fn name(self) -> &'static str {
                [$(stringify!($opcode),)+ $(stringify!($inline),)+ $(stringify!($outlined),)+][self as usize]
            }

            pub const fn is_generic(self) -> bool {
                matches!(self, $(Op::$opcode)|+)
            }

            /// Whether it can be a part of a superinstruction.
            pub const fn is_inline(self) -> bool {
                matches!(self, $(Op::$inline)|+)
            }

            pub(super) const fn variants(self) -> [Variant; 3] {
                match self {
                    $(Op::$inline => [Variant::$a, Variant::$b, Variant::$c],)+
                    _ => [Variant::Plain; 3],
                }
            }

            #[inline(always)]
            pub const fn family(self) -> Opcode {
                const FAMILIES: &[Opcode] = &[$(Opcode::$opcode,)+ $(Opcode::$inline_family,)+ $(Opcode::$outlined_family,)+];
                FAMILIES[self as usize]
            }

            #[cfg(threaded)]
            pub(super) fn handler(self, accesses: u8) -> Handler {
                use super::variant::types::*;
                use definitions::kinds;
                use dispatch::handlers::{Choices, generic};
                static HANDLERS: [Choices; Op::ALL.len()] = [
                    $([[[generic::<definitions::$opcode>; 3]; 3]; 3],)+
                    $(kinds::$inline::choices::<$a, $b, $c>(),)+
                    $(kinds::$outlined::choices::<$x, $y, $z>(),)+
                ];
                let access = |field: u8| usize::from(accesses >> (2 * field) & 3).min(2);
                HANDLERS[self as usize][access(0)][access(1)][access(2)]
            }

            #[cfg(not(threaded))]
            pub(super) fn handler(self, _accesses: u8) -> Handler { Handler }

            #[cfg(not(threaded))]
            pub(super) fn step(self, at: super::flow::At, thread: &mut Thread) -> super::flow::At {
                use dispatch::Dynamic;
                match self {
                    $(Op::$opcode => dispatch::run_generic::<definitions::$opcode>(at.ip, at.frame, thread),)+
                    $(Op::$inline => dispatch::run_inline::<definitions::$inline>(at.ip, at.frame, thread),)+
                    $(Op::$outlined => dispatch::run_outlined::<definitions::$outlined, (Dynamic, Dynamic, Dynamic)>(at.ip, at.frame, thread),)+
                }
            }
        }
    };
}

use typed::arithmetic::{self as math, operator};

// A typed instruction says, for each of its three fields, which accesses get a handler of their own.
instructions! {
    generic {
        NOP as SKIP => generic::control::nothing,
        MOVE as MOVE_FAST => generic::variables::copy,
        CLEAR as CLEAR_FAST => generic::variables::clear,
        CHECK_BOUND as CHECK_BOUND_FAST => generic::variables::check_bound,
        MAKE_CELL => generic::variables::make_cell,
        COPY_FREE_VARS as COPY_FREE_VARS_FAST => generic::variables::copy_free_variables,
        LOAD_DEREF as LOAD_DEREF_FAST => generic::variables::load_cell,
        STORE_DEREF as STORE_DEREF_FAST => generic::variables::store_cell,
        DELETE_DEREF => generic::variables::delete_cell,
        LOAD_GLOBAL => generic::variables::load_global,
        STORE_GLOBAL => generic::variables::store_global,
        DELETE_GLOBAL => generic::variables::delete_global,
        LOAD_NAME => generic::variables::load_name,
        STORE_NAME => generic::variables::store_name,
        DELETE_NAME => generic::variables::delete_name,
        LOAD_FROM_DICT_OR_GLOBALS => generic::variables::load_from_dict_or_globals,
        LOAD_FROM_DICT_OR_DEREF => generic::variables::load_from_dict_or_cell,
        LOAD_ATTR => generic::attributes::load,
        STORE_ATTR => generic::attributes::store,
        DELETE_ATTR => generic::attributes::delete,
        LOAD_METHOD => generic::attributes::load_method,
        LOAD_SUPER_ATTR => generic::attributes::load_super,
        LOAD_SUPER_METHOD => generic::attributes::load_super_method,
        LOAD_SPECIAL => generic::attributes::load_context_method,
        BINARY_OP => generic::operators::binary,
        UNARY_OP as UNARY_OP_PLAIN => generic::operators::unary,
        COMPARE_OP => generic::operators::compare,
        IS_OP as IS_OP_FAST => generic::operators::is,
        CONTAINS_OP => generic::operators::contains,
        LOAD_SUBSCR => generic::containers::load_item,
        STORE_SUBSCR => generic::containers::store_item,
        DELETE_SUBSCR => generic::containers::delete_item,
        BUILD_SLICE => generic::containers::build_slice,
        JUMP as JUMP_FAST => generic::control::jump,
        JUMP_IF_TRUE as JUMP_IF_TRUE_SCALAR => generic::operators::jump_if_true,
        JUMP_IF_NONE as JUMP_IF_NONE_FAST => generic::operators::jump_if_none,
        JUMP_IF_COMPARE => generic::operators::jump_if_compare,
        JUMP_IF_IS as JUMP_IF_IS_FAST => generic::operators::jump_if_is,
        JUMP_IF_CONTAINS => generic::operators::jump_if_contains,
        JUMP_IF_EXC_MATCH => generic::exceptions::jump_if_caught,
        JUMP_IF_SEQUENCE => generic::patterns::jump_if_sequence,
        JUMP_IF_MAPPING => generic::patterns::jump_if_mapping,
        BUILD_TUPLE => generic::containers::build_tuple,
        BUILD_LIST => generic::containers::build_list,
        BUILD_SET => generic::containers::build_set,
        BUILD_MAP => generic::containers::build_dict,
        BUILD_STRING => generic::containers::build_string,
        LIST_APPEND as LIST_APPEND_FAST => generic::containers::append_to_list,
        LIST_EXTEND => generic::containers::extend_list,
        SET_ADD => generic::containers::add_to_set,
        SET_UPDATE => generic::containers::update_set,
        MAP_ADD => generic::containers::add_to_dict,
        DICT_UPDATE => generic::containers::update_dict,
        DICT_MERGE => generic::calls::merge_keywords,
        FORMAT_VALUE => generic::containers::format_value,
        UNPACK_PAIR as UNPACK_PAIR_SEQUENCE => generic::iteration::unpack_pair,
        UNPACK_SEQUENCE as UNPACK_SEQUENCE_NUMBERS => generic::iteration::unpack,
        UNPACK_EX => generic::iteration::unpack_starred,
        GET_ITER as GET_ITER_SEQUENCE => generic::iteration::get_iterator,
        FOR_ITER => generic::iteration::advance,
        GET_AITER => generic::generators::get_async_iterator,
        GET_ANEXT => generic::generators::get_next_awaitable,
        GET_AWAITABLE as GET_AWAITABLE_COROUTINE => generic::generators::get_awaitable,
        GET_YIELD_FROM_ITER => generic::generators::get_delegate,
        CALL => generic::calls::call,
        CALL_KW => generic::calls::call_with_keywords,
        CALL_METHOD => generic::calls::call,
        CALL_METHOD_KW => generic::calls::call_with_keywords,
        CALL_FUNCTION_EX => generic::calls::call_spreading,
        CALL_INTRINSIC => generic::intrinsics::call,
        RETURN_VALUE as RETURN_VALUE_FAST => generic::control::return_value,
        MAKE_FUNCTION => generic::control::make_function,
        SET_FUNCTION_ATTRIBUTE => generic::control::set_function_part,
        RETURN_GENERATOR as RETURN_GENERATOR_FAST => generic::generators::make_generator,
        YIELD_VALUE => generic::generators::yield_value,
        YIELD_FROM as YIELD_FROM_NEW => generic::generators::yield_from,
        RAISE_VARARGS => generic::exceptions::raise,
        RERAISE => generic::exceptions::reraise,
        PUSH_EXC_INFO => generic::exceptions::start_handling,
        POP_EXCEPT => generic::exceptions::stop_handling,
        WITH_EXCEPT_START => generic::exceptions::exit_context,
        END_ASYNC_FOR => generic::exceptions::end_async_for,
        IMPORT_NAME => generic::imports::import_name,
        IMPORT_FROM => generic::imports::import_from,
    }
    inline {
        SKIP(NOP: Plain, Plain, Plain) => typed::control::skip,
        JUMP_FAST(JUMP: Plain, Plain, Marks) => typed::control::jump,
        RETURN_VALUE_FAST(RETURN_VALUE: Source, Plain, Plain) => typed::control::return_value,
        RETURN_NONE(RETURN_VALUE: Unboxed, Plain, Plain) => typed::control::return_none::<false>,
        RETURN_FROM_INIT(RETURN_VALUE: Unboxed, Plain, Plain) => typed::control::return_none::<true>,
        RETURN_FROM_GENERATOR(RETURN_VALUE: Source, Plain, Plain) => typed::control::return_from_generator,
        RETURN_GENERATOR_FAST(RETURN_GENERATOR: Plain, Plain, Plain) => typed::control::make_generator,
        GET_AWAITABLE_COROUTINE(GET_AWAITABLE: Marks, Source, Plain) => typed::control::await_coroutine,
        YIELD_FROM_NEW(YIELD_FROM: Plain, Plain, Plain) => typed::control::start_delegating,
        YIELD_VALUE_FAST(YIELD_VALUE: Marks, Source, Plain) => typed::control::yield_value,
        YIELD_TO_SINK(YIELD_VALUE: Marks, Source, Plain) else YIELD_VALUE_FAST => typed::control::yield_to_sink,
        YIELD_THROUGH(YIELD_VALUE: Marks, Source, Plain) else YIELD_VALUE_FAST => typed::control::yield_through,

        MOVE_FAST(MOVE: Lends, Plain, Source) => typed::variables::copy,
        CLEAR_FAST(CLEAR: Plain, Plain, Plain) => typed::variables::clear,
        CHECK_BOUND_FAST(CHECK_BOUND: Plain, Plain, Plain) => typed::variables::check_bound,
        COPY_FREE_VARS_FAST(COPY_FREE_VARS: Plain, Plain, Plain) => typed::variables::copy_free_variables,
        LOAD_DEREF_FAST(LOAD_DEREF: Lends, Plain, Plain) => typed::variables::load_cell,
        STORE_DEREF_FAST(STORE_DEREF: Source, Plain, Plain) => typed::variables::store_cell,
        LOAD_GLOBAL_MODULE(LOAD_GLOBAL: Lends, Plain, Plain) => typed::variables::load_global,
        LOAD_GLOBAL_BUILTIN(LOAD_GLOBAL: Lends, Plain, Plain) => typed::variables::load_builtin,
        STORE_GLOBAL_MODULE(STORE_GLOBAL: Source, Plain, Plain) => typed::variables::store_global,
        LOAD_NAME_MODULE(LOAD_NAME: Lends, Plain, Plain) => typed::variables::at_top_level(typed::variables::load_global),
        LOAD_NAME_BUILTIN(LOAD_NAME: Lends, Plain, Plain) => typed::variables::at_top_level(typed::variables::load_builtin),
        STORE_NAME_MODULE(STORE_NAME: Source, Plain, Plain) => typed::variables::at_top_level(typed::variables::store_global),

        ADD_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Add>,
        SUBTRACT_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Subtract>,
        MULTIPLY_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Multiply>,
        DIVIDE_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::TrueDivide>,
        FLOOR_DIVIDE_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::FloorDivide>,
        REMAINDER_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Remainder>,
        SHIFT_LEFT_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::ShiftLeft>,
        SHIFT_RIGHT_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::ShiftRight>,
        AND_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::And>,
        OR_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Or>,
        XOR_INT(BINARY_OP: Lends, Unboxed, Unboxed) => math::on_ints::<operator::Xor>,
        ADD_FLOAT(BINARY_OP: Lends, Number, Number) => math::on_floats::<operator::Add>,
        SUBTRACT_FLOAT(BINARY_OP: Lends, Number, Number) => math::on_floats::<operator::Subtract>,
        MULTIPLY_FLOAT(BINARY_OP: Lends, Number, Number) => math::on_floats::<operator::Multiply>,
        DIVIDE_FLOAT(BINARY_OP: Lends, Number, Number) => math::on_floats::<operator::TrueDivide>,
        ADD_NUMBER(BINARY_OP: Lends, Number, Number) => math::on_numbers::<operator::Add>,
        SUBTRACT_NUMBER(BINARY_OP: Lends, Number, Number) => math::on_numbers::<operator::Subtract>,
        MULTIPLY_NUMBER(BINARY_OP: Lends, Number, Number) => math::on_numbers::<operator::Multiply>,
        DIVIDE_NUMBER(BINARY_OP: Lends, Number, Number) => math::on_numbers::<operator::TrueDivide>,
        BINARY_OP_PY(BINARY_OP: Plain, Kept, Kept) => typed::calls::binary_method,
        UNARY_OP_PLAIN(UNARY_OP: Lends, Source, Plain) => math::unary,

        IS_OP_FAST(IS_OP: Plain, Any, Any) => typed::conditions::is,
        COMPARE_EQ_OBJECT(COMPARE_OP: Plain, Source, Source) => typed::conditions::compare_for_equality,
        COMPARE_NUMBER(COMPARE_OP: Lends, Unboxed, Unboxed) => typed::conditions::compare_numbers,
        JUMP_IF_TRUE_SCALAR(JUMP_IF_TRUE: Unboxed, Marks, Marks) => typed::conditions::jump_if_scalar_true,
        JUMP_IF_TRUE_OBJECT(JUMP_IF_TRUE: Source, Marks, Marks) => typed::conditions::jump_if_object_true,
        JUMP_IF_NONE_FAST(JUMP_IF_NONE: Source, Marks, Marks) => typed::conditions::jump_if_none,
        JUMP_IF_IS_FAST(JUMP_IF_IS: Source, Source, Marks) => typed::conditions::jump_if_is,
        JUMP_IF_LT_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialOrd::lt),
        JUMP_IF_LE_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialOrd::le),
        JUMP_IF_EQ_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialEq::eq),
        JUMP_IF_NE_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialEq::ne),
        JUMP_IF_GT_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialOrd::gt),
        JUMP_IF_GE_INT(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_ints(PartialOrd::ge),
        JUMP_IF_LT_FLOAT(JUMP_IF_COMPARE: Number, Number, Marks) => typed::conditions::jump_on_floats(PartialOrd::lt),
        JUMP_IF_LE_FLOAT(JUMP_IF_COMPARE: Number, Number, Marks) => typed::conditions::jump_on_floats(PartialOrd::le),
        JUMP_IF_GT_FLOAT(JUMP_IF_COMPARE: Number, Number, Marks) => typed::conditions::jump_on_floats(PartialOrd::gt),
        JUMP_IF_GE_FLOAT(JUMP_IF_COMPARE: Number, Number, Marks) => typed::conditions::jump_on_floats(PartialOrd::ge),
        JUMP_IF_COMPARE_NUMBER(JUMP_IF_COMPARE: Unboxed, Unboxed, Marks) => typed::conditions::jump_on_numbers,
        JUMP_IF_EQ_OBJECT(JUMP_IF_COMPARE: Source, Source, Marks) => typed::conditions::jump_on_equality,

        LOAD_ATTR_FIELD(LOAD_ATTR: Lends, Source, Plain) else LOAD_ATTR_CALLED => typed::attributes::load_field,
        LOAD_ATTR_ITEM(LOAD_ATTR: Lends, Source, Plain) => typed::attributes::load_item,
        LOAD_ATTR_PROPERTY(LOAD_ATTR: Plain, Source, Plain) => typed::attributes::load_property,
        LOAD_ATTR_CLASS(LOAD_ATTR: Lends, Source, Plain) => typed::attributes::load_from_class,
        LOAD_ATTR_MODULE(LOAD_ATTR: Lends, Source, Plain) => typed::attributes::load_from_module,
        LOAD_ATTR_CACHED(LOAD_ATTR: Lends, Source, Plain) else LOAD_ATTR_CALLED => typed::attributes::load_cached,
        LOAD_ATTR_HOST(LOAD_ATTR: Lends, Source, Plain) else LOAD_ATTR_CALLED => typed::attributes::load_host_field,
        LOAD_ATTR_CALLED(LOAD_ATTR: Marks, Source, Plain) else LOAD_ATTR_COMPUTED => typed::attributes::load_or_call,
        LOAD_METHOD_NO_DICT(LOAD_METHOD: LendsTwo, Source, Plain) => typed::attributes::load_method_without_dict,
        LOAD_SPECIAL_CACHED(LOAD_SPECIAL: LendsTwo, Source, Plain) => typed::attributes::load_method_without_dict,
        LOAD_METHOD_INSTANCE(LOAD_METHOD: LendsTwo, Source, Plain) else LOAD_METHOD_CACHED => typed::attributes::load_method_of_instance,
        LOAD_METHOD_CACHED(LOAD_METHOD: LendsTwo, Source, Plain) else LOAD_METHOD_COMPUTED => typed::attributes::load_method_cached,
        LOAD_SUPER_METHOD_CACHED(LOAD_SUPER_METHOD: LendsTwo, Items, Plain) => typed::attributes::load_super_method,
        STORE_ATTR_INSTANCE(STORE_ATTR: Source, Source, Plain) else STORE_ATTR_CACHED => typed::attributes::store_inline,
        STORE_ATTR_SLOT(STORE_ATTR: Source, Source, Plain) else STORE_ATTR_CACHED => typed::attributes::store_slot,
        STORE_ATTR_HOST(STORE_ATTR: Source, Source, Plain) else STORE_ATTR_CACHED => typed::attributes::store_host_field,
        STORE_ATTR_CACHED(STORE_ATTR: Source, Source, Plain) => typed::attributes::store_cached,

        LOAD_SUBSCR_LIST(LOAD_SUBSCR: Lends, Source, Unboxed) => typed::containers::load_from_list,
        LOAD_SUBSCR_TUPLE(LOAD_SUBSCR: Lends, Source, Unboxed) => typed::containers::load_from_tuple,
        LOAD_SUBSCR_STR(LOAD_SUBSCR: Lends, Source, Unboxed) => typed::containers::load_from_str,
        LOAD_SUBSCR_BYTES(LOAD_SUBSCR: Lends, Source, Unboxed) => typed::containers::load_from_bytes,
        LOAD_SUBSCR_BYTEARRAY(LOAD_SUBSCR: Lends, Source, Unboxed) => typed::containers::load_from_byte_array,
        LOAD_SUBSCR_DICT_SAME(LOAD_SUBSCR: Lends, Source, Source) else LOAD_SUBSCR_DICT => typed::containers::load_same_key,
        JUMP_IF_IN_DICT(JUMP_IF_CONTAINS: Source, Source, Marks) else JUMP_IF_IN_ANY => typed::containers::jump_if_in_dict,
        JUMP_IF_IN_SET(JUMP_IF_CONTAINS: Source, Source, Marks) else JUMP_IF_IN_ANY => typed::containers::jump_if_in_set,
        JUMP_IF_IN_SEQUENCE(JUMP_IF_CONTAINS: Source, Source, Marks) else JUMP_IF_IN_ANY => typed::containers::jump_if_in_sequence,
        BUILD_PAIR(BUILD_TUPLE: Marks, Items, Plain) => typed::containers::build_tuple::<2>,
        BUILD_TUPLE_SMALL(BUILD_TUPLE: Marks, Items, Plain) => typed::containers::build_tuple::<0>,
        BUILD_MAP_EMPTY(BUILD_MAP: Marks, Plain, Plain) => typed::containers::build_empty_dict,
        FORMAT_STR(FORMAT_VALUE: Lends, Source, Unboxed) => typed::containers::format_str,
        BUILD_LIST_EMPTY(BUILD_LIST: Marks, Plain, Plain) => typed::containers::build_empty_list,
        LOAD_SUBSCR_PY(LOAD_SUBSCR: Plain, Any, Any) => typed::calls::get_item_method,
        STORE_SUBSCR_LIST(STORE_SUBSCR: Source, Source, Unboxed) => typed::containers::store_in_list,
        STORE_SUBSCR_BYTEARRAY(STORE_SUBSCR: Unboxed, Source, Unboxed) => typed::containers::store_in_byte_array,
        STORE_SUBSCR_DICT_SAME(STORE_SUBSCR: Source, Source, Source) else STORE_SUBSCR_DICT => typed::containers::store_same_key,
        STORE_SUBSCR_PY(STORE_SUBSCR: Any, Any, Any) => typed::calls::set_item_method,
        LIST_APPEND_FAST(LIST_APPEND: Plain, Source, Plain) else LIST_APPEND_GROWING => typed::containers::append_to_list,
        UNPACK_PAIR_SEQUENCE(UNPACK_PAIR: Marks, Marks, Source) => typed::containers::unpack_pair,
        UNPACK_SEQUENCE_FRESH(UNPACK_SEQUENCE: Plain, Source, Plain) => typed::containers::unpack_fresh,
        UNPACK_SEQUENCE_NUMBERS(UNPACK_SEQUENCE: Plain, Unlent, Plain) else UNPACK_SEQUENCE_FAST => typed::containers::unpack_numbers,
        UNPACK_SEQUENCE_FAST(UNPACK_SEQUENCE: Plain, Source, Plain) => typed::containers::unpack,

        FOR_ITER_LIST(FOR_ITER: Marks, Plain, Marks) => typed::iteration::over_list,
        FOR_ITER_TUPLE(FOR_ITER: Marks, Plain, Marks) => typed::iteration::over_tuple,
        FOR_ITER_RANGE(FOR_ITER: Marks, Plain, Marks) => typed::iteration::over_range,
        FOR_ITER_SET(FOR_ITER: Marks, Plain, Marks) else FOR_ITER_NATIVE => typed::iteration::over_set,
        FOR_ITER_STR(FOR_ITER: Marks, Plain, Marks) else FOR_ITER_NATIVE => typed::iteration::over_ascii,
        FOR_ITER_DICT(FOR_ITER: Marks, Plain, Marks) else FOR_ITER_NATIVE => typed::iteration::over_dict,
        FOR_ITER_ENUMERATE(FOR_ITER: Plain, Plain, Marks) else FOR_ITER_PAIRS => typed::iteration::over_enumerated,
        GET_ITER_SEQUENCE(GET_ITER: Marks, Source, Plain) else GET_ITER_NATIVE => typed::iteration::start_sequence_loop,
        FOR_ITER_GENERATOR(FOR_ITER: Plain, Plain, Marks) else FOR_ITER_RESUMING => typed::iteration::over_generator,
        GET_ITER_PY(GET_ITER: Plain, Source, Plain) else GET_ITER_SEQUENCE => typed::iteration::start_loop_by_method,
        GET_YIELD_FROM_ITER_PY(GET_YIELD_FROM_ITER: Plain, Source, Plain) => typed::iteration::start_loop_by_method,

        // Once its callable is found, a method call is like any other, so these also stand for `CALL_METHOD`.
        CALL_PY_0(CALL: Plain, Arguments, Plain) => typed::calls::python_with::<0>,
        CALL_PY_1(CALL: Plain, Arguments, Plain) => typed::calls::python_with::<1>,
        CALL_PY_2(CALL: Plain, Arguments, Plain) => typed::calls::python_with::<2>,
        CALL_PY_3(CALL: Plain, Arguments, Plain) => typed::calls::python_with::<3>,
        CALL_PY(CALL: Plain, Arguments, Plain) => typed::calls::python,
        CALL_PY_SHORT(CALL: Plain, Arguments, Plain) => typed::calls::python_short,
        CALL_GENERATOR(CALL: Plain, Arguments, Plain) else CALL_PY => typed::calls::generator,
        CALL_BOUND_PY(CALL: Plain, Arguments, Plain) => typed::calls::bound_python,
        CALL_PLAIN_CLASS(CALL: Plain, Arguments, Plain) else CALL_CLASS => typed::calls::plain_class,
        CALL_NATIVE_UNBOUND(CALL: Plain, Arguments, Plain) else CALL_NATIVE => typed::natives::unbound_native,
        CALL_RANGE_LOOP(CALL: Plain, Items, Plain) => typed::iteration::start_range_loop,
        CALL_LEN(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::len,
        CALL_ISINSTANCE(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::is_instance,
        CALL_TYPE(CALL: Lends, Items, Plain) => typed::builtins::class_of,
        CALL_ORD(CALL: Lends, Items, Plain) => typed::builtins::code_point,
        CALL_ABS(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::absolute,
        CALL_MIN_OR_MAX(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::extreme,
        CALL_INT(CALL: Lends, Items, Plain) else CALL_NATIVE_CLASS => typed::builtins::to_int,
        CALL_FLOAT(CALL: Lends, Items, Plain) else CALL_NATIVE_CLASS => typed::builtins::to_float,
        CALL_SQRT(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::square_root,
        CALL_DICT_GET(CALL: Lends, Items, Plain) else CALL_NATIVE => typed::builtins::dict_get,
        CALL_LIST_APPEND(CALL: Marks, Items, Plain) else CALL_NATIVE => typed::builtins::list_append,
        CALL_HOST_NUMBERS(CALL: Plain, Arguments, Plain) else CALL_NATIVE => typed::natives::host_numbers,
        CALL_LIST_POP(CALL: Marks, Items, Plain) else CALL_NATIVE => typed::builtins::list_pop,
    }
    outlined {
        CALL_PY_DEFAULTS(CALL: Plain, Marks, Plain) => typed::calls::python_with_defaults,
        CALL_PY_COLLECTING(CALL: Plain, Marks, Plain) => typed::calls::python_collecting,
        CALL_NATIVE(CALL: Plain, Marks, Plain) => typed::natives::native,
        CALL_NATIVE_CLASS(CALL: Plain, Marks, Plain) => typed::natives::native_class,
        CALL_CLASS(CALL: Plain, Marks, Plain) => typed::calls::class,
        CALL_OBJECT(CALL: Plain, Marks, Plain) => typed::calls::object,
        CALL_KW_PY(CALL_KW: Plain, Marks, Marks) => typed::calls::python_with_keywords,
        LOAD_ATTR_COMPUTED(LOAD_ATTR: Marks, Source, Plain) => typed::attributes::load_computed,
        LOAD_METHOD_COMPUTED(LOAD_METHOD: Plain, Any, Plain) => typed::attributes::load_method_computed,
        MAKE_FUNCTION_CACHED(MAKE_FUNCTION: Plain, Plain, Plain) => typed::control::make_function,
        LOAD_SLICE_AT_ONCE(BUILD_SLICE: Plain, Unboxed, Unboxed) => typed::slices::load_at_once,
        STORE_SLICE_AT_ONCE(BUILD_SLICE: Plain, Unboxed, Unboxed) => typed::slices::store_at_once,
        LOAD_STEPPED_AT_ONCE(CALL_INTRINSIC: Plain, Plain, Plain) => typed::slices::load_stepped_at_once,
        LOAD_SUBSCR_SLICE(LOAD_SUBSCR: Marks, Source, Any) => typed::slices::load,
        STORE_SUBSCR_SLICE(STORE_SUBSCR: Any, Any, Any) => typed::slices::store,
        CONCATENATE_LISTS(BINARY_OP: Marks, Any, Any) => typed::slices::concatenate,
        JUMP_IF_COMPARE_NATIVE(JUMP_IF_COMPARE: Source, Source, Marks) => typed::containers::compare_natively,
        JUMP_IF_IN_ANY(JUMP_IF_CONTAINS: Source, Source, Marks) => typed::containers::jump_if_in,
        GET_ITER_NATIVE(GET_ITER: Plain, Source, Plain) => typed::iteration::start_loop,
        APPEND_STR(BINARY_OP: Marks, Source, Source) => typed::containers::append_to_str,
        BINARY_OP_NATIVE(BINARY_OP: Plain, Source, Source) => typed::containers::operate_natively,
        BINARY_OP_NUMERIC(BINARY_OP: Plain, Source, Source) => math::on_any_numbers,
        POWER_FLOAT(BINARY_OP: Marks, Unboxed, Unboxed) => math::power,
        LOAD_SUBSCR_DICT(LOAD_SUBSCR: Marks, Source, Source) => typed::containers::load_from_dict,
        LOAD_SUBSCR_NATIVE(LOAD_SUBSCR: Marks, Source, Source) => typed::containers::load_natively,
        STORE_SUBSCR_DICT(STORE_SUBSCR: Any, Source, Source) => typed::containers::store_in_dict,
        STORE_SUBSCR_NATIVE(STORE_SUBSCR: Any, Source, Source) => typed::containers::store_natively,
        FOR_ITER_NATIVE(FOR_ITER: Marks, Plain, Marks) => typed::iteration::over_native,
        FOR_ITER_PAIRS(FOR_ITER: Marks, Plain, Marks) => typed::iteration::over_pairs,
        FOR_ITER_RESUMING(FOR_ITER: Plain, Plain, Marks) => typed::iteration::over_any_generator,
        LIST_APPEND_GROWING(LIST_APPEND: Plain, Any, Plain) => typed::containers::grow_and_append,
    }
}
