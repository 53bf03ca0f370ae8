"""The faults that stdlib/build/fixes.txt repairs."""

import asyncio
import configparser
import gettext
import http.client
import io
import ipaddress
import logging
import os
import plistlib
import sqlite3
import ssl
import tarfile
import tempfile
import urllib.request
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import XMLGenerator


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, error)


with tempfile.TemporaryDirectory() as folder:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("../outside/../inside/file"))
    with tarfile.open(fileobj=io.BytesIO(packed.getvalue())) as archive:
        archive.extractall(f"{folder}/inside")
    print(os.listdir(folder), os.listdir(f"{folder}/inside"))

for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(io.BytesIO(), "w", method) as archive:
        archive.writestr("zeros", bytes(1 << 20))
        with archive.open("zeros") as member:
            print(len(member.read1(10)), len(member.peek()) < 10_000, len(member.read()))


class Server:
    def __init__(self, answer):
        self.makefile = lambda mode: io.BytesIO(answer)


attempt(http.client.HTTPResponse(Server(b"HTTP/1.1 100 Continue\r\n\r\n" * 200)).begin)
response = http.client.HTTPResponse(Server(b"HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n0\n" + b"A: b\n" * 200))
response.begin()
attempt(response.read)

passwords = urllib.request.HTTPPasswordMgr()
passwords.add_password("realm", "https://example.test/", "user", "secret")
print([passwords.find_user_password("realm", f"{scheme}://example.test/a") for scheme in ("https", "http")])
attempt(lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO()))
print("\u13a0\u13a0".encode("idna"), ipaddress.ip_address("fe80::1%eth0").exploded)

writer = XMLGenerator(text := io.StringIO())
writer.startPrefixMapping("n", 'a"&<')
writer.startElementNS((None, "e"), None, {})
tree = ElementTree.fromstring("<a>\xa0<b/><b/></a>")
ElementTree.indent(tree)
print(text.getvalue(), ElementTree.tostring(tree), len(tree.findall("b[2]")))

database = sqlite3.connect(":memory:")
database.executescript("""create table "it's" (a); insert into "it's" values (1)""")
print(list(database.iterdump())[2])
database.close()

settings = configparser.ConfigParser(delimiters=(" ", "="))
settings.read_string("[s]\nkey some value")
print(dict(settings["s"]), gettext.c2py("!n + 1")(0), plistlib.loads(plistlib.dumps({1: 1, "a": 2}, skipkeys=True)))

logger = logging.Logger("removal")
for name in "first", "second":
    logger.addHandler(handler := logging.Handler())
    handler.emit = lambda record, name=name, handler=handler: (logger.removeHandler(handler), print(name))
logger.error("to both")


async def cancel_server_with_client():
    server = await asyncio.start_server(lambda reader, writer: clients.put_nowait(writer), "127.0.0.1", 0)
    clients, serving = asyncio.Queue(), asyncio.create_task(server.serve_forever())
    reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
    accepted = await clients.get()
    accepted.writelines([b"sent", b""])
    serving.cancel()
    print(await asyncio.wait_for(reader.read(), 60))
    writer.close()


asyncio.run(cancel_server_with_client())
