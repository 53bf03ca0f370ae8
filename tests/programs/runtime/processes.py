import fcntl
import mmap
import multiprocessing
import os
import queue
import selectors
import socket
import subprocess
import sys
import tempfile
import termios


def output_of(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


print(output_of("import os; print(os.getcwd())", preexec_fn=lambda: os.chdir("/")).stdout, end="")
print(output_of("import sys; print(sys.stdin)", preexec_fn=lambda: os.close(0)).stdout, end="")
code = "import faulthandler, time; faulthandler.dump_traceback_later(0.01, exit=True); time.sleep(60)"
print(output_of(code).stderr.splitlines()[::2])
print(os.waitstatus_to_exitcode(os.wait4(os.posix_spawnp("sh", ["sh", "-c", "exit 3"], os.environ), 0)[1]))

with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [-1, -2, 3]))

with tempfile.TemporaryFile() as file:
    file.write(b"one\ntwo\n")
    file.flush()
    fcntl.flock(file, fcntl.LOCK_EX)
    with mmap.mmap(file.fileno(), 0) as memory:
        memory[4:7] = b"TWO"
        print(memory.readline(), memory.find(b"W"), memory[::-3])
        with memoryview(memory):
            try:
                memory.resize(1)
            except BufferError as error:
                print(error)

    # A descriptor travels over a socket.
    sender, receiver = socket.socketpair()
    with sender, receiver, selectors.DefaultSelector() as selector:
        selector.register(receiver, selectors.EVENT_READ)
        socket.send_fds(sender, [b"here"], [file.fileno()])
        print(type(selector).__name__, len(selector.select(5)))
        message, [copy], *_ = socket.recv_fds(receiver, 10, 1)
        print(message, os.pread(copy, 10, 0))

outer, inner = os.openpty()
termios.tcsetwinsize(inner, (24, 100))
print(os.get_terminal_size(outer).columns, bool(termios.tcgetattr(inner)[3] & termios.ECHO))

try:
    queue.SimpleQueue().get(timeout=0.001)
except queue.Empty:
    print("empty")
