//! The formats that are read into objects: `marshal`, code, cache files and pickles. What is accepted is then used.
#![no_main]

use pyvm::embed::{Metered, Options, Result, Vm};
use std::alloc::System;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

const FORMATS: &str = include_str!("../../tests/checks/formats.py");
const SAMPLES: &str = "SAMPLES = [(sample, FORMATS[name][1]) \
    for name in ('marshal', 'code', 'cache', 'instructions', 'pickle') for sample in FORMATS[name][0]]";

fn start() -> Result<Vm> {
    let vm = Vm::new(Options::default())?;
    vm.run("__builtins__ = vars(__import__('builtins'))", "<fuzz>")?;
    vm.run(FORMATS, "formats.py")?;
    vm.run(SAMPLES, "<fuzz>")?;
    vm.run("for sample, read in SAMPLES: read(sample)", "<fuzz>")?;
    // Damaged code may loop for ever, and a damaged size may be huge.
    vm.set_time_limit(Some(Duration::from_millis(50)))?;
    vm.set_memory_limit(Some(256 << 20))?;
    Ok(vm)
}

fn read(vm: &Vm, choice: u8, data: &[u8]) -> Result<()> {
    let pair = vm.eval(&format!("SAMPLES[{} % len(SAMPLES)]", choice >> 1))?;
    let parts = vm.iter(pair)?;
    let (sample, read) = (vm.next(parts)?.expect("a sample"), vm.next(parts)?.expect("a function"));
    let input = if choice & 1 == 0 { pyvm_fuzz::edited(&vm.to_bytes(sample)?, data) } else { data.to_vec() };
    vm.call(read, &[vm.bytes(&input)?]).map(drop)
}

thread_local! {
    static VM: Vm = start().expect("the samples can be made and read");
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [choice, data @ ..] = data {
        _ = VM.with(|vm| vm.scope(|| read(vm, *choice, data)));
    }
});
