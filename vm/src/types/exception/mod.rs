//! Exceptions. All share one payload; what a class adds, such as `errno`, it keeps in slots.

mod base;
pub mod classes;
mod detailed;
pub mod group;
pub mod os;
mod unicode;

use crate::prelude::*;
use std::cell::Cell;

/// The base of every exception.
#[class(name = "BaseException", subclassable, dict)]
pub struct BaseException {
    pub args: Field<Obj<Tuple>>,
    /// A traceback object.
    pub traceback: Field<Option<Value>>,
    pub context: Field<Option<Obj<BaseException>>>,
    pub cause: Field<Option<Obj<BaseException>>>,
    pub suppress_context: Cell<bool>,
}

impl BaseException {
    /// An instance of the exception class `class`, without running its `__init__`. A lone argument also becomes
    /// the `msg`, `value` or `code` of the classes that have one.
    pub fn new(thread: &Thread, class: &Type, args: Obj<Tuple>) -> Obj<BaseException> {
        let exception = BaseException::bare(thread, class, args.clone());
        let keepers = [
            exc::StopIteration::class(),
            exc::ImportError::class(),
            exc::SyntaxError::class(),
            exc::SystemExit::class(),
        ];
        if class.layout().slot_count > 0
            && !class.is::<exc::AttributeError>()
            && let [only] = args.items()
            && keepers.iter().any(|keeper| class.is_subtype(keeper))
        {
            exception.as_value().set_slot(0, only.clone());
        }
        exception
    }

    fn bare(thread: &Thread, class: &Type, args: Obj<Tuple>) -> Obj<BaseException> {
        let (traceback, context, cause, suppress_context) = Default::default();
        thread.make_as(class, BaseException { args: Field::new(args), traceback, context, cause, suppress_context })
    }

    pub fn set_cause(&self, cause: Option<Obj<BaseException>>) {
        self.cause.set(cause);
        self.suppress_context.set(true);
    }

    /// Makes `context` the context of `this`, first cutting the link that would close a cycle.
    pub(crate) fn chain(this: &Obj<BaseException>, context: Obj<BaseException>) {
        if this.is(&context) {
            return;
        }
        // A program can make a cycle by assigning `__context__`. The slow walker notices it.
        let (mut link, mut slow, mut advance) = (context.clone(), context.clone(), false);
        while let Some(next) = link.context.get().filter(|next| !next.is(&slow)) {
            if next.is(this) {
                link.context.set(None);
                break;
            }
            if advance && let Some(following) = slow.context.get() {
                slow = following;
            }
            (link, advance) = (next, !advance);
        }
        this.context.set(Some(context));
    }
}
