"""What pip, setuptools, cloudpickle and coverage ask of the interpreter."""

import dis
import subprocess
import sys
import sysconfig

print(subprocess.check_output([sys.executable, "-m", "pip", "--version"]).split()[0])
print(None in sysconfig.get_config_vars("CC", "CXX", "CFLAGS", "CCSHARED", "LDSHARED", "SHLIB_SUFFIX", "AR", "ARFLAGS"))
print(type(vars(str)["maketrans"]), vars(str)["maketrans"].__func__ is str.maketrans)


def follow_jumps(code):
    """Walk the bytes two at a time, and give where each unconditional jump goes."""
    raw, upper = code.co_code, 0
    for offset in range(0, len(raw), 2):
        opcode, argument, after = raw[offset], upper << 8 | raw[offset + 1], offset + 2
        upper = argument if opcode == dis.EXTENDED_ARG else 0
        if opcode in (dis.opmap["JUMP_FORWARD"], dis.opmap["JUMP_BACKWARD"]):
            while after < len(raw) and raw[after] == dis.opmap["CACHE"]:
                after += 2
            yield after + (-2 if opcode == dis.opmap["JUMP_BACKWARD"] else 2) * argument


loop = compile("while True:\n  if a:\n" + "    f(a, b)\n" * 200 + "  else:\n    g()\n  h()\n", "loop", "exec")
targets = set(follow_jumps(loop))
print(len(targets), targets <= set(dis.findlabels(loop.co_code)), loop.replace(co_code=loop.co_code) == loop)

sys.settrace(lambda frame, event, argument: print(event, type(frame.f_lineno)))
for module in "", "pass", "x: int":
    exec(module, {})
sys.settrace(None)


class Plain(type):
    def __getattribute__(cls, name):
        return object.__getattribute__(cls, name)


class Model(metaclass=Plain):
    table, __name__ = "users", "hidden"


print(Model.table, Model.__name__)
