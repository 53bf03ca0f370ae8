import collections
import io
import pickle


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y


loop = ([],)
loop[0].append(loop)
shared = "é" * 3
sample = [
    None,
    True,
    -1,
    2**70,
    1.5,
    shared,
    shared,
    b"\xff",
    {1},
    frozenset({2}),
    {"a": (1, 2, 3, 4)},
    bytearray(b"x"),
]
for protocol in range(6):
    data = pickle.dumps(sample, protocol)
    again = pickle.loads(data)
    print(protocol, again == sample, again[5] is again[6], data == pickle._dumps(sample, protocol), len(data))
    copy = pickle.loads(pickle.dumps(loop, protocol))
    print(copy[0][0] is copy, vars(pickle.loads(pickle.dumps(Point(1, [2]), protocol))))

# Several pickles in one file, with frames and a payload too large for one.
file = io.BufferedRandom(io.BytesIO())
items = [list(range(40000)), b"x" * 100000, collections.deque("ab")]
for item in items:
    pickle.dump(item, file)
file.seek(0)
print([pickle.load(file) == item for item in items], file.read())

buffers = []
data = pickle.dumps(pickle.PickleBuffer(b"abc"), buffer_callback=buffers.append)
print(bytes(pickle.loads(data, buffers=buffers)))

try:
    pickle.dumps({"key": [Point(lambda: 0, 0)]})
except pickle.PicklingError as error:
    print(error.__notes__)
for damaged in [b"", b"\x80\x05\x8e" + b"\xff" * 7 + b"\x0f", b"(a.", b"h\x07.", b"\x00"]:
    try:
        pickle.load(io.BytesIO(damaged))
    except (EOFError, pickle.UnpicklingError, MemoryError) as error:
        print("refused" if b"\x8e" in damaged else repr(error))

point = Point(1, 2)
print(point.__getstate__() is point.__dict__, pickle.loads(pickle.dumps(point)).__dict__ is point.__dict__)
