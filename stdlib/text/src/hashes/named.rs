//! The `_hashlib` module: hashes by name, and deriving keys from passwords.

use super::fixed::{self, Shake};
use super::keyed::{self, Hmac, LONGEST_DIGEST};
use super::{Hash, blake2};
use pyvm_vm::buffer::Buffer;
use pyvm_vm::native::Native;
use pyvm_vm::prelude::*;
use pyvm_vm::types::Set;

pub static HASHLIB: NativeModule = NativeModule {
    name: "_hashlib",
    doc: "Hashes by name, keyed hashes, and deriving keys from passwords.",
    functions: &[Constructors::functions, Hashlib::functions],
    classes: &[Hash::TYPE, Shake::TYPE, Hmac::TYPE, UnsupportedDigestmodError::TYPE],
    setup: |thread, module| {
        let names: Vec<_> = HASHES.iter().map(|hash| thread.value(hash.0)).collect();
        let (names, compare) = (Set::frozen_from(thread, &names)?, thread.import_from("_operator", "_compare_digest")?);
        module.dict.define(thread, "openssl_md_meth_names", names);
        module.dict.define(thread, "compare_digest", compare);
        fixed::finish_module(thread, module)
    },
};

type Start = fn(&'static str) -> Hash;

const HASHES: &[(&str, Start)] = &[
    ("md5", fixed::fixed::<md5::Md5>),
    ("sha1", fixed::fixed::<sha1::Sha1>),
    ("sha224", fixed::fixed::<sha2::Sha224>),
    ("sha256", fixed::fixed::<sha2::Sha256>),
    ("sha384", fixed::fixed::<sha2::Sha384>),
    ("sha512", fixed::fixed::<sha2::Sha512>),
    ("sha512_224", fixed::fixed::<sha2::Sha512_224>),
    ("sha512_256", fixed::fixed::<sha2::Sha512_256>),
    ("sha3_224", fixed::fixed::<sha3::Sha3_224>),
    ("sha3_256", fixed::fixed::<sha3::Sha3_256>),
    ("sha3_384", fixed::fixed::<sha3::Sha3_384>),
    ("sha3_512", fixed::fixed::<sha3::Sha3_512>),
    ("shake_128", fixed::extendable::<sha3::Shake128>),
    ("shake_256", fixed::extendable::<sha3::Shake256>),
    ("blake2b", blake2::plain),
    ("blake2s", blake2::plain),
];

/// There is no such hash.
#[class(name = "_hashlib.UnsupportedDigestmodError", base = exc::ValueError, payload = exc::BaseException, subclassable)]
struct UnsupportedDigestmodError;

/// The hash that a name stands for, however that is spelt, or one of this module's constructors. Otherwise an `E`.
fn find<E: Class>(thread: &mut Thread, hash: &Value) -> PyResult<Hash> {
    let name = match hash.downcast::<Native>() {
        Some(function) => function.info.name.strip_prefix("openssl_").map(String::from),
        None => hash.downcast::<Str>().map(Obj::to_string),
    };
    let plain = |name: &str| name.to_ascii_lowercase().replace("sha2-", "sha").replace(['-', '_', '/'], "");
    let wanted =
        name.as_deref().map(plain).map(|name| name.replace("blake2b512", "blake2b").replace("blake2s256", "blake2s"));
    if let Some((name, start)) = HASHES.iter().find(|known| Some(plain(known.0)) == wanted) {
        return Ok(start(name));
    }
    let shown = ops::repr(thread, hash)?;
    Err(thread.raise(E::class(), format_args!("unsupported hash type: {shown}")))
}

pub fn find_fixed<E: Class>(thread: &mut Thread, hash: &Value) -> PyResult<Hash> {
    let hash = find::<E>(thread, hash)?;
    if hash.digest_size == 0 {
        bail!(thread, ValueError, "{} has no digest of fixed size", hash.name)
    } else {
        Ok(hash)
    }
}

fn start(thread: &mut Thread, hash: Hash, data: [Option<&Value>; 2]) -> PyResult<Obj<Hash>> {
    let class = if hash.digest_size == 0 { Shake::class() } else { Hash::class() };
    hash.start(thread, class, data)
}

macro_rules! constructors {
    ($($function:ident $index:literal)+) => {
        struct Constructors;

        #[functions("_hashlib")]
        impl Constructors {$(
            /// A new hash object, which has absorbed any data given.
            fn $function(
                thread: &mut Thread,
                #[named] #[optional] data: Option<&Value>,
                #[keyword] #[default(true)] _usedforsecurity: bool,
                #[optional] string: Option<&Value>,
            ) -> PyResult<Obj<Hash>> {
                start(thread, HASHES[$index].1(HASHES[$index].0), [data, string])
            }
        )+}
    };
}

constructors! {
    openssl_md5 0 openssl_sha1 1 openssl_sha224 2 openssl_sha256 3 openssl_sha384 4 openssl_sha512 5 openssl_sha3_224 8
    openssl_sha3_256 9 openssl_sha3_384 10 openssl_sha3_512 11 openssl_shake_128 12 openssl_shake_256 13
}

fn positive(thread: &Thread, number: i64, what: &str) -> PyResult<usize> {
    match number {
        ..1 => bail!(thread, ValueError, "{what} must be greater than 0."),
        0x8000_0000.. => bail!(thread, OverflowError, "{what} is too great."),
        _ => Ok(number as usize),
    }
}

/// Fills `key` by PBKDF2.
fn stretch(keyed: &dyn super::Algorithm, size: usize, salt: &[u8], rounds: usize, key: &mut [u8]) {
    for (number, block) in (1_u32..).zip(key.chunks_mut(size)) {
        let (mut link, mut last) = ([0; LONGEST_DIGEST], [0; LONGEST_DIGEST]);
        keyed.squeeze_after(&[salt, &number.to_be_bytes()].concat(), &mut link[..size]);
        block.copy_from_slice(&link[..block.len()]);
        for _ in 1..rounds {
            std::mem::swap(&mut link, &mut last);
            keyed.squeeze_after(&last[..size], &mut link[..size]);
            block.iter_mut().zip(link).for_each(|(byte, mixed)| *byte ^= mixed);
        }
    }
}

const DEFAULT_SCRYPT_MEMORY: u128 = 32 << 20;

struct Hashlib;

#[functions("_hashlib")]
impl Hashlib {
    /// Return a new hash object of the named kind, which has absorbed any data given.
    fn py_new(
        thread: &mut Thread,
        #[named] name: &Obj<Str>,
        #[optional] data: Option<&Value>,
        #[keyword]
        #[default(true)]
        _usedforsecurity: bool,
        #[optional] string: Option<&Value>,
    ) -> PyResult<Obj<Hash>> {
        find::<UnsupportedDigestmodError>(thread, name.as_value()).and_then(|hash| start(thread, hash, [data, string]))
    }

    /// Return a new keyed hash object.
    fn hmac_new(
        thread: &mut Thread,
        #[named] key: Buffer,
        #[default(None)] msg: Option<&Value>,
        #[optional] digestmod: Option<&Value>,
    ) -> PyResult<Obj<Hash>> {
        keyed::start::<UnsupportedDigestmodError>(thread, &key, msg, digestmod)
    }

    /// Return the keyed digest of a message.
    fn hmac_digest(thread: &mut Thread, #[named] key: Buffer, msg: &Value, digest: &Value) -> PyResult<Vec<u8>> {
        keyed::start::<UnsupportedDigestmodError>(thread, &key, Some(msg), Some(digest)).map(|hash| hash.digest())
    }

    /// Derive a key from a password, by PBKDF2 with a keyed hash.
    fn pbkdf2_hmac(
        thread: &mut Thread,
        #[named] hash_name: &Obj<Str>,
        password: Buffer,
        salt: Buffer,
        iterations: i64,
        #[default(None)] dklen: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        let hash = keyed::with_key(
            find_fixed::<UnsupportedDigestmodError>(thread, hash_name.as_value())?,
            password.bytes(thread),
        );
        let (rounds, len) = (
            positive(thread, iterations, "iteration value")?,
            positive(thread, dklen.unwrap_or(hash.digest_size as i64), "key length")?,
        );
        thread.check_size(len, 1)?;
        let (mut key, keyed, size) = (vec![0; len], hash.algorithm.into_inner(), hash.digest_size);
        thread.unlocked_reading(&salt, |salt| stretch(&*keyed, size, salt, rounds, &mut key));
        Ok(key)
    }

    /// Derive a key from a password, by scrypt.
    fn scrypt(
        thread: &mut Thread,
        #[named] password: Buffer,
        #[keyword] salt: Buffer,
        n: u64,
        r: u32,
        p: u32,
        #[default(0)] maxmem: i64,
        #[default(64)] dklen: i64,
    ) -> PyResult<Vec<u8>> {
        let (needed, limit) = (
            128 * u128::from(r) * (u128::from(n) + u128::from(p) + 2),
            if maxmem == 0 { DEFAULT_SCRYPT_MEMORY } else { maxmem as u128 },
        );
        if n < 2 || !n.is_power_of_two() {
            bail!(thread, ValueError, "n must be a power of 2.");
        } else if !(0..=i32::MAX.into()).contains(&maxmem) || !(1..=i32::MAX.into()).contains(&dklen) {
            bail!(thread, ValueError, "maxmem and dklen must be positive and smaller than {}", i32::MAX);
        } else if needed > limit {
            bail!(thread, ValueError, "memory limit exceeded");
        }
        thread.check_size(needed as usize + dklen as usize, 1)?;
        let (mut key, salt) = (vec![0; dklen as usize], salt.snapshot(thread));
        let derive = |password: &[u8]| {
            scrypt::scrypt(password, &salt, &scrypt::Params::new(n.ilog2() as u8, r, p, 32).ok()?, &mut key).ok()
        };
        thread
            .unlocked_reading(&password, derive)
            .ok_or_else(|| raise!(thread, ValueError, "Invalid parameter combination for n, r, p, maxmem."))?;
        Ok(key)
    }

    /// Return zero: there is no mode that forbids the weaker hashes.
    fn get_fips_mode() -> i32 {
        0
    }
}
