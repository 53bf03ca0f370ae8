//! Zstandard's contexts, and the parameters and dictionaries that they take.
#![allow(unsafe_code)]

use super::dictionary::{Dictionary, Use};
use super::{ParameterTypes, ZstdError};
use crate::engine::{Engine, Failure, Step};
use pyvm_vm::prelude::*;
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use zstd_sys::*;

/// The crate's own declarations take enums, and programs pass any number.
mod by_number {
    use zstd_sys::{ZSTD_CCtx, ZSTD_DCtx, ZSTD_bounds};

    unsafe extern "C" {
        pub safe fn ZSTD_cParam_getBounds(parameter: i32) -> ZSTD_bounds;
        pub safe fn ZSTD_dParam_getBounds(parameter: i32) -> ZSTD_bounds;
        pub fn ZSTD_CCtx_setParameter(context: *mut ZSTD_CCtx, parameter: i32, value: i32) -> usize;
        pub fn ZSTD_DCtx_setParameter(context: *mut ZSTD_DCtx, parameter: i32, value: i32) -> usize;
    }
}

pub const LEVEL: i32 = 100;

/// A size, or the failure that `code` stands for in an attempt to do `task`.
pub fn checked(code: usize, task: &str) -> Result<usize, Failure> {
    // SAFETY: the calls take numbers, and the name is a static C string.
    let reason =
        unsafe { (ZSTD_isError(code) != 0).then(|| CStr::from_ptr(ZSTD_getErrorName(code)).to_string_lossy()) };
    reason.map_or(Ok(code), |reason| Err(Failure(ZstdError::class, format!("Unable to {task}: {reason}"))))
}

pub fn bounds(parameter: i32, compresses: bool) -> Result<(i32, i32), Failure> {
    let bounds = if compresses {
        by_number::ZSTD_cParam_getBounds(parameter)
    } else {
        by_number::ZSTD_dParam_getBounds(parameter)
    };
    checked(bounds.error, "get zstd parameter bounds").map(|_| (bounds.lowerBound, bounds.upperBound))
}

pub struct Context {
    raw: *mut c_void,
    compresses: bool,
    /// The library reads a prefix where it lies.
    prefix: Option<Arc<[u8]>>,
}

// SAFETY: the context is owned, and belongs to no thread.
unsafe impl Send for Context {}

impl Context {
    pub fn new(thread: &mut Thread, compresses: bool) -> PyResult<Context> {
        // SAFETY: the calls take nothing.
        let raw: *mut c_void = unsafe { if compresses { ZSTD_createCCtx().cast() } else { ZSTD_createDCtx().cast() } };
        if raw.is_null() {
            Err(Failure::no_memory().raise(thread))
        } else {
            Ok(Context { raw, compresses, prefix: None })
        }
    }

    pub fn set_level(&mut self, thread: &mut Thread, level: &Value) -> PyResult<()> {
        let (least, most) = bounds(LEVEL, true).map_err(|failure| failure.raise(thread))?;
        match level.to::<i32>(thread).catch::<exc::OverflowError>(thread)? {
            Some(level) if (least..=most).contains(&level) => self.set(thread, LEVEL, level),
            Some(level) => {
                bail!(thread, ValueError, "illegal compression level {level}; the valid range is [{least}, {most}]")
            }
            None => bail!(thread, ValueError, "illegal compression level; the valid range is [{least}, {most}]"),
        }
    }

    fn set(&mut self, thread: &mut Thread, parameter: i32, value: i32) -> PyResult<()> {
        // SAFETY: the context is of that kind.
        let code = unsafe {
            match self.compresses {
                true => by_number::ZSTD_CCtx_setParameter(self.raw.cast(), parameter, value),
                false => by_number::ZSTD_DCtx_setParameter(self.raw.cast(), parameter, value),
            }
        };
        if checked(code, "").is_ok() {
            return Ok(());
        }
        let kind = if self.compresses { "compression" } else { "decompression" };
        let name = thread.state::<ParameterTypes>().name_of(thread, self.compresses, parameter)?;
        match bounds(parameter, self.compresses) {
            Ok((least, most)) => bail!(
                thread,
                ValueError,
                "{kind} parameter '{name}' received an illegal value {value}; the valid range is [{least}, {most}]"
            ),
            Err(_) => bail!(thread, ValueError, "invalid {kind} parameter '{name}'"),
        }
    }

