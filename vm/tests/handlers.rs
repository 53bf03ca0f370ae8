//! A handler that called its successor, instead of jumping to it, would overflow a small native stack here.

use pyvm_vm::interpreter::Op;
use pyvm_vm::native::host::{Description, Direct, HostField, HostFunction, HostKind, HostObject, Number};
use pyvm_vm::prelude::*;
use pyvm_vm::types::{Code, Function};
use pyvm_vm::{Options, Vm, builtins};
use std::collections::HashSet;

const STACK_SIZE: usize = 192 * 1024;

/// Stands for the `math` module, which is in another crate.
struct Math;

#[functions("math")]
impl Math {
    fn sqrt(x: f64) -> f64 {
        x.sqrt()
    }
}

fn gather(thread: &mut Thread, code: &Code, seen: &mut HashSet<Op>) -> PyResult<()> {
    seen.extend(code.quickened().map(|(op, _)| op));
    let has_run = code.quickened().next().is_some();
    let constants = if has_run { code.body(thread)?.constants.clone() } else { Tuple::empty() };
    constants.iter().filter_map(Value::exact::<Code>).try_for_each(|nested| gather(thread, nested, seen))
}

/// An instance of a host's class, with the field `x`.
fn host_object(thread: &mut Thread) -> PyResult {
    let (name, bases) = (thread.str("Hosted"), Tuple::new(thread, [HostObject::class().to_value()]));
    let class = Type::create(thread, Type::class(), &name, &bases, &Dict::new(thread), Args::new(&[], None))?;
    let kind = HostKind { class: class.clone(), size: 1, holds: None, initialize: Box::new(|_| false), destroy: None }
        .register(thread);
    // SAFETY: the data is that one byte.
    let field = thread.make(unsafe { HostField::new(kind, thread.str("x"), Number::U8, 0, true) });
    ops::set_attr(thread, class.as_value(), &thread.intern("x"), field.into())?;
    // SAFETY: as above.
    HostObject::new(thread, &class, |_, data| {
        unsafe { data.write(0) };
        Ok(())
    })
    .map(Value::from)
}

/// Runs the program, and returns the instructions that its code ended up with.
fn instructions_run(thread: &mut Thread) -> PyResult<HashSet<Op>> {
    builtins::MODULE.fill(thread, &Module::with_dict(thread, Module::class(), thread.builtins().clone()))?;
    let (globals, module) = (Dict::new(thread), Module::new(thread, "module"));
    module.dict.define(thread, "x", 1);
    thread.modules().define(thread, "module", &module);
    thread.modules().define(thread, "_warnings", &module);
    globals.define(thread, "module", &module);
    globals.define(thread, "tuple_getter", pyvm_vm::types::tuple::TupleGetter::class());
    globals.define(thread, "sqrt", Math::functions()[0].to_obj());
    let hosted = host_object(thread)?;
    globals.define(thread, "hosted", hosted);
    let same: Direct = |_, _, first, _, _, _| Some(first);
    let direct = Some((1, same));
    let description = Description { module: "host", name: "same", signature: "(x)", doc: "", is_method: false, direct };
    let function = HostFunction::create(thread, description, |_, args, _| Ok(args[1].clone()), ());
    globals.define(thread, "host_function", function);
    globals.define(thread, "__name__", "handlers");
    let source = thread.value(include_str!("handlers.py"));
    let code = thread.compile(&source, &thread.str("handlers.py"), pyvm_compiler::Mode::Exec, &Default::default())?;
    thread.run_code(&code, &globals, None)?;

    let mut seen = HashSet::new();
    gather(thread, &code, &mut seen)?;
    let functions = ops::get_item(thread, globals.as_value(), &thread.value("functions"))?;
    for function in ops::collect(thread, &functions)?.iter().filter_map(Value::exact::<Function>) {
        gather(thread, &function.code(), &mut seen)?;
    }
    Ok(seen)
}

fn on_small_stack(warm_up: Option<u8>) -> HashSet<Op> {
    let run = move || {
        let thread = &mut *Vm::start(Options { warm_up, fuses_after: Some(20), ..Options::default() });
        instructions_run(thread).unwrap_or_else(|raised| {
            let error = thread.take_exception(raised);
            panic!("{}", ops::repr(thread, error.as_value()).unwrap())
        })
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(run).unwrap().join().unwrap()
}

#[test]
#[cfg_attr(debug_assertions, ignore = "an unoptimized build has no threaded handlers; run it with --release")]
fn every_handler_runs_on_a_small_stack() {
    let installed = &on_small_stack(Some(2)) | &on_small_stack(None);
    let seen: HashSet<Op> =
        installed.into_iter().flat_map(|op| std::iter::successors(Some(op), |op| op.fallback())).collect();
    // The generic form of an opcode that starts out quick is never installed. It is reached only by a miss.
    let is_installable = |op: &&Op| **op != Op::generic(op.family()) || **op == Op::initial(op.family());
    let missing: Vec<_> = Op::ALL.iter().filter(is_installable).filter(|op| !seen.contains(op)).collect();
    assert!(missing.is_empty(), "the program never ran {missing:?}");
}
