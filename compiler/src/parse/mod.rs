//! Source to syntax tree.

mod doubt;

use crate::diagnose::{self, Findings};
use crate::source::Source;
use crate::{Mode, Options, SyntaxError, with_stack};
use pyvm_opcodes::CodeFlags;
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{self as ast, Expr, Mod, Pattern, PythonVersion, Stmt};
use ruff_python_parser::ParseOptions;
use ruff_text_size::{TextRange, TextSize};

/// A tree, which can be dropped however deep it is.
pub struct Tree {
    pub root: Mod,
    /// No less than its depth.
    pub depth_bound: usize,
}

/// What Ruff's parser makes of some text.
struct Attempt {
    tree: Tree,
    first_error: Option<TextRange>,
    is_doubtful: bool,
}

fn attempt(text: &str, goal: ruff_python_parser::Mode) -> Attempt {
    let options = ParseOptions::from(goal).with_target_version(PythonVersion::PY314);
    // The parser guards its own recursion, but not the dropping of subtrees that it tries and gives up.
    let stack = (text.len() * 128).clamp(256 << 10, 256 << 20);
    let parsed = stacker::maybe_grow(stack, stack, || ruff_python_parser::parse_unchecked(text, options));
    let mut unsupported = parsed.unsupported_syntax_errors().iter();
    let unsupported = unsupported
        .find(|error| error.kind != ruff_python_parser::UnsupportedSyntaxErrorKind::LazyImportStatement)
        .map(|error| error.range);
    let first_error = parsed.errors().first().map(|error| error.location).or(unsupported);
    let survey = doubt::survey(text, parsed.tokens(), parsed.syntax());
    let depth_bound = if first_error.is_some() { parsed.tokens().len() } else { survey.depth_bound };
    Attempt { tree: Tree { root: parsed.into_syntax(), depth_bound }, first_error, is_doubtful: survey.is_doubtful }
}

fn asks_for_barry(root: &Mod) -> bool {
    let statements = root.as_module().into_iter().flat_map(|module| &module.body);
    let imports = statements.skip_while(|first| first.is_expr_stmt()).map_while(Stmt::as_import_from_stmt);
    imports.flat_map(|import| &import.names).any(|alias| alias.name.as_str() == "barry_as_FLUFL")
}

/// The tree of a function's signature is a tuple of its types.
pub fn parse(source: &Source, mode: Mode, options: &Options) -> Result<(Tree, Findings), SyntaxError> {
    let text = source.text();
    let goal = match mode {
        Mode::Exec | Mode::Single => ruff_python_parser::Mode::Module,
        Mode::Eval => ruff_python_parser::Mode::Expression,
        Mode::FunctionType => return parse_signature(source, options),
    };
    if doubt::may_nest_too_deeply(text) {
        diagnose::check(text, mode, options)?;
    }
    let mut parsed = attempt(text, goal);
    let has_own_rules = mode == Mode::Single
        || options.type_comments
        || options.feature_version.is_some()
        || options.futures.contains(CodeFlags::FUTURE_BARRY_AS_BDFL)
        || asks_for_barry(&parsed.tree.root);
    if parsed.first_error.is_none() && !parsed.is_doubtful && !has_own_rules {
        return Ok((parsed.tree, Findings::default()));
    }
    let findings = diagnose::check(text, mode, options)?;
    if !findings.diamonds.is_empty() {
        let mut respelled = text.to_owned();
        findings.diamonds.iter().for_each(|&offset| respelled.replace_range(offset..offset + 2, "!="));
        parsed = attempt(&respelled, goal);
    }
    match parsed.first_error {
        Some(range) => Err(source.error(range, "invalid syntax")),
        None => Ok((parsed.tree, findings)),
    }
}

fn parse_signature(source: &Source, options: &Options) -> Result<(Tree, Findings), SyntaxError> {
    let findings = diagnose::check(source.text(), Mode::FunctionType, options)?;
    // Commas take the place of all that is not a type, which leaves each type where it is.
    let mut listed = String::new();
    for range in &findings.types {
        listed.extend(std::iter::repeat_n(' ', range.start - listed.len()));
        listed.extend([&source.text()[range.clone()], ","]);
    }
    let parsed = attempt(&listed, ruff_python_parser::Mode::ParenthesizedExpression);
    match parsed.first_error {
        Some(_) => Err(source.error(TextRange::empty(TextSize::new(0)), "invalid syntax")),
        None => Ok((parsed.tree, findings)),
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        /// More than the stack that dropping one level takes, even unoptimized.
        const LEVEL_SIZE: usize = 512;
        if stacker::remaining_stack().is_none_or(|stack| stack / LEVEL_SIZE < self.depth_bound + 32) {
            match &mut self.root {
                Mod::Module(module) => Dismantler.visit_body(&mut module.body),
                Mod::Expression(expression) => Dismantler.visit_expr(&mut expression.body),
            }
        }
    }
}

/// Drops a tree from the leaves up.
struct Dismantler;

impl Transformer for Dismantler {
    fn visit_stmt(&self, statement: &mut Stmt) {
        with_stack(|| transformer::walk_stmt(self, statement));
        *statement = Stmt::Pass(ast::StmtPass { range: TextRange::default(), node_index: Default::default() });
    }

    fn visit_expr(&self, expression: &mut Expr) {
        with_stack(|| transformer::walk_expr(self, expression));
        *expression = Expr::NoneLiteral(ast::ExprNoneLiteral::default());
    }

    fn visit_pattern(&self, pattern: &mut Pattern) {
        with_stack(|| transformer::walk_pattern(self, pattern));
        let (range, node_index) = Default::default();
        *pattern = Pattern::MatchStar(ast::PatternMatchStar { name: None, range, node_index });
    }

    fn visit_interpolated_string_element(&self, element: &mut ast::InterpolatedStringElement) {
        with_stack(|| transformer::walk_interpolated_string_element(self, element));
        if let ast::InterpolatedStringElement::Interpolation(field) = element {
            field.format_spec = None;
        }
    }
}
