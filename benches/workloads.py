"""What `interpreter.rs` times. Each function named GROUP_NAME does `count` operations."""


class Body:
    def __init__(self, position: float) -> None:
        self.position = position

    def move(self, distance: float, scale: float = 1.0) -> None:
        self.position += distance * scale


def loop_ints(count: int) -> int:
    total = 0
    for n in range(count):
        total = (total + n * n) % 1009
    return total


def loop_floats(count: int) -> float:
    position, speed = 0.0, 1.0
    for _ in range(count):
        speed -= position * 0.01
        position += speed * 0.01
    return position


def loop_generator(count: int) -> int:
    return sum(n & 7 for n in range(count))


def calls_function(count: int) -> int:
    def successor(n: int) -> int:
        return n + 1

    total = 0
    for _ in range(count):
        total = successor(total)
    return total


def calls_method(count: int) -> float:
    body = Body(0.0)
    for _ in range(count):
        body.move(0.5, scale=2.0)
    return body.position


def calls_class(count: int) -> list[Body]:
    return [Body(1.0) for _ in range(count)]


def dicts_ints(count: int) -> int:
    squares = {n: n * n for n in range(count)}
    return sum([squares[n] for n in range(count)])


def dicts_words(count: int) -> dict[str, int]:
    words = ["north", "east", "south", "west", "up", "down", "in", "out", "back", "stay"]
    tally: dict[str, int] = {}
    for n in range(count):
        word = words[n % 10]
        tally[word] = tally.get(word, 0) + 1
    return tally


def strings_append(count: int) -> str:
    text = ""
    for n in range(count):
        text += f"{n},"
    return text


def strings_split(count: int) -> str:
    return "-".join([word.upper() for word in ("lorem ipsum " * (count // 2)).split()])
