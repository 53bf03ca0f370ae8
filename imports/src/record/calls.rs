//! What a call reads and changes, where no instruction of the callee's will show that.

use super::Recorder;
use super::access::DEEP;
use super::natives::{self, Effect, Nature};
use crate::state::{kind_is, text_in};
use crate::trace::{Origin, Step};
use hashbrown::HashMap;
use pyvm_vm::class::TypeFlags;
use pyvm_vm::native::{Home, Native, NativeInfo};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{BoundMethod, Function};

/// Answers that are slow to work out, and asked for at most instructions.
#[derive(Default)]
pub struct Memo {
    /// By the id of a built-in class.
    natures: HashMap<u64, Nature>,
    effects: HashMap<*const NativeInfo, Effect>,
}

impl Memo {
    pub fn nature(&mut self, class: &Type) -> Nature {
        let base = class.native_base();
        let is_record = || base.has_payload::<Tuple>();
        *self
            .natures
            .entry(base.as_value().id())
            .or_insert_with(|| if is_record() { Nature::Fixed } else { natives::nature(&base.to_string()) })
    }

    fn effect(&mut self, info: &'static NativeInfo) -> Effect {
        *self.effects.entry(info).or_insert_with(|| natives::effect(info))
    }

    pub fn is_from_typing(&self, thread: &Thread, class: &Type) -> bool {
        class.has(TypeFlags::HEAP) && class.module(thread).is_some_and(|module| module.is_text("typing"))
    }

    pub fn is_importlib(&self, _: &Thread, function: &Function) -> bool {
        function.code().filename.get().as_ascii().is_some_and(|file| file.starts_with("<frozen importlib._bootstrap"))
    }

    /// Whether the function is from the standard library that is embedded in pyvm.
    pub fn is_from_library(&self, thread: &Thread, function: &Function) -> bool {
        let loader = function.globals.get_name(thread, name!(thread, "__loader__"));
        let class = loader.map(|loader| loader.downcast::<Type>().map_or(loader.class(), |class| class).name(thread));
        class.is_some_and(|class| matches!(class.as_ascii(), Some("LibraryLoader" | "FrozenImporter")))
    }
}

fn name_of(info: &NativeInfo) -> String {
    match info.home {
        Home::Module("builtins") => info.name.into(),
        Home::Module(module) => format!("{module}.{}", info.name),
        Home::Class(class) => format!("{}.{}", **class, info.name),
    }
}

impl Recorder {
    pub(super) fn check_trusted_call(&mut self, run: &[Value]) {
        if let Some(native) = run.first().and_then(Value::downcast::<Native>)
            && matches!(native.info.home, Home::Module("_warnings")) | (native.info.name == "print")
        {
            self.obstruct(|| format!("calls {}", name_of(native.info)));
        }
    }

    /// `run` has the callable, an iterable of arguments, and perhaps a dict of keywords.
    pub(super) fn call_spreading(&mut self, thread: &mut Thread, run: &[Value]) {
        let [callable, positional, keywords @ ..] = run else { return };
        run[1..].iter().for_each(|arguments| self.look_into(thread, arguments, 0));
        let Some(items) = crate::state::items(thread, positional) else {
            // Only a function that is written in Python can be judged without its arguments.
            let function = callable.exact::<BoundMethod>().map_or(callable, |method| &method.function);
            let is_fixed = |native: &Obj<Native>| matches!(native.info.home, Home::Module(_));
            if !function.class().is::<Function>()
                && callable.downcast::<Type>().is_none()
                && !callable.downcast::<Native>().is_some_and(is_fixed)
            {
                self.obstruct(|| "spreads an iterator over a native call".into());
            }
            return self.call(thread, callable, &[]);
        };
        let named =
            keywords.iter().filter_map(Value::downcast::<Dict>).flat_map(|named| named.table.get(thread).iter());
        let args: Vec<_> = items.iter().chain(named.map(|(_, value)| value)).cloned().collect();
        self.call(thread, callable, &args);
    }

    pub(super) fn call(&mut self, thread: &mut Thread, callable: &Value, args: &[Value]) {
        let with = |first: &[Value]| [first, args].concat();
        if thread.check_stack().map_err(|raised| thread.take_exception(raised)).is_err() {
            self.obstruct(|| "nests calls too deeply".into());
        } else if let Some(function) = callable.exact::<Function>() {
            self.notice_logger(thread, function, args);
        } else if let Some(method) = callable.exact::<BoundMethod>() {
            self.call(thread, &method.function, &with(std::slice::from_ref(&method.receiver)));
        } else if let Some(native) = callable.downcast::<Native>() {
            let args = with(native.receiver.as_slice());
            match (native.info.name, args.split_first()) {
                ("__call__", Some((class, args))) if class.downcast::<Type>().is_some() => {
                    self.construct(thread, class, args)
                }
                ("__call__", Some((callable, args))) if !callable.class().has(TypeFlags::HEAP) => {
                    self.call(thread, callable, args)
                }
                _ => {
                    let effect = self.memo.effect(native.info);
                    self.apply(thread, effect, &args, || name_of(native.info));
                }
            }
        } else if callable.downcast::<Type>().is_some() {
            self.construct(thread, callable, args);
        } else {
            self.call_object(thread, callable, args);
        }
    }

