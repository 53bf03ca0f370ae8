//! The `_zstd` module.

mod context;
mod dictionary;

use crate::decompressor::Decompressor;
use crate::engine::{self, unpicklable};
use context::Context;
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Exclusive;
use pyvm_vm::types::dict::Table;
use std::cell::Cell;

pub static MODULE: NativeModule = NativeModule {
    name: "_zstd",
    doc: "The native half of the compression.zstd package.",
    functions: &[Zstd::functions, dictionary::Training::functions],
    classes: &[ZstdError::TYPE, Compressor::TYPE, ZstdDecompressor::TYPE, dictionary::Dictionary::TYPE],
    setup: |thread, module| {
        module.define_numbers(thread, "ZSTD_CLEVEL_DEFAULT=3 ZSTD_DStreamOutSize=131072 ZSTD_c_compressionLevel=100 ZSTD_c_windowLog=101 \
            ZSTD_c_hashLog=102 ZSTD_c_chainLog=103 ZSTD_c_searchLog=104 ZSTD_c_minMatch=105 ZSTD_c_targetLength=106 \
            ZSTD_c_strategy=107 ZSTD_c_enableLongDistanceMatching=160 ZSTD_c_ldmHashLog=161 ZSTD_c_ldmMinMatch=162 \
            ZSTD_c_ldmBucketSizeLog=163 ZSTD_c_ldmHashRateLog=164 ZSTD_c_contentSizeFlag=200 ZSTD_c_checksumFlag=201 \
            ZSTD_c_dictIDFlag=202 ZSTD_c_nbWorkers=400 ZSTD_c_jobSize=401 ZSTD_c_overlapLog=402 ZSTD_d_windowLogMax=100 \
            ZSTD_fast=1 ZSTD_dfast=2 ZSTD_greedy=3 ZSTD_lazy=4 ZSTD_lazy2=5 ZSTD_btlazy2=6 ZSTD_btopt=7 ZSTD_btultra=8 \
            ZSTD_btultra2=9");
        let number = zstd_sys::ZSTD_VERSION_NUMBER;
        module.dict.define(thread, "zstd_version_number", number);
        module.dict.define(
            thread,
            "zstd_version",
            format!("{}.{}.{}", number / 10000, number / 100 % 100, number % 100),
        );
        Ok(())
    },
};

const FLUSH_BLOCK: i32 = 1;
const FLUSH_FRAME: i32 = 2;
const SIZE_UNKNOWN: u64 = u64::MAX;
const SIZE_ERROR: u64 = u64::MAX - 1;

/// The data is damaged, or a stream was misused.
#[class(name = "compression.zstd.ZstdError", base = exc::Exception, payload = exc::BaseException, subclassable, weakrefs)]
struct ZstdError;

/// The enums of the parameters for decompressing and for compressing.
#[derive(Default)]
struct ParameterTypes([Field<Option<Obj<Type>>>; 2]);

impl ParameterTypes {
    fn name_of(&self, thread: &mut Thread, compresses: bool, parameter: i32) -> PyResult<String> {
        let names = thread.value(self.0[usize::from(compresses)].get());
        let member = ops::call(thread, &names, [&Value::from_i32(parameter)]).catch::<exc::Exception>(thread)?;
        let Some(member) = member else { return Ok(format!("unknown parameter (key {parameter})")) };
        Ok(ops::get_attr(thread, &member, name!(thread, "name"))?.to::<Obj<Str>>(thread)?.to_string())
    }
}

/// Compresses frames, a piece at a time.
#[class(name = "compression.zstd.ZstdCompressor", groups = [pickling], setup = define_modes)]
struct Compressor {
    #[untraced]
    context: Exclusive<Context>,
    last_mode: Cell<i32>,
}

fn define_modes(thread: &Thread, namespace: &mut Table) {
    ["CONTINUE", "FLUSH_BLOCK", "FLUSH_FRAME"]
        .into_iter()
        .zip(0..)
        .for_each(|(name, mode): (_, i32)| namespace.define(thread, name, mode));
}

impl Compressor {
    fn feed(&self, thread: &mut Thread, data: Option<&Buffer>, mode: i32) -> PyResult<Vec<u8>> {
        self.context.with(thread, |thread, context| {
            let done = engine::run(thread, context, data, mode, usize::MAX);
            self.last_mode.set(if done.is_ok() { mode } else { FLUSH_FRAME });
            Ok(done?.output)
        })
    }
}

