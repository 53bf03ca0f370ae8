//! Notices source that Ruff's parser accepts, but that Python might not.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::{Expr, Mod};
use ruff_text_size::Ranged;

/// Fewer than the brackets, indents and interpolated strings that may be open at once.
const SURELY_ALLOWED_DEPTH: usize = 90;

pub struct Survey {
    pub is_doubtful: bool,
    /// No less than the depth of the tree, if the source is valid.
    pub depth_bound: usize,
}

pub fn survey(text: &str, tokens: &[Token], root: &Mod) -> Survey {
    use TokenKind::*;
    let mut is_doubtful =
        text.starts_with('\u{feff}') || root.as_expression().is_some_and(|root| is_doubtful_alone(text, &root.body));
    let (mut depth, mut indents, mut indent_byte) = (0usize, 0usize, Option::None);
    let (mut line_start, mut longest_line, mut string_depth) = (0, 0, Option::None);
    for (index, token) in tokens.iter().enumerate() {
        match token.kind() {
            Newline => longest_line = longest_line.max(index - std::mem::replace(&mut line_start, index)),
            Lpar | Lsqb | Lbrace => depth += 1,
            Indent => {
                indents += 1;
                is_doubtful |= indents > SURELY_ALLOWED_DEPTH;
                is_doubtful |= text[token.range()].bytes().any(|byte| byte != *indent_byte.get_or_insert(byte));
            }
            Dedent => indents = indents.saturating_sub(1),
            Rpar | Rsqb | Rbrace => {
                is_doubtful |= depth > SURELY_ALLOWED_DEPTH;
                depth = depth.saturating_sub(1);
            }
            // Format specifications may nest only so deep.
            FStringStart | TStringStart => string_depth = string_depth.or(Some(depth)),
            FStringEnd | TStringEnd => string_depth = string_depth.filter(|&outer| outer != depth),
            Colon => is_doubtful |= string_depth.is_some_and(|outer| depth > outer + 2),
            // A bare `yield` is no operand.
            Yield => is_doubtful |= tokens.get(index + 1).is_some_and(|next| continues_expression(next.kind())),
            _ => {}
        }
    }
    Survey { is_doubtful, depth_bound: longest_line.max(tokens.len() - line_start) + 200 }
}

fn continues_expression(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(
        kind,
        Comma | Dot | If | In | Is | And | Or | Less | Greater | EqEqual | NotEqual | LessEqual | GreaterEqual
    ) || kind.as_binary_operator().is_some()
}

/// `eval` takes fewer forms of expression than a statement does, and no indentation.
fn is_doubtful_alone(text: &str, expression: &Expr) -> bool {
    let is_plain = match expression {
        Expr::Tuple(tuple) => !tuple.iter().any(|item| item.is_starred_expr() || item.is_named_expr()),
        _ => !matches!(expression, Expr::Named(_) | Expr::Starred(_) | Expr::Yield(_) | Expr::YieldFrom(_)),
    };
    !is_plain || text.starts_with([' ', '\t']) || text.contains('\n')
}

/// Whether Ruff's parser might recurse thousands of levels deep, at kilobytes a level. It has no limit of its own.
pub fn may_nest_too_deeply(text: &str) -> bool {
    /// Shorter source cannot make that cost much, and is not worth a second pass of the lexer.
    const SHORTEST: usize = 16 << 10;
    const SUSPICIOUS_DEPTH: usize = 2000;
    if text.len() < SHORTEST {
        return false;
    }
    let mut lexer = ruff_python_parser::lexer::lex(text, ruff_python_parser::Mode::Module);
    // Any token may open a level. A comma closes those since `floor`, which a bracket or a lambda raises.
    let (mut depth, mut floor, mut outer) = (0, 0, Vec::new());
    while depth < SUSPICIOUS_DEPTH {
        depth += 1;
        match lexer.next_token() {
            TokenKind::EndOfFile => return false,
            TokenKind::Newline => (depth, floor) = (0, 0),
            TokenKind::Comma => depth = floor,
            TokenKind::Lambda => floor = depth,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => {
                outer.push((depth, std::mem::replace(&mut floor, depth)))
            }
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => {
                (depth, floor) = outer.pop().unwrap_or((depth, floor))
            }
            _ => {}
        }
    }
    true
}
