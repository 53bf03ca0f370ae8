//! The hierarchy of built-in exceptions.

pub use super::BaseException;
use crate::value::Static;
use crate::{Class, Type, class};

macro_rules! hierarchy {
    ($($name:literal $class:ident($base:ident) $([$($slot:literal),+])? $({$setup:path})?)+) => {
        $(
            #[class(name = $name, base = $base, payload = BaseException, subclassable, slots = [$($($slot),+)?] $(, setup = $setup)?)]
            pub struct $class;
        )+

        /// Every static exception class. `ExceptionGroup` has two bases, so each VM makes its own.
        pub static ALL: &[&Static<Type>] = &[BaseException::TYPE, $($class::TYPE),+];
    };
}

hierarchy! {
    "BaseExceptionGroup" BaseExceptionGroup(BaseException) ["message", "exceptions", "shown"] {super::group::protect_fields}
    "Exception" Exception(BaseException)
    "ArithmeticError" ArithmeticError(Exception)
    "FloatingPointError" FloatingPointError(ArithmeticError)
    "OverflowError" OverflowError(ArithmeticError)
    "ZeroDivisionError" ZeroDivisionError(ArithmeticError)
    "AssertionError" AssertionError(Exception)
    "AttributeError" AttributeError(Exception) ["name", "obj"]
    "BufferError" BufferError(Exception)
    "EOFError" EOFError(Exception)
    "ImportError" ImportError(Exception) ["msg", "name", "path", "name_from"]
    "ModuleNotFoundError" ModuleNotFoundError(ImportError)
    "LookupError" LookupError(Exception)
    "IndexError" IndexError(LookupError)
    "KeyError" KeyError(LookupError)
    "MemoryError" MemoryError(Exception)
    "NameError" NameError(Exception) ["name"]
    "UnboundLocalError" UnboundLocalError(NameError)
    "OSError" OSError(Exception) ["errno", "strerror", "filename", "filename2", "characters_written"] {super::os::hide_unset_count}
    "BlockingIOError" BlockingIOError(OSError)
    "ChildProcessError" ChildProcessError(OSError)
    "ConnectionError" ConnectionError(OSError)
    "BrokenPipeError" BrokenPipeError(ConnectionError)
    "ConnectionAbortedError" ConnectionAbortedError(ConnectionError)
    "ConnectionRefusedError" ConnectionRefusedError(ConnectionError)
    "ConnectionResetError" ConnectionResetError(ConnectionError)
    "FileExistsError" FileExistsError(OSError)
    "FileNotFoundError" FileNotFoundError(OSError)
    "InterruptedError" InterruptedError(OSError)
    "IsADirectoryError" IsADirectoryError(OSError)
    "NotADirectoryError" NotADirectoryError(OSError)
    "PermissionError" PermissionError(OSError)
    "ProcessLookupError" ProcessLookupError(OSError)
    "TimeoutError" TimeoutError(OSError)
    "ReferenceError" ReferenceError(Exception)
    "RuntimeError" RuntimeError(Exception)
    "NotImplementedError" NotImplementedError(RuntimeError)
    "PythonFinalizationError" PythonFinalizationError(RuntimeError)
    "RecursionError" RecursionError(RuntimeError)
    "StopAsyncIteration" StopAsyncIteration(Exception)
    "StopIteration" StopIteration(Exception) ["value"]
    "SyntaxError" SyntaxError(Exception) ["msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset", "print_file_and_line", "_metadata"]
    "IndentationError" IndentationError(SyntaxError)
    "TabError" TabError(IndentationError)
    "_IncompleteInputError" _IncompleteInputError(SyntaxError)
    "SystemError" SystemError(Exception)
    "TypeError" TypeError(Exception)
    "ValueError" ValueError(Exception)
    "UnicodeError" UnicodeError(ValueError)
    "UnicodeDecodeError" UnicodeDecodeError(UnicodeError) ["encoding", "object", "start", "end", "reason"]
    "UnicodeEncodeError" UnicodeEncodeError(UnicodeError) ["encoding", "object", "start", "end", "reason"]
    "UnicodeTranslateError" UnicodeTranslateError(UnicodeError) ["encoding", "object", "start", "end", "reason"]
    "Warning" Warning(Exception)
    "BytesWarning" BytesWarning(Warning)
    "DeprecationWarning" DeprecationWarning(Warning)
    "EncodingWarning" EncodingWarning(Warning)
    "FutureWarning" FutureWarning(Warning)
    "ImportWarning" ImportWarning(Warning)
    "PendingDeprecationWarning" PendingDeprecationWarning(Warning)
    "ResourceWarning" ResourceWarning(Warning)
    "RuntimeWarning" RuntimeWarning(Warning)
    "SyntaxWarning" SyntaxWarning(Warning)
    "UnicodeWarning" UnicodeWarning(Warning)
    "UserWarning" UserWarning(Warning)
    "GeneratorExit" GeneratorExit(BaseException)
    "KeyboardInterrupt" KeyboardInterrupt(BaseException)
    "SystemExit" SystemExit(BaseException) ["code"]
}
