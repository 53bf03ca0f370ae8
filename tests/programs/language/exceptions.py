"""Handlers, cleanup, chaining and tracebacks."""


def lines(error):
    found, entry = [], error.__traceback__
    while entry:
        found.append((entry.tb_frame.f_code.co_name, entry.tb_lineno))
        entry = entry.tb_next
    return found


def fail(value):
    kept = value * 2
    raise ValueError(kept)


def cleanup():
    for step in range(3):
        try:
            if step == 0:
                continue
            try:
                fail(step)
            finally:
                print("finally", step)
        except ValueError as error:
            raise KeyError(step) from error
        finally:
            print("outer", step)


try:
    cleanup()
except KeyError as error:
    cause = error.__cause__
    print(lines(error), lines(cause), dict(cause.__traceback__.tb_next.tb_frame.f_locals), error.__suppress_context__)


class Quiet:
    def __enter__(self):
        return "entered"

    def __exit__(self, kind, error, traceback):
        print("exit", kind and kind.__name__)
        return kind is KeyError


def managed(error):
    with Quiet() as state:
        if error:
            raise error
        return state


print(managed(None), managed(KeyError))

try:
    try:
        raise BaseExceptionGroup("all", [KeyboardInterrupt(), ValueError(1), KeyError(2)])
    except* ValueError as group:
        print("values", group.exceptions)
    except* KeyError:
        raise
except BaseExceptionGroup as group:
    print("left", group.exceptions)


def unbound():
    if False:
        late = 1
    return late


for attempt in [
    unbound,
    lambda: undefined,
    lambda: exec("a, b = 1, 2, 3"),
    lambda: exec("a, *b, c = [1]"),
    lambda: exec("with 1: pass"),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, error)


def ends_in_cleanup():
    try:
        fail(1)
    except ValueError as error:
        raise KeyError from error


try:
    ends_in_cleanup()
except KeyError as error:
    print("frame ended at", error.__traceback__.tb_next.tb_frame.f_lineno)
