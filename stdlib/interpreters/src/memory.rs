//! Sharing a `memoryview`, whose memory stays in the interpreter that it came from.
#![allow(unsafe_code)]

use crate::family::{lock, place};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::threads::Resting;
use pyvm_vm::types::MemoryView;
use std::cell::{Cell, RefCell};
use std::sync::{Arc, Mutex, Weak};

/// A closed interpreter, which is freed once no other uses its memory.
#[derive(Default)]
pub struct Remains(Mutex<Option<Resting>>);

impl Remains {
    pub fn keep(&self, closed: Resting) {
        *lock(&self.0) = Some(closed);
    }
}

impl Drop for Remains {
    fn drop(&mut self) {
        if let Some(closed) = lock(&self.0).take() {
            // SAFETY: a resting VM has left nothing behind, and its last loan has ended.
            unsafe { closed.wake().destroy_vm() }
        }
    }
}

pub struct Loan {
    address: usize,
    len: usize,
    is_writable: bool,
    format: String,
    item_size: usize,
    _lender: Option<Arc<Remains>>,
}

/// The memory that this interpreter has lent out.
#[derive(Default)]
struct Lent(RefCell<Vec<(Weak<Loan>, Buffer)>>);

/// Memory that another interpreter has lent.
#[class(name = "_interpreters.CrossInterpreterBufferView")]
pub struct Borrowed {
    #[untraced]
    _loan: Arc<Loan>,
    exports: Cell<usize>,
}

/// Lets go of the memory that no other interpreter uses any more.
pub fn end_spent_loans(thread: &Thread) {
    thread.state::<Lent>().0.borrow_mut().retain(|(loan, _)| loan.strong_count() > 0);
}

pub fn lend(thread: &mut Thread, view: &Obj<MemoryView>) -> PyResult<Arc<Loan>> {
    // A view of the view leaves the program free to release its own.
    let own = ops::call(thread, &MemoryView::class().to_value(), [view.as_value()])?;
    let memory: Buffer = own.to(thread)?;
    let loan = Arc::new(Loan {
        address: memory.address().expose_provenance(),
        len: memory.len(),
        is_writable: memory.is_writable(),
        format: view.item_format().into(),
        item_size: view.item_size(),
        _lender: place(thread)?.remains.borrow().clone(),
    });
    let lent = &thread.state::<Lent>().0;
    if lent.borrow().len().is_power_of_two() {
        end_spent_loans(thread);
    }
    lent.borrow_mut().push((Arc::downgrade(&loan), memory));
    Ok(loan)
}

pub fn borrow(thread: &Thread, loan: &Arc<Loan>) -> Value {
    let owner = thread.make(Borrowed { _loan: loan.clone(), exports: Cell::new(0) });
    let memory = std::ptr::slice_from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(loan.address), loan.len);
    // SAFETY: the lender holds the memory while the loan lasts. Programs that both write to it get a mixture.
    let memory = unsafe { Buffer::export(owner.to_value(), &owner.exports, memory, loan.is_writable) };
    thread.make(MemoryView::over(memory, loan.format.clone(), loan.item_size)).into()
}
