//! The `from __future__` imports at the top of a module.

use crate::context::Context;
use pyvm_opcodes::CodeFlags;
use ruff_python_ast::{self as ast, Stmt};

pub fn is_future_import(import: &ast::StmtImportFrom) -> bool {
    import.level == 0 && import.module.as_ref().is_some_and(|module| module == "__future__")
}

/// The features in force, and how many statements from the top ask for them.
pub fn features(context: &Context, body: &[Stmt]) -> (CodeFlags, usize) {
    let mut flags = context.options.futures & (CodeFlags::FUTURE_ANNOTATIONS | CodeFlags::FUTURE_BARRY_AS_BDFL);
    let mut count = usize::from(super::docstring(body).is_some());
    while let Some(Stmt::ImportFrom(import)) = body.get(count)
        && is_future_import(import)
    {
        count += 1;
        for feature in &import.names {
            match feature.name.as_str() {
                "annotations" => flags |= CodeFlags::FUTURE_ANNOTATIONS,
                "barry_as_FLUFL" => flags |= CodeFlags::FUTURE_BARRY_AS_BDFL,
                "nested_scopes" | "generators" | "division" | "absolute_import" | "with_statement"
                | "print_function" | "unicode_literals" | "generator_stop" => {}
                "braces" => context.error(feature, "not a chance"),
                unknown => context.error(feature, format!("future feature {unknown} is not defined")),
            }
        }
    }
    (flags, count)
}
