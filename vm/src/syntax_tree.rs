//! Parsing source into the objects of the `ast` module.

use crate::prelude::*;
use crate::types::code::constant;
use hashbrown::HashMap;
use pyvm_compiler::{Mode, Step};

impl Thread {
    /// `ast.parse(source)`
    pub(crate) fn parse(&mut self, source: &Value, filename: &Obj<Str>, mode: Mode) -> PyResult {
        let text = self.source_text(source, filename)?;
        let tree = pyvm_compiler::syntax_tree(&text, mode, |steps| build(self, steps));
        tree.map_err(|error| self.raise_syntax_error(error, &text, filename))?
    }
}

/// A class of nodes, with the names of its fields.
fn node_class(thread: &mut Thread, name: &str) -> PyResult<(Obj<Type>, Obj<Tuple>)> {
    let class: Obj<Type> = thread.import_from("_ast", name)?.to(thread)?;
    if !class.has_payload::<Object>() {
        bail!(thread, TypeError, "_ast.{name} is not a class of nodes");
    }
    let fields = ops::get_attr(thread, class.as_value(), name!(thread, "_fields"))?.to(thread)?;
    Ok((class, fields))
}

fn build(thread: &mut Thread, steps: &[Step]) -> PyResult {
    let (mut stack, mut classes) = (Vec::new(), HashMap::new());
    for step in steps {
        let value = match *step {
            Step::Constant(ref value) => constant::scalar(thread, value)?,
            Step::List(count) => thread.value(stack.split_off(stack.len() - count)),
            Step::Node { class, fields, position } => {
                if !classes.contains_key(class) {
                    classes.insert(class, node_class(thread, class)?);
                }
                let (class, names) = &classes[class];
                let node: Value = thread.make_as(class, Object).into();
                for (name, value) in names.iter().zip(stack.drain(stack.len() - fields..)) {
                    let name = name.to(thread)?;
                    ops::set_attr(thread, &node, name, value)?;
                }
                let names = [
                    name!(thread, "lineno"),
                    name!(thread, "col_offset"),
                    name!(thread, "end_lineno"),
                    name!(thread, "end_col_offset"),
                ];
                let numbers = position.into_iter().flat_map(|at| [at.line, at.column, at.end_line, at.end_column]);
                for (name, number) in names.into_iter().zip(numbers) {
                    ops::set_attr(thread, &node, name, thread.value(number))?;
                }
                node
            }
        };
        stack.push(value);
    }
    Ok(stack.pop().unwrap_or_default())
}
