"""Gives damaged data to each of pyvm's own parsers, and uses what they accept. The process must survive."""

import contextlib
import random
import runpy
import signal
import sys
from collections.abc import Callable
from functools import cache

from harness import PRELUDES, check_survival, parse_options

INPUTS = 100
EDGES = b"\x00\x01\x02\x03\x7f\x80\xfe\xff"


@cache
def formats() -> dict[str, tuple[list[bytes], Callable[[bytes], object]]]:
    return dict(runpy.run_path(str(PRELUDES / "formats.py"))["FORMATS"])


def damage(generator: random.Random, sample: bytes) -> bytes:
    data = bytearray(sample)
    for _ in range(generator.choice((1, 1, 2, 3, 6))):
        at, other = generator.randrange(len(data)), generator.randrange(len(sample))
        match generator.randrange(8):
            case 0:
                data[at] = generator.randrange(256)
            case 1:
                data[at] = generator.choice(EDGES)
            case 2 | 3:
                data[at] = (data[at] + generator.choice((-2, -1, 1, 2))) % 256
            case 4:
                data[at] = sample[other]
            case 5:
                data[at:at] = sample[other : other + generator.randint(1, 20)]
            case 6:
                data[at : at + generator.randint(2, 20)] = sample[other : other + 1]
            case 7:
                # Instructions are of this size.
                at, other = at - at % 20, other - other % 20
                data[at : at + 20] = sample[other : other + 20]
    return bytes(data)


def feed(number: int) -> None:
    """Runs in the interpreter under test. Each input goes to standard error first, where a crash leaves it last."""
    generator = random.Random(number)
    name = list(formats())[number % len(formats())]
    samples, read = formats()[name]
    read(generator.choice(samples))
    # Damaged code may loop for ever.
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    for _ in range(INPUTS):
        data = damage(generator, generator.choice(samples))
        print(f"{name}: {data!r:.500}", file=sys.stderr)
        with contextlib.suppress(BaseException):
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
                read(data)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    check_survival(parse_options(__doc__, count=600), lambda number: f"import damage; damage.feed({number})")
