//! Taken as changes to a valid sample, a fuzzer's input gets far without a corpus.

/// Each three bytes of `edits` are a place and a byte. With the place's top bit set the byte is inserted there, and
/// otherwise it replaces what was there.
pub fn edited(sample: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for &[low, high, byte] in edits.as_chunks().0 {
        let place = usize::from(u16::from_le_bytes([low, high & 0x7f])) % bytes.len();
        if high & 0x80 == 0 {
            bytes[place] = byte;
        } else {
            bytes.insert(place, byte);
        }
    }
    bytes
}
