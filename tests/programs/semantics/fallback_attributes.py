"""A hot site goes straight to `__getattr__` only for as long as nothing else answers."""


class Lazy:
    def __getattr__(self, name):
        if self.__class__.__dict__.get("is_broken"):
            raise AttributeError("no")
        return f"made {name}"


class Slotted:
    __slots__ = ()

    def __getattr__(self, name):
        return name.upper


class Picky:
    @property
    def speed(self):
        if is_picky:
            raise AttributeError("not now")
        return lambda: self


def speed(thing):
    return thing.speed


def hot(thing):
    for _ in range(300):
        result = speed(thing)
    return result


def blamed(thing):
    try:
        speed(thing)
    except AttributeError as error:
        return error.name, error.obj is thing


plain, own, with_dict = Lazy(), Lazy(), Lazy()
print(hot(plain))
own.speed = 1
vars(with_dict)["speed"] = 2
print(speed(own), speed(with_dict), hot(plain), hot(own), speed(plain))
del own.speed, with_dict.speed
print(speed(own), speed(with_dict), hot(with_dict))
Lazy.speed = 3
print(speed(plain))
del Lazy.speed
hot(plain)
Lazy.__getattr__, former = lambda *arguments: len(arguments), Lazy.__getattr__
print(speed(plain), hot(plain))
Lazy.__getattr__, Lazy.is_broken = former, True
print({blamed(plain) for _ in range(300)})
print(hot(Slotted())(), {Slotted().word() for _ in range(300)})
is_picky = False
hot(Picky())
is_picky = True
# CPython leaves the name out once the site is hot.
print(blamed(Picky()))
