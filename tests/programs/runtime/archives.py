import bz2
import hashlib
import hmac
import lzma
import sys
import tempfile
import zipfile
import zlib
from compression import zstd

data = b"".join(b"line %d\n" % number for number in range(50_000))
for module, decompressor in [(bz2, bz2.BZ2Decompressor), (lzma, lzma.LZMADecompressor), (zstd, zstd.ZstdDecompressor)]:
    reader = decompressor()
    pieces = [reader.decompress(module.compress(data) + b"tail", 1000)]
    while not reader.eof:
        pieces.append(reader.decompress(b"", 1000))
    print(module.__name__, b"".join(pieces) == data, max(map(len, pieces)), reader.unused_data)

writer, reader = zlib.compressobj(zdict=b"line "), zlib.decompressobj(zdict=b"line ")
print(reader.decompress(writer.compress(data) + writer.flush(), 7), reader.flush() == data[7:], zlib.crc32(data))
try:
    zlib.decompress(zlib.compress(data)[:-9])
except zlib.error as error:
    print(error)

with tempfile.TemporaryDirectory() as folder:
    with zipfile.ZipFile(f"{folder}/code.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zipped.py", "answer = 42")
    sys.path.append(archive.filename)
    print(__import__("zipped").answer)

print(hmac.digest(b"k" * 200, data, "sha3_256").hex())
print(hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 100, 25).hex())
print(hashlib.scrypt(b"password", salt=b"salt", n=16, r=1, p=1, dklen=8).hex())

for options in {"preset": -1}, {"filters": [{"id": lzma.FILTER_LZMA2, "preset": -1}]}:
    try:
        lzma.LZMACompressor(**options)
    except ValueError:
        print("a negative preset is refused")
