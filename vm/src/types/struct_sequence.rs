//! Native tuples whose items have names, such as `os.stat_result`.

use crate::prelude::*;
use crate::types::dict;
use pyvm_text::TextBuf;

/// Declares a struct sequence. `Name::create(thread, values)` takes the items and then the hidden fields.
///
/// ```text
/// struct_sequence! {
///     /// The class's documentation.
///     pub struct Name = "module.name" ["first", "second"] hidden ["only_by_name"]
/// }
/// ```
///
/// An item named `""` has no attribute. `sealed` in place of `hidden [..]` stops programs from making instances.
#[macro_export]
macro_rules! struct_sequence {
    (@define $(#[$doc:meta])* $visibility:vis $class:ident $name:tt $sealed:tt [$($item:tt)*] [$($hidden:tt)*]) => {
        $(#[$doc])*
        #[class(name = $name, base = Tuple, payload = Tuple, slots = [$($hidden),*], setup = $class::describe)]
        $visibility struct $class;

        impl $class {
            fn shape() -> $crate::types::struct_sequence::Shape {
                let (items, hidden) = (&[$($item),*], &[$($hidden),*]);
                $crate::types::struct_sequence::Shape { class: $class::class(), items, hidden, sealed: $sealed }
            }

            fn describe(thread: &Thread, namespace: &mut $crate::types::dict::Table) {
                $class::shape().describe(thread, namespace);
            }

            pub fn create(thread: &Thread, values: &[Value]) -> Value {
                $class::shape().create(thread, values)
            }
        }

        #[methods]
        impl $class {
            fn __new__(
                _class: &Type,
                thread: &mut Thread,
                #[named] sequence: &Value,
                #[optional] dict: Option<&Value>,
            ) -> PyResult {
                $class::shape().construct(thread, sequence, dict)
            }

            fn __repr__(this: &Tuple, thread: &mut Thread) -> PyResult {
                $class::shape().show(thread, this)
            }

            fn __reduce__(this: &Obj<Tuple>, thread: &mut Thread) -> Value {
                $class::shape().reduce(thread, this)
            }

            fn __replace__(this: &Obj<Tuple>, thread: &mut Thread, args: Args) -> PyResult {
                $class::shape().replace(thread, this, args)
            }
        }
    };
    ($(#[$doc:meta])* $visibility:vis struct $class:ident = $name:literal [$($item:literal),* $(,)?]
        $(hidden [$($hidden:literal),* $(,)?])?) => {
        $crate::struct_sequence!(@define $(#[$doc])* $visibility $class $name false [$($item)*] [$($($hidden)*)?]);
    };
    ($(#[$doc:meta])* $visibility:vis struct $class:ident = $name:literal [$($item:literal),* $(,)?]
        sealed $([$($hidden:literal),* $(,)?])?) => {
        $crate::struct_sequence!(@define $(#[$doc])* $visibility $class $name true [$($item)*] [$($($hidden)*)?]);
    };
}

/// What one struct sequence class is like. Hidden fields are kept in slots.
pub struct Shape {
    pub class: &'static Type,
    pub items: &'static [&'static str],
    pub hidden: &'static [&'static str],
    pub sealed: bool,
}

impl Shape {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.items.iter().chain(self.hidden).copied()
    }

    pub fn describe(&self, thread: &Thread, namespace: &mut dict::Table) {
        let mut named = Vec::new();
        for (index, &name) in self.items.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            namespace.define(
                thread,
                name,
                thread.make(ReadOnlyField { owner: self.class, name, index, is_item: true }),
            );
            named.push(thread.intern(name).into());
        }
        for (index, name) in self.hidden.iter().enumerate() {
            namespace.define(thread, name, thread.make(ReadOnlyField::slot(self.class, name, index)));
        }
        namespace.define(thread, "n_sequence_fields", self.items.len());
        namespace.define(thread, "n_fields", self.names().count());
        namespace.define(thread, "n_unnamed_fields", self.items.len() - named.len());
        namespace.define(thread, "__match_args__", Tuple::from_vec(thread, named));
    }

    pub fn create(&self, thread: &Thread, values: &[Value]) -> Value {
        let (items, hidden) = values.split_at(self.items.len());
        let instance: Value = Tuple::collect_as(thread, self.class, items.iter().cloned()).into();
        instance.slots().iter().zip(hidden).for_each(|(slot, value)| slot.set(Some(value.clone())));
        instance
    }

    pub fn construct(&self, thread: &mut Thread, sequence: &Value, by_name: Option<&Value>) -> PyResult {
        let (class, least, most) = (self.class, self.items.len(), self.names().count());
        if self.sealed {
            bail!(thread, TypeError, "cannot create '{class}' instances");
        }
        if !ops::is_iterable(thread, sequence) {
            bail!(thread, TypeError, "constructor requires a sequence");
        }
        let mut values = ops::collect(thread, sequence)?;
        let given = values.len();
        if !(least..=most).contains(&given) {
            let wanted = match () {
                () if least == most => format!("a {least}"),
                () if given < least => format!("an at least {least}"),
                () => format!("an at most {most}"),
            };
            bail!(thread, TypeError, "{class}() takes {wanted}-sequence ({given}-sequence given)");
        }
        if let Some(by_name) = by_name {
            let Some(by_name) = by_name.downcast::<Dict>() else {
                bail!(thread, TypeError, "{class}() takes a dict as second arg, if any");
            };
            let find = |name| by_name.get_name(thread, &thread.intern(name)).cloned();
            let found: Vec<_> = self.names().skip(given).map(find).collect();
            if by_name.len(thread) > found.iter().flatten().count() {
                bail!(thread, TypeError, "{class}() got duplicate or unexpected field name(s)");
            }
            values.extend(found.into_iter().map(Option::unwrap_or_default));
        }
        // An unnamed item is the coarse form of a hidden field, and stands in for it.
        values.resize(most, Value::default());
        for (hidden, item) in (least..most).zip((0..least).filter(|&index| self.items[index].is_empty())) {
            if values[hidden].is_none() {
                values[hidden] = values[item].clone();
            }
        }
        Ok(self.create(thread, &values))
    }

    pub fn show(&self, thread: &mut Thread, this: &Tuple) -> PyResult {
        let mut shown = TextBuf::from(format!("{}(", self.class).as_str());
        for (index, (name, item)) in self.names().filter(|name| !name.is_empty()).zip(this.items()).enumerate() {
            shown.push_str(&format!("{}{name}=", if index == 0 { "" } else { ", " }));
            shown.push_text(ops::repr(thread, item)?.text());
        }
        shown.push_str(")");
        Ok(thread.value(shown))
    }

    pub fn reduce(&self, thread: &mut Thread, this: &Obj<Tuple>) -> Value {
        let hidden = Dict::new(thread);
        self.hidden
            .iter()
            .enumerate()
            .for_each(|(index, name)| hidden.define(thread, name, this.as_value().slot(index)));
        thread.value((self.class, (Tuple::from_slice(thread, this), hidden)))
    }

    pub fn replace(&self, thread: &mut Thread, this: &Obj<Tuple>, changes: Args) -> PyResult {
        let class = self.class;
        if !changes.positional().is_empty() {
            bail!(thread, TypeError, "__replace__() takes no positional arguments");
        }
        if self.items.contains(&"") {
            bail!(thread, TypeError, "__replace__() is not supported for {class} because it has unnamed field(s)");
        }
        let mut values = this.to_vec();
        values.resize(self.items.len(), Value::default());
        values.extend((0..self.hidden.len()).map(|index| this.as_value().slot(index)));
        let mut unknown = Vec::new();
        for (name, value) in changes.keywords() {
            match self.names().position(|known| **name == *known) {
                Some(index) => values[index] = value.clone(),
                None => unknown.push(name.to_value()),
            }
        }
        if !unknown.is_empty() {
            let unknown = ops::repr(thread, &thread.value(unknown))?;
            bail!(thread, TypeError, "got unexpected field name(s): {unknown}");
        }
        Ok(self.create(thread, &values))
    }
}

/// An attribute that reads one of an instance's items or slots.
#[class(name = "member_descriptor")]
pub struct ReadOnlyField {
    #[untraced]
    owner: &'static Type,
    #[untraced]
    name: &'static str,
    index: usize,
    is_item: bool,
}

impl ReadOnlyField {
    pub fn slot(owner: &'static Type, name: &'static str, index: usize) -> Self {
        ReadOnlyField { owner, name, index, is_item: false }
    }
}

#[methods]
impl ReadOnlyField {
    fn __get__(
        this: &Obj<Self>,
        thread: &mut Thread,
        instance: Option<&Value>,
        #[default(None)] _owner: Option<&Value>,
    ) -> PyResult {
        let Some(instance) = instance else { return Ok(this.to_value()) };
        let (name, owner, class) = (this.name, this.owner, instance.class());
        if !class.is_subtype(owner) {
            bail!(thread, TypeError, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{class}' object");
        }
        Ok(match instance.downcast::<Tuple>().filter(|_| this.is_item) {
            Some(tuple) => tuple.get(this.index).cloned().unwrap_or_default(),
            None => instance.slot(this.index),
        })
    }

    fn __set__(&self, thread: &mut Thread, _instance: &Value, _value: &Value) -> PyResult<()> {
        bail!(thread, AttributeError, "readonly attribute")
    }

    fn __delete__(&self, thread: &mut Thread, _instance: &Value) -> PyResult<()> {
        bail!(thread, AttributeError, "readonly attribute")
    }

    fn __repr__(&self) -> String {
        format!("<member '{}' of '{}' objects>", self.name, self.owner)
    }

    #[getter]
    fn __name__(&self) -> &'static str {
        self.name
    }

    #[getter]
    fn __objclass__(&self) -> &'static Type {
        self.owner
    }
}
