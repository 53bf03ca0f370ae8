"""An asyncio TCP echo server on loopback, which exits when its clients have left.

Usage: echo.py protocol|streams CLIENTS PORT_FILE. With BENCH_UVLOOP set, it runs on uvloop.
"""

import asyncio
import os
import sys
from typing import cast

departures: asyncio.Queue[None] = asyncio.Queue()


class Echo(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.transport.write(data)

    def connection_lost(self, error: Exception | None) -> None:
        departures.put_nowait(None)


async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(65536):
        writer.write(data)
        await writer.drain()
    writer.close()
    departures.put_nowait(None)


async def serve(style: str, clients: int, port_file: str) -> None:
    if style == "protocol":
        server = await asyncio.get_running_loop().create_server(Echo, "127.0.0.1", 0)
    else:
        server = await asyncio.start_server(echo, "127.0.0.1", 0)
    with open(port_file, "w") as file:
        print(server.sockets[0].getsockname()[1], file=file)
    for _ in range(clients):
        await departures.get()
    server.close()


if __name__ == "__main__":
    if "BENCH_UVLOOP" in os.environ:
        from uvloop import run
    else:
        from asyncio import run
    run(serve(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
