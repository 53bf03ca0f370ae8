//! What the decompressors of all formats share: they keep the input that a limit on the output left unread.

use crate::engine::{Engine, pump, unpicklable};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;
use std::cell::Cell;

struct State {
    engine: Box<dyn Engine>,
    /// What is unread starts at `start`.
    input: Vec<u8>,
    start: usize,
}

/// Decompresses one stream, a piece at a time.
#[class(name = "zlib._Decompressor", groups = [pickling])]
pub struct Decompressor {
    #[untraced]
    state: Exclusive<State>,
    has_ended: Cell<bool>,
    needs_input: Cell<bool>,
    unused: Field<Obj<Bytes>>,
    /// The kind of integrity check that an xz stream turns out to have.
    #[untraced]
    #[cfg(feature = "lzma")]
    pub check: std::sync::Arc<std::sync::atomic::AtomicU32>,
}

impl Decompressor {
    pub fn new(thread: &Thread, engine: impl Engine + 'static) -> Decompressor {
        Decompressor {
            state: Exclusive::new(State { engine: Box::new(engine), input: Vec::new(), start: 0 }),
            has_ended: false.into(),
            needs_input: true.into(),
            unused: Field::new(Bytes::new(thread, b"")),
            #[cfg(feature = "lzma")]
            check: Default::default(),
        }
    }
}

#[methods]
impl Decompressor {
    /// Decompress more data, and return at most max_length bytes unless that is negative.
    fn decompress(
        &self,
        thread: &mut Thread,
        #[named] data: Buffer,
        #[default(-1)] max_length: isize,
    ) -> PyResult<Vec<u8>> {
        let limit = usize::try_from(max_length).unwrap_or(usize::MAX);
        self.state.with(thread, |thread, State { engine, input, start }| {
            if self.has_ended.get() {
                bail!(thread, EOFError, "End of stream already reached");
            }
            let (mut kept, mut from) = (std::mem::take(input), std::mem::take(start));
            let progress = thread.unlocked_reading(&data, |data| {
                if from == kept.len() {
                    return pump(&mut **engine, data, 0, limit).inspect(|done| *input = data[done.consumed..].to_vec());
                }
                if from > kept.len() / 2 {
                    kept.drain(..std::mem::take(&mut from));
                }
                kept.extend_from_slice(data);
                pump(&mut **engine, &kept[from..], 0, limit)
                    .inspect(|done| (*input, *start) = (kept, from + done.consumed))
            });
            self.needs_input.set(false);
            let done = progress.map_err(|failure| failure.raise(thread))?;
            self.has_ended.set(done.has_ended);
            self.needs_input.set(!done.has_ended && *start == input.len() && done.output.len() != limit);
            if done.has_ended {
                self.unused.set(Bytes::new(thread, &std::mem::take(input)[*start..]));
            }
            Ok(done.output)
        })
    }

    /// Whether the end of the stream has been reached.
    #[getter]
    fn eof(&self) -> bool {
        self.has_ended.get()
    }

    /// Whether more output needs more input.
    #[getter]
    fn needs_input(&self) -> bool {
        self.needs_input.get()
    }

    /// What followed the end of the stream.
    #[getter]
    fn unused_data(&self) -> Obj<Bytes> {
        self.unused.get()
    }
}

unpicklable!(Decompressor);
