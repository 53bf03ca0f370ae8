"""ctypes: memory, calls into the C library, and calls back."""

import array
import errno
import gc
import pickle
import threading
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    ArgumentError,
    BigEndianStructure,
    Structure,
    Union,
    byref,
    c_char,
    c_char_p,
    c_double,
    c_double_complex,
    c_int,
    c_long,
    c_longdouble,
    c_size_t,
    c_uint8,
    c_uint16,
    c_ulong,
    c_void_p,
    c_wchar_p,
    cast,
    create_string_buffer,
    get_errno,
    memmove,
    pointer,
    py_object,
    resize,
    sizeof,
    string_at,
)

libc, libm = CDLL("libc.so.6", use_errno=True), CDLL("libm.so.6")


def attempt(action):
    try:
        print(action())
    except (ArgumentError, IndexError, TypeError, ValueError) as error:
        print(type(error).__name__, error)


class Header(BigEndianStructure):
    _fields_ = (("version", c_uint8, 4), ("words", c_uint8, 4), ("length", c_uint16), ("tag", c_char * 3))


class Overlay(Union):
    _fields_ = (("real", c_double), ("bits", c_long))


class Node(Structure):
    pass


Node._fields_ = (("name", c_char_p), ("next", POINTER(Node)))

header = Header(4, 21, 0x1234, b"ab")
print(bytes(header).hex(), header.words, header.tag, sizeof(header), pickle.loads(pickle.dumps(header)).length)
print(hex(Overlay(real=1.5).bits), c_uint8(-1), c_longdouble(5e-324).value, c_longdouble(-1e308).value)
chain = Node(b"first".upper(), pointer(Node(b"second".upper())))
gc.collect()
print(chain.name, chain.next[0].name, bool(chain.next.contents.next), py_object(chain).value is chain)

grid = (c_int * 3 * 2)((1, 2, 3), (4, 5, 6))
print(memoryview(grid).shape, memoryview(grid).format, cast(grid, POINTER(c_int))[1:6:2], grid[-1][::-1])
shared = array.array("d", [1, 2])
(c_double * 2).from_buffer(shared)[1] = 7
text = create_string_buffer(4)
resize(text, 64)
memmove(text, b"longer than four", 16)
print(shared, string_at(text), c_wchar_p("ü𝄞").value)
attempt(lambda: grid[2])
attempt(lambda: POINTER(c_int)()[0])
attempt(lambda: c_long.from_buffer_copy(b"abc"))
attempt(lambda: libc.abs(1.5))

libc.snprintf(text, c_size_t(64), b"%d %s %.2f %ls", -3, b"bytes", c_double(2.5), "wide")
print(text.value, libc.close(-1), get_errno() == errno.EBADF)
libm.powl.argtypes, libm.powl.restype = (c_longdouble, c_longdouble), c_longdouble
libm.csqrt.argtypes, libm.csqrt.restype = (c_double_complex,), c_double_complex
print(libm.powl(2, 0.5), libm.csqrt(-4))


class Quotient(Structure):
    _fields_ = (("whole", c_long), ("rest", c_long))


libc.ldiv.argtypes, libc.ldiv.restype = (c_long, c_long), Quotient
print(libc.ldiv(2**40 + 3, 10).whole, libc.ldiv(2**40 + 3, 10).rest)
split = CFUNCTYPE(c_double, c_double, POINTER(c_int))(("frexp", libm), ((1, "x"), (2, "exponent")))
print(split(x=48))


class Mixed(Structure):
    _fields_ = (("count", c_int), ("weight", c_double))


numbers = (c_int * 5)(5, -1, 7, 33, 9)
libc.qsort(numbers, c_size_t(5), c_size_t(4), CFUNCTYPE(c_int, *[POINTER(c_int)] * 2)(lambda a, b: a[0] - b[0]))
print(numbers[:], CFUNCTYPE(c_double, Mixed)(lambda mixed: mixed.count * mixed.weight)(Mixed(3, 1.5)))


# Joining returns only if the call lets another thread run Python, and that thread is C's own.
@CFUNCTYPE(c_void_p, c_void_p)
def work(argument):
    return argument + (threading.get_ident() != main_thread)


main_thread, worker, result = threading.get_ident(), c_ulong(), c_void_p()
libc.pthread_create(byref(worker), None, work, c_void_p(41))
libc.pthread_join(worker, byref(result))
print(result.value)
