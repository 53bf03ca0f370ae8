//! The quoted-printable encoding.

const LONGEST_LINE: usize = 76;

fn escaped(byte: u8) -> [u8; 3] {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    [b'=', digit(byte >> 4), digit(byte & 15)]
}

pub fn encode(data: &[u8], quotes_blanks: bool, is_text: bool, is_header: bool) -> Vec<u8> {
    let uses_returns = memchr::memchr(b'\n', data).is_some_and(|end| data[..end].ends_with(b"\r"));
    let line_break: &[u8] = if uses_returns { b"\r\n" } else { b"\n" };
    let (mut out, mut column, mut rest) = (Vec::with_capacity(data.len()), 0, data);
    while let Some(&byte) = rest.split_off_first() {
        let next = rest.first();
        let needs_escape = match byte {
            b'=' | 127.. => true,
            b'_' => is_header,
            b'.' => column == 0 && matches!(next, None | Some(b'\n' | b'\r' | 0)),
            b'\r' | b'\n' => !is_text,
            b' ' | b'\t' => quotes_blanks || next.is_none(),
            _ => byte < b' ',
        };
        if !needs_escape && (byte == b'\n' || byte == b'\r' && next == Some(&b'\n')) {
            if let Some(blank) = out.pop_if(|last| matches!(last, b' ' | b'\t')) {
                out.extend(escaped(blank));
            }
            out.extend_from_slice(line_break);
            (column, rest) = (0, &rest[usize::from(byte == b'\r')..]);
            continue;
        }
        let width = if needs_escape { 3 } else { 1 };
        if column + width >= LONGEST_LINE && (needs_escape || next.is_some_and(|&next| next != b'\n')) {
            out.push(b'=');
            out.extend_from_slice(line_break);
            column = 0;
        }
        column += width;
        if needs_escape {
            out.extend(escaped(byte))
        } else {
            out.push(if is_header && byte == b' ' { b'_' } else { byte })
        }
    }
    out
}

pub fn decode(mut text: &[u8], is_header: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some(&byte) = text.split_off_first() {
        let (decoded, used) = match (byte, text) {
            (b'=', [] | [b'\n' | b'\r', ..]) => (None, memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1)),
            (b'=', [b'=', ..]) => (Some(b'='), 1),
            (b'=', &[high, low, ..]) if let Some(byte) = super::hex_pair(high, low) => (Some(byte), 2),
            (b'_', _) if is_header => (Some(b' '), 0),
            _ => (Some(byte), 0),
        };
        out.extend(decoded);
        text = &text[used..];
    }
    out
}
