//! Import traces and bundles. Their checksums are put right, so that the damage reaches all that reads them.
#![no_main]

use pyvm::ImportMode;
use pyvm::embed::{Options, Result, Vm};
use std::sync::LazyLock;
use std::time::Duration;

const IMPORTS: &str = "import colorsys, heapq, stat\nfrom bisect import insort\nfrom keyword import *";
const USES: &str = "colorsys.ONE_THIRD, insort([], 1), heapq.merge, iskeyword('a')";
const BUNDLE: &str = "(lambda bundle, marshal, zlib: bundle.encode('main', {name: \
    (f'{name}.py', zlib.compress(source), marshal.dumps(compile(source, name, 'exec'))) for name, source in \
    {'main': b'import part, colorsys; part.f(2)', 'part': b'def f(x): return [x] * x'}.items()}, trace)\
    )(*map(__import__, ('_bundle', 'marshal', 'zlib')))";

/// Where the checksum of either format is. It covers all that follows it.
const SUM: usize = 12;

fn start(trace: Option<Vec<u8>>) -> Result<Vm> {
    let mut options = Options::default();
    options.config.imports.mode = Some(ImportMode::Adaptive);
    options.config.imports.records = trace.is_none();
    options.config.imports.trace = trace;
    Vm::new(options)
}

fn samples() -> Result<[Vec<u8>; 2]> {
    let vm = start(None)?;
    let main = vm.run(IMPORTS, "<fuzz>")?;
    let trace = vm.import_trace()?;
    vm.set(main, "trace", vm.bytes(&trace)?)?;
    let bundle = vm.to_bytes(vm.eval(BUNDLE)?)?;
    run(false, trace.clone(), None)?;
    run(true, bundle.clone(), None)?;
    Ok([trace, bundle])
}

static SAMPLES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| samples().expect("the samples can be made and run"));

fn run(is_bundle: bool, bytes: Vec<u8>, limit: Option<Duration>) -> Result<()> {
    let vm = start((!is_bundle).then(|| bytes.clone()))?;
    vm.set_time_limit(limit)?;
    if is_bundle { vm.run_bundle(&bytes) } else { vm.run(IMPORTS, "<fuzz>").and_then(|_| vm.eval(USES)) }?;
    vm.resolve_imports()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [choice, edits @ ..] = data {
        let mut bytes = pyvm_fuzz::edited(&SAMPLES[usize::from(choice & 1)], edits);
        let sum = crc32fast::hash(&bytes[SUM + 4..]);
        bytes[SUM..][..4].copy_from_slice(&sum.to_le_bytes());
        // Damaged code may loop for ever.
        _ = run(choice & 1 == 1, bytes, Some(Duration::from_millis(200)));
    }
});
