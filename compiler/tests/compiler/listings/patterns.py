def patterns(subject):
    match subject:
        case 1 | None:
            return 0
        case [a, *_, 2] | Point(a, y=0):
            return a
        case {"key": a, **rest} if a:
            return rest


# This program is only compiled, so its names need not exist.
# ruff: noqa
