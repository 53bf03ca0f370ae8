import base64
import binascii
import hashlib
import json
import re
import unicodedata

print(re.sub(r"(?P<word>\w+)@(\d)?", r"\2<\g<word>>", "a@1 b@ c"), re.split(r"(,)|;", "a,b;c"))
print([found.span() for found in re.finditer(rb"x*", bytearray(b"axx"))], re.compile("a", re.I))

document = {"text": "é\n😀", "items": [1, 2.5, None, True, {}], 3: -(10**20)}
print(json.dumps(document, indent=1))
print(ascii(json.loads(json.dumps(document))))
for broken in ("[1,]", '{"a" 1}', '"\\x"', '"open'):
    try:
        json.loads(broken)
    except json.JSONDecodeError as error:
        print(error)

for name in sorted(hashlib.algorithms_guaranteed):
    state = hashlib.new(name, b"abc")
    print(name, state.block_size, (state.hexdigest(8) if name.startswith("shake") else state.hexdigest())[:16])
print(
    base64.b64encode(b"any carnal"), base64.b64decode("YW55\nIGM="), binascii.crc32(b"abc"), binascii.crc_hqx(b"abc", 1)
)

print(unicodedata.name("é"), unicodedata.decomposition("½"), unicodedata.east_asian_width("語"))
print(ascii(unicodedata.normalize("NFKC", "ﬁe\u0301")), "bücher.example".encode("idna"))
