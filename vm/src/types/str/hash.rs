//! The hash of strings and bytes.
//!
//! It is normally foldhash with a random seed. A program that fixes the seed may depend on the order of its sets, so
//! it gets CPython's own values: SipHash-1-3, keyed in the same way.

use foldhash::{SharedSeed, fast::FoldHasher};
use siphasher::sip::SipHasher13;
use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::OnceLock;

enum Algorithm {
    Random(u64, SharedSeed),
    Fixed(SipHasher13),
}

static ALGORITHM: OnceLock<Algorithm> = OnceLock::new();

/// Fixes the process's string hashes, which are otherwise random. No effect once a string has been hashed.
pub fn seed_hashes(seed: u32) {
    let mut state = seed;
    let key = std::array::from_fn(|_| {
        state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
        if seed == 0 { 0 } else { (state >> 16) as u8 }
    });
    ALGORITHM.get_or_init(|| Algorithm::Fixed(SipHasher13::new_with_key(&key)));
}

/// `sys.hash_info.algorithm`
pub fn hash_algorithm() -> &'static str {
    if matches!(ALGORITHM.get(), Some(Algorithm::Fixed(_))) { "siphash13" } else { "foldhash" }
}

#[inline(never)]
fn hash_fixed(hasher: &SipHasher13, memory: &[u8]) -> i64 {
    hasher.hash(memory) as i64
}

#[inline]
pub(super) fn hash_memory(memory: &[u8]) -> i64 {
    let algorithm = ALGORITHM.get_or_init(|| {
        let seed = RandomState::new().hash_one(0);
        Algorithm::Random(seed, SharedSeed::from_u64(seed))
    });
    let hash = match algorithm {
        _ if memory.is_empty() => 0,
        Algorithm::Random(own, shared) => {
            let mut hasher = FoldHasher::with_seed(*own, shared);
            hasher.write(memory);
            hasher.write_usize(memory.len());
            // With one bit less, `hash()` needs no box for it.
            hasher.finish() as i64 >> 1
        }
        Algorithm::Fixed(hasher) => hash_fixed(hasher, memory),
    };
    if hash == -1 { -2 } else { hash }
}
