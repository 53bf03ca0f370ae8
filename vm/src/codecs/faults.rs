//! What happens to input that a codec cannot convert: a built-in policy, a registered handler or an exception.

use super::registry;
use crate::prelude::*;
use pyvm_text::TextBuf;
use pyvm_text::codec::{Codec, DecodeHandler, EncodeHandler, Fault, Policy, Replacement, Stop};

/// One run of a codec.
#[derive(Clone, Copy)]
pub struct Coder<'a> {
    /// The name that errors show.
    pub encoding: &'a str,
    /// How `surrogatepass` reads and writes surrogates. Any codec but a UTF makes it refuse.
    pub codec: Codec,
    pub errors: &'a str,
}

fn unicode_error(thread: &mut Thread, class: &Type, encoding: &str, object: &Value, fault: Fault) -> PyResult {
    let (start, end, reason) = (thread.value(fault.start), thread.value(fault.end), thread.value(fault.reason));
    let encoding = thread.value(encoding);
    ops::call(thread, &class.to_value(), [&encoding, object, &start, &end, &reason])
}

fn raise_made(thread: &Thread, exception: PyResult) -> Raised {
    match exception.map(Value::into_obj) {
        Ok(Ok(exception)) => thread.raise_object(exception),
        Ok(Err(_)) => raise!(thread, TypeError, "exceptions must derive from BaseException"),
        Err(raised) => raised,
    }
}

/// Raises `UnicodeDecodeError`.
#[cold]
pub fn decode_error(thread: &mut Thread, encoding: &str, input: &[u8], fault: Fault) -> Raised {
    let input = thread.value(input);
    let exception = unicode_error(thread, exc::UnicodeDecodeError::class(), encoding, &input, fault);
    raise_made(thread, exception)
}

/// Raises `UnicodeEncodeError`.
#[cold]
pub fn encode_error(thread: &mut Thread, encoding: &str, string: &Str, fault: Fault) -> Raised {
    let exception = unicode_error(thread, exc::UnicodeEncodeError::class(), encoding, &string.to_obj().into(), fault);
    raise_made(thread, exception)
}

/// The replacement and position in a handler's `answer`. A negative position counts back from `len`.
fn unpack(thread: &mut Thread, answer: &Value, len: usize, allows_bytes: bool) -> PyResult<(Value, usize)> {
    let is_text = |value: &Value| value.downcast::<Str>().is_some() || allows_bytes && value.is_instance::<Bytes>();
    match answer.downcast::<Tuple>().map(|tuple| tuple.items()) {
        Some([replacement, position]) if is_text(replacement) => {
            let position: isize = position.to(thread)?;
            let position = if position < 0 { position + len as isize } else { position };
            if position as usize > len {
                bail!(thread, IndexError, "position {position} from error handler out of bounds");
            }
            Ok((replacement.clone(), position as usize))
        }
        _ if allows_bytes => bail!(thread, TypeError, "encoding error handler must return (str/bytes, int) tuple"),
        _ => bail!(thread, TypeError, "decoding error handler must return (str, int) tuple"),
    }
}

impl Coder<'_> {
    fn ask_handler(&self, thread: &mut Thread, class: &Type, object: &Value, fault: Fault) -> PyResult<(Value, Value)> {
        let handler = registry::lookup_error(thread, self.errors)?;
        let exception = unicode_error(thread, class, self.encoding, object, fault)?;
        Ok((ops::call(thread, &handler, [&exception])?, exception))
    }

    /// Runs a decoder, which returns how much of `input` it used, and deals with its faults.
    pub fn decode(
        &self,
        thread: &mut Thread,
        input: &[u8],
        decoder: &mut dyn FnMut(&mut DecodeHandler, &mut TextBuf) -> Result<usize, Stop>,
    ) -> PyResult<(Obj<Str>, usize)> {
        let (mut decoded, mut object) = (TextBuf::new(), None);
        let mut ask = |fault, out: &mut TextBuf| -> PyResult<usize> {
            let object = object.get_or_insert_with(|| thread.value(input));
            let (answer, exception) = self.ask_handler(thread, exc::UnicodeDecodeError::class(), object, fault)?;
            let (replacement, resume) = unpack(thread, &answer, input.len(), false)?;
            if !ops::get_attr(thread, &exception, name!(thread, "object"))?.is_instance::<Bytes>() {
                bail!(thread, TypeError, "UnicodeError 'object' attribute must be a bytes");
            }
            let text = replacement.to::<&Str>(thread)?.text();
            out.try_push_text(text).map_err(|error| thread.text_error(error.into()))?;
            Ok(resume)
        };
        let mut handler = |fault, out: &mut TextBuf| match Policy::from_name(self.errors) {
            Some(policy) => policy.on_decode(self.codec, input, fault, out),
            None => ask(fault, out).map_err(|_| Stop::Raised),
        };
        match decoder(&mut handler, &mut decoded) {
            Ok(used) => Ok((Str::new(thread, decoded.as_text()), used)),
            Err(Stop::Unhandled(fault)) => Err(decode_error(thread, self.encoding, input, fault)),
            Err(Stop::Raised) => Err(Raised(())),
        }
    }

    /// What to encode in place of `fault`, and where to resume.
    pub fn replace(&self, thread: &mut Thread, string: &Str, fault: Fault) -> PyResult<(Replacement, usize)> {
        if let Some(policy) = Policy::from_name(self.errors) {
            let outcome = policy.on_encode(self.codec, string.text(), fault);
            return outcome.map_err(|_| encode_error(thread, self.encoding, string, fault));
        }
        let (answer, _) = self.ask_handler(thread, exc::UnicodeEncodeError::class(), &string.to_obj().into(), fault)?;
        let (replacement, resume) = unpack(thread, &answer, string.len(), true)?;
        Ok(match replacement.downcast::<Bytes>() {
            Some(bytes) => (Replacement::Bytes(bytes.to_vec()), resume),
            None => (Replacement::Text(replacement.to::<&Str>(thread)?.text().into()), resume),
        })
    }

    /// Runs an encoder of `string`, and deals with its faults.
    pub fn encode(
        &self,
        thread: &mut Thread,
        string: &Str,
        encoder: &mut dyn FnMut(&mut EncodeHandler) -> Result<(), Stop>,
    ) -> PyResult<()> {
        match encoder(&mut |fault| self.replace(thread, string, fault).map_err(|_| Stop::Raised)) {
            Ok(()) => Ok(()),
            Err(Stop::Unhandled(fault)) => Err(encode_error(thread, self.encoding, string, fault)),
            Err(Stop::Raised) => Err(Raised(())),
        }
    }
}
