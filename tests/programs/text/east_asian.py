import codecs
import unicodedata

text = "漢字 か゚ 한 ~ \U0001f600"
for name in ("gb18030", "hz", "big5", "cp949", "euc_kr", "shift_jis_2004", "euc_jp", "iso2022_jp", "iso2022_kr"):
    encoded = text.encode(name, "replace")
    pieces = codecs.iterdecode((bytes([byte]) for byte in encoded), name)
    print(name, encoded, ascii("".join(pieces)), b"".join(codecs.iterencode(text, name, "replace")) == encoded)
for broken in (b"a\x88", b"\x81 b"):
    try:
        broken.decode("shift_jis")
    except UnicodeDecodeError as error:
        print(error)
print(ascii(unicodedata.lookup("KEYCAP DIGIT ONE")), unicodedata.ucd_3_2_0.decimal("\xb2"))
