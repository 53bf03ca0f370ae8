//! What every format's library does, and the loop that drives it.

use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;

/// An exception to raise once the thread may run Python again.
pub struct Failure(pub fn() -> &'static Type, pub String);

impl Failure {
    pub fn no_memory() -> Failure {
        Failure(exc::MemoryError::class, "Unable to allocate output buffer.".into())
    }

    pub fn raise(self, thread: &mut Thread) -> Raised {
        thread.raise_call(self.0(), &[thread.value(self.1)])
    }
}

pub struct Step {
    pub consumed: usize,
    pub produced: usize,
    /// The stream, or the flush that was asked for, is complete.
    pub has_ended: bool,
}

pub trait Engine: Send {
    /// Works until the input or the room for output runs out. `action` is the library's own code for a flush.
    fn step(&mut self, input: &[u8], output: &mut [u8], action: i32) -> Result<Step, Failure>;
}

#[derive(Default)]
pub struct Progress {
    pub output: Vec<u8>,
    pub consumed: usize,
    pub has_ended: bool,
}

/// No library is given more at once, as some count in 32 bits.
const LARGEST_PIECE: usize = 1 << 30;
/// Output is zeroed this much at a time, so that it is still in the cache when it is written.
const LARGEST_ROOM: usize = 1 << 18;

/// Feeds `engine` until it has no more to give, or has given `limit` bytes.
pub fn pump(engine: &mut dyn Engine, input: &[u8], action: i32, limit: usize) -> Result<Progress, Failure> {
    let mut done = Progress::default();
    loop {
        let (rest, filled) = (&input[done.consumed..], done.output.len());
        let room = filled.max(rest.len()).clamp(1 << 12, LARGEST_ROOM).min(limit - filled);
        done.output.try_reserve(room).map_err(|_| Failure::no_memory())?;
        done.output.resize(filled + room, 0);
        let (piece, action) = if rest.len() > LARGEST_PIECE { (&rest[..LARGEST_PIECE], 0) } else { (rest, action) };
        let step = engine.step(piece, &mut done.output[filled..], action)?;
        done.output.truncate(filled + step.produced);
        (done.consumed, done.has_ended) = (done.consumed + step.consumed, step.has_ended);
        let is_starved = step.produced < room && (done.consumed == input.len() || step.consumed + step.produced == 0);
        if step.has_ended || is_starved || done.output.len() == limit {
            return Ok(done);
        }
    }
}

/// As [`pump`], while other threads run.
pub fn run(
    thread: &mut Thread,
    engine: &mut dyn Engine,
    input: Option<&Buffer>,
    action: i32,
    limit: usize,
) -> PyResult<Progress> {
    let progress = match input {
        Some(input) => thread.unlocked_reading(input, |input| pump(engine, input, action, limit)),
        None => thread.unlocked(|| pump(engine, &[], action, limit)),
    };
    progress.map_err(|failure| failure.raise(thread))
}

/// Refuses to pickle or copy, as the state lies in a library.
macro_rules! unpicklable {
    ($class:ty) => {
        #[methods(pickling)]
        impl $class {
            fn __reduce__(this: &Value, thread: &mut Thread) -> PyResult<()> {
                bail!(thread, TypeError, "cannot pickle '{}' object", this.class())
            }
        }
    };
}
pub(crate) use unpicklable;
