//! A `time` module of clocks, without dates.

use crate::seconds::{sleep_until_halted, time_to_sleep};
use pyvm_vm::prelude::*;
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

pub static MODULE: NativeModule = NativeModule {
    name: "time",
    doc: "Clocks and sleeping.",
    functions: &[Clocks::functions],
    setup: |thread, module| {
        for suffix in ["", "_ns"] {
            let clock = module.dict.get_name(thread, &thread.intern(&format!("monotonic{suffix}"))).cloned();
            module.dict.define(thread, &format!("perf_counter{suffix}"), clock);
        }
        Ok(())
    },
    ..NativeModule::EMPTY
};

pub fn nanoseconds_since_1970(time: SystemTime) -> i64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH);
    since.map_or_else(|before| -(before.duration().as_nanos() as i64), |since| since.as_nanos() as i64)
}

struct Clocks;

#[functions("time")]
impl Clocks {
    /// Return the seconds since 1970 began.
    fn time() -> f64 {
        Clocks::time_ns() as f64 / 1e9
    }

    /// Return the nanoseconds since 1970 began.
    fn time_ns() -> i64 {
        nanoseconds_since_1970(SystemTime::now())
    }

    /// Return the seconds on a clock that never goes back.
    fn monotonic() -> f64 {
        Clocks::monotonic_ns() as f64 / 1e9
    }

    /// Return the nanoseconds on a clock that never goes back.
    fn monotonic_ns() -> i64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as i64
    }

    /// Wait for so many seconds.
    fn sleep(thread: &mut Thread, seconds: &Value) -> PyResult<()> {
        time_to_sleep(thread, seconds).and_then(|length| sleep_until_halted(thread, length))
    }
}
