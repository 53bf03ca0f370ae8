//! The exceptions of codecs. Their slots are the encoding, the object, the faulty range and the reason.

use super::BaseException;
use super::classes::{UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError};
use crate::prelude::*;

const ENCODING: usize = 0;
const OBJECT: usize = 1;
const START: usize = 2;
const END: usize = 3;
const REASON: usize = 4;

/// Checks the arguments and puts them in the slots from `first` on.
fn fill(this: &Obj<BaseException>, thread: &mut Thread, args: Args, first: usize) -> PyResult<()> {
    let (args, wanted) = (BaseException::initialize(this, thread, args)?, REASON + 1 - first);
    if args.len() != wanted {
        bail!(thread, TypeError, "function takes exactly {wanted} arguments ({} given)", args.len());
    }
    let decodes = this.as_value().is_instance::<UnicodeDecodeError>();
    for (index, given) in (first..).zip(args) {
        let value = match index {
            START | END => given.to::<isize>(thread).map(|position| thread.value(position))?,
            OBJECT if decodes && given.is_instance::<Bytes>() => given.clone(),
            OBJECT if decodes && crate::buffer::is_supported(thread, given) => {
                ops::call(thread, &Bytes::class().to_value(), [given])?
            }
            OBJECT if decodes => bail!(thread, TypeError, "a bytes-like object is required, not '{}'", given.class()),
            _ if given.is_instance::<Str>() => given.clone(),
            _ => bail!(thread, TypeError, "argument {} must be str, not {}", index - first + 1, given.class()),
        };
        this.as_value().set_slot(index, value);
    }
    Ok(())
}

fn describe(this: &Value, thread: &mut Thread, verb: &str) -> PyResult<String> {
    if !this.slots()[OBJECT].is_some() {
        return Ok(String::new());
    }
    let reason = ops::str(thread, &this.slot(REASON))?;
    let codec = match verb {
        "translate" => String::new(),
        _ => format!("'{}' codec ", ops::str(thread, &this.slot(ENCODING))?),
    };
    let [start, end] = [START, END].map(|index| this.slot(index).as_small_int().unwrap_or(0));
    let lone = usize::try_from(start).ok().filter(|_| end == start + 1);
    let object = this.slot(OBJECT);
    let (unit, culprit) = match (verb == "decode", object.downcast::<Bytes>(), object.downcast::<Str>()) {
        (true, Some(bytes), _) => {
            ("byte", lone.and_then(|index| bytes.as_slice().get(index)).map(|byte| format!("0x{byte:02x}")))
        }
        (false, _, Some(text)) => {
            let escape = |code| match code {
                ..=0xff => format!("'\\x{code:02x}'"),
                0x100..=0xffff => format!("'\\u{code:04x}'"),
                _ => format!("'\\U{code:08x}'"),
            };
            ("character", lone.and_then(|index| text.text().get(index)).map(escape))
        }
        (true, ..) => bail!(thread, TypeError, "UnicodeError 'object' attribute must be a bytes"),
        (false, ..) => bail!(thread, TypeError, "UnicodeError 'object' attribute must be a string"),
    };
    Ok(match culprit {
        Some(culprit) => format!("{codec}can't {verb} {unit} {culprit} in position {start}: {reason}"),
        None => format!("{codec}can't {verb} {unit}s in position {start}-{}: {reason}", end - 1),
    })
}

macro_rules! codec_errors {
    ($($class:ident $verb:literal from $first:ident;)+) => {$(
        #[methods]
        impl $class {
            fn __init__(this: &Obj<BaseException>, thread: &mut Thread, args: Args) -> PyResult<()> {
                fill(this, thread, args, $first)
            }

            fn __str__(this: &Value, thread: &mut Thread) -> PyResult<String> {
                describe(this, thread, $verb)
            }
        }
    )+};
}

codec_errors! {
    UnicodeDecodeError "decode" from ENCODING;
    UnicodeEncodeError "encode" from ENCODING;
    UnicodeTranslateError "translate" from OBJECT;
}