    pub fn set_options(&mut self, thread: &mut Thread, options: &Value) -> PyResult<()> {
        let Some(options) = options.downcast::<Dict>() else {
            bail!(thread, TypeError, "options must be dict, not {}", options.class());
        };
        let (other_kind, mut position) = (thread.state::<ParameterTypes>().0[usize::from(!self.compresses)].get(), 0);
        while let Some((key, value)) = options.next_item(thread, &mut position) {
            if let Some(other) = other_kind.as_ref().filter(|other| other.is(&key.class().to_value())) {
                bail!(thread, TypeError, "a key of these options must not be a {} attribute", other.name(thread));
            }
            match (key.to(thread)?, value.to(thread)?) {
                (LEVEL, _) if self.compresses => self.set_level(thread, &value)?,
                (parameter, value) => self.set(thread, parameter, value)?,
            }
        }
        Ok(())
    }

    pub fn load(&mut self, thread: &mut Thread, dictionary: &Value) -> PyResult<()> {
        let (content, usage) =
            Dictionary::chosen(thread, dictionary, if self.compresses { Use::Undigested } else { Use::Digested })?;
        let (raw, start, len) = (self.raw, content.as_ptr().cast(), content.len());
        // SAFETY: the context is of that kind. It copies a dictionary, and a prefix is kept for it.
        let code = unsafe {
            match (usage, self.compresses) {
                (Use::Prefix, true) => ZSTD_CCtx_refPrefix(raw.cast(), start, len),
                (Use::Prefix, false) => ZSTD_DCtx_refPrefix(raw.cast(), start, len),
                (Use::Digested, _) if !self.can_digest(&content) => {
                    let kind = if self.compresses { "ZSTD_CDict" } else { "ZSTD_DDict" };
                    return Err(thread.raise(
                        ZstdError::class(),
                        format_args!("Failed to create a {kind} instance from Zstandard dictionary content."),
                    ));
                }
                (_, true) => ZSTD_CCtx_loadDictionary(raw.cast(), start, len),
                (_, false) => ZSTD_DCtx_loadDictionary(raw.cast(), start, len),
            }
        };
        self.prefix = Some(content);
        checked(code, "load Zstandard dictionary or prefix").map(drop).map_err(|failure| failure.raise(thread))
    }

    fn can_digest(&self, content: &[u8]) -> bool {
        // SAFETY: there are that many bytes, and freeing takes a null pointer too.
        unsafe {
            let digested = ZSTD_createDDict(content.as_ptr().cast(), content.len());
            ZSTD_freeDDict(digested);
            !digested.is_null()
        }
    }

    /// Only a compressor takes this.
    pub fn pledge(&mut self, size: u64) -> Result<usize, Failure> {
        assert!(self.compresses);
        // SAFETY: the context is of that kind.
        checked(unsafe { ZSTD_CCtx_setPledgedSrcSize(self.raw.cast(), size) }, "set pledged uncompressed content size")
    }
}

impl Engine for Context {
    fn step(&mut self, input: &[u8], output: &mut [u8], action: i32) -> Result<Step, Failure> {
        use ZSTD_EndDirective::*;
        let mut input = ZSTD_inBuffer { src: input.as_ptr().cast(), size: input.len(), pos: 0 };
        let mut output = ZSTD_outBuffer { dst: output.as_mut_ptr().cast(), size: output.len(), pos: 0 };
        let (raw, session) = (self.raw, ZSTD_ResetDirective::ZSTD_reset_session_only);
        // SAFETY: the context is of that kind, and the buffers have those sizes. After a failure it starts afresh.
        let left = unsafe {
            match self.compresses {
                true => {
                    let directive = [ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end][action as usize];
                    let code = ZSTD_compressStream2(raw.cast(), &mut output, &mut input, directive);
                    checked(code, "compress Zstandard data").inspect_err(|_| _ = ZSTD_CCtx_reset(raw.cast(), session))
                }
                false => {
                    let code = ZSTD_decompressStream(raw.cast(), &mut output, &mut input);
                    checked(code, "decompress Zstandard data").inspect_err(|_| _ = ZSTD_DCtx_reset(raw.cast(), session))
                }
            }
        }?;
        Ok(Step {
            consumed: input.pos,
            produced: output.pos,
            has_ended: left == 0 && (action != 0 || !self.compresses),
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is of that kind, and is not used again.
        unsafe { if self.compresses { ZSTD_freeCCtx(self.raw.cast()) } else { ZSTD_freeDCtx(self.raw.cast()) } };
    }
}
