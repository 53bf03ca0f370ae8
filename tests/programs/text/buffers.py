import array
import struct

data = bytearray(b"0123456789")
del data[::3]
data[1:2] = b"abc"
del data[:2]
data.extend(data)
print(data, data.hex(" ", -4))

with memoryview(data) as view:
    view[::2] = bytes(6)
    try:
        data.append(1)
    except BufferError as error:
        print(error)
    print(view[:8].cast("H", [2, 2]).tolist(), view[::-3].tobytes())
data.append(1)


class Shrinks:
    def __index__(self):
        data.clear()
        return 1


try:
    data[5] = Shrinks()
except IndexError as error:
    print(error)


class Lender:
    def __buffer__(self, flags):
        return memoryview(b"lent")

    def __release_buffer__(self, view):
        print("returned")


print(bytes(Lender()))

numbers = array.array("h", [1, -2, 300])
numbers[1:] = numbers
print(numbers, struct.unpack("<4h", numbers))
print(struct.pack(">e?3sq", 0.1, [], b"abcd", -2), struct.calcsize("bi0q"))
