//! The report of `-X importtime`.

use crate::prelude::*;
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// For each import in progress on a thread, the time that the imports within it have taken.
#[derive(Default)]
struct Nesting(RefCell<Vec<Duration>>);

#[derive(Default)]
struct HasHeading(Cell<bool>);

fn print(thread: &mut Thread, times: &str, name: &Obj<Str>) {
    let mut line = Vec::new();
    if !thread.state::<HasHeading>().0.replace(true) {
        line.extend(b"import time: self [us] | cumulative | imported package\n");
    }
    line.extend(format!("import time: {times} | {}", "  ".repeat(thread.local::<Nesting>().0.borrow().len())).bytes());
    // This error handler cannot fail.
    let _ = crate::codecs::encode_with(thread, pyvm_text::codec::Codec::Utf8, name, "backslashreplace", &mut line);
    line.push(b'\n');
    drop(io::stderr().write_all(&line));
}

pub(super) fn report_cached(thread: &mut Thread, name: &Obj<Str>) {
    print(thread, "cached    | cached    ", name);
}

pub fn timed(thread: &mut Thread, name: &Obj<Str>, import: &dyn Fn(&mut Thread) -> PyResult) -> PyResult {
    let (nesting, start) = (thread.local::<Nesting>(), Instant::now());
    nesting.0.borrow_mut().push(Duration::ZERO);
    let module = import(thread);
    let (whole, nested) = (start.elapsed(), nesting.0.borrow_mut().pop().unwrap_or_default());
    if let Some(outer) = nesting.0.borrow_mut().last_mut() {
        *outer += whole;
    }
    print(thread, &format!("{:9} | {:10}", whole.saturating_sub(nested).as_micros(), whole.as_micros()), name);
    module
}
