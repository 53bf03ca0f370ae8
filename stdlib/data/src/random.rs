//! `_random`: the Mersenne Twister MT19937, seeded as in CPython so that programs get the same sequences.

use pyvm_vm::prelude::*;

pub static MODULE: NativeModule = NativeModule {
    name: "_random",
    doc: "The generator behind the random module.",
    classes: &[Random::TYPE],
    ..NativeModule::EMPTY
};

const WORDS: usize = 624;
const SHIFT: usize = 397;

#[derive(Trace)]
struct Twister {
    #[untraced]
    words: [u32; WORDS],
    /// The next word to use.
    position: usize,
}

impl Twister {
    /// `key` is not empty.
    fn seeded(key: &[u32]) -> Twister {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut words = [19_650_218; WORDS];
        for place in 1..WORDS {
            words[place] = spread(words[place - 1], 1_812_433_253).wrapping_add(place as u32);
        }
        let (mut place, mut previous) = (1, words[0]);
        let mut stir = |factor: u32, addend: Option<u32>| {
            let addend = addend.unwrap_or((place as u32).wrapping_neg());
            previous = (words[place] ^ spread(previous, factor)).wrapping_add(addend);
            words[place] = previous;
            place = if place + 1 == WORDS { 1 } else { place + 1 };
        };
        for (index, word) in key.iter().enumerate().cycle().take(key.len().max(WORDS)) {
            stir(1_664_525, Some(word.wrapping_add(index as u32)));
        }
        (1..WORDS).for_each(|_| stir(1_566_083_941, None));
        words[0] = 1 << 31;
        Twister { words, position: WORDS }
    }

    #[inline(never)]
    fn twist(&mut self) {
        let words = &mut self.words;
        let mut renew = |place: usize, next: usize, far: usize| {
            let joined = words[place] & 1 << 31 | words[next] & !(1 << 31);
            words[place] = words[far] ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_b0df;
        };
        (0..WORDS - SHIFT).for_each(|place| renew(place, place + 1, place + SHIFT));
        (WORDS - SHIFT..WORDS - 1).for_each(|place| renew(place, place + 1, place + SHIFT - WORDS));
        renew(WORDS - 1, 0, SHIFT - 1);
        self.position = 0;
    }

    /// The top `count` bits of the next output, from 1 to 32.
    #[inline]
    fn bits(&mut self, count: u64) -> u32 {
        if self.position >= WORDS {
            self.twist();
        }
        let mut word = self.words[self.position];
        self.position += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        (word ^ word >> 18) >> (32 - count)
    }
}

/// A generator of pseudo-random numbers, with a state of its own.
#[class(name = "_random.Random", subclassable)]
pub struct Random(Guarded<Box<Twister>>);

#[methods]
impl Random {
    fn __new__(class: &Type, thread: &mut Thread, _args: Args) -> Obj<Self> {
        thread.make_as(class, Random(Guarded::new(Box::new(Twister { words: [0; WORDS], position: 0 }))))
    }

    fn __init__(&self, thread: &mut Thread, #[default(None)] seed: Option<&Value>) -> PyResult<()> {
        self.seed(thread, seed)
    }

    /// Start afresh from an int, from the hash of another object, or with None from the system's randomness.
    fn seed(&self, thread: &mut Thread, #[default(None)] n: Option<&Value>) -> PyResult<()> {
        let key = match n.map(|seed| (seed, seed.as_int())) {
            Some((_, Some(int))) => int.to_big().magnitude().to_u32_digits(),
            Some((seed, None)) => num_bigint::BigUint::from(ops::hash(thread, seed)? as u64).to_u32_digits(),
            None => {
                let mut bytes = [[0; 4]; WORDS];
                getrandom::fill(bytes.as_flattened_mut()).map_err(|error| raise!(thread, OSError, "{error}"))?;
                bytes.map(u32::from_le_bytes).into()
            }
        };
        **self.0.edit(thread) = Twister::seeded(if key.is_empty() { &[0] } else { &key });
        Ok(())
    }

    /// A float that is at least 0 and less than 1.
    fn random(&self, thread: &mut Thread) -> f64 {
        let twister = self.0.edit(thread);
        (i64::from(twister.bits(27)) << 26 | i64::from(twister.bits(26))) as f64 / (1u64 << 53) as f64
    }

    /// An int of k random bits.
    fn getrandbits(&self, thread: &mut Thread, k: &Value) -> PyResult {
        let count = match ops::index(thread, k)?.as_int().map_or(0, IntRef::saturate) {
            ..0 => bail!(thread, ValueError, "Cannot convert negative int"),
            0 => return Ok(Value::from_i32(0)),
            count @ 1..=32 => return Ok(self.0.edit(thread).bits(count as u64)).map(|bits| thread.value(bits)),
            count => u64::try_from(count)
                .map_err(|_| raise!(thread, OverflowError, "Python int too large for C uint64_t"))?,
        };
        pyvm_vm::types::int::check_bits(thread, count.into())?;
        let twister = self.0.edit(thread);
        let words = (0..count).step_by(32).flat_map(|done| twister.bits((count - done).min(32)).to_le_bytes());
        let bytes: smallvec::SmallVec<[u8; 16]> = words.collect();
        Ok(Int::from_le_bytes(thread, &bytes, false))
    }

    /// A tuple from which setstate() can restore the state.
    fn getstate(&self, thread: &mut Thread) -> Obj<Tuple> {
        let twister = self.0.get(thread);
        let words = twister.words.iter().map(|&word| thread.value(word));
        Tuple::from_vec(thread, words.chain([thread.value(twister.position)]).collect())
    }

    /// Go back to a state that getstate() returned.
    fn setstate(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        let Some(state) = state.downcast::<Tuple>() else { bail!(thread, TypeError, "state vector must be a tuple") };
        if state.len() != WORDS + 1 {
            bail!(thread, ValueError, "state vector is the wrong size");
        }
        let mut words = [0; WORDS];
        for (word, saved) in words.iter_mut().zip(state.iter()) {
            *word = saved.to::<u64>(thread)? as u32;
        }
        let position @ 0..=WORDS = state[WORDS].to::<isize>(thread)? as usize else {
            bail!(thread, ValueError, "invalid state")
        };
        **self.0.edit(thread) = Twister { words, position };
        Ok(())
    }
}
