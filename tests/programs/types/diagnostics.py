import glob
import inspect
import sys
import warnings


def attempt(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__, error)
    for warning in caught:
        print(warning.category.__name__, str(warning.message).splitlines()[0])


class Slotted:
    __slots__ = ("unset",)


def swap_last_key():
    table = {0: 0}
    for key in table:
        del table[key]
        table[key] = 0


async def numbers():
    yield 1


async def nothing():
    pass


def origin():
    sys.set_coroutine_origin_tracking_depth(1)
    coroutine = nothing()
    sys.set_coroutine_origin_tracking_depth(0)
    coroutine.close()
    return [name for _, _, name in coroutine.cr_origin]


def group_outlives_its_list():
    errors = [ValueError(1)]
    group = ExceptionGroup("all", errors)
    errors.clear()
    return group


attempt(swap_last_key)
attempt(origin)
attempt(group_outlives_its_list)
attempt(lambda: numbers().asend(None) and None)
attempt(lambda: type("Odd", (), {1: 2}).__name__)
attempt(lambda: "a b".split(max_split=1))
attempt(lambda: round(digits=1))
attempt(lambda: (1).__add__())
attempt(lambda: (1).__ceil__(2))
attempt(lambda: setattr(range(3), "start", 1))
attempt(lambda: type(None)(1))
attempt(lambda: glob())
attempt(lambda: Slotted().unset)
attempt(lambda: (inspect.signature(dict.get), inspect.signature(list), inspect.ismemberdescriptor(complex.real)))

keys = [float("nan") if index % 9 == 0 else index * 37 % 101 for index in range(300)]
print(sorted(range(300), key=keys.__getitem__)[::13])
