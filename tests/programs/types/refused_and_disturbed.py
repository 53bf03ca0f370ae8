"""Subscripts that cannot be assigned to, and small dicts whose keys are renamed in a loop over them."""


class Index:
    def __index__(self):
        print("index", end=" ")
        return 1


class Plain:
    pass


def attempt(statement, **names):
    try:
        exec(statement, names)
    except Exception as error:
        print(repr(error))
    else:
        print(names["x"])


for container in (1, 2), b"ab", "ab", range(2), {1}, Plain(), 5, None:
    for key in 0, 10**30, Index(), "a":
        attempt("x[key] = 1", x=container, key=key)
        attempt("del x[key]", x=container, key=key)
for value in [1], b"a", bytearray(1):
    attempt("x[key:] = value", x=bytearray(3), key=Index(), value=value)
for size in range(1, 6):
    attempt("for key in x: x[key * 2] = x.pop(key)", x={letter: 0 for letter in "abcde"[:size]})
