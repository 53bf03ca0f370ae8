//! Opcode profiles: reading, adding up and writing.
#![no_main]

use pyvm_report::Dump;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let (Ok(mut dump), Ok(again)) = (Dump::from_json(text), Dump::from_json(text)) {
        dump.merge(again);
        dump.total();
        Dump::from_json(&dump.to_json()).expect("what is written can be read");
    }
});
