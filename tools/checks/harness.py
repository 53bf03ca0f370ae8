"""What the checks share: their options, and running many cases in each process of an interpreter."""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
PRELUDES = FOLDER.parents[1] / "tests/checks"
CPYTHON = [sys.executable]
ENVIRONMENT = os.environ | {"RUST_BACKTRACE": "0"}


@dataclass(frozen=True)
class Death:
    """How a case ended its process."""

    cause: str
    last_words: list[str]


OUT_OF_TIME = "out of time"

type Outcome = list[str] | Death


def parse_options(description: str | None, count: int | None = None) -> argparse.Namespace:
    """A check that makes random cases gives how many it makes by default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--pyvm", type=lambda path: str(Path(path).resolve()), required=True)
    if count is not None:
        parser.add_argument("--count", type=int, default=count, help="how many cases (default: %(default)s)")
        parser.add_argument("--seed", type=int, default=0, help="the number of the first case")
    return parser.parse_args()


def batches(options: argparse.Namespace) -> Iterator[tuple[int, ...]]:
    """The numbers of the cases, as many at a time as one process takes."""
    return itertools.batched(range(options.seed, options.seed + options.count), 1000, strict=False)


def describe_death(status: int, errors: str) -> Death:
    cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    lines = [line for line in errors.splitlines() if line.strip() and "RUST_BACKTRACE" not in line]
    return Death(OUT_OF_TIME if -status in (signal.SIGPROF, signal.SIGALRM) else cause, lines[-3:])


def run_cases(
    interpreter: Sequence[str], prelude: str | None, cases: Sequence[str], seconds: int = 5, memory: int = 2 << 30
) -> list[Outcome]:
    """Each case runs after the prelude, in a namespace of its own. After a death, a new process takes the rest."""
    outcomes: list[Outcome] = []
    with tempfile.TemporaryDirectory() as folder:
        job, results = Path(folder, "job"), Path(folder, "results")
        settings = {
            "prelude": (PRELUDES / prelude).read_text() if prelude else "",
            "seconds": seconds,
            "memory": memory,
        }
        job.write_text(json.dumps({"cases": cases, **settings}))
        while len(outcomes) < len(cases):
            results.write_text("")
            command = [*interpreter, "-B", "-Wignore", *map(str, (FOLDER / "worker.py", job, results, len(outcomes)))]
            run = subprocess.run(command, cwd=folder, env=ENVIRONMENT, input="", capture_output=True, errors="replace")
            outcomes += map(json.loads, results.read_text().splitlines())
            if len(outcomes) < len(cases):
                outcomes.append(describe_death(run.returncode, run.stderr))
            elif run.returncode != 0:
                outcomes[-1] = describe_death(run.returncode, run.stderr)
    return outcomes


def conclude(failures: int, total: int, noun: str) -> None:
    print(f"{total - failures} of {total} {noun} passed")
    sys.exit(failures > 0)


def check_survival(options: argparse.Namespace, write_case: Callable[[int], str]) -> None:
    """A case passes if the process outlives it, or if it takes too long on CPython as well."""
    failures = 0
    for numbers in batches(options):
        cases = [write_case(number) for number in numbers]
        for number, case, outcome in zip(numbers, cases, run_cases([options.pyvm], None, cases, 1), strict=True):
            if isinstance(outcome, Death):
                if outcome.cause != OUT_OF_TIME or isinstance(run_cases(CPYTHON, None, [case], 1)[0], list):
                    failures += 1
                    print(f"case {number}: {outcome.cause}", *outcome.last_words, sep="\n  ", flush=True)
            elif outcome:
                failures += 1
                print(f"case {number} could not run: {outcome}")
    conclude(failures, options.count, "cases")
