"""What Pygments highlights."""


def greet(name: str) -> str:
    return f"Hello, {name}!"
