"""Text long enough to cross the pieces in which codecs work, and ints long enough to divide by their leading bits."""

import random
import unicodedata
import zlib

random.seed(3)
ALPHABETS = ["a \xe9\xff", "ab \xe9\u20ac\u3042", "a\xe9\u3042\U0001f600", "a\u3042\udc80", "ae\u0301\u0323\xe9\ufb01 "]
for alphabet in ALPHABETS:
    text = "".join(random.choices(alphabet, k=10_000))
    results = [unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    results.append(text.translate({97: 98, 98: "xy", 32: None, 0xE9: 0xFF}))
    for encoding in "utf-8", "utf-16-be", "cp1252", "shift_jis":
        encoded = text.encode(encoding, "backslashreplace")
        results += [encoded, encoded.decode(encoding), encoded[1:-1].decode(encoding, "replace")]
    print(zlib.crc32(ascii(results).encode()))
print(zlib.crc32(random.randbytes(300_000).decode(errors="replace").encode()))

divisor = random.getrandbits(5000)
for low_bits in 0, 2**4000 - 1:
    divisor = divisor >> 4000 << 4000 | low_bits
    for quotient in 1, 9, 2**64, random.getrandbits(700):
        for remainder in 0, 1, divisor // 2, divisor - 1:
            dividend = quotient * divisor + remainder
            assert divmod(dividend, divisor) == (dividend // divisor, dividend % divisor) == (quotient, remainder)
print(-7.0 % 3.0, 7.0 % -3.0, -6.0 % 3.0, divmod(2.0**63, 10.0), divmod(-(2.0**63), -1.0), divmod(2.0**62, 2.0**53 - 1))
