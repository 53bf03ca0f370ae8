//! The `_templatelib` module: what a t-string evaluates to.

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_templatelib",
    doc: "The classes of template strings.",
    functions: &[Templates::functions],
    classes: &[Template::TYPE, Interpolation::TYPE],
    ..NativeModule::EMPTY
};

struct Templates;

#[functions("_templatelib")]
impl Templates {
    fn _interpolation(
        thread: &mut Thread,
        value: Value,
        expression: Obj<Str>,
        conversion: Value,
        format_spec: Obj<Str>,
    ) -> Obj<Interpolation> {
        thread.make(Interpolation { value, expression, conversion, format_spec })
    }

    fn _template(thread: &mut Thread, strings: Obj<Tuple>, interpolations: Obj<Tuple>) -> Obj<Template> {
        thread.make(Template { strings, interpolations })
    }
}

/// One replacement field of a template string.
#[class(name = "string.templatelib.Interpolation", setup = define_match_args)]
struct Interpolation {
    value: Value,
    expression: Obj<Str>,
    conversion: Value,
    format_spec: Obj<Str>,
}

fn define_match_args(thread: &Thread, namespace: &mut pyvm_vm::types::dict::Table) {
    namespace.define(thread, "__match_args__", ("value", "expression", "conversion", "format_spec"));
}

impl Interpolation {
    fn fields(&self, thread: &Thread) -> Value {
        thread.value((&self.value, &self.expression, &self.conversion, &self.format_spec))
    }
}

#[methods]
impl Interpolation {
    fn __new__(
        _class: &Type,
        thread: &mut Thread,
        #[named] value: Value,
        #[default(Str::empty())] expression: Obj<Str>,
        #[default(None)] conversion: Option<Obj<Str>>,
        #[default(Str::empty())] format_spec: Obj<Str>,
    ) -> PyResult<Obj<Self>> {
        if conversion.as_ref().is_some_and(|letter| !matches!(letter.as_ascii(), Some("s" | "a" | "r"))) {
            bail!(thread, ValueError, "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'");
        }
        Ok(thread.make(Interpolation { value, expression, conversion: thread.value(conversion), format_spec }))
    }

    #[getter]
    fn value(&self) -> Value {
        self.value.clone()
    }

    #[getter]
    fn expression(&self) -> Obj<Str> {
        self.expression.clone()
    }

    #[getter]
    fn conversion(&self) -> Value {
        self.conversion.clone()
    }

    #[getter]
    fn format_spec(&self) -> Obj<Str> {
        self.format_spec.clone()
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!("Interpolation{}", ops::repr(thread, &self.fields(thread))?))
    }

    fn __reduce__(&self, thread: &mut Thread) -> (&'static Type, Value) {
        (Interpolation::class(), self.fields(thread))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}

/// A template string: pieces of text, with an interpolation between each two.
#[class(name = "string.templatelib.Template")]
struct Template {
    strings: Obj<Tuple>,
    interpolations: Obj<Tuple>,
}

impl Template {
    /// The interpolations and the strings that are not empty, in order.
    fn parts(&self) -> Vec<Value> {
        let pairs =
            self.strings.iter().enumerate().flat_map(|(index, string)| [Some(string), self.interpolations.get(index)]);
        pairs.flatten().filter(|part| part.downcast::<Str>().is_none_or(|string| !string.is_empty())).cloned().collect()
    }

    fn from_parts(thread: &Thread, parts: &[Value]) -> PyResult<Obj<Template>> {
        let (mut strings, mut interpolations, mut text) = (Vec::new(), Vec::new(), Str::empty());
        for part in parts {
            if let Some(string) = part.downcast::<Str>() {
                Str::append(thread, &mut text, string)?;
            } else if part.is_instance::<Interpolation>() {
                strings.push(std::mem::replace(&mut text, Str::empty()).into());
                interpolations.push(part.clone());
            } else {
                bail!(
                    thread,
                    TypeError,
                    "Template.__new__ *args need to be of type 'str' or 'Interpolation', got {}",
                    part.class()
                );
            }
        }
        strings.push(text.into());
        Ok(thread.make(Template {
            strings: Tuple::from_vec(thread, strings),
            interpolations: Tuple::from_vec(thread, interpolations),
        }))
    }
}

#[methods]
impl Template {
    fn __new__(_class: &Type, thread: &mut Thread, #[rest] args: &[Value]) -> PyResult<Obj<Self>> {
        Template::from_parts(thread, args)
    }

    #[getter]
    fn strings(&self) -> Obj<Tuple> {
        self.strings.clone()
    }

    #[getter]
    fn interpolations(&self) -> Obj<Tuple> {
        self.interpolations.clone()
    }

    #[getter]
    fn values(&self, thread: &mut Thread) -> Obj<Tuple> {
        let fields = self.interpolations.iter().filter_map(Value::downcast::<Interpolation>);
        Tuple::from_vec(thread, fields.map(|field| field.value.clone()).collect())
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        ops::iter(thread, &thread.value(self.parts()))
    }

    fn __add__(&self, thread: &mut Thread, other: &Value) -> PyResult<Obj<Template>> {
        let Some(other) = other.downcast::<Template>() else {
            let template = Template::class();
            bail!(thread, TypeError, "can only concatenate {template} (not \"{}\") to {template}", other.class());
        };
        Template::from_parts(thread, &[self.parts(), other.parts()].concat())
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let strings = ops::repr(thread, self.strings.as_value())?;
        Ok(format!(
            "Template(strings={strings}, interpolations={})",
            ops::repr(thread, self.interpolations.as_value())?
        ))
    }

    fn __reduce__(&self, thread: &mut Thread) -> (&'static Type, Obj<Tuple>) {
        (Template::class(), Tuple::from_vec(thread, self.parts()))
    }

    #[classmethod]
    fn __class_getitem__(class: &Type, thread: &mut Thread, parameters: &Value) -> PyResult {
        ops::generic_alias(thread, class, parameters)
    }
}
