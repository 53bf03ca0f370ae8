//! MD5 and the SHA family, which have no parameters.

use super::{Algorithm, Hash};
use pyvm_text::TextBuf;
use pyvm_vm::prelude::*;
use pyvm_vm::types::bytes::to_hex;
use sha2::digest::typenum::Unsigned;
use sha2::digest::{ExtendableOutput, FixedOutput, Update, core_api::BlockSizeUser};

/// A hasher, and how to finish it.
#[derive(Clone)]
struct Running<H>(H, fn(H, &mut [u8]));

impl<H: Update + Clone + Send + Sync + 'static> Algorithm for Running<H> {
    fn absorb(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn squeeze_after(&self, bytes: &[u8], digest: &mut [u8]) {
        self.1(self.0.clone().chain(bytes), digest);
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}

fn hash<H: Update + BlockSizeUser + Default + Clone + Send + Sync + 'static>(
    name: &'static str,
    digest_size: usize,
    finish: fn(H, &mut [u8]),
) -> Hash {
    let algorithm: Box<dyn Algorithm> = Box::new(Running(H::default(), finish));
    Hash { name, digest_size, block_size: H::BlockSize::USIZE, algorithm: algorithm.into() }
}

pub fn fixed<H: FixedOutput + BlockSizeUser + Default + Clone + Send + Sync + 'static>(name: &'static str) -> Hash {
    hash(name, H::output_size(), |hasher: H, digest| digest.copy_from_slice(&hasher.finalize_fixed()))
}

pub fn extendable<H: ExtendableOutput + BlockSizeUser + Default + Clone + Send + Sync + 'static>(
    name: &'static str,
) -> Hash {
    hash(name, 0, H::finalize_xof_into)
}

/// Declares a module whose hashes are made by functions.
macro_rules! by_function {
    ($module:ident $name:literal $functions:ident: $($function:ident $hasher:ty),+) => {
        pub static $module: NativeModule =
            NativeModule { name: $name, functions: &[$functions::functions], setup: finish_module, ..NativeModule::EMPTY };

        struct $functions;

        #[functions($name)]
        impl $functions {$(
            /// A new hash object, which has absorbed any data given.
            fn $function(
                thread: &mut Thread,
                #[named] #[optional] data: Option<&Value>,
                #[keyword] #[default(true)] _usedforsecurity: bool,
                #[optional] string: Option<&Value>,
            ) -> PyResult<Obj<Hash>> {
                fixed::<$hasher>(stringify!($function)).start(thread, Hash::class(), [data, string])
            }
        )+}
    };
}

by_function!(MD5 "_md5" Md5: md5 md5::Md5);
by_function!(SHA1 "_sha1" Sha1: sha1 sha1::Sha1);
by_function!(SHA2 "_sha2" Sha2: sha224 sha2::Sha224, sha256 sha2::Sha256, sha384 sha2::Sha384, sha512 sha2::Sha512);

pub fn finish_module(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    module.dict.define(thread, "_GIL_MINSIZE", 2048);
    Ok(())
}

/// A hash function whose digest is as long as the caller asks.
#[class(name = "_hashlib.HASHXOF", base = Hash, payload = Hash)]
pub struct Shake;

#[methods]
impl Shake {
    /// The first length bytes of the digest.
    fn digest(this: &Hash, thread: &mut Thread, #[named] length: isize) -> PyResult<Vec<u8>> {
        match length {
            ..0 => bail!(thread, ValueError, "negative digest length"),
            0x2000_0000.. => bail!(thread, ValueError, "length is too large"),
            _ => Ok(this.output(length as usize)),
        }
    }

    /// The first length bytes of the digest, in hexadecimal.
    fn hexdigest(this: &Hash, thread: &mut Thread, #[named] length: isize) -> PyResult<TextBuf> {
        Shake::digest(this, thread, length).map(|digest| to_hex(&digest, None, 0))
    }
}

macro_rules! by_class {
    ($($name:literal $class:ident($base:ident) $make:ident;)+) => {
        pub static SHA3: NativeModule =
            NativeModule { name: "_sha3", classes: &[$($class::TYPE),+], setup: finish_module, ..NativeModule::EMPTY };
        $(
            /// A hash object, which has absorbed any data given.
            #[class(name = $name, base = $base, payload = Hash)]
            struct $class;

            #[methods]
            impl $class {
                fn __new__(
                    class: &Type,
                    thread: &mut Thread,
                    #[named] #[optional] data: Option<&Value>,
                    #[keyword] #[default(true)] _usedforsecurity: bool,
                    #[optional] string: Option<&Value>,
                ) -> PyResult<Obj<Hash>> {
                    $make::<sha3::$class>($name.trim_start_matches("_sha3.")).start(thread, class, [data, string])
                }
            }
        )+
    };
}

by_class! {
    "_sha3.sha3_224" Sha3_224(Hash) fixed;
    "_sha3.sha3_256" Sha3_256(Hash) fixed;
    "_sha3.sha3_384" Sha3_384(Hash) fixed;
    "_sha3.sha3_512" Sha3_512(Hash) fixed;
    "_sha3.shake_128" Shake128(Shake) extendable;
    "_sha3.shake_256" Shake256(Shake) extendable;
}
