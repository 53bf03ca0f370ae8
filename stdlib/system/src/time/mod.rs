//! The `time` module: clocks here, and dates in `calendar`.

mod calendar;

use crate::call::{checked, constants, or_raise, retry, returned};
use crate::seconds::{BILLION, sleep_until_halted, time_to_sleep};
pub use crate::seconds::{away_from_zero, nanoseconds};
use pyvm_vm::prelude::*;
use rustix::io::Errno;
use rustix::thread::clock_nanosleep_absolute;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

pub static MODULE: NativeModule = NativeModule {
    name: "time",
    doc: "Clocks, sleeping, and conversions between seconds and dates.",
    functions: &[Clocks::functions, calendar::Calendar::functions],
    classes: &[calendar::StructTime::TYPE],
    setup,
};

fn setup(thread: &mut Thread, module: &Obj<Module>) -> PyResult<()> {
    constants!(thread, module;
        CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID
        CLOCK_BOOTTIME CLOCK_TAI
    );
    module.dict.define(thread, "_STRUCT_TM_ITEMS", 11);
    calendar::define_zone(thread, module)
}

pub fn timespec(thread: &Thread, nanoseconds: i128) -> PyResult<Timespec> {
    match i64::try_from(nanoseconds.div_euclid(BILLION)) {
        Ok(tv_sec) => Ok(Timespec { tv_sec, tv_nsec: nanoseconds.rem_euclid(BILLION) as i64 }),
        Err(_) => bail!(thread, OverflowError, "timestamp out of range for platform time_t"),
    }
}

#[inline]
fn count(time: Timespec) -> i64 {
    time.tv_sec.wrapping_mul(BILLION as i64).wrapping_add(time.tv_nsec)
}

#[inline]
pub fn now(clock: ClockId) -> i64 {
    count(clock_gettime(clock))
}

#[inline]
fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// Asks `query`, which is `clock_gettime` or `clock_getres`, about a clock that the program chose.
#[allow(unsafe_code)]
fn ask(thread: &mut Thread, query: unsafe extern "C" fn(i32, *mut libc::timespec) -> i32, clock: i32) -> PyResult<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write.
    or_raise(thread, checked(unsafe { query(clock, &mut time) }))?;
    Ok(count(Timespec { tv_sec: time.tv_sec, tv_nsec: time.tv_nsec }))
}

#[allow(unsafe_code)]
fn set(thread: &mut Thread, clock: i32, time: i128) -> PyResult<()> {
    let Timespec { tv_sec, tv_nsec } = timespec(thread, time)?;
    // SAFETY: the time is valid to read.
    or_raise(thread, checked(unsafe { libc::clock_settime(clock, &libc::timespec { tv_sec, tv_nsec }) })).map(drop)
}

#[allow(unsafe_code)]
fn clock_of(thread: &mut Thread, ident: u64) -> PyResult<i32> {
    let (target, mut clock) = (crate::thread::running(thread, ident)?, 0);
    // SAFETY: that thread cannot end while this one has the turn, and the clock is valid to write.
    or_raise(thread, returned(unsafe { libc::pthread_getcpuclockid(target, &mut clock) })).map(|()| clock)
}

macro_rules! clocks {
    ($($doc:literal $name:ident $name_ns:ident $clock:ident $constant:literal;)+ { $($others:tt)+ }) => {
        const CLOCKS: &[(&str, ClockId, &str)] = &[$((stringify!($name), ClockId::$clock, $constant)),+];

        struct Clocks;

        #[functions("time")]
        impl Clocks {
            $(
                #[doc = $doc]
                fn $name() -> f64 {
                    seconds(now(ClockId::$clock))
                }

                /// The same clock as the function without the suffix, in whole nanoseconds.
                fn $name_ns() -> i64 {
                    now(ClockId::$clock)
                }
            )+
            $($others)+
        }
    };
}

clocks! {
    "Return the seconds since 1970 began." time time_ns Realtime "REALTIME";
    "Return the seconds on a clock that never goes back." monotonic monotonic_ns Monotonic "MONOTONIC";
    "Return the seconds on the finest clock for measuring." perf_counter perf_counter_ns Monotonic "MONOTONIC";
    "Return the processor time that this process has used." process_time process_time_ns ProcessCPUTime "PROCESS_CPUTIME_ID";
    "Return the processor time that this thread has used." thread_time thread_time_ns ThreadCPUTime "THREAD_CPUTIME_ID";
    {
        /// Wait for so many seconds.
        fn sleep(thread: &mut Thread, seconds: &Value) -> PyResult<()> {
            let length = time_to_sleep(thread, seconds)?;
            if thread.vm().can_be_halted.get() {
                return sleep_until_halted(thread, length);
            }
            let deadline = timespec(thread, i128::from(now(ClockId::Monotonic)) + i128::from(length))?;
            retry(thread, None, || -> Result<(), Errno> { clock_nanosleep_absolute(ClockId::Monotonic, &deadline) })
        }

        /// Return the seconds on one of the system's clocks.
        fn clock_gettime(thread: &mut Thread, clk_id: i32) -> PyResult<f64> {
            ask(thread, libc::clock_gettime, clk_id).map(seconds)
        }

        /// Return the nanoseconds on one of the system's clocks.
        fn clock_gettime_ns(thread: &mut Thread, clk_id: i32) -> PyResult<i64> {
            ask(thread, libc::clock_gettime, clk_id)
        }

        /// Set one of the system's clocks, in seconds.
fn clock_settime(thread: &mut Thread, clk_id: i32, time: &Value) -> PyResult<()> {
    nanoseconds(thread, time, f64::floor).and_then(|time| set(thread, clk_id, time))
}

/// Set one of the system's clocks, in nanoseconds.
fn clock_settime_ns(thread: &mut Thread, clk_id: i32, time: i64) -> PyResult<()> {
    set(thread, clk_id, time.into())
}

/// Return the clock of the processor time that a thread has used.
fn pthread_getcpuclockid(thread: &mut Thread, thread_id: u64) -> PyResult<i32> {
    clock_of(thread, thread_id)
}

/// Return the smallest step of one of the system's clocks.
        fn clock_getres(thread: &mut Thread, clk_id: i32) -> PyResult<f64> {
            ask(thread, libc::clock_getres, clk_id).map(seconds)
        }

        /// Describe the clock behind one of this module's functions.
        fn get_clock_info(thread: &mut Thread, name: &Str) -> PyResult {
            let Some(&(_, clock, constant)) = CLOCKS.iter().find(|clock| *name == *clock.0) else {
                bail!(thread, ValueError, "unknown clock");
            };
            let facts = Dict::new(thread);
            facts.define(thread, "adjustable", clock == ClockId::Realtime);
            facts.define(thread, "implementation", format!("clock_gettime(CLOCK_{constant})"));
            facts.define(thread, "monotonic", clock != ClockId::Realtime);
            facts.define(thread, "resolution", seconds(count(clock_getres(clock))));
            let namespace = thread.import_from("_types", "SimpleNamespace")?;
            ops::call_with_dict(thread, &namespace, &[], &facts)
        }
    }
}
