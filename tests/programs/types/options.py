import os
import subprocess
import sys


def run(options, code, **environment):
    command = [sys.executable, *options, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    print(done.stdout.strip(), done.stderr.splitlines()[-1:])


for code in ("b'a' == 'a'", "b'a' != 97", "str(bytearray())", "print(b'a' == bytearray(b'a'))"):
    run(["-bb"], code)
run(["-X", "dev"], "'a'.encode('ascii', 'unheard of')")
for seed in ("0", "7"):
    run([], "print(hash('abc'), hash(b'abc'), hash('é€'), list({'red', 'green', 'blue'}))", PYTHONHASHSEED=seed)
