//! zlib's streams. Its C interface is the one that can copy them and takes every window size.
#![allow(unsafe_code)]

use super::ZlibError;
use crate::engine::{Engine, Failure, Step};
use libz_rs_sys::{self as zlib, z_stream};
use pyvm_vm::prelude::*;
use std::ffi::CStr;

const SIZE: i32 = size_of::<z_stream>() as i32;

pub struct Stream {
    /// Its state points back to it, so it must not move.
    raw: Box<z_stream>,
    inflates: bool,
    /// For a stream that asks for one.
    dictionary: Option<Vec<u8>>,
}

// SAFETY: the stream owns its state, and its other pointers are set before each use.
unsafe impl Send for Stream {}

pub fn version() -> &'static str {
    // SAFETY: the version is a static C string.
    unsafe { CStr::from_ptr(zlib::zlibVersion()) }.to_str().unwrap_or_default()
}

pub fn crc32(start: u32, bytes: &[u8]) -> u32 {
    // SAFETY: there are that many bytes.
    unsafe { zlib::crc32_z(start as _, bytes.as_ptr(), bytes.len()) as u32 }
}

pub fn adler32(start: u32, bytes: &[u8]) -> u32 {
    // SAFETY: there are that many bytes.
    unsafe { zlib::adler32_z(start as _, bytes.as_ptr(), bytes.len()) as u32 }
}

pub fn truncated() -> Failure {
    Failure(ZlibError::class, "Error -5 while decompressing data: incomplete or truncated stream".into())
}

impl Stream {
    /// `None` if a setting is invalid.
    pub fn deflating([level, method, window, memory, strategy]: [i32; 5]) -> Option<Stream> {
        let mut raw = Box::default();
        // SAFETY: the stream is fresh.
        let code = unsafe {
            zlib::deflateInit2_(&mut *raw, level, method, window, memory, strategy, zlib::zlibVersion(), SIZE)
        };
        (code == zlib::Z_OK).then(|| Stream { raw, inflates: false, dictionary: None })
    }

    /// Makes a stream that deflates as it was when it was new.
    pub fn restart(&mut self) {
        // SAFETY: the stream is initialized.
        assert!(!self.inflates && unsafe { zlib::deflateReset(&mut *self.raw) } == zlib::Z_OK);
    }

    /// `None` if the window is invalid.
    pub fn inflating(window: i32) -> Option<Stream> {
        let mut raw = Box::default();
        // SAFETY: the stream is fresh.
        let code = unsafe { zlib::inflateInit2_(&mut *raw, window, zlib::zlibVersion(), SIZE) };
        (code == zlib::Z_OK).then(|| Stream { raw, inflates: true, dictionary: None })
    }

    /// Uses a dictionary from now on, or if that `is_deferred`, once the data asks for one.
    pub fn set_dictionary(&mut self, dictionary: &[u8], is_deferred: bool) -> Result<(), Failure> {
        if is_deferred {
            self.dictionary = Some(dictionary.into());
            return Ok(());
        }
        let too_long = |_| Failure(exc::OverflowError::class, "zdict length does not fit in an unsigned int".into());
        let (start, len) = (dictionary.as_ptr(), dictionary.len().try_into().map_err(too_long)?);
        // SAFETY: the stream is initialized, and copies the dictionary.
        let code = unsafe {
            if self.inflates {
                zlib::inflateSetDictionary(&mut *self.raw, start, len)
            } else {
                zlib::deflateSetDictionary(&mut *self.raw, start, len)
            }
        };
        if code == zlib::Z_OK { Ok(()) } else { Err(self.failure(code, "setting zdict")) }
    }

    pub fn duplicate(&mut self) -> Result<Stream, Failure> {
        let mut raw = Box::default();
        // SAFETY: this stream is initialized, and the other is fresh.
        let code = unsafe {
            if self.inflates {
                zlib::inflateCopy(&mut *raw, &*self.raw)
            } else {
                zlib::deflateCopy(&mut *raw, &mut *self.raw)
            }
        };
        if code != zlib::Z_OK {
            return Err(self.failure(code, "copying a stream"));
        }
        Ok(Stream { raw, inflates: self.inflates, dictionary: self.dictionary.clone() })
    }

    fn failure(&self, code: i32, task: &str) -> Failure {
        // SAFETY: the message is null or a static C string.
        let told = unsafe { self.raw.msg.as_ref().map(|message| CStr::from_ptr(message).to_string_lossy()) };
        let reason = match (told, code) {
            (_, zlib::Z_MEM_ERROR) => return Failure::no_memory(),
            (Some(told), _) => format!(": {told}"),
            (None, zlib::Z_STREAM_ERROR) => ": inconsistent stream state".into(),
            (None, zlib::Z_DATA_ERROR) => ": invalid input data".into(),
            _ => String::new(),
        };
        Failure(ZlibError::class, format!("Error {code} while {task}{reason}"))
    }

    fn run(&mut self, action: i32) -> i32 {
        // SAFETY: the stream is initialized, and `step` has set its buffers.
        unsafe {
            if self.inflates { zlib::inflate(&mut *self.raw, action) } else { zlib::deflate(&mut *self.raw, action) }
        }
    }
}

impl Engine for Stream {
    fn step(&mut self, input: &[u8], output: &mut [u8], action: i32) -> Result<Step, Failure> {
        (self.raw.next_in, self.raw.avail_in) = (input.as_ptr(), input.len() as u32);
        (self.raw.next_out, self.raw.avail_out) = (output.as_mut_ptr(), output.len() as u32);
        let mut code = self.run(action);
        if let Some(dictionary) = self.dictionary.take_if(|_| code == zlib::Z_NEED_DICT) {
            self.set_dictionary(&dictionary, false)?;
            code = self.run(action);
        }
        if !matches!(code, zlib::Z_OK | zlib::Z_BUF_ERROR | zlib::Z_STREAM_END) {
            return Err(self.failure(code, if self.inflates { "decompressing data" } else { "compressing data" }));
        }
        let (consumed, produced) =
            (input.len() - self.raw.avail_in as usize, output.len() - self.raw.avail_out as usize);
        Ok(Step { consumed, produced, has_ended: code == zlib::Z_STREAM_END })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is initialized, and is not used again.
        unsafe { if self.inflates { zlib::inflateEnd(&mut *self.raw) } else { zlib::deflateEnd(&mut *self.raw) } };
    }
}
