//! Base 64 and uuencoding, which both spell three bytes with four characters.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const INVALID: u8 = 0xff;
const DIGITS: [u8; 256] = {
    let (mut digits, mut digit) = ([INVALID; 256], 0);
    while digit < 64 {
        digits[ALPHABET[digit] as usize] = digit as u8;
        digit += 1;
    }
    digits
};

/// Appends four characters for every three bytes, the last of which are filled out with zeros.
#[inline]
fn spell(bytes: &[u8], out: &mut Vec<u8>, character: impl Fn(u8) -> u8) {
    let quad = |&[a, b, c]: &[u8; 3]| [a >> 2, a << 4 | b >> 4, b << 2 | c >> 6, c].map(|digit| character(digit & 63));
    let (triples, rest) = bytes.as_chunks();
    let start = out.len();
    out.resize(start + 4 * triples.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(triples).for_each(|(place, triple)| *place = quad(triple));
    if let [first, ..] = *rest {
        out.extend(quad(&[first, rest.get(1).copied().unwrap_or(0), 0]));
    }
}

#[inline]
fn triple([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]
}

pub fn to_base64(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len() / 3 * 4 + 5);
    spell(bytes, &mut text, |digit| ALPHABET[usize::from(digit)]);
    text[(bytes.len() * 4).div_ceil(3)..].fill(b'=');
    text
}

pub fn from_base64(text: &[u8], is_strict: bool) -> Result<Vec<u8>, String> {
    let (mut bytes, mut len) = (vec![0; text.len() / 4 * 3 + 2], 0);
    for (place, quad) in bytes.as_chunks_mut().0.iter_mut().zip(text.as_chunks::<4>().0) {
        let [a, b, c, d] = quad.map(|character| DIGITS[usize::from(character)]);
        if a | b | c | d == INVALID {
            break;
        }
        (*place, len) = (triple([a, b, c, d]), len + 3);
    }
    bytes.truncate(len);
    let (mut quad, mut filled, mut pads) = ([0; 4], 0, 0);
    for (position, &character) in text.iter().enumerate().skip(bytes.len() / 3 * 4) {
        let complaint = match DIGITS[usize::from(character)] {
            _ if character == b'=' => {
                pads += 1;
                match filled {
                    _ if position == 0 => "Leading padding not allowed",
                    1 if is_strict => break,
                    2.. if filled + pads <= 4 => continue,
                    _ => "Excess padding not allowed",
                }
            }
            INVALID => "Only base64 data is allowed",
            _ if is_strict && pads > 0 && filled + pads == 4 => "Excess data after padding",
            _ if is_strict && pads > 0 => "Discontinuous padding not allowed",
            digit => {
                quad[filled] = digit;
                (filled, pads) = ((filled + 1) % 4, 0);
                bytes.extend((filled == 0).then(|| triple(quad)).into_iter().flatten());
                continue;
            }
        };
        if is_strict {
            return Err(complaint.into());
        }
    }
    match filled {
        0 => {}
        1 => {
            let count = format!("number of data characters ({})", bytes.len() / 3 * 4 + 1);
            return Err(format!("Invalid base64-encoded string: {count} cannot be 1 more than a multiple of 4"));
        }
        _ if filled + pads < 4 => return Err("Incorrect padding".into()),
        _ => bytes.extend_from_slice(&triple(quad)[..filled - 1]),
    }
    Ok(bytes)
}

pub fn to_uu(bytes: &[u8], uses_backtick: bool) -> Result<Vec<u8>, String> {
    if bytes.len() > 45 {
        return Err("At most 45 bytes at once".into());
    }
    let character = |digit| if digit == 0 && uses_backtick { b'`' } else { b' ' + digit };
    let mut line = vec![character(bytes.len() as u8)];
    spell(bytes, &mut line, character);
    line.push(b'\n');
    Ok(line)
}

pub fn from_uu(line: &[u8]) -> Result<Vec<u8>, String> {
    let Some((len, text)) = line.split_first() else { return Err("Missing length byte".into()) };
    let len = usize::from(len.wrapping_sub(b' ') & 63);
    let (text, trailer) = text.split_at(text.len().min((len * 4).div_ceil(3)));
    // Spaces at the end of a line may have been lost on the way.
    let mut digits = [0; 84];
    for (digit, &character) in digits.iter_mut().zip(text) {
        *digit = match character {
            b'\n' | b'\r' => 0,
            b' '..=b'`' => (character - b' ') & 63,
            _ => return Err("Illegal char".into()),
        };
    }
    if !trailer.iter().all(|character| b" `\n\r".contains(character)) {
        return Err("Trailing garbage".into());
    }
    Ok(digits.as_chunks().0.iter().copied().flat_map(triple).take(len).collect())
}
