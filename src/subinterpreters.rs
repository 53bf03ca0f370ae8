//! Starting and ending the VMs that `concurrent.interpreters` asks for.

use crate::locations::Locations;
use crate::{Config, shutdown, startup};
use pyvm_stdlib::interpreters::{Lifecycle, found_family};
use pyvm_stdlib::runtime::sys::hooks;
use pyvm_vm::{Thread, Vm};

struct Subinterpreters(Config);

/// Lets a VM start others with the same settings.
pub fn allow(thread: &Thread, config: &Config) {
    found_family(
        thread,
        Box::new(Subinterpreters(Config { fault_handler: false, traced_memory_frames: 0, ..config.clone() })),
    );
}

impl Lifecycle for Subinterpreters {
    fn start(&self) -> (Box<Thread>, Result<(), String>) {
        let mut thread = Vm::start(pyvm_vm::Options { is_subinterpreter: true, ..self.0.vm_options() });
        let outcome = startup::prepare(&mut thread, &self.0, Locations::find(&self.0)).map_err(|raised| {
            let exception = thread.take_exception(raised);
            hooks::describe(&mut thread, exception.as_value())
        });
        (thread, outcome)
    }

    fn finish(&self, thread: &mut Thread) {
        shutdown::finish(thread);
    }
}
