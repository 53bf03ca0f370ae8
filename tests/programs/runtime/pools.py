"""A process pool whose workers retire finishes its work, or fails it, but never leaves it waiting."""

import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def start():
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    return pool, [pool.submit(abs, -n) for n in range(3)]


if __name__ == "__main__":
    pool, futures = start()
    pool.shutdown(wait=False)
    print([future.result(30) for future in futures])

    futures = start()[1]
    gc.collect()
    errors = [future.exception(30) for future in futures]
    print([type(error).__name__ for error in errors], errors[1] is errors[2])
