//! Times the loop, calls, dicts, strings and the compiler, each without the start-up of a process.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pyvm_compiler::Mode;
use pyvm_vm::prelude::*;
use pyvm_vm::{Options, Vm, builtins};

const WORKLOADS: &str = include_str!("workloads.py");
const SIZES: [i32; 2] = [100, 100_000];

/// Runs the workloads' module, and returns its names.
fn load(thread: &mut Thread) -> PyResult<Obj<Dict>> {
    builtins::MODULE.fill(thread, &Module::with_dict(thread, Module::class(), thread.builtins().clone()))?;
    let names = Dict::new(thread);
    names.define(thread, "__name__", "workloads");
    let code =
        thread.compile(&thread.value(WORKLOADS), &thread.str("workloads.py"), Mode::Exec, &Default::default())?;
    thread.run_code(&code, &names, None).map(|_| names)
}

/// Each function named `GROUP_NAME` is a benchmark, and takes the number of operations to do.
fn workloads(criterion: &mut Criterion) {
    let thread = &mut *Vm::start(Options::default());
    let (names, mut position) = (load(thread).expect("the workloads load"), 0);
    while let Some((name, function)) = names.next_item(thread, &mut position) {
        let name = ops::str(thread, &name).expect("names are strings").to_string();
        let Some((group, name)) = name.split_once('_').filter(|(group, _)| !group.is_empty()) else { continue };
        let mut group = criterion.benchmark_group(group);
        for size in SIZES {
            group.throughput(Throughput::Elements(size as u64)).bench_function(format!("{name}/{size}"), |bencher| {
                bencher.iter(|| ops::call(thread, &function, [&Value::from_i32(size)]).expect("the workload runs"));
            });
        }
    }
}

fn compiler(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compiler");
    for copies in [1, 200] {
        let source = WORKLOADS.repeat(copies);
        group.throughput(Throughput::Bytes(source.len() as u64)).bench_function(
            format!("module/{copies}"),
            |bencher| {
                bencher.iter(|| {
                    pyvm_compiler::compile(&source, Mode::Exec, &Default::default()).expect("the workloads compile")
                });
            },
        );
    }
}

criterion_group!(benches, workloads, compiler);
criterion_main!(benches);
