"""Threads, locks and queues."""

import contextvars
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from inputs import (
    count,
    ints,
    on,
    words,
)

LEVEL = contextvars.ContextVar("level", default=0)


@on(count)
def locks(size: int) -> object:
    lock, reentrant, total = threading.Lock(), threading.RLock(), 0
    for step in range(size):
        with lock, reentrant:
            total += step
    return total


@on(count)
def local_state(size: int) -> object:
    local = threading.local()
    local.total = 0
    for step in range(size):
        token = LEVEL.set(step)
        local.total += LEVEL.get()
        LEVEL.reset(token)
    return local.total


@on(count, large=100)
def start_and_join(size: int) -> object:
    done: list[int] = []
    for index in range(size):
        thread = threading.Thread(target=done.append, args=(index,))
        thread.start()
        thread.join()
    return done


@on(ints, large=3_000)
def producer(numbers: list[int]) -> object:
    channel = queue.Queue[int](100)
    thread = threading.Thread(target=lambda: list(map(channel.put, numbers)))
    thread.start()
    received = [channel.get() for _ in numbers]
    thread.join()
    return received


@on(ints)
def simple_queue(numbers: list[int]) -> object:
    channel = queue.SimpleQueue[int]()
    for number in numbers:
        channel.put(number)
    return [channel.get() for _ in numbers]


@on(words, large=1_000)
def pool(items: list[str]) -> object:
    with ThreadPoolExecutor(2) as executor:
        return list(executor.map(len, items))
