//! The `_lzma` module.

mod filters;

use crate::decompressor::Decompressor;
use crate::engine::{self, Engine, Failure, Step, unpicklable};
use filters::{Chain, Filter};
use liblzma_sys::*;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub static MODULE: NativeModule = NativeModule {
    name: "_lzma",
    doc: "The native half of the lzma module.",
    functions: &[Lzma::functions],
    classes: &[LzmaError::TYPE, Compressor::TYPE, LzmaDecompressor::TYPE],
    setup: |thread, module| {
        module.define_numbers(
            thread,
            "FORMAT_AUTO=0 FORMAT_XZ=1 FORMAT_ALONE=2 FORMAT_RAW=3 CHECK_NONE=0 CHECK_CRC32=1 CHECK_CRC64=4 \
            CHECK_SHA256=10 CHECK_ID_MAX=15 CHECK_UNKNOWN=16 FILTER_LZMA1=4611686018427387905 FILTER_LZMA2=33 \
            FILTER_DELTA=3 FILTER_X86=4 FILTER_POWERPC=5 FILTER_IA64=6 FILTER_ARM=7 FILTER_ARMTHUMB=8 FILTER_SPARC=9 \
            MF_HC3=3 MF_HC4=4 MF_BT2=18 MF_BT3=19 MF_BT4=20 MODE_FAST=1 MODE_NORMAL=2 PRESET_DEFAULT=6 \
            PRESET_EXTREME=2147483648",
        );
        Ok(())
    },
};

const AUTO: i32 = 0;
const XZ: i32 = 1;
const ALONE: i32 = 2;
const RAW: i32 = 3;
const CHECK_UNKNOWN: u32 = 16;

/// The data is damaged, or the options are invalid.
#[class(name = "_lzma.LZMAError", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct LzmaError;

fn failure(code: lzma_ret) -> Option<Failure> {
    let message = match code {
        LZMA_OK | LZMA_GET_CHECK | LZMA_NO_CHECK | LZMA_STREAM_END | LZMA_BUF_ERROR => return None,
        LZMA_MEM_ERROR => return Some(Failure::no_memory()),
        LZMA_UNSUPPORTED_CHECK => "Unsupported integrity check",
        LZMA_MEMLIMIT_ERROR => "Memory usage limit was exceeded",
        LZMA_FORMAT_ERROR => "Input format not supported by decoder",
        LZMA_OPTIONS_ERROR => "Invalid or unsupported options",
        LZMA_DATA_ERROR => "Corrupt input data",
        _ => "Internal error",
    };
    Some(Failure(LzmaError::class, message.into()))
}

fn check_code(thread: &mut Thread, code: lzma_ret) -> PyResult<()> {
    failure(code).map_or(Ok(()), |failure| Err(failure.raise(thread)))
}

struct Stream {
    raw: lzma_stream,
    check: Arc<AtomicU32>,
}

// SAFETY: the stream owns its state, and its other pointers are set before each use.
#[allow(unsafe_code)]
unsafe impl Send for Stream {}

#[allow(unsafe_code)]
impl Stream {
    fn new(check: u32) -> Stream {
        // SAFETY: zeros make a stream that is ready to be initialized.
        Stream { raw: unsafe { std::mem::zeroed() }, check: Arc::new(check.into()) }
    }
}

#[allow(unsafe_code)]
impl Engine for Stream {
    fn step(&mut self, input: &[u8], output: &mut [u8], action: i32) -> Result<Step, Failure> {
        let raw = &mut self.raw;
        (raw.next_in, raw.avail_in, raw.next_out, raw.avail_out) =
            (input.as_ptr(), input.len(), output.as_mut_ptr(), output.len());
        // SAFETY: the stream is initialized, and its buffers are set.
        let code = unsafe {
            let mut code = lzma_code(raw, action as lzma_action);
            if matches!(code, LZMA_GET_CHECK | LZMA_NO_CHECK) {
                self.check.store(lzma_get_check(raw), Relaxed);
                code = lzma_code(raw, action as lzma_action);
            }
            code
        };
        let (consumed, produced) = (input.len() - raw.avail_in, output.len() - raw.avail_out);
        failure(code).map_or(Ok(Step { consumed, produced, has_ended: code == LZMA_STREAM_END }), Err)
    }
}

#[allow(unsafe_code)]
impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is zeroed or initialized, and is not used again.
        unsafe { lzma_end(&mut self.raw) };
    }
}

