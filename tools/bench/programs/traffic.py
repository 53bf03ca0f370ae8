"""Reads a web server's log, splits it into visits, and reports as CSV and JSON."""

import csv
import io
import json
import random
import re
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import parse_qs, urlsplit

LINE = re.compile(r'(\S+) \[([^\]]+)\] "(\w+) (\S+)" (\d{3}) (\d+|-) ([\d.]+)')
PAGES = ["/", "/shop/item/{}", "/search?q=word{}&page=2", "/cart", "/static/{}.png", "/users/{}/orders"]


@dataclass(slots=True)
class Request:
    client: str
    time: datetime
    route: str
    query: dict[str, list[str]]
    status: int
    size: int
    seconds: float


def write_log(log: io.StringIO, lines: int) -> None:
    dice, now = random.Random(3), datetime(2024, 5, 1)
    for _ in range(lines):
        now += timedelta(seconds=dice.randrange(8))
        client = f"client-{dice.randrange(400)}"
        page = dice.choice(PAGES).format(dice.randrange(300))
        status = dice.choices([200, 304, 404, 500], [85, 9, 5, 1])[0]
        size = "-" if status == 304 else dice.randrange(200, 90_000)
        print(f'{client} [{now.isoformat()}] "GET {page}" {status} {size} {dice.random() ** 3:.3f}', file=log)


def parse(lines: Iterable[str]) -> Iterator[Request]:
    for line in lines:
        if found := LINE.match(line):
            client, time, _, target, status, size, seconds = found.groups()
            parts = urlsplit(target)
            route, length = re.sub(r"\d+", "N", parts.path), 0 if size == "-" else int(size)
            query = parse_qs(parts.query)
            yield Request(client, datetime.fromisoformat(time), route, query, int(status), length, float(seconds))


def visits(requests: list[Request]) -> list[list[Request]]:
    by_client: dict[str, list[list[Request]]] = defaultdict(list)
    for request in requests:
        own = by_client[request.client]
        if not own or request.time - own[-1][-1].time > timedelta(minutes=30):
            own.append([])
        own[-1].append(request)
    return [visit for own in by_client.values() for visit in own]


def main() -> None:
    log = io.StringIO()
    write_log(log, 90_000)
    log.seek(0)
    requests = list(parse(log))
    by_route = defaultdict(list)
    for request in requests:
        by_route[request.route].append(request)
    report = csv.writer(sys.stdout, lineterminator="\n")
    for route, served in sorted(by_route.items()):
        slowest = statistics.quantiles((request.seconds for request in served), n=20)[-1]
        errors = sum(request.status >= 400 for request in served)
        report.writerow([route, len(served), errors, sum(request.size for request in served), f"{slowest:.3f}"])
    summary = {
        "searches": Counter(word for request in requests for word in request.query.get("q", [])).most_common(3),
        "busiest": Counter(request.time.strftime("%a %H") for request in requests).most_common(3),
        "journeys": Counter(" ".join(step.route for step in visit[:2]) for visit in visits(requests)).most_common(3),
    }
    print(json.dumps(summary))


main()
