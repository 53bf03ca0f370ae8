def outer(v):
    class Inner(Base):
        x: v = [lambda: (i, v) for i in v]

        def method(self, __n=1):
            self.__n = super().method(__n)

    return [[x for x in x] for x in v], (x for x in v)


def generic[T: int](a: T = 1): ...


# This program is only compiled, so its names need not exist.
# ruff: noqa
