//! `.pyi` stubs for what a host has defined, so that editors and type checkers know it.

use super::functions::Owner;
use super::signature::{Parameter, Signature};
use super::{Error, Number, Object, Result, Vm};
use pyvm_vm::Thread;
use std::collections::{BTreeMap, BTreeSet};

/// Definitions by name, in order.
#[derive(Default)]
struct Members(Vec<(String, String)>);

#[derive(Default)]
struct Module {
    members: Members,
    classes: BTreeMap<String, Members>,
    /// Every type that is mentioned.
    annotations: Vec<String>,
}

#[derive(Default)]
pub(super) struct Stubs(BTreeMap<String, Module>);

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }).collect()
}

fn docstring(doc: &str) -> String {
    indented(&format!("\"\"\"{}\"\"\"", doc.replace('\\', "\\\\").replace('"', "\\\"")))
}

impl Stubs {
    fn add(&mut self, owner: &Owner, name: &str, text: String, annotations: &[&str]) {
        let module = self.0.entry(owner.module.clone()).or_default();
        module.annotations.extend(annotations.iter().map(|&annotation| annotation.to_owned()));
        let Members(members) = match &owner.class {
            Some((class, _)) => module.classes.entry(class.clone()).or_default(),
            None => &mut module.members,
        };
        members.retain(|member| member.0 != name);
        members.push((name.into(), text));
    }

    fn add_definition(&mut self, owner: &Owner, signature: &Signature, decorator: &str, more: &str) {
        let Signature { name, parameters, result, doc } = signature;
        let annotation = |parameter: &'_ Parameter| match name.as_str() {
            // Anything can be compared with anything.
            "__eq__" | "__ne__" => "object".to_owned(),
            _ => parameter.annotation.clone().unwrap_or("Any".into()),
        };
        let (receiver, others) = parameters.split_at(owner.takes_self(signature).into());
        let mut annotations = Vec::from_iter(others.iter().map(annotation));
        let listed = others.iter().zip(&annotations).map(|(parameter, annotation)| {
            let default = parameter.default.as_ref().map(|default| format!(" = {}", default.0)).unwrap_or_default();
            format!("{}: {annotation}{default}", parameter.name)
        });
        let listed = Vec::from_iter(receiver.iter().map(|_| "self".to_owned()).chain(listed)).join(", ");
        let result = result.as_deref().unwrap_or(if name == "__init__" { "None" } else { "Any" });
        let body = if doc.is_empty() { " ...\n".into() } else { format!("\n{}", docstring(doc)) };
        annotations.push(result.into());
        let text = format!("{decorator}def {name}({listed}) -> {result}:{body}{more}");
        self.add(owner, name, text, &Vec::from_iter(annotations.iter().map(String::as_str)));
    }

    pub fn add_function(&mut self, owner: &Owner, signature: &Signature) {
        let is_static = owner.class.is_some() && !owner.takes_self(signature);
        self.add_definition(owner, signature, if is_static { "@staticmethod\n" } else { "" }, "");
    }

    pub fn add_property(&mut self, owner: &Owner, getter: &Signature, is_writable: bool) {
        let (name, kind) = (&getter.name, getter.result.as_deref().unwrap_or("Any"));
        let setter = format!("@{name}.setter\ndef {name}(self, value: {kind}) -> None: ...\n");
        self.add_definition(owner, getter, "@property\n", if is_writable { &setter } else { "" });
    }

    pub fn add_field(&mut self, owner: &Owner, name: &str, number: Number, is_writable: bool) {
        let kind = match number {
            Number::F32 | Number::F64 => "float",
            Number::Bool => "bool",
            _ => "int",
        };
        let text = if is_writable {
            format!("{name}: {kind}\n")
        } else {
            format!("@property\ndef {name}(self) -> {kind}: ...\n")
        };
        self.add(owner, name, text, &[]);
    }

    pub fn add_constant(&mut self, thread: &Thread, owner: &Owner, name: &str, value: &Object) {
        let class = value.class().full_name(thread);
        let kind = match class.strip_prefix(&format!("{}.", owner.module)).unwrap_or(&class) {
            "NoneType" => "None",
            "list" => "list[Any]",
            "tuple" => "tuple[Any, ...]",
            "dict" => "dict[Any, Any]",
            "memoryview" => "memoryview[Any]",
            plain @ ("bool" | "int" | "float" | "str" | "bytes") => plain,
            own if value.class().has_payload::<pyvm_vm::native::host::HostObject>() => own,
            _ => "Any",
        };
        self.add(owner, name, format!("{name}: {kind}\n"), &[kind]);
    }

    pub fn add_class(&mut self, owner: &Owner, name: &str, doc: &str) {
        self.add(
            owner,
            name,
            format!("class {name}:\n{}", if doc.is_empty() { String::new() } else { docstring(doc) }),
            &[],
        );
    }
}

impl Module {
    fn imports(&self) -> BTreeSet<String> {
        let is_separator = |letter: char| !letter.is_alphanumeric() && !"_.".contains(letter);
        let names = self.annotations.iter().flat_map(|annotation| annotation.split(is_separator));
        let import = |name: &str| match name {
            "Any" | "Literal" | "Never" | "Self" => Some(format!("from typing import {name}\n")),
            "Awaitable" | "Buffer" | "Callable" | "Coroutine" | "Generator" | "Iterable" | "Iterator" | "Mapping"
            | "Sequence" => Some(format!("from collections.abc import {name}\n")),
            _ => name
                .rsplit_once('.')
                .filter(|_| name.starts_with(char::is_alphabetic))
                .map(|(module, _)| format!("import {module}\n")),
        };
        names.filter(|&name| !self.classes.contains_key(name)).filter_map(import).collect()
    }

    fn text(&self) -> String {
        let mut text: String = self.imports().into_iter().collect();
        for (name, definition) in &self.members.0 {
            text += if text.is_empty() { "" } else { "\n" };
            text += definition;
            match self.classes.get(name) {
                Some(Members(members)) => text.extend(members.iter().map(|member| indented(&member.1))),
                None if definition.starts_with("class ") && definition.ends_with(":\n") => text += "    ...\n",
                None => {}
            }
        }
        text
    }
}

impl Vm {
    /// The text of a `.pyi` file for what the host has defined in a module.
    pub fn stub(&self, module: &str) -> Result<String> {
        let text = self.state().stubs.borrow().0.get(module).map(Module::text);
        text.ok_or_else(|| Error::misuse(format!("the host has defined nothing in a module named '{module}'")))
    }
}
