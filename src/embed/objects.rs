//! Running code, and using its objects.

use super::{Object, Result, Value, Vm};
use pyvm_compiler::Mode;
use pyvm_vm::prelude::{Args, Class, Dict, Obj, PyResult, Thread, Tuple, bail, ops};
use pyvm_vm::types::{Code, Module};

/// So many arguments are passed without allocating.
const FEW: usize = 8;

type Objects = smallvec::SmallVec<[Object; FEW]>;

pub(super) fn compile(thread: &mut Thread, source: &str, filename: &str, mode: Mode) -> PyResult<Obj<Code>> {
    let options = pyvm_compiler::Options { optimize: thread.vm().options.optimize, ..Default::default() };
    // As bytes, it is read as a file is, with its byte order mark.
    let (source, filename) = (thread.value(source.as_bytes()), thread.str(filename));
    if matches!(mode, Mode::Exec) {
        crate::profiling::remember_unsaved(thread, &filename, &source);
    }
    thread.compile(&source, &filename, mode, &options)
}

fn main_module(thread: &mut Thread) -> PyResult<Obj<Module>> {
    thread.import("__main__")?.to(thread)
}

impl Vm {
    /// Runs statements in `__main__`, and returns that module. `filename` is for tracebacks.
    pub fn run(&self, source: &str, filename: &str) -> Result {
        self.produce(|thread| {
            let (code, main) = (compile(thread, source, filename, Mode::Exec)?, main_module(thread)?);
            thread.run_code(&code, &main.dict, None).map(|_| main.into())
        })
    }

    /// The value of an expression in `__main__`.
    pub fn eval(&self, expression: &str) -> Result {
        self.produce(|thread| {
            let (code, main) = (compile(thread, expression, "<string>", Mode::Eval)?, main_module(thread)?);
            thread.run_code(&code, &main.dict, None)
        })
    }

    /// Makes the modules in a bundle importable. Returns the name of its main one, which is not yet run.
    pub fn load_bundle(&self, bundle: &[u8]) -> Result {
        self.produce(|thread| {
            let install = thread.import_from("_bundle", "add_importer")?;
            let importer = ops::call(thread, &install, [&thread.value(bundle)])?;
            crate::imports::adopt_trace(thread, &importer)?;
            ops::get_attr(thread, &importer, &thread.intern("main"))
        })
    }

    /// Loads a bundle, runs its main module as `__main__`, and returns that.
    pub fn run_bundle(&self, bundle: &[u8]) -> Result {
        self.produce(|thread| crate::bundle::run(thread, bundle))
    }

    pub fn import(&self, module: &str) -> Result {
        self.produce(|thread| thread.import(module))
    }

    fn objects(&self, thread: &Thread, values: &[Value]) -> PyResult<Objects> {
        values.iter().map(|&value| self.object(thread, value)).collect()
    }

    /// `callable(*args)`
    #[inline(always)]
    pub fn call(&self, callable: Value, args: &[Value]) -> Result {
        self.call_then(callable, args, |result| result)
    }

    /// `finish(self.call(callable, args))`. The commonest results reach `finish` in registers.
    #[doc(hidden)]
    #[inline(always)]
    pub fn call_then<T>(&self, callable: Value, args: &[Value], finish: impl FnOnce(Result) -> T) -> T {
        #[inline(never)]
        fn apart<T>(action: impl FnOnce() -> T) -> T {
            action()
        }
        let Some(call) = self.ready_call(callable, args) else {
            return apart(move || finish(self.call_any(callable, args)));
        };
        match self.run_ready(call) {
            Ok(object) => match object.word().float() {
                Some(number) => {
                    std::mem::forget(object);
                    finish(Ok(Value::Float(number)))
                }
                None => apart(move || finish(Ok(self.export(object)))),
            },
            Err(error) => apart(move || finish(Err(error))),
        }
    }

    #[inline(never)]
    fn call_any(&self, callable: Value, args: &[Value]) -> Result {
        self.produce(|thread| ops::call_slice(thread, &self.object(thread, callable)?, &self.objects(thread, args)?))
    }

