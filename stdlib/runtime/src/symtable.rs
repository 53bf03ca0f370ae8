//! The `_symtable` module: what the compiler knows of each scope's names.

use pyvm_compiler::{Mode, Options, SYMBOL_CONSTANTS};
use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_symtable",
    doc: "The compiler's symbol tables.",
    functions: &[Symtable::functions],
    setup: |thread, module| {
        SYMBOL_CONSTANTS.iter().for_each(|&(name, value)| module.dict.define(thread, name, value));
        Ok(())
    },
    ..NativeModule::EMPTY
};

/// The names of one scope.
#[class(name = "symtable entry")]
struct Entry {
    name: Obj<Str>,
    kind: u32,
    line: u32,
    is_nested: bool,
    symbols: Obj<Dict>,
    parameters: Obj<List>,
    children: Obj<List>,
}

#[methods]
impl Entry {
    fn __repr__(this: &Obj<Self>) -> String {
        format!("<symtable entry {}({}), line {}>", this.name, this.as_value().id(), this.line)
    }

    #[getter]
    fn name(&self) -> &Obj<Str> {
        &self.name
    }

    #[getter]
    fn py_type(&self) -> u32 {
        self.kind
    }

    #[getter]
    fn lineno(&self) -> u32 {
        self.line
    }

    #[getter]
    fn nested(&self) -> u8 {
        self.is_nested.into()
    }

    #[getter]
    fn symbols(&self) -> &Obj<Dict> {
        &self.symbols
    }

    #[getter]
    fn varnames(&self) -> &Obj<List> {
        &self.parameters
    }

    #[getter]
    fn children(&self) -> &Obj<List> {
        &self.children
    }

    #[getter]
    fn id(this: &Value) -> u64 {
        this.id()
    }
}

struct Symtable;

#[functions("_symtable")]
impl Symtable {
    /// Return the table of the source's outermost scope.
    fn symtable(thread: &mut Thread, source: &Value, filename: &Value, startstr: std::borrow::Cow<str>) -> PyResult {
        let filename = pyvm_vm::builtins::source_name(thread, filename)?;
        let mode = match &*startstr {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            _ => bail!(thread, ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'"),
        };
        let text = thread.source_text(source, &filename)?;
        let mut entries: Vec<Obj<Entry>> = Vec::new();
        for table in
            thread.report(pyvm_compiler::symbol_tables(&text, mode, &Options::default()), Some(&text), &filename)?
        {
            let symbols = Dict::new(thread);
            table.symbols.iter().for_each(|(name, flags)| symbols.define(thread, name, *flags));
            let entry = thread.make(Entry {
                name: thread.str(&table.name),
                kind: table.kind,
                line: table.line,
                is_nested: table.is_nested,
                symbols,
                parameters: List::new(thread, table.parameters.into_iter().map(|name| thread.value(name)).collect()),
                children: List::new(thread, Vec::new()),
            });
            table.parent.iter().for_each(|&parent| entries[parent].children.push(thread, entry.to_value()));
            entries.push(entry);
        }
        Ok(thread.value(entries.first()))
    }
}
