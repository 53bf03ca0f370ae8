//! Making a trace of a program's files hold for a bundle of them.

use crate::locate::{in_bundle, stamp};
use crate::trace::{Origin, Trace};
use crate::{Caching, identity};
use pyvm_vm::prelude::*;
use std::fs;

/// `modules` is the bundle's dict of them. The error says why the trace is of no use.
pub fn trace_for_bundle(
    thread: &Thread,
    trace: Vec<u8>,
    caching: &Caching,
    modules: &Value,
) -> Result<Vec<u8>, &'static str> {
    let mut trace = Trace::decode(trace, &identity(caching))?;
    for record in trace.records_mut().iter_mut().filter(|record| record.source.origin == Origin::File) {
        let Some(source) = in_bundle(thread, modules, &record.name) else { continue };
        let path = &record.source.path;
        if !fs::metadata(path).is_ok_and(|file| stamp(path, &file) == record.source.stamp) {
            record.obstacle = Some("had changed when it was bundled".into());
        } else if record.reads_location {
            record.obstacle.get_or_insert_with(|| "reads where a module is, which bundling has changed".into());
        }
        record.source = source;
    }
    Ok(trace.to_bytes())
}