/// Compresses one stream, a piece at a time.
#[class(name = "_lzma.LZMACompressor", groups = [pickling])]
struct Compressor(#[untraced] Exclusive<Option<Stream>>);

#[allow(unsafe_code)]
#[methods]
impl Compressor {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(1)]
        format: i32,
        #[default(-1)] check: i32,
        #[default(None)] preset: Option<&Value>,
        #[default(None)] filters: Option<&Value>,
    ) -> PyResult<Obj<Compressor>> {
        if format != XZ && check > 0 {
            return Err(
                thread.raise(LzmaError::class(), format_args!("Integrity checks are only supported by FORMAT_XZ"))
            );
        } else if preset.is_some() && filters.is_some() {
            bail!(thread, ValueError, "Cannot specify both preset and filter chain");
        }
        let (chain, mut stream) = (filters.map(|filters| Chain::of(thread, filters)).transpose()?, Stream::new(0));
        let (preset, check, raw) =
            (filters::level(thread, preset)?, u32::try_from(check).unwrap_or(LZMA_CHECK_CRC64), &mut stream.raw);
        // SAFETY: the stream is fresh, and copies the options, which are valid.
        let code = unsafe {
            match (format, &chain) {
                (XZ, None) => lzma_easy_encoder(raw, preset, check),
                (XZ, Some(chain)) => lzma_stream_encoder(raw, chain.raw().as_ptr(), check),
                (ALONE, None) => lzma_alone_encoder(raw, &filters::preset(thread, preset)?),
                (ALONE, Some(chain)) => match chain.0.first().and_then(Filter::lzma1_options) {
                    Some(options) if chain.0.len() == 1 => lzma_alone_encoder(raw, options),
                    _ => bail!(
                        thread,
                        ValueError,
                        "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"
                    ),
                },
                (RAW, Some(chain)) => lzma_raw_encoder(raw, chain.raw().as_ptr()),
                (RAW, None) => bail!(thread, ValueError, "Must specify filters for FORMAT_RAW"),
                _ => bail!(thread, ValueError, "Invalid container format: {format}"),
            }
        };
        check_code(thread, code).map(|()| thread.make(Compressor(Exclusive::new(Some(stream)))))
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
            engine::run(thread, &mut stream, None, LZMA_FINISH as i32, usize::MAX).map(|done| done.output)
        })
    }
}

unpicklable!(Compressor);

/// Decompresses one stream, a piece at a time.
#[class(name = "_lzma.LZMADecompressor", base = Decompressor, payload = Decompressor)]
struct LzmaDecompressor;

#[allow(unsafe_code)]
#[methods]
impl LzmaDecompressor {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(0)]
        format: i32,
        #[default(None)] memlimit: Option<u64>,
        #[default(None)] filters: Option<&Value>,
    ) -> PyResult<Obj<Decompressor>> {
        let mut stream = Stream::new(if matches!(format, AUTO | XZ) { CHECK_UNKNOWN } else { LZMA_CHECK_NONE });
        let (limit, flags, raw) =
            (memlimit.unwrap_or(u64::MAX), LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK, &mut stream.raw);
        // SAFETY: the stream is fresh, and copies the options, which are valid.
        let code = unsafe {
            match (format, filters) {
                (RAW, _) if memlimit.is_some() => {
                    bail!(thread, ValueError, "Cannot specify memory limit with FORMAT_RAW")
                }
                (RAW, None) => bail!(thread, ValueError, "Must specify filters for FORMAT_RAW"),
                (RAW, Some(filters)) => {
                    Chain::of(thread, filters).map(|chain| lzma_raw_decoder(raw, chain.raw().as_ptr()))?
                }
                (_, Some(_)) => bail!(thread, ValueError, "Cannot specify filters except with FORMAT_RAW"),
                (AUTO, _) => lzma_auto_decoder(raw, limit, flags),
                (XZ, _) => lzma_stream_decoder(raw, limit, flags),
                (ALONE, _) => lzma_alone_decoder(raw, limit),
                _ => bail!(thread, ValueError, "Invalid container format: {format}"),
            }
        };
        check_code(thread, code)?;
        let (check, mut decompressor) = (stream.check.clone(), Decompressor::new(thread, stream));
        decompressor.check = check;
        Ok(thread.make_as(class, decompressor))
    }

    /// The kind of integrity check that the stream has.
    #[getter]
    fn check(this: &Decompressor) -> u32 {
        this.check.load(Relaxed)
    }
}

struct Lzma;

#[allow(unsafe_code)]
#[functions("_lzma")]
impl Lzma {
    /// Say whether a kind of integrity check can be used.
    fn is_check_supported(check_id: i32) -> bool {
        // SAFETY: the call takes no pointers.
        unsafe { lzma_check_is_supported(check_id as lzma_check) != 0 }
    }

    fn _encode_filter_properties(thread: &mut Thread, filter: &Value) -> PyResult<Vec<u8>> {
        Filter::of(thread, filter)?.encode(thread)
    }

    fn _decode_filter_properties(thread: &mut Thread, filter_id: u64, encoded_props: Buffer) -> PyResult<Obj<Dict>> {
        let properties = encoded_props.snapshot(thread);
        filters::decode(thread, filter_id, &properties)
    }
}
