//! Audit events, which native code raises for the hooks that `sys.addaudithook` has added.

use crate::interpreter::tracing::Event;
use crate::types::Tuple;
use crate::{PyResult, Thread, Value, name, ops};

/// Raises an audit event, and returns early if a hook raises. Without hooks, the arguments are not evaluated.
#[macro_export]
macro_rules! audit {
    ($thread:expr, $event:expr $(, $argument:expr)* $(,)?) => {
        if $thread.is_audited() {
            let arguments = [$($thread.value($argument)),*];
            $thread.audit($event, &arguments)?;
        }
    };
}

impl Thread {
    #[inline]
    pub fn is_audited(&self) -> bool {
        !self.vm().audit_hooks.borrow().is_empty()
    }

    pub fn add_audit_hook(&self, hook: Value) {
        self.vm().audit_hooks.borrow_mut().push(hook);
    }

    #[cold]
    pub fn audit(&mut self, event: &str, arguments: &[Value]) -> PyResult<()> {
        let hooks = self.vm().audit_hooks.borrow().clone();
        let (event, arguments) = (self.str(event), Tuple::from_slice(self, arguments));
        for hook in &hooks {
            let call = |thread: &mut Thread| ops::call(thread, hook, [event.as_value(), arguments.as_value()]);
            // A hook is hidden from trace functions, unless it asks not to be.
            let wish = self.with_events_held(Event::CALL, |thread| {
                ops::lookup_attr(thread, hook, name!(thread, "__cantrace__"))
            })?;
            match wish.map_or(Ok(false), |wish| ops::is_true(self, &wish))? {
                true => self.with_events_released(call)?,
                false => self.with_events_held(Event::CALL, call)?,
            };
        }
        Ok(())
    }
}
