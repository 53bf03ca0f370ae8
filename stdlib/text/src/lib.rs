//! Native modules for text and binary data.
#![forbid(unsafe_code)]

mod array;
mod binascii;
mod codecs;
mod csv;
mod hashes;
mod json;
mod sre;
mod string;
mod structs;
mod unicodedata;

use pyvm_vm::native::NativeModule;

/// Those that every build has.
pub static CORE_MODULES: &[&NativeModule] = &[
    &array::MODULE,
    &binascii::MODULE,
    &codecs::MODULE,
    &hashes::SHA2,
    &json::MODULE,
    &sre::MODULE,
    &string::MODULE,
    &structs::MODULE,
    &unicodedata::MODULE,
];

pub static OTHER_MODULES: &[&NativeModule] =
    &[&csv::MODULE, &hashes::BLAKE2, &hashes::HASHLIB, &hashes::HMAC, &hashes::MD5, &hashes::SHA1, &hashes::SHA3];
