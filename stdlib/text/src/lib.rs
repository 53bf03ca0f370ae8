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

pub static MODULES: &[&NativeModule] = &[
    &array::MODULE,
    &binascii::MODULE,
    &codecs::MODULE,
    &csv::MODULE,
    &hashes::BLAKE2,
    &hashes::HASHLIB,
    &hashes::HMAC,
    &hashes::MD5,
    &hashes::SHA1,
    &hashes::SHA2,
    &hashes::SHA3,
    &json::MODULE,
    &sre::MODULE,
    &string::MODULE,
    &structs::MODULE,
    &unicodedata::MODULE,
];
