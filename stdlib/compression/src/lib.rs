//! Native modules that compress data. `zlib` is always there, since importing from Zip files needs it.
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[cfg(feature = "bz2")]
mod bz2;
mod decompressor;
mod engine;
#[cfg(feature = "lzma")]
mod lzma;
mod zlib;
#[cfg(feature = "zstd")]
mod zstd;

use pyvm_vm::native::NativeModule;

pub static MODULES: &[&NativeModule] = &[
    &zlib::MODULE,
    #[cfg(feature = "bz2")]
    &bz2::MODULE,
    #[cfg(feature = "lzma")]
    &lzma::MODULE,
    #[cfg(feature = "zstd")]
    &zstd::MODULE,
];
