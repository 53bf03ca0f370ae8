//! `binascii`: binary data as ASCII text, and checksums.

mod quoted;
mod sixes;

use pyvm_vm::buffer::Buffer;
use pyvm_vm::prelude::*;
use pyvm_vm::types::BaseException;
use pyvm_vm::types::bytes::{HexSeparator, to_hex};

pub static MODULE: NativeModule = NativeModule {
    name: "binascii",
    doc: "Binary data as ASCII text, and checksums.",
    functions: &[Binascii::functions],
    classes: &[Error::TYPE, Incomplete::TYPE],
    ..NativeModule::EMPTY
};

/// The text is not a valid encoding.
#[class(name = "binascii.Error", base = exc::ValueError, payload = BaseException, subclassable)]
struct Error;

/// The text ends too soon.
#[class(name = "binascii.Incomplete", base = exc::Exception, payload = BaseException, subclassable)]
struct Incomplete;

fn checked(thread: &Thread, outcome: Result<Vec<u8>, String>) -> PyResult<Vec<u8>> {
    outcome.map_err(|message| thread.raise(Error::class(), format_args!("{message}")))
}

/// Bytes, or a `str` of ASCII.
struct Ascii(Buffer);

impl FromValue<'_> for Ascii {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        if value.downcast::<Str>().is_some_and(|text| text.as_ascii().is_none()) {
            bail!(thread, ValueError, "string argument should contain only ASCII characters");
        }
        (Buffer::of_text_or_bytes(thread, value).catch::<exc::Exception>(thread)?.map(Ascii)).ok_or_else(|| {
            raise!(thread, TypeError, "argument should be bytes, buffer or ASCII string, not '{}'", value.class())
        })
    }
}

/// The low 32 bits of an integer.
struct Checksum(u32);

impl FromValue<'_> for Checksum {
    fn from_value(thread: &mut Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        let (whole, mask) = (ops::index(thread, value)?, thread.value(u32::MAX));
        ops::binary(thread, BinaryOp::And, &whole, &mask)?.to(thread).map(Checksum)
    }
}

fn hex_pair(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

struct Binascii;

#[functions("binascii")]
impl Binascii {
    /// The data in base 64, as one line.
    fn b2a_base64(
        thread: &mut Thread,
        data: Buffer,
        #[keyword]
        #[default(true)]
        newline: bool,
    ) -> PyResult<Vec<u8>> {
        thread.check_size(data.len(), 2)?;
        let mut line = sixes::to_base64(data.bytes(thread));
        line.extend(newline.then_some(b'\n'));
        Ok(line)
    }

    /// The data for text in base 64. Other characters are skipped, unless strict_mode is true.
    fn a2b_base64(
        thread: &mut Thread,
        data: Ascii,
        #[keyword]
        #[default(false)]
        strict_mode: bool,
    ) -> PyResult<Vec<u8>> {
        thread.check_size(data.0.len(), 1)?;
        checked(thread, sixes::from_base64(data.0.bytes(thread), strict_mode))
    }

    /// Up to 45 bytes as a uuencoded line.
    fn b2a_uu(
        thread: &mut Thread,
        data: Buffer,
        #[keyword]
        #[default(false)]
        backtick: bool,
    ) -> PyResult<Vec<u8>> {
        checked(thread, sixes::to_uu(data.bytes(thread), backtick))
    }

    /// The data in a uuencoded line.
    fn a2b_uu(thread: &mut Thread, data: Ascii) -> PyResult<Vec<u8>> {
        checked(thread, sixes::from_uu(data.0.bytes(thread)))
    }

    /// Two hexadecimal digits for each byte, with sep between groups of bytes_per_sep.
    fn b2a_hex(
        thread: &mut Thread,
        #[named] data: Buffer,
        #[optional] sep: Option<HexSeparator>,
        #[default(1)] bytes_per_sep: i32,
    ) -> PyResult<Vec<u8>> {
        thread.check_size(data.len(), 2).map(|()| to_hex(data.bytes(thread), sep, bytes_per_sep).into_latin1())
    }

    /// The same as b2a_hex().
    fn hexlify(
        thread: &mut Thread,
        #[named] data: Buffer,
        #[optional] sep: Option<HexSeparator>,
        #[default(1)] bytes_per_sep: i32,
    ) -> PyResult<Vec<u8>> {
        Binascii::b2a_hex(thread, data, sep, bytes_per_sep)
    }

    /// The bytes for pairs of hexadecimal digits.
    fn a2b_hex(thread: &mut Thread, hexstr: Ascii) -> PyResult<Vec<u8>> {
        let bytes = match hexstr.0.bytes(thread).as_chunks() {
            (pairs, []) => {
                pairs.iter().map(|&[high, low]| hex_pair(high, low).ok_or("Non-hexadecimal digit found")).collect()
            }
            _ => Err("Odd-length string"),
        };
        checked(thread, bytes.map_err(String::from))
    }

    /// The same as a2b_hex().
    fn unhexlify(thread: &mut Thread, hexstr: Ascii) -> PyResult<Vec<u8>> {
        Binascii::a2b_hex(thread, hexstr)
    }

    /// The data as quoted-printable text.
    fn b2a_qp(
        thread: &mut Thread,
        #[named] data: Buffer,
        #[default(false)] quotetabs: bool,
        #[default(true)] istext: bool,
        #[default(false)] header: bool,
    ) -> Vec<u8> {
        quoted::encode(data.bytes(thread), quotetabs, istext, header)
    }

    /// The data for quoted-printable text.
    fn a2b_qp(thread: &mut Thread, #[named] data: Ascii, #[default(false)] header: bool) -> Vec<u8> {
        quoted::decode(data.0.bytes(thread), header)
    }

    /// The CRC-32 of the data, going on from crc.
    fn crc32(thread: &mut Thread, data: Buffer, #[default(Checksum(0))] crc: Checksum) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(crc.0);
        hasher.update(data.bytes(thread));
        hasher.finalize()
    }

    /// The 16-bit CRC-CCITT of the data, going on from crc.
    fn crc_hqx(thread: &mut Thread, data: Buffer, crc: Checksum) -> u16 {
        data.bytes(thread).iter().fold(crc.0 as u16, |crc, &byte| {
            let top = crc >> 8 ^ u16::from(byte);
            let folded = top ^ top >> 4;
            crc << 8 ^ folded << 12 ^ folded << 5 ^ folded
        })
    }
}
