"""Times two CPU-bound jobs on InterpreterPoolExecutor, one after the other and then at once."""

import statistics
import sys
import time
from concurrent.futures import InterpreterPoolExecutor

JOBS = 2
SIZE = 1_500_000


def job(size: int) -> int:
    """Allocates, hashes and calls, so that anything the interpreters shared would show."""

    class Word:
        def __init__(self, number: int) -> None:
            self.text = str(number * number % 5003)

    counts: dict[str, int] = {}
    for _ in range(4):
        for number in range(size):
            text = Word(number).text
            counts[text] = counts.get(text, 0) + len([number, text])
    return sum(counts.values())


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    in_turn, at_once = [], []
    with InterpreterPoolExecutor(JOBS) as pool:
        list(pool.map(job, [SIZE // 10] * JOBS))
        for _ in range(runs):
            start = time.perf_counter()
            first = [pool.submit(job, SIZE).result() for _ in range(JOBS)]
            middle = time.perf_counter()
            second = list(pool.map(job, [SIZE] * JOBS))
            at_once.append(time.perf_counter() - middle)
            in_turn.append(middle - start)
            assert first == second == [8 * SIZE] * JOBS
    serial, parallel = statistics.median(in_turn), statistics.median(at_once)
    print(f"{serial:.2f} s in turn, {parallel:.2f} s at once: {serial / parallel:.2f}x")


if __name__ == "__main__":
    main()
