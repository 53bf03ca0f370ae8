"""A list that something still refers to keeps its items when it is joined or assigned to a slice."""

kept = [1, 2]


def same(value):
    return value


def join(first, second):
    return same(first) + same(second), first[:] + same(second), same(first) + second[:]


def assign(target, source, stop):
    target[:stop] = same(source)
    target[:] = same(target)
    target[1:] = target[:stop]
    return target


for _ in range(500):
    results = join(kept, kept), assign([7, 8, 9], kept, 2), assign([7], kept, 5)
print(results, kept)

small, large = {1, 65}, {1, 2, 65, "a"}
for _ in range(500):
    answers = small <= large, {129} <= large, {1.0} <= large, {True, "a"} <= large, large - small, small & large
print(answers[:4], sorted(map(str, answers[4])), answers[5])
small.add(3)
small.remove(3)
print(small <= large)
