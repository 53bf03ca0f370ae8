"""Attribute lookup, class creation and pattern matching."""


class Meta(type):
    def __new__(mcs, name, bases, namespace, flavour="plain"):
        namespace["flavour"] = flavour
        return super().__new__(mcs, name, bases, namespace)

    @property
    def shout(cls):
        return cls.__name__.upper()


class Base(metaclass=Meta):
    def describe(self):
        return "base"


class Left(Base, flavour="mint"):
    def describe(self):
        return "left " + super().describe()


class Right(Base):
    def describe(self):
        return "right " + super().describe()


class Both(Left, Right):
    def describe(self):
        return "both " + super().describe()


print([cls.__name__ for cls in Both.__mro__], Left.flavour, Both.shout)
print(sorted({cls().describe() for cls in [Base, Left, Right, Both] * 50}))


class Slotted:
    __slots__ = ("x", "__private")

    def __init__(self):
        self.x, self.__private = 1, 2


class Shadowed:
    x = "class"


class Computed:
    @property
    def x(self):
        return self._x

    @x.setter
    def x(self, value):
        self._x = value * 2


class Pair(tuple):
    pass


class Fallback:
    def __getattr__(self, name):
        return "missing " + name


def write_and_read(thing):
    before = getattr(thing, "x", None)
    thing.x = 5
    return before, thing.x


with_dict = Shadowed()
vars(with_dict)
print(
    sorted({repr(write_and_read(make())) for make in [Slotted, Shadowed, Computed, Pair, Fallback, Exception] * 40}),
    write_and_read(with_dict),
)

ordered = Shadowed()
ordered.b, ordered.a, ordered.c = 1, 2, 3
del ordered.a
ordered.a = 4
for index in range(100):
    setattr(ordered, f"n{index}", index)
print(list(vars(ordered))[:4], len(vars(ordered)))

for attempt in [
    "Slotted().y = 1",
    "del Slotted().y",
    "class C(int, str): pass",
    "class C(Base, Left): pass",
    "int.x = 1",
    "Both().nope",
]:
    try:
        exec(attempt)
    except (AttributeError, TypeError) as error:
        print(error)


class Circle:
    __match_args__ = ("radius",)

    def __init__(self, radius):
        self.radius = radius


def classify(subject):
    match subject:
        case Circle(0) | None:
            return "nothing"
        case Circle(radius) if radius > 1:
            return f"big {radius}"
        case [first, *rest]:
            return f"{first} then {rest}"
        case {"kind": str(kind), **others}:
            return f"{kind} with {others}"
        case _:
            return "other"


print([classify(subject) for subject in [Circle(0), Circle(2), Circle(1), (1, 2, 3), {"kind": "a", "b": 1}, "text"]])
