//! What native code does to its arguments. Whatever is not listed here is taken to do anything at all.

use pyvm_vm::native::{Home, NativeInfo};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Looks at nothing but the classes of its arguments.
    Blind,
    /// Reads what the first argument holds, but not what that holds in turn.
    Surface,
    /// Reads the first argument's entry for the second.
    Lookup,
    /// Reads all that its arguments hold.
    Deep,
    /// Reads all the attributes of its arguments too.
    Attributes,
    /// Changes the first argument, and only keeps the others.
    Stores,
    /// Changes the first argument, and reads the others.
    Changes,
    GetAttribute,
    SetAttribute,
    /// `_abc_register`
    Registers,
    /// `sys._getframe`
    Frame,
    /// `__import__`
    Imports,
    Unknown,
}

/// What can be said of the instances of a built-in class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// Nothing in the payload changes, or nothing that a method shows.
    Fixed,
    /// A list, a dict or a set, whose contents can be summed up and put back.
    Container,
    /// Shows another object's contents.
    View,
    /// Has a state of its own that any use may change, and touches nothing else.
    Stateful,
    /// May stand for something outside the program.
    Unknown,
}

fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

pub fn nature(class: &str) -> Nature {
    const FIXED: &str = "object type NoneType NotImplementedType ellipsis bool int float complex str bytes tuple frozenset \
        range slice function method code cell module frame traceback super property classmethod staticmethod \
        builtin_function_or_method method-wrapper method_descriptor wrapper_descriptor classmethod_descriptor \
        getset_descriptor member_descriptor types.SimpleNamespace types.GenericAlias NoDefaultType re.Pattern re.Match \
        _sre.SRE_Template _struct.Struct collections._tuplegetter operator.itemgetter functools.partial functools.KeyWrapper \
        functools._lru_cache_wrapper functools._PlaceholderType _abc._abc_data weakref.ReferenceType datetime.date \
        datetime.datetime datetime.time datetime.timedelta datetime.timezone datetime.tzinfo unicodedata.UCD sys.flags \
        sys.version_info sys.float_info sys.int_info sys.hash_info _csv.Dialect _json.Scanner _json.Encoder \
        operator.attrgetter operator.methodcaller _contextvars.ContextVar BaseException Exception Warning KeyboardInterrupt \
        SystemExit GeneratorExit StopIteration StopAsyncIteration BaseExceptionGroup";
    const STATEFUL: &str = "generator coroutine async_generator iterator filter map zip enumerate reversed bytearray memoryview \
        collections.deque array.array _thread.lock _thread.RLock _io.StringIO _io.BytesIO _hashlib.HASH _sre.SRE_Scanner \
        formatteriterator FrameLocalsProxy";
    match class {
        "list" | "dict" | "set" | "collections.OrderedDict" | "collections.defaultdict" => Nature::Container,
        "mappingproxy" | "dict_keys" | "dict_values" | "dict_items" | "odict_keys" | "odict_values" | "odict_items" => {
            Nature::View
        }
        _ if is_in(FIXED, class) || class.starts_with("typing.") || class.starts_with("_typing.") => Nature::Fixed,
        _ if class.ends_with("Error") || class.ends_with("Warning") || class.ends_with(".error") => Nature::Fixed,
        _ if is_in(STATEFUL, class) || class.starts_with("itertools.") || class.ends_with("iterator") => {
            Nature::Stateful
        }
        _ => Nature::Unknown,
    }
}

/// The effect of making an instance.
pub fn of_constructor(class: &str) -> Effect {
    match class {
        "object" | "super" | "weakref.ReferenceType" | "method" | "cell" | "mappingproxy" => Effect::Blind,
        // What they wrap is judged when it is called.
        "functools.partial" | "staticmethod" => Effect::Blind,
        // A new one is empty, and no method of theirs is allowed.
        "_thread._local" | "_contextvars.ContextVar" | "_queue.SimpleQueue" => Effect::Blind,
        _ if nature(class) == Nature::Unknown => Effect::Unknown,
        _ => Effect::Deep,
    }
}

