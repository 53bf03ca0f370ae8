//! The bytecode of caches, bundles and `marshal`: the decoder, the verifier and the disassembler.
#![no_main]

use pyvm_compiler::{Mode, Options, compile};
use std::sync::LazyLock;

const SOURCE: &str = "def f(a, *b):\n try:\n  for c in b: yield [a + 1.5, c.d(e=b'f')]\n finally: return lambda: a";
static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| compile(SOURCE, Mode::Exec, &Options::default()).unwrap().image);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = pyvm_opcodes::disassemble(data);
    _ = pyvm_opcodes::disassemble(&pyvm_fuzz::edited(&IMAGE, data));
});
