//! Audit events, which native code raises for the hooks that `sys.addaudithook` has added.

use crate::types::Tuple;
use crate::{PyResult, Thread, Value, ops};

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
        hooks.iter().try_for_each(|hook| ops::call(self, hook, [event.as_value(), arguments.as_value()]).map(drop))
    }
}
