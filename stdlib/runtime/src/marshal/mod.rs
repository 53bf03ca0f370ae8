//! The `marshal` module. Data is in CPython's format. Code is pyvm's own image, under a tag of its own and with a
//! checksum, so that a damaged cache is noticed when it is loaded and not when one of its functions first runs.

mod read;
mod write;

pub use read::{Input, decode};
pub use write::encode;

use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "marshal",
    doc: "Conversion between bytes and the simplest kinds of values, including code objects.",
    functions: &[Marshal::functions],
    setup: |thread, module| {
        module.dict.define(thread, "version", VERSION);
        Ok(())
    },
    ..NativeModule::EMPTY
};

pub const VERSION: i32 = 5;
const MOST_DEPTH: usize = 2000;
/// Set in the tag of a value that a later `r` may refer to.
const SHARED: u8 = 0x80;
const CODE: u8 = b'P';
/// Long integers are stored in digits of so many bits.
const DIGIT_BITS: u32 = 15;

struct Marshal;

#[functions("marshal")]
impl Marshal {
    /// Return the bytes for a value.
    fn dumps(
        thread: &mut Thread,
        value: &Value,
        #[default(5)] version: i32,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult<Vec<u8>> {
        audit!(thread, "marshal.dumps", value, version);
        write::encode(thread, value, version, allow_code)
    }

    /// Write a value to a binary file.
    fn dump(
        thread: &mut Thread,
        value: &Value,
        file: &Value,
        #[default(5)] version: i32,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult {
        audit!(thread, "marshal.dumps", value, version);
        let data = write::encode(thread, value, version, allow_code)?;
        ops::call_method(thread, file, name!(thread, "write"), [&thread.value(data)])
    }

    /// Return the first value in the bytes.
    fn loads(
        thread: &mut Thread,
        bytes: Buffer,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult {
        audit!(thread, "marshal.loads", bytes.to_bytes(thread));
        let data = bytes.snapshot(thread);
        read::decode(thread, read::Input::Memory(&data), allow_code)
    }

    /// Read one value from a binary file.
    fn load(
        thread: &mut Thread,
        file: &Value,
        #[keyword]
        #[default(true)]
        allow_code: bool,
    ) -> PyResult {
        audit!(thread, "marshal.load");
        let nothing = ops::call_method(thread, file, name!(thread, "read"), [&Value::from_i32(0)])?;
        if !nothing.is_instance::<Bytes>() {
            bail!(thread, TypeError, "file.read() returned not bytes but {}", nothing.class());
        }
        read::decode(thread, read::Input::File(file), allow_code)
    }
}
