//! The modules behind `hashlib`. All their objects are one kind, around an algorithm from a crate.

mod blake2;
mod fixed;
mod keyed;
mod named;

pub use blake2::BLAKE2;
pub use fixed::{MD5, SHA1, SHA2, SHA3};
pub use keyed::HMAC;
pub use named::HASHLIB;

use pyvm_text::TextBuf;
use pyvm_vm::buffer::{self, Buffer};
use pyvm_vm::prelude::*;
use pyvm_vm::types::bytes::to_hex;
use std::cell::RefCell;

trait Algorithm: Send + Sync {
    fn absorb(&mut self, bytes: &[u8]);
    /// Fills `digest` as if `bytes` had been absorbed too. It has the algorithm's size, if that has one.
    fn squeeze_after(&self, bytes: &[u8], digest: &mut [u8]);
    fn duplicate(&self) -> Box<dyn Algorithm>;
}

/// The state of a hash function.
#[class(name = "_hashlib.HASH")]
pub struct Hash {
    name: &'static str,
    /// Zero if the caller chooses it.
    digest_size: usize,
    block_size: usize,
    #[untraced]
    algorithm: RefCell<Box<dyn Algorithm>>,
}

impl Hash {
    /// An instance of `class` that has absorbed the data, which has two names.
    fn start(self, thread: &mut Thread, class: &Type, data: [Option<&Value>; 2]) -> PyResult<Obj<Hash>> {
        match data {
            [None, None] => {}
            [Some(data), None] | [None, Some(data)] => self.update(thread, data)?,
            _ => {
                let fate = "support for 'string' keyword parameter is slated for removal in a future version.";
                bail!(thread, TypeError, "'data' and 'string' are mutually exclusive and {fate}");
            }
        }
        Ok(thread.make_as(class, self))
    }

    fn output(&self, len: usize) -> Vec<u8> {
        let mut digest = vec![0; len];
        self.algorithm.borrow().squeeze_after(&[], &mut digest);
        digest
    }
}

#[methods]
impl Hash {
    /// Hash some more bytes.
    fn update(&self, thread: &mut Thread, data: &Value) -> PyResult<()> {
        if data.is_instance::<Str>() {
            bail!(thread, TypeError, "Strings must be encoded before hashing");
        } else if !buffer::is_supported(thread, data) {
            bail!(thread, TypeError, "object supporting the buffer API required");
        }
        data.to::<Buffer>(thread).map(|data| self.algorithm.borrow_mut().absorb(data.bytes(thread)))
    }

    /// The digest of the bytes so far.
    fn digest(&self) -> Vec<u8> {
        self.output(self.digest_size)
    }

    /// The digest of the bytes so far, in hexadecimal.
    fn hexdigest(&self) -> TextBuf {
        to_hex(&self.digest(), None, 0)
    }

    /// A separate object in the same state.
    fn copy(this: &Obj<Hash>, thread: &mut Thread) -> Obj<Hash> {
        thread
            .make_as(this.as_value().class(), Hash { algorithm: this.algorithm.borrow().duplicate().into(), ..**this })
    }

    fn __repr__(this: &Obj<Hash>) -> String {
        format!("<{} {} object @ {:#x}>", this.name, this.as_value().class(), this.as_value().id())
    }

    #[getter]
    fn name(&self) -> &'static str {
        self.name
    }

    #[getter]
    fn digest_size(&self) -> usize {
        self.digest_size
    }

    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }
}
