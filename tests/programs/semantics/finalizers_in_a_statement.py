"""Objects that die within one statement are finalized in CPython's order, whether the code is cold or hot."""

log = []


class T:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        log.append(self.name)


class Rich(T):
    def __add__(self, other):
        return 1

    __iadd__ = __lt__ = __contains__ = __getitem__ = __delitem__ = __format__ = __add__

    def __setitem__(self, key, value):
        pass

    def __call__(self, a=None, b=None):
        pass

    def method(self, a=None, b=None):
        pass

    def __iter__(self):
        return iter([T("x"), T("y")])


class Reflected(T):
    def __radd__(self, other):
        return 1

    __gt__ = __radd__


class Items(list):
    def __del__(self):
        log.append("items")


def two(a, b):
    pass


def three(a, b, c):
    pass


def rest(*a, **k):
    pass


STATEMENTS = """
T(1) == T(2)
T(1) is T(2)
if T(1) == T(2): pass
if T(1) is T(2): pass
if T(1) is not T(2): pass
old = T(1) == T(2)
old = T(1) is T(2)
T(1) == T(2) == T(3)
T(1) != T(2) != T(3)
T(1) + T(2)
T(1) < T(2)
Rich(1) + T(2)
old = Rich(1) + T(2)
T(1) + Reflected(2)
T(1) < Reflected(2)
Rich(1) < T(2)
if Rich(1) < T(2): pass
T(1) in Rich(2)
if T(1) in Rich(2): pass
T(1) in [T(2), T(3)]
if T(1) in (T(2), T(3)): pass
T(1) in {T(2): T(3)}
T(1)[T(2)]
{T(1): T(2)}[T(3)]
Rich(1)[T(2):T(3)]
[T(1)][T(2):T(3)]
T(1)[T(2)] = T(3)
{T(1): T(2)}[T(3)] = T(4)
del Rich(1)[T(2)]
T(1).other = T(2)
Rich(1)[T(2)] += 1
old += T(1)
[T(1)] + [T(2)]
[T(1)] == [T(2)]
(T(1), T(2), T(3))
{T(1): T(2), T(3): T(4)}
{1: T(1), 1: T(2), 2: T(3)}
two(T(1), T(2))
two(b=T(1), a=T(2))
two(T(1), T(2), T(3))
two(T(1), T(2), c=T(3))
two(T(1), c=T(2), b=T(3))
two(T(1), T(2), a=T(3))
three(T(1), T(2))
three(b=T(1), a=T(2))
two(*[T(1), T(2)])
two(*[T(1)], **{'b': T(2)})
rest(T(1), T(2), a=T(3), b=T(4))
Rich(1)(T(2), T(3))
Rich(1).method(T(2), T(3))
Rich(1).method(b=T(2), a=T(3))
T(1)(T(2), T(3))
isinstance(T(1), T(2))
max(T(1), T(2))
getattr(T(1), 'name', T(2))
{1: T(1)}.get(T(2), T(3))
dict(a=T(1), b=T(2))
three(T(1), T(2), 1 // 0)
[T(1), T(2), [T(3), 1 // 0]]
old, older = [T(1), T(2)]
older, old = [T(1), T(2)]
old, older = Items([T(1), T(2)])
old, older = Rich(1)
old, older = T(1), T(2)
older, old = T(1), T(2)
old, older, oldest = T(1), T(2), T(3)
oldest, old, older = T(1), T(2), T(3)
old, older, oldest = [T(1), T(2), T(3)]
old, older, oldest = Items([T(1), T(2), T(3)])
old, old = T(1), T(2)
_, _, _ = [T(1), T(2), T(3)]
old, *older = [T(1), T(2), T(3)]
old, *older = Items([T(1), T(2), T(3)])
old, older = [T(1), T(2), T(3)]
old, older = iter([T(1), T(2), T(3)])
old = older = T(1)
old = T(1).name
old = [T(1), T(2)][0]
for old, older in [(T(1), T(2)), (T(3), T(4))]: pass
for old, older in zip(Rich(1), Rich(2)): pass
for old, older in enumerate(Rich(1)): pass
for old, older in {T(1): T(2), T(3): T(4)}.items(): pass
for old in Rich(1): pass
for old in [T(1), T(2)]: break
assert not T(1), T(2)
f'{Rich(1):{T(2).name}}'
[*Rich(1), *Rich(2)]
return T(1) == T(2)
list(T(n) if n else 1 // n for n in (2, 1, 0))
list(map(lambda n: T(n) if n else 1 // n, (2, 1, 0)))
lambda a=T(1), *, b=T(2): 0
"""

for statement in STATEMENTS.strip().splitlines():
    results = []
    for body in statement, f"try:\n  {statement}\n except Exception: log.append('caught')":
        exec(f"def run(old, older, oldest):\n {body}\n log.append('end')", globals(), namespace := {})
        for _ in range(100):
            log.clear()
            try:
                namespace["run"](T("old"), T("older"), T("oldest"))
            except Exception:
                log.append("raised")
            if log not in results:
                results.append(log[:])
    print(statement, *(" ".join(map(str, result)) for result in results), sep="  |  ")