#[methods]
impl Compressor {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        level: Option<&Value>,
        #[default(None)] options: Option<&Value>,
        #[default(None)] zstd_dict: Option<&Value>,
    ) -> PyResult<Obj<Compressor>> {
        let mut context = Context::new(thread, true)?;
        match (level, options) {
            (Some(_), Some(_)) => bail!(thread, TypeError, "Only one of level or options should be used."),
            (Some(level), _) => context.set_level(thread, level)?,
            (_, Some(options)) => context.set_options(thread, options)?,
            _ => {}
        }
        zstd_dict.map(|dictionary| context.load(thread, dictionary)).transpose()?;
        Ok(thread.make(Compressor { context: Exclusive::new(context), last_mode: FLUSH_FRAME.into() }))
    }

    /// Compress more data, and return what output is ready. The mode may also end a block or the frame.
    fn compress(&self, thread: &mut Thread, #[named] data: Buffer, #[default(0)] mode: i32) -> PyResult<Vec<u8>> {
        if !(0..=FLUSH_FRAME).contains(&mode) {
            bail!(
                thread,
                ValueError,
                "mode must be ZstdCompressor.CONTINUE, ZstdCompressor.FLUSH_BLOCK or ZstdCompressor.FLUSH_FRAME"
            );
        }
        self.feed(thread, Some(&data), mode)
    }

    /// End the frame or a block, and return the rest of its output.
    fn flush(
        &self,
        thread: &mut Thread,
        #[named]
        #[default(2)]
        mode: i32,
    ) -> PyResult<Vec<u8>> {
        if !matches!(mode, FLUSH_BLOCK | FLUSH_FRAME) {
            bail!(thread, ValueError, "mode must be ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK");
        }
        self.feed(thread, None, mode)
    }

    /// Say how much data the next frame will hold, for its header.
    fn set_pledged_input_size(&self, thread: &mut Thread, size: Option<IntRef>) -> PyResult<()> {
        let Some(size) = size
            .map_or(Some(SIZE_UNKNOWN), |size| u64::try_from(size.saturate()).ok().filter(|&size| size < SIZE_ERROR))
        else {
            bail!(thread, ValueError, "size argument should be a positive int less than {SIZE_ERROR}");
        };
        self.context.with(thread, |thread, context| {
            if self.last_mode.get() != FLUSH_FRAME {
                bail!(
                    thread,
                    ValueError,
                    "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME"
                );
            }
            context.pledge(size).map(drop).map_err(|failure| failure.raise(thread))
        })
    }

    /// The mode of the last call.
    #[getter]
    fn last_mode(&self) -> i32 {
        self.last_mode.get()
    }
}

unpicklable!(Compressor);

/// Decompresses one frame, a piece at a time.
#[class(name = "compression.zstd.ZstdDecompressor", base = Decompressor, payload = Decompressor)]
struct ZstdDecompressor;

#[methods]
impl ZstdDecompressor {
    fn __new__(
        class: &Type,
        thread: &mut Thread,
        #[named]
        #[default(None)]
        zstd_dict: Option<&Value>,
        #[default(None)] options: Option<&Value>,
    ) -> PyResult<Obj<Decompressor>> {
        let mut context = Context::new(thread, false)?;
        zstd_dict.map(|dictionary| context.load(thread, dictionary)).transpose()?;
        options.map(|options| context.set_options(thread, options)).transpose()?;
        Ok(thread.make_as(class, Decompressor::new(thread, context)))
    }
}

struct Zstd;

#[allow(unsafe_code)]
#[functions("_zstd")]
impl Zstd {
    /// Return the least and the most that a parameter may be.
    fn get_param_bounds(thread: &mut Thread, #[named] parameter: i32, is_compress: bool) -> PyResult<(i32, i32)> {
        context::bounds(parameter, is_compress).map_err(|failure| failure.raise(thread))
    }

    /// Return the length of the frame that the data starts with.
    fn get_frame_size(thread: &mut Thread, #[named] frame_buffer: Buffer) -> PyResult<usize> {
        // SAFETY: there are that many bytes.
        let code = unsafe { zstd_sys::ZSTD_findFrameCompressedSize(frame_buffer.address().cast(), frame_buffer.len()) };
        let task = "find the size of a frame, which needs data that is not less than this complete frame";
        context::checked(code, task).map_err(|failure| failure.raise(thread))
    }

    /// Return a frame's decompressed size, or None if that is not recorded, and the number of its dictionary.
    fn get_frame_info(thread: &mut Thread, #[named] frame_buffer: Buffer) -> PyResult<(Option<u64>, u32)> {
        let (start, len) = (frame_buffer.address().cast(), frame_buffer.len());
        // SAFETY: there are that many bytes.
        match unsafe {
            (zstd_sys::ZSTD_getFrameContentSize(start, len), zstd_sys::ZSTD_getDictID_fromFrame(start, len))
        } {
            (SIZE_ERROR, _) => Err(thread.raise(
                ZstdError::class(),
                format_args!("the data must start a frame, and be not less than the frame header"),
            )),
            (size, dictionary) => Ok((Some(size).filter(|&size| size != SIZE_UNKNOWN), dictionary)),
        }
    }

    /// Name the enums of the parameters, so that one kind is refused in place of the other.
    fn set_parameter_types(thread: &mut Thread, #[named] c_parameter_type: Obj<Type>, d_parameter_type: Obj<Type>) {
        let [decompressing, compressing] = &thread.state::<ParameterTypes>().0;
        compressing.set(Some(c_parameter_type));
        decompressing.set(Some(d_parameter_type));
    }
}
