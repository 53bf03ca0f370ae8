import gc
import io
import os
import tempfile
import warnings

warnings.simplefilter("ignore", ResourceWarning)

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "notes.txt")
    for encoding in ("utf-8", "utf-16"):
        with open(path, "w+", encoding=encoding, newline="\r\n") as file:
            file.write("première\nдва\nlast")
            print(file.buffer.raw.mode)
        with open(path, encoding=encoding) as file:
            file.readline()
            file.read(1)
            place = file.tell()
            rest = list(file)
            file.seek(place)
            print(ascii(rest), file.read() == "".join(rest), ascii(file.newlines))

    with open(path, "wb+", buffering=4) as file:
        file.write(b"0123456789")
        file.seek(2)
        file.read(1)
        file.write(b"ab")
        print(file.tell(), file.read(), file.seek(0), file.readline())

    cycle = [open(path, "w", encoding="ascii")]
    cycle.append(cycle)
    cycle[0].write("kept")
    cycle[0].flush()
    del cycle
    gc.collect()
    open(path, "a", encoding="ascii").write(" and closed")
    print(open(path, "rb").read())

memory = io.StringIO("a\r\nb\rc", newline=None)
memory.seek(7)
memory.write("d")
print(ascii(memory.getvalue()), ascii(memory.newlines))
