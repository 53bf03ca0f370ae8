//! Ending a program in good order. Every finalizer runs, but nothing is freed.

use pyvm_stdlib::runtime::{atexit, sys};
use pyvm_vm::class::TypeFlags;
use pyvm_vm::prelude::*;
use std::collections::HashMap;

/// Says whether standard output could be flushed.
pub fn finish(thread: &mut Thread) -> bool {
    if let Some(threading) = thread.modules().get_name(thread, name!(thread, "threading")).cloned()
        && let Err(raised) = ops::call_method(thread, &threading, name!(thread, "_shutdown"), [])
    {
        thread.report_unraisable(raised, Some("Exception ignored on threading shutdown"), Value::none());
    }
    atexit::run(thread);
    pyvm_stdlib::interpreters::close_family(thread);
    thread.close_threads();
    let was_flushed = flush_streams(thread);
    for name in ["stdin", "stdout", "stderr"] {
        // A stream that stood in for a standard one is about to be finalized.
        let original = sys::attribute(thread, &format!("__{name}__"));
        thread.sys().define(thread, name, original);
    }
    finalize_objects(thread);
    was_flushed && flush_streams(thread)
}

fn flush(thread: &mut Thread, name: &str) -> PyResult<()> {
    let Some(stream) = sys::attribute(thread, name) else { return Ok(()) };
    let closed = ops::get_attr(thread, &stream, name!(thread, "closed")).and_then(|closed| closed.to(thread));
    if closed.catch::<exc::Exception>(thread)? == Some(true) {
        return Ok(());
    }
    ops::call_method(thread, &stream, name!(thread, "flush"), []).map(drop)
}

/// Gets what the program printed out ahead of a message about its end. A failure shows again in [`finish`].
pub fn flush_quietly(thread: &mut Thread) {
    for name in ["stderr", "stdout"] {
        if let Err(raised) = flush(thread, name) {
            thread.take_exception(raised);
        }
    }
}

fn flush_streams(thread: &mut Thread) -> bool {
    let message = "Exception ignored while flushing sys.stdout";
    let output =
        flush(thread, "stdout").map_err(|raised| thread.report_unraisable(raised, Some(message), Value::none()));
    let errors = flush(thread, "stderr").map_err(|raised| thread.take_exception(raised));
    output.is_ok() && errors.is_ok()
}

/// How far out an object stands in a stack of file objects. Other objects, which may own files, stand furthest out.
fn layer(thread: &Thread, class: &Type) -> u8 {
    let bases = class.mro(thread);
    let mut names = bases.iter().filter_map(Value::downcast::<Type>).filter(|base| !base.has(TypeFlags::HEAP));
    let depth = names.find_map(|base| match base.to_string().as_str() {
        "_io._TextIOBase" => Some(2),
        "_io._BufferedIOBase" => Some(4),
        "_io._RawIOBase" | "_io._IOBase" => Some(6),
        _ => None,
    });
    // A file class written in Python wraps a native one of the same kind.
    depth.map_or(0, |depth| depth + u8::from(!class.has(TypeFlags::HEAP)))
}

/// Runs the finalizers of the objects that are still alive: those that a global names first, in the order of
/// their definition, and files after whatever may write to them. The standard streams stay open.
fn finalize_objects(thread: &mut Thread) {
    let has_finalizer = |object: &Value| object.class().has(TypeFlags::FINALIZER);
    let mut streams =
        Vec::from_iter(["stdin", "stdout", "stderr"].into_iter().filter_map(|name| sys::attribute(thread, name)));
    for _wrapped_layer in 0..2 {
        streams.extend(streams.clone().iter().flat_map(|stream| thread.referents(stream)).filter(has_finalizer));
    }
    let mut objects = thread.objects_with_finalizers();
    objects.retain(|object| !streams.iter().any(|stream| stream.is(object)));
    if objects.is_empty() {
        return;
    }
    let mut places = HashMap::new();
    for (_, module) in thread.modules().table.get(thread).iter() {
        let globals = module.downcast::<Module>().into_iter().flat_map(|module| module.dict.table.get(thread).iter());
        for (_, object) in globals.filter(|(_, object)| has_finalizer(object)) {
            let next = places.len();
            places.entry(object.id()).or_insert(next);
        }
    }
    objects.sort_by_cached_key(|object| {
        (layer(thread, object.class()), places.get(&object.id()).map_or(usize::MAX, |&place| place))
    });
    objects.into_iter().for_each(|object| thread.finalize(object));
}
