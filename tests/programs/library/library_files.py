import json
import os
import pathlib
import sysconfig

folder = os.path.dirname(json.__file__)
print(os.path.isdir(folder), os.path.isfile(json.__file__), "decoder.py" in os.listdir(folder))
with open(json.__file__, "rb") as file:
    source = file.read()
print(b"def loads(" in source, len(source) == os.stat(json.__file__).st_size)
print(sorted(path.name for path in pathlib.Path(folder).glob("*coder.py")))
print(sysconfig.get_path("stdlib") == os.path.dirname(folder))
