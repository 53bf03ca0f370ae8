"""Does mixed work in several VMs, each with several threads, and checks that the memory in use stays flat."""

import argparse
import statistics
import subprocess
import sys

from harness import PRELUDES

ALLOWED_GROWTH = 1.1

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyvm", required=True)
    parser.add_argument("--seconds", type=int, default=3600, help="how long to run (default: %(default)s)")
    options = parser.parse_args()
    command = [options.pyvm, "-B", PRELUDES / "mixed_work.py", str(options.seconds)]
    sizes = [int(line) / 2**20 for line in subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()]
    if len(sizes) < 8:
        sys.exit("too few rounds to judge; run it for longer")
    # The first quarter is for warming up.
    early, late = (statistics.median(sizes[len(sizes) * n // 4 : len(sizes) * (n + 1) // 4]) for n in (1, 3))
    print(f"{len(sizes)} rounds; {early:.1f} MB resident in the second quarter, and {late:.1f} MB in the last")
    sys.exit(late > early * ALLOWED_GROWTH)
