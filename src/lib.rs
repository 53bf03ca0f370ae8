//! A fast, drop-in Python 3.14 interpreter.
//!
//! [`Interpreter`] runs a whole program as the command does. [`embed`] is for a host that calls scripts.
//!
//! ```
//! use pyvm::{Config, Exit, Interpreter, Program};
//!
//! let mut interpreter = Interpreter::start(Config::default()).unwrap();
//! let exit = interpreter.run(&Program::Command("raise SystemExit(6 * 7)".into()));
//! assert_eq!(interpreter.finish(exit), Exit::Code(42));
//! ```
#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod bundle;
mod config;
pub mod embed;
mod imports;
mod locations;
mod profiling;
mod program;
mod shutdown;
mod startup;
mod subinterpreters;

pub use bundle::attached_bundle;
pub use config::Config;
pub use imports::ImportConfig;
pub use program::Program;
pub use pyvm_imports::ImportMode;

use locations::Locations;
use profiling::Profiling;
use pyvm_stdlib::runtime::sys::hooks;
use pyvm_vm::Vm;
use pyvm_vm::prelude::*;
use std::io::{self, IsTerminal};

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// Nothing caught a `KeyboardInterrupt`.
    Interrupted,
}

/// A virtual machine with its library, ready to run programs.
pub struct Interpreter {
    thread: Box<Thread>,
    config: Config,
    profiling: Option<Profiling>,
}

impl Interpreter {
    /// If this fails, the reason has been printed.
    pub fn start(mut config: Config) -> Result<Interpreter, Exit> {
        let locations = Locations::find(&config).inspect(|locations| locations.apply_path_file(&mut config));
        if let Some(seed) = config.hash_seed {
            pyvm_vm::types::str::seed_hashes(seed);
        }
        config.imports.fix_paths();
        let thread = Vm::start(config.vm_options());
        subinterpreters::allow(&thread, &config);
        let mut interpreter = Interpreter { thread, config, profiling: None };
        if let Err(raised) = startup::prepare(&mut interpreter.thread, &interpreter.config, locations) {
            return Err(interpreter.conclude(raised));
        }
        let Interpreter { thread, config, profiling } = &mut interpreter;
        *profiling = Profiling::start(thread, config)?;
        Ok(interpreter)
    }

    /// Runs a program as `__main__`. An exception that ends it is printed.
    pub fn run(&mut self, program: &Program) -> Exit {
        let outcome = program.run(&mut self.thread, &self.config);
        // The program itself may have set the variable.
        let is_asked =
            !self.config.ignore_environment && std::env::var_os("PYTHONINSPECT").is_some_and(|flag| !flag.is_empty());
        let can_prompt = || self.config.interactive || io::stdin().is_terminal();
        if *program == Program::Input || !(self.config.inspect || is_asked) || !can_prompt() {
            return outcome.unwrap_or_else(|raised| self.conclude(raised));
        }
        let thread = &mut *self.thread;
        // Here even `SystemExit` only shows its traceback.
        let reported = outcome.map(drop).or_else(|raised| {
            let exception = thread.take_exception(raised);
            shutdown::flush_quietly(thread);
            hooks::report_uncaught(thread, &exception)
        });
        reported
            .and_then(|()| program::interact(thread, &self.config, false))
            .unwrap_or_else(|raised| self.conclude(raised))
    }

    /// Runs exit functions and finalizers, and flushes the standard streams. Returns `exit` unless that last step fails.
    pub fn finish(mut self, exit: Exit) -> Exit {
        let exit = if shutdown::finish(&mut self.thread) { exit } else { Exit::Code(120) };
        let exit = imports::finish(&mut self.thread, &self.config).err().unwrap_or(exit);
        let exit = self.profiling.map_or(Ok(()), |profiling| profiling.finish(&mut self.thread)).err().unwrap_or(exit);
        #[cfg(feature = "checked")]
        #[expect(unsafe_code)]
        {
            // SAFETY: the program has ended, and this interpreter gives out no values.
            let leaks = unsafe { self.thread.find_leaks() };
            assert!(leaks.is_empty(), "objects have leaked: {leaks:?}");
        }
        exit
    }

    /// Has this interpreter raise `MemoryError` when the global allocator draws on [`pyvm_vm::heap::reserve`].
    pub fn keep_memory_reserve(&self) {
        pyvm_vm::heap::reserve::keep(self.thread.heap());
    }

    /// Reports the exception that ended the program.
    fn conclude(&mut self, raised: Raised) -> Exit {
        let thread = &mut *self.thread;
        let exception = thread.take_exception(raised);
        shutdown::flush_quietly(thread);
        if !exception.as_value().is_instance::<exc::SystemExit>() {
            return match hooks::report_uncaught(thread, &exception) {
                Ok(()) if exception.as_value().is_instance::<exc::KeyboardInterrupt>() => Exit::Interrupted,
                Ok(()) => Exit::Code(1),
                Err(raised) => self.conclude(raised),
            };
        }
        let code = ops::get_attr(thread, exception.as_value(), name!(thread, "code")).unwrap_or_else(|raised| {
            thread.take_exception(raised);
            exception.to_value()
        });
        Exit::Code(match code.as_int() {
            Some(code) => i64::try_from(code.saturate()).map_or(-1, |code| code as i32),
            None if code.is_none() => 0,
            None => {
                let message = ops::str(thread, &code).map_err(|raised| thread.take_exception(raised));
                hooks::write_error(thread, &(message.map(|message| message.to_string()).unwrap_or_default() + "\n"));
                1
            }
        })
    }
}