    /// Asking for a logger registers it. That is done at the `import` statement, and the body later gets the same one.
    fn notice_logger(&mut self, thread: &Thread, function: &Function, args: &[Value]) {
        if *function.code().qualname == *"getLogger"
            && self.memo.is_from_library(thread, function)
            && text_in(thread, &function.globals, name!(thread, "__name__")).as_deref() == Some("logging")
            && let [name] = args
            && let Some(name) = name.exact::<Str>().and_then(|name| name.as_ascii())
        {
            self.task().gets_logger = true;
            if self.is_inert() {
                self.task().steps.push(Step::Logger(name.to_owned().into()));
            }
        }
    }

    fn construct(&mut self, thread: &mut Thread, class: &Value, args: &[Value]) {
        let Some(class) = class.downcast::<Type>() else { return };
        self.read_class(thread, class);
        if class.has(TypeFlags::FINALIZER) && class.has(TypeFlags::HEAP) {
            self.obstruct(|| format!("makes a {}, which has a finalizer", **class));
        }
        let base = class.native_base();
        let is_python =
            |special| class.special(thread, special).is_some_and(|method| method.downcast::<Native>().is_none());
        let effect = match natives::of_constructor(&base.to_string()) {
            _ if **class == *Type::class() && args.len() == 1 => Effect::Blind,
            Effect::Deep if is_python(Special::New) && is_python(Special::Init) => Effect::Blind,
            Effect::Deep if *base == *Type::class() => return self.make_class(thread, args),
            Effect::Unknown if self.memo.nature(&base) == Nature::Fixed => Effect::Deep,
            effect => effect,
        };
        self.apply(thread, effect, args, || base.to_string());
    }

    /// Making a class consults its bases, and the classes of what its namespace holds.
    fn make_class(&mut self, thread: &mut Thread, args: &[Value]) {
        args.iter().for_each(|argument| self.look_into(thread, argument, 1));
    }

    fn call_object(&mut self, thread: &mut Thread, callable: &Value, args: &[Value]) {
        self.glance(thread, callable);
        let attribute = |thread: &mut Thread, name: &str| {
            let base = callable.class().native_base();
            let found = ops::bind(thread, &base.lookup(thread, &thread.intern(name))?, Some(callable), &base);
            found.map_err(|raised| thread.take_exception(raised)).ok()
        };
        let Some(method) =
            callable.class().special(thread, Special::Call).filter(|method| !method.class().is::<Function>())
        else {
            return;
        };
        if kind_is(callable, "functools.partial") || kind_is(callable, "staticmethod") {
            let function = attribute(thread, "func").or_else(|| attribute(thread, "__func__")).unwrap_or_default();
            let (first, named) =
                (attribute(thread, "args").unwrap_or_default(), attribute(thread, "keywords").unwrap_or_default());
            let mut all = [crate::state::items(thread, &first).unwrap_or_default(), args].concat();
            all.extend(
                named
                    .downcast::<Dict>()
                    .into_iter()
                    .flat_map(|named| named.table.get(thread).iter())
                    .map(|(_, value)| value.clone()),
            );
            self.call(thread, &function, &all);
        } else if kind_is(callable, "functools._lru_cache_wrapper") {
            // What a cache hides now might run another time.
            let function =
                callable.existing_dict().and_then(|own| own.get_name(thread, name!(thread, "__wrapped__")).cloned());
            let function = function.and_then(|function| function.into_obj::<Function>().ok());
            let module = function
                .filter(|function| self.memo.is_from_library(thread, function))
                .and_then(|function| text_in(thread, &function.globals, name!(thread, "__name__")));
            if !matches!(module.as_deref(), Some("typing" | "re" | "fnmatch" | "inspect" | "urllib.parse")) {
                self.change(thread, callable, None);
            }
        } else {
            let effect = method.downcast::<Native>().map_or(Effect::Unknown, |native| self.memo.effect(native.info));
            self.apply(thread, effect, &[std::slice::from_ref(callable), args].concat(), || {
                callable.class().to_string()
            });
        }
    }

    fn is_vetted(&mut self, native: &str) -> bool {
        let task = self.task();
        matches!(task.source.origin, Origin::Library | Origin::Frozen) && natives::is_vetted(&task.name, native)
    }

