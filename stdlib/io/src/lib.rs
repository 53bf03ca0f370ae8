//! The native half of the io module.
#![deny(unsafe_code)]

mod base;
mod buffered;
mod bytes_io;
mod errors;
mod file;
mod layer;
mod open;
mod string_io;
mod system;
mod text;

use pyvm_vm::prelude::*;

pub static MODULES: &[&NativeModule] = &[&IO];

const DEFAULT_BUFFER_SIZE: usize = 128 * 1024;

static IO: NativeModule = NativeModule {
    name: "_io",
    doc: "Raw, buffered and text streams, over files or in memory.",
    functions: &[open::Io::functions],
    classes: &[
        base::IoBase::TYPE,
        base::RawBase::TYPE,
        base::BufferedBase::TYPE,
        base::TextBase::TYPE,
        file::FileIo::TYPE,
        buffered::Reader::TYPE,
        buffered::Writer::TYPE,
        buffered::Random::TYPE,
        buffered::Pair::TYPE,
        text::TextWrapper::TYPE,
        text::NewlineDecoder::TYPE,
        bytes_io::BytesIo::TYPE,
        string_io::StringIo::TYPE,
    ],
    setup: |thread, module| {
        let unsupported = errors::unsupported_operation(thread)?;
        module.dict.define(thread, "UnsupportedOperation", unsupported);
        module.dict.define(thread, "BlockingIOError", exc::BlockingIOError::class());
        module.dict.define(thread, "DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE);
        Ok(())
    },
};
