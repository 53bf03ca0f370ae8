"""Hot sites whose attribute is a descriptor, is missing, or is on an object of no fixed size."""

failing = []


class Lenient:
    @property
    def size(self):
        if failing:
            raise AttributeError("size")
        return 1

    def __getattr__(self, name):
        return f"no {name}"


class Describer:
    def __get__(self, instance, owner):
        return "described"


class Word(str):
    kind = Describer()

    def shout(self):
        return self.upper()


def size(thing):
    return thing.size


def kind(thing):
    return thing.kind


def shout(thing):
    return thing.shout()


def bound(thing):
    return thing.shout


lenient, word = Lenient(), Word("hey")
for _ in range(500):
    seen = size(lenient), kind(lenient), kind(word), shout(word), bound(word)()
print(seen)
failing.append(True)
print(size(lenient))
word.kind, word.shout = "own", lambda: "hidden"
print(kind(word), shout(word), bound(word)())
Describer.__set__ = lambda *arguments: None
print(kind(word))
del Describer.__get__, Describer.__set__
print(type(kind(Word())).__name__)
try:
    kind(1.5)
except AttributeError as error:
    print(error, error.name, error.obj)


class Falling:
    def __getattr__(self, name):
        if name != "outer":
            raise AttributeError(name)
        return 1

    @property
    def inner(self):
        return self.absent

    @property
    def outer(self):
        return self.inner.outer


print(sum(Falling().outer for _ in range(3000)))