    /// `callable(*args, **keywords)`
    pub fn call_with(&self, callable: Value, args: &[Value], keywords: &[(&str, Value)]) -> Result {
        self.produce(|thread| {
            let (callable, args, named) =
                (self.object(thread, callable)?, self.objects(thread, args)?, Dict::new(thread));
            for &(name, value) in keywords {
                if named.get_name(thread, &thread.intern(name)).is_some() {
                    bail!(thread, TypeError, "keyword argument repeated: {name}");
                }
                let value = self.object(thread, value)?;
                named.define(thread, name, value);
            }
            ops::call_with_dict(thread, &callable, &args, &named)
        })
    }

    /// `object.name(*args)`
    pub fn call_method(&self, object: Value, name: &str, args: &[Value]) -> Result {
        self.produce(|thread| {
            let object = self.object(thread, object)?;
            let (method, is_unbound) = ops::get_method(thread, &object, &thread.intern(name))?;
            let args = &self.objects(thread, args)?;
            match is_unbound {
                true => ops::call_prefixed(thread, &method, &object, Args::new(args, None)),
                false => ops::call_slice(thread, &method, args),
            }
        })
    }

    /// `object.name`
    pub fn get(&self, object: Value, name: &str) -> Result {
        self.produce(|thread| ops::get_attr(thread, &self.object(thread, object)?, &thread.intern(name)))
    }

    /// `object.name = value`
    pub fn set(&self, object: Value, name: &str, value: Value) -> Result<()> {
        self.enter(|thread| {
            ops::set_attr(thread, &self.object(thread, object)?, &thread.intern(name), self.object(thread, value)?)
        })
    }

    /// `container[key]`
    pub fn get_item(&self, container: Value, key: Value) -> Result {
        self.produce(|thread| ops::get_item(thread, &self.object(thread, container)?, &self.object(thread, key)?))
    }

    /// `container[key] = value`
    pub fn set_item(&self, container: Value, key: Value, value: Value) -> Result<()> {
        self.enter(|thread| {
            let (container, key) = (self.object(thread, container)?, self.object(thread, key)?);
            ops::set_item(thread, &container, &key, &self.object(thread, value)?)
        })
    }

    /// `len(container)`
    pub fn len(&self, container: Value) -> Result<usize> {
        self.enter(|thread| ops::len(thread, &self.object(thread, container)?))
    }

    /// `iter(iterable)`
    pub fn iter(&self, iterable: Value) -> Result {
        self.produce(|thread| ops::iter(thread, &self.object(thread, iterable)?))
    }

    /// `next(iterator)`, or `None` at its end.
    pub fn next(&self, iterator: Value) -> Result<Option<Value>> {
        Ok(self.enter(|thread| ops::next(thread, &self.object(thread, iterator)?))?.map(|item| self.export(item)))
    }

    /// `isinstance(object, class)`
    pub fn is_instance(&self, object: Value, class: Value) -> Result<bool> {
        self.enter(|thread| ops::is_instance(thread, &self.object(thread, object)?, &self.object(thread, class)?))
    }

    pub fn string(&self, text: &str) -> Result {
        self.produce(|thread| Ok(thread.value(text)))
    }

    pub fn bytes(&self, bytes: &[u8]) -> Result {
        self.produce(|thread| Ok(thread.value(bytes)))
    }

    pub fn list(&self, items: &[Value]) -> Result {
        self.produce(|thread| Ok(thread.value(self.objects(thread, items)?.into_vec())))
    }

    pub fn tuple(&self, items: &[Value]) -> Result {
        self.produce(|thread| Ok(Tuple::from_slice(thread, &self.objects(thread, items)?).into()))
    }

    pub fn dict(&self) -> Result {
        self.produce(|thread| ops::call(thread, &Dict::class().to_value(), []))
    }

    /// `str(value)`
    pub fn str(&self, value: Value) -> Result {
        self.produce(|thread| ops::str(thread, &self.object(thread, value)?).map(Object::from))
    }

    /// The truth of any value.
    pub fn to_bool(&self, value: Value) -> Result<bool> {
        self.enter(|thread| self.object(thread, value)?.to(thread))
    }

    /// The value of an `int`, or of anything with `__index__`.
    pub fn to_int(&self, value: Value) -> Result<i64> {
        self.enter(|thread| self.object(thread, value)?.to(thread))
    }

    /// The value of any real number.
    pub fn to_float(&self, value: Value) -> Result<f64> {
        self.enter(|thread| self.object(thread, value)?.to(thread))
    }
}
