"""A small booking service, for the release's profile: tasks, sockets, threads, a database, files and dates."""

import asyncio
import json
import logging
import os
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

OPENING = datetime(2030, 1, 1, 9, tzinfo=UTC)
database = sqlite3.connect(":memory:")
log = logging.getLogger("bookings")


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async for line in reader:
        request = json.loads(line)
        start = datetime.fromisoformat(request["start"])
        price = (Decimal(request["minutes"]) * Decimal("0.375") + 2).quantize(Decimal("0.01"))
        database.execute("insert into bookings values (?, ?, ?)", (request["guest"], start.timestamp(), str(price)))
        log.info("%s books %s", request["guest"], start.strftime("%d %B, %H:%M"))
        writer.write(f"{price}\n".encode())
        await writer.drain()
    writer.close()


async def book(guest: int, port: int) -> Decimal:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    spent = Decimal()
    for visit in range(200):
        start = OPENING + timedelta(days=visit, minutes=15 * guest)
        request = {"guest": f"guest {guest}", "start": start.isoformat(), "minutes": 20 + visit % 7}
        writer.write(json.dumps(request).encode() + b"\n")
        spent += Decimal((await asyncio.create_task(reader.readline())).decode())
    writer.close()
    return spent


async def take_bookings() -> Decimal:
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        return sum(await asyncio.gather(*(book(guest, port) for guest in range(40))), Decimal())


def total_of(path: Path) -> Decimal:
    with path.open() as invoice:
        return sum((Decimal(line.split()[-1]) for line in invoice), Decimal())


def main(folder: Path) -> None:
    logging.basicConfig(filename=os.devnull, level=logging.INFO)
    database.execute("create table bookings (guest text, start real, price text)")
    spent = asyncio.run(take_bookings())
    for guest, start, price in database.execute("select * from bookings order by start"):
        with open(folder / f"{guest}.txt", "a") as invoice:
            print(datetime.fromtimestamp(start, UTC).date(), price, file=invoice)
    with ThreadPoolExecutor(2) as pool:
        billed = sum(pool.map(total_of, (path for path in folder.iterdir() if path.stat().st_size)))
    assert billed == spent
    print(billed)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
