def arithmetic(a, b, p):
    x = a + b
    x += 1
    p.x = x
    a, b = b, a + b
    a, b = p
    c, d, e = p
    x = a and f(x)
    x = x + g(a, key=2 * 3)
    p.items[a:b] += [1, 2, 3]
    return x if not a < b < p.top else f"{a!r:>{b}}"


def loops(items, n):
    while n > 0 and items:
        n -= 1
    for key, value in items:
        if key is None:
            continue
        elif key in {1, 2}:
            found = value
        else:
            break
    return found


# This program is only compiled, so its names need not exist.
# ruff: noqa
