//! What happens to input that a codec cannot convert: a built-in policy, a registered handler or an exception.

use super::registry;
use crate::prelude::*;
use pyvm_text::TextBuf;
use pyvm_text::codec::{Codec, DecodeHandler, EncodeHandler, Fault, Policy, Replacement, Stop};

/// Decodes some input, and returns how much of it was used.
pub type Decoder<'a> = dyn FnMut(&[u8], &mut DecodeHandler, &mut TextBuf) -> Result<usize, Stop> + 'a;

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
            let crate::native::ClampedIndex(position) = position.to(thread)?;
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

    /// Appends a handler's replacement for `fault`. Returns the input, which the handler may have exchanged, and
    /// where to resume in it.
    fn consult(
        &self,
        thread: &mut Thread,
        input: &Obj<Bytes>,
        fault: Fault,
        out: &mut TextBuf,
    ) -> PyResult<(Obj<Bytes>, usize)> {
        let (answer, exception) =
            self.ask_handler(thread, exc::UnicodeDecodeError::class(), input.as_value(), fault)?;
        let Ok(input) = ops::get_attr(thread, &exception, name!(thread, "object"))?.into_obj::<Bytes>() else {
            bail!(thread, TypeError, "UnicodeError 'object' attribute must be a bytes");
        };
        let (replacement, resume) = unpack(thread, &answer, input.len(), false)?;
        let text = replacement.to::<&Str>(thread)?.text();
        out.try_push_text(text).map_err(|error| thread.text_error(error.into()))?;
        Ok((input, resume))
    }

    /// Runs a decoder over `input` and deals with its faults. Also returns how much of the input it used.
    pub fn decode(&self, thread: &mut Thread, input: &[u8], decoder: &mut Decoder) -> PyResult<(Obj<Str>, usize)> {
        let mut decoded = TextBuf::new();
        let used = match Policy::from_name(self.errors) {
            Some(policy) => {
                match decoder(input, &mut |fault, out| policy.on_decode(self.codec, input, fault, out), &mut decoded) {
                    Ok(used) => used,
                    Err(Stop::Unhandled(fault)) => return Err(decode_error(thread, self.encoding, input, fault)),
                    Err(Stop::Raised) => return Err(Raised(())),
                }
            }
            None => self.decode_by_handler(thread, input, decoder, &mut decoded)?,
        };
        Ok((Str::new(thread, decoded.as_text()), used))
    }

    fn decode_by_handler(
        &self,
        thread: &mut Thread,
        given: &[u8],
        decoder: &mut Decoder,
        out: &mut TextBuf,
    ) -> PyResult<usize> {
        let (mut input, mut start) = (Bytes::new(thread, given), 0);
        loop {
            let mut restart = None;
            let mut handler = |fault: Fault, out: &mut TextBuf| {
                let fault = Fault { start: start + fault.start, end: start + fault.end, ..fault };
                match self.consult(thread, &input, fault, out).map_err(|_| Stop::Raised)? {
                    (same, resume) if same.is(&input) && resume >= start => return Ok(resume - start),
                    elsewhere => restart = Some(elsewhere),
                }
                Err(Stop::Raised)
            };
            match decoder(&input[start..], &mut handler, out) {
                Ok(used) => return Ok(given.len().saturating_sub(input.len() - start - used)),
                Err(_) => (input, start) = restart.ok_or(Raised(()))?,
            }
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
