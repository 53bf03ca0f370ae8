//! Calling a raw stream and checking its answers. A plain `FileIO` is called directly.

use crate::errors::retrying;
use crate::file::FileIo;
use crate::layer::invoke;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::{ByteArray, MemoryView};

/// Passes `memory` to a method that returns how much of it was used, or `None` if it would block.
fn transfer(thread: &mut Thread, raw: &Value, method: &Obj<Str>, memory: Buffer) -> PyResult<Option<usize>> {
    let (len, view) = (memory.len(), thread.make(MemoryView::over(memory, "B", 1)));
    let answer = retrying(thread, |thread| ops::call_method(thread, raw, method, [view.as_value()]))?;
    match answer.to::<Option<ClampedIndex>>(thread).map(|count| count.map(|count| count.0)) {
        Ok(None) => Ok(None),
        Ok(Some(count)) if count as usize <= len => Ok(Some(count as usize)),
        Ok(Some(count)) => {
            bail!(
                thread,
                OSError,
                "raw {method}() returned invalid length {count} (should have been between 0 and {len})"
            )
        }
        Err(raised) => {
            let cause = thread.take_exception(raised);
            Err(thread.caused_by(raise!(thread, OSError, "raw {method}() failed"), cause))
        }
    }
}

/// Appends up to `most` bytes to `out`. `None` if that would block.
pub fn read(thread: &mut Thread, raw: &Value, out: &mut Vec<u8>, most: usize) -> PyResult<Option<usize>> {
    if let Some(file) = raw.exact::<FileIo>() {
        return file.read_into(thread, out, most);
    }
    let memory = ByteArray::export(&ByteArray::new(thread, vec![0; most]));
    let count = transfer(thread, raw, name!(thread, "readinto"), memory.clone())?;
    out.extend_from_slice(&memory.bytes(thread)[..count.unwrap_or(0)]);
    Ok(count)
}

/// Writes some of `bytes`. `None` if that would block.
pub fn write(thread: &mut Thread, raw: &Value, bytes: &[u8]) -> PyResult<Option<usize>> {
    match raw.exact::<FileIo>() {
        Some(file) => file.write_some(thread, bytes),
        None => transfer(thread, raw, name!(thread, "write"), Buffer::of_bytes(&Bytes::new(thread, bytes))),
    }
}

pub fn offset(thread: &mut Thread, value: &Value) -> PyResult<i64> {
    let offset = value.to(thread).catch::<exc::OverflowError>(thread)?;
    offset.ok_or_else(|| raise!(thread, ValueError, "cannot fit '{}' into an offset-sized integer", value.class()))
}

fn position(thread: &mut Thread, answer: &Value) -> PyResult<i64> {
    match offset(thread, answer)? {
        position @ ..0 => bail!(thread, OSError, "Raw stream returned invalid position {position}"),
        position => Ok(position),
    }
}

pub fn tell(thread: &mut Thread, raw: &Value) -> PyResult<i64> {
    let answer = invoke!(thread, raw, "tell")?;
    position(thread, &answer)
}

pub fn seek(thread: &mut Thread, raw: &Value, offset: i64, whence: i32) -> PyResult<i64> {
    let answer = invoke!(thread, raw, "seek", &thread.value(offset), &thread.value(whence))?;
    position(thread, &answer)
}
