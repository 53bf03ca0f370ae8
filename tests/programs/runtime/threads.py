import contextvars
import io
import os
import signal
import sys
import threading
import time
import warnings


def run(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


# A busy loop does not keep other threads from running.
flags = []


def spin():
    while not flags:
        pass


run(spin, lambda: flags.append(1))

total, lock = 0, threading.Lock()


def add():
    global total
    for _ in range(20_000):
        with lock:
            total += 1


sys.setswitchinterval(1e-5)
run(add, add, add)
sys.setswitchinterval(0.005)
print(total)

# A blocked read lets the writer run.
reader, writer = os.pipe()
run(lambda: print(os.read(reader, 5)), lambda: (time.sleep(0.01), os.write(writer, b"hello")))


class Noisy:
    def __del__(self):
        print("dropped with its thread")


class Counter(threading.local):
    def __init__(self, start):
        self.count = start


counter, variable = Counter(5), contextvars.ContextVar("variable", default="unset")
counter.count += 1
variable.set("main")
run(lambda: (print(counter.count, variable.get()), setattr(counter, "noisy", Noisy())))
print(vars(counter))


class Slow(io.RawIOBase):
    def __init__(self):
        self.written = bytearray()

    def writable(self):
        return True

    def write(self, data):
        time.sleep(0.0001)
        self.written += data
        return len(data)


stream = io.BufferedWriter(Slow(), 8)
run(*[lambda: [stream.write(b"abcde") for _ in range(50)]] * 4)
stream.flush()
print(stream.raw.written == b"abcde" * 200)

started, stop = threading.Event(), threading.Event()


def parked():
    started.set()
    stop.wait()


waiter = threading.Thread(target=parked)
waiter.start()
started.wait()
frame, names = sys._current_frames()[waiter.ident], []
while frame:
    names.append(frame.f_code.co_name)
    frame = frame.f_back
print("parked" in names, flush=True)

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    if (child := os.fork()) == 0:
        run(lambda: print("child", waiter.is_alive(), flush=True))
        os._exit(0)
os.waitpid(child, 0)
print([warning.category.__name__ for warning in caught])
stop.set()

# Ctrl-C reaches the main thread while it waits for a lock.
lock.acquire()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.05, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
try:
    lock.acquire()
except KeyboardInterrupt:
    print("interrupted")

flags.clear()
threading.Thread(target=spin, daemon=True).start()
threading.Timer(0.02, print, ("the program waits for this",)).start()
