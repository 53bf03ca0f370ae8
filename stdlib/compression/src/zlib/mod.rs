//! The `zlib` module.

mod objects;
mod stream;

use crate::engine;
use objects::{Compress, Decompress, ZlibDecompressor};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;
use stream::Stream;

pub static MODULE: NativeModule = NativeModule {
    name: "zlib",
    doc: "Compression in the formats of zlib and gzip.",
    functions: &[Zlib::functions],
    classes: &[ZlibError::TYPE, ZlibDecompressor::TYPE],
    setup: |thread, module| {
        module.define_numbers(
            thread,
            "MAX_WBITS=15 DEFLATED=8 DEF_MEM_LEVEL=8 DEF_BUF_SIZE=16384 Z_NO_COMPRESSION=0 Z_BEST_SPEED=1 \
            Z_BEST_COMPRESSION=9 Z_DEFAULT_COMPRESSION=-1 Z_DEFAULT_STRATEGY=0 Z_FILTERED=1 Z_HUFFMAN_ONLY=2 Z_RLE=3 \
            Z_FIXED=4 Z_NO_FLUSH=0 Z_PARTIAL_FLUSH=1 Z_SYNC_FLUSH=2 Z_FULL_FLUSH=3 Z_FINISH=4 Z_BLOCK=5 Z_TREES=6",
        );
        for name in ["ZLIB_VERSION", "ZLIB_RUNTIME_VERSION"] {
            module.dict.define(thread, name, stream::version());
        }
        module.dict.define(thread, "__version__", "1.0");
        Ok(())
    },
};

const FINISH: i32 = 4;
const DEFLATED: i32 = 8;

/// The data is damaged, or a stream was misused.
#[class(name = "zlib.error", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct ZlibError;

fn prepared(
    thread: &mut Thread,
    stream: Option<Stream>,
    dictionary: Option<Buffer>,
    is_deferred: bool,
) -> PyResult<Stream> {
    let Some(mut stream) = stream else { bail!(thread, ValueError, "Invalid initialization option") };
    let outcome = dictionary.map_or(Ok(()), |dictionary| stream.set_dictionary(dictionary.bytes(thread), is_deferred));
    outcome.map(|()| stream).map_err(|failure| failure.raise(thread))
}

/// Raw data, which has a negative window, cannot ask for its dictionary.
fn inflating(thread: &mut Thread, window: i32, dictionary: Option<Buffer>) -> PyResult<Stream> {
    prepared(thread, Stream::inflating(window), dictionary, window >= 0)
}

fn checksum(thread: &mut Thread, data: &Buffer, start: &Value, sum: fn(u32, &[u8]) -> u32) -> PyResult<u32> {
    let start = ops::index(thread, start)?;
    let start = ops::binary(thread, BinaryOp::And, &start, &thread.value(u32::MAX))?.to(thread)?;
    Ok(if data.len() < 1 << 16 {
        sum(start, data.bytes(thread))
    } else {
        thread.unlocked_reading(data, |bytes| sum(start, bytes))
    })
}

/// For an input up to this long, making the stream is much of the work.
const SHORT_INPUT: usize = 16 << 10;

/// The last stream that compressed a short input, and its settings.
#[derive(Default)]
struct Spare(std::cell::Cell<Option<([i32; 5], Stream)>>);

struct Zlib;

#[functions("zlib")]
impl Zlib {
    /// Return the Adler-32 checksum of some bytes, going on from an earlier one.
    fn adler32(thread: &mut Thread, data: Buffer, #[default(Value::from_i32(1))] value: Value) -> PyResult<u32> {
        checksum(thread, &data, &value, stream::adler32)
    }

    /// Return the CRC-32 checksum of some bytes, going on from an earlier one.
    fn crc32(thread: &mut Thread, data: Buffer, #[default(Value::from_i32(0))] value: Value) -> PyResult<u32> {
        checksum(thread, &data, &value, stream::crc32)
    }

    /// Return the data, compressed.
    fn compress(
        thread: &mut Thread,
        data: Buffer,
        #[named]
        #[default(-1)]
        level: i32,
        #[default(15)] wbits: i32,
    ) -> PyResult<Vec<u8>> {
        let (settings, Spare(spare)) = ([level, DEFLATED, wbits, 8, 0], thread.state());
        let used = spare.take().filter(|spare| spare.0 == settings).map(|(_, mut stream)| {
            stream.restart();
            stream
        });
        let Some(mut stream) = used.or_else(|| Stream::deflating(settings)) else {
            return Err(thread.raise(ZlibError::class(), format_args!("Bad compression level")));
        };
        let done = engine::run(thread, &mut stream, Some(&data), FINISH, usize::MAX)?;
        spare.set((data.len() <= SHORT_INPUT).then_some((settings, stream)));
        Ok(done.output)
    }

    /// Return the data, decompressed.
    fn decompress(
        thread: &mut Thread,
        data: Buffer,
        #[named]
        #[default(15)]
        wbits: i32,
        #[default(16384)] bufsize: isize,
    ) -> PyResult<Vec<u8>> {
        if bufsize < 0 {
            bail!(thread, ValueError, "bufsize must be non-negative");
        }
        let Some(mut stream) = Stream::inflating(wbits) else {
            return Err(thread.raise(
                ZlibError::class(),
                format_args!("Error -2 while preparing to decompress data: inconsistent stream state"),
            ));
        };
        let done = engine::run(thread, &mut stream, Some(&data), 0, usize::MAX)?;
        if done.has_ended { Ok(done.output) } else { Err(stream::truncated().raise(thread)) }
    }

    /// Return an object that compresses a piece at a time.
    #[allow(non_snake_case)]
    fn compressobj(
        thread: &mut Thread,
        #[named]
        #[default(-1)]
        level: i32,
        #[default(8)] method: i32,
        #[default(15)] wbits: i32,
        #[default(8)] memLevel: i32,
        #[default(0)] strategy: i32,
        #[optional] zdict: Option<Buffer>,
    ) -> PyResult<Obj<Compress>> {
        let stream = prepared(thread, Stream::deflating([level, method, wbits, memLevel, strategy]), zdict, false)?;
        Ok(thread.make(Compress(Exclusive::new(Some(stream)))))
    }

    /// Return an object that decompresses a piece at a time.
    fn decompressobj(
        thread: &mut Thread,
        #[named]
        #[default(15)]
        wbits: i32,
        #[optional] zdict: Option<Buffer>,
    ) -> PyResult<Obj<Decompress>> {
        inflating(thread, wbits, zdict).map(|stream| Decompress::new(thread, stream))
    }
}
