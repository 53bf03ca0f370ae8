//! Exception groups, and what `except*` does with them.

use super::BaseException;
use super::classes::BaseExceptionGroup;
use crate::prelude::*;
use crate::types::struct_sequence::ReadOnlyField;
use crate::types::{dict, sequence};
use hashbrown::HashSet;
use pyvm_text::TextBuf;

const MESSAGE: usize = 0;
const EXCEPTIONS: usize = 1;
/// The `repr` of the sequence that the members came in, if that is neither a list nor a tuple.
const SHOWN: usize = 2;

pub(super) fn protect_fields(thread: &Thread, namespace: &mut dict::Table) {
    namespace.remove_name(&thread.intern("shown"));
    for (index, name) in [(MESSAGE, "message"), (EXCEPTIONS, "exceptions")] {
        namespace.define(thread, name, thread.make(ReadOnlyField::slot(BaseExceptionGroup::class(), name, index)));
    }
}

#[derive(Default)]
struct GroupClass(Field<Option<Obj<Type>>>);

/// This VM's `ExceptionGroup`.
pub fn exception_group(thread: &mut Thread) -> PyResult<Obj<Type>> {
    let known = &thread.state::<GroupClass>().0;
    if let Some(class) = known.get() {
        return Ok(class);
    }
    let namespace = Dict::new(thread);
    namespace.define(thread, "__module__", "builtins");
    let (name, bases) =
        (thread.value("ExceptionGroup"), thread.value((BaseExceptionGroup::class(), exc::Exception::class())));
    let class = ops::call(thread, &Type::class().to_value(), [&name, &bases, namespace.as_value()])?;
    let class: Obj<Type> = class.to(thread)?;
    known.set(Some(class.clone()));
    Ok(class)
}

/// The members of `exception`, if it is a group.
fn members(exception: &Value) -> Option<Obj<Tuple>> {
    exception.is_instance::<BaseExceptionGroup>().then(|| exception.slot(EXCEPTIONS).into_obj().ok())?
}

fn new_group(thread: &mut Thread, message: &Value, exceptions: &Value) -> PyResult {
    ops::call(thread, &BaseExceptionGroup::class().to_value(), [message, exceptions])
}

fn is_exception_class(value: &Value) -> bool {
    value.downcast::<Type>().is_some_and(|class| class.is_subtype(BaseException::class()))
}

