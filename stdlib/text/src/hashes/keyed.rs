//! HMAC over any of the hashes, and the `_hmac` module.

use super::{Algorithm, Hash, named};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;

pub static HMAC: NativeModule = NativeModule {
    name: "_hmac",
    doc: "Keyed hashes.",
    functions: &[Keys::functions],
    classes: &[Hmac::TYPE, UnknownHashError::TYPE],
    setup: super::fixed::finish_module,
};

/// The longest digest of a hash that has a fixed one.
pub const LONGEST_DIGEST: usize = 64;

struct Keyed {
    inner: Box<dyn Algorithm>,
    outer: Box<dyn Algorithm>,
}

impl Algorithm for Keyed {
    fn absorb(&mut self, bytes: &[u8]) {
        self.inner.absorb(bytes);
    }

    fn squeeze_after(&self, bytes: &[u8], digest: &mut [u8]) {
        let inner = &mut [0; LONGEST_DIGEST][..digest.len()];
        self.inner.squeeze_after(bytes, inner);
        self.outer.squeeze_after(inner, digest);
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(Keyed { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }
}

/// The HMAC of a hash that has absorbed nothing and has a digest of fixed size.
pub fn with_key(hash: Hash, key: &[u8]) -> Hash {
    let (fresh, mut block) = (hash.algorithm.into_inner(), vec![0; hash.block_size]);
    match block.get_mut(..key.len()) {
        Some(start) => start.copy_from_slice(key),
        None => fresh.squeeze_after(key, &mut block[..hash.digest_size]),
    }
    let [inner, outer] = [0x36, 0x5c].map(|pad: u8| {
        let mut padded = fresh.duplicate();
        padded.absorb(&block.iter().map(|byte| byte ^ pad).collect::<Vec<_>>());
        padded
    });
    let algorithm: Box<dyn Algorithm> = Box::new(Keyed { inner, outer });
    Hash { algorithm: algorithm.into(), ..hash }
}

/// The state of a keyed hash.
#[class(name = "_hashlib.HMAC", base = Hash, payload = Hash)]
pub struct Hmac;

#[methods]
impl Hmac {
    /// Hash some more bytes.
    fn update(this: &Hash, thread: &mut Thread, #[named] msg: &Value) -> PyResult<()> {
        this.update(thread, msg)
    }

    #[getter]
    fn name(this: &Hash) -> String {
        format!("hmac-{}", this.name)
    }

    fn __repr__(this: &Obj<Hash>) -> String {
        format!("<{} HMAC object @ {:#x}>", this.name, this.as_value().id())
    }
}

/// An HMAC that has absorbed `message`. An unknown hash is an `E`.
pub fn start<E: Class>(
    thread: &mut Thread,
    key: &Buffer,
    message: Option<&Value>,
    hash: Option<&Value>,
) -> PyResult<Obj<Hash>> {
    let Some(hash) = hash else { bail!(thread, TypeError, "Missing required parameter 'digestmod'.") };
    let hash = named::find_fixed::<E>(thread, hash)?;
    with_key(hash, key.bytes(thread)).start(thread, Hmac::class(), [message, None])
}

/// There is no such hash.
#[class(name = "_hmac.UnknownHashError", base = exc::ValueError, payload = exc::BaseException, subclassable)]
struct UnknownHashError;

struct Keys;

#[functions("_hmac")]
impl Keys {
    /// Return a new keyed hash object.
    fn py_new(
        thread: &mut Thread,
        #[named] key: Buffer,
        #[default(None)] msg: Option<&Value>,
        #[optional] digestmod: Option<&Value>,
    ) -> PyResult<Obj<Hash>> {
        start::<UnknownHashError>(thread, &key, msg, digestmod)
    }

    /// Return the keyed digest of a message.
    fn compute_digest(thread: &mut Thread, #[named] key: Buffer, msg: &Value, digest: &Value) -> PyResult<Vec<u8>> {
        start::<UnknownHashError>(thread, &key, Some(msg), Some(digest)).map(|hash| hash.digest())
    }
}
