//! Checks that the compiler's own code passes the verifier.

use pyvm_opcodes::{CodeBody, CodeHead, Constant, Position, verify};

/// Checks an image and the code nested in it.
pub fn check(image: &[u8]) -> Result<(), String> {
    let (head, body) = CodeHead::decode(image).map_err(|error| error.to_string())?;
    let body = CodeBody::decode(body).map_err(|error| error.to_string())?;
    verify(&head, &body).map_err(|problem| format!("{} (line {}): {problem}", head.qualname, head.first_line))?;
    if Position::decode_all(&body.positions).count() != body.instructions.len() {
        return Err("not one position an instruction".to_owned());
    }
    body.constants
        .iter()
        .try_for_each(|constant| if let Constant::Code(nested) = constant { check(nested) } else { Ok(()) })
}