fn of_method(class: &str, name: &str) -> Effect {
    use Effect::*;
    match (class, name) {
        (_, "__class_getitem__" | "__init_subclass__" | "__subclasshook__" | "__prepare__") => Blind,
        (_, "__new__") => of_constructor(class),
        (_, "__getattribute__") => GetAttribute,
        (_, "__setattr__" | "__delattr__") => SetAttribute,
        ("object", "__init__") | ("type", "__init__" | "__instancecheck__" | "__subclasscheck__" | "mro") => Blind,
        (_, "__init__" | "__setstate__" | "__set_name__" | "add_note" | "with_traceback") => Changes,
        ("type", "__subclasses__") | ("frame", _) | ("_contextvars.ContextVar", _) => Unknown,
        ("functools._lru_cache_wrapper", "cache_clear" | "cache_info") | ("operator.methodcaller", "__call__") => {
            Unknown
        }
        ("getset_descriptor" | "member_descriptor", "__set__" | "__delete__") => Unknown,
        (_, "__reduce__" | "__reduce_ex__" | "__getstate__" | "__dir__")
        | ("operator.attrgetter" | "types.SimpleNamespace", _) => Attributes,
        ("str", "format" | "format_map") | ("getset_descriptor" | "member_descriptor", _) => Attributes,
        ("_struct.Struct", "pack_into") => Unknown,
        // The others know of the clock, the time zone or the locale.
        _ if class.starts_with("datetime.")
            && !name.starts_with("__")
            && !is_in("replace toordinal total_seconds _create", name) =>
        {
            Unknown
        }
        _ => match nature(class) {
            Nature::Container | Nature::View
                if is_in("get __getitem__ __contains__", name) && class != "collections.defaultdict" =>
            {
                Lookup
            }
            Nature::Container | Nature::View if is_in("keys values items copy __iter__ __len__ __reversed__", name) => {
                Surface
            }
            Nature::Container if is_in("append insert __setitem__ setdefault", name) => Stores,
            Nature::Container
                if is_in(
                    "index count fromkeys __eq__ __ne__ __repr__ __or__ __add__ union intersection difference \
                symmetric_difference issubset issuperset isdisjoint",
                    name,
                ) =>
            {
                Deep
            }
            Nature::Container | Nature::Stateful => Changes,
            Nature::Fixed | Nature::View => Deep,
            Nature::Unknown => Unknown,
        },
    }
}

fn of_function(module: &str, name: &str) -> Effect {
    use Effect::*;
    match (module, name) {
        ("builtins", "isinstance" | "issubclass" | "callable" | "id" | "globals" | "locals" | "exec" | "eval") => Blind,
        ("builtins", "len" | "iter") => Surface,
        ("builtins", "next") | ("_heapq" | "_bisect", _) | ("_collections", "_count_elements") => Changes,
        ("builtins", "getattr" | "hasattr" | "vars") => GetAttribute,
        ("builtins", "setattr" | "delattr") => SetAttribute,
        ("builtins", "dir") => Attributes,
        ("builtins", "__import__") => Imports,
        ("builtins", "print" | "input" | "breakpoint" | "open") => Unknown,
        ("_abc", "_abc_register") => Registers,
        ("_abc", "_abc_init") => Stores,
        ("_abc", "_abc_instancecheck" | "_abc_subclasscheck") | ("_thread", "allocate_lock") => Blind,
        ("typing", _) | ("sys", "getrecursionlimit") => Blind,
        ("sys", "_clear_type_descriptors") => Stores,
        ("sys", "_getframe" | "_getframemodulename") => Frame,
        (
            "sys",
            "intern"
            | "getdefaultencoding"
            | "getfilesystemencoding"
            | "getfilesystemencodeerrors"
            | "exc_info"
            | "exception",
        ) => Blind,
        ("posix", "fspath" | "_path_normpath" | "_path_splitroot_ex") => Deep,
        ("_operator", "setitem" | "delitem" | "call") | ("_struct", "pack_into") => Unknown,
        ("_operator", _)
            if name.starts_with('i') && !is_in("index indexOf inv invert is_ is_not is_none is_not_none", name) =>
        {
            Changes
        }
        ("_codecs", "register" | "unregister" | "register_error" | "_unregister_error" | "lookup_error") => Unknown,
        ("_ctypes", "sizeof") => Blind,
        ("_weakref", "_remove_dead_weakref") => Stores,
        ("_weakref", _) => Unknown,
        _ if is_in(
            "builtins math cmath _operator itertools _functools _struct binascii unicodedata _string _sre _stat _codecs \
            _typing _json _opcode _hashlib _md5 _sha1 _sha2 _sha3 _blake2 zlib _templatelib",
            module,
        ) =>
        {
            Deep
        }
        _ => Unknown,
    }
}