enum Matcher<'a> {
    Classes(&'a [Value]),
    Predicate(&'a Value),
    /// These very exceptions, by identity.
    Leaves(&'a HashSet<u64>),
}

impl<'a> Matcher<'a> {
    fn of_classes(condition: &'a Value) -> Option<&'a [Value]> {
        let classes = condition.downcast::<Tuple>().map_or(std::slice::from_ref(condition), |tuple| tuple.items());
        classes.iter().all(is_exception_class).then_some(classes)
    }

    fn new(thread: &Thread, condition: &'a Value) -> PyResult<Self> {
        if ops::is_callable(thread, condition) && !condition.is_instance::<Type>() {
            return Ok(Matcher::Predicate(condition));
        }
        let expected = "an exception type, a tuple of exception types, or a callable (other than a class)";
        Self::of_classes(condition)
            .map(Matcher::Classes)
            .ok_or_else(|| raise!(thread, TypeError, "expected {expected}"))
    }

    fn matches(&self, thread: &mut Thread, exception: &Value) -> PyResult<bool> {
        Ok(match self {
            Matcher::Classes(classes) => {
                classes.iter().filter_map(Value::downcast::<Type>).any(|class| exception.class().is_subtype(class))
            }
            Matcher::Predicate(predicate) => ops::call(thread, predicate, [exception])?.to(thread)?,
            Matcher::Leaves(leaves) => leaves.contains(&exception.id()),
        })
    }

    /// The part of `exception` that matches and, if wanted, the rest. An empty part is `None`.
    fn split(&self, thread: &mut Thread, exception: &Value, wants_rest: bool) -> PyResult<(Value, Value)> {
        thread.check_stack()?;
        if self.matches(thread, exception)? {
            return Ok((exception.clone(), Value::default()));
        }
        let Some(members) = members(exception) else {
            return Ok((Value::default(), if wants_rest { exception.clone() } else { Value::default() }));
        };
        let (mut matching, mut rest) = (Vec::new(), Vec::new());
        for member in members.iter() {
            let (inside, outside) = self.split(thread, member, wants_rest)?;
            matching.extend(Some(inside).filter(|part| !part.is_none()));
            rest.extend(Some(outside).filter(|part| !part.is_none()));
        }
        Ok((subset(thread, exception, matching)?, subset(thread, exception, rest)?))
    }
}

/// A group like `group`, with only these members.
fn subset(thread: &mut Thread, group: &Value, members: Vec<Value>) -> PyResult {
    if members.is_empty() {
        return Ok(Value::default());
    }
    let derived = ops::call_method(thread, group, name!(thread, "derive"), [&thread.value(members)])?;
    if !derived.is_instance::<BaseExceptionGroup>() {
        bail!(thread, TypeError, "derive must return an instance of BaseExceptionGroup");
    }
    let (from, to): (&BaseException, &BaseException) = (group.to(thread)?, derived.to(thread)?);
    if let Some(traceback) = from.traceback.get() {
        to.traceback.set(Some(traceback));
    }
    to.context.set(from.context.get());
    to.set_cause(from.cause.get());
    let name = name!(thread, "__notes__");
    if let Some(notes) = ops::lookup_attr(thread, group, name)?.filter(|notes| sequence::is_sequence(thread, notes)) {
        let notes = ops::collect(thread, &notes)?;
        ops::set_attr(thread, &derived, name, thread.value(notes))?;
    }
    Ok(derived)
}

/// What is left of `exception` after an `except*` clause for `class`, and what the clause gets. Either may be `None`.
pub fn split_for_handler(thread: &mut Thread, exception: &Value, class: &Value) -> PyResult<(Value, Value)> {
    let Some(classes) = Matcher::of_classes(class) else {
        bail!(thread, TypeError, "catching classes that do not inherit from BaseException is not allowed");
    };
    if classes.iter().filter_map(Value::downcast::<Type>).any(|class| class.is_subtype(BaseExceptionGroup::class())) {
        bail!(thread, TypeError, "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    let is_group = exception.is_instance::<BaseExceptionGroup>();
    if Matcher::Classes(classes).matches(thread, exception)? {
        let whole = match is_group {
            true => exception.clone(),
            false => new_group(thread, Str::empty().as_value(), &thread.value((exception,)))?,
        };
        return Ok((Value::default(), whole));
    }
    if !is_group {
        return Ok((exception.clone(), Value::default()));
    }
    let parts = ops::call_method(thread, exception, name!(thread, "split"), [class])?;
    let owner = exception.class();
    match parts.exact::<Tuple>().map(|parts| parts.items()) {
        Some([matching, rest, ..]) => {
            if let Some(part) =
                [matching, rest].into_iter().find(|part| !part.is_none() && !part.is_instance::<BaseException>())
            {
                bail!(thread, TypeError, "{owner}.split must return exceptions or None, not {}", part.class());
            }
            Ok((rest.clone(), matching.clone()))
        }
        Some(few) => bail!(thread, TypeError, "{owner}.split must return a 2-tuple, got tuple of size {}", few.len()),
        None => bail!(thread, TypeError, "{owner}.split must return a tuple, not {}", parts.class()),
    }
}

/// Whether `part` was split from `original` and raised again untouched.
fn is_reraised(part: &Value, original: &Value) -> bool {
    let links = |exception: &Value| {
        exception.downcast::<BaseException>().map(|this| {
            [this.traceback.get(), this.cause.get().map(Value::from), this.context.get().map(Value::from)]
                .map(|link| link.map(|link| link.id()))
        })
    };
    links(part) == links(original)
}

/// What a `try` with `except*` clauses ends by raising, or `None`. `raised` lists what its clauses raised and what
/// none of them matched.
pub fn merge_raised(thread: &mut Thread, original: &Value, raised: &Value) -> PyResult {
    let mut raised = ops::collect(thread, raised)?;
    raised.retain(|exception| !exception.is_none());
    if !original.is_instance::<BaseExceptionGroup>() {
        return Ok(raised.into_iter().next().unwrap_or_default());
    }
    let (mut again, mut result): (Vec<_>, Vec<_>) = raised.into_iter().partition(|part| is_reraised(part, original));
    let (mut leaves, mut kept) = (HashSet::new(), Vec::new());
    while let Some(exception) = again.pop() {
        match members(&exception) {
            Some(members) => again.extend_from_slice(&members),
            None => {
                leaves.insert(exception.id());
                kept.push(exception);
            }
        }
    }
    let (projection, _) = Matcher::Leaves(&leaves).split(thread, original, false)?;
    result.extend(Some(projection).filter(|projection| !projection.is_none()));
    if result.len() > 1 {
        return new_group(thread, Str::empty().as_value(), &thread.value(result));
    }
    Ok(result.pop().unwrap_or_default())
}

#[methods]
impl BaseExceptionGroup {
    fn __new__(class: &Type, thread: &mut Thread, args: Args) -> PyResult<Obj<BaseException>> {
        const NEW: &str = "BaseExceptionGroup.__new__()";
        let given @ [message, exceptions] = args.positional() else {
            bail!(thread, TypeError, "{NEW} takes exactly 2 arguments ({} given)", args.positional().len());
        };
        if !message.is_instance::<Str>() {
            bail!(thread, TypeError, "{NEW} argument 1 must be str, not {}", message.class());
        }
        if !sequence::is_sequence(thread, exceptions) {
            bail!(thread, TypeError, "second argument (exceptions) must be a sequence");
        }
        let is_plain = exceptions.is_instance::<List>() || exceptions.is_instance::<Tuple>();
        let shown = (!is_plain).then(|| ops::repr(thread, exceptions)).transpose()?;
        let exceptions = ops::to_tuple(thread, exceptions)?;
        if exceptions.is_empty() {
            bail!(thread, ValueError, "second argument (exceptions) must be a non-empty sequence");
        }
        if let Some(index) = exceptions.iter().position(|member| !member.is_instance::<BaseException>()) {
            bail!(thread, ValueError, "Item {index} of second argument (exceptions) is not an exception");
        }
        let ordinary_group = exception_group(thread)?;
        let class = match exceptions.iter().all(Value::is_instance::<exc::Exception>) {
            true if class.is::<BaseExceptionGroup>() => &ordinary_group,
            false if *class == *ordinary_group => {
                bail!(thread, TypeError, "Cannot nest BaseExceptions in an ExceptionGroup")
            }
            false if class.is_subtype(exc::Exception::class()) => {
                bail!(thread, TypeError, "Cannot nest BaseExceptions in '{class}'")
            }
            _ => class,
        };
        let this = BaseException::bare(thread, class, Tuple::from_slice(thread, given));
        this.as_value().set_slot(MESSAGE, message.clone());
        this.as_value().set_slot(SHOWN, thread.value(shown));
        this.as_value().set_slot(EXCEPTIONS, exceptions.into());
        Ok(this)
    }

    fn __str__(this: &Value, thread: &mut Thread) -> PyResult<TextBuf> {
        let count = members(this).map_or(0, |members| members.len());
        let mut shown = TextBuf::from(ops::str(thread, &this.slot(MESSAGE))?.text());
        shown.push_str(&format!(" ({count} sub-exception{})", if count == 1 { "" } else { "s" }));
        Ok(shown)
    }

    fn __repr__(this: &Obj<BaseException>, thread: &mut Thread) -> PyResult<String> {
        let (object, members) = (this.as_value(), this.as_value().slot(EXCEPTIONS));
        let members = match (object.slot(SHOWN).into_obj::<Str>(), this.args.get().items()) {
            (Ok(shown), _) => shown,
            (_, [_, given]) if given.is_instance::<List>() => {
                let list = ops::collect(thread, &members).map(|members| thread.value(members))?;
                ops::repr(thread, &list)?
            }
            _ => ops::repr(thread, &members)?,
        };
        Ok(format!("{}({}, {members})", object.class().name(thread), ops::repr(thread, &object.slot(MESSAGE))?))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }

    /// Make a group with this one's message and the given members.
    fn derive(this: &Value, thread: &mut Thread, exceptions: &Value) -> PyResult {
        new_group(thread, &this.slot(MESSAGE), exceptions)
    }

    /// Return the part of this group that meets the condition, and the rest.
    fn split(this: &Value, thread: &mut Thread, condition: &Value) -> PyResult<(Value, Value)> {
        Matcher::new(thread, condition)?.split(thread, this, true)
    }

    /// Return the part of this group that meets the condition.
    fn subgroup(this: &Value, thread: &mut Thread, condition: &Value) -> PyResult {
        Ok(Matcher::new(thread, condition)?.split(thread, this, false)?.0)
    }
}
