//! The interpreter.

#[derive(Default)]
pub(crate) struct Stack;

impl crate::Thread {
    pub(crate) fn release_replaced_classes(&mut self) {
        self.vm().replaced_classes.borrow_mut().clear();
    }
}