    /// Native code may call what it is given, with arguments that nothing here sees.
    fn check_callback(&mut self, thread: &mut Thread, argument: &Value) {
        if let Some(native) = argument.downcast::<Native>() {
            match (self.memo.effect(native.info), &native.receiver) {
                (Effect::Blind | Effect::Surface | Effect::Lookup | Effect::Deep | Effect::Attributes, receiver) => {
                    receiver.iter().for_each(|receiver| self.look_into(thread, receiver, 1));
                }
                (Effect::Stores | Effect::Changes, Some(receiver)) => self.change(thread, receiver, None),
                _ if self.is_vetted(&name_of(native.info)) => {}
                _ => self.obstruct(|| format!("passes on {}", name_of(native.info))),
            }
        } else if let Some(class) = argument.downcast::<Type>() {
            let base = class.native_base().to_string();
            if natives::of_constructor(&base) == Effect::Unknown && self.memo.nature(class) != Nature::Fixed {
                self.obstruct(|| format!("passes on {base}"));
            }
        } else if kind_is(argument, "functools.partial") || kind_is(argument, "functools._lru_cache_wrapper") {
            self.call_object(thread, argument, &[]);
        }
    }

    fn apply(&mut self, thread: &mut Thread, effect: Effect, args: &[Value], name: impl Fn() -> String) {
        args.iter().for_each(|argument| self.glance(thread, argument));
        match (effect, args) {
            (Effect::Blind, _) => {}
            (Effect::Unknown | Effect::Registers, _) if self.is_vetted(&name()) => {}
            (Effect::Surface, [first, rest @ ..]) => {
                self.look_into(thread, first, 0);
                // `iter` with a sentinel calls the first.
                rest.first().into_iter().for_each(|_| self.check_callback(thread, first));
            }
            (Effect::Lookup, [container, key, ..]) if container.downcast::<List>().is_none() => {
                self.read_item(thread, container, key)
            }
            (Effect::Stores, [first, rest @ ..]) => {
                let key = rest.first().filter(|_| first.downcast::<Dict>().is_some());
                key.into_iter().for_each(|key| self.read_item(thread, first, key));
                self.change(thread, first, key);
            }
            (Effect::Changes, [first, rest @ ..]) => {
                self.change(thread, first, None);
                self.apply(thread, Effect::Deep, rest, name);
            }
            (Effect::GetAttribute, [object, rest @ ..]) => {
                let name = rest.first().and_then(Value::downcast::<Str>).unwrap_or(name!(thread, "__dict__"));
                self.read_attribute(thread, object, Some(name));
            }
            (Effect::SetAttribute, [object, name, ..]) => self.change_attribute(thread, object, Some(name)),
            (Effect::Registers, [base, class]) => self.register(thread, base, class),
            (Effect::Frame, _) => {
                let depth = args.first().and_then(Value::as_small_int).map_or(0, |depth| depth.clamp(0, 1000) as usize);
                if (0..depth).any(|inner| thread.frame_at(inner).is_none_or(|frame| *frame.code.name == *"<module>")) {
                    self.obstruct(|| "looks at the frames of its importer".into());
                }
            }
            (Effect::Imports, _) => self.task().statement = Some((None, false)),
            (Effect::Unknown, _) => {
                self.should_look_at_clock = true;
                self.obstruct(|| format!("calls {}", name()));
                for argument in args {
                    if self.memo.nature(argument.class()) != Nature::Fixed {
                        self.change(thread, argument, None);
                    }
                }
            }
            _ => {
                let makes_class = args.first().is_some_and(|first| {
                    first.class().is::<Function>() && name() == "__build_class__"
                        || first.downcast::<Type>().is_some() && name() == "type.__new__"
                });
                if makes_class {
                    return self.make_class(thread, &args[1..]);
                }
                for argument in args {
                    self.check_callback(thread, argument);
                    self.look_into(thread, argument, DEEP);
                    if effect == Effect::Attributes {
                        self.read_attribute(thread, argument, None);
                    }
                }
            }
        }
    }

    /// Nobody can ask about a class before it exists, so registering one is a change to that class alone.
    fn register(&mut self, thread: &mut Thread, base: &Value, class: &Value) {
        let shows_elsewhere = self.is_foreign(thread, base)
            || base.downcast::<Type>().is_some_and(|base| self.answers_for_others(thread, base));
        let Some(class) = class.downcast::<Type>().filter(|_| shows_elsewhere) else { return };
        if class.is_immutable() || class.own_attribute(thread, name!(thread, "__subclasshook__")).is_some() {
            self.obstruct(|| format!("registers {} with an abstract class", **class));
        }
        self.change(thread, class.as_value(), None);
    }
}
