import os
import signal
import threading
from concurrent import interpreters
from concurrent.futures import InterpreterPoolExecutor


class Point:
    def __init__(self, x):
        self.x = x


def fail():
    raise KeyError("missing")


def refusal(action):
    try:
        action()
    except interpreters.ExecutionFailed as error:
        return error.excinfo.type.__name__
    except Exception as error:
        return type(error).__name__


def open_descriptors():
    return len(os.listdir("/proc/self/fd"))


def main():
    other = interpreters.create()
    other.prepare_main(base=40, items=(1.5, "é", b"x", None, True))
    other.exec("import sys; sys.marker = base + 2; print(sys.marker, items, flush=True)")
    print(hasattr(os.sys, "marker"), other.is_running(), len(interpreters.list_all()), flush=True)
    print(other.call(lambda a, b: [a * b], 2**80, b=2))
    print(refusal(lambda: other.call(fail)), refusal(lambda: other.call(print, threading.Lock())))
    print(refusal(lambda: other.exec("import os; os.fork()")))
    print(refusal(lambda: other.exec(f"import signal; signal.signal({signal.SIGUSR1}, print)")))
    print(refusal(lambda: other.exec("import threading; threading.Thread(daemon=True)")))

    memory = bytearray(b"abc")
    other.prepare_main(view=memoryview(memory))
    other.exec("view[0] = 65; del view")
    print(memory)

    queue = interpreters.create_queue(2)
    other.prepare_main(queue=queue)
    other.exec("queue.put(memoryview(bytearray(b'lent'))); queue.put([1])")
    print(queue.full(), refusal(lambda: queue.put_nowait(0)))
    lent = queue.get()
    other.close()
    print(bytes(lent), queue.get(), refusal(queue.get_nowait), refusal(other.close))

    before = open_descriptors()
    for _ in range(20):
        short = interpreters.create()
        short.exec("import os; file = open(os.devnull); cycle = [file]; cycle.append(cycle)")
        short.exec("steps = (x for x in cycle); next(steps); frame = steps.gi_frame")
        short.close()
    print(open_descriptors() - before)

    with InterpreterPoolExecutor(2) as pool:
        print(list(pool.map(pow, range(5), [2] * 5)), repr(pool.submit(fail).exception()))
        print(pool.submit(lambda point: point.x + 1, Point(4)).result())


if __name__ == "__main__":
    main()
