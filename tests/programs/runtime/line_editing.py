"""With readline, input() on a terminal edits, completes and remembers, however little the terminal can do."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

PROGRAM = """
import readline, sys
readline.parse_and_bind("tab: complete")
readline.set_completer(lambda text, state: [text + "berry", None][state])
print([input("fruit? ") for _ in range(3)], file=sys.stderr)
"""

for kind in "xterm", "dumb":
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], env={"TERM": kind}, text=True, **streams) as child:
        os.close(terminal)
        os.write(keyboard, b"blue\t\npeax\br\n\x10s\n")
        with suppress(OSError):
            while os.read(keyboard, 4096):
                pass
        print(kind, child.stderr.read(), end="")
    os.close(keyboard)
