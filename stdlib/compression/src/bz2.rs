//! The `_bz2` module.

use crate::decompressor::Decompressor;
use crate::engine::{self, Engine, Failure, Step, unpicklable};
use bzip2::{Action, Compress, Compression, Decompress, Status};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;

pub static MODULE: NativeModule = NativeModule {
    name: "_bz2",
    doc: "The native half of the bz2 module.",
    classes: &[Compressor::TYPE, Bz2Decompressor::TYPE],
    ..NativeModule::EMPTY
};

const FINISH: i32 = 1;

fn step(status: Result<Status, bzip2::Error>, consumed: u64, produced: u64) -> Result<Step, Failure> {
    match status {
        Ok(Status::MemNeeded) => Err(Failure::no_memory()),
        Ok(status) => Ok(Step {
            consumed: consumed as usize,
            produced: produced as usize,
            has_ended: status == Status::StreamEnd,
        }),
        Err(_) => Err(Failure(exc::OSError::class, "Invalid data stream".into())),
    }
}

impl Engine for Compress {
    fn step(&mut self, input: &[u8], output: &mut [u8], action: i32) -> Result<Step, Failure> {
        let (consumed, produced) = (self.total_in(), self.total_out());
        let status = self.compress(input, output, if action == FINISH { Action::Finish } else { Action::Run });
        step(status, self.total_in() - consumed, self.total_out() - produced)
    }
}

/// Empty after bad data, which the library must not be run past.
struct Reader(Option<Decompress>);

impl Engine for Reader {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: i32) -> Result<Step, Failure> {
        let unusable = || Failure(exc::ValueError::class, "Decompressor is unusable after a previous error".into());
        let stream = self.0.as_mut().ok_or_else(unusable)?;
        let (consumed, produced) = (stream.total_in(), stream.total_out());
        let status = stream.decompress(input, output);
        step(status, stream.total_in() - consumed, stream.total_out() - produced).inspect_err(|_| self.0 = None)
    }
}

/// Compresses one stream, a piece at a time.
#[class(name = "_bz2.BZ2Compressor", groups = [pickling])]
struct Compressor(#[untraced] Exclusive<Option<Compress>>);

#[methods]
impl Compressor {
    fn __new__(_class: &Type, thread: &mut Thread, #[default(9)] compresslevel: i32) -> PyResult<Obj<Compressor>> {
        let level @ 1..=9 = compresslevel else { bail!(thread, ValueError, "compresslevel must be between 1 and 9") };
        Ok(thread.make(Compressor(Exclusive::new(Some(Compress::new(Compression::new(level as u32), 0))))))
    }

    /// Compress more data, and return what output is ready.
    fn compress(&self, thread: &mut Thread, data: Buffer) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, stream| {
            let Some(stream) = stream else { bail!(thread, ValueError, "Compressor has been flushed") };
            engine::run(thread, stream, Some(&data), 0, usize::MAX).map(|done| done.output)
        })
    }

    /// End the stream, and return the rest of the output.
    fn flush(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        self.0.with(thread, |thread, stream| {
            let Some(mut stream) = stream.take() else { bail!(thread, ValueError, "Repeated call to flush()") };
            engine::run(thread, &mut stream, None, FINISH, usize::MAX).map(|done| done.output)
        })
    }
}

unpicklable!(Compressor);

/// Decompresses one stream, a piece at a time.
#[class(name = "_bz2.BZ2Decompressor", base = Decompressor, payload = Decompressor)]
struct Bz2Decompressor;

#[methods]
impl Bz2Decompressor {
    fn __new__(class: &Type, thread: &mut Thread) -> Obj<Decompressor> {
        thread.make_as(class, Decompressor::new(thread, Reader(Some(Decompress::new(false)))))
    }
}
