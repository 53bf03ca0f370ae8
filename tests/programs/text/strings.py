# ruff: noqa: UP031, F525
def attempt(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(type(error).__name__, error)


for text in ("  one two\tthree ", "ünï,cödé,", "да,нет", "a😀,b"):
    print(ascii((text.split(), text.rsplit(",", 1), text.partition(","), text[::-2], text.title())))
    print(ascii((text.center(19, "·"), "-".join([text, "", text]), text * 2, text.encode("utf-16-le"))))
attempt(lambda: ("abc".find("", 4), "abc".count(""), "abc".endswith(("x", "b"), 0, -1), "-5".zfill(4)))
attempt(lambda: "%5s|%-5d|%05.1f|%#x|%c|%r|%%" % ("a", 3.9, 2.25, 255, 0x416, "é"))
attempt(lambda: b"%(key)b %(n)03d" % {b"key": bytearray(b"v"), b"n": 7})
attempt(lambda: "{0[1]:>{width}} {0!r} {z.imag}".format("ab", width=4, z=2j))
attempt(lambda: "hello".translate(str.maketrans("el", "ip", "o")))
attempt(lambda: ",".join(["a", 1]))
attempt(lambda: "%d" % "1")
attempt(lambda: "{} {0}".format(1))
attempt(lambda: "é".encode("ascii"))
attempt(lambda: (b"\xff".decode(errors="surrogateescape"), "€é".encode("cp1252"), "€".encode("ascii", "namereplace")))
