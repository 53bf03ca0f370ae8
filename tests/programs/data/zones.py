import io
import struct
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


def zone_file(rule):
    header = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 0, 0)
    return io.BytesIO(header + header + b"\n" + rule + b"\n")


for rule in (b"CET-1CEST,M3.5.0,M10.5.0/3", b"<+1030>-10:30<+11>-11,M10.1.0,M4.1.0", b"EST5EDT,0/0,J365/25"):
    zone = ZoneInfo.from_file(zone_file(rule), key="Test/Zone")
    moment, previous = datetime(2031, 1, 1, tzinfo=UTC), None
    while moment.year == 2031:
        local = moment.astimezone(zone)
        if local.utcoffset() != previous:
            print(local, local.fold, local.tzname(), local.dst(), local.timestamp() == moment.timestamp())
        moment, previous = moment + timedelta(minutes=30), local.utcoffset()
try:
    ZoneInfo.from_file(zone_file(b"CET-1CEST,M13.1.0,M1.1.0"))
except ValueError:
    print("refused")
