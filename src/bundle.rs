//! Making and running bundles, alone or within a copy of the executable. `_bundle.py` has the format.

use crate::startup::decode;
use pyvm_stdlib::runtime::sys::hooks;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Code;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

pub(crate) const MARK: &[u8] = b"\x89pyvm\r\n\0";

/// Twenty-four bytes that are nowhere else in the executable, and then where its bundle starts, which is zero in
/// pyvm itself. Reading this costs a start less than opening the file would.
static ATTACHMENT: [u8; 32] = *b"\xf1pyvm's attached bundle\xf1\0\0\0\0\0\0\0\0";

fn attachment() -> &'static [u8; 32] {
    std::hint::black_box(&ATTACHMENT)
}

/// The program that `--standalone` has put into this executable, if any.
pub fn attached_bundle() -> Option<io::Result<Vec<u8>>> {
    let start = attachment().last_chunk().map(|&start| u64::from_le_bytes(start)).filter(|&start| start != 0)?;
    Some(std::env::current_exe().and_then(File::open).and_then(|mut file| {
        let mut bundle = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bundle)?;
        bundle.truncate(bundle.len().saturating_sub(size_of::<u64>() + MARK.len()));
        Ok(bundle)
    }))
}

fn attach(bundle: &[u8]) -> io::Result<(Vec<u8>, fs::Permissions)> {
    let own = std::env::current_exe()?;
    let mut program = fs::read(&own)?;
    let place = program.windows(ATTACHMENT.len()).position(|bytes| bytes == attachment());
    let (place, start) = (place.ok_or(io::ErrorKind::InvalidData)?, program.len() as u64);
    program[place + 24..][..8].copy_from_slice(&start.to_le_bytes());
    program.extend([bundle, &start.to_le_bytes(), MARK].concat());
    Ok((program, fs::metadata(own)?.permissions()))
}

/// Packs `script` and the modules that it imports into the file `target`.
pub(crate) fn write(
    thread: &mut Thread,
    script: &Path,
    target: &Path,
    is_standalone: bool,
    trace: Option<&[u8]>,
) -> PyResult<()> {
    let (gather, name) = (thread.import_from("_bundler", "gather")?, decode(thread, script)?);
    let gathered = ops::call(thread, &gather, [name.as_value()])?;
    let (main, modules) = (
        ops::get_item(thread, &gathered, &Value::from_i32(0))?,
        ops::get_item(thread, &gathered, &Value::from_i32(1))?,
    );
    let trace = trace.map(|trace| crate::imports::trace_for_bundle(thread, trace, &modules)).transpose()?;
    let (encode, trace) = (thread.import_from("_bundle", "encode")?, thread.value(trace));
    let bundle: Obj<Bytes> = ops::call(thread, &encode, [&main, &modules, &trace])?.to(thread)?;
    if fs::canonicalize(target).is_ok_and(|target| fs::canonicalize(script).is_ok_and(|script| script == target)) {
        bail!(thread, ValueError, "the bundle would overwrite the script");
    }
    let written = match is_standalone {
        true => attach(bundle.as_slice())
            .and_then(|(program, mode)| fs::write(target, program).and_then(|()| fs::set_permissions(target, mode))),
        false => fs::write(target, bundle.as_slice()),
    };
    written.map_err(|error| raise!(thread, OSError, "cannot write {}: {error}", target.display()))
}

/// The code of the main module. `file` is the one that the bundle is from.
pub(crate) fn load(thread: &mut Thread, bundle: &[u8], file: &Value) -> PyResult<Obj<Code>> {
    let (add, load) = (thread.import_from("_bundle", "add_importer")?, thread.import_from("_bundle", "main_code")?);
    let importer = ops::call(thread, &add, [&thread.value(bundle)])?;
    crate::imports::adopt_trace(thread, &importer)?;
    ops::call(thread, &load, [&importer, file])?.to(thread)
}

/// Returns `__main__`.
pub(crate) fn run(thread: &mut Thread, bundle: &[u8]) -> PyResult {
    let code = load(thread, bundle, Value::none())?;
    crate::program::run_file(thread, &code, &code.filename.get())?;
    thread.import("__main__")
}

/// Says in one line why a bundle cannot be made or read. A fault in the program's own source keeps its report.
pub(crate) fn complain(thread: &mut Thread, raised: Raised) -> PyResult<crate::Exit> {
    let error = thread.catch::<exc::Exception>(raised)?;
    if error.as_value().is_instance::<exc::SyntaxError>() {
        error.traceback.set(None);
        return Err(thread.restore(error));
    }
    let message = ops::str(thread, error.as_value())?;
    hooks::write_error(thread, &format!("pyvm: {message}\n"));
    Ok(crate::Exit::Code(2))
}