pub fn effect(info: &NativeInfo) -> Effect {
    match info.home {
        Home::Module(module) => of_function(module, info.name),
        Home::Class(class) => of_method(&class.to_string(), info.name),
    }
}

/// Whether a function of the standard library changes nothing but a cache, and gives the same whatever that holds.
pub fn only_caches(module: &str, qualname: &str) -> bool {
    match module {
        "re" => is_in("_compile _compile_template", qualname),
        "typing" => is_in(
            "_tp_cache.<locals>.decorator.<locals>.inner overload __getattr__ _LazyAnnotationLib.__getattr__",
            qualname,
        ),
        "enum" => is_in("Enum.__new__ Flag._missing_ Flag.__or__ Flag.__and__ Flag.__xor__ Flag.__invert__", qualname),
        "functools" => qualname == "total_ordering",
        "importlib._bootstrap" | "_frozen_importlib" => qualname == "_lock_unlock_module",
        "abc" => is_in("ABCMeta.__instancecheck__ ABCMeta.__subclasscheck__", qualname),
        "copyreg" => qualname == "_slotnames",
        "fnmatch" => qualname == "_compile_pattern",
        "inspect" => is_in("_shadowed_dict _shadowed_dict_from_weakref_mro_tuple", qualname),
        "encodings" => qualname == "search_function",
        _ => false,
    }
}

/// Whether a library module's body has effects that have been read, and found to show only through that module. They
/// probe what the system offers, seed a generator of its own, or have its state reset after a fork.
pub fn is_vetted(module: &str, native: &str) -> bool {
    is_in(
        match module {
            "random" | "secrets" => "_random.Random _random.Random.seed posix.register_at_fork",
            "selectors" => "select.epoll select.epoll.close select.poll select.poll.poll",
            "subprocess" => "posix.confstr",
            "locale" => "_locale.localeconv",
            "codecs" => "_codecs.lookup_error",
            "compression.zstd" => "_zstd.set_parameter_types",
            "asyncio.events" => "posix.register_at_fork",
            "asyncio.selector_events" => "posix.sysconf",
            "xml.etree.ElementTree" => "_elementtree._set_factories",
            "contextvars" | "importlib.abc" => "_abc._abc_register",
            _ => "",
        },
        native,
    )
}

/// Whether `typing` binds this name of its own when it is first asked for.
pub fn is_made_on_demand(name: &pyvm_vm::types::Str) -> bool {
    name.as_ascii().is_some_and(|name| {
        is_in("_lazy_annotationlib Pattern Match ContextManager AsyncContextManager ForwardRef", name)
    })
}

/// Modules that look at the process or at the import system as they are set up, and import nothing that can wait. They
/// are loaded at the `import` statement, and do not keep their importers eager.
pub fn is_set_up_at_once(module: &str) -> bool {
    is_in("importlib time posix _signal _locale pyexpat faulthandler _tracemalloc atexit gc _socket select", module)
}
