//! BLAKE2, with keys, salts and the parameters of tree hashing.

use super::{Algorithm, Hash};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::dict::Table;

pub static BLAKE2: NativeModule = NativeModule {
    name: "_blake2",
    classes: &[Blake2b::TYPE, Blake2s::TYPE],
    setup: |thread, module| {
        for (prefix, word_size) in [("BLAKE2B", 8), ("BLAKE2S", 4)] {
            for (name, words) in LIMITS {
                module.dict.define(thread, &format!("{prefix}_{name}"), words * word_size);
            }
        }
        super::fixed::finish_module(thread, module)
    },
    ..NativeModule::EMPTY
};

/// In words of the algorithm.
const LIMITS: [(&str, i32); 4] = [("SALT_SIZE", 2), ("PERSON_SIZE", 2), ("MAX_KEY_SIZE", 8), ("MAX_DIGEST_SIZE", 8)];

fn define_limits<const WORD_SIZE: i32>(thread: &Thread, attributes: &mut Table) {
    LIMITS.iter().for_each(|&(name, words)| attributes.define(thread, name, words * WORD_SIZE));
}

fn bytes_up_to<'a>(thread: &'a Thread, name: &str, given: &'a Option<Buffer>, most: usize) -> PyResult<&'a [u8]> {
    let bytes = given.as_ref().map_or(&[][..], |given| given.bytes(thread));
    if bytes.len() > most { bail!(thread, ValueError, "maximum {name} length is {most} bytes") } else { Ok(bytes) }
}

fn between(thread: &Thread, name: &str, given: i32, least: usize, most: usize) -> PyResult<usize> {
    (usize::try_from(given).ok().filter(|given| (least..=most).contains(given)))
        .ok_or_else(|| raise!(thread, ValueError, "{name} must be between {least} and {most}"))
}

fn of_bits(thread: &Thread, name: &str, given: Option<IntRef>, bits: u32) -> PyResult<u64> {
    match given.map_or(0, IntRef::saturate) {
        ..0 => bail!(thread, ValueError, "Cannot convert negative int"),
        number if number >> bits != 0 => bail!(thread, OverflowError, "{name} is too large"),
        number => Ok(number as u64),
    }
}

/// The variant of that name, with no parameters.
pub fn plain(name: &'static str) -> Hash {
    let (digest_size, algorithm): (_, Box<dyn Algorithm>) = match name {
        "blake2b" => (blake2b_simd::OUTBYTES, Box::new(blake2b_simd::State::new())),
        _ => (blake2s_simd::OUTBYTES, Box::new(blake2s_simd::State::new())),
    };
    Hash { name, digest_size, block_size: 2 * digest_size, algorithm: algorithm.into() }
}

macro_rules! variant {
    ($name:literal $class:ident $library:ident, $word_size:literal, $offset_bits:literal) => {
        impl Algorithm for $library::State {
            fn absorb(&mut self, bytes: &[u8]) {
                self.update(bytes);
            }

            fn squeeze_after(&self, bytes: &[u8], digest: &mut [u8]) {
                digest.copy_from_slice(self.clone().update(bytes).finalize().as_bytes());
            }

            fn duplicate(&self) -> Box<dyn Algorithm> {
                Box::new(self.clone())
            }
        }

        /// A hash object, which has absorbed any data given.
        #[class(name = $name, base = Hash, payload = Hash, setup = define_limits::<$word_size>)]
        struct $class;

        #[methods]
        impl $class {
            fn __new__(
                class: &Type,
                thread: &mut Thread,
                #[named]
                #[optional]
                data: Option<&Value>,
                #[keyword]
                #[default(8 * $word_size)]
                digest_size: i32,
                #[optional] key: Option<Buffer>,
                #[optional] salt: Option<Buffer>,
                #[optional] person: Option<Buffer>,
                #[default(1)] fanout: i32,
                #[default(1)] depth: i32,
                #[optional] leaf_size: Option<IntRef>,
                #[optional] node_offset: Option<IntRef>,
                #[default(0)] node_depth: i32,
                #[default(0)] inner_size: i32,
                #[default(false)] last_node: bool,
                #[default(true)] _usedforsecurity: bool,
                #[optional] string: Option<&Value>,
            ) -> PyResult<Obj<Hash>> {
                let digest_size = between(thread, "digest_size", digest_size, 1, $library::OUTBYTES)?;
                let state = $library::Params::new()
                    .hash_length(digest_size)
                    .key(bytes_up_to(thread, "key", &key, $library::KEYBYTES)?)
                    .salt(bytes_up_to(thread, "salt", &salt, $library::SALTBYTES)?)
                    .personal(bytes_up_to(thread, "person", &person, $library::PERSONALBYTES)?)
                    .fanout(between(thread, "fanout", fanout, 0, 255)? as u8)
                    .max_depth(between(thread, "depth", depth, 1, 255)? as u8)
                    .max_leaf_length(of_bits(thread, "leaf_size", leaf_size, 32)? as u32)
                    .node_offset(of_bits(thread, "node_offset", node_offset, $offset_bits)?)
                    .node_depth(between(thread, "node_depth", node_depth, 0, 255)? as u8)
                    .inner_hash_length(between(thread, "inner_size", inner_size, 0, $library::OUTBYTES)?)
                    .last_node(last_node)
                    .to_state();
                let (name, algorithm): (_, Box<dyn Algorithm>) =
                    ($name.trim_start_matches("_blake2."), Box::new(state));
                Hash { name, digest_size, block_size: $library::BLOCKBYTES, algorithm: algorithm.into() }.start(
                    thread,
                    class,
                    [data, string],
                )
            }
        }
    };
}

variant!("_blake2.blake2b" Blake2b blake2b_simd, 8, 64);
variant!("_blake2.blake2s" Blake2s blake2s_simd, 4, 48);
